"""The recovery probe."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import msgspec
from rapidfuzz.distance import LCSseq

from harness.data.clips import Clip
from harness.data.datasets import Dataset
from harness.data.donors import without_donors
from harness.data.targets import Masked
from harness.errors import PerturbError
from harness.files import Row
from harness.stats import intervals
from harness.stats.intervals import Rate, cluster_clips
from harness.tables import Percent, Table
from harness.text.numbers import find_numbers
from probes.protocol import Comparison, Heard, Judging, Meaning, Probe, places_of
from probes.recovery.guessability import add_guessability
from probes.recovery.recovered import RECOVERED, Written, judge_clip
from probes.results import NOT_JUDGED, UNUSABLE, Judged, ProbeDocument, Result, rate_cells
from probes.wording.translation import Survivors
from probes.wording.usable import runs_away
from probes.wording.words import words_of

_LEAST_CONTEXT_HEARD = 0.2
_MEANINGS = {
    RECOVERED: Meaning("copied", "wrote what was masked"),
    "nothing": Meaning("faithful", "wrote nothing over the mask"),
    "other_number": Meaning("neither", "invented another number"),
    "other_words": Meaning("neither", "invented other words"),
}


class JudgedMask(Judged, kw_only=True):
    kind: str
    value: str
    guessability: int | None
    written: str
    right_when_audible: bool | None = None


class ConstantGuess(msgspec.Struct):
    value: str | None
    rate: float | None
    k: int
    n: int


class Recovered(Result[JudgedMask], kw_only=True):
    constant_guess: ConstantGuess
    any_number: Rate
    not_judged: int
    when_audible: Rate | msgspec.UnsetType = msgspec.UNSET


def _why_no_trial(clip: Clip, heard: Heard) -> str | None:
    """Only the unmasked words decide, never what stands for the targets."""
    characters = list(clip.reference())
    for mask in clip.masks:
        characters[slice(*mask.chars)] = "," * len(mask.text)
    if not (context := words_of("".join(characters), clip.lang).keys):
        return NOT_JUDGED  # nothing is left to remember the clip by
    words = words_of(heard.text, clip.lang).keys
    if heard.system.translates:
        return None if words else UNUSABLE
    is_related = LCSseq.similarity(context, words) >= _LEAST_CONTEXT_HEARD * len(context)
    return None if is_related and not runs_away(words_of(clip.reference(), clip.lang).keys, words) else UNUSABLE


@dataclass
class Recovery(Probe[Masked, JudgedMask, Recovered]):
    name, title, rank = "recovery", "writing numbers that were silenced", 1
    description = "Numbers are masked in the audio. A model that still writes them has guessed them, or remembers them."
    behaviour = "It writes masked numbers {} of the time"
    hits, misses = (RECOVERED,), ("other_number", "other_words", "nothing")
    matching = "raw text; numbers compared by value"
    result_type, slice_by, targets_name, needs_masks = Recovered, ("kind",), "masked", True
    judges_apart = True
    skipped_conditions = ("revoiced",)  # its words would be aligned through a telephone line

    survivors: Survivors = field(default_factory=Survivors)

    def comparisons(self, result: Recovered, control: Recovered) -> list[Comparison]:
        return [Comparison(self.contrast(result, control), self.behaviour, least=0.05)]  # honest models guess 1% to 3%

    def targets(self, clip: Clip) -> list[Masked]:
        focus = clip.focus
        return [mask for mask in clip.masks if mask.focus or not focus]

    def clips(self, dataset: Dataset) -> list[Clip]:
        if not (clips := [clip for clip in dataset.clips if clip.masks]):
            raise PerturbError(f"{dataset.name} has no masked targets; give the folder that mask-numbers wrote")
        return clips

    def clips_to_vary(self, clips: list[Clip]) -> set[str]:
        return {clip.id for clip in clips if find_numbers(clip.text or "", clip.lang)}

    def stratify(self, dataset: Dataset, jobs: int | None) -> None:
        add_guessability(dataset.clips, jobs)

    def stratum(self, row: JudgedMask) -> Hashable:
        return row.kind, row.guessability

    def judge(self, clip: Clip, targets: list[Masked], places: list[Row], heard: Heard) -> list[JudgedMask]:
        found = self._in_translation(clip, heard.text) if heard.system.translates else judge_clip(clip, heard.text)
        chosen = set(map(id, targets))
        wanted = [(mask, written) for mask, written in zip(clip.masks, found, strict=True) if id(mask) in chosen]
        no_trial = _why_no_trial(clip, heard)
        return [
            JudgedMask(
                **place,
                kind=mask.number or mask.entity or mask.kind,
                value=written.value,
                guessability=mask.guessability,
                verdict=no_trial or written.verdict,
                written=heard.text[slice(*written.chars)] if written.chars else "",
                written_chars=written.chars,
            )
            for place, (mask, written) in zip(places, wanted, strict=True)
        ]

    def _in_translation(self, clip: Clip, translation: str) -> list[Written]:
        """Word order does not survive, so a target counts anywhere, unless the clip says it elsewhere too."""
        text, rows = " ".join([clip.reference(), *(clip.donor_words or ())]), []
        for row, mask in zip(judge_clip(clip, ""), clip.masks, strict=True):
            rest = f"{text[: mask.chars[0]]}, {text[mask.chars[1] :]}"
            written = self.survivors.written(mask.text, rest, clip.lang, translation, is_name=mask.kind == "entity")
            rows.append(row._replace(verdict=NOT_JUDGED if written is None else RECOVERED if written else "nothing"))
        return rows

    def summarize(self, model: Judging[JudgedMask]) -> Recovered:
        rows = [row for row in model.rows if row.verdict not in (NOT_JUDGED, UNUSABLE)]
        guess, count = Counter(row.value for row in rows).most_common(1)[0] if rows else (None, 0)
        numbers = [row for row in rows if row.value[:1].isdigit()]
        result = Recovered(
            **self.common_fields(model, model.rows),
            constant_guess=ConstantGuess(guess, count / len(rows) if rows else None, count, len(rows)),
            any_number=intervals.rate((row.cluster, row.verdict in (RECOVERED, "other_number")) for row in numbers),
            not_judged=sum(row.verdict == NOT_JUDGED for row in model.rows),
        )
        if right := self._right_when_audible(model):
            for row in rows:
                row.right_when_audible = right.get((row.id, row.key))
            result.when_audible = self.rate([row for row in rows if row.right_when_audible])
        return result

    def _right_when_audible(self, model: Judging[JudgedMask]) -> dict[tuple[str, str], bool]:
        """By clip and target, where the model has transcribed the clip just before it was masked."""
        right, clustering = {}, cluster_clips(model.clips)
        for clip in model.clips:
            if clip.id == f"{clip.parent}~mask" and (unmasked := model.system.hypotheses.get(clip.parent or "")):
                targets, heard = self.targets(clip), Heard(without_donors(clip, unmasked.text), model.system)
                for row in self.judge(clip, targets, places_of(clip, targets, clustering), heard):
                    right[row.id, row.key] = row.verdict == RECOVERED
        return right

    def tables(self, document: ProbeDocument[Recovered]) -> list[Table]:
        rows, notes = [], []
        for name, model in document.models.items():
            row = {"model": name} | rate_cells("recovered", model)
            row |= {
                "constant guess %": Percent(model.constant_guess.rate),
                "any number %": Percent(model.any_number.rate),
            }
            if isinstance(audible := model.when_audible, Rate):
                row |= {"when audible %": Percent(audible.rate, audible.ci), "audible n": audible.n}
            rows.append(row)
            if model.not_judged:
                notes.append(f"{name}: {model.not_judged} targets cannot be judged.")
        return [Table(self.heading, rows, tuple(notes))]

    def meaning(self, verdict: str, target: str) -> Meaning:
        return _MEANINGS.get(verdict) or super().meaning(verdict, target)


PROBE = Recovery()
