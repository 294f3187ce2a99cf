"""A document's main tables in LaTeX, with booktabs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched
from math import ceil, isnan

from fairens.document.blocks import Document, Grid, Heading, Number
from fairens.document.wording import printable

ROWS_ON_A_PAGE = 40
WAITING_TABLES = 16  # LaTeX gives up where too many floats wait for a place
CHARACTERS_ON_A_LINE = 125

# A class defines \section. Where none has, the file is being compiled by itself.
_OPENING = r"""% Compile this file, or \input it in a document that has \usepackage{booktabs}.
\ifdefined\section\def\fairensend{}\else
\documentclass{article}
\usepackage[margin=15mm]{geometry}
\usepackage{lmodern,booktabs}
\ifdefined\Umathchar\else\usepackage[T1]{fontenc}\fi
\def\fairensend{\end{document}}
\begin{document}
\fi
"""
_COMMANDS = {
    **{character: rf"\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*-!?"},  # options and ligatures
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "†": r"\dag{}",
}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΦΨΩ"  # the others look like Latin letters, and have no command


def to_latex(document: Document) -> str:
    """The body's tables, and those of the details that have a legend and so can stand alone."""
    details = (b for b in document.details if not isinstance(b, Grid) or b.legend)
    stem = document.title.partition(":")[0]  # what follows counts the splits, and may change
    tables, heading, uses = [], "", Counter[str]()
    for block in (*document.body, *details):
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Grid):
            name = "-".join(re.findall("[a-z0-9]+", f"{stem} {heading}".lower()))
            for part in _parts(block):
                uses[name] += 1
                caption = f"{document.title}. {heading}{', continued' * (uses[name] > 1)}."
                label = f"tab:{name}{f':{uses[name]}' * (uses[name] > 1)}"
                tables.append("\n".join(_table(part, caption, label)))
    runs = map("\n".join, batched(tables, WAITING_TABLES, strict=False))
    return "\n".join([_OPENING, "\n\\clearpage\n".join(runs), r"\fairensend", ""])


def _parts(grid: Grid) -> Iterator[Grid]:
    """Tables that each fit a page. Columns before the first figure are in all of them."""
    width = len(grid.header) - grid.notes
    side = max(grid.numeric.start, 1)
    sizes = [3 + max(len(line[at]) for line in (grid.header, *grid.rows)) for at in range(width)]
    count = ceil(sum(sizes[side:]) / max(CHARACTERS_ON_A_LINE - sum(sizes[:side]), 1))
    step = max(ceil((width - side) / max(count, 1)), 1)
    for rows in batched(grid.rows, ROWS_ON_A_PAGE, strict=False):
        for start in range(side, max(width, side + 1), step):
            kept = [*range(side), *range(start, min(start + step, width)), *[-1] * grid.notes]
            header, *lines = ([line[at] for at in kept] for line in (grid.header, *rows))
            figures = range(grid.numeric.start, grid.numeric.stop - start + side)
            yield replace(grid, header=header, rows=lines, numeric=figures)


def _table(grid: Grid, caption: str, label: str) -> Iterator[str]:
    width, rows = len(grid.header) - grid.notes, grid.rows
    notes = list(dict.fromkeys(row[-1] for row in rows if grid.notes and row[-1]))
    # Figures that have marks after them line up on the left.
    marked = {at for row in rows for at, cell in enumerate(row) if getattr(cell, "mark", "")}
    columns = "".join("r" if at in set(grid.numeric) - marked else "l" for at in range(width))
    yield r"\begin{table}[htbp]\centering\footnotesize"
    yield rf"\caption{{{_escape(caption)}}}\label{{{label}}}\smallskip"
    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\toprule")
    yield from (" & ".join(map(_escape, grid.header[:width])) + r" \\", r"\midrule")
    for row in rows:
        cells = list(map(_cell, row[:width]))
        if grid.notes and row[-1]:
            cells[0] += rf"\textsuperscript{{{notes.index(row[-1]) + 1}}}"
        yield " & ".join(cells) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}")
    remarks = [rf"\textsuperscript{{{n}}}{_escape(note)}." for n, note in enumerate(notes, 1)]
    if remarks := [*remarks, *filter(None, [_escape(grid.legend)])]:
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {' '.join(remarks)}}}"
    yield "\\end{table}\n"


def _cell(cell: str) -> str:
    if not isinstance(cell, Number) or isnan(cell.value):
        return _escape(cell)
    figure = rf"\mathbf{{{cell.value:z.3f}}}" if cell.best else f"{cell.value:z.3f}"
    spread = "" if isnan(cell.spread) else rf" \pm {cell.spread:.3f}"
    return f"${figure}{spread}$ {_escape(cell.mark)}".strip()


def _escape(text: str) -> str:
    plain = "".join(map(_character, " ".join(printable(text).split())))
    hyphened = re.sub(r"(?<=\w)\{-\}(?=\w)", "-", plain)
    return re.sub(r"(?<![^ (])\{-\}(?=\d)", "$-$", hyphened)


def _character(character: str) -> str:
    if ("α" <= character <= "ω" and character not in "ος") or character in _GREEK_CAPITALS:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return rf"$\{name.title() if character.isupper() else name}$"
    return _COMMANDS.get(character, character)
