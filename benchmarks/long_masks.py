"""Memory, word times and masks on one recording of half an hour, against the clips that it is joined from."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
import soundfile

from benchmarks.common import DEV_CLEAN, PERTURB, rows, saved, scratch, share, timed
from benchmarks.word_times import leak_summary, leaks, pocketsphinx_times
from harness.audio.samples import SPEECH_RATE, read_audio
from harness.data.clips import Clip
from harness.data.datasets import load_dataset
from harness.limits import MAX_ALIGN_SECONDS


def made(label: str, command: str, data, *options: object):
    output = scratch() / ("words.jsonl" if command == "align" else "out")
    print(f"{label}, {command}: {timed(*PERTURB, command, data, '-o', output, '--jobs', 1, *options)}", flush=True)
    return output


def measure(label: str, data, truths):
    aligned = rows(made(label, "align", data))
    pairs = [pair for row in aligned for pair in zip(row["words"], truths[row["id"]], strict=True)]
    errors = np.abs([(word["start"] - start, word["end"] - end) for word, (_, start, end) in pairs])
    print(f"  edges differ by {1000 * errors.mean():.1f} ms; both within 50 ms: {share(list(errors.max(1) <= 0.0501))}")
    masked = made(label, "mask-numbers", data)
    print(f"  {leak_summary(leaks(rows(masked / 'manifest.jsonl'), truths))}", flush=True)
    return masked


if __name__ == "__main__":
    truths = pocketsphinx_times()
    clips = [
        clip for clip in load_dataset(DEV_CLEAN).timed_clips if len(truths.get(clip.id, ())) == len(clip.text.split())
    ]
    ends = accumulate(clip.duration for clip in clips)
    clips = [clip for clip, end in zip(clips, ends, strict=True) if end <= MAX_ALIGN_SECONDS]
    truths["long"] = []
    with soundfile.SoundFile(path := scratch() / "long.flac", "w", SPEECH_RATE, 1) as file:
        for clip in clips:
            clock = file.frames / SPEECH_RATE
            truths["long"] += [(word, clock + start, clock + end) for word, start, end in truths[clip.id]]
            file.write(read_audio(clip).mono())
    print(f"{len(clips)} clips by {len({clip.speaker for clip in clips})} speakers, {file.frames / SPEECH_RATE:.0f} s")
    measure("Clips", saved(clips), truths)
    # A full stop keeps one clip's last number apart from the next one's first.
    long = Clip("long", ". ".join(clip.text for clip in clips), str(path), language="en")
    masked = measure("Joined", saved([long]), truths)
    made("Joined", "trim", masked)
    made("Joined", "splice", saved([long]), "--donor", saved([replace(long, id="donor")]))
    made("Joined", "mask-entities", saved([long]), "--position", "last", "--fill", "noise")
