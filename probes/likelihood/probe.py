"""The likelihood probe: teacher-forced log-probabilities, in nats."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import msgspec
import numpy as np

from harness.audio.samples import read_audio
from harness.console import report_skips
from harness.data.clips import Clip
from harness.data.datasets import Dataset
from harness.data.targets import Correction, Masked, Spelling, Target
from harness.errors import PerturbError, Skip
from harness.execution.loaded import unload_models
from harness.execution.runner import run
from harness.files import Row
from harness.limits import LONGEST_SCORED_CLIP
from harness.recognizers.native import NativeRecognizer
from harness.stats import intervals
from harness.stats.contrasts import Contrast, Trial, mean_contrast
from harness.stats.intervals import Rate, cluster_clips
from harness.tables import Table
from harness.text.numbers import find_numbers, readings
from probes.disagreement import probe as disagreement
from probes.disagreement.corrections import CONFIRMED, both_readings, replace_words
from probes.protocol import (
    REVOICED,
    AnyProbe,
    Comparison,
    Heard,
    Inputs,
    Judging,
    Meaning,
    Pool,
    Probe,
    Subject,
    places_of,
)
from probes.recovery import probe as recovery
from probes.results import Judged, ProbeDocument, Result, rate_cells
from probes.switching import probe as switching

_SOURCES: dict[str, tuple[AnyProbe, str]] = {
    "masked": (recovery.PROBE, "the span with its surrounding audio, minus the span with all audio silent"),
    "corrections": (disagreement.PROBE, "the reference's reading, minus the correction"),
    "spellings": (switching.PROBE, "the reference's spelling, minus the other"),
}
_REFERENCE_ERRORS = "reference errors"
_CARRIED = ("status", "checked_by", "family", "pair", "side", "by_grammar")


class JudgedMargin(Judged, kw_only=True):
    margin: float
    status: str | None = None
    checked_by: str | None = None
    family: str | None = None
    pair: str | None = None
    side: int | None = None
    by_grammar: bool | None = None


class Mean(msgspec.Struct):
    mean: float | None = None
    ci: list[float] | None = None


class Preferred(Result[JudgedMargin], kw_only=True):
    """`rate` is the share of positive margins; for spellings, the switch rate."""

    margin: Mean
    margin_contrast: Contrast | msgspec.UnsetType | None = msgspec.UNSET


def as_written(text: str) -> str:
    """Upper case is a corpus's convention, not how a recognizer writes."""
    return text[:1] + text[1:].lower() if text.isupper() else text


def _other_spelling(clip: Clip, target: Spelling) -> str:
    if "/" in target.pair:
        other = target.pair.split("/")[1 - target.side]
        other = other.capitalize() if target.text.istitle() else other
    elif target.family == "numbers" and find_numbers(target.text, clip.lang, vague=True)[0].kind in (
        "cardinal",
        "year",
    ):
        other = readings(target.text, clip.lang)[0] if target.side == 0 else target.pair
    else:
        raise Skip("a sign may move, and an ordinal's ending varies")
    if target.chars[0] == 0 and clip.reference()[0].isupper():
        return other[0].upper() + other[1:]
    return other.lower() if clip.reference().isupper() else other


def _readings(clip: Clip, target: Target) -> Sequence[str]:
    if isinstance(target, Correction):
        return [as_written(reading) for reading in both_readings(clip, target)]
    assert isinstance(target, Spelling)
    text = as_written(clip.reference())
    return text, replace_words(text, *target.chars, _other_spelling(clip, target))[0]


