"""A long recording as parts of a clip's length, which hold all of its sound and all of its text between them."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from harness.audio.samples import Audio
from harness.data.clips import Clip
from harness.data.targets import Span
from harness.errors import Skip
from harness.limits import MAX_UNPLACED_SECONDS
from harness.text.numbers import find_numbers
from harness.text.tokens import Token, token_range, word_spans
from perturb.alignment.anchors import Anchor, anchors_in, in_order, parted
from perturb.alignment.book import Book, index_text
from perturb.alignment.forced import require_room
from perturb.alignment.result import Aligner, Alignment, Rivals, Timed
from perturb.alignment.windows import loosened, windows

_WHOLE_SECONDS = 60
_LONGEST_PAUSE = 20  # seconds; a longer gap may be a window in which nothing was placed


@dataclass(frozen=True)
class Part:
    audio: Audio
    clip: Clip  # with the part's own text
    start: float = 0.0  # in the recording
    first: int = 0  # character of its reference

    def holds(self, chars: Span) -> bool:
        return 0 <= chars[0] - self.first < len(self.clip.reference())

    def align(self, aligner: Aligner) -> Alignment:
        try:
            return aligner.align(self.audio, self.clip, {})
        except Skip:  # an unspoken passage may be far too long for the one part that it falls into
            return loosened(aligner).align(self.audio, self.clip, {})

    def listen_for(self, aligner: Aligner, rivals: Rivals) -> Alignment:
        again = self.align(aligner).again
        assert again
        return again(rivals)


def parts_of(aligner: Aligner, audio: Audio, clip: Clip, targets: Iterable[Span] = ()) -> list[Part]:
    """Cut between two sure words that follow each other, and never near a number or one of the `targets`."""
    if audio.duration <= _WHOLE_SECONDS or not aligner.checks_text:
        return [Part(audio, clip)]
    book = index_text(text := clip.reference(), clip.lang)
    require_room(len(book.tokens), audio.duration)
    words = [Token("", *span) for span in word_spans(text)]
    numbers = [(number.start, number.end) for number in find_numbers(text, clip.lang, vague=True)]
    places = (token_range(words, *chars) for chars in (*numbers, *targets))
    # A mask depends on the words beside it, so two of them stay with it on either side.
    barred = {word for place in places for word in range(place.start - 1, place.stop + 1)}
    anchors = [anchor for anchor in _anchors(aligner, audio, clip, book) if anchor.word not in barred]
    cuts = [
        (round((before[-1].end + after[0].start) / 2, 2), words[after[0].word].start)
        for before, after in pairwise(parted(anchors) if anchors else ())
    ]
    parts = []
    for (start, first), (end, last) in pairwise([(0.0, 0), *cuts, (audio.duration, len(text))]):
        if end - start > MAX_UNPLACED_SECONDS:
            raise Skip(f"the text could not be aligned with the audio from {start:.0f} s to {end:.0f} s")
        parts.append(Part(audio.between(start, end), replace(clip, text=text[first:last]), start, first))
    return parts


def _anchors(aligner: Aligner, audio: Audio, clip: Clip, book: Book) -> list[Anchor]:
    """None that follows speech which the text lacks: that may say a target again, and must be heard in one piece."""
    found = list(windows(aligner, audio, clip, book, 0.0, audio.duration))
    sounds = sorted(
        window.start + (time.start + time.end) / 2
        for window in found
        for time in (*window.alignment.times, *window.alignment.unwritten)
        if time.heard
    )
    anchors = in_order(anchors_in(found, book))
    return anchors[:1] + [
        after
        for before, after in pairwise(anchors)
        if after.word > before.word + 1
        or (after.start - before.end < _LONGEST_PAUSE and bisect(sounds, before.end) == bisect(sounds, after.start))
    ]


def joined(clip: Clip, parts: Sequence[Part], alignments: Sequence[Alignment]) -> Alignment:
    if len(parts) == 1:
        return alignments[0]
    whole = Alignment(clip.reference(), [], [])
    for part, alignment in zip(parts, alignments, strict=True):
        whole.tokens.extend(Token(key, start + part.first, end + part.first) for key, start, end in alignment.tokens)
        whole.times.extend(_later(alignment.times, part.start))
        whole.unwritten.extend(_later(alignment.unwritten, part.start))
        whole.rivals.extend(_later(alignment.rivals, part.start))
        whole.expected.extend(alignment.expected)
    return whole


def _later(times: list[Timed], seconds: float) -> list[Timed]:
    return [replace(time, start=round(time.start + seconds, 3), end=round(time.end + seconds, 3)) for time in times]


def align_in_parts(aligner: Aligner, audio: Audio, clip: Clip) -> Alignment:
    """In the memory that one part needs, however long the clip is."""
    if len(parts := parts_of(aligner, audio, clip)) == 1:
        return aligner.align(audio, clip, {})
    return joined(clip, parts, [replace(part.align(aligner), again=None) for part in parts])
