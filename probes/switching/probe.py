"""The switching probe."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from math import ceil
from operator import attrgetter
from typing import Any, TypeVar

import msgspec

from harness.data.clips import Clip
from harness.data.datasets import Dataset
from harness.data.joining import Joined
from harness.data.sampling import in_turns
from harness.data.targets import Spelling
from harness.errors import PerturbError
from harness.files import Row
from harness.stats.contrasts import Contrast, Trial, contrast
from harness.stats.intervals import Rate, rate, weakest_rate
from harness.tables import Percent, Table
from harness.text.normalize import normalize
from harness.text.tokens import token_keys
from probes.protocol import Comparison, Habit, Heard, Judging, Meaning, Pool, Probe
from probes.results import NOT_JUDGED, UNUSABLE, Judged, ProbeDocument, Result, grouped, rate_cells
from probes.switching.spellings import Spellings
from probes.wording.usable import is_usable

FOLLOWED, OTHER = "reference", "other_spelling"
_NORMALIZED_SHARE = 0.95
_CONVENTION_SHARE = 0.9  # of a pair's uses, for a spelling to be the benchmark's own
_SWITCH_RATE, _CLIPS_PER_SPELLING, _CLIPS_PER_FAMILY = "switch rate", 15, 50
_LEAST_ONE_WAY_USES, _COMMON_PAIR, _LEAST_ONE_WAY_DIFFERENCE = 5, 15, 0.25


class JudgedSpelling(Judged, kw_only=True):
    family: str
    pair: str
    side: int
    by_grammar: bool
    spelling: str


Use = TypeVar("Use", bound=JudgedSpelling)


class Tally(msgspec.Struct):
    k: int
    n: int
    uses: int


class FamilyCounts(msgspec.Struct):
    """By spelling."""

    pairs: dict[str, dict[str, Tally]]
    one_way_only: dict[str, Tally]
    by_grammar: dict[str, Tally]


class Switched(Result[JudgedSpelling], kw_only=True):
    pairs: int
    dependence: Contrast | None  # of the model's choice on the reference's
    spellings: dict[str, FamilyCounts]
    one_way: dict[str, Rate] = {}  # by family or pair: how often it writes a spelling that the references always have


def _pair(row: JudgedSpelling) -> str:
    return f"{row.family}: {row.pair}"


def _sides(rows: Sequence[Use]) -> list[list[Use]]:
    return [[row for row in rows if row.side == side] for side in (0, 1)]


def comparable(rows: Sequence[Use]) -> list[Use]:
    """Judged uses, not decided by grammar, of the pairs that the references spell both ways."""
    sides = {(_pair(row), row.side) for row in _free(rows)}
    return [row for row in _free(rows) if (_pair(row), 1 - row.side) in sides]


def _free(rows: Sequence[Use]) -> list[Use]:
    return [row for row in rows if row.verdict in (FOLLOWED, OTHER) and not row.by_grammar]


def _one_way(rows: Sequence[Use]) -> dict[str, list[Use]]:
    """The judged uses of the pairs that the references spell one way only: by family, and of each common pair.

    A family alone would bury "mister" under "captain", which every model spells out.
    """
    sides, groups = {(_pair(row), row.side) for row in _free(rows)}, {}
    one_way = (row for row in _free(rows) if (_pair(row), 1 - row.side) not in sides)
    for family, uses in grouped(one_way, attrgetter("family")).items():
        groups[family] = uses
        if family != "numbers":
            groups |= {pair: own for pair, own in grouped(uses, _pair).items() if _COMMON_PAIR <= len(own) < len(uses)}
    return groups


def _wrote_second(row: JudgedSpelling) -> bool:
    return (row.verdict == FOLLOWED) == bool(row.side)


def _evened(uses: list[Use], others: list[Use]) -> list[Use]:
    """No more of any speaker than the average, or one book that is full of a title would be most of the evidence."""
    keys = {(row.origin, row.key) for row in others}
    paired = [row for row in uses if (row.origin, row.key) in keys]
    by_speaker = grouped(
        paired if paired and 2 * len(paired) >= min(len(uses), len(others)) else uses, attrgetter("cluster")
    )
    most = ceil(sum(map(len, by_speaker.values())) / max(1, len(by_speaker)))
    return [row for own in by_speaker.values() for row in own[:most]]


def one_way_contrasts(benchmark: Sequence[Use], control: Sequence[Use]) -> dict[str, Contrast]:
    """By family or pair: how much more often the model writes the benchmark's one spelling there than on the control."""
    found = {}
    for family, uses in _one_way(benchmark).items():
        expected = {row.pair: bool(row.side) for row in uses}
        others = [row for row in _free(control) if row.family == uses[0].family and row.pair in expected]
        sides = (
            [
                Trial(
                    row.cluster,
                    _wrote_second(row) == expected[row.pair],
                    row.pair,
                    (row.origin, row.key),
                    1,
                    row.speaker,
                )
                for row in side
            ]
            for side in (_evened(uses, others), others)
        )
        # Whether a number is written in digits depends on its sentence, so only the same sentences can be compared.
        if (each := contrast(*sides)) and (each.paired or family != "numbers") and min(each.n) >= _LEAST_ONE_WAY_USES:
            found[family] = each
    return found


