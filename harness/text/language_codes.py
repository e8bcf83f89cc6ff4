"""Codes and names of languages, in all their forms, as the one code that perturb and Whisper use."""

from functools import lru_cache
from typing import Any

import regex

WHISPER_LANGUAGES = frozenset(
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id "
    "is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd "
    "si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh".split()
)
# Written without spaces between words or, in Korean, with spaces that writers do not agree on.
SCORED_BY_CHARACTER = frozenset("zh yue wuu nan hak ja ko th lo km my bo".split())

_AS_WHISPER = {"nb": "no", "fil": "tl", "jv": "jw", "zlm": "ms", "pbt": "ps"}
# SeamlessM4T names the standard variety where ISO 639-1 names the whole family.
_SEAMLESS = dict(
    pair.split(":")
    for pair in "ar:arb az:azj fa:pes lv:lvs mn:khk ms:zlm ne:npi no:nob om:gaz or:ory ps:pbt sw:swh tl:tgl uz:uzn zh:cmn".split()
)


def tag_words(tag: str) -> list[str]:
    words: list[str] = regex.findall(r"[\p{L}\p{M}]+|\d+", tag.lower())
    return words


def _langcodes() -> Any:
    import langcodes

    return langcodes


def _canonical(language: Any) -> str:
    code: str = language.prefer_macrolanguage().language or "und"
    return _AS_WHISPER.get(code, code)


def language_of_code(word: str) -> str | None:
    if word in WHISPER_LANGUAGES:
        return word
    is_code = word.isascii() and word.isalpha() and len(word) in (2, 3) and _langcodes().tag_is_valid(word)
    return _canonical(_langcodes().get(word)) if is_code else None


def language_of_name(word: str, written_in: str | None = None) -> str | None:
    try:
        return _canonical(_langcodes().find(word, written_in))
    except LookupError:
        return None


@lru_cache(maxsize=256)
def base_language(tag: str | None) -> str:
    """'zh' for 'cmn', 'zh-TW', 'cmn_hans_cn' or 'Mandarin Chinese'; 'en' for no tag. What is unknown stays as it is."""
    words = tag_words(tag or "en") or [""]
    if words[:2] == ["zh", "yue"]:
        return "yue"
    code = language_of_code(words[0])
    if code and (code in WHISPER_LANGUAGES or len(words[0]) == 2):
        return code
    # "New Zealand English" begins with the code of Newari, and "Swiss German" with no language at all.
    names = [
        name
        for word in (" ".join(words), *words)
        if len(word) > 3 or not word.isascii()
        if (name := language_of_name(word))
    ]
    common = next((name for name in names if name in WHISPER_LANGUAGES), None)
    return common or code or language_of_name(" ".join(words)) or words[0]


def language_name(code: str) -> str:
    return str(_langcodes().get(code).display_name())


def usual_territory(code: str) -> str:
    return str(_langcodes().get(code).maximize().territory)


def three_letter_code(language: str) -> str:
    """As SeamlessM4T names the language."""
    return _SEAMLESS.get(language) or (
        _langcodes().get(language).to_alpha3() if language_of_code(language) else language
    )
