"""Retraining beside fairlearn's reductions, and the cost of a search for alternatives.

The same LightGBM on every side, with one thread. Each method's scores are cut at the plain model's
volume on the test rows. fairlearn aims at equal selection rates. Its `ExponentiatedGradient` draws
lots, so its score is the mean of its members'. `GridSearch` gives ten models, and the one with the
narrowest gap on the training rows is taken. fairens is fitted at four bounds, and its accuracy is
read off that curve at the peer's gap on the test rows. Its time is that of its slowest fit. Figures
are means over three splits.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from fairlearn.reductions import DemographicParity, ExponentiatedGradient, GridSearch
from lightgbm import LGBMClassifier
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import fairens
from benchmarks.data import Sample, generated, paper_splits
from benchmarks.harness import best_time, seconds, times
from fairens.document.blocks import Block, Grid

LEARNER = LGBMClassifier(verbose=-1, n_jobs=1)
SPLITS = 3
BOUNDS = (0.02, 0.05, 0.1, 0.15)
Scorer = Callable[[Any], Any]
Fit = Callable[[Sample, float], list[Scorer]]  # given the rows and the volume


def measure() -> list[Block]:
    tables = {
        "census": list(paper_splits("census", SPLITS)),
        "generated": [generated(25_000, 20, seed) for seed in range(SPLITS)],
    }
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        lines = [line for name, splits in tables.items() for line in _races(name, splits)]
        search = _search()
    header = ["data", "peer", "its gap", "its accuracy", "ours at that gap", "lead", "our speed"]
    return [
        Grid(header, lines, range(2, 7)),
        Grid(["search", "time", "one fit", "in fits", "target"], [search], range(1, 5)),
    ]


def _races(name: str, splits: list[Sample]) -> Iterator[list[str]]:
    volumes = [clone(LEARNER).fit(data.X, data.y).predict(data.X).mean() for data in splits]

    def mean(fit: Fit) -> Any:
        return np.mean([_tested(fit, *pair) for pair in zip(splits, volumes, strict=True)], axis=0)

    gaps, accuracies, taken = np.array([mean(partial(_ours, bound)) for bound in BOUNDS]).T
    size = f"{name}, {len(splits[0].X):,} × {splits[0].X.shape[1]}"
    for peer, fit in {"GridSearch": _grid, "ExponentiatedGradient": _gradient}.items():
        gap, theirs, slow = mean(fit)
        ours = np.interp(gap, gaps, accuracies, left=np.nan, right=np.nan)
        figures = f"{gap:.3f}", f"{theirs:.4f}", f"{ours:.4f}", f"{ours - theirs:+.4f}"
        yield [size, peer, *figures, times(slow, taken.max())]


def _tested(fit: Fit, data: Sample, volume: float) -> tuple[float, float, float]:
    """The gap and the accuracy on the test rows, and the seconds that the fit took."""

    def judged(score: Scorer, X: Any, y: Any, high: Any) -> tuple[float, float]:
        yes = (scores := score(X)) > np.quantile(scores, 1 - volume)
        return yes[high].mean() - yes[~high].mean(), (yes == y).mean()

    start = perf_counter()
    scorers = fit(data, volume)
    taken = perf_counter() - start
    best = min(scorers, key=lambda score: abs(judged(score, *data[:3])[0]))
    return *judged(best, *data[3:]), taken


def _ours(bound: float, data: Sample, volume: float) -> list[Scorer]:
    model = fairens.RetrainedClassifier(LEARNER, max_gap=bound, selection_rate=volume)
    return [model.fit(*data[:3]).margin]


def _grid(data: Sample, volume: float) -> list[Scorer]:
    search = GridSearch(LEARNER, DemographicParity())
    search.fit(data.X, data.y, sensitive_features=data.high)
    return [lambda X, model=model: model.predict_proba(X)[:, -1] for model in search.predictors_]


def _gradient(data: Sample, volume: float) -> list[Scorer]:
    mixture = ExponentiatedGradient(LEARNER, DemographicParity())
    mixture.fit(data.X, data.y, sensitive_features=data.high)
    members = [(x, mixture.predictors_[at]) for at, x in mixture.weights_.items() if x > 0]
    return [lambda X: sum(x * model.predict_proba(X)[:, -1] for x, model in members)]


def _search() -> list[str]:
    X, y, high = generated(62_500, 30)[:3]
    one = best_time(lambda: clone(LEARNER).fit(X, y), 3)
    whole = best_time(lambda: fairens.alternatives(LEARNER, X, y, sensitive_features=high, jobs=1))
    return [f"{len(X):,} × 30", seconds(whole), seconds(one), f"{whole / one:.0f}", "60"]
