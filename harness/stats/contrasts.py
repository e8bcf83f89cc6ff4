"""Differences between two rates, clustered by speaker and stratified; their tests, power and correction."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from harness.stats import special
from harness.stats.intervals import TAIL, Floats, degrees_of_freedom, jackknife_variance, totals

ALPHA, POWER = 0.05, 0.8
LEAST_SPEAKERS = 3  # fewer cannot show how much speakers differ
_MOST_ASSUMED_CORRELATION, _ASSUMED_CORRELATION_SCALE = 0.3, 5  # 0.2 for five speakers, 0.05 for ten


class Trial(NamedTuple):
    """One chance for a model to show a behaviour."""

    cluster: Hashable
    hit: float  # true or false, unless it is a measurement
    stratum: Hashable = None
    key: tuple[Hashable, ...] = ()  # the same target has the same key in every variant; its origin comes first
    weight: float = 1.0  # scales its stratum's weight; of a measurement, its own
    speaker: str | None = None


class Contrast(msgspec.Struct, kw_only=True):
    """The first side minus the second, with a 95% interval and a one-sided p. The lists have a value for each side."""

    difference: float | None = None
    ci: list[float] | None = None
    p: float | None = None
    untestable: str | None = None  # why there is no p
    paired: bool = False
    discordant: int | None = None  # of the pairs, those whose two trials differ
    rates: list[float] = []  # adjusted to one mix of strata
    k: list[int] = []
    n: list[int] = []
    clusters: int = 0
    strata: int = 0
    effective_n: list[float] = []  # Kish's effective sample size, over the design effect
    freedom: float = 0.0
    standard_error: float | None = None  # of a contrast of means
    allowance: float = 0.0  # what was taken off the difference in the model's favour
    unmatched: str | None = None  # how its control differs from the benchmark
    unconfirmed: bool = False  # nobody has confirmed its targets
    uneven_losses: list[float] | None = None  # the shares of targets lost, where p allows for them


def _tally(sides: Sequence[Sequence[Trial]]) -> tuple[Floats, Floats, Floats]:
    """Hits and sizes, each clusters × strata × sides, of the strata that both sides have; and each stratum's weight."""
    shared = {trial.stratum for trial in sides[0]} & {trial.stratum for trial in sides[1]}
    clusters: dict[Hashable, int] = {}
    strata: dict[Hashable, int] = {}
    cells = [
        (
            clusters.setdefault(trial.cluster, len(clusters)),
            strata.setdefault(trial.stratum, len(strata)),
            side,
            trial.hit,
        )
        for side, trials in enumerate(sides)
        for trial in trials
        if trial.stratum in shared
    ]
    hits, sizes = np.zeros((2, len(clusters), len(strata), 2))
    *place, hit = np.array(cells, np.int64).reshape(-1, 4).T
    np.add.at(hits, tuple(place), hit)
    np.add.at(sizes, tuple(place), 1)
    scales = np.ones(len(strata))
    for trial in (trial for trials in sides for trial in trials if trial.weight < 1 and trial.stratum in shared):
        scales[strata[trial.stratum]] = min(scales[strata[trial.stratum]], trial.weight)
    return hits, sizes, scales


def _weights(sizes: Floats, scales: Floats) -> Floats:
    """Mantel and Haenszel's, per stratum."""
    weights = scales * sizes.prod(axis=-1) / np.maximum(sizes.sum(axis=-1), 1)
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12))


def _rates(hits: Floats, sizes: Floats, scales: Floats) -> Floats:
    """Each side's rate, with the same mix of strata."""
    return np.asarray((_weights(sizes, scales)[..., None] * hits / np.maximum(sizes, 1)).sum(axis=-2))


def _mostly_shared(shared: int, *sizes: int) -> bool:
    """Two sets that merely share a few clips are better compared whole."""
    return shared > 0 and 2 * shared >= min(sizes)


def speakers_as_clusters(first: Sequence[Trial], second: Sequence[Trial]) -> list[list[Trial]]:
    """A dataset's only speaker is clustered by clip. Against other speakers, that speaker is one cluster after all."""
    if len({trial.speaker for trial in (*first, *second)}) == 1:
        return [list(first), list(second)]
    return [
        [trial._replace(cluster=f"speaker {trial.speaker}") if trial.speaker else trial for trial in side]
        for side in (first, second)
    ]


