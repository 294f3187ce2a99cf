"""Other readings of case weighting and weighted adaptation, to account for published cells."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.base import Count, Share
from fairens.methods.case_weights import adaptation_weights, weigh_cases
from fairens.methods.neighbor_base import NeighborClassifier
from fairens.methods.voting import CaseBase, votes
from fairens.neighbors import NeighborSearch

Weights = Literal[
    "cw",  # Equation 5
    "cw_swapped",  # λ and 0 change places, which is also the result of naming the wrong high group
    "cw_by_label",  # every case whose own label widens the gap gets λ, aligned or not
    "wa",  # Equation 7
    "wa_true_labels",  # its rates come from the labels, not from leave-one-out
    "wa_times_prior",  # multiplied by p(l), which leans the vote to the commoner label
    "wa_query_group",  # s in Equation 8 is the query's group, not the case's
]


class CaseReadingClassifier(NeighborClassifier):
    """A reading of CW or WA other than the printed one. For explaining cells, not for use.

    vote: "larger" is Equations 6 and 8; with "half", the positive weight must exceed k / 2.
    """

    def __init__(
        self,
        weights: Weights = "cw",
        vote: Literal["larger", "half"] = "larger",
        n_neighbors: Count = 5,
        lam: Share = 0.1,
        pos_label: Any = None,
    ) -> None:
        self.weights = weights
        self.vote = vote
        self.n_neighbors = n_neighbors
        self.lam = lam
        self.pos_label = pos_label

    def predict(self, X: ArrayLike, sensitive_features: Any = None) -> NDArray[Any]:
        if self.weights != "wa_query_group":
            return super().predict(X)
        if sensitive_features is None:
            raise ValueError("this reading needs sensitive_features to predict")
        asked, neighbors = Groups.of(sensitive_features), self.kneighbors(X)
        positive = np.zeros(len(neighbors), bool)
        for code, name in enumerate(asked.names):
            column = self.group_names_.index(name) if name in self.group_names_ else -1
            weights, rows = self.table_[self.labels_.astype(int), column], asked.codes == code
            positive[rows] = self._vote(weights, neighbors[rows]) > 0
        return self._name(positive)

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        self._keep_cases(X, y, search)
        cases = CaseBase(y, self.weights_, groups, self.search_.among_cases(self.n_neighbors_))
        if self.weights == "cw_by_label":
            self.weights_ = np.where(y == groups.pooled(y).codes, self.lam, 1.0)
        elif self.weights.startswith("cw"):
            sides = groups.pooled(~y if self.weights == "cw_swapped" else y)
            self.weights_ = weigh_cases(cases, sides, self.lam).weights
        else:
            decisions = y if self.weights == "wa_true_labels" else cases.leave_one_out()
            self.table_, self.group_names_ = adaptation_weights(decisions, groups), groups.names
            if self.weights == "wa_times_prior":
                self.table_ *= [[1 - decisions.mean()], [decisions.mean()]]
            self.weights_ = self.table_[y.astype(int), groups.codes]

    def _margin(self, X: Floats) -> Floats:
        return self._vote(self.weights_, self._nearest(X))

    def _vote(self, weights: Floats, neighbors: NDArray[np.intp]) -> Floats:
        if self.vote == "half":
            return 2 * (weights * self.labels_)[neighbors].mean(axis=1) - 1
        return votes(self.labels_, weights, neighbors)
