"""Recordings that are aligned and masked a part at a time."""

from dataclasses import replace

import numpy as np
import pytest

from harness.audio.samples import Audio, read_audio
from harness.data.clips import Clip
from harness.errors import Skip
from harness.text.numbers import find_numbers
from harness.text.tokens import tokenize
from perturb.alignment import parts
from perturb.alignment.hmm import HmmAligner
from perturb.perturbations.mask.choosing import number_targets
from perturb.perturbations.mask.masker import mask_clip
from tests.support import TWO_KINDS


@pytest.fixture
def said(shared, clips, monkeypatch):
    """Over half a minute by several speakers, with a number in the last clip only."""
    monkeypatch.setattr(parts, "_WHOLE_SECONDS", 20)
    plain = [clip for clip in clips.values() if 14 <= len(clip.text.split()) <= 20]
    return [*[clip for clip in plain if not find_numbers(clip.text, vague=True)][::7][:6], clips[TWO_KINDS]]


def recording(said, *more):
    audio = Audio(np.concatenate([*more, *(read_audio(clip).samples for clip in said)]), 16_000)
    return audio, Clip("long", " ".join(clip.text for clip in said), language="en")


def masks(audio, clip):
    return mask_clip(HmmAligner(), audio, clip, number_targets(clip, bare_one=False), "silence", 0).clip.masks


def test_parts_hold_everything_and_give_the_mask_of_the_clip_alone(said):
    audio, clip = recording(said)
    found = parts.parts_of(HmmAligner(), audio, clip)
    assert len(found) > 2 and "".join(part.clip.text for part in found) == clip.text
    assert np.array_equal(np.concatenate([part.audio.samples for part in found]), audio.samples)
    (joined,), (alone,) = masks(audio, clip), masks(last := read_audio(said[-1]), said[-1])
    shift = audio.duration - last.duration
    assert (joined.start - shift, joined.end - shift) == pytest.approx((alone.start, alone.end), abs=0.03)


def test_a_long_unspoken_passage_moves_no_other_word(said):
    audio, clip = recording(said)
    right, at = parts.align_in_parts(HmmAligner(), audio, clip), len(tokenize(said[0].text))
    text = clip.text.replace(said[0].text, said[0].text + " PURPLE GIRAFFES JUGGLE" * 70)
    longer = parts.align_in_parts(HmmAligner(), audio, replace(clip, text=text))
    assert longer.tokens == tokenize(text) and not any(time.heard for time in longer.times[at : at + 210])
    starts = [time.start for time in longer.times[:at] + longer.times[at + 210 :]]
    assert starts == pytest.approx([time.start for time in right.times], abs=0.1)


def test_a_number_said_again_in_another_part_is_noticed(said):
    again = read_audio(said[-1]).between(1.6, 3.0).samples
    with pytest.raises(Skip, match="spoken again"):
        masks(*recording(said, again))


def test_too_long_a_stretch_without_a_sure_word_is_refused(said, monkeypatch):
    monkeypatch.setattr(parts, "MAX_UNPLACED_SECONDS", 20)
    audio, clip = recording(said)
    with pytest.raises(Skip, match="could not be aligned with the audio from 0 s"):
        masks(audio, replace(clip, text="we sailed round the island in forty yellow boats"))