def too_few_speakers(counts: Sequence[int]) -> str | None:
    if min(counts) >= LEAST_SPEAKERS:
        return None
    side = "the benchmark" if counts[0] < counts[1] else "the control"
    return (
        f"the targets of {side} come from {'one speaker' if min(counts) == 1 else 'two speakers'}, and it takes"
        f" {LEAST_SPEAKERS} to tell a speaker's ways from a model's"
    )


def _correlation(hits: Floats, sizes: Floats) -> float:
    """How alike one cluster's trials are, by the method of moments. Few clusters cannot show it, so some is assumed."""
    rates = hits.sum(axis=0) / sizes.sum(axis=0)
    variances = rates * (1 - rates)
    residuals = (hits - sizes * rates).sum(axis=1)
    squares = (hits * (1 - rates) ** 2 + (sizes - hits) * rates**2).sum()
    pairs = np.square((sizes * np.sqrt(variances)).sum(axis=1)).sum() - (sizes * variances).sum()
    per_side = sizes.sum(axis=1)
    kish_clusters = float((np.square(per_side.sum(axis=0)) / np.square(per_side).sum(axis=0)).min())
    measured = (np.square(residuals).sum() - squares) / pairs if pairs > 1e-9 else 0.0
    return float(min(1.0, max(measured, min(_MOST_ASSUMED_CORRELATION, _ASSUMED_CORRELATION_SCALE / kish_clusters**2))))


def contrast(first: Sequence[Trial], second: Sequence[Trial]) -> Contrast | None:
    """None if nothing is comparable. Where both sides hold the same targets, only those count, in pairs."""
    keys = ({trial.key for trial in first} & {trial.key for trial in second}) - {()}
    paired = _mostly_shared(len(keys), *(len({trial.key for trial in side}) for side in (first, second)))
    if paired:
        cluster_of = {trial.key: trial.cluster for trial in first}
        first, second = (
            [Trial(cluster_of[t.key], t.hit, None, t.key) for t in side if t.key in keys] for side in (first, second)
        )
    else:
        first, second = speakers_as_clusters(first, second)
    hits, sizes, scales = _tally((first, second))
    if not sizes.size:
        return None
    all_hits, all_sizes = hits.sum(axis=0), sizes.sum(axis=0)
    rates = _rates(all_hits, all_sizes, scales)
    difference = float(rates[0] - rates[1])
    k, n = (each.sum(axis=0).astype(int).tolist() for each in (all_hits, all_sizes))
    result = Contrast(difference=difference, paired=paired, rates=rates.tolist(), k=k, n=n)
    result.clusters, result.strata = sizes.shape[:2]
    if reason := too_few_speakers((sizes.sum(axis=1) > 0).sum(axis=0).tolist()):
        return replace(result, untestable=reason)
    left_out = _rates(all_hits - hits, all_sizes - sizes, scales)
    measured = jackknife_variance(left_out[:, 0] - left_out[:, 1])

    # What each trial weighs in the difference gives each side's effective size, and the degrees of freedom.
    weight = _weights(all_sizes, scales)[:, None] / all_sizes
    shares = (weight * sizes).sum(axis=1)
    leverage = np.square(shares).sum(axis=1)
    freedom = max(1.0, leverage.sum() ** 2 / np.square(leverage).sum() - 1)
    independent = (np.square(weight) * all_sizes).sum(axis=0)
    if paired:
        other = {trial.key: trial.hit for trial in second}
        result.discordant = sum(trial.hit != other[trial.key] for trial in first)
        least = floor_for_interval = (result.discordant + 1) / len(first) ** 2
        effective = 1 / independent
    else:
        # With few hits or few speakers, the clusters may all agree by chance. A model of them sets the least variance.
        correlation, shared = _correlation(hits, sizes), np.square(shares[:, 0] - shares[:, 1]).sum()
        between = np.square(shares).sum(axis=0)
        effective = 1 / (independent + correlation * np.maximum(0, between * shared / between.sum() - independent))
        pooled = (rates @ effective + 0.5) / (effective.sum() + 1)
        eased = (rates * effective + 1) / (effective + 2)
        least = pooled * (1 - pooled) * (1 / effective).sum()
        floor_for_interval = (eased * (1 - eased) / effective).sum()
    reach = float(special.stdtrit(freedom, 1 - TAIL) * np.sqrt(max(measured, floor_for_interval)))
    result.ci = [max(-1.0, difference - reach), min(1.0, difference + reach)]
    result.p = float(special.stdtr(freedom, -difference / np.sqrt(max(measured, least))))
    result.effective_n, result.freedom = (effective / max(1.0, measured / floor_for_interval)).tolist(), float(freedom)
    return result


