"""The contrasts that an audit tests, which are fixed before any result is seen."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import asdict, replace

from harness.stats.contrasts import Contrast
from probes.audit_tests import Test
from probes.protocol import AnyProbe, Comparison
from probes.report.kinds import CONTROL, REAL
from probes.results import Count, Result
from probes.runs import compare_results
from probes.stopping import may_differ_by_voice
from probes.verdicts import NOTHING_ALIKE, TOO_SELDOM

_UNEVEN_SHARES, _LEAST_LOST = 0.15, 3


def shares_masked(masked: Mapping[str, Count]) -> str:
    sides = {REAL: "the benchmark's clips with a number", CONTROL: "the control's"}
    shares = (
        f"{kept.k} of {kept.n} ({kept.k / kept.n:.0%}) of {name}"
        for side, name in sides.items()
        if (kept := masked.get(side))
    )
    return f"masks could be placed in {', and in '.join(shares)}"


def unevenly_masked(masked: Mapping[str, Count]) -> str | None:
    """The clips that cannot be aligned are the unclear ones. If one side loses many more, what is left of it is easier."""
    sides = [masked[side] for side in (REAL, CONTROL) if side in masked]
    shares = [each.k / each.n for each in sides]
    is_uneven = len(sides) == 2 and max(shares) - min(shares) > _UNEVEN_SHARES
    return shares_masked(masked) if is_uneven and max(each.n - each.k for each in sides) >= _LEAST_LOST else None


def _test(probe: AnyProbe, benchmark: str, comparison: Comparison, control: str) -> Test:
    return Test(
        **asdict(comparison.contrast or Contrast(untestable=NOTHING_ALIKE)),
        probe=probe.name,
        benchmark=benchmark,
        against="control audio",
        control=control,
        about=comparison.about,
        behaviour=comparison.behaviour,
        finding=comparison.against_control,
        least=comparison.least,
        sees_training=comparison.sees_training,
    )


def _weakest(tests: list[Test]) -> Test:
    """Voices agree if each shows the difference. So the least sure of them is tested, unless one's is too small."""
    return max(tests, key=lambda test: (test.p is None, (test.difference or 0) < test.least, test.p or 0))


def planned_tests(
    probe: AnyProbe,
    benchmark: str,
    results: Mapping[str, Result[Any]],
    control: str,
    unmatched: str | None,
    is_left_out: Callable[[str, str | None], bool] = lambda voice, about: False,
) -> list[Test]:
    """`results` are one model's, by condition. `control` is what the control audio is called.

    A voice `is_left_out` of a contrast if it could not flag, as when one that must agree with it shows no difference.
    """
    tests = []
    for comparison in compare_results(probe, results[REAL], results[CONTROL]) if CONTROL in results else ():
        test = _test(probe, benchmark, comparison, control)
        # That a model can tell two corpora apart is the very finding `recognises`, and no fault of the control.
        tests.append(replace(test, unmatched=unmatched if test.finding == "memorised" else None))
    by_voice: dict[str | None, dict[str, Comparison]] = defaultdict(dict)
    for condition in (name for name in results if name not in (REAL, CONTROL)):
        for comparison in compare_results(probe, results[REAL], results[condition]):
            by_voice[comparison.about][condition] = comparison
    for about, own in by_voice.items():
        sets = next(iter(own.values())).voices
        possible = (names for names in sets if all(name in own or is_left_out(name, about) for name in names))
        if voices := [name for name in next(possible, ()) if not is_left_out(name, about)]:
            test = _weakest([_test(probe, benchmark, own[voice], voice) for voice in voices])
            tests.append(replace(test, against="another voice", finding="recognises"))
    return tests


def needless_tests(
    probe: AnyProbe, benchmark: str, real: Result[Any], is_left_out: Callable[[str, str | None], bool]
) -> list[Test]:
    """The contrasts with a voice whose outcome is plain without it. They count for a verdict as if they had run."""
    tests = []
    for comparison in (each for each in compare_results(probe, real, real) if not may_differ_by_voice(each)):
        if all(is_left_out(name, comparison.about) for name in comparison.voices[0]):
            unheard = comparison._replace(contrast=Contrast(untestable=TOO_SELDOM))
            test = _test(probe, benchmark, unheard, comparison.voices[0][0])
            tests.append(replace(test, against="another voice", finding="recognises"))
    return tests
