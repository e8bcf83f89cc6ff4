"""What an encoder made of each clip, kept while one command asks about the clip again.

The encoder is most of a recognizer's arithmetic, and an audit transcribes a clip and scores several texts on it.
"""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from harness.audio.samples import Samples
from harness.files import cache_folder

_MOST_BYTES = 4 * 2**30


class _Kept:
    def __init__(self, file: IO[bytes], room: int) -> None:
        self._file, self._room = file, room
        self._places: dict[bytes, int] = {}
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Samples | None:
        with self._lock:
            if key not in self._places or self._file.closed:
                return None
            self._file.seek(self._places[key])
            return np.asarray(np.load(self._file))

    def put(self, key: bytes, states: Samples) -> None:
        with self._lock, suppress(OSError):  # without room, it is only worked out again
            if not self._file.closed and (place := self._file.seek(0, 2)) + states.nbytes <= self._room:
                np.save(self._file, states)
                self._places[key] = place

    def close(self) -> None:
        with self._lock:
            self._file.close()


_open: list[_Kept] = []


@contextmanager
def keeping_states() -> Iterator[None]:
    """They go to a file without a name, which no crash leaves behind."""
    room = min(_MOST_BYTES, shutil.disk_usage(folder := cache_folder()).free // 4)
    _open.append(kept := _Kept(tempfile.TemporaryFile(dir=folder, buffering=0), room))  # noqa: SIM115
    try:
        yield
    finally:
        _open.remove(kept)
        kept.close()


def encode_once(
    encoder: Callable[[], str], inputs: Sequence[Samples], encode: Callable[[list[Samples]], list[Samples]]
) -> list[Samples]:
    """`encode` gets the inputs that are new. `encoder` gives a name that only the same weights share."""
    if (kept := next(iter(_open), None)) is None:
        return encode(list(inputs))
    keys = [hashlib.sha256(f"{encoder()} {each.shape}".encode() + each.tobytes()).digest() for each in inputs]
    known = {key: states for key in keys if (states := kept.get(key)) is not None}
    if new := {key: each for key, each in zip(keys, inputs, strict=True) if key not in known}:
        for key, states in zip(new, encode(list(new.values())), strict=True):
            kept.put(key, states)
            known[key] = states
    return [known[key] for key in keys]
