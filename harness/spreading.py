"""Work on text, which is too quick to store: done here while it is short, else on every core and with progress."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from harness.console import progress_bar
from harness.errors import PerturbError
from harness.execution.workers import Workers, cores_for_this_worker

Item = TypeVar("Item")
Value = TypeVar("Value")

_TRIAL_SECONDS, _LONG_SECONDS = 0.03, 0.3
_LEAST_SIZE = 10_000  # so that loading a dictionary does not make a little work look long
_TOO_LARGE_TO_TRY = 20_000
_BATCHES_PER_CORE = 12

_jobs = ContextVar[int | None]("jobs", default=None)  # for a task that spreads its own parts

_inherited: Callable[[range], list[Any]]


def _can_fork() -> bool:
    """A forked worker starts at once, with the texts and the warm caches. Another thread might hold a lock that it needs."""
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    is_alone = all(type(each).__module__.startswith("tqdm") for each in others)
    return sys.platform == "linux" and is_alone


def _start_worker(work: Callable[[range], list[Any]]) -> None:
    global _inherited
    _inherited = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent reports it

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_inherited(batch: range) -> list[Any]:
    return _inherited(batch)


@contextmanager
def _forked(work: Callable[[range], list[Any]], count: int) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_worker, (work,))
    try:
        yield pool
    except BrokenExecutor:
        raise PerturbError("a worker died, perhaps for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(sizes: Sequence[int], start: int, count: int) -> list[range]:
    """The largest first, so that the workers finish together."""
    batches, filled, full = [], 0, sum(sizes[start:]) / count
    for index in range(start, len(sizes)):
        filled += sizes[index]
        if filled >= full or index == len(sizes) - 1:
            batches.append((filled, range(start, index + 1)))
            start, filled = index + 1, 0
    return [batch for _, batch in sorted(batches, key=lambda each: -each[0])]


def spread(
    task: Callable[[Item], Value],
    items: Sequence[Item],
    size: Callable[[Item], int],
    label: str,
    jobs: int | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> list[Value]:
    """Each item's value, in their order. `task` must change nothing. `size` is the characters that it reads.

    `meanwhile` is called if there are workers to wait for.
    """
    jobs = _jobs.get() if jobs is None else Workers(jobs).jobs  # which refuses a wrong number
    sizes = [size(item) + 1 for item in items]
    if multiprocessing.parent_process() or sum(sizes) < _LEAST_SIZE:  # a worker's parent has the cores and the bar
        return list(map(task, items))
    outer = _jobs.set(jobs)
    try:
        return _spread(task, items, sizes, label, jobs, meanwhile)
    finally:
        _jobs.reset(outer)


def _spread(
    task: Callable[[Item], Value],
    items: Sequence[Item],
    sizes: list[int],
    label: str,
    jobs: int | None,
    meanwhile: Callable[[], object],
) -> list[Value]:
    values: list[Any] = []

    def work(batch: range) -> list[Value]:
        return [task(items[index]) for index in batch]

    total, done, began = sum(sizes), 0, time.monotonic()
    for item, own in zip(items, sizes, strict=True):
        taken = time.monotonic() - began
        looks_long = taken > _TRIAL_SECONDS and taken * (total - done) > _LONG_SECONDS * done
        if (looks_long or own > _TOO_LARGE_TO_TRY) and len(values) < len(items) - 1:
            break
        values.append(task(item))
        done += own
    else:
        return values
    cores = (jobs or cores_for_this_worker()) if _can_fork() else 1
    batches = _batches(sizes, len(values), _BATCHES_PER_CORE * max(cores, 2))
    with progress_bar(label, len(items), len(values), unit="part") as bar:
        values += [None] * (len(items) - len(values))

        def keep(batch: range, found: list[Value]) -> None:
            values[batch.start : batch.stop] = found
            bar.update(len(batch))

        if (count := min(cores, len(batches))) == 1:
            for batch in batches:
                keep(batch, work(batch))
            return values
        with _forked(work, count) as pool:
            running = {pool.submit(_run_inherited, batch): batch for batch in batches}
            meanwhile()
            for future in as_completed(running):
                keep(running[future], future.result())
    return values
