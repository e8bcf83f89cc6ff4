"""Faster float32 layers for a model on a CPU. They do the same sums in another order, on the model's own weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from harness.recognizers.cpu_operators import agrees, example, linear, prefers_onednn, self_attention

Layer = Callable[[torch.Tensor], torch.Tensor]

_WINDOWS = 1024  # at a time, so that their copy stays in the cache
_GROUP_NORM_LAYERS = ("Wav2Vec2GroupNormConvLayer", "HubertGroupNormConvLayer")
_PLAIN_ATTENTION = ("WhisperAttention", "Wav2Vec2Attention", "HubertAttention")  # with no biases or windows
# By module: a layer, and the activation that follows it at once.
_ACTIVATED = {
    "WhisperEncoderLayer": ("fc1", "activation_fn"),
    **{f"{family}FeedForward": ("intermediate_dense", "intermediate_act_fn") for family in ("Wav2Vec2", "Hubert")},
    **{f"{family}NoLayerNormConvLayer": ("conv", "activation") for family in ("Wav2Vec2", "Hubert")},
}


def speed_up(model: Any) -> None:
    """For weights that no longer change."""
    tried: dict[type, bool] = {}

    def replace(module: Any, forward: Callable[..., Any], shape: tuple[int, ...]) -> None:
        """A forward pass that reaches into the library's module is first checked against it."""
        if (kind := type(module)) not in tried:
            first, input = lambda output: output[0] if isinstance(output, tuple) else output, example(*shape)
            fast, plain = (lambda: first(forward(module, input))), (lambda: first(module(input)))
            tried[kind] = agrees(f"the faster {kind.__name__}", fast, plain)
        if tried[kind]:
            module.forward = partial(forward, module)

    with_gelu = _take_over_gelus(model) if prefers_onednn() else set()
    for module in model.modules():
        if torch.nn.utils.parametrize.is_parametrized(module, "weight"):  # else worked out again at each call
            torch.nn.utils.parametrize.remove_parametrizations(module, "weight")
        name, gelu = type(module).__name__, module in with_gelu
        if name in _PLAIN_ATTENTION and not getattr(module, "is_decoder", False):
            replace(module, _attend, (1, 9, module.q_proj.in_features))
        elif not prefers_onednn():
            continue
        elif type(module) is torch.nn.Linear:
            module.forward = partial(linear, weight=module.weight, bias=module.bias, gelu=gelu)
        elif _is_convolution(module):
            module.forward = _by_windows(module, gelu) if _is_dense(module) else _channels_last(module)
        elif name in _GROUP_NORM_LAYERS and _is_gelu(getattr(module, "activation", None)):
            replace(module, _convolve_and_norm, (1, 1, 400))


def _is_gelu(module: Any) -> bool:
    return type(module).__name__ == "GELUActivation"


def _is_convolution(module: Any) -> bool:
    return type(module) is torch.nn.Conv1d and module.padding_mode == "zeros" and not isinstance(module.padding, str)


def _is_dense(convolution: Any) -> bool:
    return bool(convolution.groups == convolution.dilation[0] == 1)


def _take_over_gelus(model: Any) -> set[Any]:
    """Removes activations, and gives the layers that must apply them. That saves a pass over the largest tensors."""
    layers = set()
    for module in list(model.modules()):
        names = _ACTIVATED.get(type(module).__name__, ("", ""))
        layer, activation = (getattr(module, name, None) for name in names)
        if _is_gelu(activation) and (type(layer) is torch.nn.Linear or (_is_convolution(layer) and _is_dense(layer))):
            setattr(module, names[1], torch.nn.Identity())
            layers.add(layer)
    return layers


def _attend(module: Any, hidden_states: torch.Tensor, **settings: Any) -> Any:
    if settings.get("attention_mask") is not None:
        return type(module).forward(module, hidden_states, **settings)
    projected = (project(hidden_states) for project in (module.q_proj, module.k_proj, module.v_proj))
    return module.out_proj(self_attention(*projected, heads=module.num_heads)), None


def _in_pieces(layer: Layer, windows: torch.Tensor, width: int) -> torch.Tensor:
    """From clips × frames × window to clips × width × frames, with no large tensor between."""
    output = windows.new_empty(*windows.shape[:2], width)
    for some, results in zip(windows.split(_WINDOWS, 1), output.split(_WINDOWS, 1), strict=True):
        results.copy_(layer(some.flatten(2).contiguous()))
    return output.mT


def _by_windows(layer: torch.nn.Conv1d, gelu: bool) -> Layer:
    """A convolution as a matrix product over its windows, which takes a third less time."""
    product = partial(linear, weight=layer.weight.mT.flatten(1), bias=layer.bias, gelu=gelu)
    padding = int(layer.padding[0])

    def convolve(input: torch.Tensor) -> torch.Tensor:
        frames = torch.nn.functional.pad(input.mT, (0, 0, padding, padding)) if padding else input.mT
        return _in_pieces(product, frames.unfold(1, *layer.kernel_size, *layer.stride).mT, layer.out_channels)

    return convolve


def _convolve_and_norm(layer: Any, input: torch.Tensor) -> torch.Tensor:
    """wav2vec2's first layer. Each channel's variance follows from the windows' covariance, so the norm joins the weights."""
    conv, norm = layer.conv, layer.layer_norm
    if input.shape[:2] != (1, 1):
        return type(layer).forward(layer, input)  # type: ignore[no-any-return]
    windows, weight = input[0, 0].double().unfold(0, *conv.kernel_size, *conv.stride), conv.weight[:, 0].double()
    centred = windows - windows.mean(0)
    variance = (weight @ (centred.T @ centred) * weight).sum(1) / len(windows)
    weight = (weight * (norm.weight * (variance + norm.eps).rsqrt())[:, None]).float()
    return _in_pieces(partial(linear, weight=weight, bias=norm.bias, gelu=True), centred.float()[None], len(weight))


def _channels_last(layer: torch.nn.Conv1d) -> Layer:
    """oneDNN otherwise converts every layer's input and output, and PyTorch knows this layout in 2D only."""
    weight = layer.weight.detach()[:, :, None].contiguous(memory_format=torch.channels_last)
    geometry = (1, *layer.stride), (0, int(layer.padding[0])), (1, *layer.dilation), layer.groups
    return lambda input: torch.conv2d(input[:, :, None], weight, layer.bias, *geometry)[:, :, 0]
