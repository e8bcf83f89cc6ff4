import pytest
from hypothesis import given
from hypothesis import strategies as st

import perturb
from tests.support import jsonl, rows


def corpus(speakers, each=3):
    return [
        {"id": f"{s}-{i}", "speaker": f"s{s}", "text": f"line {i}x", "book": i, "recorded": f"202{s % 4}-06-01"}
        for s in speakers
        for i in range(each)
    ]


def sides(written):
    return {row["id"]: row["split"] for row in rows(written.path)}


@given(
    st.sets(st.integers(0, 300), min_size=40, max_size=60),
    st.sets(st.integers(301, 400), max_size=20),
    st.integers(0, 99),
)
def test_sides_share_no_speaker_and_later_clips_move_none(tmp_path_factory, old, new, seed):
    folder = tmp_path_factory.mktemp("split")
    options = {"sides": "a=0.5,b=0.5", "seed": seed}
    first = sides(perturb.split(jsonl(folder / "old.jsonl", corpus(old)), folder / "1.jsonl", **options))
    second = sides(
        perturb.split(jsonl(folder / "all.jsonl", corpus(new | old, each=4)[::-1]), folder / "2.jsonl", **options)
    )
    assert first.items() <= second.items()
    assert len({(key.split("-")[0], side) for key, side in second.items()}) == len(old | new)


def test_a_frozen_side_outlasts_another_seed(tmp_path):
    data = jsonl(tmp_path / "d.jsonl", corpus(range(30)))
    first = sides(perturb.split(data, tmp_path / "m.jsonl"))
    grown = jsonl(tmp_path / "grown.jsonl", rows(tmp_path / "m.jsonl") + corpus(range(40), each=4)[3::4])
    assert first.items() < sides(perturb.split(grown, tmp_path / "n.jsonl", seed=5)).items()
    assert sides(perturb.split(data, tmp_path / "m.jsonl", seed=5)) == first
    assert sides(perturb.split(data, tmp_path / "m.jsonl", seed=5, reassign=True)) != first


def test_duplicates_go_first(tmp_path):
    table = [*corpus(range(30)), {"id": "copy", "speaker": "s0", "text": "Line, 0x!"}]
    assert perturb.split(jsonl(tmp_path / "d.jsonl", table), tmp_path / "m.jsonl").skipped == {
        "copy": "duplicate speaker and text: 0-0"
    }


def test_by_date_and_by_column(tmp_path):
    data = jsonl(tmp_path / "d.jsonl", corpus(range(4), each=20))
    by_date = sides(perturb.split(data, tmp_path / "date.jsonl", by="date", cutoff="2022-06-01"))
    assert [by_date[f"{speaker}-0"] for speaker in range(4)] == ["train", "train", "test", "test"]
    with pytest.raises(perturb.PerturbError, match="4 speakers would be on more than one side"):
        perturb.split(data, tmp_path / "book.jsonl", by="book")
    assert not (tmp_path / "book.jsonl").exists()


def test_a_narrower_run_never_erases_frozen_sides(tmp_path):
    data = jsonl(tmp_path / "d.jsonl", corpus(range(30)))
    first = perturb.split(data, tmp_path / "m.jsonl", seed=7)
    with pytest.raises(perturb.UsageError, match="would be lost"):
        perturb.split(data, tmp_path / "m.jsonl", limit=3)
    assert len(sides(first)) == 90
