"""Keeping text from being run as a formula when a spreadsheet opens a text file."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Text that already starts with apostrophes is guarded too, so that the guard can be undone.
_FORMULA = r"^'*(?:\s*[=+@-]|[\t\r])"
_SIGNED_NUMBER = r"^\s*[+-][\d\s.,%$€£]*(?:\d[eE][+-]?\d+)?$"


def guard(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would take for a formula."""
    risky = _is_risky(texts)
    if not risky.true_count:
        return texts
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def unguard(texts: pa.Array) -> pa.Array:
    quoted = pc.starts_with(texts, "'")
    if not quoted.true_count:
        return texts
    rest = pc.utf8_slice_codeunits(texts, 1)
    return pc.if_else(pc.and_(quoted, _is_risky(rest)), rest, texts)


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its header and its text cells guarded."""
    safe = frame.set_axis(_guarded(pd.Series(frame.columns)).tolist(), axis="columns")
    for place, (_, column) in enumerate(frame.items()):
        safe.isetitem(place, _guarded(column))
    return safe


def _guarded(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufmM":
        return column
    texts = column.map(str, na_action="ignore").astype("str").fillna("")
    risky = _is_risky(pa.array(texts.tolist(), pa.string())).to_numpy(zero_copy_only=False)
    return column.astype(object).mask(risky, "'" + texts) if risky.any() else column


def _is_risky(texts: pa.Array) -> pa.Array:
    distinct = pc.unique(texts.filter(pc.less(texts, "A")))  # all that can start a formula
    formula, number = (pc.match_substring_regex(distinct, p) for p in (_FORMULA, _SIGNED_NUMBER))
    return pc.is_in(texts, distinct.filter(pc.and_not(formula, number)))
