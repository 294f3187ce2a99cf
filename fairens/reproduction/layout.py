"""Small helpers that the parts of the report share."""

import pandas as pd

from fairens.reporting.document import Grid

MARKS = {"match": "≈", "differs": "≠"}


def pivot(table: pd.DataFrame, down: str, across: str) -> Grid:
    """The column `text`, spread out in the order of first appearance."""
    texts = table.set_index([down, across])["text"].to_dict()
    sides, tops = table[down].unique(), table[across].unique()
    return Grid([down, *tops], [[s, *(texts.get((s, t), "") for t in tops)] for s in sides])


def in_digits_of(published: str, ours: float) -> str:
    return f"{ours:.{len(published.partition('.')[2])}f}"


def marked(heading: str, table: pd.DataFrame) -> str:
    """A heading that says whether the table beneath it is from the reference results."""
    recorded = table["source"] == "recorded"
    return heading + (
        " (recorded)" if recorded.all() else " (part recorded)" * bool(recorded.any())
    )
