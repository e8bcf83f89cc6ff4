"""What an audit's stages share: its manifests and their hypotheses. Each stage resumes through the runner's cache."""

from functools import cache, cached_property
from pathlib import Path

from harness.console import say
from harness.data.clips import write_manifest
from harness.data.datasets import Dataset, load_dataset
from harness.data.hypotheses import System, find_system, hypothesis_files, load_systems
from harness.data.inputs import load_inputs
from harness.data.joining import match_keys
from harness.data.memory.keeping import keep_audio
from harness.data.sampling import in_proportion
from harness.data.variants import file_stem
from harness.errors import NothingUsable, UsageError
from harness.execution.loaded import unload_models
from harness.recognizers.choice import choose_recognizer
from harness.recognizers.native import NativeRecognizer
from harness.recognizers.protocol import Decoding, Recognizer
from perturb.auditing.drawing import Draws
from perturb.auditing.inquiries import Benchmark, Inquiry
from perturb.auditing.long_recordings import not_cut, share_transcripts
from perturb.auditing.settings import INPUTS, Settings
from perturb.commands.transcribing import transcribe
from perturb.correcting.correct import given_references
from perturb.options import Aligning
from perturb.perturbations.registry import conditions
from probes.protocol import AnyProbe, Inputs, Pool, Subject
from probes.registry import PROBES
from probes.report.kinds import NotRun


