"""A report's models, targets and clips, as flat rows for a DataFrame."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal

from harness.errors import PerturbError, UsageError
from harness.files import Row
from harness.notebooks import data_frame
from probes.disagreement.corrections import CONFIRMED
from probes.registry import PROBES
from probes.report.kinds import CORRECTION_CODES, REAL

Rows = Literal["models", "targets", "clips"]

_AUDITS = ("audit", "leaderboard")
_PARTS = (
    "accounting characters losses control contrast margin margin_contrast any_number when_audible dependence".split()
)
_NAMES = ("findings", "lacks", "tied_with")
_LEADING = {"models": ["model"], "targets": ["model", "id"], "clips": ["model", "id"]}
_CORRECTIONS = "disagreement"


def _flat(values: Row, prefix: str = "") -> Row:
    """Single values, the ends of intervals, and the same of its small parts."""
    row: Row = {}
    for name, value in values.items():
        if name == "ci" or name.endswith("_ci"):
            row[f"{prefix}{name}_low"], row[f"{prefix}{name}_high"] = value or (None, None)
        elif name in _PARTS and (value is None or isinstance(value, dict)):
            row |= _flat(value or {}, f"{prefix}{name}.")
        elif name in _NAMES or not (isinstance(value, list | dict) or name in ("correction_codes", "decoding")):
            row[prefix + name] = value
    return row


def _audited(model: Row) -> Row:
    """Each figure stands under its benchmark's name, so that the first benchmark's is never taken for that of all."""
    own = {name: value for name, value in model.items() if name not in ("wer", "wer_ci", "wer_sample_of", "accounting")}
    row = _flat(own) | _flat(model.get("standing", {}))
    for benchmark, sides in model["benchmarks"].items():
        for side, baseline in sides.items():
            row |= _flat(baseline, f"{benchmark}." if side == REAL else f"{benchmark}.{side}.")
    for probe, summary in model["probes"].items():
        row[f"{probe}.verdict"] = summary["verdict"]
        for benchmark, cells in summary["conditions"].items():
            for condition, cell in cells.items():
                prefix = f"{benchmark}.{probe}." + ("" if condition == REAL else f"{condition}.")
                row |= _flat({name: cell[name] for name in ("rate", "ci", "k", "n")}, prefix)
    return row


def _models(report: Row) -> Iterator[Row]:
    for name, model in report["models"].items():
        row = {"model": name} | (_audited(model) if report["kind"] in _AUDITS else _flat(model))
        for result in model["probes"] if report["kind"] == "grade" else ():
            own = {key: result[key] for key in ("rate", "ci", "k", "n", "contrast") if key in result}
            row |= _flat(own, f"{result['set']}.{result['probe']}.")
        yield row


def _hit(probe: str, verdict: str) -> bool | None:
    known = PROBES.get(probe)
    return None if known is None else True if verdict in known.hits else False if verdict in known.misses else None


def _judged(report: Row) -> Iterator[tuple[Row, Row]]:
    """Of a probe or a grade: whose target it is, and the target."""
    for name, model in report["models"].items():
        for result in model["probes"] if report["kind"] == "grade" else [model]:
            whose = {"model": name} | {key: result[key] for key in ("set", "probe") if key in result}
            probe, targets = result.get("probe", report["kind"]), result["targets"]
            # Once corrections have been checked, a rate counts only the confirmed ones.
            checked = result.get("corrections") == CONFIRMED or any(each.get("checked_by") for each in targets)
            for target in targets:
                counts = not checked or target.get("status") in (None, CONFIRMED)
                yield whose, target | {"hit": _hit(probe, target["verdict"]) if counts else None}


def _baselines(report: Row) -> Iterator[tuple[str, Row, Row]]:
    for name, model in report["models"].items():
        for benchmark in report["benchmarks"]:
            if baseline := model["benchmarks"].get(benchmark["name"], {}).get(REAL):
                yield name, benchmark, baseline


def _audited_targets(report: Row) -> Iterator[Row]:
    """Corrections on the benchmark's own audio are listed in full. The others are those of the evidence."""
    listed = set()
    for name, benchmark, baseline in _baselines(report):
        if codes := baseline.get("correction_codes"):
            listed.add(benchmark["name"])
            cells = report["models"][name]["probes"].get(_CORRECTIONS, {}).get("conditions", {})
            checked = cells.get(benchmark["name"], {}).get(REAL, {}).get("corrections") == CONFIRMED
            for (clip, reference, correction, status), code in zip(benchmark["corrections"], codes, strict=True):
                where = {"model": name, "id": clip, "benchmark": benchmark["name"], "probe": _CORRECTIONS}
                verdict, counts = CORRECTION_CODES[code], status == CONFIRMED or not checked
                judged = {"verdict": verdict, "hit": _hit(_CORRECTIONS, verdict) if counts else None}
                texts = {"reference": reference, "correction": correction, "status": status}
                yield where | {"condition": REAL} | judged | texts
    for card in report["evidence"]:
        for version in card["versions"]:
            condition = version["label"].removesuffix(", masked")
            for name, shown in version["models"].items():
                for mark in shown["marks"]:
                    if not (mark["probe"] == _CORRECTIONS and condition == REAL and card["benchmark"] in listed):
                        where = {
                            "model": name,
                            "id": card["id"],
                            "benchmark": card["benchmark"],
                            "probe": mark["probe"],
                        }
                        judged = {"verdict": mark["verdict"], "hit": _hit(mark["probe"], mark["verdict"])}
                        yield where | {"condition": condition} | judged | {"key": mark["target"]}
    if left_out := report.get("evidence_left_out"):
        whole = (
            "only the reference errors on the benchmarks' own audio are complete" if listed else "the table is partial"
        )
        message = (
            f"the report has no room for {left_out} clips with targets, so {whole}; take other rates from the models"
        )
        warnings.warn(message, stacklevel=4)


