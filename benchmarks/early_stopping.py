"""Simulated audits that stop when settled, beside the same ones run in full. The argument is the number of runs."""

import sys

import numpy as np
from msgspec.structs import asdict

from harness.stats.contrasts import Trial, contrast, mean_contrast
from probes.audit_tests import Test, correct_for_many
from probes.membership.probe import LEAST_ADVANTAGE
from probes.stopping import is_settled

CLIPS, LOOKS = 800, (100, 200, 400, 800)


def rates(random, speakers, rate, correlation=0.05):
    own = random.beta(*(np.array([rate, 1 - rate]) * (1 / correlation - 1)), speakers)
    return random.random(CLIPS) < np.resize(own, CLIPS)


def losses(random, speakers, advantage):
    """In logs. A hundred clips a side have a standard error of about 0.1, as on LibriSpeech."""
    return advantage + np.resize(random.normal(0, 0.15, speakers), CLIPS) + random.normal(0, 0.6, CLIPS)


def tested(sides, speakers, size, least):
    trials = [
        [Trial(f"{side} {n % speakers}", value, key=(side, n)) for n, value in enumerate(values[:size].tolist())]
        for side, values in enumerate(sides)
    ]
    found = (contrast if sides[0].dtype == bool else mean_contrast)(*trials)
    test = Test(**asdict(found), probe="", benchmark="", against="control audio", control="", least=least)
    correct_for_many([test])  # alone, which is the least corrected
    return test


def is_cleared(test):
    return not test.is_positive and max(test.ruled_out, test.detectable or 1) <= test.worth_finding


def audits(draw, speakers, least, runs):
    """Shares: flagged by default and in full, cleared by default and in full, and of the clips heard."""
    random, outcomes = np.random.default_rng(0), []
    for _ in range(runs):
        sides = draw(random, speakers)
        full = tested(sides, speakers, CLIPS, least)
        looks = ((size, tested(sides, speakers, size, least)) for size in LOOKS[:-1])
        size, last = next((look for look in looks if is_settled(look[1])), (CLIPS, full))
        outcomes.append((last.is_positive, full.is_positive, is_cleared(last), is_cleared(full), size / CLIPS))
    return np.mean(outcomes, axis=0)


SETTINGS = {
    f"{name}, {base + effect:.0%} against {base:.0%}": (
        lambda random, speakers, pair=(base + effect, base): [rates(random, speakers, each) for each in pair],
        least,
    )
    for name, base, least, effects in (("recovery", 0.03, 0.05, (0, 0.1, 0.2)), ("errors", 0.3, 0.1, (0, 0.2)))
    for effect in effects
} | {
    f"membership, {1 - np.exp(-effect):.0%} lower": (
        lambda random, speakers, effect=effect: [losses(random, speakers, each) for each in (effect, 0)],
        LEAST_ADVANTAGE,
    )
    for effect in (0, 0.2, 0.5, 0.7)
}

if __name__ == "__main__":
    for name, (draw, least) in SETTINGS.items():
        for speakers in (10, 40):
            shares = audits(draw, speakers, least, int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
            line = "flagged {:.1%}, in full {:.1%}; cleared {:.1%}, in full {:.1%}; clips {:.0%}".format(*shares)
            print(f"{name}, {speakers} speakers: {line}", flush=True)
