"""New rows as a model's matrix, with the same notices and refusals from Python and the command."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from fairens.datasets.encoding import BLANK, MISSING_WORDS, Encoder, Feature
from fairens.errors import InputError, listing
from fairens.tables.column import MAX_NUMBER, Column, band_names, counted, fold

if TYPE_CHECKING:
    import pandas as pd

    from fairens.fairness.groups import Floats
    from fairens.tables import Table

MAX_SHOWN = 5
MAX_PLAIN_RECORDS = 2_000  # beyond this, reading by column is quicker
_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(\.\d\d?)?", re.ASCII)  # the same under any decimal mark
_PLAIN_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d", re.ASCII)
_EPOCH = date(1970, 1, 1)


class ModelInput:
    """Reads new rows as the training table was read. It never changes, so threads may share it."""

    def __init__(self, columns: Sequence[Column], encoder: Encoder) -> None:
        self.columns, self.encoder = tuple(columns), encoder
        pairs = zip(self.columns, encoder.features, strict=True)
        self._shortcuts = [(column.name, _shortcut(column, feature)) for column, feature in pairs]

    def encode(self, data: Any) -> tuple[Floats, list[str]]:
        """The matrix and notices for a mapping, a list of them, a Series, a frame or a `Table`."""
        numbers, notices = self.numbers(data)
        return self.encoder.expand(numbers), notices

    def numbers(self, data: Any) -> tuple[Floats, list[str]]:
        """As `encode`, short of `Encoder.expand`: a row for each feature."""
        if isinstance(data, Mapping):
            data = [data]
        elif getattr(data, "ndim", None) == 1 and hasattr(data, "to_dict"):
            data = [data.to_dict()]
        if isinstance(data, list | tuple) and (numbers := self._plain_numbers(data)) is not None:
            return numbers, []

        from fairens.tables import Table

        batches = Batches(self)
        numbers = batches.numbers(data if isinstance(data, Table) else Table.from_frame(data))
        return numbers, batches.notices()

    def _plain_numbers(self, records: Sequence[Mapping[str, Any]]) -> Floats | None:
        """The records' numbers, unless a cell needs the table reader or calls for a notice."""
        if len(records) > MAX_PLAIN_RECORDS or any(each.by_position for each in self.columns):
            return None
        try:
            cells = [[read(each[name]) for each in records] for name, read in self._shortcuts]
        except (KeyError, TypeError, ValueError):
            return None
        numbers = np.array(cells, dtype=float)
        return None if np.isnan(numbers).all(axis=0).any() else numbers


