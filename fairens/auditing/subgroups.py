"""The subgroups that fare worst: rules found on half of the people, and tested on the other half.

The search may fool itself as much as it likes. The test sees only people whom the search did not,
so its p-values need to allow only for the few rules that reach it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Decimal
from itertools import combinations, count, pairwise
from math import ceil
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import sparse

from fairens.auditing.feature_models import MIN_ROWS, headcount
from fairens.auditing.questions import estimate
from fairens.fairness.constraints import CALIBRATION, MEAN, SELECTION_RATE
from fairens.fairness.controls import Control
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.rates import Sample
from fairens.fairness.statistics import LEVEL, holm

ERROR_RATE = "error_rate"
MAX_RULES = 3
MAX_CONDITIONS = 3
MAX_SEARCHED_ROWS = 100_000
MAX_THRESHOLDS = 100  # for one column
BEAM_WIDTH = 20


@dataclass(frozen=True)
class Subgroup:
    """A rule that held up on the test half.

    Attributes
    ----------
    rule : str
        Such as "age > 55 and region is 'north'".
    count : int
        The people in the whole table who meet it.
    value, against_value : float
        The measure on the test half, for those who meet the rule and for the rest. For
        calibration, it is the like-for-like share of positive labels.
    p_value : float
        Adjusted for all the rules that were tested.
    """

    rule: str
    count: int
    value: float
    against_value: float
    p_value: float


@dataclass(frozen=True)
class Subgroups:
    """`measure` is "selection_rate", "mean", "error_rate" or "calibration"."""

    measure: str
    found: list[Subgroup]


class _Condition(NamedTuple):
    place: int  # of its column
    operator: Literal[">", "<=", "is", "is blank"]
    value: Any = None

    def holds(self, features: pd.DataFrame) -> Mask:
        column = features.iloc[:, self.place]
        if self.operator == "is blank":
            return column.isna().to_numpy()
        compare = {">": column.gt, "<=": column.le, "is": column.eq}[self.operator]
        return compare(self.value).to_numpy()

    def text(self, features: pd.DataFrame) -> str:
        start = f"{features.columns[self.place]} {self.operator}"
        if self.operator == "is blank":
            return start
        value = f"'{self.value}'" if self.operator == "is" else str(self.value).removesuffix(".0")
        return f"{start} {value}"


type _Rule = tuple[int, ...]  # places in a list of conditions, in order


def find_subgroups(
    sample: Sample, features: pd.DataFrame, favourable: bool, scores: Floats | None = None
) -> Subgroups:
    """Search `features` for the people who fare worst.

    With scores and labels, that is the worst calibration in either direction; with decisions and
    labels, the most errors; and otherwise the worst mean outcome.
    """
    measure, measured, known, direction = _question(sample, favourable, scores)
    (search_rows, search), (test_rows, test) = _halves(measured, known)
    if min(search.people.sum(), test.people.sum()) < 2 * MIN_ROWS or features.empty:
        return Subgroups(measure, [])
    strata, controls = np.zeros(len(search_rows), np.intp), list[Control]()
    if scores is not None and measure == CALIBRATION.key:
        strata, controls = _strata(scores[search_rows], search), [Control.of(scores[test_rows])]

    tested = []
    for conditions, sign in _candidates(search, features.iloc[search_rows], strata, direction):
        meets = np.all([condition.holds(features) for condition in conditions], axis=0)
        sides = Groups(meets[test_rows].astype(np.intp), ("rest", "subgroup"))
        estimates, _ = estimate(test, MEAN, sides, controls)
        value, against = float(estimates.values[1, 0]), float(estimates.values[0, 1])
        p_value = estimates.p_values[1, 0] if sign * (value - against) > 0 else 1.0
        rule = " and ".join(condition.text(features) for condition in conditions)
        tested.append(Subgroup(rule, headcount(sample, meets), value, against, p_value))
    adjusted = zip(tested, holm([each.p_value for each in tested]).tolist(), strict=True)
    return Subgroups(measure, [replace(each, p_value=p) for each, p in adjusted if p < LEVEL])


def _question(
    sample: Sample, favourable: bool, scores: Floats | None
) -> tuple[str, Sample, Mask, int]:
    """The measure, a sample of it, the rows that have it, and the bad direction: 0 for either."""
    decisions = sample.outcomes.dtype == bool
    if sample.labels is not None:
        positive, labelled = sample.labels == 1, ~np.isnan(sample.labels)
        if scores is not None:
            known = labelled & ~np.isnan(scores)
            return CALIBRATION.key, replace(sample, outcomes=positive), known, 0
        if decisions:
            return ERROR_RATE, replace(sample, outcomes=sample.outcomes != positive), labelled, 1
    measure = SELECTION_RATE if decisions else MEAN
    return measure.key, sample, ~np.isnan(sample.outcomes), -1 if favourable else 1


def _halves(sample: Sample, among: Mask) -> Iterator[tuple[Indices, Sample]]:
    """The rows to search and their sample, then those to test. A person stays on one side."""
    random, people = np.random.default_rng(0), sample.people * (among & (sample.mass > 0))
    if sample.ids is None:
        searched = random.binomial(people.astype(np.int64), 0.5).astype(float)
    else:
        searched = people * random.integers(2, size=2 * len(people))[sample.persons]
    for half, most in [(searched, MAX_SEARCHED_ROWS), (people - searched, len(people))]:
        rows = np.flatnonzero(half)
        if len(rows) > most:
            rows = np.sort(random.choice(rows, most, replace=False))
        yield rows, replace(sample[rows], counts=None if sample.counts is None else half[rows])


def _strata(scores: Floats, sample: Sample) -> Indices:
    """Ranges of the score, narrower the more people there are."""
    shares = np.linspace(0, 1, ceil(np.cbrt(sample.people.sum())) + 1)
    edges = np.quantile(scores, shares, weights=sample.people, method="inverted_cdf")
    return np.searchsorted(edges[1:], scores)


def _candidates(
    sample: Sample, features: pd.DataFrame, strata: Indices, direction: int
) -> Iterator[tuple[list[_Condition], float]]:
    """The rules to test, each with the sign of its gap.

    Each is sought among the rows that the earlier ones leave, so it is no echo of them. The first
    is tested however weak it is. Later ones must be worth the power that their tests cost.
    """
    histograms, left = _Histograms(features, sample.people), np.ones(len(features), bool)
    for _ in range(MAX_RULES):
        terms = _terms(sample, strata, left)
        merit, rule = _BeamSearch(histograms, terms, left, direction).best()
        if not rule or (merit <= 0 and not left.all()):
            return
        meets = histograms.meeting(rule)
        if 2 * (sample.people @ (meets & left)) > sample.people @ meets:
            yield [histograms.conditions[at] for at in rule], np.sign(terms[meets & left, 0].sum())
        left = left & ~meets


def _terms(sample: Sample, strata: Indices, among: Mask) -> Floats:
    """[row, 4]: a weighted residual, its own and its stratum's variance, and the row's people."""
    mass = sample.mass * among

    def in_stratum(values: Floats) -> Floats:
        return (np.bincount(strata, mass * values) / np.bincount(strata, mass).clip(1e-300))[strata]

    residuals = among * (sample.outcomes - in_stratum(sample.outcomes))
    squares, squared_weights = residuals**2, mass**2 / sample.people
    # A person's rows may agree, and then say less than as many people would.
    by_row, by_person = squared_weights @ squares, (sample.by_person(residuals[:, None]) ** 2).sum()
    if by_person > by_row:
        squared_weights *= by_person / by_row
    variances = squared_weights * squares, squared_weights * in_stratum(squares)
    return np.column_stack([mass * residuals, *variances, sample.people])


class _Histograms:
    """Every condition on the columns, and sums over the rows that meet each, all at once."""

    def __init__(self, features: pd.DataFrame, people: Floats) -> None:
        self.conditions: list[_Condition] = []
        self._features, self._masks = features, dict[int, Mask]()
        bins, blocks, width = np.empty(features.shape, np.int32, order="F"), [], 0
        for place, (_, column) in enumerate(features.items()):
            if pd.api.types.is_numeric_dtype(column):
                codes, conditions, block = _cut(place, column.to_numpy(float))
            else:
                codes, conditions, block = _list(place, column, people)
            bins[:, place], width = width + codes, width + block.shape[1]
            self.conditions += conditions
            blocks.append(sparse.csr_array(block))
        starts = np.arange(len(bins) + 1, dtype=np.int32) * bins.shape[1]
        self._rows = sparse.csr_array(
            (np.ones(bins.size), bins.ravel(), starts), (len(bins), width)
        )
        self._bins = sparse.block_diag(blocks, format="csr")
        kinds = [(each.place, each.operator) for each in self.conditions]
        self.kinds = pd.factorize(pd.Series(kinds))[0]

    def meeting(self, rule: _Rule) -> Mask:
        meets = np.ones(len(self._features), bool)
        for at in rule:
            if at not in self._masks:
                self._masks[at] = self.conditions[at].holds(self._features)
            meets &= self._masks[at]
        return meets

    def sums(self, terms: Floats, among: Mask) -> Floats:
        """[condition, term]"""
        rows = np.flatnonzero(among)
        return self._bins @ (self._rows[rows].T @ terms[rows])


def _cut(place: int, values: Floats) -> tuple[Indices, list[_Condition], Any]:
    """A number's bins, with blanks last; its conditions; and [condition, bin] where they hold."""
    ordered = np.sort(values[np.isfinite(values)])
    edges = np.unique(ordered)
    if len(edges) > MAX_THRESHOLDS + 1:
        edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, MAX_THRESHOLDS + 1).astype(int)])
    thresholds = [_roundest(low, high) for low, high in pairwise(edges.tolist())]
    conditions = [_Condition(place, ">", each) for each in thresholds]
    conditions += [_Condition(place, "<=", each) for each in thresholds]
    below = np.tri(len(thresholds), len(thresholds) + 1)
    block = sparse.block_diag([sparse.csr_array(np.vstack([1 - below, below])), [[1]]])
    codes = np.searchsorted([*thresholds, np.inf], values)  # NaN sorts last
    return codes, [*conditions, _Condition(place, "is blank")], block


