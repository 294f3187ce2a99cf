"""Finding the table in a sheet or text file: below any titles, and above any totals."""

from pathlib import Path

import numpy as np
import pandas as pd

from fairens.errors import InputError
from fairens.fairness.groups import Indices, Mask
from fairens.tables.column import fold
from fairens.tables.table import counted, name_lines

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}


def find_table(path: Path, grid: pd.DataFrame, widths: Indices) -> tuple[pd.DataFrame, list[str]]:
    """The rows under their header, and notices. `widths` counts the cells written on each line."""
    filled = np.array([_filled(column) for _, column in grid.items()], dtype=bool).T
    if not filled.any():
        raise InputError(f"{path} is empty")
    rows = np.flatnonzero(filled.any(axis=1))
    start = _header_place(filled[rows[:100]])
    titles, header, body = rows[:start], rows[start], rows[start + 1 :]

    end = len(body)
    while end > 1 and widths[body[end - 1]] == 1 < widths[header]:
        end -= 1
    if end > 1 and _is_total(grid, filled, body[:end]):
        end -= 1
    body, footers = body[:end], body[end:]

    # All rows may end in a separator that the header lacks; one alone has its cells shifted.
    usual = max(widths[header], widths[body].min(initial=grid.shape[1]))
    least = filled[header].nonzero()[0][-1] + 1
    uneven = (
        (widths[body] < least) | (widths[body] > usual) | filled[body, widths[header] :].any(axis=1)
    )
    if uneven.any():
        row = body[uneven.argmax()]
        raise InputError(
            f"{path}, line {grid.index[row]} has {counted(widths[row], 'cell')}, but the header on "
            f"line {grid.index[header]} has {widths[header]}; look for a missing separator, "
            "or for one inside a value without quotes"
        )

    used = np.flatnonzero(filled[header] | filled[body].any(axis=0))
    names = [
        str(grid.iat[header, place]) if filled[header, place] else f"column {place + 1}"
        for place in used
    ]
    notices = [
        f"Skipped {what} ({name_lines(grid.index[skipped])})."
        for what, skipped in [
            ("the text above the header", titles),
            ("the totals or notes below the table", footers),
        ]
        if len(skipped)
    ]
    return grid.iloc[body, used].set_axis(names, axis="columns"), notices


def _filled(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip() != ""


def _header_place(filled: Mask) -> int:
    """The first row that is about as full as a usual one."""
    counts = filled.sum(axis=1)
    usual = np.quantile(counts, 0.5, method="higher")
    unnamed_index = ~filled[:, 0] & filled[-1, 0] & (counts == usual - 1)
    return int(((counts > 0.7 * usual) | unnamed_index).argmax())


def _is_total(grid: pd.DataFrame, filled: Mask, body: Indices) -> bool:
    """Whether the last row opens with a word such as 'Total' that no other row has there."""
    column = grid.iloc[body, filled[body[-1]].argmax()]
    word = column.iloc[-1]
    return fold(str(word)).rstrip(":") in _TOTALS and (column == word).sum() == 1
