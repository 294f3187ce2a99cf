"""Predictors made of others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.predictors.base import Parts, Predictor, check_indexes, check_numbers, require, softmax
from fairens.predictors.trees import Trees


@dataclass(frozen=True, eq=False)
class View(Predictor):
    """A member that was trained on some of the features, or has its own list of classes."""

    member: Predictor
    features: Indices  # those that it reads, in its own order
    classes: Indices  # what each of its classes is outside
    all_classes: int

    @classmethod
    def of(
        cls, member: Predictor, classes: Indices, all_classes: int, features: Indices, width: int
    ) -> Predictor:
        """The member itself, where it needs no view."""
        same_classes = np.array_equal(classes, np.arange(all_classes))
        if same_classes and np.array_equal(features, np.arange(width)):
            return member
        return cls(member, np.array(features, np.intp), np.array(classes, np.intp), all_classes)

    def check(self, width: int) -> None:
        check_indexes(self.features, width, None)
        self.member.check(len(self.features))
        check_indexes(self.classes, self.all_classes, self.member.class_count)
        require(len(np.unique(self.classes)) == len(self.classes), "the classes differ")

    def probabilities(self, X: Floats) -> Floats:
        probabilities = np.zeros((len(X), self.all_classes))
        probabilities[:, self.classes] = self.member.probabilities(X[:, self.features])
        return probabilities

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        features = np.zeros(X.shape)
        rows, centre = X[:, self.features], average[self.features]
        own = self.member.value_parts(rows, centre, values[self.classes])
        np.add.at(features.T, self.features, own.features.T)  # bagging may draw a feature twice
        return Parts(own.baseline, features)

    @property
    def class_count(self) -> int:
        return self.all_classes

    @property
    def children(self) -> tuple[Predictor, ...]:
        return (self.member,)


@dataclass(frozen=True, eq=False)
class Ensemble(Predictor):
    members: tuple[Predictor, ...]

    def check(self, width: int) -> None:
        for member in self.members:
            member.check(width)
        require(len({member.class_count for member in self.members}) == 1, "members share classes")

    @property
    def class_count(self) -> int:
        return self.members[0].class_count

    @property
    def children(self) -> tuple[Predictor, ...]:
        return self.members

    def _weighted_parts(self, X: Floats, average: Floats, values: Floats, weights: Floats) -> Parts:
        middle = values.mean()  # about which a negative weight turns a member's value
        baseline, features = middle, np.zeros(X.shape)
        for member, weight in zip(self.members, weights / (abs(weights).sum() or 1), strict=True):
            own = member.value_parts(X, average, values - middle)
            baseline += weight * own.baseline
            features += weight * own.features
        return Parts(baseline, features)


@dataclass(frozen=True, eq=False)
class Mean(Ensemble):
    """The mean of the members' probabilities."""

    @classmethod
    def of(cls, members: Sequence[Predictor]) -> Predictor:
        """Their mean, in the form that scores fastest."""
        boosters = [member for member in members if type(member) is Trees]
        if (
            len(boosters) == len(members)
            and len({booster.intercepts.shape for booster in boosters}) == 1
        ):
            return Trees.mean_of(boosters)
        return cls(tuple(members))

    def probabilities(self, X: Floats) -> Floats:
        total = sum((member.probabilities(X) for member in self.members), start=np.zeros(1))
        return total / len(self.members)

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        return self._weighted_parts(X, average, values, np.ones(len(self.members)))


@dataclass(frozen=True, eq=False)
class _Ballot(Ensemble):
    """Each member gives its weight to the class that it finds likeliest."""

    weights: Floats
    votes = True

    def check(self, width: int) -> None:
        super().check(width)
        check_numbers(self.weights, len(self.members))

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        return self._weighted_parts(X, average, values, self.weights)

    def _choices(self, X: Floats) -> Iterable[Indices]:
        return (member.probabilities(X).argmax(axis=1) for member in self.members)


@dataclass(frozen=True, eq=False)
class Vote(_Ballot):
    """The lead of yes over no, as a share of all the weight."""

    def check(self, width: int) -> None:
        super().check(width)
        require(self.class_count == 2, "a vote is between two classes")

    def margin(self, X: Floats) -> Floats:
        return weighted_vote(self.weights, (choice == 1 for choice in self._choices(X)))


@dataclass(frozen=True, eq=False)
class SoftVote(_Ballot):
    """AdaBoost's probabilities, a softmax of the classes' shares of the weight."""

    def check(self, width: int) -> None:
        super().check(width)
        require(self.weights.sum() > 0, "the members have weight")

    def probabilities(self, X: Floats) -> Floats:
        count, rows = self.class_count, np.arange(len(X))
        totals = np.zeros((len(X), count))
        for weight, choice in zip(self.weights, self._choices(X), strict=True):
            totals[rows, choice] += weight
        return softmax(totals / self.weights.sum() * count / (count - 1) ** 2)


def weighted_vote(weights: Floats, decisions: Iterable[Mask]) -> Floats:
    """A margin from −1 to 1. A negative weight counts for the other side."""
    pairs = zip(weights, decisions, strict=True)
    lead = sum((np.where(yes, weight, -weight) for weight, yes in pairs), start=np.zeros(1))
    return lead / (abs(weights).sum() or 1)
