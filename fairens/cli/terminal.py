"""Documents, notices and progress in the terminal. Results go to stdout, and the rest to stderr."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from shutil import get_terminal_size
from textwrap import wrap

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from fairens.document.blocks import Block, Bullets, Command, Document, Grid, Heading, Paragraph
from fairens.document.wording import printable

PIPED_WIDTH = 160
WRAPPED_WIDTH = 18  # a column of words is not squeezed below this


def show(document: Document) -> None:
    show_blocks([Heading(document.title), *document.body, *document.finding])


def show_blocks(blocks: Iterable[Block]) -> None:
    console = Console(width=None if sys.stdout.isatty() else get_terminal_size((PIPED_WIDTH, 0))[0])
    unbroken = not console.is_terminal and "COLUMNS" not in os.environ
    for block in (part for whole in blocks for part in _fitted(whole, console.width)):
        match block:
            case Heading(text):
                console.print(Text(printable(text), style="bold"))
            case Paragraph(text):
                console.print(Text(printable(text)), soft_wrap=unbroken)
            case Command(text):
                console.print(Text(f"  {printable(text)}"), soft_wrap=True)
            case Bullets(items):
                for item in map(printable, items):
                    lines = wrap(item, console.width - 2, break_on_hyphens=False)
                    console.print(
                        Text("- " + (item if unbroken else "\n  ".join(lines))), soft_wrap=True
                    )
            case Grid():
                console.print(_table(block), crop=False)
        console.print()


def notify(notices: Iterable[str]) -> None:
    for notice in notices:
        print(printable(notice), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("trials"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    task = bar.add_task("")

    def update(name: str, done: int, total: int) -> None:
        bar.update(task, description=printable(name), completed=done, total=total)
        bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def steps(first: str) -> Iterator[Callable[[str], None]]:
    """Name each step as it starts: beside a clock in a terminal, and else on its own line.

    `first` checks the input. Only a terminal names it, so that a refusal stands alone in a log.
    """
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda step: notify([f"{step}..."])
        return
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, redirect_stdout=False, transient=True) as bar:
        task = bar.add_task(printable(first))
        yield lambda step: bar.update(task, description=printable(step))


def _fitted(block: Block, width: int) -> list[Block]:
    """A table that is too wide loses its spare columns, has its notes listed, and is cut up."""
    if not isinstance(block, Grid):
        return [block]
    widths = [
        2 + max(_widest(block, at), *map(len, title.split() if block.spare else [title]), 0)
        for at, title in enumerate(block.header)
    ]
    for dropped in range(len(block.spare) + 1):
        kept = [at for at in range(len(widths)) if at not in block.spare[:dropped]]
        if sum(widths[at] for at in kept) <= width + 2:
            return [_columns(block, kept)]
    block = _columns(block, kept)
    if not block.notes:
        return [*_cut_up(block, width)]
    figures = Grid(block.header[:-1], [row[:-1] for row in block.rows], block.numeric)
    notes = [f"{row[0]}: {row[-1]}" for row in block.rows if row[-1]]
    return [*_cut_up(figures, width), *([Bullets(notes)] if notes else [])]


def _cut_up(grid: Grid, width: int) -> Iterator[Grid]:
    """Tables that each fit, and each begin with the first column. Words wrap, but not figures."""
    widths = []
    for at, title in enumerate(grid.header):
        cells = _widest(grid, at) if at in grid.numeric else min(_widest(grid, at), WRAPPED_WIDTH)
        widths.append(2 + max([cells, *map(len, title.split())]))
    parts = [[0]]
    for at in range(1, len(widths)):
        if len(parts[-1]) > 1 and sum(widths[column] for column in [*parts[-1], at]) > width + 2:
            parts.append([0])
        parts[-1].append(at)
    return (_columns(grid, part) for part in parts)


def _columns(grid: Grid, kept: list[int]) -> Grid:
    places = [place for place, at in enumerate(kept) if at in grid.numeric]
    numeric = range(min(places, default=0), max(places, default=-1) + 1)
    header, *rows = ([line[at] for at in kept] for line in (grid.header, *grid.rows))
    return Grid(header, rows, numeric, grid.notes and len(grid.header) - 1 in kept)


def _table(grid: Grid) -> Table:
    # A column of figures keeps its width, so that words wrap first.
    columns = (
        Column(
            Text(printable(title)), justify="right", overflow="fold", min_width=_widest(grid, at)
        )
        if at in grid.numeric
        else Column(Text(printable(title)), overflow="fold")
        for at, title in enumerate(grid.header)
    )
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _widest(grid: Grid, at: int) -> int:
    return max((len(row[at]) for row in grid.rows), default=0)
