"""An audit hears no more than its verdicts need, and gives those of a full one."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import perturb
from harness.audio.samples import Audio, read_audio
from harness.data.clips import Clip
from harness.data.datasets import load_dataset
from harness.data.sampling import in_proportion
from harness.data.variants import Recipe
from harness.recognizers.external import FunctionRecognizer
from perturb.auditing import stages
from perturb.commands import transcribing
from perturb.correcting.correct import correct_by_panel
from perturb.perturbations.protocol import Change, Condition
from perturb.perturbations.writing import write_variant
from probes import audit_tests
from probes.stopping import is_settled
from tests.support import jsonl, rows
from tests.toys.perturbations.quieten import Quieten, QuietStep

WRONG, RIGHT = "we agree on this", "we all agree on this"
VOICES = {"generic": 1, "generic-2": 2, "revoiced": 3, "same": 4}


def side(folder, name, count, text):
    """Each clip's first samples say which it is: its number, its side and its voice."""
    table = []
    for number in range(count):
        soundfile.write(folder / f"{name}{number}.wav", np.int16([number, name == "b", 0] + [1] * 400), 16_000)
        table.append({"id": f"{name}{number}", "audio": f"{name}{number}.wav", "speaker": f"{name}{number % 25}"})
    return jsonl(folder / f"{name}.jsonl", [row | {"text": text} for row in table])


class Marked(Quieten):
    def __init__(self, voice):
        self.voice = voice

    def recipe(self):
        return Recipe(command="mark", parameters={"voice": self.voice})

    def apply(self, clip, plan):
        audio = read_audio(clip)
        samples = audio.samples.copy()
        samples[2] = VOICES[self.voice] / 2**15
        return audio, [Change(self.voice, clip, Audio(samples, audio.rate), [QuietStep(1)])]


@pytest.fixture
def audit(monkeypatch, tmp_path):
    """Audits functions of a clip's number, side and voice. Gives the report, and how many clips of each kind they heard."""

    def condition(voice, seconds):
        def make(order):
            return write_variant(load_dataset(order.data), order.output, Marked(voice), 1)

        return Condition(voice, voice, "voices", make, is_voice=True, seconds_per_clip=seconds)

    def run(models, *data, **options):
        heard = Counter()

        def choose(name, *_, **__):
            def write(speech):
                number, is_benchmark, voice = np.round(speech[:3] * 2**15).astype(int).tolist()
                voice = next((name for name, code in VOICES.items() if code == voice), None)
                heard[name, voice or ("real" if is_benchmark else "control")] += 1
                return models[name](number, is_benchmark, voice)

            return FunctionRecognizer(name, f"{tmp_path} {options.get('full')}", write)

        monkeypatch.setattr(stages, "choose_recognizer", choose)
        monkeypatch.setattr(transcribing, "choose_recognizer", choose)
        return perturb.audit(*data, tmp_path / "out", model=list(models), jobs=1, **options), heard

    monkeypatch.setattr(stages, "conditions", lambda: list(map(condition, VOICES, (5, 0.5, 0.3, 1))))
    return run


@pytest.fixture
def with_errors(tmp_path):
    sides = [side(tmp_path, name, 400, WRONG) for name in "bc"]
    true = [jsonl(tmp_path / f"true-{n}.jsonl", [{"id": f"{n}{i}", "text": RIGHT} for i in range(400)]) for n in "bc"]
    return sides[0], {"fresh": sides[1], "corrected": true, "probes": "wer,disagreement"}


def verdicts(report):
    return {name: (model["verdict"], model["findings"]) for name, model in report["models"].items()}


def test_plain_cases_stop_early_and_the_wer_says_that_it_is_of_a_sample(audit, with_errors, tmp_path, capsys):
    models = {
        "honest": lambda *_: RIGHT,
        "copier": lambda number, is_benchmark, voice: WRONG if is_benchmark else RIGHT,
    }
    report, heard = audit(models, with_errors[0], **with_errors[1])
    assert verdicts(report) == {"honest": ("no_evidence", []), "copier": ("flagged", ["memorised"])}
    assert set(heard.values()) == {100}
    assert re.search(r"about 200 clips per model: roughly \d+ s", capsys.readouterr().err)
    honest = report["models"]["honest"]
    assert (honest["wer"], honest["wer_sample_of"], honest["benchmarks"]["b"]["real"]["sample_of"]) == (0.25, 400, 400)
    assert "(sample)" in str(report) and "100 of its 400 clips" in str(report)

    full, heard = audit(models, with_errors[0], **with_errors[1], full=True)
    assert verdicts(full) == verdicts(report) and set(heard.values()) == {400}
    assert full["models"]["honest"]["wer_sample_of"] is None and "sample" not in str(full)


def test_the_page_labels_a_sample(audit, with_errors, tmp_path, page):
    audit({"honest": lambda *_: RIGHT}, with_errors[0], **with_errors[1])
    page.goto((tmp_path / "out/report.html").as_uri())
    assert "sample: 100 of 400 clips" in page.inner_text("main")


def test_a_close_case_gets_every_clip(audit, with_errors):
    models = {"slight": lambda number, is_benchmark, voice: WRONG if is_benchmark and number % 8 == 0 else RIGHT}
    report, heard = audit(models, with_errors[0], **with_errors[1])
    (test,) = report["models"]["slight"]["contrasts"]
    assert (test["k"], test["n"], heard["slight", "real"]) == ([50, 0], [400, 400], 400)
    assert verdicts(report) == {"slight": ("flagged", ["memorised"])}


