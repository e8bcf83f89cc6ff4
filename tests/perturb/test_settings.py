"""Settings are checked, and none is ignored."""

import re
from datetime import date
from pathlib import Path

import pytest

import perturb
from harness.files import read_json
from perturb import PerturbError, UsageError
from perturb.auditing.settings import Settings
from probes.wording.families import load_families
from tests.support import TWO_KINDS, saved


@pytest.fixture
def toml(tmp_path):
    def write(text):
        (tmp_path / "mine.toml").write_text(text)
        return tmp_path / "mine.toml"

    return write


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('majority = "false"', "majority"),
        ("seed = 1.5", "seed"),
        ("seed = true", "seed"),
        ("data = [1]", "data"),
        ("sede = 1", "sede"),
        ('probes = ["war"]', "war"),
        ('models = ["a"]', "models"),
        ('[options]\nlimit = "5"', "limit"),
        ("[options]\nlimt = 5", "limt"),
        ("[models.a]\nbeams = 2.5", "beams"),
        ('[models.a]\ntrust_remote_code = "no"', "trust_remote_code"),
        ('[models.a]\nprecision = "half"', "precision"),
    ],
)
def test_a_wrong_audit_setting_is_named_with_its_file(text, key, toml):
    with pytest.raises(UsageError, match=rf"mine\.toml.*{key}"):
        Settings.read(toml(text))


def test_what_toml_can_say_in_two_ways_is_read(toml):
    settings = Settings.read(toml('probes = "wer,voices"\n[models.a]\ntemperature = 1\ncutoff = 2023-11-06'))
    assert (settings.probes, settings.cutoff("a")) == (["wer", "voices"], date(2023, 11, 6))


def test_saved_settings_name_the_same_files_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("out", "elsewhere", "planted", "speakers.csv", "times.ctm"):
        Path(name).mkdir()
    options = {"speakers": Path("speakers.csv"), "alignment": "times.ctm", "aligner": "hmm", "columns": {"text": "T"}}
    settings = Settings(
        ["data"], panel=["planted"], options=options, models={"planted": {}, "owner/name": {"beams": 2}}
    )
    settings.check()
    settings.save(tmp_path / "out")
    assert Settings.read("out/audit.toml").models == settings.models
    monkeypatch.chdir("elsewhere")
    again = Settings.read("../out/audit.toml")
    assert (again.panel, list(again.models)) == (["../planted"], ["../planted", "owner/name"])
    assert again.options == options | {"speakers": "../speakers.csv", "alignment": "../times.ctm"}


def test_an_audit_follows_given_word_times(clips, shared, tmp_path):
    (model := tmp_path / "model.py").write_text(
        "import json, sys\n"
        "for line in sys.stdin:\n"
        "    print(json.dumps({'id': json.loads(line)['id'], 'text': 'they are of kinds'}), flush=True)\n"
    )
    data, times = saved(tmp_path, [clips[TWO_KINDS]]), shared / "speech/dev-clean.ctm"
    perturb.audit(data, tmp_path / "out", model=model, probes="recovery,context", alignment=times, jobs=1, full=True)
    for variant in ("masked-real", "trimmed-masked"):
        (recipe,) = map(read_json, (tmp_path / "out").glob(f"*/{variant}/recipe.json"))
        assert recipe["engines"]["aligner"]["en"]["file"] == times.name
        assert len(recipe["clips"]) == 1


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('collector = "local"\naudio = "a"\nhours = "5"', "hours"),
        ('collector = "local"\naudio = "a"\nstyle = "mine"', "style"),
        ('collector = "local"\naudio = "a"\nspeaker_share = 0.1', "speaker_share"),
        ('collector = "local"', "audio"),
        ('collector = "radio"', "collector"),
    ],
)
def test_a_wrong_recipe_is_named(text, key, toml, tmp_path):
    with pytest.raises(UsageError, match=rf"mine\.toml.*{key}"):
        perturb.fresh_recipe(toml(text), tmp_path / "out")


@pytest.mark.parametrize(
    ("text", "key"),
    [('[en.a]\ntitles = "no"', "titles"), ('[en.a]\nendings = "s"', "endings"), ('[de.a]\npair = ["a/b"]', "pair")],
)
def test_a_wrong_family_is_named(text, key, toml):
    with pytest.raises(PerturbError, match=rf"mine\.toml.*{key}"):
        load_families("en", toml(text))


def test_a_family_under_a_regional_code_is_used(toml):
    assert load_families("en", toml('[en-GB.mine]\npairs = ["gaol/jail"]'))[-1].pairs == ["gaol/jail"]


@pytest.mark.parametrize(
    ("command", "arguments", "option"),
    [
        ("transcribe", {"model": "m", "alignment": "t.ctm"}, "--alignment"),
        ("transcribe", {"model": "m", "targets": "masked"}, "--targets"),
        ("transcribe", {"model": len, "device": "cuda"}, "--device"),
        ("consensus", {"hyps": "h", "phoneme_model": "m"}, "--phoneme-model"),
        ("consensus", {"corrected": "c", "panel": "a,b,c"}, "--panel"),
        ("consensus", {"corrected": "c", "majority": True}, "--majority"),
        ("review", {"decisions": "d", "sample": 5}, "--sample"),
        ("split", {"cutoff": "2020-01-01", "by": "book"}, "--by"),
        ("splice", {"donor": "silence", "aligner": "ctc"}, "--aligner"),
        ("channel", {"noise": "white", "reverb": 0.3}, "--noise"),
        ("probe_switching", {"hyps": "h", "against_with": ("d", "h")}, "--against-with"),
        ("audit", {"hyps": "h", "alignment": "t.ctm"}, "--alignment"),
        ("audit", {"hyps": "h", "probes": "wer", "corrected": "c"}, "--corrected"),
    ],
)
def test_an_option_without_effect_is_refused(command, arguments, option, tmp_path):
    with pytest.raises(UsageError, match=re.escape(f"{option} has no effect")):
        getattr(perturb, command)("data", output=tmp_path / "out", **arguments)
