"""Tables as files in which users' text stays text when a spreadsheet opens them."""

import gzip
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import ArrowException

from fairens.errors import InputError

MAX_SHEET_ROWS = 1_048_575

# Text that already starts with apostrophes is guarded too, so that the guard can be undone.
_FORMULA = r"'*(?:\s*[=+@-]|[\t\r])"
_SIGNED_NUMBER = r"\s*[+-][\d\s.,%$€£]*(?:\d[eE][+-]?\d+)?"


def _needs_guard(texts: pd.Series) -> pd.Series:
    distinct = texts.drop_duplicates()  # the patterns are slow, and most cells repeat
    risky = distinct.str.match(_FORMULA) & ~distinct.str.fullmatch(_SIGNED_NUMBER)
    return texts.isin(distinct[risky])


def _guard(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufmM":
        return column
    texts = column if column.dtype == "str" else column.map(str, na_action="ignore").astype("str")
    risky = _needs_guard(texts)
    return column.astype(object).mask(risky, "'" + texts) if risky.any() else column


def unguard(texts: pd.Series) -> pd.Series:
    """Undo `spreadsheet_safe` on a column of text."""
    quoted = texts.str.startswith("'")
    if not quoted.any():
        return texts
    return texts.mask(quoted & _needs_guard(texts.str[1:]), texts.str[1:])


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each cell or header that a spreadsheet would take for a formula."""
    safe = frame.set_axis(_guard(pd.Series(frame.columns)).tolist(), axis="columns")
    for place, (_, column) in enumerate(frame.items()):
        safe.isetitem(place, _guard(column))
    return safe


def table_bytes(frame: pd.DataFrame, path: Path) -> bytes:
    """The frame, without its index, in the format that the path's suffix names."""
    name = path.name.lower()
    if name.endswith(".xlsx"):
        return _workbook(frame)
    if name.endswith(".parquet"):
        kinds = {column: pd.api.types.infer_dtype(cells) for column, cells in frame.items()}
        mixed = [column for column, kind in kinds.items() if kind in ("mixed", "mixed-integer")]
        try:
            return frame.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)
        except (ArrowException, OverflowError) as error:
            raise InputError(f"cannot write {path}: {error}; write a .csv file instead") from error
    plain = name.removesuffix(".gz")
    if not plain.endswith((".csv", ".tsv")):
        raise InputError(
            f"cannot write {path}: end its name in .csv, .tsv, .csv.gz, .xlsx or .parquet"
        )
    separator = "\t" if plain.endswith(".tsv") else ","
    # With any other line end, a carriage return inside a cell is written without quotes.
    text = (
        spreadsheet_safe(frame).to_csv(index=False, sep=separator, lineterminator="\r\n").encode()
    )
    return text if plain == name else gzip.compress(text, compresslevel=6, mtime=0)


def _workbook(frame: pd.DataFrame) -> bytes:
    # Imported here, so that commands on other formats start sooner.
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(frame) > MAX_SHEET_ROWS:
        raise InputError(f"an Excel sheet holds {MAX_SHEET_ROWS:,} rows; write a .csv file instead")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        zoned = getattr(value, "tzinfo", None) is not None
        if (
            value is None
            or pd.api.types.is_number(value)
            or (isinstance(value, date) and not zoned)
        ):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", str(value)))
        text.data_type = "s"
        return text

    for row in (frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()):
        sheet.append([cell(value) for value in row])
    book.save(content := BytesIO())
    return content.getvalue()
