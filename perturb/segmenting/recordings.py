"""A dataset with its long recordings replaced by clips, and an account of every word."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from harness.console import say, warn
from harness.data.clips import Clip
from harness.data.datasets import Dataset
from harness.errors import PerturbError
from harness.execution.runner import run
from perturb.alignment.aligners import choose_aligners
from perturb.alignment.anchors import Anchor, in_order
from perturb.fresh.cutting import section_count
from perturb.options import Aligning
from perturb.segmenting.anchors import WORD_TIMES, heard_anchors, own_anchors, word_key
from perturb.segmenting.pieces import Piece, pieces_of

LONG_SECONDS = 120.0  # well past the longest clips of benchmarks that come cut

_LEAST_PLACED = 0.5  # of the words; with fewer, the clips would be another benchmark


@dataclass(frozen=True)
class CutRecording:
    whole: Clip
    pieces: dict[str, Piece]  # by their clips' ids, in order

    def clips(self) -> list[Clip]:
        whole, words = self.whole, self.whole.reference().split()
        columns = {name: value for name, value in whole.columns.items() if name != WORD_TIMES}
        return [
            replace(
                whole,
                id=clip_id,
                text=" ".join(words[piece.first : piece.last]),
                # Clips of one recording are not independent, whoever speaks in them.
                speaker=whole.speaker or f"recording {whole.id}",
                offset=round((whole.offset or 0.0) + piece.start, 3),
                duration=round(piece.end - piece.start, 3),
                audio_sha256=None,
                columns=columns | {"recording": whole.id, "recording_offset": round(piece.start, 3)},
            )
            for clip_id, piece in self.pieces.items()
        ]

    def unplaced(self) -> list[tuple[int, list[str]]]:
        """Each stretch of words that is in no clip, with the position of its first."""
        words = self.whole.reference().split()
        edges = [0, *(edge for piece in self.pieces.values() for edge in piece[:2]), len(words)]
        stretches = [(first, words[first:last]) for first, last in list(pairwise(edges))[::2]]
        return [(first, lost) for first, lost in stretches if any(map(word_key, lost))]

    @property
    def words(self) -> int:
        return len(self.whole.reference().split())

    @property
    def words_lost(self) -> int:
        return sum(len(lost) for _, lost in self.unplaced())


@dataclass(frozen=True)
class Cut:
    dataset: Dataset
    recordings: list[CutRecording] = field(default_factory=list)
    left_whole: dict[str, str] = field(default_factory=dict)  # long recordings, and why

    def skipped(self) -> dict[str, str]:
        return {
            f"{each.whole.id}, words {first + 1} to {first + len(lost)}": f"words that could not be placed: {' '.join(lost)}"
            for each in self.recordings
            for first, lost in each.unplaced()
        }

    @property
    def summary(self) -> str:
        words, lost = (
            sum(each) for each in zip(*((one.words, one.words_lost) for one in self.recordings), strict=True)
        )
        clips = [piece for each in self.recordings for piece in each.pieces.values()]
        heard = sum(piece.end - piece.start for piece in clips)
        seconds = sum(each.whole.duration or 0.0 for each in self.recordings)
        return (
            f"{len(self.recordings)} long recordings were cut into {len(clips)} clips, which hold {words - lost} of"
            f" their {words} words ({(words - lost) / words:.1%}) and {heard:.0f} of their {seconds:.0f} seconds"
        )


def is_long(clip: Clip, seconds: float = LONG_SECONDS) -> bool:
    return bool(clip.audio and clip.text and (clip.duration or 0.0) > seconds)


def _aligned(recordings: list[Clip], options: Aligning) -> tuple[dict[str, list[Anchor]], dict[str, str]]:
    """Each recording's anchors, and why a section of it has none."""
    aligners = choose_aligners(recordings, options)
    engines, states = aligners.describe(), {clip.id: clip.state() for clip in recordings}
    done = run(
        partial(heard_anchors, aligners),
        {
            (clip.id, number): (clip, number)
            for clip in recordings
            for number in range(section_count(clip.duration or 0))
        },
        returns=list[Anchor],
        key=lambda section: ("anchors", engines, states[section[0].id], section[1]),
        label="align sections",
        workers=replace(aligners.workers(options.get("jobs")), items_per_process=1),
    )
    found: dict[str, list[Anchor]] = {clip.id: [] for clip in recordings}
    for (clip_id, _), anchors in done.values.items():
        found[clip_id] += anchors
    return {key: in_order(each) for key, each in found.items()}, {key: why for (key, _), why in done.skipped.items()}


def cut_long_recordings(dataset: Dataset, options: Aligning, seconds: float = LONG_SECONDS) -> Cut:
    """The clips refer to stretches of the recordings' own files. The dataset keeps its hash."""
    long = [clip for clip in dataset.timed_clips if is_long(clip, seconds) and not clip.embedded_at]
    left_whole = {clip.id: "it has masks, corrections or other changes" for clip in long if _is_changed(clip)}
    if options.get("alignment"):
        left_whole = dict.fromkeys((clip.id for clip in long), "--alignment gives the times of whole recordings")
    long = [clip for clip in long if clip.id not in left_whole]
    given = {clip.id: own_anchors(clip) for clip in long}
    untimed = [clip for clip in long if not given[clip.id]]
    heard, failures = _aligned(untimed, options) if untimed else ({}, {})
    recordings = {}
    for clip in long:
        anchors, words = given[clip.id] or heard[clip.id], len(clip.reference().split())
        pieces = pieces_of(anchors, words, clip.duration or 0.0, given=bool(given[clip.id]))
        if (placed := sum(piece.last - piece.first for piece in pieces)) > _LEAST_PLACED * words:
            recordings[clip.id] = CutRecording(
                clip, {f"{clip.id}-{at:04}": piece for at, piece in enumerate(pieces, 1)}
            )
        else:
            left_whole[clip.id] = failures.get(clip.id, f"only {placed} of its {words} words could be placed")
    for clip_id, why in left_whole.items():
        warn(f"{dataset.name}: the long recording {clip_id} stays whole: {why}")
    if not recordings:
        return Cut(dataset, [], left_whole)
    if taken := {clip.id for clip in dataset.clips} & {key for each in recordings.values() for key in each.pieces}:
        raise PerturbError(f"{dataset.name} has a clip {min(taken)!r} already, so a cut one cannot have that id")
    clips = [
        each for clip in dataset.clips for each in (recordings[clip.id].clips() if clip.id in recordings else [clip])
    ]
    cut = Cut(dataset.with_clips(clips), list(recordings.values()), left_whole)
    say(f"{dataset.name}: {cut.summary}")
    return cut


def _is_changed(clip: Clip) -> bool:
    return bool(clip.targets or clip.parent or clip.original_text is not None)
