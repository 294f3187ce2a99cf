"""Predictors that decide by the nearest training rows.

The search is compiled code, so it is imported only once a row is scored.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.neighbors.search import NeighborSearch
from fairens.predictors.additive import Curves
from fairens.predictors.base import Parts, Predictor, check_array, check_numbers, require
from fairens.predictors.chords import carried
from fairens.predictors.thresholds import odds_margin, past_threshold, within_floors
lazy from fairens.neighbors.voting import votes


@dataclass(frozen=True, eq=False)
class Cases(Predictor):
    """The training rows, and how many of the nearest have a say."""

    cases: Floats  # [case, feature], already stretched
    stretch: Floats  # [feature]: multiplies a row before it is compared
    k: int
    labels: Mask  # those that the cases vote for

    votes = holds_rows = True

    def check(self, width: int) -> None:
        check_numbers(self.cases, None, width)
        check_numbers(self.stretch, width)
        check_array(self.labels, np.bool_, len(self.cases))
        require(type(self.k) is int and 0 < self.k <= len(self.cases), "there are k cases")

    def neighbors(self, X: Floats) -> Indices:
        """Each row's k nearest cases, nearest first."""
        return np.ascontiguousarray(self._search.query(X * self.stretch, self.k))

    def vote_weights(self, neighbors: Indices) -> Floats:
        """The weight of each of these neighbours in its row's vote."""
        raise NotImplementedError

    def remark(self, case: int, outcomes: tuple[str, str]) -> str:
        """What a reader should know of a case, beyond its label."""
        raise NotImplementedError

    def parts(self, X: Floats, average: Floats) -> Parts:
        """How much nearer each feature puts a row to its k nearest yeses than to as many noes."""
        if self.labels.all() or not self.labels.any():
            return Parts(2.0 * self.labels[0] - 1, np.zeros(X.shape))
        rows = X * self.stretch
        to_no, to_yes = (self._squares(search, rows) for search in self._searches_by_label)
        total = (to_no + to_yes).sum(axis=1, keepdims=True)
        return Parts(0.0, (to_no - to_yes) / np.where(total > 0, total, 1))

    def _squares(self, search: NeighborSearch, rows: Floats) -> Floats:
        nearest = search.query(rows, min(self.k, len(search.cases))).T
        total = sum(((search.cases[cases] - rows) ** 2 for cases in nearest), start=np.zeros(1))
        return total / len(nearest)

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self.cases)

    @cached_property
    def _searches_by_label(self) -> list[NeighborSearch]:
        return [NeighborSearch(self.cases[self.labels == label]) for label in (False, True)]


@dataclass(frozen=True, eq=False)
class CaseVote(Cases):
    """A vote in which each case has its own weight."""

    weights: Floats
    original_labels: Mask  # before any was flipped

    def check(self, width: int) -> None:
        super().check(width)
        check_numbers(self.weights, len(self.cases))
        check_array(self.original_labels, np.bool_, len(self.cases))
        require((self.weights >= 0).all(), "no weight is negative")

    def margin(self, X: Floats) -> Floats:
        return votes(self.labels, self.weights, self.neighbors(X))

    def vote_weights(self, neighbors: Indices) -> Floats:
        return self.weights[neighbors]

    def remark(self, case: int, outcomes: tuple[str, str]) -> str:
        original = self.original_labels[case]
        return "" if self.labels[case] == original else f" (flipped from {outcomes[int(original)]})"


