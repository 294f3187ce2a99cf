"""What a rule's decisions on the held-out rows show: its gaps, its verdict and its order."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from fairens.fairness.constraints import Constraint
from fairens.fairness.estimates import Estimates
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, Groups, Indices
from fairens.fairness.judging import ROUNDING, Judgement, Verdict, judge_estimates, overall_verdict
from fairens.fairness.policies import confirmed, unrefuted
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.rule import Cells

MIN_EACH_WAY = 50  # with fewer approved or declined, a group's order is mostly noise


@dataclass(frozen=True, eq=False)
class Evidence:
    """`shifts` are added to some cells' rates of a class, where the saved rule differs so."""

    data: HeldOut
    goal: Goal
    decisions: Indices
    shifts: Mapping[tuple[Cells | None, int], Floats] = field(default_factory=dict)

    @cached_property
    def measured(self) -> list[tuple[Constraint, Any]]:
        """One for each constraint, and with more than two classes for each class."""
        targets, measured = self.data.targets, []
        for constraint, target, cells in targets.requirements(self.goal):
            members = targets.members(cells)
            rates = targets.rates(self.decisions == target, members)
            if (cells, target) in self.shifts:
                rates = rates.shifted(self.shifts[cells, target])
            measured.append((replace(constraint, groups=members), rates))
        return measured

    @cached_property
    def judgements(self) -> list[Judgement]:
        return judge_estimates(self.measured)

    @property
    def verdict(self) -> Verdict:
        return overall_verdict(self.judgements)

    @property
    def excess(self) -> float:
        """How far the widest gap, or the lowest ratio, lies beyond its bound."""
        return max(0, *(bound.excess(figure) for bound, figure, _ in self._observed))

    @cached_property
    def distance(self) -> float:
        """The same as a root mean square over the pairs of groups, each weighed by its precision.

        The widest gap is mostly the smallest group's luck, so it is no guide to the better rule.
        """
        return max(_distance(constraint, measured) for constraint, measured in self.measured)

    @property
    def slack(self) -> float:
        """The widest gap, or the most by which a ratio falls short of 1."""
        return max(x if bound.measure == "gap" else 1 - x for bound, x, _ in self._observed)

    @cached_property
    def reached(self) -> bool:
        """Whether the rates themselves keep every bound, to within one row where none could."""
        if self.goal.confidence is not None:
            return self.kept
        for bound, figure, row in self._observed:
            room = -bound.excess(float(bound.measure == "ratio"))  # that equal rates would have
            if bound.excess(figure) > max(row - room, ROUNDING):
                return False
        return True

    @cached_property
    def kept(self) -> bool:
        """Whether no bound is shown to be broken or, under `confidence`, all are shown to hold."""
        return (self.goal.confidence is None and self.reached) or not self.failures

    @cached_property
    def failures(self) -> list[Judgement]:
        """The constraints that are not kept, the one furthest from its bound first."""
        failed = [judgement for judgement in self.judgements if not self._kept(judgement)]
        return sorted(failed, key=lambda x: -x.constraint.bound.excess(x.observed))

    @property
    def gap(self) -> float:
        return float(np.ptp(self.measured[self._widest][1].values.diagonal()))

    @property
    def gap_interval(self) -> tuple[float, float]:
        pair = self.judgements[self._widest].widest
        return pair.gap_interval if pair else (np.nan, np.nan)

    @property
    def accuracy(self) -> float:
        return float(self.data.targets.shares @ (self.decisions == self.data.targets.labels))

    @cached_property
    def order(self) -> float:
        """The AUC of the uncorrected probability for the decision, in the group where it is lowest.

        It is 1 for plain cut-offs and 0.5 for a lottery. With more than two classes it is NaN.
        """
        targets = self.data.targets
        if targets.class_count > 2:
            return np.nan
        return min(map(self._order_in, targets.groups.compared(targets.separately)))

    @cached_property
    def level(self) -> float:
        """Under `confidence`, the chance allowed for each pair's interval to miss."""
        return confidence_level(self.data.targets, self.goal)

    def _order_in(self, groups: Groups) -> float:
        ranks, owners = self.data.ranks(groups)
        by_rank, sides = Groups(owners, groups.names), (self.decisions == 1, self.decisions != 1)
        yes, no = (np.bincount(ranks, self.data.targets.shares * side) for side in sides)
        declined = pd.Series(no).groupby(owners).cumsum().to_numpy()  # so far, in its group
        right = by_rank.totals(yes * (declined - no / 2))
        pairs = by_rank.totals(yes) * by_rank.totals(no)
        counts = np.array([by_rank.totals(np.bincount(ranks, side)) for side in sides])
        small = counts.min(axis=0) < MIN_EACH_WAY
        # The small groups are pooled: with all the others, if even together they are small.
        pool = small | (counts[:, small].sum(axis=1).min() < MIN_EACH_WAY)
        right, pairs = (np.append(sums[~small], sums[pool].sum()) for sums in (right, pairs))
        return float((right[pairs > 0] / pairs[pairs > 0]).min(initial=1).round(12))

    @cached_property
    def _observed(self) -> list[tuple[Any, float, float]]:
        """For each constraint: its bound, its gap or ratio, and how far one row moves that."""
        observed = []
        for constraint, measured in self.measured:
            rates = measured.values.diagonal()
            rates, row = rates if constraint.favourable else 1 - rates, 1 / measured.sizes.min()
            if constraint.bound.measure == "gap":
                observed.append((constraint.bound, float(np.ptp(rates)), row))
            else:  # approving nobody keeps no ratio
                highest = rates.max() or 1.0
                observed.append((constraint.bound, float(rates.min() / highest), row / highest))
        return observed

    @cached_property
    def _widest(self) -> int:
        """The constraint whose groups are furthest apart; one on a gap, if there is any."""
        keys = [(c.bound.measure == "gap", np.ptp(x.values.diagonal())) for c, x in self.measured]
        return keys.index(max(keys))

    def _kept(self, judgement: Judgement) -> bool:
        if self.goal.confidence is None:
            return unrefuted(judgement) and not np.isnan(judgement.observed)
        return confirmed(replace(judgement, level=self.level))


def _distance(constraint: Constraint, measured: Estimates) -> float:
    rates, sizes = measured.values.diagonal(), measured.sizes
    pairs = np.array(np.triu_indices(len(rates), 1))
    low, high = np.sort((rates if constraint.favourable else 1 - rates)[pairs], axis=0)
    figures = high - low if constraint.bound.measure == "gap" else low / np.where(high, high, 1)
    excess, precision = constraint.bound.excess(figures).clip(0), 1 / (1 / sizes[pairs]).sum(axis=0)
    return float(np.sqrt(precision @ excess**2 / (precision.sum() or 1)))


def confidence_level(targets: Targets, goal: Goal) -> float:
    rates = {(requirement.cells, requirement.target) for requirement in targets.requirements(goal)}
    pairs = sum(comb(targets.members(cells).count, 2) for cells, _ in rates)
    return (1 - (goal.confidence or 0)) / pairs
