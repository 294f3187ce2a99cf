"""Parity by calibration, on a vote of the nearest cases."""

from typing import Any

import numpy as np

from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.methods.base import Count, Share
from fairens.methods.case_based.base import NeighborClassifier
from fairens.methods.parity_base import BaseParity, Criterion, Rate
from fairens.methods.parity_solver import Calibration
from fairens.neighbors import NeighborSearch, neighbor_graph


class ParityNeighborsClassifier(BaseParity, NeighborClassifier):
    """k-NN in which each case carries one number, corrected so that the groups' rates agree.

    A case's number in `case_values_` is +1 or −1 by its label, less its group's correction. A row
    is predicted positive where the mean over its neighbours, nearer ones counting more, is above
    zero. `criterion`, `max_gap` and `selection_rate` are those of `ParityClassifier`.
    """

    def __init__(
        self,
        n_neighbors: Count = 50,
        criterion: Criterion = "sd",
        max_gap: Share = 0.0,
        selection_rate: Rate | None = None,
        pos_label: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.criterion = criterion
        self.max_gap = max_gap
        self.selection_rate = selection_rate
        self.pos_label = pos_label

    def vote_weights(self, neighbors: Indices) -> Floats:
        ranks = np.arange(self.n_neighbors_, 0, -1)
        return np.broadcast_to(ranks / ranks.sum(), neighbors.shape)

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        self._keep_cases(X, y, search)
        groups = self._constrained(y, groups)
        neighbors = self.search_.among_cases(self.n_neighbors_)
        membership = groups.codes[:, None] == np.arange(groups.count)
        leverage = neighbor_graph(neighbors, self.vote_weights(neighbors)) @ (
            membership / groups.shares
        )
        margins = self._mean(np.where(y, 1.0, -1.0), neighbors)
        self._calibrate(Calibration(margins, leverage, groups, y))

    def _solve(self) -> None:
        super()._solve()
        groups = self.calibration_.groups
        corrections = np.append(self.multipliers_ / groups.shares, 0)[groups.codes]
        self.case_values_ = np.where(self.labels_, 1.0, -1.0) - corrections - self.offset_

    def _margin(self, X: Floats) -> Floats:
        return self._mean(self.case_values_, self._nearest(X))

    def _uncorrected(self, X: Floats) -> Floats:
        return self._mean(np.where(self.labels_, 1.0, -1.0), self._nearest(X))

    def _mean(self, values: Floats, neighbors: Indices) -> Floats:
        return (values[neighbors] * self.vote_weights(neighbors)).sum(axis=1)
