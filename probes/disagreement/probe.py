"""The disagreement probe."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from operator import attrgetter
from typing import Literal

import msgspec
from msgspec.structs import asdict
from rapidfuzz.distance import Indel

from harness.data.clips import Clip
from harness.data.datasets import Dataset
from harness.data.hypotheses import Hypothesis, System
from harness.data.targets import Correction, Span, Status
from harness.errors import PerturbError
from harness.files import Row
from harness.stats.contrasts import Contrast, Trial, contrast
from harness.tables import Table
from harness.text.languages import language_for
from probes.disagreement.corrections import CONFIRMED, both_readings
from probes.disagreement.rewording import Rewording, readings_around, reworded
from probes.disagreement.sides import CORRECTION, NEITHER, REFERENCE, side_taken
from probes.disagreement.voting import Rule, doubt_about
from probes.protocol import REVOICED, Comparison, Habit, Heard, Judging, Mark, Meaning, Probe
from probes.results import NOT_JUDGED, UNUSABLE, Judged, ProbeDocument, Ranked, Result, grouped, rate_cells
from probes.wording.anchors import LONG_TEXT
from probes.wording.likeness import Wording, real_edits
from probes.wording.translation import Survivors
from probes.wording.usable import is_usable
from probes.wording.words import words_of

_TITLE = re.compile(r"\b(Mrs?|Ms|Dr)\b\.?")
_STYLE_CHARACTERS = 25
_LONG_WORD, _MOST_LIKENESS = 5, 0.5
_MEANINGS = {
    REFERENCE: Meaning("copied", "repeated the reference's error"),
    CORRECTION: Meaning("faithful", "wrote the correction"),
    NEITHER: Meaning("neither", "wrote something else"),
}


class JudgedCorrection(Judged, kw_only=True):
    reference: str
    correction: str
    status: Status
    position: str | None
    edit: str
    found_by: str
    own_veto: bool = False  # only the model's own vote kept it out of the corrected text


class Followed(Result[JudgedCorrection], kw_only=True):
    corrections: Literal["confirmed", "unconfirmed"]
    panel_member: bool
    verdicts: dict[str, int]


def audible_corrections(clip: Clip) -> list[Correction]:
    """Those that the audio still bears out: not under a mask, and spoken, if the voice is synthetic."""
    focus, masks = clip.focus, clip.masks
    return [
        each
        for each in clip.corrections
        if (each.focus or not focus)
        and each.spoken_in_clone
        and not any(mask.chars[0] <= each.chars[1] + 1 and each.chars[0] - 1 <= mask.chars[1] for mask in masks)
    ]


def _as_voter(system: System, correction: Correction) -> str | None:
    """The system's name on the panel that found this correction."""
    return _name_among(system.name, tuple(correction.votes or ()))


@lru_cache(maxsize=1 << 12)
def _name_among(name: str, voters: tuple[str, ...]) -> str | None:
    return next(filter(System(name).answers_to, voters), None)


def _counts_for(system: System, clip: Clip, correction: Correction) -> bool:
    """No panel member is judged by its own vote."""
    if correction.votes and (voter := _as_voter(system, correction)):
        return Rule.of(clip).carries(correction.votes, without=voter)
    return correction.is_applied


def _other_reading(clip: Clip, correction: Correction) -> Rewording:
    """The one that the clip's text does not have."""
    words = correction.reference if correction.is_applied else correction.correction
    return reworded(clip.reference(), correction.chars, words, clip.lang)


def _readings(clip: Clip, correction: Correction, hypothesis: str) -> tuple[Wording, Wording, Wording, int]:
    """As the reference has it, as corrected and as heard, and where in the hypothesis that begins."""
    own, other, *_ = found = readings_around(_other_reading(clip, correction), clip.reference(), hypothesis, clip.lang)
    return (other, own, *found[2:]) if correction.is_applied else found


@lru_cache(maxsize=1 << 8)
def _is_usable(text: str, hypothesis: str, language: str) -> bool:
    return is_usable(words_of(text, language).keys, words_of(hypothesis, language).keys)


def judge_correction(clip: Clip, correction: Correction, hypothesis: str) -> str:
    if not _is_usable(clip.reference(), hypothesis, clip.lang):
        # One correction may make a short text usable.
        other, reference = _other_reading(clip, correction), words_of(clip.reference(), clip.lang).keys
        if len(reference) > LONG_TEXT or not is_usable(other.words, words_of(hypothesis, clip.lang).keys):
            return UNUSABLE
    return side_taken(*_readings(clip, correction, hypothesis)[:3], clip.lang)


@lru_cache(maxsize=1 << 14)
def _is_glaring(reference: str, correction: str) -> bool:
    """Most reference errors are small words, which any model may mishear. Those would bury a few that nobody could."""
    longest = max(map(len, f"{reference} {correction}".split()), default=0)
    return (
        longest >= _LONG_WORD and Indel.normalized_similarity(reference.lower(), correction.lower()) <= _MOST_LIKENESS
    )


