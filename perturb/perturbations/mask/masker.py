"""Mask the targets of one clip."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from msgspec import structs

from harness.audio.samples import Audio, blocks
from harness.data.clips import Clip
from harness.data.steps import MaskStep
from harness.data.targets import Masked, Target
from harness.errors import Skip
from harness.files import seed_from
from harness.text.languages import language_for
from harness.text.numbers import readings
from harness.text.tokens import token_range, tokenize
from perturb.alignment.hmm import HmmAligner
from perturb.alignment.parts import Part, align_in_parts, joined, parts_of
from perturb.alignment.result import Aligner, Alignment, Rivals
from perturb.perturbations.mask.spans import Cut, SpanFinder, overlap
from perturb.perturbations.protocol import Change

_SHORTEST_REPEAT = 0.14  # seconds; less is a breath or a click
_RIVAL_VALUES = [*range(1, 21), *range(30, 101, 10), 1000]


def apply_mask(audio: Audio, step: MaskStep, donors: Sequence[Audio] = ()) -> Audio:
    samples = audio.samples.copy()
    noise = np.random.RandomState((step.seed or 0) % 2**32)  # this generator's stream never changes
    for start, end in step.frames:
        samples[start:end] = 0
        if step.fill == "noise":
            drawn = noise.standard_normal(samples[start:end].shape) * (step.level or 0)
            if not audio.mix_is_plain_mean:  # unrelated noise would hide that the channels are opposite
                drawn = drawn[:, :1] * audio.polarity
            samples[start:end] = np.clip(np.round(drawn * 32768), -32767, 32767) / 32768
    return Audio(samples, audio.rate)


def mask_clip(aligner: Aligner, audio: Audio, clip: Clip, targets: Sequence[Target], fill: str, seed: int) -> Change:
    checks_itself = isinstance(aligner, HmmAligner) or (aligner.checks_text and clip.lang != "en")
    heard, spans = _checked_spans(aligner if checks_itself else HmmAligner(), audio, clip, targets)
    if not checks_itself:  # another aligner's spans must pass the HMM's check, and grow to cover what it hears
        alignment = align_in_parts(aligner, audio, clip)
        spans = [
            _cover_both(alignment, aligner.margin, *both, audio.duration) for both in zip(spans, targets, strict=True)
        ]
    frames = [(audio.frame(span.start), audio.frame(span.end)) for span in spans]
    step = MaskStep("silence", frames)
    if fill == "noise":  # as loud as the rest of the clip, and so telling nothing of the word
        rest = apply_mask(audio, step).samples
        kept = max(rest.size - sum(end - start for start, end in frames) * rest.shape[1], rest.size // 10)
        level = max(float(np.sqrt(sum(np.square(block).sum() for block in blocks(rest)) / kept)), 1e-3)
        del rest
        step = MaskStep("noise", frames, seed_from(seed, clip.id), round(level, 6))
    removed = {index for target in targets for index in token_range(heard.tokens, *target.chars)}
    masks = []
    for target, span, (start, end) in zip(targets, spans, frames, strict=True):
        fields = structs.asdict(target)  # a clone's target was masked before, and has old values to replace
        fields.update(start=start / audio.rate, end=end / audio.rate, fill=fill, spoken=span.spoken)
        fields.update(score=round(span.score, 3), overlap=round(overlap(heard, span, removed), 3))
        fields.update(widened=list(dict.fromkeys(span.widened)))
        masks.append(Masked(**fields))
    return Change("mask", replace(clip, targets=[*clip.targets, *masks]), apply_mask(audio, step), [step])


@cache
def _number_words(language: str) -> list[str]:
    words = {word for value in _RIVAL_VALUES for word in readings(str(value), language)[0].split()}
    return sorted(words | set(language_for(language).scales))


def _checked_spans(
    aligner: Aligner, audio: Audio, clip: Clip, targets: Sequence[Target]
) -> tuple[Alignment, list[Cut]]:
    """Each part of a long recording is judged as a clip is, by its own speaker and its own noise."""
    parts = parts_of(aligner, audio, clip, [target.chars for target in targets])
    alignments: list[Alignment] = []
    spans: dict[int, Cut] = {}
    for part in parts:
        own = {at: target for at, target in enumerate(targets) if part.holds(target.chars)}
        if own:
            alignment, found = _spans_in(aligner, part, list(own.values()))
            spans.update(zip(own, found, strict=True))
        else:
            alignment = part.align(aligner)
        alignments.append(alignment if len(parts) == 1 else replace(alignment, again=None))  # which frees its scores
    ordered = [spans[at] for at in range(len(targets))]
    whole = joined(clip, parts, alignments).require_match()
    for part, alignment in zip(parts, alignments, strict=True):
        again = alignment.again or partial(part.listen_for, aligner)
        _refuse_repeats(again, alignment, [span.moved(-part.start) for span in ordered])
    return whole, ordered


def _spans_in(aligner: Aligner, part: Part, targets: Sequence[Target]) -> tuple[Alignment, list[Cut]]:
    """The spans' times count in the whole recording."""
    tokens = tokenize(part.clip.reference())
    ranges = [token_range(tokens, *(place - part.first for place in target.chars)) for target in targets]
    # Any number word may stand beside a number: the reference may have "1" for "one thousand six hundred".
    numbers = [tokens for tokens, target in zip(ranges, targets, strict=True) if target.kind == "number"]
    edges = [edge for tokens in numbers for edge in (tokens.start, tokens.stop)]
    rivals = dict.fromkeys(edges, _number_words(part.clip.lang)) if edges else {}
    alignment = aligner.align(part.audio, part.clip, rivals).require_match()
    finder = SpanFinder(part.audio, alignment, aligner.margin)
    spans = [finder.span(tokens, repr(target.text)) for tokens, target in zip(ranges, targets, strict=True)]
    return alignment, [span.moved(part.start) for span in spans]


