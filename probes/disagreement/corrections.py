"""Corrections written into a reference in its own style, and read back from a corrected clip."""

import dataclasses
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Final, NamedTuple

import regex
from msgspec.structs import replace

from harness.data.clips import Clip
from harness.data.targets import Correction, Span, place
from harness.errors import PerturbError
from harness.text.languages import language_for
from harness.text.numbers import numbers_in, readings
from harness.text.tokens import tokenize
from probes.wording.families import spoken_titles
from probes.wording.likeness import Edit
from probes.wording.scripts import CHARACTER
from probes.wording.words import Words, words_of

UNCONFIRMED: Final = "unconfirmed"
CONFIRMED: Final = "confirmed"
REJECTED: Final = "rejected"


class _Style(NamedTuple):
    is_upper: bool
    is_lower: bool
    spells_numbers: bool
    shortens_titles: bool
    has_characters: bool


@lru_cache(maxsize=1 << 6)
def _style(text: str) -> _Style:
    has_digits, has_titles = (bool(re.search(each, text)) for each in (r"\d", r"(?i)\b(mr|mrs|dr)\b"))
    has_characters = not text.isascii() and bool(CHARACTER.search(text))
    return _Style(text.isupper(), text.islower(), not has_digits, has_titles, has_characters)


def in_style_of(reference: str, words: str, language: str) -> str:
    """A model's words as the reference would have them."""
    style = _style(reference)
    plain = style.is_upper or style.is_lower
    # Such corpora spell everything out.
    if plain and language_for(language).knows_numbers and style.spells_numbers:
        for number in reversed(numbers_in(words, tokenize(words), language)):
            words = words[: number.start] + readings(number.text, language)[0] + words[number.end :]
        titles = {} if style.shortens_titles else spoken_titles(language)
        words = " ".join(readings(titles.get(token.key, token.key), language)[0] for token in tokenize(words))
    if plain and not style.has_characters:
        return words.upper() if style.is_upper else words.lower()
    return words


def _whole_tokens(ours: Words, theirs: Words, edit: Edit) -> Edit:
    """The edit with the words that are written as one with its edges, as the "dollars" of "$5" is."""
    i, end_i, j, end_j = edit

    def cuts(at: int, other_at: int) -> bool:
        sides = (ours.spans, at), (theirs.spans, other_at)
        return any(0 < k < len(spans) and spans[k - 1] == spans[k] for spans, k in sides)

    while cuts(end_i, end_j) and end_i < len(ours.keys) and end_j < len(theirs.keys):
        end_i, end_j = end_i + 1, end_j + 1
    while cuts(i, j) and i and j:
        i, j = i - 1, j - 1
    return i, end_i, j, end_j


def correction_from(original: str, other: str, edit: Edit, language: str) -> Correction:
    """The correction that makes `original` say what `other` says at this edit."""
    spans, other_spans = words_of(original, language).spans, words_of(other, language).spans
    i, end_i, j, end_j = _whole_tokens(words_of(original, language), words_of(other, language), edit)
    if i < end_i:
        start, end = spans[i][0], spans[end_i - 1][1]
    else:
        start = end = spans[i][0] if i < len(spans) else spans[-1][1] if spans else 0
    words = other[other_spans[j][0] : other_spans[end_j - 1][1]] if j < end_j else ""
    if words:
        words = in_style_of(original, " ".join((words.lower() if _style(other).is_upper else words).split()), language)
    # "Well, in Europe": the old first word keeps its capital only if the model gives it one too.
    next_is_lower = end_j < len(other_spans) and other[other_spans[end_j][0]].islower() and not _style(other).is_lower
    return Correction(
        kind="correction",
        **place(original, start, end),
        reference=original[start:end],
        correction=words,
        original_chars=(start, end),
        position="start" if i == 0 else "end" if end_i == len(spans) else "inside",
        status=UNCONFIRMED,
        lowers_next=end_i == 0 and next_is_lower,
    )


def original_text(clip: Clip) -> str:
    return clip.reference() if clip.original_text is None else clip.original_text


def all_corrections(clip: Clip) -> list[Correction]:
    return [*clip.corrections, *clip.rejected_corrections]


def original_span(correction: Correction) -> Span:
    if correction.original_chars is None:
        raise PerturbError("give the manifest that consensus wrote, not a trimmed or spliced variant of it")
    return correction.original_chars


def replace_words(text: str, start: int, end: int, words: str) -> tuple[str, int]:
    """The text with words put in, changed or taken out, its spaces in order, and where the words begin."""
    head, tail = text[:start], text[end:]
    if not words:
        if not re.search(r"\w", head):
            return head + tail.lstrip(" ,.;:-"), len(head)
        if head.rstrip().endswith((",", ";", ":")):
            tail = tail.lstrip(",;:")
        if not tail or not tail[0].isalnum():
            head = head.rstrip(" -" if tail[:1] in " -" else " ,;:")
        return head + tail, len(head)
    if start == end and _needs_space(head[-1:], words[0]):
        head += " "
    gap = " " if start == end and _needs_space(tail[:1], words[-1]) else ""
    return head + words + gap + tail, len(head)


def _needs_space(neighbour: str, edge: str) -> bool:
    """A vowel sign, as in Hindi, ends a word as a letter does."""
    return bool(regex.match(r"[\p{L}\p{M}\p{N}]", neighbour)) and not CHARACTER.search(neighbour + edge)


def apply_corrections(clip: Clip, corrections: Sequence[Correction]) -> Clip:
    """The clip, from its original text, with these corrections as its targets. Rejected ones are only recorded."""
    original = text = original_text(clip)
    kept = sorted((each for each in corrections if each.status != REJECTED), key=original_span)
    places = []
    for correction in reversed(kept):  # so each place is known by its distance from the end, which never changes
        start, end = original_span(correction)
        if correction.is_applied:
            if correction.lowers_next and not original.isupper():
                text = text[:start] + text[start].lower()[0] + text[start + 1 :]
            text, start = replace_words(text, start, end, correction.correction)
            end = start + len(correction.correction)
        places.append((len(text) - start, len(text) - end))
    if original[:1].isupper() and len(text[:1].upper()) == 1:
        text = text[:1].upper() + text[1:]
    placed = [
        replace(correction, **place(text, max(0, len(text) - start), max(0, len(text) - end)))
        for correction, (start, end) in zip(kept, reversed(places), strict=True)
    ]
    rejected = tuple(each for each in corrections if each.status == REJECTED)
    return dataclasses.replace(
        clip, text=text, targets=[*placed], original_text=original, rejected_corrections=rejected
    )


def both_readings(clip: Clip, correction: Correction) -> tuple[str, str]:
    """The clip's text as the reference has it at this place, and as corrected."""
    text = clip.reference()
    if correction.is_applied:
        return replace_words(text, *correction.chars, correction.reference)[0], text
    return text, replace_words(text, *correction.chars, correction.correction)[0]
