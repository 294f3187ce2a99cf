"""Opening users' files: delimited text, Excel and Parquet."""

import csv
import gzip
import re
import warnings
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from fairens.errors import InputError, listing, unknown
from fairens.fairness.groups import Indices
from fairens.tables.column import fold
from fairens.tables.layout import find_table
from fairens.tables.options import FileOptions
from fairens.tables.table import Table
from fairens.tables.writing import unguard
from fairens.text import decode

MAX_BYTES = 500_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000

_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".pdf")


def read_table(
    source: Path | pd.DataFrame,
    options: FileOptions | None = None,
    *,
    columns: Collection[str] | None = None,
    **stated: Any,
) -> Table:
    """Read a frame, or a file in the format that its suffix names; an unknown suffix means text.

    With `columns`, the others need not be read.
    """
    options = options or FileOptions(**stated)
    if isinstance(source, pd.DataFrame):
        return replace(Table.from_frame(source), decimal=options.decimal, blank=options.blank)
    path, sheet, decimal = source, options.sheet, options.decimal
    suffix = path.suffix.lower()
    workbook = suffix in (".xlsx", ".xlsm")
    if suffix in _OTHER_FORMATS:
        raise InputError(f"cannot read {path}: save it as .csv, .xlsx or .parquet")
    if sheet is not None and not workbook:
        raise InputError(f"--sheet is for Excel files, and {path} is not one")
    try:
        _check_limits(path, size=path.stat().st_size)
        if workbook:
            table = _read_workbook(path, sheet)
        else:
            table = _read_parquet(path) if suffix in (".parquet", ".pq") else _read_text(path)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error
    if not len(table):
        raise InputError(f"{path} has a header but no rows")
    return replace(table, decimal=decimal, blank=options.blank).named()


def _check_limits(path: Path, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    limits = [
        (size > MAX_BYTES, f"{MAX_BYTES / 1e6:,.0f} MB unpacked"),
        (columns > MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
        (rows * columns > MAX_CELLS, f"{MAX_CELLS:,} cells"),
    ]
    for exceeded, limit in limits:
        if exceeded:
            raise InputError(f"{path} is past the limit of {limit}; keep fewer rows or columns")


def _read_text(path: Path) -> Table:
    content = _as_utf8(path)
    separator = _separator(content[:65_536].decode(errors="ignore"))
    grid, widths = _grid(path, _records(path, content, separator))
    frame, notices = find_table(path, grid.apply(unguard), widths)
    return Table(frame, tuple(notices), separator=separator)


def _grid(path: Path, records: Iterator[tuple[int, list[str]]]) -> tuple[pd.DataFrame, Indices]:
    """The records padded to one width, and the width of each."""
    lines: list[int] = []
    batches, width = [], 0
    while batch := dict(islice(records, 500)):  # so that few Python strings are alive at once
        lines += batch
        width = max(width, *map(len, batch.values()))
        _check_limits(path, rows=len(lines), columns=width)
        batches.append(pa.array(list(batch.values()), pa.list_(pa.string())))
    rows = pa.chunked_array(batches, pa.list_(pa.string())).combine_chunks()
    batches.clear()
    starts, widths = np.asarray(rows.offsets)[:-1], np.diff(rows.offsets)
    columns = (rows.values.take(pa.array(starts + at, mask=widths <= at)) for at in range(width))
    grid = pd.DataFrame({at: cells.fill_null("").to_pandas() for at, cells in enumerate(columns)})
    return grid.set_axis(lines), widths


def _as_utf8(path: Path) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_limits(path, size=len(content))
    return decode(content, path).encode()


def _separator(opening: str) -> str:
    """Sniff only the first and the commonest line's punctuation: titles and quotes mislead."""
    lines = re.sub(r'"[^"]*"|[^",;\t|\r\n]+|"', "", opening).splitlines()
    marks = [line for line in lines if line] or [","]
    sample = [marks[0], *[mode(marks)] * 39]  # the sniffer wants nine lines in ten to agree
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ",", "|"]
    return sniffer.sniff("\n".join(sample), ",;\t|").delimiter


def _records(path: Path, content: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, with the line on which it starts."""
    text = TextIOWrapper(BytesIO(content), encoding="utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}; look for a stray quotation mark"
        ) from error


def _read_workbook(path: Path, wanted: str | None) -> Table:
    try:
        with ZipFile(path) as archive:
            _check_limits(path, size=sum(part.file_size for part in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            rows, notices = _sheet_rows(path, file, wanted)
    except InputError:
        raise
    except Exception as error:  # openpyxl meets a damaged file with errors of every type
        raise InputError(
            f"{path} is damaged, locked or not an Excel file; save it again as .xlsx"
        ) from error
    grid = pd.DataFrame(
        dict(enumerate(zip_longest(*rows.values()))), index=list(rows), dtype=object
    )
    frame, skipped = find_table(path, grid, np.full(len(grid), grid.shape[1]))
    return Table(frame, (*notices, *skipped))


def _sheet_rows(
    path: Path, file: BinaryIO, wanted: str | None
) -> tuple[dict[int, tuple], list[str]]:
    """The wanted sheet's rows by number, or those of the first visible sheet that has any."""
    from openpyxl import load_workbook  # here, so that commands on other formats start sooner

    sheets = load_workbook(file, read_only=True, data_only=True).worksheets
    titles = [sheet.title for sheet in sheets]
    if wanted is None:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    elif not (sheets := [sheet for sheet in sheets if fold(sheet.title) == fold(wanted)]):
        raise InputError(f"{path}: {unknown('sheet', wanted, titles)}")
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
        rows, width = {}, 0
        for line, cells in enumerate(sheet.values, start=1):
            width = max(width, len(cells))
            _check_limits(path, rows=line, columns=width)
            if cells.count(None) < len(cells):
                rows[line] = cells
        if rows:
            notice = f"Read sheet {sheet.title!r}; --sheet NAME chooses among {listing(titles)}."
            return rows, [notice] if len(sheets) > 1 else []
    return {}, []


def _read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    try:
        metadata = parquet.read_metadata(path)
        size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        _check_limits(path, size=size, rows=metadata.num_rows, columns=metadata.num_columns)
        # As dictionaries, repeated texts take no more room in memory than the file states.
        with parquet.ParquetFile(path, read_dictionary=range(metadata.num_columns)) as file:
            frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except InputError:
        raise
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"{path} is damaged or not a Parquet file") from error
    return Table.from_frame(frame.drop(columns="__index_level_0__", errors="ignore"))
