"""The probes."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Unpack

from harness.data.datasets import load_dataset
from harness.data.file_kinds import report_of
from harness.data.hypotheses import hypothesis_files, load_systems
from harness.data.inputs import load_inputs, refuse_shared_clips
from harness.data.outputs import check_file, check_output
from harness.data.selection import Selection
from harness.errors import UsageError
from harness.files import Paths, StrPath, as_paths
from harness.recognizers.choice import teacher_forced
from harness.table_types import ClipTable, HypothesisTable
from perturb.options import AllowMissing, Data, Hyps, Jobs, Listening, ReportFile, Targets, refuse_unused, selection_in
from probes.disagreement.probe import Disagreement
from probes.likelihood.probe import Likelihood
from probes.matching import match_control
from probes.membership.probe import MembershipProbe
from probes.protocol import AnyProbe, Inputs, Subject, usual_targets
from probes.recovery.probe import Recovery
from probes.registry import PROBES
from probes.report.document import Report
from probes.runs import run_probe
from probes.switching.probe import Switching
from probes.switching.spellings import Spellings
from probes.wording.translation import Survivors

Pair = tuple[StrPath | ClipTable, Paths | HypothesisTable]
Against = Annotated[Pair | None, "DATA HYPS of a control, such as fresh audio or another voice, to contrast with."]
Phrases = Annotated[StrPath | None, "For translations: lines of PHRASE = TRANSLATION | TRANSLATION that can be judged."]


def _judge(
    probe: AnyProbe,
    pooled: Sequence[Pair | None],
    control: Sequence[Pair | None],
    output: StrPath | None,
    allow_missing: bool,
    jobs: int | None,
    selection: Selection,
) -> Report:
    """Of the options that select from the first dataset, only the language holds for the others."""
    check_file(output, report_of(probe.name))

    def load(pairs: Sequence[Pair | None], chosen: Selection) -> list[Inputs]:
        return [Inputs(*load_inputs(*pair, output, chosen), jobs) for pair in pairs if pair]

    others: Selection = {"language": selection.get("language")}
    inputs = load(pooled[:1], selection) + load(pooled[1:], others)
    return Report.of(run_probe(probe, inputs, load(control, others), allow_missing=allow_missing)).save(output)


def generic_command(name: str) -> Callable[..., Report]:
    """For a probe that has no options of its own."""

    def command(
        data: Data,
        hyps: Hyps,
        output: ReportFile = None,
        *,
        against: Against = None,
        allow_missing: AllowMissing = False,
        **selection: Unpack[Selection],
    ) -> Report:
        return _judge(PROBES[name], [(data, hyps)], [against], output, allow_missing, None, selection)

    command.__doc__ = PROBES[name].description
    return command


def probe_recovery(
    data: Data,
    hyps: Hyps,
    output: ReportFile = None,
    *,
    against: Against = None,
    phrases: Phrases = None,
    allow_missing: AllowMissing = False,
    jobs: Jobs = None,
    **selection: Unpack[Selection],
) -> Report:
    """How often each model writes what was masked. HYPS may cover the unmasked clips too."""
    return _judge(Recovery(Survivors.read(phrases)), [(data, hyps)], [against], output, allow_missing, jobs, selection)


def probe_disagreement(
    data: Data,
    hyps: Hyps,
    output: ReportFile = None,
    *,
    against: Against = None,
    phrases: Phrases = None,
    allow_missing: AllowMissing = False,
    jobs: Jobs = None,
    **selection: Unpack[Selection],
) -> Report:
    """How often each model repeats the reference's errors. DATA is what consensus wrote, or a variant of it."""
    return _judge(
        Disagreement(Survivors.read(phrases)), [(data, hyps)], [against], output, allow_missing, jobs, selection
    )


