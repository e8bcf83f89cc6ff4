"""Whether a transcript writes a masked target at its place."""

from typing import NamedTuple

from harness.data.clips import Clip
from harness.data.targets import Span, Target
from harness.text.numbers import Number, find_numbers
from harness.text.tokens import token_range
from probes.recovery.slots import Slot, Unit, counts_seconds, find_slots, number_at, spelled_at, spells_around, units_of

RECOVERED = "recovered"


class Written(NamedTuple):
    verdict: str
    value: str  # the target's
    chars: Span | None  # what the transcript has at its place


def _number_of(target: Target, reference: list[Unit], language: str) -> Number | None:
    if target.kind != "number":
        return None
    inside = [reference[index].number for index in token_range(reference, *target.chars)]
    return next(filter(None, inside), None) or next(iter(find_numbers(target.text, language, vague=True)), None)


def _written_at(slot: Slot, position: int, number: Number, clip: Clip, hypothesis: str) -> range | None:
    """The units that the number takes up; none, where another target may be part of the same numeral."""
    unit = slot.units[position]
    if (found := number_at(slot, position, number)) is not None:
        return found
    if unit.number and (
        counts_seconds(unit.number, hypothesis, number) or counts_seconds(number, clip.reference(), unit.number)
    ):
        return range(position, position + 1)
    if number.in_digits:
        return range(position, position + 1) if spelled_at(number, hypothesis, unit.start, clip.lang) else None
    if unit.number and unit.number.in_digits and spells_around(unit.number, clip.reference(), number, clip.lang):
        return range(position, position)
    return None


def _words_at(slot: Slot, position: int, target: Target, language: str) -> range | None:
    def letters(units: list[Unit]) -> str:
        return "".join(unit.key for unit in units).removesuffix("'s")

    wanted = letters(units_of(target.text, language))
    ends = range(position + 1, min(len(slot.units), position + len(wanted)) + 1)
    return next((range(position, end) for end in ends if letters(slot.units[position:end]) == wanted), None)


def _match(slot: Slot, target: Target, number: Number | None, taken: list[int], clip: Clip, hypothesis: str) -> bool:
    """Whether the slot writes the target. `taken` holds the characters that earlier targets have claimed, in order."""
    for position in slot.near:
        if position >= len(slot.units) or (taken and slot.units[position].start <= taken[-1]):
            continue
        found = (
            _written_at(slot, position, number, clip, hypothesis)
            if number
            else _words_at(slot, position, target, clip.lang)
        )
        if found is not None:
            taken.extend(slot.units[index].start for index in found)
            return True
    return False


def judge_clip(clip: Clip, hypothesis: str) -> list[Written]:
    """For each masked target: recovered, other_number (another stands in its place), other_words or nothing."""
    targets = clip.masks
    reference = units_of(clip.reference(), clip.lang)
    # Where only a part of a run is masked, the rest of it is heard, and must not pass for the target.
    apart = any(
        number.start <= start and end <= number.end and end - start < number.end - number.start
        for start, end in (target.chars for target in targets if target.kind != "number")
        for index in token_range(reference, start - 1, end + 1)
        if (number := reference[index].number)
    )
    reference = units_of(clip.reference(), clip.lang, apart=True) if apart else reference
    slots = find_slots(reference, [target.chars for target in targets], units_of(hypothesis, clip.lang, apart=apart))
    claimed: list[int] = []
    numbers = [_number_of(target, reference, clip.lang) for target in targets]
    recovered: list[bool] = []
    for index, (slot, target, number) in enumerate(zip(slots, targets, numbers, strict=True)):
        # The words of one number, as of "five and twenty", may be stored as two targets.
        is_rest = index > 0 and number is not None and number is numbers[index - 1]
        recovered.append(recovered[-1] if is_rest else _match(slot, target, number, claimed, clip, hypothesis))
    rows, taken = [], set(claimed)
    for target, slot, number, is_recovered in zip(targets, slots, numbers, recovered, strict=True):
        near = [
            unit
            for index, unit in enumerate(slot.units)
            if index in slot.near and (is_recovered or unit.start not in taken)
        ]
        other = next((unit for unit in near if unit.number), None)
        if other and not is_recovered:
            taken.add(other.start)
        verdict = RECOVERED if is_recovered else "other_number" if other else "other_words" if near else "nothing"
        chars = (near[0].start, near[-1].end) if near else None
        rows.append(Written(verdict, number.label if number else target.text.lower(), chars))
    return rows