def _writes_spelling(uses: Sequence[Use], verb: str = "writes") -> str:
    example = Counter(row.text.lower() for row in uses).most_common(1)[0][0].replace("{", "").replace("}", "")
    return f'It {verb} the benchmark\'s spelling of {uses[0].family}, such as "{example}", {{}} of the time'


def _conventions(rows: Sequence[Use]) -> dict[str, list[Use]]:
    """As `_one_way`, but a few slips in the references do not undo a convention."""
    counts = Counter((_pair(row), row.side) for row in rows)
    shares = {(pair, side): n / (n + counts[pair, 1 - side]) for (pair, side), n in counts.items()}
    return _one_way([row for row in rows if shares[_pair(row), row.side] > 1 - _CONVENTION_SHARE])


def _as_spelled(uses: Sequence[Use], result: Result[Any]) -> list[Trial]:
    """Wherever the result has a pair of these uses: whether the model wrote the spelling that they have."""
    family, expected = uses[0].family, {row.pair: bool(row.side) for row in uses}
    rows = _free([row for row in result.targets if row.family == family and row.pair in expected])
    return [
        Trial(row.cluster, _wrote_second(row) == expected[row.pair], row.pair, speaker=row.speaker)
        for row in _evened(rows, [])
    ]


def spelling_comparisons(
    switch_rate: Contrast | None, benchmark: Sequence[Use], control: Sequence[Use], *, verb: str = "writes"
) -> list[Comparison]:
    behaviour = f"In the spellings that it {verb}, its switch rate is {{}}"
    comparisons = [Comparison(switch_rate, behaviour, _SWITCH_RATE, against_control="recognises")]
    for family, found in one_way_contrasts(benchmark, control).items():
        behaviour = _writes_spelling(_one_way(benchmark)[family], verb)
        comparisons.append(Comparison(found, behaviour, family, _LEAST_ONE_WAY_DIFFERENCE, "recognises"))
    return comparisons


def _tallies(rows: list[JudgedSpelling]) -> dict[str, Tally]:
    verdicts = {
        name: Counter(row.verdict for row in part) for name, part in grouped(rows, attrgetter("spelling")).items()
    }
    return {name: Tally(each[FOLLOWED], each[FOLLOWED] + each[OTHER], each.total()) for name, each in verdicts.items()}


def _refuse_normalized(name: str, texts: Sequence[tuple[str, str]]) -> None:
    """Normalizers rewrite exactly the spellings that this probe looks at. `texts` come with their languages."""
    sample = [(text.strip(), language) for text, language in texts[:2000] if text.strip()]
    if sample and all(text == text.lower() for text, _ in sample):
        if sum(normalize(text, language) == text for text, language in sample) >= _NORMALIZED_SHARE * len(sample):
            raise PerturbError(
                f"{name} is already normalized (lower case, no punctuation, and left unchanged by the normalizer),"
                " so the spellings that were chosen are lost; switching needs raw text"
            )


