"""Users' tables: the one reader that every command shares, and its writer."""

from fairens.tables.features import Column, infer_features, read_features
from fairens.tables.reading import read_table
from fairens.tables.roles import Outcome, check_groups, complete_rows, read_groups, read_outcome
from fairens.tables.table import Table
from fairens.tables.writing import spreadsheet_safe, table_bytes

__all__ = [
    "Column",
    "Outcome",
    "Table",
    "check_groups",
    "complete_rows",
    "infer_features",
    "read_features",
    "read_groups",
    "read_outcome",
    "read_table",
    "spreadsheet_safe",
    "table_bytes",
]
