import numpy as np
import pytest
import soundfile

import perturb
from harness.audio.samples import read_audio
from harness.data.clips import Clip
from harness.errors import PerturbError, UsageError
from harness.files import read_json
from perturb.alignment.anchors import Anchor, in_order
from perturb.segmenting.pieces import Piece, pieces_of
from perturb.segmenting.recordings import CutRecording
from perturb.segmenting.transcripts import shared_out
from tests.support import hyps, jsonl, rows, tone

WORDS = [f"w{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(250)]
TIMES = [[word, n * 0.5 + n // 10, n * 0.5 + n // 10 + 0.5] for n, word in enumerate(WORDS)]  # a pause after every ten


def call(folder, words=WORDS, **columns):
    tone(folder / "call.wav", seconds=150, rate=8000)
    row = {"id": "call", "audio": "call.wav", "text": " ".join(words), "language": "en", "word_times": TIMES}
    return jsonl(folder / "data.jsonl", [row | columns])


def test_a_recording_is_cut_by_its_own_times(tmp_path):
    clips = perturb.import_(call(tmp_path, speaker="Ann"), tmp_path / "cut.jsonl").clips
    assert " ".join(clip.text for clip in clips).split() == WORDS
    for clip in clips:
        inside = [word for word, start, end in TIMES if clip.offset <= start and end <= clip.offset + clip.duration]
        assert inside == clip.text.split() and 3 <= clip.duration <= 30
        assert (clip.speaker, clip.columns["recording"], "word_times" in clip.columns) == ("Ann", "call", False)
    assert perturb.import_(tmp_path / "cut.jsonl", tmp_path / "again.jsonl").clips[-1].id == clips[-1].id
    assert len(perturb.import_(tmp_path / "data.jsonl", tmp_path / "whole.jsonl", whole=True).clips) == 1


def test_words_without_a_place_are_listed_and_a_few_wrong_ones_stay(tmp_path):
    words = [*WORDS[:45], "unsaid", *WORDS[45:100], *["aside"] * 30, *WORDS[100:]]
    clips = perturb.import_(call(tmp_path, words), tmp_path / "cut.jsonl").clips
    assert " ".join(clip.text for clip in clips).split() == [word for word in words if word != "aside"]
    assert {clip.speaker for clip in clips} == {"recording call"}
    (lost,) = rows(tmp_path / "cut.skipped.jsonl")
    assert lost["id"] == "call, words 102 to 131" and lost["reason"].count("aside") == 30


def test_bad_settings_and_times_are_refused(tmp_path):
    with pytest.raises(UsageError, match="at least 30"):
        perturb.import_(call(tmp_path), tmp_path / "cut.jsonl", cut_over=5)
    with pytest.raises(PerturbError, match="word_times must be"):
        perturb.import_(call(tmp_path, word_times=[["a", 1]]), tmp_path / "cut.jsonl")


def test_a_recording_without_times_is_aligned(clips, tmp_path):
    said = [clip for clip in clips.values() if 12 <= len(clip.text.split()) <= 25][:9]
    speech = [read_audio(clip).mono() for clip in said]
    soundfile.write(tmp_path / "call.wav", np.concatenate(speech), 16_000)
    (tmp_path / "call.txt").write_text(text := " ".join(clip.text for clip in said))
    cut = perturb.import_(tmp_path / "call.wav", tmp_path / "cut.jsonl", cut_over=30, jobs=1)
    assert len(cut.clips) > 1 and " ".join(clip.text for clip in cut.clips) == text
    starts = np.cumsum([0, *map(len, speech)]) / 16_000
    sentence_of = [at for at, clip in enumerate(said) for _ in clip.text.split()]
    last = cut.clips[-1]
    sentence = sentence_of[-len(last.text.split())]
    assert starts[sentence] - 0.3 <= last.offset < starts[sentence + 1]


def test_a_phrase_that_is_found_in_the_wrong_place_is_dropped():
    anchors = [Anchor(word, at, at + 1) for at, word in enumerate([0, 1, 2, 50, 51, 5, 6, 7])]
    assert [anchor.word for anchor in in_order(anchors)] == [0, 1, 2, 5, 6, 7]


def test_speech_that_the_reference_lacks_is_in_no_clip():
    anchors = [Anchor(word, start, start + 1) for word, start in enumerate([20, 21, 22, 60, 61, 62])]
    assert pieces_of(anchors, 6, 90, given=False) == [Piece(0, 3, 19.75, 23.25), Piece(3, 6, 59.75, 63.25)]


@pytest.mark.parametrize(
    ("transcript", "parts"),
    [
        ("A, b c. D e f g h", ["A, b c.", "D e", "g h"]),
        ("so a x c um d e f g h", ["so a x c um", "d e", "g h"]),
        ("a b c f g h and the hold music", ["a b c", "", "g h"]),
        ("", ["", "", ""]),
    ],
)
def test_a_whole_transcript_is_shared_out(transcript, parts):
    pieces = {"1": Piece(0, 3, 0, 5), "2": Piece(3, 5, 5, 9), "3": Piece(6, 8, 20, 25)}
    recording = CutRecording(Clip("call", "a b c d e f g h", duration=60), pieces)
    assert list(shared_out(recording, transcript).values()) == parts


def test_an_audit_counts_the_errors_of_a_whole_transcript(tmp_path):
    heard = [*WORDS[:7], "other", *WORDS[8:60], "added", *WORDS[60:200], *WORDS[203:]]
    data, system = call(tmp_path), hyps(tmp_path / "system.jsonl", {"call": " ".join(heard)})
    perturb.audit(data, tmp_path / "out", hyps=[system], probes="wer")
    assert len(rows(next((tmp_path / "out").glob("*/real.jsonl")))) > 5
    assert read_json(tmp_path / "out/report.json")["models"]["system"]["wer"] == 5 / 250


def test_a_number_in_words_stays_with_its_digits():
    whole = Clip("call", "it rose 2025 was good", duration=9)
    recording = CutRecording(whole, {"1": Piece(0, 2, 0, 5), "2": Piece(2, 5, 5, 9)})
    assert shared_out(recording, "it rose twenty twenty five was good")["1"] == "it rose"


def test_an_audit_owns_up_to_lost_words_and_shares_out_corrections(tmp_path):
    data = call(tmp_path, [*WORDS[:100], *["aside"] * 30, *WORDS[100:]])
    text = " ".join([*WORDS[:33], "elephant", *WORDS[33:]])
    right, system = (
        jsonl(tmp_path / "right.jsonl", [{"id": "call", "text": text}]),
        hyps(tmp_path / "a.jsonl", {"call": text}),
    )
    perturb.audit(data, tmp_path / "out", hyps=[system], corrected=[right], probes="disagreement", language="en")
    assert "30 words" in read_json(tmp_path / "out/report.json")["not_run"][0]["what"]
    changed = [row for row in rows(next((tmp_path / "out").glob("*/real.jsonl"))) if row.get("targets")]
    assert ["elephant" in row["text"] for row in changed] == [True]
