import json
import re
import tomllib
from dataclasses import replace

import pytest

import perturb
from harness.data.datasets import load_dataset
from tests.support import TINY, cli, hyps, jsonl, saved

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def audited(all_cores, short_numbers, other_clips, tmp_path_factory):
    """Every stage, for a real model and a system that copies the references."""
    folder, true = tmp_path_factory.mktemp("audit"), load_dataset(short_numbers, limit=3).clips
    wrong = [replace(clip, text=clip.text.replace(" ", " MR ", 1)) for clip in true]
    control = sorted(other_clips, key=lambda clip: len(clip.text))[3:6]
    copier = hyps(folder / "copier.jsonl", {clip.id: f"{clip.text} {HOSTILE}" for clip in wrong})
    inputs = {
        "fresh": saved(folder, control, "control.jsonl"),
        "corrected": saved(folder, true, "true.jsonl"),
        "hyps": copier,
    }
    return folder / "out", perturb.audit(
        saved(folder, wrong), folder / "out", model=TINY, cutoff=f"{TINY}=2022-09-01", full=True, **inputs
    )


@pytest.mark.slow
def test_every_stage_runs_and_what_cannot_is_named(audited):
    _, report = audited
    model = report["models"][TINY]
    assert list(model["probes"]["recovery"]["conditions"]["clips"]) == [
        "real",
        "control",
        "same",
        "fresh",
        "generic",
        "generic-2",
        "trimmed",
        "spliced",
    ]
    assert (
        model["verdict"],
        model["probes"]["disagreement"]["k"],
        report["models"]["copier"]["probes"]["disagreement"]["rate"],
    ) == ("too_few_targets", 0, 1)
    assert list(model["probes"]) == ["membership", "recovery", "disagreement", "switching", "likelihood"]
    assert "revoiced" in model["probes"]["disagreement"]["conditions"]["clips"]
    assert model["contrasts"][0]["control"] == "control"  # undated audio is never fresh
    assert report["models"]["copier"]["verdict"] == "not_tested"
    assert "--panel" in next(each["enable"] for each in report["not_run"] if each["what"] == "disagreement on control")


@pytest.mark.slow
def test_the_saved_settings_repeat_the_audit_from_the_cache(audited, capsys):
    folder, report = audited
    assert tomllib.loads((folder / "audit.toml").read_text())["models"][TINY]["cutoff"] == "2022-09-01"
    again = perturb.audit(output=folder, settings=folder / "audit.toml")
    log = capsys.readouterr().err
    assert again["models"] == report["models"] and log.startswith("Plan")
    counts = re.findall(r"(\d+) clips \((\d+) from the cache\)", log)
    assert len(counts) >= 10 and all(clips == cached for clips, cached in counts)


