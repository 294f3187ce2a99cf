"""From a table of numbers and categories to a matrix, by what the training rows show.

A cell first becomes one number: its value, or its category's code. `Encoder.expand` then turns
those into the matrix. It needs only numpy, so a saved model answers without loading pandas.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

    from fairens.fairness.groups import Floats, Indices

MAX_INDICATORS = 50  # for one column
MAX_TABLE_INDICATORS = 1_000
BLOCK_ROWS = 2_048  # expanded at once, which keeps them in cache
FOLDS = 5
PRIOR_ROWS = 10  # a category with this many rows gets half of its own rate
BLANK = ""  # the category of blank cells
UNSEEN = -1.0
# pandas reads these words as missing, so a frame may hold a blank where its file held one of them.
MISSING_WORDS = ("none", "na", "n/a", "null", "nan", "#n/a", "<na>")


@dataclass(frozen=True)
class Feature:
    """How one column becomes numbers. Plain data, so that it can be saved as it is.

    fill: stands in for a blank: the median, or a category's code.
    categories: None for a column of numbers. They include "" if training had blanks.
    onehot: whether each category has an indicator, in place of one column of codes.
    marks_blank: whether a second column says where a number is blank.
    rates: in place of codes, each category's positive rate, and last that of an unseen one.
    """

    name: str
    fill: float
    categories: list[str] | None = None
    onehot: bool = False
    centre: float = 0.0
    spread: float = 1.0
    marks_blank: bool = False
    rates: list[float] | None = None

    @classmethod
    def fit(cls, column: pd.Series, onehot: bool, limit: int, labels: Floats | None) -> Feature:
        """More than `limit` categories become rates or, without labels, lose the rarer ones."""
        name, blanks = str(column.name), len(column) - column.count()
        if _is_number(column):
            median = float(column.median()) if column.count() else 0.0
            return cls(name, median, marks_blank=bool(blanks))
        counts = {str(value): count for value, count in column.value_counts().items() if count}
        if blanks:
            counts[BLANK] = counts.get(BLANK, 0) + blanks
        ranked = sorted(counts, key=lambda value: (value != BLANK, -counts[value], value))
        by_rate = labels is not None and len(ranked) > limit
        categories = sorted(ranked[: limit if onehot and not by_rate else None])
        stand_ins = [word for word in (BLANK, *MISSING_WORDS) if word in categories] + ranked[:1]
        feature = cls(name, float(categories.index(stand_ins[0])) if ranked else 0.0, categories)
        if labels is None or not by_rate:
            return replace(feature, onehot=onehot)
        codes = feature.codes(feature.numbers(column))
        return replace(feature, rates=_shrunk_rates(codes, labels, len(categories)).tolist())

    def standardised(self, column: pd.Series) -> Feature:
        if self.onehot:
            return self
        values = Encoder([self]).expand(self.numbers(column)[None])[:, 0]
        spread = float(values.std()) if np.ptp(values) else 1.0
        return replace(self, centre=float(values.mean()), spread=spread or 1.0)

    @property
    def width(self) -> int:
        return len(self.categories or ()) if self.onehot else 1 + self.marks_blank

    @property
    def knows_blanks(self) -> bool:
        return self.marks_blank or BLANK in (self.categories or ())

    def numbers(self, column: pd.Series) -> Floats:
        """Each cell's value or code: NaN for a blank, and `UNSEEN` for an unknown category."""
        if self.categories is None:
            return column.to_numpy(dtype=float, na_value=np.nan)
        places, values = column.factorize()
        codes = {category: code for code, category in enumerate(self.categories)}
        return np.array([*(codes.get(str(value), UNSEEN) for value in values), np.nan])[places]

    def codes(self, numbers: Floats) -> Indices:
        return np.where(np.isnan(numbers), self.fill, numbers).astype(np.intp)


class _Plan:
    """An encoder's features as arrays, so that one row costs as few steps as one column."""

    def __init__(self, features: list[Feature]) -> None:
        def each(name: str) -> Any:
            return np.array([getattr(feature, name) for feature in features])

        widths, onehot = each("width").astype(np.intp), each("onehot").astype(bool)
        self.starts, self.width = np.cumsum(widths) - widths, int(widths.sum())
        self.fill = each("fill")[:, None]
        self.onehot, self.scaled = np.flatnonzero(onehot & (widths > 0)), np.flatnonzero(~onehot)
        self.centre, self.spread = (each(name)[self.scaled, None] for name in ("centre", "spread"))
        self.marked = np.flatnonzero(each("marks_blank"))
        self.rates = {at: np.array(own.rates) for at, own in enumerate(features) if own.rates}
        # An unseen category has no place on a scale of codes, so there it is a blank.
        coded = [own.categories is not None and not (own.onehot or own.rates) for own in features]
        self.lowest = np.where(coded, 0, -np.inf)[:, None]