def _refuse_repeats(again: Callable[[Rivals], Alignment], alignment: Alignment, spans: Sequence[Cut]) -> None:
    """Speech that the reference lacks may say a target again, as when a speaker restarts a sentence."""
    left = [time for time in alignment.unwritten if not any(s.start <= time.start and time.end <= s.end for s in spans)]
    if not (left := [time for time in left if time.end - time.start >= _SHORTEST_REPEAT]):
        return
    words = sorted({word for span in spans for word in span.spoken.split()})
    places = {
        index + 1 for time in left for index, word in enumerate(alignment.times) if abs(word.end - time.start) < 2
    }
    places |= {0}
    found = again(dict.fromkeys(places, words)).clear_rivals()
    # A rival may take a target's own sound, which is masked anyway.
    heard = " ".join(
        each.spoken for each in found if not any(s.start <= (each.start + each.end) / 2 <= s.end for s in spans)
    )
    for span in spans:
        if f" {span.spoken} " in f" {heard} ":
            raise Skip(f"the target may be spoken again where the reference lacks it: {span.spoken!r}")


def _cover_both(alignment: Alignment, margin: float, checked: Cut, target: Target, duration: float) -> Cut:
    words = [alignment.times[index] for index in token_range(alignment.tokens, *target.chars)]
    if not (words := [word for word in words if word.heard]):  # WhisperX may give digits no time
        return replace(checked, widened=(*checked.widened, "only the acoustic check placed it"))
    start, end = max(0.0, words[0].start - margin), min(duration, words[-1].end + margin)
    if min(end, checked.end) <= max(start, checked.start):
        raise Skip(f"the aligner and the acoustic check place the target differently: {target.text!r}")
    widened = ("the acoustic check heard more",) if checked.start < start or checked.end > end else ()
    start, end = min(start, checked.start), max(end, checked.end)
    return replace(checked, start=start, end=end, widened=(*checked.widened, *widened))
