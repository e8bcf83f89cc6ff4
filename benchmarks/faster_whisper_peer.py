"""faster-whisper, greedy and without timestamps: in batches of eight, or one clip on each core."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
from faster_whisper import BatchedInferencePipeline, WhisperModel

folder, precision, mode, listing, output = sys.argv[1:]
cores, greedy = len(os.sched_getaffinity(0)), {"beam_size": 1, "temperature": 0, "without_timestamps": True}
speeches = [soundfile.read(path, dtype="float32")[0] for path in json.loads(Path(listing).read_text())]

if mode == "batched":  # which takes one recording, and where to cut it
    ends = np.cumsum([len(each) for each in speeches]) + 0.5
    cuts = [
        {"start": (end - len(each)) / 16_000, "end": end / 16_000} for each, end in zip(speeches, ends, strict=True)
    ]
    model = BatchedInferencePipeline(WhisperModel(folder, "cpu", compute_type=precision, cpu_threads=cores))
    texts = [""] * len(speeches)
    for segment in model.transcribe(np.concatenate(speeches), "en", clip_timestamps=cuts, batch_size=8, **greedy)[0]:
        texts[np.searchsorted(ends, (segment.start + segment.end) * 8000)] += segment.text
else:
    model = WhisperModel(folder, "cpu", compute_type=precision, cpu_threads=1, num_workers=cores)
    with ThreadPoolExecutor(cores) as threads:
        texts = list(
            threads.map(lambda each: "".join(s.text for s in model.transcribe(each, "en", **greedy)[0]), speeches)
        )
Path(output).write_text(json.dumps(texts))
