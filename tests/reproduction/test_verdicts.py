from types import SimpleNamespace

import numpy as np
import pytest

from fairens.reproduction.claims import CLAIMS, MAIN_CLAIMS
from fairens.reproduction.conclusions import weigh
from fairens.reproduction.published import is_informative, judge

NOISE = np.tile([-0.01, 0.01], 25)


def trials(values):
    """Trials of one reading, from a function of the method and the point."""
    return SimpleNamespace(
        experiment="census", values=lambda method, _, **at: values(method, **at)[None]
    )


@pytest.mark.parametrize(
    ("metric", "published", "ours", "verdict"),
    [
        ("sd", "0.100", NOISE * 0 + 0.115, "match"),
        ("sd", "0.100", NOISE * 0 + 0.116, "differs"),
        ("sd", "0.100", NOISE * 2 + 0.140, "match"),
        ("sd", "0.100", NOISE * 2 + 0.141, "differs"),
        ("flips", "40", NOISE * 0 + 44, "match"),
        ("flips", "40", NOISE * 0 + 45, "differs"),
    ],
)
def test_the_rule_at_its_edges(metric, published, ours, verdict):
    assert judge(SimpleNamespace(metric=metric, value=published), ours).verdict == verdict


@pytest.mark.parametrize(
    ("method", "published", "plain", "informative"),
    [
        ("CW", "0.05", 0.18, True),
        ("CW", "0.05", 0.06, False),  # the plain model matches too
        ("CW", "0.02", 0.18, False),  # and so would a constant
        ("Base", "0.05", 0.05, True),
    ],
)
def test_which_matches_are_informative(method, published, plain, informative):
    cell = SimpleNamespace(paper="cbr", experiment="census", method=method, metric="sd")
    vars(cell).update(value=published, tolerance=0.02, verdict="match")
    evidence = SimpleNamespace(ours=lambda _: trials(lambda method: NOISE + plain))
    assert is_informative(cell, evidence) == informative


@pytest.mark.parametrize(
    ("needs", "means", "verdict"),
    [
        ("all", [0.05, 0.05], "holds"),
        ("all", [0.05, 0.005], "inconclusive"),  # significant only without the correction
        ("all", [0.05, -0.05], "fails"),
        ("all", [0.0115], "holds"),
        ("all", [0.0115, 0.0115, 0.0115], "inconclusive"),  # Holm
        ("all", [0.05, 0], "inconclusive"),
        ("all", [0.05, None], "fails"),
        ("most", [0.05, 0.05, -0.05], "holds"),
        ("most", [0.05, -0.05, -0.05], "fails"),
        ("most", [0.05, None, None], "fails"),
        ("none", [0, 0.05], "holds"),
        ("none", [None], "holds"),
        ("none", [0, -0.05], "fails"),
    ],
)
def test_conclusions_are_weighed_by_the_corrected_test(needs, means, verdict):
    """None stands for a difference of exactly zero in every split."""
    differences = {str(at): NOISE * 0 if m is None else NOISE + m for at, m in enumerate(means)}
    assert weigh(differences, needs, overlap=0.25).verdict == verdict


@pytest.mark.parametrize("splits", [5, 50])
def test_an_effect_that_is_not_there_is_seldom_confirmed(splits):
    # Overlapping splits share a part of their error, which averaging does not remove.
    random, overlap = np.random.default_rng(0), 0.25
    worlds = random.normal(size=(1000, splits)) + random.normal(0, overlap**0.5, (1000, 1))
    verdicts = [weigh({"effect": each}, "all", overlap).verdict for each in worlds]
    assert 0.01 < verdicts.count("holds") / 1000 < 0.04


@pytest.mark.parametrize(("at_zero", "verdict"), [(0.3, "holds"), (0.05, "fails")])
def test_the_best_lambda_must_beat_zero_too(at_zero, verdict):
    [claim] = (each for each in CLAIMS if each.text.startswith("λ"))
    gaps = {0: at_zero, 0.1: 0.1, 0.2: 0.1}
    found = claim.differences(trials(lambda _, lam: gaps.get(lam, 0.2) + NOISE * lam))
    assert weigh({name: each[0] for name, each in found.items()}, "all", 0.25).verdict == verdict


@pytest.mark.parametrize(
    ("gaps", "verdict"),
    [
        ({"LF": 0.1}, "holds"),  # whatever the other two do, and though FairRet does nothing
        ({"WA": 0.1, "LF": 0.3, "FairRet": 0.4}, "holds"),
        ({"LF": 0.199}, "inconclusive"),
        ({"LF": 0.1, "FairRet": 0.05}, "fails"),
        ({"LF": 0.3, "FairRet": 0.4}, "fails"),
    ],
)
def test_the_case_based_papers_main_claim_needs_one_method_below_base_and_fairret(gaps, verdict):
    claim = MAIN_CLAIMS["cbr"]
    found = claim.differences(trials(lambda name: gaps.get(name, 0.2) + NOISE * (name in gaps)))
    differences = {name: values[0] for name, values in found.items()}
    assert weigh(differences, claim.needs, 0.25, claim.alternatives).verdict == verdict
