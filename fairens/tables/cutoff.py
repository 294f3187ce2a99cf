"""A score's cut-off, read as one more cell of the score's column."""

import numpy as np
import pyarrow as pa

from fairens.errors import InputError, Notice
from fairens.spelling import option
from fairens.tables.column import fold, plain_number
from fairens.tables.values import notation
from fairens.tables.values.quantities import Quantities


def read_cutoff(cells: Quantities, stated: float | str) -> tuple[float, list[str]]:
    """The cut-off on the scale of the scores as they are read, and notices."""
    scores, mark, _, unit = cells.numbers()
    cutoff, own_unit = _parsed(stated, cells.decimal or mark or ".")
    if not np.isfinite(cutoff):
        raise InputError(f"{option('cutoff')} takes a number, not {stated!r}")

    column, notices = f"column {cells.name!r}", list[str]()
    # A spreadsheet stores percentages as plain fractions, and money as plain numbers.
    fractions = not (abs(scores) > 1).any()
    stored_plain = not unit and (fractions if own_unit == "%" else not own_unit.isalpha())
    if own_unit and own_unit != unit and not stored_plain:
        raise InputError(
            f"{option('cutoff', stated)} is in {own_unit}, but {column} "
            f"{f'is in {unit}' if unit else 'has no unit'}; write it as the scores are written"
        )
    if unit == "%" and not own_unit and cutoff:
        as_percent = option("cutoff", f"{str(stated).strip().removesuffix('.0')}%")
        if abs(cutoff) >= 1:
            raise InputError(
                f"{column} is in %, but {option('cutoff', stated)} is not; use {as_percent}"
            )
        percent = plain_number(round(100 * cutoff, 10))
        fact = f"The cut-off has no %, unlike {column}, so it was read as a fraction: {percent}%."
        notices.append(Notice(fact, f"If that is wrong, use {as_percent}."))
    if "%" in (unit, own_unit):  # 12.31 / 100 and 0.1231 may differ in their last bit
        tied = scores[np.isclose(scores, cutoff, rtol=1e-15, atol=0)]
        cutoff = float(min(tied, default=cutoff))
    return cutoff, notices


def _parsed(stated: float | str, mark: str) -> tuple[float, str]:
    """The number, or NaN, and its unit. The column's decimal mark settles what has two readings."""
    if isinstance(stated, float):
        return stated, ""
    text = fold(str(stated)).encode(errors="replace").decode()  # a shell may pass on invalid bytes
    amounts, units = notation.split_units(pa.array([text]))
    readings = (notation.parse_numbers(amounts, each).item() for each in (mark, ".", ","))
    return next(filter(np.isfinite, readings), np.nan), str(units[0])
