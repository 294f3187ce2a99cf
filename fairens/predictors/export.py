"""From fitted estimators to the plain data that a model file holds.

A method takes part by having `to_predictor()`, whose second class is its positive label.
Other libraries' learners are converted here. They are known by name and read by attribute, so a
format 1 file's record of one converts in the same way, with no scikit-learn installed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fairens.errors import InputError
from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Constant, Predictor, require
from fairens.predictors.corrected import Lookup
from fairens.predictors.ensembles import Mean, SoftVote, View
from fairens.predictors.export_steps import (
    gives_sparse,
    is_number,
    no_form,
    numbered,
    recoded,
    step_converter,
    to_steps,
)
from fairens.predictors.export_trees import as_blank, boosted_trees, forest, lightgbm, xgboost
from fairens.predictors.linear import Linear
from fairens.predictors.transformed import Transformed

TOLERANCE = 1e-9
SINGLE_TOLERANCE = 1e-4  # for a library's own rounding, where it sums thousands of trees in 32 bits


def check_savable(estimator: Any, method: str) -> None:
    """Refuse, before any training, an estimator that no model file could hold."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for part in (estimator, *params.values()):
        if hasattr(part, "fit") and not (_converter(part) or step_converter(part)):
            raise InputError(
                f"{method} cannot be saved: a model file has no form for a {type(part).__name__}"
            )


def export(estimator: Any, X: Floats) -> Predictor:
    """The estimator as plain data, once that has given the same scores for the rows `X`."""
    with refusing(estimator):
        predictor = to_predictor(estimator)
        predictor.check(X.shape[1])
        check_scores(predictor, X, probabilities_of(estimator, X))
    return predictor


@contextmanager
def refusing(estimator: Any) -> Iterator[None]:
    """Give what goes wrong as the reason why this estimator cannot be saved."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise InputError(f"this {type(estimator).__name__} cannot be saved: {error}") from error


def check_scores(predictor: Predictor, X: Floats, scores: Floats, *, single: bool = False) -> None:
    """`single` says that the scores were computed from numbers of 32 bits."""
    tolerance = SINGLE_TOLERANCE if single or in_single_precision(predictor) else TOLERANCE
    difference = abs(predictor.probabilities(X) - scores).max()
    if not difference <= tolerance:
        advice = ". A model file computes in 64 bits; fit it on float64 columns" if single else ""
        raise ValueError(f"its saved form does not give the same scores{advice}")


def in_single_precision(predictor: Predictor) -> bool:
    own = getattr(predictor, "single_precision", False)
    return own or any(map(in_single_precision, predictor.children))


def probabilities_of(estimator: Any, X: Any) -> Floats:
    """[row, class], in the order of `class_order`."""
    return np.asarray(estimator.predict_proba(X), float)[:, :: _direction(estimator)]


def class_order(estimator: Any) -> np.ndarray:
    """The labels in the order of its plain form's probabilities."""
    return np.asarray(estimator.classes_)[:: _direction(estimator)]


def _direction(estimator: Any) -> int:
    return 1 if getattr(unwrapped(estimator), "positive_index_", 1) else -1


def unwrapped(estimator: Any) -> Any:
    """The learner inside any pipelines, searches and the like."""
    while _converter(estimator) in (_wrapper, _pipeline):
        estimator = _wrapped(estimator)
    return estimator


def to_predictor(estimator: Any) -> Predictor:
    """A fitted estimator as plain data."""
    convert = _converter(estimator)
    if convert is None:
        raise no_form(f"a {type(estimator).__name__}")
    return convert(estimator)


def member_predictor(member: Any, class_count: int, width: int, features: Any = None) -> Predictor:
    """An ensemble's member, which was fitted on class numbers and may not have seen them all."""
    features = np.arange(width) if features is None else features
    return View.of(to_predictor(member), member.classes_, class_count, features, width)


def behind(transformer: Any, member: Predictor) -> Predictor:
    """A predictor that reads what a fitted transformer gives."""
    return Transformed.of(to_steps(transformer), member)


def group_lookup(features: Indices, patterns: np.ndarray, width: int) -> Predictor:
    """A `Lookup`, for patterns that may hold text."""
    numbers, recodes = patterns.copy(), {}
    for place, values in enumerate(patterns.T.tolist()):
        if not all(map(is_number, values)):
            categories = list(dict.fromkeys(values))
            recodes[int(features[place])] = numbered(categories)
            numbers[:, place] = list(map(categories.index, values))
    return Transformed.of(recoded(recodes, width), Lookup(features, numbers.astype(float)))


def _converter(estimator: Any) -> Callable[[Any], Predictor] | None:
    kind = type(estimator)
    if hasattr(kind, "to_predictor"):
        return kind.to_predictor
    return _LEARNERS.get(kind.__module__.partition(".")[0], {}).get(kind.__name__)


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


def _bagging(model: Any) -> Predictor:
    shape = len(model.classes_), model.n_features_in_
    pairs = zip(model.estimators_, model.estimators_features_, strict=True)
    return Mean.of([member_predictor(member, *shape, features) for member, features in pairs])


def _adaboost(model: Any) -> Predictor:
    members = tuple(map(to_predictor, model.estimators_))
    return SoftVote(members, model.estimator_weights_[: len(members)].astype(float))


def _pipeline(model: Any) -> Predictor:
    *transformers, learner = (step for _, step in model.steps)
    steps, member = [*to_steps(step) for step in transformers], to_predictor(learner)
    if any(map(gives_sparse, transformers)) and _converter(unwrapped(learner)) is xgboost:
        # XGBoost takes what a sparse matrix leaves out for blank.
        steps.append(as_blank(np.zeros(learner.n_features_in_)))
    return Transformed.of(steps, member)


def _wrapper(model: Any) -> Predictor:
    return to_predictor(_wrapped(model))


def _wrapped(model: Any) -> Any:
    name = _WRAPPERS[type(model).__name__]
    return getattr(model, name if hasattr(model, name) else "estimator")


# Each gives the probabilities of the estimator in this attribute.
_WRAPPERS = {
    "FixedThresholdClassifier": "estimator_",
    "FrozenEstimator": "estimator",
    "GridSearchCV": "best_estimator_",
    "Pipeline": "_final_estimator",
    "RandomizedSearchCV": "best_estimator_",
    "TunedThresholdClassifierCV": "estimator_",
}
_LEARNERS: dict[str, dict[str, Callable[[Any], Predictor]]] = {
    "sklearn": dict.fromkeys(_WRAPPERS, _wrapper)
    | {
        "AdaBoostClassifier": _adaboost,
        "BaggingClassifier": _bagging,
        "DecisionTreeClassifier": forest,
        "DummyClassifier": _dummy,
        "ExtraTreeClassifier": forest,
        "ExtraTreesClassifier": forest,
        "HistGradientBoostingClassifier": boosted_trees,
        "LogisticRegression": _logistic,
        "Pipeline": _pipeline,
        "RandomForestClassifier": forest,
    },
    "lightgbm": {"LGBMClassifier": lightgbm},
    "xgboost": {"XGBClassifier": xgboost, "XGBRFClassifier": xgboost},
}
