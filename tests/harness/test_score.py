import csv
import io
import json
import random
import re
from itertools import product

import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import perturb
from harness.data.readers.transcripts.formats import read_passages
from harness.text.edits import edit_operations
from harness.text.normalize import normalize
from harness.text.whisper_rules import whisper_normalizer
from tests.support import cli, hyps, jsonl, rows

PUBLISHED = {
    "whisper-large-v3": (1.818, 1.475), "whisper-small": (3.325, 2.842), "parakeet-tdt-0.6b-v2": (1.690, 1.311),
    "deepgram-nova-3": (2.499, 1.999), "soniox": (2.782, 2.312), "azure": (2.191, 1.803),
    "elevenlabs-scribe": (1.986, 1.535), "apple-speechanalyzer": (1.822, 1.518), "rev": (4.443, 3.838),
}  # fmt: skip


def test_reproduces_other_scorers(shared):
    folder = shared / "predictions/librispeech-test-clean"
    with pytest.raises(perturb.PerturbError, match="rev lacks 38 of 2620"):
        perturb.score(folder / "azure.jsonl", folder / "rev.jsonl")
    report = perturb.score(folder / "azure.jsonl", folder, allow_missing=True)
    for name, model in report["models"].items():
        assert (100 * model["wer"], 100 * model["wer_merged"]) == pytest.approx(PUBLISHED[name], abs=0.001)
        assert model["ci"][0] < model["wer"] < model["ci"][1]
    assert report["models"]["rev"]["accounting"]["skipped"] == 38
    for pair in report["differences"]:
        assert pair["clips"] == (2582 if "rev" in (pair["model"], pair["minus"]) else 2620)
    assert (report["clustered_by"], len(report["models"]["azure"]["slices"]["speaker"])) == ("speaker", 40)


def whispers_own(text):
    return " ".join(whisper_normalizer()(text).split())


def test_the_shortcut_is_whispers_normalizer_on_real_text(shared):
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    original = EnglishTextNormalizer(whisper_normalizer().standardize_spellings.mapping)
    files = [
        *(shared / "predictions/voxpopuli-150").iterdir(),
        shared / "predictions/librispeech-test-clean/soniox.jsonl",
    ]
    for text in {row[column] for file in files for row in rows(file) for column in ("text", "pred_text")}:
        if not re.search(r"\b1\b", normalize(text)):  # transformers' copy still spells out the 1 of "$1"
            assert normalize(text) == " ".join(original(text).split())


PIECES = "and a half one two twenty hundred point 5 1.50 $ % 3rd th st s cent dollars per minus oh double um mr won't it's been got 'em colour cat cat dog . ... \" , - ’ é ( ) [ ] first".split()  # noqa: E501


@settings(max_examples=2000)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", " ", "", "\t", "\u00a0"])), max_size=8))
def test_the_shortcut_is_whispers_normalizer_on_odd_text(pieces):
    text = "".join(map("".join, pieces))
    assert normalize(text) == whispers_own(text)


def test_other_languages_keep_their_marks():
    assert normalize("Größe, Übel!", "de") == "größe übel"
    assert normalize("हिन्दी भाषा।", "hi") == "हिन्दी भाषा"
    assert normalize("你好。", "zh") == "你 好"


@pytest.fixture
def data(tmp_path):
    table = [
        {"id": "a", "text": "the cat\u00a0sat down", "speaker": "=cmd()", "duration": 1800, "mood": "calm"},
        {"id": "b", "text": "ice cream", "speaker": "y", "duration": 3600, "mood": "glad"},
        {"id": "c", "text": "", "speaker": "y", "duration": 1, "mood": "glad"},
    ]
    return jsonl(tmp_path / "data.jsonl", table)


def test_counts_are_pooled_and_an_empty_reference_counts_insertions(data, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps({"a": "The bat sat.", "b": "icecream", "c": "hello"}, indent=1))
    model = perturb.score(data, tmp_path / "m.json", by="mood")["models"]["m"]
    assert [model[key] for key in ("substitutions", "deletions", "insertions", "words")] == [2, 2, 1, 6]
    assert (model["wer"], model["wer_merged"], model["slices"]["mood"]["glad"]["wer"]) == (5 / 6, 3 / 6, 3 / 2)
    assert model["cer"] == jiwer.cer(["the cat sat down", "ice cream", ""], ["the bat sat", "icecream", "hello"])


def test_whole_calls_have_jiwers_counts_on_one_core_or_several(shared, tmp_path):
    folder = shared / "predictions/earnings21"
    names = ["references", "amazon", "google", "microsoft"]
    assert cli("score", *(folder / name for name in names), "--jobs", 2, "-o", tmp_path / "2.json").returncode == 0
    models = json.loads((tmp_path / "2.json").read_text())["models"]
    alone = perturb.score(folder / "references", folder / "google", jobs=1)["models"]["google"]
    assert alone["clip_errors"] == models["google"]["clip_errors"]
    texts = [[whispers_own(each.text) for _, each, _ in read_passages(folder / name)] for name in names[::2]]
    for ours, theirs in (alone, jiwer.process_words(*texts)), (alone["characters"], jiwer.process_characters(*texts)):
        assert all(ours[kind] == getattr(theirs, kind) for kind in ("substitutions", "deletions", "insertions"))


def test_long_texts_have_the_very_edits_of_a_whole_table():
    rng = random.Random(0)
    for length, rate in product([2500, 6000, 12_000], [0, 0.003, 0.02, 0.2] * 5):
        left = "".join(rng.choices("ab ", k=length))
        right = "".join(each if rng.random() >= rate else rng.choice(["", "a", "b a"]) for each in left)
        assert edit_operations(left, right, rng.choice([1, 5000])) == Levenshtein.editops(left, right)


