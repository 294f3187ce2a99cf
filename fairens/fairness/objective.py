"""What a model should make the most of, once its bounds hold."""

from dataclasses import dataclass

import numpy as np

from fairens.fairness.confusion import divide
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats


@dataclass(frozen=True)
class Objective:
    """Accuracy; or the cost of errors where they cost unequally; or precision for fixed places.

    Every method takes `shares`, the share of the rows in each [label, prediction] cell.
    """

    goal: Goal

    @property
    def name(self) -> str:
        if self.goal.selection_rate is not None:
            return "precision"
        return "accuracy" if self.goal.false_negative_cost == 1 else "cost"

    def value(self, shares: Floats) -> float:
        """The figure to report."""
        if self.name == "precision":
            return float(divide(shares[1, 1], shares[:, 1].sum()))
        cost = float((shares * self._costs).sum())
        return 1 - cost if self.name == "accuracy" else cost

    def baseline(self, shares: Floats) -> Floats:
        """The shares of the best rule that reads nothing: a constant, or places filled by lot."""
        labels, selected = shares.sum(axis=1), self.goal.selection_rate
        if selected is None:
            selected = float((labels @ self._costs).argmin())
        return np.outer(labels, [1 - selected, selected])

    def gains(self, shares: Floats) -> Floats:
        """[label, prediction]: what such a row gains over the baseline. More is better."""
        baseline = self.baseline(shares)
        if self.name == "precision":
            surplus = np.array([0, 1]) - baseline[1].sum()
            return np.nan_to_num(divide(np.outer(surplus, [0, 1]), shares[:, 1].sum()))
        return self._costs[:, [baseline.sum(axis=0).argmax()]] - self._costs

    @property
    def _costs(self) -> Floats:
        return np.array([[0, 1], [self.goal.false_negative_cost, 0]])