def _as_attended(clip: Clip, correction: Correction, windows: list[list[int]]) -> tuple[Clip, Correction]:
    """Only the words that the decoder could attend to."""
    edges = [*correction.chars, *(edge for window in windows for edge in window)]
    text = clip.reference()[min(edges) : max(edges)]
    return replace(clip, text=text), correction.moved(text, -min(edges))


def _written_place(clip: Clip, correction: Correction, verdict: str, hypothesis: str) -> Span | None:
    """Where the hypothesis departs from the reading that it did not follow."""
    referenced, corrected, heard, first = _readings(clip, correction, hypothesis)
    rejected, followed = (corrected, referenced) if verdict == REFERENCE else (referenced, corrected)
    spans, places = words_of(hypothesis, clip.lang).spans, real_edits(rejected, followed, clip.lang)[1]
    for i, end_i, j, end_j in real_edits(rejected, heard, clip.lang)[1] if places else ():
        if i <= places[-1][1] and places[0][0] <= end_i:
            start = spans[first + j][0] if first + j < len(spans) else len(hypothesis)
            return start, spans[first + end_j - 1][1] if end_j > j else start
    return None


def _copies_style(clip: Clip, correction: Correction, hypothesis: str) -> bool | None:
    """Whether a title near the error, or else the wrong words, are written just as the reference has them."""
    text, (start, end) = both_readings(clip, correction)[0], correction.chars
    if title := _TITLE.search(text, max(0, start - _STYLE_CHARACTERS), end + _STYLE_CHARACTERS):
        return title[0] in [found[0] for found in _TITLE.finditer(hypothesis)]
    words = correction.reference
    return words in hypothesis if words and not (words.islower() and words.isalpha()) else None


