"""The float32 arithmetic that a model needs, and what the machine can do. Run alone, it prints the machine's GFLOPS."""

import time

import numpy as np
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from harness.recognizers.cpu_operators import linear


def encoder_gflop(model: str, durations: list[float]) -> float:
    """Of its matrix products and convolutions. The decoder adds a few percent, and is not counted."""
    config = transformers.AutoConfig.from_pretrained(model)
    with torch.device("meta"):
        encoder = transformers.AutoModel.from_config(
            getattr(config, "encoder_config", config), attn_implementation="eager", dtype=torch.float32
        ).eval()

    def count(seconds: float) -> int:
        if config.model_type == "whisper":
            module, shape = encoder.encoder, (config.num_mel_bins, 3000)
        elif config.model_type == "wav2vec2":
            module, shape = encoder, (round(16_000 * seconds),)
        else:
            module, shape = encoder, (round(100 * seconds), encoder.config.num_mel_bins)
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            module(torch.empty(1, *shape, device="meta"))
        # Parakeet's positions are the same for every clip.
        shared = (sum(own.values()) for name, own in counter.get_flop_counts().items() if "relative_k_proj" in name)
        return counter.get_total_flops() - sum(shared)

    lengths = [1, 8, 16, 30]
    return float(np.interp(durations, lengths, [count(each) for each in lengths]).sum() / 1e9)


def peak_gflops() -> float:
    """Large products on all cores for a second, by the faster of two libraries."""
    matrix, rates = torch.randn(2048, 2048), []
    for product in (linear, torch.nn.functional.linear):
        product(matrix, matrix)
        began, count = time.perf_counter(), 0
        while (seconds := time.perf_counter() - began) < 1:
            product(matrix, matrix)
            count += 1
        rates.append(count * 2 * 2048**3 / seconds / 1e9)
    return max(rates)


if __name__ == "__main__":
    print(peak_gflops())
