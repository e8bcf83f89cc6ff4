"""Which of a system's hypotheses belongs to which clip."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import PurePath

from harness.console import count_reasons
from harness.data.clips import Clip
from harness.data.donors import without_donors
from harness.data.hypotheses import Hypothesis, System
from harness.data.readers.any_table import chunk_of
from harness.data.readers.records import audio_stem, id_from_audio
from harness.data.readers.transcripts.passage import segment_id
from harness.data.row_numbers import NOT_RUN, ROW_NUMBER, match_row_numbers
from harness.data.same_names import match_same_names, says_the_same
from harness.errors import PerturbError

MISSING = "no hypothesis"


@dataclass(frozen=True)
class Joined:
    """A system's raw text for each clip that has one, and the reason for each clip that does not."""

    system: System
    texts: dict[str, str]
    missing: dict[str, str]


def _key_by_file(clip: Clip, system: System) -> str | None:
    if audio_stem(clip.id) in system.hypotheses:
        return audio_stem(clip.id)
    if not clip.audio:
        return None
    folders, name = PurePath(clip.audio).parent.parts, id_from_audio(clip.audio, clip.offset)
    tails = ("/".join((*folders[depth:], name)) for depth in range(1, len(folders) + 1))
    key = next((tail for tail in tails if tail in system.hypotheses), None)
    # The text of a whole recording is not that of its first segment.
    return key if key and (clip.offset is None or system.hypotheses[key].offset is not None) else None


def _is_bare_name(key: str, clip: Clip, row: Hypothesis) -> bool:
    """281.wav for 4432298/281.wav may be of another call, which the row's reference would show."""
    if key == clip.id or "/" in key or row.reference is None:
        return False
    return PurePath(clip.id).parent.name not in ("", row.folder)


def _chunk_texts(clips: list[Clip], system: System) -> dict[str, tuple[tuple[str, int], str | None]]:
    """For the clips that are chunks of a long recording: that recording's key with the chunk's index, and its text."""
    if not system.chunks:
        return {}
    by_place = {(key, index): chunk for key, chunks in system.chunks.items() for index, chunk in chunks.items()}
    counts = Counter(chunk.id for chunk in by_place.values())
    by_id = {
        chunk.id: place
        for place, chunk in by_place.items()
        if counts[chunk.id] == 1 and chunk.id not in system.chunks and not ROW_NUMBER.fullmatch(chunk.id)
    }
    found = {}
    for clip in clips:
        own_place = None if clip.parent else chunk_of(clip.columns, clip.id)  # a variant only inherits it
        place = by_id.get(clip.id) or own_place
        if place is None and clip.audio and clip.offset is not None and clip.duration and not clip.parent:
            place = by_id.get(segment_id(audio_stem(clip.audio), clip.offset, clip.offset + clip.duration))
        if place is not None and place in by_place:
            found[clip.id] = (place, by_place[place].text)
    return found


def match_keys(clips: list[Clip], system: System) -> tuple[dict[str, str], dict[str, str]]:
    """By clip: its hypothesis's key, or why a likely one was refused. A file name or a row number is only a guess."""
    if system.is_joined:
        return {clip.id: clip.id for clip in clips if clip.id in system.hypotheses}, {}
    claims: dict[str, list[Clip]] = defaultdict(list)
    numbered = {
        key: row for key, row in system.hypotheses.items() if row.reference is not None and ROW_NUMBER.fullmatch(key)
    }
    named, refused, chunks = {}, {}, _chunk_texts(clips, system)
    for clip in clips:
        if clip.id in chunks:
            continue
        key = clip.id if clip.id in system.hypotheses else _key_by_file(clip, system)
        if key is None:
            continue
        row = system.hypotheses[key]
        if row.is_repeat or (_is_bare_name(key, clip, row) and not says_the_same(clip, row)):
            continue
        if key in numbered:
            named[clip.id] = key
        elif key != clip.id and ROW_NUMBER.fullmatch(key):
            refused[clip.id] = "its sample_N row has no reference to check"
        else:
            claims[key].append(clip)
    keys = {clip_id: f"{key}#{index}" for clip_id, ((key, index), text) in chunks.items() if text is not None}
    for key, rivals in claims.items():
        if len(rivals) > 1:
            refused |= {clip.id: "another clip has the same file name" for clip in rivals}
            folder = system.hypotheses[key].folder
            rivals = [clip for clip in rivals if clip.id == key] or [
                clip for clip in rivals if PurePath(clip.audio or "").parent.name == folder
            ]
        if len({(clip.audio, clip.offset, clip.audio_channel) for clip in rivals}) == 1:
            keys |= {clip.id: key for clip in rivals}
    if unjoined := [clip for clip in clips if clip.id not in keys and clip.id not in chunks and not clip.parent]:
        used = set(keys.values())
        keys |= match_same_names(unjoined, {key: row for key, row in system.hypotheses.items() if key not in used})
    if numbered and clips:
        found, reasons = match_row_numbers(clips, numbered, named)
        return found | keys, reasons | refused
    return keys, refused


def join(clips: list[Clip], system: System, *, allow_missing: bool = False, among: list[Clip] | None = None) -> Joined:
    """`among` is the whole dataset, if the clips are only a part of it."""
    keys, refused = match_keys(among or clips, system)
    texts, missing, chunks = {}, {}, _chunk_texts(clips, system)
    for clip in clips:
        if clip.id not in keys and clip.is_ignored:  # the leaderboard's files leave such clips out
            texts[clip.id] = ""
            continue
        if clip.id not in keys:
            missing[clip.id] = refused.get(clip.id, MISSING)
            continue
        hypothesis = Hypothesis(chunks[clip.id][1] or "") if clip.id in chunks else system.hypotheses[keys[clip.id]]
        if clip.audio_sha256 and hypothesis.audio_sha256 not in (None, clip.audio_sha256):
            raise PerturbError(
                f"{system.name} transcribed other audio for {clip.id!r} than the manifest has; transcribe it again"
            )
        texts[clip.id] = hypothesis.text if system.translates else without_donors(clip, hypothesis.text)
    if missing and (not texts or (not allow_missing and set(missing.values()) != {NOT_RUN})):
        reasons = "; ".join(f"{count}: {reason}" for reason, count in count_reasons(missing.values()).items())
        advice = "--allow-missing uses the rest" if texts else "is this the right file?"
        lacking = f"{len(missing)} of {len(clips)} clips, such as {next(iter(missing))!r}"
        raise PerturbError(f"{system.name} lacks {lacking} ({reasons}); {advice}")
    if system.doubt and texts and all(texts.get(clip.id, clip.text) == clip.text for clip in clips):
        raise PerturbError(f"the text of {system.name} is the reference itself; {system.doubt}")
    return Joined(system, texts, missing)


def unmatched_keys(clips: list[Clip], system: System) -> list[str]:
    """The hypotheses of no clip. Those of another variant, or in another dataset's file, are no surprise."""
    used = {*match_keys(clips, system)[0].values(), *(key for (key, _), _ in _chunk_texts(clips, system).values())}
    files = {system.hypotheses[key].file for key in used if key in system.hypotheses}
    variants = {_variant_of(clip.id) for clip in clips}
    return [
        key
        for key, hypothesis in system.hypotheses.items()
        if key not in used and hypothesis.file in files and _variant_of(key) in variants
    ]


def _variant_of(key: str) -> str:
    return key.partition("~")[2]