class Batches:
    """Reads one table a batch at a time, and sums up the notices of all batches."""

    def __init__(self, reader: ModelInput) -> None:
        self._columns, self._encoder = reader.columns, reader.encoder
        self._assumed: dict[str, tuple[str | None, list[str]]] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], dict[Any, None]] = defaultdict(dict)

    def numbers(self, table: Table) -> Floats:
        from fairens.tables.features import read_columns

        if any(column.by_position for column in self._columns):
            table = table.numbered_from_one()
        readings = read_columns(table, self._columns)
        # What one batch showed about a column settles the next batch's doubtful values.
        self._columns = tuple(
            replace(column, convention=reading.convention)
            for column, reading in zip(self._columns, readings, strict=True)
        )
        rows = []
        for column, feature, reading in zip(
            self._columns, self._encoder.features, readings, strict=True
        ):
            self._check_assumptions(column, reading.notices)
            rows.append(feature.numbers(reading.values))
            self._check_values(column, feature, reading.values, rows[-1], table.from_pandas)
        numbers = np.array(rows)
        self._count("empty", "", table.frame.index[np.isnan(numbers).all(axis=0)])
        return numbers

    def notices(self) -> list[str]:
        notices = [notice for _, assumed in self._assumed.values() for notice in assumed]
        features = {feature.name: feature for feature in self._encoder.features}
        for (kind, name), count in self._counts.items():
            examples, rows = list(self._examples[kind, name]), counted(count, "row")
            shown = ", ".join(map(repr, examples[:MAX_SHOWN])) + ", ..." * (
                len(examples) > MAX_SHOWN
            )
            lines = f"line{'s' * (count > 1)} {shown}"
            if kind == "unseen":
                what = f"column {name!r} has a value that the model did not learn: {shown}"
            elif kind == "blank":
                what = (
                    f"column {name!r} is blank ({lines}). The model learned no blank there, "
                    f"and took it for {_stand_in(features[name])}"
                )
            elif kind == "doubtful":
                what = (
                    f"column {name!r} is missing ({lines}), and was taken for a blank. If pandas "
                    "read it from a word such as 'None' or 'NA', use keep_default_na=False"
                )
            else:
                what = f"every feature is blank ({lines}), so the decision rests on nothing"
            notices.append(f"In {rows}, {what}.")
        return notices

    def _check_assumptions(self, column: Column, notices: list[str]) -> None:
        if notices:
            self._assumed.setdefault(column.name, (column.convention, notices))
        convention, assumed = self._assumed.get(column.name, (None, []))
        if convention not in (None, column.convention):
            raise InputError(f"later rows contradict an assumption. {' '.join(assumed)}")

    def _check_values(
        self, column: Column, feature: Feature, values: pd.Series, numbers: Floats, pandas: bool
    ) -> None:
        categories, blanks = feature.categories, values.index[np.isnan(numbers)]
        if not feature.knows_blanks:
            self._count("blank", column.name, blanks)
        elif pandas and set(MISSING_WORDS) & set(categories or ()):
            self._count("doubtful", column.name, blanks)
        if categories is None or (unseen := values[numbers < 0]).empty:
            return
        if column.group:
            raise InputError(
                f"column {column.name!r}, line {unseen.index[0]}: the model treats each group in "
                f"its own way, and never saw {unseen.iloc[0]!r}; write one of "
                f"{listing(each for each in categories if each != BLANK)}"
            )
        self._count("unseen", column.name, unseen)

    def _count(self, kind: str, name: str, found: pd.Index | pd.Series) -> None:
        if len(found):
            self._counts[kind, name] += len(found)
            if len(examples := self._examples[kind, name]) <= MAX_SHOWN:
                examples |= dict.fromkeys(found.unique()[: MAX_SHOWN + 1].tolist())


def _stand_in(feature: Feature) -> str:
    if feature.categories:
        return repr(feature.categories[int(feature.fill)])
    return "the training rows' median"


def _shortcut(column: Column, feature: Feature) -> Callable[[Any], float]:
    """A reader for the cells that have just one reading and need no notice. It raises on others."""
    codes = {category: code for code, category in enumerate(feature.categories or ())}
    bands = band_names(column.bands) if column.bands else []
    quiet_blanks = feature.knows_blanks and not set(MISSING_WORDS) & set(codes)
    literal = column.unit != "%" and not any(re.search(r"\d", word) for word in column.blank)

    def read(cell: Any) -> float:
        kind = type(cell)
        if cell is None or (kind is float and cell != cell) or (kind is str and not cell):
            if quiet_blanks:
                return np.nan
        elif column.kind == "category" and not bands:
            if kind in (str, int, bool) and (key := fold(str(cell))):
                return codes[key]
        elif column.kind == "date":
            if literal and kind in (str, date) and _PLAIN_DATE.fullmatch(str(cell)):
                return (date.fromisoformat(str(cell)) - _EPOCH).days
        elif literal:
            number = float(cell) if kind is str and _PLAIN_NUMBER.fullmatch(cell) else cell
            if type(number) in (int, float, np.float64, np.int64) and abs(number) <= MAX_NUMBER:
                return codes[bands[bisect_right(column.bands, number)]] if bands else float(number)
        raise ValueError(cell)

    return read
