"""Hypotheses reach the right clips from the right column, or the command fails."""

import pytest

import perturb
from tests.support import hyps, jsonl, tone

TEXTS = ["the cat sat", "a dog ran", "birds fly high", "fish swim deep"]


def wer(data, given, **options):
    (model,) = perturb.score(data, given, **options)["models"].values()
    return model["wer"], model["accounting"]["scored"]


@pytest.mark.parametrize("header", ["reference,pred", "text,predictions", "ref,output", "reference,transcription"])
def test_the_column_beside_the_reference_is_the_hypothesis(tmp_path, header):
    (table := tmp_path / "m.csv").write_text(f"id,{header}\na,the cat,the bat\n")
    assert wer(table, table) == (0.5, 1)


@pytest.mark.parametrize("header", ["text,transcription", "sentence,my model", "reference,my model", "reference,n"])
def test_the_reference_is_never_scored_as_a_hypothesis(tmp_path, header):
    (table := tmp_path / "m.csv").write_text(f"id,{header}\na,the cat,the bat\n")
    with pytest.raises(perturb.PerturbError, match="`hypothesis`"):
        wer(hyps(tmp_path / "data.jsonl", {"a": "the cat"}), table)


def test_data_and_hypotheses_can_share_a_folder(tmp_path):
    tone(tmp_path / "audio/a/1.wav").with_suffix(".txt").write_text("the cat")
    assert wer(tmp_path / "audio", hyps(tmp_path / "audio/m.jsonl", {"a/1": "the bat"})) == (0.5, 1)
    hyps(tmp_path / "results/m.jsonl", {"a": "the bat"})
    assert wer(hyps(tmp_path / "results/references.jsonl", {"a": "the cat"}), tmp_path / "results") == (0.5, 1)


def test_a_missing_row_number_never_borrows_a_neighbours_text(tmp_path):
    data = hyps(tmp_path / "data.jsonl", {f"sample_{n}": text for n, text in enumerate(TEXTS, start=1)})
    given = [{"id": f"sample_{n + 1}", "text": TEXTS[n], "audio_sha256": "x"} for n in (0, 1, 3)]
    assert wer(data, jsonl(tmp_path / "m.jsonl", given), allow_missing=True) == (0, 3)


@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize("count", [2, 4])
def test_files_of_one_name_in_two_folders(tmp_path, with_ids, count):
    files = dict(zip(["a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav"], TEXTS, strict=True))
    table = [{"audio": file, "text": text, "id": text if with_ids else None} for file, text in files.items()]
    given = [{"audio_filepath": f"/elsewhere/{file}", "pred_text": text} for file, text in files.items()]
    data = jsonl(tmp_path / "data.jsonl", table)
    assert wer(data, jsonl(tmp_path / "m.jsonl", given[:count]), allow_missing=True) == (0, count)


def test_segments_of_one_file(tmp_path):
    table = [
        {"audio_filepath": "long.wav", "offset": 2 * n, "duration": 2, "text": text, "pred_text": text}
        for n, text in enumerate(TEXTS)
    ]
    assert wer(path := jsonl(tmp_path / "m.jsonl", table), path) == (0, 4)


def test_row_numbers_count_the_whole_dataset_in_every_command(tmp_path):
    said = ["we all agree", "a dog ran", "birds fly high", "they do agree"]
    written = ["we agree", *said[1:3], "they agree"]
    data = hyps(tmp_path / "data.jsonl", {f"u{n}": text for n, text in enumerate(written)})
    for name in "abcd":
        table = [{"audio_filepath": f"sample_{n}", "text": written[n], "pred_text": said[n]} for n in range(4)]
        jsonl(tmp_path / f"h/{name}.jsonl", table)
    corrected = perturb.consensus(data, tmp_path / "h", tmp_path / "m.jsonl", panel="a,b,c")
    assert perturb.probe_disagreement(corrected, tmp_path / "h")["models"]["d"]["n"] == 2
    fresh = hyps(tmp_path / "fresh.jsonl", {"f0": "other words"})
    assert list(perturb.audit(data, tmp_path / "out", hyps=tmp_path / "h", fresh=fresh)["models"]) == list("abcd")
