"""Word times from elsewhere: a file, or an isolated engine such as WhisperX."""

import functools
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace
from praatio import textgrid
from rapidfuzz.distance import Indel, Levenshtein

from harness.audio.samples import SPEECH_RATE, Audio
from harness.data.clips import Clip
from harness.data.readers.channels import channel_index
from harness.data.readers.records import audio_stem
from harness.errors import PerturbError, Skip
from harness.execution.isolated import Engine, wav_files
from harness.files import Row, file_sha256, fingerprint, read_json, read_jsonl, read_lines
from harness.text.tokens import token_keys, tokenize
from perturb.alignment.result import Alignment, Rivals, Timed, in_order
from perturb.alignment.word_times import ctm_id, textgrid_stem

_SUFFIXES = (".ctm", ".textgrid", ".json", ".jsonl")
# Pauses and noises. <unk> is not among them: it holds the time of a word that the aligner's lexicon lacks.
_NOT_A_WORD = re.compile(r"sp|(?i:!?sil|(?!.unk.$)(<.*>|\[.*\]|\{.*\}|\+\+.*\+\+))")
_PRONUNCIATION = re.compile(r"(?<=\w)\(\d\)$")  # as in read(2)


class GivenWord(msgspec.Struct):
    word: str
    start: float
    end: float
    score: float | None = None
    channel: int | None = None


def _timed_words(rows: list[Row]) -> list[GivenWord]:
    """WhisperX gives no times for what it cannot spell, such as digits."""
    return msgspec.convert([row for row in rows if None not in (row.get("start"), row.get("end"))], list[GivenWord])


def _spoken(clip: Clip, words: list[GivenWord]) -> list[GivenWord]:
    written = set(clip.reference().split())
    return [word for word in words if not _NOT_A_WORD.fullmatch(word.word) or word.word in written]


def _evenly(start: float, end: float, score: float, readings: list[str]) -> list[Timed]:
    step = (end - start) / len(readings)
    return [Timed(start + at * step, start + (at + 1) * step, score, spoken) for at, spoken in enumerate(readings)]


def from_words(clip: Clip, words: list[GivenWord], duration: float) -> Alignment:
    """Other people's words laid onto the reference's tokens. Digits take the time of the words that spell them."""
    pieces: list[Timed] = []
    for word in _spoken(clip, words):
        if word.start < word.end and (keys := token_keys(word.word)):
            pieces += _evenly(
                word.start, word.end, 1.0 if word.score is None or math.isnan(word.score) else word.score, keys
            )
    if not pieces or pieces[-1].end > duration + 0.1:
        raise Skip("the given word times are missing, or end after the audio")
    tokens = tokenize(clip.reference())
    found: dict[int, Timed] = {}
    blocks = Levenshtein.opcodes([token.key for token in tokens], [each.spoken for each in pieces]).as_matching_blocks()
    i = j = 0
    for block in blocks:
        if i < block.a and j < block.b:
            spoken = " ".join(each.spoken for each in pieces[j : block.b])
            shares = _evenly(pieces[j].start, pieces[block.b - 1].end, pieces[j].score, [spoken] * (block.a - i))
            found.update(enumerate(shares, i))
        found.update(enumerate(pieces[block.b : block.b + block.size], block.a))
        i, j = block.a + block.size, block.b + block.size
    if 2 * sum(block.size for block in blocks) < len(tokens) - 2:
        raise Skip("the given word times are of another text")
    return Alignment(clip.reference(), tokens, in_order(found, len(tokens)), expected=[True] * len(tokens))


def _ctm(path: Path) -> dict[str, list[GivenWord]]:
    lines = []
    for number, line in enumerate(read_lines(path), start=1):
        if (cells := line.split()) and not line.startswith(";;") and cells[2:4] != ["*", "*"]:
            try:
                start, duration = float(cells[2]), float(cells[3])
                score = float(cells[5]) if len(cells) > 5 and cells[5] != "NA" else 1.0
                word = GivenWord(_PRONUNCIATION.sub("", cells[4]), start, round(start + duration, 6), score)
            except (IndexError, ValueError):
                expected = "recording, channel, start, duration and word"
                raise PerturbError(f"{path}, line {number}: expected {expected}") from None
            lines.append((cells[0], cells[1], word))
    labels = {label for _, label, _ in lines}
    channels = {label: channel_index(label, labels) for label in labels}
    recordings = defaultdict(list)
    for name, label, word in sorted(lines, key=lambda line: line[2].start):
        recordings[name].append(replace(word, channel=channels[label]))
    return recordings


