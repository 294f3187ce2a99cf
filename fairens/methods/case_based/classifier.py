"""Mitra, Mathew, Deepak P and Chakraborti, "Group Fairness in Case-Based Reasoning"."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.case_based.base import CaseBase, NeighborClassifier
from fairens.methods.case_based.flipping import flip_labels
from fairens.methods.case_based.weights import weigh_adaptation, weigh_cases
from fairens.neighbors.search import NeighborSearch
from fairens.parameters import Count, Share
from fairens.predictors.base import Predictor

Intervention = Literal["label_flipping", "case_weighting", "weighted_adaptation"]


class CaseBasedClassifier(NeighborClassifier):
    """A vote of the k nearest cases, after any of the paper's interventions.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many cases vote.
    interventions : sequence of str, default=()
        Any of "label_flipping", "case_weighting" and "weighted_adaptation". They are applied in
        order, each to the result of the last. With none this is plain k-NN, and needs no groups.
    budget : float, default=0.02
        The largest share of the labels that label flipping may change.
    lam : float, default=0.1
        The paper's λ. Case weighting gives this weight to a case that its neighbours would decide
        otherwise, where their decision narrows the gap.
    pos_label : label, optional
        The positive label; the greater of the two if None.

    Attributes
    ----------
    labels_ : ndarray of shape (n_cases,)
        True for each case that votes for the positive label, after any flips.
    original_labels_ : ndarray of shape (n_cases,)
        The same before them.
    weights_ : ndarray of shape (n_cases,)
        Each case's weight in a vote.
    n_flips_ : int or None
        How many labels were flipped; None without label flipping.

    References
    ----------
    Mitra, Mathew, Deepak P and Chakraborti, "Group Fairness in Case-Based Reasoning".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> model = CaseBasedClassifier(n_neighbors=3, interventions=["weighted_adaptation"])
    >>> model.fit(X, y, sensitive_features=list("abcabc")).predict([[1], [8]]).tolist()
    ['no', 'yes']
    """

    def __init__(
        self,
        n_neighbors: Count = 5,
        interventions: Sequence[Intervention] = (),
        budget: Share = 0.02,
        lam: Share = 0.1,
        pos_label: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.interventions = interventions
        self.budget = budget
        self.lam = lam
        self.pos_label = pos_label

    @property
    def needs_groups(self) -> bool:
        return bool(self.interventions)

    def to_predictor(self) -> Predictor:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        return self._case_vote(np.ones(self.n_features_in_))

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        self._keep_cases(X, y, search)
        self.n_flips_: int | None = None
        if not self.interventions:
            return
        cases = CaseBase(y, self.weights_, groups, self.search_.among_cases(self.n_neighbors_))
        for intervention in self.interventions:
            if intervention == "label_flipping":
                cases = flip_labels(cases, self.budget)
                self.n_flips_ = cases.flips
            elif intervention == "case_weighting":
                cases = weigh_cases(cases, groups.pooled(y), self.lam)
            else:
                cases = weigh_adaptation(cases)
        self.labels_, self.weights_ = cases.labels, cases.weights
        self._warn_if_constant(cases.leave_one_out())


def label_flipping(n_neighbors: Count = 5, budget: Share = 0.02) -> CaseBasedClassifier:
    """k-NN after flipping the labels that narrow the gap most (LF)."""
    return CaseBasedClassifier(n_neighbors, ("label_flipping",), budget=budget)


def case_weighting(n_neighbors: Count = 5, lam: Share = 0.1) -> CaseBasedClassifier:
    """k-NN that discounts cases at odds with their neighbours (CW)."""
    return CaseBasedClassifier(n_neighbors, ("case_weighting",), lam=lam)


def weighted_adaptation(n_neighbors: Count = 5) -> CaseBasedClassifier:
    """k-NN that weighs each case by its label and group (WA)."""
    return CaseBasedClassifier(n_neighbors, ("weighted_adaptation",))
