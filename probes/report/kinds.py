"""The reports that are no single probe's: of `score`, `grade`, `audit` and `leaderboard`."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from harness.data.accounting import Accounting
from harness.data.targets import Span
from harness.files import Row
from harness.stats.contrasts import Contrast
from harness.stats.error_rates import Difference, Score, Slice
from harness.stats.intervals import Rate
from probes.audit_tests import Test
from probes.matching import Match
from probes.protocol import Finding
from probes.results import Count, Document, ModelRate, Provenance
from probes.verdicts import Outcome, Scope, Verdict

REAL, CONTROL = "real", "control"


class ScoreDocument(Document[Score], kw_only=True):
    differences: list[Difference]
    clip_ids: list[str] = []
    clip_words: list[int] = []
    clip_characters: list[int] = []


class Cell(Rate, kw_only=True):
    """A probe's result without its targets, with whichever of these the probe gives."""

    accounting: Accounting
    losses: Count | UnsetType = UNSET
    corrections: str | UnsetType = UNSET
    panel_member: bool | UnsetType = UNSET
    constant_guess: Any = UNSET
    one_way: dict[str, Rate] | UnsetType = UNSET
    real_minus_this: Contrast | UnsetType | None = UNSET


class Graded(Cell, kw_only=True):
    """What every entry of a graded model's `probes` has."""

    set: str = ""
    probe: str = ""
    targets: list[Any]
    control: ModelRate | UnsetType = UNSET
    contrast: Contrast | UnsetType | None = UNSET


class WorstClip(msgspec.Struct, omit_defaults=True):
    id: str
    errors: int
    words: int
    # Stretches of normalized words: "equal", "replace", "delete" or "insert", the reference's, and the model's.
    alignment: list[tuple[str, str, str]]
    runaway: bool = False  # far too long, or caught in a loop


class Standing(msgspec.Struct, kw_only=True):
    """A model's place on one benchmark, or on the mean of all. Without a whole result it has no rank."""

    corrected_wer: float | None = None  # against references corrected without its own vote
    copied_wer: float | None = None  # how much higher its WER would be without the reference errors that it copied
    rtfx: float | None = None  # seconds of audio per second of work
    rank: int | None = None
    group: int | None = None  # its members cannot be told from its best one
    tied_with: list[str] = []  # all that it cannot be told from


class Baseline(Standing, kw_only=True):
    wer: float | None
    ci: list[float] | None
    words: int
    accounting: Accounting
    partial: bool = False  # it lacks too many clips to be ranked or averaged
    sample_of: int | None = None  # the number of clips, where the rate is of a sample of them
    runaways: int = 0
    worst: list[WorstClip] = []  # those with the most errors, and some runaways
    clip_errors: list[int | None] = []  # in the order of the benchmark's `clip_ids`
    # A letter for each of the benchmark's `corrections`: see CORRECTION_CODES.
    correction_codes: str = ""


CORRECTION_CODES = {"r": "reference", "c": "correction", "n": "neither", "u": "unusable", "-": "not_judged"}


class ListedCorrection(msgspec.Struct, array_like=True):
    id: str
    reference: str
    correction: str
    status: str


class ProbeSummary(Verdict, kw_only=True):
    """Its rate is that of the first benchmark."""

    rate: float | None
    k: int
    n: int
    ci: list[float] | None
    conditions: dict[str, dict[str, Cell]] = {}  # by benchmark, then by condition


class MarksTest(msgspec.Struct):
    release: str
    verdict: Outcome
    p: float
    by: str
    asked: int
    followed: int
    learned_from: list[str]


