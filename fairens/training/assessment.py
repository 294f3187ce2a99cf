"""How a method did on test rows, against a user's goal. `compare` and `fit` both judge by this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from fairens.datasets.dataset import Dataset
from fairens.fairness.constraints import Constraint, MaxGap, Rate
from fairens.fairness.estimates import Estimates
from fairens.fairness.goal import Goal, Objective
from fairens.fairness.groups import Floats, Groups
from fairens.fairness.inferred import InferredGroups, inferred_over_splits
from fairens.fairness.judging import Judgement, Verdict, judge_estimates, overall_verdict
from fairens.fairness.rates import Sample, rates_over_splits


@dataclass(frozen=True, eq=False)
class Assessment:
    """One method's trials on a user's table.

    Attributes
    ----------
    name : str
    records : list of dict
        A trial's record for each split.
    test : float
        The share of the rows that each split tests on.
    """

    name: str
    records: Sequence[dict[str, Any]]
    dataset: Dataset
    goal: Goal
    test: float

    @cached_property
    def judgements(self) -> list[Judgement]:
        return self.judge(self.goal.constraints(self.dataset.all_groups, self.dataset.favourable))

    @property
    def verdict(self) -> Verdict:
        return overall_verdict(self.judgements)

    def judge(self, constraints: Sequence[Constraint]) -> list[Judgement]:
        measured = [
            (constraint, self.rates(constraint.rate, constraint.groups))
            for constraint in constraints
        ]
        return judge_estimates(measured, self.dataset.min_group)

    def gap(self, rate: Rate, groups: Groups) -> Judgement:
        """The gap in any rate, judged against none at all."""
        return self.judge([Constraint(rate, groups, MaxGap(0), self.dataset.favourable)])[0]

    def rates(self, rate: Rate, groups: Groups) -> Estimates:
        tested = 1 - (1 - self.test) ** len(self.records)
        if isinstance(groups, InferredGroups):
            splits = [record["inferred"][rate.key] for record in self.records]
            return inferred_over_splits(splits, tested / self.test, groups, self._overlap)
        counts = [record["counts"][groups.attribute][1:] for record in self.records]
        sizes = self._table.rates(rate, groups).sizes
        if not self._table.independent:  # the sizes then depend on the decisions
            by_split = [record["sizes"][groups.attribute][rate.key] for record in self.records]
            sizes = np.mean(by_split, axis=0) / self.test
        return rates_over_splits(rate, groups, counts, sizes * tested, self._overlap)

    @cached_property
    def shares(self) -> Floats:
        """[label, prediction]: the mean share of the test rows in each cell."""
        return self._shares_by_split.mean(axis=0)

    @property
    def accuracy(self) -> float:
        return float(self.shares.trace())

    @property
    def selected(self) -> float:
        return float(self.shares[:, 1].sum())

    @property
    def order(self) -> float:
        """The mean order of merit that its fits kept; NaN for a method that measures none."""
        return float(np.array([record["order"] for record in self.records], float).mean())

    @property
    def constant_splits(self) -> int:
        return int((self._shares_by_split.sum(axis=1) == 0).any(axis=1).sum())

    @property
    def gain(self) -> float:
        """How much better it does than the baseline, by the goal's objective."""
        return float((self.shares * Objective(self.goal).gains(self.shares)).sum())

    @property
    def follows_cutoff(self) -> bool:
        """Whether a present cut-off weighs the two errors, for want of a cost or a rate."""
        return self.dataset.cutoff is not None and not self.goal.unbounded()

    @cached_property
    def skill_measure(self) -> Objective:
        """What shows its skill: the goal's objective, or precision at a present cut-off.

        A prudent lender's cut-off is seldom more accurate than approving everyone, so it must beat
        lots that select as many.
        """
        if not self.follows_cutoff or self.constant_splits:
            return Objective(self.goal)
        return Objective(replace(self.goal, selection_rate=self.selected))

    @property
    def skill(self) -> float:
        return float((self.shares * self._gains).sum())

    @property
    def p_no_gain(self) -> float:
        """The one-sided p-value for doing no better than the baseline."""
        splits, everyone = len(self.records), Groups(np.zeros(len(self.dataset.labels), int), ("",))
        people = self._table.kish_sizes(everyone)[0] * self.test
        # A few splits can agree by luck, so their variance is at least one test set's.
        variance = ((self.shares * self._gains**2).sum() - self.skill**2) / people
        if splits > 1:
            between = (self._shares_by_split * self._gains).sum(axis=(1, 2)).var(ddof=1)
            variance = max(variance, between) * (1 / splits + self._overlap)
        return float(ndtr(-self.skill / np.sqrt(max(variance, 1e-24))))

    @cached_property
    def _gains(self) -> Floats:
        return self.skill_measure.gains(self.shares)

    @cached_property
    def _shares_by_split(self) -> Floats:
        attribute = self.dataset.all_groups.attribute
        counts = np.array([record["counts"][attribute] for record in self.records]).sum(axis=1)
        return counts / counts.sum(axis=(1, 2), keepdims=True)

    @cached_property
    def _table(self) -> Sample:
        dataset = self.dataset
        weights = None if dataset.weights is None else dataset.weights.to_numpy(float)
        return Sample(dataset.positive, dataset.positive, weights, dataset.ids)

    @property
    def _overlap(self) -> float:
        return self.test / (1 - self.test)
