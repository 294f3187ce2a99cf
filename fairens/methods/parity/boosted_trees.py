"""The default learner with no correction, to compare the correction with."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fairens.fairness.copies import find_units
from fairens.fairness.groups import Floats, check_in_step
from fairens.methods.base import FairClassifier
from fairens.methods.parity.cross_fitting import CrossFitted
from fairens.methods.parity.folds import FOLDS, assign_folds
from fairens.methods.parity.trees import Binned, TreeTrainer
from fairens.scoring.predictor import Predictor


class BoostedTreesClassifier(FairClassifier):
    """The trees that `parity` corrects by default: the mean of three folds' boosters."""

    feature_encoding = "ordinal"
    needs_groups = False

    def __init__(self, random_state: int | None = 0, pos_label: Any = None) -> None:
        self.random_state = random_state
        self.pos_label = pos_label

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None, ids: Any = None
    ) -> Self:
        self._check_parameters()
        check_in_step(X=X, y=y, sample_weight=sample_weight, ids=ids)
        features, labels = (
            self._check_features(X, reset=True),
            self._check_labels(y).astype(np.intp),
        )
        together, seed = find_units(features, labels, ids).together, self.random_state
        folds = assign_folds(FOLDS, features, labels, labels, together, seed)
        train = TreeTrainer(Binned(features), labels, self._check_weights(sample_weight), seed)
        self.model_ = CrossFitted.fit(train, labels, np.arange(2), folds)
        return self

    def to_predictor(self) -> Predictor:
        return self.model_.to_predictor(self.n_features_in_)

    def _margin(self, X: Any) -> Floats:
        return 2 * self.model_.probabilities(X)[1] - 1

    def _check_features(self, X: Any, reset: bool) -> Any:
        return self._check_loosely(X, reset)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
