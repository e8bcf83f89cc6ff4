"""A probe and a perturbation are one file each, and nothing else needs to know of them."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

import perturb
import probes
from perturb import perturbations
from perturb.cli.app import _app
from tests.support import jsonl, tone

TOYS = Path(__file__).parent.parent / "toys"
# It is polite to loud clips only.
RECOGNIZER = """
import json, sys, soundfile
for request in map(json.loads, sys.stdin):
    loud = "audio" in request and abs(soundfile.read(request["audio"])[0]).max() > 0.1
    print(json.dumps({"id": request["id"], "text": "Sit down, please." if loud else "Sit down."}), flush=True)
"""


@pytest.fixture
def audited(monkeypatch, tmp_path):
    for package in (probes, perturbations):
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(TOYS / package.__name__.split(".")[-1])])
    table = [{"audio": tone(tmp_path / f"{n}.wav", pitch=200 + n).name, "text": "Sit down, please."} for n in range(6)]
    (model := tmp_path / "model.py").write_text(RECOGNIZER)
    data = jsonl(tmp_path / "data.jsonl", table)
    return perturb.audit(data, tmp_path / "out", model=model, probes="politeness,loudness", full=True)


def test_they_are_in_the_audits_json_tables_and_commands(audited, tmp_path):
    (model,) = audited["models"].values()
    cells = model["probes"]["politeness"]["conditions"]["data"]
    assert {name: (cell["k"], cell["n"]) for name, cell in cells.items()} == {"real": (6, 6), "quiet": (0, 6)}
    assert cells["quiet"]["real_minus_this"]["paired"] and cells["quiet"]["real_minus_this"]["difference"] == 1
    assert any(
        {"politeness", "turned", "down"} <= {*line.split()} for line in perturb.report(tmp_path / "out").splitlines()
    )

    (quiet,) = (tmp_path / "out").glob("*/quiet-politeness")
    assert len(perturb.replay(quiet, tmp_path / "data.jsonl", tmp_path / "again").rows) == 6
    arguments = ["probe", "politeness", str(quiet), str(quiet / "manifest-hyps")]
    assert "Pleases written" in CliRunner().invoke(_app(arguments), arguments).stdout


def test_they_are_on_the_page(audited, tmp_path, page):
    page.goto((tmp_path / "out/report.html").as_uri())
    charts = page.inner_text("#rates")
    assert all(
        words in charts for words in ("politeness (Pleases written)", "turned down", "Some references say please.")
    )
    page.select_option("#probe", "politeness")
    assert page.locator(".clip").count() == 6
