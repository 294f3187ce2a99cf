"""A document as Markdown that is also readable as it is."""

import re

from fairens.document.blocks import (
    Block,
    Bullets,
    Command,
    Document,
    Grid,
    Heading,
    Number,
    Paragraph,
    Picture,
)

# Only what could begin markup: an underscore inside a word cannot, nor can "<" before a space.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>]|^[-+](?= )")


def to_markdown(document: Document) -> str:
    blocks = map(
        _render, [*document.finding, *document.body, *document.details, *document.pictures]
    )
    return "\n\n".join([f"# {_escape(document.title)}", *blocks]) + "\n"


def _render(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_escape(text)}"
        case Paragraph(text):
            return _escape(text)
        case Command(text):
            return "\n".join(f"    {line}" for line in text.splitlines())
        case Bullets(items):
            return "\n".join(f"- {_escape(item)}" for item in items)
        case Picture(file_name, caption):
            return f"![{_escape(caption)}]({file_name})"
        case Grid():
            return _table(block)


def _table(grid: Grid) -> str:
    lines = [list(map(_cell, line)) for line in (grid.header, *grid.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    right = [place in grid.numeric for place in range(len(widths))]
    lines.insert(1, ["-" * (w - r) + ":" * r for w, r in zip(widths, right, strict=True)])
    padded = (
        (c.rjust(w) if r else c.ljust(w) for c, w, r in zip(line, widths, right, strict=True))
        for line in lines
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def _cell(text: str) -> str:
    return f"**{_escape(text)}**" if isinstance(text, Number) and text.best else _escape(text)


def _escape(text: str) -> str:
    return re.sub("<(?! )", "&lt;", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))
