"""Every probe on every condition of an audit, with its contrasts."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from harness.data.accounting import account_for
from harness.data.clips import Clip
from harness.data.joining import join
from harness.errors import PerturbError
from harness.stats.error_rates import Scorer
from harness.stats.intervals import cluster_clips, unknown_speakers
from harness.text.normalize import NORMALIZERS
from perturb.auditing.findings import Findings
from perturb.auditing.inquiries import Benchmark, Inquiry
from perturb.auditing.planned import needless_tests, planned_tests, shares_masked, unevenly_masked
from perturb.auditing.stages import Stages
from perturb.auditing.standings import Scoresheet, followed_in
from probes.matching import Matched, match_control
from probes.protocol import AnyProbe, Inputs
from probes.report.kinds import CONTROL, REAL, AuditedModel
from probes.results import Result


class Measured(NamedTuple):
    """One probe under one condition."""

    probe: AnyProbe
    condition: str
    pooled: list[Inputs]
    results: dict[str, Result[Any]]  # by model


def measure_each(probe: AnyProbe, inputs: Inputs) -> tuple[Measured, dict[str, str]]:
    """On a benchmark as it is. A system that cannot serve is left out, with the reason, and stops no other."""
    refused, systems = {}, []
    try:
        clips = probe.clips(inputs.dataset)
    except PerturbError as error:
        return Measured(probe, REAL, [inputs], {}), {"": str(error)}
    for system in filter(probe.can_judge, inputs.systems):
        try:
            probe.check(clips, join(clips, system, allow_missing=True, among=inputs.dataset.clips))
            systems.append(system)
        except PerturbError as error:
            refused[system.model] = str(error)
    results = probe.measure([inputs := replace(inputs, systems=systems)], allow_missing=True)
    return Measured(
        probe, REAL, [inputs], {each.model: found for each, found in zip(systems, results, strict=True)}
    ), refused


def control_label(clips: list[Clip], cutoff: date | None) -> str:
    """Audio is fresh only if all of it is dated after the model's cutoff."""
    try:
        is_fresh = cutoff and all(date.fromisoformat((clip.recorded or "")[:10]) > cutoff for clip in clips)
    except ValueError:
        is_fresh = False
    return "fresh" if is_fresh else "control"


