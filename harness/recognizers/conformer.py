"""Parakeet's encoder on a CPU, without padding: the frames of several clips are the rows of one matrix."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from harness.audio.samples import Samples
from harness.recognizers.cpu_operators import agrees, example, linear
from harness.recognizers.kept_states import encode_once

_FEATURE_FRAMES = 6000  # a minute at a time fills the matrix products, and more only takes memory


def speed_up_conformer(encoder: Any, name: str) -> None:
    """`name` is one that only the same weights share."""
    one_layer = copy.copy(encoder)
    one_layer._modules = encoder._modules | {"layers": encoder.layers[:1]}
    mask = torch.arange(50) < torch.tensor([[50], [29]])
    features = example(2, 50, encoder.config.num_mel_bins) * mask[..., None]

    def frames(output: Any) -> torch.Tensor:
        return torch.as_tensor(output.last_hidden_state[output.attention_mask.bool()])

    fast, plain = partial(_forward, one_layer, None), one_layer.forward
    if agrees("the faster Conformer", lambda: frames(fast(features, mask)), lambda: frames(plain(features, mask))):
        encoder.forward = partial(_forward, encoder, name)


def _forward(
    encoder: Any, name: str | None, input_features: torch.Tensor, attention_mask: torch.Tensor | None = None, **_: Any
) -> Any:
    from transformers.models.parakeet.modeling_parakeet import ParakeetEncoderModelOutput

    def encode(clips: list[Samples]) -> list[Samples]:
        return [states.numpy() for group in _groups(clips) for states in _encode(encoder, group)]

    mask = torch.ones(input_features.shape[:2]) if attention_mask is None else attention_mask
    clips = [each[: int(heard.sum())].numpy() for each, heard in zip(input_features, mask, strict=True)]
    states = [torch.from_numpy(each) for each in (encode_once(lambda: name, clips, encode) if name else encode(clips))]
    return ParakeetEncoderModelOutput(
        last_hidden_state=pad_sequence(states, batch_first=True),
        attention_mask=pad_sequence([torch.ones(len(each), dtype=torch.int) for each in states], batch_first=True),
    )


def _groups(clips: list[Samples]) -> Iterator[list[torch.Tensor]]:
    group: list[torch.Tensor] = []
    for clip in clips:
        group.append(torch.from_numpy(clip))
        if sum(map(len, group)) >= _FEATURE_FRAMES:
            yield group
            group = []
    if group:
        yield group


def _encode(encoder: Any, clips: list[torch.Tensor]) -> list[torch.Tensor]:
    subsampled = [_subsample(encoder.subsampling, each) for each in clips]
    lengths = [len(each) for each in subsampled]
    frames = encoder.subsampling.linear(torch.cat(subsampled)) * encoder.input_scale
    distances = encoder.encode_positions(torch.empty(1, max(lengths)))[0]
    for layer in encoder.layers:
        frames.add_(layer.feed_forward1(layer.norm_feed_forward1(frames)), alpha=0.5)
        frames += _attend(layer.self_attn, layer.norm_self_att(frames), lengths, distances)
        frames += _convolve(layer.conv, layer.norm_conv(frames), lengths)
        frames.add_(layer.feed_forward2(layer.norm_feed_forward2(frames)), alpha=0.5)
        frames = layer.norm_out(frames)
    return list(frames.split(lengths))


def _subsample(module: Any, features: torch.Tensor) -> torch.Tensor:
    # oneDNN works with channels last, and would convert each layer's input and output.
    image = features[None, :, :, None].permute(0, 3, 1, 2)
    for layer in module.layers:
        image = image.relu_() if type(layer) is torch.nn.ReLU else layer(image)
    return image[0].transpose(0, 1).flatten(1)


def _attend(module: Any, frames: torch.Tensor, lengths: list[int], distances: torch.Tensor) -> torch.Tensor:
    """`distances` embed those from the longest clip's last frame to its first, and back."""

    def by_head(rows: torch.Tensor) -> torch.Tensor:
        return rows.view(len(rows), -1, module.head_dim).transpose(0, 1)

    relative, mixed = by_head(module.relative_k_proj(distances)) * module.scaling, []
    projected = (by_head(each(frames)).split(lengths, 1) for each in (module.q_proj, module.k_proj, module.v_proj))
    for length, query, key, value in zip(lengths, *projected, strict=True):
        by_distance = (query + module.bias_v[:, None]) @ relative.narrow(1, max(lengths) - length, 2 * length - 1).mT
        # Each frame's row starts one distance earlier than that of the frame before.
        bias = by_distance.as_strided(
            (len(query), length, length), (by_distance.stride(0), 2 * length - 2, 1), length - 1
        )
        found = functional.scaled_dot_product_attention(
            (query + module.bias_u[:, None])[None],
            key[None],
            value[None],
            bias.contiguous()[None],
            scale=module.scaling,
        )
        mixed.append(found[0].transpose(0, 1).flatten(1))
    output: torch.Tensor = module.o_proj(torch.cat(mixed))
    return output


def _convolve(module: Any, frames: torch.Tensor, lengths: list[int]) -> torch.Tensor:
    first, last = module.pointwise_conv1, module.pointwise_conv2
    gated = functional.glu(linear(frames, first.weight[..., 0], first.bias))
    convolved = torch.cat([module.depthwise_conv(clip.T[None])[0].T for clip in gated.split(lengths)])
    return linear(module.activation(module.norm(convolved)), last.weight[..., 0], last.bias)
