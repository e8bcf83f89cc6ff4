"""After a look at the results: which probes need more clips, and which models must hear which conditions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from perturb.auditing.inquiries import Inquiry, pool_of
from perturb.auditing.measuring import Measurements
from perturb.auditing.stages import Stages
from probes.audit_tests import Test
from probes.protocol import Comparison
from probes.report.kinds import REAL
from probes.results import Result
from probes.runs import compare_results
from probes.stopping import is_promising, is_settled, may_differ_by_voice, stays_low
from probes.verdicts import TOO_SELDOM


class _Case(NamedTuple):
    """One model in one inquiry."""

    inquiry: Inquiry
    model: str
    results: Mapping[str, Result[Any]]  # by condition
    tests: list[Test]
    alone: list[Comparison]  # of the real clips with themselves

    def against(self, voice: str) -> list[Comparison]:
        return (
            compare_results(self.inquiry.probe, self.results[REAL], self.results[voice])
            if voice in self.results
            else []
        )


def _cases(measurements: Measurements) -> Iterator[_Case]:
    for inquiry, found in measurements.results.items():
        for model, real in found.get(REAL, {}).items():
            own = {condition: results[model] for condition, results in found.items() if model in results}
            tests = [each for each in measurements.models[model].contrasts if inquiry.has(each.probe, each.benchmark)]
            tests = [each for each in tests if each.untestable != TOO_SELDOM]
            yield _Case(inquiry, model, own, tests, compare_results(inquiry.probe, real, real))


def plan_next_look(stages: Stages, measurements: Measurements) -> str | None:
    """What it is for; None if nothing is left to do. Each step may make the ones after it needless."""
    if stages.settings.full or not (stages.runs_models or any(each.draws.unfinished for each in stages.inquiries)):
        return None
    cases = list(_cases(measurements))
    if growing := [
        each for each in stages.inquiries if _draw_more(each, [case for case in cases if case.inquiry is each])
    ]:
        return f"more clips for {', '.join(dict.fromkeys(each.probe.name for each in growing))}"
    cases = [case for case in cases if case.model in stages.settings.models and case.inquiry.to_vary]
    if added := _add_listeners((case, *each) for case in cases for each in _deciding_voices(case)):
        return f"another voice for {added}"
    accused = [
        case
        for case in cases
        if any(case.inquiry.has(each.probe, each.benchmark) for each in measurements.models[case.model].accused)
    ]
    added = _add_listeners((case, each.name, None) for case in accused for each in case.inquiry.conditions)
    return added and f"the conditions that explain the finding of {added}"


def _add_listeners(wanted: Iterable[tuple[_Case, str, str | None]]) -> str | None:
    """Each with a condition, and the contrast that it is for. Gives the names of the probes that got any."""
    new = [(case, name, about) for case, name, about in wanted if not case.inquiry.has_asked(case.model, name, about)]
    for case, condition, about in new:
        case.inquiry.ask(case.model, condition, about)
    return ", ".join(dict.fromkeys(case.inquiry.probe.name for case, *_ in new)) or None


def _draw_more(inquiry: Inquiry, cases: list[_Case]) -> bool:
    unfinished = inquiry.draws.unfinished
    if inquiry.probe.needs_masks and not cases:  # none of the clips so far could be masked
        return inquiry.draws.double(unfinished)
    grows = inquiry.draws.double(about for about in unfinished if any(_is_open(case, about) for case in cases))
    if (
        inquiry.probe.needs_corrections and inquiry.benchmarks[0].voted
    ):  # errors are known only where the panel has heard
        if not cases or any(_is_open(case, None) for case in cases):
            grows |= inquiry.benchmarks[0].draws.double([None])
    return grows


def _is_open(case: _Case, about: str | None) -> bool:
    """Whether more clips from the pools of this name could change the model's verdict."""

    inquiry = case.inquiry
    is_final = inquiry.varies_all and not inquiry.probe.needs_corrections  # for the voices
    if tests := [each for each in case.tests if about in (None, pool_of(each.about))]:
        return not all(is_settled(each) or (each.against == "another voice" and is_final) for each in tests)
    rates = [each for each in case.alone if about in (None, pool_of(each.about))]
    if inquiry.to_vary and any(map(may_differ_by_voice, rates)):  # a voice will give it a contrast to go by
        return not is_final and any(case.model in each for each in inquiry.listeners.values())
    return not (rates and all(map(stays_low, rates)))


def _deciding_voices(case: _Case) -> Iterator[tuple[str, str | None]]:
    """Each with its contrast. Voices must agree, so the cheapest is tried first, and one that shows no difference is enough."""
    cost = {each.name: each.seconds_per_clip for each in case.inquiry.conditions}
    tests = {each.about: each for each in case.tests if each.against == "another voice"}
    for about, test in tests.items():
        if is_promising(test):
            sets = next(each.voices for each in case.against(test.control) if each.about == about)
            yield from ((voice, about) for voice in next(each for each in sets if test.control in each))
    for comparison in (each for each in case.alone if each.about not in tests and may_differ_by_voice(each)):
        about = comparison.about
        for voices in (each for each in comparison.voices if cost.keys() >= {*each}):
            untried = [each for each in voices if not case.inquiry.has_asked(case.model, each, about)]
            if all(voice in untried or about in {each.about for each in case.against(voice)} for voice in voices):
                yield from ((voice, about) for voice in sorted(untried, key=cost.__getitem__)[:1])
                break
