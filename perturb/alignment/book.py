"""A long text, indexed by sound."""

import functools
import re
from dataclasses import dataclass

import numpy as np

from harness.audio.samples import Samples
from harness.text.lexicon import pronunciations
from harness.text.numbers import spoken_forms
from harness.text.tokens import Token, tokenize
from perturb.alignment.sphinx import acoustic_model


@dataclass(frozen=True)
class Book:
    text: str
    tokens: list[Token]
    phones: Samples  # the whole text, as it is usually said
    token_of: Samples  # for each phone

    def passage(self, first: int, last: int) -> str:
        """The tokens [first, last), with the punctuation that clings to them."""
        start, end = self.tokens[first].start, self.tokens[last - 1].end
        tail = re.match(r"[.,;:!?…\"”’')»]*", self.text[end : end + 8])
        head = re.search(r"[\"“‘(«¿¡]*$", self.text[max(0, start - 4) : start])
        return " ".join(f"{head[0] if head else ''}{self.text[start:end]}{tail[0] if tail else ''}".split())


@functools.lru_cache(maxsize=2)
def index_text(text: str, language: str) -> Book:
    tokens, numbers = tokenize(text), acoustic_model().phones
    sounds = [
        [phone for word in forms[0].split() for phones in pronunciations(word, language)[:1] for phone in phones]
        for forms in spoken_forms(text, tokens, language)
    ]
    phones = np.array([numbers[phone] for sound in sounds for phone in sound], np.int8)
    return Book(text, tokens, phones, np.repeat(np.arange(len(tokens), dtype=np.int32), list(map(len, sounds))))
