"""Word and character error rates. Errors are pooled over clips; rates are never averaged."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from harness.data.accounting import Accounting, account_for
from harness.data.clips import Clip
from harness.data.joining import Joined
from harness.data.readers.records import known
from harness.errors import PerturbError, UsageError
from harness.files import Row
from harness.spreading import spread
from harness.stats import intervals, special
from harness.stats.compounds import merged_edits, merged_errors
from harness.text.edits import Edits, edit_operations
from harness.text.language_codes import SCORED_BY_CHARACTER
from harness.text.normalize import NORMALIZERS, Normalizer, NormalizerName, characters, normalizer_of

# The columns of a table of counts, which has a row per clip.
WORDS, WORD_EDITS, MERGED_ERRORS, CHARACTERS, CHARACTER_EDITS = 0, slice(1, 4), 4, 5, slice(6, 9)

DROPPED = "no words to score in the normalized reference"

_BAND_EDGES = (2, 5, 10, 20, 30)
_BANDS = ("0-2 s", "2-5 s", "5-10 s", "10-20 s", "20-30 s", "30+ s")
_ZERO_AMONG_LETTERS = re.compile(r"0(?:(?<=\b[a-z] 0)(?!\.)|(?<!\S0)(?= [a-z]\b))")
_CHARACTER_EDITS_PER_WORD_EDIT = 4  # seldom more


class WordRate(msgspec.Struct, kw_only=True):
    wer: float | None
    ci: list[float] | None
    errors: int
    words: int
    clips: int


class Slice(WordRate, kw_only=True, omit_defaults=True):
    """With a CER, where some clips are scored by character."""

    cer: float | None = None
    cer_ci: list[float] | None = None
    characters: int | None = None


class CharacterEdits(msgspec.Struct):
    n: int
    substitutions: int
    deletions: int
    insertions: int


class Score(WordRate, kw_only=True):
    revision: str | None
    decoding: Row | None
    measure: Literal["wer", "cer"] = "wer"  # the rate that leads
    substitutions: int
    deletions: int
    insertions: int
    wer_merged: float | None
    wer_merged_ci: list[float] | None
    cer: float | None
    cer_ci: list[float] | None
    characters: CharacterEdits
    accounting: Accounting
    slices: dict[str, dict[str, Slice]]
    # In the order of the clips, with None for one that was not scored. By character, where some clips are scored so.
    clip_errors: list[int | None] = []
    clip_character_errors: list[int | None] = []


class Difference(msgspec.Struct):
    model: str
    minus: str
    difference: float | None
    ci: list[float] | None
    clips: int


def word_errors(reference: str, hypothesis: str, normalizer: Normalizer | NormalizerName) -> int:
    """Between texts that `normalizer` has already made."""
    if reference == hypothesis:
        return 0
    count = merged_errors if normalizer_of(normalizer).merges_compounds else Levenshtein.distance
    return count(reference.split(), hypothesis.split())


def _merged_with_letters(reference: str, hypothesis: str, merged: int) -> int:
    """Whisper's normalizer reads every "o" as zero. Among spelled letters, as in "c o 2", it may be the letter."""
    ours, theirs = (_ZERO_AMONG_LETTERS.sub("o ", text) for text in (reference, hypothesis))
    if (ours, theirs) == (reference, hypothesis):
        return merged
    return min(merged, merged_errors(ours.split(), theirs.split()))


def _word_counts(reference: str, hypothesis: str, normalizer: Normalizer) -> tuple[Edits, int]:
    """The edits, and the errors with compounds merged."""
    ours, theirs = reference.split(), hypothesis.split()
    if normalizer.merges_compounds:
        edits = merged_edits(ours, theirs)
        return edits, sum(edits)
    plain = edit_operations(ours, theirs)
    merged = merged_errors(ours, theirs, plain) if len(plain) > 1 else len(plain)
    if normalizer.rules is NORMALIZERS["whisper"].rules and ("0" in reference or "0" in hypothesis):
        merged = _merged_with_letters(reference, hypothesis, merged)
    return Edits.among(plain), merged


