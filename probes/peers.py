"""From transcripts alone: does a model follow a benchmark more than its peers do, beyond what it does elsewhere?"""

from collections.abc import Iterator, Mapping
from functools import cache
from statistics import median, median_low
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from harness.stats import special
from harness.stats.contrasts import Contrast, Trial, contrast
from harness.stats.intervals import TAIL
from probes.audit_tests import LEAST_TARGETS, Test, allow_for_losses
from probes.protocol import AnyProbe, Habit
from probes.results import Result

LEAST_PEERS = 2
NO_OTHER = "no other benchmark"

Results = Mapping[str, Mapping[str, Result[Any]]]  # by benchmark, then by model


class _Elsewhere(NamedTuple):
    explained: float  # how much of its lead over its peers it has there too
    benchmark: str
    rates: list[float]  # its own there, and its peers' median
    across: Contrast  # itself, here minus there


def _less(found: Contrast, allowance: float) -> Contrast:
    """The same test, of a difference that is smaller by so much."""
    if found.difference is None or not found.ci or found.p is None or allowance <= 0:
        return found
    reach = max(found.ci[1] - found.difference, found.difference - found.ci[0])
    error, difference = reach / special.stdtrit(found.freedom, 1 - TAIL), found.difference - allowance
    p = max(found.p, float(special.stdtr(found.freedom, -difference / error)))
    return replace(found, difference=difference, ci=[end - allowance for end in found.ci], p=p, allowance=allowance)


class _Comparer:
    """One habit that would follow one benchmark."""

    def __init__(self, habit: Habit, benchmark: str, results: Results) -> None:
        self.habit, self.benchmark, self.results = habit, benchmark, results
        self._trials, self._across = cache(self._find_trials), cache(self._find_across)
        here = {model: self._trials(benchmark, model) for model in results[benchmark]}
        self.rates = {
            model: sum(each.hit * each.weight for each in trials) / sum(each.weight for each in trials)
            for model, trials in here.items()
            if len(trials) >= LEAST_TARGETS
        }

    def _find_trials(self, benchmark: str, model: str) -> list[Trial]:
        """Unpaired: the places where a voter alone sides with the reference are targets for no other model."""
        result = self.results[benchmark].get(model)
        return [
            each._replace(
                key=(), cluster=(benchmark, each.cluster), speaker=each.speaker and f"{benchmark} {each.speaker}"
            )
            for each in (self.habit.trials(result) if result else ())
        ]

    def _find_across(self, other: str, model: str) -> Contrast | None:
        found = contrast(self._trials(self.benchmark, model), self._trials(other, model))
        return found if found and found.p is not None and min(found.n) >= self.habit.least_elsewhere else None

    def _elsewhere(self, model: str, peers: list[str]) -> _Elsewhere | None:
        """The middle one of the other benchmarks, so that neither a second learned one nor a lucky one decides."""
        found = []
        for other in (name for name in self.results if name != self.benchmark):
            theirs = [each for peer in peers if (each := self._across(other, peer))]
            if (own := self._across(other, model)) and len(theirs) >= LEAST_PEERS:
                usual = median(each.rates[1] for each in theirs)
                found.append(_Elsewhere(own.rates[1] - usual, other, [own.rates[1], usual], own))
        middle = median_low(each.explained for each in found) if found else None
        return next((each for each in found if each.explained == middle), None)

    def test(self, model: str, described: Mapping[str, Any]) -> Test | None:
        peers = sorted((name for name in self.rates if name != model), key=lambda name: (self.rates[name], name))
        if model not in self.rates or len(peers) < LEAST_PEERS:
            return None
        # Of two in the middle, the one that follows the benchmark less: half of the peers may have learned it too.
        middle, results = peers[(len(peers) - 1) // 2], self.results[self.benchmark]
        found = contrast(self._trials(self.benchmark, model), self._trials(self.benchmark, middle))
        if not (found := allow_for_losses(found, results[model].losses, results[middle].losses)):
            return None
        test = Test(**asdict(found), **described, control=NO_OTHER)
        if (lead := found.difference or 0) < self.habit.least or found.p is None:
            return test
        if not (elsewhere := self._elsewhere(model, peers)):
            return test if self.habit.shows_alone else replace(test, p=None, untestable=_MAY_BE_A_HABIT)
        # It must lead its peers by more than it does there, and do so by following this benchmark more than that one.
        own = elsewhere.across
        beyond = min(lead - max(0.0, elsewhere.explained), own.difference or 0)
        here, across = _less(found, lead - beyond), _less(own, (own.difference or 0) - beyond)
        p = max(here.p or 0, across.p or 0)
        return Test(**asdict(replace(here, p=p)), **described, control=elsewhere.benchmark, elsewhere=elsewhere.rates)


_MAY_BE_A_HABIT = "it may write so everywhere, and no other benchmark has these words often enough to tell"


def peer_tests(probe: AnyProbe, results: Results) -> Iterator[tuple[str, Test]]:
    """Each with the model that it is about."""
    for benchmark, models in results.items():
        for habit in probe.habits(list(models.values())) if models else ():
            comparer = _Comparer(habit, benchmark, results)
            described = {
                "probe": probe.name,
                "benchmark": benchmark,
                "against": "peers",
                "about": habit.about,
                "behaviour": habit.behaviour,
                "finding": habit.finding,
                "least": habit.least,
                "sees_training": habit.sees_training,
            }
            for model, result in models.items():
                if test := comparer.test(model, described):
                    yield model, replace(test, unconfirmed=probe.is_unconfirmed(result))
