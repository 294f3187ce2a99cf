"""Parity's speed beside OxonFair, fairlearn and HiGHS.

One thread on each side, and the best of repeated runs. Each library has its defaults, at a bound
of .02. OxonFair infers the groups, with two of scikit-learn's boosters and a 30% validation share.
"The correction alone" gives both the same two models' stored probabilities. HiGHS solves the
linear programme with a variable for each row, on 10,000 rows whose groups are known.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from typing import Any

import numpy as np
from oxonfair import DataDict, FairPredictor, group_metrics
from scipy.optimize import linprog
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from threadpoolctl import threadpool_limits

from benchmarks.data import WIDTHS, Sample, generated, paper_splits
from benchmarks.harness import best_time, seconds, times
from fairens import ParityClassifier
from fairens.document.blocks import Block, Grid
from fairens.errors import DataUnavailableError
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Groups
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.policy import correct
from fairens.methods.parity.rule import Cells, Scores
from fairens.methods.rivals.peers import OxonFair, Reduction

BOUND = 0.02
BOOSTER = HistGradientBoostingClassifier(random_state=0)
Race = tuple[str, str, Any, Any, int]  # the work, the data, theirs, ours, the target


class Stored(ClassifierMixin, BaseEstimator):
    """A fitted model whose predictions cost nothing."""

    def fit(self, X: Any, y: Any) -> Stored:
        self.classes_, self.stored_ = np.unique(y), BOOSTER.fit(X, y).predict_proba(X)
        return self

    def predict_proba(self, X: Any) -> Any:
        return self.stored_

    def predict(self, X: Any) -> Any:
        return self.stored_.argmax(axis=1)


def measure() -> list[Block]:
    lines = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for work, name, theirs, ours, target in _races():
            slow, quick = best_time(theirs, 3), best_time(ours, 2)
            lines.append(
                [work, name, seconds(slow), seconds(quick), times(slow, quick), f"{target}×"]
            )
    return [Grid(["work", "data", "peer", "parity", "ratio", "target"], lines, range(2, 6))]


def _races() -> Iterator[Race]:
    census = next(paper_splits("census", 1))
    yield _whole_fit("census", census)
    with suppress(DataUnavailableError):
        split = next(paper_splits("exemplar", 1))  # its training part alone is under 30,000 rows
        joined = map(np.concatenate, zip(split[:3], split[3:], strict=True))
        yield _whole_fit("exemplar", Sample(*joined, *split[3:]))
    for rows, width in product((40_000, 200_000), (3, 4, *WIDTHS.values())):
        yield _whole_fit("generated", generated(rows, width))
    yield from _given_the_models("census", census)
    yield _equalized_odds("census", census)
    for groups in (2, 5):
        yield _linear_programme(groups)


def _rows(name: str, data: Sample) -> tuple[str, tuple[Any, Any, Any]]:
    return f"{name}, {len(data.X):,} × {data.X.shape[1]}", (data.X, data.y * 1, data.high * 1)


def _whole_fit(name: str, data: Sample) -> Race:
    name, rows = _rows(name, data)
    theirs, ours = OxonFair(BOOSTER, max_gap=BOUND), ParityClassifier(max_gap=BOUND)
    return "a fit, against OxonFair", name, lambda: theirs.fit(*rows), lambda: ours.fit(*rows), 2


def _given_the_models(name: str, data: Sample) -> Iterator[Race]:
    name, (X, y, groups) = _rows(name, data)
    label, group = Stored().fit(X, y), Stored().fit(X, groups)
    frozen = {"estimator": FrozenEstimator(label), "group_estimator": FrozenEstimator(group)}
    ours = ParityClassifier(max_gap=BOUND, **frozen).fit(X, y, groups)

    def prepare() -> Any:
        return FairPredictor(label, DataDict(y, X, groups), inferred_groups=group)

    def search(predictor: Any) -> None:
        predictor.fit(group_metrics.accuracy, group_metrics.demographic_parity, BOUND)

    def solve() -> None:
        scores = replace(
            ours.held_out_, targets=replace(ours.held_out_.targets)
        )  # nothing is cached
        assert correct(scores, Goal(max_gap=BOUND)).met

    yield "the correction alone, against OxonFair", name, partial(search, prepare()), solve, 5
    whole = partial(ours.fit, X, y, groups)
    yield "the same with the input's checks", name, lambda: search(prepare()), whole, 5


def _equalized_odds(name: str, data: Sample) -> Race:
    name, rows = _rows(name, data)
    theirs = Reduction(BOOSTER, "equalized_odds", BOUND)
    ours = ParityClassifier(criterion="equalized_odds", max_gap=BOUND)
    work = "equalized odds, against ExponentiatedGradient"
    return work, name, lambda: theirs.fit(*rows), lambda: ours.fit(*rows), 10


def _linear_programme(count: int, rows: int = 10_000) -> Race:
    random = np.random.default_rng(0)
    group = random.integers(0, count, rows)
    eta = 1 / (1 + np.exp(-random.normal(1.5 * group / count - 1, 1.5)))
    rates = np.array([(group == each) / (group == each).sum() for each in range(count)])
    pairs = np.array([high - low for high, low in permutations(rates, 2)])

    def theirs() -> None:
        linprog(1 - 2 * eta, pairs, np.full(len(pairs), BOUND), bounds=(0, 1), method="highs")

    def ours() -> None:
        truth = Targets((eta > 0.5) * 1, 2, Groups.of(group))
        scores = Scores(np.array([1 - eta, eta]), {Cells(0): rates})
        correct(HeldOut(truth, scores).with_groups_known, Goal(max_gap=BOUND))

    return "the solver, against HiGHS", f"{count} groups, {rows:,} rows", theirs, ours, 20
