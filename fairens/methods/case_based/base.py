"""What the estimators that decide by their nearest cases share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.methods.base import FairClassifier
from fairens.neighbors.search import NeighborSearch
from fairens.neighbors.voting import votes
from fairens.predictors.cases import CaseVote


class NeighborClassifier(FairClassifier):
    """Holds the training rows as cases. With too few for `n_neighbors`, all the others vote.

    `original_labels_` are the cases' labels as given, and `labels_` those that they vote for.
    """

    base_learner = "knn"
    n_neighbors: int

    @property
    def shared_neighbors(self) -> int:
        return self.n_neighbors

    def kneighbors(self, X: ArrayLike) -> Indices:
        """Each row's nearest cases.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to find cases for.

        Returns
        -------
        ndarray of shape (n_samples, n_neighbors)
            Row numbers of the training data, nearest first.

        Examples
        --------
        >>> from fairens import CaseBasedClassifier
        >>> model = CaseBasedClassifier(n_neighbors=2).fit([[0], [1], [8], [9]], [0, 0, 1, 1])
        >>> model.kneighbors([[10]]).tolist()
        [[3, 2]]
        """
        check_is_fitted(self)
        return self._nearest(self._check_features(X, reset=False))

    def _keep_cases(self, X: Floats, y: Mask, search: NeighborSearch | None) -> None:
        self.search_ = search or NeighborSearch(X)
        self.n_neighbors_ = min(self.n_neighbors, len(X) - 1)
        self.original_labels_ = self.labels_ = y
        self.weights_ = np.ones(len(y))

    def _nearest(self, X: Floats) -> Indices:
        return np.ascontiguousarray(self.search_.query(X, self.n_neighbors_))

    def _margin(self, X: Any) -> Floats:
        return votes(self.labels_, self.weights_, self._nearest(X))

    def _case_vote(self, stretch: Floats) -> CaseVote:
        cases, k = self.search_.cases, int(self.n_neighbors_)
        return CaseVote(cases, stretch, k, self.labels_, self.weights_, self.original_labels_)


@dataclass(frozen=True)
class CaseBase:
    labels: Mask
    weights: Floats
    groups: Groups
    neighbors: Indices  # each case's own, itself left out
    flips: int = 0

    def leave_one_out(self) -> Mask:
        return votes(self.labels, self.weights, self.neighbors) > 0
