"""A reference with one change, beside a transcript. Of a long reference, only the words around the change are read."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from harness.data.targets import Span
from probes.disagreement.corrections import replace_words
from probes.wording.anchors import LONG_TEXT, Anchors
from probes.wording.likeness import Wording
from probes.wording.words import words_of

_REACH = 8  # words, which may be read otherwise beside the change, as those of a number are


class Rewording(NamedTuple):
    """`words` in place of a reference's words [start, end)."""

    start: int
    end: int
    words: Wording

    def within(self, reference: Wording, part: slice) -> Wording:
        return reference[part.start : self.start] + self.words + reference[self.end : part.stop]

    def meets(self, other: "Rewording") -> bool:
        return self.start <= other.end and other.start <= self.end

    def beside(self, other: "Rewording", reference: Wording) -> tuple[Wording, Wording]:
        """The same part of the reference with each."""
        part = slice(min(self.start, other.start), max(self.end, other.end))
        return self.within(reference, part), other.within(reference, part)


class Readings(NamedTuple):
    unchanged: Wording
    changed: Wording
    heard: Wording
    heard_from: int  # which word of the transcript `heard` begins with


@lru_cache(maxsize=1 << 12)
def reworded(text: str, chars: Span, written: str, language: str) -> Rewording:
    """With `written` in place of these characters."""
    keys, spans = words_of(text, language)
    least, more = _REACH if len(keys) > LONG_TEXT else len(keys), 0
    while True:
        reach = least + more
        first = max(0, bisect_left(spans, chars[:1]) - reach)
        last = min(len(keys), bisect_left(spans, chars[1:]) + reach)
        left, right = spans[first][0] if first else 0, spans[last - 1][1] if last < len(keys) else len(text)
        if words_of(text[left:right], language).keys == keys[first:last]:  # else a number or a tag was cut through
            changed, _ = replace_words(text[left:right], chars[0] - left, chars[1] - left, written)
            return Rewording(first, last, words_of(changed, language).keys)
        more += 1 + more // 4


@lru_cache(maxsize=1 << 8)  # more than any panel has voters
def _anchors(text: str, hypothesis: str, language: str) -> Anchors:
    return Anchors(words_of(text, language).keys, words_of(hypothesis, language).keys)


def readings_around(change: Rewording, text: str, hypothesis: str, language: str) -> Readings:
    reference, heard = words_of(text, language).keys, words_of(hypothesis, language).keys
    ours, theirs = _anchors(text, hypothesis, language).around(change.start, change.end)
    return Readings(reference[ours], change.within(reference, ours), heard[theirs], theirs.start)
