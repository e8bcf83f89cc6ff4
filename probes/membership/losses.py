"""A model's loss on each clip's reference, written as that model writes."""

from functools import partial
from itertools import pairwise
from math import isfinite

import msgspec

from harness.audio.samples import read_audio
from harness.data.clips import Clip
from harness.errors import Skip
from harness.execution.loaded import unload_models
from harness.execution.runner import Done, run
from harness.limits import LONGEST_SCORED_CLIP
from harness.recognizers.kept_states import keeping_states
from harness.recognizers.native import NativeRecognizer
from harness.recognizers.transcription import transcribe_clips
from harness.text.language_codes import SCORED_BY_CHARACTER
from harness.text.normalize import normalize
from harness.text.tokens import matching_places, tokenize


class Scored(msgspec.Struct):
    transcript: str
    loss: float  # in nats


def in_style_of(transcript: str, reference: str, language: str) -> str:
    """The transcript, with the reference's words wherever it has others.

    Capitals, punctuation and digits stay the model's own, or a corpus's conventions would make up most of the loss.
    """
    written, true = tokenize(transcript), tokenize(reference)
    anchors = matching_places([each.key for each in written], [each.key for each in true])
    space, text = "" if language in SCORED_BY_CHARACTER else " ", transcript
    for (a, b), (next_a, next_b) in reversed([*pairwise([(-1, -1), *anchors, (len(written), len(true))])]):
        wrong, words = written[a + 1 : next_a], space.join(each.key for each in true[b + 1 : next_b])
        after = written[a].end if a >= 0 else 0
        start, end = (wrong[0].start, wrong[-1].end) if wrong else (after, after)
        old = transcript[start:end]
        if old == words or (
            old and words and len({normalize(each, language).replace(" ", "") for each in (old, words)}) == 1
        ):
            continue
        words = words.upper() if transcript.isupper() else words.capitalize() if old[:1].isupper() else words
        if not words:
            start = after
        elif not wrong:
            words = f"{space}{words}" if a >= 0 else f"{words}{space}"
        text = text[:start] + words + text[end:]
    return " ".join(text.split())


def _score(recognizer: NativeRecognizer, item: tuple[Clip, str, str]) -> Scored:
    (clip, transcript, _), model = item, recognizer.ready()
    heard = model.listen(read_audio(clip, max_seconds=LONGEST_SCORED_CLIP).mono())
    loss = -model.log_probability(heard, in_style_of(transcript, clip.benchmark_text or "", clip.lang), clip.lang)
    if not isfinite(loss):
        raise Skip("the model cannot write the reference in the time that the clip takes")
    return Scored(transcript, max(0.0, loss))


@keeping_states()
def score_references(recognizer: NativeRecognizer, clips: list[Clip], jobs: int | None) -> Done[str, Scored]:
    transcripts, by_id = transcribe_clips(clips, recognizer, jobs), {clip.id: clip for clip in clips}
    done = run(
        partial(_score, recognizer),
        {row["id"]: (by_id[row["id"]], row["text"], row["audio_sha256"]) for row in transcripts.rows},
        returns=Scored,
        key=lambda item: (recognizer.identity, recognizer.precision, item[0].benchmark_text, item[0].lang, *item[1:]),
        label=f"score with {recognizer.name}",
        workers=recognizer.workers(jobs),
        prepare=recognizer.prepare,
    )
    unload_models()
    done.skipped |= transcripts.skipped
    return done
