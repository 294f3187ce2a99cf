"""A table as its user wrote it, before any column is given a meaning."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from fairens.errors import InputError, listing, unknown
from fairens.spelling import option
from fairens.tables.column import fold
from fairens.tables.values.cells import CellError
from fairens.tables.values.coded import LabelledCells
from fairens.tables.values.quantities import Quantities

SAMPLE_ROWS = 100  # the first rows, by which further columns are picked


@dataclass(frozen=True, eq=False)
class Table:
    """The cells under their header, indexed by line number. Each column has a name of its own.

    decimal, blank, no_header: as the user stated them.
    column_blanks: the words that mean blank in one column alone.
    unknowns: those of them that the file declares missing. Among groups they mean no answer.
    codes: the code behind each label of a column.
    takes_options: whether its caller can state options, as `Model.predict`'s cannot.
    separator: what parts the cells of a text file; None for a format whose cells have types.
    header: the names as written, where those of `frame` differ.
    other_headers: the line of each folded text near the top that could be a column's name.
    extras: why a column is no feature, such as an index or a copy.
    faults: why a column cannot be read, which matters only once it is used.
    schema: a Parquet file's own, for writing the same types again.
    from_pandas: whether pandas may already have turned words such as 'NA' into blanks.
    whole: reads the file again with all its columns, where some may have been passed over.
    """

    frame: pd.DataFrame
    notices: tuple[str, ...] = ()
    decimal: str | None = None
    separator: str | None = None
    blank: tuple[str, ...] = ()
    no_header: bool = False
    column_blanks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unknowns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    takes_options: bool = True
    header: Mapping[str, str] = field(default_factory=dict)
    other_headers: Mapping[str, int] = field(default_factory=dict)
    extras: Mapping[str, str] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)
    schema: pa.Schema | None = None
    from_pandas: bool = False
    whole: Callable[[], Table] | None = None
    _cells: dict[Any, Quantities] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_frame(cls, data: Any) -> Table:
        """From a frame or a list of mappings. The header counts as line 1, as in a spreadsheet."""
        if isinstance(data, list | tuple) and all(isinstance(record, Mapping) for record in data):
            names = dict.fromkeys(name for record in data for name in record)
            frame = pd.DataFrame(
                {
                    name: pd.Series([record.get(name) for record in data], dtype=object)
                    for name in names
                },
                range(len(data)),
            )
        elif isinstance(data, pd.DataFrame):
            named = [name for name in data.index.names if name not in (None, *data.columns)]
            frame = data.reset_index(named) if named else data
        elif hasattr(data, "__arrow_c_stream__"):
            frame = pa.table(data).to_pandas(integer_object_nulls=True)
        else:
            raise InputError(
                f"a table is a DataFrame, a dict or a list of dicts, not a {type(data).__name__}"
            )
        lines = pd.RangeIndex(2, len(frame) + 2)
        return cls(frame.set_axis(lines), from_pandas=isinstance(data, pd.DataFrame)).named()

    def named(self) -> Table:
        """Name unnamed and repeated columns.

        Of a repeated name, the columns become `name.0`, `name.1` and so on. If they are all alike,
        the first keeps the name.
        """
        written = [str(name) for name in self.frame.columns]
        times, taken = Counter(name.strip() for name in written), set(written)
        names, extras, seen = [], dict(self.extras), Counter[str]()
        for at, name in enumerate(written):
            own, bare = name, name.strip()
            if not bare:
                own = f"column {at + 1}"
            elif times[bare] > 1:
                twins = [
                    self.frame.iloc[:, n]
                    for n, other in enumerate(written)
                    if other.strip() == bare
                ]
                alike = all(twin.equals(twins[0]) for twin in twins)
                if seen[bare] or not alike:
                    own = f"{bare}.{seen[bare]}"
                if seen[bare] and alike:
                    extras[own] = f"it is a copy of the first column named {bare!r}"
                seen[bare] += 1
            while own != name and own in taken:
                own += "_"
            names.append(own)
            taken.add(own)
        header = {own: name for own, name in zip(names, written, strict=True) if own != name}
        frame = self.frame.set_axis(names, axis="columns")
        return replace(self, frame=frame, header=header, extras=extras)

    def numbered_from_one(self) -> Table:
        """pandas names the columns of a file with no header from 0, where we start at 1."""
        count = self.frame.shape[1]
        if set(self.frame.columns) != set(map(str, range(count))):
            return self
        return replace(self, frame=self.frame.rename(columns=lambda name: str(int(name) + 1)))

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, name: str) -> str:
        """The column meant by `name`, whatever its case and stray spaces."""
        if name in self.frame.columns:
            return name
        key = fold(name)
        for wanted in (key, key.removesuffix(".0")):
            matches = [column for column in self.frame.columns if fold(column) == wanted]
            if len(matches) > 1:
                raise InputError(f"{name!r} could be column {matches[0]!r} or {matches[1]!r}")
            if matches:
                return matches[0]
        if twins := [own for own, written in self.header.items() if key and fold(written) == key]:
            raise InputError(
                f"{len(twins)} columns are named {name!r}; choose from {listing(twins)}"
            )
        if line := self.other_headers.get(key):
            raise InputError(
                f"unknown column {name!r}, but line {line} holds that name; "
                f"if it is the header, use {option('header_row', line)}"
            )
        # The notices tell of another sheet, or of a header taken for a title.
        context = f" ({' '.join(self.notices)})" if self.notices else ""
        raise InputError(unknown("column", name, self.frame.columns) + context)

    def by_column[T](self, settings: Mapping[str, T]) -> dict[str, T]:
        """The same settings, under the header's own spelling of each name."""
        return {self.find(name): setting for name, setting in settings.items()}

    def rows(self, mask: Any) -> Table:
        return replace(self, frame=self.frame.loc[mask])

    def noting(self, notices: Sequence[str]) -> Table:
        """The same table with further notices, and with the cells that it has read so far."""
        noted = replace(self, notices=(*self.notices, *notices))
        noted._cells.update(self._cells)
        return noted

    def blank_in(self, name: str) -> tuple[str, ...]:
        """The words that mean blank in a column."""
        return (*self.blank, *self.column_blanks.get(name, ()))

    def cells(self, name: str, blank: Sequence[str] = ()) -> Quantities:
        """A column's cells, with further words that mean blank."""
        name = self.find(name)
        words = tuple(dict.fromkeys([*self.blank_in(name), *blank]))
        if name in self.faults:
            raise CellError(f"column {name!r}, {self.faults[name]}", name)
        if (name, words) not in self._cells:
            reading = self.frame[name], self.decimal, self.separator, words, self.takes_options
            labels = self.codes.get(name)
            cells = LabelledCells(labels, *reading) if labels else Quantities(*reading)
            self._cells[name, words] = cells
        return self._cells[name, words]


@dataclass(frozen=True)
class Wanted:
    """The columns to read: `names`, or all for None, and those that `further` picks by a sample."""

    names: Collection[str] | None = None
    further: Callable[[pd.DataFrame], Collection[str]] | None = None

    def positions(self, header: Sequence[str], head: Callable[[], pd.DataFrame]) -> list[int]:
        """All, unless each name is plainly in the header. `head` gives the first rows."""
        keys, folded = set(map(fold, self.names or ())), list(map(fold, header))
        if not (keys and keys < set(folded)):
            return list(range(len(header)))
        if self.further and len(sample := head()):
            keys |= set(map(fold, self.further(sample)))
        return [at for at, name in enumerate(folded) if name in keys]


def name_lines(lines: Sequence[int], most: int = 5) -> str:
    """'line 4', or 'lines 4, 9, 12' with a long list cut short."""
    return f"line{'s' if len(lines) > 1 else ''} {listing(lines, most, quoted=False)}"
