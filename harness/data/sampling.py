"""Drawing a few clips from many."""

from collections import Counter
from collections.abc import Sequence

from harness.data.clips import Clip
from harness.files import seed_from


def _turns(clips: Sequence[Clip], *seed: int) -> dict[int, int]:
    """By index, in a random order: the clip's place among its speaker's."""
    taken: Counter[str | None] = Counter()
    turns = {}
    for index in sorted(range(len(clips)), key=lambda index: seed_from(clips[index].id, *seed)):
        turns[index] = taken[clips[index].speaker]
        taken[clips[index].speaker] += 1
    return turns


def in_turns(clips: Sequence[Clip]) -> list[Clip]:
    """One from each speaker in turn, since tests gain more from speakers than from clips."""
    turns = _turns(clips)
    return [clips[index] for index in sorted(turns, key=turns.__getitem__)]


def spread_over_speakers(clips: Sequence[Clip], most: int) -> list[Clip]:
    """The first of `in_turns`, in their own order."""
    if len(clips) <= most:
        return list(clips)
    chosen = {id(clip) for clip in in_turns(clips)[:most]}
    return [clip for clip in clips if id(clip) in chosen]


def in_proportion(clips: Sequence[Clip], seed: int) -> list[Clip]:
    """A random order whose every beginning has each speaker's share, so that its rates estimate those of all clips."""
    sizes, turns = Counter(clip.speaker for clip in clips), _turns(clips, seed)
    offsets = {speaker: seed_from(speaker, seed) % 1000 / 1000 for speaker in sizes}
    places = {
        index: (turn + offsets[clips[index].speaker]) / sizes[clips[index].speaker] for index, turn in turns.items()
    }
    return [clips[index] for index in sorted(places, key=places.__getitem__)]
