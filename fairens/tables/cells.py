"""One column, read as categories, numbers or dates. All work is on its distinct values."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairens.errors import InputError
from fairens.fairness.groups import Floats, Mask
from fairens.tables import spelling
from fairens.tables.spelling import matching

LARGEST = 1e100  # its square, summed over any table, is still finite
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def fold(text: str) -> str:
    """The text without the differences that a reader would overlook."""
    return " ".join(normalize("NFKC", text).translate(_INVISIBLE).casefold().split())


def category_key(text: str) -> str:
    """What a value typed as an option is compared by."""
    folded = fold(text).encode(errors="replace").decode()  # a shell may pass on invalid bytes
    return spelling.plain_spelling(pa.array([folded]))[0].as_py()


def as_option(name: str) -> str:
    """A column's name as it is typed in a shell."""
    return name if name.replace("-", "_").isidentifier() else f'"{name}"'


class Reading(NamedTuple):
    """Each row's value, the decimal mark or date order settled on, and what had to be assumed."""

    values: Floats
    convention: str | None
    notices: list[str]


class Cells:
    """A column's distinct values; `codes` gives each row's place among them."""

    def __init__(self, column: pd.Series, decimal: str | None, separator: str | None) -> None:
        self.name, self.lines = str(column.name).strip(), column.index
        self.option = as_option(self.name)
        self.decimal, self.separator = decimal, separator
        try:
            self.codes, values = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # cells that hold lists or records
            self.codes, values = pd.factorize(column.map(str), use_na_sentinel=False)
        self.counts = np.bincount(self.codes, minlength=len(values))
        self.written, self.stored_as_number = _as_text(values)

    @cached_property
    def texts(self) -> pa.Array:
        tidy = matching(self.written, "[!-~]+( [!-~]+)*")  # these need only lower case
        folded = [fold(text) for text in self.written.filter(~tidy).to_pylist()]
        return pc.replace_with_mask(
            pc.ascii_lower(self.written), ~tidy, pa.array(folded, pa.string())
        )

    @cached_property
    def empty(self) -> Mask:
        return np.asarray(pc.binary_length(self.texts)) == 0

    @cached_property
    def filled(self) -> Mask:
        """The values that should be readable if this is a column of numbers or dates."""
        return ~self.empty & ~np.asarray(pc.is_in(self.texts, pa.array(spelling.BLANK_WORDS)))

    @cached_property
    def _numbers_by_mark(self) -> dict[str, Floats]:
        typed_in = pc.if_else(self.stored_as_number, "", self.texts)
        return {mark: spelling.parse_numbers(typed_in, mark) for mark in ".,"}

    @cached_property
    def numeric(self) -> Mask:
        readable = np.isfinite(list(self._numbers_by_mark.values())).any(axis=0)
        return readable | self.stored_as_number

    @cached_property
    def kind(self) -> str:
        """What most cells hold, so that a slip in one is refused and does not change the kind."""
        if self._mostly(self.numeric):
            return "number"
        return "date" if self._mostly(matching(self.texts, spelling.DATE_SHAPE)) else "category"

    def _mostly(self, fitting: Mask) -> bool:
        most_rows = 2 * self.counts[fitting].sum() > self.counts[self.filled].sum()
        return bool(most_rows or fitting.sum() > 4 * (self.filled & ~fitting).sum())

    def categories(self, *, blank_words: bool = False) -> pd.Categorical:
        """Each row's folded text, which is the same in every file format."""
        keys = spelling.plain_spelling(self.texts).to_pandas()
        places, names = pd.factorize(
            keys.where(self.filled if blank_words else ~self.empty), sort=True
        )
        return pd.Categorical.from_codes(places[self.codes], names)

    def named_categories(self) -> pd.Categorical:
        """The categories of a label or group, each under its commonest spelling."""
        all_numbers = bool(self.numeric.any() and self.numeric[self.filled].all())
        categories = self.categories(blank_words=all_numbers)
        places = np.empty(len(self.counts), dtype=np.intp)
        places[self.codes] = categories.codes
        spellings = pd.DataFrame(
            {"place": places, "word": self.written.to_pandas(), "rows": self.counts}
        )
        rows = spellings[places >= 0].groupby(["place", "word"])["rows"].sum()
        words = [word for _, word in rows.groupby("place").idxmax()]
        named = categories.rename_categories(words)
        if all_numbers:
            order = np.argsort(pd.to_numeric(categories.categories, errors="coerce").to_numpy())
            return named.reorder_categories(named.categories[order])
        return named

    def numbers(self, known_mark: str | None = None) -> Reading:
        """Read numbers. `known_mark` is the decimal mark that the training file used."""
        hint = {",": ".", ";": ","}.get(self.separator or "")  # the mark usual in such a file
        if hint and not self._contains(hint):
            # 1,234 among commas is as a rule a thousand; 1.234 among semicolons may be either.
            hint = known_mark or (hint if hint == "." else None)
        values, mark, notices = self._settle(
            {mark: self._numbers_by_mark[mark] for mark in self.decimal or ".,"},
            known_mark,
            hint,
            "as the decimal mark",
            "state the decimal mark with --decimal '.' or --decimal ','",
        )
        stored = self.stored_as_number
        values[stored] = np.asarray(self.texts.filter(stored).cast(pa.float64()))
        under = f" with --decimal {self.decimal}" if self.decimal else ""
        self._refuse(
            self.filled & ~np.isfinite(values),
            f"is not a number{under}; correct it, "
            f"or train with --type {self.option}=category or --drop {self.option}",
        )
        self._refuse(abs(values) > LARGEST, f"is past the limit of {LARGEST:g}; correct it")
        self._refuse_mixed_units(values)
        return Reading(values[self.codes], mark, notices)

    def days(self, known_order: str | None = None) -> Reading:
        """Read dates as days since 1970. `known_order` was stated, or used by the training file."""
        readings = {order: spelling.parse_days(self.texts, order) for order in spelling.DATE_ORDERS}
        hint = "day-first" if self._contains(".") else None  # as in 31.01.2024
        advice = "write dates as 2024-01-31"
        values, order, notices = self._settle(
            readings,
            known_order,
            known_order or hint,
            "as the order",
            f"{advice}, or train with --type {self.option}=day-first or month-first",
        )
        self._refuse(self.filled & np.isnan(values), f"is not a full date; {advice}")
        return Reading(values[self.codes], order, notices)

    def _settle(
        self,
        readings: Mapping[str, Floats],
        known: str | None,
        hint: str | None,
        role: str,
        advice: str,
    ) -> Reading:
        """Merge the readings under each convention. Where they differ, all evidence must agree."""
        stacked = np.array(list(readings.values()))
        values, readable = np.fmax.reduce(stacked), np.isfinite(stacked)
        doubtful = values > np.fmin.reduce(stacked)
        alone = readable & (readable.sum(axis=0) == 1)
        shown = {name for name, proofs in zip(readings, alone, strict=True) if proofs.any()}
        if not doubtful.any():
            return Reading(values, shown.pop() if len(shown) == 1 else known, [])
        candidates = {name for name in (known, *(shown or [hint])) if name}
        if len(candidates) != 1:
            self._refuse(doubtful, f"can be read in two ways; {advice}")
        settled = candidates.pop()
        read_as = f"was read with {settled!r} {role}"
        notice = f"In {self._first(doubtful)} {read_as}. If that is wrong, {advice}."
        return Reading(
            np.where(doubtful, readings[settled], values), settled, [] if shown else [notice]
        )

    def _refuse_mixed_units(self, values: Floats) -> None:
        signs = pc.extract_regex(self.texts, f"(?P<unit>%|{spelling.CURRENCY})")
        units = pc.struct_field(signs, "unit").to_pandas()
        if units.notna().any():
            unit = units.mode()[0]
            unmarked = (np.abs(values) > 1) & (unit == "%")  # 12 beside 15% may mean 12%
            odd = np.where(units.isna(), unmarked, units != unit)
            self._refuse(odd, f"is not in {unit} like the others; write them all in one unit")

    def banded(self, numbers: Floats, cuts: Sequence[float]) -> pd.Categorical:
        """Cut the numbers into bands, each of which includes its lower edge."""
        if not (len(cuts) and np.isfinite(cuts).all() and (np.diff(cuts) > 0).all()):
            raise InputError(f"--bands needs rising numbers, as in --bands {self.option}=25,45,65")
        edges = [show_number(cut) for cut in cuts]
        middle = [f"{low} to under {high}" for low, high in pairwise(edges)]
        names = [f"under {edges[0]}", *middle, f"{edges[-1]} and over"]
        return pd.cut(numbers, [-np.inf, *cuts, np.inf], right=False, labels=names)

    def _contains(self, mark: str) -> bool:
        return bool(pc.any(pc.match_substring(self.texts, mark)).as_py())

    def _first(self, marked: Mask) -> str:
        row = marked[self.codes].argmax()
        value = self.written[self.codes[row]].as_py()
        return f"column {self.name!r}, line {self.lines[row]}: {value[:60]!r}"

    def _refuse(self, faulty: Mask, complaint: str) -> None:
        if faulty.any():
            raise InputError(f"{self._first(faulty)} {complaint}")


