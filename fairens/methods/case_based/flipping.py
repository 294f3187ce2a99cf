"""Algorithm 1 of Mitra et al.: flip the label that lowers leave-one-out SD most, and repeat.

A flip changes only the decisions of the cases that have it as a neighbour. So each flip's effect
on each group's count is kept in a table, and only those cases' entries are redone.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.methods.case_based.base import CaseBase
from fairens.neighbors.compiled import compiled
from fairens.neighbors.search import neighbor_graph
from fairens.neighbors.voting import TIE, vote


def flip_labels(cases: CaseBase, budget: float) -> CaseBase:
    voters = neighbor_graph(cases.neighbors).tocsc()
    labels = cases.labels.copy()
    flips = _flip(
        (labels, cases.weights, cases.neighbors, cases.groups.codes),
        voters.indices.astype(np.intp),
        voters.indptr.astype(np.intp),
        1 / cases.groups.sizes,
        int(budget * len(labels) + 1e-9),
    )
    return replace(cases, labels=labels, flips=cases.flips + flips)


Effects = NDArray[np.int32]  # [group, case]: what flipping the case adds to the count selected
Cases = tuple[Mask, Floats, Indices, Indices]  # labels, weights, neighbours, groups


@compiled()
def _flip(cases: Cases, voters: Indices, starts: Indices, one_row: Floats, most: int) -> int:
    """Flip in place. `voters[starts[c]:starts[c + 1]]` are the cases with c as a neighbour."""
    labels = cases[0]
    selected = np.zeros(len(one_row))
    effects = np.zeros((len(one_row), len(labels)), np.int32)
    _count(cases, np.arange(len(labels)), 1, selected, effects)
    for flips in range(most):
        best = _best_flip(selected, effects, one_row)
        if best < 0:
            return flips
        affected = voters[starts[best] : starts[best + 1]]
        _count(cases, affected, -1, selected, effects)
        labels[best] = not labels[best]
        _count(cases, affected, 1, selected, effects)
    return most


@compiled()
def _count(cases: Cases, rows: Indices, sign: int, selected: Floats, effects: Effects) -> None:
    """Add or take back these rows' decisions, and what each neighbour's flip would do to them."""
    labels, weights, neighbors, groups = cases
    for row in rows:
        if groups[row] < 0:
            continue
        margin, total = vote(labels, weights, neighbors[row]), 0.0
        decision = int(margin > 0)
        selected[groups[row]] += sign * decision
        for case in neighbors[row]:
            total += weights[case]
        safe_lead = (abs(margin) - 2 * TIE) * total
        for case in neighbors[row]:
            # Only a supporter, and one heavy enough to undo the lead, can change the decision.
            if labels[case] == decision and 2 * weights[case] >= safe_lead:
                labels[case] = not decision
                change = int(vote(labels, weights, neighbors[row]) > 0) - decision
                effects[groups[row], case] += sign * change
                labels[case] = decision


@compiled()
def _best_flip(selected: Floats, effects: Effects, one_row: Floats) -> int:
    """The first case whose flip lowers the gap most, or −1."""
    rates = selected * one_row
    best, best_gap = -1, np.ptp(rates)
    highest, lowest = np.empty(512), np.empty(512)
    for start in range(0, effects.shape[1], 512):  # in blocks, for the processor's vector units
        highest[:], lowest[:] = -1.0, 2.0
        for group in range(len(rates)):
            block = effects[group, start : start + 512]
            for case in range(len(block)):
                rate = rates[group] + block[case] * one_row[group]
                highest[case], lowest[case] = max(highest[case], rate), min(lowest[case], rate)
        for case in range(len(block)):
            if highest[case] - lowest[case] < best_gap - 1e-13:  # rounding breaks no tie
                best, best_gap = start + case, highest[case] - lowest[case]
    return best
