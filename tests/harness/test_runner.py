import os
import time
import traceback
from concurrent.futures import BrokenExecutor

import pytest

from harness.errors import PerturbError, Skip, TransientSkip
from harness.execution.runner import Done, run, run_batches
from harness.execution.workers import Workers

pytestmark = pytest.mark.usefixtures("cold_cache")


def go(task, count, workers=Workers(1)):  # noqa: B008
    return run(task, dict(enumerate(range(count))), returns=int, key=str, label="test", workers=workers)


def test_a_bad_item_costs_only_itself():
    def task(item):
        if item == 2:
            raise Skip("unreadable")
        return item

    assert go(task, 5) == Done({0: 0, 1: 1, 3: 3, 4: 4}, {2: "unreadable"})


@pytest.mark.parametrize("workers", [Workers(1), Workers(2, threads=2), Workers(2)], ids=str)
def test_a_bug_ends_the_run_with_its_traceback_and_finished_items_stay(workers):
    def faulty(item):
        time.sleep(0.2 if item == 8 else 0)  # still under way when the next one fails
        return 6 // (item - 9)

    with pytest.raises(ZeroDivisionError) as caught:
        go(faulty, 20, workers)
    assert "in faulty" in "".join(traceback.format_exception(caught.value))
    assert go(lambda item: item, 10) == Done({item: 6 // (item - 9) for item in range(9)} | {9: 9}, cached=9)


def test_an_error_that_cannot_leave_its_process_is_no_dead_worker():
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def faulty(item):
        raise Awkward("a", "b")

    with pytest.raises(BrokenExecutor):
        go(faulty, 20, Workers(2))


def test_resumes_but_tries_transient_skips_again():
    def first(item):
        if item == 1:
            raise TransientSkip("timeout")
        if item == 3:
            raise PerturbError("stop")
        return item

    with pytest.raises(PerturbError, match="stop"):
        go(first, 5)
    assert list(go(lambda item: -1, 5).values.values()) == [0, -1, 2, -1, -1]


def test_a_dying_worker_costs_one_item():
    done = go(lambda item: os._exit(1) if item == 5 else os.getpid(), 20, Workers(2))
    assert list(done.skipped) == [5]
    assert os.getpid() not in set(done.values.values())


@pytest.mark.parametrize(("whole", "sizes"), [(False, {8, 6, 3, 2, 1}), (True, {8, 4})])
def test_batches_shrink_toward_the_end_unless_they_are_to_stay_whole(whole, sizes):
    done = run_batches(
        lambda batch: [len(batch)] * len(batch),
        dict(enumerate(range(20))),
        returns=int,
        label="",
        key=str,
        workers=Workers(2, threads=2, whole_batches=whole),
        batch_size=8,
    )
    assert set(done.values.values()) == sizes


@pytest.mark.parametrize(("count", "smallest"), [(2, 1), (40, 2)])
def test_large_batches_stop_shrinking_but_leave_no_worker_idle(count, smallest):
    done = run_batches(
        lambda batch: [len(batch)] * len(batch),
        dict(enumerate(range(count))),
        returns=int,
        label="",
        key=lambda item: (count, item),
        workers=Workers(2, threads=2),
        batch_size=32,
    )
    sizes = list(done.values.values())
    assert sizes[0] == count // 2 and sizes[-2] == smallest
