"""A lattice of words as a graph of triphone states."""

import functools
from collections import defaultdict
from typing import NamedTuple

from harness.text.lexicon import as_heard_in_english
from perturb.alignment import sphinx
from perturb.alignment.forced import UNWRITTEN_COLUMN
from perturb.alignment.lattice import PAUSE, Lattice
from perturb.alignment.viterbi import NEVER, Graph

_PLACES = ((sphinx.INSIDE, sphinx.END), (sphinx.BEGIN, sphinx.ALONE))  # by whether a phone begins, and ends, its word
_PAUSE_COSTS = {"SIL": 3.0, "+NSN+": 10.0}  # silence, and noises such as breaths


class _Word(NamedTuple):
    states: Graph
    entries: list[tuple[int, int]]  # the phone before the word, and the state that follows it
    exits: list[tuple[int, int]]  # the phone after the word, and the state that leads to it


@functools.lru_cache(maxsize=1 << 13)
def _phone(phone: int, senones: tuple[int, ...]) -> Graph:
    model, states = sphinx.acoustic_model(), Graph()
    for senone, stay, step in zip(senones, model.stay[phone], [NEVER, *model.leave[phone]], strict=False):
        states.state(senone, stay=stay, step=step)
    return states


@functools.lru_cache(maxsize=1 << 12)  # the same rivals stand beside every number
def _word(phones: tuple[int, ...], lefts: frozenset[int], rights: frozenset[int]) -> _Word:
    """Its first and last phones get one copy for each phone that a neighbouring word may bring."""
    model, word = sphinx.acoustic_model(), _Word(Graph(), [], [])
    previous: list[int] = []
    for position, phone in enumerate(phones):
        begins, ends = position == 0, position == len(phones) - 1
        copies: dict[tuple[int, ...], int] = {}
        for left in lefts if begins else [phones[position - 1]]:
            for right in rights if ends else [phones[position + 1]]:
                senones = model.senones(_PLACES[begins][ends], phone, left, right)
                if (first := copies.get(senones)) is None:
                    first = copies[senones] = word.states.include(_phone(phone, senones), 0)
                    for state in previous:
                        word.states.arc(state, first, model.leave[left][2])
                if begins:
                    word.entries.append((left, first))
                if ends:
                    word.exits.append((right, first + 2))
        previous = [first + 2 for first in copies.values()]
    return _Word(word.states, list(dict.fromkeys(word.entries)), list(dict.fromkeys(word.exits)))


@functools.lru_cache(maxsize=1 << 14)
def _sounds(word: str, language: str, accented: bool) -> list[tuple[int, ...]]:
    numbers = sphinx.acoustic_model().phones
    return [tuple(numbers[phone] for phone in phones) for phones in as_heard_in_english(word, language, accented)]


def triphone_graph(lattice: Lattice, language: str, accented: bool) -> Graph:
    model = sphinx.acoustic_model()
    sounds = [_sounds(edge.word, language, accented) for edge in lattice.edges]
    lefts, rights = [], []
    for junction in lattice.junctions:
        lefts.append(frozenset([model.silence, *(each[-1] for edge in junction.ending for each in sounds[edge])]))
        rights.append(frozenset([model.silence, *(each[0] for edge, _ in junction.starting for each in sounds[edge])]))
    entries: dict[tuple[int, int, int], list[tuple[int, float]]] = defaultdict(list)  # by junction and both phones
    exits: list[tuple[int, int, int, _Word]] = []  # junction, last phone, first state

    def add_pause(graph: Graph, hub: int) -> None:
        for name, cost in _PAUSE_COSTS.items():
            phone = model.phones[name]
            first = graph.include(_phone(phone, model.senones(sphinx.ALONE, phone, phone, phone)), PAUSE)
            graph.arc(hub, first, -cost)
            graph.arc(first + 2, hub, model.leave[phone][2])

    def add_word(graph: Graph, hub: int, label: int, cost: float) -> None:
        edge = lattice.edges[label]
        for phones in sounds[label]:
            word = _word(phones, lefts[edge.source], rights[edge.destination])
            first = graph.include(word.states, label)
            for left, state in word.entries:
                if left == model.silence:
                    graph.arc(hub, first + state, -cost)
                else:
                    entries[edge.source, left, phones[0]].append((first + state, -cost))
            exits.append((edge.destination, phones[-1], first, word))

    graph, hubs = lattice.to_graph(add_pause, add_word, UNWRITTEN_COLUMN)
    for place, last, first, word in exits:
        leave = model.leave[last][2]
        for following, state in word.exits:
            if following == model.silence:
                graph.arc(first + state, hubs[place], leave)
            for entry, weight in entries.get((place, last, following), ()):
                graph.arc(first + state, entry, leave + weight)
    return graph
