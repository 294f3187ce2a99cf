"""New rows as a model's matrix, with the same notices and refusals from Python and the command."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
lazy import pandas as pd

from fairens.errors import InputError, counted, listing
from fairens.fairness.groups import Floats, Indices
from fairens.serving.unusual import Ranges, shifted_columns
from fairens.tables.column import MAX_NUMBER, Column, band_names, fold, plain_number
from fairens.tables.encoding import BLANK, MISSING_WORDS, UNSEEN, Encoder, Feature
lazy from fairens.tables.features import read_columns
lazy from fairens.tables.table import Table

MAX_SHOWN = 5
TRUTH_VALUES = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}
MAX_PLAIN_RECORDS = 2_000  # beyond this, reading by column is quicker


class ModelInput:
    """Reads new rows as the training table was read. It never changes, so threads may share it."""

    def __init__(self, columns: Sequence[Column], encoder: Encoder) -> None:
        self.columns, self.encoder = tuple(columns), encoder
        self.ranges = Ranges(self.columns)
        pairs = zip(self.columns, encoder.features, strict=True)
        self._shortcuts = [
            (column.name, plain_reader(column, feature)) for column, feature in pairs
        ]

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
        elif isinstance(data, np.ndarray) and data.ndim == 2 and self.columns[0].by_position:
            data = pd.DataFrame(data)
        batches = Batches(self)
        if isinstance(data, list | tuple) and (numbers := self._plain_numbers(data)) is not None:
            batches.check(
                numbers,
                np.arange(2, len(data) + 2),
                lambda at, rows: [fold(str(data[row][self.columns[at].name])) for row in rows],
            )
        else:
            if not isinstance(data, Table):
                data = replace(Table.from_frame(data), takes_options=False)
            numbers = batches.numbers(data)
        return numbers, batches.notices()

    def _plain_numbers(self, records: Sequence[Mapping[str, Any]]) -> Floats | None:
        """The records' numbers, unless a cell needs the table reader."""
        if len(records) > MAX_PLAIN_RECORDS or any(column.by_position for column in self.columns):
            return None
        try:
            cells = [[read(record[name]) for record in records] for name, read in self._shortcuts]
        except KeyError, TypeError, ValueError:
            return None
        return np.array(cells, dtype=float)


class Batches:
    """Reads one table a batch at a time, and sums up the notices of all batches."""

    def __init__(self, reader: ModelInput) -> None:
        self._columns, self._encoder = reader.columns, reader.encoder
        self._ranges, self._tally = reader.ranges, np.zeros((3, len(reader.columns)))
        self._numbered = [at for at, own in enumerate(reader.encoder.features) if own.levels]
        self._assumed: dict[str, tuple[str | None, list[str]]] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], dict[Any, None]] = defaultdict(dict)

    def numbers(self, table: Table) -> Floats:
        if any(column.by_position for column in self._columns):
            table = table.numbered_from_one()
        table = _as_in_python(table, self._encoder)
        readings = read_columns(_as_learned(table, self._encoder), self._columns)
        # What one batch showed about a column settles the next batch's doubtful values.
        self._columns = tuple(
            replace(column, convention=reading.convention)
            for column, reading in zip(self._columns, readings, strict=True)
        )
        rows, lines = [], table.frame.index.to_numpy()
        for column, feature, reading in zip(
            self._columns, self._encoder.features, readings, strict=True
        ):
            self._check_assumptions(column, reading.notices)
            rows.append(feature.numbers(reading.values))
            known = set(feature.categories or ()) if table.from_pandas else set()
            if BLANK in known and known & set(MISSING_WORDS):
                missing = table.frame[table.find(column.name)].isna().to_numpy()
                self._count("doubtful", column.name, lines[missing].tolist())
        numbers = np.array(rows)
        self.check(numbers, lines, lambda at, rows: readings[at].values.iloc[rows].tolist())
        return numbers

    def check(
        self, numbers: Floats, lines: Indices, categories: Callable[[int, Indices], list[str]]
    ) -> None:
        """Count the odd values. `categories` gives a column's, in certain rows."""
        self._tally += self._ranges.tally(numbers)
        far = self._ranges.far_outside(numbers)
        for at in np.flatnonzero(far.any(axis=1)).tolist():
            self._count("far", self._columns[at].name, lines[far[at]].tolist())
        blank, unseen = np.isnan(numbers), numbers == UNSEEN
        for at in self._numbered:
            unseen[at] = self._encoder.features[at].unseen(numbers[at])
        for at in np.flatnonzero((blank | unseen).any(axis=1)).tolist():
            column, feature = self._columns[at], self._encoder.features[at]
            if column.required and blank[at].any():
                need = "takes no blank here" if feature.raw else "decides by this score"
                raise InputError(
                    f"column {column.name!r}, line {lines[blank[at]][0]}: the model {need}, and "
                    "it is blank; fill it in, or decide such rows another way"
                )
            if not feature.knows_blanks:
                self._count("blank", column.name, lines[blank[at]].tolist())
            known = feature.categories or list(map(plain_number, feature.levels or ()))
            if not known or not len(rows := np.flatnonzero(unseen[at])):
                continue
            if feature.levels:
                values = list(map(plain_number, numbers[at, rows]))
            else:
                values = categories(at, rows)
            if column.group or (column.required and not feature.keeps_unseen):
                need = "decides by group" if column.group else "takes no new category"
                raise InputError(
                    f"column {column.name!r}, line {lines[rows[0]]}: the model {need}, "
                    f"and never saw {values[0]!r}; write one of "
                    f"{listing(category for category in known if category != BLANK)}"
                )
            self._count("unseen", column.name, values)
        self._count("empty", "", lines[blank.all(axis=0)].tolist())

    def notices(self) -> list[str]:
        notices = [notice for _, assumed in self._assumed.values() for notice in assumed]
        for (kind, name), count in self._counts.items():
            examples, rows = list(self._examples[kind, name]), counted(count, "row")
            shown = ", ".join(map(repr, examples[:MAX_SHOWN]))
            if len(examples) > MAX_SHOWN:
                shown += ", ..."
            lines = f"lines {shown}" if count > 1 else f"line {shown}"
            if kind == "unseen":
                what = f"column {name!r} has a value that the model did not learn: {shown}"
            elif kind == "blank":
                feature = next(x for x in self._encoder.features if x.name == name)
                what = (
                    f"column {name!r} is blank ({lines}). The model learned no blank there, "
                    f"and took it for {_stand_in(feature)}"
                )
            elif kind == "far":
                low, *_, high = next(x.extent for x in self._columns if x.name == name)
                what = (
                    f"column {name!r} lies far outside the training rows' range of {low:,g} to "
                    f"{high:,g} ({lines})"
                )
            elif kind == "doubtful":
                what = (
                    f"column {name!r} is missing ({lines}), and was taken for a blank. If pandas "
                    "read it from a word such as 'None' or 'NA', use keep_default_na=False"
                )
            else:
                what = f"every feature is blank ({lines}), so the decision rests on nothing"
            notices.append(f"In {rows}, {what}.")
        return [*notices, *shifted_columns(self._columns, self._tally)]

    def _check_assumptions(self, column: Column, notices: list[str]) -> None:
        if notices:
            self._assumed.setdefault(column.name, (column.convention, notices))
        convention, assumed = self._assumed.get(column.name, (None, []))
        if convention not in (None, column.convention):
            raise InputError(f"later rows contradict an assumption. {' '.join(assumed)}")

    def _count(self, kind: str, name: str, cases: list[Any]) -> None:
        if cases:
            self._counts[kind, name] += len(cases)
            if len(examples := self._examples[kind, name]) <= MAX_SHOWN:
                examples |= dict.fromkeys(cases)


