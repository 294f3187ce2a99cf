"""The corrected decision rule, and the scores that it reads.

With two classes, class 1 is the positive one. Arrays have a line for each class or group, and a
column for each row of the table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Predictor
from fairens.predictors.corrected import Correction, OddsCorrection, Term
from fairens.predictors.thresholds import odds_margin, within_floors

# The probability that a row has these labels, as (a, b) in a + b·η.
FACTORS: dict[tuple[int, ...] | None, list[int]] = {None: [1, 0], (1,): [0, 1], (0,): [1, -1]}


class Cells(NamedTuple):
    """The groups of one grouping, among the rows that have some true labels."""

    grouping: int  # a place in `Groups.compared`
    labels: tuple[int, ...] | None = None  # None for all rows


@dataclass(frozen=True, eq=False)
class Scores:
    """What the learners say of some rows."""

    probabilities: Floats  # P(class | x)
    memberships: Mapping[Cells, Floats] = field(default_factory=dict)  # P(group | x, labels)

    def within(self, cells: Cells) -> Floats | float:
        """The probability that a row has one of these cells' labels."""
        return 1.0 if cells.labels is None else self.probabilities[list(cells.labels)].sum(axis=0)

    @classmethod
    def mean(cls, several: list[Scores]) -> Scores:
        memberships = {
            cells: np.mean([scores.memberships[cells] for scores in several], axis=0)
            for cells in several[0].memberships
        }
        return cls(np.mean([scores.probabilities for scores in several], axis=0), memberships)


@dataclass(frozen=True, eq=False)
class Rule:
    """Give a row the class whose probability is highest, after a charge for its likely cells.

    Attributes
    ----------
    offset : float
        Taken from the positive class: twice the plain threshold, less one.
    terms : dict
        For some cells and a class, what each group's probability takes from that class.
    floors : ndarray, optional
        No row gets a class whose probability is under its floor.
    """

    offset: float = 0.0
    terms: Mapping[tuple[Cells, int], Floats] = field(default_factory=dict)
    floors: Floats | None = None

    def corrected(self, scores: Scores) -> Floats:
        """Each class's corrected probability, with the floors left aside."""
        corrected = scores.probabilities.copy()
        corrected[1] -= self.offset
        for (cells, target), coefficients in self.terms.items():
            corrected[target] -= scores.within(cells) * (coefficients @ scores.memberships[cells])
        return corrected

    def utilities(self, scores: Scores) -> Floats:
        """The same, with minus infinity for a class that a row may not get."""
        utilities = self.corrected(scores)
        if self.floors is not None:
            np.copyto(utilities, -np.inf, where=scores.probabilities < self.floors[:, None])
        return utilities

    def decide(self, scores: Scores) -> Indices:
        return best_class(self.utilities(scores))

    def margin(self, scores: Scores) -> Floats:
        """For two classes: above zero for the positive one, and 2η − 1 if nothing is corrected."""
        no, yes = self.corrected(scores)
        if not self.terms:
            return within_floors(yes - no, scores.probabilities[1], self.floors)
        low, high = self.margin_ends(scores)
        return odds_margin(yes - no, high - low, scores.probabilities[1], self.floors)

    def margin_ends(self, scores: Scores) -> tuple[Floats, Floats]:
        """Each row's corrected lead of yes over no at η = 0 and at η = 1. A line joins them."""
        rows = scores.probabilities.shape[1]
        ends = (replace(scores, probabilities=np.outer(end, np.ones(rows))) for end in np.eye(2))
        low, high = (np.diff(self.corrected(end), axis=0)[0] for end in ends)
        return low, high

    def thresholds(self, scores: Scores) -> Floats:
        """For two classes: the probability at which each row's lead reaches zero."""
        low, high = self.margin_ends(scores)
        return np.where(high > low, low / np.minimum(low - high, -1e-300), low <= 0)

    def to_predictor(self, label: Predictor, memberships: Mapping[Cells, Predictor]) -> Correction:
        """For two classes: the same rule as plain data, over these predictors."""
        terms = tuple(
            Term(memberships[cells], coefficients, np.array(FACTORS[cells.labels], float))
            for (cells, _), coefficients in self.terms.items()
        )
        kind = OddsCorrection if terms else Correction
        return kind(label, terms, float(self.offset), self.floors)

    def case_slopes(self, cases: Scores) -> Floats | None:
        """For cases of known label, the `slopes` of an `OddsCaseMean`."""
        by_label = {key: charges for key, charges in self.terms.items() if key[0].labels}
        if not by_label:
            return None
        no, yes = Rule(terms=by_label).corrected(cases)
        return np.where(cases.probabilities[1], yes - no, no - yes)


def best_class(utilities: Floats) -> Indices:
    """The first of the highest."""
    if len(utilities) == 2:  # ten times as fast
        return (utilities[1] > utilities[0]).astype(np.intp)
    return utilities.argmax(axis=0)
