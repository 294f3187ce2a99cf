"""A model's probability, corrected by how likely a row is to belong to each group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Parts, Predictor, check_indexes, check_numbers, require
from fairens.predictors.chords import carried
from fairens.predictors.thresholds import odds_margin, past_threshold, within_floors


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

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        """A line through the groups' values gives the parts. They share what it misses evenly."""
        centre = self.patterns.mean(axis=0)
        slopes = np.linalg.lstsq(self.patterns - centre, values - values.mean())[0]
        baseline = float(values.mean() + (average[self.features] - centre) @ slopes)
        own = np.nan_to_num((X - average)[:, self.features]) * slopes
        missed = self.probabilities(X) @ values - baseline - own.sum(axis=1)
        features = np.zeros(X.shape)
        np.add.at(features.T, self.features, own.T + missed / len(self.features))
        return Parts(baseline, features)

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

    def charge(self, X: Floats) -> Floats:
        """What the factor multiplies."""
        return (self.membership.probabilities(X) * self.coefficients).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Correction(Predictor):
    """The margin 2η − 1 − offset − the terms, where η is `label`'s probability of yes."""

    label: Predictor
    terms: tuple[Term, ...]
    offset: float
    floors: Floats | None = None  # see `within_floors`
    plain_offset: float = 0.0  # the part of `offset` that the uncorrected model has too

    @classmethod
    def at_threshold(cls, label: Predictor, threshold: float) -> Self:
        """No correction: a yes wherever `label`'s probability is above the threshold."""
        offset = 2 * threshold - 1
        return cls(label, (), offset, plain_offset=offset)

    def check(self, width: int) -> None:
        self.label.check(width)
        for term in self.terms:
            term.check(width)
        require(self.label.class_count == 2, "the label has two classes")
        require(np.isfinite([self.offset, self.plain_offset]).all(), "the offsets are finite")
        if self.floors is not None:
            check_numbers(self.floors, 2)

    def margin(self, X: Floats) -> Floats:
        return self._margin_of(*self._inputs(X))

    def parts(self, X: Floats, average: Floats) -> Parts:
        """The parts of η and of each term's charge, scaled by what each does to the margin."""
        inputs = [
            self.label.value_parts(X, average, np.array([0.0, 1.0])),
            *(term.membership.value_parts(X, average, term.coefficients) for term in self.terms),
        ]
        return carried(self._margin_of, inputs, self._inputs(X))

    @property
    def children(self) -> tuple[Predictor, ...]:
        return self.label, *(term.membership for term in self.terms)

    @property
    def uncorrected(self) -> Predictor:
        return self.label

    def _inputs(self, X: Floats) -> list[Floats]:
        return [self.label.probabilities(X)[:, 1], *(term.charge(X) for term in self.terms)]

    def _margin_of(self, eta: Floats, *charges: Floats) -> Floats:
        return within_floors(self._lead(eta, charges), eta, self.floors)

    def _lead(self, eta: Floats, charges: Sequence[Floats]) -> Floats:
        pairs = zip(self.terms, charges, strict=True)
        taken = sum((term.factor[0] + term.factor[1] * eta) * charge for term, charge in pairs)
        return 2 * eta - 1 - self.offset - taken


@dataclass(frozen=True, eq=False)
class OddsCorrection(Correction):
    """The same decisions, with the margin of `odds_margin`."""

    def plain_margin(self, eta: Floats) -> Floats:
        return past_threshold(eta, (1 + self.plain_offset) / 2)

    def _margin_of(self, eta: Floats, *charges: Floats) -> Floats:
        pairs = zip(self.terms, charges, strict=True)
        slope = 2 - sum(term.factor[1] * charge for term, charge in pairs if term.factor[1])
        return odds_margin(self._lead(eta, charges), slope, eta, self.floors)
