"""Hypothesis files, perturb's own and other people's."""

import math
import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from harness.console import say, warn_once
from harness.data.clips import holds_targets
from harness.data.leaderboard_names import leaderboard_names
from harness.data.readers.any_table import (
    chunk_of,
    is_binary,
    is_own_document,
    read_named_rows,
    read_rows,
    table_stem,
    tables_in,
)
from harness.data.readers.columns import ALIASES, find_columns, plain_name
from harness.data.readers.records import (
    audio_stem,
    checked_text,
    id_from_audio,
    known,
    number_repeats,
    seconds,
    told_apart,
)
from harness.data.readers.transcripts.formats import is_of_one_recording, is_transcript, read_passages, transcripts_in
from harness.errors import PerturbError, UsageError
from harness.files import Paths, Row, as_paths, first_line

_ONLY_REFERENCES = ("reference", "ref")
_MANIFEST_KEYS = {"id", "text", "speaker", "duration", "source"}  # in every form that perturb writes clips in
_MANIFEST = "a manifest, whose text is the reference"
_CHUNKS = "perturb.chunks"
_MODEL_COLUMNS = ("model", "model_id", "model_name")
_DATASET_COLUMNS = ("dataset", "benchmark", "dataset_name", "test_set", "corpus")


class Chunk(NamedTuple):
    id: str
    text: str | None


class Hypothesis(NamedTuple):
    text: str
    audio_sha256: str | None = None
    reference: str | None = None
    attended: list[list[int]] | None = None  # the reference's characters that the decoder could attend to
    folder: str | None = None  # of the audio file that the row names
    offset: float | None = None
    duration: float | None = None
    file: Path | None = None
    time: float | None = None  # the seconds that it took
    speaker: str | None = None
    language: str | None = None
    is_repeat: bool = False  # its key, such as 281#2, depends on the order of the rows


@dataclass
class System:
    """One model under one set of settings, and all that it wrote."""

    name: str
    revision: str | None = None
    decoding: Row | None = None
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict, repr=False)
    chunks: dict[str, dict[int, Chunk]] = field(default_factory=dict, repr=False)  # of each long recording
    doubt: str | None = None  # why its texts may be references, which they are if they all equal the clips'
    unmatched: list[str] = field(default_factory=list, repr=False)  # hypotheses of no clip in the data
    is_joined: bool = False  # its keys are the clips' own ids, and need no checking

    @property
    def model(self) -> str:
        """The name that stays the same across datasets; a leaderboard file's name holds the dataset too."""
        return (leaderboard_names(self.name) or (self.name,))[0]

    @property
    def plain_name(self) -> str:
        """Without the file's name, which tells the same model's settings apart."""
        return self.name.partition(" [")[0]

    @property
    def translates(self) -> bool:
        return (self.decoding or {}).get("task") == "translate"

    def describe(self) -> Row:
        return {"revision": self.revision, "decoding": self.decoding}

    def answers_to(self, name: str) -> bool:
        return any(name in names for names in _names(self.name))


@lru_cache(maxsize=1 << 12)
def _names(name: str) -> list[tuple[str, ...]]:
    """What a system may be called, from the most exact to the least."""
    of_model = (System(name).plain_name, System(name).model)
    return [(name,), of_model, tuple(each.rpartition("/")[2] for each in (name, *of_model))]


def find_system(name: str, systems: Iterable[System]) -> System | None:
    """By its exact name, else by its model's, else by the part after the owner's slash."""
    candidates = [(system, _names(system.name)) for system in systems]
    for exactness in range(3):
        if matches := [system for system, names in candidates if name in names[exactness]]:
            if len(matches) > 1:
                raise UsageError(f"{name!r} may mean any of: {', '.join(each.name for each in matches)}")
            return matches[0]
    return None


