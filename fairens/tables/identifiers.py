"""Columns that name rows, people or places, and so are no amounts."""

import numpy as np
import pandas as pd

from fairens.fairness.copies import rarely_repeats
from fairens.fairness.groups import Floats
from fairens.tables.names import KEY, NUMBERED, PERSONAL, is_place, name_words
from fairens.tables.values.cells import ColumnCells
from fairens.tables.values.notation import matching


def holds_codes(cells: ColumnCells, values: Floats) -> bool:
    """Whether whole numbers are codes, as their name or their leading zeros show."""
    if (values > np.floor(values)).any():
        return False
    words = name_words(cells.name)
    if is_place(cells.name) or KEY.fullmatch(words) or words.split()[-1:] == ["code"]:
        return True
    text = cells.column.dtype.kind not in "iuf"
    return text and bool(matching(cells.written, r"0\d{2,}").any())


def numbers_the_rows(name: str, values: Floats) -> bool:
    """Whole numbers that count the rows, or that hardly repeat and are named as an identifier."""
    numbers = pd.Index(values).dropna()
    if (numbers > np.floor(numbers)).any() or not rarely_repeats(values):
        return False
    dense = numbers.is_unique and numbers.max() - numbers.min() < 1.25 * len(numbers)
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    named = any(pattern.fullmatch(name_words(name)) for pattern in (NUMBERED, PERSONAL))
    amount = name_words(name).split()[-1:] in (["loan"], ["account"], ["staff"])
    # In a short table, ages can be dense by chance.
    return bool((named and not amount) or (dense and (in_order or len(numbers) > 100)))
