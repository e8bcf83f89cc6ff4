"""Raw text cut into tokens that remember where they stand."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, Protocol

import regex

_TOKEN = regex.compile(
    r"""
    (?: [$€£¥]? (?: (?<![\d.,:/-]) [1-9]\d{0,2} (?:[ \u00a0\u202f]\d{3})+ (?!\d)  # 100 000
                  | (?<![\w.]) \.\d                                              # .5
                  | [\p{L}\p{N}] )
        (?: [\p{L}\p{M}\p{N}] | ['’](?=[\p{L}]) | (?<=\d)[.,:/](?=\d) | (?<=\d)\.(?=[ºª]) )*
        (?: (?<=\d)[%$€£¥°] )? )
    | [%&$€£¥+=@°§]
    """,
    regex.VERBOSE,
)
# The standard library's engine is twice as fast, but knows no Unicode classes.
_ASCII_TOKEN = re.compile(
    _TOKEN.pattern.replace(r"\p{L}", "a-z").replace(r"\p{N}", "0-9").replace(r"\p{M}", ""), re.VERBOSE
)
_WORD = regex.compile(r"\S+")


class Stretch(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Token(NamedTuple):
    key: str  # lower case, composed accents, straight apostrophes
    start: int
    end: int


@lru_cache(maxsize=1 << 16)
def token_key(raw: str) -> str:
    return unicodedata.normalize("NFKC", raw).lower().replace("’", "'")


def tokenize(text: str) -> list[Token]:
    """Words, numerals and spoken symbols. Hyphens and other punctuation separate tokens."""
    if text.isascii():
        return [Token(match[0], match.start(), match.end()) for match in _ASCII_TOKEN.finditer(text.lower())]
    return [Token(token_key(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


def token_keys(text: str) -> list[str]:
    return [token_key(raw) for raw in _TOKEN.findall(text)]


def token_range(tokens: Sequence[Stretch], start: int, end: int) -> range:
    """The tokens among the characters [start, end); for no characters, the empty range at that place."""
    first = bisect_right(tokens, start, key=attrgetter("end"))
    return range(first, max(first, bisect_left(tokens, end, key=attrgetter("start"))))


def matching_places(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int]]:
    """Where the words of a longest common subsequence stand, on each side."""
    from rapidfuzz.distance import LCSseq

    blocks = LCSseq.editops(left, right).as_matching_blocks()
    return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Character spans of the whitespace-separated words, which word positions count."""
    return [match.span() for match in _WORD.finditer(text)]


@lru_cache(maxsize=16)
def _word_edges(text: str) -> tuple[list[int], list[int]]:
    spans = word_spans(text)
    return [start for start, _ in spans], [end for _, end in spans]


def word_positions(text: str, start: int, end: int) -> list[int]:
    """Positions of the words that the characters [start, end) touch."""
    starts, ends = _word_edges(text)
    return list(range(bisect_right(ends, start), bisect_left(starts, end)))
