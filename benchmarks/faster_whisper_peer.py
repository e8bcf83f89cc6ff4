"""faster-whisper, greedy and without timestamps, one clip on each core."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import soundfile
from faster_whisper import WhisperModel

folder, precision, listing, output = sys.argv[1:]
cores = len(os.sched_getaffinity(0))
model = WhisperModel(folder, "cpu", compute_type=precision, cpu_threads=1, num_workers=cores)


def transcribe(path):
    speech = soundfile.read(path, dtype="float32")[0]
    segments, _ = model.transcribe(speech, "en", beam_size=1, temperature=0, without_timestamps=True)
    return "".join(segment.text for segment in segments)


with ThreadPoolExecutor(cores) as threads:
    Path(output).write_text(json.dumps(list(threads.map(transcribe, json.loads(Path(listing).read_text())))))
