"""A record from any reader, checked and turned into a clip."""

import math
import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePath
from typing import Any, NamedTuple

from harness.data.clips import Clip, take_state
from harness.errors import PerturbError
from harness.files import Row
from harness.limits import MAX_TEXT_CHARACTERS

AUDIO_SUFFIXES = tuple(
    ".wav .flac .mp3 .ogg .opus .oga .aiff .aif .sph .m4a .mp4 .aac .webm .wma .m4b .mka .mkv .mov".split()
)

_LIBRISPEECH_ID = re.compile(r"(\d+)-\d+-\d{4}")
_NO_TEXT = re.compile(r"\x1b\[[\d;]*m|\0")  # a terminal's colours, and the padding of fixed-width exports
_UNKNOWN = {"", "none", "null", "nan", "n/a", "na", "#n/a", "unknown"}


class Record(NamedTuple):
    where: str  # the file and line, for messages
    row: Row
    folder: str  # what a relative audio path starts from


@dataclass(frozen=True)
class Request:
    """What the user asked of a reader."""

    split: str | None = None
    config: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    files: dict[str, str | None] = field(default_factory=dict)  # the tables fetched from the Hub, with their splits


def known(value: Any) -> str | None:
    """A label as text, or None where it says that nothing is known."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():  # a column with gaps, after a trip through pandas
        value = int(value)
    text = str(value).strip()
    return None if text.lower() in _UNKNOWN else text


def audio_stem(path: str) -> str:
    """The id that a file name, or an identifier in a file name's place, stands for."""
    if not path.lower().endswith(AUDIO_SUFFIXES):
        return path
    return path.replace("\\", "/").rpartition("/")[2].rpartition(".")[0]


def id_from_audio(path: str, offset: float | None) -> str:
    return audio_stem(path) + (f"@{offset:.3f}" if offset else "")


def told_apart(named: list[tuple[str, str]]) -> list[str]:
    """From each file's path and id. If ids repeat, as for a/1.wav and b/1.wav, they take their folders along."""
    if len({name for _, name in named}) == len(named):
        return [name for _, name in named]
    folders = [PurePath(path).parent.parts for path, _ in named]
    shared = sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False)))
    return ["/".join((*parts[shared:], name)) for parts, (_, name) in zip(folders, named, strict=True)]


def number_repeats(rows: list[tuple[str, Row]]) -> set[str]:
    """The leaderboard keeps only 281.wav of 4432298/281.wav. Rows whose name repeats get the ids 281#1, 281#2."""
    named: dict[tuple[str, str], list[tuple[str, Row]]] = {}
    for where, row in rows:
        name = str(row.get("audio") or "")
        if name.lower().endswith(AUDIO_SUFFIXES) and row.get("id") in (None, "") and not re.search(r"[/\\]", name):
            if "hypothesis" in row and "text" in row and row.keys().isdisjoint(("offset", "start", "channel")):
                named.setdefault((name, str(row.get("model"))), []).append((where, row))
    given = set()
    for (name, _), alike in named.items():
        # Rows that agree in reference and duration too are true duplicates.
        if len({(str(row["text"]), str(row.get("duration"))) for _, row in alike}) == len(alike) > 1:
            for number, (_, row) in enumerate(alike, start=1):
                row["id"] = f"{audio_stem(name)}#{number}"
                given.add(row["id"])
    return given


def seconds(value: Any, name: str, where: str) -> float | None:
    if value is None:
        return None
    if not isinstance(value, int | float):
        if (text := known(value)) is None:
            return None
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or value < 0:
            raise PerturbError(f"{where}: {name} must be a number of seconds, not {text!r}")
    if value < 0 or math.isinf(value):
        raise PerturbError(f"{where}: {name} must be a number of seconds, not {value!r}")
    return None if math.isnan(value) else float(value)


def checked_text(value: Any, name: str, where: str) -> str | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return None if math.isnan(value) else str(value)
    if value is not None and not isinstance(value, str):
        raise PerturbError(f"{where}: {name} must be text, not {type(value).__name__}")
    if value and len(value) > MAX_TEXT_CHARACTERS:
        raise PerturbError(f"{where}: {name} is past the limit of {MAX_TEXT_CHARACTERS:,} characters")
    if value and not value.isascii() and re.search("[\ud800-\udfff]", value):
        raise PerturbError(f"{where}: {name} holds half of a Unicode surrogate pair")
    return value and _NO_TEXT.sub("", value)


_real_folder = lru_cache(maxsize=4096)(os.path.realpath)


def _locate(path: str, folder: str) -> str:
    if "\\" in path and not os.path.exists(os.path.join(folder, path)):  # saved on Windows
        path = path.replace("\\", "/")
    if re.match(r"[A-Za-z]:/", path) and not os.path.exists(path):
        parts = path.split("/")
        tails = ("/".join(parts[index:]) for index in range(1, len(parts)))
        path = next((tail for tail in tails if os.path.exists(os.path.join(folder, tail))), path)
    parent, name = os.path.split(os.path.join(folder, path))
    return os.path.join(_real_folder(parent), name)


def _segment(row: Row, where: str) -> tuple[float | None, float | None]:
    """Offset and duration. `start` is another name for the offset, unless it holds a time of day."""
    offset, duration = (seconds(row.pop(name, None), name, where) for name in ("offset", "duration"))
    if offset is None and "start" in row and ("end" in row or ":" not in str(row["start"])):
        offset = seconds(row.pop("start"), "start", where)
    elif offset is None or duration is not None or "start" in row:
        return offset, duration
    if (end := seconds(row.pop("end", None), "end", where)) is None:
        return offset, duration
    if end < (offset := offset or 0.0):
        raise PerturbError(f"{where}: the segment ends at {end} s, before its start at {offset} s")
    return offset, round(end - offset, 6)


def to_clip(record: Record, source: str) -> Clip:
    where, row, folder = record
    audio = str(row.pop("audio", None) or "").strip() or None
    offset, duration = _segment(row, where)
    given = row.pop("id", None)
    clip_id = "" if given is None else str(given).strip()
    if not clip_id and audio:
        clip_id = id_from_audio(audio, offset)
    if not clip_id:
        raise PerturbError(f"{where}: the row has neither an id nor an audio file")
    speaker = known(row.pop("speaker", None))
    if speaker is None and (librispeech := _LIBRISPEECH_ID.fullmatch(clip_id)):
        speaker = librispeech[1]
    return Clip(
        id=clip_id,
        text=checked_text(row.pop("text", None), "text", where),
        audio=audio and _locate(audio, folder),
        speaker=speaker,
        duration=duration,
        language=known(row.pop("language", None)),
        source=known(row.pop("source", None)) or source,
        split=known(row.pop("split", None)),
        offset=offset,
        audio_channel=_channel(row.pop("audio_channel", None), where),
        recorded=known(row.pop("recorded", None)),
        audio_sha256=row.pop("audio_sha256", None) or None,
        embedded_at=row.pop("embedded_at") if isinstance(row.get("embedded_at"), tuple) else None,
        **take_state(row, clip_id, where),
        columns=row,
    )


def _channel(value: Any, where: str) -> int | None:
    text = known(value)
    if text is not None and not text.isdigit():
        raise PerturbError(f"{where}: audio_channel must be a whole number from 0, not {text!r}")
    return None if text is None else int(text)
