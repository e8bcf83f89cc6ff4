"""A small spoken benchmark, made on the spot."""

import random
from functools import partial
from itertools import product
from pathlib import Path

from harness.audio.samples import SPEECH_RATE, Audio, resample
from harness.data.clips import Clip
from harness.data.outputs import clips_of, own_folder
from harness.data.variants import Recipe, SavedClip, Variant, finish_folder, intact, save_clip
from harness.execution.runner import run
from harness.execution.workers import MODEL_THREADS, Workers
from perturb.perturbations.clone.piper import STOCK_VOICES, load_voice

_WHO = (
    "The baker, Our neighbour, The old captain, Her cousin, The librarian, A young farmer, The night porter, My teacher"
)
_DID = "counted, ordered, carried, painted, sold, borrowed, repaired, found"
_WHAT = "baskets, lanterns, wooden chairs, bicycles, blankets, kettles, ladders, umbrellas"
_WHERE = (
    "before the rain began, at the harbour market, behind the station, on the way home, during the long winter,"
    " near the village school, after the concert, in the empty barn"
)


def sentences(count: int, seed: int) -> list[str]:
    """No two alike but for their numbers, which nothing in the sentence gives away."""
    draw = random.Random(seed)
    frames = draw.sample(list(product(*(each.split(", ") for each in (_WHO, _DID, _WHAT, _WHERE)))), count)
    return [f"{who} {did} {draw.randint(13, 99)} {what} {where}." for who, did, what, where in frames]


def _speak(folder: Path, numbered: tuple[int, Clip]) -> list[SavedClip]:
    seed, clip = numbered
    piper = load_voice(STOCK_VOICES[seed % 2])
    speech = resample(piper.speak(clip.reference(), seed), piper.rate, SPEECH_RATE)
    return [save_clip(folder, clip, Audio(speech[:, None], SPEECH_RATE).quantized())]


def speak_benchmark(output: Path, texts: list[str]) -> Variant:
    """The clips name no speaker: each is drawn on its own, so clips are the independent unit here."""
    clips = {}
    for index, text in enumerate(texts):
        name, voice = f"{output.name}-{index:03}", STOCK_VOICES[index % 2].name
        clips[name] = index, Clip(name, text, language="en", source=output.name, synthetic=True, stock_voice=voice)
    with own_folder(output, clips_of("demo")) as folder:
        done = run(
            partial(_speak, folder),
            clips,
            returns=list[SavedClip],
            key=lambda item: (str(folder), item),
            label="speak",
            workers=Workers(threads=MODEL_THREADS),
            still_valid=partial(intact, folder),
        )
        return finish_folder(
            folder, [saved.row for (saved,) in done.values.values()], done.skipped, Recipe(command="demo")
        )