def test_missing_and_duplicate_hypotheses(data, tmp_path):
    partial = hyps(tmp_path / "m.jsonl", {"a": "x", "c": ""})
    assert cli("score", data, partial).returncode == 1
    assert "1 of 3 rows (1.000 hours) left out" in cli("score", data, partial, "--allow-missing").stdout
    with pytest.raises(perturb.PerturbError, match="line 3: duplicate"):
        perturb.score(data, jsonl(partial, rows(partial) * 2))
    (tmp_path / "m.json").write_text('{"a": "x", "a": "y"}')
    with pytest.raises(perturb.PerturbError, match="duplicate"):
        perturb.score(data, tmp_path / "m.json")


def test_rows_numbered_by_order_join_only_where_references_agree(shared):
    avalon, voxtral, *others = sorted((shared / "predictions/leaderboard-voxpopuli").iterdir())
    assert len(perturb.score(voxtral, others)["models"]) == 3
    (reordered,) = perturb.score(voxtral, avalon)["models"].values()
    (alone,) = perturb.score(avalon, avalon)["models"].values()
    assert (reordered["accounting"]["scored"], reordered["wer"]) == (1842, alone["wer"])


def test_chunks_of_one_call_are_joined_in_order(tmp_path):
    chunks = [
        {"audio_filepath": f"x{i}", "parent_id": "x", "chunk_index": i, "text": "go home", "pred_text": text}
        for i, text in ((1, "home"), (0, "go"))
    ]
    path = jsonl(tmp_path / "m.jsonl", chunks)
    assert [perturb.score(path, path)["models"]["m"][key] for key in ("wer", "words")] == [0, 2]


def test_report_tables(data, tmp_path):
    def run(name, beams, **selection):
        table = [{"id": key, "text": "cat", "model": "@a|b", "decoding": {"beams": beams}} for key in "abc"]
        return perturb.score(data, jsonl(tmp_path / "h.jsonl", table), tmp_path / name, **selection)

    assert run("1.json", 1)["run_id"] == run("2.json", 1)["run_id"] != run("3.json", 5, limit=2)["run_id"]
    cells = {cell for row in csv.reader(io.StringIO(perturb.report(tmp_path / "1.json", format="csv"))) for cell in row}
    assert {"'@a|b", "'=cmd()", "100.0"} <= cells
    assert r"| @a\|b " in perturb.report(tmp_path / "1.json", format="markdown")
    assert "differ" not in cli("report", tmp_path / "1.json", tmp_path / "2.json").stdout
    compared = cli("report", tmp_path / "1.json", tmp_path / "3.json").stdout
    assert "differ in more than the model" in compared and "beams" in compared and "selection" in compared


def test_only_a_lone_one_is_spelled_out():
    texts = ["one dollar", "three point one", "one point five", "one percent", "minus one", "1 cat", "the ones"]
    assert list(map(normalize, texts)) == ["$1", "3.1", "1.5", "1%", "-1", "one cat", "the ones"]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "merged"),
    [("less CO2 now", "less c o 2 now", 0), ("SO2", "S O two", 0), ("our CEO", "our c e o", 0), ("CO2", "c o 3", 0.5)],
)
def test_a_spelled_o_merges_as_a_letter(tmp_path, reference, hypothesis, merged):
    data = jsonl(tmp_path / "data.jsonl", [{"id": "a", "text": reference}])
    assert perturb.score(data, hyps(tmp_path / "m.jsonl", {"a": hypothesis}))["models"]["m"]["wer_merged"] == merged


def test_a_segment_marked_to_be_ignored_is_left_out_and_counted(tmp_path, capsys):
    texts = {"a": "IGNORE_TIME_SEGMENT_IN_SCORING", "b": "ignore time segment in scoring", "c": "good morning"}
    data = jsonl(tmp_path / "data.jsonl", [{"id": key, "text": text} for key, text in texts.items()])
    voters = [
        hyps(tmp_path / f"{name}.jsonl", {"a": "ignore the segment in scoring", "c": "good morning"}) for name in "xyz"
    ]
    model = perturb.score(data, voters[0])["models"]["x"]
    assert (model["wer"], model["words"]) == (0, 2)
    assert model["accounting"]["reasons"] == {"marked to be ignored in scoring": 2}
    perturb.consensus(data, voters, tmp_path / "out.jsonl")
    assert not any(row.get("targets") for row in rows(tmp_path / "out.jsonl"))
    assert capsys.readouterr().err.count("2 of 3 clips are marked to be ignored") == 2


def test_each_pair_is_compared_on_the_clips_that_both_have(data, tmp_path):
    whole = {"a": "the cat sat down", "b": "ice cream", "c": ""}
    systems = {"right": whole, "wrong": whole | {"b": "nice dream"}, "partial": {"a": "the cat sat"}}
    report = perturb.score(
        data, [hyps(tmp_path / f"{name}.jsonl", each) for name, each in systems.items()], allow_missing=True
    )
    assert [(pair["clips"], pair["difference"]) for pair in report["differences"]] == [
        (3, -2 / 6),
        (1, -1 / 4),
        (1, -1 / 4),
    ]


def test_tables_show_a_leaderboard_file_by_its_model(data, tmp_path):
    stems = ["MODEL_acme-big_DATASET_set_test", "MODEL_acme-tiny_DATASET_set_test", "MODEL_acme-tiny_DATASET_set_dev"]
    report = perturb.score(data, [hyps(tmp_path / f"{stem}.jsonl", dict.fromkeys("abc", "cat")) for stem in stems])
    assert list(report["models"]) == stems
    assert "acme-big " in str(report) and stems[0] not in str(report)
    assert stems[1] in str(report) and stems[2] in str(report)
