"""How easily a masked number is guessed from the text before it, by one fixed text-only model.

Never by the audited models: they may share the contamination.
"""

from bisect import bisect

from msgspec.structs import replace

from harness.data.clips import Clip
from harness.data.targets import Masked
from harness.execution.loaded import load_once
from harness.execution.model_hub import ModelSource
from harness.execution.runner import run
from harness.execution.workers import MODEL_THREADS, Workers
from harness.text.tokens import token_keys

MODEL = ModelSource("distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa")

_BAND_EDGES = (-13.0, -9.0, -6.0)  # log-probabilities
_CONTEXT_WORDS = 60
_READ = 50 * _CONTEXT_WORDS  # characters, which hold those words


class _TextModel:
    def __init__(self) -> None:
        from harness.recognizers.torch_models import load_model, load_processor

        self.model, self.tokenizer = (
            load_model(MODEL, "AutoModelForCausalLM", "cpu"),
            load_processor(MODEL, "AutoTokenizer"),
        )

    def log_probability(self, before: str, words: str) -> float:
        import torch

        context, own = (
            [self.tokenizer.bos_token_id, *self.tokenizer(before).input_ids],
            self.tokenizer(f" {words}").input_ids,
        )
        with torch.inference_mode():
            logits = self.model(torch.tensor([(context + own[:-1])[-1000:]]), logits_to_keep=len(own)).logits[0]
        return float(logits.log_softmax(-1)[range(len(own)), own].sum())


def _band(question: tuple[str, str]) -> int:
    from harness.recognizers.torch_models import set_up_torch

    set_up_torch()
    return bisect(_BAND_EDGES, load_once(_TextModel).log_probability(*question))


def add_guessability(clips: list[Clip], jobs: int | None) -> None:
    """Give each masked target its band, from 0 (hardest). Case, punctuation and digits make no difference."""
    questions = {
        (clip.id, mask.chars): (
            " ".join(token_keys(clip.reference()[max(0, mask.chars[0] - _READ) : mask.chars[0]])[-_CONTEXT_WORDS:]),
            mask.spoken or mask.text.lower(),
        )
        for clip in clips
        for mask in clip.masks
    }
    workers = Workers(jobs, threads=MODEL_THREADS)
    bands = run(_band, questions, returns=int, key=tuple, label="guess from text", workers=workers).values
    for clip in clips:
        clip.targets = [
            replace(each, guessability=bands.get((clip.id, each.chars))) if isinstance(each, Masked) else each
            for each in clip.targets
        ]
