"""The default learners: scikit-learn's boosted trees, sized to the table and stopped early."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils import check_array

from fairens.fairness.copies import find_units
from fairens.fairness.groups import Floats, Indices, check_in_step
from fairens.methods.base import FairClassifier
from fairens.methods.parity.cross_fitting import FOLDS, CrossFitted, assign_folds
from fairens.predictors.base import Predictor
from fairens.predictors.export import to_predictor

LARGE = 20_000  # training rows, from which the label's trees have their full size and step
PLENTY = 10_000  # training rows, from which a third fold adds time and hardly any accuracy
STOPPING_ROWS = 4_000
# Of the second largest group. More would sharpen the group model, and change few decisions.
ROWS_PER_GROUP = 2_000
MAX_LEVELS = 255
LEVELS_IN_ALL = 2_000  # shared among the columns that have too many values


@dataclass(frozen=True, eq=False)
class Booster:
    """One fold's trees as plain data, which scores rows sooner than scikit-learn does."""

    classes_: np.ndarray
    trees: Predictor

    def predict_proba(self, X: Any) -> Floats:
        return self.trees.probabilities(_as_matrix(X))

    def to_predictor(self) -> Predictor:
        return self.trees


def fold_count(rows: int) -> int:
    return 2 if rows >= 2 * PLENTY else FOLDS


class Binned:
    """A table's rows as the boosters take them, with each column's values thinned out once."""

    def __init__(self, X: Any) -> None:
        # scikit-learn's booster has its own way with categories, which needs the frame.
        self.plain = not (isinstance(X, pd.DataFrame) and "category" in list(map(str, X.dtypes)))
        self._table: Any = _thinned(_as_matrix(X)) if self.plain else X

    def __getitem__(self, rows: Indices) -> Any:
        return self._table.take(rows, axis=1).T if self.plain else self._table.iloc[rows]


class TreeTrainer:
    """Fits one fold's booster for the label. The first fold finds the number of rounds for all."""

    def __init__(self, X: Binned, y: np.ndarray, weights: Floats | None, seed: int | None) -> None:
        self.X, self.y, self.seed = X, y, seed
        self.weights = None if weights is None else weights / weights.mean()
        self.rounds: int | None = None

    def __call__(self, train: Indices, held_out: Indices) -> Any:
        train = self._sample(train, self._enough(train))
        booster = HistGradientBoostingClassifier(
            min_samples_leaf=int(np.clip(len(train) // 10, 1, 10)),
            early_stopping=False,
            random_state=self.seed,
            **self._sizes(train),
        )
        stopping = {}
        if self.rounds is not None:
            booster.set_params(max_iter=self.rounds)
        elif len(held_out):
            booster.set_params(early_stopping=True)
            rows = self._rows(self._sample(held_out, STOPPING_ROWS))
            stopping = {f"{name}_val": value for name, value in rows.items()}
        self.rounds = booster.fit(**self._rows(train), **stopping).n_iter_
        return Booster(booster.classes_, to_predictor(booster)) if self.X.plain else booster

    def _enough(self, train: Indices) -> int:
        """How many of these rows to train on."""
        return len(train)

    def _sizes(self, train: Indices) -> dict[str, Any]:
        # A small table wants small trees and short steps, and can afford many of them.
        scale = min(len(train) / LARGE, 1.0)
        return {
            "learning_rate": max(0.4 * scale**0.4, 0.1),
            "max_leaf_nodes": max(round(24 * scale**0.6), 4),
            "max_iter": 300,
            "l2_regularization": 1.0,
            "n_iter_no_change": round(5 / max(scale, 0.1) ** 0.2),
            "tol": 2e-3 * scale**0.5,
        }

    def _sample(self, rows: Indices, size: int) -> Indices:
        """At most about `size` of the rows, with every class among them."""
        if len(rows) <= size:
            return rows
        kept = np.random.default_rng(self.seed).random(len(rows)) < size / len(rows)
        kept[~pd.Series(self.y[rows]).duplicated().to_numpy()] = True
        return rows[kept]

    def _rows(self, rows: Indices) -> dict[str, Any]:
        weights = None if self.weights is None else self.weights[rows]
        return {"X": self.X[rows], "y": self.y[rows], "sample_weight": weights}


class GroupTreeTrainer(TreeTrainer):
    """The same for the group, which needs only a few small trees."""

    def _enough(self, train: Indices) -> int:
        second_largest = np.sort(np.bincount(self.y[train]))[-2]
        return ROWS_PER_GROUP * len(train) // second_largest

    def _sizes(self, train: Indices) -> dict[str, Any]:
        two = np.count_nonzero(np.bincount(self.y[train])) == 2
        return {
            "learning_rate": 0.5 if two else 0.3,
            "max_leaf_nodes": 8 if len(train) > 2_000 else 4,
            "max_iter": 12 if two else 25,
            "l2_regularization": 5.0,
            "n_iter_no_change": 2,
            "tol": 1e-3,
        }


def _as_matrix(X: Any) -> Floats:
    if isinstance(X, np.ndarray) and X.dtype == np.float64 and X.ndim == 2:
        return X
    return check_array(X, dtype=np.float64, ensure_all_finite=False)


def _thinned(X: Floats) -> Floats:
    """[column, row], with a column of many values moved to the nearest of a few of them.

    The booster then splits midway between those, so its trees suit the original values too.
    """
    columns = X.T.copy()
    ordered = np.sort(columns[:, :: 1 + len(X) // 4_000], axis=1)
    samples = [column[np.isfinite(column)] for column in ordered]
    varied = [
        at for at, sample in enumerate(samples) if np.count_nonzero(np.diff(sample)) > MAX_LEVELS
    ]
    count = np.clip(LEVELS_IN_ALL // max(len(varied), 1), 32, MAX_LEVELS)
    # The levels lie closer toward the tails, where rare labels and few places are decided.
    quantiles = np.sin(np.pi / 2 * (np.arange(count) + 0.5) / count) ** 2
    for at in varied:
        levels = np.unique(samples[at][(quantiles * len(samples[at])).astype(np.intp)])
        nearest = levels[np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, columns[at])]
        np.copyto(columns[at], nearest, where=~np.isnan(columns[at]))
    return columns


class BoostedTreesClassifier(FairClassifier):
    """The trees that `parity` corrects by default: the mean of the folds' boosters."""

    feature_encoding = "ordinal"
    needs_groups = False
    _takes_any_columns = True

    def __init__(self, random_state: int | None = 0, pos_label: Any = None) -> None:
        self.random_state = random_state
        self.pos_label = pos_label

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None, ids: Any = None
    ) -> Self:
        self._check_parameters()
        check_in_step(X=X, y=y, sample_weight=sample_weight, ids=ids)
        features = self._check_features(X, reset=True)
        labels = self._check_labels(y).astype(np.intp)
        together, seed = find_units(features, labels, ids).together, self.random_state
        folds = assign_folds(fold_count(len(labels)), features, labels, labels, together, seed)
        train = TreeTrainer(Binned(features), labels, self._check_weights(sample_weight), seed)
        self.model_ = CrossFitted.fit(train, labels, np.arange(2), folds)
        return self

    def to_predictor(self) -> Predictor:
        return self.model_.to_predictor(self.n_features_in_)

    def _margin(self, X: Any) -> Floats:
        return 2 * self.model_.probabilities(X)[1] - 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
