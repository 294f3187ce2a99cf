"""The case base and its weighted vote (Equations 4, 6 and 8 of Mitra et al.)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from fairens.fairness.groups import Floats, Groups, Indices, Mask

TIE = 1e-9


@dataclass(frozen=True)
class CaseBase:
    labels: Mask
    weights: Floats
    groups: Groups
    neighbors: Indices  # each case's own, itself left out
    flips: int = 0

    def leave_one_out(self) -> Mask:
        return votes(self.labels, self.weights, self.neighbors) > 0


@njit(cache=True, nogil=True)
def votes(labels: Mask, weights: Floats, neighbors: Indices) -> Floats:
    margins = np.empty(len(neighbors))
    for row in range(len(neighbors)):
        margins[row] = vote(labels, weights, neighbors[row])
    return margins


@njit(cache=True, nogil=True)
def vote(labels: Mask, weights: Floats, cases: Indices) -> float:
    """A margin from −1 to 1. A tie falls to the plain majority, and that to the nearest case."""
    lead, total, plain_lead = 0.0, 0.0, 0
    for case in cases:
        side = 2 * labels[case] - 1
        lead += side * weights[case]
        total += weights[case]
        plain_lead += side
    if abs(lead) > TIE * total:
        return lead / total
    return TIE if plain_lead > 0 or (plain_lead == 0 and labels[cases[0]]) else -TIE
