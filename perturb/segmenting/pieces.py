"""Where to cut, given some words' times.

The words between two anchors stay, however they sound: a benchmark's errors are among what an audit looks for.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from perturb.alignment.anchors import ROOM, Anchor, parted

_LONGEST_PAUSE = 3.0
_LONGEST_BRIDGE = 20.0  # seconds without an anchor
_SECONDS_PER_WORD = (0.12, 0.8)
_SPARE_WORDS = 3  # that a reference may have, though there is no time to say them
_LEAST_ANCHORS = 3  # of a run that stands alone, unless the times are given


class Piece(NamedTuple):
    first: int  # words, half-open
    last: int
    start: float
    end: float


def _fits(words: int, seconds: float) -> bool:
    """Whether that stretch of audio is plausibly those words, and nothing else."""
    fastest, slowest = _SECONDS_PER_WORD
    return (words - _SPARE_WORDS) * fastest <= max(0, seconds) <= min(_LONGEST_BRIDGE, _LONGEST_PAUSE + words * slowest)


def _runs(anchors: Sequence[Anchor]) -> list[list[Anchor]]:
    runs = [[anchors[0]]]
    for left, right in pairwise(anchors):
        if _fits(right.word - left.word - 1, right.start - left.end):
            runs[-1].append(right)
        else:
            runs.append([right])
    return runs


def pieces_of(anchors: Sequence[Anchor], words: int, seconds: float, *, given: bool) -> list[Piece]:
    """`anchors` are in order, in a recording of so many words and seconds."""
    runs = [run for run in (_runs(anchors) if anchors else ()) if given or len(run) >= _LEAST_ANCHORS]
    if not runs:
        return []
    # The recording's own edges hold the words before the first anchor, and after the last.
    first, last = runs[0][0], runs[-1][-1]
    if first.word and _fits(first.word, first.start):
        runs[0].insert(0, Anchor(0, 0.0, first.start))
    if last.word < words - 1 and _fits(words - 1 - last.word, seconds - last.end):
        runs[-1].append(Anchor(words - 1, last.end, seconds))
    tight = [
        Piece(part[0].word, part[-1].word + 1, part[0].start, max(anchor.end for anchor in part))
        for run in runs
        for part in parted(run)
    ]
    # Neighbours share the pause between them. Words that overlap, as two speakers' may, keep all of their time.
    gaps = [2 * tight[0].start, *(b.start - a.end for a, b in pairwise(tight)), 2 * (seconds - tight[-1].end)]
    rooms = [min(ROOM, max(0.0, gap / 2)) for gap in gaps]
    roomy = (
        piece._replace(start=piece.start - before, end=piece.end + after)
        for piece, (before, after) in zip(tight, pairwise(rooms), strict=True)
    )
    return [piece for piece in roomy if piece.end > piece.start]
