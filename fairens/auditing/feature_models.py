"""The other columns of an audited table, and models of them that are judged on held-out rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from fairens.fairness.folds import deal
from fairens.fairness.groups import Floats, Indices, Mask
from fairens.fairness.rates import Sample

FOLDS = 3
MIN_ROWS = 30
ENCODING_FOLDS = 5
FEW_VALUES = 16  # trees can tell this many categories apart by their codes
PRIOR_ROWS = 5  # a value's means start from the overall ones, with the weight of this many rows


def as_matrix(features: pd.DataFrame) -> tuple[Floats, Mask]:
    """Numbers as they are and categories as codes; and which are categories with many values."""
    X, many_valued = np.empty(features.shape, order="F"), np.zeros(features.shape[1], bool)
    for place, (_, column) in enumerate(features.items()):
        if pd.api.types.is_numeric_dtype(column):
            X[:, place] = column.to_numpy(float, na_value=np.nan)
        else:
            X[:, place], values = pd.factorize(column, use_na_sentinel=False)
            many_valued[place] = len(values) > FEW_VALUES
    return X, many_valued


def headcount(sample: Sample, among: Mask) -> int:
    """How many people these rows stand for. A person's rows count once."""
    if sample.ids is None:
        return round(sample.people[among].sum())
    return len(pd.unique(sample.persons[among]))


def draw(rows: Indices, weights: Floats, count: int, random: np.random.Generator) -> Indices:
    """Draw rows in a random order, each as nearly in proportion to its weight as can be."""
    order = random.permutation(len(rows))
    reach = weights[order].cumsum()
    places = np.searchsorted(reach, (np.arange(count) + 0.5) * reach[-1] / count)
    return random.permutation(rows[order[places]])


def written_out(sample: Sample, among: Mask, most: int, random: np.random.Generator) -> Indices:
    """A row for each person, also in a table of totals; or a fair draw of `most` of them."""
    counts = sample.people[among]
    total = int(min(counts.sum(), most))
    return draw(np.flatnonzero(among), counts, total, random) if total else np.empty(0, np.intp)


def folds(sample: Sample, rows: Indices, count: int = FOLDS) -> Iterator[tuple[Mask, Mask]]:
    """Training and test places among `rows`. A person stays on one side."""
    persons = np.arange(len(rows)) if sample.ids is None else sample.persons[rows]
    dealt = deal(np.zeros_like(rows), persons, count, np.random.default_rng(0))
    for fold in range(count):
        test = dealt == fold
        if test.any() and not test.all():
            yield ~test, test


def survey_weights(sample: Sample, rows: Indices) -> Floats:
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    return weights / weights.mean()


def means_by_value(codes: Indices, targets: Floats, weights: Floats, train: Mask) -> Floats:
    """[row, target]: the shrunk mean over the training rows that have the same code."""
    known, weights, count = codes[train], weights[train], codes.max() + 1
    sums = np.column_stack([np.bincount(known, weights * y[train], count) for y in targets.T])
    sizes = np.bincount(known, weights, count)[:, None]
    return ((sums + PRIOR_ROWS * sums.sum(axis=0) / sizes.sum()) / (sizes + PRIOR_ROWS))[codes]


def encoded(
    X: Floats, many_valued: Mask, targets: Floats, sample: Sample, rows: Indices, train: Mask
) -> Floats:
    """`X` with each many-valued category replaced by its values' means of `targets`.

    No row's figure rests on its own person's target, or trees would trust a column of noise. The
    first target's means take the column's place, and the others' come after all columns.
    """
    weights, places = survey_weights(sample, rows), np.flatnonzero(train)
    splits = []
    for _, held_out in folds(sample, rows[train], ENCODING_FOLDS):
        others = train.copy()
        others[places[held_out]] = False
        splits.append((others, places[held_out]))

    columns, further = list(X.T), list[Floats]()
    for place in np.flatnonzero(many_valued):
        codes = X[:, place].astype(np.intp)
        means = means_by_value(codes, targets, weights, train)
        for others, own in splits:
            means[own] = means_by_value(codes, targets, weights, others)[own]
        columns[place] = means[:, 0]
        further.extend(means.T[1:])
    return np.column_stack([*columns, *further])


class BoostedTrees:
    """Trees for amounts, which are floats; or else for classes, also one that training lacks."""

    def __init__(self, X: Floats, y: Any, weights: Floats, classes: int = 2):
        self._amounts, self._width = y.dtype.kind == "f", X.shape[1]
        self._classes, self._seen = classes, np.unique(y)
        learner = HistGradientBoostingRegressor if self._amounts else HistGradientBoostingClassifier
        self._trees = learner(
            max_iter=100 if classes == 2 else 40,
            max_leaf_nodes=int(np.clip(len(y) // 300, 4, 31)),
            min_samples_leaf=int(np.clip(len(y) // 10, 2, 20)),
            l2_regularization=1.0,
            early_stopping=False,
            random_state=0,
        )
        # A column with no value at all could not be binned.
        self._trees.fit(np.where(np.isnan(X).all(axis=0), 0, X), y, sample_weight=weights)

    def probabilities(self, X: Floats) -> Floats:
        result = np.zeros((len(X), self._classes))
        found = self._trees.predict_proba(X) if len(self._seen) > 1 else 1
        result[:, self._seen.astype(int)] = found
        return result

    def expected(self, X: Floats) -> Floats:
        """The amount, or the probability of a positive decision."""
        return self._trees.predict(X) if self._amounts else self.probabilities(X)[:, 1]

    def gains(self) -> Floats:
        """How much each column's splits lowered the loss. scikit-learn has no public figure."""
        nodes = np.concatenate([tree.nodes for step in self._trees._predictors for tree in step])
        splits = nodes[nodes["is_leaf"] == 0]
        return np.bincount(splits["feature_idx"], splits["gain"], self._width)
