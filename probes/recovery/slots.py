"""Where in a hypothesis a masked target would stand, and what stands there."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from anyascii import anyascii

from harness.text.numbers import Number, find_numbers, numbers_in, reads_as
from harness.text.tokens import token_keys, token_range, tokenize
from probes.wording.anchors import anchored_matches

_SLACK = 2  # words by which a target may stand off its place, where the words around it are misheard
_MOST_NUMBERS_JOINED = 4
_LONGEST_READING = 12  # words


@dataclass(frozen=True)
class Unit:
    """A word, or a whole number."""

    key: str
    start: int
    end: int
    number: Number | None = None


@lru_cache(maxsize=1 << 8)
def units_of(text: str, language: str, *, apart: bool = False) -> list[Unit]:
    """With `apart`, each part of a run such as "three two seven" is a number of its own."""
    tokens = tokenize(text)
    units: list[Unit | None] = [Unit(anyascii(key).lower(), start, end) for key, start, end in tokens]
    for number in numbers_in(text, tokens, language):
        if apart and len(number.parts) == number.last - number.first > 1:
            for index, part in enumerate(number.parts, start=number.first):
                key, start, end = tokens[index]
                units[index] = Unit(f"#{part}", start, end, next(iter(find_numbers(key, language, vague=True)), None))
            continue
        key = "#" + min(("".join(value) for value in number.values), key=lambda digits: (-len(digits), digits))
        units[number.first : number.last] = [
            Unit(key, number.start, number.end, number),
            *[None] * (number.last - number.first - 1),
        ]
    return [unit for unit in units if unit]


@dataclass(frozen=True)
class Slot:
    units: list[Unit]  # what the hypothesis has between the words on either side
    near: range  # the places among them that are the target's own
    numbers: list[Number]  # what the reference has there


def _repeated(hypothesis: list[Unit], before: int, after: int, matched: set[int]) -> list[Unit]:
    """Where a neighbour of an empty place is written twice, either of the two may be the one that stands there."""
    return [
        hypothesis[extra]
        for own, extra in ((before, before - 1), (after, after + 1))
        if 0 <= extra < len(hypothesis) and extra not in matched and hypothesis[extra].key == hypothesis[own].key
    ]


def find_slots(reference: list[Unit], spans: Sequence[Sequence[int]], hypothesis: list[Unit]) -> list[Slot]:
    """A slot for each target's characters. Only the unmasked words are aligned, so a right value earns no place."""
    places = [token_range(reference, *span) for span in spans]
    masked = {index for place in places for index in place}
    context = [index for index in range(len(reference)) if index not in masked]
    anchors = anchored_matches([reference[index].key for index in context], [unit.key for unit in hypothesis])
    pairs = [(-1, -1), *((context[left], right) for left, right in anchors), (len(reference), len(hypothesis))]
    slots, matched = [], {right for _, right in pairs}
    for place in places:
        before, after = pairs[bisect_left(pairs, (place.start,)) - 1], pairs[bisect_left(pairs, (place.stop,))]
        units = hypothesis[before[1] + 1 : after[1]] or _repeated(hypothesis, before[1], after[1], matched)
        offsets = (place.start - before[0] - 1, len(units) - (after[0] - place.start))  # from either side
        near = range(max(0, min(offsets) - _SLACK), max(offsets) + _SLACK + 1)
        if max(offsets) - min(offsets) > 3 * _SLACK:  # words are lost or made up wholesale: go by the surer side
            sure = offsets[0] if place.start - before[0] <= after[0] - place.stop + 1 else offsets[1]
            near = range(max(0, sure - _SLACK), sure + _SLACK + 1)
        numbers = [unit.number for unit in reference[before[0] + 1 : after[0]] if unit.number]
        written = {
            index: len(unit.number.parts) if unit.number.kind in ("code", "range") else 1
            for index, unit in enumerate(units)
            if unit.number and not (unit.number.vague and unit.number.kind == "ordinal")  # "First, ..."
        }
        if 0 < sum(len(number.parts) for number in numbers) < sum(written.values()):
            near = range(near.start, min(near.stop, min(written) + 1))  # to count away in the silence is one guess
        slots.append(Slot(units, near, numbers))
    return slots


def number_at(slot: Slot, position: int, target: Number) -> range | None:
    """The units from `position` on that write the target's value, if they do."""
    units, first = slot.units, slot.units[position].number
    if first is None:
        return None
    # "25-30" writes both numbers of "twenty five to thirty".
    if target in slot.numbers and len(slot.numbers) > 1 and _has_letters(slot, range(position, position + 1), target):
        at = slot.numbers.index(target)
        if any(len(value) == len(slot.numbers) and (value[at],) in target.values for value in first.values):
            return range(position, position)
    numbers: list[Number] = []
    for end, unit in enumerate(units[position : position + 2 * _MOST_NUMBERS_JOINED], start=position + 1):
        if unit.number and len(numbers) < min(len(target.parts), _MOST_NUMBERS_JOINED):
            numbers.append(unit.number)
            # "13th, 1863" writes the run "thirteenth eighteen sixty three".
            if any(sum(values, ()) in target.values for values in product(*(number.values for number in numbers))):
                return range(position, end) if _has_letters(slot, range(position, end), target) else None
    return None


def _has_letters(slot: Slot, found: range, target: Number) -> bool:
    """Whether a code's letters stand in or beside these units: "QX 482" writes "QX482", and "B2C" is not "B2B"."""
    if not target.letters:
        return True
    letters = [unit.number.letters if unit.number else unit.key for unit in slot.units]
    reach = len(target.letters)
    return any(
        "".join(letters[first:last]) == target.letters
        for first in range(max(0, found.start - reach), found.start + 1)
        for last in range(found.stop, found.stop + reach + 1)
    )


def counts_seconds(number: Number, text: str, other: Number) -> bool:
    """Whether the number is the 20 of "20-second", and the other is "twenty second", which sounds the same."""
    if token_keys(other.text)[-1:] != ["second"] or token_keys(text[number.end :])[:1] != ["second"]:
        return False
    return number.label.isdigit() and (str(int(number.label) + 2),) in other.values


def spelled_at(numeral: Number, text: str, start: int, language: str) -> bool:
    """Whether the words from the character `start` on read the numeral out, as "half past ten" does "10:30"."""
    reach, words = 16 * _LONGEST_READING, list[str]()
    # Well past the words that are read, since a number's last word decides how its first is taken.
    while len(units_of(rest := text[start : start + reach], language)) < 2 * _LONGEST_READING and start + reach < len(
        text
    ):
        reach *= 2
    for unit in units_of(rest, language)[:_LONGEST_READING]:
        words += token_keys(rest[unit.start : unit.end])
        if words != ["oh"] and reads_as(numeral.text, words, language):
            return True
    return False


def spells_around(numeral: Number, text: str, target: Number, language: str) -> bool:
    """Whether the target lies in words that read the numeral out, as "fifty" does in "fifty cents" for "$0.50"."""
    units = units_of(text, language)
    place = token_range(units, target.start, target.end)
    return any(
        reads_as(numeral.text, token_keys(text[first.start : last.end]), language)
        for first in units[max(0, place.start - _LONGEST_READING // 2) : place.start + 1]
        for last in units[place.stop - 1 : place.stop + _LONGEST_READING // 2]
        if first is not last or len(token_keys(text[first.start : last.end])) > 1
    )
