"""Features that a user should think twice about: protected ones, and those that give much away."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from fairens.errors import listing
from fairens.spelling import option
from fairens.tables import names as known
from fairens.tables.names import name_words
from fairens.tables.table import Table

MAX_PROTECTED_VALUES = 30
# A feature nearly gives a secret away if it leaves this share of the errors of a blind guess.
MAX_ERRORS_LEFT = 0.15
MIN_ERRORS_SAVED = 15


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


def leaks(features: pd.DataFrame, labels: pd.Series, groups: pd.DataFrame) -> Iterator[str]:
    """A notice for each feature that gives away the label or a group, or nearly."""
    for name, feature in features.items():
        drop = option("drop", name)
        if gives := _gives_away(feature, labels) or _gives_away(feature.isna(), labels):
            yield (
                f"Column {name!r} {gives} the label {labels.name!r} away, so a model will look "
                f"better than it is. Unless it is known beforehand, use {drop}."
            )
        for group, members in groups.items():
            if gives := _gives_away(feature, members):
                yield (
                    f"Column {name!r} {gives} the group {group!r} away, so a model can still tell "
                    f"who is in which group. To prevent that, use {drop}."
                )


def _gives_away(feature: pd.Series, secret: pd.Series) -> str:
    """Whether few values, or thresholds on a number, settle the secret: "gives", nearly, or ""."""
    known = (feature.notna() & secret.notna()).to_numpy()
    codes, secrets = pd.factorize(secret[known])
    positions, values = pd.factorize(feature[known], sort=True)
    if len(secrets) < 2 or known.mean() < 0.5 or len(values) * len(secrets) > 10_000_000:
        return ""
    cells = np.bincount(positions * len(secrets) + codes, minlength=len(values) * len(secrets))
    counts = cells.reshape(len(values), -1)
    right = counts.max(axis=1).sum()
    # Values that seldom repeat settle anything, and prove nothing, unless they come in order.
    if len(values) > max(len(secrets), len(codes) / 10):
        if feature.dtype.kind != "f":
            return ""
        if np.count_nonzero(np.diff(counts.argmax(axis=1))) >= len(secrets):
            below = counts.cumsum(axis=0)
            right = (below.max(axis=1) + (below[-1] - below).max(axis=1)).max()
    errors, blind = len(codes) - right, len(codes) - counts.sum(axis=0).max()
    nearly = errors <= MAX_ERRORS_LEFT * blind and blind - errors >= MIN_ERRORS_SAVED
    return "gives" if not errors else "nearly gives" if nearly else ""