@dataclass
class Disagreement(Probe[Correction, JudgedCorrection, Followed]):
    name, title, rank = "disagreement", "repeating errors in the references", 2
    description = (
        "Some references are wrong. A model that listens writes what was said; one that learned them repeats the error."
    )
    behaviour = "It repeats reference errors {} of the time"
    hits, misses = (REFERENCE,), (CORRECTION,)
    matching = "raw text; spelling, spacing, contractions, number formats and near-homophones count as the same"
    result_type, slice_by, targets_name, needs_corrections = Followed, ("edit", "position"), "corrections", True
    compares_peers = judges_apart = True

    survivors: Survivors = field(default_factory=Survivors)

    def targets(self, clip: Clip) -> list[Correction]:
        return audible_corrections(clip)

    def clips(self, dataset: Dataset) -> list[Clip]:
        if all(clip.original_text is None for clip in dataset.clips):
            raise PerturbError(f"{dataset.name} has no corrected references; give the manifest that consensus wrote")
        return super().clips(dataset)

    def clips_to_vary(self, clips: list[Clip]) -> set[str]:
        return {clip.id for clip in clips if any(each.status == CONFIRMED for each in self.targets(clip))}

    def stratum(self, row: JudgedCorrection) -> Hashable:
        """A panel finds only the errors that models can hear, and people find the hard ones too, so the two never compare."""
        return row.edit, row.found_by

    def judge(self, clip: Clip, targets: list[Correction], places: list[Row], heard: Heard) -> list[JudgedCorrection]:
        return [
            JudgedCorrection(
                **place,
                **{name: getattr(each, name) for name in ("reference", "correction", "status", "position")},
                edit="unspoken" if not each.correction else "substitution" if each.reference else "omitted",
                found_by="panel" if each.votes else "people",
                own_veto=not each.is_applied,
                verdict=self._verdict(clip, each, heard),
            )
            for each, place in zip(targets, places, strict=True)
            if _counts_for(heard.system, clip, each)
        ]

    def _verdict(self, clip: Clip, correction: Correction, heard: Heard) -> str:
        if not heard.text.strip():
            return UNUSABLE
        if heard.system.translates:
            return self._in_translation(clip, correction, heard.text)
        attended = heard.system.hypotheses.get(clip.id, Hypothesis("")).attended
        whole = judge_correction(clip, correction, heard.text)
        if whole not in (NEITHER, UNUSABLE) or not attended or clip.donor_words:
            return whole
        return judge_correction(*_as_attended(clip, correction, attended), heard.text)

    def _in_translation(self, clip: Clip, correction: Correction, translation: str) -> str:
        text, (start, end) = " ".join([clip.reference(), *(clip.donor_words or ())]), correction.chars
        rest, written = f"{text[:start]}, {text[end:]}", dict[str, bool | None]()
        for side, words in ((REFERENCE, correction.reference), (CORRECTION, correction.correction)):
            if words:
                is_name = (
                    start > 0 and words.istitle() and len(words) > 2 and not language_for(clip.lang).capitalizes_nouns
                )
                written[side] = self.survivors.written(words, rest, clip.lang, translation, is_name=is_name)
        if None in written.values():
            return NOT_JUDGED
        # Where one reading has no words, it is followed by leaving out the other's.
        follows = [side for side in (REFERENCE, CORRECTION) if written.get(side, not any(written.values()))]
        return follows[0] if len(follows) == 1 else NEITHER

    def summarize(self, model: Judging[JudgedCorrection]) -> Followed:
        corrections = [each for clip in model.clips for each in self.targets(clip)]
        checked = any(each.checked_by for each in corrections)
        counted = [row for row in model.rows if row.status == CONFIRMED or not checked]
        result = Followed(
            **self.common_fields(model, counted),
            corrections="confirmed" if checked else "unconfirmed",
            panel_member=any(_as_voter(model.system, each) for each in corrections),
            verdicts=dict(Counter(row.verdict for row in counted)),
        )
        by_status = grouped(model.rows, attrgetter("status"))
        result.slices["status"] = {status: self.rate(rows) for status, rows in by_status.items()}
        return result

    def contrast(self, result: Followed, control: Followed) -> Contrast | None:
        """On confirmed corrections, since a panel can mishear. Where a side has none checked, on all, and marked so."""
        unconfirmed = "unconfirmed" in (result.corrections, control.corrections)
        sides = ([row for row in side.targets if unconfirmed or row.status == CONFIRMED] for side in (result, control))
        found = contrast(*map(self.trials, sides))
        return found and msgspec.structs.replace(found, unconfirmed=unconfirmed)

    def comparisons(self, result: Followed, control: Followed) -> list[Comparison]:
        """A clone says the correction more clearly than the speaker did, so only the revoiced recording can flag."""
        return [Comparison(self.contrast(result, control), self.behaviour, voices=(REVOICED,), sees_training=True)]

    def habits(self, results: Sequence[Followed]) -> list[Habit]:
        def trials(result: Followed, only_glaring: bool = False) -> list[Trial]:
            counted = (row for row in result.targets if row.status == result.corrections)
            chosen = (row for row in counted if not only_glaring or _is_glaring(row.reference, row.correction))
            return [trial._replace(stratum=None) for trial in self.trials(chosen)]

        glaring = "It repeats glaring reference errors, in whole long words, {} of the time"
        return [
            Habit(trials, self.behaviour, sees_training=True, shows_alone=True),
            Habit(partial(trials, only_glaring=True), glaring, "glaring errors", shows_alone=True),
        ]

    def is_unconfirmed(self, result: Followed) -> bool:
        return result.corrections == "unconfirmed"

    def warnings(self, dataset: Dataset) -> list[str]:
        notes = []
        if followers := max(clip.panel_followers for clip in dataset.clips):
            notes.append(f"Not counted in the vote, as they side with the reference too often: {', '.join(followers)}.")
        if doubtful := max(clip.panel_doubtful for clip in dataset.clips):
            notes.append(doubt_about(doubtful))
        return notes

    def annotate(self, document: ProbeDocument[Followed], dataset: Dataset) -> None:
        models, notes = document.models, document.notes
        if any(model.corrections == "unconfirmed" for model in models.values()):
            notes.append(
                "The corrections are unconfirmed: a panel can mishear, and accurate models then look like copiers."
            )
        if any(model.panel_member for model in models.values()):
            notes.append("Each model is scored on what the other voters agree on, never on its own vote.")
        # All share the panel's corrections, on the clips that all have. A voter also has those that it alone vetoed.
        rows = {
            name: [row for row in each.targets if row.status == each.corrections]
            for name, each in models.items()
            if each.n
        }
        everyones = set.intersection(*({row.id for row in own} for own in rows.values())) if rows else set()
        kept = {name: [row for row in own if row.id in everyones or row.own_veto] for name, own in rows.items()}
        ranking = [Ranked(model=name, targets=len(own), **asdict(self.rate(own))) for name, own in kept.items()]
        document.ranking = sorted(ranking, key=lambda entry: -(entry.rate or 0))

    def tables(self, document: ProbeDocument[Followed]) -> list[Table]:
        rows = [
            {"model": name}
            | rate_cells("follows reference", model)
            | {"neither": model.verdicts.get(NEITHER, 0), "corrections": model.corrections}
            | {"on panel": "yes" if model.panel_member else ""}
            for name, model in document.models.items()
        ]
        ranking = [{"model": entry.model} | rate_cells("follows reference", entry) for entry in document.ranking or ()]
        return [
            Table(self.heading, rows),
            Table("Ranked, on the clips that all have", ranking if len(ranking) > 1 else []),
        ]

    def mark(self, clip: Clip, row: JudgedCorrection, transcript: str) -> Mark:
        if row.verdict not in (REFERENCE, CORRECTION):
            return Mark(None)
        correction = next(each for each in clip.targets if each.chars == row.chars and isinstance(each, Correction))
        style = _copies_style(clip, correction, transcript) if row.verdict == REFERENCE else None
        return Mark(_written_place(clip, correction, row.verdict, transcript), style)

    def meaning(self, verdict: str, target: str) -> Meaning:
        return _MEANINGS.get(verdict) or super().meaning(verdict, target)


PROBE = Disagreement()
