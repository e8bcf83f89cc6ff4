"""What a probe is. A new one needs its names, `targets` and `judge`; all else has a default."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

from msgspec.structs import asdict

from harness.data.accounting import account_for
from harness.data.clips import Clip, target_keys
from harness.data.datasets import Dataset
from harness.data.hypotheses import System
from harness.data.joining import Joined, join
from harness.data.sampling import in_proportion
from harness.data.targets import Correction, Masked, Span, Target
from harness.files import Row
from harness.recognizers.native import NativeRecognizer
from harness.spreading import spread
from harness.stats import intervals
from harness.stats.contrasts import Contrast, Trial, contrast
from harness.stats.intervals import Clustering, Rate, cluster_clips
from harness.tables import Table
from probes.matching import Matched
from probes.results import UNUSABLE, Count, Judged, Judgement, ProbeDocument, Result, grouped, rate_cells

Sought = TypeVar("Sought", bound=Target)
Found = TypeVar("Found", bound=Result[Any])


@dataclass(kw_only=True)
class Subject(System):
    """A system whose model is at hand, and can be asked for more than its transcripts."""

    recognizer: NativeRecognizer


@dataclass
class Inputs:
    """A dataset, and the models to judge on it."""

    dataset: Dataset
    systems: list[System]
    jobs: int | None = None
    device: str | None = None


Finding = Literal["memorised", "recognises"]
GENERIC_VOICES, REVOICED = ("generic", "generic-2"), ("revoiced",)


class Comparison(NamedTuple):
    """One contrast of a probe, with what a verdict must know about it."""

    contrast: Contrast | None
    behaviour: str  # the start of a verdict's sentence, with {} for the rate
    about: str | None = None  # which of the probe's contrasts, if it has several
    least: float = 0.1  # a smaller difference does not matter, however sure it is
    against_control: Finding = "memorised"  # what it shows there. Against another voice, it shows `recognises`.
    # Conditions that must all agree. The first set of them that an audit has is used.
    voices: tuple[tuple[str, ...], ...] = (GENERIC_VOICES, REVOICED)
    sees_training: bool = False  # whether ordinary training would show in it, so that it can clear a model


class Habit(NamedTuple):
    """A way of following one benchmark, which can be counted on any, and compared between models."""

    trials: Callable[[Any], list[Trial]]  # from one model's result
    behaviour: str  # the start of a verdict's sentence, with {} for the rate
    about: str | None = None
    least: float = 0.1
    finding: Finding = "memorised"
    sees_training: bool = False
    shows_alone: bool = False  # whether a lead over the peers means something where no other benchmark can be compared
    least_elsewhere: int = 20  # targets, for another benchmark to tell anything


class Pool(NamedTuple):
    """Clips that an audit draws from, in this order, until a contrast is settled."""

    about: str | None  # which of the probe's contrasts; None for all
    clips: list[Clip]
    first: int = 100  # how many at the first look; each later one takes twice as many


class Heard(NamedTuple):
    """What one system wrote for one clip; "" where it has nothing."""

    text: str
    system: System


class Meaning(NamedTuple):
    """What one verdict on one target tells a reader."""

    shows: Literal["copied", "faithful", "neither"]
    words: str


class Mark(NamedTuple):
    """How the page shows a verdict within a transcript."""

    chars: Span | None
    copies_style: bool | None = None


@dataclass
class Judging(Generic[Judgement]):
    """One model's way through the datasets."""

    system: System
    clips: list[Clip] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    rows: list[Judgement] = field(default_factory=list)