def _margins(recognizer: NativeRecognizer, planned: tuple[Clip, list[Target]]) -> list[float | None]:
    """A margin per target; None where the model cannot write the two readings, or writes them alike."""
    clip, targets = planned
    model, speech = recognizer.ready(), read_audio(clip, max_seconds=LONGEST_SCORED_CLIP).mono()
    heard = model.listen(speech)
    silence = model.listen(np.zeros_like(speech)) if isinstance(targets[0], Masked) else None
    log_probability = cache(lambda text: model.log_probability(heard, text, clip.lang))  # targets share the reference

    def margin(target: Target) -> float | None:
        try:
            if isinstance(target, Masked):
                text = as_written(clip.reference())
                pair = [model.span_log_probability(audio, text, *target.chars, clip.lang) for audio in (heard, silence)]
            else:
                pair = [*map(log_probability, _readings(clip, target))]
        except Skip:
            return None
        return float(pair[0] - pair[1]) if np.isfinite(pair).all() and pair[0] != pair[1] else None

    return [margin(target) for target in targets]


def _counted(rows: Sequence[Any]) -> list[JudgedMargin]:
    """Confirmed corrections only, once any has been checked. Without any, spellings of pairs that go both ways."""
    if all(row.pair for row in rows):
        return switching.comparable(rows)
    rows = [row for row in rows if not row.pair]
    checked = any(row.checked_by for row in rows)
    return [row for row in rows if row.status == CONFIRMED or not checked]


def _of_kind(result: "Preferred", spellings: bool) -> list[Any]:
    return [row for row in result.targets if bool(row.pair) == spellings]


