"""The operators that no library promises to keep. Each is tried once, and plain PyTorch stands in for one that has changed."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import torch
from torch.nn import functional

from harness.console import warn_once
from harness.execution.workers import cores_for_this_worker

Activation = Literal["gelu", "silu"] | None

_this_thread = threading.local()


def agrees(what: str, fast: Callable[[], torch.Tensor], plain: Callable[[], torch.Tensor]) -> bool:
    """Whether a faster way still gives the library's own result."""
    with torch.inference_mode():
        expected = plain()
        try:
            found = fast()
            if found.shape == expected.shape and (found - expected).abs().max() <= 1e-4 * expected.abs().max():
                return True
        except Exception:  # nobody can say how a private interface will break
            pass
    warn_once(f"{what} does not work with these libraries' versions, so a slower way is used; the results are the same")
    return False


def example(*shape: int) -> torch.Tensor:
    """Numbers to try an operator on, which leave the caller's generator alone."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def _onednn_linear(
    input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, then: Activation
) -> torch.Tensor:
    # Weights in oneDNN's own layout would be a second copy, and gain nothing from a hundred rows on.
    name, algorithm = {None: ("none", ""), "gelu": ("gelu", "none"), "silu": ("swish", "")}[then]
    output: torch.Tensor = torch.ops.mkldnn._linear_pointwise.default(input, weight, bias, name, [], algorithm)
    return output


def _plain_linear(
    input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, then: Activation
) -> torch.Tensor:
    output = functional.linear(input, weight, bias)
    return functional.gelu(output) if then == "gelu" else functional.silu(output) if then else output


@cache
def prefers_onednn() -> bool:
    """PyTorch's default on x86, MKL, is over twice as slow on some AMD processors."""

    def products(way: Callable[..., torch.Tensor]) -> torch.Tensor:
        return torch.cat(
            [way(example(2, 5, 24), example(16, 24) / 5, example(16), then) for then in (None, "gelu", "silu")]
        )

    return (torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()) and agrees(  # type: ignore[no-untyped-call, unused-ignore]
        "oneDNN's matrix product", lambda: products(_onednn_linear), lambda: products(_plain_linear)
    )


def linear(
    input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None, then: Activation = None
) -> torch.Tensor:
    """For weights and inputs that need no gradient."""
    return (_onednn_linear if prefers_onednn() else _plain_linear)(input, weight, bias, then)


def _attention_session(heads: int) -> Any:
    import onnxruntime
    from onnx import TensorProto, helper

    names = ["query", "key", "value", "output"]
    tensors = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
    node = helper.make_node("MultiHeadAttention", names[:3], names[3:], domain="com.microsoft", num_heads=heads)
    graph = helper.make_model(
        helper.make_graph([node], "attention", tensors[:3], tensors[3:]),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores_for_this_worker()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the next layer needs the cores
    return onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])


def _by_head(frames: torch.Tensor, heads: int) -> torch.Tensor:
    return frames.view(*frames.shape[:2], heads, -1).transpose(1, 2)


def _onnx_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, heads: int) -> torch.Tensor:
    sessions = vars(_this_thread)  # a session owns its pool of threads
    if (kind := f"{heads} {cores_for_this_worker()}") not in sessions:
        sessions[kind] = _attention_session(heads)
    inputs = {"query": query, "key": _by_head(key, heads), "value": _by_head(value, heads)}
    (output,) = sessions[kind].run(None, {name: each.contiguous().numpy() for name, each in inputs.items()})
    return torch.from_numpy(output)


def _plain_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, heads: int) -> torch.Tensor:
    # The kernel reads keys and values many times, and does so faster where each head's lie together.
    key, value = (_by_head(each, heads).contiguous() for each in (key, value))
    return functional.scaled_dot_product_attention(_by_head(query, heads), key, value).transpose(1, 2).flatten(2)


def _is_intel() -> bool:
    return hasattr(torch.cpu, "get_capabilities") and "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")


@cache
def prefers_onnx_runtime() -> bool:
    """PyTorch's attention multiplies with MKL. ONNX Runtime's is as fast on Intel's processors, and twice that on AMD's."""
    query, key, value = example(3, 1, 40, 32)
    return not _is_intel() and agrees(
        "ONNX Runtime's attention",
        lambda: _onnx_attention(query, key, value, 2),
        lambda: _plain_attention(query, key, value, 2),
    )


def self_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, heads: int) -> torch.Tensor:
    """Each is clips × frames × width. Every frame attends to all of its clip's."""
    return (_onnx_attention if prefers_onnx_runtime() else _plain_attention)(query, key, value, heads)
