"""CMU Sphinx's US English acoustic model, read from the pocketsphinx wheel and scored with NumPy.

pocketsphinx's own decoder cannot leave out words, absorb unwritten speech or score a word
against free speech, so only its model is used here.
"""

import functools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness.audio.samples import SPEECH_RATE, Samples
from harness.text.lexicon import model_folder
from perturb.alignment.viterbi import compiled, quantize

FRAME_SECONDS = 0.01
INSIDE, BEGIN, END, ALONE = range(4)  # a phone's place in its word, as the model numbers them

_WINDOW, _HOP, _FFT = 410, 160, 512
_STREAMS, _CEPSTRA, BANDS = 3, 13, 25
_WARP_KNEE = 4500  # Hz; above it the warp eases off, to stay within the spectrum
_LEAST_BANDS, _DEAD = 17, 3e-3  # a band so far below its lower neighbours holds no speech
_NOISE_ALLOWANCE, _LEAST_GAIN = 1.5, 0.05
_CLEAR = 300  # in most bands, clean speech has at least so many times the energy of its pauses
_DENSITY_FLOOR = -10.0  # below the frame's best; bounds what one odd frame can cost
_BLOCK_FRAMES = 64  # keeps the Gaussians' densities in the processor's cache


@functools.cache
def _mel_filters(warp: float) -> Samples:
    """A `warp` above 1 is for a shorter vocal tract, such as a child's, whose resonances are higher."""
    low, high = 2595 * np.log10(1 + np.array([130, 6800]) / 700)
    hertz = 700 * (10 ** (np.linspace(low, high, BANDS + 2) / 2595) - 1)
    hertz = np.interp(hertz, [0, _WARP_KNEE, 6800], [0, _WARP_KNEE * warp, min(6800 * warp, 7900)])
    edges, bins = np.round(hertz * _FFT / SPEECH_RATE), np.arange(_FFT // 2 + 1)[:, None]
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((bins - left) / (centre - left), (right - bins) / (right - centre))
    return np.asarray(np.maximum(triangles, 0) * 2 / (right - left), dtype=np.float32)


@functools.cache
def _to_cepstra() -> Samples:
    """Bands × cepstra."""
    order = np.arange(_CEPSTRA)
    cosines = np.cos(np.pi * order * (np.arange(BANDS)[:, None] + 0.5) / BANDS) * np.sqrt(np.where(order, 2, 1) / BANDS)
    return np.asarray(cosines * (1 + 11 * np.sin(np.pi * order / 22)))


def mel_energies(speech: Samples, warps: Sequence[float] = (1.0,)) -> list[Samples]:
    """For each warp, frames × 25 bands. Frame t is centred on the stretch from t to t + 1 hundredths of a second."""
    emphasized = np.append(speech[:1], speech[1:] - np.float32(0.97) * speech[:-1])
    padded = np.pad(emphasized, ((_WINDOW - _HOP) // 2, _WINDOW))
    frames = sliding_window_view(padded, _WINDOW)[::_HOP][: max(1, len(speech) // _HOP)]
    window = np.hamming(_WINDOW).astype(np.float32)
    filters = np.hstack([_mel_filters(warp) for warp in warps])
    blocks = (np.fft.rfft(frames[start : start + 256] * window, _FFT) for start in range(0, len(frames), 256))
    return np.hsplit(np.concatenate([(block.real**2 + block.imag**2) @ filters for block in blocks]), len(warps))


def live_bands(energies: Samples) -> int:
    """How many of the lowest bands carry speech. A telephone line leaves nothing above 3.4 or 4 kHz."""
    peaks = np.quantile(energies, 0.98, axis=0)
    for count in range(_LEAST_BANDS, BANDS - 2):
        if peaks[count + 1 :].max() < _DEAD * np.median(peaks[count - 8 : count - 2]):
            return count
    return BANDS


def is_noisy(energies: Samples) -> bool:
    quiet, loud = np.quantile(energies, [0.1, 0.95], axis=0)
    return bool(np.mean(loud < _CLEAR * quiet) > 0.5)


def _without_noise(energies: Samples) -> Samples:
    """Each band is turned down by the share of it that is steady noise."""
    smooth = np.apply_along_axis(np.convolve, 0, np.pad(energies, ((2, 2), (0, 0)), "edge"), np.ones(5) / 5, "valid")
    noise = np.quantile(smooth, 0.1, axis=0) * _NOISE_ALLOWANCE
    return np.asarray(energies * np.maximum(1 - noise / np.maximum(smooth, 1e-20), _LEAST_GAIN))


def features(energies: Samples, bands: int = BANDS, *, denoise: bool = False) -> Samples:
    """Frames × 3 streams × 13: cepstra less their mean, and their first and second differences."""
    energies = _without_noise(energies) if denoise else energies
    level = energies.sum(axis=1)
    loud = np.quantile(level, 0.95)
    # The model never heard digital silence, so a faint floor stands in for room noise.
    floor = np.maximum(energies[level >= loud].mean(axis=0) * 1e-6, 1e-20)
    floor = floor * np.random.default_rng(0).gamma(4, 0.25, energies.shape)
    cepstra = np.log(energies + floor)[:, :bands] @ _to_cepstra()[:bands]
    # Long pauses would drag the mean away from the speech.
    near_speech = np.convolve(level >= loud * 3e-3, np.ones(41))[20:-20] > 0
    cepstra = np.pad(cepstra - cepstra[near_speech].mean(axis=0), ((3, 3), (0, 0)), mode="edge")
    delta = cepstra[4:] - cepstra[:-4]
    return np.stack([cepstra[3:-3], delta[1:-1], delta[2:] - delta[:-2]], axis=1).astype(np.float32)


def _parameters(path: Path, header_integers: int) -> Samples:
    data = path.read_bytes()
    start = data.index(b"endhdr\n") + len(b"endhdr\n") + 4 + 4 * header_integers
    return np.frombuffer(data, "<f4", int(np.frombuffer(data, "<i4", 1, start - 4)[0]), start)


class AcousticModel:
    """Triphones of three states. Each state (senone) mixes its base phone's 128 Gaussians per stream."""

    def __init__(self) -> None:
        folder = model_folder() / "en-us"
        self._read_definition((folder / "mdef").read_bytes())
        shape = (len(self.phones), _STREAMS, -1, _CEPSTRA)
        self._means = means = _parameters(folder / "means", 7).reshape(shape).swapaxes(0, 1)
        self._variances = _parameters(folder / "variances", 7).reshape(shape).swapaxes(0, 1)
        size = _STREAMS * means.shape[2] * len(self.phone_of)
        mixtures = np.frombuffer((folder / "sendump").read_bytes()[-size:], np.uint8)
        weights = mixtures.reshape(_STREAMS, -1, len(self.phone_of))
        self._weights = (1.0001 ** (-1024.0 * np.arange(256))).astype(np.float32)[weights.swapaxes(1, 2).copy()]
        counts = _parameters(folder / "transition_matrices", 4).reshape(len(self.phones), 3, 4)
        stay = counts[:, range(3), range(3)] / counts.sum(axis=2)
        self.stay: list[list[float]] = np.log(stay).tolist()
        self.leave: list[list[float]] = np.log(1 - stay).tolist()

    def _read_definition(self, data: bytes) -> None:
        position = 12 + int.from_bytes(data[8:12], "little")
        header = np.frombuffer(data, "<i4", 10, position).tolist()
        bases, total, _, _, senones, _, sequences, _, tree, self.silence = header
        names = data[position + 40 : position + 1000].split(b"\0")[:bases]
        self.phones = {name.decode(): index for index, name in enumerate(names)}
        position += 40 + -(-sum(len(name) + 1 for name in names) // 4) * 4 + 8 * tree
        table = np.frombuffer(data, [("sequence", "<i4"), ("matrix", "<i4"), ("context", "u1", 4)], total, position)
        self._sequences = np.frombuffer(data, "<i2", 3 * sequences, position + 12 * total + 4).reshape(-1, 3)
        self._triphones = np.full((4, bases, bases, bases), -1, np.int32)
        self._triphones[tuple(table["context"][bases:].T)] = table["sequence"][bases:]
        self._monophones = table["sequence"][:bases]
        self.phone_of = np.zeros(senones, np.int64)
        self.phone_of[self._sequences[table["sequence"]]] = table["matrix"][:, None]
        self.third_of = np.zeros(senones, np.int64)  # which of its phone's three states a senone is
        self.third_of[self._sequences] = range(3)
        self._context_free = self._sequences[self._monophones]

    @functools.cache  # noqa: B019 (the one instance lives as long as the process)
    def senones(self, place: int, phone: int, left: int, right: int) -> tuple[int, ...]:
        known = [found for found in self._triphones[[place, *range(4)], phone, left, right] if found >= 0]
        return tuple(self._sequences[known[0] if known else self._monophones[phone]].tolist())

    @functools.cache  # noqa: B019
    def _gaussians(self, bands: int) -> Samples:
        """Against [x², x, 1] these give each Gaussian's log density, for speech that has only the lowest bands."""
        means, variances = self._means, self._variances
        if bands < BANDS:
            narrowing = (np.linalg.pinv(_to_cepstra())[:, :bands] @ _to_cepstra()[:bands]).astype(np.float32)
            means, variances = means @ narrowing, variances @ np.square(narrowing)
        precisions = 1 / np.maximum(variances, 1e-4)
        constant = 0.5 * (np.log(precisions) - means**2 * precisions).sum(axis=-1, keepdims=True)
        gaussians = np.concatenate([-0.5 * precisions, means * precisions, constant], axis=-1)
        gaussians[self._variances.min(axis=-1) < 1e-3] = [0] * 2 * _CEPSTRA + [-1e4]  # collapsed in training
        return np.ascontiguousarray(gaussians)

    def score(self, frames: Samples, senones: Samples, bands: int = BANDS) -> Samples:
        """Frames × senones: log-likelihood ratios against each frame's best context-free state, quantized."""
        wanted = np.concatenate([senones, self._context_free.ravel()])
        order = np.argsort(self.phone_of[wanted], kind="stable")
        edges = np.searchsorted(self.phone_of[wanted][order], np.arange(len(self.phones) + 1)).tolist()
        weights, position = self._weights.take(wanted[order], axis=1), np.argsort(order)
        gaussians = self._gaussians(bands)
        scores = np.empty((len(frames), len(senones)), np.int8)
        # Whole blocks, so that the views on these arrays are made once.
        values, mixed = _block(_STREAMS, gaussians.shape[-1]), _block(_STREAMS, len(wanted))
        by_phone = _block(*gaussians.shape[1:3])  # a small product for each phone is twice as fast as one for all
        density = by_phone.reshape(-1, _BLOCK_FRAMES)
        codebooks = list(zip(by_phone, map(slice, edges, edges[1:]), strict=True))
        mixtures = [
            [(weights[stream, rows], codebook, mixed[stream, rows]) for codebook, rows in codebooks]
            for stream in range(_STREAMS)
        ]
        for start in range(0, len(frames), _BLOCK_FRAMES):
            block = frames[start : start + _BLOCK_FRAMES].transpose(1, 2, 0)
            count = block.shape[2]
            values[:, :_CEPSTRA, :count], values[:, _CEPSTRA:-1, :count] = block**2, block
            for stream in range(_STREAMS):
                np.matmul(gaussians[stream], values[stream], by_phone)
                compiled(_relative_densities)(density, density[0].copy())
                for mixture in mixtures[stream]:
                    np.dot(*mixture)
            joint = (mixed[0] * mixed[1] * mixed[2])[position]
            ratios = joint[: len(senones)] / joint[len(senones) :].max(axis=0)
            scores[start : start + count] = quantize(np.log(ratios, out=ratios)).T[:count]
        return scores


def _block(*shape: int) -> Samples:
    """Ones, for each frame of a block. They begin on a cache line, which NumPy does not see to."""
    ones = np.ones(math.prod(shape) * _BLOCK_FRAMES + 16, np.float32)
    return ones[-ones.ctypes.data % 64 // 4 :][: len(ones) - 16].reshape(*shape, _BLOCK_FRAMES)


def _relative_densities(logs: Samples, best: Samples) -> None:
    """In place, for Gaussians × frames: densities against each frame's best, times a constant.

    NumPy needs four passes for this, which take as long as all the rest of the scoring.
    """
    floor, one = np.float32(_DENSITY_FLOOR), np.float32(1)
    for row in range(len(logs)):
        for frame in range(_BLOCK_FRAMES):
            best[frame] = logs[row, frame] if logs[row, frame] > best[frame] else best[frame]
    for row in range(len(logs)):
        for frame in range(_BLOCK_FRAMES):
            x = logs[row, frame] - best[frame]
            # The exponential's series at a 32nd of the value, squared five times, is right to 1 part in 30,000.
            x = (x if x > floor else floor) * np.float32(1 / 32) - np.float32(_DENSITY_FLOOR / 64)
            x = one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
            for _ in range(5):
                x *= x
            logs[row, frame] = x


@functools.cache
def acoustic_model() -> AcousticModel:
    return AcousticModel()
