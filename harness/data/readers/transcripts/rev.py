"""Rev's .nlp, as in Earnings-21 and -22: one recording, with a token on each line and no quoting."""

import math
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from harness.data.readers.records import seconds
from harness.data.readers.transcripts.passage import Passage
from harness.errors import PerturbError
from harness.files import read_lines

_READ = ("prepunctuation", "token", "punctuation", "ts", "endts")


def _headers(lines: Iterator[tuple[int, str]], path: Path) -> list[str]:
    for number, line in lines:
        if any(headers := [cell.strip().lower() for cell in line.split("|")]):
            if "token" not in headers:
                raise PerturbError(
                    f"{path}, line {number}: expected a header such as token|speaker|ts|endTs|punctuation"
                )
            return headers
    return []


def _times(start: str, end: str, path: Path, number: int) -> tuple[float, float] | None:
    try:  # a call has a line for each word, so the usual case comes first
        if 0 <= (first := float(start)) <= (last := float(end)) < math.inf:
            return first, last
    except ValueError:
        pass
    where = f"{path}, line {number}"
    began, ended = seconds(start, "ts", where), seconds(end, "endTs", where)
    return None if began is None or ended is None else (began, ended)


def read_nlp(path: Path, name: str) -> Iterator[Passage]:
    lines = enumerate(read_lines(path), start=1)
    headers = _headers(lines, path)
    width, places = len(headers), {header: place for place, header in enumerate(headers)}
    pick, blanks = itemgetter(*(places.get(column, width) for column in _READ)), [""] * (width + 1)
    words: list[str] = []
    times: list[list[str | float]] = []
    for number, line in lines:
        cells = line.split("|")
        if len(cells) != width and line.replace("|", "").strip():
            if len(cells) < 2 or "".join(cells[width:]).strip():
                raise PerturbError(f"{path}, line {number}: {len(cells)} cells where the header has {width}")
        before, token, after, start, end = pick(cells + blanks)
        token = token.strip()
        if token.lower() == "token" and [cell.strip().lower() for cell in cells] == headers:
            continue
        # Some systems put the % of an amount with the punctuation, so that is part of what was said.
        if word := f"{before.strip()}{token}{after.strip()}":
            words.append(word)
            if (start or end) and (found := _times(start, end, path, number)):
                times.append([word, *found])
    # A speaker's number holds within one file only, so it names nobody.
    yield Passage(str(path), name, " ".join(words), word_times=times or None)
