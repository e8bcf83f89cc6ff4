"""The words of a long reference whose times are known: from the dataset itself, or by alignment."""

import math

from harness.data.clips import Clip
from harness.errors import PerturbError
from harness.text.tokens import matching_places, token_keys
from perturb.alignment.aligners import Aligners
from perturb.alignment.anchors import Anchor, anchors_in, in_order
from perturb.alignment.book import index_text
from perturb.fresh.cutting import Section

WORD_TIMES = "word_times"  # the column: a list of [word, start, end]

_LEAST_TIMED = 0.5  # of the words, for a dataset's own times to be used


def own_anchors(recording: Clip) -> list[Anchor]:
    """From its column of word times; none, if that times too few of the reference's words."""
    try:
        given = [(str(word), float(start), float(end)) for word, start, end in recording.columns.get(WORD_TIMES) or ()]
    except (TypeError, ValueError):
        raise PerturbError(f"{recording.id}: {WORD_TIMES} must be a list of [word, start, end]") from None
    words, length = recording.reference().split(), recording.duration or 0.0
    given = [each for each in given if 0 <= each[1] <= each[2] < math.inf and each[1] < length]
    pairs = matching_places([word_key(word) for word in words], [word_key(word) for word, _, _ in given])
    anchors = [Anchor(word, given[at][1], min(length, given[at][2])) for word, at in pairs]
    anchors = in_order(anchors)
    return anchors if len(anchors) >= _LEAST_TIMED * len(words) else []


def word_key(word: str) -> str:
    return " ".join(token_keys(word))


def heard_anchors(aligners: Aligners, section: tuple[Clip, int]) -> list[Anchor]:
    """Those of one section."""
    recording, number = section
    book, part = index_text(recording.reference(), recording.lang), Section.read(recording, number)
    return anchors_in(part.aligned(book, aligners), book, part.origin)