@lru_cache(maxsize=1 << 15)
def _count(reference: str, hypothesis: str, language: str, normalizer: Normalizer) -> tuple[int, ...]:
    words, letters = reference.count(" ") + bool(reference), characters(reference, language)
    if reference == hypothesis:
        return words, 0, 0, 0, 0, len(letters), 0, 0, 0
    edits, merged = _word_counts(reference, hypothesis, normalizer)
    expected = _CHARACTER_EDITS_PER_WORD_EDIT * sum(edits)
    spelling = edit_operations(letters, characters(hypothesis, language), expected)
    return words, *edits, merged, len(letters), *Edits.among(spelling)


class Scorer:
    """Scores systems against one list of clips."""

    def __init__(
        self, clips: list[Clip], by: Sequence[str] = (), normalizer: Normalizer | NormalizerName = "whisper"
    ) -> None:
        self.normalizer = normalize = normalizer_of(normalizer)
        self.clips = clips
        self._by_character = sum(clip.lang in SCORED_BY_CHARACTER for clip in clips)
        self.measure: Literal["wer", "cer"] = "cer" if self._by_character > len(clips) / 2 else "wer"
        self.clustering = intervals.cluster_clips(clips)
        self._clusters = np.unique([self.clustering.of[clip.id] for clip in clips], return_inverse=True)[1]
        self._references = [None if clip.text is None else normalize(clip.text, clip.lang) for clip in clips]
        # These clips are not scored, and need no hypothesis.
        self.dropped = {
            clip.id for clip, text in zip(clips, self._references, strict=True) if text in normalize.dropped_references
        }
        self._slices = {name: self._slice(name) for name in dict.fromkeys(["speaker", "duration", "language", *by])}
        if unknown := [name for name in by if list(self._slices[name]) == ["unknown"]]:
            raise UsageError(f"no clip has a value for {unknown[0]!r}")
        self._counts: dict[str, tuple[NDArray[np.bool_], intervals.Floats]] = {}

    def _slice(self, name: str) -> dict[str, NDArray[np.int64]]:
        members = defaultdict(list)
        for index, clip in enumerate(self.clips):
            if name == "duration":
                value = None if clip.duration is None else _BANDS[bisect_right(_BAND_EDGES, clip.duration)]
            else:
                value = clip.lang if name == "language" else known(clip.column(name))
            members[value or "unknown"].append(index)
        order = sorted(members, key=lambda value: (_BANDS.index(value) if value in _BANDS else len(_BANDS), value))
        return {value: np.array(members[value]) for value in order}

    def score(self, joined: Joined) -> Score:
        return self.score_all([joined])[0]

    def score_all(self, systems: Sequence[Joined], jobs: int | None = None) -> list[Score]:
        # Clip by clip, as systems often write the same.
        pairs = [
            (system, row, reference, text, clip.lang)
            for row, (clip, reference) in enumerate(zip(self.clips, self._references, strict=True))
            if reference is not None and clip.id not in self.dropped
            for system, joined in enumerate(systems)
            if (text := joined.texts.get(clip.id)) is not None
        ]

        def count(pair: tuple[int, int, str, str, str]) -> tuple[int, ...]:
            _, _, reference, text, language = pair
            return _count(reference, self.normalizer(text, language), language, self.normalizer)

        shape = len(systems), len(self.clips)
        counts, scored = np.zeros((*shape, 9)), np.zeros(shape, bool)
        if pairs:
            places = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
            counts[places] = spread(count, pairs, lambda pair: len(pair[2]), "score", jobs, special.load)
            scored[places] = True
        return list(map(self._summarize, systems, counts, scored))

    def _summarize(self, joined: Joined, counts: intervals.Floats, scored: NDArray[np.bool_]) -> Score:
        skipped = dict(joined.missing)
        for clip, reference in zip(self.clips, self._references, strict=True):
            if reference is None:
                skipped[clip.id] = clip.why_no_reference
            elif clip.id in self.dropped:
                skipped[clip.id] = DROPPED
        total = counts.sum(axis=0)
        if not total[WORDS]:
            raise PerturbError("the references hold no words once they are normalized")
        self._counts[joined.system.name] = scored, counts
        errors, character_errors = counts[:, WORD_EDITS].sum(axis=1), counts[:, CHARACTER_EDITS].sum(axis=1)
        everything = np.flatnonzero(scored)

        def rate(
            errors: intervals.Floats, column: int, rows: NDArray[np.int64]
        ) -> tuple[float | None, list[float] | None]:
            size = counts[rows, column].sum()
            interval = intervals.error_rate_interval(*self._by_cluster(rows, errors, counts[:, column]))
            return (float(errors[rows].sum() / size) if size else None), interval

        def word_rate(rows: NDArray[np.int64]) -> Row:
            wer, interval = rate(errors, WORDS, rows)
            return asdict(
                WordRate(
                    wer=wer,
                    ci=interval,
                    errors=int(errors[rows].sum()),
                    words=int(counts[rows, WORDS].sum()),
                    clips=len(rows),
                )
            )

        def sliced(rows: NDArray[np.int64]) -> Slice:
            result = Slice(**word_rate(rows))
            if self._by_character:
                result.cer, result.cer_ci = rate(character_errors, CHARACTERS, rows)
                result.characters = int(counts[rows, CHARACTERS].sum())
            return result

        def by_clip(errors: intervals.Floats) -> list[int | None]:
            return [int(count) if is_scored else None for count, is_scored in zip(errors.tolist(), scored, strict=True)]

        accounting = account_for(self.clips, skipped, joined.system.unmatched)
        accounting.empty_references = int((counts[scored, WORDS] == 0).sum())
        substitutions, deletions, insertions = map(int, total[WORD_EDITS])
        merged, merged_ci = rate(counts[:, MERGED_ERRORS], WORDS, everything)
        cer, cer_ci = rate(character_errors, CHARACTERS, everything)
        return Score(
            **word_rate(everything),
            **joined.system.describe(),
            measure=self.measure,
            substitutions=substitutions,
            deletions=deletions,
            insertions=insertions,
            wer_merged=merged,
            wer_merged_ci=merged_ci,
            cer=cer,
            cer_ci=cer_ci,
            characters=CharacterEdits(*map(int, total[CHARACTERS:])),
            accounting=accounting,
            slices={
                name: {value: sliced(rows[scored[rows]]) for value, rows in groups.items() if scored[rows].any()}
                for name, groups in self._slices.items()
            },
            clip_errors=by_clip(errors),
            clip_character_errors=by_clip(character_errors) if self._by_character else [],
        )

    def describe_clips(self) -> Row:
        """What each score's errors by clip belong to."""
        texts = [(text or "", clip.lang) for text, clip in zip(self._references, self.clips, strict=True)]
        return {
            "clip_ids": [clip.id for clip in self.clips],
            "clip_words": [len(text.split()) for text, _ in texts],
            "clip_characters": [len(characters(*each)) for each in texts] if self._by_character else [],
        }

    def _by_cluster(self, rows: NDArray[np.int64], *columns: intervals.Floats) -> list[intervals.Floats]:
        clusters = np.unique(self._clusters[rows], return_inverse=True)[1]
        return [np.bincount(clusters, column[rows]).astype(np.float64) for column in columns]

    def differences(self) -> list[Difference]:
        """For each pair of systems scored: the first's leading rate minus the second's, on the clips that both have."""
        edits, size = (CHARACTER_EDITS, CHARACTERS) if self.measure == "cer" else (WORD_EDITS, WORDS)
        pairs = []
        for (first, (in_first, ours)), (second, (in_second, theirs)) in combinations(self._counts.items(), 2):
            common = np.flatnonzero(in_first & in_second)
            excess, sizes = self._by_cluster(common, (ours - theirs)[:, edits].sum(axis=1), ours[:, size])
            difference = float(excess.sum() / sizes.sum()) if sizes.sum() else None
            pairs.append(Difference(first, second, difference, intervals.ratio_interval(excess, sizes), len(common)))
        return pairs
