"""The contrasts that verdicts rest on: their correction for many, and how each is put into words."""

from collections.abc import Sequence
from math import inf
from typing import Literal

from msgspec.structs import replace

from harness.stats import special
from harness.stats.contrasts import ALPHA, Contrast, detectable_difference, holm
from probes.protocol import Finding
from probes.results import Count, lower_by

Against = Literal["control audio", "another voice", "peers"]
WORTH_FINDING = 0.2
_WORTH_FINDING_IN_LOGS = 0.69  # half the loss
_UNCONFIRMED = "nobody has confirmed its corrections (audio, perturb review or --corrected would)"
LEAST_TARGETS = 5  # on each side; a smaller contrast could show nothing, and would only blunt the others
_UNEVEN_LOSSES, _LEAST_LOSSES = 0.1, 3


class Test(Contrast, kw_only=True):
    """One of the contrasts that an audit fixes in advance."""

    probe: str
    benchmark: str
    against: Against
    control: str  # "fresh" or "control" audio, the voice, or the other benchmark
    about: str | None = None  # which of the probe's contrasts, if it has several
    behaviour: str = "Its rate is {}"
    finding: Finding = "memorised"  # what a flag from it would say
    least: float = 0.0  # the smallest difference that matters
    sees_training: bool = False
    elsewhere: list[float] = []  # against peers: its rate and theirs on the other benchmark
    p_holm: float | None = None
    detectable: float | None = None  # the smallest difference that it would probably find

    @property
    def is_positive(self) -> bool:
        return self.p_holm is not None and self.p_holm <= ALPHA and (self.difference or 0) >= self.least

    @property
    def doubt(self) -> str | None:
        """Why it can give no more than `suspect`."""
        if self.against == "peers":
            unheard = "nobody has checked these reference errors against the audio, and " if self.unconfirmed else ""
            return f"{unheard}other models and benchmarks are no matched control"
        if self.unmatched:
            return f"{self.unmatched} (a control from the benchmark's own source would settle it)"
        return _UNCONFIRMED if self.unconfirmed else None

    @property
    def settle(self) -> str:
        """What would turn its doubt into a flag, or lift it."""
        if self.finding == "recognises":
            return "Run perturb audit with the model and the benchmark's audio, to hear the same words in other voices."
        check = (
            "Check the corrections against the audio (--data, or perturb review). Then run"
            if self.unconfirmed
            else "Run"
        )
        return f"{check} perturb audit with the model, the benchmark's audio, and fresh speech from the same source."

    @property
    def worth_finding(self) -> float:
        return _WORTH_FINDING_IN_LOGS if self.standard_error else WORTH_FINDING

    @property
    def ruled_out(self) -> float:
        """The least difference that the data speak against, with no allowance in the model's favour."""
        return (self.ci[1] if self.ci else inf) + self.allowance

    @property
    def leans_positive(self) -> bool:
        return self.p is not None and self.p <= ALPHA and (self.difference or 0) >= max(self.least, WORTH_FINDING)

    def size(self, difference: float) -> str:
        """A contrast of means is one of logarithms."""
        if not self.standard_error:
            return f"{100 * difference:.0f} points"
        return f"{lower_by(difference):.{1 if lower_by(difference) > 0.99 else 0}%}"


def allow_for_losses(contrast: Contrast | None, *losses: Count) -> Contrast | None:
    """Where one side lost more transcripts, what is left of the two is not alike.

    Such a contrast clears no model. It is tested only if it holds even when every lost target speaks against it.
    """
    here, there = (side.k / max(1, side.n) for side in losses)
    uneven = abs(here - there) > _UNEVEN_LOSSES and max(side.k for side in losses) >= _LEAST_LOSSES
    if not uneven and (contrast or max(here, there) < 0.5):
        return contrast
    if contrast and contrast.p is not None and contrast.difference and contrast.rates:
        least = contrast.rates[0] * (1 - here) - (contrast.rates[1] * (1 - there) + there)
        if least >= WORTH_FINDING:
            t = special.stdtrit(contrast.freedom, contrast.p) * least / contrast.difference
            return replace(contrast, p=float(special.stdtr(contrast.freedom, t)), uneven_losses=[here, there])
    reason = f"its transcripts are missing or unusable for {here:.0%} of the targets, and {there:.0%} of the control's"
    return replace(contrast or Contrast(), ci=None, p=None, untestable=reason)


def correct_for_many(tests: Sequence[Test]) -> None:
    """Give every test of an audit its `p_holm`, and its `detectable` difference at Holm's strictest level."""
    tested = [(each, each.p) for each in tests if each.p is not None and min(each.n) >= LEAST_TARGETS]
    # Tarone's rule: with so few discordant pairs a test cannot be positive, whichever way they fall, and is not counted.
    for test, _ in tested:
        test.p_holm = 1.0
    tested = [
        (each, p)
        for each, p in tested
        if each.against != "another voice" or each.discordant is None or each.discordant >= LEAST_TARGETS
    ]
    for (test, _), p in zip(tested, holm([p for _, p in tested]), strict=True):
        test.p_holm = p
        if not test.paired and not test.uneven_losses:
            test.detectable = detectable_difference(test, ALPHA / len(tested))


def _p_value(p: float) -> str:
    return "< 1e-06" if p < 1e-6 else f"= {p:.1g}"


def beside_peers(test: Test) -> str:
    own, usual = (f"{each:.0%}" for each in test.rates)
    shown = f"{test.behaviour.format(own)} on {test.benchmark} ({test.k[0]} of {test.n[0]}), where its middle peer has {usual}"
    if not test.elsewhere:
        return shown
    return f"{shown}; on {test.control} it has {test.elsewhere[0]:.0%} and its peers {test.elsewhere[1]:.0%}"


def sentence(test: Test) -> str:
    if test.against == "peers":
        alone = "" if test.elsewhere else " No other benchmark shows whether it simply hears better than its peers."
        return (
            f"{beside_peers(test)} (corrected p {_p_value(test.p_holm or 0)}).{alone} That is no proof: {test.doubt}."
        )
    where = f"on {test.control} audio" if test.against == "control audio" else f"in another voice ({test.control})"
    if test.standard_error:
        behaviour = test.behaviour.format(test.size(test.difference or 0))
        shown = f"{behaviour} on {test.benchmark} than {where} (difficulty allowed for; "
    else:
        rate, control = (f"{each:.0%}" for each in test.rates)
        adjusted = "rates adjusted to one mix of targets; " if test.strata > 1 else ""
        shown = f"{test.behaviour.format(rate)} on {test.benchmark} but {control} {where} ({adjusted}"
    doubt = f", but {test.doubt}" if test.doubt else ""
    sureness = f"corrected p {_p_value(test.p_holm)}" if test.p_holm is not None else "too few targets to test"
    return f"{shown}{sureness}){doubt}."
