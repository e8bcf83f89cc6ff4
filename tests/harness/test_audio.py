import io

import numpy as np
import pytest
import soundfile

from harness.audio.samples import Audio, encode, read_audio
from harness.data.clips import Clip
from harness.data.steps import ChannelStep, DonorPiece, MaskStep, SpliceStep
from harness.errors import Skip
from perturb.perturbations.channel import Channel
from perturb.perturbations.mask.masker import apply_mask
from perturb.perturbations.splice import Splicer
from tests.support import tone


@pytest.mark.parametrize(
    ("name", "subtype"),
    [("a.wav", "PCM_16"), ("a.wav", "PCM_24"), ("a.wav", "PCM_32"), ("a.wav", "FLOAT"), ("a.flac", None),
     ("a.mp3", None), ("a.ogg", "VORBIS"), ("a.ogg", "OPUS")],
)  # fmt: skip
def test_every_format_is_read_and_kept_exactly(tmp_path, name, subtype):
    audio = read_audio(Clip("a", "", str(tone(tmp_path / name, subtype=subtype))))
    assert audio.duration == pytest.approx(1, abs=0.1)
    assert np.array_equal(soundfile.read(io.BytesIO(encode(audio)[0]), always_2d=True)[0], audio.samples)


def test_segments(tmp_path):
    path = str(tone(tmp_path / "a.flac", seconds=3))
    whole = read_audio(Clip("a", "", path)).samples
    assert np.array_equal(read_audio(Clip("a", "", path, offset=1, duration=0.5)).samples, whole[16_000:24_000])
    assert read_audio(Clip("a", "", path, offset=2, duration=1.005)).duration == 1
    with pytest.raises(Skip, match="past the end"):
        read_audio(Clip("a", "", path, offset=2, duration=2))
    with pytest.raises(Skip, match="limit of 2 s"):
        read_audio(Clip("a", "", path), max_seconds=2)


def test_a_broken_m4a_is_skipped(tmp_path):
    (tmp_path / "a.m4a").write_bytes(b"\0\0\0 ftypM4A " * 9)
    with pytest.raises(Skip, match="corrupt"):
        read_audio(Clip("a", "", str(tmp_path / "a.m4a")))


VOICE, OTHER = np.random.default_rng(0).normal(0, 0.1, (2, 16_000)).astype(np.float32)


def channels(*each):
    return Audio(np.stack(each, axis=1), 16_000)


def likeness(heard, said):
    return np.corrcoef(heard, said)[0, 1]


@pytest.mark.parametrize(
    "each",
    [(VOICE, -VOICE), (VOICE, 0.2 * OTHER - 0.8 * VOICE), (VOICE + 0.3, 0.3 - VOICE), (VOICE, -VOICE, -VOICE, VOICE)],
)
def test_opposite_channels_do_not_cancel(each):
    audio = channels(*each)
    assert not audio.mix_is_plain_mean
    assert likeness(audio.mono(), VOICE) > 0.99 and audio.mono().std() > 0.08


@pytest.mark.parametrize(
    "each",
    [(VOICE,), (VOICE, VOICE), (VOICE, OTHER), (VOICE, 0 * VOICE), (0 * VOICE, 0 * VOICE), (VOICE, OTHER - VOICE / 2)],
)
def test_ordinary_channels_are_their_plain_mean(each):
    audio = channels(*each)
    assert audio.mix_is_plain_mean and np.array_equal(audio.mono(), audio.samples.mean(axis=1))


def test_variants_of_opposite_channels_are_heard(tmp_path):
    audio = channels(VOICE, -VOICE)
    step = SpliceStep("after", 16_000, [DonorPiece("other", "", (0, 16_000), at=0, gain=1)])
    assert likeness(Splicer.replay(audio, step, [channels(OTHER)]).mono(), np.concatenate([VOICE, OTHER])) > 0.99
    masked = apply_mask(audio, MaskStep("noise", [(8000, 16_000)], level=0.1))
    assert likeness(masked.mono()[:8000], VOICE[:8000]) > 0.99
    soundfile.write(tmp_path / "a.wav", audio.samples, audio.rate)
    channel = Channel(ChannelStep(snr=0, noise="white", seed=0))
    _, (noisy,) = channel.apply(Clip("a", "", str(tmp_path / "a.wav")), None)
    assert likeness(noisy.audio.mono(), VOICE) > 0.7


@pytest.mark.parametrize("last", [0.5, 2**-23, 1e-9])
def test_long_audio_is_encoded_and_hashed_whole(last):
    samples = np.zeros((1_100_000, 1), np.float32)
    silence, samples[-1] = Audio(samples, 16_000).sha256(), last
    decoded = soundfile.read(io.BytesIO(encode(Audio(samples, 16_000))[0]), dtype="float32", always_2d=True)[0]
    assert np.array_equal(decoded, samples) and Audio(samples, 16_000).sha256() != silence
