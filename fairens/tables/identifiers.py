"""Columns that name rows, people or places, and so are no amounts."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from fairens.fairness.copies import rarely_repeats
from fairens.fairness.groups import Floats, Groups
from fairens.tables.table import Table
from fairens.tables.values.cells import ColumnCells
from fairens.tables.values.notation import matching

MIN_PEOPLE = 25
MAX_MEAN_ROWS = 10  # of one person, unless the groups confirm the key

_PERSON = (
    "applicant|application|account|acct|borrower|candidate|case|client|cust|customer|defendant|emp"
    "|employee|household|loan|member|participant|patient|person|record|respondent|row|staff"
    "|student|subject|user|worker"
)
_KEY = re.compile(rf"(.* )?(id|identifier|key|uu?id|guid|ssn|({_PERSON})id)( \d+)?|id .*")
_NUMBERED = re.compile(r"(.* )?(no|nr|nbr|num|number|nummer|ref|reference|index|idx|serial|#)")
_PERSONAL = re.compile(rf"(.* )?({_PERSON}) ?(no|nr|nbr|num|number|ref|code|name|#)?")
_PLACE = re.compile(
    r"(.* )?(zip|zip ?code|zip5|postal|post ?code|postal ?code|plz|fips|tract)( .*)?"
)


def name_words(name: str) -> str:
    """A column's name as words in lower case: 'StaffNumber' gives 'staff number'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def is_place(name: str) -> bool:
    return bool(_PLACE.fullmatch(name_words(name)))


def holds_codes(cells: ColumnCells, values: Floats) -> bool:
    """Whether whole numbers are codes, as their name or their leading zeros show."""
    if (values % 1 > 0).any():
        return False
    words = name_words(cells.name)
    if is_place(cells.name) or _KEY.fullmatch(words) or words.split()[-1:] == ["code"]:
        return True
    text = cells.column.dtype.kind not in "iuf"
    return text and bool(matching(cells.written, r"0\d{2,}").any())


def numbers_the_rows(name: str, values: Floats) -> bool:
    """Whole numbers that count the rows, or that hardly repeat and are named as an identifier."""
    numbers = pd.Index(values).dropna()
    if (numbers % 1 != 0).any() or not rarely_repeats(values):
        return False
    dense = numbers.is_unique and numbers.max() - numbers.min() < 1.25 * len(numbers)
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    named = any(pattern.fullmatch(name_words(name)) for pattern in (_NUMBERED, _PERSONAL))
    amount = name_words(name).split()[-1:] in (["loan"], ["account"], ["staff"])
    # In a short table, ages can be dense by chance.
    return bool((named and not amount) or (dense and (in_order or len(numbers) > 100)))


def person_key(table: Table, candidates: Collection[str], groups: Groups) -> str | None:
    """The column whose many values each stand on a few rows, as one person's do.

    Its name may show that. So may the groups, since all of a person's rows lie in one.
    """
    keys = []
    for name in (name for name in candidates if not is_place(name)):
        words, cells = name_words(name), table.cells(name)
        numbered, personal = _NUMBERED.fullmatch(words), _PERSONAL.fullmatch(words)
        named = _KEY.fullmatch(words) or (personal and (numbered or cells.kind == "category"))
        if not (named or numbered or personal or cells.kind == "category"):
            continue
        codes = cells.categories(blank_words=True).codes.astype(np.intp)
        known = (codes >= 0) & groups.counted
        people, rows = len(np.unique(codes[known])), known.sum()
        if people < MIN_PEOPLE or people == rows:
            continue
        # Rows beyond each value's first that lie in a further group, against what chance gives.
        strays = len(np.unique(codes[known] * groups.count + groups.codes[known])) - people
        mixing = 1 - ((groups.sizes / groups.sizes.sum()) ** 2).sum()
        expected = mixing * (np.bincount(codes[known]) > 1).sum()
        confirmed = expected >= 5 and strays <= 0.05 * expected
        if (named and confirmed) or ((named or confirmed) and rows <= MAX_MEAN_ROWS * people):
            keys.append((confirmed, bool(named), people, name))
    return max(keys)[-1] if keys else None
