"""Scores of rows that the learners never saw, beside those rows' true labels and groups."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairens.fairness.constraints import SELECTION_RATE, Constraint
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.inferred import InferredGroups, inferred_means
from fairens.fairness.means import GroupMeans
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

    def __getitem__(self, rows: Indices) -> Targets:
        weights = None if self.weights is None else self.weights[rows]
        people = None if self.people is None else self.people[rows]
        groups, labels = self.groups[rows].by_first_row(), self.labels[rows]
        return replace(self, labels=labels, groups=groups, weights=weights, people=people)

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

    def rates(self, predicted: Mask, groups: Groups) -> GroupRates | GroupMeans:
        """Each group's share of `predicted`."""
        sample = Sample(predicted, weights=self.weights, ids=self.people)
        if isinstance(groups, InferredGroups):
            return inferred_means(sample, SELECTION_RATE, groups)
        return sample.rates(SELECTION_RATE, groups)

    def sizes(self, groups: Groups) -> Floats:
        """The effective number of people in each group."""
        sample = Sample(groups.counted, weights=self.weights, ids=self.people)
        if isinstance(groups, InferredGroups):
            pulls = groups.probabilities @ np.linalg.pinv(groups.gram(sample.mass))
            return 1 / (sample.by_person(pulls * groups.counted[:, None]) ** 2).sum(axis=0)
        return groups.sizes.astype(float) if sample.independent else sample.kish_sizes(groups)

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of all the weight."""
        weights = np.ones(len(self.labels)) if self.weights is None else self.weights
        return weights / weights.sum()


class ByFolds[T](NamedTuple):
    """Scores of the training rows by the folds' models.

    Attributes
    ----------
    unseen
        By the model that did not train on the row.
    seen : list
        By each of those that did.
    mean
        By the mean of all, which is what new rows get.
    """

    unseen: T
    seen: list[T]
    mean: T


def unfolded(scores: Floats) -> ByFolds[Floats]:
    """For a model that trained on none of the rows."""
    return ByFolds(scores, [scores], scores)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """All that the correction is solved on.

    Attributes
    ----------
    known : frozenset of Cells
        Those whose groups the features state outright.
    threshold : float
        Where the uncorrected model cuts the positive class's probability.
    folds : ByFolds, optional
        Where the saved model is a mean of those behind `scores`.
    one_score : bool
        Whether the only feature is a score, so that any correction would just move its cut-off.
    """

    targets: Targets
    scores: Scores
    known: frozenset[Cells] = frozenset()
    threshold: float = 0.5
    folds: ByFolds[Scores] | None = None
    one_score: bool = False
    _loadings: dict[Cells, Floats] = field(default_factory=dict, init=False)
    _ranks: dict[Groups, tuple[Indices, Indices]] = field(default_factory=dict, init=False)

    def ranks(self, groups: Groups) -> tuple[Indices, Indices]:
        """Each row's rank by group and then by probability, shared by ties; each rank's group."""
        if groups not in self._ranks:
            codes = groups.drawn(0).codes if isinstance(groups, InferredGroups) else groups.codes
            keys = 2 * codes + self.scores.probabilities[1].round(12)
            distinct, ranks = np.unique(keys, return_inverse=True)
            self._ranks[groups] = ranks, (distinct // 2).astype(np.intp)
        return self._ranks[groups]

    @cached_property
    def as_deployed(self) -> HeldOut:
        """The same rows, scored by the saved model."""
        return replace(self, scores=self.folds.mean, folds=None) if self.folds else self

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
            memberships[cells] = np.array([*map(groups.for_rows, np.eye(groups.count)[positions])])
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
