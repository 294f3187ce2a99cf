"""Deciding how each feature is read, and reading it that way in any later file."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from fairens.errors import InputError, Notice, counted, listing
from fairens.fairness.copies import rarely_repeats
from fairens.spelling import option
from fairens.tables.column import Column
from fairens.tables.identifiers import holds_codes, numbers_the_rows
from fairens.tables.names import is_place
from fairens.tables.options import DATE_ORDERS, ColumnOptions
from fairens.tables.table import SAMPLE_ROWS, Table
from fairens.tables.values.cells import CellError, blank_remedy
from fairens.tables.values.quantities import Parsed, Quantities


class _Unusable(Exception):
    """Why a column is no use as a feature."""

    def __init__(self, reason: str, advice: str = "") -> None:
        self.reason, self.advice = reason, advice and f"{advice}."


def infer_features(
    table: Table,
    *,
    exclude: Collection[str],
    types: Mapping[str, str] = {},
    bands: Mapping[str, Sequence[float]] = {},
    use: Collection[str] = (),
    dates: bool = True,
) -> tuple[tuple[Column, ...], list[str]]:
    """How each column that is not excluded is read, and notices about those left out.

    Without `dates`, a column of dates is left out unless `use` or `types` names it.
    """
    types, bands = table.by_column(types), table.by_column(bands)
    wanted, excluded = {*map(table.find, use), *types}, set(map(table.find, exclude))
    columns, notices, errors = [], list[str](), []
    for name in (name for name in table.frame.columns if name not in excluded):
        try:
            if name in table.extras and name not in wanted:
                raise _Unusable(table.extras[name])
            if not (dates or name in wanted or name in bands) and table.cells(name).kind == "date":
                why = "it holds dates, and new rows will lie beyond them"
                raise _Unusable(why, f"({option('use', name)} keeps it)")
            column, notice = _infer(
                table.cells(name), types.get(name), bands.get(name), name in wanted
            )
        except _Unusable as unused:
            notices.append(Notice(f"Column {name!r} was left out: {unused.reason}.", unused.advice))
        except CellError as error:
            errors.append(error)
        else:
            columns.append(
                replace(column, name=name, blank=table.blank_in(name), by_position=table.no_header)
            )
            notices += [Notice(f"Column {name!r} {notice.fact}", notice.advice)] if notice else []
    if errors:
        names = [error.column for error in errors]
        as_categories = option("types", dict.fromkeys(names, "category"))
        raise _refusal(table, errors, as_categories, option("drop", names))
    return tuple(columns), notices


def _infer(
    cells: Quantities, stated: str | None, cuts: Sequence[float] | None, wanted: bool
) -> tuple[Column, Notice | None]:
    if cuts is not None:
        kind = "number"
    else:
        kind = "date" if stated in DATE_ORDERS else stated or cells.kind
    column, notice, names_rows = Column("", kind), None, False
    if kind == "number":
        values, mark, _, unit = cells.numbers()
        # Plain fractions may be percentages from a spreadsheet, so a later 12% fits them.
        fractions = not unit and not (abs(values) > 1).any()
        column = replace(column, convention=mark, unit=None if fractions else unit)
        if cuts is not None:
            cells.banded(values, cuts)  # refuses cuts that do not rise
            return replace(column, kind="category", bands=tuple(cuts)), None
        if not stated and holds_codes(cells, values):
            kind = "category"
            as_number = option("types", {cells.name: "number"})
            notice = Notice(
                "holds codes, so it is read as categories.",
                f"; if it holds amounts, use {as_number}.",
            )
        else:
            names_rows = numbers_the_rows(cells.name, values)
    if kind == "category":
        values = cells.categories()
        column = Column("", kind, distinct=len(values.categories))
        # The commonest value may be a filler among free text, such as "-".
        filler = np.bincount(values.codes + 1, minlength=2)[1:].argmax()
        varied = rarely_repeats(values) or rarely_repeats(values[values.codes != filler])
        names_rows = varied and not (is_place(cells.name) and column.distinct < 0.8 * len(values))
    elif kind == "date":
        try:
            values, order, _, _ = cells.days(stated if stated in DATE_ORDERS else None)
        except CellError as error:
            raise error if wanted else _Unusable(error.fault, error.advice) from None
        column = replace(column, convention=order)
        notice = Notice("holds dates, which are used as days on a time line.")

    if pd.isna(values).all():
        raise _Unusable("it is empty")
    if names_rows and not wanted:
        raise _Unusable(
            "few of its values repeat, as with an identifier, a row counter or free text",
            f"({option('use', cells.name)} keeps it)",
        )
    if all(pd.Series(part).nunique(dropna=False) < 2 for part in (values[:SAMPLE_ROWS], values)):
        raise _Unusable("its value never varies")
    return column, notice


def read_columns(table: Table, columns: Sequence[Column]) -> list[Parsed]:
    """Each column as a Series of numbers or categories, with NaN for blanks."""
    readings, errors = [], []
    for column in columns:
        try:
            reading = _read(cells := table.cells(column.name, column.blank), column)
            _check_mark(table, cells, reading)
        except CellError as error:
            errors.append(error)
        except InputError as error:
            errors.append(CellError(f"the model needs column {column.name!r}: {error}"))
        else:
            values = pd.Series(reading.values, table.frame.index, name=column.name, copy=False)
            readings.append(reading._replace(values=values))
    if errors:
        raise _refusal(table, errors)
    return readings


def assumed_of_numbers(table: Table, options: ColumnOptions) -> list[str]:
    """What was assumed to read the numbers that have a role, as it would be told of a feature."""
    notices = []
    for cells in map(table.cells, options.numeric_columns):
        try:
            reading = cells.numbers()
        except CellError:
            continue  # whatever reads the column refuses it, or leaves it out
        _check_mark(table, cells, reading)
        notices += reading.notices
    return notices


def _check_mark(table: Table, cells: Quantities, reading: Parsed) -> None:
    """A decimal mark that was only assumed must agree with the file's other columns."""
    if not reading.notices or (mark := reading.convention) not in (".", ","):
        return
    with suppress(InputError):  # a fault in a column that nobody asked for stops nothing
        table = table.whole() if table.whole else table
    for name in (name for name in table.frame.columns if name not in table.faults):
        if table.cells(name).shown_mark not in (None, mark):
            cells.refuse_assuming(mark, name)


