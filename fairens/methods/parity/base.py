"""What the two parity estimators share: the goal, the correction and the trade-off curve."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pydantic import WrapValidator
from sklearn.utils.validation import check_is_fitted

from fairens.errors import listing
from fairens.fairness.constraints import CRITERIA
from fairens.fairness.copies import Units, find_units
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, check_in_step
from fairens.fairness.judging import Judgement, Verdict
from fairens.methods.base import FairClassifier, warn
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.inputs import check_inferred, inferred_groups, is_one_score
from fairens.methods.parity.policy import correct
from fairens.methods.parity.rule import Cells, Scores
from fairens.methods.parity.shortfall import explain
from fairens.neighbors.search import NeighborSearch
from fairens.spelling import option


def _one_or_several(value: Any, check: Any) -> Any:
    return [check(item) for item in value] if isinstance(value, list | tuple) else check(value)


if TYPE_CHECKING:
    Criterion = str | Sequence[str]
else:
    Criterion = Annotated[Literal[*CRITERIA], WrapValidator(_one_or_several)]

CURVE_POINTS = 21
ROWS = {None: "rows", True: "positive rows", False: "negative rows"}


class BaseParity(FairClassifier):
    """Corrects a model's scores by the least that keeps the bounds.

    A subclass writes `_hold_out`, which trains and scores the training rows, and `_scores`.
    """

    __metadata_request__fit: ClassVar = {"ids": True, "group_probability": True}

    shared_parameter = "max_gap"
    max_gap: float | None
    favourable: Any
    _shortfall: str | None  # worded on first use

    def fit(  # type: ignore[override]
        self,
        X: ArrayLike,
        y: ArrayLike,
        sensitive_features: Any = None,
        sample_weight: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        *,
        group_probability: Any = None,
        search: NeighborSearch | None = None,
    ) -> Self:
        """Learn the scores, and the correction that keeps the bounds.

        Parameters
        ----------
        X : array-like of shape (rows, features)
        y : array-like of shape (rows,)
            Two or more labels, of any type.
        sensitive_features : array-like of shape (rows,) or (rows, attributes)
            Each row's group. A row whose group is an unknown, such as "Prefer not to say", helps
            to predict the label but enters no bound.
        sample_weight : array-like of shape (rows,), optional
            Survey weights, for the learners and for every rate.
        ids : array-like of shape (rows,), optional
            Rows with one value are one person. They stay together, as copies of a row always do.
        group_probability : DataFrame or array-like of shape (rows, groups), optional
            In place of `sensitive_features`: each row's probability of being in each group. What
            they leave of 1 is one more group. No feature may have gone into them.
        search : NeighborSearch, optional
            A search over the same `X`, which lets several models share their neighbours.

        Returns
        -------
        self

        Examples
        --------
        >>> import fairens
        >>> data = fairens.load_dataset("crime")
        >>> model = fairens.ParityClassifier(max_gap=0.3)
        >>> model.fit(data.features, data.labels, sensitive_features=data.groups).bound_met_
        True
        """
        self._check_parameters()
        given = {"sensitive_features": sensitive_features, "sample_weight": sample_weight}
        check_in_step(X=X, y=y, **given, ids=ids, group_probability=group_probability)
        features = self._check_features(X, reset=True)
        labels = self._check_targets(y)
        weights = self._check_weights(sample_weight)
        if group_probability is not None:
            if sensitive_features is not None:
                raise ValueError("give sensitive_features or group_probability, not both")
            sensitive_features = inferred_groups(group_probability)
        groups = self._check_groups(sensitive_features, len(labels))
        check_inferred(groups, X if isinstance(X, pd.DataFrame) else features, self._goal)
        if weights is not None:
            groups = groups.among(weights > 0)
        groups = groups.for_correction().by_first_row()
        self._check_search(search, features)

        count = len(self.classes_)
        units = find_units(features, (groups.codes + 1) * count + labels, ids)
        wanted, separately = self._favourable_class(), self._goal.separately
        targets = Targets(labels, count, groups, separately, wanted, weights, units.people)
        held_out = self._hold_out(features, targets, self._cells(targets), units, search)
        self.held_out_ = replace(held_out, one_score=is_one_score(features, held_out.scores))
        self._solve()
        self._warn_of_shortfall()
        return self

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
            accuracy = model._solution.evidence.accuracy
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
    def order_(self) -> float:
        """How often an approved row is a stronger case than a declined one of its group."""
        return self._solution.evidence.order

    @property
    def judgements_(self) -> list[Judgement]:
        """What the training rows show of each bound."""
        return self._solution.evidence.judgements

    @property
    def verdict_(self) -> Verdict:
        """How the gaps' intervals stand to the bounds."""
        return self._solution.evidence.verdict

    @property
    def gap_interval_(self) -> tuple[float, float]:
        """A 95% interval for the true gap between the two groups that set `gap_`."""
        return self._solution.evidence.gap_interval

    @property
    def impact_ratio_(self) -> float:
        """The lowest group's rate of the favourable outcome over the highest's, when held out."""
        evidence = self._solution.evidence
        ratios = replace(evidence, goal=Goal(min_ratio=1.0, separately=evidence.goal.separately))
        return min(judgement.observed for judgement in ratios.judgements)

    @property
    def shortfall_(self) -> str:
        """Why the goal was not reached, and what would reach it. Empty where it was."""
        if self._shortfall is None:
            self._shortfall = explain(self.held_out_, self._solution.evidence.goal, self._solution)
        return self._shortfall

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

    @property
    def _goal(self) -> Goal:
        return Goal.of(self.get_params(deep=False)).with_default_gap(0.0)

    @property
    def _class_order(self) -> NDArray[Any]:
        """The labels as the correction numbers them: of two, the positive one is second."""
        return self.classes_ if self.positive_index_ else self.classes_[::-1]

    def _check_targets(self, y: Any) -> NDArray[np.intp]:
        y = self._check_classes(y)
        if len(self.classes_) == 2:
            return (y == self.classes_[self.positive_index_]).astype(np.intp)
        self.positive_index_ = len(self.classes_) - 1
        for name in {"selection_rate", "false_negative_cost"} & self._goal.stated().keys():
            raise ValueError(f"{option(name)} is for two classes; y has {len(self.classes_)}")
        return self.classes_.searchsorted(y)

    def _favourable_class(self) -> int | None:
        classes = self._class_order.tolist()
        if self.favourable is None and len(classes) == 2:
            return 1
        wanted = self.pos_label if self.favourable is None else self.favourable
        if wanted is not None and wanted not in classes:
            raise ValueError(f"favourable {wanted!r} is not among {listing(self.classes_)}")
        return None if wanted is None else classes.index(wanted)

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
        self.gap_ = self._solution.evidence.gap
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
        decisions = self._solution.evidence.decisions
        self._warn_if_constant(decisions == decisions[0])
        if self.shortfall_:
            warn(self.shortfall_.removesuffix("."))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = True
        return tags