def _own_channel(clip: Clip, words: list[GivenWord]) -> list[GivenWord]:
    """The words on the clip's channel. A clip that names none takes the channel, or the mix, that reads as it does."""
    channels = sorted({word.channel for word in words if word.channel is not None})
    if len(channels) < 2:
        return words
    if clip.audio_channel is not None:
        return [word for word in words if word.channel == clip.audio_channel]
    said, words = token_keys(clip.reference()), _spoken(clip, words)
    choices = [*([word for word in words if word.channel == channel] for channel in channels), words]
    distances = [Indel.distance(said, [key for word in each for key in token_keys(word.word)]) for each in choices]
    if distances[:-1].count(min(distances)) > 1:
        raise Skip("the given word times fit it on several channels, and it names none")
    return choices[distances.index(min(distances))]


def _textgrid(path: Path) -> list[GivenWord]:
    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
        tier = next((tier for tier in grid.tiers if "word" in tier.name.lower()), grid.tiers[0])
        return [GivenWord(label, start, end) for start, end, label in tier.entries]
    except Exception as error:  # praatio raises whatever its parser runs into
        raise PerturbError(f"{path}: not a TextGrid with a tier of words: {error}") from None


def _read_file(path: Path) -> dict[str, list[GivenWord]]:
    suffix = path.suffix.lower()
    if suffix == ".ctm":
        return _ctm(path)
    if suffix == ".textgrid":
        return {path.stem: _textgrid(path)}
    try:
        if suffix == ".jsonl":
            return {str(row["id"]): _timed_words(row["words"]) for _, row in read_jsonl(path)}
        document = read_json(path)
        rows = document.get("word_segments") or [word for segment in document["segments"] for word in segment["words"]]
        return {path.stem: _timed_words(rows)}
    except (KeyError, TypeError, AttributeError, msgspec.ValidationError):
        raise PerturbError(f"{path}: expected CTM, TextGrid, WhisperX's JSON, or the output of perturb align") from None


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in _SUFFIXES) if path.is_dir() else [path]


@functools.lru_cache(maxsize=2)
def _word_times(path: Path, sha256: str) -> dict[str, list[GivenWord]]:
    times: dict[str, list[GivenWord]] = {}
    for file in _files(path):
        for name, words in _read_file(file).items():
            # Each side of a call may have a file of its own.
            channels = {word.channel for word in words}
            others = [word for word in times.get(name, ()) if word.channel not in (None, *channels)]
            joins = others and None not in channels
            times[name] = sorted(others + words, key=lambda word: word.start) if joins else words
    return times


@dataclass(frozen=True)
class GivenTimes:
    path: Path
    sha256: str
    margin: float = 0.035
    threads: int = 0
    checks_text: bool = False

    @staticmethod
    def read(path: Path) -> "GivenTimes":
        given = GivenTimes(path.absolute(), fingerprint([(file.name, file_sha256(file)) for file in _files(path)]))
        if not _word_times(given.path, given.sha256):
            raise PerturbError(f"{path} holds no word times")
        return given

    def describe(self) -> Row:
        return {"name": "given", "file": self.path.name, "sha256": self.sha256}

    def align(self, audio: Audio, clip: Clip, rivals: Rivals) -> Alignment:
        times = _word_times(self.path, self.sha256)
        # Masks and channel effects move nothing in time, so the original's times hold for them.
        unmoved = clip.parent and not any(step.moves_time for step in clip.steps)
        for name in (clip.id, *([clip.root] if unmoved else ())):
            for spelled in (name, ctm_id(name), textgrid_stem(name)):
                if spelled in times:
                    return from_words(clip, _own_channel(clip, times[spelled]), audio.duration)
        if (recording := audio_stem(clip.audio or "")) not in times:
            raise Skip(f"no word times are given for it: {self.path.name}")
        offset = clip.offset or 0.0
        shifted = [
            replace(word, start=max(0.0, word.start - offset), end=min(audio.duration, word.end - offset))
            for word in times[recording]
            if (clip.audio_channel is None or word.channel in (None, clip.audio_channel))
            and 0 <= (word.start + word.end) / 2 - offset <= audio.duration
        ]
        return from_words(clip, _own_channel(clip, shifted), audio.duration)


@dataclass(frozen=True)
class EngineAligner:
    engine: Engine
    margin: float = 0.035
    threads: int = 2  # one clip is checked while the engine aligns the next
    checks_text: bool = False

    def describe(self) -> Row:
        return self.engine.describe()

    def align(self, audio: Audio, clip: Clip, rivals: Rivals) -> Alignment:
        with wav_files(Audio(audio.mono()[:, None], SPEECH_RATE)) as paths:
            text = " ".join(clip.reference().split())
            reply = self.engine.ask({"op": "align", "audio": paths[0], "text": text, "language": clip.lang})
        return from_words(clip, _timed_words(reply["words"]), audio.duration)
