"""Word edits where a run of words that spells one word on the other side is no error: "ice cream" and "icecream".

The results are kaldialign's with `merge_compounds`. Its table grows with the product of the two lengths, so long texts
are first cut where that changes nothing.
"""

from collections.abc import Iterable
from operator import add

import kaldialign
from rapidfuzz.distance import Editops, Levenshtein

from harness.stats.sure_cuts import pieces_with_errors
from harness.text.edits import Edits, edit_operations

_MOST_UNCUT_CELLS = 20_000
_MOST_CELLS = 4_000_000  # kaldialign fills so many in the time that numba takes to import


def _pieces(
    reference: list[str], hypothesis: list[str], plain: Editops | None
) -> Iterable[tuple[list[str], list[str]]]:
    if len(reference) * len(hypothesis) <= _MOST_UNCUT_CELLS:
        return [(reference, hypothesis)]
    return pieces_with_errors(reference, hypothesis, plain or edit_operations(reference, hypothesis))


def _edits_of_piece(reference: list[str], hypothesis: list[str]) -> Edits:
    if len(reference) * len(hypothesis) > _MOST_CELLS:
        from harness.stats.long_compounds import long_merged_edits  # numba is slow to import

        return Edits(*long_merged_edits(reference, hypothesis))
    found = kaldialign.edit_distance(reference, hypothesis, merge_compounds=True)
    return Edits(int(found["sub"]), int(found["del"]), int(found["ins"]))


def merged_edits(reference: list[str], hypothesis: list[str]) -> Edits:
    pieces = (_edits_of_piece(*piece) for piece in _pieces(reference, hypothesis, None))
    return Edits(*map(sum, zip((0, 0, 0), *pieces, strict=True)))


def _may_join(words: list[str], others: list[str]) -> bool:
    """False only if none of `others` begins with two of these words in a row."""
    other = " ".join(["", *others])
    return any(f" {pair}" in other for pair in filter(other.__contains__, map(add, words, words[1:])))


def _errors_of_piece(ours: list[str], theirs: list[str]) -> int:
    if len(ours) * len(theirs) <= _MOST_CELLS:
        # One plain edit always changes the letters, so no merging can make it none.
        plain = Levenshtein.distance(ours, theirs)
        if plain < 2 or not (_may_join(ours, theirs) or _may_join(theirs, ours)):
            return plain
    return sum(_edits_of_piece(ours, theirs))


def merged_errors(reference: list[str], hypothesis: list[str], plain: Editops | None = None) -> int:
    """`plain` are the edits without merging, if they are at hand."""
    return sum(_errors_of_piece(*piece) for piece in _pieces(reference, hypothesis, plain))
