"""A long text is judged by the words around each place, and must get the verdicts that the whole of it would give."""

import sys

import pytest

import perturb
from harness.data.clips import Clip, write_manifest
from harness.data.readers.transcripts.formats import read_passages
from harness.data.targets import Masked, place
from harness.text.numbers import find_numbers
from probes.disagreement.corrections import replace_words
from probes.disagreement.rewording import reworded
from probes.wording.anchors import Anchors
from probes.wording.words import words_of
from tests.support import hyps, rows

WORDS = 900


@pytest.fixture
def call(shared):
    def opening(name):
        return " ".join(read_passages(shared / f"predictions/earnings21/{name}/4341191.nlp")[0][1].text.split()[:WORDS])

    return {name: opening(name) for name in ("references", "amazon", "google", "microsoft", "speechmatics")}


def findings(call, folder):
    folder.mkdir()
    text = call["references"]
    systems = [hyps(folder / f"{name}.jsonl", {"call": heard}) for name, heard in call.items() if heard != text]
    masks = [
        Masked(kind="number", fill="silence", start=0, end=1, **place(text, each.start, each.end))
        for each in find_numbers(text)
    ]
    write_manifest(plain := folder / "plain.jsonl", [Clip(id="call", text=text)])
    write_manifest(masked := folder / "masked.jsonl", [Clip(id="call", text=text, targets=masks)])
    perturb.consensus(plain, systems, corrected := folder / "corrected.jsonl")
    reports = (
        perturb.probe_disagreement(corrected, systems),
        perturb.probe_switching(plain, systems),
        perturb.probe_recovery(masked, systems),
    )
    return [
        rows(corrected)[0]["targets"],
        *(each["targets"] for report in reports for each in report["models"].values()),
    ]


def test_the_surroundings_give_the_verdicts_of_the_whole(call, tmp_path, monkeypatch):
    found = findings(call, tmp_path / "near")
    assert all(found)
    for module in [each for name, each in sys.modules.items() if name.startswith("probes.")]:
        if hasattr(module, "LONG_TEXT"):
            monkeypatch.setattr(module, "LONG_TEXT", 10 * WORDS)
        for value in vars(module).values():
            getattr(value, "cache_clear", int)()
    assert findings(call, tmp_path / "whole") == found


@pytest.mark.parametrize("written", ["", "twenty", "$5"])
def test_a_change_reads_as_it_does_in_the_whole_text(written):
    passage = (
        "We earned $3.5 million [a long pause, and a cough] in twenty nineteen, uh, or one hundred and five percent. "
    )
    text = passage * 60
    keys, spans = words_of(text, "en")
    for chars in spans[:20] + spans[200:220] + spans[-20:]:
        change = reworded(text, chars, written, "en")
        assert change.end - change.start < 100
        assert change.within(keys, slice(0, None)) == words_of(replace_words(text, *chars, written)[0], "en").keys


def test_a_passage_that_was_not_heard_lies_between_two_anchors():
    reference = [f"w{index}" for index in range(1000)]
    anchors = Anchors(reference, reference[:300] + reference[700:])
    assert anchors.around(500, 501) == (slice(298, 702), slice(298, 302))
    assert anchors.around(0, 0) == (slice(0, 25), slice(0, 25))
    assert anchors.around(999, 1000) == (slice(974, 1000), slice(574, 600))
    assert Anchors(reference, []).around(500, 501) == (slice(0, 1000), slice(0, 0))
