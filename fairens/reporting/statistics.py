"""Intervals and tests over random splits.

Random splits overlap, so the plain standard error over them is too small. These use Nadeau and
Bengio's correction, for which `overlap` is the number of test rows over that of training rows.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from fairens.fairness.groups import Floats

LEVEL = 0.05


def interval(values: ArrayLike, overlap: float) -> tuple[float, float]:
    """A 95% interval for the mean."""
    mean, error, freedom = _estimate(values, overlap)
    reach = stdtrit(freedom, 1 - LEVEL / 2) * error
    return mean - reach, mean + reach


def paired_test(differences: ArrayLike, overlap: float) -> float:
    """The two-sided p-value for a mean difference of zero."""
    mean, error, freedom = _estimate(differences, overlap)
    if error < 1e-12:
        return float(abs(mean) < 1e-12)
    return float(2 * stdtr(freedom, -abs(mean) / error))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment for making several tests. An undefined one stays so and is not counted."""
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    stepped = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return adjusted


def _estimate(values: ArrayLike, overlap: float) -> tuple[float, float, float]:
    defined = np.asarray(values, dtype=float)
    defined = defined[np.isfinite(defined)]
    if len(defined) < 2:
        return np.nan, np.nan, np.nan
    variance = defined.var(ddof=1) * (1 / len(defined) + overlap)
    return defined.mean(), np.sqrt(variance), len(defined) - 1
