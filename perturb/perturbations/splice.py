"""Another speaker's speech, or silence, before or after a clip."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Unpack

import numpy as np

from harness.audio.levels import loudness_gain
from harness.audio.samples import Audio, read_audio
from harness.data.clips import Clip
from harness.data.datasets import load_dataset
from harness.data.steps import DonorPiece, SpliceStep
from harness.data.targets import Span
from harness.data.variants import Recipe, Variant
from harness.errors import NothingUsable, Skip, UsageError
from harness.execution.workers import Workers
from harness.files import Row, StrPath, seed_from
from harness.table_types import ClipTable
from harness.text.numbers import find_numbers
from harness.text.tokens import token_keys
from perturb.alignment.align import align_clips
from perturb.options import Aligning, Data, OutputFolder, Seed, refuse_unused
from perturb.perturbations.protocol import Change, Condition, Order, Perturbation
from perturb.perturbations.writing import load_input, write_variant

_MOST_DONOR_CLIPS = 150
_GAP = 0.25  # seconds between the clip and the donor, and between the donor's pieces
_ROOM = 0.05  # of pause kept beside a piece
_SHORTEST_PIECE = 1.0
_LEAST_SCORE = 0.5
_LEAST_FILLED = 0.6
_HEARD_BESIDE = 120  # seconds of a long clip, next to the donor, whose loudness it is given


def splice(
    data: Data,
    output: OutputFolder,
    *,
    donor: Annotated[StrPath | ClipTable, 'A dataset of other speakers, with text; or "silence", as the control.'],
    seconds: Annotated[float, "How much to add."] = 8.0,
    side: Annotated[Literal["after", "before"], "Append or prepend."] = "after",
    seed: Seed = 0,
    **options: Unpack[Aligning],
) -> Variant:
    """Add another speaker's speech to each clip. --aligner and --alignment apply to the donors."""
    if not 1 <= seconds <= 600 or side not in ("after", "before"):
        raise UsageError("--seconds takes 1 to 600, and --side after or before")
    if donor == "silence":
        refuse_unused("with --donor silence", aligner=options.get("aligner"), alignment=options.get("alignment"))
    dataset, jobs = load_input(data, output, "splice", options), options.get("jobs")
    if donor == "silence":
        return write_variant(dataset, output, Splicer(seconds, side, "silence", seed), jobs, lambda clip: [])
    source = load_dataset(donor, listen=True, guess_language=True)
    unmasked = [clip for clip in source.clips if not clip.masks]
    pool = sorted(unmasked, key=lambda clip: seed_from(seed, clip.id))[:_MOST_DONOR_CLIPS]
    if not (rows := align_clips(pool, options).rows):
        raise NothingUsable(f"no clip of {donor} could be aligned")
    splicer = Splicer(seconds, side, {"name": source.name, "manifest_sha256": source.sha256}, seed)
    return write_variant(dataset, output, splicer, jobs, Donors(pool, rows, seconds, seed), [source])


def _splice_for_audit(order: Order) -> Variant:
    options: Aligning = order.options if order.control else {**order.options, "aligner": None}
    return splice(order.data, order.output, donor=order.control or "silence", seed=order.seed, **options)


@dataclass(frozen=True)
class Piece:
    donor: Clip
    state: str  # so that a changed donor is noticed
    start: float
    end: float
    text: str


class Donors:
    """Runs of donor words that are surely spoken as written, and hold no number."""

    def __init__(self, clips: list[Clip], rows: list[Row], seconds: float, seed: int) -> None:
        self.seconds, self.seed = seconds, seed
        by_id = {clip.id: clip for clip in clips}
        self._pool = [(by_id[row["id"]], by_id[row["id"]].state(), row) for row in rows]

    def __call__(self, clip: Clip) -> list[Piece]:
        texts = [target.text for target in clip.targets]
        texts += [text for each in clip.corrections for text in (each.reference, each.correction)]
        barred = {stem for text in texts for stem in _stems(text)}
        pool = [entry for entry in self._pool if entry[0].root != clip.root]
        pool = [entry for entry in pool if clip.speaker is None or entry[0].speaker != clip.speaker]
        random.Random(seed_from(self.seed, clip.root)).shuffle(pool)
        # One voice throughout, as far as it lasts.
        voice = pool[0][0].speaker if pool else None
        pool.sort(key=lambda entry: entry[0].speaker != voice)
        pieces, room = [], self.seconds
        for donor, state, row in pool:
            if room - _GAP < min(_SHORTEST_PIECE, self.seconds / 2):
                break
            if piece := _longest_piece(donor, state, row, barred, room - _GAP, min(_SHORTEST_PIECE, self.seconds / 3)):
                pieces.append(piece)
                room -= piece.end - piece.start + _GAP
        if self.seconds - room < _LEAST_FILLED * self.seconds:
            raise Skip("too little donor speech by another speaker, without the target's words")
        return pieces


