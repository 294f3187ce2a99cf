"""Users' tables: the one reader that every command shares, and its writer.

Names load on first use, so that `--help` can read `tables.options` without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairens.tables.column import Column
    from fairens.tables.features import infer_features, read_features
    from fairens.tables.formulas import spreadsheet_safe
    from fairens.tables.measures import read_counts, read_ids, read_scores, read_weights
    from fairens.tables.reading import read_table
    from fairens.tables.roles import Outcome, check_groups, complete_rows, read_groups, read_outcome
    from fairens.tables.table import Table
    from fairens.tables.writing import table_bytes

__all__ = [
    "Column",
    "Outcome",
    "Table",
    "check_groups",
    "complete_rows",
    "infer_features",
    "read_counts",
    "read_features",
    "read_groups",
    "read_ids",
    "read_outcome",
    "read_scores",
    "read_table",
    "read_weights",
    "spreadsheet_safe",
    "table_bytes",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in (
            "column",
            "table",
            "reading",
            "roles",
            "measures",
            "features",
            "formulas",
            "writing",
        ):
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
