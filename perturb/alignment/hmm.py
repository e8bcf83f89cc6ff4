"""The default aligner: triphone HMMs, whose state changes fall on the edges of words."""

from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from harness.audio.samples import Audio, Samples
from harness.data.clips import Clip
from harness.files import Row
from harness.text.lexicon import pronunciations
from perturb.alignment import sphinx
from perturb.alignment.forced import Unsure, force_align
from perturb.alignment.lattice import Costs, Lattice
from perturb.alignment.result import Alignment, Rivals
from perturb.alignment.triphones import triphone_graph
from perturb.alignment.viterbi import Graph

# Mean scores per frame, against the best context-free state.
UNWRITTEN_SCORE = -3.5
UNWRITTEN_BELOW_WORDS = 3.0
DOUBTFUL_SCORE = -3.0

_COSTS = Costs(missing_word=20, unwritten=25, unwritten_frames=6, rival=30, later_reading=3)

_GOOD_FIT = 0.9  # clean read speech has about 0.95, and needs no adapting
_WARPS = (1.0, 1.12, 1.25)  # each is tried only if the one before has helped
_HOPELESS = 0.15  # a wrong text's merit is about 0. Only noise brings a right one this low
_MISSING_WORD_PENALTY = 0.5  # off the fit, if every word were missing
_MOST_PATIENCE = 3.0
_LEAST_ADAPTED_FIT, _MOST_MISSING = 0.53, 0.34
_CLEAN_FIT, _DOUBT_RANGE, _NARROW_DOUBT = 0.94, 0.08, 0.6


class Adaptation(NamedTuple):
    warp: float = 1.0
    denoise: bool = False
    patience: float = 1.0  # above 1, common accents are allowed for, and a word must be so much more clearly missing


def _missing_share(alignment: Alignment) -> float:
    words = zip(alignment.expected, alignment.times, strict=True)
    return sum(expected and not time.heard for expected, time in words) / len(alignment.times)


def _merit(alignment: Alignment) -> float:
    return alignment.fit - _MISSING_WORD_PENALTY * _missing_share(alignment)


@dataclass(frozen=True)
class HmmAligner:
    margin: float = 0.035
    threads: int = 0
    checks_text: bool = True
    loose: bool = False

    def describe(self) -> Row:
        return {"name": "hmm", "model": f"pocketsphinx {version('pocketsphinx')} en-us"}

    def align(self, audio: Audio, clip: Clip, rivals: Rivals) -> Alignment:
        if self.loose:
            heard = HmmHeard(Sound(audio), clip.lang)
            against = partial(force_align, heard, clip.reference(), clip.lang, loose=True)
            return replace(against(rivals), again=against)
        attempts = _Attempts(Sound(audio), clip)
        return replace(attempts.best(rivals, give_up=True), again=attempts.best)