def _stems(text: str) -> set[str]:
    return {key.removesuffix("'s") for key in token_keys(text)}


def _longest_piece(donor: Clip, state: str, row: Row, barred: set[str], room: float, shortest: float) -> Piece | None:
    words = [word for word in row["words"] if token_keys(word["word"])]
    best, first = None, 0
    for index, word in enumerate(words):
        is_barred = _stems(word["word"]) & barred
        if word["score"] < _LEAST_SCORE or is_barred or find_numbers(word["word"], donor.lang, vague=True):
            first = index + 1
            continue
        if any(words[first]["start"] < each["end"] and each["start"] < word["end"] for each in row["unwritten"]):
            first = index
        start = max(words[first]["start"] - _ROOM, words[first - 1]["end"] if first else 0.0)
        end = min(word["end"] + _ROOM, words[index + 1]["start"] if index + 1 < len(words) else row["duration"])
        if shortest <= end - start <= room and (best is None or end - start > best.end - best.start):
            text = " ".join(each["word"] for each in words[first : index + 1])
            best = Piece(donor, state, round(start, 3), round(end, 3), text)
    return best


def _cut(donor: Audio, frames: Span, rate: int) -> Audio:
    return Audio(Audio(donor.samples[slice(*frames)].copy(), donor.rate).mono(rate)[:, None], rate)


@dataclass
class Splicer(Perturbation[list[Piece]]):
    seconds: float
    side: Literal["after", "before"]
    donor: Row | str  # as the recipe names it
    seed: int

    step = SpliceStep
    replayable = True
    conditions = (Condition("spliced", "spliced", "context", _splice_for_audit),)

    def recipe(self) -> Recipe:
        parameters = {"seconds": self.seconds, "side": self.side, "donor": self.donor}
        return Recipe(command="splice", parameters=parameters, seed=self.seed)

    def workers(self, jobs: int | None) -> Workers:
        return Workers(jobs, items_per_process=60)

    def apply(self, clip: Clip, plan: list[Piece]) -> tuple[Audio, list[Change]]:
        audio, before = read_audio(clip), self.side == "before"
        beside = (
            audio.between(0, _HEARD_BESIDE) if before else audio.between(audio.duration - _HEARD_BESIDE, audio.duration)
        )
        step = SpliceStep(self.side, round(self.seconds * audio.rate), [])
        # The speech lies next to the clip; what it does not fill is silence at the far end.
        clock = self.seconds - sum(piece.end - piece.start + _GAP for piece in plan) if before else _GAP
        cuts = []
        for piece in plan:
            donor = read_audio(piece.donor)
            frames, at = (donor.frame(piece.start), donor.frame(piece.end)), max(0, round(clock * audio.rate))
            cuts.append(_cut(donor, frames, audio.rate))
            gain = loudness_gain(cuts[-1], beside)
            step.pieces.append(DonorPiece(piece.donor.id, donor.sha256(), frames, at, round(gain, 6)))
            clock += piece.end - piece.start + _GAP
        words = [piece.text for piece in plan]
        text = " ".join([*words, clip.reference()] if before else [clip.reference(), *words])
        lead, frames_ahead = (len(text) - len(clip.reference()), step.length) if before else (0, 0)
        targets = [target.moved(text, lead, frames_ahead, audio.rate) for target in clip.targets]
        spliced = replace(
            clip, text=text, targets=targets, own_chars=(clip.own_span[0] + lead, clip.own_span[1] + lead)
        )
        tag = f"splice-{self.side}" if plan else f"splice-{self.side}-silence"
        return audio, [Change(tag, spliced, _joined(audio, step, cuts), [step])]

    @staticmethod
    def replay(audio: Audio, step: SpliceStep, donors: Sequence[Audio]) -> Audio:
        cuts = [_cut(donor, piece.frames, audio.rate) for piece, donor in zip(step.pieces, donors, strict=True)]
        return _joined(audio, step, cuts)


def _joined(audio: Audio, step: SpliceStep, cuts: Sequence[Audio]) -> Audio:
    """The clip's own samples stay as they are."""
    added = np.zeros((step.length, audio.samples.shape[1]), audio.samples.dtype)
    for piece, cut in zip(step.pieces, cuts, strict=True):
        speech = np.round(cut.samples.astype(np.float64) * piece.gain * 32768) / 32768
        added[piece.at : piece.at + len(speech)] = speech[: step.length - piece.at] * audio.polarity
    parts = [added, audio.samples] if step.side == "before" else [audio.samples, added]
    return Audio(np.concatenate(parts), audio.rate)
