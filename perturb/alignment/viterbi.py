"""The best path through a graph of states, for the HMM and the CTC aligner alike."""

import functools
import math
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from harness.audio.samples import Samples

STEP = 0.25  # scores are kept as 8-bit multiples of this, so that long clips fit in memory
NULL = -1  # the column of a state that takes no time
NEVER = -math.inf

_GRAIN = 1024  # weights are multiples of 1/1024, so that float32 adds them exactly and equal paths tie
_HISTORY = 12_000_000  # values kept for tracing back; earlier ones are worked out again when their turn comes


@functools.cache
def compiled(function: Callable[..., Any]) -> Any:
    """On first use, since numba is slow to import. The function must meet no NaN."""
    import numba

    return numba.njit(cache=True, nogil=True, fastmath={"nnan", "nsz", "contract"}, no_cfunc_wrapper=True)(function)


def quantize(scores: Samples) -> Samples:
    return np.asarray(np.rint(np.clip(scores * np.float32(1 / STEP), -127, 127)), dtype=np.int8)


class Graph:
    """States in reading order. The first and the last are null; an arc between null states leads forward."""

    def __init__(self) -> None:
        self.columns = array("i")  # which column of the scores each state emits
        self.labels = array("i")
        # Most arcs lead from a state to itself or from the one before. Kept apart, many are followed at once.
        self.stays, self.steps = array("f"), array("f")
        self.sources, self.destinations, self.weights = array("i"), array("i"), array("f")

    def state(self, column: int = NULL, label: int = NULL, stay: float = NEVER, step: float = NEVER) -> int:
        self.columns.append(column)
        self.labels.append(label)
        self.stays.append(stay)
        self.steps.append(step)
        return len(self.columns) - 1

    def arc(self, source: int, destination: int, weight: float = 0.0) -> None:
        self.sources.append(source)
        self.destinations.append(destination)
        self.weights.append(weight)

    def include(self, part: "Graph", label: int) -> int:
        """Add a copy of its states and arcs, and give the number of the first."""
        first = len(self.columns)
        self.columns += part.columns
        self.labels += array("i", [label]) * len(part.columns)
        self.stays += part.stays
        self.steps += part.steps
        if part.weights:
            self.sources.fromlist([first + state for state in part.sources])
            self.destinations.fromlist([first + state for state in part.destinations])
            self.weights += part.weights
        return first


def _rounded(weights: "array[float]") -> Samples:
    return np.asarray(np.rint(np.asarray(weights) * _GRAIN) / _GRAIN)


class Trellis:
    """A graph laid out for searching. `columns` says where each state's scores are, or is NULL."""

    def __init__(self, graph: Graph, columns: Samples) -> None:
        count, self._is_null = len(columns), columns == NULL
        sources, destinations = np.asarray(graph.sources), np.asarray(graph.destinations)
        # By destination: first the arcs into states that take time, then those into null states.
        keys = destinations + (count + 1) * self._is_null[destinations]
        order = np.argsort(keys, kind="stable")
        first_arc = np.append(0, np.bincount(keys, minlength=2 * count + 1).cumsum())
        # How far back the states from each one on lead, and how far ahead those up to it.
        lowest, reach = np.arange(count, dtype=np.int32), np.arange(2, count + 2, dtype=np.int32).clip(max=count)
        np.minimum.at(lowest, sources, destinations)
        np.maximum.at(reach, sources, destinations + 1)
        lowest, reach = np.minimum.accumulate(lowest[::-1])[::-1], np.maximum.accumulate(reach)
        # Unsigned, since numba checks every other index for being negative.
        self._columns, self._lowest, self._reach, *arcs = (
            each.astype(np.uint32)
            for each in (columns.clip(0), lowest, reach, first_arc, sources[order], destinations[order])
        )
        self._arcs = (_rounded(graph.stays), _rounded(graph.steps), _rounded(graph.weights)[order], *arcs)

    def best_path(self, scores: Samples, beam: float) -> tuple[Samples, float]:
        """The state at each frame, and the path's total; minus infinity if there is no path."""
        frames, count = len(scores), len(self._columns)
        history = np.empty(min(max(_HISTORY, 64 * count), (frames + 3) * count), np.float32)
        # Row r is what holds after r frames: where in `history` it is, and its first and last state.
        rows, gains = np.zeros((frames + 1, 3), np.int64), np.zeros(frames + 1)
        live = np.full((2, count), NEVER, np.float32)

        def advance(row: int, values: Samples) -> int:
            """From a row whose values are known, until `history` is full. Gives the last row reached."""
            live[:], history[: len(values)], rows[row, 0] = NEVER, values, 0
            live[0, rows[row, 1] :][: len(values)] = values
            graph = self._columns, self._lowest, self._reach, *self._arcs
            return int(
                compiled(_advance)(row, scores, np.float32(beam), live[0], live[1], history, rows, gains, *graph)
            )

        def values_at(row: int) -> Samples:
            start, low, high = rows[row]
            return history[start : start + high - low].copy()

        checkpoints = [(0, history[:0])]
        while (row := advance(*checkpoints[-1])) < frames:
            checkpoints.append((row, values_at(row)))
        path, state = np.zeros(frames, np.int32), count - 1
        total = float(gains.sum() + values_at(frames)[-1]) if rows[frames, 2] == count else NEVER
        for checkpoint in reversed(checkpoints if total > NEVER else []):
            if row < frames:
                advance(*checkpoint)
            state = compiled(_trace)(row, checkpoint[0], state, path, history, rows, self._is_null, *self._arcs)
            row = checkpoint[0]
        return path, total