def _as_learned(table: Table, encoder: Encoder) -> Table:
    """Earlier releases learned binary strings as Python prints them, such as b'care'."""
    for feature in encoder.features:
        if feature.categories and feature.categories[-1].startswith("b'"):
            name = table.find(feature.name)
            printed = table.frame[name].astype(object).map(str, na_action="ignore")
            table = replace(table, frame=table.frame.assign(**{name: printed}))
    return table


def _as_in_python(table: Table, encoder: Encoder) -> Table:
    """For a model fitted there: truth values count as 1 and 0, and 32-bit numbers keep each bit."""
    if not any(feature.raw for feature in encoder.features):
        return table
    frame, changed = table.frame, {}
    spelled = {underscored(name): name for name in frame.columns}
    for feature in encoder.features:
        if (name := feature.name if feature.name in frame else spelled.get(feature.name)) is None:
            continue
        cells = frame[name]
        if not feature.categories and cells.dtype.kind in "bf" and cells.dtype != float:
            changed[feature.name] = cells.to_numpy(float, na_value=np.nan)
        elif not feature.categories and cells.dtype.kind == "O":
            texts = cells.astype("str")
            if texts.isin(TRUTH_VALUES).any():
                changed[feature.name] = texts.replace(TRUTH_VALUES)
        if name != feature.name:
            changed.setdefault(feature.name, cells)
    return replace(table, frame=frame.assign(**changed)) if changed else table


def underscored(name: str) -> str:
    """A column's name as LightGBM keeps it."""
    return name.replace(" ", "_")


def _stand_in(feature: Feature) -> str:
    if feature.categories:
        return repr(feature.categories[int(feature.fill)])
    return "the training rows' median"


_NUMBER = re.compile(r"-?\d{1,15}(\.\d\d?)?", re.ASCII)  # the same under any decimal mark
_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d", re.ASCII)
_EPOCH = date(1970, 1, 1)


def plain_reader(column: Column, feature: Feature) -> Callable[[Any], float]:
    """A function from a cell to what `Feature.numbers` would give. It raises on any other cell."""
    codes = {category: code for code, category in enumerate(feature.categories or ())}
    bands = band_names(column.bands) if column.bands else []
    literal = column.unit != "%" and not any(re.search(r"\d", fold(word)) for word in column.blank)

    def read(cell: Any) -> float:
        kind = type(cell)
        if cell is None or (kind is float and cell != cell) or (kind is str and not cell):
            return np.nan
        if column.kind == "category" and not bands:
            if kind in (str, int, bool) and (key := fold(str(cell))):
                word = key[0].isalpha() and not column.blank  # so it has no other spelling
                return codes.get(key, UNSEEN) if word else codes[key]
        elif column.kind == "date":
            if literal and kind in (str, date) and _DATE.fullmatch(str(cell)):
                return (date.fromisoformat(str(cell)) - _EPOCH).days
        elif literal:
            number = float(cell) if kind is str and _NUMBER.fullmatch(cell) else cell
            if feature.raw and kind in (bool, np.bool_, np.float32):
                number = float(cell)
            if type(number) in (int, float, np.float64, np.int64) and abs(number) <= MAX_NUMBER:
                return codes[bands[bisect_right(column.bands, number)]] if bands else float(number)
        raise ValueError(cell)

    return read