def _read(cells: Quantities, column: Column) -> Parsed:
    if column.kind == "date":
        return cells.days(column.convention)
    if column.kind == "category" and not column.bands:
        return Parsed(cells.categories(), None, [])
    reading = cells.numbers(column.convention, column.unit)
    if column.bands:
        return reading._replace(values=cells.banded(reading.values, column.bands))
    return reading


def read_features(table: Table, columns: Sequence[Column]) -> tuple[pd.DataFrame, list[str]]:
    """The training features as numbers and categories, and notices about them."""
    readings = read_columns(table, columns)
    frame = pd.DataFrame(
        {reading.values.name: reading.values for reading in readings}, table.frame.index, copy=False
    )
    notices = [notice for reading in readings for notice in reading.notices]
    notices += [
        f"Column {reading.values.name!r} has {counted(blanks, 'blank cell')}; "
        "a blank counts as a value of its own."
        for reading in readings
        if (blanks := int(np.sum(reading.values.isna())))
    ]
    return frame, notices


def _refusal(table: Table, errors: Sequence[CellError], *remedies: str) -> InputError:
    """One error for all the troubled columns, with the options that settle them."""
    told = (error.fault if error.words else error for error in errors)
    faults = listing(told, 20, quoted=False, separator="; ")
    if as_blanks := blank_remedy(errors, table.takes_options):
        remedies = (as_blanks, *remedies)
    advice = f". Correct the cells, or use {', or '.join(remedies)}" if remedies else ""
    return InputError(faults + advice)
