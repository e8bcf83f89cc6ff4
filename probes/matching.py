"""Is a control like its benchmark? Classifiers that never see a model try to tell the two apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from harness.audio.channel_traits import channel_traits
from harness.audio.samples import Audio, read_audio
from harness.data.clips import Clip
from harness.data.sampling import spread_over_speakers
from harness.errors import Skip
from harness.execution.runner import run
from harness.execution.workers import MODEL_THREADS, Workers
from harness.limits import LONGEST_SCORED_CLIP
from harness.stats.intervals import Floats, cluster_clips
from harness.text.tokens import token_keys

MOST_CLIPS = 500  # of each side
_FOLDS = 5
_TELLING_AUC, _CERTAIN_AUC, _CHANCE_Z = 0.75, 0.95, 2.33
_LEAST_OVERLAP = 0.25  # see `Match.overlap`
_COMMONEST_WORDS = 300  # rarer ones tell the topic, in which any two books differ


class Match(msgspec.Struct, kw_only=True):
    """An AUC of 0.5 is a guess, and 1 is certainty."""

    auc: dict[str, float] = {}  # by length, words and channel
    differs_in: list[str] = []
    overlap: float | None = None  # the share of the smaller side that the weights keep
    unmatched: str | None = None  # why no weighting makes the two alike


@dataclass(frozen=True)
class Matched:
    match: Match
    weights: dict[tuple[object, ...], float] = field(default_factory=dict)

    def weight_of(self, clip: Clip) -> float:
        """0 for a clip that was not drawn."""
        return self.weights.get(_identity(clip), 0.0)


def _identity(clip: Clip) -> tuple[object, ...]:
    return clip.id, clip.audio, clip.offset  # two datasets may share ids


def _channel(clip: Clip) -> list[float]:
    """Without what was masked, whose fill would pass for the noise floor and hide the real one."""
    audio = read_audio(clip, max_seconds=LONGEST_SCORED_CLIP)
    times, kept = np.arange(len(audio.samples)) / audio.rate, np.ones(len(audio.samples), bool)
    for mask in clip.masks:
        if mask.start is not None and mask.end is not None:
            kept &= (times < mask.start) | (times >= mask.end)
    if not kept.any():
        raise Skip("all of it is masked")
    return channel_traits(audio if kept.all() else Audio(audio.samples[kept], audio.rate))


def _classifier(strength: float) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=strength, max_iter=500)


def _standardized(traits: Floats) -> Floats:
    return np.asarray((traits - traits.mean(axis=0)) / np.maximum(traits.std(axis=0), 1e-6))


def _held_out_scores(traits: Floats, is_control: NDArray[np.bool_], folds: Floats) -> Floats:
    """Log-odds of the control, each from a classifier that has not met the clip's speaker."""
    scores = np.zeros(len(traits))
    for held_out in (folds == fold for fold in np.unique(folds)):
        classifier = _classifier(0.1).set_params(class_weight="balanced")
        scores[held_out] = classifier.fit(traits[~held_out], is_control[~held_out]).decision_function(traits[held_out])
    return scores


def _overlap_weights(traits: Floats, is_control: NDArray[np.bool_]) -> Floats:
    """Li, Morgan and Zaslavsky's: each clip weighs its chance of being on the other side, which balances the traits."""
    traits = _standardized(traits)
    chance = _classifier(10).set_params(class_weight="balanced").fit(traits, is_control).predict_proba(traits)[:, 1]
    return np.asarray(np.where(is_control, 1 - chance, chance))


def _word_rates(texts: list[list[str]]) -> Floats:
    common = [word for word, _ in Counter(word for text in texts for word in text).most_common(_COMMONEST_WORDS)]
    counts = [Counter(text) for text in texts]
    rates = np.sqrt([[each[word] / each.total() for word in common] for each in counts])
    letters = [np.mean([len(word) for word in text]) for text in texts]
    return np.asarray(np.column_stack([10 * rates, _standardized(np.array(letters))]))


