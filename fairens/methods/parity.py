"""Parity by calibration, around any probabilistic classifier."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.base import Learner, Share
from fairens.methods.baselines import gradient_boosting
from fairens.methods.cross_fitting import CrossFitted, GroupLookup, assign_folds
from fairens.methods.parity_base import BaseParity, Criterion, Rate
from fairens.methods.parity_solver import Calibration


class ParityClassifier(BaseParity):
    """Any probabilistic classifier, corrected by the least that evens out the groups' rates.

    estimator: gives the chances of the label and of the group; gradient boosting if None.
    criterion: "sd" evens out selection rates, and "eo" true-positive rates.
    max_gap: the gap allowed between the highest group's rate and the lowest's.
    selection_rate: the share of rows to select; the most accurate share if None.

    Predictions need no group and involve no chance. Where the features include the group, the
    correction is a threshold for each group.
    """

    feature_encoding = "learner"
    base_learner = "gradient_boosting"

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        max_gap: Share = 0.0,
        random_state: int | None = 0,
        selection_rate: Rate | None = None,
        pos_label: Any = None,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.max_gap = max_gap
        self.random_state = random_state
        self.selection_rate = selection_rate
        self.pos_label = pos_label

    def _fit(self, X: Any, y: Mask, groups: Groups, search: Any) -> None:
        if self.estimator is not None and not hasattr(self.estimator, "predict_proba"):
            raise ValueError(f"{type(self.estimator).__name__} has no predict_proba")
        constrained = self._constrained(y, groups)
        folds = assign_folds(2 * groups.codes + y, self.random_state)
        self.shares_ = constrained.shares

        self.label_model_ = CrossFitted(self.estimator, self.random_state)
        eta = self.label_model_.fit(X, y.astype(np.intp), folds)[:, 1]
        self.group_model_: CrossFitted | GroupLookup
        if lookup := GroupLookup.find(X, groups, constrained.names):
            self.group_model_, membership = lookup, lookup.chances(X)
        else:
            self.group_model_ = CrossFitted(self.estimator, self.random_state)
            membership = self.group_model_.fit(X, constrained.codes, folds)
        self._calibrate(Calibration(2 * eta - 1, self._leverage(eta, membership), constrained, y))

    def _margin(self, X: Any) -> Floats:
        eta = self.label_model_.chances(X)[:, 1]
        margins = 2 * eta - 1 - self.offset_
        if not self.multipliers_.any():
            return margins
        leverage = self._leverage(eta, self.group_model_.chances(X))
        return margins - (leverage * self.multipliers_).sum(axis=1)

    def _uncorrected(self, X: Any) -> Floats:
        return 2 * self.label_model_.chances(X)[:, 1] - 1

    def _leverage(self, eta: Floats, membership: Floats) -> Floats:
        """P(g|x) / p_g, or P(g, y=1|x) / P(g, y=1) for equal opportunity."""
        joint = membership * eta[:, None] if self.criterion == "eo" else membership
        return joint / self.shares_

    def _check_features(self, X: Any, reset: bool) -> Any:
        # What the columns may hold is for the base learner to say.
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        loose = {"dtype": None, "accept_sparse": "csr", "ensure_all_finite": False}
        return validate_data(self, X, reset=reset, **loose)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        learner = get_tags(gradient_boosting() if self.estimator is None else self.estimator)
        tags.input_tags.allow_nan = learner.input_tags.allow_nan
        tags.input_tags.sparse = learner.input_tags.sparse
        return tags
