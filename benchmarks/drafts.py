"""The most that a draft could save: Whisper's search, beside one pass of its decoder over a draft that is wholly right."""

import sys

import torch

from benchmarks.common import DEV_CLEAN, seconds
from harness.audio.samples import read_audio
from harness.data.datasets import load_dataset
from harness.execution.model_hub import resolve_model
from harness.recognizers.whisper import WhisperModel
from harness.recognizers.whisper_greedy import greedy_search

if __name__ == "__main__":
    clips = sorted(load_dataset(DEV_CLEAN).timed_clips, key=lambda clip: clip.duration)
    speeches = [read_audio(clip).mono() for clip in clips[len(clips) // 2 :][:16]]  # one batch of usual length
    for name in sys.argv[1:] or ["openai/whisper-base"]:
        whisper, heard, written = WhisperModel(resolve_model(name), "cpu"), [], []
        prompt = whisper.forced_tokens("", "en")[0][:4]
        with torch.inference_mode():
            encoding = seconds(heard.extend, map(whisper.listen, speeches))
            search = seconds(
                written.extend, map(greedy_search, [whisper.model], [[each[0] for each in heard]], [prompt])
            )
            drafts = [torch.tensor([prompt + tokens]) for tokens in written[0]]
            check = seconds(list, map(whisper._forced_logits, heard, drafts))
        saved = (search - check) / (encoding + search)
        print(f"{name}: encoder {encoding:.1f} s, search {search:.1f} s, checking {check:.1f} s; it saves {saved:.0%}")
