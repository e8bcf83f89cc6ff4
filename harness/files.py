"""Reading and writing files so that a kill or a full disk never leaves half of one."""

import glob
import gzip
import hashlib
import json
import math
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import msgspec
import orjson

from harness.console import warn
from harness.errors import PerturbError
from harness.limits import MAX_LINE_BYTES

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Row = dict[str, Any]

# In order of preference. Among all code pages, a few accents fit many, and a wrong guess would change words unseen.
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_MOST_CHAOS = 0.2  # charset_normalizer's own default
_MAX_DETECTED_BYTES = 32 << 20  # a larger file is streamed, as UTF-8
_MAX_UNPACKED = 256 << 20
_GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)


def as_paths(paths: Paths) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def cache_folder(*parts: str) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "perturb")
    folder = Path(os.environ.get("PERTURB_CACHE") or default, *parts).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _plain(value: Any) -> Any:
    return msgspec.to_builtins(value) if isinstance(value, msgspec.Struct) else str(value)


def to_json(value: Any, options: int = 0) -> bytes:
    return orjson.dumps(value, default=_plain, option=options | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(to_json(values, orjson.OPT_SORT_KEYS)).hexdigest()


def seed_from(*values: Any) -> int:
    """A seed that depends on these values alone, and so not on order, workers or other clips."""
    return int(fingerprint(*values)[:15], 16)


def file_sha256(path: StrPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_state(path: StrPath | None) -> tuple[int, ...] | None:
    """Changes whenever the file does, even if its modification time is put back."""
    try:
        status = os.stat(path or "")
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def write_atomically(path: StrPath, chunks: Iterable[bytes], *, mode: int = 0o666, sweep: bool = True) -> None:
    """Write beside `path`, then rename. `sweep` clears what killed runs left there."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if sweep:
        for stale in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            stale.unlink(missing_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(chunks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def json_lines(rows: Iterable[Any]) -> Iterator[bytes]:
    return (to_json(row, orjson.OPT_APPEND_NEWLINE) for row in rows)


def write_jsonl(path: StrPath, rows: Iterable[Any]) -> None:
    write_atomically(path, json_lines(rows))


def write_json(path: StrPath, value: Any, *, mode: int = 0o666) -> None:
    write_atomically(path, [to_json(value, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)], mode=mode)


def _is_gzipped(path: StrPath) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def _unpacked(path: StrPath, limit: int) -> bytes:
    try:
        with (gzip.open if _is_gzipped(path) else open)(path, "rb") as file:
            return file.read(limit)
    except _GZIP_ERRORS as error:
        raise PerturbError(f"{path}: broken gzip file: {error}") from None


@lru_cache(maxsize=1024)
def _encoding(path: str, state: object) -> str:
    from charset_normalizer import from_bytes

    if len(data := _unpacked(path, _MAX_DETECTED_BYTES + 1)) > _MAX_DETECTED_BYTES:
        return "utf-8-sig"
    # No threshold: a recognizer's babble is valid text, however messy it looks.
    fitting = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    found = next((match for name in _ENCODINGS for match in fitting if name in match.could_be_from_charset), None)
    if found is None or str(found).count("\0") > len(data) / 4:  # as in UTF-16 without its mark
        raise PerturbError(
            f"{path}: not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark; save it as UTF-8"
        )
    if found.encoding == "cp1252":
        words = ", ".join(
            list(dict.fromkeys(word[:30] for word in re.split(r"[\s,;|]", str(found)) if not word.isascii()))[:5]
        )
        if found.chaos > _MOST_CHAOS or not data.decode("utf-8", "ignore").isascii():
            cause = "it is in another code page, or in several encodings"
            raise PerturbError(f"{path}: not UTF-8, and as Windows-1252 it reads {words}: {cause}; save it as UTF-8")
        warn(f"{path} is not UTF-8, and is read as Windows-1252; if these are misspelled, save it as UTF-8: {words}")
    return _ENCODINGS[found.encoding]


@contextmanager
def _open_text(path: StrPath) -> Iterator[IO[str]]:
    encoding = _encoding(os.fspath(path), file_state(path)) if os.path.isfile(path) else "utf-8-sig"
    with (gzip.open if _is_gzipped(path) else open)(path, "rt", encoding=encoding) as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 20]
            raise PerturbError(f"{path}: not UTF-8 text (near {near!r}); save it as UTF-8") from None
        except _GZIP_ERRORS as error:
            raise PerturbError(f"{path}: broken gzip file: {error}") from None


def read_lines(path: StrPath) -> Iterator[str]:
    """The lines of a text file, which may be gzipped, each ending in a plain newline."""
    with _open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), start=1):
            if len(line) > MAX_LINE_BYTES:
                raise PerturbError(f"{path}, line {number}: longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
            yield line


def first_line(path: StrPath) -> str:
    """The first that is not blank, or the start of it: a JSON document may be one long line."""
    with _open_text(path) as file:
        return next(filter(None, map(str.strip, iter(lambda: file.readline(MAX_LINE_BYTES), ""))), "")


def read_text(path: StrPath) -> str:
    return "".join(read_lines(path))


def json_text(path: StrPath) -> str:
    """A document may be one long line, so it has a limit of its own, and only on what unpacks."""
    with _open_text(path) as file:
        text = file.read(_MAX_UNPACKED + 1 if _is_gzipped(path) else -1)
    if _is_gzipped(path) and len(text) > _MAX_UNPACKED:
        raise PerturbError(f"{path}: unpacks to more than the limit of {_MAX_UNPACKED >> 20} MiB; unpack it first")
    return text


def read_json(path: StrPath) -> Any:
    try:
        return orjson.loads(json_text(path))
    except orjson.JSONDecodeError as error:
        raise PerturbError(f"{path}: not valid JSON: {error}") from None


def read_jsonl(path: StrPath) -> Iterator[tuple[int, Row]]:
    """Each object, with its line number."""
    for number, line in enumerate(read_lines(path), start=1):
        if line.isspace():
            continue
        try:
            row = json.loads(line)  # unlike orjson, it takes the NaN that Python's own writer leaves
        except json.JSONDecodeError as error:
            raise PerturbError(f"{path}, line {number}: not valid JSON: {error.msg} at column {error.colno}") from None
        if not isinstance(row, dict):
            raise PerturbError(f"{path}, line {number}: expected a JSON object")
        yield number, row


def write_skips(path: StrPath, skipped: Mapping[str, str]) -> None:
    write_jsonl(path, ({"id": clip_id, "reason": reason} for clip_id, reason in skipped.items()))


def skips_beside(output: StrPath) -> Path:
    return Path(output).with_suffix(".skipped.jsonl")


def write_skips_beside(output: StrPath, skipped: Mapping[str, str]) -> None:
    """For a command whose output is one file: NAME.skipped.jsonl, which exists only if a clip was skipped."""
    path = skips_beside(output)
    if skipped:
        write_skips(path, skipped)
    else:
        path.unlink(missing_ok=True)
