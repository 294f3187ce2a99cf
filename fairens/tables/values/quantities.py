"""A column read as numbers or as dates, where its cells settle what has two readings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairens.errors import InputError, Notice
from fairens.fairness.groups import Floats, Mask
from fairens.spelling import option
from fairens.tables.column import MAX_NUMBER, band_names
from fairens.tables.options import DATE_ORDERS
from fairens.tables.values import notation
from fairens.tables.values.cells import CellError, ColumnCells, blank_remedy
from fairens.tables.values.notation import matching

# With fewer, "1 year", "2 years" and "10+ years" are taken for categories, not for a slip.
MIN_VALUES_IN_UNIT = 11


class Parsed(NamedTuple):
    """Each row's value, the decimal mark or date order settled on, and what had to be assumed."""

    values: Any
    convention: str | None
    notices: list[str]
    unit: str | None = None


class Quantities(ColumnCells):
    """Cells that may also be read as numbers or dates."""

    @cached_property
    def kind(self) -> str:
        """What most cells hold: "number", "date" or "category"."""
        if self._bare_numbers is not None and not np.isnan(self._bare_numbers.values).all():
            return "number"
        if not (self.stored_as_number.any() or matching(self.texts, r".*\d.*").any()):
            return "category"
        units = self._units[self._numeric]
        worded = units[np.char.isalpha(units)]
        one_unit = self._numeric[self.filled].all() and len(set(worded)) == 1
        commonest = np.unique(worded, return_counts=True)[1].max(initial=0)
        wordy = not (one_unit or commonest >= MIN_VALUES_IN_UNIT)
        if self.mostly(self._numeric & ~(np.char.isalpha(self._units) & wordy)):
            return "number"
        return "date" if self.mostly(matching(self.texts, notation.DATE_SHAPE)) else "category"

    def names(self) -> pd.Categorical:
        """The categories of a label or group."""
        all_numbers = (
            self.kind == "number" and self._numeric.any() and self._numeric[self.filled].all()
        )
        return self.named_categories(all_numbers=bool(all_numbers))

    def numbers(self, known_mark: str | None = None, known_unit: str | None = None) -> Parsed:
        """Read numbers. The known decimal mark and unit are those of the training file."""
        if self._bare_numbers is not None and known_unit != "%":
            return self._bare_numbers._replace(
                convention=self._bare_numbers.convention or known_mark
            )
        hint = {",": ".", ";": ",", " ": "."}.get(self.separator or "")  # usual in such a file
        if hint and not self.contains(hint):
            # 1,234 among commas is as a rule a thousand; 1.234 among semicolons may be either.
            hint = known_mark or (hint if hint == "." else None)
        advice = _state_mark()
        values, mark, notices, _ = self._settle(
            {mark: self._numbers_by_mark[mark] for mark in self.decimal or ".,"},
            known_mark,
            hint,
            "as the decimal mark",
            advice if self.takes_options else "pass it as a number, not as text",
        )
        stored = self.stored_as_number & ~self.empty
        values[stored] = np.asarray(self.texts.filter(stored).cast(pa.float64()))
        unit = known_unit or self._unit(values)
        worded = np.char.isalpha(self._units) & (not unit.isalpha())
        if (faulty := self.filled & (~np.isfinite(values) | worded)).any():
            under = f" with {option('decimal', self.decimal)}" if self.decimal else ""
            words = self.written.filter(faulty).to_pylist()
            error = CellError(f"{self.first(faulty)} is not a number{under}", self.name, words)
            remedy = blank_remedy([error], self.takes_options)
            raise CellError(error.fault, self.name, words, f"; use {remedy}" if remedy else "")
        self.refuse(abs(values) > MAX_NUMBER, f"is past the limit of {MAX_NUMBER:g}")
        notices += self._check_unit(values, unit, known_unit)
        return Parsed(values[self.codes], mark, notices, unit)

    @property
    def shown_mark(self) -> str | None:
        """The decimal mark that its own cells prove, if they do."""
        if self.kind != "number":
            return None
        if self._bare_numbers is not None:
            return self._bare_numbers.convention
        shown = _shown(self._numbers_by_mark)
        return shown.pop() if len(shown) == 1 else None

    def refuse_assuming(self, mark: str, other: str) -> None:
        """Where a cell has two readings, though column `other` shows another mark than `mark`."""
        point, comma = self._numbers_by_mark.values()
        doubtful = np.isfinite(point) & np.isfinite(comma) & (point != comma) & ~self.empty
        if not (self.decimal or self.shown_mark):
            shown = ".,".replace(mark, "")
            advice = f"; column {other!r} has {shown!r} as its decimal mark, so {_state_mark()}"
            self.refuse(doubtful, "can be read in two ways", advice)

    def days(self, known_order: str | None = None, *, local: bool = False) -> Parsed:
        """Read dates as days since 1970. `known_order` was stated, or used by the training file.

        A time with a zone is a moment, counted in UTC, or else by its `local` calendar and clock.
        """
        if self.kind == "number" and matching(self.texts, notation.SERIAL)[self.filled].all():
            return self._serial_days(known_order)
        texts = notation.without_zones(self.texts) if local else self.texts
        readings = {order: notation.parse_days(texts, order) for order in DATE_ORDERS}
        hint = "day-first" if self.contains(".") else None  # as in 31.01.2024
        advice = "write dates as 2024-01-31"
        values, order, notices, _ = self._settle(
            readings,
            known_order,
            known_order or hint,
            "as the order",
            f"{advice}, or train with {option('types', {self.name: 'day-first'})} or month-first",
        )
        self.refuse(self.filled & np.isnan(values), f"is not a full date; {advice}")
        if (short := matching(self.texts, notation.SHORT_YEAR)).any():
            day = np.datetime64(int(values[self.codes[short[self.codes].argmax()]] // 1), "D")
            notices.append(
                f"In {self.first(short)} was read as {day}: two-digit years are taken to lie from "
                f"{notation.CENTURY}. If that is the wrong century, {advice}."
            )
        return Parsed(values[self.codes], order, notices)

    def _serial_days(self, order: str | None) -> Parsed:
        """A column that is known to hold dates, which have lost their format."""
        days = self.numbers().values - notation.SERIAL_OF_1970
        day = np.datetime64(int(days[self.filled[self.codes].argmax()] // 1), "D")
        return Parsed(
            days, order, [f"In {self.first(self.filled)} was read as Excel's serial for {day}."]
        )

    def banded(self, numbers: Floats, cuts: Sequence[float]) -> pd.Categorical:
        """Cut the numbers into bands, each of which includes its lower edge."""
        if not (len(cuts) and np.isfinite(cuts).all() and (np.diff(cuts) > 0).all()):
            example = option("bands", {self.name: [25, 45, 65]})
            raise InputError(f"{option('bands')} needs rising numbers, as in {example}")
        return pd.cut(
            numbers, [-np.inf, *cuts, np.inf], right=False, labels=band_names(tuple(cuts))
        )

    @cached_property
    def _bare_numbers(self) -> Parsed | None:
        """The usual column, of plain numbers in no doubt, in one cast. None for any other."""
        column, mark = self.column, None
        if self.blank:
            return None
        if column.dtype.kind in "iu" or (column.dtype.kind == "f" and column.dtype.itemsize == 8):
            values = column.to_numpy(float, na_value=np.nan)
            blanks = np.isnan(values).sum()
        elif column.dtype == "str" and self.decimal != ",":
            texts = pa.chunked_array(pa.array(column))
            try:
                texts[:20].filter(pc.not_equal(texts[:20], "")).cast(pa.float64())  # fails soon
                if pc.any(empty := pc.equal(texts, "")).as_py():
                    texts = pc.if_else(empty, None, texts)
                values, blanks = texts.cast(pa.float64()).to_numpy(), texts.null_count
            except pa.ArrowInvalid:
                return None
            if pc.any(pc.match_substring_regex(texts[:1000], notation.POINT_PROOF)).as_py():
                mark = "."
            elif pc.any(pc.match_substring(texts, ".")).as_py():
                return None
        else:
            return None
        readable = (abs(values) <= MAX_NUMBER).sum() + blanks == len(values)
        return Parsed(values, mark, [], "") if readable else None

    @cached_property
    def _amounts_and_units(self) -> tuple[pa.Array, Any]:
        return notation.split_units(pc.if_else(self.stored_as_number, "", self.texts))

    @property
    def _units(self) -> Any:
        return self._amounts_and_units[1]

    @cached_property
    def _numbers_by_mark(self) -> dict[str, Floats]:
        return {mark: notation.parse_numbers(self._amounts_and_units[0], mark) for mark in ".,"}

    @cached_property
    def _numeric(self) -> Mask:
        readable = np.isfinite(list(self._numbers_by_mark.values())).any(axis=0)
        return (readable | self.stored_as_number) & ~self.empty

    def _unit(self, values: Floats) -> str:
        """The commonest unit. A word must stand on most rows, or it is a slip, as in 1O."""
        marked = (self._units != "") & np.isfinite(values)
        rows = pd.Series(self.counts[marked]).groupby(self._units[marked]).sum()
        unit = str(rows.idxmax()) if len(rows) else ""
        return "" if unit.isalpha() and not self.mostly(self._units == unit) else unit

    def _check_unit(self, values: Floats, unit: str, known: str | None) -> list[str]:
        bare, others = self._units == "", "the training rows" if known else "the others"
        odd = ~bare & (self._units != unit)
        if unit == "%":  # 12 may mean 12%, whereas a spreadsheet stores 12% as 0.12
            fractions = bare & (abs(values) > 0) & (abs(values) < 1)
            odd |= bare & ((abs(values) > 1) | ((abs(values) == 1) & ~fractions.any()))
        self.refuse(
            odd & self.filled, f"is not in {unit} like {others}; write them all in one unit"
        )
        if known == "" and (unit == "%" or unit.isalpha()):
            self.refuse(
                ~bare, f"is in {unit}, but the training rows had no unit; write it as they did"
            )
        if unit == "%" and fractions.any():
            return [
                f"In {self.first(fractions)} has no %, so it was read as a fraction: 0.5 is 50%."
            ]
        return []

    def _settle(
        self,
        readings: Mapping[str, Floats],
        known: str | None,
        hint: str | None,
        role: str,
        advice: str,
    ) -> Parsed:
        """Merge the readings under each convention. The column's own cells outweigh any hint."""
        stacked = np.array(list(readings.values()))
        values, shown = np.fmax.reduce(stacked), _shown(readings)
        doubtful = values > np.fmin.reduce(stacked)
        if not doubtful.any():
            return Parsed(values, shown.pop() if len(shown) == 1 else known, [])
        candidates = set(shown) or {name for name in (known, hint) if name}
        if len(candidates) != 1:
            self.refuse(doubtful, "can be read in two ways", f"; {advice}")
        settled = candidates.pop()
        read_as = f"was read with {settled!r} {role}"
        notice = Notice(f"In {self.first(doubtful)} {read_as}.", f"If that is wrong, {advice}.")
        return Parsed(
            np.where(doubtful, readings[settled], values), settled, [] if shown else [notice]
        )


def _shown(readings: Mapping[str, Floats]) -> set[str]:
    """The conventions that some cell proves, as it can be read under no other."""
    readable = np.isfinite(list(readings.values()))
    alone = readable & (readable.sum(axis=0) == 1)
    return {name for name, proofs in zip(readings, alone, strict=True) if proofs.any()}


def _state_mark() -> str:
    return f"state the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
