"""The words of a long reference whose times are sure, and the pauses between them at which to cut."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from harness.text.tokens import token_range, word_spans
from perturb.alignment.book import Book
from perturb.alignment.windows import Window, least_scores

SHORTEST, LONGEST = 3.0, 30.0  # seconds, of a clip that is cut from a recording
PREFERRED = 18.0  # a longer clip is parted, if it has a pause
ROOM = 0.25  # of a pause, at either end of a clip

_LEAST_SCORE = 0.3
_LEAST_IN_A_ROW = 3  # words; fewer fit some other speech by chance


class Anchor(NamedTuple):
    word: int  # its position among the reference's whitespace-separated words
    start: float
    end: float


def anchors_in(windows: Iterable[Window], book: Book, origin: float = 0.0) -> list[Anchor]:
    """Words that the aligner doubts are no anchors, but may well lie between two."""
    spans = word_spans(book.text)
    # A word of several tokens is known only if all of them are.
    word_of = {
        tokens.stop - 1: (word, tokens)
        for word, span in enumerate(spans)
        if (tokens := token_range(book.tokens, *span))
    }
    anchors = []
    for window in windows:
        least, start = max(least_scores(window.words)[0], _LEAST_SCORE), origin + window.start
        sure = {token: time for token, time in window.words if time.score >= least}
        heard = {token for token, _ in window.words}
        for last in sure.keys() & word_of.keys():
            word, tokens = word_of[last]
            nearby = (range(last - shift, last - shift + _LEAST_IN_A_ROW) for shift in range(_LEAST_IN_A_ROW))
            if all(token in sure for token in tokens) and any(heard.issuperset(row) for row in nearby):
                anchors.append(Anchor(word, start + sure[tokens[0]].start, start + sure[last].end))
    return anchors


def in_order(anchors: Sequence[Anchor]) -> list[Anchor]:
    """The most anchors that go forward both in time and in the text. A phrase that is said twice misleads the rest."""
    by_time = sorted(anchors, key=lambda anchor: (anchor.start, anchor.word))
    ends: list[int] = []  # for each length, the chain that ends at the earliest word
    before: list[int | None] = []
    for at, anchor in enumerate(by_time):
        length = bisect_left(ends, anchor.word, key=lambda end: by_time[end].word)
        before.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [at]
    chain, last = [], ends[-1] if ends else None
    while last is not None:
        chain.append(by_time[last])
        last = before[last]
    return chain[::-1]


def parted(whole: list[Anchor]) -> Iterator[list[Anchor]]:
    """At the longest pauses between neighbouring words. Without a pause, only what is too long is parted."""
    waiting = [whole]
    while waiting:
        run = waiting.pop()
        length = run[-1].end - run[0].start + 2 * ROOM
        cuts = [
            (min(left.end - run[0].start, run[-1].end - right.start) >= SHORTEST, right.start - left.end, at)
            for at, (left, right) in enumerate(pairwise(run), start=1)
            if right.word == left.word + 1 and (length > LONGEST or right.start - left.end >= ROOM)
        ]
        is_even, _, cut = max(cuts, default=(False, 0.0, 0))
        if cut and (length > LONGEST or (is_even and length > PREFERRED)):
            waiting += [run[cut:], run[:cut]]
        else:
            yield run
