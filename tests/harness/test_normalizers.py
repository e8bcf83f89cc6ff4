import random
from itertools import chain

import kaldialign
import pytest
from rapidfuzz.distance import Levenshtein

import perturb
from harness.stats.compounds import merged_edits
from harness.stats.error_rates import word_errors
from harness.stats.long_compounds import long_merged_edits
from harness.stats.sure_cuts import pieces_with_errors
from harness.text.leaderboard_rules import leaderboard_normalizer
from harness.text.normalize import NORMALIZERS
from harness.text.whisper_rules import whisper_normalizer
from tests.support import cli, hyps, jsonl, rows

LEADERBOARD = NORMALIZERS["leaderboard"]
PUBLISHED = {
    "whisper-large-v3": 1.407, "whisper-small": 2.741, "parakeet-tdt-0.6b-v2": 1.262, "deepgram-nova-3": 1.928,
    "soniox": 2.243, "azure": 1.726, "elevenlabs-scribe": 1.473, "apple-speechanalyzer": 1.451, "rev": 3.726,
}  # fmt: skip


def test_reproduces_the_leaderboards_scorer(shared):
    folder = shared / "predictions/librispeech-test-clean"
    report = perturb.score(folder / "azure.jsonl", folder, normalizer="leaderboard", allow_missing=True)
    assert {name: 100 * model["wer"] for name, model in report["models"].items()} == pytest.approx(PUBLISHED, abs=0.001)
    for model in report["models"].values():
        assert model["wer_merged"] == model["wer"]
        assert model["errors"] == model["substitutions"] + model["deletions"] + model["insertions"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ah, well, uhm, go", "well go"),
        ("It's the dog's bone", "it is the dog s bone"),
        ("The dog's been fed", "the dog has been fed"),
        ("Wi-Fi, e-mail, et cetera", "wifi email etc"),
        ("All right, O.K., ok", "alright okay okay"),
        ("archaeology's cancellation", "archeology s cancelation"),
        ("Stephen and Katharine", "steven and katharine"),
        ("the B B C on five G", "the bbc on 5g"),
        ("am I a fan of plan a b c", "am i a fan of plan abc"),
        ("one dollar", "one"),
    ],
)
def test_the_leaderboards_rules(text, expected):
    assert LEADERBOARD(text, "en") == expected


def test_the_leaderboards_tables_have_their_published_sizes():
    spellings = leaderboard_normalizer().standardize_spellings
    assert (len(spellings.mapping), len(spellings.names)) == (1743, 152)


PIECES = """and a half one two twenty hundred point 5 1.50 $ % 3rd th s cent dollars per minus oh um ah em mr won't it 's
    't don been colour cat cat dog . ... " , - ’ é ( ) [ ] < > ' 'd n all right wi fi o k b i m kay stephen archaeology""".split()


@pytest.mark.parametrize(("name", "rules"), [("whisper", whisper_normalizer), ("leaderboard", leaderboard_normalizer)])
def test_the_shortcut_changes_no_result(name, rules):
    rng = random.Random(0)
    texts = ["a positive point that", "two and a, half cats", "don um't", "it's\tbeen", "it's  been", "a\0b one"] + [
        "".join(
            rng.choice(PIECES) + rng.choice([" ", " ", " ", "", "\t", "  ", "\u00a0"]) for _ in range(rng.randrange(14))
        )
        for _ in range(5000)
    ]
    for text in texts:
        assert NORMALIZERS[name](text, "en") == " ".join(rules()(text).split()), text


def assert_as_kaldialign(reference, hypothesis):
    theirs = kaldialign.edit_distance(reference, hypothesis, merge_compounds=True)
    assert word_errors(" ".join(reference), " ".join(hypothesis), LEADERBOARD) == theirs["total"]
    edits = theirs["sub"], theirs["del"], theirs["ins"]
    assert long_merged_edits(reference, hypothesis) == merged_edits(reference, hypothesis) == edits


@pytest.mark.parametrize(
    "vocabulary", ["a aa aaa aaaaaa", "a b ab ba aab abab c", "é ß éß a b c d e f g h abcdefgh cd"]
)
def test_merged_edits_are_kaldialigns_on_random_words(vocabulary):
    rng, words = random.Random(0), vocabulary.split()
    for _ in range(2000):
        reference = rng.choices(words, k=rng.randrange(30))
        assert_as_kaldialign(reference, rng.choices(words, k=rng.randrange(30)))
        # Texts that are alike leave most of the table out.
        edited = "".join(
            (word if rng.random() < 0.9 else rng.choice(["", *words])) + rng.choice("   " * 3 + "-")
            for word in reference
        )
        hypothesis = edited.replace("-", "").split()
        assert_as_kaldialign(reference, hypothesis)
        assert_as_kaldialign(hypothesis, reference)


