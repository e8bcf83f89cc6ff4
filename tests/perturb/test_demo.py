import pytest
from typer.testing import CliRunner

import perturb
from harness.data.datasets import load_dataset
from harness.files import read_json
from perturb.cli.app import _app
from tests.support import TINY


@pytest.mark.slow
def test_only_the_planted_model_knows_the_benchmark(tmp_path):
    done = CliRunner().invoke(_app(["demo"]), ["demo", "--clips", "4", "-o", str(tmp_path)], catch_exceptions=False)
    assert done.exit_code == 0 and TINY in done.stdout
    benchmark, fresh = ({clip.text for clip in load_dataset(tmp_path / name).clips} for name in ("benchmark", "fresh"))
    assert len(benchmark) == len(fresh) == 4 and benchmark.isdisjoint(fresh)

    models = read_json(tmp_path / "audit/report.json")["models"]
    assert list(models) == [TINY, "planted"]
    honest, planted = (model["probes"]["recovery"]["conditions"]["benchmark"] for model in models.values())
    assert list(planted) == ["real", "control"]
    assert planted["real"]["n"] == planted["control"]["n"] == 4
    advantages = [model["contrasts"][0]["difference"] for model in models.values()]
    assert advantages[0] < 1.2 < advantages[1]  # how many of four numbers it recovers varies with the processor
    assert honest["real"]["k"] == honest["control"]["k"] == 0
    assert models[TINY]["verdict"] != "flagged"
    assert TINY in (tmp_path / "audit/report.html").read_text()


@pytest.mark.parametrize("clips", [0, 2001])
def test_a_size_that_cannot_be_spoken_is_refused(clips, tmp_path):
    with pytest.raises(perturb.UsageError, match="--clips must be from 1 to 2000"):
        perturb.demo(tmp_path / "demo", clips=clips)
    assert not (tmp_path / "demo").exists()
