"""What an audit or a leaderboard has found about each model, and the verdicts that follow from it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from harness.stats.intervals import Rate
from harness.stats.ranking import Errors
from perturb.auditing.standings import Scored, rank_models
from probes import audit_tests, verdicts
from probes.peers import Results, peer_tests
from probes.protocol import AnyProbe
from probes.registry import PROBES
from probes.report.kinds import REAL, AuditedModel, Cell, ProbeSummary
from probes.results import Result
from probes.runs import contrast_results


class Findings:
    def __init__(self) -> None:
        self.models: dict[str, AuditedModel] = {}
        self.units: set[str] = set()  # of clustering
        self.notes: list[str] = []
        self._errors: dict[str, dict[str, Errors]] = defaultdict(dict)

    def add_score(self, benchmark: str, side: str, name: str, described: Mapping[str, Any], scored: Scored) -> None:
        model = self.models.setdefault(name, AuditedModel(**described, accounting=scored.baseline.accounting))
        model.benchmarks.setdefault(benchmark, {})[side] = scored.baseline
        if side == REAL:
            self._errors[benchmark][name] = scored.errors
            if model.wer is None:
                model.wer, model.wer_ci = scored.baseline.wer, scored.baseline.ci
                model.wer_sample_of = scored.baseline.sample_of

    def add_results(self, probe: AnyProbe, benchmark: str, name: str, results: Mapping[str, Result[Any]]) -> None:
        """`results` are by condition."""
        real = results[REAL]
        model = self.models.setdefault(
            name, AuditedModel(revision=real.revision, decoding=real.decoding, accounting=real.accounting)
        )
        summary = model.probes.setdefault(probe.name, ProbeSummary(rate=real.rate, k=real.k, n=real.n, ci=real.ci))
        cells = summary.conditions[benchmark] = {
            condition: msgspec.convert(result, Cell, from_attributes=True) for condition, result in results.items()
        }
        for condition in cells.keys() - {REAL}:
            cells[condition].real_minus_this = contrast_results(probe, real, results[condition])

    def compare_peers(self, probe: AnyProbe, results: Results) -> None:
        for name, test in peer_tests(probe, results):
            self.models[name].contrasts.append(test)

    def conclude(self, probed: Sequence[str] = ()) -> None:
        """`probed` names the sets that were probed, where they are not those that were scored."""
        if self._errors:
            rank_models(self.models, self._errors)
        audit_tests.correct_for_many([test for model in self.models.values() for test in model.contrasts])
        for name, model in self.models.items():
            rates: dict[tuple[str, str], Rate] = {
                (probe, on): cells[REAL]
                for probe, each in model.probes.items()
                for on, cells in each.conditions.items()
            }
            if any(test.against == "peers" for test in model.contrasts):
                # Without a control, a rate that a coin would reach says nothing.
                rates = {scope: rate for scope, rate in rates.items() if PROBES[scope[0]].coin_rate is None}
                unjudged = Rate(rate=None, k=0, n=0, ci=None)
                main = {test.probe for test in model.contrasts if test.against == "peers" and test.sees_training}
                rates = {(probe, on): unjudged for probe in main for on in probed or model.benchmarks} | rates
            for probe, summary in model.probes.items():
                # A probe's own verdict says what it can see. Only the model's asks whether that is enough.
                tests = [
                    t if t.against == "peers" else replace(t, sees_training=True)
                    for t in model.contrasts
                    if t.probe == probe
                ]
                verdict = verdicts.decide(tests, {scope: rate for scope, rate in rates.items() if scope[0] == probe})
                model.probes[probe] = replace(summary, **asdict(verdict))
            self.models[name] = replace(model, **asdict(verdicts.decide(model.contrasts, rates)))
