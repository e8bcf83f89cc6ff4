"""report.html, from report.json and the audio.

The page's data keeps all that is said of a model in that model's entry of `models`, and all that names several in
`overview`. So a page of one model is the same data with one entry and no overview, whether it is made here or by the
page's own button.
"""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from harness.errors import UsageError
from harness.files import Row, StrPath
from probes.protocol import Meaning
from probes.registry import PROBES
from probes.report.answers import for_page
from probes.report.audit_figures import condition_labels, contrast_row, judges_whole_clips, shown_rates
from probes.report.audit_summary import accused_on, gaps, left_out, ranked, verdict_groups, warnings
from probes.report.comparison import differences_between_models
from probes.report.document import Report
from probes.report.glossary import ACCUSING, FINDINGS, STAGES, VERDICTS, terms
from probes.report.kinds import (
    REAL,
    AuditDocument,
    AuditedBenchmark,
    Baseline,
    Evidence,
    GradeDocument,
    ShownMark,
    Sound,
    Standing,
)
from probes.report.local_paths import without_local_paths
from probes.report.pages.other_models import Names
from probes.report.pages.page import write_page
from probes.report.pages.sounds import AUDIO_CAP_BYTES, embed_sounds

_SCRIPTS = ("parts", "verdicts", "ranking", "plot", "rates", "audio", "evidence", "worst", "about", "views")
_PARTS = ("body.html", "audit.css", *(f"{name}.js" for name in _SCRIPTS))


def _meaning(mark: ShownMark) -> Meaning:
    """From the verdict, since older reports call every miss faithful."""
    if mark.probe not in PROBES:
        return Meaning(mark.shows, mark.verdict)
    return PROBES[mark.probe].meaning(mark.verdict, mark.target)


def _standing(standing: Standing) -> Row:
    shown = {name: getattr(standing, name) for name in ("corrected_wer", "copied_wer", "rtfx", "rank", "group")}
    return shown | {"ties": len(standing.tied_with)}


def _baseline(baseline: Baseline) -> Row:
    shown = {name: getattr(baseline, name) for name in ("wer", "ci", "words", "partial", "sample_of", "runaways")}
    return shown | _standing(baseline) | {"scored": baseline.accounting.scored, "rows": baseline.accounting.rows}


def _benchmark(benchmark: AuditedBenchmark) -> Row:
    shown = {name: getattr(benchmark, name) for name in ("name", "clips", "manifest_sha256")}
    control = benchmark.control and {name: getattr(benchmark.control, name) for name in shown}
    return shown | {"control": control, "auc": benchmark.match and benchmark.match.auc, "panel": len(benchmark.panel)}


def _model(document: AuditDocument, name: str, names: Names) -> Row:
    model = document.models[name]

    def own(text: str) -> str:
        return names.hide_others(text, name)

    alone = {name: replace(model, reason=own(model.reason), settle=model.settle and own(model.settle))}
    not_run = [
        replace(each, what=own(each.what), why=own(each.why))
        for each in document.not_run
        if not names.only_others(each.what, name)
    ]
    return {
        "name": name,
        **{key: getattr(model, key) for key in ("verdict", "findings", "mean_wer", "mean_wer_ci", "lacks")},
        **{key: getattr(model, key) for key in ("revision", "decoding")},
        "accused": accused_on(model),
        "groups": verdict_groups(alone),
        "gaps": gaps(document, alone, not_run),
        "warnings": [*warnings(alone), *dict.fromkeys(map(own, document.notes))],
        "left_out": list(left_out(model)),
        "standing": _standing(model.standing),
        "benchmarks": {on: _baseline(sides[REAL]) for on, sides in model.benchmarks.items() if REAL in sides},
        "votes_on": [each.name for each in document.benchmarks if name in each.panel],
        "probes": {probe: each.verdict for probe, each in model.probes.items()},
        "worst": [
            asdict(clip) | {"benchmark": on}
            for on, sides in model.benchmarks.items()
            for clip in (sides[REAL].worst if REAL in sides else ())
        ],
        "rates": list(shown_rates(document, model)),
        "contrasts": [
            {"whole_clips": judges_whole_clips(test.probe), "cells": contrast_row(document, test)}
            for test in model.contrasts
        ],
    }


def _overview(document: AuditDocument) -> Row:
    differences = differences_between_models(document.models)
    differ = [f"The models also differ in {'; '.join(differences)}."] if differences else []
    return {
        "groups": verdict_groups(document.models),
        "gaps": gaps(document, document.models, document.not_run),
        "warnings": [*warnings(document.models), *dict.fromkeys(document.notes), *differ],
        "panels": {each.name: each.panel for each in document.benchmarks if each.panel},
    }


