"""Models ranked by their mean error rate over benchmarks, and which of them cannot be told apart."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from harness.stats import special
from harness.stats.contrasts import ALPHA, holm
from harness.stats.intervals import TAIL, Floats, degrees_of_freedom, jackknife_variance


class Errors(NamedTuple):
    """One model on one benchmark, clip by clip. A clip that it lacks has NaN errors."""

    errors: Floats
    words: Floats
    clusters: np.ndarray  # each clip's, as a number

    @property
    def rate(self) -> float:
        return float(np.nansum(self.errors) / self.words[~np.isnan(self.errors)].sum())

    def by_cluster(self, clips: np.ndarray | None = None) -> tuple[Floats, Floats]:
        clips = ~np.isnan(self.errors) if clips is None else clips
        errors, words = (np.bincount(self.clusters[clips], each[clips]).astype(np.float64) for each in self[:2])
        return errors[words + errors > 0], words[words + errors > 0]


class Estimate(NamedTuple):
    value: float
    variance: float
    freedom: float


class Place(NamedTuple):
    rank: int
    group: int
    tied_with: list[str]


def _estimate(first: Errors, second: Errors | None = None) -> Estimate:
    """The first's rate, or by how much it is above the second's on the clips that both have."""
    sides = [first] if second is None else [first, second]
    clips = ~np.isnan(sum(side.errors for side in sides))
    sums = [[np.bincount(first.clusters[clips], each[clips]) for each in side[:2]] for side in sides]
    if np.count_nonzero(used := sums[0][1] > 0) < 2:
        return Estimate(0.0, np.inf, 1.0)
    signed = list(zip((1, -1), sums, strict=False))
    value = sum(sign * errors.sum() / words.sum() for sign, (errors, words) in signed)
    left_out = sum(
        sign * (errors.sum() - errors) / np.maximum(words.sum() - words, 1) for sign, (errors, words) in signed
    )
    # Never surer than if errors fell independently.
    least = (np.abs(sum(sign * errors for sign, (errors, _) in signed)).sum() + 1) / sums[0][1].sum() ** 2
    variance = max(jackknife_variance(np.asarray(left_out)[used]), least)
    return Estimate(float(value), variance, degrees_of_freedom(sums[0][1][used].astype(np.float64)))


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    """Of independent estimates, with Welch and Satterthwaite's degrees of freedom."""
    values, variances, freedoms = np.array(estimates).T
    if np.isinf(variances).any():
        return Estimate(float(values.mean()), np.inf, 1.0)
    freedom = variances.sum() ** 2 / (np.square(variances) / freedoms).sum()
    return Estimate(float(values.mean()), float(variances.sum() / len(values) ** 2), float(freedom))


def mean_rate(benchmarks: Sequence[Errors]) -> float:
    """Each benchmark counts alike, however large."""
    return sum(each.rate for each in benchmarks) / len(benchmarks)


def mean_rate_interval(benchmarks: Sequence[Errors]) -> list[float] | None:
    """For these very benchmarks. On a log scale, since a few bad speakers skew an error rate upward."""
    mean, variance, freedom = _mean([_estimate(each) for each in benchmarks])
    if np.isinf(variance):
        return None
    reach = float(special.stdtrit(freedom, 1 - TAIL) * np.sqrt(variance))
    if not mean:
        return [0.0, 2 * reach]
    factor = float(np.exp(min(reach / mean, 3.0)))
    return [mean / factor, max(mean * factor, mean + reach)]


def rank(models: Mapping[str, Sequence[Errors]]) -> dict[str, Place]:
    """Each pair is tested both ways, with Holm's correction. A group ends before the first model that its best one beats."""
    rates = {name: mean_rate(benchmarks) for name, benchmarks in models.items()}
    order = sorted(rates, key=lambda name: (rates[name], name))
    pairs = list(combinations(order, 2))
    differences = (_mean([*map(_estimate, models[better], models[worse])]) for better, worse in pairs)
    p_values = [2 * special.stdtr(each.freedom, -abs(each.value) / np.sqrt(each.variance)) for each in differences]
    tied = {frozenset(pair) for pair, p in zip(pairs, holm(p_values), strict=True) if p > ALPHA}
    places, group, best = {}, 0, ""
    for name in order:
        if frozenset((best, name)) not in tied:
            group, best = group + 1, name
        position = 1 + sum(rate < rates[name] for rate in rates.values())
        places[name] = Place(position, group, [other for other in order if frozenset((name, other)) in tied])
    return places
