"""The correction on a vote of the nearest cases."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fairens.fairness.copies import Units
from fairens.fairness.goal import MIN_ORDER
from fairens.fairness.groups import Floats, Indices
from fairens.methods.case_based.base import NeighborClassifier
from fairens.methods.parity.base import BaseParity
from fairens.methods.parity.bounded import Criterion
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.rule import Cells, Scores
from fairens.neighbors.search import NeighborSearch, neighbor_graph
from fairens.parameters import Confidence, Cost, Count, Fraction, Ratio, Share
from fairens.predictors.cases import CaseMean, OddsCaseMean, rank_weights


class ParityNeighborsClassifier(BaseParity, NeighborClassifier):
    """k-NN in which each case carries one number, corrected so that the groups' rates agree.

    A case's number is +1 or −1 by its label, less its group's correction. A row is predicted
    positive where the mean over its neighbours, nearer ones counting more, is above zero. No
    correction overturns a vote that is nearly unanimous.

    Parameters
    ----------
    n_neighbors : int, default=50
        How many cases vote.
    criterion, max_gap, selection_rate, pos_label
        As for `ParityClassifier`.
    min_ratio, separately, confidence, false_negative_cost, favourable, min_order
        As for `ParityClassifier`.

    Attributes
    ----------
    case_values_ : ndarray of shape (cases,)
        Each training row's number, where there are two classes.
    gap_, gap_interval_, impact_ratio_, order_, verdict_, bound_met_, shortfall_, classes_
        As for `ParityClassifier`. A training row is scored without its own person's rows.

    Examples
    --------
    >>> import fairens
    >>> data = fairens.load_dataset("crime")
    >>> model = fairens.ParityNeighborsClassifier(max_gap=0.1)
    >>> round(model.fit(data.features, data.labels, sensitive_features=data.groups).gap_, 1)
    0.1
    """

    def __init__(
        self,
        n_neighbors: Count = 50,
        criterion: Criterion = "sd",
        max_gap: Share | None = None,
        selection_rate: Fraction | None = None,
        pos_label: Any = None,
        *,
        min_ratio: Ratio | None = None,
        separately: bool = False,
        confidence: Confidence | None = None,
        false_negative_cost: Cost = 1.0,
        favourable: Any = None,
        min_order: Share = MIN_ORDER,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.criterion = criterion
        self.max_gap = max_gap
        self.selection_rate = selection_rate
        self.pos_label = pos_label
        self.min_ratio = min_ratio
        self.separately = separately
        self.confidence = confidence
        self.false_negative_cost = false_negative_cost
        self.favourable = favourable
        self.min_order = min_order

    @property
    def case_values_(self) -> Floats:
        """Each case's margin, were it a row's only neighbour."""
        if len(self.classes_) > 2:
            raise AttributeError("case_values_ is for two classes")
        no, yes = self._solution.rule.corrected(self._cases)
        return yes - no

    def to_predictor(self) -> CaseMean:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        cases, k, rule = self.search_.cases, int(self.n_neighbors_), self._solution.rule
        shared = cases, np.ones(cases.shape[1]), k, self.labels_, self.case_values_, self._weights
        plain = self._solution.plain_offset
        if not rule.terms:
            return CaseMean(*shared, rule.floors, plain)
        return OddsCaseMean(*shared, rule.floors, plain, rule.case_slopes(self._cases))

    def _hold_out(
        self,
        X: Floats,
        targets: Targets,
        cells: Sequence[Cells],
        units: Units,
        search: NeighborSearch | None,
    ) -> HeldOut:
        labels: Any = targets.labels == 1 if targets.class_count == 2 else targets.labels
        self._keep_cases(X, labels, search)
        self._weights = targets.weights
        memberships = {}
        for key in cells:
            members = targets.members(key)
            own = np.array([*map(members.for_rows, np.eye(members.count))])
            # A case of no known group stands for each in proportion.
            shares = members.totals(targets.shares) / targets.shares[members.counted].sum()
            memberships[key] = np.where(members.counted, own, shares[:, None])
        classes = targets.labels == np.arange(targets.class_count)[:, None]
        self._cases = Scores(classes.astype(float), memberships)
        return HeldOut(targets, self._vote(self._others(units.people), cells))

    def _others(self, people: Indices | None) -> Indices:
        """Each case's neighbours, without the rows of its own person."""
        if people is None:
            return self.search_.among_cases(self.n_neighbors_)
        most = int(np.bincount(people).max())
        if most == len(people):
            raise ValueError("the rows have no neighbours: they are all copies, or share one id")
        self.n_neighbors_ = min(self.n_neighbors_, len(people) - most)
        nearest = self.search_.query(self.search_.cases, self.n_neighbors_ + most)
        order = np.argsort(people[nearest] == people[:, None], axis=1, kind="stable")
        return np.take_along_axis(nearest, order[:, : self.n_neighbors_], axis=1)

    def _scores(self, X: Floats, cells: Iterable[Cells]) -> Scores:
        return self._vote(self._nearest(X), cells)

    def _vote(self, neighbors: Indices, wanted: Iterable[Cells]) -> Scores:
        """The neighbours' shares of each class, and of each group among those in some cells."""
        cases = self._cases
        graph = neighbor_graph(neighbors, rank_weights(neighbors, self._weights), len(self.labels_))
        votes, memberships = Scores((graph @ cases.probabilities.T).T), {}
        for cells in wanted:
            joint = (graph @ (cases.within(cells) * cases.memberships[cells]).T).T
            within, even = votes.within(cells), cases.memberships[cells].mean(axis=1, keepdims=True)
            memberships[cells] = np.where(within > 0, joint / np.maximum(within, 1e-300), even)
        return Scores(votes.probabilities, memberships)
