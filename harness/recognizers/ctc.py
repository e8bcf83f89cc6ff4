"""Any Hugging Face CTC model: its frame scores, for aligning and scoring, and its transcript."""

from typing import Any

import numpy as np
import torch

from harness.audio.samples import SPEECH_RATE, Samples, resample
from harness.errors import UsageError
from harness.execution.model_hub import ModelSource
from harness.recognizers.kept_states import encode_once
from harness.recognizers.protocol import Decoding, Utterance, long_enough
from harness.recognizers.torch_models import load_model, load_processor
from harness.text.language_codes import base_language
from harness.text.numbers import spoken_forms
from harness.text.tokens import tokenize

_WHOLE_SECONDS = 60  # longer audio is heard in windows
_WINDOW_SECONDS, _CONTEXT_SECONDS = 24, 4


class CtcModel:
    def __init__(self, source: ModelSource, device: str, precision: str = "float32") -> None:
        self.model = load_model(source, "AutoModelForCTC", device, precision)
        self._weights = f"{source.revision} {precision}"
        self.extractor = load_processor(source, "AutoFeatureExtractor")
        self.tokenizer = load_processor(source, "AutoTokenizer")
        self.blank: int = self.model.config.pad_token_id  # what the model's own CTC loss uses
        # A tokenizer may hold tokens that the model has no output for.
        width = self.model.config.vocab_size
        self.vocabulary = {token: index for token, index in self.tokenizer.get_vocab().items() if index < width}

    def inputs(self, speech: Samples) -> Any:
        """One clip, never a padded batch: padding changes what a group-norm model hears."""
        speech = long_enough(speech)
        rate = self.extractor.sampling_rate
        inputs = self.extractor(resample(speech, SPEECH_RATE, rate), sampling_rate=rate, return_tensors="pt")
        return inputs.to(self.model.device, self.model.dtype)

    def log_probabilities(self, speech: Samples) -> Samples:
        """Frames × vocabulary."""
        if len(speech) <= _WHOLE_SECONDS * SPEECH_RATE:
            with torch.inference_mode():
                return np.asarray(self.model(**self.inputs(speech)).logits[0].float().log_softmax(-1).cpu())
        step, context = _WINDOW_SECONDS * SPEECH_RATE, _CONTEXT_SECONDS * SPEECH_RATE
        pieces = []
        for start in range(0, len(speech), step):
            left = max(0, start - context)
            window = speech[left : start + step + context]
            scores = self.log_probabilities(window)
            stride = frame_stride(len(window), len(scores))
            pieces.append(scores[(start - left) // stride : (start - left + step) // stride])
        return np.concatenate(pieces)

    def transcribe(self, utterances: list[Utterance], decoding: Decoding) -> list[str]:
        if getattr(self.model.config, "adapter_attn_dim", None):  # MMS: one adapter for each language
            loaded = self.tokenizer.target_lang
            if loaded and (other := {each.language for each in utterances} - {base_language(loaded)}):
                raise UsageError(f"this model is set up for {loaded}, not {other.pop()}; save it with that adapter")
        best = (self.listen(utterance.speech).argmax(axis=1) for utterance in utterances)
        return [str(self.tokenizer.decode(ids.tolist())) for ids in best]

    def listen(self, speech: Samples) -> Samples:
        return encode_once(lambda: self._weights, [speech], lambda new: [self.log_probabilities(*new)])[0]

    def labels(self, text: str, language: str) -> list[int]:
        """The text in the model's own case, without the punctuation that it cannot write."""
        tokens = tokenize(text)
        has_digits = "1" in self.vocabulary
        words = " ".join(
            token.key if has_digits else forms[0]
            for token, forms in zip(tokens, spoken_forms(text, tokens, language), strict=True)
        )
        ids = self.tokenizer(words if "e" in self.vocabulary else words.upper(), add_special_tokens=False).input_ids
        return [index for index in ids if index != self.tokenizer.unk_token_id and index < self.model.config.vocab_size]

    def log_probability(self, heard: Samples, text: str, language: str) -> float:
        """Summed over all alignments. Some models, wav2vec2 among them, end the last word with a delimiter too."""
        labels, delimiter = self.labels(text, language), getattr(self.tokenizer, "word_delimiter_token_id", None)
        losses = []
        for own in (labels, [*labels, delimiter]) if delimiter in self.vocabulary.values() else (labels,):
            ids, lengths = torch.tensor(own, dtype=torch.long), (torch.tensor(len(heard)), torch.tensor(len(own)))
            losses.append(
                float(torch.nn.functional.ctc_loss(torch.from_numpy(heard), ids, *lengths, self.blank, "sum"))
            )
        return float(np.logaddexp.reduce(-np.array(losses)))

    def span_log_probability(self, heard: Samples, text: str, start: int, end: int, language: str) -> float:
        """CTC has no order of prediction, so a span scores what it adds to the text."""
        without = self.log_probability(heard, text[:start] + text[end:], language)
        return self.log_probability(heard, text, language) - without


def frame_stride(samples: int, frames: int) -> int:
    """Samples per frame, which is a multiple of 10 ms in every family."""
    return 160 * max(1, round(samples / (frames + 0.5) / 160))
