"""One column's cells as text, and as categories. All work is on its distinct values."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairens.errors import InputError
from fairens.fairness.groups import Indices, Mask
from fairens.spelling import option
from fairens.tables.column import fold
from fairens.tables.values import notation
from fairens.tables.values.notation import matching

MAX_BLANK_WORDS = 3  # more texts than this among numbers are no words for a blank


class CellError(InputError):
    """A column with an unreadable cell. `words` are the texts that stand among its numbers."""

    def __init__(
        self, fault: str, column: str = "", words: Sequence[str] = (), advice: str = ""
    ) -> None:
        super().__init__(fault + advice)
        self.fault, self.column, self.words, self.advice = fault, column, words, advice


def blank_remedy(errors: Sequence[CellError], takes_options: bool) -> str | None:
    """What makes blanks of the texts among these columns' numbers, and harms no other column."""
    if not all(0 < len(error.words) <= MAX_BLANK_WORDS for error in errors):
        return None
    pairs = [f"{error.column}={word}" for error in errors for word in error.words]
    remedy = option("blank", pairs) if takes_options else "None"  # Python's own blank
    return f"{remedy} if that means a blank"


@lru_cache(maxsize=4096)
def category_key(text: str) -> str:
    """What a value typed as an option is compared by."""
    folded = fold(text).encode(errors="replace").decode()  # a shell may pass on invalid bytes
    return notation.plain_spelling(pa.array([folded]))[0].as_py()


class ColumnCells:
    """A column's distinct values; `codes` gives each row's place among them.

    decimal: the decimal mark, where the user stated one.
    separator: what parts the cells of a text file, which hints at its decimal mark.
    blank: the words that the user said mean blank.
    takes_options: whether a message may advise an option.
    """

    def __init__(
        self,
        column: pd.Series,
        decimal: str | None,
        separator: str | None,
        blank: Sequence[str],
        takes_options: bool = True,
    ) -> None:
        self.column, self.name = column, str(column.name).strip()
        self.decimal, self.separator, self.blank = decimal, separator, blank
        self.takes_options = takes_options

    @cached_property
    def _distinct(self) -> tuple[Indices, pa.Array, Mask]:
        codes, values = factorized(self.column)
        return codes, *_as_text(values)

    @property
    def codes(self) -> Indices:
        return self._distinct[0]

    @property
    def written(self) -> pa.Array:
        return self._distinct[1]

    @property
    def stored_as_number(self) -> Mask:
        return self._distinct[2]

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.written))

    @cached_property
    def _folded(self) -> pa.Array:
        tidy = matching(self.written, "([!-~]+( [!-~]+)*)?")  # these need only lower case
        folded = [fold(text) for text in self.written.filter(~tidy).to_pylist()]
        return pc.replace_with_mask(
            pc.ascii_lower(self.written), ~tidy, pa.array(folded, pa.string())
        )

    @cached_property
    def _keys(self) -> pa.Array:
        return notation.plain_spelling(self._folded)

    def among(self, words: Sequence[str]) -> Mask:
        """Which values are one of these words, in any spelling."""
        return np.asarray(pc.is_in(self._keys, pa.array(map(category_key, words), pa.string())))

    @cached_property
    def texts(self) -> pa.Array:
        """The folded values, with "" for each blank."""
        return pc.if_else(self.among(self.blank), "", self._folded) if self.blank else self._folded

    @cached_property
    def empty(self) -> Mask:
        return np.asarray(pc.binary_length(self.texts)) == 0

    @cached_property
    def filled(self) -> Mask:
        """The values that should be readable if this is a column of numbers or dates."""
        return ~matching(self.texts, notation.BLANK_AMONG_NUMBERS)

    def mostly(self, fitting: Mask) -> bool:
        """Whether most cells fit, so that a slip in one is refused and does not change the kind."""
        most_rows = 2 * self.counts[fitting].sum() > self.counts[self.filled].sum()
        return bool(most_rows or fitting.sum() > 4 * (self.filled & ~fitting).sum())

    def categories(self, *, blank_words: bool = False) -> pd.Categorical:
        """Each row's folded text, which is the same in every file format."""
        keys = notation.plain_spelling(self.texts).to_pandas()
        positions, names = pd.factorize(
            keys.where(self.filled if blank_words else ~self.empty), sort=True
        )
        return pd.Categorical.from_codes(positions[self.codes], names)

    def named_categories(self, *, all_numbers: bool) -> pd.Categorical:
        """The categories of a label or group, each under its commonest spelling."""
        categories = self.categories(blank_words=all_numbers)
        positions = np.empty(len(self.counts), dtype=np.intp)
        positions[self.codes] = categories.codes
        named = categories.rename_categories(self._commonest_spellings(positions))
        if all_numbers:
            order = np.argsort(pd.to_numeric(categories.categories, errors="coerce").to_numpy())
            return named.reorder_categories(named.categories[order])
        return named

    def _commonest_spellings(self, positions: Indices) -> list[str]:
        """A spelling for each category. `positions` gives each value's category, or -1."""
        kept = positions >= 0
        places, words = positions[kept], self.written.filter(kept)
        if len(places) == places.max(initial=-1) + 1:  # each has only one
            return words.take(np.argsort(places)).to_pylist()
        spellings = pd.DataFrame(
            {"place": places, "word": words.to_pandas(), "rows": self.counts[kept]}
        )
        rows = spellings.groupby(["place", "word"], as_index=False)["rows"].sum()
        commonest = rows.sort_values(["place", "rows"], ascending=[True, False], kind="stable")
        return list(commonest.drop_duplicates("place")["word"])

    def contains(self, mark: str) -> bool:
        return bool(pc.any(pc.match_substring(self.texts, mark)).as_py())

    def first(self, marked: Mask) -> str:
        """Where the first of the marked values stands, and what it says."""
        row = marked[self.codes].argmax()
        value = self.written[self.codes[row]].as_py()
        return f"column {self.name!r}, line {self.column.index[row]}: {value[:60]!r}"

    def refuse(self, faulty: Mask, complaint: str, advice: str = "") -> None:
        if faulty.any():
            raise CellError(f"{self.first(faulty)} {complaint}", self.name, advice=advice)


