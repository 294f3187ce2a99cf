"""Whether decisions on the held-out rows keep the bounds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Indices
from fairens.fairness.judging import Judgement, judge_rates
from fairens.methods.parity.held_out import Truth

# Two groups that hold most of the rows must keep the bound to a quarter of a standard error.
MOST = 0.75
STRICT_LEVEL = 0.8


@dataclass(frozen=True, eq=False)
class Evidence:
    truth: Truth
    goal: Goal
    decisions: Indices

    @cached_property
    def judgements(self) -> list[Judgement]:
        """One for each constraint, and with more than two classes for each class."""
        measured = []
        for constraint, target, cells in self.truth.requirements(self.goal):
            members = self.truth.members(cells)
            rates = self.truth.rates(self.decisions == target, members)
            measured.append((replace(constraint, groups=members), rates))
        return judge_rates(measured)

    @cached_property
    def failures(self) -> list[Judgement]:
        """The constraints that are not kept, the one furthest from its bound first."""
        failed = [each for each in self.judgements if not self._kept(each)]
        return sorted(failed, key=lambda each: -each.constraint.bound.excess(each.observed))

    @cached_property
    def widest(self) -> Judgement:
        """The constraint whose groups are furthest apart; one on a gap, if there is any."""
        return max(self.judgements, key=lambda j: (j.constraint.bound.measure == "gap", _gap(j)))

    @property
    def accuracy(self) -> float:
        return float(self.truth.shares @ (self.decisions == self.truth.labels))

    @cached_property
    def level(self) -> float:
        """Under `confidence`, the chance allowed for each pair's interval to miss."""
        return confidence_level(self.truth, self.goal)

    def _kept(self, judgement: Judgement) -> bool:
        if self.goal.confidence is not None:
            return replace(judgement, level=self.level).verdict == "within"
        if judgement.observed_within:
            return True
        # Chance spreads the rates of small groups and of many, and the solver leaves that alone.
        if judgement.verdict == "exceeds":
            return False
        members, strict = judgement.rates.members, replace(judgement, level=STRICT_LEVEL)
        largest = np.argsort(members)[-2:]
        names = [judgement.rates.names[each] for each in largest]
        pairs = (strict.of_group(*each) for each in (names, names[::-1]))
        over = any(pair is not None and pair.verdict == "exceeds" for pair in pairs)
        return not over or members[largest].sum() < MOST * members.sum()


def confidence_level(truth: Truth, goal: Goal) -> float:
    rates = {(each.cells, each.target) for each in truth.requirements(goal)}
    pairs = sum(comb(truth.members(cells).count, 2) for cells, _ in rates)
    return (1 - (goal.confidence or 0)) / pairs


def _gap(judgement: Judgement) -> float:
    return float(np.ptp(judgement.rates.rates))
