"""Differences between two rates, clustered by speaker and stratified; their tests, power and correction."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from harness.files import Row
from harness.stats import TAIL, Floats, jackknife_variance, totals

ALPHA, POWER = 0.05, 0.8


class Trial(NamedTuple):
    """One chance for a model to show a behaviour."""

    cluster: Hashable
    hit: bool
    stratum: Hashable = None
    key: tuple[Hashable, ...] = ()  # the same target has the same key in every variant; its origin comes first
    weight: float = 1.0  # scales its stratum's say


def _tally(sides: Sequence[Sequence[Trial]]) -> tuple[Floats, Floats, Floats]:
    """Hits and sizes, each clusters × strata × sides, of the strata that both sides have; and each stratum's say."""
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
    say = np.ones(len(strata))
    for trial in (trial for trials in sides for trial in trials if trial.weight < 1 and trial.stratum in shared):
        say[strata[trial.stratum]] = min(say[strata[trial.stratum]], trial.weight)
    return hits, sizes, say


def _weights(sizes: Floats, say: Floats) -> Floats:
    """Mantel and Haenszel's, per stratum."""
    weights = say * sizes.prod(axis=-1) / np.maximum(sizes.sum(axis=-1), 1)
    return np.asarray(weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12))


def _rates(hits: Floats, sizes: Floats, say: Floats) -> Floats:
    """Each side's rate, with the same mix of strata."""
    return np.asarray((_weights(sizes, say)[..., None] * hits / np.maximum(sizes, 1)).sum(axis=-2))


def _mostly_shared(shared: int, *sizes: int) -> bool:
    """Two sets that merely share a few clips are better compared whole."""
    return shared > 0 and 2 * shared >= min(sizes)


def contrast(first: Sequence[Trial], second: Sequence[Trial]) -> Row | None:
    """The first rate minus the second, with a 95% interval and a one-sided p. None if nothing is comparable.

    Where both hold the same targets, only those count, in pairs.
    """
    keys = ({trial.key for trial in first} & {trial.key for trial in second}) - {()}
    paired = _mostly_shared(len(keys), *(len({trial.key for trial in side}) for side in (first, second)))
    if paired:
        cluster_of = {trial.key: trial.cluster for trial in first}
        first, second = (
            [Trial(cluster_of[t.key], t.hit, None, t.key) for t in side if t.key in keys] for side in (first, second)
        )
    hits, sizes, say = _tally((first, second))
    if not sizes.size or (sizes.sum(axis=1) > 0).sum(axis=0).min() < 2:
        return None
    all_hits, all_sizes = hits.sum(axis=0), sizes.sum(axis=0)
    rates = _rates(all_hits, all_sizes, say)
    left_out = _rates(all_hits - hits, all_sizes - sizes, say)
    measured = jackknife_variance(left_out[:, 0] - left_out[:, 1])
    # What each trial weighs in the difference gives each side's worth in independent trials, and the freedom.
    weight = _weights(all_sizes, say)[:, None] / all_sizes
    worth = 1 / (np.square(weight) * all_sizes).sum(axis=0)
    leverage = np.square((weight * sizes).sum(axis=1)).sum(axis=1)
    freedom = max(1.0, leverage.sum() ** 2 / np.square(leverage).sum() - 1)
    if paired:
        other = {trial.key: trial.hit for trial in second}
        least = (sum(trial.hit != other[trial.key] for trial in first) + 1) / len(first) ** 2
        floor_for_interval = least
    else:
        # With few hits, the clusters may all agree by chance. Independent trials set the least that can be claimed.
        pooled = (rates @ worth + 0.5) / (worth.sum() + 1)
        eased = (rates * worth + 1) / (worth + 2)
        least = pooled * (1 - pooled) * (1 / worth).sum()
        floor_for_interval = (eased * (1 - eased) / worth).sum()
    difference = float(rates[0] - rates[1])
    reach = float(special.stdtrit(freedom, 1 - TAIL) * np.sqrt(max(measured, floor_for_interval)))
    return {
        "difference": difference,
        "ci": [max(-1.0, difference - reach), min(1.0, difference + reach)],
        "p": float(special.stdtr(freedom, -difference / np.sqrt(max(measured, least)))),
        "paired": paired,
        "rates": rates.tolist(),
        "k": all_hits.sum(axis=0).astype(int).tolist(),
        "n": all_sizes.sum(axis=0).astype(int).tolist(),
        "clusters": len(sizes),
        "strata": sizes.shape[1],
        "effective_n": (worth / max(1.0, measured / floor_for_interval)).tolist(),
        "freedom": float(freedom),
    }


def detectable_difference(result: Row, alpha: float) -> float | None:
    """The smallest excess over the control's rate that the test at `alpha` finds 80% of the time."""
    base, (n, control_n) = result["rates"][1], result["effective_n"]
    excess = np.arange(0.005, 1 - base + 1e-9, 0.005)
    rate = base + excess
    pooled = (rate * n + base * control_n) / (n + control_n)
    spread = np.sqrt(rate * (1 - rate) / n + base * (1 - base) / control_n)
    assumed = np.maximum(spread, np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / control_n)))
    needed = (
        special.stdtrit(result["freedom"], 1 - alpha) * assumed + special.stdtrit(result["freedom"], POWER) * spread
    )
    enough = excess[excess >= needed]
    return round(float(enough[0]), 3) if len(enough) else None


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p, corrected for their number."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in corrected]


def mean_contrast(
    first: Mapping[Any, tuple[Hashable, float]], second: Mapping[Any, tuple[Hashable, float]]
) -> Row | None:
    """`contrast` for measurements. Each side gives (cluster, value) by target."""
    keys = [key for key in first if key in second]
    paired = _mostly_shared(len(keys), len(first), len(second))
    if paired:
        rows = [(first[key][0], first[key][1], 1, second[key][1], 1) for key in keys]
    else:
        rows = [(cluster, value, 1, 0, 0) for cluster, value in first.values()] + [
            (cluster, 0, 0, value, 1) for cluster, value in second.values()
        ]
    if not rows:
        return None
    clusters, *columns = zip(*rows, strict=True)
    sums, sizes, other_sums, other_sizes = totals(clusters, *columns)
    fewest = min(int(np.count_nonzero(sizes)), int(np.count_nonzero(other_sizes)))
    if fewest < 2:
        return None
    left_out = (sums.sum() - sums) / (sizes.sum() - sizes) - (other_sums.sum() - other_sums) / (
        other_sizes.sum() - other_sizes
    )
    difference = float(sums.sum() / sizes.sum() - other_sums.sum() / other_sizes.sum())
    error = max(float(np.sqrt(jackknife_variance(left_out))), 1e-9)
    reach = float(special.stdtrit(fewest - 1, 1 - TAIL) * error)
    p = float(special.stdtr(fewest - 1, -difference / error))
    return {
        "difference": difference,
        "ci": [difference - reach, difference + reach],
        "p": p,
        "paired": paired,
        "n": [int(sizes.sum()), int(other_sizes.sum())],
    }
