"""A document's main tables in LaTeX, with booktabs."""

import re
import unicodedata
from collections.abc import Iterator
from math import isnan

from fairens.document.blocks import Document, Grid, Heading, Number

ROWS_ON_A_PAGE = 40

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
    "†": r"\dag{}",
}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΦΨΩ"  # the others look like Latin letters, and have no command


def to_latex(document: Document) -> str:
    tables, heading = [], ""
    for block in document.body:
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Grid):
            for start in range(0, len(block.rows), ROWS_ON_A_PAGE):
                caption = f"{document.title}. {heading}{', continued' if start else ''}."
                tables.append("\n".join(_table(block, start, caption)))
    return "\n".join([_OPENING, *tables, r"\fairensend", ""])


def _table(grid: Grid, start: int, caption: str) -> Iterator[str]:
    width, rows = len(grid.header) - grid.notes, grid.rows[start : start + ROWS_ON_A_PAGE]
    notes = list(dict.fromkeys(row[-1] for row in rows if grid.notes and row[-1]))
    # Figures that have marks after them line up on the left.
    marked = {at for row in rows for at, cell in enumerate(row) if getattr(cell, "mark", "")}
    columns = "".join("r" if at in set(grid.numeric) - marked else "l" for at in range(width))
    yield rf"\begin{{table}}[htbp]\centering\{'footnotesize' if width > 6 else 'small'}"
    yield rf"\caption{{{_escape(caption)}}}\smallskip"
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
    words = "".join(character if character.isprintable() else " " for character in text).split()
    plain = "".join(map(_character, " ".join(words)))
    return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", plain)


def _character(character: str) -> str:
    if ("α" <= character <= "ω" and character not in "ος") or character in _GREEK_CAPITALS:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return rf"$\{name.title() if character.isupper() else name}$"
    return _COMMANDS.get(character, character)
