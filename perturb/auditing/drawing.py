"""Which clips an audit has drawn so far. A draw only ever grows, so nothing that was heard is wasted."""

from collections import Counter
from collections.abc import Iterable

from harness.data.clips import Clip
from probes.protocol import Pool

_NEARLY_ALL = 1.5  # what is left of so small a pool is not worth another look


class Draws:
    """Of one probe's pools, or of the clips for error rates, on every side of one benchmark or of several."""

    def __init__(self, *, everything: bool = False) -> None:
        self._everything = everything
        self._doublings: Counter[str | None] = Counter()  # by a pool's `about`
        self.unfinished: set[str | None] = set()  # the same, of those that the last draw did not empty
        self.is_doubled = False  # since the last draw

    def draw(self, sides: Iterable[list[Pool]]) -> list[list[Clip]]:
        """For each side, the clips of its pools."""
        self.unfinished, self.is_doubled, drawn = set(), False, []
        for pools in sides:
            drawn.append(own := list[Clip]())
            for pool in pools:
                size = pool.first << self._doublings[pool.about]
                if self._everything or len(pool.clips) <= _NEARLY_ALL * size:
                    own += pool.clips
                else:
                    own += pool.clips[:size]
                    self.unfinished.add(pool.about)
        return drawn

    def double(self, abouts: Iterable[str | None]) -> bool:
        """Whether the next draw will be larger."""
        self._doublings.update(growing := self.unfinished & set(abouts))
        self.is_doubled |= bool(growing)
        return bool(growing)
