"""Intervals and tests for all probes. Targets of one speaker are not independent, so speakers are the unit."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from harness.data.clips import Clip
from harness.stats import special

Floats = NDArray[np.float64]

Outcome = tuple[Hashable, float]  # a cluster, and whether it is a hit
TAIL = 0.025
# Few speakers, or few hits, cannot show how alike one speaker's targets are. This much is assumed until they can.
_ASSUMED_CORRELATION = 0.1
_SPEAKERS_TO_TELL = 6


class Rate(msgspec.Struct, kw_only=True):
    rate: float | None
    k: int
    n: int
    ci: list[float] | None
    clusters: int = 0


@dataclass(frozen=True)
class Clustering:
    unit: str  # "speaker", "clip", or "speaker, else clip"
    of: dict[str, str]  # each clip's cluster


def cluster_clips(clips: Sequence[Clip]) -> Clustering:
    """By speaker; by clip where the speaker is unknown, or is the only one."""
    if len({clip.speaker for clip in clips} - {None}) < 2:
        return Clustering("clip", {clip.id: f"clip {clip.root}" for clip in clips})
    unit = "speaker" if all(clip.speaker for clip in clips) else "speaker, else clip"
    return Clustering(
        unit, {clip.id: f"speaker {clip.speaker}" if clip.speaker else f"clip {clip.root}" for clip in clips}
    )


def unknown_speakers(dataset: str) -> str:
    taken = "so its clips are taken to be by different people. If they are not, every contrast is too sure."
    return f"{dataset} names no speakers, {taken}"


def totals(clusters: Iterable[Hashable], *columns: Sequence[float]) -> list[Floats]:
    """Each column summed per cluster."""
    numbers: dict[Hashable, int] = {}
    index = np.fromiter((numbers.setdefault(cluster, len(numbers)) for cluster in clusters), np.int64)
    return [np.bincount(index, np.asarray(column, np.float64), len(numbers)).astype(np.float64) for column in columns]


def jackknife_variance(left_out: Floats) -> float:
    """From the estimates with each cluster left out in turn. A little above the textbook's, as speakers' rates are skewed."""
    return float(np.square(left_out - left_out.mean()).sum() * (len(left_out) + 1) / len(left_out))


def design_effect(hits: Floats, sizes: Floats) -> float:
    """The variance of the clustered rate, over that of as many independent targets."""
    n, rate = sizes.sum(), hits.sum() / sizes.sum()
    if len(sizes) < 2:
        return float(n)
    informative = min(int(np.count_nonzero(hits)), int(np.count_nonzero(sizes - hits > 1e-9)))
    correlation = _ASSUMED_CORRELATION * min(1.0, _SPEAKERS_TO_TELL / max(1, informative))
    assumed = 1 + max(0.0, np.square(sizes).sum() / n - 1) * correlation
    if not informative:
        return float(assumed)
    return float(max(assumed, jackknife_variance((hits.sum() - hits) / (n - sizes)) / (rate * (1 - rate) / n)))


def effective_size(hits: Floats, sizes: Floats) -> float:
    """The effective sample size, less an allowance for having few clusters to tell by."""
    n = sizes.sum()
    allowance = (special.stdtrit(max(n - 1, 1), TAIL) / special.stdtrit(max(len(sizes) - 1, 1), TAIL)) ** 2
    return float(n / design_effect(hits, sizes) * min(1.0, allowance))


def rate_interval(hits: Floats, sizes: Floats, tail: float = TAIL) -> list[float]:
    """Korn and Graubard's interval: Clopper and Pearson's, on the effective number of targets."""
    n = effective_size(hits, sizes)
    k = n * (hits.sum() / sizes.sum())
    low = special.betaincinv(k, n - k + 1, tail) if hits.sum() else 0.0
    high = special.betaincinv(k + 1, n - k, 1 - tail) if hits.sum() < sizes.sum() - 1e-9 else 1.0
    return [float(low), float(high)]


def _hits_and_sizes(outcomes: Sequence[Outcome]) -> list[Floats]:
    return totals((cluster for cluster, _ in outcomes), [hit for _, hit in outcomes], [1] * len(outcomes))


def rate(outcomes: Iterable[Outcome]) -> Rate:
    if not (pairs := list(outcomes)):
        return Rate(rate=None, k=0, n=0, ci=None)
    hits, sizes = _hits_and_sizes(pairs)
    k = int(hits.sum())
    return Rate(rate=k / len(pairs), k=k, n=len(pairs), ci=rate_interval(hits, sizes), clusters=len(sizes))


def degrees_of_freedom(sizes: Floats) -> float:
    """Kish's effective number of clusters, less one."""
    return float(max(1.0, sizes.sum() ** 2 / np.square(sizes).sum() - 1))


