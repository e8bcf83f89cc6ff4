"""An audit's masks, and the clips that each probe hears again under each condition."""

from collections.abc import Callable
from pathlib import Path

from harness.console import say
from harness.data.clips import Clip, write_manifest
from harness.data.datasets import load_dataset
from harness.data.variants import Variant
from harness.errors import NothingUsable
from harness.files import file_sha256
from perturb.auditing.inquiries import Benchmark, Inquiry
from perturb.auditing.stages import Stages
from perturb.perturbations.mask.commands import NO_NUMBER, mask_numbers
from perturb.perturbations.protocol import Condition, Order
from probes.report.kinds import CONTROL, REAL
from probes.results import Count


def make_variants(stages: Stages) -> None:
    """Fills in each benchmark's manifests, and has each transcribed by the models that need it."""
    listeners: dict[Path, set[str]] = {}
    for benchmark in stages.benchmarks:
        inquiries = [each for each in stages.inquiries if benchmark in each.benchmarks]
        benchmark.manifests = {
            each.probe.name: {} if each.probe.needs_masks else dict(each.drawn[benchmark]) for each in inquiries
        }
        if stages.settings.models and any(clip.audio for clip in benchmark.clips[REAL]):
            _Maker(stages, benchmark, inquiries).make_all()
        elif stages.conditions or any(probe.needs_masks for probe in stages.probes):
            needs = "they need audio, and a model to run on it", "a dataset with audio, and --model"
            stages.lacks(f"masks, voices and context on {benchmark.name}", *needs)
        for inquiry in inquiries:
            for condition, manifest in benchmark.manifests[inquiry.probe.name].items():
                if condition not in benchmark.sides or any(clip.audio for clip in benchmark.clips[condition]):
                    own = stages.settings.models if condition in benchmark.sides else inquiry.listeners[condition]
                    listeners.setdefault(manifest, set()).update(own)
    for model in stages.settings.models:
        stages.transcribe([manifest for manifest, own in listeners.items() if model in own], [model])


def note_conditions_left_out(stages: Stages) -> None:
    for group in dict.fromkeys(each.group for each in stages.conditions if stages.runs_models):
        if any(
            inquiry.to_vary and not inquiry.has_asked(model, each.name)
            for model in stages.settings.models
            for inquiry in stages.inquiries
            for each in inquiry.conditions
            if each.group == group
        ):
            stages.lacks(f"{group} in full", "the rest could not have flagged a model, and explains no flag", "--full")


class _Maker:
    def __init__(self, stages: Stages, benchmark: Benchmark, inquiries: list[Inquiry]) -> None:
        self.stages, self.benchmark, self.inquiries = stages, benchmark, inquiries
        self.clips = benchmark.clips[REAL]

    def make_all(self) -> None:
        if masking := [each for each in self.inquiries if each.probe.needs_masks]:
            for side, manifest in masking[0].drawn[self.benchmark].items():
                self._mask(side, manifest, masking)
        for condition in self.stages.conditions:
            inquiries = [each for each in self.inquiries if each.listeners[condition.name]]
            if condition.is_voice:
                self._in_voice(condition, inquiries)
            else:
                for inquiry in inquiries:
                    self._around_targets(condition, inquiry)

    def _make(self, name: str, data: Path, make: Callable[[Path], Variant | None]) -> Path | None:
        """Unless an earlier look has made it from the same clips."""
        made, source = self.benchmark.made, file_sha256(data)
        if name in made and made[name][0] == source:
            return made[name][1]
        say(f"== {(what := f'{name} on {self.benchmark.name}')}")
        try:
            variant = make(self.benchmark.folder / name)
        except NothingUsable as error:
            self.stages.lacks(what, str(error), "clips that have such targets, with audio that matches their text")
            return None
        made[name] = source, variant.path / "manifest.jsonl" if variant else None
        return made[name][1]

    def _order(self, name: str, condition: Condition, data: Path | None, targets: str | None) -> Path | None:
        sides, settings = self.benchmark.sides, self.stages.settings
        rest = (
            sides[REAL],
            sides.get(CONTROL),
            targets,
            settings.seed,
            self.stages.options,
            settings.options.get("alignment"),
        )
        return self._make(name, data, lambda output: condition.make(Order(data, output, *rest))) if data else None

    def _subset(self, name: str, clips: list[Clip], condition: Condition, inquiries: list[Inquiry]) -> Path | None:
        """Of the benchmark's clips, or of their variants, those that these probes want to hear again."""
        ids, own = {key for each in inquiries for key in each.to_vary_in(condition.name)}, clips is self.clips
        if not (chosen := [clip for clip in clips if (clip.id if own else clip.parent) in ids]):
            return None
        write_manifest(path := self.benchmark.folder / f"{name}.jsonl", chosen)
        return path

    def _add(self, condition: str, manifest: Path | None, inquiries: list[Inquiry]) -> None:
        for inquiry in inquiries if manifest else ():
            self.benchmark.manifests[inquiry.probe.name][condition] = Path(manifest or "")

    def _mask(self, condition: str, data: Path, inquiries: list[Inquiry]) -> None:
        if masking := [each for each in inquiries if each.probe.needs_masks]:
            # Given word times are of the benchmark's own audio. Controls and clones are aligned as usual.
            options, alignment = self.stages.options.copy(), self.stages.settings.options.get("alignment")
            if alignment and condition == REAL:
                options.update({"alignment": alignment, "aligner": None})

            def mask(output: Path) -> Variant:
                variant = mask_numbers(data, output, seed=self.stages.settings.seed, **options)
                lost = sum(not reason.startswith(NO_NUMBER) for reason in variant.skipped.values())
                self.benchmark.masked[condition] = Count(len(variant.rows), len(variant.rows) + lost)
                return variant

            self._add(condition, self._make(f"masked-{condition}", data, mask), masking)

    def _in_voice(self, condition: Condition, inquiries: list[Inquiry]) -> None:
        if spoken := self._order(
            f"voice-{condition.name}", condition, self._subset("with-targets", self.clips, condition, inquiries), None
        ):
            unmasked = [each for each in inquiries if not each.probe.needs_masks]
            self._add(
                condition.name,
                self._subset(f"spoken-{condition.name}", load_dataset(spoken).clips, condition, unmasked),
                unmasked,
            )
            self._mask(condition.name, spoken, [each for each in inquiries if each.to_vary])

    def _around_targets(self, condition: Condition, inquiry: Inquiry) -> None:
        probe = inquiry.probe
        targets, masked = probe.targets_name or probe.name, self.benchmark.manifests[probe.name].get(REAL)
        data = masked if probe.needs_masks else self._subset(f"with-{targets}", self.clips, condition, [inquiry])
        self._add(condition.name, self._order(f"{condition.name}-{targets}", condition, data, targets), [inquiry])
