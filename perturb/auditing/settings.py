"""An audit's settings, from the call and from a TOML file, and saved as one."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from functools import partial
from pathlib import Path

import tomli_w

from harness.console import warn
from harness.data.file_kinds import SETTINGS
from harness.data.memory.keeping import keep_table
from harness.data.outputs import note_written, written_as
from harness.data.splits import parse_date
from harness.errors import PerturbError, UsageError
from harness.files import Row, StrPath, file_sha256, write_atomically
from harness.text.normalizer_names import NormalizerName
from harness.toml_settings import checked, option_types, read_toml
from perturb.commands.transcribing import transcribe
from perturb.options import Aligning, names_in
from perturb.perturbations.registry import conditions
from probes.registry import PROBES

MODEL_SETTINGS = "revision beams temperature timestamps precision prompt endpoint trust_remote_code cutoff".split()
INPUTS = "inputs"  # the folder for copies of tables that were given in memory
_PATH_LISTS = ("data", "fresh", "hyps", "corrected", "key")
_PATH_OPTIONS = ("speakers", "aligner", "alignment")


def stage_names() -> list[str]:
    """What `--probes` takes: error rates, the probes, and the groups of conditions."""
    return ["wer", *PROBES, *dict.fromkeys(each.group for each in conditions())]


@dataclass
class Settings:
    data: list[str] = field(default_factory=list)
    fresh: list[str] = field(default_factory=list)
    hyps: list[str] = field(default_factory=list)
    corrected: list[str] = field(default_factory=list)
    key: list[str] = field(default_factory=list)  # of marked releases
    panel: list[str] = field(default_factory=list)
    majority: bool = False
    full: bool = False
    probes: list[str] = field(default_factory=stage_names)
    seed: int = 0
    normalizer: NormalizerName = "whisper"
    options: Row = field(default_factory=dict)  # split, limit, aligner and the like
    models: dict[str, Row] = field(default_factory=dict)

    @staticmethod
    def read(path: StrPath) -> "Settings":
        """Paths in the file start from its folder."""
        document, folder = read_toml(path), os.path.realpath(Path(path).parent)
        for name in (*_PATH_LISTS, "panel", "probes"):
            if isinstance(value := document.get(name), str):
                document[name] = [value] if name in _PATH_LISTS else names_in(value)

        def found(name: str) -> str:
            there = os.path.join(folder, name)
            return os.path.relpath(there) if os.path.exists(there) and not os.path.isabs(name) else name

        return _typed(document, str(path))._with_paths(lambda name: os.path.join(Path(path).parent, name), found)

    def _with_paths(self, dataset: Callable[[str], str], other: Callable[[str], str]) -> "Settings":
        """`other` is for what may be a path, or else a name such as a Hub id."""
        moved = replace(
            self,
            panel=[other(name) for name in self.panel],
            options={name: other(value) if name in _PATH_OPTIONS else value for name, value in self.options.items()},
            models={name if "endpoint" in model else other(name): model for name, model in self.models.items()},
        )
        for name in _PATH_LISTS:
            setattr(moved, name, [each if "://" in each else dataset(each) for each in getattr(self, name)])
        return moved

    def check(self) -> None:
        if not self.data or not (self.models or self.hyps):
            raise UsageError("an audit needs DATA, and at least one --model or --hyps")
        if self.fresh and len(self.fresh) != len(self.data):
            raise UsageError("give one --fresh for each benchmark, in the same order")
        typed = _typed(asdict(self), "the audit's options")
        self.options, self.models = typed.options, typed.models
        for name in self.models:
            self.cutoff(name)

    def cutoff(self, model: str) -> date | None:
        given = self.models.get(model, {}).get("cutoff")
        return parse_date(given, f"the cutoff of {model}") if given else None

    def _seen_from(self, folder: Path) -> "Settings":
        return self._with_paths(
            lambda name: os.path.relpath(os.path.realpath(name), folder),
            lambda name: os.path.relpath(name, folder) if os.path.exists(name) and not os.path.isabs(name) else name,
        )

    def save(self, folder: Path) -> None:
        """A file that says the same stays as it is. One that may have been edited is kept under another name."""
        keep = partial(keep_table, folder=folder / INPUTS)
        saved = self._with_paths(keep, keep)._seen_from(folder)
        if (path := folder / "audit.toml").exists():
            with suppress(PerturbError):
                if Settings.read(path)._seen_from(folder) == saved:
                    return
            if written_as(path) != SETTINGS:
                kept = path.rename(folder / f"audit.{file_sha256(path)[:8]}.toml")
                warn(f"{path} held other settings than this run's, and is kept as {kept.name}; --settings uses a file")
        write_atomically(path, [tomli_w.dumps(asdict(saved)).encode()])
        note_written(path, SETTINGS)


def _typed(document: Row, where: str) -> Settings:
    settings = Settings(**checked(document, {each.name: each.type for each in fields(Settings)}, where))
    settings.options = checked(settings.options, Aligning.__annotations__, f"{where}, [options]")
    known = option_types(transcribe) | {"cutoff": str}
    for name, model in settings.models.items():
        settings.models[name] = checked(
            model, {key: known[key] for key in MODEL_SETTINGS}, f'{where}, [models."{name}"]'
        )
    if unknown := {*settings.probes} - {*stage_names()}:
        raise UsageError(f"{where}: the probe {min(unknown)!r} is unknown; probes are {', '.join(stage_names())}")
    return settings
