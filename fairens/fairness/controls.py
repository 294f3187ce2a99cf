"""Controls as the terms of a regression: crossed categories, added ones, and splines.

Every control is reduced to a code for each row, and each term to a small matrix with a row for
each code. The regression then needs only tables of totals, never a matrix with a row per person.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, combinations_with_replacement, pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairens.errors import InputError
from fairens.fairness.groups import Floats, Indices, Mask

MAX_DISCRETE = 20  # numbers with no more values than this, such as grades, are categories
LEVELS = 256  # of a number: far finer than its spline
MIN_KNOTS = 6
ROWS_PER_RARE_ROW = 10  # more rows of the larger group than this say little more of the smaller
MIN_ATOM_SHARE = 0.05  # a value that is this common, such as no savings, may differ in kind
MAX_ADDED_COLUMNS = 3_000
MAX_LEVERAGE = 0.9  # a row that is fitted exactly says nothing of the spread
DAMPING = 1e-6  # in people: enough to solve for terms that repeat each other


@dataclass(frozen=True, eq=False)
class Control:
    """One column, as a code for each row.

    Attributes
    ----------
    codes : ndarray of int
    points : ndarray, optional
        For a number, the mean of each code's rows; NaN for the blank ones.
    atoms : ndarray of bool, optional
        For a number, the codes that get a term of their own besides the spline.
    """

    codes: Indices
    points: Floats | None = None
    atoms: Any = None

    @classmethod
    def of(cls, column: Any) -> Control:
        """From floats or categories. A blank is a value of its own."""
        values = np.asarray(column) if column.dtype.kind == "f" else np.empty(0)
        filled = np.flatnonzero(~np.isnan(values))
        order = filled[np.argsort(values[filled])]
        ordered = values[order]
        starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
        if len(starts) <= MAX_DISCRETE:
            return cls(pd.factorize(column, use_na_sentinel=False)[0])
        edges = ordered[starts]
        common = np.diff(starts, append=len(ordered)) >= MIN_ATOM_SHARE * len(ordered)
        atoms = edges[common]
        if len(edges) > LEVELS:
            # The steps are finest in the tails, where equal shares of rows lie far apart.
            shares = (1 - np.cos(np.linspace(0, np.pi, LEVELS))) / 2
            steps = ordered[(shares * (len(ordered) - 1)).astype(int)]
            edges = np.unique([*steps, *atoms, *edges[1:][common[:-1]]])
        firsts = np.searchsorted(ordered, edges)
        sizes = np.diff(firsts, append=len(ordered))
        means = np.add.reduceat(ordered, firsts) / sizes
        codes: Any = np.full(len(values), len(edges), np.int32)  # the blanks come last
        codes[order] = np.repeat(np.arange(len(edges), dtype=np.int32), sizes)
        return cls(codes, np.append(means, np.nan), np.append(np.isin(edges, atoms), True))

    def __getitem__(self, rows: Any) -> Control:
        return replace(self, codes=self.codes[rows])


class Regressor(NamedTuple):
    codes: Indices
    columns: Floats  # [code, column]


@dataclass(frozen=True, eq=False)
class Basis:
    """The controls of some rows. Rows that are alike in all of them share a pattern.

    Attributes
    ----------
    patterns : ndarray of int
        Each row's pattern. Everything else is indexed by pattern.
    cells : ndarray of int
        The crossed categories. Each cell has an intercept.
    terms : list of Regressor
        What is added to those.
    """

    patterns: Indices
    cells: Indices
    terms: list[Regressor]

    @classmethod
    def of(cls, cells: Indices, added: Sequence[Control], people: Floats, rare: float) -> Basis:
        """`rare` is the number of people in the smaller group, which limits the splines."""
        informative = min(people.sum(), ROWS_PER_RARE_ROW * rare)
        knots = max(MIN_KNOTS, round(informative**0.25))
        cells, terms = pd.factorize(cells)[0], [_term(control, people, knots) for control in added]
        if sum(term.columns.shape[1] for term in terms) > MAX_ADDED_COLUMNS:
            raise InputError(_TOO_MANY)
        codes = [cells, *(term.codes for term in terms)]
        shape = [int(cells.max()) + 1, *(len(term.columns) for term in terms)]
        if prod(shape) > len(cells):
            return cls(np.arange(len(cells)), cells, terms)
        patterns, distinct = pd.factorize(np.ravel_multi_index(codes, shape))
        cells, *codes = np.unravel_index(distinct, shape)
        terms = [Regressor(own, term.columns) for own, term in zip(codes, terms, strict=True)]
        return cls(patterns, cells, terms)

    def totals(self, values: Floats) -> Floats:
        """For each pattern, the sum over its rows."""
        return np.bincount(self.patterns, values)


class Regression:
    """Least squares on a basis, with a weight for each pattern.

    The cells' intercepts are absorbed: the other columns are centred within each cell.
    """

    def __init__(self, basis: Basis, weights: Floats) -> None:
        self._cells, self._terms, self._weights = basis.cells, basis.terms, weights
        self._sizes = np.bincount(basis.cells, weights).clip(1e-300)
        ends = [0, *accumulate(term.columns.shape[1] for term in basis.terms)]
        self._places = [slice(*span) for span in pairwise(ends)]
        self._means = np.empty((len(self._sizes), ends[-1]))
        for place, term in zip(self._places, basis.terms, strict=True):
            by_cell = self._table(basis.cells, len(self._sizes), term) @ term.columns
            self._means[:, place] = by_cell / self._sizes[:, None]

        products = np.empty((ends[-1], ends[-1]))
        for (row, first), (column, second) in self._pairs_of_terms():
            table = self._table(first.codes, len(first.columns), second)
            products[row, column] = first.columns.T @ table @ second.columns
            products[column, row] = products[row, column].T
        products -= (self._means.T * self._sizes) @ self._means
        self._inverse = np.linalg.inv(products + DAMPING * np.eye(ends[-1]))

    def fitted(self, totals: Floats) -> Floats:
        """Each pattern's fitted value, from its weight times its value."""
        by_cell = np.bincount(self._cells, totals)
        sums = [
            np.bincount(codes, totals, len(columns)) @ columns for codes, columns in self._terms
        ]
        slopes = self._inverse @ (np.concatenate([[], *sums]) - by_cell @ self._means)
        fitted = (by_cell / self._sizes - self._means @ slopes)[self._cells]
        for place, (codes, columns) in zip(self._places, self._terms, strict=True):
            fitted += (columns @ slopes[place])[codes]
        return fitted

    @cached_property
    def leverages(self) -> Floats:
        """For each pattern, the leverage of a row with a weight of 1."""
        pulls = self._means @ self._inverse
        leverages = (1 / self._sizes + (pulls * self._means).sum(axis=1))[self._cells]
        for place, (codes, columns) in zip(self._places, self._terms, strict=True):
            leverages -= _entries(2 * pulls[:, place] @ columns.T, self._cells, codes)
        for (row, first), (column, second) in self._pairs_of_terms():
            table = first.columns @ self._inverse[row, column] @ second.columns.T
            leverages += _entries(table * (1 + (row != column)), first.codes, second.codes)
        return leverages

    def _pairs_of_terms(self) -> Any:
        return combinations_with_replacement(zip(self._places, self._terms, strict=True), 2)

    def _table(self, codes: Indices, count: int, term: Regressor) -> Floats:
        """[code, the term's code]: the total weight."""
        width = len(term.columns)
        totals = np.bincount(_flat(codes, term.codes, width), self._weights, count * width)
        return totals.reshape(count, width)


