"""Whisper: its transcript, and the probability that it gives a text."""

import hashlib
import threading
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from transformers import BatchFeature
from transformers.modeling_outputs import BaseModelOutput

from harness.audio.samples import SPEECH_RATE, Samples
from harness.errors import Skip, UsageError
from harness.execution.model_hub import ModelSource
from harness.recognizers.kept_states import encode_once
from harness.recognizers.protocol import Decoding, Utterance
from harness.recognizers.torch_models import load_model, load_processor
from harness.recognizers.whisper_greedy import (
    agrees_with_the_decoder,
    can_search,
    decode,
    greedy_search,
    is_sooner_without_keys,
)
from harness.recognizers.whisper_settings import complete_settings

_FRAME_SECONDS = 0.02
_processor = lru_cache(4)(load_processor)  # an audit loads a model several times, and this asks the Hub


class WhisperModel:
    def __init__(self, source: ModelSource, device: str, precision: str = "float32", *, training: bool = False) -> None:
        self.name = source.name
        self.model = load_model(source, "WhisperForConditionalGeneration", device, precision, training=training)
        self.processor = _processor(source)
        complete_settings(self.model, self.processor.tokenizer)
        self.window_samples: int = self.processor.feature_extractor.n_samples
        self.multilingual: bool = self.model.generation_config.is_multilingual
        self._attended = threading.local()
        encoder = self.model.get_encoder()
        self._encode_whole, encoder.forward = encoder.forward, self._encode

    def _encode(self, input_features: torch.Tensor, *_: Any, **__: Any) -> BaseModelOutput:
        states: Any = torch.stack(self._attended_states(input_features))
        return BaseModelOutput(states)

    def _attended_states(self, features: torch.Tensor) -> list[torch.Tensor]:
        states = self._states(features)
        if spans := getattr(self._attended, "spans", None):
            # Cross-attention knows no positions, so to drop the other frames is to mask them.
            middles = (torch.arange(len(states[0]), device=features.device) + 0.5) * _FRAME_SECONDS
            inside = [(start - _FRAME_SECONDS <= middles) & (middles <= end + _FRAME_SECONDS) for start, end in spans]
            states = [each[torch.stack(inside).any(dim=0)] for each in states]
        return states

    def _states(self, features: torch.Tensor) -> list[torch.Tensor]:
        def encode(batch: torch.Tensor) -> torch.Tensor:
            with torch.no_grad():
                return torch.as_tensor(self._encode_whole(batch).last_hidden_state)

        def one_by_one(clips: list[Samples]) -> list[Samples]:
            """One clip's activations fit the processor's cache, and a batch's do not."""
            return [encode(torch.from_numpy(clip)[None])[0].numpy() for clip in clips]

        if features.device.type != "cpu":
            return list(encode(features))
        if features.dtype != torch.float32:
            return [encode(clip)[0] for clip in features.split(1)]
        return [*map(torch.from_numpy, encode_once(lambda: self._encoder_sha256, list(features.numpy()), one_by_one))]

    @cached_property
    def _encoder_sha256(self) -> str:
        """Many fine-tunes leave the encoder as it was."""
        config = self.model.config
        digest = hashlib.sha256(f"{config.encoder_attention_heads} {config.activation_function}".encode())
        for weights in self.model.get_encoder().parameters():
            digest.update(weights.detach().contiguous().numpy().data)
        return digest.hexdigest()

    def features(self, speeches: list[Samples]) -> Any:
        whole = {"truncation": False, "padding": "longest"} if len(speeches[0]) > self.window_samples else {}
        extract = partial(
            self.processor.feature_extractor, sampling_rate=SPEECH_RATE, return_tensors="pt", return_attention_mask=True
        )
        clips = [extract(speech, **whole) for speech in speeches]  # a batch's spectra would not fit the cache
        inputs = BatchFeature({name: torch.cat([each[name] for each in clips]) for name in clips[0]})
        return inputs.to(self.model.device, self.model.dtype)

    def prompt(self, language: str, task: str) -> dict[str, str]:
        if self.multilingual:
            if f"<|{language}|>" not in self.model.generation_config.lang_to_id:
                raise UsageError(f"{self.name} does not know the language {language!r}; set one with --language")
            return {"language": language, "task": task}
        if language != "en" or task != "transcribe":
            raise UsageError(f"{self.name} is English-only: it cannot {task} speech in {language!r}")
        return {}

    def transcribe(self, utterances: list[Utterance], decoding: Decoding) -> list[str]:
        def batch_of(index: int) -> tuple[str, int]:
            # A clip longer than the window is decoded on its own, window after window.
            return utterances[index].language, index if len(utterances[index].speech) > self.window_samples else -1

        texts = [""] * len(utterances)
        for (language, long_form), group in groupby(sorted(range(len(utterances)), key=batch_of), batch_of):
            indices = list(group)
            self._attended.spans = utterances[indices[0]].attend  # such a batch holds one clip
            inputs = self.features([utterances[index].speech for index in indices])
            timestamps = decoding.timestamps or long_form >= 0
            with torch.inference_mode():
                tokens = self._search(inputs, language, replace(decoding, timestamps=timestamps))
            for index, each in zip(indices, tokens, strict=True):
                texts[index] = self.processor.decode(each, skip_special_tokens=True)
        return texts

    def _search(self, inputs: Any, language: str, decoding: Decoding) -> list[list[int]]:
        def generate(rows: slice) -> list[list[int]]:
            tokens = self.model.generate(
                **{name: value[rows] for name, value in inputs.items()},
                **self.prompt(language, decoding.task),
                num_beams=decoding.beams,
                temperature=decoding.temperature,
                return_timestamps=decoding.timestamps,
            )
            return list(tokens.tolist())

        is_greedy = decoding.beams == 1 and not (decoding.temperature or decoding.timestamps)
        if not (is_greedy and can_search(self.model) and self._search_agrees):
            return generate(slice(None))
        prompt = self._prompt_tokens(language, decoding.task)
        found = greedy_search(self.model, self._attended_states(inputs.input_features), prompt)
        # Timestamps, if the model writes them unasked, make `generate` listen again from the last one.
        return [
            tokens if max(tokens, default=0) <= prompt[-1] else generate(slice(row, row + 1))[0]
            for row, tokens in enumerate(found)
        ]

    @cached_property
    def _search_agrees(self) -> bool:
        return agrees_with_the_decoder(self.model)

    def _prompt_tokens(self, language: str, task: str) -> list[int]:
        config = self.model.generation_config
        chosen = [config.lang_to_id[f"<|{language}|>"], config.task_to_id[task]] if self.prompt(language, task) else []
        return [config.decoder_start_token_id, *chosen, config.no_timestamps_token_id]

    def listen(self, speech: Samples) -> torch.Tensor:
        return self._hear(speech) if speech.any() else self._silence

    @cached_property
    def _silence(self) -> torch.Tensor:
        """The same for any length, since audio is padded with silence."""
        return self._hear(np.zeros(self.window_samples, np.float32))

    def _hear(self, speech: Samples) -> torch.Tensor:
        return self._states(self.features([speech]).input_features)[0][None]

    def forced_tokens(self, text: str, language: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The prompt, the text and the end token; and the characters of the text's tokens."""
        encoded = self.processor.tokenizer(f" {text}", add_special_tokens=False, return_offsets_mapping=True)
        ids = [*self._prompt_tokens(language, "transcribe"), *encoded.input_ids, self.processor.tokenizer.eos_token_id]
        if len(ids) > self.model.config.max_target_positions:
            raise Skip("the text is longer than the decoder allows")
        return ids, [(start - 1, end - 1) for start, end in encoded.offset_mapping]

    def _forced_logits(self, heard: torch.Tensor, tokens: torch.Tensor) -> Any:
        if can_search(self.model) and self._search_agrees and is_sooner_without_keys(self.model, tokens.shape[1]):
            return self.model.proj_out(decode(self.model, tokens, list(heard)))
        return self.model(encoder_outputs=(heard,), decoder_input_ids=tokens, use_cache=False).logits

    def _token_scores(self, heard: torch.Tensor, text: str, language: str) -> tuple[list[float], list[tuple[int, int]]]:
        """The log-probability of each of the text's tokens and of the end token."""
        ids, spans = self.forced_tokens(text, language)
        tokens = torch.tensor([ids], device=heard.device)
        with torch.inference_mode():
            logits = self._forced_logits(heard, tokens[:, :-1])
        scores = logits.float().log_softmax(-1).gather(2, tokens[:, 1:, None]).flatten().tolist()
        return scores[-len(spans) - 1 :], spans

    def log_probability(self, heard: torch.Tensor, text: str, language: str) -> float:
        return sum(self._token_scores(heard, text, language)[0])

    def span_log_probability(self, heard: torch.Tensor, text: str, start: int, end: int, language: str) -> float:
        """Of the characters [start, end), given the text before them."""
        scores, spans = self._token_scores(heard, text[:end], language)
        return sum(score for score, (_, right) in zip(scores, spans, strict=False) if right > start)
