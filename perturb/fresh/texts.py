"""Loose text: made plain, and written in a benchmark's style."""

import functools
import html
import re
from pathlib import Path

from harness.files import read_text
from harness.text.tokens import token_keys
from perturb.alignment.book import Book, index_text
from probes.wording.families import spoken_titles

PASSAGE_BREAK = "\f"  # no clip reaches across it

_GUTENBERG_BODY = re.compile(
    r"\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]*\*\*\*(.*?)\*\*\* ?END OF TH", re.DOTALL
)


def plain_text(path: Path) -> str:
    """Without markup, Gutenberg's wrapper, editors' brackets, and the labels of numbered lines (f001|...)."""
    text = read_text(path)
    if path.suffix.lower() in (".html", ".htm", ".xhtml"):
        text = re.sub(r"(?is)<(head|script|style)\b.*?</\1>|</?(?:p|br|div|h\d|li|td)\b[^>]*>", " ", text)
        text = html.unescape(re.sub(r"<[^>]*>", "", text))
    if body := _GUTENBERG_BODY.search(text):
        text = body[1]
    return re.sub(r"(?m)^\w*\d\||_|\[(?:Illustration|Footnote|\d)[^\]]{0,500}\]", "", text)


@functools.lru_cache(maxsize=2)
def load_book(path: Path, state: object, language: str) -> Book:
    return index_text(plain_text(path), language)


def styled(written: str, spoken: list[str], style: str | None, language: str) -> str:
    """`spoken` holds the reading that was heard for each token."""
    if style == "librispeech":
        titles = spoken_titles(language) if language == "en" else {}
        return " ".join(
            titles.get(word, word) if word in ("mr", "mrs", "dr") else word for word in token_keys(" ".join(spoken))
        ).upper()
    if style == "voxpopuli":
        written = re.sub(r"\b(Mrs?|Ms|Dr)\.", r"\1", re.sub(r"\bMister\b", "Mr", written))
        return re.sub('[“”"«»]', "", written).replace("’", "'")
    return written
