"""Tiny models of the real architectures, with random weights. Each function gives the parts to save."""

import base64
import json
import string

import torch
import transformers as T
from tokenizers import Tokenizer, decoders, models

SMALL = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
}
PARAKEET = SMALL | {"subsampling_conv_channels": 8}
IDS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}


def tokenizer(*special, **named):
    letters = ["<pad>", "<s>", "</s>", "<unk>", *string.ascii_letters, " "]
    core = Tokenizer(models.BPE({token: index for index, token in enumerate(letters)}, [], unk_token="<unk>"))
    core.decoder = decoders.Fuse()
    core.add_special_tokens([*special, *named.values()])
    return T.TokenizersBackend(
        tokenizer_object=core,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        unk_token="<unk>",
        extra_special_tokens=named,
    )


def moonshine():
    sizes = {
        f"{side}_{name}": count
        for side in ("encoder", "decoder")
        for name, count in (("num_hidden_layers", 1), ("num_attention_heads", 2))
    }
    config = T.MoonshineConfig(vocab_size=57, hidden_size=32, intermediate_size=32, **sizes, **IDS)
    return T.MoonshineForConditionalGeneration(config), T.Wav2Vec2Processor(T.Wav2Vec2FeatureExtractor(), tokenizer())


def moonshine_streaming():
    config = T.MoonshineStreamingConfig(
        encoder_config=SMALL | {"sliding_windows": [[16, 4]]}, vocab_size=57, **SMALL, **IDS
    )
    return T.MoonshineStreamingForConditionalGeneration(config), T.MoonshineStreamingProcessor(
        T.Wav2Vec2FeatureExtractor(), tokenizer()
    )


def parakeet_tdt():
    model = T.ParakeetForTDT(
        T.ParakeetTDTConfig(
            vocab_size=58, blank_token_id=57, pad_token_id=0, decoder_hidden_size=16, encoder_config=PARAKEET
        )
    )
    model.generation_config.update(decoder_start_token_id=57, suppress_tokens=list(range(58, 63)))
    return model, T.ParakeetProcessor(T.ParakeetFeatureExtractor(), tokenizer("<blank>"))


def parakeet_ctc():
    config = T.ParakeetCTCConfig(vocab_size=57, pad_token_id=0, encoder_config=PARAKEET)
    return T.ParakeetForCTC(config), T.ParakeetProcessor(T.ParakeetFeatureExtractor(), tokenizer())


def cohere():
    tags = "startofcontext startoftranscript emo:undefined en pnc nopnc noitn notimestamp nodiarize"
    words = tokenizer("▁", *(f"<|{tag}|>" for tag in tags.split()))
    config = T.CohereAsrConfig(
        encoder_config=PARAKEET | {"num_mel_bins": 128},
        vocab_size=len(words),
        decoder_start_token_id=57,
        **SMALL,
        **IDS,
    )
    return T.CohereAsrForConditionalGeneration(config), T.CohereAsrProcessor(T.CohereAsrFeatureExtractor(), words)


def qwen3():
    words = tokenizer(audio_token="<|audio_pad|>", audio_bos_token="<|audio_start|>", audio_eos_token="<|audio_end|>")
    audio = {
        "d_model": 32,
        "encoder_layers": 1,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 32,
        "output_dim": 32,
        "downsample_hidden_size": 8,
    }
    config = T.Qwen3ASRConfig(
        audio_config=audio,
        text_config=SMALL | {"vocab_size": len(words), "head_dim": 16},
        audio_token_id=57,
        pad_token_id=0,
        eos_token_id=2,
    )
    return T.Qwen3ASRForConditionalGeneration(config), T.Qwen3ASRProcessor(
        T.Qwen3ASRFeatureExtractor(), words, chat_template("<|audio_pad|>")
    )


def chat_template(audio, text="c['text']"):
    content = f"{{{{ '{audio}' if c['type'] == 'audio' else {text} }}}}"
    return "{% for m in messages %}{% for c in m['content'] %}" + content + "{% endfor %}{% endfor %}"


def parakeet_rnnt():
    config = T.ParakeetRNNTConfig(
        vocab_size=58,
        blank_token_id=57,
        pad_token_id=0,
        decoder_hidden_size=16,
        max_symbols_per_step=2,
        encoder_config=PARAKEET,
    )
    model = T.ParakeetForRNNT(config)
    model.generation_config.update(decoder_start_token_id=57)
    return model, T.ParakeetProcessor(T.ParakeetFeatureExtractor(), tokenizer("<blank>"), decoder_type="rnnt")


def canary():
    sizes = {"vocab_size": 57, **IDS}
    config = T.CanaryConfig(
        encoder_config=PARAKEET | {"num_mel_bins": 128},
        decoder_config=SMALL | sizes | {"head_dim": 16},
        decoder_start_token_id=1,
        **sizes,
    )
    template = "<s>" + chat_template("", "c['source_language'] + c['target_language']")
    return T.CanaryForConditionalGeneration(config), T.CanaryProcessor(
        T.ParakeetFeatureExtractor(feature_size=128), tokenizer(), template
    )


def glm_asr():
    words = tokenizer("<|pad|>")
    config = T.GlmAsrConfig(audio_config=SMALL, text_config=SMALL | IDS | {"vocab_size": len(words)}, audio_token_id=57)
    return T.GlmAsrForConditionalGeneration(config), T.GlmAsrProcessor(
        T.WhisperFeatureExtractor(feature_size=128), words, chat_template("<|pad|>")
    )