class _Attempts:
    """One clip's alignments under each adaptation. Rivals make a search slow, so most are made without."""

    def __init__(self, sound: "Sound", clip: Clip) -> None:
        self._sound, self._clip = sound, clip
        self._without_rivals: dict[Adaptation, Alignment] = {}

    def best(self, rivals: Rivals, *, give_up: bool = False) -> Alignment:
        """Adapted to the speaker and the noise, where the model fits them poorly.

        To `give_up` is to look for no rivals where the text does not match.
        """
        if plain := self._good_as_it_is(rivals):
            return plain
        if not (adaptation := self._adaptation()):
            plain = self._align(Adaptation(), {})
            return plain if give_up and not plain.matches else self._align(Adaptation(), rivals)
        alignment = self._align(adaptation, rivals)
        doubt = min(1.0, max(0.0, _CLEAN_FIT - alignment.typical_score) / _DOUBT_RANGE)
        is_narrow = self._sound.bands(adaptation.warp) < sphinx.BANDS
        return replace(alignment, doubt=max(doubt, _NARROW_DOUBT if is_narrow else 0.0))

    def _good_as_it_is(self, rivals: Rivals) -> Alignment | None:
        if self._sound.bands() < sphinx.BANDS:
            return None
        try:
            plain = self._align(Adaptation(), rivals, wide=not rivals)
        except Unsure:
            if _merit(self._align(Adaptation(), {})) < _GOOD_FIT:
                return None
            plain = self._align(Adaptation(), rivals)
        return plain if _merit(plain) >= _GOOD_FIT and not plain.rivals else None

    def _align(self, adaptation: Adaptation, rivals: Rivals, *, wide: bool = True) -> Alignment:
        if not rivals and adaptation in self._without_rivals:
            return self._without_rivals[adaptation]
        heard = HmmHeard(self._sound, self._clip.lang, adaptation)
        alignment = force_align(heard, self._clip.reference(), self._clip.lang, rivals, wide=wide)
        if not alignment.rivals:
            self._without_rivals.setdefault(adaptation, alignment)
        return alignment

    def _adaptation(self) -> Adaptation | None:
        """Chosen without rivals, which would lend a wrong text their fit. None where the text seems wrong."""

        def merit(adaptation: Adaptation) -> float:
            return _merit(self._align(adaptation, {}))

        chosen = Adaptation()
        if merit(chosen) > _HOPELESS or self._sound.is_noisy():
            chosen = max(chosen, Adaptation(denoise=True), key=merit)
        for warp in _WARPS[1:]:
            if merit(chosen) <= _HOPELESS or merit(warped := chosen._replace(warp=warp)) <= merit(chosen):
                break
            chosen = warped
        best = self._align(chosen, {})
        is_poor = self._clip.lang == "en" and best.fit < _LEAST_ADAPTED_FIT
        if is_poor or not best.matches or _missing_share(best) > _MOST_MISSING:
            return None  # with so many tries, a wrong text may fit this well by chance
        # Where every word fits poorly, it takes more to show that one is missing or another is spoken.
        return chosen._replace(patience=min(_MOST_PATIENCE, max(1.0, (1 - best.typical_score) / (1 - _GOOD_FIT))))


class Sound:
    """A clip's spectra, and the scores that have been worked out from them."""

    def __init__(self, audio: Audio) -> None:
        self.duration = audio.duration
        self._energies = dict(zip(_WARPS, sphinx.mel_energies(audio.mono(), _WARPS), strict=True))
        self.frames = len(self._energies[1.0])
        self._bands: dict[float, int] = {}
        self._scored: dict[tuple[float, bool], tuple[Samples, Samples]] = {}  # senones in order, and their scores

    def bands(self, warp: float = 1.0) -> int:
        if warp not in self._bands:
            self._bands[warp] = sphinx.live_bands(self._energies[warp])
        return self._bands[warp]

    def is_noisy(self) -> bool:
        return sphinx.is_noisy(self._energies[1.0])

    def scores(self, senones: Samples, warp: float, denoise: bool) -> Samples:
        known, scores = self._scored.get((warp, denoise), (senones[:0], None))
        if scores is not None and np.isin(senones, known).all():
            return scores.take(known.searchsorted(senones), axis=1)
        features = sphinx.features(self._energies[warp], self.bands(warp), denoise=denoise)
        scores = sphinx.acoustic_model().score(features, senones, self.bands(warp))
        self._scored[warp, denoise] = senones, scores
        return scores


class HmmHeard:
    frame_seconds = sphinx.FRAME_SECONDS

    def __init__(self, sound: Sound, language: str, adaptation: Adaptation = Adaptation()) -> None:  # noqa: B008
        self._sound, self._language, self._adaptation = sound, language, adaptation
        self.duration, self.costs = sound.duration, _COSTS.scaled(adaptation.patience)

    def speakable(self, word: str) -> bool:
        return bool(pronunciations(word, self._language))

    def scores(self, columns: Samples) -> Samples:
        return self._sound.scores(columns, self._adaptation.warp, self._adaptation.denoise)

    def unwritten_scores(self, path_scores: Samples | None) -> Samples:
        score = UNWRITTEN_SCORE
        if path_scores is not None and len(path_scores):
            score = min(score, float(path_scores.mean()) - UNWRITTEN_BELOW_WORDS)
        return np.full(self._sound.frames, score, np.float32)

    def confidence(self, path_scores: Samples) -> float:
        return float(1 / (1 + np.exp(DOUBTFUL_SCORE - path_scores.mean())))

    def graph(self, lattice: Lattice) -> Graph:
        return triphone_graph(lattice, self._language, accented=self._adaptation.patience > 1)
