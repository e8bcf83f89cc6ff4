"""The tables of `audit`, `leaderboard` and `grade`. With `details` they hold every rate and contrast."""

from harness.files import Row
from harness.tables import Percent, Table
from probes.report.audit_figures import contrast_row, judges_whole_clips, shown_rates
from probes.report.audit_summary import Models, alike, gaps, left_out, ranked, some_of, verdict_groups, warnings
from probes.report.comparison import differences_between_models
from probes.report.glossary import ACCUSING, FINDINGS, VERDICTS, Explainer
from probes.report.kinds import REAL, AuditDocument, AuditedModel, Baseline
from probes.results import ADVANTAGE_TITLE, advantage_cells

_MOST_ROWS, _MOST_NOTES = 30, 6
_MORE = "perturb report, given the report, shows"


def _few(notes: list[str], what: str, details: bool) -> list[str]:
    if details or len(notes) <= _MOST_NOTES:
        return notes
    return [*notes[: _MOST_NOTES - 1], f"{_MORE} {len(notes) - _MOST_NOTES + 1} more {what}."]


def _verdicts(document: AuditDocument, details: bool) -> Table:
    rows, notes = list[Row](), []
    for group in verdict_groups(document.models):
        accusing = group.verdict in ACCUSING
        for name in group.models if accusing or details or len(group.models) <= 3 else ():
            findings = ", ".join(document.models[name].findings)
            row = {"model": name, "verdict": f"{group.verdict}: {findings}" if findings else group.verdict}
            charges = [each.text for each in group.charges if name in each.models] or [""]
            rows += [row | ({"where": charge} if charge else {}) for charge in charges]
        if not any(row["model"] in group.models for row in rows):
            rows.append({"model": f"{len(group.models)} models", "verdict": group.verdict})
        notes.append(f"{group.verdict}: {VERDICTS[group.verdict]}")
        found = {finding for name in group.models for finding in document.models[name].findings}
        notes += [f"{finding}: {FINDINGS[finding]}." for finding in sorted(found)]
        reasons = [f"- {some_of(each.models)}: {each.text}" for each in group.reasons]
        if accusing or details or len(reasons) <= 3:
            notes += _few(reasons, "reasons", details)
        else:
            notes.append(f"- {_MORE} the reason for each.")
        settle = [f"What would settle it for {some_of(each.models)}: {each.text}" for each in group.settle]
        notes += _few(settle, "ways to settle it", details)
    return Table(f"Verdicts: {', '.join(each.name for each in document.benchmarks)}", rows, tuple(notes))


def _baselines(document: AuditDocument, model: AuditedModel) -> dict[str, Baseline | None]:
    return {each.name: model.benchmarks.get(each.name, {}).get(REAL) for each in document.benchmarks}


def _wer(baseline: Baseline | None, *, interval: bool) -> Percent | str:
    if baseline is None or baseline.wer is None:
        return "missing"
    wer = Percent(baseline.wer, baseline.ci if interval and not baseline.partial else None, 2)
    return f"{wer} ({remark})" if (remark := _remark(baseline)) else wer


def _remark(baseline: Baseline) -> str:
    return ", ".join(["partial"] * baseline.partial + ["sample"] * bool(baseline.sample_of))


def _of_samples(models: Models) -> str:
    """For a title, since means and corrected rates rest on the same clips."""
    sampled = any(
        sides[REAL].sample_of for each in models.values() for sides in each.benchmarks.values() if REAL in sides
    )
    return " (from samples of the clips)" if sampled else ""


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    filled = {header for row in rows for header, value in row.items() if value != ""}
    return [{header: value for header, value in row.items() if header in filled} for row in rows]


def _speed(rtfx: float | None) -> str:
    return "" if rtfx is None else f"{rtfx:.{0 if rtfx >= 100 else 1}f}"


def _ranking(document: AuditDocument, models: Models) -> Table:
    rows, alone = [], len(document.benchmarks) == 1
    for name, model in models.items():
        standing = model.standing
        row: Row = {
            "rank": standing.rank or "",
            "group": "" if standing.group is None else standing.group,
            "model": name,
        }
        if not alone:
            no_mean = "no mean" if model.lacks else ""
            row["mean WER %"] = no_mean if model.mean_wer is None else Percent(model.mean_wer, model.mean_wer_ci, 2)
        row |= {
            f"{on} WER %" if alone else on: _wer(each, interval=alone)
            for on, each in _baselines(document, model).items()
        }
        rows.append(row | {"RTFx": _speed(standing.rtfx), "verdict": model.verdict})
    notes = [f"In brackets: 95% intervals, clustered by {document.clustered_by}."]
    if any(model.lacks for model in models.values()):
        notes.append("A model that is missing a benchmark, or has only part of one, has no mean and no rank.")
    return Table(f"Ranking, by WER in %{_of_samples(models)}", _without_empty_columns(rows), tuple(notes))


