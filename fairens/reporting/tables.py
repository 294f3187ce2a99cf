"""Tables as the bytes of files."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairens.tables import spreadsheet_safe


def to_parquet(table: pd.DataFrame) -> bytes:
    # A parameter may be a number in one row and a word in the next.
    mixed = table.select_dtypes(exclude=["number", "str"])
    return table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)


def to_csv(table: pd.DataFrame, as_written: Sequence[str] = ()) -> str:
    """Fractions to six places, empty where undefined. Columns in `as_written` are not rounded."""
    exact = {name: table[name].map(_as_written) for name in as_written if name in table}
    table = table.assign(**exact)
    return spreadsheet_safe(table).to_csv(
        index=False, float_format=lambda value: f"{value:z.6f}", lineterminator="\n"
    )


def _as_written(value: Any) -> str:
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:.12g}"
