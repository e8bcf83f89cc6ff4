"""A section of a long recording, cut in pauses into clips whose words are surely the text's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from harness.audio.samples import SPEECH_RATE, Audio, read_audio
from harness.data.clips import Clip
from harness.data.variants import SavedClip, save_clip
from harness.files import file_state
from perturb.alignment.aligners import Aligners
from perturb.alignment.anchors import LONGEST, PREFERRED, ROOM, SHORTEST
from perturb.alignment.book import Book
from perturb.alignment.windows import SLACK_SECONDS, Window, least_scores, quietest, windows
from perturb.fresh.texts import PASSAGE_BREAK, load_book, styled

SECTION_SECONDS = 300

_PAUSE = 0.15
_BRIEF = 0.25  # a word this short often scores low although it is right
_LEAST_TYPICAL_SCORE = 0.5


@dataclass(frozen=True)
class Passage:
    speaker: str
    url: str


@dataclass(frozen=True)
class Recording:
    """`clip` is the whole recording, and holds what its clips inherit."""

    clip: Clip
    text: Path
    passages: list[Passage] = field(default_factory=list)  # where the text has several speakers

    def state(self) -> object:
        return self.clip.state(), file_state(self.text), self.passages


@dataclass(frozen=True)
class Phrase:
    """Speech between two pauses."""

    first: int  # tokens of the book
    last: int
    start: float  # with some of the pause on either side
    end: float
    spoken: list[str]
    pause_after: float


def section_count(seconds: float) -> int:
    return max(1, math.ceil((seconds - SLACK_SECONDS) / SECTION_SECONDS))


@dataclass(frozen=True)
class Section:
    """Five minutes of a recording. Its audio has some more at either end."""

    whole: Clip
    audio: Audio
    origin: float  # of the audio, in the recording
    start: float  # in the audio
    end: float

    @classmethod
    def read(cls, whole: Clip, number: int) -> Self:
        origin, wanted_end = max(0, number * SECTION_SECONDS - SLACK_SECONDS), (number + 1) * SECTION_SECONDS
        total = whole.duration or 0.0
        is_last = wanted_end + SLACK_SECONDS >= total
        rest = None if whole.offset is None else total - origin
        length = rest if is_last else wanted_end + SLACK_SECONDS - origin
        offset = (whole.offset or 0) + origin if number or not is_last else whole.offset
        source = read_audio(replace(whole, offset=offset, duration=length))
        # Neighbouring sections look at the same samples, and so agree on where they meet.
        start = quietest(source, SLACK_SECONDS) if number else 0.0
        end = source.duration if is_last else quietest(source, wanted_end - origin)
        return cls(whole, Audio(source.mono()[:, None], SPEECH_RATE), origin, start, end)

    def aligned(self, book: Book, aligners: Aligners) -> Iterator[Window]:
        return windows(aligners.of(self.whole), self.audio, self.whole, book, self.start, self.end)


def _phrases(window: Window) -> Iterator[Phrase]:
    offered, alignment, words = window.offered, window.alignment, window.words
    least_word, least_phrase = least_scores(words)
    optional = {index for index, expected in zip(offered, alignment.expected, strict=True) if not expected}
    sounds = sorted([*words, *((-1, time) for time in alignment.unwritten)], key=lambda sound: sound[1].start)
    edges = [0, *(at + 1 for at, (a, b) in enumerate(pairwise(sounds)) if b[1].start - a[1].end >= _PAUSE), len(sounds)]
    for left, right in pairwise(edges):
        indices, times = zip(*sounds[left:right], strict=True)
        in_sequence = all(a < b and optional.issuperset(range(a + 1, b)) for a, b in pairwise(indices))
        mean = np.average([time.score for time in times], weights=[time.end - time.start for time in times])
        each_is_sure = all(time.score >= least_word / (1 if time.end - time.start > _BRIEF else 10) for time in times)
        if min(indices) >= 0 and in_sequence and each_is_sure and mean >= max(least_phrase, _LEAST_TYPICAL_SCORE):
            before = times[0].start - sounds[left - 1][1].end if left else 2 * times[0].start
            to_end = window.duration - times[-1].end
            after = sounds[right][1].start - times[-1].end if right < len(sounds) else 2 * to_end
            start, end = times[0].start - min(ROOM, before / 2), times[-1].end + min(ROOM, after / 2)
            spoken = [time.spoken for time in times]
            yield Phrase(indices[0], indices[-1] + 1, window.start + start, window.start + end, spoken, after)


def _follows(before: Phrase, phrase: Phrase, book: Book) -> bool:
    if before.last != phrase.first or phrase.start - before.end > min(before.pause_after, 2.0) + 0.05:
        return False
    return PASSAGE_BREAK not in book.text[book.tokens[phrase.first - 1].end : book.tokens[phrase.first].start]


def _group(phrases: list[Phrase], book: Book) -> Iterator[list[Phrase]]:
    """Runs of phrases that follow each other in the text and in time, parted at their longest pauses."""
    runs: list[list[Phrase]] = []
    for phrase in phrases:
        if runs and _follows(runs[-1][-1], phrase, book):
            runs[-1].append(phrase)
        else:
            runs.append([phrase])
    runs.reverse()
    while runs:
        run = runs.pop()
        length = run[-1].end - run[0].start
        shorter_part = {
            at: min(run[at - 1].end - run[0].start, run[-1].end - run[at].start) for at in range(1, len(run))
        }
        cuts = [at for at, seconds in shorter_part.items() if seconds >= SHORTEST]
        if length > PREFERRED and (cuts or (length > LONGEST and len(run) > 1)):
            cut = max(cuts or range(1, len(run)), key=lambda at: run[at - 1].pause_after)
            runs += [run[cut:], run[:cut]]
        elif SHORTEST <= length <= LONGEST:
            yield run


@dataclass(frozen=True)
class Cutter:
    aligners: Aligners
    folder: Path
    style: str | None

    def __call__(self, section: tuple[Recording, int]) -> list[SavedClip]:
        recording, number = section
        part = Section.read(recording.clip, number)
        book = load_book(recording.text, file_state(recording.text), recording.clip.lang)
        phrases = [phrase for window in part.aligned(book, self.aligners) for phrase in _phrases(window)]
        return [self._save(recording, book, part.audio, part.origin, run) for run in _group(phrases, book)]

    def _save(self, recording: Recording, book: Book, audio: Audio, origin: float, run: list[Phrase]) -> SavedClip:
        whole, start = recording.clip, origin + run[0].start
        spoken = [word for phrase in run for word in phrase.spoken]
        text = styled(book.passage(run[0].first, run[-1].last), spoken, self.style, whole.lang)
        clip = replace(whole, id=f"{whole.id}-{round(start * 100):07}", text=text, columns=dict(whole.columns))
        if recording.passages:
            passage = recording.passages[book.text.count(PASSAGE_BREAK, 0, book.tokens[run[0].first].start)]
            clip.speaker, clip.columns["url"] = passage.speaker, passage.url
        clip.columns |= {"recording": whole.id, "recording_offset": round(start, 3)}
        return save_clip(self.folder, clip, audio.between(run[0].start, run[-1].end).quantized())
