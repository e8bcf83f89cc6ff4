"""All that might be said for a reference, as words between junctions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from perturb.alignment.viterbi import NEVER, Graph

PAUSE, UNWRITTEN = -2, -3  # labels of states that belong to no word


@dataclass(frozen=True)
class Costs:
    """In nats, on the scale of one acoustic model's scores."""

    missing_word: float  # a word of the reference that is not spoken
    unwritten: float  # to begin a stretch of speech that the reference lacks
    unwritten_frames: int  # the shortest such stretch
    rival: float  # a word from outside the reference
    later_reading: float  # any reading but the usual one
    missing_run: float | None = None  # each further missing word, where whole passages are expected to be

    def scaled(self, factor: float) -> "Costs":
        return replace(
            self, missing_word=self.missing_word * factor, unwritten=self.unwritten * factor, rival=self.rival * factor
        )

    def loosened(self, loose: bool) -> "Costs":
        return replace(self, missing_run=self.missing_word / 40) if loose else self


@dataclass(frozen=True)
class Edge:
    source: int
    destination: int
    word: str
    token: int
    reading: str | None  # None for a rival, which stands before `token`


@dataclass
class Junction:
    token: int | None  # the token that begins here; None inside a reading
    starting: list[tuple[int, float]] = field(default_factory=list)  # edges, each with its cost
    ending: list[int] = field(default_factory=list)


class Lattice:
    """Any token may be left out, and speech that the text lacks may stand between any two."""

    def __init__(
        self,
        forms: Sequence[Sequence[str]],
        rivals: Mapping[int, Sequence[str]],
        costs: Costs,
        speakable: Callable[[str], bool],
    ) -> None:
        self.costs = costs
        self.edges: list[Edge] = []
        self.junctions: list[Junction] = []
        self.optional: list[bool] = []  # tokens that cost nothing to leave out
        for token, phrases in enumerate([*forms, []]):
            here = len(self.junctions)
            self.junctions.append(Junction(token))
            for word in filter(speakable, rivals.get(token, ())):
                self._connect(Edge(here, here, word, token, None), costs.rival)
            usable = [phrase for phrase in phrases if phrase and all(map(speakable, phrase.split()))]
            self.optional.append("" in phrases or not usable)
            following = here + 1 + sum(len(phrase.split()) - 1 for phrase in usable)
            for rank, phrase in enumerate(usable):
                source, words = here, phrase.split()
                for position, word in enumerate(words, start=1):
                    if position < len(words):
                        self.junctions.append(Junction(None))
                    destination = len(self.junctions) - 1 if position < len(words) else following
                    cost = costs.later_reading if rank and position == 1 else 0.0
                    self._connect(Edge(source, destination, word, token, phrase), cost)
                    source = destination
        for index, edge in enumerate(self.edges):
            self.junctions[edge.destination].ending.append(index)

    def _connect(self, edge: Edge, cost: float) -> None:
        self.junctions[edge.source].starting.append((len(self.edges), cost))
        self.edges.append(edge)

    def to_graph(
        self,
        add_pause: Callable[[Graph, int], None],
        add_edge: Callable[[Graph, int, int, float], None],
        unwritten_column: int,
    ) -> tuple[Graph, list[int]]:
        """The graph and each junction's null state. The acoustic model adds the pauses and the words."""
        graph, unwritten = Graph(), Graph()
        for frame in range(self.costs.unwritten_frames):
            last = unwritten.state(unwritten_column, step=0.0 if frame else NEVER)
        unwritten.arc(last, last)
        hubs: list[int] = []
        last_token_hub = lane = None
        for junction in self.junctions:
            skipping = None
            if self.costs.missing_run is not None and junction.token is not None and last_token_hub is not None:
                skipping = graph.state()
                graph.arc(last_token_hub, skipping, -self.costs.missing_word)
                if lane is not None:
                    graph.arc(lane, skipping, -self.costs.missing_run)
                lane = skipping
            hub = graph.state()
            if skipping is not None:
                graph.arc(skipping, hub)
            hubs.append(hub)
            add_pause(graph, hub)
            if junction.token is not None:
                if last_token_hub is not None:
                    cost = 0.0 if self.optional[junction.token - 1] else self.costs.missing_word
                    graph.arc(last_token_hub, hub, -cost)
                last_token_hub = hub
                graph.arc(hub, first := graph.include(unwritten, UNWRITTEN), -self.costs.unwritten)
                graph.arc(first + self.costs.unwritten_frames - 1, hub)
            for edge, cost in junction.starting:
                add_edge(graph, hub, edge, cost)
        graph.arc(hubs[-1], graph.state())
        return graph, hubs
