"""The detector on real models whose training data is known or presumed, and on models trained for one pass.

`python -m benchmarks.real_models PART...` runs some of the parts. Each audit prints rows of the docs' table.
"""

import random
import sys
from functools import cache

import numpy as np

import perturb
from benchmarks.common import SPEECH, saved, scratch
from harness.data.datasets import load_dataset
from harness.data.sampling import spread_over_speakers

TINY, BASE, SMALL = (f"openai/whisper-{size}" for size in ("tiny", "base", "small"))
WAV2VEC2, PARAKEET = "facebook/wav2vec2-base-960h", "nvidia/parakeet-tdt-0.6b-v3"
ONE_PASS = {"epochs": 1, "learning_rate": 1e-4, "unsilenced": True}


@cache
def clips_of(folder):
    return [clip for clip in load_dataset(SPEECH / folder).timed_clips if clip.duration <= 30]


TRAIN, DEV = clips_of("LibriSpeech/train-clean-5"), spread_over_speakers(clips_of("LibriSpeech/dev-clean"), 300)
OTHER_CORPORA = {
    "Common Voice": clips_of("commonvoice/en"),
    "FLEURS": [clip for clip in clips_of("fleurs") if "-en-" in clip.id],
}


def parted(clips, seed, *sizes):
    """Groups of so many speakers."""
    speakers = random.Random(seed).sample(sorted({clip.speaker for clip in clips}), sum(sizes))
    return [[clip for clip in clips if clip.speaker in group] for group in np.split(speakers, np.cumsum(sizes)[:-1])]


def cell(test):
    if test["p"] is None:
        return "not tested"
    if test["standard_error"]:
        return f"{1 - np.exp(-test['difference']):.0%} lower, p {test['p_holm']:.1g}"
    return "{}/{} against {}/{}".format(test["k"][0], test["n"][0], test["k"][1], test["n"][1])


def audited(case, benchmark, control, models, probes="membership"):
    fresh = saved(control) if control else ()
    report = perturb.audit(saved(benchmark), scratch(), model=models, fresh=fresh, probes=probes)
    for name, model in report["models"].items():
        tests = [each for each in model["contrasts"] if each["n"]]
        cells = "; ".join(f"{each['probe']}, {each['about']}, {each['control']}: {cell(each)}" for each in tests)
        label = name if name in (TINY, BASE, SMALL, WAV2VEC2, PARAKEET) else "fine-tuned"
        print(f"| {label} | {case} | {cells} | {model['verdict']} {' '.join(model['findings'])} |", flush=True)
    return report


def titles(models=(PARAKEET, TINY, BASE)):
    for name in models:  # together, they would be each other's peers
        model = audited("titles", clips_of("titles"), None, [name], "switching,voices")["models"][name]
        (cells,) = model["probes"]["switching"]["conditions"].values()
        print(name, {condition: "{k}/{n}".format(**each["one_way"]["titles"]) for condition, each in cells.items()})


def trained():
    audited("train-clean-5 against dev-clean", TRAIN, DEV, [WAV2VEC2, TINY, BASE])


def larger(model):
    """Fewer clips, since these are slow."""
    dev = spread_over_speakers(DEV, 60)
    audited("42 of train-clean-5 against 60 of dev-clean", spread_over_speakers(TRAIN, 42), dev, [model])
    audited("dev-clean against dev-clean", *parted(dev, 0, 10, 10), [model])
    return dev


def honest(models=(WAV2VEC2, TINY, BASE), dev=DEV):
    for name, control in OTHER_CORPORA.items():
        audited(f"dev-clean against {name}", dev, control, models)


def one_pass(seeds=range(5)):
    for seed in seeds:
        seen, unseen, others = parted(DEV, seed, 7, 7, 6)
        model = perturb.plant(saved(seen[:100]), scratch(), seed=seed, **ONE_PASS)
        audited(f"seed {seed}, its 100 clips", seen[:100], unseen, [model])
        audited(f"seed {seed}, other speakers", others, unseen, [model])


def a_fifth(seeds=range(1)):
    for seed in seeds:
        seen, unseen, others = parted(DEV, seed, 7, 7, 6)
        rest = [*others, *TRAIN, *clips_of("speechocean"), *clips_of("commonvoice/en"), *clips_of("ljspeech")]
        model = perturb.plant(
            saved([*seen[:100], *rest, *clips_of("phone-prompts")][:500]), scratch(), seed=seed, **ONE_PASS
        )
        audited(f"seed {seed}, 100 of its 500 clips", seen[:100], unseen, [model])


PARTS = {
    "trained": trained,
    "honest": honest,
    "one_pass": one_pass,
    "a_fifth": a_fifth,
    "titles": titles,
    "small": lambda: larger(SMALL),
    "parakeet": lambda: honest([PARAKEET], larger(PARAKEET)),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