def _hypothesis_columns(path: Path) -> dict[str, str] | None:
    """Where the table has a reference beside its hypotheses, which column is which; else None."""
    headers = list(next(read_rows(path, {}), ("", {}))[1])
    if "hypothesis" in find_columns(headers, {}).values():
        return {}
    references = [header for header in headers if plain_name(header) in _ONLY_REFERENCES]
    others = [each for each in headers if plain_name(each) in (*ALIASES["text"].split(), "output")]
    others = [each for each in others if each not in references]
    return {"text": references[0], "hypothesis": others[0]} if references and len(others) == 1 else None


def _other_output(path: Path) -> str | None:
    """What the file is, if it has the form of something else that perturb writes."""
    if is_own_document(path):
        return "a report, a recipe, a key or a review's decisions"
    try:
        row = {} if is_binary(path) else orjson.loads(first_line(path))
    except orjson.JSONDecodeError:
        return None
    if not isinstance(row, dict) or "model" in row or "hypothesis" in find_columns(row, {}).values():
        return None
    if "original_text" in row and holds_targets(row):
        return "a corrected manifest, whose text is the corrected reference"
    if "words" in row and "unwritten" in row:
        return "a file of word times"
    return _MANIFEST if row.keys() >= _MANIFEST_KEYS else None


def is_empty(path: Path) -> bool:
    """An empty transcript of one recording is a hypothesis: nothing was heard."""
    if path.is_dir() or is_binary(path) or first_line(path):
        return False
    return not (is_transcript(path) and is_of_one_recording(path))


def _with_transcripts(folder: Path, tables: list[Path], references: set[Path]) -> list[Path]:
    """Transcripts that are named after recordings are one system together, for which their folder stands."""
    if folder.resolve() in references:
        return tables
    found = [file for file in transcripts_in(folder, nested=not tables) if file.resolve() not in references]
    parts = [file for file in found if is_of_one_recording(file)]
    whole = sorted(set(found) - set(parts))
    stems = set(map(table_stem, parts))
    # Whisper writes a .json and a .tsv beside each transcript.
    others = [file for file in tables if not (table_stem(file) in stems and file.suffix in (".json", ".tsv"))]
    if parts and not others and not whole and not any(each.parent == folder.resolve() for each in references):
        return [folder]
    if others or whole:  # beside systems, a .txt is someone's notes
        parts = [file for file in parts if file.suffix.lower() != ".txt"]
    return [*(others if parts else tables), *whole, *parts]


def hypothesis_files(paths: Paths, datasets: Iterable[Path] = ()) -> list[Path]:
    """A folder may also hold perturb's other output, and the references of one of `datasets`."""
    files: list[Path] = []
    references = {path.resolve() for path in datasets}
    for path in map(Path, as_paths(paths)):
        if path.is_dir():
            inside = [
                file
                for file in tables_in(path)
                if file.name != "manifest.jsonl"
                and (file.resolve() not in references or _hypothesis_columns(file) is not None)
            ]
            others = {file: kind for file in inside if (kind := _other_output(file))}
            for file, kind in others.items():
                say(f"passing over {file}: it is {kind}")
            inside = _with_transcripts(path, [file for file in inside if file not in others], references)
            if not inside:
                raise PerturbError(f"{path} holds no hypothesis files")
            files += inside
        elif path.is_file():
            if (kind := _other_output(path)) not in (None, _MANIFEST):  # a manifest's text may have been replaced
                raise PerturbError(f"{path} holds no hypotheses: it is {kind}")
            files.append(path)
        else:
            raise PerturbError(f"{path}: no such file or folder")
    if not files:
        raise UsageError("give at least one file of hypotheses")
    return list({file.resolve(): file for file in files}.values())


