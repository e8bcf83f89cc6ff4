"""When more clips, or another voice, could no longer change what a contrast says."""

from math import sqrt

from harness.stats.contrasts import ALPHA
from probes.audit_tests import LEAST_TARGETS, Test
from probes.protocol import Comparison

# Haybittle and Peto's boundary. An early look adds at most this to the chance of a false flag, and a look that stops for
# want of an effect adds nothing.
CERTAIN = 0.001


def is_promising(test: Test) -> bool:
    """Whether it could flag, if it were the audit's only contrast."""
    return test.p is not None and test.p <= ALPHA and (test.difference or 0) >= test.least


def is_settled(test: Test) -> bool:
    """It flags for certain; or it has its power, and lies a standard error or more below what would flag."""
    if test.p_holm is None or test.ci is None or test.difference is None:
        return False
    if test.difference >= test.least:  # a lead over peers is judged by other benchmarks too, which have their own draws
        return test.against != "peers" and test.p_holm <= CERTAIN and test.ci[0] >= test.least
    if (test.difference + test.ci[1]) / 2 >= test.least:
        return False
    if test.doubt and test.against == "control audio":  # it clears nobody, however many clips it has
        return True
    size = max(test.worth_finding, test.least)
    return test.ruled_out <= size and (test.paired or (test.detectable or 1) <= size)


def may_differ_by_voice(alone: Comparison) -> bool:
    """`alone` compares the real clips with themselves. No voice can take away hits that they do not have."""
    if (found := alone.contrast) is None or not found.k or min(found.n) < LEAST_TARGETS:
        return False
    least_hits = 1 if found.discordant is None else LEAST_TARGETS
    return found.k[0] >= least_hits and found.rates[0] >= alone.least / 2  # the voices may get only some of the clips


def stays_low(alone: Comparison) -> bool:
    """Whether the rate would be too low to flag on more clips as well."""
    if (found := alone.contrast) is None or not found.k:
        return False
    return (found.k[0] + 1 + sqrt(found.k[0] + 1)) / found.n[0] < alone.least
