"""Which aligner serves which clip."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness.audio.samples import Audio
from harness.data.clips import Clip
from harness.errors import TransientSkip, UsageError
from harness.execution.isolated import BUILT_IN, Engine
from harness.execution.model_hub import resolve_model
from harness.execution.workers import Workers
from harness.files import Row
from harness.text.languages import language_for
from perturb.alignment.ctc_aligner import CtcAligner
from perturb.alignment.forced import Heard
from perturb.alignment.given_times import EngineAligner, GivenTimes
from perturb.alignment.hmm import HmmAligner, HmmHeard, Sound
from perturb.alignment.parts import align_in_parts
from perturb.alignment.result import Aligner, Alignment
from perturb.options import Aligning


@dataclass(frozen=True)
class Aligners:
    by_language: dict[str, Aligner]
    unavailable: dict[str, str]  # languages without one, and why

    def of(self, clip: Clip) -> Aligner:
        if clip.lang in self.unavailable:
            raise TransientSkip(self.unavailable[clip.lang])
        return self.by_language[clip.lang]

    def align(self, audio: Audio, clip: Clip) -> Alignment:
        alignment = align_in_parts(self.of(clip), audio, clip)
        return alignment.require_match() if self.of(clip).checks_text else alignment

    def hear(self, audio: Audio, clip: Clip) -> Heard:
        """The clip's acoustic scores: the CTC aligner's own, else the HMM's."""
        aligner = self.of(clip)
        return aligner.hear(audio) if isinstance(aligner, CtcAligner) else HmmHeard(Sound(audio), clip.lang)

    def describe(self) -> Row:
        return {language: aligner.describe() for language, aligner in self.by_language.items()}

    def workers(self, jobs: int | None) -> Workers:
        threads = min((each.threads for each in self.by_language.values() if each.threads), default=0)
        return Workers(jobs, threads=threads)


def _named_aligner(name: str | None, options: Aligning, languages: list[str]) -> Aligner | None:
    alignment, device = options.get("alignment"), options.get("device")
    if alignment and name:
        raise UsageError("give --aligner or --alignment, not both")
    if alignment:
        return GivenTimes.read(Path(alignment))
    if name is None or name == "ctc":
        return None
    if name == "whisperx" or name.endswith(".py"):
        script = BUILT_IN / "whisperx_aligner.py" if name == "whisperx" else Path(name).absolute()
        return EngineAligner(Engine(script, {"device": device, "languages": languages}))
    return HmmAligner() if name == "hmm" else CtcAligner(resolve_model(name), device)


def choose_aligners(clips: Iterable[Clip], options: Aligning) -> Aligners:
    name, device = options.get("aligner") and str(options["aligner"]), options.get("device")
    languages = sorted({clip.lang for clip in clips})
    if chosen := _named_aligner(name, options, languages):
        return Aligners(dict.fromkeys(languages, chosen), {})
    aligners = Aligners({}, {})
    for language in languages:
        rules = language_for(language)
        if name is None and rules.aligned_by_hmm:
            aligners.by_language[language] = HmmAligner()
        elif name and rules.ctc_aligner:
            aligners.by_language[language] = CtcAligner(resolve_model(rules.ctc_aligner), device)
        else:
            lacking = f"no {'usual CTC model' if name else 'default aligner'} for {language}"
            aligners.unavailable[language] = f"{lacking}; name a CTC model with --aligner, or use --aligner hmm"
    return aligners
