"""A model's probability, corrected by how likely a row is to belong to each group."""

from dataclasses import dataclass

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Parts, Predictor, check_indexes, check_numbers, require


@dataclass(frozen=True, eq=False)
class Lookup(Predictor):
    """Reads the group from features that state it. A row of no known group belongs to none."""

    features: Indices
    patterns: Floats  # [group, place in `features`]

    def check(self, width: int) -> None:
        check_indexes(self.features, width, None)
        check_numbers(self.patterns, None, len(self.features))

    def probabilities(self, X: Floats) -> Floats:
        values = X[:, self.features]
        return np.array([(values == pattern).all(axis=1) for pattern in self.patterns], float).T

    @property
    def class_count(self) -> int:
        return len(self.patterns)


@dataclass(frozen=True, eq=False)
class Term:
    """Takes (a + b·η) · Σ_g coefficients_g · P(g | x) from the margin, with `factor` as (a, b)."""

    membership: Predictor
    coefficients: Floats  # [group]
    factor: Floats

    def check(self, width: int) -> None:
        self.membership.check(width)
        check_numbers(self.coefficients, self.membership.class_count)
        check_numbers(self.factor, 2)

    def value(self, X: Floats, eta: Floats) -> Floats:
        weighted = (self.membership.probabilities(X) * self.coefficients).sum(axis=1)
        return (self.factor[0] + self.factor[1] * eta) * weighted


@dataclass(frozen=True, eq=False)
class Correction(Predictor):
    """The margin 2η − 1 − offset − the terms, where η is `label`'s probability of yes."""

    label: Predictor
    terms: tuple[Term, ...]
    offset: float
    floors: Floats | None = None  # see `within_floors`
    plain_offset: float = 0.0  # the part of `offset` that the uncorrected model has too

    def check(self, width: int) -> None:
        self.label.check(width)
        for term in self.terms:
            term.check(width)
        require(self.label.class_count == 2, "the label has two classes")
        require(np.isfinite([self.offset, self.plain_offset]).all(), "the offsets are finite")
        if self.floors is not None:
            check_numbers(self.floors, 2)

    def margin(self, X: Floats) -> Floats:
        eta = self.label.probabilities(X)[:, 1]
        margin = 2 * eta - 1 - self.offset - sum(term.value(X, eta) for term in self.terms)
        return within_floors(margin, eta, self.floors)

    def parts(self, X: Floats, average: Floats) -> Parts:
        return self.label.parts(X, average)

    @property
    def children(self) -> tuple[Predictor, ...]:
        return self.label, *(term.membership for term in self.terms)

    @property
    def uncorrected(self) -> Predictor:
        return self.label


def within_floors(margin: Floats, eta: Floats, floors: Floats | None) -> Floats:
    """The margin, held back from a no or a yes whose own probability is under its floor."""
    if floors is None:
        return margin
    room_for_no, room_for_yes = 2 * (1 - eta - floors[0]), 2 * (eta - floors[1])
    margin = np.where(room_for_yes < 0, np.minimum(margin, room_for_yes), margin)
    return np.where(room_for_no < 0, np.maximum(margin, -room_for_no), margin)
