"""Which rows of a table are one person: those that share an id, and copies of a row."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array, issparse
lazy from scipy.sparse.csgraph import connected_components

from fairens.fairness.groups import Indices, Mask

# More rows than this with the same features are a common pattern, unless all else agrees too.
MAX_CHANCE_COPIES = 5
# A pattern that holds more of the table than this must be learnt, whatever it is.
MAX_COPIES_SHARE = 0.01
# Different people with the same features differ in label or group more often than this allows.
MIN_AGREEMENT = 0.9
NEGLIGIBLE_SHARE = 0.005  # so few copies change no interval


class Units(NamedTuple):
    """Which rows belong together.

    Attributes
    ----------
    together : ndarray of int
        Rows with the same number belong on the same side of any split.
    people : ndarray of int, or None
        Rows with the same number count as one person in an interval. None if all differ.
    common : ndarray of bool
        The rows whose features many others have too, on either side of a split.
    """

    together: Indices
    people: Indices | None
    common: Mask

    def of(self, rows: Indices) -> Units:
        people = None if self.people is None else self.people[rows]
        return Units(pd.factorize(self.together[rows])[0], people, self.common[rows])


def find_units(X: Any, outcomes: Indices, ids: Any = None) -> Units:
    """Join the rows that share an id, and those that repeat another's features.

    `outcomes` numbers each row's label and group. A copy agrees in those too. Rows that only look
    alike are kept together all the same, which costs little, but still count as several people.
    """
    rows = np.arange(len(outcomes))
    patterns = pd.factorize(_hash_rows(X))[0]
    sizes = np.bincount(patterns)[patterns]
    first_rows = _first_rows(patterns)
    differing = outcomes != outcomes[first_rows]
    agreeing = np.bincount(patterns, differing)[patterns] == 0
    rare = (sizes > 1) & (sizes <= max(MAX_CHANCE_COPIES, MAX_COPIES_SHARE * len(rows)))
    alike = rare & (agreeing | (sizes <= MAX_CHANCE_COPIES))
    links = [np.where(alike, first_rows, rows)] if alike.any() else []
    repeated = rare.mean() > NEGLIGIBLE_SHARE and agreeing[rare].mean() >= MIN_AGREEMENT

    by_id = []
    if ids is not None:
        codes = pd.factorize(np.asarray(ids).reshape(len(rows)))[0]
        by_id = [_first_rows(np.where(codes < 0, len(rows) + rows, codes))]
    together = _join(links + by_id, rows)
    units = np.bincount(patterns, _first_rows(together) == rows)[patterns]
    people = together if repeated else _join(by_id, rows) if by_id else None
    return Units(together, people, units > MAX_CHANCE_COPIES)


def rarely_repeats(values: Any) -> bool:
    """Whether so few values repeat that they name rows, not kinds of row."""
    column = pd.Series(values)
    distinct = column.nunique()
    return distinct > 5 and distinct >= (0.5 if distinct > 100 else 0.9) * column.count()


def _hash_rows(X: Any) -> np.ndarray:
    if not isinstance(X, np.ndarray | pd.DataFrame) and issparse(X):  # spares an import
        X = X.copy()
        X.data = np.nan_to_num(X.data, nan=np.pi)  # any number that a cell is unlikely to hold
        return X @ np.random.default_rng(0).normal(size=X.shape[1])
    if isinstance(X, np.ndarray) and X.dtype == np.float64 and X.ndim == 2:
        halves = np.ascontiguousarray(X).view(np.uint32)
        factors = np.random.default_rng(0).integers(2**64, size=halves.shape[1], dtype=np.uint64)
        return np.einsum("ij,j->i", halves, factors)  # wraps around, as a hash should
    table = pd.DataFrame(X, copy=False)
    return pd.util.hash_pandas_object(table, index=False, categorize=False).to_numpy()


def _first_rows(codes: Indices) -> Indices:
    """For each row, the first with its code."""
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[codes]


def _join(links: list[Indices], rows: Indices) -> Indices:
    """Number the sets of rows that are linked, directly or through others."""
    if len(links) < 2:  # each row then points straight at the first of its set
        return (np.cumsum(links[0] == rows) - 1)[links[0]] if links else rows
    edges = np.tile(rows, len(links)), np.concatenate(links)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), (len(rows), len(rows)))
    return connected_components(graph, directed=False)[1].astype(np.intp)
