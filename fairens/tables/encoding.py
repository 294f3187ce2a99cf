"""From a table of numbers and categories to a matrix, by what the training rows show.

A cell first becomes one number: its value, or its category's code. `Encoder.expand` then turns
those into the matrix. It needs only numpy, so a saved model answers without loading pandas.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy import pandas as pd

from fairens.fairness.groups import Floats, Indices, Mask

MAX_INDICATORS = 50  # for one column
MAX_TABLE_INDICATORS = 1_000
BLOCK_ROWS = 2_048  # expanded at once, which keeps them in cache
MIN_PEOPLE = 5  # a value or a rate that fewer have would single them out
RATE_STEP = 0.2  # in standard deviations of the label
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
    keeps_code: whether the code follows the rate, so that trees can still single a category out.
    raw: whether it is left as a model fitted in Python takes it, with NaN for a blank.
    levels: the numbers that such a model knows as categories.
    keeps_unseen: whether it has its own way with an unseen category, which is otherwise a blank.
    """

    name: str
    fill: float
    categories: list[str] | None = None
    onehot: bool = False
    centre: float = 0.0
    spread: float = 1.0
    marks_blank: bool = False
    rates: list[float] | None = None
    keeps_code: bool = False
    raw: bool = False
    levels: list[float] | None = None
    keeps_unseen: bool = False

    @classmethod
    def fit(
        cls,
        column: pd.Series,
        onehot: bool,
        limit: int,
        labels: Floats | None,
        shares: Floats,
        rare: Collection[str] = (),
    ) -> Feature:
        """More than `limit` categories become rates or, without labels, lose the rarer ones.

        The `rare` values are not learned, as if they were unseen.
        """
        name, blanks = str(column.name), len(column) - column.count()
        if _is_number(column):
            median = float(column.median()) if column.count() else 0.0
            return cls(name, median, marks_blank=bool(blanks))
        counts = {str(value): count for value, count in column.value_counts().items() if count}
        counts = {value: count for value, count in counts.items() if value not in rare}
        if blanks:
            counts[BLANK] = counts.get(BLANK, 0) + blanks
        ranked = sorted(counts, key=lambda value: (value != BLANK, -counts[value], value))
        by_rate = labels is not None and len(ranked) > limit
        categories = sorted(ranked[: limit if onehot and not by_rate else None])
        stand_ins = [word for word in (BLANK, *MISSING_WORDS) if word in categories] + ranked[:1]
        feature = cls(name, float(categories.index(stand_ins[0])) if ranked else 0.0, categories)
        if labels is None or not by_rate:
            return replace(feature, onehot=onehot)
        codes = np.nan_to_num(feature.numbers(column), nan=feature.fill).astype(np.intp)
        codes[codes == UNSEEN] = len(categories)
        rates = _shrunk_rates(codes, labels, shares, len(categories)).tolist()
        return replace(feature, rates=rates, keeps_code=not onehot)

    def standardised(self, column: pd.Series) -> Feature:
        if self.onehot:
            return self
        values = Encoder([self]).expand(self.numbers(column)[None])[:, 0]
        spread = float(values.std()) if np.ptp(values) else 1.0
        return replace(self, centre=float(values.mean()), spread=spread or 1.0)

    @property
    def width(self) -> int:
        return len(self.categories or ()) if self.onehot else 1 + self.marks_blank + self.keeps_code

    @property
    def knows_blanks(self) -> bool:
        return self.raw or self.marks_blank or BLANK in (self.categories or ())

    def unseen(self, numbers: Floats) -> Mask:
        """Which of what `numbers` gave are categories that it does not know."""
        if self.levels:
            return ~(np.isin(numbers, self.levels) | np.isnan(numbers))
        return (numbers == UNSEEN) & (self.categories is not None)

    def numbers(self, column: pd.Series) -> Floats:
        """Each cell's value or code: NaN for a blank, and `UNSEEN` for an unknown category."""
        if self.categories is None:
            return column.to_numpy(dtype=float, na_value=np.nan)
        positions, values = column.factorize()
        codes = {category: code for code, category in enumerate(self.categories)}
        return np.array([*(codes.get(str(value), UNSEEN) for value in values), np.nan])[positions]


