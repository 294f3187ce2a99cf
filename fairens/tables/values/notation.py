"""The ways people write numbers and dates. Each function reads many folded texts at once."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairens.fairness.groups import Floats, Mask

# Blank only among numbers or dates: elsewhere NA may be Namibia. Each spreadsheet error is one.
BLANK_AMONG_NUMBERS = r"|na|n/a|nan|nat|null|<na>|\?|#n/a|#getting_data|#[^ 1-9]+[!?]|err:\d{3}"
CURRENCY = r"\p{Sc}"
POINT_PROOF = r"^-?(0\.\d|\d+\.(\d\d?|\d{4,})$|\d{4,}\.)"  # a point that cannot part thousands
CENTURY = "1940 to 2039"
SERIAL, SERIAL_OF_1970 = r"[1-9]\d{4}([.,]\d+)?", 25_569  # Excel's count of days, from 1927 on

_CODES = "usd|eur|gbp|chf|cad|aud|jpy|inr|sek|nok|dkk|pln"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_TIME = r"(,?[ t]\d\d?:.*)?"
_SHORT = rf"(\d\d?[-/.]\d\d?[-/.]|\d\d?[-. ]+{_MONTH}[-., ]+|{_MONTH}\.? \d\d?,? )\d\d"
SHORT_YEAR = rf"{_SHORT}{_TIME}"
DATE_SHAPE = rf"({_YEAR_FIRST}|{_SHORT}(\d\d)?){_TIME}"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def matching(texts: pa.Array, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(texts, f"^(?:{pattern})$"), dtype=bool)


def rewrite(texts: pa.Array, *rules: tuple[str, str]) -> pa.Array:
    for pattern, replacement in rules:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def plain_spelling(texts: pa.Array) -> pa.Array:
    """Give 3, 03, 3.0 and 3,0 one spelling, and leave other text alone."""
    digits = matching(texts, r"[-+\d][-\d.,: ]*")
    if not digits.any():
        return texts
    plain = rewrite(
        texts.filter(digits),
        (r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1"),  # a date from Excel
        (r"^(-?\d+),(\d\d?|\d{4,})$", r"\1.\2"),
        (r"^(?:\+|(-))?0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$", r"\1\2\3"),
    )
    return pc.replace_with_mask(texts, digits, plain)


def split_units(texts: pa.Array) -> tuple[pa.Array, Any]:
    """Each text without its unit's letters, and the unit: a word, %, a currency's sign or ""."""
    units = np.full(len(texts), "", dtype="U12")
    marked = matching(texts, rf"(({_CODES}) )?[^a-z\d]*\d.*") & ~matching(texts, r"[-+\d.,e]*\d")
    if not marked.any():
        return texts, units
    amounts, word = texts.filter(marked), r"(?P<unit>\pL+)"
    patterns = (
        rf"^[-+−\d.,'’ ]*\d ?{word}\.?$",
        rf"^(?P<unit>{_CODES}) [-+−\d.,'’ ]+$",
        rf"(?P<unit>%|{CURRENCY})",
    )
    symbols = pc.coalesce(
        *(pc.struct_field(pc.extract_regex(amounts, pattern), 0) for pattern in patterns)
    )
    symbols = rewrite(symbols.fill_null(""), (r"^(..+)s$", r"\1"))  # 1 month, 2 months
    units[marked] = symbols.to_numpy(zero_copy_only=False)
    amounts = rewrite(amounts, (rf"(\d) ?{word}\.?$", r"\1"), (f"^({_CODES}) ", ""))
    return pc.replace_with_mask(texts, marked, amounts), units


def parse_numbers(texts: pa.Array, mark: str) -> Floats:
    """The numbers, with `mark` as the decimal mark; NaN where a text is not one."""
    numbers = np.full(len(texts), np.nan)
    bare = rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?"
    simple = matching(texts, bare)
    numbers[simple] = _floats(texts.filter(simple), mark)

    dressed = ~simple & matching(texts, rf"([-+−(). ,'’%\de]|{CURRENCY})+")
    if not dressed.any():
        return np.where(np.isfinite(numbers), numbers, np.nan)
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


def without_zones(texts: pa.Array) -> pa.Array:
    return rewrite(texts, (r"(:\d\d(?:\.\d+)?) ?(?:z|[+-]\d\d(?::?\d\d)?)$", r"\1"))


def parse_days(texts: pa.Array, order: str) -> Floats:
    """Days since 1970, with `order` for dates such as 01/02/2024; NaN where a text is not one."""
    days = np.full(len(texts), np.nan)
    iso = matching(texts, f"{_YEAR_FIRST}([ t].*)?")
    days[iso] = _days(pc.utf8_upper(texts.filter(iso)), "ISO8601")

    spaced = rewrite(
        texts,
        (_MONTH, r"\1"),
        ("[-/., ]+", " "),
        (r"^(\w+ \w+) ([0-3]\d)( |$)", r"\1 20\2\3"),
        (r"^(\w+ \w+) ([4-9]\d)( |$)", r"\1 19\2\3"),
    )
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
