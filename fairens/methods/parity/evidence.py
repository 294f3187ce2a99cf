"""Whether decisions on the held-out rows keep the bounds."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from fairens.fairness.constraints import Constraint
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Indices
from fairens.fairness.judging import ROUNDING, Judgement, judge_estimates
from fairens.fairness.policies import confirmed, met_up_to_noise
from fairens.fairness.rates import GroupRates
from fairens.methods.parity.held_out import Targets


@dataclass(frozen=True, eq=False)
class Evidence:
    targets: Targets
    goal: Goal
    decisions: Indices

    @cached_property
    def measured(self) -> list[tuple[Constraint, GroupRates]]:
        """One for each constraint, and with more than two classes for each class."""
        measured = []
        for constraint, target, cells in self.targets.requirements(self.goal):
            members = self.targets.members(cells)
            rates = self.targets.rates(self.decisions == target, members)
            measured.append((replace(constraint, groups=members), rates))
        return measured

    @cached_property
    def judgements(self) -> list[Judgement]:
        return judge_estimates(self.measured)

    @cached_property
    def observed_within(self) -> bool:
        """Whether the rates themselves keep every bound, which needs no test."""
        for constraint, measured in self.measured:
            bound, rates = constraint.bound, measured.of_outcome(constraint.favourable).rates
            undefined = bound.measure == "ratio" and not rates.any()
            if undefined or bound.violation(rates.min(), rates.max()) > ROUNDING:
                return False
        return True

    @cached_property
    def failures(self) -> list[Judgement]:
        """The constraints that are not kept, the one furthest from its bound first."""
        failed = [judgement for judgement in self.judgements if not self._kept(judgement)]
        return sorted(
            failed, key=lambda judgement: -judgement.constraint.bound.excess(judgement.observed)
        )

    @property
    def gap(self) -> float:
        return float(np.ptp(self.measured[self._widest][1].rates))

    @property
    def gap_interval(self) -> tuple[float, float]:
        pair = self.judgements[self._widest].widest
        return pair.gap_interval if pair else (np.nan, np.nan)

    @property
    def accuracy(self) -> float:
        return float(self.targets.shares @ (self.decisions == self.targets.labels))

    @cached_property
    def level(self) -> float:
        """Under `confidence`, the chance allowed for each pair's interval to miss."""
        return confidence_level(self.targets, self.goal)

    @cached_property
    def _widest(self) -> int:
        """The constraint whose groups are furthest apart; one on a gap, if there is any."""
        keys = [(c.bound.measure == "gap", np.ptp(rates.rates)) for c, rates in self.measured]
        return keys.index(max(keys))

    def _kept(self, judgement: Judgement) -> bool:
        if self.goal.confidence is None:
            return met_up_to_noise(judgement)
        return confirmed(replace(judgement, level=self.level))


def confidence_level(targets: Targets, goal: Goal) -> float:
    rates = {(requirement.cells, requirement.target) for requirement in targets.requirements(goal)}
    pairs = sum(comb(targets.members(cells).count, 2) for cells, _ in rates)
    return (1 - (goal.confidence or 0)) / pairs
