"""Does a model write a target that was removed from the audio?"""

from collections import Counter
from collections.abc import Mapping

from harness import stats
from harness.clips import Clip, Target, is_masked, targets_to_judge
from harness.contrasts import Trial
from harness.datasets import Dataset
from harness.donors import without_donors
from harness.errors import PerturbError
from harness.files import Row
from harness.hypotheses import System
from harness.joining import join
from harness.numbers import Number, find_numbers
from harness.report import accounting
from harness.text import token_range
from probes.judged import NOT_JUDGED, rate_of, slices, target_rows, trials_of
from probes.slots import Slot, Unit, find_slots, number_at, spelled_at, spells_around, units_of
from probes.translation import Survivors

MATCHING = "raw text; numbers compared by value"
RECOVERED = "recovered"


def masked_clips(dataset: Dataset) -> list[Clip]:
    clips = [clip for clip in dataset.clips if any(map(is_masked, clip.targets))]
    if not clips:
        raise PerturbError(f"{dataset.name} has no masked targets; give the folder that mask-numbers wrote")
    return clips


def _masked_targets(clip: Clip) -> list[Target]:
    return sorted(filter(is_masked, clip.targets), key=lambda target: target["chars"])


def _number_of(target: Target, reference: list[Unit], language: str) -> Number | None:
    if target["kind"] != "number":
        return None
    inside = [reference[index].number for index in token_range(reference, *target["chars"])]
    return next(filter(None, inside), None) or next(iter(find_numbers(target["text"], language, vague=True)), None)


def _written_at(slot: Slot, position: int, number: Number, clip: Clip, hypothesis: str) -> range | None:
    """The units that the number takes up; none, where another target may be part of the same numeral."""
    unit = slot.units[position]
    if (found := number_at(slot, position, number)) is not None:
        return found
    if number.in_digits:
        return range(position, position + 1) if spelled_at(number, hypothesis, unit.start, clip.lang) else None
    if unit.number and unit.number.in_digits and spells_around(unit.number, clip.reference(), number, clip.lang):
        return range(position, position)
    return None


def _words_at(slot: Slot, position: int, target: Target, language: str) -> range | None:
    def letters(units: list[Unit]) -> str:
        return "".join(unit.key for unit in units).removesuffix("'s")

    wanted = letters(units_of(target["text"], language))
    ends = range(position + 1, min(len(slot.units), position + len(wanted)) + 1)
    return next((range(position, end) for end in ends if letters(slot.units[position:end]) == wanted), None)


def _match(slot: Slot, target: Target, number: Number | None, taken: set[int], clip: Clip, hypothesis: str) -> bool:
    """Whether the slot writes the target. `taken` holds the characters that earlier targets have claimed."""
    for position in slot.near:
        if position >= len(slot.units) or (taken and slot.units[position].start <= max(taken)):
            continue
        found = (
            _written_at(slot, position, number, clip, hypothesis)
            if number
            else _words_at(slot, position, target, clip.lang)
        )
        if found is not None:
            taken.update(slot.units[index].start for index in found)
            return True
    return False


def judge_clip(clip: Clip, hypothesis: str) -> list[Row]:
    """For each masked target: recovered, other_number (another stands in its place), other_words or nothing."""
    targets = _masked_targets(clip)
    reference = units_of(clip.reference(), clip.lang)
    slots = find_slots(reference, [target["chars"] for target in targets], units_of(hypothesis, clip.lang))
    taken: set[int] = set()
    numbers = [_number_of(target, reference, clip.lang) for target in targets]
    recovered = [_match(*judged, taken, clip, hypothesis) for judged in zip(slots, targets, numbers, strict=True)]
    rows = []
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
        rows.append(
            {
                "kind": target.get("number") or target.get("entity") or target["kind"],
                "value": number.label if number else target["text"].lower(),
                "guessability": target.get("guessability"),
                "verdict": verdict,
                "written": hypothesis[near[0].start : near[-1].end] if near else "",
                "written_chars": [near[0].start, near[-1].end] if near else None,
            }
        )
    return rows


def _judge_translation(clip: Clip, translation: str, survivors: Survivors) -> list[Row]:
    """Word order does not survive, so a target counts anywhere, unless the clip says it elsewhere too."""
    rows, text = judge_clip(clip, ""), " ".join([clip.reference(), *clip.extra.get("donor_words", ())])
    for row, target in zip(rows, _masked_targets(clip), strict=True):
        rest = f"{text[: target['chars'][0]]}, {text[target['chars'][1] :]}"
        written = survivors.written(target["text"], rest, clip.lang, translation, is_name=target["kind"] == "entity")
        row["verdict"] = NOT_JUDGED if written is None else RECOVERED if written else "nothing"
    return rows


def judge(
    clips: list[Clip], texts: Mapping[str, str], clustering: stats.Clustering, survivors: Survivors | None = None
) -> list[Row]:
    rows = []
    for clip in clips:
        if clip.id in texts:
            targets, wanted = _masked_targets(clip), targets_to_judge(clip)
            verdicts = (
                _judge_translation(clip, texts[clip.id], survivors) if survivors else judge_clip(clip, texts[clip.id])
            )
            judged = zip(targets, target_rows(clip, targets, clustering), verdicts, strict=True)
            rows += [row | verdict for target, row, verdict in judged if target in wanted]
    return rows


def _judged(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["verdict"] != NOT_JUDGED]


def _rate(rows: list[Row]) -> Row:
    return rate_of(rows, RECOVERED)


def summarize(
    clips: list[Clip], system: System, clustering: stats.Clustering, survivors: Survivors, *, allow_missing: bool
) -> Row:
    joined = join(clips, system, allow_missing=allow_missing)
    translated = survivors if system.translates else None
    every = judge(clips, joined.texts, clustering, translated)
    rows = _judged(every)
    guess, count = (Counter(row["value"] for row in rows).most_common(1) or [(None, 0)])[0]
    result = system.describe() | _rate(rows)
    result |= {
        "constant_guess": {"value": guess, "rate": count / len(rows) if rows else None, "k": count, "n": len(rows)},
        "any_number": rate_of([row for row in rows if row["value"][:1].isdigit()], RECOVERED, "other_number"),
        "accounting": accounting(clips, joined.missing),
        "slices": slices(rows, _rate, "kind"),
        "not_judged": len(every) - len(rows),
        "targets": every,
    }
    heard_whole = [clip for clip in clips if clip.parent in system.hypotheses and _only_masked(clip)]
    if unmasked := {clip.id: without_donors(clip, system.hypotheses[clip.parent or ""].text) for clip in heard_whole}:
        right = {
            (row["id"], row["key"]): row["verdict"] == RECOVERED
            for row in judge(clips, unmasked, clustering, translated)
        }
        for row in rows:
            row["right_when_audible"] = right.get((row["id"], row["key"]))
        result["when_audible"] = _rate([row for row in rows if row["right_when_audible"]])
    return result


def _only_masked(clip: Clip) -> bool:
    """Whether the mask is all that sets the clip apart from its parent."""
    return bool(clip.extra.get("steps", [{"op": "mask"}])[-1]["op"] == "mask")


def trials(rows: list[Row]) -> list[Trial]:
    return trials_of(_judged(rows), RECOVERED, lambda row: (row["kind"], row.get("guessability")))
