"""Reading a few records without pandas, which is most of what one decision would cost.

Only a cell with one plain reading is read here. Any other sends its batch to the table reader.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np

from fairens.datasets.encoding import UNSEEN, Feature
from fairens.tables.column import MAX_NUMBER, Column, band_names, fold

_NUMBER = re.compile(r"-?\d{1,15}(\.\d\d?)?", re.ASCII)  # the same under any decimal mark
_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d", re.ASCII)
_EPOCH = date(1970, 1, 1)


def plain_reader(column: Column, feature: Feature) -> Callable[[Any], float]:
    """A function from a cell to what `Feature.numbers` would give. It raises on any other cell."""
    codes = {category: code for code, category in enumerate(feature.categories or ())}
    bands = band_names(column.bands) if column.bands else []
    literal = column.unit != "%" and not any(re.search(r"\d", fold(word)) for word in column.blank)

    def read(cell: Any) -> float:
        kind = type(cell)
        if cell is None or (kind is float and cell != cell) or (kind is str and not cell):
            return np.nan
        if column.kind == "category" and not bands:
            if kind in (str, int, bool) and (key := fold(str(cell))):
                word = key[0].isalpha() and not column.blank  # so it has no other spelling
                return codes.get(key, UNSEEN) if word else codes[key]
        elif column.kind == "date":
            if literal and kind in (str, date) and _DATE.fullmatch(str(cell)):
                return (date.fromisoformat(str(cell)) - _EPOCH).days
        elif literal:
            number = float(cell) if kind is str and _NUMBER.fullmatch(cell) else cell
            if type(number) in (int, float, np.float64, np.int64) and abs(number) <= MAX_NUMBER:
                return codes[bands[bisect_right(column.bands, number)]] if bands else float(number)
        raise ValueError(cell)

    return read