class Probe(ABC, Generic[Sought, Judgement, Found]):
    name: ClassVar[str]  # also its folder's
    title: ClassVar[str]  # what it looks for, in a few plain words. They explain the name, and never replace it.
    description: ClassVar[str]  # in plain words, for a reader who has never heard of it
    behaviour: ClassVar[str]  # the start of a verdict's sentence, with {} for the rate
    hits: ClassVar[tuple[str, ...]]  # the verdicts that follow the benchmark ...
    misses: ClassVar[tuple[str, ...]]  # ... and those that follow the audio. No other is a trial.
    matching: ClassVar[str] = "raw text"
    result_type: ClassVar[Any] = Result[Judged]
    slice_by: ClassVar[tuple[str, ...]] = ()
    targets_name: ClassVar[str | None] = None  # for `--targets`, if not its name

    # What it needs of an audit
    rank: ClassVar[int] = 100  # its place among the probes
    needs_masks: ClassVar[bool] = False
    needs_corrections: ClassVar[bool] = False
    needs_control: ClassVar[bool] = False  # it judges whole clips against a control's, and under no other condition
    compares_peers: ClassVar[bool] = False  # it has `habits`, and needs nothing but transcripts
    judges_apart: ClassVar[bool] = False  # `judge` only reads text, and may run in other processes
    pools_benchmarks: ClassVar[bool] = False
    skipped_conditions: ClassVar[tuple[str, ...]] = ()  # by their names or groups
    coin_rate: ClassVar[float | None] = None  # what guessing would score, if a single hit means nothing

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.title})"

    @abstractmethod
    def targets(self, clip: Clip) -> list[Sought]:
        """In reading order. A trimmed clip has only the one that it was cut for."""

    @abstractmethod
    def judge(self, clip: Clip, targets: list[Sought], places: list[Row], heard: Heard) -> list[Judgement]:
        """A row for each target that counts for this system. `places` hold the rows' fields that no model decides."""

    def can_judge(self, system: System) -> bool:
        return True

    def clips(self, dataset: Dataset) -> list[Clip]:
        """Those that every system must have transcribed. Raises PerturbError for data that cannot serve."""
        return [clip for clip in dataset.clips if self.targets(clip)]

    def check(self, clips: list[Clip], joined: Joined) -> None:
        """Raise PerturbError for transcripts that cannot serve."""

    def clips_to_vary(self, clips: list[Clip]) -> set[str]:
        """The ids of those that are worth hearing again under other conditions."""
        return {clip.id for clip in clips if self.targets(clip)}

    def pools(self, clips: list[Clip], seed: int) -> list[Pool]:
        """Of one side of an audit, before any masks."""
        ids = self.clips_to_vary(clips) if self.needs_masks else {clip.id for clip in clips if self.targets(clip)}
        return [Pool(None, in_proportion([clip for clip in clips if clip.id in ids], seed))]

    def stratify(self, dataset: Dataset, jobs: int | None) -> None:
        """Add what `stratum` needs to compare this dataset with other sentences."""

    def stratum(self, row: Judgement) -> Hashable:
        return None

    def trials(self, rows: Iterable[Judgement]) -> list[Trial]:
        return [
            Trial(row.cluster, row.verdict in self.hits, self.stratum(row), (row.origin, row.key), speaker=row.speaker)
            for row in rows
            if row.verdict in self.hits or row.verdict in self.misses
        ]

    def rate(self, rows: Sequence[Judgement]) -> Rate:
        return intervals.rate(trial[:2] for trial in self.trials(rows))

    def contrast(self, result: Found, control: Found) -> Contrast | None:
        return contrast(self.trials(result.targets), self.trials(control.targets))

    def comparisons(self, result: Found, control: Found) -> list[Comparison]:
        """What an audit tests."""
        return [Comparison(self.contrast(result, control), self.behaviour)]

    def habits(self, results: Sequence[Found]) -> list[Habit]:
        """What to compare between the models that have these results on one benchmark, where there is no control."""
        return []

    def is_unconfirmed(self, result: Found) -> bool:
        return False

    def given(self, matched: Matched) -> Self:
        """The probe for a benchmark and control that were matched so."""
        return self

    def measure(self, pooled: Sequence[Inputs], *, allow_missing: bool) -> list[Found]:
        """A result for each system. Pooled inputs list the same models in the same order."""
        models = [Judging[Judgement](system) for system in pooled[0].systems]
        for inputs in pooled:
            clips, clustering = self.clips(inputs.dataset), cluster_clips(inputs.dataset.clips)
            joins = [
                join(clips, each, allow_missing=allow_missing, among=inputs.dataset.clips) for each in inputs.systems
            ]
            for model, joined in zip(models, joins, strict=True):
                self.check(clips, joined)
                model.clips += clips
                model.missing |= joined.missing
            judge = partial(self._judge_clip, joins, clustering)  # clip by clip, so that a reference is read once
            for rows in self._each(judge, clips, lambda clip: len(clip.text or ""), inputs.jobs):
                for model, own in zip(models, rows, strict=False):
                    model.rows += own
        return [self.summarize(model) for model in models]

    def _each(
        self, task: Callable[[Any], Any], items: list[Any], size: Callable[[Any], int], jobs: int | None
    ) -> list[Any]:
        return spread(task, items, size, self.name, jobs) if self.judges_apart else list(map(task, items))

    def _judge_clip(self, joins: list[Joined], clustering: Clustering, clip: Clip) -> list[list[Judgement]]:
        """Each system's rows, if it has targets."""
        if not (targets := self.targets(clip)):
            return []
        heard = [Heard(joined.texts.get(clip.id, ""), joined.system) for joined in joins]
        judge = partial(self.judge, clip, targets, places_of(clip, targets, clustering))
        return self._each(judge, heard, lambda each: len(each.text), None)

    def summarize(self, model: Judging[Judgement]) -> Found:
        result: Found = self.result_type(**self.common_fields(model, model.rows))
        return result

    def common_fields(self, model: Judging[Judgement], counted: Sequence[Judgement]) -> Row:
        """Those of every Result, with the rates of the `counted` rows."""
        groups = {name: grouped(counted, attrgetter(name)) for name in (*self.slice_by, "context", "voice")}
        return {
            **asdict(self.rate(counted)),
            **model.system.describe(),
            "accounting": account_for(model.clips, model.missing, model.system.unmatched),
            "losses": Count(sum(row.verdict == UNUSABLE for row in counted), len(counted)),
            "slices": {
                name: {value: self.rate(rows) for value, rows in parts.items()}
                for name, parts in groups.items()
                if parts
            },
            "targets": [row for row in model.rows if row.id not in model.missing],
        }

    def warnings(self, dataset: Dataset) -> list[str]:
        """What a reader must know about this data to trust any rate on it."""
        return []

    def annotate(self, document: ProbeDocument[Found], dataset: Dataset) -> None:
        """Add notes, and what compares the models."""

    def tables(self, document: ProbeDocument[Found]) -> list[Table]:
        return [
            Table(self.heading, [{"model": name} | rate_cells("rate", each) for name, each in document.models.items()])
        ]

    def mark(self, clip: Clip, row: Judgement, transcript: str) -> Mark:
        return Mark(row.written_chars)

    def meaning(self, verdict: str, target: str) -> Meaning:
        """`target` is its key. Override this where a miss does not follow the audio, or one hit is no sign of copying."""
        words = {UNUSABLE: "no usable transcript"}.get(verdict, verdict.replace("_", " "))
        return Meaning("copied" if verdict in self.hits else "faithful" if verdict in self.misses else "neither", words)


AnyProbe = Probe[Any, Any, Any]


def places_of(clip: Clip, targets: Sequence[Target], clustering: Clustering) -> list[Row]:
    shared = {"id": clip.id, "origin": clip.root, "speaker": clip.speaker, "cluster": clustering.of[clip.id]}
    shared |= {"context": None if clip.context is None else str(clip.context), "voice": clip.voice}
    keys = target_keys(targets)
    return [
        shared | {"key": key, "chars": each.chars, "text": each.text} for each, key in zip(targets, keys, strict=True)
    ]


def usual_targets(clips: Sequence[Clip]) -> str:
    """The masked targets if there are any, else the corrections, else the spellings."""
    kinds = {type(target) for clip in clips for target in ([clip.focus] if clip.focus else clip.targets)}
    return "masked" if Masked in kinds else "corrections" if Correction in kinds else "spellings"
