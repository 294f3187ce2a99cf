"""A model's probability, corrected by how likely a row is to belong to each group."""

from dataclasses import dataclass

import numpy as np

from fairens.scoring.predictor import (
    Floats,
    Indices,
    Parts,
    Predictor,
    check_indexes,
    check_numbers,
    require,
)


@dataclass(frozen=True, eq=False)
class Lookup(Predictor):
    """Reads the group from features that state it. A row of no known group belongs to none."""

    features: Indices
    patterns: Floats  # [group, place in `features`]

    def check(self, width: int) -> None:
        check_indexes(self.features, width, None)
        check_numbers(self.patterns, None, len(self.features))

    def probabilities(self, X: Floats) -> Floats:
        return (X[:, None, self.features] == self.patterns).all(axis=2).astype(float)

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

    def check(self, width: int) -> None:
        for part in (self.label, *self.terms):
            part.check(width)
        require(self.label.class_count == 2, "the label has two classes")
        require(np.isfinite(self.offset), "the offset is finite")

    def margin(self, X: Floats) -> Floats:
        eta = self.label.probabilities(X)[:, 1]
        return 2 * eta - 1 - self.offset - sum(term.value(X, eta) for term in self.terms)

    def parts(self, X: Floats, average: Floats) -> Parts:
        return self.label.parts(X, average)

    @property
    def children(self) -> tuple[Predictor, ...]:
        return self.label, *(term.membership for term in self.terms)

    @property
    def uncorrected(self) -> Predictor:
        return self.label
