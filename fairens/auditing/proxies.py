"""Which columns reveal the group, each by itself and all together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fairens.auditing.feature_models import (
    MIN_ROWS,
    BoostedGuess,
    as_matrix,
    folds,
    survey_weights,
    written_out,
)
from fairens.auditing.scores import auc_interval
from fairens.fairness.confusion import auc
from fairens.fairness.constraints import SELECTION_RATE
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.rates import Sample
from fairens.fairness.statistics import LEVEL

MAX_ROWS = 30_000
MAX_GROUPS = 10
BINS = 16
PRIOR_ROWS = 5  # a value's rates start from the overall ones, with the weight of this many rows


@dataclass(frozen=True)
class Proxy:
    """How well some columns tell `group` from the rest, as an AUC on held-out rows."""

    group: str
    auc: float
    interval: tuple[float, float]

    @property
    def reveals(self) -> bool:
        return self.interval[0] > 0.5


@dataclass(frozen=True, eq=False)
class Proxies:
    """`columns` come most revealing first. Intervals are adjusted for all columns and groups."""

    attribute: str
    together: Proxy
    columns: dict[str, Proxy]


def find_proxies(groups: Groups, sample: Sample, features: pd.DataFrame) -> Proxies | None:
    """Among the largest known groups, if at least two have enough rows."""
    sizes = sample.rates(SELECTION_RATE, groups).members * ~np.isin(groups.names, [*groups.unknown])
    large = sizes >= max(MIN_ROWS, np.sort(sizes)[-MAX_GROUPS:].min(initial=np.inf))
    if large.sum() < 2:
        return None
    groups = groups.keeping(large)
    rows = written_out(sample, groups.counted, MAX_ROWS, np.random.default_rng(0))
    groups, weights = groups[rows], survey_weights(sample, rows)
    X, categorical = as_matrix(features.iloc[rows])
    splits = list(folds(sample, rows))
    if not splits:
        return None

    def effective_sizes(code: int) -> Floats:
        sides = Groups((groups.codes == code).astype(np.intp), ("rest", "group"))
        drawn = Sample(
            sides.counted, None, weights, None if sample.ids is None else sample.ids[rows]
        )
        return drawn.rates(SELECTION_RATE, sides).sizes

    rest, own = np.transpose([effective_sizes(code) for code in range(groups.count)])
    level = LEVEL / (groups.count * (X.shape[1] + 1))

    def judged(guess: Callable[[Mask, Mask], Floats]) -> Proxy:
        # Each fold is scored apart: pooled, the folds' own rates would rank the rows backwards.
        by_fold = [
            [
                auc(each, groups.codes[test] == code, weights[test])
                for code, each in enumerate(found)
            ]
            for train, test in splits
            for found in [guess(train, test).T]
        ]
        areas = np.nan_to_num(by_fold, nan=0.5).mean(axis=0)
        low, high = auc_interval(areas, own, rest, level)
        best = np.argmax(np.nan_to_num(low).round(9))
        return Proxy(groups.names[best], float(areas[best]), (float(low[best]), float(high[best])))

    def by_trees(train: Mask, test: Mask) -> Floats:
        trees = BoostedGuess(
            X[train], groups.codes[train], weights[train], categorical, groups.count
        )
        return trees.probabilities(X[test])

    columns = {
        str(name): judged(partial(_by_value, _binned(values, is_category), groups, weights))
        for name, values, is_category in zip(features.columns, X.T, categorical, strict=True)
    }
    ranked = sorted(columns.items(), key=lambda each: (not each[1].reveals, -each[1].auc))
    return Proxies(groups.attribute, judged(by_trees), dict(ranked))


def _binned(values: Floats, is_category: bool) -> Indices:
    """A code for each value, or for each range of many numbers. A blank has its own."""
    distinct, codes = np.unique(values, return_inverse=True)
    if is_category or len(distinct) <= BINS:
        return codes
    edges = np.nanquantile(values, np.arange(1, BINS) / BINS)
    return np.where(np.isnan(values), BINS, np.searchsorted(edges, values))


def _by_value(bins: Indices, groups: Groups, weights: Floats, train: Mask, test: Mask) -> Floats:
    """[test row, group]: each group's share of the training rows that have the same value."""
    shape = (int(bins.max()) + 1, groups.count)
    cells = np.ravel_multi_index((bins[train], groups.codes[train]), shape)
    counts = np.bincount(cells, weights[train], shape[0] * shape[1]).reshape(shape)
    counts = counts + PRIOR_ROWS * counts.sum(axis=0) / counts.sum()
    return (counts / counts.sum(axis=1, keepdims=True))[bins[test]]
