"""LinearPost (Xian and Zhao, "A Unified Post-Processing Framework for Group Fairness in
Classification", 2024), for two labels and with no group at prediction."""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy.optimize import linprog

from fairens.fairness.constraints import CRITERIA
from fairens.fairness.groups import Floats, Mask
from fairens.methods.base import Learner
from fairens.methods.rivals.held_out_scores import cross_fit, folds_of
from fairens.methods.rivals.peers import Criterion, Peer
from fairens.parameters import Share

NOISE = 1e-4  # added to each risk, so that the programme's prices decide every row


class LinearPost(Peer):
    """Xian and Zhao's LinearPost: a linear programme prices each row's likely group."""

    shared_parameter = "max_gap"

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        max_gap: Share = 0.02,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.max_gap = max_gap
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sensitive_features: Any, ids: Any = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        groups, seed = np.unique(sensitive_features, return_inverse=True)[1], self.random_state
        among = [rate.label for rate in CRITERIA[self.criterion]]
        # A cell is a group, or for an error rate a group's rows with one label.
        cells = groups if among == [None] else 2 * groups + labels
        present = np.unique(cells)
        self.compared_ = np.array(
            [np.full(len(present), True) if own is None else present % 2 == own for own in among]
        )
        folds = folds_of(labels, groups, ids, seed)
        self.label_model_, chances = cross_fit(self.estimator, X, labels, folds, seed)
        self.cell_model_, self.memberships_ = cross_fit(self.estimator, X, cells, folds, seed)
        self.risks_ = self._risks(chances)
        return self._choose()

    def at(self, max_gap: float) -> Self:
        """The same models, under another bound."""
        return copy(self).set_params(max_gap=max_gap)._choose()

    def predict(self, X: Any) -> Any:
        return self.classes_[(self.decision_function(X) > 0).astype(np.intp)]

    def decision_function(self, X: Any) -> Floats:
        risks = self._risks(self.label_model_.probabilities(X))
        return -risks - self.prices_ @ self.cell_model_.probabilities(X)

    def _choose(self) -> Self:
        self.prices_ = prices(self.risks_, self.memberships_, self.compared_, self.max_gap)
        return self

    def _risks(self, chances: Floats) -> Floats:
        """The expected error of a yes, less that of a no."""
        noise = np.random.default_rng(self.random_state).uniform(-NOISE, NOISE, chances.shape[1])
        return chances[0] - chances[1] + noise


def prices(risks: Floats, memberships: Floats, compared: Mask, max_gap: float) -> Floats:
    """Each cell's price: a row is selected where its risk plus its cells' prices is below zero.

    The programme selects a share of each row for the least total risk. For each line of
    `compared`, those cells' rates lie within half the gap of a centre, which is free.
    """
    lines, cells = np.nonzero(compared & memberships.any(axis=1))
    shares = memberships[cells].mean(axis=1)
    # Each is a cell's rate less its centre, times the number of rows.
    distances = np.hstack([memberships[cells] / shares[:, None], -np.eye(len(compared))[lines]])
    solution = linprog(
        np.append(risks, np.zeros(len(compared))),
        A_ub=np.vstack([distances, -distances]),
        b_ub=np.full(2 * len(cells), len(risks) * max_gap / 2),
        bounds=[(0, 1)] * len(risks) + [(None, None)] * len(compared),
        options={"presolve": False},  # it is slow on dense lines, and finds nothing in them
    )
    if not solution.success:
        raise RuntimeError(f"LinearPost's programme was not solved: {solution.message}")
    above, below = solution.ineqlin.marginals.reshape(2, -1)
    return np.bincount(cells, (below - above) / shares, len(memberships))
