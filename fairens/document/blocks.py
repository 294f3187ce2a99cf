"""A report as plain blocks, which the terminal, Markdown and the page each render.

Every string is text: a renderer escapes it, so users' words can never become markup.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isnan, nan
from typing import Any, Self

from fairens.document.wording import fraction


class Number(str):
    """A table's cell that is a figure. It is its own plain text, so any renderer can show it.

    A renderer that can do better reads the rest: LaTeX sets it as mathematics, and the best of a
    column in bold.
    """

    value: float
    spread: float
    mark: str
    best: bool

    def __new__(
        cls, value: float, spread: float = nan, *, mark: str = "", best: bool = False
    ) -> Number:
        text = fraction(value) + ("" if isnan(spread) else f" ± {spread:.3f}")
        cell = super().__new__(cls, f"{text} {mark}".strip())
        cell.value, cell.spread, cell.mark, cell.best = value, spread, mark, best
        return cell

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Number, mark=self.mark, best=self.best), (self.value, self.spread)


@dataclass(frozen=True)
class Heading:
    text: str


class Chapter(Heading):
    """A heading that starts a new sheet in print."""


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Grid:
    """A table. `numeric` says which columns to align on the right.

    With `notes`, the last column holds remarks on each row, which a renderer that is short of
    room may list below the table. `legend` explains the table where it is shown by itself.
    `spare` lists the columns that such a renderer may leave out, the least needed first.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: range = range(0)
    notes: bool = False
    legend: str = ""
    spare: tuple[int, ...] = ()


@dataclass(frozen=True)
class Picture:
    file_name: str
    caption: str
    svg: str
    pdf: bytes | None = None


class Badge(str):
    """A cell that the page colours by its `tone`, which is a standing."""

    tone: str

    def __new__(cls, text: str, tone: str) -> Self:
        badge = super().__new__(cls, text)
        badge.tone = tone
        return badge


class Facts(Grid):
    """Names and values, which the page shows without a header. An empty value can be typed in."""


class Form(Grid):
    """A table whose empty cells are to be filled in by hand."""


Block = Heading | Paragraph | Command | Bullets | Grid | Picture


@dataclass(frozen=True)
class Document:
    """`finding` opens the page and closes the terminal's output; `details` stay off the latter."""

    title: str
    finding: Sequence[Block]
    pictures: Sequence[Picture]
    body: Sequence[Block]
    details: Sequence[Block] = field(default_factory=list)

    @property
    def blocks(self) -> list[Block]:
        """All that follows the finding, in reading order."""
        return [*self.pictures, *self.body, *self.details]


def section(heading: str, items: Sequence[str]) -> list[Block]:
    """A headed list, or nothing where there are no items."""
    return [Heading(heading), Bullets(items)] if items else []
