"""Loading transformers models."""

from contextlib import suppress
from functools import partial
from typing import Any

import torch
import transformers
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

from harness.errors import PerturbError, UsageError
from harness.execution.model_hub import ModelSource, loading
from harness.execution.process import keep_freed_memory, restore_later
from harness.execution.workers import cores_for_this_worker
from harness.recognizers.conformer import speed_up_conformer
from harness.recognizers.cpu_kernels import speed_up

_FOR_TRAINING_ONLY = ("masked_spec_embed", "num_batches_tracked")


def pick_device(device: str | None) -> str:
    if device and device.startswith("cuda") and not torch.cuda.is_available():
        raise UsageError("--device cuda was asked for, but PyTorch sees no GPU")
    if device not in (None, "cpu", "cuda", *visible_gpus()):
        raise UsageError(f"--device takes {', '.join(['cpu', 'cuda', *visible_gpus()])}, not {device!r}")
    return device or ("cuda" if torch.cuda.is_available() else "cpu")


def visible_devices(device: str | None) -> list[str]:
    return visible_gpus() if (chosen := pick_device(device)) == "cuda" else [chosen]


def visible_gpus() -> list[str]:
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def set_up_torch() -> None:
    """Before each use of a model: give the calling thread its share of the cores, and the libraries their settings."""
    _change_settings()
    restore_later("threads", partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(cores_for_this_worker())


def seed_sampling(seed: int) -> None:
    restore_later("GPU generators", partial(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all()))
    torch.manual_seed(seed)


def _change_settings() -> None:
    logging, cudnn = transformers.logging, torch.backends.cudnn
    restore_later("generator", partial(torch.set_rng_state, torch.get_rng_state()))  # wav2vec2 draws at every layer
    restore_later("logging", partial(logging.set_verbosity, logging.get_verbosity()))
    logging.set_verbosity_error()
    if logging.is_progress_bar_enabled():  # this switch moves the Hub's too
        restore_later("Hub's bars", disable_progress_bars if are_progress_bars_disabled() else enable_progress_bars)
        restore_later("bars", logging.enable_progress_bar)
        logging.disable_progress_bar()
    with suppress(RuntimeError):  # the caller has chosen with `fp32_precision`, which hides this flag
        restore_later("TF32", partial(setattr, cudnn, "allow_tf32", cudnn.allow_tf32))
        cudnn.allow_tf32 = False  # else a GPU's convolutions keep only ten bits


def load_processor(source: ModelSource, kind: str = "AutoProcessor") -> Any:
    with loading(source.name):
        return getattr(transformers, kind).from_pretrained(**source.arguments())


def load_model(
    source: ModelSource, kind: str, device: str, precision: str = "float32", *, training: bool = False
) -> Any:
    _change_settings()
    keep_freed_memory()
    with loading(source.name):
        model, found = getattr(transformers, kind).from_pretrained(
            **source.arguments(), dtype=precision, output_loading_info=True
        )
    # transformers would go on with random numbers in their place.
    if missing := sorted(name for name in found["missing_keys"] if not name.endswith(_FOR_TRAINING_ONLY)):
        raise PerturbError(f"{source.name} lacks {len(missing)} of its model's weights, such as {missing[0]}")
    model = model.to(device).eval()
    if not training:
        model.requires_grad_(False)
        if device == "cpu" and precision == "float32":
            speed_up(model)
            for encoder in (each for each in model.modules() if type(each).__name__ == "ParakeetEncoder"):
                speed_up_conformer(encoder, source.revision)
    return model
