"""From fitted estimators to the plain data that a model file holds.

A method takes part by having `to_predictor()`, whose second class is its positive label.
scikit-learn's learners are converted here. They are known by name and read by attribute, so a
format 1 file's record of one converts in the same way, with no scikit-learn installed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fairens.errors import InputError
from fairens.fairness.groups import Floats
from fairens.predictors.base import Constant, Predictor, require
from fairens.predictors.ensembles import Mean, SoftVote, View
from fairens.predictors.linear import Linear
from fairens.predictors.nodes import LEAF, Nodes
from fairens.predictors.trees import Trees

TOLERANCE = 1e-9


def check_savable(estimator: Any, method: str) -> None:
    """Refuse, before any training, an estimator that no model file could hold."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for part in (estimator, *params.values()):
        if hasattr(part, "fit") and _converter(part) is None:
            raise InputError(
                f"{method} cannot be saved: a model file has no form for a {type(part).__name__}"
            )


def export(estimator: Any, X: Floats) -> Predictor:
    """The estimator as plain data, once that has given the same scores for the rows `X`."""
    try:
        predictor = to_predictor(estimator)
        predictor.check(X.shape[1])
        difference = predictor.probabilities(X) - estimator.predict_proba(X)
        require(abs(difference).max() <= TOLERANCE, "its saved form gives the same scores")
    except ValueError as error:
        raise InputError(f"this {type(estimator).__name__} cannot be saved: {error}") from error
    return predictor


def to_predictor(estimator: Any) -> Predictor:
    """A fitted estimator as plain data."""
    convert = _converter(estimator)
    if convert is None:
        raise ValueError(f"a model file has no form for a {type(estimator).__name__}")
    return convert(estimator)


def member_predictor(member: Any, class_count: int, width: int, features: Any = None) -> Predictor:
    """An ensemble's member, which was fitted on class numbers and may not have seen them all."""
    features = np.arange(width) if features is None else features
    return View.of(to_predictor(member), member.classes_, class_count, features, width)


def _converter(estimator: Any) -> Callable[[Any], Predictor] | None:
    kind = type(estimator)
    if hasattr(kind, "to_predictor"):
        return kind.to_predictor
    return _LEARNERS.get(kind.__name__) if kind.__module__.startswith("sklearn.") else None


def _dummy(model: Any) -> Predictor:
    classes, prior = model.classes_, model.class_prior_
    require(model.strategy != "stratified", "it gives the same row the same answer")
    shares = {
        "prior": prior,
        "uniform": np.full(len(prior), 1 / len(prior)),
        "most_frequent": classes == classes[prior.argmax()],
        "constant": classes == model.constant,
    }
    return Constant(shares[model.strategy].astype(float))


def _logistic(model: Any) -> Predictor:
    weights, intercepts = model.coef_.astype(float), model.intercept_.astype(float)
    return Linear(weights, intercepts, len(weights) > 1 and model.solver == "liblinear")


def _boosted_trees(model: Any) -> Predictor:
    rounds = model._predictors
    trees = [_nodes(tree.nodes) for step in rounds for tree in step]
    outputs = [output for step in rounds for output in range(len(step))]
    return Trees.of(trees, outputs, model._baseline_prediction.astype(float))


def _nodes(records: np.ndarray) -> Nodes:
    require(not records["is_categorical"].any(), "its trees split on numbers alone")
    return Nodes(
        np.where(records["is_leaf"], LEAF, records["feature_idx"].astype(np.intp)),
        records["num_threshold"].astype(float),
        records["missing_go_to_left"].astype(bool),
        records["left"].astype(np.intp),
        records["right"].astype(np.intp),
        records["value"].astype(float),
        records["count"].astype(float),
    )


def _bagging(model: Any) -> Predictor:
    shape = len(model.classes_), model.n_features_in_
    pairs = zip(model.estimators_, model.estimators_features_, strict=True)
    return Mean.of([member_predictor(member, *shape, features) for member, features in pairs])


def _adaboost(model: Any) -> Predictor:
    members = tuple(map(to_predictor, model.estimators_))
    return SoftVote(members, model.estimator_weights_[: len(members)].astype(float))


_LEARNERS = {
    "AdaBoostClassifier": _adaboost,
    "BaggingClassifier": _bagging,
    "DummyClassifier": _dummy,
    "HistGradientBoostingClassifier": _boosted_trees,
    "LogisticRegression": _logistic,
}
