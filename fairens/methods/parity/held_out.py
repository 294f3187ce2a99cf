"""Scores of rows that the learners never saw, beside those rows' true labels and groups."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fairens.fairness.constraints import SELECTION_RATE, Constraint
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.rates import GroupRates, Sample
from fairens.methods.parity.rule import Cells, Scores


class Requirement(NamedTuple):
    """A constraint on the rates at which one class is predicted."""

    constraint: Constraint
    target: int
    cells: Cells


@dataclass(frozen=True, eq=False)
class Targets:
    """What is known of the training rows."""

    labels: Indices
    class_count: int
    groups: Groups
    separately: bool = False
    favourable: int | None = 1  # the class that people want; None bounds every class's ratio
    weights: Floats | None = None
    people: Indices | None = None
    _cells: dict[Cells, Groups] = field(default_factory=dict, init=False)

    def requirements(self, goal: Goal) -> list[Requirement]:
        """The goal's constraints, for the positive class of two or for each of several."""
        groupings, requirements = self.groups.compared(self.separately), []
        binary = self.class_count == 2
        for target in [1] if binary else range(self.class_count):
            others = tuple(label for label in range(self.class_count) if label != target)
            labels = {None: None, True: (target,), False: others}
            for constraint in goal.constraints(self.groups, not binary or self.favourable == 1):
                wanted = binary or self.favourable in (None, target)
                if wanted or constraint.bound.measure == "gap":
                    cells = Cells(groupings.index(constraint.groups), labels[constraint.rate.label])
                    requirements.append(Requirement(constraint, target, cells))
        return requirements

    def members(self, cells: Cells) -> Groups:
        """Each row's cell. A group with no such rows has none."""
        if cells not in self._cells:
            groups = self.groups.compared(self.separately)[cells.grouping]
            if cells.labels is not None:
                groups = groups.among(np.isin(self.labels, cells.labels)).by_first_row()
            self._cells[cells] = groups
        return self._cells[cells]

    def rates(self, predicted: Mask, groups: Groups, rows: Any = slice(None)) -> GroupRates:
        """Each group's share of `predicted`. `groups` is of these `rows` alone."""
        sample = Sample(predicted, weights=self.weights, ids=self.people)
        return sample[rows].rates(SELECTION_RATE, groups)

    def sizes(self, groups: Groups) -> Floats:
        """The effective number of people in each group."""
        if self.weights is None and self.people is None:
            return groups.sizes.astype(float)
        return self.rates(groups.counted, groups).sizes

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of all the weight."""
        weights = np.ones(len(self.labels)) if self.weights is None else self.weights
        return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class HeldOut:
    """All that the correction is solved on.

    Attributes
    ----------
    known : frozenset of Cells
        Those whose groups the features state outright.
    threshold : float
        Where the uncorrected model cuts the positive class's probability.
    seen : list of Scores
        For a fixed selection rate: each row's scores by the models that did train on it.
    one_score : bool
        Whether the only feature is a score, so that any correction would just move its cut-off.
    """

    targets: Targets
    scores: Scores
    known: frozenset[Cells] = frozenset()
    threshold: float = 0.5
    seen: list[Scores] = field(default_factory=list)
    one_score: bool = False
    _loadings: dict[Cells, Floats] = field(default_factory=dict, init=False)

    def knows_groups(self, goal: Goal) -> bool:
        return self.known >= {requirement.cells for requirement in self.targets.requirements(goal)}

    def loadings(self, cells: Cells) -> Floats:
        """[group, group]: turns the group model's probabilities into those that can be trusted."""
        if cells not in self._loadings:
            members = self.targets.members(cells)
            self._loadings[cells] = (
                np.eye(members.count)
                if cells in self.known
                else denoise(self.scores.memberships[cells], members, self.targets)
            )
        return self._loadings[cells]

    @cached_property
    def with_groups_known(self) -> HeldOut:
        """The same scores, were each row's group among its features."""
        memberships = {}
        whole = (Cells(cells.grouping) for cells in self.scores.memberships)
        for cells in {*self.scores.memberships, *whole}:
            groups = self.targets.members(Cells(cells.grouping))
            positions = [groups.names.index(name) for name in self.targets.members(cells).names]
            memberships[cells] = (groups.codes == np.array(positions)[:, None]).astype(float)
        scores = replace(self.scores, memberships=memberships)
        return HeldOut(self.targets, scores, frozenset(memberships), self.threshold)


def denoise(estimates: Floats, members: Groups, targets: Targets) -> Floats:
    """Regress the true groups on their estimates, and keep only what is beyond chance.

    This is reduced-rank regression. Twenty groups may differ in just one way that the features
    show. The other eighteen directions of the group model are noise, and steering along them
    would scramble the decisions and move no true rate.
    """
    rows, sizes = np.flatnonzero(members.counted), targets.sizes(members)
    estimates, members = estimates.take(rows, axis=1), members[rows]
    weights = targets.shares[rows] / targets.shares[rows].sum()
    shares, mean = members.totals(weights), estimates @ weights
    centred = estimates - mean[:, None]
    weighted = centred * weights

    variances, axes = np.linalg.eigh(weighted @ centred.T)
    varying = variances > max(1e-9 * variances[-1], 1e-12)
    whitening = axes[:, varying] / np.sqrt(variances[varying])
    covariances = np.array([members.totals(estimate) for estimate in weighted]).T @ whitening
    left, correlations, right = np.linalg.svd(covariances / np.sqrt(shares)[:, None], False)

    # Pure noise reaches 2·√((groups − 1)/people). For two groups this asks three standard errors.
    people = 1 / (shares**2 / sizes).sum()
    real = correlations > (2 * np.sqrt(members.count - 1) + 1) / np.sqrt(people)
    slopes = np.sqrt(shares)[:, None] * (left * correlations * real) @ right @ whitening.T
    # A row's estimates sum to one, so the intercept can join every slope.
    return slopes + (shares - slopes @ mean)[:, None]
