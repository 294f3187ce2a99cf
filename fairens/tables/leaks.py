"""Features that all but state the label or a group, which a model must not learn from."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from fairens.errors import InputError, listing
from fairens.fairness.groups import Floats, Indices, Mask
from fairens.spelling import option

# Limits on the balanced error of the best rule on one column, which is a half for a blind guess.
MAX_LEAK_ERROR = 0.025  # an AUC of about .997
MAX_SKILLED_ERROR = 0.38  # an AUC of about .67
ROWS_OF_EACH_SIDE = 2_000  # enough to know an error to within half a point


def find_leaks(
    features: pd.DataFrame, labels: pd.Series, groups: pd.DataFrame, wanted: Collection[str]
) -> dict[str, str]:
    """A notice for each feature to leave out. Each row is another person's.

    `wanted` are the features that the user asked for, which stay.
    """
    positive = labels.to_numpy()
    errors = balanced_errors(features, positive, ~positive)
    leaks = [name for name in errors if errors[name] <= MAX_LEAK_ERROR and name not in wanted]
    stated = dict.fromkeys(
        leaks, f"the label {labels.name!r}, so it may be filled in after the decision"
    )
    free = features[[name for name in features if name not in {*wanted, *leaks}]]
    for attribute, members, others in _each_group(groups):
        for name, error in balanced_errors(free, members, others).items():
            if error <= MAX_LEAK_ERROR:
                stated[name] = f"the group {attribute!r}"

    rarer = min(positive.sum(), (~positive).sum())
    skilled = min(MAX_SKILLED_ERROR, 0.5 - 1 / np.sqrt(max(rarer, 1)))  # and beyond chance
    if leaks and all(errors[name] > skilled for name in errors if name not in stated):
        raise InputError(
            f"the label {labels.name!r} follows from {listing(leaks)} alone, and no other column "
            "predicts it. If that is known before the decision, keep it with "
            f"{option('use', leaks)}. If not, leave it out with {option('drop', leaks)}"
        )
    return {
        name: f"Column {name!r} was left out: it all but states {what} "
        f"({option('use', name)} keeps it)."
        for name, what in stated.items()
    }


def _each_group(groups: pd.DataFrame) -> Iterator[tuple[str, Mask, Mask]]:
    """Each group's attribute, its rows, and those of the attribute's other groups."""
    for attribute, column in groups.items():
        codes, names = pd.factorize(column)
        for code in range(len(names) if len(names) > 2 else 1):
            yield str(attribute), codes == code, (codes != code) & (codes >= 0)


def balanced_errors(features: pd.DataFrame, yes: Mask, no: Mask) -> dict[str, float]:
    """For each column, the mean of the two sides' error rates under the best rule on it alone."""
    sides = [np.flatnonzero(side) for side in (yes, no)]
    sides = [rows[:: 1 + len(rows) // ROWS_OF_EACH_SIDE] for rows in sides]
    sizes = np.array([[len(rows)] for rows in sides])
    errors = {}
    for name, column in features.iloc[np.concatenate(sides)].items():
        ordered = column.dtype.kind in "iuf"
        codes, values = pd.factorize(column, sort=ordered)
        by_side = np.split(codes + 1, sizes[0])  # blanks come first
        counts = np.array([np.bincount(own, minlength=len(values) + 1) for own in by_side])
        wrong = _wrong_by_value(counts, sizes)
        if ordered:
            wrong = np.hstack([wrong, _wrong_by_threshold(counts, sizes)])
        # Half an error more, so that a few rows that happen to fall in order prove nothing.
        errors[str(name)] = float(((wrong + 0.5) / (sizes + 1)).mean(axis=0).min())
    return errors


def _wrong_by_value(counts: Indices, sizes: Indices) -> Floats:
    """Each side's errors, where a row is judged by the other rows that have its value."""
    lead = np.sign((counts - 1) * sizes[::-1] - counts[::-1] * sizes)
    return (counts * (1 - lead) / 2).sum(axis=1, keepdims=True)


def _wrong_by_threshold(counts: Indices, sizes: Indices) -> Floats:
    """Each side's errors for every threshold, in both directions, with blanks on either side."""
    below = np.hstack([counts.cumsum(axis=1), counts.cumsum(axis=1) - counts[:, :1]])
    above = sizes - below
    return np.hstack([[below[0], above[1]], [above[0], below[1]]])