def qwen2_audio():
    words = tokenizer("<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>")
    audio = {"d_model": 32, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 32}
    config = T.Qwen2AudioConfig(
        audio_config=audio, text_config=SMALL | IDS | {"vocab_size": len(words)}, audio_token_index=57
    )
    return T.Qwen2AudioForConditionalGeneration(config), T.Qwen2AudioProcessor(
        T.WhisperFeatureExtractor(feature_size=128), words, chat_template("<|AUDIO|>")
    )


def speech_encoder_decoder():
    encoder = T.Wav2Vec2Config(conv_dim=[8] * 7, **SMALL)
    decoder = T.BertConfig(vocab_size=57, is_decoder=True, add_cross_attention=True, **SMALL, **IDS)
    config = T.SpeechEncoderDecoderConfig.from_encoder_decoder_configs(
        encoder, decoder, decoder_start_token_id=1, **IDS
    )
    return T.SpeechEncoderDecoderModel(config), T.Wav2Vec2Processor(T.Wav2Vec2FeatureExtractor(), tokenizer())


def granite():
    words = tokenizer(audio_token="<|audio|>")
    words.chat_template = "{{ messages[0]['content'] }}"
    config = T.GraniteSpeechConfig(
        text_config=SMALL | IDS | {"vocab_size": len(words)},
        encoder_config={"num_layers": 2, "hidden_dim": 32, "num_heads": 2},
        projector_config=SMALL | {"encoder_hidden_size": 32, "cross_attention_frequency": 1},
        audio_token_index=57,
        has_lora_adapter=False,
    )
    return T.GraniteSpeechForConditionalGeneration(config), T.GraniteSpeechProcessor(
        T.GraniteSpeechFeatureExtractor(), words
    )


class Tekken:
    """Mistral's own tokenizer format, with bytes for its only words."""

    def save_pretrained(self, folder):
        named = {0: "<unk>", 1: "<s>", 2: "</s>", 3: "[INST]", 4: "[/INST]", 11: "<pad>"}
        named |= {5: "[AVAILABLE_TOOLS]", 6: "[/AVAILABLE_TOOLS]", 7: "[TOOL_RESULTS]", 8: "[/TOOL_RESULTS]"}
        named |= {9: "[TOOL_CALLS]", 14: "[PREFIX]", 16: "[SUFFIX]", 17: "[SYSTEM_PROMPT]", 18: "[/SYSTEM_PROMPT]"}
        named |= {19: "[TOOL_CONTENT]", 24: "[AUDIO]", 25: "[BEGIN_AUDIO]", 34: "[TRANSCRIBE]"}
        spectrogram = {"num_mel_bins": 128, "hop_length": 160, "window_size": 400}
        document = {
            "config": {"pattern": ".", "default_vocab_size": 296, "default_num_special_tokens": 40, "version": "v7"},
            "vocab": [
                {"rank": n, "token_bytes": base64.b64encode(bytes([n])).decode(), "token_str": None} for n in range(256)
            ],
            "special_tokens": [
                {"rank": n, "token_str": named.get(n, f"<SPECIAL_{n}>"), "is_control": True} for n in range(40)
            ],
            "audio": {
                "sampling_rate": 16_000,
                "frame_rate": 12.5,
                "audio_encoding_config": spectrogram,
                "chunk_length_s": 30.0,
            },
        }
        (folder / "tekken.json").write_text(json.dumps(document))


def voxtral():
    text = SMALL | {"vocab_size": 296, "head_dim": 16, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 11}
    config = T.VoxtralConfig(audio_config=SMALL | {"intermediate_size": 128}, text_config=text, audio_token_id=24)
    extractor = T.WhisperFeatureExtractor(feature_size=128)
    return T.VoxtralForConditionalGeneration(config), extractor, Tekken()


class Letters:
    def save_pretrained(self, folder):
        special = ["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>"]
        vocabulary = {token: index for index, token in enumerate([*string.ascii_letters, "Ġ", *special])}
        words = T.WhisperTokenizer(vocab=vocabulary, merges=[], pad_token=special[0], extra_special_tokens=special[1:])
        T.WhisperProcessor(T.WhisperFeatureExtractor(), words).save_pretrained(folder)


def whisper():
    sizes = {f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")}
    ids = {"pad_token_id": 53, "bos_token_id": 53, "eos_token_id": 53, "decoder_start_token_id": 54}
    config = T.WhisperConfig(vocab_size=56, d_model=32, encoder_ffn_dim=32, decoder_ffn_dim=32, **sizes, **ids)
    model = T.WhisperForConditionalGeneration(config)
    model.generation_config = T.GenerationConfig(
        max_length=40, is_multilingual=False, no_timestamps_token_id=55, suppress_tokens=[54, 55], **ids
    )
    return model, Letters()


def save(build, folder, dtype="float32"):
    """The weights are spread wide, so that the text depends on the audio."""
    T.set_seed(0)
    model, *others = build()
    for name, weight in model.named_parameters():
        if weight.dim() > 1 and "embed_positions" not in name:
            weight.data.normal_(std=2 * weight[0].numel() ** -0.5)
    for part in (model.to(getattr(torch, dtype)), *others):
        part.save_pretrained(folder)
    return folder


FAMILIES = [
    whisper, moonshine, moonshine_streaming, parakeet_tdt, parakeet_rnnt, parakeet_ctc, cohere, canary, qwen3, glm_asr,
    qwen2_audio, speech_encoder_decoder, granite, voxtral,
]  # fmt: skip
NEEDS = {granite: "torchaudio", voxtral: "mistral_common"}
