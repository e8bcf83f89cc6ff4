"""Where in a long text a few seconds of speech are read, by matching phones."""

from typing import Any, NamedTuple

import numpy as np

from harness.audio.samples import Audio, Samples
from perturb.alignment import sphinx
from perturb.alignment.book import Book
from perturb.alignment.viterbi import STEP, compiled

_PROBE_FRAMES = 130  # of 30 ms of speech, pauses left out
_NEARBY_PHONES = 4000
_CLEARLY_BEST = 0.35  # nats per frame over the best other place


class Finder:
    """Looks near the last place first, and through the whole text only when that fails."""

    def __init__(self, book: Book) -> None:
        self.book, self._last = book, 0

    def places(self, audio: Audio) -> list[range]:
        """Stretches of tokens that are read in this audio, in the order of reading. Some may be wrong."""
        model = sphinx.acoustic_model()
        scores = model.score(
            sphinx.features(sphinx.mel_energies(audio.mono())[0]), np.arange(3 * len(model.phones))
        ) * np.float32(STEP)
        scores = scores.reshape(len(scores), -1, 3).max(axis=2)
        sound = np.delete(scores, [model.silence, model.phones["+NSN+"]], axis=1).max(axis=1)
        scores = scores[np.convolve(sound - scores[:, model.silence], np.ones(9))[4:-4] > 0]
        scores = scores[: len(scores) // 3 * 3].reshape(-1, 3, scores.shape[1]).mean(axis=1)
        if len(scores) < _PROBE_FRAMES // 4 or not len(self.book.phones):
            return []
        places = []
        for probe in np.array_split(scores, max(1, round(len(scores) / _PROBE_FRAMES))):
            found = self._best(probe, max(0, self._last - _NEARBY_PHONES), self._last + _NEARBY_PHONES)
            if found.lead < _CLEARLY_BEST and len(self.book.phones) > _NEARBY_PHONES:
                found = self._best(probe, 0, len(self.book.phones))
            if found.lead >= _CLEARLY_BEST / 4:
                self._last = found.end if found.lead >= _CLEARLY_BEST / 2 else self._last
                places.append(range(self.book.token_of[found.start], self.book.token_of[found.end] + 1))
        return places

    def _best(self, probe: Samples, first: int, last: int) -> "_Match":
        phones, match = self.book.phones[first:last], compiled(_match)
        totals = match(probe, phones)
        end = int(totals.argmax())
        near = slice(max(0, end - len(probe)), end + len(probe))
        rival = np.delete(totals, near).max(initial=totals[end] - len(probe))
        backward = match(probe[::-1].copy(), phones[near.start : end + 1][::-1].copy())
        return _Match(first + end - int(backward.argmax()), first + end, float(totals[end] - rival) / len(probe))


class _Match(NamedTuple):
    start: int
    end: int
    lead: float


def _match(probe: Samples, phones: Samples) -> Any:
    """For each phone of the text, the best score of a reading of `probe` that ends there."""
    before, now = np.zeros(len(phones) + 2, np.float32), np.zeros(len(phones) + 2, np.float32)
    for frame in range(len(probe)):
        row = probe[frame]
        for index in range(len(phones)):
            best = max(before[index + 2] - np.float32(0.3), before[index + 1], before[index] - np.float32(4))
            now[index + 2] = row[phones[index]] + best
        now[:2] = -1e6
        before, now = now, before
    return before[2:]
