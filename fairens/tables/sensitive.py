"""Features that hold a protected attribute."""

import re
from collections.abc import Collection

from fairens.errors import listing
from fairens.spelling import option
from fairens.tables import names as known
from fairens.tables.names import name_words
from fairens.tables.table import Table

MAX_PROTECTED_VALUES = 30


def protected(table: Table, names: Collection[str]) -> tuple[list[str], list[str]]:
    """The columns that hold a protected attribute, by their name or their values, and a notice."""
    columns = [
        name
        for name in names
        if known.PROTECTED.fullmatch(name_words(name)) or _holds_one(table, name)
    ]
    notice = (
        f"Left out of the features as protected attributes: {listing(columns)}. "
        f"To let decisions depend on one, name it as in {option('use', columns[:1])}."
    )
    return columns, [notice] if columns else []


def _holds_one(table: Table, name: str) -> bool:
    """A file with no header, or in another language, has only its values to show it."""
    if table.frame[name].dtype.kind in "biuf" or table.cells(name).kind != "category":
        return False
    values = table.cells(name).categories().categories
    if len(values) > MAX_PROTECTED_VALUES:
        return False
    words = set(re.findall(r"\w+", " ".join(values)))
    by_words = any(all(map(words.intersection, signs)) for signs in known.PROTECTED_VALUES)
    return by_words or sorted(values) in map(sorted, known.PROTECTED_INITIALS)


def protected_in_places(names: Collection[str]) -> list[str]:
    """A notice about the features that only some laws protect."""
    columns = [name for name in names if known.PROTECTED_IN_SOME_LAWS.fullmatch(name_words(name))]
    notice = (
        f"Kept as features, though protected in some laws: {listing(columns)}. "
        f"To leave them out, use {option('drop', columns)}."
    )
    return [notice] if columns else []