@pytest.mark.parametrize(("seed_lengths", "longest"), [((11, 6, 4), 25), ((4, 2, 1), 4)])
def test_cutting_changes_nothing_where_passages_repeat_move_and_go_missing(monkeypatch, seed_lengths, longest):
    monkeypatch.setattr("harness.stats.sure_cuts._SEED_LENGTHS", seed_lengths)
    monkeypatch.setattr("harness.stats.compounds._MOST_UNCUT_CELLS", 0)
    rng, were_cut = random.Random(0), 0
    for _ in range(150):
        words = ["".join(rng.choices("abcdeéfghijk", k=rng.randint(1, 5))) for _ in range(rng.choice([8, 200]))]
        passages = [rng.choices(words, k=rng.randint(1, longest)) for _ in range(40)]
        order = rng.choices(passages, k=12)
        reference, rate = [*chain(*order)], rng.choice([0.02, 0.05, 0.15])
        heard = chain(*(each if rng.random() < 0.9 else rng.choice([[], each * 2, *passages[:2]]) for each in order))
        hypothesis = "".join(
            f"{word} " if rng.random() > rate else rng.choice([word, "", f"{word[0]} {word[1:]} ", f"{words[0]} "])
            for word in heard
        ).split()
        assert_as_kaldialign(reference, hypothesis)
        assert_as_kaldialign(hypothesis, reference)
        pieces = pieces_with_errors(reference, hypothesis, Levenshtein.editops(reference, hypothesis))
        were_cut += 0 < max((len(ours) for ours, _ in pieces), default=0) < len(reference)
    assert were_cut > 60


def test_merged_edits_are_kaldialigns_on_real_text(shared):
    for file in (shared / "predictions/librispeech-test-clean").iterdir():
        pairs = [[LEADERBOARD(row[column], "en") for column in ("text", "pred_text")] for row in rows(file)]
        for reference, hypothesis in pairs:
            if reference != hypothesis:
                assert_as_kaldialign(reference.split(), hypothesis.split())
    assert_as_kaldialign(*(" ".join(side).split() for side in zip(*pairs[:100], strict=True)))


def test_a_text_of_hours_needs_no_whole_table():
    reference = [f"w{index}" for index in range(60_000)]
    hypothesis = ["w0w1", *reference[2:30_000], "x", *reference[30_001:-1], "w5", "9999", "y"]
    assert word_errors(" ".join(reference), " ".join(hypothesis), LEADERBOARD) == 2


def test_each_normalizer_counts_its_own_errors(tmp_path):
    data = jsonl(tmp_path / "data.jsonl", [{"id": "a", "text": "Two colours of ice cream."}])
    heard = hyps(tmp_path / "m.jsonl", {"a": "2 colours Of icecream"})
    reports = {name: perturb.score(data, heard, normalizer=name) for name in NORMALIZERS}
    errors = {name: report["models"]["m"]["errors"] for name, report in reports.items()}
    assert errors == {"whisper": 2, "leaderboard": 0, "basic": 3, "none": 4}
    for name, normalizer in NORMALIZERS.items():
        assert reports[name]["normalizer"] == normalizer.description
        texts = normalizer("Two colours of ice cream.", "en"), normalizer("2 colours Of icecream", "en")
        assert word_errors(*texts, normalizer) == errors[name]
    with pytest.raises(perturb.UsageError, match="choose from: whisper, leaderboard"):
        perturb.score(data, heard, normalizer="nemo")
    assert cli("score", data, heard, "--normalizer", "nemo").returncode == 2


def test_the_leaderboard_drops_empty_references_which_need_no_hypothesis(tmp_path):
    texts = {"a": "good day", "b": "Uh, huh.", "c": "[noise]"}
    data = jsonl(tmp_path / "data.jsonl", [{"id": key, "text": text} for key, text in texts.items()])
    heard = hyps(tmp_path / "m.jsonl", {"a": "good day", "b": "thank you"})
    model = perturb.score(data, heard, normalizer="leaderboard")["models"]["m"]
    assert (model["wer"], model["clips"], model["accounting"]["unmatched"]) == (0, 1, 0)
    assert model["accounting"]["reasons"] == {"no words to score in the normalized reference": 2}


def test_other_languages_are_said_not_to_get_the_leaderboards_rules(tmp_path, capsys):
    data = jsonl(tmp_path / "data.jsonl", [{"id": "a", "text": "Die Haustür, äh", "language": "de"}])
    report = perturb.score(data, hyps(tmp_path / "m.jsonl", {"a": "die Haus Tür äh"}), normalizer="leaderboard")
    assert report["models"]["m"]["wer"] == 0
    assert "for English only" in capsys.readouterr().err