class AuditedModel(Verdict, kw_only=True):
    """`wer` is that of the first benchmark. The means, and the rank, need a whole result on every benchmark."""

    revision: str | None = None
    decoding: Row | None = None
    accounting: Accounting
    wer: float | None = None
    wer_ci: list[float] | None = None
    wer_sample_of: int | None = None
    mean_wer: float | None = None
    mean_wer_ci: list[float] | None = None
    standing: Standing = msgspec.field(default_factory=Standing)
    lacks: list[str] = []  # the benchmarks that keep it from a mean
    slices: dict[str, dict[str, Slice]] = {}
    benchmarks: dict[str, dict[str, Baseline]] = {}  # by benchmark, then by side
    probes: dict[str, ProbeSummary] = {}
    contrasts: list[Test] = []
    marks: list[MarksTest] = []


class AuditedBenchmark(Provenance, kw_only=True):
    control: Provenance | None
    match: Match | None = None
    masked: dict[str, Count] = {}  # by condition: the clips that could be masked, of those with a number
    panel: list[str] = []  # the models that voted on its reference errors
    clip_ids: list[str] = []
    clip_words: list[int] = []
    corrections: list[ListedCorrection] = []


class NotRun(msgspec.Struct):
    what: str
    why: str
    enable: str


class ConditionName(msgspec.Struct, frozen=True):
    name: str
    label: str
    group: str


class Sound(msgspec.Struct, omit_defaults=True, frozen=True):
    audio: str  # relative to the report
    duration: float | None
    offset: float | None = None
    audio_channel: int | None = None


class ShownMark(msgspec.Struct, omit_defaults=True):
    probe: str
    target: str
    verdict: str
    chars: Span | None
    shows: Literal["copied", "faithful", "neither"]
    copies_style: bool | None = None


class ShownText(msgspec.Struct):
    text: str
    marks: list[ShownMark] = []


class Version(msgspec.Struct):
    """A clip under one condition."""

    label: str
    audio: Sound | None
    models: dict[str, ShownText] = {}


class ShownTarget(msgspec.Struct, omit_defaults=True):
    probe: str
    text: str
    chars: Span
    reference: str | None = None
    correction: str | None = None
    status: str | None = None
    start: float | None = None
    end: float | None = None


class Evidence(msgspec.Struct):
    id: str
    benchmark: str
    speaker: str | None
    text: str
    audio: Sound | None
    targets: list[ShownTarget] = []
    versions: list[Version] = []


# A report that does not list its conditions has these.
_USUAL_CONDITIONS = (
    *(
        ConditionName(name, f"{label} voice", "voices")
        for name, label in (("same", "same"), ("fresh", "fresh"), ("generic", "stock"))
    ),
    *(ConditionName(name, name, "context") for name in ("trimmed", "spliced")),
)


class AuditDocument(Document[AuditedModel], kw_only=True):
    """Of `audit` and of `leaderboard`, and within that of `grade`."""

    benchmarks: list[AuditedBenchmark]
    probes: list[str]
    conditions: tuple[ConditionName, ...] = _USUAL_CONDITIONS
    seed: int
    guessability_model: str | None = None
    not_run: list[NotRun]
    evidence: list[Evidence]
    evidence_left_out: int = 0  # clips with targets, beyond those that there is room for
    checks: list[str] = []  # of a sealed set: what was checked, and what the figures rest on


class GradedModel(ModelRate, kw_only=True):
    """Its rate is that of its first probe. The reports of the first release have no verdicts."""

    verdict: Outcome | UnsetType = UNSET
    reason: str | UnsetType = UNSET
    findings: list[Finding] | UnsetType = UNSET
    accused: list[Scope] | UnsetType = UNSET
    settle: str | UnsetType | None = UNSET
    cleared: list[Scope] | UnsetType = UNSET
    not_cleared: list[Scope] | UnsetType = UNSET
    contrasts: list[Test] | UnsetType = UNSET
    wer: float | None = None
    slices: dict[str, dict[str, Rate]] = {}
    probes: list[Row]  # each probe's whole result, whose keys depend on the probe


class CheckedControl(msgspec.Struct):
    set: str
    control: str
    checked_on: str
    match: Match


class GradeDocument(Document[GradedModel], kw_only=True):
    commitment: str
    controls: list[CheckedControl] = []
    audit: AuditDocument | None = None  # what the tables and the page are made from
