"""A fairens plugin: one dataset, and fairlearn's reduction as a method."""

from typing import Any, Self

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from fairens import Dataset


def hiring(rows: int = 2000) -> Dataset:
    """Synthetic hiring decisions, in which referrals favour one region."""
    random = np.random.default_rng(0)
    region = pd.Series(random.choice(["north", "south"], rows), name="region")
    features = pd.DataFrame(
        {
            "test_score": random.normal(size=rows),
            "referred": random.random(rows) < np.where(region == "north", 0.7, 0.2),
        }
    )
    merit = features["test_score"] + 1.5 * features["referred"] + random.normal(0, 0.5, rows)
    return Dataset(features, (merit > 1).rename("hired"), region, outcomes=("no", "yes"))


class Reduction(ClassifierMixin, BaseEstimator):
    """fairlearn's ExponentiatedGradient, with its random predictions seeded."""

    def __init__(self, estimator: Any = None, bound: float = 0.01, random_state: int = 0) -> None:
        self.estimator = estimator
        self.bound = bound
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sensitive_features: Any) -> Self:
        learner = LogisticRegression() if self.estimator is None else self.estimator
        self.model_ = ExponentiatedGradient(learner, DemographicParity(difference_bound=self.bound))
        self.model_.fit(X, y, sensitive_features=sensitive_features)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X, random_state=self.random_state)
