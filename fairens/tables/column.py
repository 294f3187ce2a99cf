"""How one feature is read. A saved model needs this much, so it imports no table library."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import normalize

import numpy as np

from fairens.errors import counted
lazy from fairens.document.blocks import Grid

MAX_NUMBER = 1e100  # its square, summed over any table, is still finite
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


@dataclass(frozen=True)
class Column:
    """How one feature is read. Saved models store it, so it holds no person's values.

    kind: "number", "category" or "date".
    convention: the decimal mark or the order of day and month, where training showed one.
    bands: where numbers are cut to make a category.
    distinct: how many values a category had in training.
    unit: what the numbers were written in, such as "%" or "kg"; "" for none; None if any will do.
    blank: the words that training took for a blank.
    group: whether it is a group's column, whose unknown values are refused.
    by_position: whether its name is its place in a file that had no header.
    required: whether a blank is refused, as where nothing can stand in for an existing score.
    extent: where its numbers lay in training, as `serving.unusual.extent` gives it.
    """

    name: str
    kind: str
    convention: str | None = None
    bands: tuple[float, ...] = ()
    distinct: int = 0
    unit: str | None = None
    blank: tuple[str, ...] = ()
    group: bool = False
    by_position: bool = False
    required: bool = False
    extent: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "bands", tuple(map(float, self.bands)))  # JSON gives lists
        object.__setattr__(self, "extent", tuple(self.extent))
        object.__setattr__(self, "blank", tuple(self.blank))

    def describe(self) -> str:
        if self.bands:
            return f"category ({len(self.bands) + 1} bands)"
        if self.kind == "category":
            return f"category ({counted(self.distinct, 'value')})"
        convention = {",": "decimal comma", ".": None}.get(self.convention or ".", self.convention)
        details = ", ".join(filter(None, [self.unit, convention]))
        return f"{self.kind} ({details})" if details else self.kind


def fold(text: str) -> str:
    """The text without the differences that a reader would overlook."""
    if not (text.isascii() and text.isprintable()):
        text = normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(text.casefold().split())


def band_names(cuts: tuple[float, ...]) -> list[str]:
    """The name of each band, which includes its lower edge."""
    edges = [plain_number(cut) for cut in cuts]
    middle = [f"{low} to under {high}" for low, high in pairwise(edges)]
    return [f"under {edges[0]}", *middle, f"{edges[-1]} and over"]


def plain_number(number: float) -> str:
    return np.format_float_positional(float(number), trim="-")


def column_table(columns: Sequence[Column]) -> Grid:
    return Grid(["column", "read as"], [[column.name, column.describe()] for column in columns])
