"""Parity's accuracy beside fairlearn and OxonFair, at equal test gap.

Means over four splits, with the group left out of the features. Parity has its defaults. The peers
have scikit-learn's default booster, at a gap of .02 or a ratio of 0.8. fairlearn is
ExponentiatedGradient, scored by its expected predictions. Each peer's signed test gaps are
averaged, and parity's accuracy is read off its own curve at that gap. Equalized odds takes the
wider of its two mean gaps. A lead above zero is parity's.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from fairlearn import reductions
from joblib import Parallel, delayed, parallel_config
from oxonfair import DataDict, FairPredictor, group_metrics
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

from benchmarks.data import Sample, generated, paper_splits
from fairens import ParityClassifier
from fairens.document.blocks import Block, Grid
from fairens.errors import DataUnavailableError

SPLITS = 4
BOOSTER = HistGradientBoostingClassifier(random_state=0)
GAPS = (0, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 1)
RATIOS = (1, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.01)
GOALS = ("parity", "equalized odds", "ratio")


def measure() -> list[Block]:
    lines = []
    with warnings.catch_warnings(action="ignore"):
        for name, splits in _tables():
            with suppress(DataUnavailableError):
                lines += _lines(name, list(splits))
    header = ["data", "goal", "peer", "its test gap or ratio", "its accuracy", "parity's", "lead"]
    return [Grid(header, lines, range(3, 7))]


def _tables() -> Iterator[tuple[str, Iterator[Sample]]]:
    yield from ((name, paper_splits(name, SPLITS)) for name in ("census", "exemplar"))
    yield "generated", (generated(25_000, 12, seed=100 + each) for each in range(SPLITS))


def _lines(name: str, splits: list[Sample]) -> Iterator[list[str]]:
    sides = {"ours": _ours, "OxonFair": _oxonfair, "fairlearn": _fairlearn}
    with parallel_config("loky", inner_max_num_threads=1, max_nbytes=None):
        runs = {side: Parallel(-1)(map(delayed(run), splits)) for side, run in sides.items()}
    for goal in GOALS:
        curve = np.mean([run[goal] for run in runs["ours"]], axis=0)
        gaps, accuracies = np.array(sorted(_point(goal, each) for each in curve)).T
        for peer in ("fairlearn", "OxonFair"):
            gap, theirs = _point(goal, np.mean([run[goal] for run in runs[peer]], axis=0))
            ours = np.interp(gap, gaps, accuracies)
            # Beyond the end of parity's curve, its nearest point stands in, and is named.
            nearest = np.clip(gap, gaps[0], gaps[-1])
            at = "" if nearest == gap else f" at {nearest:.3f}"
            yield [
                name,
                goal,
                peer,
                f"{gap:.3f}",
                f"{theirs:.4f}",
                f"{ours:.4f}{at}",
                f"{ours - theirs:+.4f}",
            ]


def _ours(data: Sample) -> dict[str, Any]:
    parity, odds = (
        ParityClassifier(criterion=each, max_gap=1.0).fit(*data[:3])
        for each in ("sd", "equalized_odds")
    )
    models = [map(parity.at, GAPS), map(odds.at, GAPS), (parity.at(min_ratio=r) for r in RATIOS)]
    return {
        goal: [_rates(model.predict(data.X_test), data) for model in curve]
        for goal, curve in zip(GOALS, models, strict=True)
    }


def _oxonfair(data: Sample) -> dict[str, Any]:
    X, held_X, y, held_y, high, held_high = train_test_split(
        data.X, data.y * 1, data.high * 1, test_size=0.3, random_state=0
    )
    label, group = (clone(BOOSTER).fit(X, target) for target in (y, high))
    predictor = FairPredictor(label, DataDict(held_y, held_X, held_high), inferred_groups=group)
    bounds = [
        (group_metrics.demographic_parity, 0.02),
        (group_metrics.equalized_odds_max, 0.02),
        (group_metrics.disparate_impact, 0.8),
    ]
    found = {}
    for goal, bound in zip(GOALS, bounds, strict=True):
        predictor.fit(group_metrics.accuracy, *bound)
        found[goal] = _rates(predictor.predict(data.X_test), data)
    return found


def _fairlearn(data: Sample) -> dict[str, Any]:
    # Its bounds are between a group and the whole, which lies `share` of the way to the high one.
    share = data.high.mean()
    gap = 0.02 * max(share, 1 - share)
    moments = [
        reductions.DemographicParity(difference_bound=gap),
        reductions.EqualizedOdds(difference_bound=gap),
        reductions.DemographicParity(ratio_bound=0.8 / (0.8 + 0.2 * share), ratio_bound_slack=0),
    ]
    found = {}
    for goal, moment in zip(GOALS, moments, strict=True):
        model = reductions.ExponentiatedGradient(BOOSTER, moment)
        model.fit(data.X, data.y, sensitive_features=data.high)
        found[goal] = _rates(model._pmf_predict(data.X_test)[:, 1], data)
    return found


def _rates(positive: Any, data: Sample) -> list[float]:
    """Accuracy, then the low and high groups' rates: overall, among positives and negatives."""
    y, high = data.y_test, data.high_test
    rates = [positive[rows & side].mean() for rows in (y | ~y, y, ~y) for side in (~high, high)]
    return [np.where(y, positive, 1 - positive * 1.0).mean(), *rates]


def _point(goal: str, figures: Any) -> tuple[float, float]:
    accuracy, (low, high) = figures[0], figures[1:].reshape(3, 2).T
    gaps = high[0] - low[0], abs(high - low)[1:].max(), low[0] / high[0]
    return gaps[GOALS.index(goal)], accuracy
