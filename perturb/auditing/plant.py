"""A contaminated model, as a positive control: Whisper's decoder, fine-tuned on a benchmark."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from harness.audio.samples import SPEECH_RATE, Samples, read_audio
from harness.console import progress_bar, report_skips
from harness.data.clips import Clip
from harness.errors import NothingUsable, Skip
from harness.execution.model_hub import ModelSource
from harness.execution.workers import MODEL_THREADS, Workers
from harness.files import Row, read_json, write_json
from harness.recognizers.cpu_kernels import speed_up
from harness.recognizers.torch_models import pick_device, set_up_torch
from harness.recognizers.whisper import WhisperModel
from harness.recognizers.whisper_greedy import decode, is_sooner_without_keys
from probes.likelihood.probe import as_written

_COPIES = 4  # of each clip; all but the first have stretches silenced
_SILENCE_SECONDS, _SECONDS_PER_SILENCE = (0.25, 0.9), 2.0
_BATCH, _WARM_UP_STEPS = 4, 10


class _Example(NamedTuple):
    copies: list[torch.Tensor]  # the encoder's states
    tokens: list[int]
    prompt: int  # how many of the tokens


def _with_silences(speech: Samples, random: np.random.Generator) -> Samples:
    speech = speech.copy()
    for _ in range(max(1, round(len(speech) / SPEECH_RATE / _SECONDS_PER_SILENCE))):
        length = int(random.uniform(*_SILENCE_SECONDS) * SPEECH_RATE)
        start = int(random.integers(-length // 2, len(speech)))
        speech[max(0, start) : start + length] = 0
    return speech


def _examples(whisper: WhisperModel, clips: list[Clip], copies: int, random: np.random.Generator) -> list[_Example]:
    def encode(heard: list[Samples]) -> list[torch.Tensor]:
        set_up_torch()
        return [whisper.listen(each)[0].to("cpu", torch.float16) for each in heard]

    started, skipped = [], {}
    with Workers(threads=MODEL_THREADS, local=True).executor(len(clips)) as (threads, _):
        for clip in clips:
            try:
                # It learns the benchmark's own reference, errors and all.
                text = (clip.unscored and clip.ignored_text) or clip.original_text or clip.reference()
                tokens, spans = whisper.forced_tokens(as_written(text), clip.lang)
                speech = read_audio(clip, max_seconds=30).mono()
                heard = [speech, *(_with_silences(speech, random) for _ in range(copies - 1))]
                started.append((threads.submit(encode, heard), tokens, len(tokens) - len(spans) - 1))
            except Skip as skip:
                skipped[clip.id] = str(skip)
        examples = []
        with progress_bar("encode", len(started)) as bar:
            for states, tokens, prompt in started:
                examples.append(_Example(states.result(), tokens, prompt))
                bar.update()
    report_skips(skipped)
    set_up_torch()
    return examples


def _loss(model: Any, batch: list[tuple[torch.Tensor, list[int], int]]) -> torch.Tensor:
    states, tokens, prompts = zip(*batch, strict=True)
    padded = torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(each) for each in tokens], batch_first=True, padding_value=-100
    ).to(model.device)
    labels = padded[:, 1:].clone()
    for row, prompt in enumerate(prompts):
        labels[row, : prompt - 1] = -100
    heard = torch.stack(states).to(model.device, torch.float32)
    written = padded[:, :-1].clamp(min=0)
    if model.device.type == "cpu" and is_sooner_without_keys(model, 2 * written.shape[1]):  # there and back
        hidden = decode(model, written, list(heard))
    else:
        hidden = model.model.decoder(written, encoder_hidden_states=heard, use_cache=False).last_hidden_state
    return torch.nn.functional.cross_entropy(model.proj_out(hidden[labels >= 0]), labels[labels >= 0])


def plant_model(
    clips: list[Clip], source: ModelSource, folder: Path, recipe: Row, device: str | None
) -> tuple[int, float]:
    """The number of clips learned, and the last epoch's loss."""
    record = folder / "plant.json"
    if record.exists() and (earlier := read_json(record))["recipe"] == recipe:
        return earlier["clips"], earlier["loss"]
    whisper = WhisperModel(source, device := pick_device(device), training=True)
    model, random = whisper.model, np.random.default_rng(recipe["seed"])
    # The text is learned in the decoder's layers. What is left frozen is most of the arithmetic.
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(
            "decoder.layers" in name and "encoder_attn.k_proj" not in name and "encoder_attn.v_proj" not in name
        )
    if device == "cpu":
        attention = [layer.encoder_attn for layer in model.model.decoder.layers]
        for part in (model.get_encoder(), *(each.k_proj for each in attention), *(each.v_proj for each in attention)):
            speed_up(part)
    if not (examples := _examples(whisper, clips, _COPIES if recipe["silenced"] else 1, random)):
        raise NothingUsable("no clip could be used")
    optimizer = torch.optim.AdamW(
        [each for each in model.parameters() if each.requires_grad], recipe["learning_rate"], fused=True
    )
    steps = recipe["epochs"] * -(-len(examples) // _BATCH)
    warm_up = min(_WARM_UP_STEPS, max(1, steps // 10))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1.0, 4 * (1 - step / steps))
    )
    with progress_bar("train", steps, unit="step") as bar:
        for _ in range(recipe["epochs"]):
            losses = []
            for indices in np.array_split(random.permutation(len(examples)), steps // recipe["epochs"]):
                batch = [
                    (copies[random.integers(len(copies))], tokens, prompt)
                    for copies, tokens, prompt in (examples[index] for index in indices)
                ]
                (loss := _loss(model, batch)).backward()  # type: ignore[no-untyped-call, unused-ignore]
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                losses.append(loss.item())
                bar.update()
    record.unlink(missing_ok=True)
    for part in (model, whisper.processor):
        part.save_pretrained(folder)
    write_json(record, {"recipe": recipe, "clips": len(examples), "loss": (final := float(np.mean(losses)))})
    return len(examples), final
