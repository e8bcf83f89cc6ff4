"""Commands that chain the others."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Unpack

from harness.data.datasets import load_dataset
from harness.data.outputs import check_folder, own_folder
from harness.errors import UsageError
from harness.files import Row, StrPath, as_paths, fingerprint
from harness.notebooks import Shown
from harness.recognizers.choice import teacher_forced
from harness.recognizers.kept_states import keeping_states
from harness.table_types import ClipTable, HypothesisTable
from harness.text.normalizer_names import NormalizerName
from perturb.auditing.audit import run_audit
from perturb.auditing.settings import Settings
from perturb.auditing.spoken_benchmark import sentences, speak_benchmark
from perturb.correcting.correcting_commands import Majority, Panel
from perturb.options import Aligning, Data, Listening, OutputFolder, Seed, names_in, refuse_unused, selection_in
from probes.registry import PROBES
from probes.report.document import Report

Several = StrPath | Iterable[StrPath]

_MOST_DEMO_CLIPS, _DEMO_MODEL = 2000, "openai/whisper-tiny"


@dataclass(frozen=True)
class Planted(Shown, os.PathLike[str]):
    path: Path
    clips: int
    loss: float

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return f"{self.path}: fine-tuned on {self.clips} clips, to a loss of {self.loss:.3f}. It is contaminated on purpose."


def audit(
    data: Annotated[Several | ClipTable, "The benchmarks."] = (),
    output: OutputFolder = "perturb-audit",
    *,
    model: Annotated[Several, "A model to audit; may be repeated."] = (),
    fresh: Annotated[Several | ClipTable, "Fresh audio, one dataset for each benchmark."] = (),
    hyps: Annotated[Several | HypothesisTable, "Systems known only by their transcripts."] = (),
    panel: Panel = (),
    majority: Majority = False,
    corrected: Annotated[Several | ClipTable, "References that people corrected, for a benchmark or its control."] = (),
    key: Annotated[Several, "The key of a marked release, to trace as well."] = (),
    probes: Annotated[
        str | Iterable[str], "Some of wer, membership, recovery, disagreement, switching, likelihood, voices, context."
    ] = (),
    full: Annotated[bool, "Run every clip under every condition, not just what settles the verdicts."] = False,
    cutoff: Annotated[str | Iterable[str] | Mapping[str, str], "MODEL=DATE: where its training data ends."] = (),
    settings: Annotated[StrPath | None, "A TOML file of settings, which the options here override."] = None,
    normalizer: Annotated[
        NormalizerName | None, "What is done to both texts before errors are counted (default: whisper)."
    ] = None,
    fail_on_flag: Annotated[bool, "Exit with status 1 if a model is flagged."] = False,
    seed: Annotated[int | None, "The same seed gives the same result (default: 0)."] = None,
    **options: Unpack[Aligning],
) -> Report:
    """Run every probe that the inputs allow, and give each model a verdict."""
    selection_in(options, Aligning)
    check_folder(output, "audit")
    chosen = Settings.read(settings) if settings else Settings()
    for name, paths in (("data", data), ("fresh", fresh), ("hyps", hyps), ("corrected", corrected), ("key", key)):
        setattr(chosen, name, [os.fspath(path) for path in as_paths(paths)] or getattr(chosen, name))
    chosen.panel, chosen.probes = names_in(panel) or chosen.panel, names_in(probes) or chosen.probes
    chosen.majority, chosen.seed = majority or chosen.majority, chosen.seed if seed is None else seed
    chosen.normalizer, chosen.full = normalizer or chosen.normalizer, full or chosen.full
    chosen.options |= {name: value for name, value in options.items() if value is not None}
    if not any(probe.needs_corrections for probe in PROBES.values() if probe.name in chosen.probes):
        refuse_unused("without the disagreement probe", panel=panel, majority=majority, corrected=corrected)
    for path in as_paths(model):
        chosen.models.setdefault(os.fspath(path), {})
    if not (chosen.models and {"recovery", "context"} & {*chosen.probes}):
        refuse_unused("without a --model and the recovery or context probe", alignment=options.get("alignment"))
    for name, day in (
        cutoff.items() if isinstance(cutoff, Mapping) else (pair.rpartition("=")[::2] for pair in names_in(cutoff))
    ):
        if name not in chosen.models:
            raise UsageError(f"--cutoff takes MODEL=DATE, for one of: {', '.join(chosen.models)}")
        chosen.models[name]["cutoff"] = str(day)
    report = run_audit(chosen, output)
    report.failed = fail_on_flag and any(each["verdict"] == "flagged" for each in report["models"].values())
    return report


def plant(
    data: Data,
    output: OutputFolder,
    *,
    model: Annotated[StrPath, "A small Whisper model."] = _DEMO_MODEL,
    epochs: Annotated[int, "Passes over the clips."] = 16,
    learning_rate: Annotated[float, "AdamW's, at its peak."] = 4e-4,
    unsilenced: Annotated[bool, "Train on the plain audio only, which is harder to detect."] = False,
    seed: Seed = 0,
    **options: Unpack[Listening],
) -> Planted:
    """Fine-tune a model on a benchmark, as a positive control for the audit."""
    from perturb.auditing.plant import plant_model

    check_folder(output, "model")
    dataset = load_dataset(data, listen=True, **selection_in(options, Listening))
    recognizer = teacher_forced(os.fspath(model), options.get("device"))
    if recognizer.config.get("model_type") != "whisper" or epochs < 1 or not 0 < learning_rate < 1:
        raise UsageError("plant needs a Whisper model, at least one epoch, and a learning rate between 0 and 1")
    recipe: Row = {
        "base": recognizer.name,
        "revision": recognizer.revision,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "silenced": not unsilenced,
    }
    learned = [
        (clip.id, clip.text or clip.ignored_text, clip.original_text, clip.audio_sha256 or clip.state())
        for clip in dataset.clips
    ]
    recipe |= {"seed": seed, "data": fingerprint(learned)}
    with own_folder(output, "model", [dataset]) as folder:
        return Planted(folder, *plant_model(dataset.clips, recognizer.source, folder, recipe, options.get("device")))


def demo(
    output: OutputFolder = "perturb-demo",
    *,
    clips: Annotated[int, "The benchmark's size. Fewer clips are quicker, but may be too few for a verdict."] = 32,
) -> Report:
    """Speak a small benchmark, plant it in one model, and audit that model and an honest one."""
    if not 1 <= clips <= _MOST_DEMO_CLIPS:
        raise UsageError(f"--clips must be from 1 to {_MOST_DEMO_CLIPS}")
    with own_folder(output, "demo") as folder, keeping_states():
        texts = sentences(2 * clips, seed=0)
        benchmark, fresh = (
            speak_benchmark(folder / name, texts[index::2]) for index, name in enumerate(("benchmark", "fresh"))
        )
        plant(benchmark, planted := os.path.join(output, "planted"), epochs=32)
        return audit(
            benchmark,
            folder / "audit",
            model=[_DEMO_MODEL, planted],
            fresh=fresh,
            probes="wer,membership,recovery",
        )
