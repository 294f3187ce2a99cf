"""What the two parity estimators share: the criterion, the bound and the trade-off curve."""

from collections.abc import Iterable
from copy import copy
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.utils.validation import check_is_fitted

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.base import FairClassifier, warn
from fairens.methods.parity_solver import Calibration, solve

Criterion = Literal["sd", "eo"]
Rate = Annotated[float, Field(gt=0, lt=1)]


class BaseParity(FairClassifier):
    """Corrects a score by the least that brings the gap within `max_gap`.

    `multipliers_` holds λ for each of `groups_`. `gap_` is the gap that remains on rows that the
    scores never saw, and `bound_met_` says whether it is within the bound.
    """

    shared_parameter = "max_gap"
    criterion: Criterion
    max_gap: float
    selection_rate: float | None
    calibration_: Calibration

    def at(self, max_gap: float) -> Self:
        """The model that a fit with this bound would have given, without training again."""
        other = self._with_bound(max_gap)
        other._warn_of_shortfall()
        return other

    def tradeoff_curve(self, max_gaps: Iterable[float] | None = None) -> pd.DataFrame:
        """Gap and accuracy at each bound, on training rows that the scores never saw.

        By default the bounds run from zero to the uncorrected model's gap.
        """
        if max_gaps is None:
            max_gaps = np.linspace(0, self._with_bound(1.0).gap_, 21)
        points = []
        for model in map(self._with_bound, max_gaps):
            accuracy = (model._decisions() == self.calibration_.labels).mean()
            points.append((model.max_gap, model.gap_, accuracy, model.bound_met_))
        return pd.DataFrame(points, columns=["max_gap", "gap", "accuracy", "bound_met"])

    def uncorrected_margin(self, X: ArrayLike) -> Floats:
        """2·P(positive) − 1: the margin before the correction."""
        check_is_fitted(self)
        return self._uncorrected(self._check_features(X, reset=False))

    def _uncorrected(self, X: Any) -> Floats:
        raise NotImplementedError

    def _constrained(self, y: Mask, groups: Groups) -> Groups:
        """The rows whose rates must agree: for equal opportunity, the positive ones."""
        if self.criterion == "sd":
            return groups
        positives = groups.among(y).by_first_row()
        if positives.count < 2:
            raise ValueError("criterion='eo' needs positive rows in at least two groups")
        if absent := set(groups.names) - set(positives.names):
            warn(f"no positive rows in {', '.join(sorted(absent))}: left out of the bound")
        return positives

    def _calibrate(self, calibration: Calibration) -> None:
        self.calibration_, self.groups_ = calibration, list(calibration.groups.names)
        self._solve()
        self._warn_of_shortfall()

    def _solve(self) -> None:
        correction = solve(self.calibration_, self.max_gap, self.selection_rate)
        self.multipliers_, self.offset_, self.gap_, self.bound_met_ = correction

    def _with_bound(self, max_gap: float) -> Self:
        check_is_fitted(self)
        if not hasattr(self, "calibration_"):
            raise ValueError("a saved model keeps no training scores; fit again for another bound")
        other = copy(self).set_params(max_gap=max_gap)
        other._check_parameters()
        other._solve()
        return other

    def _decisions(self) -> Mask:
        return self.calibration_.scores(self.multipliers_, self.offset_) > 0

    def _warn_of_shortfall(self) -> None:
        self._warn_if_constant(self._decisions())
        if not self.bound_met_:
            warn(
                f"max_gap={self.max_gap:g} was not met: a gap of {self.gap_:.3f} remains. The "
                "features say too little about the group, or too many rows score alike, to close "
                "it without following noise"
            )
