"""The commands that convert and split datasets."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Unpack

from harness.console import warn
from harness.data.clips import write_manifest
from harness.data.datasets import load_dataset
from harness.data.export import Written, export, self_contained
from harness.data.file_kinds import CORRECTED, MANIFEST, REVIEWED, SPLIT, rows_of
from harness.data.outputs import check_file, check_output, note_written
from harness.data.selection import Selection
from harness.data.splits import parse_date, parse_sides, split_clips
from harness.errors import NothingUsable, UsageError
from harness.files import StrPath, write_skips_beside
from perturb.alignment.anchors import LONGEST
from perturb.options import Data, Running, Seed, refuse_unused, selection_in
from perturb.segmenting.recordings import LONG_SECONDS, cut_long_recordings, is_long


def import_(
    data: Data,
    output: Annotated[StrPath, "The manifest to write; a folder, for an audiofolder."],
    *,
    to: Annotated[Literal["manifest", "nemo", "audiofolder"], "The format to write."] = "manifest",
    cut_over: Annotated[float, "Recordings of more seconds than this are cut into clips."] = LONG_SECONDS,
    whole: Annotated[bool, "Leave long recordings as they are."] = False,
    aligner: Annotated[str | None, "hmm, ctc or a CTC model, for cutting (default: by language)."] = None,
    **options: Unpack[Running],
) -> Written:
    """Write any dataset or variant as a manifest, or for other people's tools. Long recordings are cut into clips."""
    if whole:
        refuse_unused("with --whole", cut_over=cut_over != LONG_SECONDS, aligner=aligner)
    if not cut_over >= LONGEST:
        raise UsageError(f"--cut-over must be at least {LONGEST:.0f} seconds, since a cut clip may be as long")
    dataset = load_dataset(data, listen=to == "audiofolder", need_text=False, **selection_in(options, Running))
    jobs = options.get("jobs")
    if whole:
        return export(dataset, output, to, jobs)
    if embedded := [clip for clip in dataset.clips if clip.embedded_at and is_long(clip, cut_over)]:
        check_output(output, dataset.path)
        self_contained(embedded, output)  # gives them files, to which their clips can refer
    cut = cut_long_recordings(dataset, {"jobs": jobs, "aligner": aligner}, cut_over)
    written = export(cut.dataset, output, to, jobs)
    if unplaced := cut.skipped():
        written = replace(written, skipped=written.skipped | unplaced)
        write_skips_beside(Path(output, ".clips") if to == "audiofolder" else output, written.skipped)
    return written


def split(
    data: Data,
    output: Annotated[StrPath, "The manifest to write. If it exists, its clips keep their sides."],
    *,
    by: Annotated[str, "What must not be parted: speaker, date, or any column."] = "speaker",
    sides: Annotated[str | Mapping[str, float], "The sides and their shares of the groups."] = "train=0.8,test=0.2",
    cutoff: Annotated[str | None, "With --by date: clips from this day on go to the last side."] = None,
    seed: Seed = 0,
    drop_shared: Annotated[bool, "Leave out clips whose speaker is on another side, rather than fail."] = False,
    reassign: Annotated[bool, "Forget the sides that clips already have."] = False,
    **selection: Unpack[Selection],
) -> Written:
    """Give each clip a side, for good. The sides share no speaker."""

    def has_sides(found: str) -> bool:
        if found not in (MANIFEST, CORRECTED, REVIEWED):
            return False
        names = {row.get("split") for row in rows_of(Path(output))}
        return None not in names and (len(names) > 1 or names <= shares.keys())

    if cutoff:
        refuse_unused("with --cutoff, which parts by date", by=by not in ("speaker", "date"))
    shares = parse_sides(sides)
    dataset = load_dataset(data, **selection)
    check_output(output, dataset.path)
    check_file(output, SPLIT, skips=True, loses_nothing=has_sides)
    exists = Path(output).is_file() and Path(output).stat().st_size
    earlier = load_dataset(output, need_text=False, guess_language=True).clips if exists else []
    others = {clip.id for clip in earlier} - {clip.id for clip in dataset.clips}
    if others and (len(others) == len(earlier) or (dataset.selection.keys() & {"limit", "split"} and not reassign)):
        raise UsageError(f"{output} holds the sides of other clips, which would be lost; choose another file")
    frozen: dict[str, str] = {}
    if not reassign:
        for clips in (dataset.clips, earlier):
            if len({clip.split for clip in clips}) > 1:  # one name throughout, such as dev-clean, parts nothing
                frozen |= {clip.id: clip.split for clip in clips if clip.split}
    if all(clip.id in frozen for clip in dataset.clips):
        warn("every clip has a side already and keeps it; --reassign starts afresh")
    day = parse_date(cutoff, "--cutoff") if cutoff else None
    clips, skipped = split_clips(
        dataset.clips, frozen, by="date" if day else by, sides=shares, seed=seed, cutoff=day, drop_shared=drop_shared
    )
    if not clips:
        raise NothingUsable("no clip could be given a side")
    if unknown := sum(clip.speaker is None for clip in clips):
        warn(f"{unknown} clips have no speaker, so theirs may be on both sides; --speakers joins them from elsewhere")
    clips = self_contained(clips, output)
    write_skips_beside(output, skipped)
    write_manifest(output, clips)
    note_written(output, SPLIT)
    return Written(Path(output), clips, skipped)