def unshrinking(leverages: Floats) -> Floats:
    """The factor that gives residuals the spread of the errors behind them."""
    return 1 / np.sqrt(1 - leverages.clip(max=MAX_LEVERAGE))


_TOO_MANY = (
    f"besides the one with the most values, the controls have over {MAX_ADDED_COLUMNS:,} "
    "categories; join the rare ones, or leave a control out"
)


def _flat(rows: Indices, columns: Indices, width: int) -> Indices:
    """The cells' places in a flattened table."""
    places = np.multiply(rows, width, dtype=np.intp)
    places += columns
    return places


def _entries(table: Floats, rows: Indices, columns: Indices) -> Floats:
    return table.ravel()[_flat(rows, columns, table.shape[1])]


def _term(control: Control, people: Floats, knots: int) -> Regressor:
    """Indicators for a category. For a number, cubic splines with knots at its quantiles."""
    if control.points is None:
        codes, values = pd.factorize(control.codes)
        if len(values) > MAX_ADDED_COLUMNS:
            raise InputError(_TOO_MANY)
        return Regressor(codes, np.eye(len(values))[:, 1:])
    points, counts = control.points, np.bincount(control.codes, people, len(control.points))
    columns, filled = np.eye(len(points))[:, control.atoms & (counts > 0)], ~np.isnan(points)
    if np.count_nonzero(counts[filled]) > 1:
        shares = np.linspace(0, 1, knots)
        places = np.quantile(points[filled], shares, weights=counts[filled], method="inverted_cdf")
        splines = _cubic_splines(np.nan_to_num(points), np.unique(places))
        columns = np.column_stack([columns, splines[:, 1:] * filled[:, None]])
    return Regressor(control.codes, columns)


def _cubic_splines(points: Floats, knots: Floats) -> Floats:
    """[point, B-spline], level beyond the end knots. scipy.interpolate is too slow to import."""
    points = points.clip(knots[0], knots[-1])[:, None]
    splines = np.eye(len(knots) - 1)[np.searchsorted(knots[1:-1], points[:, 0], side="right")]
    for degree in (1, 2, 3):  # Cox and de Boor's recursion
        rising = splines * (points - knots[:-degree]) / (knots[degree:] - knots[:-degree])
        splines = np.pad(splines - rising, [(0, 0), (0, 1)]) + np.pad(rising, [(0, 0), (1, 0)])
        knots = np.pad(knots, 1, mode="edge")
    return splines


def cross(
    controls: Sequence[Control], first: Floats, second: Floats
) -> tuple[Indices, list[Control]]:
    """Cross the categories as far as their cells mostly hold both groups, and add the others.

    `first` and `second` are each row's weight in the two groups. Returns each row's cell, and the
    controls that are to be added.
    """
    added = [control for control in controls if control.points is not None]
    categories = [control for control in controls if control.points is None]
    categories.sort(key=lambda control: -np.count_nonzero(np.bincount(control.codes)))
    cells = categories.pop(0).codes if categories else np.zeros(len(first), np.intp)
    rarer = min(first, second, key=np.sum)
    for control in categories:
        crossed = pd.factorize(cells * (control.codes.max() + 1) + control.codes)[0]
        before, after = (rarer @ mixed(codes, first, second) for codes in (cells, crossed))
        if 2 * after > before:
            cells = crossed
        else:
            added.append(control)
    return cells, added


def mixed(codes: Indices, first: Floats, second: Floats) -> Mask:
    """The rows whose code is found in both groups."""
    return ((np.bincount(codes, first) > 0) & (np.bincount(codes, second) > 0))[codes]