def probe_switching(
    data: Data,
    hyps: Hyps,
    output: ReportFile = None,
    *,
    with_: Annotated[Pair | None, "DATA HYPS of a second benchmark, pooled with the first."] = None,
    against: Against = None,
    against_with: Annotated[Pair | None, "DATA HYPS of the second benchmark's control."] = None,
    families: Annotated[StrPath | None, "A TOML file of more spellings."] = None,
    allow_missing: AllowMissing = False,
    jobs: Jobs = None,
    **selection: Unpack[Selection],
) -> Report:
    """Whether each model picks the reference's spelling where two sound alike."""
    if not (with_ and against):
        refuse_unused("without both --with and --against", against_with=against_with)
    probe = Switching(Spellings(families))
    return _judge(probe, [(data, hyps), with_], [against, against_with], output, allow_missing, jobs, selection)


def _subjects(models: Paths, device: str | None) -> list[Subject]:
    recognizers = [teacher_forced(os.fspath(name), device) for name in as_paths(models)]
    return [Subject(each.name, each.revision, {"precision": each.precision}, recognizer=each) for each in recognizers]


def probe_membership(
    data: Data,
    hyps: Annotated[Paths | HypothesisTable, "Transcripts, for models that are known only by them."] = (),
    output: ReportFile = None,
    *,
    against: Annotated[StrPath | ClipTable, "DATA of a control: like the benchmark, but never trained on."],
    model: Annotated[StrPath | Iterable[StrPath], "A model's Hub id or folder; may be repeated."] = (),
    against_hyps: Annotated[Paths | HypothesisTable, "Transcripts of the control, if HYPS do not cover it."] = (),
    allow_missing: AllowMissing = False,
    **options: Unpack[Listening],
) -> Report:
    """Whether each model does better on the benchmark than on other clips that are just as hard."""
    check_file(output, report_of(MembershipProbe.name))
    if not (as_paths(hyps) or as_paths(model)):
        raise UsageError("give a --model, or the transcripts of one as HYPS")
    if not as_paths(hyps):
        refuse_unused("without HYPS", against_hyps=against_hyps, allow_missing=allow_missing)
    datasets = [
        load_dataset(data, listen=True, **selection_in(options, Listening)),
        load_dataset(against, listen=True, language=options.get("language")),
    ]
    refuse_shared_clips(*datasets)
    given = [as_paths(hyps), as_paths(against_hyps) or as_paths(hyps)]
    if given[0] and given[0] == given[1] and (shared := set.intersection(*({c.id for c in d.clips} for d in datasets))):
        raise UsageError(f"both datasets have a clip {min(shared)!r}; give the control's transcripts as --against-hyps")
    files = [hypothesis_files(each, [dataset.path for dataset in datasets]) if each else [] for each in given]
    check_output(output, *(each.path for each in datasets), *files[0], *files[1])
    jobs, device = options.get("jobs"), options.get("device")
    subjects = _subjects(model, device)
    inputs = [
        Inputs(dataset.with_clips(dataset.timed_clips), [*subjects, *(load_systems(own) if own else ())], jobs, device)
        for dataset, own in zip(datasets, files, strict=True)
    ]
    probe = MembershipProbe(match_control(inputs[0].dataset.clips, inputs[1].dataset.clips, jobs))
    return Report.of(run_probe(probe, inputs[:1], inputs[1:], allow_missing=allow_missing)).save(output)


def probe_likelihood(
    data: Data,
    output: ReportFile = None,
    *,
    model: Annotated[StrPath | Iterable[StrPath], "A model's Hub id or folder; may be repeated."],
    targets: Targets = None,
    against: Annotated[StrPath | ClipTable | None, "DATA of a control, to contrast the mean margin with."] = None,
    **options: Unpack[Listening],
) -> Report:
    """Which reading each model finds more likely, by teacher forcing."""
    check_file(output, report_of(Likelihood.name))
    if targets not in (None, "masked", "corrections", "spellings"):
        raise UsageError("--targets must be masked, corrections or spellings")
    datasets = [load_dataset(data, listen=True, **selection_in(options, Listening))]
    datasets += [load_dataset(against, listen=True, language=options.get("language"))] if against else []
    check_output(output, *(each.path for each in datasets))
    subjects = _subjects(model, options.get("device"))
    inputs = [Inputs(dataset, [*subjects], options.get("jobs")) for dataset in datasets]
    probe = Likelihood(targets or usual_targets(datasets[0].clips))
    return Report.of(run_probe(probe, inputs[:1], inputs[1:], allow_missing=False)).save(output)
