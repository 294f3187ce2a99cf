"""The level of all tests, Holm's adjustment, and intervals and tests over random splits.

Random splits overlap, so the plain standard error over them is too small. Nadeau and Bengio's
correction allows for that: `overlap` is the number of test rows over that of training rows.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from fairens.fairness.groups import Floats

LEVEL = 0.05


def interval(values: ArrayLike, overlap: float) -> tuple[float, float]:
    """A 95% interval for the mean."""
    mean, reach = _estimate(values, overlap)[0], margin_of_error(values, overlap)
    return float(mean - reach), float(mean + reach)


def margin_of_error(
    values: ArrayLike, overlap: float, level: float = LEVEL, min_degrees: int = 1
) -> Floats:
    """Half the interval's width, for means along the first axis."""
    _, error, degrees_of_freedom = _estimate(values, overlap)
    return stdtrit(np.maximum(degrees_of_freedom, min_degrees), 1 - level / 2) * error


def paired_test(differences: ArrayLike, overlap: float) -> float:
    """The two-sided p-value for a mean difference of zero."""
    mean, error, degrees_of_freedom = _estimate(differences, overlap)
    if error < 1e-12:
        return float(abs(mean) < 1e-12)
    return float(2 * stdtr(degrees_of_freedom, -abs(mean) / error))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment for making several tests. An undefined one stays so and is not counted."""
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    stepped = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return adjusted


def _estimate(values: ArrayLike, overlap: float) -> tuple[Floats, Floats, Floats]:
    """The mean, its standard error and the degrees of freedom, over the defined values."""
    values = np.asarray(values, dtype=float)
    defined = np.isfinite(values)
    count = np.where(defined.sum(axis=0) > 1, defined.sum(axis=0), np.nan)
    mean = values.sum(axis=0, where=defined) / count
    variance = ((values - mean) ** 2).sum(axis=0, where=defined) / (count - 1)
    return mean, np.sqrt(variance * (1 / count + overlap)), count - 1
