"""An audit's plan, and the time that it will take. Each model is timed here, on a few of the clips that it needs anyway."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from harness.console import say
from harness.data.clips import Clip
from harness.execution.loaded import unload_models
from harness.execution.store import Store
from harness.execution.workers import MODEL_THREADS, core_count
from harness.files import fingerprint
from harness.recognizers.native import NativeRecognizer
from harness.recognizers.protocol import Decoding, Recognizer
from harness.recognizers.transcription import transcribe_clips, untranscribed
from perturb.auditing.stages import Stages
from perturb.perturbations.protocol import Condition
from probes.membership.probe import REFERENCES
from probes.protocol import GENERIC_VOICES

_TIMED_CLIPS = 8
_SECONDS_TO_START, _SECONDS_TO_MASK = 15.0, 0.25  # for all the stages; for a clip, on one core
_SCORING = 0.15  # of the time to transcribe a clip, whose encoding is kept


class _Work(NamedTuple):
    """Of the first look."""

    real: list[Clip]
    gauged: list[Clip]  # by membership's fixed models
    variants: int  # that each model hears
    seconds: float  # to make them, on one core


def _first_look(stages: Stages) -> _Work:
    real, gauged, masked = dict[int, Clip](), list[Clip](), 0
    varied: dict[tuple[Condition, bool], set[str]] = {}  # probes that need no masks share their variants
    for benchmark in stages.benchmarks if stages.hears_all_clips else ():
        real |= {id(clip): clip for clip in benchmark.clips_with(benchmark.heard_ids)}
    for inquiry in stages.inquiries:
        probe = inquiry.probe
        clips = [clip for each, ids in inquiry.choose(stages.settings.seed).items() for clip in each.clips_with(ids)]
        if probe.needs_masks:
            masked += len(probe.clips_to_vary(clips))
        else:
            real |= {id(clip): clip for clip in clips}
        if probe.needs_control and inquiry.benchmarks[0].control_source:
            gauged += clips
        for condition in inquiry.conditions:
            # Any model writes some of a benchmark's spellings, and one voice then shows whether that means anything.
            if inquiry.listeners[condition.name] or (probe.coin_rate and condition.name == GENERIC_VOICES[1]):
                varied.setdefault((condition, probe.needs_masks), set()).update(inquiry.to_vary)
    spoken = {(condition, key) for (condition, _), keys in varied.items() for key in keys}
    seconds = masked * _SECONDS_TO_MASK + sum(condition.seconds_per_clip for condition, _ in spoken)
    return _Work(_audible(real.values()), _audible(gauged), masked + sum(map(len, varied.values())), seconds)


def _audible(clips: Iterable[Clip]) -> list[Clip]:
    return [replace(clip, id=str(index)) for index, clip in enumerate(clips) if clip.audio]  # two sides may share ids


def _seconds_to_hear(recognizer: Recognizer, clips: list[Clip], variants: int, jobs: int | None) -> float:
    new, cores = untranscribed(clips, recognizer, jobs), jobs or core_count()
    count = max(_TIMED_CLIPS, recognizer.batch_size * min(cores, _TIMED_CLIPS) // 8)
    if len(timed := new[:: max(1, len(new) // (count + 1))][: count + 1]) > 1:
        transcribe_clips([timed.pop()], recognizer, jobs)  # which starts the model
        began = time.perf_counter()
        transcribe_clips(timed, recognizer, jobs)
        each = (time.perf_counter() - began) / len(timed)
    else:
        earlier = transcribe_clips(clips[:count], recognizer, jobs)
        each = earlier.model_seconds / max(1, len(earlier.rows)) / min(cores, MODEL_THREADS)
    unload_models()
    return each * (len(new) + variants + _SCORING * len(clips))


def _listeners(stages: Stages, work: _Work) -> Iterator[tuple[Recognizer, list[Clip], int]]:
    """Each model that will run, with its real clips and the number of its variants."""
    named = [stages.recognizer(name) for name in stages.first_listeners]
    for name, recognizer in zip(stages.first_listeners, named, strict=True):
        yield recognizer, work.real, work.variants * (name in stages.settings.models)
    for source in REFERENCES if work.gauged else ():
        if all(each.identity != source.revision for each in named):
            yield NativeRecognizer(source, Decoding(), stages.options["device"]), work.gauged, 0


def _finished_key(stages: Stages, recognizer: Recognizer) -> str:
    data = [source.sha256 for each in stages.benchmarks for source in each.sources.values()]
    settings = stages.settings
    return fingerprint(data, settings.probes, settings.seed, settings.full, recognizer.identity, recognizer.settings())


def show_plan(stages: Stages) -> None:
    settings = stages.settings
    systems = [*settings.models, *(each.name for each in stages.imported)]
    say(f"Plan: {', '.join(settings.probes)} for {', '.join(systems)}")
    for benchmark in stages.benchmarks:
        control = benchmark.control_source
        against = f"{control.name}, {len(control.clips)} clips" if control else "no control"
        say(f"  {benchmark.name}: {len(benchmark.source.clips)} clips, against {against}")


def show_estimate(stages: Stages) -> list[str]:
    """Gives the keys for `note_finished`."""
    work, jobs = _first_look(stages), stages.options["jobs"]
    if not (listeners := list(_listeners(stages, work))) or not (work.real or work.variants):
        return []
    keys, seconds = [_finished_key(stages, each) for each, *_ in listeners], _SECONDS_TO_START
    with Store("work", "audit") as store:
        unfinished = [each for each, key in zip(listeners, keys, strict=True) if not store.get(key)]
    if len(unfinished) == len(listeners) and stages.settings.models:
        seconds += work.seconds / (jobs or core_count())
    seconds += sum(_seconds_to_hear(*each, jobs) for each in unfinished)
    rough = f"{round(seconds / 60)} min" if seconds >= 90 else f"{5 * round(seconds / 5)} s"
    more = "each reference error" if stages.settings.full else "a verdict that is still open, or a flag to explain"
    say(f"  about {len(work.real) + work.variants} clips per model: roughly {rough} here, and more for {more}")
    return keys


def note_finished(keys: list[str]) -> None:
    """So that the same audit is not again expected to take long."""
    with Store("work", "audit") as store:
        store.put((key, True) for key in keys)
