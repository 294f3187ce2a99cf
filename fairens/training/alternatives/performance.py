"""How one model's scores serve the lender and each group, at a fixed volume of approvals.

Each figure comes with every row's influence on it. Two models are judged on the same rows, so the
difference of their influences gives a paired interval, whatever the weights and people.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fairens.datasets.dataset import Dataset
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.rates import Sample
from fairens.methods.parity.quota import cut

type GroupKey = tuple[str, str]  # an attribute, and one of its groups


@dataclass(frozen=True, eq=False)
class Figure:
    """A value, and how far each person's rows move it."""

    value: float
    influence: Floats

    def __sub__(self, other: Figure) -> Figure:
        return Figure(self.value - other.value, self.influence - other.influence)

    def __truediv__(self, other: Figure) -> Figure:
        if other.value <= 0:
            return Figure(np.nan, self.influence * np.nan)
        ratio = self.value / other.value
        return Figure(ratio, (self.influence - ratio * other.influence) / other.value)

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.influence))

    @property
    def interval(self) -> tuple[float, float]:
        reach = float(ndtri(0.975)) * self.error
        return self.value - reach, self.value + reach

    def above_zero(self, level: float) -> bool:
        """By a one-sided test at this level."""
        return bool(self.value > -ndtri(level) * self.error + 1e-12)

    def below_zero(self, level: float) -> bool:
        return bool(self.value < ndtri(level) * self.error - 1e-12)


@dataclass(frozen=True, eq=False)
class Performance:
    """`scores` are for the positive label. Each of `folds` was scored by one fitted model.

    Each fold is cut by itself, so that `volume` of its weight gets the positive label.
    """

    dataset: Dataset
    groups: Groups  # those that count in the whole table, however few of their rows are here
    scores: Floats
    folds: Sequence[Indices]
    volume: float

    @cached_property
    def cutoffs(self) -> list[float]:
        return [cut(self.scores[rows], self._mass[rows], self.volume) for rows in self.folds]

    @cached_property
    def approved(self) -> Mask:
        positive = np.zeros(len(self.scores), bool)
        for rows, cutoff in zip(self.folds, self.cutoffs, strict=True):
            positive[rows] = self.scores[rows] > cutoff
        return positive == self.dataset.favourable

    @cached_property
    def auc(self) -> Figure:
        """The mean over the folds, with DeLong's influences."""
        labels, outranked = self.dataset.positive, np.zeros(len(self.scores))
        for rows in self.folds:
            ranks = np.unique(self.scores[rows], return_inverse=True)[1]
            for side in (True, False):
                others = np.bincount(ranks, self._mass[rows] * (labels[rows] != side))
                below = (others.cumsum() - others / 2) / max(others.sum(), 1e-300)
                own = labels[rows] == side
                outranked[rows[own]] = (below if side else 1 - below)[ranks[own]]
        of_yes, of_no = (self._mean(outranked, side) for side in (labels, ~labels))
        return Figure(of_yes.value, of_yes.influence + of_no.influence)

    @cached_property
    def approval_rate(self) -> Figure:
        return self._mean(self.approved, np.full(len(self.scores), True))

    @cached_property
    def bad_rate(self) -> Figure:
        """The share of approvals whose true label is not the favourable one."""
        return self._mean(self.dataset.positive != self.dataset.favourable, self.approved)

    @cached_property
    def rates(self) -> dict[GroupKey, Figure]:
        """Each group's approval rate. For inferred groups it is the regression estimate."""
        rates = {}
        for groups in self.groups.compared(separately=True):
            inverse = np.linalg.pinv(gram := groups.gram(self._mass), hermitian=True)
            means = inverse @ groups.totals(self._mass * self.approved)
            residuals = self.approved - groups.for_rows(means)
            for place in np.flatnonzero(gram.diagonal()).tolist():
                influence = self._by_person(groups.for_rows(inverse[place]) * residuals)
                rates[groups.attribute, groups.names[place]] = Figure(means[place], influence)
        return rates

    @cached_property
    def ratios(self) -> dict[GroupKey, Figure]:
        """Each group's approval rate over the highest of its attribute."""
        return {key: rate / self.rates[self.highest(key[0])] for key, rate in self.rates.items()}

    @cached_property
    def lowest_ratio(self) -> Figure:
        return min(self.ratios.values(), key=lambda ratio: ratio.value)

    def highest(self, attribute: str) -> GroupKey:
        own = (key for key in self.rates if key[0] == attribute)
        return max(own, key=lambda key: self.rates[key].value)

    def lead(self, key: GroupKey) -> Figure:
        """A group's approval rate less everyone's, which ties at the cut-off cannot flatter."""
        return self.rates[key] - self.approval_rate

    def _mean(self, values: Floats | Mask, among: Mask) -> Figure:
        total = self._mass @ among or np.nan
        mean = float(self._mass @ (values * among) / total)
        return Figure(mean, self._by_person((values - mean) * among / total))

    def _by_person(self, values: Floats) -> Floats:
        return self.sample.by_person(values[:, None])[:, 0]

    @cached_property
    def sample(self) -> Sample:
        weights, ids = self.dataset.weights, self.dataset.ids
        return Sample(
            self.dataset.positive, None, None if weights is None else np.asarray(weights), ids
        )

    @property
    def _mass(self) -> Floats:
        return self.sample.mass
