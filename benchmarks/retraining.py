"""Retraining beside fairlearn's reductions, and the cost of a search for alternatives.

The same LightGBM on every side, with one thread. Each method's scores are cut at the plain model's
volume on the test rows. fairlearn aims at equal selection rates. Its `ExponentiatedGradient` draws
lots, so its score is the mean of its members'. `GridSearch` gives ten models, and the one with the
narrowest gap on the training rows is taken. fairens is then given the gap that its peer left there
as its bound. Figures are means over three splits.
"""

import warnings
from collections.abc import Callable, Iterator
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
Scorer = Callable[[Any], Any]


def measure() -> list[Block]:
    tables = {
        "census": list(paper_splits("census", SPLITS)),
        "generated": [generated(25_000, 20, seed) for seed in range(SPLITS)],
    }
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        lines = [line for name, splits in tables.items() for line in _races(name, splits)]
        search = _search()
    header = ["data", "peer", "its gap", "our gap", "its accuracy", "our accuracy", "our speed"]
    return [
        Grid(header, lines, range(2, 7)),
        Grid(["search", "time", "one fit", "in fits", "target"], [search], range(1, 5)),
    ]


def _races(name: str, splits: list[Sample]) -> Iterator[list[str]]:
    for peer, fit in {"GridSearch": _grid, "ExponentiatedGradient": _gradient}.items():
        theirs, ours = np.mean([_race(data, fit) for data in splits], axis=0)
        figures = (f"{side[at]:.3f}" for at in (0, 1) for side in (theirs, ours))
        size = f"{name}, {len(splits[0].X):,} × {splits[0].X.shape[1]}"
        yield [size, peer, *figures, times(theirs[2], ours[2])]


def _race(data: Sample, fit: Callable[[Sample], list[Scorer]]) -> list[tuple[float, ...]]:
    """Each side's gap and accuracy on the test rows, and its seconds."""
    volume = clone(LEARNER).fit(data.X, data.y).predict(data.X).mean()

    def judged(score: Scorer, X: Any, y: Any, high: Any) -> tuple[float, float]:
        yes = (scores := score(X)) > np.quantile(scores, 1 - volume)
        return abs(yes[high].mean() - yes[~high].mean()), (yes == y).mean()

    start = perf_counter()
    scorers = fit(data)
    taken = perf_counter() - start
    gaps = [judged(score, *data[:3])[0] for score in scorers]
    model = fairens.RetrainedClassifier(LEARNER, max_gap=min(gaps), selection_rate=volume)
    start = perf_counter()
    model.fit(*data[:3])
    ours = perf_counter() - start
    return [
        (*judged(scorers[np.argmin(gaps)], *data[3:]), taken),
        (*judged(model.margin, *data[3:]), ours),
    ]


def _grid(data: Sample) -> list[Scorer]:
    search = GridSearch(LEARNER, DemographicParity())
    search.fit(data.X, data.y, sensitive_features=data.high)
    return [lambda X, model=model: model.predict_proba(X)[:, -1] for model in search.predictors_]


def _gradient(data: Sample) -> list[Scorer]:
    mixture = ExponentiatedGradient(LEARNER, DemographicParity())
    mixture.fit(data.X, data.y, sensitive_features=data.high)
    members = [(x, mixture.predictors_[at]) for at, x in mixture.weights_.items() if x > 0]
    return [lambda X: sum(x * model.predict_proba(X)[:, -1] for x, model in members)]


def _search() -> list[str]:
    X, y, high = generated(62_500, 30)[:3]
    one = best_time(lambda: clone(LEARNER).fit(X, y), 3)
    whole = best_time(lambda: fairens.alternatives(LEARNER, X, y, sensitive_features=high, jobs=1))
    return [f"{len(X):,} × 30", seconds(whole), seconds(one), f"{whole / one:.0f}", "60"]