@dataclass(frozen=True)
class Encoder:
    features: list[Feature]

    @classmethod
    def fit(
        cls,
        table: pd.DataFrame,
        *,
        onehot: bool,
        standardise: bool = True,
        unscaled: Collection[str] = (),
        labels: Any = None,
    ) -> Encoder:
        """With `labels`, train on `transform_training`, so that no row sees its own label."""
        limit = _indicator_limit(table, labels is not None) if onehot else MAX_INDICATORS
        labels = None if labels is None else np.asarray(labels, dtype=float)
        features = []
        for name, column in table.items():
            feature = Feature.fit(column, onehot, limit, labels)
            scaled = standardise and name not in unscaled
            features.append(feature.standardised(column) if scaled else feature)
        return cls(features)

    @cached_property
    def _plan(self) -> _Plan:
        return _Plan(self.features)

    @property
    def width(self) -> int:
        return self._plan.width

    def position(self, name: str) -> int:
        """The first column of the matrix that a feature fills."""
        return int(self._plan.starts[[feature.name for feature in self.features].index(name)])

    def numbers(self, table: pd.DataFrame) -> Floats:
        """A row of numbers for each feature. `table` has the training table's columns, in order."""
        pairs = zip(self.features, table.items(), strict=True)
        return np.array([feature.numbers(column) for feature, (_, column) in pairs])

    def expand(self, numbers: Floats) -> Floats:
        """The matrix for what `numbers` gave."""
        plan = self._plan
        matrix = np.zeros((numbers.shape[1], plan.width))
        for start in range(0, len(matrix), BLOCK_ROWS):
            own, block = numbers[:, start : start + BLOCK_ROWS], matrix[start : start + BLOCK_ROWS]
            filled = np.where(own >= plan.lowest, own, plan.fill)  # false for NaN too
            for at, rates in plan.rates.items():
                filled[at] = rates[filled[at].astype(np.intp)]
            block.T[plan.starts[plan.scaled]] = (filled[plan.scaled] - plan.centre) / plan.spread
            if len(plan.marked):
                block.T[plan.starts[plan.marked] + 1] = np.isnan(own[plan.marked])
            if len(plan.onehot):
                codes = filled[plan.onehot].astype(np.intp)
                places = plan.starts[plan.onehot, None] + np.maximum(codes, 0)
                block[np.arange(len(block)), places] = codes >= 0
        return matrix

    def transform(self, table: pd.DataFrame) -> Floats:
        return self.expand(self.numbers(table))

    def transform_training(self, table: pd.DataFrame, labels: Any, ids: Any = None) -> Floats:
        """The training rows' matrix, in which a row's rates come from other people's labels."""
        numbers, labels = self.numbers(table), np.asarray(labels, dtype=float)
        matrix = self.expand(numbers)
        people = np.arange(len(table)) if ids is None else np.unique(ids, return_inverse=True)[1]
        folds = np.random.default_rng(0).permutation(len(table))[people] % FOLDS
        for feature, own in zip(self.features, numbers, strict=True):
            if feature.rates is None or not np.ptp(folds):
                continue
            codes, place = feature.codes(own), self.position(feature.name)
            for inside in (folds == fold for fold in range(FOLDS)):
                rates = _shrunk_rates(codes[~inside], labels[~inside], len(feature.rates) - 1)
                # On one mean, or the column would tell a model the fold, and so its labels' mean.
                rates += feature.rates[-1] - rates[-1]
                matrix[inside, place] = (rates[codes[inside]] - feature.centre) / feature.spread
        return matrix


def _indicator_limit(table: pd.DataFrame, by_rate: bool) -> int:
    """The most indicators for one column that keeps the whole table within its limit."""
    counts = np.array([column.nunique() for _, column in table.items() if not _is_number(column)])
    for limit in range(MAX_INDICATORS, 2, -1):
        if np.where(counts <= limit, counts, 0 if by_rate else limit).sum() <= MAX_TABLE_INDICATORS:
            return limit
    return 2


def _shrunk_rates(codes: Any, labels: Floats, count: int) -> Floats:
    """Each category's positive rate, drawn toward the overall rate, which comes last."""
    sizes, overall = np.bincount(codes, minlength=count + 1), labels.mean()
    return (np.bincount(codes, labels, count + 1) + PRIOR_ROWS * overall) / (sizes + PRIOR_ROWS)


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"
