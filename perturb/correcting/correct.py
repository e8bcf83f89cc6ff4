"""From a dataset and a panel, or from references that people corrected, to a corrected manifest."""

import re
from dataclasses import dataclass, field, replace

import msgspec

from harness.console import say, warn
from harness.data.clips import Clip
from harness.data.datasets import Dataset, load_dataset
from harness.data.hypotheses import Hypothesis, System, find_system
from harness.data.joining import join, match_keys
from harness.data.targets import Correction
from harness.errors import PerturbError, UsageError
from harness.files import StrPath
from harness.spreading import spread
from harness.text.tokens import token_keys
from perturb.correcting.confirm import confirm_by_audio
from perturb.correcting.panel import best_panel, phoneme_error_rates
from perturb.options import Aligning
from probes.disagreement.consensus import as_recorded, given_corrections, propose_corrections
from probes.disagreement.corrections import CONFIRMED, all_corrections, apply_corrections
from probes.disagreement.voting import LEAST_VOTERS, Rule, doubt_about, find_followers


class PanelSummary(msgspec.Struct, omit_defaults=True):
    panel: list[str]
    followers: tuple[str, ...]
    phoneme_error_rates: dict[str, float] = {}


def _plain(dataset: Dataset) -> list[Clip]:
    if any(clip.masks or clip.own_chars or clip.context is not None for clip in dataset.clips if clip.parent):
        raise UsageError("correct the references first, then mask, trim or splice the corrected manifest")
    return dataset.clips


@dataclass
class GivenReferences(System):
    clips: dict[str, Clip] = field(default_factory=dict, repr=False)


def given_references(path: StrPath) -> GivenReferences:
    clips = {clip.id: clip for clip in load_dataset(path, guess_language=True).clips if clip.text is not None}
    texts = {key: Hypothesis(clip.reference(), reference=clip.original_text) for key, clip in clips.items()}
    return GivenReferences(str(path), hypotheses=texts, clips=clips)


def _as_given(clip: Clip, given: Clip) -> Clip:
    """What `consensus` wrote keeps its status and votes. Only what people changed counts as confirmed."""
    if given.original_text is None:
        return apply_corrections(clip, given_corrections(clip, given.reference()))
    if given.original_text != clip.benchmark_text:
        raise PerturbError(f"the corrections of {clip.id!r} were made for another reference than the data has")
    if given.panel_rule:
        clip = replace(
            clip,
            panel_rule=given.panel_rule,
            panel_followers=given.panel_followers,
            panel_doubtful=given.panel_doubtful,
        )
    unedited = apply_corrections(clip, all_corrections(given))
    if unedited.text == given.text:
        return unedited
    recorded = [each for each in given.corrections if each.is_applied]
    return apply_corrections(clip, as_recorded(clip, given_corrections(clip, given.reference()), recorded))


def correct_as_given(dataset: Dataset, given: GivenReferences) -> list[Clip]:
    texts, keys = join(_plain(dataset), given, allow_missing=True).texts, match_keys(dataset.clips, given)[0]
    if len(texts) < len(dataset.clips):
        say(f"{len(dataset.clips) - len(texts)} clips have no corrected reference, and stay as they are")
    clips = [
        _as_given(clip, given.clips[keys[clip.id]]) if clip.id in texts and clip.text is not None else clip
        for clip in dataset.clips
    ]
    if alike := sum(token_keys(clip.text or "") != token_keys(texts.get(clip.id, clip.text or "")) for clip in clips):
        say(f"in {alike} clips, some of what was corrected is spelling or sounds nearly the same, and stays as it was")
    return clips


def family_of(model: str) -> str:
    """From the name alone: "whisper" for openai/whisper-base and distil-small.en."""
    name = model.lower().rpartition("/")[2]
    return "whisper" if re.search("whisper|^distil-(small|medium|large)", name) else re.split(r"[^a-z]", name)[0]


def _members(names: list[str], systems: list[System]) -> list[System]:
    found = {name: find_system(name, systems) for name in names}
    if unknown := [name for name, system in found.items() if system is None]:
        listed = ", ".join(system.name for system in systems)
        raise UsageError(f"--panel names {unknown[0]!r}, but the hypotheses are of: {listed}")
    members = [*filter(None, found.values())] or systems
    if len({member.model.partition(" [")[0] for member in members}) < max(len(members), LEAST_VOTERS):
        listed = ", ".join(member.name for member in members)
        raise UsageError(f"a panel needs at least {LEAST_VOTERS} models, each once; it has {listed}")
    if any(member.translates for member in members):
        raise PerturbError("a translation cannot vote on a transcript")
    if len(families := {family_of(member.model) for member in members}) == 1:
        warn(f"the panel is all of one family ({families.pop()}), and may share its mishearings")
    return members


def correct_by_panel(
    dataset: Dataset,
    systems: list[System],
    panel: list[str],
    *,
    majority: bool,
    phoneme_model: str | None,
    options: Aligning,
    followers: tuple[str, ...] | None = None,
) -> tuple[list[Clip], PanelSummary]:
    """`followers` are found here, unless they are known from the benchmark that this dataset is the control of."""
    clips, rates = _plain(dataset), {}
    if panel == ["auto"]:
        candidates = [join(clips, system, allow_missing=True) for system in systems]
        rates = phoneme_error_rates(clips, candidates, phoneme_model, options)
        panel, ranked = best_panel(rates), sorted(rates, key=rates.__getitem__)
        say("phoneme error rates: " + ", ".join(f"{name} {rates[name]:.1%}" for name in ranked))
    members = _members(panel, systems)
    joined = [join(clips, member, allow_missing=True) for member in members]  # a member that lacks a clip abstains
    for each in joined:
        if each.missing:
            warn(f"{each.system.name} lacks {len(each.missing)} clips, and does not vote on them")

    def propose(clip: Clip) -> list[Correction]:
        return propose_corrections(clip, {each.system.model: each.texts.get(clip.id) for each in joined})

    worded = [clip for clip in clips if (clip.text or "").strip()]  # an empty reference is a missing one
    proposed = spread(propose, worded, lambda clip: len(clip.reference()), "compare", options.get("jobs"))
    voted = list(map(apply_corrections, worded, proposed))
    if any(clip.audio for clip in voted):
        voted = confirm_by_audio(voted, options)
    followers, doubtful = _followers(voted) if followers is None else (followers, ())
    rule = Rule(majority, followers)
    if doubtful:
        warn(doubt_about(doubtful))
    decided = {}
    for clip in voted:
        ruled = replace(
            clip, panel_rule="majority" if majority else "unanimous", panel_followers=followers, panel_doubtful=doubtful
        )
        decided[clip.id] = apply_corrections(ruled, [*filter(None, map(rule.decide, all_corrections(clip)))])
    summary = PanelSummary([member.model for member in members], rule.followers, rates)
    return [decided.get(clip.id, clip) for clip in clips], summary


def _followers(clips: list[Clip]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those who lose their vote, and those who might if there were more to tell by."""
    proposals = [each for clip in clips for each in all_corrections(clip)]
    if any(each.checked_by for each in proposals):  # the audio tells copying from better hearing
        return find_followers([each.votes or {} for each in proposals if each.status == CONFIRMED], least_jury=2), ()
    ballots = [each.votes or {} for each in proposals]
    followers = find_followers(ballots, least_jury=LEAST_VOTERS)
    return followers, tuple(name for name in find_followers(ballots, least_jury=2) if name not in followers)
