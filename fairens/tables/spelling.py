"""The ways people write numbers and dates. Each function reads many folded texts at once."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairens.fairness.groups import Floats, Mask

# Blank only among numbers or dates: elsewhere NA may be Namibia.
BLANK_WORDS = ("na", "n/a", "nan", "null", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#num!")
CURRENCY = "[$€£¥₹]"
DATE_ORDERS = ("day-first", "month-first")

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = rf"(\d\d?[-/.]\d\d?[-/.]|\d\d?[-. ]+{_MONTH}[-., ]+|{_MONTH}\.? \d\d?,? )\d\d(\d\d)?"
DATE_SHAPE = rf"({_YEAR_FIRST}|{_YEAR_LAST})(,?[ t]\d\d?:.*)?"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def matching(texts: pa.Array, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(texts, f"^(?:{pattern})$"), dtype=bool)


def rewrite(texts: pa.Array, *rules: tuple[str, str]) -> pa.Array:
    for pattern, replacement in rules:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def plain_spelling(texts: pa.Array) -> pa.Array:
    """Give 3, 03, 3.0 and 3,0 one spelling, and leave other text alone."""
    return rewrite(
        texts,
        (r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1"),  # a date from Excel
        (r"^(-?\d+),(\d\d?|\d{4,})$", r"\1.\2"),
        (r"^(?:\+|(-))?0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", r"\1\2\3"),
    )


def parse_numbers(texts: pa.Array, mark: str) -> Floats:
    """The numbers, with `mark` as the decimal mark; NaN where a text is not one."""
    numbers = np.full(len(texts), np.nan)
    bare = rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?"
    simple = matching(texts, bare)
    numbers[simple] = _floats(texts.filter(simple), mark)

    dressed = ~simple & matching(texts, rf"([-+−(). ,'’%\de]|{CURRENCY})+")
    undressed = rewrite(
        texts.filter(dressed),
        ("−", "-"),
        (rf"^([-+(]?){CURRENCY} ?| ?(?:{CURRENCY}|%)(\)?)$", r"\1\2"),
        (r"^\((.+)\)$|^(.+)-$", r"-\1\2"),  # as accountants write negative numbers
    )
    gap = "[, '’]" if mark == "." else "[. '’]"
    valid = matching(undressed, rf"{bare}|[+-]?[1-9]\d?\d?({gap}\d{{3}})+([{mark}]\d*)?")
    digits = rewrite(undressed.filter(valid), (gap, ""))
    numbers[np.flatnonzero(dressed)[valid]] = _floats(digits, mark)
    percent = np.array(pc.ends_with(texts, "%"), dtype=bool)
    numbers[percent] /= 100  # as a spreadsheet stores them
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _floats(texts: pa.Array, mark: str) -> Floats:
    return np.asarray(pc.replace_substring(texts, mark, ".").cast(pa.float64()))


def parse_days(texts: pa.Array, order: str) -> Floats:
    """Days since 1970, with `order` for dates such as 01/02/2024; NaN where a text is not one."""
    days = np.full(len(texts), np.nan)
    iso = matching(texts, f"{_YEAR_FIRST}([ t].*)?")
    days[iso] = _days(pc.utf8_upper(texts.filter(iso)), "ISO8601")

    spaced = rewrite(texts, (_MONTH, r"\1"), ("[-/., ]+", " "))
    calendars = ("%d %m %Y" if order == "day-first" else "%m %d %Y", "%d %b %Y", "%b %d %Y")
    local = matching(texts, DATE_SHAPE) & ~iso
    for calendar, clock in product(calendars, _CLOCKS):
        unread = local & np.isnan(days)
        if unread.any():
            days[unread] = _days(spaced.filter(unread), calendar + clock)
    return days


def _days(texts: pa.Array, layout: str) -> Floats:
    moments = pd.to_datetime(texts.to_pandas(), format=layout, errors="coerce", utc=True)
    elapsed = moments.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
    return elapsed / np.timedelta64(1, "D")
