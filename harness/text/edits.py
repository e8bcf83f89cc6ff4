"""The fewest edits between two sequences, as jiwer finds them, but sooner where the sequences are long."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from rapidfuzz.distance import Editops, Levenshtein

# rapidfuzz halves a table of this many cells whether or not it searches only a band of it, and so breaks ties alike.
_HALVED_CELLS = 1 << 22


class Edits(NamedTuple):
    substitutions: int
    deletions: int
    insertions: int

    @staticmethod
    def among(operations: Editops) -> "Edits":
        tags = list(map(itemgetter(0), operations.as_list()))
        return Edits(tags.count("replace"), tags.count("delete"), tags.count("insert"))


def edit_operations(left: Sequence[str], right: Sequence[str], expected: int = 1) -> Editops:
    """Of characters or of words. `expected` is a guess at how many there are, which changes only the time taken."""
    if len(left) * len(right) > _HALVED_CELLS:
        found = Levenshtein.editops(left, right, score_hint=expected)
        listed = found.as_list()
        if not listed or len(listed) * (listed[-1][2] - listed[0][2]) > _HALVED_CELLS:
            return found
    return Levenshtein.editops(left, right)
