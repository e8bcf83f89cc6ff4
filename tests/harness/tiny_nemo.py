"""Run in NeMo's environment: writes a tiny Parakeet-TDT and a tiny Canary-Qwen, with random weights, into a folder.

Beside them goes what NeMo itself, called as the model cards show, writes for the given audio files.
"""

import json
import shutil
import sys
from pathlib import Path

import sentencepiece
import soundfile
import torch
from nemo.collections.asr.models import EncDecRNNTBPEModel
from nemo.collections.speechlm2.models import SALM
from omegaconf import OmegaConf
from safetensors.torch import load_file, save_file
from tokenizers import CharBPETokenizer
from transformers import PreTrainedTokenizerFast, Qwen3Config

folder, files = Path(sys.argv[1]), sys.argv[2:]
TEXT = ["Transcribe the following: the quick brown fox jumps over the lazy dog", "user assistant"]
MODULES, WIDTH, DURATIONS = "nemo.collections.asr.modules", 32, [0, 1, 2, 3, 4]
HEARING = {
    "preprocessor": {"_target_": f"{MODULES}.AudioToMelSpectrogramPreprocessor", "features": 128, "pad_to": 0},
    "encoder": {
        "_target_": f"{MODULES}.ConformerEncoder",
        "feat_in": 128,
        "n_layers": 1,
        "d_model": WIDTH,
        "subsampling": "dw_striding",
        "subsampling_factor": 8,
    },
}


def loudened(model):
    """With the usual small weights and even attention, it would write the same for any audio and prompt."""
    for name, weight in model.named_parameters():
        if "q_norm" in name:
            torch.nn.init.constant_(weight, 3.0)
        elif weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.5)
    return model.eval()


def parakeet():
    (pieces := folder / "pieces").mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT), model_prefix=pieces / "tokenizer", model_type="bpe", vocab_size=48
    )
    shutil.copy(pieces / "tokenizer.vocab", pieces / "vocab.txt")
    config = HEARING | {
        "sample_rate": 16_000,
        "tokenizer": {"dir": str(pieces), "type": "bpe"},
        "model_defaults": {"enc_hidden": WIDTH, "pred_hidden": WIDTH, "tdt_durations": DURATIONS},
        "decoder": {"_target_": f"{MODULES}.RNNTDecoder", "prednet": {"pred_hidden": WIDTH, "pred_rnn_layers": 1}},
        "joint": {
            "_target_": f"{MODULES}.RNNTJoint",
            "jointnet": {"joint_hidden": WIDTH, "activation": "relu"},
            "num_extra_outputs": len(DURATIONS),
        },
        "decoding": {
            "strategy": "greedy_batch",
            "model_type": "tdt",
            "durations": DURATIONS,
            "greedy": {"max_symbols": 10},
        },
        "loss": {"loss_name": "tdt", "tdt_kwargs": {"durations": DURATIONS}},
        "validation_ds": {"manifest_filepath": None, "sample_rate": 16_000, "batch_size": 1, "shuffle": False},
    }
    model = loudened(EncDecRNNTBPEModel(OmegaConf.create(config)))
    model.save_to(str(folder / "parakeet.nemo"))
    return [model.transcribe([file])[0].text for file in files]


def canary_qwen():
    pieces = CharBPETokenizer()
    pieces.train_from_iterator(
        TEXT, min_frequency=1, special_tokens=["<unk>", "<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="<|im_end|>", pad_token="<|endoftext|>")
    tokenizer.save_pretrained(folder / "qwen")
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2, "num_key_value_heads": 2}
    Qwen3Config(len(tokenizer), num_hidden_layers=3, tie_word_embeddings=True, **sizes).save_pretrained(folder / "qwen")
    connector = {"_target_": "nemo.collections.speechlm2.modules.perception.IdentityConnector", "d_model": WIDTH}
    config = {
        "pretrained_llm": str(folder / "qwen"),
        "pretrained_weights": False,
        "prompt_format": "qwen",
        "audio_locator_tag": "<|audioplaceholder|>",
        "perception": HEARING | {"modality_adapter": connector, "output_dim": WIDTH},
        "lora": {"task_type": "CAUSAL_LM", "r": 2, "target_modules": ["q_proj", "v_proj"]},
        "prevent_freeze_params": [],
    }
    model = loudened(SALM(config)).bfloat16()
    model.save_pretrained(folder / "canary")

    weights = shutil.copytree(folder / "canary", folder / "canary-without-lora") / "model.safetensors"
    save_file({name: weight.clone() for name, weight in load_file(weights).items() if "lora" not in name}, weights)

    def heard(file):
        chat = [{"role": "user", "content": f"Transcribe the following: {model.audio_locator_tag}", "audio": [file]}]
        tokens = model.generate(prompts=[chat], max_new_tokens=32 + round(12 * soundfile.info(file).duration))
        return model.tokenizer.ids_to_text(tokens[0]).strip()

    return list(map(heard, files))


torch.manual_seed(0)
(folder / "heard.json").write_text(json.dumps({"parakeet.nemo": parakeet(), "canary": canary_qwen()}))
