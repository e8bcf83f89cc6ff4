"""An audit's corrected references. A benchmark and its control are corrected in the same way, or never compared."""

from harness.console import say
from harness.data.datasets import load_dataset
from harness.data.hypotheses import find_system
from harness.data.joining import match_keys
from perturb.auditing.inquiries import Benchmark
from perturb.auditing.stages import Stages
from perturb.auditing.voters import choose_voters
from perturb.correcting.correct import correct_as_given, correct_by_panel
from probes.disagreement.voting import LEAST_VOTERS


def correct_references(stages: Stages, benchmark: Benchmark) -> None:
    """Writes the corrected clips over each side's manifest; their ids and audio stay."""
    settings, panel = stages.settings, stages.settings.panel
    inputs = {side: stages.inputs(manifest, panel=True) for side, manifest in benchmark.heard.items()}
    on_both = set.intersection(*({system.model for system in each.systems} for each in inputs.values()))
    by_panel, followers = set(), None
    for side, own in inputs.items():
        name, dataset, systems = benchmark.sources[side].name, load_dataset(benchmark.sides[side]), own.systems
        systems = sorted(systems, key=lambda system: system.model)  # so that the order of the files decides nothing
        if len(on_both) >= LEAST_VOTERS and panel in ([], ["auto"]):
            systems = [system for system in systems if system.model in on_both]
        if given := next((each for each in stages.corrected if match_keys(dataset.clips, each)[0]), None):
            clips = correct_as_given(dataset, given)
        elif any(clip.original_text is not None for clip in dataset.clips):
            clips = dataset.clips
        elif len(systems) >= LEAST_VOTERS and all(voter == "auto" or find_system(voter, systems) for voter in panel):
            say(f"== consensus on {name}")
            clips, details = correct_by_panel(
                own.dataset,
                systems,
                panel or choose_voters(own.dataset.clips, systems),
                majority=settings.majority,
                phoneme_model=None,
                options=stages.options,
                followers=followers,
            )
            panel, followers = details.panel, details.followers  # the control gets the benchmark's voters
            benchmark.voted = True
        else:
            stages.lacks(
                f"disagreement on {name}",
                f"too few of the panel's systems have transcribed it ({len(systems)})",
                "three models beside the one to judge, through --model, --hyps or --panel; or --corrected",
            )
            continue
        corrected = {clip.id: clip for clip in clips}
        benchmark.clips[side] = [corrected.get(clip.id, clip) for clip in benchmark.clips[side]]
        by_panel.add(any(clip.panel_rule for clip in clips))
    benchmark.write_sides()
    if len(by_panel) > 1:
        stages.lacks(
            f"the contrast of disagreement on {benchmark.name} with its control",
            "people corrected one and a panel the other, and a panel finds only the errors that models can hear",
            "--corrected for both, or for neither",
        )