def _telling_auc(speakers: Sequence[int]) -> float:
    """Few speakers differ by chance, and a classifier must do better than that."""
    chance = np.sqrt((sum(speakers) + 1) / (12 * speakers[0] * speakers[1]))
    return float(np.clip(0.5 + _CHANCE_Z * chance, _TELLING_AUC, _CERTAIN_AUC))


def matchable(clips: Sequence[Clip]) -> list[Clip]:
    """Those of one side that get a weight."""
    short = [clip for clip in clips if token_keys(clip.text or "") and (clip.duration or 0) <= LONGEST_SCORED_CLIP]
    return spread_over_speakers(short, MOST_CLIPS)


def match_control(
    benchmark: Sequence[Clip], control: Sequence[Clip], jobs: int | None = None, *, or_duration: bool = False
) -> Matched:
    """Length and words can be reweighted. A channel cannot: it belongs to the corpus, and a model may be at home in it.

    With `or_duration`, the length of clips that cannot be heard is that in seconds as well as in words.
    """
    from sklearn.metrics import roc_auc_score

    sides = [matchable(benchmark), matchable(control)]
    audible = {_identity(clip): clip for side in sides for clip in side if clip.audio}
    workers = Workers(jobs, threads=MODEL_THREADS)
    heard = run(
        _channel, audible, returns=list[float], key=Clip.state, label="check the control", workers=workers
    ).values
    if has_audio := all(any(_identity(clip) in heard for clip in side) for side in sides):
        sides = [[clip for clip in side if _identity(clip) in heard] for side in sides]
    clusters = [list(map(cluster_clips(side).of.get, (clip.id for clip in side))) for side in sides]
    numbers = [{name: index for index, name in enumerate(dict.fromkeys(side))} for side in clusters]
    clips = [*sides[0], *sides[1]]
    if min(map(len, numbers)) < 2:
        unchecked = Match(unmatched="too few clips could be compared")
        return Matched(unchecked, dict.fromkeys(map(_identity, clips), 1.0))
    count = min(_FOLDS, *map(len, numbers))
    folds = np.array([own[name] % count for own, side in zip(numbers, clusters, strict=True) for name in side])
    is_control = np.arange(len(clips)) >= len(sides[0])
    texts = [token_keys(clip.reference()) for clip in clips]
    length = np.log([[len(text)] for text in texts])
    if or_duration and not has_audio and all(clip.duration for clip in clips):
        length = np.column_stack([length, np.log([clip.duration or 1 for clip in clips])])
    traits = {"length": _standardized(length), "words": _word_rates(texts)}
    if has_audio:
        traits["channel"] = _standardized(np.array([heard[_identity(clip)] for clip in clips]))
    scores = {name: _held_out_scores(each, is_control, folds) for name, each in traits.items()}

    # Length shows in the words and the sound too, so those are judged among clips of like length.
    weights, telling = _overlap_weights(length, is_control), _telling_auc([len(each) for each in numbers])
    match = Match()
    for name, own in scores.items():
        match.auc[name] = float(roc_auc_score(is_control, own, sample_weight=None if name == "length" else weights))
    match.differs_in = [name for name, auc in match.auc.items() if auc >= telling]
    if "words" in match.differs_in:
        weights = _overlap_weights(np.column_stack([length, scores["words"]]), is_control)
    match.overlap = 2 * min(float(weights[is_control == side].mean()) for side in (False, True))
    if "channel" in match.differs_in or match.overlap < _LEAST_OVERLAP:
        how = " and ".join(f"{name} (AUC {match.auc[name]:.2f})" for name in match.differs_in or ["length"])
        match.unmatched = f"the control can be told from the benchmark by its {how}"
    return Matched(match, dict(zip(map(_identity, clips), weights.tolist(), strict=True)))
