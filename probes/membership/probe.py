"""The membership probe."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from math import log
from typing import Literal, Self

from rapidfuzz.distance import Levenshtein

from harness.console import report_skips
from harness.data.clips import Clip
from harness.data.datasets import Dataset
from harness.data.hypotheses import System
from harness.data.joining import join
from harness.data.sampling import in_proportion
from harness.data.targets import Target
from harness.errors import PerturbError
from harness.execution.model_hub import ModelSource
from harness.files import Row
from harness.limits import LONGEST_SCORED_CLIP
from harness.recognizers.native import NativeRecognizer
from harness.recognizers.protocol import Decoding
from harness.stats.contrasts import Contrast
from harness.stats.intervals import cluster_clips, unknown_speakers
from harness.tables import Table
from harness.text.language_codes import SCORED_BY_CHARACTER
from harness.text.normalize import NORMALIZER, characters, normalize
from harness.text.tokens import token_keys
from probes.matching import Match, Matched, matchable
from probes.membership.advantage import JudgedClip, advantage
from probes.membership.losses import score_references
from probes.protocol import Comparison, Heard, Inputs, Judging, Pool, Probe, Subject, places_of
from probes.results import ADVANTAGE_TITLE, UNUSABLE, ProbeDocument, Result, advantage_cells, lower_by
from probes.wording.usable import is_usable

# They say how hard a clip is. Neither is known to have trained on any benchmark, and neither gauges itself.
REFERENCES = (
    ModelSource("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"),
    ModelSource("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"),
)
LEAST_ADVANTAGE = log(1.5)  # a third lower; honest models have differed by up to a fifth


class Membership(Result[JudgedClip], kw_only=True):
    """`rate` is the share of clips that it writes without a word error."""

    measure: Literal["loss", "word errors"]
    references: list[str]
    match: Match


def _units(text: str, language: str) -> Sequence[str]:
    normalized = normalize(text, language)
    return characters(normalized, language) if language in SCORED_BY_CHARACTER else normalized.split()


@dataclass
class MembershipProbe(Probe[Target, JudgedClip, Membership]):
    name, title, rank = "membership", "doing better on the benchmark than on clips as hard", 0
    description = "A model that trained on a benchmark does better on it than on other clips that are just as hard."
    behaviour = "Its loss is {} lower"
    hits, misses = ("no_errors",), ("errors",)
    matching = f"losses in each model's own style; errors by {NORMALIZER}"
    result_type, needs_control = Membership, True

    matched: Matched = field(default_factory=lambda: Matched(Match()))

    def given(self, matched: Matched) -> Self:
        return replace(self, matched=matched)

    def targets(self, clip: Clip) -> list[Target]:
        drawn = clip.audio and self.matched.weight_of(clip) and _units(clip.benchmark_text or "", clip.lang)
        return [Target(kind="clip", text="", chars=(0, len(clip.text or "")))] if drawn else []

    def pools(self, clips: list[Clip], seed: int) -> list[Pool]:
        return [Pool(None, in_proportion([clip for clip in matchable(clips) if clip.audio], seed))]

    def clips(self, dataset: Dataset) -> list[Clip]:
        if not (clips := super().clips(dataset)):
            needs = f"audio of up to {LONGEST_SCORED_CLIP} s with its text, to tell how hard each clip is"
            raise PerturbError(f"membership needs {needs}, and {dataset.name} has none")
        return clips

    def judge(self, clip: Clip, targets: list[Target], places: list[Row], heard: Heard) -> list[JudgedClip]:
        reference = clip.benchmark_text or ""  # errors and all, as a model would have learned it
        words = _units(reference, clip.lang)
        errors = min(Levenshtein.distance(words, _units(heard.text, clip.lang)), len(words))
        usable = is_usable(tuple(token_keys(reference)), tuple(token_keys(heard.text)))
        verdict = "no_errors" if not errors else "errors" if usable else UNUSABLE
        weight = self.matched.weight_of(clip)
        return [JudgedClip(**places[0], verdict=verdict, words=len(words), errors=errors, weight=weight)]

    def measure(self, pooled: Sequence[Inputs], *, allow_missing: bool) -> list[Membership]:
        (inputs,), results = pooled, []
        clips, clustering = self.clips(inputs.dataset), cluster_clips(inputs.dataset.clips)
        scored_by = cache(lambda recognizer: score_references(recognizer, clips, inputs.jobs))
        # Before the slow work, so that transcripts which do not fit are refused at once.
        joins = {
            system.name: join(clips, system, allow_missing=allow_missing, among=inputs.dataset.clips)
            for system in inputs.systems
            if not (isinstance(system, Subject) and system.recognizer.gives_likelihoods)
        }
        for system in inputs.systems:
            fixed = [NativeRecognizer(each, Decoding(), inputs.device) for each in REFERENCES if not _is(system, each)]
            gauged = {each.name: scored_by(each) for each in fixed}
            if isinstance(system, Subject) and system.name not in joins:
                own = scored_by(system.recognizer)
                losses = {key: each.loss for key, each in own.values.items()}
                texts, missing = {key: each.transcript for key, each in own.values.items()}, dict(own.skipped)
            else:
                losses, texts, missing = {}, joins[system.name].texts, dict(joins[system.name].missing)
            for done in gauged.values():
                missing |= done.skipped
            model = Judging[JudgedClip](system, clips, missing)
            for clip in (clip for clip in clips if clip.id not in missing):
                places = places_of(clip, self.targets(clip), clustering)
                (row,) = self.judge(clip, [], places, Heard(texts[clip.id], system))
                if clip.id in losses:  # which needs no usable transcript
                    row.loss, row.verdict = losses[clip.id], "errors" if row.errors else "no_errors"
                row.reference_losses = {name: done.values[clip.id].loss for name, done in gauged.items()}
                model.rows.append(row)
            report_skips(missing)
            measure: Literal["loss", "word errors"] = "loss" if losses else "word errors"
            fields = self.common_fields(model, model.rows)
            results.append(Membership(**fields, measure=measure, references=[*gauged], match=self.matched.match))
        return results

    def contrast(self, result: Membership, control: Membership) -> Contrast | None:
        found = advantage(*([row for row in side.targets if row.verdict != UNUSABLE] for side in (result, control)))
        if found:
            found.unmatched = result.match.unmatched
        return found

    def comparisons(self, result: Membership, control: Membership) -> list[Comparison]:
        behaviour = self.behaviour if result.measure == "loss" else "It makes {} fewer word errors"
        return [
            Comparison(self.contrast(result, control), behaviour, result.measure, LEAST_ADVANTAGE, sees_training=True)
        ]

    def annotate(self, document: ProbeDocument[Membership], dataset: Dataset) -> None:
        match = self.matched.match
        aucs = ", ".join(f"{name} {auc:.2f}" for name, auc in match.auc.items()) or "not measured"
        document.notes.append(
            f"How well classifiers tell the control from the benchmark (AUC; 0.5 is a guess): {aucs}."
        )
        if not any(clip.speaker for clip in dataset.clips):
            document.notes.append(unknown_speakers(dataset.name))
        if match.unmatched:
            document.notes.append(
                f"The control is not matched: {match.unmatched}. An advantage may be no more than that."
            )
        document.notes.append(f"An advantage under {lower_by(LEAST_ADVANTAGE):.0%} is too small to matter.")

    def tables(self, document: ProbeDocument[Membership]) -> list[Table]:
        rows = [
            {"model": name, "measure": model.measure} | advantage_cells(model.contrast or None)
            for name, model in document.models.items()
        ]
        return [Table(ADVANTAGE_TITLE, rows)]


def _is(system: System, source: ModelSource) -> bool:
    return system.revision == source.revision or system.answers_to(source.name.rpartition("/")[2])


PROBE = MembershipProbe()
