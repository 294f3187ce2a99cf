"""The other columns of an audited table, and models of them that are judged on held-out rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.ensemble import HistGradientBoostingClassifier

from fairens.auditing.decisions import people
from fairens.fairness.folds import deal
from fairens.fairness.groups import Floats, Indices, Mask
from fairens.fairness.rates import Sample

FOLDS = 3
MIN_ROWS = 30
MAX_CATEGORIES = 250  # what the trees can take; rarer values share one code


def as_matrix(features: pd.DataFrame) -> tuple[Floats, list[bool]]:
    """Numbers as they are and categories by rank of frequency, and which columns are which."""
    categorical = [not pd.api.types.is_numeric_dtype(kind) for kind in features.dtypes]
    columns = []
    for (_, column), is_category in zip(features.items(), categorical, strict=True):
        if is_category:
            codes = pd.factorize(column, use_na_sentinel=False)[0]
            ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
            columns.append(ranks[codes].clip(max=MAX_CATEGORIES))
        else:
            columns.append(column.to_numpy(float, na_value=np.nan))
    return np.column_stack(columns).astype(float), categorical


def draw(rows: Indices, weights: Floats, count: int, random: np.random.Generator) -> Indices:
    """Draw rows in a random order, each as nearly in proportion to its weight as can be."""
    order = random.permutation(len(rows))
    reach = weights[order].cumsum()
    places = np.searchsorted(reach, (np.arange(count) + 0.5) * reach[-1] / count)
    return random.permutation(rows[order[places]])


def written_out(sample: Sample, among: Mask, most: int, random: np.random.Generator) -> Indices:
    """A row for each person, also in a table of totals; or a fair draw of `most` of them."""
    counts = people(sample)[among]
    total = int(min(counts.sum(), most))
    return draw(np.flatnonzero(among), counts, total, random) if total else np.empty(0, np.intp)


def folds(sample: Sample, rows: Indices) -> Iterator[tuple[Mask, Mask]]:
    """Training and test places among `rows`. A person stays on one side."""
    persons = np.arange(len(rows)) if sample.ids is None else pd.factorize(sample.ids[rows])[0]
    dealt = deal(np.zeros_like(rows), persons, FOLDS, np.random.default_rng(0))
    for fold in range(FOLDS):
        test = dealt == fold
        if test.any() and not test.all():
            yield ~test, test


def survey_weights(sample: Sample, rows: Indices) -> Floats:
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    return weights / weights.mean()


class BoostedGuess:
    """Boosted trees that give a probability for each of `classes`, also one that training lacks."""

    def __init__(self, X: Floats, y: Any, weights: Floats, categorical: list[bool], classes: int):
        self._classes, self._seen = classes, np.unique(y).astype(int)
        self._trees = HistGradientBoostingClassifier(
            max_iter=100 if classes == 2 else 40,
            max_leaf_nodes=int(np.clip(len(y) // 300, 4, 31)),
            min_samples_leaf=int(np.clip(len(y) // 10, 2, 20)),
            l2_regularization=1.0,
            categorical_features=np.array(categorical),
            early_stopping=False,
            random_state=0,
        )
        if len(self._seen) > 1:  # a column with no value at all could not be binned
            self._trees.fit(np.where(np.isnan(X).all(axis=0), 0, X), y, sample_weight=weights)

    def probabilities(self, X: Floats) -> Floats:
        result = np.zeros((len(X), self._classes))
        result[:, self._seen] = self._trees.predict_proba(X) if len(self._seen) > 1 else 1
        return result
