"""Faster float32 layers for a model on a CPU. They do the same sums in another order, on the model's own weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from harness.recognizers.cpu_operators import Activation, agrees, example, linear, prefers_onednn, self_attention

Layer = Callable[[torch.Tensor], torch.Tensor]

_WINDOWS = 1024  # at a time, so that their copy stays in the cache
_GROUP_NORM_LAYERS = ("Wav2Vec2GroupNormConvLayer", "HubertGroupNormConvLayer")
_PLAIN_ATTENTION = ("WhisperAttention", "Wav2Vec2Attention", "HubertAttention")  # with no biases or windows
# By module: a layer, and the activation that follows it at once.
_ACTIVATED = {
    "WhisperEncoderLayer": ("fc1", "activation_fn"),
    "ParakeetEncoderFeedForward": ("linear1", "activation"),
    **{f"{family}FeedForward": ("intermediate_dense", "intermediate_act_fn") for family in ("Wav2Vec2", "Hubert")},
    **{f"{family}NoLayerNormConvLayer": ("conv", "activation") for family in ("Wav2Vec2", "Hubert")},
}
_ACTIVATIONS: dict[str, Activation] = {"GELUActivation": "gelu", "SiLUActivation": "silu", "SiLU": "silu"}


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

    activations = _take_over_activations(model) if prefers_onednn() else {}
    for module in model.modules():
        if torch.nn.utils.parametrize.is_parametrized(module, "weight"):  # else worked out again at each call
            torch.nn.utils.parametrize.remove_parametrizations(module, "weight")
        name, then = type(module).__name__, activations.get(module)
        if name in _PLAIN_ATTENTION and not getattr(module, "is_decoder", False):
            replace(module, _attend, (1, 9, module.q_proj.in_features))
        elif not prefers_onednn():
            continue
        elif type(module) is torch.nn.Linear:
            module.forward = partial(linear, weight=module.weight, bias=module.bias, then=then)  # type: ignore[method-assign]
        elif type(module) is torch.nn.LSTM and module.batch_first and not (module.bidirectional or module.proj_size):
            module.forward = partial(_lstm_step, module)  # type: ignore[method-assign]
        elif _is_convolution(module):
            module.forward = _by_windows(module, then) if _is_dense(module) else _channels_last(module)
        elif name in _GROUP_NORM_LAYERS and _activation(module, "activation") == "gelu":
            replace(module, _convolve_and_norm, (1, 1, 400))


def _activation(module: Any, attribute: str) -> Activation:
    return _ACTIVATIONS.get(type(getattr(module, attribute, None)).__name__)


def _is_convolution(module: Any) -> bool:
    return type(module) is torch.nn.Conv1d and module.padding_mode == "zeros" and not isinstance(module.padding, str)


def _is_dense(convolution: Any) -> bool:
    return bool(convolution.groups == convolution.dilation[0] == 1)


def _take_over_activations(model: Any) -> dict[Any, Activation]:
    """Removes them, and gives them by the layer that must apply each. That saves a pass over the largest tensors."""
    taken: dict[Any, Activation] = {}
    for module in list(model.modules()):
        first, second = _ACTIVATED.get(type(module).__name__, ("", ""))
        layer, then = getattr(module, first, None), _activation(module, second)
        if then and (type(layer) is torch.nn.Linear or (_is_convolution(layer) and _is_dense(layer))):
            setattr(module, second, torch.nn.Identity())
            taken[layer] = then
    return taken


def _lstm_step(module: Any, input: torch.Tensor, state: Any = None) -> Any:
    """oneDNN's LSTM converts its weights at each call, which a transducer makes for each token."""
    if input.shape[1] != 1 or state is None:
        return torch.nn.LSTM.forward(module, input, state)
    output, states = input[:, 0], []
    for hidden, cell, weights in zip(*state, module.all_weights, strict=True):
        states.append(torch.lstm_cell(output, (hidden, cell), *weights))
        output = states[-1][0]
    return output[:, None], tuple(map(torch.stack, zip(*states, strict=True)))


def _attend(module: Any, hidden_states: torch.Tensor, **settings: Any) -> Any:
    if settings.get("attention_mask") is not None:
        return type(module).forward(module, hidden_states, **settings)
    query, key, value = (project(hidden_states) for project in (module.q_proj, module.k_proj, module.v_proj))
    return module.out_proj(self_attention(query, key, value, module.num_heads)), None


def _in_pieces(layer: Layer, windows: torch.Tensor, width: int) -> torch.Tensor:
    """From clips × frames × window to clips × width × frames, with no large tensor between."""
    output = windows.new_empty(*windows.shape[:2], width)
    for some, results in zip(windows.split(_WINDOWS, 1), output.split(_WINDOWS, 1), strict=True):
        results.copy_(layer(some.flatten(2).contiguous()))
    return output.mT


def _by_windows(layer: torch.nn.Conv1d, then: Activation) -> Layer:
    """A convolution as a matrix product over its windows, which takes a third less time."""
    product = partial(linear, weight=layer.weight.mT.flatten(1), bias=layer.bias, then=then)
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
    return _in_pieces(partial(linear, weight=weight, bias=norm.bias, then="gelu"), centred.float()[None], len(weight))


def _channels_last(layer: torch.nn.Conv1d) -> Layer:
    """oneDNN otherwise converts every layer's input and output, and PyTorch knows this layout in 2D only."""
    weight = layer.weight.detach()[:, :, None].contiguous(memory_format=torch.channels_last)
    geometry = (1, *layer.stride), (0, int(layer.padding[0])), (1, *layer.dilation), layer.groups
    return lambda input: torch.conv2d(input[:, :, None], weight, layer.bias, *geometry)[:, :, 0]
