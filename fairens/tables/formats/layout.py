"""Finding the table in a sheet or text file: below any titles, and above any totals.

A grid has a row for each record, under its line number, and its columns are numbered from 0.
`widths` counts the cells that each record was written with.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairens.errors import InputError, Notice, counted
from fairens.fairness.groups import Indices, Mask
from fairens.spelling import option
from fairens.tables.column import fold
from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import name_lines
from fairens.tables.values.quantities import Quantities

HEAD_ROWS = 100
MAX_HEADER_ROWS = 5  # below the one that was taken, where another header may stand
COMMENT_MARKS = ("#", "%", "//")
_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|totaal|totale")
_FIGURE = re.compile(r"[-+$€£]?\d[-\d.,/: ]*%?")


@dataclass(frozen=True)
class Layout:
    """What the first rows show.

    start: the line on which the records start.
    least, most: how many cells a record may be written with.
    other_headers: the line of each text near the top that could be a column's name.
    """

    source: Source
    names: list[str]
    start: int
    least: int
    most: int
    notices: tuple[str, ...]
    other_headers: dict[str, int]

    @classmethod
    def find(
        cls, source: Source, grid: pd.DataFrame, widths: Indices, options: FileOptions
    ) -> Layout:
        no_header, stated = options.no_header, options.header_row
        rows = np.flatnonzero(~blank_rows(grid) & (grid.index >= (stated or 1)))[:HEAD_ROWS]
        if stated and stated not in grid.index[rows]:
            raise InputError(f"{source} has nothing on line {stated}; check {option('header_row')}")
        if not len(rows):
            raise InputError(f"{source} is empty")
        texts, widths, lines = _texts(grid.iloc[rows]), widths[rows], grid.index[rows]
        top = 0 if stated else _top_row(texts, widths, no_header)
        below = top if no_header else top + 1
        if below == len(rows):
            raise InputError(f"{source} has a header but no rows")

        width, notices = int(widths[top]), []
        if top:
            above = "table" if no_header else "header"
            notices.append(f"Skipped the text above the {above} ({name_lines(lines[:top])}).")
        if no_header:
            names = [str(place + 1) for place in range(width)]
        else:
            names = ["" if pd.isna(cell) else str(cell) for cell in grid.iloc[rows[top], :width]]
            if not stated:
                notices += _doubt_header(source, lines[top], texts[top:, :width])
        # All rows may end in a separator that the header lacks; one alone has its cells shifted.
        wide = widths[below:][widths[below:] >= width]
        most = int(wide.min()) if len(wide) else width
        least = int((texts[top] != "").nonzero()[0][-1]) + 1
        others = {
            fold(text): int(lines[row])
            for row in range(min(below + MAX_HEADER_ROWS, len(rows) - 1))
            for text in texts[row, (texts == texts[row]).sum(axis=0) == 1]
            if not no_header and row != top
        }
        return cls(source, names, int(lines[below]), least, most, tuple(notices), others)

    def records(
        self, grid: pd.DataFrame, widths: Indices, last: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        """The grid's records, and notices. Only the `last` grid of a file can end in a footer."""
        kept = ~blank_rows(grid) & (grid.index >= self.start)
        if not kept.all():
            grid, widths = grid[kept], widths[kept]
        notices = []
        if last and (end := self._end(grid, widths)) < len(grid):
            skipped = name_lines(grid.index[end:])
            notices.append(f"Skipped the totals or notes below the table ({skipped}).")
            grid, widths = grid.iloc[:end], widths[:end]

        named = grid.columns < len(self.names)
        uneven = (widths < self.least) | (widths > self.most)
        if not named.all():
            grid, uneven = grid.loc[:, named], uneven | ~blank_rows(grid.loc[:, ~named])
        if uneven.any():
            raise InputError(
                f"{self.source}, line {grid.index[uneven.argmax()]} has "
                f"{counted(widths[uneven.argmax()], 'cell')}, but the table has "
                f"{counted(len(self.names), 'column')}; look for a missing separator, "
                "or for one inside a value without quotes"
            )
        return grid, notices

    def _end(self, grid: pd.DataFrame, widths: Indices) -> int:
        """Where the records end, and notes or a row of totals begin."""
        end, first = len(grid), max(len(grid) - HEAD_ROWS, 0)
        texts = _texts(grid.iloc[first:, : len(self.names)])
        filled, widths = texts != "", widths[first:]
        lone = (filled.sum(axis=1) == 1) & (len(self.names) > 1)
        rest = len(texts) - int(np.cumprod((lone | (widths < self.least))[::-1]).sum())
        apart = False
        for row in range(max(rest, 1), len(texts)):
            apart |= grid.index[first + row] - grid.index[first + row - 1] > 1
            place = filled[row].argmax()
            words = max((len(text.split()) for text in texts[:rest, place]), default=np.inf)
            prose = len(texts[row, place].split()) > words + 1 or ": " in texts[row, place]
            if widths[row] < self.least:  # too few cells: a note, or a record with a slip in it
                is_note = prose or apart or widths[row] == 1
            else:  # one filled cell: a note, or a record that is otherwise blank
                is_note = prose and rest > 0
            if is_note:
                end = first + row
                break
        last = end - 1 - first
        return end - 1 if last > 0 and _is_total(grid.iloc[:end], texts[: last + 1]) else end


