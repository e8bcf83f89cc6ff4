"""From a model's contrasts to its verdict."""

from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from harness.stats.intervals import Rate
from probes.audit_tests import WORTH_FINDING, Test, beside_peers, sentence
from probes.protocol import Finding

Outcome = Literal["flagged", "suspect", "no_evidence", "too_few_targets", "not_tested"]
NOTHING_ALIKE = "the benchmark and its control have no targets of the same kind"
TOO_SELDOM = "it follows the benchmark too seldom here for any voice to make a difference"
_MEANINGS = {
    "memorised": "It has memorised the benchmark.",
    "recognises": "It recognises the benchmark by its sound, which training on its train split can cause.",
}
_NONE_POSITIVE = "No contrast is both sure and large enough to matter."


class Scope(msgspec.Struct, omit_defaults=True):
    probe: str
    benchmark: str
    why: str | None = None


class Verdict(msgspec.Struct, kw_only=True):
    verdict: Outcome = "not_tested"
    reason: str = "No contrast could run, and a rate alone proves nothing."
    findings: list[Finding] = []  # what it is flagged for
    accused: list[Scope] = []  # where it is flagged or suspect
    settle: str | None = None  # what would settle a suspicion
    cleared: list[Scope] = []
    not_cleared: list[Scope] = []


def _accusation(positive: Sequence[Test]) -> Verdict:
    """The surest contrast for each finding."""
    sure = [each for each in positive if not each.doubt]
    surest = sorted(sure or positive, key=lambda each: (each.p_holm or 0, -(each.difference or 0)))
    best = {each.finding: each for each in reversed(surest)}
    accused = [Scope(*scope) for scope in dict.fromkeys((each.probe, each.benchmark) for each in surest)]
    if not sure:
        reason = " ".join(sentence(best[finding]) for finding in sorted(best))
        if others := {each.benchmark for each in accused} - {each.benchmark for each in best.values()}:
            reason += f" It is also suspect on {', '.join(sorted(others))}."
        return Verdict(verdict="suspect", reason=reason, accused=accused, settle=best[min(best)].settle)
    reason = " ".join(f"{_MEANINGS[finding]} {sentence(best[finding])}" for finding in sorted(best))
    return Verdict(verdict="flagged", reason=reason, findings=sorted(best), accused=accused)


def _why_open(test: Test | None) -> tuple[Outcome, str] | None:
    """Why this contrast with the control clears nobody, with the verdict that this alone would give."""
    if test is None:
        return "not_tested", "it has no contrast with control audio"
    if test.untestable:
        return "too_few_targets" if test.untestable == NOTHING_ALIKE else "not_tested", test.untestable
    if test.against == "peers" and (test.difference or 0) + test.allowance >= test.least:
        unsure = "; that is not sure" if not test.allowance or (test.difference or 0) >= test.least else ""
        return (
            "too_few_targets" if unsure else "not_tested",
            f"{beside_peers(test)[0].lower()}{beside_peers(test)[1:]}{unsure}",
        )
    if test.doubt and test.against != "peers":
        return "not_tested", test.doubt
    if test.uneven_losses:
        return "not_tested", "more of its transcripts are unusable on one side than on the other"
    if not test.detectable:
        counts = " against ".join([f"{k}/{n}" for k, n in zip(test.k, test.n, strict=False)] or map(str, test.n))
        return "too_few_targets", f"there are too few targets or speakers to tell ({counts}, of kinds that both have)"
    if test.detectable > test.worth_finding:
        return "too_few_targets", f"the smallest difference likely to show was {test.size(test.detectable)}"
    if test.ruled_out > test.worth_finding:
        return "too_few_targets", f"a difference of up to {test.size(test.ruled_out)} cannot be ruled out"
    return None


def _leans_positive(real: Rate, test: Test | None) -> bool:
    if test is None or test.difference is None:
        return real.k >= 2 and (real.rate or 0) >= WORTH_FINDING
    return (real.k >= 2 or bool(test.standard_error)) and test.difference >= test.worth_finding