class _Plan:
    """An encoder's features as arrays, so that one row costs as few steps as one column."""

    def __init__(self, features: list[Feature]) -> None:
        def each(name: str) -> Any:
            return np.array([getattr(feature, name) for feature in features])

        widths, onehot = each("width").astype(np.intp), each("onehot").astype(bool)
        self.starts, self.width = np.cumsum(widths) - widths, int(widths.sum())
        self.fill = np.where(each("raw"), np.nan, each("fill"))[:, None]
        self.onehot, self.scaled = np.flatnonzero(onehot & (widths > 0)), np.flatnonzero(~onehot)
        self.centre, self.spread = (each(name)[self.scaled, None] for name in ("centre", "spread"))
        self.marked = np.flatnonzero(each("marks_blank"))
        self.rates = {at: np.array(own.rates) for at, own in enumerate(features) if own.rates}
        # An unseen category has no place on a scale of codes, so there it is a blank.
        coded = [
            own.categories is not None and not (own.onehot or own.rates or own.keeps_unseen)
            for own in features
        ]
        self.closed = [at for at, own in enumerate(features) if own.levels and not own.keeps_unseen]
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
        ids: Any = None,
        private: Collection[str] = (),
    ) -> Encoder:
        """`labels` and `ids` are the training rows' own, and serve for many-valued categories.

        Of the `private` columns, no value is kept that fewer than `MIN_PEOPLE` people have.
        """
        limit = _indicator_limit(table, labels is not None) if onehot else MAX_INDICATORS
        labels = None if labels is None else np.asarray(labels, dtype=float)
        people = np.arange(len(table)) if ids is None else np.unique(ids, return_inverse=True)[1]
        features, shares = [], 1 / np.bincount(people)[people]  # a person counts once
        for name, column in table.items():
            rare = _rare(column, people) if name in private and not _is_number(column) else set()
            feature = Feature.fit(column, onehot, limit, labels, shares, rare)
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
            for at in plan.closed:
                filled[at, self.features[at].unseen(own[at])] = np.nan
            for at, rates in plan.rates.items():
                if self.features[at].keeps_code:
                    block[:, plan.starts[at] + 1] = filled[at] / len(rates)
                filled[at] = rates[filled[at].astype(np.intp)]
            block.T[plan.starts[plan.scaled]] = (filled[plan.scaled] - plan.centre) / plan.spread
            if len(plan.marked):
                block.T[plan.starts[plan.marked] + 1] = np.isnan(own[plan.marked])
            if len(plan.onehot):
                codes = filled[plan.onehot].astype(np.intp)
                positions = plan.starts[plan.onehot, None] + np.maximum(codes, 0)
                block[np.arange(len(block)), positions] = codes >= 0
        return matrix

    def transform(self, table: pd.DataFrame) -> Floats:
        return self.expand(self.numbers(table))


def _rare(column: pd.Series, people: Indices) -> set[str]:
    codes, values = column.factorize()
    if people.max() + 1 < len(people):
        codes = pd.unique(people * (len(values) + 1) + codes + 1) % (len(values) + 1) - 1
    holders = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    return set(map(str, values[holders < MIN_PEOPLE]))


def _indicator_limit(table: pd.DataFrame, by_rate: bool) -> int:
    """The most indicators for one column that keeps the whole table within its limit."""
    counts = np.array([column.nunique() for _, column in table.items() if not _is_number(column)])
    for limit in range(MAX_INDICATORS, 2, -1):
        if np.where(counts <= limit, counts, 0 if by_rate else limit).sum() <= MAX_TABLE_INDICATORS:
            return limit
    return 2


def _shrunk_rates(codes: Indices, labels: Floats, shares: Floats, count: int) -> Floats:
    """Each category's positive rate, drawn toward the overall rate, which comes last.

    Cross-fitting would give training rows other values than new rows, and a bound set on those
    is missed on these. So there is one rate for both, and a row's own label must barely show in
    it: rates shrink as far as chance explains their spread, and are then rounded.
    """
    overall = np.average(labels, weights=shares)
    sizes = np.bincount(codes, shares, count + 1)
    excess = np.bincount(codes, shares * (labels - overall), count + 1)
    large, variance = sizes > MIN_PEOPLE - 0.5, overall * (1 - overall)
    if not (variance and large.any()):
        return np.full(count + 1, overall)
    # Pearson's statistic, less what chance gives up to two standard deviations.
    beyond = (excess[large] ** 2 / sizes[large]).sum() / variance - large.sum()
    beyond -= 2 * np.sqrt(2 * large.sum())
    correlation = np.clip(beyond / (sizes[large] - 1).sum(), 0, 0.5)  # of two labels in a category
    shifts = large * excess * correlation / (1 + (sizes - 1) * correlation)
    step = RATE_STEP * np.sqrt(variance)
    return overall + step * np.round(shifts / step)


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"
