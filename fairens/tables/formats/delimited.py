"""Text with separators, read in blocks.

pyarrow parses a block that has one whole record on each line. It cannot count lines otherwise,
and forgives stray quotes, so any other block goes to the csv module.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from statistics import mode
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fairens.errors import InputError
from fairens.fairness.groups import Indices
from fairens.spelling import option
from fairens.tables.formats.formulas import unguard
from fairens.tables.formats.layout import COMMENT_MARKS, HEAD_ROWS, Layout, blank_rows
from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import SAMPLE_ROWS, Table, Wanted

BLOCK = 4_000_000  # characters
TAIL = 100_000  # the last block is at least this long, so that it holds all of any footer


def read_delimited(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    with source.open_text(options.encoding) as (file, notices):
        text = _Text(source, file, options.header_row or 1)
        head, widths = text.head()
        layout = Layout.find(source, head, widths, options)
        notices += layout.notices
        text.skip_to(layout.start)
        sample = head.loc[layout.start :].iloc[:SAMPLE_ROWS, : len(layout.names)]
        wanted = columns.positions(layout.names, lambda: sample.set_axis(layout.names, axis=1))
        for grid, widths in text.grids(
            layout.most, [*wanted, *range(len(layout.names), layout.most)]
        ):
            source.check(rows=text.line, columns=len(wanted))
            grid, footer = layout.records(grid, widths, last=text.ended)
            frame = grid.reindex(columns=wanted).set_axis(
                [layout.names[at] for at in wanted], axis=1
            )
            yield Table(
                frame,
                (*notices, *footer),
                separator=text.separator,
                other_headers=layout.other_headers,
            )
            notices = []


class _Text:
    """A file's records. `line` numbers the next line to be read."""

    def __init__(self, source: Source, file: IO[str], line: int) -> None:
        self.source, self.file, self.line = source, file, line
        for _ in range(line - 1):  # unparsed, so that their quotes and separators mislead nothing
            if not self._read(0):
                break
        self.block = self._read(BLOCK).removeprefix("\ufeff")
        self.ahead = self._read(TAIL)
        opening = self.block[: self.block.rfind("\n", 0, 262_144) + 1 or 262_144]
        if opening[:1000].count("\0") > 1:
            raise InputError(
                f"{source} is not a text table. If it is UTF-16, use {option('encoding', 'utf-16')}"
            )
        self.separator, self.padded = _separator(opening, source.suffix in (".csv", ".tsv"))

    @property
    def ended(self) -> bool:
        return not self.ahead

    def head(self) -> tuple[pd.DataFrame, Indices]:
        def feed() -> Iterator[str]:
            yield from _lines(self.block + self.ahead)
            while len(self.ahead) < 10 * BLOCK and (more := self._read(TAIL)):
                self.ahead += more
                yield from _lines(more)

        return self._grid(islice(self._records(feed()), 2 * HEAD_ROWS))

    def skip_to(self, line: int) -> None:
        start = sum(map(len, islice(_lines(self.block + self.ahead), line - self.line)))
        self.block, self.ahead = self.block[start:], self.ahead[max(start - len(self.block), 0) :]
        self.line = line
        self.ahead += self._read(TAIL)

    def grids(self, width: int, wanted: list[int]) -> Iterator[tuple[pd.DataFrame, Indices]]:
        """Each block's cells. All but the last may lack the columns that are not wanted."""
        while self.block or self.ahead:
            if len(self.ahead) < TAIL:
                self.block, self.ahead = self.block + self.ahead, ""
            grid = self._regular(width, list(range(width)) if self.ended else wanted)
            if grid is not None and grid.shape[1] < width and blank_rows(grid).any():
                grid = self._regular(width, list(range(width)))  # to tell the empty rows
            if grid is None:
                yield self._irregular()
            else:
                self.line += len(grid)
                yield grid, np.full(len(grid), width)
            # A wide table needs longer blocks to have as many rows in each.
            self.block = self.ahead + self._read(BLOCK * min(1 + width // 100, 10))
            self.ahead = self._read(TAIL)

    def _read(self, size: int) -> str:
        text, rest = self.file.read(size), self.file.readline(10 * BLOCK)
        if len(rest) == 10 * BLOCK:
            raise InputError(
                f"{self.source} has a line past the limit of {10 * BLOCK:,} characters"
            )
        text += rest  # in place, which spares a copy
        return text

    def _regular(self, width: int, wanted: list[int]) -> pd.DataFrame | None:
        content, mark = self.block.encode(), re.escape(self.separator)
        if self.separator == " " or not content:
            return None
        if b'"' in content:
            bare = rf'[^"{mark}\r\n]*' if self.padded else rf'([^"{mark}\r\n][^{mark}\r\n]*)?'
            cell = rf'("([^"\r\n]|"")*"|{bare})'
            whole = pa.array([content], pa.large_binary())
            if not pc.match_substring_regex(whole, rf"^{cell}([{mark}\r\n]{cell})*$")[0].as_py():
                return None
        names = list(map(str, range(width)))
        try:
            cells = arrow_csv.read_csv(
                pa.BufferReader(content),
                # Two threads take half each. With more parts, a long line could span a whole one.
                arrow_csv.ReadOptions(block_size=len(content) // 2 + 1, column_names=names),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    include_columns=[names[at] for at in wanted],
                    check_utf8=False,
                ),
            ).columns
        except pa.ArrowInvalid:
            return None
        if self.padded:
            cells = [pc.utf8_ltrim(column, " ") for column in cells]
        if b"'" in content:
            cells = [unguard(column.combine_chunks()) for column in cells]
        texts = {at: pd.array(column, "str") for at, column in zip(wanted, cells, strict=True)}
        return pd.DataFrame(texts, range(self.line, self.line + len(cells[0])), copy=False)

    def _irregular(self) -> tuple[pd.DataFrame, Indices]:
        lines, ahead = deque(_lines(self.block)), StringIO(self.ahead, newline="")
        read = 0

        def feed() -> Iterator[str]:  # a record that is under way may run past the block
            nonlocal read
            while line := lines.popleft() if lines else ahead.readline() or self._read(0):
                read += 1
                yield line

        def records() -> Iterator[tuple[int, list[str]]]:
            for record in self._records(feed()):
                yield record
                if not lines:
                    return

        grid = self._grid(records())
        self.line, self.ahead = self.line + read, ahead.read() or self._read(TAIL)
        return grid

    def _records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each record's cells, with the line on which it starts."""
        if self.separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True
        )
        line = self.line
        try:
            for cells in reader:
                if cells:
                    yield line, cells
                line = self.line + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.source}, line {line}: {error}; look for a stray quotation mark"
            ) from error

    def _grid(self, records: Iterator[tuple[int, list[str]]]) -> tuple[pd.DataFrame, Indices]:
        """The records padded to one width, and the width of each."""
        lines: list[int] = []
        batches, width = [], 0
        while batch := dict(islice(records, 500)):  # so that few Python strings are alive at once
            lines += batch
            width = max(width, *map(len, batch.values()))
            self.source.unstreamed.check(rows=len(lines), columns=width)
            batches.append(pa.array(list(batch.values()), pa.list_(pa.string())))
        rows = pa.chunked_array(batches, pa.list_(pa.string())).combine_chunks()
        starts, widths = np.asarray(rows.offsets)[:-1], np.diff(rows.offsets)
        columns = (
            rows.values.take(pa.array(starts + at, mask=widths <= at)) for at in range(width)
        )
        texts = {at: unguard(cells.fill_null("")).to_pandas() for at, cells in enumerate(columns)}
        return pd.DataFrame(texts).set_axis(pd.Index(lines, int)), widths


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\r\n]*(\r\n?|\n)|[^\r\n]+", text))


def _separator(opening: str, named_for_one: bool) -> tuple[str, bool]:
    """What parts the cells, and whether spaces follow it that belong to no cell."""
    lines = [line for line in re.sub(r'"[^"]*"', "'", opening).splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(COMMENT_MARKS)][:1000] or lines
    marks = [found for line in lines if (found := re.sub(r"[^,;\t|]+", "", line))]
    words = [len(line.split()) for line in lines] or [1]
    usual = mode(words)
    steady = words.count(usual) >= len(words) * (1 if named_for_one or usual == 2 else 0.8)
    if 2 * len(marks) < len(lines) and steady and usual > 1 + named_for_one:
        return " ", True
    # Sniff only the first and the commonest line's punctuation: titles and quotes mislead.
    marks = marks or [","]
    sample = [marks[0], *[mode(marks)] * 39]  # the sniffer wants nine lines in ten to agree
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ",", "|"]
    mark = sniffer.sniff("\n".join(sample), ",;\t|").delimiter
    text = "\n".join(lines)
    mostly_padded = 10 * text.count(f"{mark} ") > 9 * text.count(mark)
    return mark, mostly_padded or bool(re.search(rf"[{mark}] +'", text))
