"""Run a recognizer over clips, through the cache of hypotheses."""

import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import msgspec

from harness.audio.samples import read_audio
from harness.console import with_reasons
from harness.data.clips import Clip
from harness.errors import Skip, TransientSkip
from harness.execution.runner import Done, run, run_batches
from harness.execution.store import Store
from harness.execution.workers import MODEL_THREADS, Workers
from harness.files import Row, file_state, fingerprint
from harness.notebooks import HoldsRows
from harness.recognizers.protocol import Recognizer, Utterance

_CACHE_FORMAT = 1
# A key of this format names only what differs from these.
_USUAL_DECODER = {"revision": 1, "transformers": "5.27.1"}
_ENGINE_EXCEPTION = re.compile(r"the engine refused it: \w*(Error|Exception): ")  # says nothing about the clip


@dataclass(frozen=True)
class Transcripts(HoldsRows):
    model: str
    rows: list[Row] = field(repr=False)
    skipped: dict[str, str] = field(repr=False)
    cache_hits: int
    audio_seconds: float
    model_seconds: float  # as first measured, for cached clips too

    def _table_rows(self) -> list[Row]:
        return self.rows

    def __str__(self) -> str:
        head = (
            f"{self.model}: {len(self.rows)} clips ({self.cache_hits} from the cache), {len(self.skipped)} skipped; "
            f"{self.audio_seconds:.0f} s of audio, {self.model_seconds:.0f} s of the model's time"
        )
        return with_reasons([head], self.skipped)


class AudioIdentity(msgspec.Struct):
    audio_sha256: str
    duration: float
    mix: str | None = None  # the hash of a mix that is not the channels' plain mean


class _Recognized(msgspec.Struct):
    text: str
    seconds: float


def _identify(clip: Clip) -> AudioIdentity:
    audio = read_audio(clip)
    mix = None if audio.mix_is_plain_mean else hashlib.sha256(audio.mono(audio.rate).data).hexdigest()
    return AudioIdentity(audio.sha256(), audio.duration, mix)


def identify_audio(clips: list[Clip], jobs: int | None) -> Done[str, AudioIdentity]:
    """An unchanged file is not decoded again."""
    return run(
        _identify,
        {clip.id: clip for clip in clips},
        returns=AudioIdentity,
        key=lambda clip: (clip.audio or clip, file_state(clip.audio), clip.offset, clip.duration, clip.audio_channel),
        label="hash audio",
        workers=Workers(jobs, threads=MODEL_THREADS),
    )


def _recognize(recognizer: Recognizer, batch: list[tuple[Clip, str, Row]]) -> list[_Recognized]:
    utterances = []
    for clip, sha256, window in batch:
        try:
            audio = read_audio(clip)
        except Skip as skip:  # it was readable a moment ago, and its hash must not be cached as unusable
            raise TransientSkip(str(skip)) from None
        if audio.sha256() != sha256:
            raise TransientSkip(f"the audio changed during the run: {clip.audio}")
        utterances.append(Utterance(audio.mono(), clip.lang, int(sha256[:8], 16), window.get("spans")))
    began = time.perf_counter()
    texts = recognizer.transcribe(utterances)
    return [_Recognized(text, (time.perf_counter() - began) / len(batch)) for text in texts]


def _cache_keys(
    clips: list[Clip], audio: Mapping[str, AudioIdentity], recognizer: Recognizer, windows: Mapping[str, Row]
) -> dict[str, str]:
    settings, identity = recognizer.settings(), recognizer.identity
    decoders = {language: recognizer.decoder(language) for language in {clip.lang for clip in clips}}

    def key(clip: Clip) -> str:
        unusual = {name: value for name, value in decoders[clip.lang].items() if value != _USUAL_DECODER.get(name)}
        unusual |= {"mix": mix} if (mix := audio[clip.id].mix) else {}
        spans, decoding = windows.get(clip.id, {}).get("spans", ()), {"language": clip.lang} | settings
        key = fingerprint(_CACHE_FORMAT, audio[clip.id].audio_sha256, identity, decoding, *spans)
        return fingerprint(key, unusual) if unusual else key

    return {clip.id: key(clip) for clip in clips}


def untranscribed(clips: list[Clip], recognizer: Recognizer, jobs: int | None) -> list[Clip]:
    """The readable clips that the cache has nothing for."""
    audio = identify_audio(clips, jobs).values
    readable = [clip for clip in clips if clip.id in audio]
    keys = _cache_keys(readable, audio, recognizer, {})
    with Store("hypotheses") as store:
        return [clip for clip in readable if store.get(keys[clip.id]) is None]


def transcribe_clips(
    clips: list[Clip], recognizer: Recognizer, jobs: int | None = None, windows: Mapping[str, Row] | None = None
) -> Transcripts:
    """`windows` holds the decoder to some `spans` of each clip."""
    windows = windows or {}
    settings = recognizer.settings()
    identified = identify_audio(clips, jobs)
    audio = identified.values
    readable = [clip for clip in clips if clip.id in audio]
    readable.sort(key=lambda clip: (clip.lang, -audio[clip.id].duration))  # like lengths finish a batch together
    keys = _cache_keys(readable, audio, recognizer, windows)
    recognized = run_batches(
        partial(_recognize, recognizer),
        {clip.id: (clip, audio[clip.id].audio_sha256, windows.get(clip.id, {})) for clip in readable},
        returns=_Recognized,
        key=lambda item: keys[item[0].id],
        label=f"transcribe with {recognizer.name}",
        workers=recognizer.workers(jobs),
        batch_size=recognizer.batch_size,
        store="hypotheses",
        model=recognizer.name,
        still_refused=lambda reason: not _ENGINE_EXCEPTION.match(reason),
        prepare=recognizer.prepare,
    )
    rows: list[Row] = [
        {
            "id": clip.id,
            "text": recognized.values[clip.id].text,
            "model": recognizer.name,
            "revision": recognizer.revision,
            "decoding": {"language": clip.lang} | settings,
            "audio_sha256": audio[clip.id].audio_sha256,
            "duration": audio[clip.id].duration,
            **({"attended": windows[clip.id]} if windows else {}),
        }
        for clip in clips
        if clip.id in recognized.values
    ]
    reasons = identified.skipped | recognized.skipped
    return Transcripts(
        model=recognizer.name,
        rows=rows,
        skipped={clip.id: reasons[clip.id] for clip in clips if clip.id in reasons},
        cache_hits=recognized.cached,
        audio_seconds=sum(row["duration"] for row in rows),
        model_seconds=sum(each.seconds for each in recognized.values.values()),
    )
