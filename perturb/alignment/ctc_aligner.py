"""Alignment by any Hugging Face CTC model, for the languages that the HMM does not know."""

import functools
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from anyascii import anyascii

from harness.audio.levels import FRAME_SECONDS, frame_levels
from harness.audio.samples import SPEECH_RATE, Audio, Samples
from harness.data.clips import Clip
from harness.execution.loaded import load_once
from harness.execution.model_hub import ModelSource
from harness.execution.workers import MODEL_THREADS
from harness.files import Row
from perturb.alignment.forced import UNWRITTEN_COLUMN, force_align
from perturb.alignment.lattice import PAUSE, Costs, Lattice
from perturb.alignment.result import Alignment, Rivals, in_order
from perturb.alignment.viterbi import Graph, quantize

_UNWRITTEN_SCORE = -1.0  # per frame, against the best token
_LEAD_SECONDS = 0.05  # how long a word has sounded when its first peak comes
_LONGEST_TAIL = 0.25
_QUIET_DB = 30  # below the clip's loud speech


@dataclass(frozen=True)
class CtcAligner:
    source: ModelSource
    device: str | None = None
    margin: float = 0.06
    threads: int = MODEL_THREADS
    checks_text: bool = True
    loose: bool = False

    def describe(self) -> Row:
        return {"name": "ctc", "model": self.source.name, "revision": self.source.revision}

    def hear(self, audio: Audio) -> "CtcHeard":
        from harness.recognizers.ctc import CtcModel
        from harness.recognizers.torch_models import pick_device, set_up_torch

        set_up_torch()
        return CtcHeard(load_once(CtcModel, self.source, pick_device(self.device)), audio)

    def align(self, audio: Audio, clip: Clip, rivals: Rivals) -> Alignment:
        heard = self.hear(audio)

        def against(rivals: Rivals) -> Alignment:
            return _peaks_to_edges(force_align(heard, clip.reference(), clip.lang, rivals, loose=self.loose), audio)

        return replace(against(rivals), again=against)


@functools.lru_cache(maxsize=1 << 16)
def _spelling(model: Any, word: str) -> tuple[int, ...]:
    """A word in the model's tokens. A letter that it lacks loses its accent, or else is left out."""
    vocabulary = model.vocabulary
    if sum(len(token) > 1 for token in vocabulary) > len(vocabulary) / 2:  # word pieces or phonemes
        ids = model.tokenizer(word, add_special_tokens=False).input_ids
        return tuple(index for index in ids if index < model.model.config.vocab_size and index != model.blank)

    def known(letter: str) -> list[int]:
        return [vocabulary[form] for form in (letter, letter.upper()) if form in vocabulary][:1]

    def unaccented(letter: str) -> list[int]:
        return [index for plain in anyascii(letter).lower() for index in known(plain)]

    return tuple(index for letter in word for index in known(letter) or unaccented(letter))


class CtcHeard:
    costs = Costs(missing_word=6, unwritten=6, unwritten_frames=3, rival=8, later_reading=0.5)

    def __init__(self, model: Any, audio: Audio) -> None:
        from harness.recognizers.ctc import frame_stride

        speech = audio.mono()
        scores = model.log_probabilities(speech)
        self._model, self._scores = model, scores - scores.max(axis=1, keepdims=True)
        # Between words, the blank and the word delimiter are equally right.
        delimiter = model.vocabulary.get(getattr(model.tokenizer, "word_delimiter_token", None), model.blank)
        self._scores = np.column_stack([self._scores, self._scores[:, [model.blank, delimiter]].max(axis=1)])
        self.duration = audio.duration
        self.frame_seconds = frame_stride(len(speech), len(scores)) / SPEECH_RATE

    def speakable(self, word: str) -> bool:
        return bool(_spelling(self._model, word))

    def scores(self, columns: Samples) -> Samples:
        return quantize(np.maximum(self._scores[:, columns], -8))

    def unwritten_scores(self, path_scores: Samples | None) -> Samples:
        return np.full(len(self._scores), _UNWRITTEN_SCORE, np.float32)

    def confidence(self, path_scores: Samples) -> float:
        return float(np.exp(path_scores.mean() / 2))

    def graph(self, lattice: Lattice) -> Graph:
        exits: list[tuple[int, int]] = []

        def add_pause(graph: Graph, hub: int) -> None:
            state = graph.state(self._scores.shape[1] - 1, PAUSE, stay=0.0)
            graph.arc(hub, state)
            graph.arc(state, hub)

        def add_word(graph: Graph, hub: int, label: int, cost: float) -> None:
            letters = _spelling(self._model, lattice.edges[label].word)
            state = graph.state(letters[0], label, stay=0.0)
            graph.arc(hub, state, -cost)
            for before, letter in pairwise(letters):
                blank, following = graph.state(self._model.blank, label, stay=0.0), graph.state(letter, label, stay=0.0)
                graph.arc(state, blank)
                graph.arc(blank, following)
                if letter != before:
                    graph.arc(state, following)
                state = following
            exits.append((state, lattice.edges[label].destination))

        graph, hubs = lattice.to_graph(add_pause, add_word, UNWRITTEN_COLUMN)
        for state, junction in exits:
            graph.arc(state, hubs[junction])
        return graph


def _peaks_to_edges(alignment: Alignment, audio: Audio) -> Alignment:
    """CTC marks a letter somewhere inside it. A word begins just before its first mark and lasts while it sounds."""
    levels = frame_levels(audio)
    quiet = levels < max(np.quantile(levels, 0.95) - _QUIET_DB, np.quantile(levels, 0.05) + 3)
    every = (*alignment.times, *alignment.unwritten, *alignment.rivals)
    stretches = sorted((time for time in every if time.heard), key=lambda time: time.start)
    ends_before = [0.0, *(time.end for time in stretches)]
    starts = [max(time.start - _LEAD_SECONDS, before) for time, before in zip(stretches, ends_before, strict=False)]
    moved = {}
    for time, start, following in zip(stretches, starts, [*starts[1:], audio.duration], strict=False):
        end = following
        if following - time.end > _LONGEST_TAIL / 2:
            latest = min(following, time.end + _LONGEST_TAIL)
            sounding = np.flatnonzero(~quiet[round(time.end / FRAME_SECONDS) : round(latest / FRAME_SECONDS)])
            end = min(following, time.end + FRAME_SECONDS * (float(sounding[-1]) + 1 if len(sounding) else 0))
        moved[time] = replace(time, start=round(start, 3), end=round(end, 3))
    found = {index: moved[time] for index, time in enumerate(alignment.times) if time.heard}
    unwritten, rivals = ([moved.get(time, time) for time in times] for times in (alignment.unwritten, alignment.rivals))
    return replace(alignment, times=in_order(found, len(alignment.times)), unwritten=unwritten, rivals=rivals)
