"""Opening a user's file, in the format that its suffix names. An unknown suffix means text."""

import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, pairwise
from pathlib import Path
from traceback import format_exception_only

import pandas as pd

from fairens.errors import InputError
from fairens.spelling import option
from fairens.tables.blanks import blank_notices, blanked_columns, columns_named, with_blanks
from fairens.tables.formats.arff import read_arff
from fairens.tables.formats.delimited import read_delimited
from fairens.tables.formats.labelled import read_labelled
from fairens.tables.formats.layout import blank_rows
from fairens.tables.formats.parquet import read_parquet
from fairens.tables.formats.sheets import read_sheet
from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import Table, Wanted

_FORMATS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls"], (read_sheet, "an Excel file")),
    ".ods": (read_sheet, "an OpenDocument sheet"),
    **dict.fromkeys([".parquet", ".pq"], (read_parquet, "a Parquet file")),
    ".dta": (read_labelled, "a Stata file"),
    **dict.fromkeys([".sav", ".zsav"], (read_labelled, "an SPSS file")),
    **dict.fromkeys([".sas7bdat", ".xpt"], (read_labelled, "a SAS file")),
    ".arff": (read_arff, "an ARFF file"),
}
_OTHER_FORMATS = (
    ".numbers",
    ".json",
    ".jsonl",
    ".zip",
    ".tar",
    ".pdf",
    ".rds",
    ".rdata",
)


def read_table(
    source: Path | pd.DataFrame,
    options: FileOptions | None = None,
    *,
    columns: Collection[str] | None = None,
    further: Callable[[pd.DataFrame], Collection[str]] | None = None,
) -> Table:
    """Read a whole file or a frame. With `columns`, the others need not be read.

    `further` is given the first rows of all columns, and names more to read.
    """
    options = options or FileOptions()
    if isinstance(source, Path):
        names = columns and [*columns, *columns_named(options.blank)]
        parts = list(_parts(Source(source), options, Wanted(names, further)))
        frame = pd.concat([part.frame for part in parts])
        notices = tuple(notice for part in parts for notice in part.notices)
        whole = cache(partial(read_table, source, options)) if columns else None
        table = replace(parts[0], frame=frame, notices=notices, whole=whole)
        table = _finished(table, options, whole=True)
    else:
        _refuse_layout("a frame", replace(options, no_header=False))
        table = _as_stated(Table.from_frame(source), options)
    return table.noting(blank_notices(blanked_columns(table)))


def read_batches(path: Path, options: FileOptions) -> Iterator[Table]:
    """Read a file part by part, so that memory does not grow with it. All have the same columns."""
    parts = chain(_parts(Source(path, streamed=True), options, Wanted()), [None])
    blanked: dict[tuple[str, str], None] = {}
    for at, (part, following) in enumerate(pairwise(parts)):
        assert part is not None
        table = _finished(part, options, whole=at == 0 and following is None)
        blanked |= dict.fromkeys(blanked_columns(table))
        yield table.noting(blank_notices(blanked)) if following is None else table


def _finished(table: Table, options: FileOptions, whole: bool) -> Table:
    table = _as_stated(table.named(), options)
    unnamed = [name for name, written in table.header.items() if whole and not written.strip()]
    empty = [name for name in unnamed if blank_rows(table.frame[[name]]).all()]
    return replace(table, frame=table.frame.drop(columns=empty), no_header=options.no_header)


def _as_stated(table: Table, options: FileOptions) -> Table:
    return with_blanks(replace(table, decimal=options.decimal), options.blank)


def _parts(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    kind, rows = "a .zip file", 0
    try:
        if source.suffix == ".zip":
            source, sheet = source.choose_member(options.sheet)
            options = replace(options, sheet=sheet)
        if source.suffix in _OTHER_FORMATS:
            raise InputError(f"cannot read {source}: save it as .csv, .xlsx or .parquet")
        read, kind = _FORMATS.get(source.suffix, (read_delimited, "a text table"))
        if options.sheet is not None and read is not read_sheet:
            raise InputError(f"{option('sheet')} is for spreadsheets, and {source} is not one")
        if read not in (read_sheet, read_delimited):
            _refuse_layout(source, options)
        parts = read(source, options, columns)
        while (part := _quietly_next(parts)) is not None:
            rows += len(part)
            yield part
    except InputError, MemoryError, ImportError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:  # the libraries meet damage with any error, even a Rust panic
        if cause := isinstance(error, OSError) and error.filename and error.strerror:
            raise InputError(f"cannot read {source}: {cause}") from error
        detail = " ".join(format_exception_only(error)[0].partition(": ")[2].split())[:200]
        raise InputError(
            f"cannot read {source}: it is damaged, locked or not {kind} ({detail})"
        ) from error
    if not rows:
        raise InputError(f"{source} has a header but no rows")


def _refuse_layout(source: object, options: FileOptions) -> None:
    if options.no_header or options.header_row:
        stated = option("no_header" if options.no_header else "header_row")
        raise InputError(f"{source} names its own columns; leave out {stated}")


def _quietly_next(parts: Iterator[Table]) -> Table | None:
    with warnings.catch_warnings(action="ignore"):
        return next(parts, None)
