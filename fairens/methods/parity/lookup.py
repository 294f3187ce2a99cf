"""Reading the group from the features, where they state it outright."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from fairens.fairness.groups import Floats, Groups, Indices
from fairens.methods.parity.held_out import ByFolds, unfolded
from fairens.predictors.base import Predictor
from fairens.predictors.corrected import Lookup
from fairens.predictors.export import group_lookup

SAMPLE = 100  # rows that rule out most columns at once


@dataclass(frozen=True, eq=False)
class GroupLookup:
    """The values that some columns have in each group."""

    columns: Indices
    patterns: np.ndarray  # [group, column]
    names: tuple[str, ...]

    @classmethod
    def find(cls, X: Any, groups: Groups) -> GroupLookup | None:
        """Look for columns that are fixed within each group and together tell all groups apart."""
        if issparse(X):
            return None
        rows, columns = np.flatnonzero(groups.counted), np.arange(X.shape[1] if X.ndim > 1 else 1)
        examples = np.empty(groups.count, np.intp)
        examples[groups.codes[rows]] = rows
        patterns = _values(X, examples, columns)
        fixed = _equal(patterns, patterns).all(axis=0) & ~_equal(patterns, patterns[0]).all(axis=0)
        for some in (rows[:SAMPLE], rows):
            columns, patterns = columns[fixed], patterns[:, fixed]
            if not len(columns):
                return None
            fixed = _equal(_values(X, some, columns), patterns[groups.codes[some]]).all(axis=0)
        if not fixed.any() or pd.DataFrame(patterns[:, fixed]).duplicated().any():
            return None
        return cls(columns[fixed], patterns[:, fixed], groups.names)

    def among(self, names: tuple[str, ...]) -> GroupLookup:
        """The same for only these groups."""
        patterns = self.patterns[[self.names.index(name) for name in names]]
        return replace(self, patterns=patterns, names=names)

    def probabilities(self, X: Any) -> Floats:
        """One for a row's group. A row of no known group has none, and so is not corrected."""
        values = _values(X, slice(None), self.columns)
        return Lookup(np.arange(len(self.columns)), self.patterns).probabilities(values).T

    def by_folds(self, X: Any) -> ByFolds[Floats]:
        return unfolded(self.probabilities(X))

    def to_predictor(self, width: int) -> Predictor:
        return group_lookup(self.columns, self.patterns, width)


def _values(X: Any, rows: Any, columns: Indices) -> np.ndarray:
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return X[rows, columns] if isinstance(rows, slice) else X[np.ix_(rows, columns)]
    table = pd.DataFrame(X).iloc[rows, columns]
    return table.astype(object).to_numpy(na_value=np.nan)


def _equal(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(values == others, dtype=bool)
