"""The faster ways on a CPU give the libraries' own results, and give way when those change."""

import copy

import numpy as np
import pytest
import torch

from harness.audio.samples import read_audio
from harness.console import warn_once
from harness.execution.model_hub import resolve_model
from harness.recognizers import conformer, cpu_operators, whisper_greedy
from harness.recognizers.cpu_kernels import speed_up
from harness.recognizers.kept_states import encode_once, keeping_states
from harness.recognizers.protocol import Decoding, Utterance
from harness.recognizers.whisper import WhisperModel
from tests.harness import tiny_models
from tests.support import TINY, TWO_KINDS

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def tried_anew():
    def forget():
        for each in (cpu_operators.prefers_onednn, cpu_operators.prefers_onnx_runtime, warn_once):
            each.cache_clear()

    forget()
    with torch.inference_mode():
        yield
    forget()


def gone(*_, **__):
    raise AttributeError("no such operator")


def whisper_encoders():
    plain = tiny_models.whisper()[0].get_encoder().eval().requires_grad_(False)
    speed_up(fast := copy.deepcopy(plain))
    features = cpu_operators.example(1, plain.config.num_mel_bins, 2 * plain.config.max_source_positions)
    return [each(features).last_hidden_state for each in (plain, fast)]


@pytest.mark.parametrize("is_intel", [True, False])
def test_either_attention_gives_the_models_own_states(monkeypatch, capsys, is_intel):
    monkeypatch.setattr(cpu_operators, "_is_intel", lambda: is_intel)
    torch.testing.assert_close(*whisper_encoders(), atol=1e-4, rtol=0)
    assert cpu_operators.prefers_onnx_runtime() != is_intel and "slower" not in capsys.readouterr().err


@pytest.mark.parametrize("operator", ["_onednn_linear", "_onnx_attention"])
@pytest.mark.parametrize("breaks", ["by raising", "in silence"])
def test_plain_pytorch_stands_in_for_an_operator_that_has_changed(monkeypatch, capsys, operator, breaks):
    if operator == "_onednn_linear" and not torch.backends.mkl.is_available():
        pytest.skip("this processor does not use it")
    working = getattr(cpu_operators, operator)
    monkeypatch.setattr(cpu_operators, "_is_intel", lambda: False)
    monkeypatch.setattr(cpu_operators, operator, gone if breaks == "by raising" else lambda *a: 1.01 * working(*a))
    torch.testing.assert_close(*whisper_encoders(), atol=1e-4, rtol=0)
    assert capsys.readouterr().err.count("a slower way is used") == 1


def test_the_weights_are_not_copied():
    layer = torch.nn.Linear(8, 8, bias=False)
    speed_up(layer)
    layer.weight.zero_()
    assert not layer(torch.ones(2, 8)).any()


@pytest.mark.parametrize("changed", [False, True])
def test_a_conformer_without_padding_gives_the_padded_ones_states(monkeypatch, capsys, changed):
    plain = tiny_models.parakeet_tdt()[0].encoder.eval()
    for layer in plain.layers:  # so that distances and the biases matter
        for weights in (layer.self_attn.bias_u, layer.self_attn.bias_v, layer.self_attn.relative_k_proj.weight):
            weights.copy_(cpu_operators.example(*weights.shape))
    monkeypatch.setattr(conformer, "_FEATURE_FRAMES", 400)
    if changed:
        monkeypatch.setattr(conformer, "_convolve", gone)
    speed_up(fast := copy.deepcopy(plain))
    conformer.speed_up_conformer(fast, "weights")
    mask = torch.arange(301) < torch.tensor([[301], [160], [77], [3]])
    features = cpu_operators.example(4, 301, plain.config.num_mel_bins) * mask[..., None]
    expected, found = (each(features, mask) for each in (plain, fast))
    heard = expected.attention_mask.bool()
    assert torch.equal(heard, found.attention_mask.bool())
    torch.testing.assert_close(found.last_hidden_state[heard], expected.last_hidden_state[heard], atol=1e-4, rtol=0)
    assert ("slower" in capsys.readouterr().err) == changed


def test_a_step_of_an_lstm():
    plain = torch.nn.LSTM(8, 8, 2, batch_first=True)
    speed_up(fast := copy.deepcopy(plain))
    step, state = cpu_operators.example(3, 1, 8), tuple(cpu_operators.example(2, 2, 3, 8))
    torch.testing.assert_close(fast(step, state), plain(step, state))


def test_a_clip_is_encoded_once_for_its_transcript_and_its_scores(clips, monkeypatch):
    model, speech = WhisperModel(resolve_model(TINY), "cpu"), read_audio(clips[TWO_KINDS]).mono()
    calls, encode = [], model._encode_whole
    monkeypatch.setattr(model, "_encode_whole", lambda features: calls.append(1) or encode(features))
    with keeping_states():
        (text,) = model.transcribe([Utterance(speech, "en", 0)], Decoding())
        score = model.log_probability(heard := model.listen(speech), text.strip(), "en")
    assert len(calls) == 1 and torch.equal(heard, model.listen(speech)) and len(calls) == 2

    monkeypatch.setattr(whisper_greedy, "_attend_to_audio", gone)
    del model._search_agrees
    assert model.transcribe([Utterance(speech, "en", 0)], Decoding()) == [text]
    assert model.log_probability(heard, text.strip(), "en") == pytest.approx(score, abs=1e-3)


def test_states_are_kept_by_encoder_and_input_while_there_is_room(monkeypatch):
    monkeypatch.setattr("harness.recognizers.kept_states._MOST_BYTES", 1000)
    small, other, large, encoded = np.ones(9, "f"), np.zeros(9, "f"), np.ones(999, "f"), []

    def encode(name, *inputs):
        found = encode_once(lambda: name, inputs, lambda new: encoded.extend(new) or [each + len(name) for each in new])
        assert all(np.array_equal(a, b + len(name)) for a, b in zip(found, inputs, strict=True))
        return len(encoded)

    with keeping_states():
        assert [encode("a", small, large), encode("a", other, small), encode("a", large), encode("bb", small)] == [
            2,
            3,
            4,
            5,
        ]
