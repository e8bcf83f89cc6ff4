"""Places that every best alignment of two long texts passes through, even where compounds merge.

Take one good alignment, and seeds: stretches of the reference whose letters the hypothesis has nowhere, or only where
that alignment puts them. Any detour from it pays an error for each seed that it passes. So a place is sure if every
stretch around it has more seeds than that alignment has errors.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Editops

Ints = NDArray[np.int64]

# In bytes. Each round looks for a seed only between the cuts that are known, where a shorter one is rare enough.
_SEED_LENGTHS = (11, 6, 4)
_PLACE_BITS = 26
_FAR = 1 << 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Letters:
    """A text without its spaces, which is the same however its compounds are written."""

    def __init__(self, words: list[str]) -> None:
        spaced = np.frombuffer(" ".join([*words, ""]).encode(errors="surrogatepass"), np.uint8)
        is_space = spaced == ord(" ")
        self.starts = np.append(0, np.flatnonzero(is_space) - np.arange(len(words)))  # of each word, and the end
        self._bytes = spaced[~is_space].tobytes() + bytes(16)

    def hashes(self, length: int) -> Ints:
        """Of so many letters from each place on, with room for a place in the low bits. A collision only loses a seed."""
        mixed = np.zeros(self.starts[-1], np.uint64)
        for offset in range(0, length, 8):
            eight = np.ndarray(mixed.shape, "<u8", self._bytes, offset, (1,))
            mixed = (mixed + (eight & np.uint64(256 ** min(8, length - offset) - 1))) * _MIXER
        return (mixed >> np.uint64(_PLACE_BITS + 1) << np.uint64(_PLACE_BITS)).astype(np.int64)


class _Path:
    """An alignment, by row: row i lies before the reference's word i. Insertions keep to their row."""

    def __init__(self, operations: Editops) -> None:
        listed = operations.as_list()
        replaced, deleted, inserted = (
            np.bincount([each[1] for each in listed if each[0] == wanted], minlength=operations.src_len + 1)
            for wanted in ("replace", "delete", "insert")
        )
        self.errors_leaving = np.cumsum(replaced + deleted + inserted) - replaced - deleted
        self.errors_entering = self.errors_leaving - inserted
        self.column = np.arange(len(inserted)) + np.cumsum(inserted - deleted) + deleted  # on leaving the row


def _seeds(ours: _Letters, theirs: _Letters, path: _Path, cuts: Ints, length: int) -> tuple[list[int], list[int]]:
    """The rows at which they start and end. No two share a word."""
    rows = np.flatnonzero(ours.starts + length <= ours.starts[-1])
    wanted = ours.hashes(length)[ours.starts[rows]]
    places = np.append(np.sort(theirs.hashes(length) | np.arange(theirs.starts[-1])), [np.iinfo(np.int64).max] * 2)
    aligned = theirs.starts[path.column]
    piece = np.searchsorted(cuts, rows, "right")
    low, high = np.append(0, aligned[cuts[1:]])[piece - 1], aligned[cuts[piece]]
    first = np.searchsorted(places, wanted | low)
    other = places[first + (places[first] == wanted | aligned[rows])]
    rows = rows[other >= wanted | high]
    starts, ends = [], [0]
    for start, end in zip(
        rows.tolist(), np.searchsorted(ours.starts, ours.starts[rows] + length).tolist(), strict=True
    ):
        if start >= ends[-1]:
            starts.append(start)
            ends.append(end)
    return starts, ends[1:]


def _sure_rows(path: _Path, starts: list[int], ends: list[int], cuts: Ints) -> Ints:
    """From row a to row b, a detour pays at least `ahead[b] - behind[a]` more than the path. None crosses a cut."""
    started, ended, cut = (np.bincount(rows, minlength=len(path.column)) for rows in (starts, ends, cuts))
    behind = np.cumsum(started + _FAR * cut) - path.errors_entering
    ahead = np.cumsum(ended + _FAR * cut) - _FAR * cut - path.errors_leaving
    # The worst of the rows before each, and of those from each on.
    behind = np.append(-_FAR, np.maximum.accumulate(behind))
    ahead = np.append(np.minimum.accumulate(ahead[::-1])[::-1], _FAR * _FAR)
    # There is only one way without an error, so a detour matters only if the path has one, behind the row or ahead.
    rows = np.flatnonzero(path.errors_entering == path.errors_leaving)
    errors = path.errors_leaving[rows]
    with_last = np.searchsorted(path.errors_entering, errors)
    with_next = np.searchsorted(path.errors_leaving, errors, "right")
    return np.asarray(rows[(ahead[rows + 1] > behind[with_last]) & (ahead[with_next] > behind[rows])])


def pieces_with_errors(
    reference: list[str], hypothesis: list[str], operations: Editops
) -> Iterator[tuple[list[str], list[str]]]:
    """The two texts between sure places, where they differ. `operations` turn the one into the other."""
    ours, theirs, path = _Letters(reference), _Letters(hypothesis), _Path(operations)
    cuts = np.array([0, len(reference)])
    for length in _SEED_LENGTHS:
        cuts = np.union1d(cuts, _sure_rows(path, *_seeds(ours, theirs, path, cuts, length), cuts))
    places = np.column_stack([cuts, np.append(0, path.column[cuts[1:]]), np.append(0, path.errors_leaving[cuts[1:]])])
    for (i, j, before), (end_i, end_j, after) in pairwise(places.tolist()):
        if after > before:
            yield reference[i:end_i], hypothesis[j:end_j]
