"""Whether a transcript can be judged at all."""

from itertools import compress, count
from operator import eq

from rapidfuzz.distance import Levenshtein

from probes.wording.likeness import Wording


def runs_away(reference: Wording, hypothesis: Wording) -> bool:
    """Far too long, or caught in a loop."""
    if len(hypothesis) > 2 * len(reference) + 8:
        return True
    if len(hypothesis) <= len(reference) + 3:
        return False
    loops = {
        " ".join(hypothesis[index : index + 4 * size])
        for size in (1, 2, 3, 4)
        for index in compress(count(), map(eq, hypothesis, hypothesis[3 * size :]))
        if hypothesis[index : index + 4 * size] == hypothesis[index : index + size] * 4
    }
    return not all(map(" ".join(reference).__contains__, loops))


def is_usable(reference: Wording, hypothesis: Wording) -> bool:
    """Not empty, not running away, and about this clip at all."""
    if not hypothesis or runs_away(reference, hypothesis):
        return False
    longer = max(len(reference), len(hypothesis))
    return len(reference) < 8 or Levenshtein.distance(reference, hypothesis, score_hint=longer // 8) < 0.8 * longer
