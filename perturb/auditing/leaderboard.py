"""The command that audits a folder of result files."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Annotated

from harness.console import progress_bar, say
from harness.data.datasets import Dataset, load_dataset
from harness.data.hypotheses import System
from harness.data.outputs import check_folder, own_folder
from harness.data.result_files import Contents, ResultSet, find_results
from harness.errors import UsageError
from harness.execution.workers import Workers
from harness.files import StrPath, as_paths
from harness.table_types import ClipTable, HypothesisTable
from harness.text.normalize import normalizer_of
from perturb.auditing.examining import Examined, Task, examine
from perturb.auditing.findings import Findings
from perturb.correcting.correcting_commands import Majority
from perturb.options import Aligning, Jobs, Normalizer, OutputFolder, names_in
from probes.registry import PROBES
from probes.report.document import Report
from probes.report.kinds import REAL, AuditDocument, NotRun
from probes.report.pages.audit_page import write_audit_page
from probes.results import Provenance

_SHOWN_TRANSCRIPTS = 20_000  # in the evidence; the page stays quick with so many


def _lenders(sets: list[ResultSet], data: Iterable[StrPath], language: str | None) -> dict[str, Dataset]:
    """Each dataset that was given, by the name of the benchmark that has its clips."""
    found: dict[str, Dataset] = {}
    for path in data:
        dataset = load_dataset(path, listen=True, guess_language=True, language=language)
        contents = Contents.of_clips(dataset.clips)
        overlaps = {each.name: each.contents.overlap(contents) for each in sets}
        if not (names := [name for name, overlap in overlaps.items() if overlap >= max(0.5, *overlaps.values())]):
            raise UsageError(f"--data {path} has the clips of none of the results, which are on: {', '.join(overlaps)}")
        if len(names := [name for name in names if name == dataset.name] or names) > 1:
            raise UsageError(f"--data {path} fits {' and '.join(names)} alike; give it the name of the one that it is")
        if names[0] in found:
            raise UsageError(f"--data gives {names[0]} twice")
        found[names[0]] = dataset
    return found


def _examined(tasks: list[Task], jobs: int | None) -> Iterator[Examined]:
    """Where there is audio, listening takes all cores by itself."""
    workers = Workers(1 if any(task.data for task in tasks) else jobs, items_per_process=1, local=True)
    files = sum(len(task.results.files) for task in tasks)
    waiting, running = sorted(tasks, key=lambda task: len(task.results.files)), dict[Future[Examined], Task]()
    with workers.executor(len(tasks)) as (executor, capacity), progress_bar("results", files, unit="file") as bar:
        while waiting or running:
            while waiting and len(running) < capacity:
                task = waiting.pop()
                running[executor.submit(examine, task)] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                bar.update(len(running.pop(future).results.files))
                yield future.result()


def _findings(examined: list[Examined]) -> Findings:
    findings = Findings()
    for each in examined:
        findings.units.add(each.unit)
        findings.notes += each.notes
        for model, (described, scored) in each.scores.items():
            findings.add_score(each.benchmark.name, REAL, model, described, scored)
    for probe in (probe for probe in PROBES.values() if probe.compares_peers):
        results = {each.benchmark.name: each.results.get(probe.name, {}) for each in examined}
        for benchmark, models in results.items():
            for model, result in models.items():
                findings.add_results(probe, benchmark, model, {REAL: result})
        findings.compare_peers(probe, results)
    findings.conclude()
    return findings


def _not_run(examined: list[Examined], lenders: dict[str, Dataset]) -> list[NotRun]:
    found = [entry for each in examined for entry in each.not_run]
    heard = {name for name, dataset in lenders.items() if any(clip.audio for clip in dataset.clips)}
    if unheard := [
        each.benchmark.name for each in examined if each.benchmark.corrections and each.benchmark.name not in heard
    ]:
        what = f"checking the corrections of {', '.join(unheard)} against the audio"
        found.append(NotRun(what, "there is no audio", "--data with the benchmark's audio"))
    others = ", ".join(name for name, probe in PROBES.items() if not probe.compares_peers)
    return [
        *found,
        NotRun(
            f"{others} and other voices", "transcripts cannot show them", "perturb audit with the model and the audio"
        ),
    ]


def leaderboard(
    results: Annotated[
        StrPath | Iterable[StrPath] | HypothesisTable, "Files of references and hypotheses, or folders of them."
    ],
    output: OutputFolder = "perturb-leaderboard",
    *,
    data: Annotated[
        StrPath | Iterable[StrPath] | ClipTable, "A benchmark's audio, speakers or references; may be repeated."
    ] = (),
    normalizer: Normalizer = "leaderboard",
    panel: Annotated[
        str | Iterable[str], "The models that vote on reference errors, as A,B,C (default: all, or seven of many)."
    ] = (),
    majority: Majority = False,
    language: Annotated[str | None, "The language of all the results (default: taken from each benchmark)."] = None,
    jobs: Jobs = None,
) -> Report:
    """Rank models by their result files, and say which of them copy a benchmark's errors or spellings."""
    check_folder(output, "leaderboard")
    described = normalizer_of(normalizer).description
    sets, voters = find_results(results), names_in(panel)
    lenders = _lenders(sets, as_paths(data), language)
    say(f"{sum(len(each.files) for each in sets)} files of results on {', '.join(each.name for each in sets)}")
    with own_folder(output, "leaderboard", list(lenders.values())) as folder:
        shared = (
            language,
            normalizer,
            voters,
            majority,
            Aligning(jobs=jobs),
            Path(folder),
            _SHOWN_TRANSCRIPTS // len(sets),
        )
        tasks = [Task(each, lenders.get(each.name), *shared) for each in sets]
        examined = sorted(_examined(tasks, jobs), key=lambda each: each.benchmark.name)
        findings = _findings(examined)
        if unknown := [name for name in voters if not any(System(model).answers_to(name) for model in findings.models)]:
            raise UsageError(f"--panel names {unknown[0]!r}, but the results are of: {', '.join(findings.models)}")
        first = examined[0].benchmark
        document = AuditDocument(
            kind="leaderboard",
            dataset=Provenance(
                name=first.name, manifest_sha256=first.manifest_sha256, clips=first.clips, selection=first.selection
            ),
            normalizer=described,
            clustered_by=" and ".join(sorted(findings.units)),
            notes=findings.notes,
            models=findings.models,
            benchmarks=[each.benchmark for each in examined],
            probes=["wer", *(name for name, probe in PROBES.items() if probe.compares_peers)],
            conditions=(),
            seed=0,
            not_run=_not_run(examined, lenders),
            evidence=[card for each in examined for card in each.evidence],
            evidence_left_out=sum(each.evidence_left_out for each in examined),
        )
        report = Report.of(document).save(folder / "report.json")
        write_audit_page(report, folder, folder / "report.html")
        say(f"The report: {Path(output, 'report.html')}")
        return report