def mean_interval(sums: Floats, sizes: Floats, least_variance: float = 0.0) -> list[float] | None:
    """A 95% interval for a pooled mean, from totals per cluster."""
    if np.count_nonzero(sizes) < 2:
        return None
    mean = sums.sum() / sizes.sum()
    variance = max(jackknife_variance((sums.sum() - sums) / (sizes.sum() - sizes)), least_variance)
    reach = float(special.stdtrit(degrees_of_freedom(sizes), 1 - TAIL) * np.sqrt(variance))
    return [float(mean - reach), float(mean + reach)]


def ratio_interval(errors: Floats, sizes: Floats) -> list[float] | None:
    """For pooled errors over pooled words. The errors may be differences."""
    # Never narrower than if errors fell independently, which also keeps it honest at zero errors.
    return mean_interval(errors, sizes, (abs(errors).sum() + 1) / max(1.0, sizes.sum()) ** 2)


def error_rate_interval(errors: Floats, sizes: Floats) -> list[float] | None:
    """`ratio_interval` on a log scale, since a few bad speakers skew an error rate upward."""
    interval, ratio = ratio_interval(errors, sizes), errors.sum() / max(1.0, sizes.sum())
    if interval is None or not ratio:
        return interval and [0.0, 2 * interval[1]]
    factor = np.exp(min((interval[1] - ratio) / ratio, 3.0))
    return [float(ratio / factor), float(max(ratio * factor, interval[1]))]


def weakest_rate(strata: Sequence[Sequence[Sequence[Outcome]]]) -> Rate:
    """In each stratum, the smaller of two rates; over the strata, their mean, weighted by the rarer side's count."""
    if not strata:
        return rate(())
    weights = np.array([min(map(len, sides)) for sides in strata], np.float64)
    weights /= weights.sum()
    weakest: list[tuple[Hashable, float, float]] = []
    bias = 0.0
    for weight, sides in zip(weights, strata, strict=True):
        clustered = [_hits_and_sizes(side) for side in sides]
        rates = np.array([hits.sum() / sizes.sum() for hits, sizes in clustered])
        weaker = sides[int(rates.argmin())]
        weakest += [(cluster, hit, weight / len(weaker)) for cluster, hit in weaker]
        # The smaller of two noisy rates is too small on average, the more so the closer they may truly be.
        effective = np.array([sizes.sum() / design_effect(hits, sizes) for hits, sizes in clustered])
        eased = (rates * effective + 1) / (effective + 2)
        spread = np.sqrt((eased * (1 - eased) / effective).sum())
        apart = max(0.0, abs(rates[0] - rates[1]) / spread - 1)
        bias += weight * spread * (np.exp(-(apart**2) / 2) / np.sqrt(2 * np.pi) - apart * special.ndtr(-apart))
    clusters, outcomes, shares = zip(*weakest, strict=True)
    scaled = np.array(shares) / np.square(shares).sum()  # so that they add up to the effective number of targets
    hits, sizes = totals(clusters, list(scaled * outcomes), list(scaled))
    low, high = rate_interval(hits, sizes)
    estimate = float(hits.sum() / sizes.sum())
    interval = [low, min(1.0, float(high + bias))]
    return Rate(rate=estimate, k=int(sum(outcomes)), n=len(outcomes), ci=interval, clusters=len(sizes))
