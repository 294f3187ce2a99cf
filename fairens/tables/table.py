"""A table as its user wrote it, before any column is given a meaning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from fairens.errors import InputError, unknown
from fairens.tables.cells import Cells, fold

Setting = TypeVar("Setting")


@dataclass(frozen=True, eq=False)
class Table:
    """The cells under their header, indexed by line number.

    decimal: the decimal mark, where the user stated one.
    separator: what parts the cells of a text file, which hints at its decimal mark.
    """

    frame: pd.DataFrame
    notices: tuple[str, ...] = ()
    decimal: str | None = None
    separator: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}")
        for name, count in Counter(name.strip() for name in self.frame.columns).items():
            if count > 1:
                raise InputError(f"{count} columns are named {name!r}; give each its own name")

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Table:
        """Number the rows as a spreadsheet would, with the header on line 1."""
        named = frame.set_axis([str(name) for name in frame.columns], axis="columns")
        return cls(named.set_axis(pd.RangeIndex(2, len(frame) + 2)))

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, name: str) -> str:
        """The column meant by `name`, whatever its case and stray spaces."""
        if name in self.frame.columns:
            return name
        matches = [column for column in self.frame.columns if fold(column) == fold(name)]
        if len(matches) > 1:
            raise InputError(f"{name!r} could be column {matches[0]!r} or {matches[1]!r}")
        if not matches:
            # The notices tell of another sheet, or of a header taken for a title.
            context = f" ({' '.join(self.notices)})" if self.notices else ""
            raise InputError(unknown("column", name, self.frame.columns) + context)
        return matches[0]

    def by_column(self, settings: Mapping[str, Setting]) -> dict[str, Setting]:
        """The same settings, under the header's own spelling of each name."""
        return {self.find(name): setting for name, setting in settings.items()}

    def rows(self, mask: Any) -> Table:
        return replace(self, frame=self.frame.loc[mask])

    def cells(self, name: str) -> Cells:
        return Cells(self.frame[self.find(name)], self.decimal, self.separator)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_lines(lines: Sequence[int], most: int = 5) -> str:
    """'line 4', or 'lines 4, 9, 12' with a long list cut short."""
    rest = f" and {len(lines) - most:,} more" if len(lines) > most else ""
    return f"line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines[:most]))}{rest}"
