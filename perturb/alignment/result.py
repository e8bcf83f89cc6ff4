"""What every aligner returns, and the protocol that aligners follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Protocol

import msgspec

from harness.audio.samples import Audio, Samples
from harness.data.clips import Clip
from harness.errors import Skip
from harness.files import Row
from harness.text.tokens import Token, token_range, word_spans

Rivals = Mapping[int, Sequence[str]]  # words that may be spoken before a token although the text lacks them

_LEAST_FIT = 0.45
_RIVAL_ODDS, _SURE_RIVAL = 5, 0.88  # in a poor clip, any sound is about as like a word as its own words are
_LEAST_HEARD = 1 / 3


class Word(msgspec.Struct):
    word: str
    start: float
    end: float
    score: float


@dataclass(frozen=True)
class Timed:
    start: float
    end: float
    score: float  # 0 to 1
    spoken: str = ""  # the reading that was heard

    @property
    def heard(self) -> bool:
        return self.end > self.start


@dataclass(frozen=True)
class Alignment:
    text: str
    tokens: list[Token]
    times: list[Timed]  # one per token; a token that is not spoken takes no time
    unwritten: list[Timed] = field(default_factory=list)  # speech that the text lacks
    rivals: list[Timed] = field(default_factory=list)  # words that were heard, of those offered as rivals
    expected: list[bool] = field(default_factory=list)  # per token: whether it has to be spoken at all
    states: Samples | None = None  # the acoustic model's state at each frame; negative in unwritten speech
    doubt: float = 0.0  # from 0 to 1: how much an accent, noise or a narrow band blurs the words' edges
    # The same with other rivals, from an aligner that checks the text. It keeps the acoustic scores in memory.
    again: "Callable[[Rivals], Alignment] | None" = field(default=None, compare=False, repr=False)

    @property
    def fit(self) -> float:
        """From 0 to 1: how much of the speech the text accounts for, and how well."""
        stretches = self.times + self.unwritten + self.rivals
        speech = sum(time.end - time.start for time in stretches)
        return sum((time.end - time.start) * time.score for time in stretches) / speech if speech else 0.0

    @property
    def typical_score(self) -> float:
        return median([time.score for time in self.times if time.heard] or [1.0])

    def like_its_words(self, odds: float) -> float:
        """The score at so many times worse odds than those of this clip's typical word."""
        typical = min(0.97, self.typical_score)
        least_odds = typical / (1 - typical) / odds
        return least_odds / (1 + least_odds)

    def clear_rivals(self) -> list[Timed]:
        """The rivals that sound about as much like themselves as this clip's own words do."""
        least = max(self.like_its_words(_RIVAL_ODDS), self.doubt * _SURE_RIVAL)
        return [rival for rival in self.rivals if rival.score >= least]

    @property
    def matches(self) -> bool:
        return self.fit >= _LEAST_FIT and sum(time.heard for time in self.times) >= _LEAST_HEARD * sum(self.expected)

    def require_match(self) -> "Alignment":
        if not self.matches:
            found = f"{sum(time.heard for time in self.times)} of {len(self.times)} words placed, fit {self.fit:.2f}"
            raise Skip(f"the text could not be aligned with the audio: {found}")
        return self

    def words(self) -> list[Word]:
        """One per whitespace-separated word. Punctuation and unspoken words take no time."""
        words = []
        clock = 0.0
        for left, right in word_spans(self.text):
            pieces = []
            for index in token_range(self.tokens, left, right):
                # "100 000" is one token, whose time its words share by length.
                token, time = self.tokens[index], self.times[index]
                pace = (time.end - time.start) / (token.end - token.start)
                start = time.start + pace * max(0, left - token.start)
                pieces.append(Timed(start, time.end - pace * max(0, token.end - right - 1), time.score))
            heard = [piece for piece in pieces if piece.heard]
            start, clock = (heard[0].start, heard[-1].end) if heard else (clock, clock)
            score = sum(piece.score for piece in pieces) / max(1, len(pieces))
            words.append(Word(self.text[left:right], round(start, 3), round(clock, 3), round(score, 3)))
        return words


class Aligner(Protocol):
    @property
    def margin(self) -> float:
        """How far, in seconds, a mask must reach past this aligner's word edges."""

    @property
    def threads(self) -> int:
        """As in `Workers`: 0, unless clips share one loaded model."""

    @property
    def checks_text(self) -> bool:
        """Whether it notices missing words, unwritten speech and rivals."""

    def describe(self) -> Row:
        """Name and revision, for recipes and cache keys."""

    def align(self, audio: Audio, clip: Clip, rivals: Rivals) -> Alignment:
        """Time the reference."""


def in_order(found: Mapping[int, Timed], count: int) -> list[Timed]:
    """A time for each of `count` tokens. One that was not found takes none, at the end of the one before."""
    times, clock = [], 0.0
    for index in range(count):
        times.append(found.get(index) or Timed(clock, clock, 0.0))
        clock = times[-1].end
    return times