def _list(place: int, column: pd.Series, people: Floats) -> tuple[Indices, list[_Condition], Any]:
    """The same for a category. A value that too few people have gets no condition."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    common = np.flatnonzero(np.bincount(codes, people) >= MIN_ROWS)
    conditions = [
        _Condition(place, "is blank") if pd.isna(value) else _Condition(place, "is", value)
        for value in values[common]
    ]
    return codes, conditions, sparse.eye_array(len(values), format="csr")[common]


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low`, and under `high`."""
    start = Decimal(repr(low))
    steps = (Decimal(10) ** power for power in count(Decimal(max(-low, high)).adjusted() + 1, -1))
    rounded = (float((start / step).to_integral_value(ROUND_CEILING) * step) for step in steps)
    return next(each for each in rounded if each < high) + 0.0  # never -0


class _BeamSearch:
    """A beam search for the rule of most merit.

    Merit is the squared z-score of the subgroup's residuals, less a price for each condition: what
    the best of that many conditions would add by chance.
    """

    def __init__(self, histograms: _Histograms, terms: Floats, among: Mask, direction: int) -> None:
        self._histograms, self._terms, self._among = histograms, terms, among
        self._direction, self._price = direction, 2 * np.log(len(histograms.conditions) + 1)
        self._merits: dict[_Rule, float] = {(): -np.inf}
        self._extended: set[_Rule] = set()

    def best(self) -> tuple[float, _Rule]:
        for length in range(MAX_CONDITIONS):
            rules = [rule for rule in self._merits if len(rule) == length]
            for rule in sorted(rules, key=self._merits.__getitem__)[-BEAM_WIDTH:]:
                self._extend(rule)
        # An early condition was chosen without the later ones, so each is chosen again.
        best = None
        while best != (best := max(self._merits, key=self._merits.__getitem__)):
            for length in range(MAX_CONDITIONS):
                for rule in combinations(best, length):
                    self._extend(rule)
        return self._merits[best], best

    def _extend(self, rule: _Rule) -> None:
        """Add one more condition: the best for each column and operator, so that rules differ."""
        if rule in self._extended:
            return
        self._extended.add(rule)
        rows = self._among & self._histograms.meeting(rule)
        excess, own, pooled, people = self._histograms.sums(self._terms, rows).T
        # By either variance alone, a few outliers or a few equal outcomes would look sure.
        z = excess / np.sqrt(np.maximum(own, pooled).clip(1e-300))
        z = z * self._direction if self._direction else abs(z)
        narrower = people <= self._terms[:, 3] @ rows - 1
        ranked = np.flatnonzero((z > 0) & (people >= MIN_ROWS) & narrower)
        ranked = ranked[np.argsort(-z[ranked], kind="stable")]
        for at in ranked[np.unique(self._histograms.kinds[ranked], return_index=True)[1]].tolist():
            self._merits[tuple(sorted([*rule, at]))] = z[at] ** 2 - self._price * (len(rule) + 1)
