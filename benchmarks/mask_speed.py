"""mask-numbers against WhisperX as whole processes, and what a clip costs that fails. Name parts to run only those."""

import sys
import time
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

from uv import find_uv_bin

from benchmarks.common import DEV_CLEAN, PERTURB, SPEECH, scratch, timed
from harness.audio.samples import read_audio
from harness.data.clips import Clip
from harness.data.datasets import load_dataset
from harness.errors import Skip
from harness.files import write_json
from harness.text.numbers import find_numbers
from perturb.alignment.hmm import HmmAligner
from perturb.perturbations.mask.choosing import number_targets
from perturb.perturbations.mask.masker import mask_clip

WHISPERX = [find_uv_bin(), "run", "--script", Path(__file__).with_name("whisperx_peer.py")]
RACED = (DEV_CLEAN.with_name("train-clean-5"), SPEECH / "speechocean")


def with_numbers(data: Path) -> list[Clip]:
    return [clip for clip in load_dataset(data).clips if find_numbers(clip.text, named=False)]


def race(data: Path) -> None:
    clips, compiled = with_numbers(data), str(scratch())
    first, later = (
        timed(*PERTURB, "mask-numbers", data, "-o", scratch(), NUMBA_CACHE_DIR=compiled) for _ in ("first", "later")
    )
    print(f"{data.name}, {len(clips)} clips: mask-numbers {first} with compiling, {later} without", flush=True)
    write_json(listing := scratch() / "clips.json", [(clip.audio, clip.text) for clip in clips])
    theirs = timed(*WHISPERX, listing)
    ratios = f"{theirs.seconds / first.seconds:.1f}× and {theirs.seconds / later.seconds:.1f}×"
    print(f"  WhisperX {theirs}: {ratios}", flush=True)


def cost(clip: Clip) -> tuple[bool, float, float]:
    """Whether it is masked, the seconds that this takes, and its own."""
    audio, began = read_audio(clip), time.perf_counter()
    try:
        masked = bool(mask_clip(HmmAligner(), audio, clip, number_targets(clip, bare_one=False), "silence", 0))
    except Skip:
        masked = False
    return masked, time.perf_counter() - began, audio.duration


def failures(data: Path, most: int = 30) -> None:
    """A wrong text is that of the clip with the next longer one, so that it cannot be refused for its length."""
    clips = sorted(with_numbers(data), key=lambda clip: len(clip.text))
    cost(clips[0])  # loads the model
    pairs = list(pairwise(clips))[:: len(clips) // most + 1]
    right = [cost(clip) for clip, _ in pairs]
    wrong = [cost(replace(clip, text=other.text)) for clip, other in pairs]
    for (text, costs), masked in product((("right", right), ("wrong", wrong)), (True, False)):
        if group := [each[1:] for each in costs if each[0] == masked]:
            spent, heard = map(sum, zip(*group, strict=True))
            each = f"{1000 * spent / len(group):.0f} ms a clip, {1000 * spent / heard:.0f} ms a second of audio"
            print(
                f"{data.name}, {text} text, {'masked' if masked else 'skipped'}: {len(group)} clips, {each}", flush=True
            )


if __name__ == "__main__":
    wanted = sys.argv[1:] or [*(data.name for data in RACED), "failures"]
    print(f"--help: {min(timed(*PERTURB, '--help').seconds for _ in range(3)):.2f} s")
    if raced := [data for data in RACED if data.name in wanted]:
        write_json(nothing := scratch() / "clips.json", [])
        timed(*WHISPERX, nothing)  # installs it
    for data in raced:
        race(data)
    for data in (*RACED, SPEECH / "phone-prompts") if "failures" in wanted else ():
        failures(data)
