"""The test of a marked release, within an audit."""

from msgspec.structs import replace

from harness.data.hypotheses import System
from harness.data.joining import match_keys
from harness.errors import NothingUsable
from harness.recognizers.protocol import Recognizer
from perturb.auditing.stages import Stages
from perturb.options import Listening
from perturb.release.marks.release import Release
from perturb.release.marks.tracing import BASELINE, Tracer
from probes.report.glossary import MARKS
from probes.report.kinds import AuditedModel, MarksTest
from probes.report.traces import Traced
from probes.verdicts import Scope


def _with_trace(model: AuditedModel, release: str, traced: Traced) -> AuditedModel:
    """Marks can flag a model but never clear one, since it may have learned an unmarked copy."""
    found = MarksTest(release, traced.verdict, traced.p, traced.by, traced.asked, traced.followed, traced.learned_from)
    model, said = replace(model, marks=[*model.marks, found]), f"Marks in {release}: {traced.reason}"
    if traced.verdict != "flagged":
        return replace(model, reason=f"{model.reason} {said}")
    was_flagged = model.verdict == "flagged"
    return replace(
        model,
        verdict="flagged",
        reason=f"{said} {model.reason}" if was_flagged else said,
        findings=sorted({*model.findings, *traced.findings}),
        accused=[Scope(MARKS, release), *(model.accused if was_flagged else ())],
        settle=None,
        cleared=[],
    )


def add_marks(stages: Stages, release: Release, models: dict[str, AuditedModel]) -> None:
    """The report gets each model's result, and none of the marks."""
    clips, asked = list(release.clips.values()), dict[str, Recognizer | System]()
    for system in (each for each in stages.imported if match_keys(clips, each)[0]):
        asked[system.model] = system
    asked |= {name: stages.recognizer(name, greedy=True) for name in stages.settings.models}
    for name in models.keys() - asked.keys():
        stages.lacks(f"{MARKS} for {name}", "it has no transcripts of the marked clips", "--hyps that cover them")
    options = Listening(jobs=stages.options["jobs"], device=stages.options["device"])
    try:
        traced = Tracer(release, BASELINE, options).trace(list(asked.values()))
    except NothingUsable as error:
        return stages.lacks(f"{MARKS} in {release.name}", str(error), "the marked folder where the key expects it")
    for name, model in asked.items():
        if name in models:
            models[name] = _with_trace(models[name], release.name, traced[model.name])
