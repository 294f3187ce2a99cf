"""Which columns reveal the group, each by itself and all together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairens.auditing.feature_models import (
    FEW_VALUES,
    MIN_ROWS,
    BoostedTrees,
    as_matrix,
    encoded,
    folds,
    means_by_value,
    survey_weights,
    written_out,
)
from fairens.fairness.confusion import auc
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.proportions import auc_interval
from fairens.fairness.rates import Sample
from fairens.fairness.statistics import LEVEL

MAX_ROWS = 30_000
MAX_GROUPS = 10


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
    sizes = groups.totals(sample.people) * groups.known
    large = sizes >= max(MIN_ROWS, np.sort(sizes)[-MAX_GROUPS:].min(initial=np.inf))
    if large.sum() < 2:
        return None
    groups = groups.keeping(large)
    rows = written_out(sample, groups.counted, MAX_ROWS, np.random.default_rng(0))
    groups, weights = groups[rows], survey_weights(sample, rows)
    X, many_valued = as_matrix(features.iloc[rows])
    members = np.eye(groups.count)[groups.codes]
    splits = list(folds(sample, rows))
    if not splits:
        return None

    def effective_sizes(code: int) -> Floats:
        sides = Groups((groups.codes == code).astype(np.intp), ("rest", "group"))
        ids = None if sample.ids is None else sample.persons[rows]
        return Sample(sides.counted, None, weights, ids).kish_sizes(sides)

    rest, own = np.transpose([effective_sizes(code) for code in range(groups.count)])
    level = LEVEL / (groups.count * (X.shape[1] + 1))

    def judged(guesses: Iterable[Floats]) -> Proxy:
        # Each fold is scored apart: pooled, the folds' own rates would rank the rows backwards.
        by_fold = [
            [
                auc(each, groups.codes[test] == code, weights[test])
                for code, each in enumerate(guess.T)
            ]
            for guess, (_, test) in zip(guesses, splits, strict=True)
        ]
        areas = np.nan_to_num(by_fold, nan=0.5).mean(axis=0)
        low, high = auc_interval(areas, own, rest, level)
        best = np.argmax(np.nan_to_num(low).round(9))
        return Proxy(groups.names[best], float(areas[best]), (float(low[best]), float(high[best])))

    def by_trees(train: Mask, test: Mask) -> Floats:
        shares = members[:, 1:] if groups.count == 2 else members  # of two, one says all
        inputs = encoded(X, many_valued, shares, sample, rows, train)
        trees = BoostedTrees(inputs[train], groups.codes[train], weights[train], groups.count)
        return trees.probabilities(inputs[test])

    def by_value(codes: Indices) -> Proxy:
        return judged(
            means_by_value(codes, members, weights, train)[test] for train, test in splits
        )

    columns = {
        str(name): by_value(values.astype(np.intp) if is_code else _binned(values))
        for name, values, is_code in zip(features.columns, X.T, many_valued, strict=True)
    }
    ranked = sorted(columns.items(), key=lambda each: (not each[1].reveals, -each[1].auc))
    return Proxies(groups.attribute, judged(by_trees(*split) for split in splits), dict(ranked))


def _binned(values: Floats) -> Indices:
    """A code for each value, or for each range of many numbers. A blank has its own."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= FEW_VALUES:
        return codes
    edges = np.nanquantile(values, np.arange(1, FEW_VALUES) / FEW_VALUES)
    return np.where(np.isnan(values), FEW_VALUES, np.searchsorted(edges, values))