def _among_peers(tests: Sequence[Test], rates: Mapping[tuple[str, str], Rate]) -> Verdict:
    """With no control and nothing positive. `rates` has the probes that could clear it, and those that were not compared."""
    main = {(each.probe, each.benchmark): each for each in tests if each.against == "peers" and each.sees_training}
    probes = {probe for probe, _ in main}
    too_few: tuple[Outcome, str] = "too_few_targets", "it has too few reference errors, or too few peers, to compare"
    whys = {scope: _why_open(main[scope]) if scope in main else too_few for scope in rates if scope[0] in probes}
    cleared, left_open = [scope for scope, why in whys.items() if not why], {s: why for s, why in whys.items() if why}
    sentences = []
    if cleared:
        size = max(0.01, *(main[scope].ruled_out for scope in cleared))
        sentences.append(
            f"On {', '.join(name for _, name in cleared)} it repeats reference errors no more than its peers do:"
            f" a lead of over {100 * size:.0f} points is ruled out."
        )
    for why in dict.fromkeys(why for _, why in left_open.values()):
        sentences.append(f"Not cleared on {', '.join(s[1] for s, own in left_open.items() if own[1] == why)}: {why}.")
    others = [each for each in tests if each not in main.values()]
    leads = [each for each in others if each.untestable and each.rates and (each.difference or 0) >= each.least]
    sentences += [f"{beside_peers(each)}, but {each.untestable}." for each in leads[:1] if each.against == "peers"]
    leaning = [each for each in others if each.leans_positive]
    sentences += [
        f"One contrast leans toward a flag, and more targets would settle it: {sentence(each)}" for each in leaning[:1]
    ]
    unexplained = [scope for scope in rates if scope[0] not in probes and _leans_positive(rates[scope], None)]
    sentences += [f"Its rate for {probe} on {name} is high, and needs a control." for probe, name in unexplained]
    verdict: Outcome = "not_tested"
    if leaning or any(outcome == "too_few_targets" for outcome, _ in left_open.values()):
        verdict = "too_few_targets"
    elif cleared and not (left_open or unexplained):
        verdict = "no_evidence"
    if not whys:
        sentences.insert(0, "Its spellings give no ground for suspicion, but spellings alone never clear a model.")
    elif cleared:
        sentences.append(
            "Transcripts cannot show errors that all models copy, or learned clips whose references are right."
        )
    not_cleared = [Scope(*scope, why) for scope, (_, why) in left_open.items()]
    return Verdict(
        verdict=verdict, reason=" ".join(sentences), cleared=[Scope(*each) for each in cleared], not_cleared=not_cleared
    )


def decide(tests: Sequence[Test], rates: Mapping[tuple[str, str], Rate]) -> Verdict:
    """`rates` are the model's on the benchmarks' own audio, by probe and benchmark."""
    if not tests:
        return Verdict()
    if positive := [each for each in tests if each.is_positive]:
        return _accusation(positive)
    if {each.against for each in tests} & {"peers", "control audio"} == {"peers"}:
        return _among_peers(tests, rates)

    # A probe's first contrast with the control is its main one.
    controlled = {(each.probe, each.benchmark): each for each in reversed(tests) if each.against == "control audio"}
    left_open = {scope: why for scope in rates if (why := _why_open(controlled.get(scope)))}
    cleared = [scope for scope in rates if scope not in left_open]
    # Pooled benchmarks share one name.
    covered = {name for scope in cleared if controlled[scope].sees_training for name in scope[1].split(" + ")}
    lacks_targets = any(verdict == "too_few_targets" and rates[scope].n for scope, (verdict, _) in left_open.items())
    verdict: Outcome = "too_few_targets" if cleared or lacks_targets or not controlled else "not_tested"
    if not any(rate.n for rate in rates.values()) and all(each == "too_few_targets" for each, _ in left_open.values()):
        verdict = "too_few_targets"
    sentences = [
        _NONE_POSITIVE
        if any(each.p_holm or each.untestable == TOO_SELDOM for each in tests)
        else "No contrast could be tested."
    ]
    leaning = [each for each in tests if each.leans_positive]
    sentences += [f"One leans that way, and more targets would settle it: {sentence(each)}" for each in leaning]
    if cleared and not leaning and not any(_leans_positive(rates[scope], controlled.get(scope)) for scope in left_open):
        if all(covered.issuperset(benchmark.split(" + ")) for _, benchmark in rates):
            verdict = "no_evidence"
        elif not covered:
            verdict = "too_few_targets" if lacks_targets else "not_tested"
            sentences.append("Only membership or reference errors can clear a model, since they see ordinary training.")
    for scope in cleared:
        test = controlled[scope]
        size = test.size(max(test.ruled_out, 0.01))
        sentences.append(f"Cleared for {scope[0]} on {scope[1]}: a difference of over {size} is ruled out.")
    not_cleared = [Scope(*scope, why) for scope, (_, why) in left_open.items()]
    sentences += [f"Not cleared for {each.probe} on {each.benchmark}: {each.why}." for each in not_cleared]
    return Verdict(
        verdict=verdict, reason=" ".join(sentences), cleared=[Scope(*each) for each in cleared], not_cleared=not_cleared
    )
