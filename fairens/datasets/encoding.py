"""From a table of numbers and categories to a matrix, by what the training rows show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairens.fairness.groups import Floats

# Rarer categories share the all-zero pattern, so a column of postcodes cannot exhaust memory.
MAX_INDICATORS = 50


@dataclass(frozen=True)
class Feature:
    """How one column becomes numbers. Plain data, so that it can be saved as it is."""

    name: str
    fill: float  # stands in for a blank: the median, or the commonest category's code
    categories: list[str] | None = None
    onehot: bool = False
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, column: pd.Series, onehot: bool, standardise: bool) -> Feature:
        name, categories = str(column.name), None
        if _is_number(column):
            fill = float(column.median()) if column.count() else 0.0
        else:
            counts = column.value_counts()
            ranked = sorted((-count, str(value)) for value, count in counts[counts > 0].items())
            commonest = [value for _, value in ranked[: MAX_INDICATORS if onehot else None]]
            categories = sorted(commonest)
            fill = float(categories.index(commonest[0])) if commonest else 0.0
            if onehot:
                return cls(name, fill, categories, onehot=True)
        unscaled = cls(name, fill, categories)
        if not standardise:
            return unscaled
        values = unscaled._numbers(column)
        spread = float(values.std()) if np.ptp(values) else 1.0
        return cls(name, fill, categories, centre=float(values.mean()), spread=spread or 1.0)

    @property
    def width(self) -> int:
        return len(self.categories or ()) if self.onehot else 1

    def transform(self, column: pd.Series) -> np.ndarray:
        values = self._numbers(column)[:, None]
        if self.onehot:
            return values == np.arange(self.width)
        return (values - self.centre) / self.spread

    def _numbers(self, column: pd.Series) -> Floats:
        if self.categories is None:
            return column.to_numpy(dtype=float, na_value=self.fill)
        places, values = pd.factorize(column)
        codes = pd.Index(self.categories).get_indexer(values.astype(str)).astype(float)
        if not self.onehot:  # an unseen category has no place on the scale, so it is a blank
            codes[codes < 0] = self.fill
        return np.append(codes, self.fill)[places]


@dataclass(frozen=True)
class Encoder:
    features: list[Feature]

    @classmethod
    def fit(cls, table: pd.DataFrame, *, onehot: bool, standardise: bool = True) -> Encoder:
        return cls([Feature.fit(column, onehot, standardise) for _, column in table.items()])

    @property
    def width(self) -> int:
        return sum(feature.width for feature in self.features)

    def transform(self, table: pd.DataFrame) -> Floats:
        """`table` has the training table's columns, in the same order."""
        pairs = zip(self.features, table.items(), strict=True)
        blocks = [feature.transform(column) for feature, (_, column) in pairs]
        return np.concatenate(blocks, axis=1, dtype=float)


def _is_number(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)
