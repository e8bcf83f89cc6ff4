"""An audit's benchmarks, and how far each probe has got with them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.data.clips import Clip, write_manifest
from harness.data.datasets import Dataset
from perturb.auditing.drawing import Draws
from perturb.perturbations.protocol import Condition
from perturb.segmenting.recordings import Cut
from probes.protocol import AnyProbe
from probes.report.kinds import CONTROL, REAL
from probes.results import Count


@dataclass(eq=False)
class Benchmark:
    name: str
    folder: Path
    source: Dataset
    control_source: Dataset | None
    # By side: the benchmark, and its control.
    sides: dict[str, Path] = field(default_factory=dict)  # the manifests of all clips
    clips: dict[str, list[Clip]] = field(default_factory=dict)  # theirs, with corrections
    heard: dict[str, Path] = field(default_factory=dict)  # the manifests for error rates and for the panel ...
    heard_ids: dict[str, set[str]] = field(default_factory=dict)
    draws: Draws = field(default_factory=Draws)  # ... and how far those have been drawn
    voted: bool = False  # whether a panel has corrected it
    manifests: dict[str, dict[str, Path]] = field(default_factory=dict)  # by probe, then by condition
    made: dict[str, tuple[str, Path | None]] = field(default_factory=dict)  # by variant: its data's hash, its manifest
    cuts: list[Cut] = field(default_factory=list)  # what became of each side's long recordings
    masked: dict[str, Count] = field(default_factory=dict)  # by condition: the clips kept, of those with a number

    @property
    def sources(self) -> dict[str, Dataset]:
        return {REAL: self.source} | ({CONTROL: self.control_source} if self.control_source else {})

    def clips_with(self, ids: Mapping[str, set[str]]) -> list[Clip]:
        """`ids` are by side."""
        return [clip for side, clips in self.clips.items() for clip in clips if clip.id in ids[side]]

    def subset(self, side: str, name: str, ids: set[str]) -> Path:
        """The manifest of these clips of one side."""
        if len(chosen := [clip for clip in self.clips[side] if clip.id in ids]) == len(self.clips[side]):
            return self.sides[side]
        write_manifest(path := self.folder / f"{side}-{name}.jsonl", chosen)
        return path

    def sample_of(self, side: str) -> int | None:
        """The number of a side's clips, if its error rates are of only some."""
        return len(self.clips[side]) if len(self.heard_ids[side]) < len(self.clips[side]) else None

    def write_sides(self) -> None:
        for side, clips in self.clips.items():
            write_manifest(self.sides[side], clips)
            self.heard[side] = self.subset(side, "sample", self.heard_ids[side])


def pool_of(about: str | None) -> str | None:
    """The contrast of one pair, such as "titles: mr/mister", draws on its family's clips."""
    return about and about.partition(": ")[0]


@dataclass(eq=False)
class Inquiry:
    """One probe on one benchmark, or on all that it pools."""

    probe: AnyProbe
    benchmarks: list[Benchmark]
    conditions: list[Condition]  # those that suit the probe
    draws: Draws
    # By condition: the models that hear it, and what it is for: the `about` of pools, or None for all.
    listeners: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    asked: dict[str, set[str | None]] = field(default_factory=lambda: defaultdict(set))
    drawn: dict[Benchmark, dict[str, Path]] = field(default_factory=dict)  # the manifests, by side
    to_vary: set[str] = field(default_factory=set)  # the ids of the drawn clips to hear under other conditions
    varies_all: bool = True  # whether a larger draw would leave those as they are
    _pooled: dict[str | None, set[str]] = field(default_factory=lambda: defaultdict(set))  # the ids, by `about`

    @property
    def name(self) -> str:
        return " + ".join(each.name for each in self.benchmarks)

    def has(self, probe: str, benchmark: str) -> bool:
        return probe == self.probe.name and benchmark in (self.name, *(each.name for each in self.benchmarks))

    def ask(self, model: str, condition: str, about: str | None = None) -> None:
        """`about` names a contrast."""
        self.listeners[condition].add(model)
        self.asked[condition].add(pool_of(about) if pool_of(about) in self._pooled else None)

    def has_asked(self, model: str, condition: str, about: str | None = None) -> bool:
        return model in self.listeners[condition] and not self.asked[condition].isdisjoint({None, pool_of(about)})

    def is_left_out(self, model: str, condition: str, about: str | None) -> bool:
        return any(each.name == condition for each in self.conditions) and not self.has_asked(model, condition, about)

    def to_vary_in(self, condition: str) -> set[str]:
        asked = self.asked[condition]
        return self.to_vary if None in asked else self.to_vary & {key for about in asked for key in self._pooled[about]}

    def _all_of(self, side: str) -> list[Clip]:
        return [clip for each in self.benchmarks for clip in each.clips.get(side, ())]

    def choose(self, seed: int) -> dict[Benchmark, dict[str, set[str]]]:
        """The ids to judge, by side."""
        probe, sides = self.probe, list(self.benchmarks[0].clips)
        if probe.needs_control and CONTROL not in sides:
            return {each: each.heard_ids for each in self.benchmarks}
        pools = {side: probe.pools(self._all_of(side), seed) for side in sides}
        for pool in pools[REAL]:
            self._pooled[pool.about].update(clip.id for clip in pool.clips)
        drawn = {id(clip) for own in self.draws.draw(pools.values()) for clip in own}
        chosen: dict[Benchmark, dict[str, set[str]]] = defaultdict(dict)
        for benchmark, side in ((benchmark, side) for benchmark in self.benchmarks for side in sides):
            clips = benchmark.clips[side]
            ids = {clip.id for clip in clips if id(clip) in drawn}
            if not (probe.needs_masks or probe.needs_control):  # what is transcribed anyway costs little more
                ids |= benchmark.heard_ids[side]
            elif not (self.draws.unfinished and ids):
                ids = {clip.id for clip in clips} if probe.needs_masks else ids or benchmark.heard_ids[side]
            chosen[benchmark][side] = ids
        wanted = probe.clips_to_vary(self._all_of(REAL)) if self.conditions else set()
        self.to_vary = wanted & {key for own in chosen.values() for key in own[REAL]}
        self.varies_all = self.to_vary == wanted
        return chosen

    def draw(self, seed: int) -> None:
        for benchmark, sides in self.choose(seed).items():
            self.drawn[benchmark] = {
                side: benchmark.heard[side]
                if ids == benchmark.heard_ids[side]
                else benchmark.subset(side, self.probe.name, ids)
                for side, ids in sides.items()
            }
