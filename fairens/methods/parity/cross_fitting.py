"""Probabilities of a label or a group, from models that never saw the row in question."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, WrapValidator
from sklearn.dummy import DummyClassifier

from fairens.fairness.folds import deal
from fairens.fairness.groups import UNCOUNTED, Floats, Indices
from fairens.methods.parity.held_out import ByFolds, unfolded
from fairens.predictors.base import Predictor
from fairens.predictors.ensembles import Mean, View
from fairens.predictors.export import class_order, to_predictor

FOLDS = 3

# Fits one fold's model, given the rows to train on and those held out.
Trainer = Callable[[Indices, Indices], Any]


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """One model for each fold, trained on the others. New rows get their mean."""

    models: list[Any]
    classes: np.ndarray  # as the models know them, in the order of the probabilities
    folds: Indices | None = None  # of the training rows; None for a model that saw none of them

    @classmethod
    def fit(
        cls, train: Trainer, codes: Indices, classes: np.ndarray, folds: Indices
    ) -> CrossFitted:
        """`codes` are places in `classes`. Uncounted rows train nothing."""
        counted, models = codes != UNCOUNTED, []
        for fold in np.unique(folds):
            sizes = np.bincount(codes[counted & (folds != fold)], minlength=len(classes))
            # A learner that holds rows out by class fails on a class of one.
            usable = counted & (sizes >= 2)[codes]
            if (sizes >= 2).sum() < 2:
                models.append(DummyClassifier().fit(codes[counted, None], classes[codes[counted]]))
            else:
                sides = (np.flatnonzero(usable & side) for side in (folds != fold, folds == fold))
                models.append(train(*sides))
        return cls(models, classes, folds)

    def probabilities(self, X: Any) -> Floats:
        """[class, row]."""
        return np.mean([self._of(model, X) for model in self.models], axis=0)

    def by_folds(self, X: Any) -> ByFolds[Floats]:
        """The training rows' probabilities by each model."""
        if self.folds is None:
            return unfolded(self.probabilities(X))
        found, count = np.array([self._of(model, X) for model in self.models]), len(self.models)
        own = np.searchsorted(np.unique(self.folds), self.folds)[None, None]
        unseen, *seen = (
            np.take_along_axis(found, (own + turn) % count, 0)[0] for turn in range(count)
        )
        return ByFolds(unseen, seen, found.mean(axis=0))

    def to_predictor(self, width: int) -> Predictor:
        """The mean as plain data."""
        views, features = [], np.arange(width)
        for model in self.models:
            positions = pd.Index(self.classes).get_indexer(class_order(model))
            views.append(
                View.of(to_predictor(model), positions, len(self.classes), features, width)
            )
        return Mean.of(views)

    def _of(self, model: Any, X: Any) -> Floats:
        """A class that this model never met has no probability."""
        own, names = np.asarray(model.predict_proba(X), float).T, model.classes_.tolist()
        none = np.zeros(own.shape[1])
        return np.array(
            [own[names.index(c)] if c in names else none for c in self.classes.tolist()]
        )


def _splitter_or_count(value: Any, check: Any) -> Any:
    return value if hasattr(value, "split") and not isinstance(value, str) else check(value)


Splitter = Annotated[int, Field(ge=2), WrapValidator(_splitter_or_count)]


def assign_folds(
    cv: Any, X: Any, y: Any, strata: Indices, together: Indices, seed: int | None
) -> Indices:
    """Each row's fold. Rows with the same number in `together` go where the first of them goes."""
    if isinstance(cv, int | np.integer):
        folds = deal(strata, together, int(cv), np.random.default_rng(seed))
    else:
        first_rows = np.unique(together, return_index=True)[1]
        folds = _by_splitter(cv, X, y, together)[first_rows][together]
    if np.ptp(folds) == 0:
        raise ValueError("the rows make only one fold: they are all copies, or share one id")
    return folds


def _by_splitter(splitter: Any, X: Any, y: Any, together: Indices) -> Indices:
    takes_groups = splitter.get_metadata_routing().consumes("split", ["groups"])
    splits = list(splitter.split(X, y, together if takes_groups else None))
    tested = np.concatenate([test for _, test in splits])
    if not np.array_equal(np.sort(tested), np.arange(len(together))):
        raise ValueError("cv must test every row exactly once, as KFold does")
    folds = np.empty(len(together), np.intp)
    folds[tested] = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
    return folds