def _transcript_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Segments are the chunks of their recording, in the order of time."""
    for index, (key, passage, _) in enumerate(sorted(read_passages(path), key=lambda each: each[1].start or 0.0)):
        chunk = {} if passage.start is None else {"parent_id": passage.recording, "chunk_index": index}
        yield passage.where, {"id": key, "text": passage.text} | chunk


def _table_rows(path: Path) -> Iterator[tuple[str, Row]]:
    columns = _hypothesis_columns(path)
    if columns is None and (named := set(map(plain_name, next(read_rows(path, {}), ("", {}))[1]))):
        if named & {*_ONLY_REFERENCES}:
            raise PerturbError(f"{path} has references, but no column of hypotheses; name that one `hypothesis`")
    return read_named_rows(path, columns or {})


def _chunk(row: Row, column: str, where: str) -> Chunk:
    name = str(row.get("id") or audio_stem(str(row.get("audio") or "")))
    return Chunk(name, checked_text(row.get(column), "the hypothesis", where))


def _amount(value: object) -> float | None:
    """Of a column that decides no transcript's fate, so that what is no number is merely unknown."""
    if value is None:
        return None
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return number if 0 <= number < math.inf else None


def _total(rows: Iterable[Row], column: str) -> float | None:
    amounts = [_amount(row.get(column)) for row in rows]
    return None if None in amounts else sum(filter(None, amounts))


def dataset_of(row: Row) -> str | None:
    return next((known(row[name]) for name in _columns_named(tuple(row), _DATASET_COLUMNS)), None)


