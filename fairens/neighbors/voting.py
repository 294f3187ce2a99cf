"""The neighbours' weighted vote (Equations 4, 6 and 8 of Mitra et al.)."""

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.neighbors.compiled import compiled

TIE = 1e-9


@compiled()
def votes(labels: Mask, weights: Floats, neighbors: Indices) -> Floats:
    margins = np.empty(len(neighbors))
    for row in range(len(neighbors)):
        margins[row] = vote(labels, weights, neighbors[row])
    return margins


@compiled()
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
