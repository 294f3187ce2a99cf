"""A report as plain blocks, which the terminal, Markdown and the page each render.

Every string is text: a renderer escapes it, so users' words can never become markup.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isnan, nan
from typing import Any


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
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: range = range(0)
    notes: bool = False
    legend: str = ""


@dataclass(frozen=True)
class Picture:
    file_name: str
    caption: str
    svg: str
    pdf: bytes | None = None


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


UNDEFINED = "undefined"


def fraction(value: float, *, signed: bool = False) -> str:
    return UNDEFINED if isnan(value) else f"{value:{'+' if signed else ''}z.3f}"


def percent(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:z.1%}"


def points(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{100 * value:z.1f} points"


def with_spread(mean: float, spread: float) -> str:
    return Number(mean, spread)


def p_value(value: float) -> str:
    return "no test" if isnan(value) else "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def section(heading: str, items: Sequence[str]) -> list[Block]:
    """A headed list, or nothing where there are no items."""
    return [Heading(heading), Bullets(items)] if items else []
