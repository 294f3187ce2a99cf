"""Writing .xlsx: numbers as numbers where Excel holds them exactly, and all else as text."""

import math
import os
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import gettempdir
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from fairens.errors import InputError
from fairens.files import cannot_hold, draft_in
from fairens.tables.table import Table
from fairens.tables.values.cells import cell_text

MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767
MAX_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)  # Excel's calendar is wrong before it
_TIME_FORMATS = {date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


class _Exact(float):
    """XlsxWriter would print 16 digits, where a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(batches: Iterable[Table], header: list[str], path: Path, file: BinaryIO) -> None:
    # Rows wait on disk: beside the output if possible, as a container may have no other place.
    beside = path.parent if os.access(path.parent, os.W_OK) else Path(gettempdir())
    with ExitStack() as stack:
        folder = stack.enter_context(draft_in(beside))
        folder.mkdir(0o700)
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = Workbook(content := BytesIO(), settings)
        sheet, row = book.add_worksheet(), 0
        # After a failure XlsxWriter leaves this open, and it would fail again as Python exits.
        stack.enter_context(sheet.row_data_fh)
        style = cache(lambda pattern: pattern and book.add_format({"num_format": pattern}))
        for place, name in enumerate(header):
            sheet.write_string(0, place, name)
        for table in batches:
            if row + len(table) > MAX_ROWS:
                raise cannot_hold(path, f"an Excel sheet holds {MAX_ROWS:,} rows")
            columns = [_cells(table, name) for name in table.frame.columns]
            for line, *cells in zip(table.frame.index, *columns, strict=True):
                row += 1
                for place, (value, pattern) in enumerate(cells):
                    if type(value) is not str:
                        sheet.write(row, place, value, style(pattern))
                    elif len(value) <= MAX_CHARACTERS:
                        sheet.write_string(row, place, value)
                    else:
                        where = f"column {header[place]!r}, line {line}"
                        raise cannot_hold(
                            path, f"{where} is past Excel's {MAX_CHARACTERS:,} characters"
                        )
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    file.write(content.getbuffer())


def _cells(table: Table, name: str) -> list[tuple[Any, str | None]]:
    """Each cell's value and number format. A column keeps one type where it can."""
    column = table.frame[name]
    if column.dtype == "str" and table.separator and (numbers := _written_numbers(table, name)):
        return numbers
    if column.dtype.kind == "f" and column.dtype.itemsize < 8:
        column = pd.Series(column.to_numpy("float32", na_value=np.nan).astype(str).astype(float))
    values = column.astype(object).tolist()
    if (
        column.dtype.kind in "iu"
        and max(map(abs, column.dropna().tolist()), default=0) >= 10**MAX_DIGITS
    ):
        values = [value if pd.isna(value) else str(value) for value in values]
    return list(map(_cell, values))


def _written_numbers(table: Table, name: str) -> list[tuple[Any, str | None]] | None:
    """A text file's column of plain numbers, each formatted to look as it was written."""
    cells, texts = table.cells(name), table.frame[name].fillna("")
    try:
        numbers, mark, *_ = cells.numbers()
    except InputError:
        return None
    point, filled = mark or ".", ~np.isnan(numbers)
    plain = texts.str.fullmatch(rf"-?(0|[1-9]\d*)([{point}]\d+)?")
    digits = texts.str.replace(rf"^[-0{point}]*|[{point}]", "", regex=True).str.len()
    # A float that a program printed in full is held exactly, though Excel shows less of it.
    exact = np.array(digits <= MAX_DIGITS)
    exact[~exact] = [
        repr(number) == text.replace(",", ".") and not number.is_integer()
        for number, text in zip(numbers[~exact].tolist(), texts[~exact], strict=True)
    ]
    if not (plain & exact)[filled].all():
        return None
    decimals = texts.str.partition(point)[2].tolist()
    return [
        (_Exact(number), f"0.{'0' * len(tail)}" if tail.endswith("0") else None)
        if known
        else _cell(text)
        for number, text, tail, known in zip(numbers, texts.tolist(), decimals, filled, strict=True)
    ]


def _cell(value: Any) -> tuple[Any, str | None]:
    if isinstance(value, str):
        return str(value) or None, None
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None, None
    if isinstance(value, bool | np.bool_):
        return bool(value), None
    if isinstance(value, float) and math.isfinite(value):
        return _Exact(value), None
    if isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= MAX_DIGITS:
        return _Exact(value), None
    if isinstance(value, date | time | timedelta) and _holds_time(value):
        return value, _TIME_FORMATS.get(type(value), "yyyy-mm-dd hh:mm:ss")
    return cell_text(value), None


def _holds_time(value: Any) -> bool:
    """Excel knows no time zones, no early dates and nothing below a millisecond."""
    if isinstance(value, timedelta):
        return type(value) is timedelta and value >= timedelta() and not value.microseconds
    day = value.date() if isinstance(value, datetime) else value
    fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
    early = isinstance(day, date) and day < _FIRST_DAY
    return not (fine or early or getattr(value, "tzinfo", None))