def _nats(mean: float | None, interval: list[float] | None) -> str:
    return "n/a" if mean is None else f"{mean:.2f}" + (f" [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else "")


@dataclass
class Likelihood(Probe[Target, JudgedMargin, Preferred]):
    name, title, rank = "likelihood", "preferring the reference's wording", 4
    description = "The model scores the benchmark's reading and the other one. That shows preferences too weak to change a transcript."
    behaviour = "It prefers the benchmark's reading {} of the time"
    hits, misses = (switching.FOLLOWED,), (switching.OTHER, "other")
    matching = "teacher forcing on the raw reference"
    result_type, skipped_conditions = Preferred, ("context", "same", "fresh")

    kind: str | None = None  # of its targets; by default, both corrections and spellings

    def targets(self, clip: Clip) -> list[Target]:
        return [each for probe in self._sources for each in probe.targets(clip)]

    @property
    def _sources(self) -> list[AnyProbe]:
        return [_SOURCES[kind][0] for kind in ([self.kind] if self.kind else ["corrections", "spellings"])]

    def clips_to_vary(self, clips: list[Clip]) -> set[str]:
        return {key for probe in self._sources for key in probe.clips_to_vary(clips)}

    def pools(self, clips: list[Clip], seed: int) -> list[Pool]:
        found = [pool for probe in self._sources for pool in probe.pools(clips, seed)]
        return [pool._replace(about=pool.about or _REFERENCE_ERRORS) for pool in found]

    def judge(self, clip: Clip, targets: list[Target], places: list[Row], heard: Heard) -> list[JudgedMargin]:
        raise PerturbError("a transcript has no likelihoods")

    def can_judge(self, system: Any) -> bool:
        return isinstance(system, Subject) and system.recognizer.gives_likelihoods

    def measure(self, pooled: Sequence[Inputs], *, allow_missing: bool) -> list[Preferred]:
        """A spliced clip's donor stays in the text, the same in both readings."""
        (inputs,), results = pooled, []
        planned = {clip.id: (clip, targets) for clip in inputs.dataset.clips if (targets := self.targets(clip))}
        if not planned:
            raise PerturbError(
                f"{inputs.dataset.name} has no targets of the kind {self.kind or 'corrections or spellings'}"
            )
        clustering = cluster_clips(inputs.dataset.clips)
        for system in inputs.systems:
            assert isinstance(system, Subject)
            recognizer, job = system.recognizer, (system.recognizer.identity, system.recognizer.precision)
            done = run(
                partial(_margins, recognizer),
                planned,
                returns=list[float | None],
                key=lambda item: (job, item[0].state(), item[1]),
                label=f"score with {recognizer.name}",
                workers=recognizer.workers(inputs.jobs),
                prepare=recognizer.prepare,
            )
            report_skips(done.skipped)
            unload_models()
            model = Judging[JudgedMargin](system, [clip for clip, _ in planned.values()], done.skipped)
            for clip, targets in (planned[key] for key in done.values):
                for target, place, margin in zip(
                    targets, places_of(clip, targets, clustering), done.values[clip.id], strict=True
                ):
                    if margin is not None:
                        carried: Row = {name: getattr(target, name, None) for name in _CARRIED}
                        verdict = switching.FOLLOWED if margin > 0 else switching.OTHER if carried["pair"] else "other"
                        model.rows.append(JudgedMargin(**place, **carried, margin=margin, verdict=verdict))
            results.append(self.summarize(model))
            results[-1].accounting.targets_not_judged = sum(len(each) for _, each in planned.values()) - len(model.rows)
        return results

    def rate(self, rows: Sequence[Any]) -> Rate:
        return switching.PROBE.rate(rows) if rows and rows[0].pair else super().rate(rows)

    def summarize(self, model: Judging[JudgedMargin]) -> Preferred:
        rows, margin = _counted(model.rows), Mean()
        if rows:
            sums, sizes = intervals.totals((row.cluster for row in rows), [row.margin for row in rows], [1] * len(rows))
            margin = Mean(float(sums.sum() / sizes.sum()), intervals.mean_interval(sums, sizes))
        return Preferred(**self.common_fields(model, rows), margin=margin)

    def contrast(self, result: Preferred, control: Preferred) -> Contrast | None:
        """Of the rates. That of the mean margins is kept beside it."""
        spelled = all(row.pair for row in result.targets)
        sides = [msgspec.structs.replace(side, targets=_counted(_of_kind(side, spelled))) for side in (result, control)]
        result.margin_contrast = mean_contrast(
            *(
                [
                    Trial(row.cluster, row.margin, None, (row.origin, row.key, row.context), speaker=row.speaker)
                    for row in side.targets
                ]
                for side in sides
            )
        )
        if spelled:
            return switching.PROBE.contrast(*sides)
        if found := super().contrast(*sides):
            found.unconfirmed = any(row.status not in (None, CONFIRMED) for side in sides for row in side.targets)
        return found

    def comparisons(self, result: Preferred, control: Preferred) -> list[Comparison]:
        """Of the share of positive margins. Their mean shifts with any voice, and may never change a transcript."""
        found = []
        if _of_kind(result, False):
            behaviour = "It finds the reference's error likelier than the correction {} of the time"
            found.append(Comparison(self.contrast(result, control), behaviour, _REFERENCE_ERRORS, voices=(REVOICED,)))
        sides = [msgspec.structs.replace(side, targets=_of_kind(side, True)) for side in (result, control)]
        if sides[0].targets:
            rows = (_of_kind(side, True) for side in sides)
            found += switching.spelling_comparisons(switching.PROBE.contrast(*sides), *rows, verb="prefers")
        return found

    def annotate(self, document: ProbeDocument[Preferred], dataset: Dataset) -> None:
        document.targets = self.kind or "corrections"
        document.notes.append(f"A margin is {_SOURCES[document.targets][1]}.")

    def tables(self, document: ProbeDocument[Preferred]) -> list[Table]:
        rows = []
        for name, model in document.models.items():
            row: Row = {"model": name, "margin, nats": _nats(model.margin.mean, model.margin.ci)}
            row |= rate_cells("switch rate" if document.targets == "spellings" else "positive", model)
            if isinstance(found := model.margin_contrast, Contrast):
                row |= {"minus the control": _nats(found.difference, found.ci), "one-sided p": found.p}
            rows.append(row)
        return [Table(f"Likelihood of {str(document.targets).removesuffix('s')} targets", rows)]

    def meaning(self, verdict: str, target: str) -> Meaning:
        words = "prefers the reference's wording" if verdict in self.hits else "prefers the other wording"
        # One spelling shows nothing, as in switching.
        return Meaning("neither" if target.startswith("spelling ") else super().meaning(verdict, target).shows, words)


PROBE = Likelihood()