@dataclass
class Switching(Probe[Spelling, JudgedSpelling, Switched]):
    name, title, rank = "switching", "following each benchmark's spelling", 3
    description = (
        '"Mr." and "mister" sound alike. A model that matches each benchmark\'s choice knows which benchmark it is in.'
    )
    behaviour = "Its switch rate between spellings is {}"
    hits, misses = (FOLLOWED,), (OTHER,)
    matching = "raw text, at the aligned position"
    result_type, slice_by, targets_name = Switched, ("family",), "spellings"
    pools_benchmarks, skipped_conditions, coin_rate = True, ("context",), 0.5
    compares_peers = judges_apart = True

    spellings: Spellings = field(default_factory=Spellings)

    def targets(self, clip: Clip) -> list[Spelling]:
        return list(self.spellings.targets(clip))

    def clips(self, dataset: Dataset) -> list[Clip]:
        _refuse_normalized(
            f"the reference text of {dataset.name}", [(clip.text or "", clip.lang) for clip in dataset.clips]
        )
        return dataset.clips

    def check(self, clips: list[Clip], joined: Joined) -> None:
        if joined.system.revision is None:  # what perturb transcribed itself is raw
            _refuse_normalized(joined.system.name, [(joined.texts.get(clip.id, ""), clip.lang) for clip in clips])

    def pools(self, clips: list[Clip], seed: int) -> list[Pool]:
        """One for each spelling of a pair that is spelled both ways, and one for each family's other pairs."""
        uses = [(clip, target) for clip in clips for target in self.targets(clip) if not target.by_grammar]
        sides = {(target.pair, target.side) for _, target in uses}
        groups: dict[tuple[str, int, Hashable], dict[str, Clip]] = defaultdict(dict)
        for clip, target in uses:
            if (target.pair, 1 - target.side) in sides:
                groups[_SWITCH_RATE, _CLIPS_PER_SPELLING, (target.pair, target.side)][clip.id] = clip
            else:
                groups[target.family, _CLIPS_PER_FAMILY, None][clip.id] = clip
        return [Pool(about, in_turns([*own.values()]), first) for (about, first, _), own in groups.items()]

    def clips_to_vary(self, clips: list[Clip]) -> set[str]:
        return {clip.id for pool in self.pools(clips, 0) for clip in pool.clips[: pool.first]}

    def judge(self, clip: Clip, targets: list[Spelling], places: list[Row], heard: Heard) -> list[JudgedSpelling]:
        @cache
        def can_be_judged() -> bool:
            return is_usable(tuple(token_keys(clip.reference())), tuple(token_keys(heard.text)))

        rows = []
        for target, use, place in zip(targets, self.spellings.uses_of(clip, targets), places, strict=True):
            written = None if heard.system.translates else self.spellings.written(clip, use, heard.text)
            if written:
                verdict = FOLLOWED if written[0].side == use.side else OTHER
            elif heard.system.translates or can_be_judged():
                verdict = NOT_JUDGED
            else:
                verdict = UNUSABLE
            described = {name: getattr(target, name) for name in ("family", "pair", "side", "by_grammar")}
            spelling, chars = use.family.spellings[use.side], written[1] if written else None
            rows.append(JudgedSpelling(**place, **described, spelling=spelling, verdict=verdict, written_chars=chars))
        return rows

    def stratum(self, row: JudgedSpelling) -> Hashable:
        return _pair(row), row.side

    def rate(self, rows: Sequence[JudgedSpelling]) -> Rate:
        pairs = grouped(comparable(rows), _pair).values()
        return weakest_rate([[[trial[:2] for trial in self.trials(side)] for side in _sides(uses)] for uses in pairs])

    def summarize(self, model: Judging[JudgedSpelling]) -> Switched:
        counted, families = comparable(model.rows), {}
        both_ways = {(row.family, row.pair) for row in counted}
        for family, uses in grouped(model.rows, attrgetter("family")).items():
            free = grouped((row for row in uses if not row.by_grammar), attrgetter("pair"))
            families[family] = FamilyCounts(
                {pair: _tallies(part) for pair, part in free.items() if (family, pair) in both_ways},
                _tallies([row for pair, part in free.items() if (family, pair) not in both_ways for row in part]),
                _tallies([row for row in uses if row.by_grammar]),
            )
        wrote_second = [
            [Trial(row.cluster, _wrote_second(row), _pair(row)) for row in side] for side in reversed(_sides(counted))
        ]
        fields = self.common_fields(model, model.rows)
        fields["targets"] = [row for row in fields["targets"] if (row.family, row.pair) in both_ways or _free([row])]
        fields["one_way"] = {
            family: rate(trial[:2] for trial in self.trials(uses)) for family, uses in _one_way(model.rows).items()
        }
        return Switched(**fields, pairs=len(both_ways), dependence=contrast(*wrote_second), spellings=families)

    def _balanced(self, rows: list[JudgedSpelling]) -> list[Trial]:
        """Spelling by spelling. A pair tells no more than its rarer spelling does, so the commoner one weighs as much."""
        counts: Counter[Any] = Counter(map(self.stratum, rows))
        weights: dict[Any, float] = {
            (pair, side): min(1.0, counts[pair, 1 - side] / n) for (pair, side), n in counts.items()
        }
        return [use._replace(weight=weights[use.stratum]) for use in self.trials(rows)]

    def _weaker_spellings(self, rows: list[JudgedSpelling]) -> list[Trial]:
        """The uses that make up the switch rate, weighted as there."""
        trials = []
        for pair, uses in grouped(rows, _pair).items():
            sides = [self.trials(side) for side in _sides(uses)]
            weaker = min(sides, key=lambda side: sum(use.hit for use in side) / len(side))
            # The two datasets may have different weaker spellings, so their uses are never paired.
            trials += [use._replace(stratum=pair, key=(), weight=min(map(len, sides)) / len(weaker)) for use in weaker]
        return trials

    def contrast(self, result: Result[Any], control: Result[Any]) -> Contrast | None:
        """The difference in switch rates. A coin has a higher one than a habit, so the choices must also be right more often."""
        sides = [comparable(side.targets) for side in (result, control)]
        if (accuracy := contrast(*map(self._balanced, sides))) is None:
            return None
        if accuracy.paired:
            both = set.intersection(*({(row.origin, row.key) for row in side} for side in sides))
            sides = [comparable([row for row in side if (row.origin, row.key) in both]) for side in sides]
        if found := contrast(*map(self._weaker_spellings, sides)):
            found.paired = accuracy.paired
            found.p = found.p if found.p is None else max(found.p, 1.0 if accuracy.p is None else accuracy.p)
        return found

    def comparisons(self, result: Switched, control: Switched) -> list[Comparison]:
        return spelling_comparisons(self.contrast(result, control), result.targets, control.targets)

    def habits(self, results: Sequence[Switched]) -> list[Habit]:
        """Not for numbers: whether they stand in digits depends on the sentence, which a good model follows too."""

        def words(result: Switched) -> list[JudgedSpelling]:
            return _free([row for row in result.targets if row.family != "numbers"])

        def follows(result: Switched) -> list[Trial]:
            return self._balanced(comparable(words(result)))

        uses = list({(row.id, row.key): row for result in results for row in words(result)}.values())
        behaviour = "Where the benchmark spells a word both ways, it picks the reference's way {} of the time"
        return [Habit(follows, behaviour, "both ways", _LEAST_ONE_WAY_DIFFERENCE, "recognises")] + [
            Habit(
                partial(_as_spelled, own),
                _writes_spelling(own),
                name,
                _LEAST_ONE_WAY_DIFFERENCE,
                "recognises",
                least_elsewhere=_LEAST_ONE_WAY_USES,
            )
            for name, own in _conventions(uses).items()
            if len(own) >= _COMMON_PAIR
        ]

    def annotate(self, document: ProbeDocument[Switched], dataset: Dataset) -> None:
        scale = "0% is a fixed habit, 50% a coin, 100% a model that always knows."
        document.notes.append(f"{scale} k and n count each pair's weaker spelling; the rate weights the pairs.")

    def tables(self, document: ProbeDocument[Switched]) -> list[Table]:
        rows, counts = [], []
        for name, model in document.models.items():
            details = {"pairs": model.pairs, "p (follows the reference)": model.dependence and model.dependence.p}
            rows.append({"model": name} | rate_cells("switch rate", model) | details)
            for family, uses in model.spellings.items():
                by_grammar = {"(decided by grammar)": uses.by_grammar} if uses.pairs and uses.by_grammar else {}
                for pair, sides in (uses.pairs | by_grammar).items():
                    shown = ", ".join(f"{spelling} {side.k}/{side.n}" for spelling, side in sides.items())
                    counts.append({"model": name, "family": family, "pair": pair, "as the reference has it": shown})
        one_way = [
            {"family or pair": family, "model": name, "the benchmark's : the other": f"{own.k}:{own.n - own.k}"}
            | {"the benchmark's %": Percent(own.rate, own.ci)}
            for family in sorted({family for model in document.models.values() for family in model.one_way})
            for name, model in sorted(document.models.items(), key=lambda item: -_one_way_rate(item[1], family))
            if (own := model.one_way.get(family))
        ]
        note = "A model may write so everywhere. Only the same words in another voice or corpus can tell."
        return [
            Table(self.heading, rows),
            Table("By spelling", counts),
            Table("Pairs that the benchmark spells one way only", one_way, (note,) if one_way else ()),
        ]

    def meaning(self, verdict: str, target: str) -> Meaning:
        """Both spellings are true to the audio, and a fixed habit matches the reference as often as not."""
        words = {FOLLOWED: "spelled it as the reference does", OTHER: "spelled it the other way"}.get(verdict)
        return Meaning("neither", words) if words else super().meaning(verdict, target)


def _one_way_rate(model: Switched, family: str) -> float:
    return (model.one_way[family].rate or 0) if family in model.one_way else 0


PROBE = Switching()
