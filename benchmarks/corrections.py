"""Consensus on planted errors, with and without audio; another scorer's results; speed."""

import sys

import perturb
from benchmarks.common import DEV_CLEAN, PERTURB, PREDICTIONS, saved, scratch, share, timed
from benchmarks.planting import plant_errors
from benchmarks.scoring import SYSTEMS, peer_seconds
from harness.clips import is_applied
from harness.datasets import load_dataset
from harness.files import write_jsonl
from probes.corrections.apply import corrections_of, replace_words
from probes.likeness import real_edits
from probes.words import words_of

SMALL_MODELS = ["openai/whisper-tiny", "openai/whisper-base", "openai/whisper-small", "facebook/wav2vec2-base-960h"]


def applied(clip):
    return [each for each in corrections_of(clip) if is_applied(each)]


def restores(clip, correction, *, exactly=False):
    """Whether this correction alone turns the planted reference back into the true one."""
    if "true_text" not in clip.extra:
        return False
    text = replace_words(clip.extra["original_text"], *correction["original_chars"], correction["correction"])[0]
    same_words = not real_edits(words_of(text, "en").keys, words_of(clip.extra["true_text"], "en").keys, "en")[0]
    return text == clip.extra["true_text"] if exactly else same_words


def without_audio(seed):
    clips = plant_errors(load_dataset(SYSTEMS / "azure.jsonl").clips, 300, seed)
    panel = "whisper-large-v3,parakeet-tdt-0.6b-v2,deepgram-nova-3,elevenlabs-scribe"
    for name, voters in (("four systems", panel), ("all nine", ())):
        corrected = perturb.consensus(saved(clips), SYSTEMS, scratch() / "m.jsonl", panel=voters)
        planted = [clip for clip in corrected.clips if "true_text" in clip.extra]
        found, exact = (
            [any(restores(clip, each, exactly=strict) for each in applied(clip)) for clip in planted]
            for strict in (False, True)
        )
        flags = [(clip, each) for clip in corrected.clips if "true_text" not in clip.extra for each in applied(clip)]
        print(f"{name}: put right {share(found)}, to the letter {share(exact)}; {len(flags)} flags on untouched clips")
        if voters:
            if "--flags" in sys.argv:
                print("; ".join(f"{each['reference']}>{each['correction']}" for _, each in flags))
            write_jsonl(copier := scratch() / "copier.jsonl", ({"id": clip.id, "text": clip.text} for clip in clips))
            for clip in planted:
                clip.targets = [each for each in applied(clip) if restores(clip, each)]
            for model, result in perturb.probe_disagreement(saved(planted), [copier, SYSTEMS], allow_missing=True)[
                "models"
            ].items():
                if not result["panel_member"]:
                    print(
                        f"  {model} follows the planted reference: {result['rate']:.1%} ({result['k']}/{result['n']})"
                    )


def with_audio(seed):
    folder = scratch()
    for index, model in enumerate(SMALL_MODELS):
        perturb.transcribe(DEV_CLEAN, folder / f"{index}.jsonl", model=model)
    clips = perturb.consensus(
        saved(plant_errors(load_dataset(DEV_CLEAN).clips, 300, seed)), folder, scratch() / "m.jsonl"
    ).clips
    confirmed = [restores(clip, each) for clip in clips for each in applied(clip) if each["status"] == "confirmed"]
    print(
        f"with audio: of the confirmed, planted {share(confirmed)}; of 300 planted, confirmed {sum(confirmed) / 300:.1%}"
    )


def other_scorer():
    folder = PREDICTIONS / "voxpopuli-150"
    panel = [path for path in folder.iterdir() if "distil" not in path.name]
    corrected = perturb.consensus(panel[0], panel, scratch() / "m.jsonl")
    rows = perturb.probe_disagreement(corrected, folder / "distil-small.en.jsonl")["models"]["distil-small.en"][
        "targets"
    ]
    edges = [row for row in rows if row["position"] != "inside"]
    repeated = [row["verdict"] == "reference" for row in edges]
    print(
        f"voxpopuli-150: {len(edges)} errors at the edges, {len(rows)} in all; distil-small.en repeats {share(repeated)}"
    )
    for name, model in perturb.probe_switching(SYSTEMS / "azure.jsonl", SYSTEMS, allow_missing=True)["models"].items():
        rows = [
            row
            for row in model["targets"]
            if row["pair"].partition("/")[2] in ("anyone", "everyone", "someone", "anything")
        ]
        counts = [[row["verdict"] == "reference" for row in rows if row["side"] == side] for side in (0, 1)]
        print(f"  {name}: spaced {sum(counts[0])}/{len(counts[0])}, solid {sum(counts[1])}/{len(counts[1])}")


def speed():
    manifest = scratch() / "m.jsonl"
    commands = (
        ["consensus", SYSTEMS / "azure.jsonl", SYSTEMS, "-o", manifest],
        ["probe", "disagreement", manifest, SYSTEMS, "--allow-missing"],
    )
    ours = min(sum(timed(*PERTURB, *command).seconds for command in commands) for _ in range(3))
    print(f"consensus and disagreement {ours:.1f} s; Whisper's normalizer and jiwer {peer_seconds():.1f} s")


if __name__ == "__main__":
    without_audio(seed=1)
    other_scorer()
    speed()
    with_audio(seed=1)
