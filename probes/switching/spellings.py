"""The uses of spellings in a reference, and what a transcript has in their places."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from harness.data.clips import Clip
from harness.data.targets import Span, Spelling, place
from harness.files import StrPath
from harness.text.numbers import numbers_in
from harness.text.tokens import Token, matching_places, tokenize
from probes.wording.anchors import Anchors
from probes.wording.families import Family, Form, forms_by_first_word, load_families

_SIGNS = "$€£%°"
_JOINED = re.compile(r"[\s-]+|\.\s?")
_SLACK = 2  # words between a spelling and its place


class Use(NamedTuple):
    """One use of a spelling in a text."""

    family: Family
    pair: str
    side: int
    tokens: range
    by_grammar: bool


class Uses(NamedTuple):
    """Those of one text."""

    tokens: list[Token]
    found: list[Use]
    by_pair: dict[tuple[str, str], dict[int, Use]]  # by family and pair, then by first token


class Spellings:
    def __init__(self, extension: StrPath | None = None) -> None:
        self._extension = extension
        self._forms = lru_cache(maxsize=None)(self._load)
        self.uses = lru_cache(maxsize=1 << 8)(self._uses)
        self._anchors = lru_cache(maxsize=1 << 4)(self._find_anchors)

    def _load(self, language: str) -> tuple[Family | None, dict[str, list[Form]], dict[str, str]]:
        families = load_families(language, self._extension)
        homophones = {word: spelling for family in families for word, spelling in family.homophones.items()}
        return next((family for family in families if family.numbers), None), forms_by_first_word(families), homophones

    def _uses(self, text: str, language: str, is_hypothesis: bool = False) -> Uses:
        tokens = tokenize(text)
        numbers, forms, homophones = self._forms(language)
        keys = [homophones.get(token.key, token.key) if is_hypothesis else token.key for token in tokens]

        def by_grammar(family: Family, first: int, last: int) -> bool:
            at_end = last == len(keys) or bool(text[tokens[last - 1].end : tokens[last].start].strip(" ."))
            if first and keys[first - 1] in family.grammar_after:
                return True
            if family.titles and not at_end and not text.islower() and text[tokens[last].start].islower():
                return True  # "mount the horse": a title stands before a name
            return family.grammar_at_end if at_end else keys[last] in family.grammar_before

        uses, found = [], numbers_in(text, tokens, language)
        counted = {index for number in found for index in range(number.first - 1, number.last + 1)}
        for first, key in enumerate(keys):
            sign = key[0] if key[0] in _SIGNS else key[-1] if key[-1] in _SIGNS else key  # the "%" of "5%"
            for form in forms.get(sign, ()):
                last = first + len(form.keys)
                joined = (
                    _JOINED.fullmatch(text, tokens[at - 1].end, tokens[at].start) for at in range(first + 1, last)
                )
                if (
                    (sign, *keys[first + 1 : last]) == form.keys
                    and all(joined)
                    and (first in counted or not form.family.beside_number)
                ):
                    uses.append(
                        Use(form.family, form.pair, form.side, range(first, last), by_grammar(form.family, first, last))
                    )
        for number in found if numbers else ():
            assert numbers
            value = number.label + "th" * (number.kind == "ordinal")
            grammar = number.vague and by_grammar(numbers, number.first, number.last)
            uses.append(Use(numbers, value, int(not number.in_digits), range(number.first, number.last), grammar))
        by_pair: dict[tuple[str, str], dict[int, Use]] = {}
        for use in uses:
            by_pair.setdefault((use.family.name, use.pair), {})[use.tokens.start] = use
        return Uses(tokens, uses, by_pair)

    def _placed(self, clip: Clip) -> list[tuple[Span, Use]]:
        tokens, uses, _ = self.uses(clip.text or "", clip.lang)
        return [((tokens[use.tokens[0]].start, tokens[use.tokens[-1]].end), use) for use in uses]

    def targets(self, clip: Clip) -> Iterator[Spelling]:
        if focus := clip.focus:  # as it was before the trimming
            if isinstance(focus, Spelling) and any(
                at == focus.chars and use.pair == focus.pair for at, use in self._placed(clip)
            ):
                yield focus
            return
        # Masked words have no sound, and corrected ones have a model's spelling.
        barred, (first, last) = [each.chars for each in (*clip.masks, *clip.corrections)], clip.own_span
        barred.sort()
        reached = [0, *accumulate((right for _, right in barred), max)]
        for (start, end), use in self._placed(clip):
            if first <= start < last and reached[bisect_left(barred, (end,))] <= start:
                where = place(clip.reference(), start, end)
                yield Spelling(
                    kind="spelling",
                    **where,
                    family=use.family.name,
                    pair=use.pair,
                    side=use.side,
                    by_grammar=use.by_grammar,
                )

    def uses_of(self, clip: Clip, targets: list[Spelling]) -> list[Use]:
        uses = {(at, use.family.name, use.pair): use for at, use in self._placed(clip)}
        return [uses[target.chars, target.family, target.pair] for target in targets]

    def _find_anchors(self, text: str, hypothesis: str, language: str) -> Anchors:
        sides = self.uses(text, language), self.uses(hypothesis, language, True)
        return Anchors(*([token.key for token in side.tokens] for side in sides))

    def written(self, clip: Clip, use: Use, hypothesis: str) -> tuple[Use, Span] | None:
        """The use of the same pair that the hypothesis has at this place, and its characters."""
        text, pair = clip.text or "", (use.family.name, use.pair)
        (reference, _, own), (tokens, _, uses) = self.uses(text, clip.lang), self.uses(hypothesis, clip.lang, True)
        if pair not in uses:
            return None
        ours, theirs = self._anchors(text, hypothesis, clip.lang).around(use.tokens.start, use.tokens.stop)
        # With every use of the pair made one and the same word, the place does not depend on the spelling.
        left, left_uses = _collapsed(reference, own[pair], ours)
        right, right_uses = _collapsed(tokens, uses[pair], theirs)
        pairs = [(-1, -1), *matching_places(left, right), (len(left), len(right))]
        for before, (a, b), after in zip(pairs, pairs[1:], pairs[2:], strict=False):
            near = max(a - before[0], b - before[1]) <= _SLACK + 1 or max(after[0] - a, after[1] - b) <= _SLACK + 1
            if left_uses.get(a) == use and near:
                found = right_uses[b]
                return found, (tokens[found.tokens[0]].start, tokens[found.tokens[-1]].end)
        return None


def _collapsed(tokens: list[Token], starts: dict[int, Use], part: slice) -> tuple[list[str], dict[int, Use]]:
    keys: list[str] = []
    places, index = {}, part.start
    while index < part.stop:
        if use := starts.get(index):
            places[len(keys)] = use
        keys.append("<pair>" if use else tokens[index].key)
        index = use.tokens.stop if use else index + 1
    return keys, places