class Stages:
    def __init__(self, settings: Settings, benchmarks: list[Benchmark]) -> None:
        self.settings, self.benchmarks = settings, benchmarks
        self.probes = [probe for probe in PROBES.values() if probe.name in settings.probes]
        self.conditions = [each for each in conditions() if each.group in settings.probes]
        self.corrects = any(probe.needs_corrections for probe in self.probes)
        self.hears_all_clips = "wer" in settings.probes or not all(probe.needs_masks for probe in self.probes)
        cuts = [cut for each in benchmarks for cut in each.cuts]
        self.not_run = [entry for cut in cuts for entry in not_cut(cut)]
        datasets = [source for each in benchmarks for source in each.sources.values()]
        self.imported = (
            load_systems(hypothesis_files(settings.hyps, [each.path for each in datasets])) if settings.hyps else []
        )
        self.corrected = [given_references(path) for path in settings.corrected]
        share_transcripts(cuts, self.imported, self.corrected)
        for system in (*self.imported, *self.corrected):
            _check_coverage(system, datasets)
        given = settings.options
        self.options = Aligning(jobs=given.get("jobs"), device=given.get("device"), aligner=given.get("aligner"))
        self._transcribed: dict[Path, dict[str, Path]] = {}
        self._last_heard: dict[tuple[Path, str], object] = {}  # the clips, by manifest and model
        self._native = cache(self._find_native)
        self.runs_models = bool(settings.models) and any(clip.audio for each in datasets for clip in each.clips)
        self.inquiries = [
            self._inquiry(probe, group)
            for probe in self.probes
            for group in ([benchmarks] if probe.pools_benchmarks else ([each] for each in benchmarks))
        ]
        for benchmark in benchmarks:
            # Others' files cover all clips, and only the same clips can be ranked or voted on.
            everything = settings.full or bool(self.imported) or not (self.runs_models and self.hears_all_clips)
            benchmark.draws = Draws(everything=everything)
            if not benchmark.control_source:
                what, enable = (
                    f"the contrast with fresh audio on {benchmark.name}",
                    "--fresh DATA; perturb fresh collects it",
                )
                self.lacks(what, "no control was given", enable)

    def _inquiry(self, probe: AnyProbe, benchmarks: list[Benchmark]) -> Inquiry:
        suitable = [
            each
            for each in self.conditions
            if not probe.needs_control and {each.group, each.name}.isdisjoint(probe.skipped_conditions)
        ]
        is_free = not (self.runs_models or probe.needs_control)
        inquiry = Inquiry(probe, benchmarks, suitable, Draws(everything=self.settings.full or is_free))
        for condition in suitable if self.settings.full else ():
            for model in self.settings.models:
                inquiry.ask(model, condition.name)
        return inquiry

    @cached_property
    def first_listeners(self) -> list[str]:
        """The models that transcribe the clips as they are: those to audit, and the panel's."""
        known = [*self.imported, *map(System, self.settings.models)]
        voters = [
            name for name in self.settings.panel if self.corrects and name != "auto" and not find_system(name, known)
        ]
        return list(dict.fromkeys([*self.settings.models, *voters]))

    def lacks(self, what: str, why: str, enable: str) -> None:
        if (entry := NotRun(what, why, enable)) not in self.not_run:
            self.not_run.append(entry)

    def transcribe(self, manifests: list[Path], models: list[str]) -> None:
        """Model by model, so that each is loaded once."""
        for name in models:
            settings = {key: value for key, value in self.settings.models.get(name, {}).items() if key != "cutoff"}
            settings |= {
                "jobs": self.options["jobs"],
                "device": None if settings.get("endpoint") else self.options["device"],
            }
            for manifest in manifests:
                sounds = [(clip.id, clip.audio_sha256) for clip in load_dataset(manifest).clips]
                if self._last_heard.get((manifest, name)) == sounds:
                    continue
                output = manifest.parent / f"{manifest.stem}-hyps" / f"{file_stem(name)}.jsonl"
                try:
                    done = transcribe(manifest, output, model=name, **settings)
                    say(f"{manifest.parent.name if manifest.stem == 'manifest' else manifest.stem}, {done}")
                    self._transcribed.setdefault(manifest, {})[name] = output
                    self._last_heard[manifest, name] = sounds
                except NothingUsable as error:
                    self.lacks(f"{name} on {manifest.parent.name}", str(error), "audio that can be read")
            unload_models()

    def recognizer(self, name: str, *, greedy: bool = False) -> Recognizer:
        given = self.settings.models.get(name, {})
        asked = ["precision"] if greedy else ["precision", "beams", "temperature", "timestamps", "prompt"]
        return choose_recognizer(
            name,
            Decoding(**{key: given[key] for key in asked if key in given}),
            revision=given.get("revision"),
            endpoint=given.get("endpoint"),
            device=self.options["device"],
            trusted=given.get("trust_remote_code", False),
        )

    def _find_native(self, name: str) -> NativeRecognizer | None:
        return recognizer if isinstance(recognizer := self.recognizer(name, greedy=True), NativeRecognizer) else None

    def inputs(self, manifest: Path, *, panel: bool = False) -> Inputs:
        """A manifest's clips, and the systems that have hypotheses for them."""
        files = [
            path for name, path in self._transcribed.get(manifest, {}).items() if panel or name in self.settings.models
        ]
        dataset, own = load_inputs(manifest, files, None, {}) if files else (load_dataset(manifest), [])
        systems = [
            Subject(**vars(each), recognizer=native) if (native := self._native(each.name)) else each for each in own
        ]
        names = {each.name for each in systems}
        systems += [each for each in self.imported if each.name not in names and match_keys(dataset.clips, each)[0]]
        return Inputs(dataset, systems, self.options["jobs"], self.options["device"])

    def draw_sample(self, benchmark: Benchmark) -> None:
        """Writes each side's manifest, without corrections, and that of the clips for error rates."""
        for side, source in benchmark.sources.items():
            clips = [clip for clip in source.timed_clips if not clip.overlaps_benchmark]
            benchmark.sides[side] = benchmark.folder / f"{side}.jsonl"
            write_manifest(benchmark.sides[side], keep_audio(clips, benchmark.folder.parent / INPUTS))
            benchmark.clips[side] = load_dataset(benchmark.sides[side]).clips
        pools = ([Pool(None, in_proportion(clips, self.settings.seed))] for clips in benchmark.clips.values())
        for side, clips in zip(benchmark.clips, benchmark.draws.draw(pools), strict=True):
            benchmark.heard_ids[side] = {clip.id for clip in clips}
            benchmark.heard[side] = benchmark.subset(side, "sample", benchmark.heard_ids[side])

    def baseline(self, benchmarks: list[Benchmark]) -> None:
        """Transcribes the clips for error rates as they are."""
        audible = [
            each.heard[side] for each in benchmarks for side, clips in each.clips.items() if any(c.audio for c in clips)
        ]
        if self.hears_all_clips:
            self.transcribe(audible, self.first_listeners)


def _check_coverage(system: System, datasets: list[Dataset]) -> None:
    """Each text that was given must belong to one clip of the audit, whichever dataset that is in."""
    owners: dict[str, tuple[object, Dataset]] = {}
    for dataset in datasets:
        keys = match_keys(dataset.clips, system)[0]
        for clip in (clip for clip in dataset.clips if clip.id in keys):
            sound = (clip.audio, clip.offset) if clip.audio else dataset.path
            other_sound, other = owners.setdefault(keys[clip.id], (sound, dataset))
            if other_sound != sound:
                raise UsageError(
                    f"{other.name} and {dataset.name} both have a clip {clip.id!r}, so nothing tells which one"
                    f" {system.name} means; give the datasets different ids"
                )
    if not owners:
        raise UsageError(f"{system.name} has no text for any clip of this audit; is it the right file?")
