"""Forced alignment over any acoustic model: build the lattice, search it, read off the times."""

from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

import numpy as np

from harness.audio.samples import Samples
from harness.errors import Skip
from harness.text.numbers import spoken_forms
from harness.text.tokens import tokenize
from perturb.alignment.lattice import UNWRITTEN, Costs, Lattice
from perturb.alignment.result import Alignment, Rivals, Timed, in_order
from perturb.alignment.viterbi import NULL, STEP, Graph, Trellis, quantize

UNWRITTEN_COLUMN = -2

_SURE = 0.8
_FASTEST_SPEECH = 12  # words a second


class Heard(Protocol):
    """One clip, as an acoustic model hears it."""

    costs: Costs
    frame_seconds: float
    duration: float

    def speakable(self, word: str) -> bool: ...

    def graph(self, lattice: Lattice) -> Graph: ...

    def scores(self, columns: Samples) -> Samples:
        """Frames × columns, quantized."""

    def unwritten_scores(self, path_scores: Samples | None) -> Samples:
        """What each frame scores as speech that the text lacks, given the scores of the words on an earlier path."""

    def confidence(self, path_scores: Samples) -> float: ...


@dataclass(frozen=True)
class Path:
    labels: Samples  # per frame: an edge of the lattice, PAUSE or UNWRITTEN
    columns: Samples
    scores: Samples
    total: float


class Unsure(Exception):
    """The narrow search does not settle it, and no wide one was wanted."""


def search(heard: Heard, lattice: Lattice, *, adapt: bool = True, wide: bool = True) -> Path:
    """Without `adapt`, the totals of different lattices can be compared."""
    graph = heard.graph(lattice)
    columns, labels = np.array(graph.columns), np.array(graph.labels)
    used = np.unique(columns[columns >= 0])
    packed = np.select([columns == UNWRITTEN_COLUMN, columns == NULL], [len(used), NULL], used.searchsorted(columns))
    trellis, unwritten = Trellis(graph, packed), quantize(heard.unwritten_scores(None))
    scores = np.column_stack([heard.scores(used), unwritten])
    # A narrow search serves where the text is right. Where it seems not to be, a wide one decides.
    for words_ahead in (10, 100):
        states, total = trellis.best_path(scores, words_ahead * float(lattice.costs.missing_word))
        path = Path(labels[states], columns[states], scores[np.arange(len(states)), packed[states]] * STEP, total)
        word_scores = path.scores[path.labels >= 0]
        is_whole = total > -np.inf and UNWRITTEN not in path.labels
        if is_whole and len(word_scores) and heard.confidence(word_scores) > _SURE:
            break
        if not wide:
            raise Unsure
        # In poor audio every word fits less well, and must not lose to "unwritten speech" for that.
        scores[:, -1] = quantize(heard.unwritten_scores(word_scores if adapt else None))
    if total == -np.inf:
        raise Skip("the audio is too short to align")
    return path


def require_room(words: int, seconds: float) -> None:
    if words > 10 + _FASTEST_SPEECH * seconds:
        raise Skip(f"the text cannot fit the audio: {words} words in {seconds:.1f} s")


def force_align(
    heard: Heard, text: str, language: str, rivals: Rivals, *, loose: bool = False, wide: bool = True
) -> Alignment:
    """A `loose` text may hold whole passages that are not spoken."""
    tokens = tokenize(text)
    if not loose:
        require_room(len(tokens), heard.duration)
    lattice = Lattice(spoken_forms(text, tokens, language), rivals, heard.costs.loosened(loose), heard.speakable)
    if not any(edge.reading for edge in lattice.edges):
        raise Skip("the text has nothing speakable")
    path = search(heard, lattice, wide=wide)

    def timed(frames: Samples, spoken: str) -> Timed:
        edges = float(frames[0]), float(frames[-1] + 1)
        start, end = (round(min(heard.duration, edge * heard.frame_seconds), 3) for edge in edges)
        return Timed(start, end, heard.confidence(path.scores[frames]) if spoken else 0.0, spoken)

    changes = np.flatnonzero(np.diff(path.labels)) + 1
    runs = [(int(path.labels[frames[0]]), frames) for frames in np.split(np.arange(len(path.labels)), changes)]
    words = [(lattice.edges[label], frames) for label, frames in runs if label >= 0]
    found = {
        token: timed(np.concatenate([frames for _, frames in pieces]), reading)
        for (token, reading), pieces in groupby(words, lambda word: (word[0].token, word[0].reading))
        if reading
    }
    return Alignment(
        text,
        tokens,
        in_order(found, len(tokens)),
        unwritten=[timed(frames, "") for label, frames in runs if label == UNWRITTEN],
        rivals=[timed(frames, edge.word) for edge, frames in words if edge.reading is None],
        states=path.columns,
        expected=[not optional for optional in lattice.optional[:-1]],
    )
