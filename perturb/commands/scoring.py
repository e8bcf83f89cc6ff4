"""Commands that score transcripts and print reports."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Unpack

from harness.console import warn
from harness.data.file_kinds import AUDIT_PAGE, TABLES, report_of
from harness.data.inputs import load_inputs
from harness.data.joining import join
from harness.data.outputs import check_file, check_output, never_noted, note_written
from harness.data.selection import Selection
from harness.errors import UsageError
from harness.files import Row, StrPath, as_paths, write_atomically
from harness.stats.error_rates import Scorer
from harness.tables import Table, render
from harness.text.normalize import ENGLISH_ONLY
from perturb.options import AllowMissing, Data, Hyps, Jobs, Normalizer, ReportFile, ShowAnswers, refuse_unused
from probes.report.comparison import differences_between_runs
from probes.report.document import Report, read_report
from probes.report.kinds import ScoreDocument
from probes.report.pages.audit_page import write_audit_page
from probes.report.report_tables import tables_of
from probes.results import Provenance


def score(
    data: Data,
    hyps: Hyps,
    output: ReportFile = None,
    *,
    by: Annotated[str | Iterable[str], "A column to slice by, beside speaker, duration and language."] = (),
    normalizer: Normalizer = "whisper",
    allow_missing: AllowMissing = False,
    jobs: Jobs = None,
    **selection: Unpack[Selection],
) -> Report:
    """Word and character error rates, with intervals, slices and paired differences."""
    check_file(output, report_of("score"))
    dataset, systems = load_inputs(data, hyps, output, selection)
    scorer = Scorer(dataset.timed_clips, [by] if isinstance(by, str) else list(by), normalizer)
    if translating := [system.name for system in systems if system.translates]:
        raise UsageError(f"{translating[0]} holds translations, which have no error rate against a transcript")
    if normalizer == "leaderboard" and any(clip.lang != "en" for clip in dataset.clips):
        warn(ENGLISH_ONLY)
    wanted = [clip for clip in dataset.clips if clip.id not in scorer.dropped]
    joined = [join(wanted, system, allow_missing=allow_missing, among=dataset.clips) for system in systems]
    models = {system.name: each for system, each in zip(systems, scorer.score_all(joined, jobs), strict=True)}
    described: Row = {
        "dataset": Provenance.of(dataset),
        "normalizer": scorer.normalizer.description,
        "clustered_by": scorer.clustering.unit,
        **scorer.describe_clips(),
    }
    return Report.of(ScoreDocument(kind="score", **described, models=models, differences=scorer.differences())).save(
        output
    )


def report(
    reports: Annotated[StrPath | Iterable[StrPath], "Run reports."],
    output: Annotated[StrPath | None, "Also write the result to this file."] = None,
    *,
    format: Annotated[
        Literal["text", "markdown", "csv", "html"],
        "html is the page of an audit, a leaderboard or grades, and needs -o.",
    ] = "text",
    model: Annotated[str | None, "With --format html: a page of this model alone, to send to its maker."] = None,
    show_answers: ShowAnswers = False,
) -> str:
    """Print the tables of run reports, and say how the runs differ."""
    runs = {str(path): read_report(path) for path in as_paths(reports)}
    check_output(output, *runs)
    if format == "html":
        check_file(output, AUDIT_PAGE)
        (path, run), *others = runs.items()
        if run["kind"] not in ("audit", "leaderboard", "grade"):
            raise UsageError(
                f"only the report of an audit, a leaderboard or grade has a page, and {path} is a report of {run['kind']}"
            )
        if others or output is None:
            raise UsageError("--format html takes one report, and -o")
        if run["kind"] != "grade":
            refuse_unused("on a report that is not of a sealed set", show_answers=show_answers)
        folder = Path(path) if Path(path).is_dir() else Path(path).parent
        write_audit_page(run, folder, output, model, show_answers=show_answers)
        return os.fspath(output)
    refuse_unused("without --format html", model=model, show_answers=show_answers)
    check_file(output, TABLES, loses_nothing=lambda found: found == TABLES and never_noted(output or ""))
    documents = {path: run.typed() for path, run in runs.items()}
    tables = [table for run in documents.values() for table in tables_of(run, details=True)]
    if len(runs) > 1 and (differences := differences_between_runs(runs, documents)):
        tables.append(Table("These runs differ in more than the model", [{"differs": each} for each in differences]))
    text = render(tables, format)
    if output is not None:
        write_atomically(output, [text.encode(), b"\n"])
        note_written(output, TABLES)
    return text
