"""The two ways in which Mitra et al. weigh cases."""

from dataclasses import replace

import numpy as np

from fairens.fairness.groups import LOW, Floats, Groups, Mask
from fairens.methods.case_based.base import CaseBase


def weigh_cases(cases: CaseBase, sides: Groups, lam: float) -> CaseBase:
    """Equation 5: discount a case that its neighbours would decide otherwise."""
    decisions = cases.leave_one_out()
    aligned = (decisions == cases.labels) | ~sides.counted
    neighbours_favour_parity = decisions == (sides.codes == LOW)
    factors = np.where(aligned, 1.0, np.where(neighbours_favour_parity, lam, 0.0))
    return replace(cases, weights=cases.weights * factors)


def weigh_adaptation(cases: CaseBase) -> CaseBase:
    """Equation 8: each case takes the weight of its own label and group."""
    table = adaptation_weights(cases.leave_one_out(), cases.groups)
    factors = table[cases.labels.astype(int), cases.groups.codes]
    return replace(cases, weights=cases.weights * factors)


def adaptation_weights(decisions: Mask, groups: Groups) -> Floats:
    """Equation 7, p(l) / p(l|s), as [label, group]. A last column of ones serves uncounted rows."""
    counts = np.array([groups.totals(~decisions), groups.totals(decisions)])
    overall = counts.sum(axis=1, keepdims=True) / groups.sizes.sum()
    # A label that a group never gets counts as half a case, which keeps its weight finite.
    within = np.maximum(counts, 0.5) / groups.sizes
    return np.column_stack([np.where(overall > 0, overall / within, 1.0), [1.0, 1.0]])
