"""The compiled search and scoring against plain arithmetic, and how much of them a clip takes."""

from dataclasses import replace

import numpy as np
import pytest

from harness.audio.samples import Audio, read_audio
from harness.errors import Skip
from perturb.alignment import sphinx, viterbi
from perturb.alignment.hmm import HmmAligner
from perturb.alignment.viterbi import NEVER, NULL, STEP, Graph, Trellis
from perturb.perturbations.mask.choosing import number_targets
from perturb.perturbations.mask.masker import mask_clip
from tests.support import TWO_KINDS


def random_graph(draw):
    """Null states at every fifth place, each with a way round the next four and a way back to it."""
    graph, arcs = Graph(), []
    for state in range(41):
        stay, step = -draw.integers(1, 9, 2) / 4
        if state % 5 == 0:
            graph.state()
            arcs += [(state - 1, state, step), (state - 5, state, -3.0)] if state else []
        elif state % 5 == 1:
            graph.state(draw.integers(6), stay=stay)
            arcs += [(state - 1, state, step), (state + 2, state - 1, -1.0)]
        else:
            graph.state(draw.integers(6), stay=stay, step=step)
    for arc in arcs:
        graph.arc(*arc)
    weights = np.diag(graph.stays) + 0.0
    weights[~np.eye(41, dtype=bool)] = NEVER
    weights[range(40), range(1, 41)] = graph.steps[1:]
    for source, destination, weight in arcs:
        weights[source, destination] = weight
    return graph, weights


def best_total(columns, weights, scores, allowed):
    values = np.append(0.0, np.full(len(columns) - 1, NEVER))
    for frame in range(-1, len(scores)):
        if frame >= 0:
            values = (values[:, None] + weights).max(axis=0) + STEP * scores[frame, columns]
            values[(columns == NULL) | ~allowed[frame]] = NEVER
        for state in np.flatnonzero(columns == NULL):
            values[state] = max(values[state], (values + weights[:, state]).max())
    return values[-1]


@pytest.mark.parametrize("history", [1, 10**6])
@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_is_found_however_little_history_is_kept(monkeypatch, history, seed):
    monkeypatch.setattr(viterbi, "_HISTORY", history)
    graph, weights = random_graph(draw := np.random.default_rng(seed))
    columns, scores = np.array(graph.columns), draw.integers(-40, 0, (400, 6), np.int8)
    path, total = Trellis(graph, columns).best_path(scores, 1e4)
    assert total == best_total(columns, weights, scores, np.ones((400, 41), bool))
    assert total == best_total(columns, weights, scores, np.eye(41, dtype=bool)[path])


def test_densities_are_exponentials_down_to_their_floor():
    logs = np.random.default_rng(0).uniform(-80, -60, (500, sphinx._BLOCK_FRAMES)).astype(np.float32)
    wanted = np.exp(np.maximum(logs - logs.max(axis=0), -10))
    viterbi.compiled(sphinx._relative_densities)(logs, logs[0].copy())
    assert np.allclose(logs / logs.max(axis=0), wanted, rtol=1e-4, atol=0)


@pytest.mark.parametrize("text", [None, "we sailed round the island in forty yellow boats"])
def test_clean_speech_is_scored_once_whether_its_text_is_right_or_wrong(clips, monkeypatch, text):
    calls, score = [], sphinx.AcousticModel.score
    monkeypatch.setattr(sphinx.AcousticModel, "score", lambda *given: calls.append(1) or score(*given))
    clip = replace(clips[TWO_KINDS], text=text or clips[TWO_KINDS].text)
    try:
        mask_clip(HmmAligner(), read_audio(clip), clip, number_targets(clip, bare_one=False), "silence", 0)
    except Skip:
        assert text
    else:
        assert not text
    assert len(calls) == 1


@pytest.mark.usefixtures("shared")
def test_loud_noise_is_not_taken_for_a_wrong_text(clips):
    speech = read_audio(clip := clips[TWO_KINDS]).samples
    noise = np.random.default_rng(0).normal(0, speech.std(), speech.shape).astype(np.float32)
    alignment = HmmAligner().align(Audio(speech + noise, 16_000), clip, {})
    assert alignment.matches and alignment.doubt > 0.5
