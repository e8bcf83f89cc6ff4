"""Where a long reference and a transcript plainly agree, so that a place in them can be judged by its surroundings."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from harness.text.edits import edit_operations
from harness.text.tokens import matching_places

LONG_TEXT = 400  # words; a shorter text is judged whole
_MARGIN = 25  # words around a place, which is further than words are taken to move
_AGREEING = 2  # words on either side of an anchor


class Anchors:
    def __init__(self, reference: Sequence[str], hypothesis: Sequence[str]) -> None:
        runs = edit_operations(reference, hypothesis).as_matching_blocks() if len(reference) > LONG_TEXT else []
        inside = ((run.a + at, run.b + at) for run in runs for at in range(_AGREEING, run.size - _AGREEING + 1))
        self.places = [(0, 0), *inside, (len(reference), len(hypothesis))]

    def around(self, start: int, end: int) -> tuple[slice, slice]:
        """The words of each text between the anchors on either side of the reference's words [start, end)."""
        before = bisect_right(self.places, start - _MARGIN, 1, key=itemgetter(0)) - 1
        after = bisect_left(self.places, end + _MARGIN, 1, len(self.places) - 1, key=itemgetter(0))
        (i, j), (end_i, end_j) = self.places[before], self.places[after]
        return slice(i, end_i), slice(j, end_j)


def anchored_matches(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[int, int]]:
    """`matching_places`, without its table of every word against every word."""
    first, *inside, last = Anchors(reference, hypothesis).places
    return [
        (i + left, j + right)
        for (i, j), (end_i, end_j) in pairwise([first, *inside[LONG_TEXT::LONG_TEXT], last])
        for left, right in matching_places(reference[i:end_i], hypothesis[j:end_j])
    ]
