"""score against Whisper's normalizer and jiwer, and the commands on text with many rows."""

import random
import sys
from pathlib import Path

from benchmarks.common import PERTURB, PREDICTIONS, rows, scratch, timed
from harness.files import write_jsonl

SYSTEMS, CALLS = PREDICTIONS / "librispeech-test-clean", PREDICTIONS / "earnings21"
VOTERS = ("azure", "soniox", "whisper-large-v3", "parakeet-tdt-0.6b-v2")
PEER = [sys.executable, Path(__file__).with_name("scoring_peer.py")]


def best_of_three(*commands):
    """They take turns, so that a slow spell of the machine falls on all. Bytecode is kept, as it is once installed."""
    rounds = [[timed(*each, PYTHONDONTWRITEBYTECODE="").seconds for each in commands] for _ in range(3)]
    return list(map(min, zip(*rounds, strict=True)))


def peer_seconds():
    return best_of_three([*PEER, "jiwer", "wer", SYSTEMS])[0]


def side_by_side(folder, *arguments):
    ours, peers = [*PERTURB, "score", *arguments], (("jiwer", "wer,cer"), ("evaluatio", "wer"))
    seconds, alone, *others = best_of_three(ours, [*ours, "--jobs", 1], *([*PEER, *each, folder] for each in peers))
    print(f"{folder.name}: score {seconds:.2f} s, and {alone:.2f} s on one core")
    for (name, measures), theirs in zip(peers, others, strict=True):
        print(f"  Whisper's normalizer and {name} ({measures}): {theirs:.2f} s, {theirs / seconds:.1f}×")


def peers():
    side_by_side(CALLS, CALLS / "references", *(each for each in CALLS.iterdir() if each.name != "references"))
    side_by_side(SYSTEMS, SYSTEMS / "azure.jsonl", SYSTEMS, "--allow-missing")


def many_rows(count=20_000):
    """Each row joins two real ones, so that hardly any text repeats."""
    folder, systems, draw = scratch(), scratch(), random.Random(0)
    real = {name: {row["audio_filepath"]: row for row in rows(SYSTEMS / f"{name}.jsonl")} for name in VOTERS}
    keys = sorted(real["azure"])
    pairs = [draw.sample(keys, 2) for _ in range(count)]

    def write(path, source, column):
        table = (
            {"id": index, "speaker": index // 50, "duration": 14, "text": f"{source[a][column]} {source[b][column]}"}
            for index, (a, b) in enumerate(pairs)
        )
        write_jsonl(path, table)

    write(data := folder / "data.jsonl", real["azure"], "text")
    for name, source in real.items():
        write(systems / f"{name}.jsonl", source, "pred_text")
    scores, corrected = folder / "score.json", folder / "corrected.jsonl"
    for name, *arguments, output in (
        ("import", data, folder / "imported.jsonl"),
        ("split", data, folder / "split"),
        ("score", data, systems, scores),
        ("report", scores, folder / "tables.txt"),
        ("consensus", data, systems, corrected),
        ("probe disagreement", corrected, systems, folder / "disagreement.json"),
        ("probe switching", data, systems, folder / "switching.json"),
        ("review", corrected, folder / "review.html"),
    ):
        print(f"{name}, {count:,} rows: {timed(*PERTURB, *name.split(), *arguments, '-o', output)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("peers", "many_rows"):
        globals()[part]()
