"""The one loop over clips: workers, progress, resume, and a reason for every skip."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar, cast

import msgspec

from harness.console import progress_bar
from harness.errors import Skip, TransientSkip
from harness.execution.store import Store, StoreName
from harness.execution.task_code import task_sha256
from harness.execution.workers import Workers
from harness.files import fingerprint

Name = TypeVar("Name", bound=Hashable)
Item = TypeVar("Item")
Value = TypeVar("Value")
BatchTask = Callable[[list[Any]], list[Any]]


@dataclass
class Done(Generic[Name, Value]):
    """By the items' names, in their order."""

    values: dict[Name, Value] = field(default_factory=dict)
    skipped: dict[Name, str] = field(default_factory=dict)  # the reasons
    cached: int = 0  # how many of the values


def run(
    task: Callable[[Item], Value],
    items: Mapping[Name, Item],
    *,
    returns: type[Value],
    key: Callable[[Item], object],
    **settings: Any,
) -> Done[Name, Value]:
    """`run_batches` for a task that takes one item."""
    return run_batches(partial(_each, task), items, returns=returns, key=key, **settings)


def run_batches(
    task: Callable[[list[Item]], Sequence[Value | Skip]],
    items: Mapping[Name, Item],
    *,
    returns: type[Value],
    key: Callable[[Item], object],
    label: str,
    workers: Workers,
    batch_size: int = 1,
    store: StoreName = "work",
    model: str | None = None,
    still_valid: Callable[[Value], bool] = lambda value: True,
    still_refused: Callable[[str], bool] = lambda reason: True,
    prepare: Callable[[], object] = lambda: None,
) -> Done[Name, Value]:
    """Run what is not stored yet, and store each result as it arrives. Any error but a Skip ends the run.

    `key` gives all that decides an item's result. In the store "work", the task's code is added to it; in others it is
    the stored key itself. `returns` is the type of a value, which JSON must hold. `prepare` runs first if anything is left.
    """
    code = task_sha256(task) if store == "work" else None
    keys = {name: fingerprint(code, key(item)) if code else str(key(item)) for name, item in items.items()}
    results: dict[str, Value | Skip] = {}
    pending: dict[str, Item] = {}
    with Store(store, label, model) as finished:
        for name, stored in keys.items():
            entry = finished.get(stored) or {}
            if "reason" in entry and still_refused(entry["reason"]):
                results[stored] = Skip(entry["reason"])
            elif "value" in entry and still_valid(value := msgspec.convert(entry["value"], returns)):
                results[stored] = value
            else:
                pending.setdefault(stored, items[name])
        finished.note_use(results)
        if pending:
            prepare()
            with progress_bar(label, len(results) + len(pending), len(results)) as bar:
                for arrived in _execute(cast(BatchTask, task), pending, workers, batch_size):
                    lasting = (each for each in arrived if not isinstance(arrived[each], TransientSkip))
                    finished.put((each, _entry(arrived[each])) for each in lasting)
                    results |= arrived
                    bar.update(len(arrived))
    done: Done[Name, Value] = Done()
    for name, stored in keys.items():
        if isinstance(result := results[stored], Skip):
            done.skipped[name] = str(result)
        else:
            done.values[name] = result
            done.cached += stored not in pending
    return done


def _entry(result: Any) -> dict[str, Any]:
    return {"reason": str(result)} if isinstance(result, Skip) else {"value": result}


def _each(task: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    results = []
    for item in items:
        try:
            results.append(task(item))
        except Skip as skip:
            results.append(skip)
    return results


def _guarded(task: BatchTask, items: list[Any]) -> list[Any]:
    """Run in the worker. A Skip costs its own item only."""
    try:
        return task(items)
    except Skip as skip:
        refusal = skip
    except Exception as error:
        error.add_note(f"The task was given {repr(items)[:300]}")
        raise
    return [refusal] if len(items) == 1 else [_guarded(task, [item])[0] for item in items]


def _execute(task: BatchTask, pending: dict[str, Any], workers: Workers, batch_size: int) -> Iterator[dict[str, Any]]:
    queue = deque(pending)
    suspects: deque[str] = deque()  # under way when a worker died; each is run again on its own
    while queue or suspects:
        alone = bool(suspects)
        source = suspects if alone else queue
        running: dict[Future[list[Any]], list[str]] = {}
        with workers.executor(len(pending)) as (executor, capacity):
            try:
                while source or running:
                    while source and len(running) < (1 if alone else capacity):
                        # Batches shrink toward the end, so that the workers finish together. But a batch reads all of a
                        # model's weights, however small it is.
                        left = len(pending) if workers.whole_batches else max(len(source), capacity * batch_size // 16)
                        share = -(-min(left, len(pending)) // capacity)
                        batch = list(islice(source, 1 if alone else min(batch_size, share)))
                        future = executor.submit(_guarded, task, [pending[key] for key in batch])
                        running[future] = [source.popleft() for _ in batch]
                    done = wait(running, return_when=FIRST_COMPLETED).done
                    if any(future.exception() for future in done):
                        done = wait(running).done  # so that what the other workers finish is kept
                    for future in sorted(done, key=_severity):
                        yield dict(zip(running[future], future.result(), strict=True))
                        del running[future]
            except BrokenExecutor as error:
                if error.__cause__:  # no worker died: a task or a result could not be passed on
                    raise
                lost = [key for batch in running.values() for key in batch]
                if alone:
                    yield dict.fromkeys(lost, TransientSkip("the worker died on this clip"))
                else:
                    suspects.extend(lost)


def _severity(future: Future[Any]) -> tuple[bool, bool]:
    """Results first; then errors, which end the run; then deaths, which do not."""
    error = future.exception()
    return error is not None, isinstance(error, BrokenExecutor)
