"""Deciding how each feature is read, and reading it that way in any later file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from fairens.errors import InputError, unknown
from fairens.fairness.groups import Floats
from fairens.tables.cells import Cells, is_identifier
from fairens.tables.spelling import DATE_ORDERS
from fairens.tables.table import Table, counted

TYPES = ("number", "category", "date", *DATE_ORDERS)
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index)\.?$|^id[\W_])|[a-z]I[Dd]$")


@dataclass(frozen=True)
class Column:
    """How one feature is read. Saved models store it, so it holds no training values.

    kind: "number", "category" or "date".
    convention: the decimal mark or the order of day and month, where training showed one.
    bands: where numbers are cut to make a category.
    distinct: how many values a category had in training.
    """

    name: str
    kind: str
    convention: str | None = None
    bands: tuple[float, ...] = ()
    distinct: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "bands", tuple(map(float, self.bands)))  # JSON gives a list

    def describe(self) -> str:
        if self.bands:
            return f"category ({len(self.bands) + 1} bands)"
        if self.kind == "category":
            return f"category ({counted(self.distinct, 'value')})"
        detail = {",": "decimal comma", ".": None}.get(self.convention or ".", self.convention)
        return f"{self.kind} ({detail})" if detail else self.kind


class _Unusable(Exception):
    """Why a column is no use as a feature."""


def infer_features(
    table: Table,
    *,
    exclude: Collection[str],
    types: Mapping[str, str] = {},
    bands: Mapping[str, Sequence[float]] = {},
) -> tuple[tuple[Column, ...], list[str]]:
    """How each column that is not excluded is read, and notices about those left out."""
    excluded = set(map(table.find, exclude))
    types, bands = table.by_column(types), table.by_column(bands)
    for stated in types.values():
        if stated not in TYPES:
            raise InputError(unknown("--type", stated, TYPES))
    columns, notices = [], []
    for name in (name for name in table.frame.columns if name not in excluded):
        try:
            columns.append(_infer(name, table.cells(name), types.get(name), bands.get(name)))
        except _Unusable as reason:
            notices.append(f"Column {name!r} was left out: {reason}.")
    dates = [column.name for column in columns if column.kind == "date"]
    notices += [
        f"Column {name!r} holds dates, which are used as days on a time line." for name in dates
    ]
    return tuple(columns), notices


def _infer(name: str, cells: Cells, stated: str | None, cuts: Sequence[float] | None) -> Column:
    if cells.empty.all():
        raise _Unusable("it is empty")
    if cuts is not None:
        reading = cells.numbers()
        cells.banded(reading.values, cuts)
        return Column(name, "category", reading.convention, tuple(cuts))

    kind = "date" if stated in DATE_ORDERS else stated or cells.kind
    if kind == "category":
        values = cells.categories()
        column = Column(name, kind, distinct=len(values.categories))
        names_rows = is_identifier(values)
    elif kind == "number":
        values, mark, _ = cells.numbers()
        column, names_rows = Column(name, kind, mark), _numbers_the_rows(cells.name, values)
    else:
        try:
            values, order, _ = cells.days(stated if stated in DATE_ORDERS else None)
        except InputError as error:
            raise error if stated else _Unusable(error) from None
        column, names_rows = Column(name, kind, order), False

    if names_rows and not stated:
        raise _Unusable(
            "few of its values repeat, as with an identifier, a row counter or free text "
            f"(--type {cells.option}={kind} keeps it)"
        )
    if pd.Series(values).nunique(dropna=kind != "category") < 2:
        raise _Unusable("its value never varies")
    return column


def _numbers_the_rows(name: str, values: Floats) -> bool:
    """Whole numbers that count the rows, or that hardly repeat and are named as an identifier."""
    numbers = pd.Index(values).dropna()
    if (numbers % 1 != 0).any() or not is_identifier(values):
        return False
    dense = numbers.is_unique and numbers.max() - numbers.min() < 1.25 * len(numbers)
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    # In a short table, ages can be dense by chance.
    return bool(_IDENTIFIER_NAME.search(name) or (dense and (in_order or len(numbers) > 100)))


def read_features(table: Table, columns: Sequence[Column]) -> tuple[pd.DataFrame, list[str]]:
    """The features as numbers and categories, with NaN for blanks, and notices about them."""
    features, notices = {}, []
    for column in columns:
        try:
            cells = table.cells(column.name)
        except InputError as error:
            raise InputError(f"the model needs column {column.name!r}: {error}") from None
        if column.kind == "category" and not column.bands:
            features[column.name] = cells.categories()
            continue
        read = cells.days if column.kind == "date" else cells.numbers
        values, _, assumed = read(column.convention)
        features[column.name] = cells.banded(values, column.bands) if column.bands else values
        notices += assumed
    frame = pd.DataFrame(features, index=table.frame.index)
    notices += [
        f"Column {name!r} has {counted(blanks, 'blank cell')}, filled in from the training rows."
        for name, blanks in frame.isna().sum().items()
        if blanks
    ]
    return frame, notices
