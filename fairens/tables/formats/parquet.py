"""Reading Parquet, whose columns keep their types."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd
import pyarrow as pa
lazy from pyarrow import parquet

from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import SAMPLE_ROWS, Table, Wanted

BATCH_CELLS = 1_000_000
_INDEX = "it is the table's index"


def read_parquet(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    plain = source.member is None and not source.packer
    with source.path.open("rb") if plain else source.whole() as content:
        about = parquet.read_metadata(content)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        source.check(size=size, rows=about.num_rows, columns=about.num_columns)
        # As dictionaries, repeated texts take no more room in memory than the file states.
        flat = [at for at in range(about.num_columns) if "." not in about.schema.column(at).path]
        file = parquet.ParquetFile(
            content, read_dictionary=None if source.streamed else flat, pre_buffer=False
        )
        schema, start = file.schema_arrow, 0
        wanted = columns.positions(schema.names, lambda: _parquet_head(file))
        names = [schema.names[at] for at in wanted]
        rows = max(BATCH_CELLS // max(len(names), 1), 1000)
        whole = names == schema.names
        for batch in (
            file.iter_batches(rows) if source.streamed else [file.read(None if whole else names)]
        ):
            yield _parquet_table(batch, schema, start)
            start += batch.num_rows


def _parquet_head(file: parquet.ParquetFile) -> pd.DataFrame:
    """The first rows; none if a column is damaged, which need not be one that is wanted."""
    with suppress(pa.ArrowException, OSError, ValueError, StopIteration):
        batch = next(file.iter_batches(SAMPLE_ROWS))
        return batch.to_pandas(ignore_metadata=True, types_mapper=_exact_type)
    return pd.DataFrame()


def _parquet_table(batch: pa.Table, schema: pa.Schema, start: int) -> Table:
    frame = batch.to_pandas(ignore_metadata=True, types_mapper=_exact_type)
    frame.index = pd.RangeIndex(start + 2, start + 2 + len(frame))
    extras, unnamed = {}, "index" if "index" not in frame else "row index"
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict):  # a range is stored as its ends alone
            name = str(index["name"] or unnamed)
            if (index["name"] or (index["start"], index["step"]) != (0, 1)) and name not in frame:
                frame.insert(0, name, index["start"] + index["step"] * (frame.index - 2))
                extras[name] = _INDEX
        elif index.startswith("__index_level_"):
            name = unnamed if index == "__index_level_0__" else index
            frame, extras[name] = frame.rename(columns={index: name}), _INDEX
    return Table(frame, extras=extras, schema=schema)


def _exact_type(kind: pa.DataType) -> pd.ArrowDtype | None:
    """NumPy would round long integers that have blanks among them."""
    text = kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary_view())
    native = text or pa.types.is_dictionary(kind) or isinstance(kind, pa.BaseExtensionType)
    return None if native else pd.ArrowDtype(kind)
