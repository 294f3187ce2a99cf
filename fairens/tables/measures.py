"""The columns that say how much a row counts, whose it is, and what it scored.

Blank numbers come back as NaN, for `complete_rows` to leave out.
"""

import numpy as np
import pandas as pd

from fairens.errors import InputError
from fairens.tables.table import Table


def read_scores(table: Table, column: str) -> pd.Series:
    """An existing model's scores."""
    name = table.find(column)
    return pd.Series(table.cells(name).numbers().values, table.frame.index, name=name)


def read_weights(table: Table, column: str) -> pd.Series:
    """Survey weights: none is negative, and some are above 0."""
    weights = read_scores(table, column)
    _refuse(weights, weights < 0, "is negative, so it cannot say how much a row counts")
    if not (weights > 0).any():
        raise InputError(f"column {weights.name!r} has no number above 0, so no row would count")
    return weights


def read_counts(table: Table, column: str) -> pd.Series:
    """How many people each row stands for."""
    counts = read_weights(table, column)
    _refuse(counts, counts % 1 > 0, "is not a whole number of people")
    return counts


def read_ids(table: Table, column: str) -> pd.Series:
    """Each row's person, numbered from 0. A row with a blank is a person of its own."""
    name = table.find(column)
    codes = table.cells(name).categories(blank_words=True).codes.astype(np.intp)
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    return pd.Series(pd.factorize(codes)[0], table.frame.index, name=name)


def _refuse(numbers: pd.Series, faulty: pd.Series, complaint: str) -> None:
    if faulty.any():
        line = faulty.idxmax()
        raise InputError(f"column {numbers.name!r}, line {line}: {numbers[line]:g} {complaint}")
