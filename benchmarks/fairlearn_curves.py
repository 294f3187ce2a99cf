"""Parity beside fairlearn's ExponentiatedGradient.

The same base learner, features and five splits, one thread, at bounds .005, .02, .05 and .10.
fairlearn's bound limits each group's distance from the overall rate, so the two are compared at
equal mean signed test gap: parity's accuracy is read off its own curve, between measured points,
at each gap that fairlearn reached. fairlearn is scored by its expected predictions.
"""

import time
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from benchmarks.data import Sample, paper_splits
from benchmarks.harness import seconds, times
from fairens import ParityClassifier
from fairens.errors import DataUnavailableError
from fairens.methods.baselines import logistic
from fairens.reporting.canvas import canvas, looks, to_svg
from fairens.reporting.document import Block, Grid, Picture

BOUNDS = (0.005, 0.02, 0.05, 0.10)
# Parity's curve costs no further fit, so it has more points to read between.
CURVE = sorted({0, 0.01, 0.015, 0.03, 0.04, 0.075, 0.125, 0.15, 0.2, *BOUNDS})
BOOSTING = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
LEARNERS = dict.fromkeys(["crime", "credit"], logistic()) | dict.fromkeys(
    ["compas", "uci_cc", "census", "exemplar"], BOOSTING
)


class Curve(NamedTuple):
    points: Any  # [bound, (signed gap, accuracy)]
    one_fit: float
    whole: float


def measure() -> list[Block]:
    curves = {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name, learner in LEARNERS.items():
            with suppress(DataUnavailableError):
                runs = [(_ours(learner, s), _theirs(learner, s)) for s in paper_splits(name, 5)]
                curves[name] = [_mean(side) for side in zip(*runs, strict=True)]

    lines = []
    for name, (ours, theirs) in curves.items():
        level = np.interp(theirs.points[:, 0], *ours.points[ours.points[:, 0].argsort()].T)
        leads = level - theirs.points[:, 1]
        cells = [
            f"{lead:+.4f} at {gap:+.3f}"
            for lead, gap in zip(leads, theirs.points[:, 0], strict=True)
        ]
        speed = [times(theirs.one_fit, ours.one_fit), times(theirs.whole, ours.whole)]
        lines.append([name, *cells, seconds(ours.one_fit), *speed])
    header = ["data", *(f"accuracy lead, bound {b}" for b in BOUNDS), "fit", "one fit", "curve"]
    return [Grid(header, lines, range(1, 8)), _figure(curves)]


def _ours(learner: Any, data: Sample) -> Curve:
    start = time.perf_counter()
    model = ParityClassifier(learner, max_gap=BOUNDS[0]).fit(*data[:3])
    one_fit = time.perf_counter() - start
    models = [model.at(bound) for bound in CURVE]
    whole = time.perf_counter() - start
    return Curve([_score(each.predict(data.X_test), data) for each in models], one_fit, whole)


def _theirs(learner: Any, data: Sample) -> Curve:
    start = time.perf_counter()
    models = [
        ExponentiatedGradient(learner, DemographicParity(difference_bound=bound)).fit(
            data.X, data.y, sensitive_features=data.high
        )
        for bound in BOUNDS
    ]
    whole = time.perf_counter() - start
    points = [_score(model._pmf_predict(data.X_test)[:, 1], data) for model in models]
    return Curve(points, whole / len(BOUNDS), whole)


def _score(chance: Any, data: Sample) -> tuple[float, float]:
    gap = chance[data.high_test].mean() - chance[~data.high_test].mean()
    return gap, np.where(data.y_test, chance, 1 - chance).mean()


def _mean(curves: tuple[Curve, ...]) -> Curve:
    return Curve(*(np.mean(field, axis=0) for field in zip(*curves, strict=True)))


def _figure(curves: dict[str, list[Curve]]) -> Picture:
    with canvas(9, 5.4) as figure:
        for axes, (name, pair) in zip(figure.subplots(2, 3).flat, curves.items(), strict=False):
            for curve, label, look in zip(pair, ("parity", "fairlearn"), looks(), strict=False):
                axes.plot(*curve.points.T, **look, markersize=4, label=label)
            axes.set(title=name, xlabel="mean signed test gap", ylabel="accuracy")
        figure.axes[0].legend()
        words = "Accuracy against the gap, for parity and for fairlearn's ExponentiatedGradient."
        return Picture("fairlearn_curves.svg", words, to_svg(figure))
