"""An audit from its settings to its report."""

from pathlib import Path
from typing import cast

from msgspec.structs import replace

from harness.console import say
from harness.data.datasets import Dataset, load_dataset
from harness.data.inputs import refuse_shared_clips
from harness.data.leaderboard_names import leaderboard_names
from harness.data.outputs import own_folder
from harness.data.row_numbers import ROW_NUMBER
from harness.data.variants import file_stem
from harness.files import StrPath
from harness.recognizers.kept_states import keeping_states
from harness.text.normalize import NORMALIZERS
from perturb.auditing.conditions import make_variants, note_conditions_left_out
from perturb.auditing.estimate import note_finished, show_estimate, show_plan
from perturb.auditing.evidence import gather_evidence
from perturb.auditing.inquiries import Benchmark
from perturb.auditing.marks import add_marks
from perturb.auditing.measuring import Measurements
from perturb.auditing.next_look import plan_next_look
from perturb.auditing.references import correct_references
from perturb.auditing.settings import Settings
from perturb.auditing.stages import Stages
from perturb.options import Aligning, selection_in
from perturb.release.marks.release import open_release
from perturb.segmenting.recordings import cut_long_recordings
from probes.recovery.guessability import MODEL
from probes.report.document import Report
from probes.report.kinds import REAL, AuditDocument, AuditedBenchmark, ConditionName
from probes.report.pages.audit_page import write_audit_page
from probes.results import Provenance


def _tell_rows_apart(datasets: list[Dataset]) -> None:
    """The leaderboard numbers the rows of every benchmark sample_N. They are joined by their references anyway."""
    numbered = [each for each in datasets if all(ROW_NUMBER.fullmatch(clip.id) for clip in each.clips)]
    for number, dataset in enumerate(numbered if len(numbered) > 1 else (), start=1):
        _ = dataset.sha256  # hashed as it was read
        for clip in (*dataset.clips, *dataset.timed_clips):
            clip.id = f"{number}/{clip.id.rpartition('/')[2]}"


def _load(settings: Settings, folder: Path) -> list[Benchmark]:
    selection, benchmarks = selection_in(settings.options, Aligning), list[Benchmark]()
    for index, path in enumerate(settings.data):
        data = load_dataset(path, listen=True, **selection)
        control = (
            load_dataset(settings.fresh[index], listen=True, language=selection.get("language"))
            if settings.fresh
            else None
        )
        if control:
            refuse_shared_clips(data, control)
        name = named[1] if (named := leaderboard_names(data.name)) else data.name
        name = name if all(name != each.name for each in benchmarks) else f"{name} ({index + 1})"
        benchmarks.append(Benchmark(name, folder / file_stem(name), data, control))
    _tell_rows_apart([source for each in benchmarks for source in each.sources.values()])
    options = cast(Aligning, settings.options)
    for benchmark in benchmarks:
        benchmark.cuts = [cut_long_recordings(benchmark.source, options)]
        benchmark.source = benchmark.cuts[0].dataset
        if benchmark.control_source:  # given word times are of the benchmark's own audio
            benchmark.cuts.append(cut_long_recordings(benchmark.control_source, {**options, "alignment": None}))
            benchmark.control_source = benchmark.cuts[1].dataset
    return benchmarks


def _look_until_settled(stages: Stages) -> Measurements:
    """Each look is a whole audit of the clips and conditions chosen so far. What an earlier one did comes from the cache."""
    lasting, sampled = stages.not_run, stages.benchmarks
    while True:
        stages.not_run = lasting
        stages.baseline(sampled)
        for benchmark in sampled if stages.corrects else ():
            correct_references(stages, benchmark)
        stages.not_run = list(lasting)  # what one look's clips lack, the next one's may have
        for inquiry in stages.inquiries:
            inquiry.draw(stages.settings.seed)
        make_variants(stages)
        measurements = Measurements(stages)
        if not (purpose := plan_next_look(stages, measurements)):
            note_conditions_left_out(stages)
            return measurements
        say(f"== Another look: {purpose}")
        for benchmark in (sampled := [each for each in stages.benchmarks if each.draws.is_doubled]):
            stages.draw_sample(benchmark)


def _described(benchmark: Benchmark, measurements: Measurements) -> AuditedBenchmark:
    matched = measurements.matched.get(benchmark.name)
    return replace(
        measurements.sheets[benchmark.name].describe(benchmark.name, benchmark.source),
        control=Provenance.of(benchmark.control_source) if benchmark.control_source else None,
        match=matched and matched.match,
        masked=benchmark.masked,
    )


def run_audit(settings: Settings, output: StrPath) -> Report:
    settings.check()
    benchmarks = _load(settings, Path(output).resolve())
    stages, releases = Stages(settings, benchmarks), [open_release(key, None, None) for key in settings.key]
    with own_folder(output, "audit", [each.source for each in benchmarks]) as folder, keeping_states():
        show_plan(stages)
        settings.save(folder)
        for benchmark in benchmarks:
            stages.draw_sample(benchmark)
        listeners = show_estimate(stages)
        findings = (measurements := _look_until_settled(stages)).findings
        note_finished(listeners)
        for release in releases:
            add_marks(stages, release, findings.models)
        real_clips = {each.name: each.clips[REAL] for each in benchmarks}
        document = AuditDocument(
            kind="audit",
            dataset=Provenance.of(benchmarks[0].source),
            normalizer=NORMALIZERS[settings.normalizer].description,
            clustered_by=" and ".join(sorted(findings.units)) or "speaker",
            notes=findings.notes,
            models=findings.models,
            benchmarks=[_described(each, measurements) for each in benchmarks],
            probes=settings.probes,
            conditions=tuple(ConditionName(each.name, each.label, each.group) for each in stages.conditions),
            seed=settings.seed,
            guessability_model=f"{MODEL.name}@{MODEL.revision}",
            not_run=stages.not_run,
            evidence=gather_evidence(measurements.measured, real_clips, folder, stages.options),
        )
        report = Report.of(document).save(folder / "report.json")
        write_audit_page(report, folder, folder / "report.html")
        say(f"The report: {folder / 'report.html'}")
        return report
