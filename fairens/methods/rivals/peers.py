"""fairlearn's and OxonFair's methods, as the runner calls any other. Install fairens[rivals].

Each keeps its library's defaults, and gets a seed for whatever that leaves to chance.
"""

from copy import copy
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import train_test_split
lazy from fairlearn import reductions
lazy from fairlearn.postprocessing import ThresholdOptimizer
lazy from oxonfair import DataDict, FairPredictor, group_metrics

from fairens.methods.base import Learner
from fairens.methods.baselines import or_logistic
from fairens.methods.rivals.held_out_scores import cross_fit, folds_of, for_probabilities
from fairens.methods.rivals.reweighing import check_takes_weights
from fairens.parameters import Fraction, Share

Criterion = Literal["sd", "eo", "fpr", "equalized_odds"]

# Each library's name for each criterion.
MOMENTS = {
    "sd": "DemographicParity",
    "eo": "TruePositiveRateParity",
    "fpr": "FalsePositiveRateParity",
    "equalized_odds": "EqualizedOdds",
}
THRESHOLD_CONSTRAINTS = {
    "sd": "demographic_parity",
    "eo": "true_positive_rate_parity",
    "fpr": "false_positive_rate_parity",
    "equalized_odds": "equalized_odds",
}
OXONFAIR_RATES = {"sd": "pos_pred_rate", "eo": "true_pos_rate", "fpr": "false_pos_rate"}
SURE = 2 / 3  # OxonFair's default probability for putting a row in a group


class Peer(ClassifierMixin, BaseEstimator):
    base_learner = "logistic"
    feature_encoding = "learner"
    needs_groups = True


class FairlearnPeer(Peer):
    requires = ("fairlearn",)
    variant = "predicts at random"


class Reduction(FairlearnPeer):
    """fairlearn's ExponentiatedGradient. Its bound is on a group's distance from the mean."""

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        difference_bound: Share = 0.01,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.difference_bound = difference_bound
        self.random_state = random_state

    def check_settings(self) -> None:
        check_takes_weights(self.estimator)

    def fit(self, X: Any, y: Any, sensitive_features: Any) -> Self:
        moment = getattr(reductions, MOMENTS[self.criterion])(
            difference_bound=self.difference_bound
        )
        self.model_ = reductions.ExponentiatedGradient(or_logistic(self.estimator), moment)
        self.model_.fit(X, y, sensitive_features=sensitive_features)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X, random_state=self.random_state)


class Thresholds(FairlearnPeer):
    """fairlearn's ThresholdOptimizer on held-out scores. It needs each row's group to predict."""

    shared_parameter = "max_gap"

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        max_gap: Share = 0.0,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.max_gap = max_gap
        self.random_state = random_state

    def check_settings(self) -> None:
        if self.criterion == "equalized_odds" and self.max_gap:
            raise ValueError("ThresholdOptimizer takes no max_gap but 0 for equalized_odds")

    def fit(self, X: Any, y: Any, sensitive_features: Any, ids: Any = None) -> Self:
        folds = folds_of(y, sensitive_features, ids, self.random_state)
        self.scorer_, chances = cross_fit(self.estimator, X, y, folds, self.random_state)
        self.held_out_ = chances[1, :, None], y, sensitive_features
        return self._choose()

    def at(self, max_gap: float) -> Self:
        """The same scores, under another bound."""
        return copy(self).set_params(max_gap=max_gap)._choose()

    def predict(self, X: Any, sensitive_features: Any) -> Any:
        scores = self.scorer_.probabilities(X)[1, :, None]
        return self.model_.predict(
            scores, sensitive_features=sensitive_features, random_state=self.random_state
        )

    def _choose(self) -> Self:
        scores, y, groups = self.held_out_
        self.model_ = ThresholdOptimizer(
            estimator=_GivenScores(),
            constraints=THRESHOLD_CONSTRAINTS[self.criterion],
            tol=self.max_gap or None,
        ).fit(scores, y, sensitive_features=groups)
        return self


class _GivenScores(BaseEstimator):
    """A learner whose one feature is its score."""

    def fit(self, X: Any, y: Any) -> Self:
        self.n_features_in_ = 1
        return self

    def predict(self, X: Any) -> Any:
        return X[:, 0]


class OxonFair(Peer):
    """OxonFair's thresholds on inferred groups, chosen on a share of the training rows."""

    requires = ("oxonfair",)
    shared_parameter = "max_gap"

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        max_gap: Share = 0.02,
        validation: Fraction = 0.3,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.max_gap = max_gap
        self.validation = validation
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sensitive_features: Any) -> Self:
        groups = np.unique(sensitive_features, return_inverse=True)[1]  # XGBoost counts from 0
        X, held_X, y, held_y, groups, held_groups = train_test_split(
            X, y, groups, test_size=self.validation, random_state=self.random_state
        )
        label_model, group_model = (
            clone(for_probabilities(self.estimator, len(set(target)))).fit(X, target)
            for target in (y, groups)
        )
        # OxonFair 0.3 raises where one of its inferred groups, or its "unsure" one, has no rows.
        # Leaving the empty ones out sorts the rows as it means to.
        sure = group_model.predict_proba(held_X) >= SURE
        seen = np.flatnonzero(sure.any(axis=0)) if sure.any() else [0]
        self.model_ = FairPredictor(
            label_model,
            DataDict(held_y, held_X, held_groups),
            inferred_groups=lambda rows: group_model.predict_proba(rows)[:, seen],
            threshold=0 if sure.any(axis=1).all() else SURE,
        )
        return self._choose(recompute=True)

    def at(self, max_gap: float) -> Self:
        """Another point of the same frontier."""
        other = copy(self).set_params(max_gap=max_gap)
        other.model_ = copy(self.model_)
        return other._choose(recompute=False)

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)

    def _choose(self, recompute: bool) -> Self:
        gap = (
            getattr(group_metrics, OXONFAIR_RATES[self.criterion]).max_diff
            if self.criterion in OXONFAIR_RATES
            else group_metrics.equalized_odds_max
        )
        self.model_.fit(group_metrics.accuracy, gap, self.max_gap, recompute=recompute)
        return self
