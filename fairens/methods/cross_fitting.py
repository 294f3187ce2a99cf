"""Chances of a label or a group, from models that never saw the row in question."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.dummy import DummyClassifier

from fairens.fairness.groups import UNCOUNTED, Floats, Groups, Indices, Mask
from fairens.methods.baselines import gradient_boosting, seeded

FOLDS = 3
ROWS_TO_STOP_EARLY = 20  # of the rarest class; with fewer, a tenth held out would tell nothing


def assign_folds(strata: Indices, seed: int | None) -> Indices:
    """Deal each stratum's rows out to the folds in turn, in random order."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), np.intp)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % FOLDS
    return folds


class CrossFitted:
    """One model for each fold, trained on the others. New rows get their mean."""

    def __init__(self, estimator: Any, seed: int | None) -> None:
        self.estimator, self.seed = estimator, seed
        self.models: list[Any] = []

    def fit(self, X: Any, classes: Indices, folds: Indices) -> Floats:
        """Return each row's chances by the model that did not see it."""
        self.width = int(classes.max()) + 1
        chances = np.empty((len(classes), self.width))
        for fold in np.unique(folds):
            self.models.append(self._train(X, classes, (folds != fold) & (classes != UNCOUNTED)))
            chances[folds == fold] = self._chances(self.models[-1], X[folds == fold])
        return chances

    def chances(self, X: Any) -> Floats:
        return np.mean([self._chances(model, X) for model in self.models], axis=0)

    def _train(self, X: Any, classes: Indices, rows: Mask) -> Any:
        sizes = np.bincount(classes[rows], minlength=self.width)
        learnable = sizes >= 2  # a learner that holds rows out by class fails on a class of one
        if learnable.sum() < 2:
            known = classes[classes != UNCOUNTED]
            return DummyClassifier().fit(known[:, None], known)
        learner = self.estimator
        if learner is None:
            # Boosted to the end, the group model of a small table is mostly noise.
            stop_early = bool(sizes[learnable].min() >= ROWS_TO_STOP_EARLY)
            learner = gradient_boosting(random_state=None).set_params(early_stopping=stop_early)
        rows = rows & learnable[classes]
        return seeded(learner, self.seed).fit(X[rows], classes[rows])

    def _chances(self, model: Any, X: Any) -> Floats:
        chances = np.zeros((X.shape[0], self.width))
        chances[:, model.classes_] = model.predict_proba(X)
        return chances


@dataclass(frozen=True)
class GroupLookup:
    """Reads the group from the features, where they state it outright."""

    columns: Indices
    patterns: np.ndarray  # [group, column]

    @classmethod
    def find(cls, X: Any, groups: Groups, wanted: tuple[str, ...]) -> GroupLookup | None:
        """Look for columns that are fixed within each group and together tell all groups apart."""
        if issparse(X):
            return None
        table = pd.DataFrame(X, copy=False)
        rows = np.flatnonzero(groups.counted)
        first_rows = rows[np.unique(groups.codes[rows], return_index=True)[1]]
        fixed = []
        for place, (_, column) in enumerate(table.items()):
            values = column.to_numpy(na_value=np.nan) if column.hasnans else column.to_numpy()
            if (values[rows] == values[first_rows][groups.codes[rows]]).all():
                fixed.append(place)
        patterns = table.iloc[first_rows, fixed]
        patterns = patterns.iloc[:, (varied := (patterns.nunique() > 1).to_numpy())]
        if patterns.empty or patterns.duplicated().any():
            return None
        order = [groups.names.index(name) for name in wanted]
        return cls(np.array(fixed)[varied], patterns.to_numpy()[order])

    def chances(self, X: Any) -> Floats:
        """One for a row's group. A row of no known group has none, and so is not corrected."""
        values = pd.DataFrame(X, copy=False).iloc[:, self.columns].to_numpy()
        return np.column_stack([(values == each).all(axis=1) for each in self.patterns]) * 1.0