class Measurements:
    def __init__(self, stages: Stages) -> None:
        self.stages, self.findings = stages, Findings()
        self.models = self.findings.models
        self.measured: list[Measured] = []
        self.matched: dict[str, Matched] = {}  # by benchmark
        self.sheets: dict[str, Scoresheet] = {}
        self._alone: dict[str, dict[str, dict[str, Result[Any]]]] = {}  # by probe, benchmark and model
        self.results: dict[Inquiry, dict[str, dict[str, Result[Any]]]] = {}  # then by condition and model
        for benchmark in (each for each in stages.benchmarks if CONTROL in each.sides):
            real, control = benchmark.clips[REAL], benchmark.clips[CONTROL]
            self.matched[benchmark.name] = match_control(real, control, stages.options["jobs"])
        for inquiry in stages.inquiries:
            self._probe(inquiry)
        for benchmark in stages.benchmarks:
            self._baseline(benchmark)
            self.findings.notes += [f"{benchmark.name}: {shares_masked(benchmark.masked)}."] * (
                REAL in benchmark.masked
            )
            if whole := benchmark.sample_of(REAL):
                self.findings.notes.append(
                    f"{benchmark.name}: the WER is of a sample, {len(benchmark.heard_ids[REAL])} of its {whole} clips, and"
                    " each probe stops once its verdict is settled. --full runs all clips."
                )
            if CONTROL in benchmark.sides:
                self._note_uncovered(benchmark)
        for probe in (each for each in stages.probes if each.compares_peers and not self.matched):
            self._compare_peers(probe)
        clips = stages.benchmarks[0].source.clips
        for name in stages.settings.models.keys() - self.models.keys():
            self.models[name] = AuditedModel(
                accounting=account_for(clips, {clip.id: "not transcribed" for clip in clips})
            )
        self.findings.conclude()

    def _baseline(self, benchmark: Benchmark) -> None:
        normalizer = NORMALIZERS[self.stages.settings.normalizer]
        for side, manifest in benchmark.heard.items():
            inputs = self.stages.inputs(manifest)
            clips = inputs.dataset.clips
            sheet = (
                self.sheets.setdefault(benchmark.name, Scoresheet(clips, normalizer))
                if side == REAL
                else Scoresheet(clips, normalizer)
            )
            self.findings.units.add(sheet.clustering.unit)
            if not any(clip.speaker for clip in clips):
                self.findings.notes.append(
                    unknown_speakers(benchmark.name if side == REAL else benchmark.sources[side].name)
                )
            found = [own[benchmark.name] for own in self._alone.values() if side == REAL and benchmark.name in own]
            for system in inputs.systems:
                is_first = side == REAL and (system.model not in self.models or self.models[system.model].wer is None)
                scored = sheet.score(system, followed_in(found, system.model))
                scored.baseline.sample_of = benchmark.sample_of(side)
                self.findings.add_score(benchmark.name, side, system.model, system.describe(), scored)
                if is_first:
                    scorer = Scorer([replace(clip, text=clip.benchmark_text) for clip in clips], normalizer=normalizer)
                    model = self.models[system.model]
                    model.slices, model.accounting = (
                        scorer.score(join(clips, system, allow_missing=True)).slices,
                        scored.baseline.accounting,
                    )

    def _compare_peers(self, probe: AnyProbe) -> None:
        results = self._alone.setdefault(probe.name, {})
        for benchmark in (each for each in self.stages.benchmarks if each.name not in results):
            inputs = self.stages.inputs(benchmark.manifests[probe.name][REAL])
            results[benchmark.name] = measure_each(probe, inputs)[0].results
        self.findings.compare_peers(probe, results)

    def _note_uncovered(self, benchmark: Benchmark) -> None:
        for name, model in self.models.items():
            if model.benchmarks.get(benchmark.name, {}).keys() == {REAL}:
                what, why = f"the contrasts of {name} with the control", "it has no transcripts of the control"
                self.stages.lacks(what, why, f"--hyps that cover {benchmark.sources[CONTROL].name} too")

    def _pool(self, probe: AnyProbe, benchmarks: list[Benchmark], condition: str) -> list[Inputs]:
        """The benchmarks that have this condition, each with the same models."""
        manifests = (each.manifests[probe.name].get(condition) for each in benchmarks)
        pooled = [self.stages.inputs(manifest) for manifest in manifests if manifest]
        by_model = [{system.model: system for system in each.systems if probe.can_judge(system)} for each in pooled]
        everywhere = [name for name in by_model[0] if all(name in others for others in by_model)]
        return [
            replace(each, systems=[own[name] for name in everywhere])
            for each, own in zip(pooled, by_model, strict=True)
        ]

    def _probe(self, inquiry: Inquiry) -> None:
        probe, benchmarks = inquiry.probe, inquiry.benchmarks
        name, offered = inquiry.name, [REAL, CONTROL, *(each.name for each in inquiry.conditions)]
        conditions = [each for each in offered if any(each in own.manifests[probe.name] for own in benchmarks)]
        matches = [self.matched[each.name] for each in benchmarks if each.name in self.matched]
        if probe.needs_control and not matches:
            return self.stages.lacks(f"{probe.name} on {name}", "it needs a control", "--fresh DATA")
        probe = probe.given(matches[0]) if matches else probe
        found = self.results[inquiry] = {}
        for condition in conditions:
            first = (pooled := self._pool(probe, benchmarks, condition))[0]
            if not first.systems or (
                probe.needs_corrections and all(clip.original_text is None for clip in first.dataset.clips)
            ):
                continue
            if condition in (REAL, CONTROL) and CONTROL in conditions:
                probe.stratify(first.dataset, first.jobs)
            try:
                results = probe.measure(pooled, allow_missing=True)
            except PerturbError as error:
                needs = "audio" if probe.needs_control else "raw references and hypotheses that hold such targets"
                self.stages.lacks(f"{probe.name} on {name}, {condition}", str(error), needs)
                continue
            found[condition] = {system.model: result for system, result in zip(first.systems, results, strict=True)}
            self.findings.notes += probe.warnings(first.dataset) if condition == REAL else []
            self.measured.append(Measured(probe, condition, pooled, found[condition]))
            self.findings.units.update(cluster_clips(each.dataset.clips).unit for each in pooled)
        if len(benchmarks) == 1 and REAL in found:
            self._alone.setdefault(probe.name, {})[name] = found[REAL]
        controls = [clip for each in benchmarks if each.control_source for clip in each.control_source.clips]
        for model in found.get(REAL, ()):
            own = {condition: results[model] for condition, results in found.items() if model in results}
            self.findings.add_results(probe, name, model, own)
            label = control_label(controls, self.stages.settings.cutoff(model))
            unmatched = next((each.match.unmatched for each in matches if each.match.unmatched), None)
            unmatched = unmatched or (unevenly_masked(benchmarks[0].masked) if probe.needs_masks else None)
            is_left_out = partial(inquiry.is_left_out, model)
            self.models[model].contrasts += planned_tests(probe, name, own, label, unmatched, is_left_out)
            if inquiry.to_vary and self.stages.runs_models and model in self.stages.settings.models:
                self.models[model].contrasts += needless_tests(probe, name, own[REAL], is_left_out)
