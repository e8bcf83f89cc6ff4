"""Arguments that several commands share. The text in `Annotated` is the command line's help."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, TypedDict, cast

from harness.data.selection import Selection
from harness.errors import UsageError
from harness.files import StrPath
from harness.table_types import ClipTable, HypothesisTable
from harness.text.normalizer_names import NormalizerName

Data = Annotated[StrPath | ClipTable, "A dataset: a folder, a table, or hf://owner/name."]
Hyps = Annotated[StrPath | Iterable[StrPath] | HypothesisTable, "Files of hypotheses, or folders of them."]
OutputFolder = Annotated[StrPath, "The folder to write."]
OutputFile = Annotated[StrPath | None, "The file to write."]
ReportFile = Annotated[StrPath | None, "Where to write the report, as JSON."]
Targets = Annotated[str | None, "masked, corrections or spellings (default: the first of these that DATA has)."]
Seed = Annotated[int, "The same seed gives the same result."]
Normalizer = Annotated[NormalizerName, "What is done to both texts before errors are counted."]
Jobs = Annotated[int | None, "How many cores to use (default: all)."]
AllowMissing = Annotated[bool, "Leave out clips that have no hypothesis, and say how many."]
ShowAnswers = Annotated[bool, "Put a sealed set's clips and answers in the page, which must then stay private."]


class Running(Selection, total=False):
    jobs: Jobs


class Listening(Running, total=False):
    device: Annotated[str | None, "cpu, cuda or cuda:N (default: a GPU if there is one)."]


class Aligning(Listening, total=False):
    aligner: Annotated[str | None, "hmm, ctc, whisperx, a CTC model or a script (default: by language)."]
    alignment: Annotated[StrPath | None, "Word times made elsewhere: CTM, TextGrid or JSON, a file or a folder."]


class Collecting(TypedDict, total=False):
    style: Annotated[Literal["librispeech", "voxpopuli"] | None, "Write references in this benchmark's conventions."]
    exclude: Annotated[
        StrPath | ClipTable | None, "A benchmark; clips that share words with its references are flagged."
    ]
    language: Annotated[str | None, "The language (default: en)."]
    aligner: Annotated[str | None, "hmm, ctc or a CTC model (default: by language)."]
    device: Annotated[str | None, "cpu, cuda or cuda:N, for a CTC aligner."]
    jobs: Jobs


def selection_in(options: Mapping[str, Any], allowed: type) -> Selection:
    """The dataset's part of a command's options. A misspelled option is an error, not a default."""
    if unknown := options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected argument {sorted(unknown)[0]!r}")
    return cast(Selection, {name: value for name, value in options.items() if name in Selection.__annotations__})


def refuse_unused(why: str, **given: object) -> None:
    """An option that would have no effect is an error. `given` holds None, False or nothing for those left out."""
    for name, value in given.items():
        if value:
            raise UsageError(f"--{name.replace('_', '-')} has no effect {why}")


def names_in(given: str | Iterable[str]) -> list[str]:
    """Names given one by one, or joined by commas."""
    names = (given if isinstance(given, str) else ",".join(given)).split(",")
    return [name.strip() for name in names if name.strip()]


def non_negative_numbers(texts: Iterable[str], option: str) -> list[float]:
    with suppress(ValueError):
        if (numbers := [float(text) for text in texts]) and all(0 <= number < 1e6 for number in numbers):
            return numbers
    raise UsageError(f"{option} takes numbers that are not negative")
