"""Ways to read the case-based paper's two weightings and its weighted vote."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.methods.case_based.base import CaseBase, NeighborClassifier
from fairens.methods.case_based.weights import adaptation_weights, weigh_cases
from fairens.neighbors.search import NeighborSearch
from fairens.neighbors.voting import votes
from fairens.parameters import Count, Share

Weights = Literal[
    "cw",  # Equation 5
    "cw_swapped",  # λ and 0 change places, which is also the result of naming the wrong high group
    "cw_by_label",  # every case whose own label widens the gap gets λ, aligned or not
    "wa",  # Equation 7
    "wa_true_labels",  # its rates come from the labels, not from leave-one-out
    "wa_times_prior",  # multiplied by p(l), which leans the vote to the commoner label
    "wa_query_group",  # s in Equation 8 is the query's group, not the case's
]
Vote = Literal[
    "larger",  # Equations 6 and 8
    "half",  # the positive weight must exceed k / 2
]


def weigh(cases: CaseBase, weights: str, lam: float = 0.1) -> Floats:
    """Each case's weight as [query's group, case], with a last row for a group never seen."""
    y, groups = cases.labels, cases.groups
    if weights == "cw_by_label":
        by_case = np.where(y == groups.pooled(y).codes, lam, 1.0)
    elif weights.startswith("cw"):
        by_case = weigh_cases(cases, groups.pooled(y ^ (weights == "cw_swapped")), lam).weights
    else:
        decisions = y if weights == "wa_true_labels" else cases.leave_one_out()
        table = adaptation_weights(decisions, groups)
        if weights == "wa_times_prior":
            table *= [[1 - decisions.mean()], [decisions.mean()]]
        if weights == "wa_query_group":
            return np.ascontiguousarray(table[y.astype(int)].T)
        by_case = table[y.astype(int), groups.codes]
    return np.tile(by_case, (groups.count + 1, 1))


def margins(labels: Mask, weights: Floats, vote: str, neighbors: Indices, asked: Indices) -> Floats:
    """The vote of each query's `neighbors`, by the weights for its group, `asked`."""
    result = np.empty(len(neighbors))
    for group in np.unique(asked):
        rows = asked == group
        if vote == "half":
            result[rows] = 2 * (weights[group] * labels)[neighbors[rows]].mean(axis=1) - 1
        else:
            result[rows] = votes(labels, weights[group], neighbors[rows])
    return result


class CaseReadingClassifier(NeighborClassifier):
    """`weigh` and `margins` as an estimator.

    Make one with `knn_reading`, which knows whether the reading needs the query's group.
    """

    def __init__(
        self,
        weights: Weights = "cw",
        vote: Vote = "larger",
        n_neighbors: Count = 5,
        lam: Share = 0.1,
        pos_label: Any = None,
    ) -> None:
        self.weights = weights
        self.vote = vote
        self.n_neighbors = n_neighbors
        self.lam = lam
        self.pos_label = pos_label

    @property
    def variant(self) -> str:
        return f"reading {self.weights}, {self.vote} vote"

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        self._keep_cases(X, y, search)
        cases = CaseBase(y, self.weights_, groups, self.search_.among_cases(self.n_neighbors_))
        self.group_weights_, self.group_names_ = weigh(cases, self.weights, self.lam), groups.names
        self.weights_ = self.group_weights_[groups.codes, np.arange(len(y))]

    def _margin(self, X: Floats) -> Floats:
        return self._vote(self._nearest(X), np.full(len(X), -1))

    def _vote(self, neighbors: Indices, asked: Indices) -> Floats:
        return margins(self.labels_, self.group_weights_, self.vote, neighbors, asked)


class QueryGroupClassifier(CaseReadingClassifier):
    """The one reading that needs each query's group."""

    def predict(self, X: ArrayLike, sensitive_features: Any = None) -> NDArray[Any]:
        if sensitive_features is None:
            raise ValueError("this reading needs sensitive_features to predict")
        asked, known = Groups.of(sensitive_features), self.group_names_
        codes = np.array([*(known.index(n) if n in known else -1 for n in asked.names), -1])
        return self._name(self._vote(self.kneighbors(X), codes[asked.codes]) > 0)


def knn_reading(
    weights: Weights = "cw", vote: Vote = "larger", n_neighbors: Count = 5, lam: Share = 0.1
) -> CaseReadingClassifier:
    """One reading of CW or WA, to run by itself from a config. For study, not for use."""
    kind = QueryGroupClassifier if weights == "wa_query_group" else CaseReadingClassifier
    return kind(weights, vote, n_neighbors, lam)
