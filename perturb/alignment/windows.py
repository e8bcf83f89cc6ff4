"""Long audio, a window at a time, aligned loosely with the passages of a text that are read in it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from harness.audio.levels import FRAME_SECONDS, frame_levels
from harness.audio.samples import Audio
from harness.data.clips import Clip
from harness.errors import Skip, UsageError
from perturb.alignment.book import Book
from perturb.alignment.ctc_aligner import CtcAligner
from perturb.alignment.hmm import HmmAligner
from perturb.alignment.locate import Finder
from perturb.alignment.result import Aligner, Alignment, Timed

SLACK_SECONDS = 10  # how far a cut may move to find a pause

_WINDOW_SECONDS = 45
_MARGIN_WORDS = 20
_LEAST_WORDS = 5
_WORD_ODDS, _PHRASE_ODDS = 30, 5  # how much less sure than the typical word a word, or a whole phrase, may be


def quietest(audio: Audio, around: float) -> float:
    """The middle of the quietest third of a second nearby."""
    start = max(0.0, around - SLACK_SECONDS)
    levels = frame_levels(audio.between(start, around + SLACK_SECONDS))
    return start + (int(np.convolve(levels, np.ones(33), "valid").argmin()) + 16) * FRAME_SECONDS


def _offered(places: list[range], count: int) -> list[int]:
    """The tokens to align: each place with a margin, and the gaps between places that follow closely."""
    stretches: list[range] = []
    for place in places:
        wide = range(max(0, place.start - _MARGIN_WORDS), min(count, place.stop + _MARGIN_WORDS))
        # A stray place between two that belong together is dropped.
        for at in range(max(0, len(stretches) - 2), len(stretches)):
            if (known := stretches[at]).start <= wide.stop and wide.start <= known.stop + _MARGIN_WORDS:
                stretches[at:] = [range(min(known.start, wide.start), max(known.stop, wide.stop))]
                break
        else:
            stretches.append(wide)
    return [index for stretch in stretches for index in stretch]


@dataclass(frozen=True)
class Window:
    """Under a minute of a recording, aligned with the passages that seem to be read in it."""

    start: float  # in the audio; the alignment's times count from here
    duration: float
    offered: list[int]  # the book's token for each of the alignment's
    alignment: Alignment

    @property
    def words(self) -> list[tuple[int, Timed]]:
        return [(index, time) for index, time in zip(self.offered, self.alignment.times, strict=False) if time.heard]


def loosened(aligner: Aligner) -> Aligner:
    """For a text that may hold whole passages that are not spoken."""
    if not isinstance(aligner, HmmAligner | CtcAligner):
        raise UsageError("loose text needs the hmm aligner or a CTC model")
    return replace(aligner, loose=True)


def windows(aligner: Aligner, audio: Audio, whole: Clip, book: Book, start: float, end: float) -> Iterator[Window]:
    """Those between two times in which some of the book is read."""
    aligner, finder = loosened(aligner), Finder(book)
    while start < end:
        is_rest = end - start < _WINDOW_SECONDS + 2 * SLACK_SECONDS
        stop = end if is_rest else quietest(audio, start + _WINDOW_SECONDS)
        sound = audio.between(start, stop)
        offered = _offered(finder.places(sound), len(book.tokens))
        with suppress(Skip):
            passages = replace(whole, text=_text_of(offered, book))
            window = Window(start, sound.duration, offered, replace(aligner.align(sound, passages, {}), again=None))
            if len(window.alignment.times) == len(offered) and len(window.words) >= _LEAST_WORDS:
                yield window
        start = stop


def _text_of(offered: list[int], book: Book) -> str:
    return "".join(
        book.text[book.tokens[a].start : book.tokens[b].start]
        if b == a + 1
        else f"{book.text[slice(*book.tokens[a][1:])]}. "
        for a, b in pairwise([*offered, -1])
    )


def least_scores(words: list[tuple[int, Timed]]) -> tuple[float, float]:
    """What a word, and a whole phrase, must score among these words."""
    typical = min(0.96, median(sorted(time.score for _, time in words)[len(words) // 3 :]))
    doubt = (1 - typical) / max(typical, 1e-6)
    return 1 / (1 + _WORD_ODDS * doubt), 1 / (1 + _PHRASE_ODDS * doubt)
