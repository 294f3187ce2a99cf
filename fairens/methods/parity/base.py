"""What the two parity estimators share: the correction and the trade-off curve."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fairens.fairness.copies import Units
from fairens.fairness.groups import Floats
from fairens.methods.base import warn
from fairens.methods.parity.bounded import BoundedClassifier
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.inputs import is_one_score
from fairens.methods.parity.policy import correct
from fairens.methods.parity.rule import Cells, Scores
from fairens.methods.parity.shortfall import explain

CURVE_POINTS = 21
ROWS = {None: "rows", True: "positive rows", False: "negative rows"}


class BaseParity(BoundedClassifier):
    """Corrects a model's scores by the least that keeps the bounds.

    A subclass writes `_hold_out`, which trains and scores the training rows, and `_scores`.
    """

    shared_parameter = "max_gap"
    max_gap: float | None
    _shortfall: str | None  # worded on first use

    def at(self, max_gap: float | None = None, *, min_ratio: float | None = None) -> Self:
        """The model that a fit with another bound would have given, without training again.

        Parameters
        ----------
        max_gap, min_ratio : float, optional
            A bound that is not given stays as it is.

        Returns
        -------
        estimator
            A new one, which shares this one's learners.

        Examples
        --------
        >>> import fairens
        >>> data = fairens.load_dataset("crime")
        >>> model = fairens.ParityClassifier(max_gap=0.3)
        >>> model = model.fit(data.features, data.labels, sensitive_features=data.groups)
        >>> round(model.at(max_gap=0.4).gap_, 1)
        0.4
        """
        other = self._with_bounds(max_gap=max_gap, min_ratio=min_ratio)
        other._warn_of_shortfall()
        return other

    def tradeoff_curve(
        self, max_gaps: Iterable[float] | None = None, *, min_ratios: Iterable[float] | None = None
    ) -> pd.DataFrame:
        """Gap and accuracy at each bound, on training rows that the scores never saw.

        Parameters
        ----------
        max_gaps : iterable of float, optional
            By default, 21 bounds from zero to the uncorrected model's gap.
        min_ratios : iterable of float, optional
            Bounds on the impact ratio, to try instead.

        Returns
        -------
        DataFrame
            `max_gap`, `gap`, `accuracy`, `bound_met`, `verdict` and `order`. For ratios, the first
            two columns are `min_ratio` and `impact_ratio`.

        Examples
        --------
        >>> import fairens
        >>> data = fairens.load_dataset("crime")
        >>> model = fairens.ParityClassifier(max_gap=0.3)
        >>> model = model.fit(data.features, data.labels, sensitive_features=data.groups)
        >>> model.tradeoff_curve([0.2, 0.4])["gap"].round(1).tolist()
        [0.2, 0.4]
        """
        name, figure, bounds = "min_ratio", "impact_ratio", min_ratios
        if min_ratios is None:
            name, figure, bounds = "max_gap", "gap", max_gaps
        elif max_gaps is not None:
            raise ValueError("give max_gaps or min_ratios, not both")
        if bounds is None:
            bounds = np.linspace(0, self._with_bounds(max_gap=1.0).gap_, CURVE_POINTS)
        points = []
        for bound in bounds:
            model = self._with_bounds(**{name: bound})
            accuracy = model._evidence.accuracy
            judged = model.bound_met_, model.verdict_, model.order_
            points.append((bound, getattr(model, f"{figure}_"), accuracy, *judged))
        columns = [name, figure, "accuracy", "bound_met", "verdict", "order"]
        return pd.DataFrame(points, columns=columns)

    def uncorrected_margin(self, X: ArrayLike) -> Floats:
        """The margin before the correction.

        Parameters
        ----------
        X : array-like of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            2·P(positive) − 1. With more than two classes, each one's probability.

        Examples
        --------
        >>> import fairens
        >>> data = fairens.load_dataset("crime")
        >>> model = fairens.ParityClassifier(max_gap=1).fit(data.features, data.labels, data.groups)
        >>> bool((model.uncorrected_margin(data.features) == model.margin(data.features)).all())
        True
        """
        check_is_fitted(self)
        probabilities = self._scores(self._check_features(X, reset=False), ()).probabilities
        return probabilities[1] - probabilities[0] if len(probabilities) == 2 else probabilities.T

    @property
    def shortfall_(self) -> str:
        """Why the goal was not reached, and what would reach it. Empty where it was."""
        if self._shortfall is None:
            self._shortfall = explain(self.held_out_, self._solution)
        return self._shortfall

    def _fit_to(self, X: Any, targets: Targets, units: Units, search: Any) -> None:
        held_out = self._hold_out(X, targets, self._cells(targets), units, search)
        self.held_out_ = replace(held_out, one_score=is_one_score(X, held_out.scores))
        self._solve()
        self._warn_of_shortfall()

    def _hold_out(
        self, X: Any, targets: Targets, cells: Sequence[Cells], units: Units, search: Any
    ) -> HeldOut:
        raise NotImplementedError

    def _scores(self, X: Any, cells: Iterable[Cells]) -> Scores:
        raise NotImplementedError

    def _margin(self, X: Any) -> Floats:
        rule = self._solution.rule
        scores = self._scores(X, {cells for cells, _ in rule.terms})
        if len(self.classes_) == 2:
            return rule.margin(scores)
        utilities = rule.utilities(scores)
        lowest = utilities.min(axis=0, where=np.isfinite(utilities), initial=np.inf)
        return np.maximum(utilities, lowest - 1).T

    def _cells(self, targets: Targets) -> list[Cells]:
        """Those whose rates the goal bounds. Each needs rows in two groups at least."""
        requirements = {
            requirement.cells: requirement for requirement in targets.requirements(self._goal)
        }
        for cells, (constraint, _, _) in requirements.items():
            members, groups = targets.members(cells), constraint.groups
            rows = ROWS[constraint.rate.label]
            if members.count < 2:
                raise ValueError(f"the {constraint.name} needs {rows} in at least two groups")
            if absent := sorted(set(groups.names) - set(members.names)):
                warn(f"no {rows} in {', '.join(absent)}: left out of the bound")
        return list(requirements)

    def _solve(self) -> None:
        self._solution, self._shortfall = correct(self.held_out_, self._goal), None
        self.gap_ = self._evidence.gap
        self.bound_met_ = self._solution.met

    def _with_bounds(self, **bounds: float | None) -> Self:
        check_is_fitted(self)
        other = copy(self).set_params(**{k: v for k, v in bounds.items() if v is not None})
        other._check_parameters()
        needed = {
            requirement.cells for requirement in self.held_out_.targets.requirements(other._goal)
        }
        if not needed <= self.held_out_.scores.memberships.keys():
            raise ValueError("this fit bounded no selection rate; fit again with min_ratio")
        other._solve()
        return other

    def _warn_of_shortfall(self) -> None:
        decisions = self._evidence.decisions
        self._warn_if_constant(decisions == decisions[0])
        if self.shortfall_:
            warn(self.shortfall_.removesuffix("."))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = True
        return tags
