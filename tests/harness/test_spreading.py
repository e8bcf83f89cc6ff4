"""In a process of its own, since one with other threads does not fork."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")

PRELUDE = """
import os, time
from harness.errors import PerturbError
from harness.spreading import spread

def slowly(task, jobs=2):
    return spread(lambda item: time.sleep(0.02) or task(item), range(40), lambda item: 1000 + item, "work", jobs)
"""


def run(code):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize(("jobs", "processes"), [(1, 1), (2, 3)])
def test_values_keep_their_order(jobs, processes):
    code = f"items, ids = zip(*slowly(lambda item: (item, os.getpid()), {jobs})); print(items, len(set(ids)))"
    assert run(code).stdout == f"{tuple(range(40))} {processes}\n"


def test_an_error_or_a_death_ends_the_work():
    assert "ZeroDivisionError" in run("slowly(lambda item: 1 / (item - 30))").stderr
    assert "PerturbError: a worker died" in run("slowly(lambda item: item == 30 and os._exit(1))").stderr


def test_workers_end_with_their_parent():
    """Else they would hold the pipes open."""
    assert run("slowly(lambda item: item == 30 and (os.kill(os.getppid(), 9), time.sleep(100)))").returncode == -9