def _corrected(document: AuditDocument, models: Models) -> Table:
    def cell(corrected: float | None, owed: float | None) -> str:
        if corrected is None:
            return ""
        return f"{Percent(corrected, None, 2)}" + ("" if owed is None else f" ({Percent(owed, None, 2)})")

    rows = []
    for name, model in models.items():
        mean = cell(model.standing.corrected_wer, model.standing.copied_wer) if len(document.benchmarks) > 1 else ""
        cells = {
            on: cell(each.corrected_wer, each.copied_wer) if each and not each.partial else ""
            for on, each in _baselines(document, model).items()
        }
        if any(cells.values()):
            rows.append({"model": name, "mean": mean} | cells)
    title = f"Corrected WER in %{_of_samples(models)}, and in brackets the points owed to copied errors"
    return Table(title, _without_empty_columns(rows))


def _by_benchmark(document: AuditDocument, models: Models) -> Table:
    rows: list[Row] = [
        {"benchmark": on, "model": name, "rank": each.rank or "", "WER %": Percent(each.wer, each.ci, 2)}
        | {"corrected %": "" if each.corrected_wer is None else Percent(each.corrected_wer, None, 2)}
        | {"owed": "" if each.copied_wer is None else Percent(each.copied_wer, None, 2), "RTFx": _speed(each.rtfx)}
        | {"words": each.words, "runaways": each.runaways or "", "remark": _remark(each)}
        for name, model in models.items()
        for on, each in _baselines(document, model).items()
        if each
    ]
    return Table("By benchmark", _without_empty_columns(sorted(rows, key=lambda row: row["benchmark"])))


def _membership(models: Models) -> Table:
    rows = [
        {"model": name, "benchmark": test.benchmark, "measure": test.about} | advantage_cells(test)
        for name, model in models.items()
        for test in model.contrasts
        if judges_whole_clips(test.probe)
    ]
    return Table(ADVANTAGE_TITLE, rows)


def _rates(document: AuditDocument, models: Models, details: bool) -> Table:
    rates = [(name, each) for name, model in models.items() for each in shown_rates(document, model)]
    kept = rates
    if not details and len(kept) > _MOST_ROWS:
        kept = [(name, each) for name, each in kept if not each.spelling]
    if not details and len(kept) > _MOST_ROWS:
        kept = [(name, each) for name, each in kept if models[name].verdict in ACCUSING]
        kept = kept if len(kept) <= _MOST_ROWS else []
    varied = len({each.condition for _, each in kept}) > 1
    places = {key: index for index, key in enumerate(dict.fromkeys(each.probe for _, each in rates))}
    own_rate = {(name, each.probe, each.benchmark, each.spelling): each.rate for name, each in reversed(rates)}
    kept.sort(
        key=lambda item: (
            (places[item[1].probe], item[1].spelling or "", item[1].benchmark),
            -own_rate[item[0], item[1].probe, item[1].benchmark, item[1].spelling],
        )
    )
    rows: list[Row] = [
        {"model": name, "probe": ", ".join(filter(None, (each.probe, each.spelling))), "benchmark": each.benchmark}
        | {"audio": each.condition if varied else "", "rate %": Percent(each.rate, each.ci), "targets": each.counts}
        | {"remark": "unconfirmed" if each.unconfirmed else ""}
        for name, each in kept
    ]
    notes = (f"{_MORE} all {len(rates)} rates.",) if len(kept) < len(rates) else ()
    return Table("Rates: how often a model follows the benchmark", _without_empty_columns(rows), notes)


def _contrasts(document: AuditDocument, models: Models) -> Table:
    rows = [{"model": name} | contrast_row(document, test) for name, each in models.items() for test in each.contrasts]
    return Table("Contrasts", _without_empty_columns(rows))


def _warnings(document: AuditDocument, details: bool) -> Table:
    said = alike((name, note) for name, model in document.models.items() for note in left_out(model))
    notes = [*warnings(document.models), *dict.fromkeys(document.notes)]
    notes += _few([f"{some_of(each.models)}: {each.text}" for each in said], "notes on what was left out", details)
    if differences := differences_between_models(document.models):
        notes.append(f"The models also differ in {'; '.join(differences)}.")
    return Table("Warnings", [], tuple(f"- {note}" for note in notes))


def _not_run(document: AuditDocument) -> Table:
    entries = gaps(document, document.models, document.not_run).entries
    return Table("Not run", [], tuple(f"- {each.what}: {each.why}. It needs {each.enable}." for each in entries))


def audit_tables(document: AuditDocument, *, details: bool) -> list[Table]:
    models, explain = ranked(document.models), Explainer()
    tables = [
        _verdicts(document, details),
        _ranking(document, models),
        _corrected(document, models),
        _membership(models),
        _rates(document, models, details),
        *([_by_benchmark(document, models), _contrasts(document, models)] if details else []),
        Table("Checks", [], tuple(f"- {each}" for each in document.checks)),
        _warnings(document, details),
        _not_run(document),
    ]

    def explained(table: Table) -> Table:
        cells = {str(each) for row in table.rows for item in row.items() if item[0] != "model" for each in item}
        new = explain(" ".join([table.title, *cells, *table.notes])) if table.rows or table.notes else []
        return table._replace(notes=(*table.notes, *(f"* {each}" for each in new)), wraps=True)

    return [explained(table) for table in tables]