def blank_rows(grid: pd.DataFrame) -> Mask:
    """The rows with no filled cell. Most are ruled out by the first column."""
    rows = np.arange(len(grid))
    for place in range(grid.shape[1]):
        if not len(rows):
            break
        cells = grid.iloc[:, place] if len(rows) == len(grid) else grid.iloc[rows, place]
        texts = pa.array(cells if cells.dtype == "str" else cells.astype("str"))
        filled = pc.and_not(pc.binary_length(texts).cast(pa.bool_()), pc.utf8_is_space(texts))
        rows = rows[~np.asarray(filled.fill_null(False))]
    blank = np.zeros(len(grid), dtype=bool)
    blank[rows] = True
    return blank


def _texts(grid: pd.DataFrame) -> np.ndarray:
    cells = grid.to_numpy(dtype=object, na_value="")
    return np.frompyfunc(lambda cell: str(cell).strip(), 1, 1)(cells)


def _top_row(texts: np.ndarray, widths: Indices, no_header: bool) -> int:
    """The first row that is no comment, and about as full as a usual one."""
    filled = texts != ""
    marked = np.array([text.startswith(COMMENT_MARKS) for text in texts[:, 0]])
    plain = ~marked if not marked.all() else marked
    counts = filled.sum(axis=1)
    usual, width = (np.quantile(values[plain], 0.5, method="higher") for values in (counts, widths))
    unnamed_index = ~filled[:, 0] & filled[-1, 0] & (counts == usual - 1)
    sparse_record = no_header & (widths == width) & (counts > 1)
    comment = marked & (widths != width)
    return int((((counts > 0.7 * usual) | unnamed_index | sparse_record) & ~comment).argmax())


def _doubt_header(source: Source, line: int, texts: np.ndarray) -> list[str]:
    """Refuse, or remark on, a header whose cells are like those below them."""
    header, body = texts[0], texts[1:][(texts[1:] != texts[0]).any(axis=1)]
    filled = header != ""
    figures = np.array([bool(_FIGURE.fullmatch(text)) for text in header])
    recurring = filled & ~figures & (body == header).any(axis=0)
    counting = list(header[figures]) == [str(n) for n in range(figures.sum())]  # as pandas names
    alike = (recurring | (figures & (not counting))).sum()
    advice = f"use {option('no_header', True)}, which names the columns 1, 2 and so on"
    if recurring.any() and figures.any() and alike == filled.sum():
        raise InputError(f"{source}, line {line} looks like data, not a header; {advice}")
    if 2 * alike >= filled.sum():
        fact = f"Line {line} was taken for the header, but looks like data."
        return [Notice(fact, f"If it is, {advice}.")]
    return []


def _is_total(grid: pd.DataFrame, texts: np.ndarray) -> bool:
    """Whether the last row opens with a word such as 'Total', and is unlike a record."""
    last, above = texts[-1], texts[:-1]
    place = (last != "").argmax()
    if not _TOTAL.fullmatch(fold(last[place]).rstrip(":")) or last[place] in above[:, place]:
        return False
    worded = []
    for at in (at for at in range(len(last)) if at != place and (above[:, at] != "").any()):
        cells = Quantities(grid.iloc[:, at], None, ",", ())
        if cells.kind != "number":
            worded.append(last[at])
            continue
        with suppress(InputError):
            numbers = cells.numbers().values
            total, others = numbers[-1], numbers[:-1]
            # A long file comes in parts, so its total may pass the sum of these rows.
            beyond = total > np.nansum(abs(others)) and len(others) >= HEAD_ROWS
            if beyond or (np.isclose(total, np.nansum(others), 1e-3) and total not in others):
                return True
    return bool((worded and not any(worded)) or 2 * (last != "").sum() <= len(last))
