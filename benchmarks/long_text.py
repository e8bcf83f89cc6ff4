"""How the commands on text grow with the words of one reference, made from Earnings-21's calls and four systems."""

import multiprocessing
import os
import resource
import sys
import time
from bisect import bisect
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import cache

import psutil

import perturb
from benchmarks.common import PERTURB, PREDICTIONS, saved, scratch, timed
from harness.data.clips import Clip
from harness.data.readers.transcripts.formats import read_passages
from harness.data.targets import Masked, place
from harness.files import write_jsonl
from harness.limits import MAX_TEXT_CHARACTERS
from harness.text.numbers import find_numbers
from probes.wording.anchors import Anchors

CALLS = PREDICTIONS / "earnings21"
SYSTEMS = ("amazon", "google", "microsoft", "speechmatics")


@cache
def words(name):
    """The calls from the longest on, and again until they pass the limit."""
    calls = sorted(read_passages(CALLS / name), key=lambda each: each[0], reverse=True)
    return [word for _, call, _ in calls for word in call.text.split()] * 3


@cache
def anchors(name):
    return Anchors(*([word.lower() for word in words(each)] for each in ("references", name))).places


def commands(first, last):
    """Each command's name in Python, with its arguments, for these words of the references."""
    folder, text = scratch(), " ".join(words("references")[first:last])
    for name in SYSTEMS:
        start, end = (anchors(name)[bisect(anchors(name), (at,))][1] for at in (first, last))
        heard = " ".join(words(name)[start:end])
        write_jsonl(folder / f"MODEL_{name}_DATASET_calls.jsonl", [{"id": "call", "text": text, "pred_text": heard}])
    masks = [
        Masked(kind="number", fill="silence", start=0, end=1, **place(text, each.start, each.end))
        for each in find_numbers(text)
    ]
    plain, masked = (saved([Clip(id="call", text=text, targets=targets)]) for targets in ([], masks))
    corrected = scratch() / "corrected.jsonl"
    return {
        "score": (plain, folder, scratch() / "score.json"),
        "consensus": (plain, folder, corrected),
        "probe_disagreement": (corrected, folder, scratch() / "disagreement.json"),
        "probe_switching": (plain, folder, scratch() / "switching.json"),
        "probe_recovery": (masked, folder, scratch() / "recovery.json"),
        "leaderboard": (folder, scratch() / "leaderboard"),
    }


def call(name, arguments):
    with open(os.devnull, "w") as silence, redirect_stderr(silence):
        getattr(perturb, name)(*arguments, jobs=1)


def work(name, arguments):
    began, held = time.process_time(), psutil.Process().memory_info().rss
    call(name, arguments)
    more = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - held
    return f"{time.process_time() - began:.2f} s, {more / 2**20:.0f} MB"


def work_alone(*command):
    """In a copy of this process, which has imported and loaded everything, but has not seen the text."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *command).result()


def whole_process(name, arguments):
    return timed(*PERTURB, *name.split("_"), *arguments[:-1], "-o", arguments[-1], PYTHONDONTWRITEBYTECODE="")


def growth():
    for each in commands(25_000, 25_500).items():  # of another call
        call(*each)
    for count in (1_000, 10_000):
        for each in commands(0, count).items():
            print(f"{each[0]}, {count:,} words: {whole_process(*each)}; the work alone {work_alone(*each)}")


def whole_calls():
    folder = scratch()
    for name in SYSTEMS:
        pairs = zip(read_passages(CALLS / "references"), read_passages(CALLS / name), strict=True)
        table = ({"id": key, "text": said.text, "pred_text": heard.text} for (key, said, _), (_, heard, _) in pairs)
        write_jsonl(folder / f"MODEL_{name}_DATASET_calls.jsonl", table)
    print(f"leaderboard, the whole calls: {whole_process('leaderboard', (folder, scratch() / 'leaderboard'))}")


def at_the_limit():
    # The longest hypothesis, too, must keep within it.
    count = len(" ".join(words("references"))[: MAX_TEXT_CHARACTERS * 98 // 100].split())
    print(f"score, {count:,} words: {whole_process('score', commands(0, count)['score'])}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("growth", "whole_calls", "at_the_limit"):
        globals()[part]()
