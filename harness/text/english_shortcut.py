"""English rules of Whisper's kind, many times sooner: they run only on the few words that they can change."""

import copy
import functools
import re
from collections.abc import Iterable

from whisper_normalizer.english import EnglishTextNormalizer

_PLAIN_WORD = re.compile(r"(?!.*\.\.)[\"-]*[a-z]+(?:[-.,;:!?\"]+[a-z]+)*[-.,;:!?\"]*")
_LETTERS = re.compile("[a-z]+")
_BRACKETS = re.compile(r"[<\[][^>\]]*[>\]]"), re.compile(r"\([^)]+\)")
_LOOSE_APOSTROPHE = re.compile(r"\s+'")
_IN_NUMBERS = ("a", "half", "cent", "st", "nd", "rd", "th", "s")
_ANCHOR = "zzz"
_EDGE = "\0"  # on both sides of a word that the rules must see
_CACHED = 1 << 18


class Shortcut:
    """Gives what `rules` gives, with single spaces. `more_special` are the words that its added rules look at."""

    def __init__(self, rules: EnglishTextNormalizer, more_special: Iterable[str]) -> None:
        self._rules = rules
        in_rules = _LETTERS.findall(" ".join([rules.ignore_patterns, *rules.replacers]).replace(r"\b", " "))
        self._special = frozenset({*in_rules, *rules.standardize_numbers.words, *_IN_NUMBERS, *more_special})
        self._fillers = re.compile(rules.ignore_patterns)
        # What a text must hold for each replacement to apply.
        self._needs = {pattern: pattern.replace(r"\b", "").rpartition(")")[2] for pattern in rules.replacers}
        self._with_only = functools.lru_cache(1 << 10)(self._narrowed)
        self._word = functools.lru_cache(_CACHED)(self._plain_word)
        self._stretch = functools.lru_cache(_CACHED)(self._special_words)

    def _plain_word(self, word: str) -> str:
        """The result for a word that no rule but the spelling table touches. Any other is marked."""
        if _PLAIN_WORD.fullmatch(word) and self._special.isdisjoint(parts := _LETTERS.findall(word)):
            spelled = list(map(self._rules.standardize_spellings, parts))
            if all(map(str.isalpha, spelled)):
                return " ".join(spelled)
        return f"{_EDGE}{word}{_EDGE}"

    def _narrowed(self, *patterns: str) -> EnglishTextNormalizer:
        rules = copy.copy(self._rules)
        rules.replacers = {pattern: rules.replacers[pattern] for pattern in patterns}
        return rules

    def _special_words(self, stretch: str, after_plain: bool, before_plain: bool) -> str:
        """Plain neighbours all act alike, so an anchor stands in for them. An edge where a rule reaches into one."""
        text = f"{_ANCHOR} " * after_plain + stretch + f" {_ANCHOR}" * before_plain
        words = self._with_only(*[pattern for pattern, needed in self._needs.items() if needed in text])(text).split()
        if (after_plain and words[:1] != [_ANCHOR]) or (before_plain and words[-1:] != [_ANCHOR]):
            return _EDGE
        return " ".join(words[after_plain : len(words) - before_plain])

    def _without_asides(self, text: str) -> str:
        """The rules' first steps reach over plain words. Done beforehand, they find nothing more to do."""
        if "<" in text or "[" in text or "(" in text:
            for brackets in _BRACKETS:
                text = brackets.sub("", text)
        return _LOOSE_APOSTROPHE.sub("'", self._fillers.sub("", text)) if "'" in text else text

    def __call__(self, text: str) -> str:
        if _EDGE not in text:
            marked = " ".join(map(self._word, self._without_asides(text.lower()).split(" ")))
            parts = marked.replace(f"{_EDGE} {_EDGE}", " ").split(_EDGE)  # plain and special words by turns
            parts[1::2] = map(self._stretch, parts[1::2], map(bool, parts[::2]), map(bool, parts[2::2]))
            if _EDGE not in (result := "".join(parts).strip()):
                return " ".join(result.split()) if "  " in result else result
        return " ".join(self._rules(text).split())
