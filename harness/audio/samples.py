"""Decoding, lossless encoding and hashing of audio."""

import hashlib
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from harness.audio.containers import ContainerFile, container_of
from harness.errors import Skip
from harness.limits import MAX_CLIP_SECONDS

Samples = NDArray[Any]

SPEECH_RATE = 16_000
_OVERRUN_SECONDS = 0.1  # a segment may end this far past its file, from rounding
_FLAC_CHANNELS = 8
_CANCELLED = 0.25  # the power of the channels' sum over the sum of their powers: 1 if unrelated, 0 if opposite
_BLOCK_FRAMES = 1 << 20
_PHASE_FRAMES = 1 << 18  # spread over the clip, they are plenty to compare channels by


class Stored(Protocol):
    """Where a clip's audio is."""

    audio: str | None
    offset: float | None
    duration: float | None
    audio_channel: int | None
    unreadable: str | None


@dataclass(frozen=True)
class Audio:
    samples: Samples  # frames × channels, floating point, full scale 1
    rate: int

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def frame(self, seconds: float) -> int:
        return min(len(self.samples), max(0, round(seconds * self.rate)))

    def between(self, start: float, end: float) -> "Audio":
        return Audio(self.samples[self.frame(start) : self.frame(end)], self.rate)

    @cached_property
    def polarity(self) -> Samples:
        """1 for each channel, or -1 for one that is in opposite phase and would cancel the speech in a mix."""
        signs = np.ones(self.samples.shape[1], self.samples.dtype)
        if len(signs) > 1 and len(self.samples) > 1:
            covariance = np.cov(self.samples[:: len(self.samples) // _PHASE_FRAMES + 1].T)
            if covariance.sum() < _CANCELLED * covariance.trace():
                signs[covariance[covariance.diagonal().argmax()] < 0] = -1
        return np.asarray(signs * signs[0])

    @property
    def mix_is_plain_mean(self) -> bool:
        return bool((self.polarity > 0).all())

    def in_phase(self) -> Samples:
        return self.samples if self.mix_is_plain_mean else self.samples * self.polarity

    def mono(self, rate: int = SPEECH_RATE) -> Samples:
        mixed = self.samples[:, 0] if self.samples.shape[1] == 1 else self.in_phase().mean(axis=1)
        return resample(np.ascontiguousarray(mixed, dtype=np.float32), self.rate, rate)

    def sha256(self) -> str:
        """Of the decoded samples, so that the container and its tags make no difference."""
        digest = hashlib.sha256(f"{self.rate} {self.samples.shape[1]} ".encode())
        for block in blocks(self.samples):
            digest.update(np.add(block, 0.0, dtype="<f4", order="C").data)  # adding 0 turns -0 into 0
        return digest.hexdigest()

    def quantized(self) -> "Audio":
        """As 16-bit audio, turned down where it would clip. For audio that is new anyway."""
        peak = max(float(self.samples.max()) * 32768 / 32767, -float(self.samples.min()), 1.0)
        return Audio(
            (np.round(self.samples * (32768 / peak)).clip(-32768, 32767) / 32768).astype(np.float32), self.rate
        )


def blocks(samples: Samples) -> Iterator[Samples]:
    """For work on long audio that would otherwise copy the whole."""
    return (samples[start : start + _BLOCK_FRAMES] for start in range(0, len(samples), _BLOCK_FRAMES))


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def cut_in_pauses(speech: Samples, seconds: float) -> list[Samples]:
    """Pieces of at most that length, each ending at the quietest tenth of a second in its last third."""
    pieces: list[Samples] = []
    longest, tenth = int(seconds * SPEECH_RATE), SPEECH_RATE // 10
    while len(speech) > longest:
        first = longest - longest // 3 // tenth * tenth
        cut = first + int(np.square(speech[first:longest]).reshape(-1, tenth).sum(axis=1).argmin()) * tenth + tenth // 2
        pieces, speech = [*pieces, speech[:cut]], speech[cut:]
    return [*pieces, speech]


def _is_shortened(path: str) -> bool:
    with open(path, "rb") as file:
        header = file.read(1024)
    return header.startswith(b"NIST_1A") and b"shorten" in header


def open_audio(clip: Stored) -> soundfile.SoundFile | ContainerFile:
    if (path := clip.audio) is None:
        raise Skip(f"no audio: {clip.unreadable or 'the row names no file'}")
    if not os.path.isfile(path):
        raise Skip(f"audio file not found: {path}")
    if not os.path.getsize(path):
        raise Skip(f"audio file is empty: {path}")
    try:
        if container := container_of(path):
            return ContainerFile(path, container)
        return soundfile.SoundFile(path)
    except OSError as error:
        raise Skip(f"audio file cannot be read: {path} ({error.strerror})") from None
    except soundfile.LibsndfileError as error:
        if _is_shortened(path):
            advice = "convert it with sph2pipe -p -f wav FILE out.wav"
            raise Skip(f"SPHERE audio is compressed with shorten; {advice}: {path}") from None
        raise Skip(f"audio file is corrupt or in an unknown format: {path} ({error.error_string})") from None


def read_audio(clip: Stored, *, max_seconds: float = MAX_CLIP_SECONDS) -> Audio:
    """The clip's samples, exactly as stored. A segment is reached by seeking."""
    with open_audio(clip) as file:
        rate, start, count = file.samplerate, 0, file.frames
        if clip.offset is not None:
            start = round(clip.offset * rate)
            count = file.frames - start if clip.duration is None else round(clip.duration * rate)
            if start >= file.frames or start + count > file.frames + _OVERRUN_SECONDS * rate:
                raise Skip(f"the segment ends at {(start + count) / rate:.2f} s, past the end of {clip.audio}")
            count = min(count, file.frames - start)
        if count > max_seconds * rate:
            raise Skip(f"{count / rate:.0f} s of audio is past the limit of {max_seconds:.0f} s for one clip")
        try:
            if start:
                file.seek(start)
            samples = file.read(count, "float64" if file.subtype in ("PCM_32", "DOUBLE") else "float32", True)
        except soundfile.LibsndfileError as error:
            raise Skip(f"audio file is corrupt: {clip.audio} ({error.error_string})") from None
        if len(samples) < count and file.format != "MP3":  # an MP3's length is only an estimate
            raise Skip(f"audio file is cut short: {clip.audio}")
    if not len(samples):
        raise Skip(f"audio file holds no samples: {clip.audio}")
    if not all(np.isfinite(block).all() for block in blocks(samples)):
        raise Skip(f"audio holds NaN or infinite samples: {clip.audio}")
    if clip.audio_channel is not None:
        if clip.audio_channel >= samples.shape[1]:
            raise Skip(f"{clip.audio} has no channel {clip.audio_channel}")
        samples = samples[:, clip.audio_channel : clip.audio_channel + 1]
    return Audio(samples, rate)


def clip_duration(clip: Stored) -> float | None:
    """From the row, else from the file's header; None where neither tells."""
    if clip.duration is not None:
        return clip.duration
    try:
        with open_audio(clip) as file:
            return float(max(0.0, file.frames / file.samplerate - (clip.offset or 0.0)))
    except Skip:
        return None


def encode(audio: Audio, comment: str | None = None) -> tuple[bytes, str]:
    """The bytes and suffix of a file that decodes to exactly these samples: FLAC if it can hold them, else WAV."""
    samples = audio.samples
    container, subtype = "WAV", "FLOAT" if samples.dtype == np.float32 else "DOUBLE"
    if samples.shape[1] <= _FLAC_CHANNELS and samples.min() >= -1 and samples.max() < 1:
        for bits in (16, 24):
            scaled = (block * 2 ** (bits - 1) for block in blocks(samples))
            if all(np.array_equal(block, np.rint(block)) for block in scaled):
                container, subtype = "FLAC", f"PCM_{bits}"
                break
    buffer = io.BytesIO()
    with soundfile.SoundFile(buffer, "w", audio.rate, samples.shape[1], subtype, format=container) as file:
        if comment:
            file.comment = comment
        for block in blocks(samples):
            file.write((block * 2**31).astype(np.int32) if container == "FLAC" else block)
    data = buffer.getbuffer()
    if container == "WAV" and (peak := bytes(data[:4096]).find(b"PEAK")) >= 0:
        data[peak + 12 : peak + 16] = bytes(4)  # libsndfile stamps the time here
    return bytes(data), f".{container.lower()}"
