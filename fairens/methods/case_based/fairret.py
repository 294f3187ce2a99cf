"""Blanzeisky, Smyth and Cunningham's FairRet, from its description by Mitra et al."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from fairens.fairness.confusion import ConfusionCounts
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.methods.case_based.base import NeighborClassifier
from fairens.metrics import METRICS
from fairens.neighbors.search import NeighborSearch
from fairens.neighbors.voting import votes
from fairens.parameters import Count
from fairens.predictors.base import Predictor

MAX_CASES, MAX_QUERIES = 5000, 2000
INERTIA, ATTRACTION = 0.5, 1.5
REMEMBERED = 50  # searches, which only bounds the memory


class FairRetClassifier(NeighborClassifier):
    """k-NN with feature weights that keep the low group from being underestimated.

    A particle swarm seeks weights that are good for both balanced accuracy and
    an underestimation near 1, on rows held out of a sample of the training data. Of its Pareto
    set, the point with underestimation nearest 1 is chosen.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many cases vote.
    random_state : int or None, default=0
        Seeds the sample and the swarm.
    n_particles : int, default=12
        The size of the swarm.
    n_steps : int, default=15
        How often each particle moves.
    pos_label : label, optional
        The positive label; the greater of the two if None.

    Attributes
    ----------
    feature_weights_ : ndarray of shape (n_features,)
        What each feature's squared difference is multiplied by, from 0 to 1.

    References
    ----------
    Blanzeisky, Smyth and Cunningham's FairRet, as described in
    Mitra, Mathew, Deepak P and Chakraborti, "Group Fairness in Case-Based Reasoning".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> model = FairRetClassifier(n_neighbors=3)
    >>> model.fit(X, y, sensitive_features=list("abcabc")).predict([[1], [8]]).tolist()
    ['no', 'yes']
    """

    def __init__(
        self,
        n_neighbors: Count = 5,
        random_state: int | None = 0,
        n_particles: Count = 12,
        n_steps: Count = 15,
        pos_label: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state
        self.n_particles = n_particles
        self.n_steps = n_steps
        self.pos_label = pos_label

    @property
    def shared_neighbors(self) -> int:
        return 0  # its distances are its own

    def to_predictor(self) -> Predictor:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        return self._case_vote(np.sqrt(self.feature_weights_))

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: Any) -> None:
        random = np.random.default_rng(self.random_state)
        sample = random.permutation(len(X))[: MAX_CASES + MAX_QUERIES]
        held_out = max(1, len(sample) * MAX_QUERIES // (MAX_CASES + MAX_QUERIES))
        queries, cases = sample[:held_out], sample[held_out:]
        query_groups, high, k = groups[queries], groups.high(y), min(self.n_neighbors, len(cases))
        searches = _Searches(X[cases], X[queries], k)

        def costs(weights: Floats) -> Floats:
            neighbors = searches.under(weights)
            decisions = votes(y[cases], np.ones(len(cases)), neighbors) > 0
            counts = ConfusionCounts.of(y[queries], decisions, query_groups, high)
            scores = [METRICS[name](counts) for name in ("underestimation", "balanced_accuracy")]
            return np.nan_to_num(abs(1 - np.array(scores)))  # an undefined aim ranks no point

        start = random.random((self.n_particles, X.shape[1]))
        points, point_costs = pareto_swarm(costs, start, self.n_steps, random)
        self.feature_weights_ = points[point_costs[:, 0].argmin()]
        self._keep_cases(X * np.sqrt(self.feature_weights_), y, None)

    def _nearest(self, X: Floats) -> Indices:
        return super()._nearest(X * np.sqrt(self.feature_weights_))


class _Searches:
    """The same queries' k nearest cases, under one set of feature weights after another."""

    def __init__(self, cases: Floats, queries: Floats, k: int) -> None:
        self._cases, self._queries, self._k = cases, queries, k
        self._past: deque[tuple[Floats, Indices]] = deque(maxlen=REMEMBERED)

    def under(self, weights: Floats) -> Indices:
        stretch, likely = np.sqrt(weights), None
        if self._past:  # the answer under the most alike weights gives the search a head start
            stretches, answers = zip(*self._past, strict=True)
            likely = answers[abs(stretch - stretches).sum(axis=1).argmin()]
        read = np.flatnonzero(stretch) if stretch.any() else [0]  # the swarm mutes many columns
        cases, queries = (x.take(read, 1) * stretch[read] for x in (self._cases, self._queries))
        neighbors = NeighborSearch(cases).query(queries, self._k, likely)
        self._past.append((stretch, neighbors))
        return neighbors


def pareto_swarm(
    costs: Callable[[Floats], Floats], positions: Floats, steps: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Minimise several costs over the unit cube; return the undominated points and their costs."""
    velocities = np.zeros_like(positions)
    own_best, own_costs = positions.copy(), np.array([costs(position) for position in positions])
    front, front_costs = _undominated(own_best, own_costs)
    for _ in range(steps):
        leaders = front[random.integers(len(front), size=len(positions))]
        own_pull, leader_pull = ATTRACTION * random.random((2, *positions.shape))
        velocities *= INERTIA
        velocities += own_pull * (own_best - positions) + leader_pull * (leaders - positions)
        positions = (positions + velocities).clip(0, 1)
        reached = np.array([costs(position) for position in positions])
        moved_on = ~_dominates(own_costs, reached)
        own_best[moved_on], own_costs[moved_on] = positions[moved_on], reached[moved_on]
        front, front_costs = _undominated(
            np.vstack([front, positions]), np.vstack([front_costs, reached])
        )
    return front, front_costs


def _dominates(one: Floats, other: Floats) -> Any:
    return (one <= other).all(axis=-1) & (one < other).any(axis=-1)


def _undominated(points: Floats, costs: Floats) -> tuple[Floats, Floats]:
    kept = ~_dominates(costs[:, None], costs[None]).any(axis=0)
    return points[kept], costs[kept]