@lru_cache(maxsize=256)
def _columns_named(headers: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    return [header for name in names for header in headers if plain_name(header) == name]


def hypothesis_rows(path: Path, dataset: str | None = None) -> Iterator[tuple[str, Row]]:
    """With `dataset`, only the rows that name it."""
    chunks: dict[tuple[str, str, str | None], dict[int, Row]] = {}
    for where, row in _transcript_rows(path) if path.is_dir() or is_transcript(path) else _table_rows(path):
        if dataset is not None and dataset_of(row) != dataset:
            continue
        if "model" not in row and (named_by := _columns_named(tuple(row), _MODEL_COLUMNS)):
            row["model"] = row[named_by[0]]
        if not (chunk := chunk_of(row, where)):
            yield where, row
        elif (
            chunks.setdefault((chunk[0], str(row.get("model")), dataset_of(row)), {}).setdefault(chunk[1], row)
            is not row
        ):
            raise PerturbError(f"{where}: duplicate chunk {chunk[1]} of {chunk[0]!r}")
    for (key, _, named_dataset), rows in chunks.items():
        where, first = f"{path}, parent {key!r}", rows[min(rows)]
        column = "hypothesis" if "hypothesis" in first else "text"
        parts = {index: _chunk(row, column, where) for index, row in sorted(rows.items())}
        texts = [part.text for part in parts.values() if part.text is not None]
        shared: Row = {name: first[name] for name in ("text", "model", "revision", "decoding") if name in first}
        whole = {column: " ".join(texts) if len(texts) == len(parts) else None} if column in first else {}
        shared |= {name: _total(rows.values(), name) for name in ("duration", "time")} | {"dataset": named_dataset}
        yield where, shared | whole | {"id": key, _CHUNKS: parts}


def _keyed_rows(all_rows: list[tuple[str, Row]]) -> Iterator[tuple[str, str, Row]]:
    """A row without an id gets the one that a dataset's reader would give its audio."""
    by_file: dict[tuple[str, str], list[tuple[str, Row]]] = {}
    for where, row in all_rows:
        if row.get("id") in (None, "") and (audio := str(row.get("audio") or "").strip().replace("\\", "/")):
            row["offset"] = seconds(row.get("offset"), "offset", where)
            row["audio"] = audio
            by_file.setdefault((audio, id_from_audio(audio, row["offset"])), []).append((where, row))
        else:
            yield where, str("" if row.get("id") is None else row["id"]).strip(), row
    for key, rows in zip(told_apart(list(by_file)), by_file.values(), strict=True):
        yield from ((where, key, row) for where, row in rows)


def _doubt(row: Row) -> str | None:
    if row.keys() >= _MANIFEST_KEYS and "model" not in row:
        return "it is a manifest, and holds no hypotheses"
    unknown = (name for name in row if name not in (*ALIASES, "model", "revision", "original_text", "normalized_text"))
    unread = next((name for name in unknown if isinstance(row[name], str) and " " in row[name].strip()), None)
    return unread and f"if its column {unread!r} holds the hypotheses, name that column `hypothesis`"


def read_systems(path: Path, dataset: str | None = None, default_name: str | None = None) -> list[System]:
    """A system that no row names gets `default_name`, else its file's."""
    systems: dict[tuple[str, str | None, bytes], System] = {}
    is_part = is_transcript(path) and is_of_one_recording(path)
    stem = default_name or table_stem(Path(os.path.abspath(path)).parent if is_part else Path(os.path.abspath(path)))
    rows = list(hypothesis_rows(path, dataset))
    repeats = number_repeats(rows)
    for where, key, row in _keyed_rows(rows):
        column = "hypothesis" if "hypothesis" in row else "text"
        if not key or column not in row:
            raise PerturbError(f"{where}: a hypothesis needs an id and a text")
        decoding = row.get("decoding") if isinstance(row.get("decoding"), dict) else None
        settings = decoding and {name: value for name, value in decoding.items() if name != "language"}
        identity = (str(row.get("model") or stem), row.get("revision"), orjson.dumps(settings))
        system = systems.get(identity) or systems.setdefault(identity, System(identity[0], identity[1], decoding))
        if decoding and system.decoding and decoding.get("language") != system.decoding.get("language"):
            system.decoding = decoding | {"language": "per clip"}
        if key in system.hypotheses:
            raise PerturbError(f"{where}: duplicate hypothesis for {key!r}")
        if (text := checked_text(row[column], "the hypothesis", where)) is not None:
            reference = checked_text(row.get("text"), "text", where) if column == "hypothesis" else None
            audio = str(row.get("audio") or "")
            system.hypotheses[key] = Hypothesis(
                text,
                row.get("audio_sha256"),
                reference,
                (row.get("attended") or {}).get("chars"),
                (posixpath.basename(posixpath.dirname(audio)) or None) if "/" in audio else None,
                row.get("offset"),
                seconds(row.get("duration"), "duration", where)
                if key.startswith("sample_")
                else _amount(row.get("duration")),
                path,
                _amount(row.get("time")),
                known(row.get("speaker")),
                known(row.get("language")),
                key in repeats,
            )
        if _CHUNKS in row:
            system.chunks[key] = row[_CHUNKS]
        if column == "text" and not system.doubt:
            system.doubt = _doubt(row)
    written = [system for system in systems.values() if system.hypotheses]
    for system in (each for each in systems.values() if written and not each.hypotheses):
        warn_once(f"passing over {system.name} in {path}: it has no text for any clip")
    return written


def load_systems(paths: Paths) -> list[System]:
    """A file that a failed run left empty does not stop the other systems."""
    found = {path: [] if is_empty(path) else read_systems(path) for path in hypothesis_files(paths)}
    if not any(found.values()):
        raise PerturbError(f"{next(iter(found))} holds no hypotheses")
    for path in (path for path, systems in found.items() if not systems):
        warn_once(f"passing over {path}: it holds no hypotheses")
    return merge_systems((path, system) for path, systems in found.items() for system in systems)


def merge_systems(found: Iterable[tuple[Path, System]]) -> list[System]:
    """Files of one model and settings are merged. The same model under other settings is another system."""
    systems: dict[str, System] = {}
    for path, system in found:
        twins = (each for each in systems.values() if each.plain_name == system.name)
        twin = next((each for each in twins if each.describe() == system.describe()), None)
        if twin is None:
            while system.name in systems:
                system.name += f" [{path.stem}]"
            systems[system.name] = system
        elif shared := twin.hypotheses.keys() & system.hypotheses.keys():
            earlier = twin.hypotheses[min(shared)].file
            raise PerturbError(f"{path}: duplicate hypothesis of {system.name} for {min(shared)!r}, also in {earlier}")
        else:
            twin.hypotheses |= system.hypotheses
            twin.chunks |= system.chunks
    return list(systems.values())
