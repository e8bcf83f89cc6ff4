"""Whisper's normalizer and another scorer: scoring_peer.py SCORER MEASURES FOLDER.

The folder has a prediction file for each system or, as Earnings-21 does, a folder for each beside `references`.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

from whisper_normalizer.english import EnglishTextNormalizer

FUNCTIONS = {
    "jiwer": {"wer": "jiwer:wer", "cer": "jiwer:cer"},
    "evaluatio": {"wer": "evaluatio.metrics.wer:word_error_rate"},
}
normalize = EnglishTextNormalizer()


def calls(folder):
    for path in sorted(folder.iterdir()):
        header, *lines = (line.split("|") for line in path.read_text().splitlines())
        punctuation = header.index("punctuation")
        yield normalize(" ".join(cells[0] + cells[punctuation] for cells in lines))


def systems(folder):
    if (folder / "references").is_dir():
        references = list(calls(folder / "references"))
        for each in sorted(set(folder.iterdir()) - {folder / "references"}):
            yield each.name, references, list(calls(each))
    for path in sorted(folder.glob("*.jsonl")):
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        yield path.stem, *([normalize(row[column]) for row in rows] for column in ("text", "pred_text"))


places = [FUNCTIONS[sys.argv[1]][measure].split(":") for measure in sys.argv[2].split(",")]
measures = [getattr(import_module(module), name) for module, name in places]
for name, references, hypotheses in systems(Path(sys.argv[3])):
    print(name, *(measure(references, hypotheses) for measure in measures))