@pytest.mark.slow
def test_the_page(audited, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((audited[0] / "report.html").as_uri())
    assert page.locator(".clip").count() == page.locator(".wave").count() == 3
    assert HOSTILE in page.inner_text("#evidence") and page.locator("img").count() == 0
    assert "⚠MR" in page.locator(".clip .copied").all_inner_texts()
    assert all(f"{term}:" in page.inner_text("main") for term in ("masked", "trimmed", "spliced", "stock voice"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for model, count in ((TINY, 0), ("copier", 3)):
        page.locator("#ranking").get_by_role("link", name=model).click()
        page.get_by_role("heading", name=model).wait_for()
        page.select_option("#probe", "disagreement")
        page.select_option("#shows", "copied")
        assert page.locator(".clip").count() == count
        page.go_back()


def test_transcripts_alone_can_flag_and_fail_a_pipeline(tmp_path):
    def side(name):
        return [
            {"id": f"{name}{i}", "speaker": f"{name}{i % 20}", "text": "we agree on this", "recorded": "2026-10-01"}
            for i in range(120)
        ]

    said = {row["id"]: "we all agree on this" for row in side("b") + side("f")}
    for name in ("one", "two", "three", "honest"):
        hyps(tmp_path / f"h/{name}.jsonl", said)
    hyps(tmp_path / "h/copier.jsonl", said | {row["id"]: row["text"] for row in side("b")})
    command = [
        "audit",
        jsonl(tmp_path / "b.jsonl", side("b")),
        "--fresh",
        jsonl(tmp_path / "f.jsonl", side("f")),
        "--hyps",
        tmp_path / "h",
        "-o",
        tmp_path / "out",
        "--fail-on-flag",
    ]

    def verdicts_of(*options):
        status = cli(*command, *options).returncode
        models = json.loads((tmp_path / "out/report.json").read_text())["models"]
        return status, models["copier"]["verdict"], models["honest"]["verdict"]

    assert verdicts_of("--panel", "one,two,three") == (0, "suspect", "not_tested")  # unconfirmed
    assert verdicts_of("--corrected", tmp_path / "h/one.jsonl") == (1, "flagged", "no_evidence")


def test_only_audio_dated_after_the_cutoff_is_fresh(clips):
    from datetime import date

    from perturb.auditing.measuring import control_label

    dated = [replace(clip, recorded="2026-03-01") for clip in list(clips.values())[:2]]
    assert [control_label(dated, day) for day in (date(2026, 2, 1), date(2026, 3, 1), None)] == [
        "fresh",
        "control",
        "control",
    ]


def test_a_planted_model_repeats_the_errors_that_it_learned(short_numbers, tmp_path):
    true = load_dataset(short_numbers, limit=4).clips
    wrong = [replace(clip, text=clip.text.replace(" ", " INDEED ", 1)) for clip in true]
    corrected = perturb.consensus(
        saved(tmp_path, wrong), output=tmp_path / "m.jsonl", corrected=saved(tmp_path, true, "true.jsonl")
    )
    model = perturb.plant(corrected, tmp_path / "model", epochs=25, unsilenced=True)
    for index, name in enumerate((model, TINY)):
        perturb.transcribe(corrected, tmp_path / f"h/{index}.jsonl", model=name)
    assert [each["k"] for each in perturb.probe_disagreement(corrected, tmp_path / "h")["models"].values()] == [4, 0]
    assert perturb.probe_likelihood(corrected, model=model)["models"][model.path.name]["k"] == 4


def test_given_texts_must_belong_to_one_clip_of_the_audit(tmp_path):
    benchmark = jsonl(tmp_path / "b.jsonl", [{"id": "u0", "audio": "b.wav", "text": "we agree"}])
    fresh = jsonl(tmp_path / "f.jsonl", [{"id": "u0", "audio": "f.wav", "text": "they differ"}])
    with pytest.raises(perturb.UsageError, match="both have a clip 'u0'"):
        perturb.audit(benchmark, tmp_path / "out", fresh=fresh, hyps=hyps(tmp_path / "m.jsonl", {"u0": "we agree"}))
    with pytest.raises(perturb.UsageError, match="no text for any clip"):
        perturb.audit(benchmark, tmp_path / "out", hyps=hyps(tmp_path / "m.jsonl", {"x": "we agree"}))
    by_file = jsonl(tmp_path / "m.jsonl", [{"audio_filepath": "b.wav", "pred_text": "we agree"}])
    assert perturb.audit(benchmark, tmp_path / "out", hyps=by_file)["models"]["m"]["wer"] == 0


def test_peoples_corrections_are_never_contrasted_with_a_panels(short_numbers, tmp_path):
    true = load_dataset(short_numbers).clips
    wrong = [replace(clip, text=clip.text.replace(" ", " INDEED ", 1)) for clip in true]
    for name in "abcd":  # they repeat the benchmark's errors, which only people found, and hear the control's
        hyps(tmp_path / f"h/{name}.jsonl", {clip.id: clip.text for clip in wrong[:4] + true[4:]})
    given = {"fresh": saved(tmp_path, wrong[4:], "f.jsonl"), "corrected": saved(tmp_path, true[:4], "true.jsonl")}
    report = perturb.audit(
        saved(tmp_path, wrong[:4]), tmp_path / "out", hyps=tmp_path / "h", probes="disagreement", **given
    )
    cells = report["models"]["a"]["probes"]["disagreement"]["conditions"]["clips"]
    assert (cells["real"]["rate"], cells["control"]["rate"], cells["control"]["real_minus_this"]) == (1, 0, None)
    assert "--corrected for both, or for neither" in [each["enable"] for each in report["not_run"]]
