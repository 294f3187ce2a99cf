"""Reweighing (Kamiran and Calders, 2012)."""

from annotationlib import Format
from copy import deepcopy
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.base import Learner
from fairens.methods.baselines import or_logistic
from fairens.predictors.base import Predictor
from fairens.predictors.export import to_predictor


class Reweighing(ClassifierMixin, BaseEstimator):
    """Kamiran and Calders's weights, under which the training labels are independent of group."""

    base_learner = "logistic"
    feature_encoding = "learner"
    native = needs_groups = True

    def __init__(self, estimator: Learner | None = None) -> None:
        self.estimator = estimator

    def check_settings(self) -> None:
        check_takes_weights(self.estimator)

    def fit(self, X: Any, y: Any, sensitive_features: Any, sample_weight: Any = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        given = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        self.weights_ = given * independence_weights(
            labels > 0, Groups.of(sensitive_features), given
        )
        self.estimator_ = clone(or_logistic(self.estimator))
        self.estimator_.fit(deepcopy(X), y, sample_weight=self.weights_)
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(deepcopy(X))

    def predict_proba(self, X: Any) -> Floats:
        return self.estimator_.predict_proba(deepcopy(X))

    def to_predictor(self) -> Predictor:
        return to_predictor(self.estimator_)


def check_takes_weights(learner: Any) -> None:
    parameters = signature(or_logistic(learner).fit, annotation_format=Format.STRING).parameters
    # One that gathers keywords, as a search does, hands the weights on.
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters.values()):
        raise ValueError(
            "this method reweights the rows, so it needs a base learner whose fit takes "
            f"sample_weight, and {type(learner).__name__}'s does not"
        )


def independence_weights(labels: Mask, groups: Groups, weights: Floats) -> Floats:
    """P(g)·P(y) / P(g, y) for each row, and 1 for a row whose group is not counted."""
    codes, own = groups.codes[groups.counted], labels[groups.counted].astype(np.intp)
    joint = np.bincount(2 * codes + own, weights[groups.counted], 2 * groups.count).reshape(-1, 2)
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / joint.sum()
    factors = np.ones(len(labels))
    factors[groups.counted] = (expected / np.where(joint > 0, joint, np.inf))[codes, own]
    return factors