def factorized(column: pd.Series) -> tuple[Indices, pd.Index]:
    """Each row's place among the distinct values, of which a blank is one, and those values."""
    try:
        return pd.factorize(column, use_na_sentinel=False)
    except TypeError, NotImplementedError:  # cells that hold lists or records
        return pd.factorize(column.astype(object).map(str))


def _as_text(values: pd.Index) -> tuple[pa.Array, Mask]:
    """The values as trimmed text, and which of them were numbers, whose reading is in no doubt."""
    blank = np.asarray(values.isna())
    if values.dtype.kind in "iuf":
        array = values.fillna(0).to_numpy()  # `na_value` would round long integers to floats
        blank = blank | np.isnan(array)  # Arrow tells NaN from a missing value
        texts, numbers = pa.array(array), ~blank
    elif isinstance(values.dtype, pd.StringDtype):
        texts, numbers = pa.array(values), np.zeros_like(blank)
    else:
        objects = values.astype(object)
        texts = pa.array([cell_text(value) for value in objects], pa.string())
        numbers = np.array([_is_number(value) for value in objects], dtype=bool) & ~blank
    texts = pa.chunked_array(texts).combine_chunks().cast(pa.string())
    return pc.utf8_trim_whitespace(pc.if_else(blank, "", texts)), numbers


def cell_text(cell: object) -> str:
    """Older Parquet writers store text as bytes."""
    if isinstance(cell, bytes):
        with suppress(UnicodeError):
            if "".join((text := cell.decode()).split()).isprintable():
                return text
    return str(cell)


def _is_number(value: object) -> bool:
    kinds = int | float | Decimal | np.integer | np.floating
    return isinstance(value, kinds) and not isinstance(value, bool)