def _as_text(values: pd.Index) -> tuple[pa.Array, Mask]:
    """The values as trimmed text, and which of them were numbers, whose reading is in no doubt."""
    if isinstance(values, pd.CategoricalIndex):
        values = values.astype(object)
    blank = np.asarray(values.isna())
    if values.dtype.kind in "iuf":
        texts, numbers = pa.array(values.to_numpy(na_value=0)), ~blank
    elif isinstance(values.dtype, pd.StringDtype):
        texts, numbers = pa.array(values), np.zeros_like(blank)
    else:
        texts = pa.array([str(value) for value in values], pa.string())
        numbers = np.array([_is_number(value) for value in values], dtype=bool) & ~blank
    texts = pa.chunked_array(texts).combine_chunks().cast(pa.string())
    return pc.utf8_trim_whitespace(pc.if_else(blank, "", texts)), numbers


def _is_number(value: object) -> bool:
    kinds = int | float | Decimal | np.integer | np.floating
    return isinstance(value, kinds) and not isinstance(value, bool)


def show_number(number: float) -> str:
    return np.format_float_positional(float(number), trim="-")


def is_identifier(values: pd.Categorical | Floats) -> bool:
    """Whether so few values repeat that they name rows, not kinds of row."""
    column = pd.Series(values)
    distinct = column.nunique()
    return distinct > 5 and distinct >= (0.5 if distinct > 100 else 0.9) * column.count()
