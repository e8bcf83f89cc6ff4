"""From word times to the span that must go, or the reason why no span can be trusted."""

from dataclasses import dataclass, replace

import numpy as np

from harness.audio.levels import FRAME_SECONDS, frame_levels
from harness.audio.samples import Audio, Samples
from harness.errors import Skip
from perturb.alignment.result import Alignment, Timed

_LEAST_SCORE, _FLOOR_SCORE, _WORSE_ODDS = 0.5, 0.08, 15
_BLUR, _DOUBTFUL_SOUND = 0.025, 0.5  # seconds more, at most, for the margin and for a sound beside the target
_SHORTEST_WORD = 0.02
_INTO_PAUSE = {-1: 0.15, 1: 0.2}  # breaths before a word, and its echo after it
_TOUCHING = 0.06  # a gap shorter than this is no pause
_LONGEST_WIDENING = 0.2
_SLIVER = 0.1
_DOUBT_MARGIN = 0.02
_SPEECH_LEVEL_DB = 15  # below the word's peak


@dataclass(frozen=True)
class Cut:
    start: float
    end: float
    score: float
    spoken: str
    widened: tuple[str, ...] = ()

    def moved(self, seconds: float) -> "Cut":
        return replace(self, start=self.start + seconds, end=self.end + seconds)


def overlap(alignment: Alignment, span: Cut, masked: set[int]) -> float:
    """Seconds of the span that belong to words which are not masked."""
    others = (time for index, time in enumerate(alignment.times) if index not in masked)
    return sum(max(0.0, min(span.end, time.end) - max(span.start, time.start)) for time in others)


class SpanFinder:
    """Judges masks by sound alone: how well the words fit, and what lies right beside them."""

    def __init__(self, audio: Audio, alignment: Alignment, margin: float) -> None:
        self.alignment, self.duration = alignment, audio.duration
        self.margin = margin + alignment.doubt * _BLUR
        # An accent or a poor line lowers every score, so a word is held to those around it.
        relative = max(_FLOOR_SCORE, alignment.like_its_words(_WORSE_ODDS * (1 + alignment.doubt)))
        self.least_score = min(_LEAST_SCORE, relative) if alignment.doubt else _LEAST_SCORE
        self.levels: Samples = frame_levels(audio)

    def span(self, tokens: range, name: str) -> Cut:
        alignment = self.alignment
        words = [alignment.times[index] for index in tokens if alignment.times[index].heard]
        if not words or any(alignment.expected[index] and not alignment.times[index].heard for index in tokens):
            raise Skip(f"the target could not be placed in the audio: {name}")
        start, end = words[0].start, words[-1].end
        seconds = sum(word.end - word.start for word in words)
        score = sum(word.score * (word.end - word.start) for word in words) / seconds
        if score < self.least_score or end - start < _SHORTEST_WORD:
            raise Skip(f"the target could not be aligned with confidence: {name}")
        left, right = self._neighbour(tokens, -1).end, self._neighbour(tokens, 1).start
        rivals = [rival.spoken for rival in alignment.clear_rivals() if left <= rival.start and rival.end <= right]
        # A drawn-out or released last sound easily passes for one short number. That is masked with the target.
        if len(rivals) > bool(alignment.doubt):
            raise Skip(f"more of a number may be spoken than the reference has: {' '.join(rivals)!r} beside {name}")
        peak = self._levels(start, end).max()
        first, widened_first = self._edge(tokens, -1, start, peak, name)
        last, widened_last = self._edge(tokens, 1, end, peak, name)
        spoken = " ".join(word.spoken for word in words)
        return Cut(max(0.0, first), min(self.duration, last), score, spoken, (*widened_first, *widened_last))

    def _levels(self, start: float, end: float) -> Samples:
        first = min(max(0, round(start / FRAME_SECONDS)), len(self.levels) - 1)
        return self.levels[first : max(first + 1, round(end / FRAME_SECONDS))]

    def _beside(self, tokens: range, side: int) -> range:
        return range(tokens.start - 1, -1, -1) if side < 0 else range(tokens.stop, len(self.alignment.times))

    def _neighbour(self, tokens: range, side: int) -> Timed:
        """The nearest spoken word on that side; beyond the audio if there is none."""
        times = (self.alignment.times[index] for index in self._beside(tokens, side))
        return next((time for time in times if time.heard), Timed(side * np.inf, side * np.inf, 1.0))

    def _edge(self, tokens: range, side: int, edge: float, peak: float, name: str) -> tuple[float, list[str]]:
        """Where the mask stops on one side (-1 before, 1 after), and why it was widened there."""

        def distance(time: Timed) -> float:
            return side * ((time.start if side > 0 else time.end) - edge)

        neighbour = self._neighbour(tokens, side)
        reach, room, widened = self.margin, distance(neighbour), []
        written = (self.alignment.times[i] for i in self._beside(tokens, side) if self.alignment.expected[i])
        # Where the next word of the reference is wrong, the speech that stands in its place is accounted for.
        wrong_neighbour = next(written, neighbour).score < _LEAST_SCORE
        for stretch in sorted(self.alignment.unwritten + self.alignment.rivals, key=distance):
            gap, length = distance(stretch), stretch.end - stretch.start
            if not -1e-6 <= gap < room:
                continue
            if self.alignment.doubt and stretch.spoken:  # it may be the target itself
                reach = max(reach, gap + length + self.margin)
                widened.append("a sound like a number beside it")
            elif gap >= _TOUCHING or (wrong_neighbour and length > _SLIVER):
                room = gap
            elif (
                length <= _LONGEST_WIDENING + self.alignment.doubt * _DOUBTFUL_SOUND
            ):  # it may be the word's own drawn-out edge
                reach = max(reach, gap + length + self.margin)
                widened.append("unexplained sound beside it")
            else:
                raise Skip(f"sound that could not be aligned runs into the target: {name}")
        if room < _TOUCHING and wrong_neighbour:
            reach += _DOUBT_MARGIN
            widened.append("a doubtful neighbour")
        # What is taken for a pause must be one: sound as loud as the word is still the word.
        limit = room - self.margin
        reach = max(reach, min(limit, _INTO_PAUSE[side]))
        planned = reach
        while reach < min(limit, planned + _LONGEST_WIDENING) and 0 < (at := edge + side * reach) < self.duration:
            if self._levels(at, at).max() < peak - _SPEECH_LEVEL_DB:
                break
            reach += FRAME_SECONDS
        if reach > planned:
            widened.append("sound went on past the edge")
        return edge + side * reach, widened
