"""transcribe against the transformers pipeline and faster-whisper, as whole processes."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.arithmetic import encoder_gflop
from benchmarks.common import DEV_CLEAN, PERTURB, rows, saved, scratch, share, timed
from harness.data.datasets import load_dataset

CLIPS = {
    "openai/whisper-base": 48,
    "openai/whisper-small": 16,
    "facebook/wav2vec2-base-960h": 48,
    "nvidia/parakeet-tdt-0.6b-v3": 32,
    "openai/whisper-large-v3-turbo": 4,
}
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
}


def peak():
    return float(subprocess.check_output([sys.executable, "-m", "benchmarks.arithmetic"]))


def peer(script, *arguments):
    cost = timed(sys.executable, Path(__file__).with_name(script), *arguments, texts := scratch() / "texts.json")
    return cost, json.loads(texts.read_text())


def ours(clips, model):
    cost = timed(*PERTURB, "transcribe", saved(clips), "--model", model, "-o", hyps := scratch() / "h.jsonl")
    return cost, [row["text"] for row in rows(hyps)]


def faster_whisper(listing, model):
    converted = scratch() / "model"
    converter = [sys.executable, "-m", "ctranslate2.converters.transformers", "--copy_files", "tokenizer.json"]
    timed(*converter, "preprocessor_config.json", "--model", model, "--output_dir", converted)
    for precision, mode in (("float32", "batched"), ("int8", "batched"), ("int8", "a clip on each core")):
        yield (
            f"faster-whisper, {precision}, {mode}",
            peer("faster_whisper_peer.py", converted, precision, mode, listing),
        )


def compare(model, clips, with_faster_whisper):
    (listing := scratch() / "clips.json").write_text(json.dumps([clip.audio for clip in clips]))
    pipeline, expected = peer("pipeline_peer.py", model, listing)
    print(f"{model}, {len(clips)} clips, {sum(clip.duration for clip in clips):.0f} s\n  pipeline: {pipeline}")

    def show(name, cost, texts):
        same = share([text == other for text, other in zip(texts, expected, strict=True)])
        print(f"  {name}: {cost}; {pipeline.seconds / cost.seconds:.2f}×; the pipeline's text {same}", flush=True)

    before, (cost, texts), after = peak(), ours(clips, model), peak()
    show("transcribe", cost, texts)
    least = encoder_gflop(model, [clip.duration for clip in clips]) / ((before + after) / 2)
    print(
        f"  the peak, {before:.0f} and {after:.0f} GFLOPS, allows {least:.1f} s, or {pipeline.seconds / least:.2f}×;"
        f" transcribe has {least / cost.seconds:.0%} of it",
        flush=True,
    )
    for name, found in faster_whisper(listing, model) if with_faster_whisper and "whisper" in model else ():
        show(name, *found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=CLIPS)
    parser.add_argument("--clips", type=int)
    parser.add_argument("--avx2", action="store_true", help="turn AVX-512 off, for the peers too")
    parser.add_argument("--pipeline-only", action="store_true", help="leave faster-whisper out")
    given = parser.parse_args()
    os.environ |= AVX2 if given.avx2 else {}
    short = [clip for clip in load_dataset(DEV_CLEAN).timed_clips if clip.duration <= 30]
    for model in given.models:
        count = given.clips or CLIPS.get(model, 16)
        compare(model, short[2 :: len(short) // count][:count], not given.pipeline_only)