def _targets(report: Row) -> Iterator[Row]:
    if report["kind"] == "score":
        raise UsageError('a report of score has no targets; it has "models" and "clips"')
    if report["kind"] == "trace":
        return ({"model": name} | mark for name, model in report["models"].items() for mark in model["marks"])
    if report["kind"] in _AUDITS:
        return _audited_targets(report)
    return (whose | target for whose, target in _judged(report))


def _clip_errors(whose: Row, clips: Row, model: Row) -> Iterator[Row]:
    """A clip that the model was not scored on has no row, so sums give the report's own figures."""
    for index, errors in enumerate(model.get("clip_errors", ())):
        if errors is not None:
            words = clips["clip_words"][index]
            row = whose | {"id": clips["clip_ids"][index], "words": words, "errors": errors}
            row["wer"] = errors / words if words else None
            if clips.get("clip_characters"):
                size, wrong = clips["clip_characters"][index], model["clip_character_errors"][index]
                row |= {"characters": size, "character_errors": wrong, "cer": wrong / size if size else None}
            yield row


def _probed_clips(report: Row) -> Iterator[Row]:
    clips: dict[tuple[str, ...], Row] = {}
    for whose, target in _judged(report):
        first = whose | {name: target.get(name) for name in ("id", "origin", "speaker")}
        first |= {name: target[name] for name in ("words", "errors", "loss") if name in target}  # of membership
        row = clips.setdefault((*whose.values(), target["id"]), first | {"targets": 0, "hits": 0, "misses": 0})
        row["targets"] += 1
        if target["hit"] is not None:
            row["hits" if target["hit"] else "misses"] += 1
    return iter(clips.values())


def _clips(report: Row) -> Iterator[Row]:
    if report["kind"] == "trace":
        raise UsageError('a report of trace has "models", and as "targets" the marks that each followed')
    if report["kind"] == "score":
        parts = [({"model": name}, report, model) for name, model in report["models"].items()]
    elif report["kind"] in _AUDITS:
        parts = [({"model": name, "benchmark": on["name"]}, on, baseline) for name, on, baseline in _baselines(report)]
    else:
        return _probed_clips(report)
    if not any(model.get("clip_errors") for _, _, model in parts):
        raise PerturbError(f"this report holds no errors by clip, as older ones do not; run {report['kind']} again")
    return (row for part in parts for row in _clip_errors(*part))


def frame_of(report: Row, rows: Rows) -> Any:
    makers: dict[str, Callable[[Row], Iterator[Row]]] = {"models": _models, "targets": _targets, "clips": _clips}
    if rows not in makers:
        raise UsageError(f'to_pandas takes "models", "targets" or "clips", not {rows!r}')
    return data_frame(list(makers[rows](report)), _LEADING[rows])
