"""What every estimator that takes a bound shares: its goal, its `fit` and its evidence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pydantic import WrapValidator

from fairens.errors import listing
from fairens.fairness.constraints import CRITERIA
from fairens.fairness.copies import Units, find_units
from fairens.fairness.goal import Goal
from fairens.fairness.groups import check_in_step
from fairens.fairness.judging import Judgement, Verdict
from fairens.methods.base import FairClassifier
from fairens.methods.parity.evidence import Evidence
from fairens.methods.parity.held_out import Targets
from fairens.methods.parity.inputs import check_inferred, inferred_groups
from fairens.methods.parity.policy import Solution
from fairens.neighbors.search import NeighborSearch
from fairens.spelling import option


def _one_or_several(value: Any, check: Any) -> Any:
    return [check(item) for item in value] if isinstance(value, list | tuple) else check(value)


if TYPE_CHECKING:
    Criterion = str | Sequence[str]
else:
    Criterion = Annotated[Literal[*CRITERIA], WrapValidator(_one_or_several)]


class BoundedClassifier(FairClassifier):
    """A classifier whose parameters state a `Goal`. A subclass writes `_fit_to`."""

    __metadata_request__fit: ClassVar = {"ids": True, "group_probability": True}

    favourable: Any
    _solution: Solution  # which `_fit_to` sets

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
        outcomes = (groups.codes + 1) * count + labels
        units = find_units(features, outcomes, ids)
        wanted, separately = self._favourable_class(), self._goal.separately
        targets = Targets(labels, count, groups, separately, wanted, weights, units.people)
        self._fit_to(features, targets, units, search)
        return self

    @property
    def order_(self) -> float:
        """How often an approved row is a stronger case than a declined one of its group."""
        return self._evidence.order

    @property
    def judgements_(self) -> list[Judgement]:
        """What the training rows show of each bound."""
        return self._evidence.judgements

    @property
    def verdict_(self) -> Verdict:
        """How the gaps' intervals stand to the bounds."""
        return self._evidence.verdict

    @property
    def gap_interval_(self) -> tuple[float, float]:
        """A 95% interval for the true gap between the two groups that set `gap_`."""
        return self._evidence.gap_interval

    @property
    def impact_ratio_(self) -> float:
        """The lowest group's rate of the favourable outcome over the highest's, when held out."""
        evidence = self._evidence
        ratios = replace(evidence, goal=Goal(min_ratio=1.0, separately=evidence.goal.separately))
        return min(judgement.observed for judgement in ratios.judgements)

    @property
    def _evidence(self) -> Evidence:
        return self._solution.evidence

    def _fit_to(self, X: Any, targets: Targets, units: Units, search: Any) -> None:
        raise NotImplementedError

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
