"""The methods that know nothing of groups: scikit-learn's, with the papers' settings."""

from typing import Any, Literal, Self

from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from fairens.methods.base import Learner
from fairens.methods.traits import declares
from fairens.parameters import Count, Positive


@declares(yardstick=True, feature_encoding="ordinal")
def constant() -> DummyClassifier:
    """Always the training majority."""
    return DummyClassifier(strategy="most_frequent")


def logistic(C: Positive = 1.0, class_weight: Literal["balanced"] | None = None) -> Any:
    """Logistic regression."""
    # Newton's method ends nearer the optimum than L-BFGS does, and sooner on tables of this shape.
    return LogisticRegression(alpha=1 / C, class_weight=class_weight, solver="newton-cholesky")


@declares(feature_encoding="ordinal")
def gradient_boosting(
    learning_rate: Positive = 0.1,
    max_iter: Count = 100,
    max_depth: Count | None = None,
    random_state: int | None = 0,
) -> Any:
    """Histogram gradient boosting."""
    return HistGradientBoostingClassifier(
        learning_rate=learning_rate,
        max_iter=max_iter,
        max_depth=max_depth,
        random_state=random_state,
    )


def bagging(
    estimator: Learner | None = None, n_estimators: Count = 50, random_state: int | None = 0
) -> Any:
    """Bagging, over logistic regression by default."""
    return BaggingClassifier(or_logistic(estimator), n_estimators, random_state=random_state)


def adaboost(
    estimator: Learner | None = None, n_estimators: Count = 50, random_state: int | None = 0
) -> Any:
    """AdaBoost, over logistic regression by default."""
    learner = or_logistic(estimator)
    return AdaBoostClassifier(learner, n_estimators=n_estimators, random_state=random_state)


class TrueLabels(BaseEstimator):
    """The true labels in place of predictions, to show their own gap."""

    yardstick = oracle = True

    def fit(self, X: Any, y: Any) -> Self:
        return self


def or_logistic(estimator: BaseEstimator | None) -> BaseEstimator:
    return logistic() if estimator is None else estimator


def seeded(estimator: BaseEstimator, seed: int | None) -> Any:
    """A fresh copy in which every seed left open is fixed, so that a refit gives the same model."""
    open_seeds = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    }
    return clone(estimator).set_params(**open_seeds)