def _shared(report: Report, document: AuditDocument) -> Row:
    fields = ("name", "heading", "description", "coin_rate")
    return {
        "stamps": {key: report.get(key) for key in ("timestamp", "run_id", "code_revision")}
        | {key: getattr(document, key) for key in ("normalizer", "clustered_by", "guessability_model", "seed")},
        "kind": document.kind,
        "checks": document.checks,
        "model_count": len(document.models),
        "benchmarks": [_benchmark(each) for each in document.benchmarks],
        "probes": [
            {key: getattr(probe, key) for key in fields} | {"whole_clips": probe.needs_control}
            for probe in PROBES.values()
        ],
        "words": {"verdicts": VERDICTS, "accusing": ACCUSING, "findings": FINDINGS, "stages": STAGES},
        "terms": [term._asdict() for term in terms()],
        "clips_left_out": document.evidence_left_out,
        "cap_mb": AUDIO_CAP_BYTES >> 20,
    }


def _evidence(document: AuditDocument, folder: Path) -> tuple[Row, dict[str, list[Any]]]:
    """The clips and their sounds; and by model, what it wrote for them. The most copied come first."""
    meanings: dict[tuple[str, str, str], Meaning] = {}
    # A mark holds a number in this list. It has those of every model, so that it is the same in each page.
    listed: dict[tuple[str, str, str, bool | None], int] = {}

    def meaning(mark: ShownMark) -> Meaning:
        if (key := (mark.probe, mark.verdict, mark.target)) not in meanings:
            meanings[key] = _meaning(mark)
        return meanings[key]

    def compact(mark: ShownMark) -> tuple[int, ...]:
        return listed.setdefault((mark.probe, *meaning(mark), mark.copies_style), len(listed)), *(mark.chars or ())

    def copies(card: Evidence) -> int:
        marks = (mark for version in card.versions for each in version.models.values() for mark in each.marks)
        return sum(meaning(mark).shows == "copied" for mark in marks)

    cards, labels = sorted(document.evidence, key=copies, reverse=True), condition_labels(document)
    sounds = embed_sounds(cards, folder)
    numbers: dict[Sound | None, int] = {source: number for number, source in enumerate(sounds)}
    clips, written = [], {name: list[Any]() for name in document.models}
    for index, card in enumerate(cards):
        versions = []
        for place, version in enumerate(card.versions):
            condition, comma, rest = version.label.partition(",")
            label = ("the benchmark's audio" if condition == REAL else labels.get(condition, condition)) + comma + rest
            versions.append({"label": label, "real": condition == REAL, "sound": numbers.get(version.audio)})
            for name, each in version.models.items():
                written.setdefault(name, []).append((index, place, each.text, [*map(compact, each.marks)]))
        clips.append(
            {"id": card.id, "benchmark": card.benchmark, "speaker": card.speaker}
            | {"text": card.text, "targets": card.targets, "versions": versions}
            | {"has_audio": card.audio is not None, "sound": numbers.get(card.audio)}
        )
    return {"clips": clips, "sounds": list(sounds.values()), "meanings": list(listed)}, written


def _find_model(document: AuditDocument, wanted: str) -> str:
    """By its name, or by the part after the last slash."""
    if wanted in document.models:
        return wanted
    found = [name for name in document.models if name.rpartition("/")[2] == wanted]
    if len(found) != 1:
        raise UsageError(f"--model must be one of: {', '.join(document.models)}")
    return found[0]


def write_audit_page(
    report: Report, folder: Path, output: StrPath, model: str | None = None, *, show_answers: bool = False
) -> None:
    """`folder` is where report.json lies. With `model`, the page tells of no other."""
    document = Report(without_local_paths(report)).typed()  # older reports still have them
    if isinstance(document, GradeDocument):
        if document.audit is None:
            raise UsageError("this report of grade has no verdicts, as older ones do not; run grade again for a page")
        document = for_page(document.audit, show_answers=show_answers)
    assert isinstance(document, AuditDocument)
    chosen = list(ranked(document.models)) if model is None else [_find_model(document, model)]
    names = Names(document.models)
    evidence, written = _evidence(document, folder)
    data = {
        "format": report["format"],  # first, as it tells this file's kind
        **_shared(report, document),
        "overview": _overview(document) if model is None else None,
        "models": [_model(document, name, names) | {"written": written[name]} for name in chosen],
    }
    write_page(output, "audit", msgspec.to_builtins(data) | evidence, _PARTS, private=show_answers)