def _advance(
    known: int,
    scores: Samples,
    beam: Any,
    before: Samples,
    now: Samples,
    history: Samples,
    rows: Samples,
    gains: Samples,
    columns: Samples,
    lowest: Samples,
    reach: Samples,
    stays: Samples,
    steps: Samples,
    weights: Samples,
    first_arc: Samples,
    sources: Samples,
    destinations: Samples,
) -> int:
    """Values count from their row's best, which `gains` holds. No loop over states branches, so each is quick."""
    count, one, never = len(columns), np.uint64(1), np.float32(NEVER)
    first, last, used = 0, 0, 0  # the live states of the row before, half-open
    if known:
        first, last = rows[known, 1], rows[known, 2]
        used = last - first
    for row in range(known + 1 if known else 0, len(scores) + 1):
        if used + count > len(history):
            return row - 1
        low, high, best = 0, 1, never
        if row:
            low, high = lowest[first], reach[last - 1]
            for state in range(np.uint64(low if low else 1), np.uint64(high)):
                stay, step = before[state] + stays[state], before[state - one] + steps[state]
                now[state] = stay if stay > step else step
            for arc in range(first_arc[low], first_arc[high]):
                value, other = before[sources[arc]] + weights[arc], now[destinations[arc]]
                now[destinations[arc]] = value if value > other else other
            for state in range(np.uint64(low), np.uint64(high)):
                now[state] += np.float32(STEP) * np.float32(scores[np.uint64(row - 1), columns[state]])
            for state in range(np.uint64(low), np.uint64(high)):
                best = now[state] if now[state] > best else best
        else:
            now[0] = best = np.float32(0)
        # The last frame may skip any amount of text, so that some path always ends.
        cutoff = best - beam if row < len(scores) else never
        while high > low + 1 and now[high - 1] <= cutoff:
            high -= 1
            now[high] = never
        high, at = reach[high - 1], first_arc[count + 1 + low]
        while at < first_arc[count + 1 + high]:
            value, to = now[sources[at]] + weights[at], destinations[at]
            now[to] = value if value > now[to] else now[to]
            if value > cutoff and reach[to] > high:
                high = reach[to]
            at += np.uint32(1)
        for state in range(np.uint64(first), np.uint64(last)):
            before[state] = never
        first, last = low, high
        while first < last - 1 and now[first] <= cutoff:
            first += 1
        while last > first + 1 and now[last - 1] <= cutoff:
            last -= 1
        place = np.uint64(used - first)
        for state in range(np.uint64(first), np.uint64(last)):
            before[state] = history[place + state] = now[state] - best if now[state] > cutoff else never
        for state in range(np.uint64(low), np.uint64(high)):
            now[state] = never
        rows[row, 0], rows[row, 1], rows[row, 2], gains[row] = used, first, last, best
        used += last - first
    return len(scores)


def _trace(
    row: int,
    stop: int,
    state: int,
    path: Samples,
    history: Samples,
    rows: Samples,
    is_null: Samples,
    stays: Samples,
    steps: Samples,
    weights: Samples,
    first_arc: Samples,
    sources: Samples,
    destinations: Samples,
) -> int:
    """Fill in `path` backwards from a state in one row, and give the state at which it leaves row `stop`."""
    while row > stop:
        key, came, top = state + len(is_null) + 1, state, NEVER
        if not is_null[state]:
            key, row = state, row - 1
            path[row] = state
        for arc in range(first_arc[key] - 2, first_arc[key + 1]):  # its stay and its step come first
            if arc >= first_arc[key]:
                source, weight = sources[arc], weights[arc]
            elif arc == first_arc[key] - 2:
                source, weight = state, stays[state]
            else:
                source, weight = state - 1, steps[state]
            if rows[row, 1] <= source < rows[row, 2]:
                value = history[rows[row, 0] + source - rows[row, 1]] + weight
                if value > top:
                    came, top = source, value
        state = came
    return state