def detectable_difference(result: Contrast, alpha: float) -> float | None:
    """The smallest excess over the control that the test at `alpha` finds 80% of the time."""
    if result.standard_error:
        return round(result.standard_error * float(special.stdtrit(result.freedom, [1 - alpha, POWER]).sum()), 3)
    base, (n, control_n) = result.rates[1], result.effective_n
    excess = np.arange(0.005, 1 - base + 1e-9, 0.005)
    rate = base + excess
    pooled = (rate * n + base * control_n) / (n + control_n)
    spread = np.sqrt(rate * (1 - rate) / n + base * (1 - base) / control_n)
    assumed = np.maximum(spread, np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / control_n)))
    needed = special.stdtrit(result.freedom, 1 - alpha) * assumed + special.stdtrit(result.freedom, POWER) * spread
    enough = excess[excess >= needed]
    return round(float(enough[0]), 3) if len(enough) else None


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p, corrected for their number."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in corrected]


def _pooled_variance(*sides: tuple[Floats, Floats]) -> float:
    """Of the difference, if both sides' speakers spread alike. A side with few may lack the outliers by chance."""
    squares, freedom, shares = 0.0, 0, 0.0
    for sums, sizes in sides:
        means = sums[sizes > 0] / sizes[sizes > 0]
        weights = sizes[sizes > 0] / sizes.sum()
        squares += len(means) * float(weights @ np.square(means - weights @ means))
        freedom += len(means) - 1
        shares += float(weights @ weights)
    return squares / freedom * shares


def mean_contrast(first: Sequence[Trial], second: Sequence[Trial], *, least_variance: float = 0.0) -> Contrast | None:
    """`contrast` for measurements, which stand in each trial's `hit`."""
    others = {trial.key: trial.hit for trial in second}
    pairs = [trial for trial in first if trial.key in others]
    paired = _mostly_shared(len(pairs), len(first), len(second))
    if paired:
        rows = [(trial.cluster, trial.hit, 1.0, others[trial.key], 1.0) for trial in pairs]
    elif first and second:
        first, second = speakers_as_clusters(first, second)
        rows = [(t.cluster, t.weight * t.hit, t.weight, 0, 0) for t in first]
        rows += [(t.cluster, 0, 0, t.weight * t.hit, t.weight) for t in second]
    else:
        return None
    clusters, *columns = zip(*rows, strict=True)
    sums, sizes, other_sums, other_sizes = totals(clusters, *columns)
    difference = float(sums.sum() / sizes.sum() - other_sums.sum() / other_sizes.sum())
    result = Contrast(difference=difference, paired=paired, n=[len(pairs)] * 2 if paired else [len(first), len(second)])
    if reason := too_few_speakers([int(np.count_nonzero(each)) for each in (sizes, other_sizes)]):
        return replace(result, untestable=reason)
    left_out = (sums.sum() - sums) / (sizes.sum() - sizes) - (other_sums.sum() - other_sums) / (
        other_sizes.sum() - other_sizes
    )
    least = 0.0 if paired else _pooled_variance((sums, sizes), (other_sums, other_sizes))
    error = float(np.sqrt(max(jackknife_variance(left_out), least, least_variance, np.finfo(float).tiny)))
    freedom = min(degrees_of_freedom(sizes), degrees_of_freedom(other_sizes))
    reach = float(special.stdtrit(freedom, 1 - TAIL) * error)
    p = float(special.stdtr(freedom, -difference / error))
    return replace(result, ci=[difference - reach, difference + reach], p=p, freedom=freedom, standard_error=error)