@dataclass(frozen=True, eq=False)
class CaseMean(Cases):
    """The mean of the neighbours' values, nearer ones counting more.

    A case's value is +1 or −1 by its label, less its correction.
    """

    values: Floats | None  # None where nothing is corrected
    weights: Floats | None = None
    floors: Floats | None = None  # see `within_floors`
    plain_offset: float = 0.0  # what the uncorrected model takes from its margin

    def check(self, width: int) -> None:
        super().check(width)
        check_numbers(self._values, len(self.cases))
        if self.weights is not None:
            check_numbers(self.weights, len(self.cases))
            require((self.weights >= 0).all(), "no weight is negative")
        if self.floors is not None:
            check_numbers(self.floors, 2)
        require(np.isfinite(self.plain_offset), "the offset is finite")

    def margin(self, X: Floats) -> Floats:
        return self._margin_of(*self._means(X))

    def parts(self, X: Floats, average: Floats) -> Parts:
        """The parts of η and of the correction, scaled by what each does to the margin."""
        lead, eta = self._means(X)
        inputs = [curves.parts(X * self.stretch) for curves in self._curves]
        return carried(
            lambda eta, rest: self._margin_of(2 * eta + rest, eta), inputs, [eta, lead - 2 * eta]
        )

    def vote_weights(self, neighbors: Indices) -> Floats:
        return rank_weights(neighbors, self.weights)

    def remark(self, case: int, outcomes: tuple[str, str]) -> str:
        return f", value {self._values[case]:+.3f}"

    @cached_property
    def uncorrected(self) -> Predictor | None:
        if self.values is None:
            return None
        return CaseMean(self.cases, self.stretch, self.k, self.labels, None, self.weights)

    def _means(self, X: Floats) -> list[Floats]:
        """Of the neighbours' values, and of their labels."""
        neighbors = self.neighbors(X)
        weights = self.vote_weights(neighbors)
        return [(values[neighbors] * weights).sum(1) for values in (self._values, self.labels)]

    def _margin_of(self, lead: Floats, eta: Floats) -> Floats:
        return within_floors(lead, eta, self.floors)

    @cached_property
    def _curves(self) -> list[Curves]:
        weights = np.ones(len(self.cases)) if self.weights is None else self.weights.clip(1e-100)
        inputs = self.labels.astype(float), self._values - 2 * self.labels
        return [Curves(self.cases, values, weights, self.k) for values in inputs]

    @cached_property
    def _values(self) -> Floats:
        return np.where(self.labels, 1.0, -1.0) if self.values is None else self.values


@dataclass(frozen=True, eq=False)
class OddsCaseMean(CaseMean):
    """The same decisions, with the margin of `odds_margin`.

    The mean value's slope in η is the mean of `slopes` over the yeses among the neighbours, plus
    that over the noes.
    """

    slopes: Floats | None = None  # [case]; None where all are 1

    def check(self, width: int) -> None:
        super().check(width)
        if self.slopes is not None:
            check_numbers(self.slopes, len(self.cases))

    def margin(self, X: Floats) -> Floats:
        neighbors = self.neighbors(X)
        weights = self.vote_weights(neighbors)
        of_yeses = self.labels[neighbors] * weights
        lead, slope = (self._values[neighbors] * weights).sum(axis=1), 2.0
        if self.slopes is not None:
            slopes = self.slopes[neighbors]
            sides = of_yeses, weights - of_yeses
            slope = sum((slopes * side).sum(1) / side.sum(1).clip(min=1e-300) for side in sides)
        return odds_margin(lead, slope, of_yeses.sum(axis=1), self.floors)

    def plain_margin(self, eta: Floats) -> Floats:
        return past_threshold(eta, (1 + self.plain_offset) / 2)

    def _margin_of(self, lead: Floats, eta: Floats) -> Floats:
        """At the uncorrected slope, which is near enough for the parts of a vote."""
        return odds_margin(lead, 2.0, eta, self.floors)


def rank_weights(neighbors: Indices, weights: Floats | None = None) -> Floats:
    """Falling evenly from the nearest neighbour to the furthest, times each case's own weight."""
    ranks = np.arange(neighbors.shape[1], 0, -1)
    if weights is None:
        return np.broadcast_to(ranks / ranks.sum(), neighbors.shape)
    weighted = ranks * weights[neighbors].clip(1e-100)  # where all weigh nothing, rank decides
    return weighted / weighted.sum(axis=1, keepdims=True)
