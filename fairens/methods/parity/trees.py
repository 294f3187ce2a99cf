"""The default learners: scikit-learn's boosted trees, sized to the table and stopped early."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils import _safe_indexing

from fairens.fairness.groups import Floats, Indices

LARGE = 20_000  # training rows, from which the trees have their full size and step
STOPPING_ROWS = 4_000
ROWS_PER_GROUP = (
    2_000  # of the second largest; more would sharpen the group model, and change few decisions
)
MAX_BINS_IN_ALL = 4_000


class TreeTrainer:
    """Fits one fold's booster. The first fold finds the number of rounds for all."""

    def __init__(
        self, X: Any, y: np.ndarray, weights: Floats | None, seed: int | None, groups: bool = False
    ) -> None:
        self.X, self.y, self.seed, self.groups = X, y, seed, groups
        self.weights = None if weights is None else weights / weights.mean()
        self.rounds: int | None = None

    def __call__(self, train: Indices, held_out: Indices) -> HistGradientBoostingClassifier:
        sizes = np.sort(np.unique(self.y[train], return_counts=True)[1])
        if self.groups:
            train = self._sample(train, ROWS_PER_GROUP * len(train) // sizes[-2])
        booster = self._booster(len(train), len(sizes))
        stopping = {}
        held_out = self._sample(held_out, STOPPING_ROWS)
        if self.rounds is None and len(held_out):
            booster.set_params(early_stopping=True)
            stopping = {f"{name}_val": value for name, value in self._rows(held_out).items()}
        elif self.rounds is not None:
            booster.set_params(max_iter=self.rounds)
        self.rounds = booster.fit(**self._rows(train), **stopping).n_iter_
        return booster

    def _booster(self, rows: int, classes: int) -> HistGradientBoostingClassifier:
        # A small table wants small trees and short steps, and can afford many of them.
        scale = min(rows / LARGE, 1.0)
        sizes = {
            "learning_rate": max(0.4 * scale**0.4, 0.1),
            "max_leaf_nodes": max(round(24 * scale**0.6), 4),
            "max_iter": 300,
            "n_iter_no_change": max(round(3 / scale**0.3), 3),
            "tol": 1e-3 * scale**0.5,
        }
        if self.groups:
            sizes = {
                "learning_rate": 0.5 if classes == 2 else 0.3,
                "max_leaf_nodes": 8 if rows > 2_000 else 4,
                "max_iter": 12 if classes == 2 else 25,
                "n_iter_no_change": 2,
                "tol": 1e-3,
            }
        return HistGradientBoostingClassifier(
            min_samples_leaf=int(np.clip(rows // 10, 1, 10)),
            l2_regularization=5.0 if self.groups else 1.0,
            max_bins=int(np.clip(MAX_BINS_IN_ALL // self.X.shape[1], 32, 255)),
            early_stopping=False,
            random_state=self.seed,
            **sizes,
        )

    def _sample(self, rows: Indices, size: int) -> Indices:
        """At most about `size` of the rows, with every class among them."""
        if len(rows) <= size:
            return rows
        kept = np.random.default_rng(self.seed).random(len(rows)) < size / len(rows)
        kept[np.unique(self.y[rows], return_index=True)[1]] = True
        return rows[kept]

    def _rows(self, rows: Indices) -> dict[str, Any]:
        weights = None if self.weights is None else self.weights[rows]
        return {"X": _safe_indexing(self.X, rows), "y": self.y[rows], "sample_weight": weights}
