import os

import pytest

from harness.errors import Mishap, PerturbError, Skip
from harness.runner import run, run_batches
from harness.workers import Workers

pytestmark = pytest.mark.usefixtures("cold_cache")


def go(task, count, workers=Workers(1)):  # noqa: B008
    return run(task, range(count), label="test", keys=[str(index) for index in range(count)], workers=workers)


def test_a_bad_item_costs_only_itself():
    def task(item):
        if item == 2:
            raise Skip("unreadable")
        return 6 // (item - 3)

    outcomes = go(task, 5)
    assert [outcome.value for outcome in outcomes] == [-2, -3, None, None, 6]
    assert outcomes[2].reason == "unreadable"
    assert "ZeroDivisionError" in outcomes[3].reason


def test_resumes_but_tries_mishaps_again():
    def first(item):
        if item == 1:
            raise Mishap("timeout")
        if item == 3:
            raise PerturbError("stop")
        return item

    with pytest.raises(PerturbError, match="stop"):
        go(first, 5)
    assert [outcome.value for outcome in go(lambda item: "new", 5)] == [0, "new", 2, "new", "new"]


def test_a_dying_worker_costs_one_item():
    outcomes = go(lambda item: os._exit(1) if item == 5 else os.getpid(), 20, Workers(2))
    assert [index for index, outcome in enumerate(outcomes) if outcome.reason] == [5]
    assert os.getpid() not in {outcome.value for outcome in outcomes}


@pytest.mark.parametrize(("whole", "sizes"), [(False, {8, 6, 3, 2, 1}), (True, {8, 4})])
def test_batches_shrink_toward_the_end_unless_they_are_to_stay_whole(whole, sizes):
    outcomes = run_batches(
        lambda batch: [len(batch)] * len(batch),
        range(20),
        label="",
        keys=[f"{whole} {index}" for index in range(20)],
        workers=Workers(2, threads=2, whole_batches=whole),
        batch_size=8,
    )
    assert {outcome.value for outcome in outcomes} == sizes