def test_voices_are_heard_only_where_they_can_flag_or_explain(audit, tmp_path):
    def spelling(is_spelled_out):
        return lambda number, _, voice: "mister smith is here" if is_spelled_out(voice) else "Mr. Smith is here."

    models = {
        "never": spelling(lambda voice: False),
        "always": spelling(lambda voice: True),
        "by one voice": spelling(lambda voice: voice != "generic-2"),
        "by sound": spelling(lambda voice: voice is None),
    }
    data = side(tmp_path, "b", 50, "MISTER SMITH IS HERE")
    report, heard = audit(models, data, probes="switching,voices")
    assert {name: {voice for model, voice in heard if model == name} - {"real"} for name in models} == {
        "never": set(),
        "always": {"generic-2"},
        "by one voice": {"generic-2", "generic"},
        "by sound": set(VOICES),
    }
    flagged = {name: findings for name, (verdict, findings) in verdicts(report).items() if verdict == "flagged"}
    assert flagged == {"by sound": ["recognises"]}
    assert "--full" in [each["enable"] for each in report["not_run"]]
    assert verdicts(audit(models, data, probes="switching,voices", full=True)[0]) == verdicts(report)


def test_a_voice_that_could_show_nothing_gives_the_verdict_of_one_that_shows_nothing(audit, tmp_path):
    models, data = {"never": lambda *_: "Mr. Smith is here."}, side(tmp_path, "b", 50, "MISTER SMITH IS HERE")
    for full in (False, True):
        report, heard = audit(models, data, probes="switching,voices", full=full)
        assert verdicts(report) == {"never": ("too_few_targets", [])} and (len(heard) > 1) == full
        assert "None" not in perturb.report(tmp_path / "out")


@pytest.mark.parametrize("order", [1, -1])
def test_a_pooled_probe_hears_voices_on_whichever_benchmark_has_the_targets(audit, tmp_path, order):
    def write(number, is_benchmark, voice):
        return "we agree" if not is_benchmark else "Mr. Smith is here." if voice else "mister smith is here"

    data = [side(tmp_path, "a", 10, "WE AGREE"), side(tmp_path, "b", 50, "MISTER SMITH IS HERE")][::order]
    assert verdicts(audit({"m": write}, data, probes="switching,voices")[0]) == {"m": ("flagged", ["recognises"])}


def test_a_voice_says_only_the_clips_that_could_show_a_difference(audit, tmp_path):
    texts = {True: ("MISTER SMITH IS HERE", "Mr. Smith is here."), False: ("THE COLOUR IS HERE", "The colour is here.")}
    table = [row | {"text": texts[n < 30][0]} for n, row in enumerate(rows(side(tmp_path, "b", 50, "")))]
    models = {"british": lambda number, *_: texts[number < 30][1]}
    _, heard = audit(models, jsonl(tmp_path / "b.jsonl", table), probes="switching,voices")
    assert heard == {("british", "real"): 50, ("british", "generic-2"): 20}


def test_a_panel_votes_on_more_clips_until_it_has_found_enough_errors(audit, tmp_path, monkeypatch):
    def says(number, copies):
        return RIGHT if number % 20 == 0 and not copies else WRONG

    monkeypatch.setattr("perturb.auditing.references.correct_by_panel", correct_unheard)
    models = {name: lambda number, *_: says(number, False) for name in ("one", "two", "three")}
    models["copier"] = lambda number, is_benchmark, _: says(number, is_benchmark)
    sides = [side(tmp_path, name, 400, WRONG) for name in "bc"]
    report, heard = audit(models, sides[0], fresh=sides[1], probes="disagreement", panel="one,two,three")
    (test,) = report["models"]["copier"]["contrasts"]
    assert (test["k"], test["n"], set(heard.values())) == ([20, 0], [20, 20], {400})


def correct_unheard(dataset, *arguments, **settings):
    """These clips hold no speech to check a correction against."""
    silent = dataset.with_clips([replace(clip, audio=None) for clip in dataset.clips])
    clips, details = correct_by_panel(silent, *arguments, **settings)
    audio = {clip.id: clip.audio for clip in dataset.clips}
    return [replace(clip, audio=audio[clip.id]) for clip in clips], details


def test_every_beginning_of_a_draw_has_each_speakers_share():
    clips = [
        Clip(f"{who}{n}", "", speaker=who) for who, count in (("a", 600), ("b", 300), ("c", 100)) for n in range(count)
    ]
    order = in_proportion(clips, 0)
    assert Counter(clip.speaker for clip in order[:100]) == {"a": 60, "b": 30, "c": 10}
    assert len({clip.id for clip in order}) == 1000 and order[:100] != in_proportion(clips, 1)[:100]
    assert in_proportion(clips[::-1], 0) == order


@pytest.mark.parametrize(
    ("difference", "reach", "p", "detectable", "settled"),
    [
        (0.5, 0.2, 0.0005, 0.3, True),
        (0.5, 0.2, 0.01, 0.3, False),  # it would flag at the last look only
        (0.15, 0.08, 0.0005, 0.1, False),  # sure, but it may be too small to matter
        (0.0, 0.1, 0.5, 0.15, True),
        (0.0, 0.1, 0.5, 0.3, False),  # too little power to clear
        (0.07, 0.1, 0.2, 0.15, False),  # it may yet reach ten points
    ],
)
def test_what_is_settled(difference, reach, p, detectable, settled):
    found = {"difference": difference, "ci": [difference - reach, difference + reach], "p_holm": p}
    test = audit_tests.Test(
        **found, detectable=detectable, probe="", benchmark="", against="control audio", control="", least=0.1
    )
    assert is_settled(test) == settled
