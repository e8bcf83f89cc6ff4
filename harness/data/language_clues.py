"""The language of clips that state none: from the names around them, checked against their text."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import regex

from harness.console import say
from harness.data.clips import Clip
from harness.data.readers.any_table import is_own_hypotheses, tables_in
from harness.errors import UsageError
from harness.files import Paths, as_paths, first_line
from harness.text.language_codes import (
    WHISPER_LANGUAGES,
    base_language,
    language_name,
    language_of_code,
    language_of_name,
    tag_words,
    usual_territory,
)
from harness.text.lexicon import in_dictionary

_SAMPLED_CLIPS, _SAMPLED_CHARACTERS = 200, 400
_PLAIN_LEAD = 0.7  # German or French sentences lead by 1 to 2; English full of foreign names by up to 0.6
_CORPUS_ID = re.compile(r"(?:fleurs|common_voice)[-_]([a-z]{2,3})[-_]")
_RECORDED = re.compile(r'"decoding":\{[^{}]*"language":"([^"]+)"')
_MULTILINGUAL_CORPORA = {"fleurs", "voxpopuli", "mls", "mcv", "cv", "voice", "commonvoice", "covost", "lang"}
_ORDINARY_WORDS = {"latin", "polish"}
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’]\p{L}+)?")
_LATIN, _NOT_LATIN = regex.compile(r"\p{Latin}"), regex.compile(r"[^\P{L}\p{Latin}]")
# A fifth of running English, and hardly ever words of another language.
_ONLY_ENGLISH = frozenset("the and that you with this they she his have were which what from would not it".split())


class Clue(NamedTuple):
    language: str
    source: str
    is_clear: bool  # "fleurs_de" names a language; the "it" of "try_it" may not


def _clues_in(name: str, *, is_config: bool = False) -> Iterator[Clue]:
    words = tag_words(name)
    for (before, word), after in zip(pairwise(["", *words]), [*words[1:], ""], strict=False):
        if (code := language_of_code(word)) in WHISPER_LANGUAGES:
            is_locale = after in ("hans", "hant") or after.upper() == usual_territory(code)
            is_alone = len(words) == 1 and len(word) == 2
            is_announced = before in _MULTILINGUAL_CORPORA or (is_config and not before)
            yield Clue(code, name, is_locale or is_alone or is_announced)
        elif len(word) > 3 and (code := language_of_name(word, "en")) in WHISPER_LANGUAGES:
            describes_speakers = "english" in words or any(each.startswith("accent") for each in words)
            is_ordinary = word in _ORDINARY_WORDS and before not in _MULTILINGUAL_CORPORA and not is_config
            yield Clue(code, name, code == "en" or not (describes_speakers or is_ordinary))


def clues_around(path: Path, name: str, config: str | None, hyps: Paths) -> Iterator[Clue]:
    """The most telling first. Files are opened only if the clues are asked for."""
    yield from _clues_in(config or "", is_config=True)
    given = map(Path, as_paths(hyps))
    files = [file for each in given for file in (tables_in(each) if each.is_dir() else [each]) if file.is_file()]
    for file in filter(is_own_hypotheses, files):
        if recorded := _RECORDED.search(first_line(file)):
            yield Clue(base_language(recorded[1]), file.name, True)
    folders = takewhile(lambda folder: folder != Path.home(), [path, *path.parents][:3])
    for each in (name, *(folder.name for folder in folders), *(file.name for file in files)):
        yield from _clues_in(each)


class _Sample:
    """Texts from all over a dataset. If a good part of them is plainly not English, only that part."""

    def __init__(self, texts: list[str]) -> None:
        texts = [text[:_SAMPLED_CHARACTERS] for text in texts[:: math.ceil(len(texts) / _SAMPLED_CLIPS)]]
        in_other_script = [text for text in texts if len(_NOT_LATIN.findall(text)) > len(_LATIN.findall(text)) / 2 + 1]
        self.in_other_script = len(in_other_script) > len(texts) / 4
        foreign = in_other_script if self.in_other_script else list(filter(_is_long_and_foreign, texts))
        self.texts = foreign if len(foreign) > len(texts) / 4 else texts
        self.words = [word for text in self.texts for word in _WORD.findall(text.lower())]

    def is_running_english(self) -> bool:
        return not self.in_other_script and sum(word in _ONLY_ENGLISH for word in self.words) > len(self.words) / 12

    def leads(self) -> dict[str, float]:
        """By how much each language is likelier than English, in nats a byte. The likeliest comes first."""
        import py3langid  # most of a second, which English text is spared

        text = " ".join(self.texts).lower()
        scores = dict(py3langid.rank(text))
        return {base_language(code): (score - scores["en"]) / len(text.encode()) for code, score in scores.items()}

    def has_foreign_sentences(self) -> bool:
        """Names, numerals, letters and clips of a few words are no evidence."""
        sentences = [words for text in self.texts if len(words := _WORD.findall(text)) > 3]
        plain = [word for words in sentences for word in words if len(word) > 1 and not word.istitle()]
        return self.in_other_script or (len(set(plain)) > 4 and _english_share(plain) < 0.8)


def _is_long_and_foreign(text: str) -> bool:
    words = _WORD.findall(text.lower())
    return len(words) > 15 and _ONLY_ENGLISH.isdisjoint(words) and _english_share(words) < 0.6


def _english_share(words: list[str]) -> float:
    """The dictionary also holds the short words of many languages, as in names; long words tell more."""
    known = sum(len(word) for word in words if in_dictionary(word.lower().replace("’", "'")))
    return known / (sum(map(len, words)) or 1)


def _by_text(sample: _Sample, clues: Iterator[Clue], name: str, guess: bool) -> Clue | None:
    if not sample.words or sample.is_running_english():
        return None
    others = [clue for clue in clues if clue.language != "en"]
    is_foreign = sample.has_foreign_sentences()
    if not others and not is_foreign:
        return None
    ranked = sample.leads()
    # Close kin, such as Bosnian and Croatian, are easily taken for each other.
    likely = list(takewhile(lambda code: code != "en", list(ranked)[:3]))
    is_plain = sample.in_other_script or max(ranked.values()) > _PLAIN_LEAD
    may_be_english = not is_plain or (not is_foreign and _english_share(sample.words) > 0.9)
    for clue in others:
        if clue.is_clear:
            cannot_be_checked = not may_be_english and (not is_foreign or clue.language not in ranked)
            if clue.language in likely or cannot_be_checked:
                return clue
        elif clue.language in likely[:1] and not may_be_english:
            return clue
    if may_be_english or not is_foreign:
        return None
    seen = next(code for code in ranked if code != "en")
    if guess:
        return Clue(seen, "its text", True)
    assumed = next((clue.language for clue in others if clue.is_clear), "en")
    raise UsageError(
        f"the text of {name} looks like {language_name(seen)}, not {language_name(assumed)};"
        f" give its language with --language, such as --language {seen}"
    )


def fill_languages(clips: list[Clip], clues: Iterator[Clue], name: str, *, guess: bool) -> None:
    """English needs no label. With `guess`, text that no clue explains is given the language that it looks like."""
    unlabelled = []
    for clip in clips:
        if not clip.language and (named := _CORPUS_ID.match(clip.id)):
            clip.language = None if named[1] == "en" else named[1]
        elif not clip.language:
            unlabelled.append(clip)
    if texts := [clip.text for clip in unlabelled if clip.text]:
        clue = _by_text(_Sample(texts), clues, name, guess)
    else:
        clue = next((clue for clue in clues if clue.is_clear), None) if unlabelled else None
    if clue and clue.language != "en":
        say(f"{name}: taken to be in {language_name(clue.language)}, from {clue.source}; --language gives another")
        for clip in unlabelled:
            clip.language = clue.language
