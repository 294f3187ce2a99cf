"""Writing a table batch by batch. Each cell is kept as it is, or the format is refused."""

import gzip
import json
from collections import Counter
from collections.abc import Iterable
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import parquet

from fairens.errors import InputError
from fairens.files import cannot_hold
from fairens.tables.formats.formulas import guard
from fairens.tables.table import Table
from fairens.tables.values.cells import cell_text
lazy from fairens.tables.formats.workbook import write_workbook

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")


def table_bytes(frame: pd.DataFrame, path: Path) -> bytes:
    """The frame, without its index, in the format that the path's suffix names."""
    table = Table(frame.set_axis(pd.RangeIndex(2, len(frame) + 2))).named()
    write_tables([table], path, content := BytesIO())
    return content.getvalue()


def check_suffix(path: Path) -> None:
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(
            f"cannot write {path}: end its name in .csv, .tsv, .csv.gz, .xlsx or .parquet"
        )


def write_tables(batches: Iterable[Table], path: Path, file: BinaryIO) -> None:
    """Write the batches as one table into `file`, in the format that the path's suffix names."""
    check_suffix(path)
    name, batches = path.name.lower(), iter(batches)
    first = next(batches)
    header = [first.header.get(name, name) for name in first.frame.columns]
    batches = chain([first], batches)
    if name.endswith(".xlsx"):
        write_workbook(batches, header, path, file)
    elif name.endswith(".parquet"):
        if twins := [title for title, times in Counter(header).items() if title and times > 1]:
            raise cannot_hold(path, f"Parquet cannot hold two columns named {twins[0]!r}")
        _write_parquet(batches, path, file)
    elif name.endswith(".gz"):
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
            _write_text(batches, header, "\t" if name.endswith(".tsv.gz") else ",", packed)
    else:
        _write_text(batches, header, "\t" if name.endswith(".tsv") else ",", file)


def _write_text(batches: Iterable[Table], header: list[str], separator: str, file: Any) -> None:
    """pyarrow's own writer quotes every text, which makes numbers text to some programs."""
    names = _fields(pd.Series(header, dtype="str"), separator)
    file.write(f"{separator.join(names.to_pylist())}\r\n".encode())
    for table in filter(len, batches):
        fields = [_fields(column, separator) for _, column in table.frame.items()]
        lines = pc.binary_join_element_wise(*fields, separator)
        file.write(_content(pc.binary_join_element_wise(lines, "\r\n", "")))


def _fields(column: pd.Series, separator: str) -> pa.Array:
    if column.dtype.kind in "iuf":
        return _array(column).cast(pa.string()).fill_null("")
    if column.dtype != "str":
        column = pd.Series(list(map(_text_or_none, column.astype(object))), dtype="str")
    texts = guard(_array(column).cast(pa.string()).fill_null(""))
    content = _content(texts).to_pybytes()
    if not any(mark.encode() in content for mark in f'"\r\n {separator}'):
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f'^ |["\r\n{separator}]'), quoted, texts)


def _text_or_none(cell: Any) -> str | None:
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell_text(cell)


def _array(column: pd.Series) -> pa.Array:
    return pa.chunked_array(pa.array(column)).combine_chunks()


def _content(texts: pa.Array) -> pa.Buffer:
    """All the texts' bytes, end to end."""
    _, offsets, content = texts.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return content[start:end]


def _write_parquet(batches: Iterable[Table], path: Path, file: BinaryIO) -> None:
    tables = (_to_arrow(table) for table in batches)
    try:
        first = next(tables)
        with parquet.ParquetWriter(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table.rename_columns(first.column_names).cast(first.schema))
    except (pa.ArrowException, OverflowError) as error:
        raise cannot_hold(path, str(error)) from error


def _to_arrow(table: Table) -> pa.Table:
    """The cells in the types of the Parquet file that they came from, if any."""
    schema, columns = table.schema or pa.schema([]), {}
    for name, column in table.frame.items():
        if column.dtype == "category" and name not in schema.names:
            column = column.astype(object)
        kinds = set(map(type, column.dropna())) if column.dtype == object else set()
        if len(kinds) > 1 and kinds != {int, float}:  # a column has one type
            column = pd.Series(list(map(_text_or_none, column)), dtype="str")
        array = pa.array(column)
        columns[name] = array.cast(schema.field(name).type) if name in schema.names else array
    about = schema.pandas_metadata
    if about:  # it tells pandas which integers may be blank, and which columns are periods
        kept = [entry for entry in about["columns"] if entry["field_name"] in columns]
        about |= {"index_columns": [], "column_indexes": [], "columns": kept}
    return pa.table(columns, metadata={"pandas": json.dumps(about)} if about else None)
