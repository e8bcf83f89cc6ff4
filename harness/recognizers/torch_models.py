"""Loading transformers models."""

from typing import Any

import torch
import transformers

from harness.errors import UsageError
from harness.hub import ModelSource, loading
from harness.recognizers.cpu_kernels import keep_freed_memory, speed_up
from harness.workers import cores_for_this_worker


def pick_device(device: str | None) -> str:
    if device and device.startswith("cuda") and not torch.cuda.is_available():
        raise UsageError("--device cuda was asked for, but PyTorch sees no GPU")
    return device or ("cuda" if torch.cuda.is_available() else "cpu")


def visible_devices(device: str | None) -> list[str]:
    chosen = pick_device(device)
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] if chosen == "cuda" else [chosen]


def share_cores() -> None:
    """Give the calling thread its share of the cores."""
    torch.set_num_threads(cores_for_this_worker())


def load_processor(source: ModelSource, kind: str = "AutoProcessor") -> Any:
    with loading(source.name):
        return getattr(transformers, kind).from_pretrained(**source.arguments())


def load_model(
    source: ModelSource, kind: str, device: str, precision: str = "float32", *, training: bool = False
) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_freed_memory()
    with loading(source.name):
        model = getattr(transformers, kind).from_pretrained(**source.arguments(), dtype=precision)
    model = model.to(device).eval()
    if not training:
        model.requires_grad_(False)
        if device == "cpu" and precision == "float32":
            speed_up(model)
    return model
