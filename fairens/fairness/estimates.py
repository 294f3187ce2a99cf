"""What the judge needs to know of the groups' means, however they were estimated."""

from typing import Any, Protocol

import numpy as np

from fairens.fairness.confusion import divide
from fairens.fairness.groups import Floats

# For the gap and for the ratio: [the estimate and its interval's two ends, own, other].
type Contrasts = dict[str, Floats]


class Estimates(Protocol):
    """The mean of one outcome in every group. Each matrix is indexed [own, other]."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def members(self) -> Floats:
        """Each group's number of rows, whatever their label."""

    @property
    def sizes(self) -> Floats:
        """The effective number of people behind each group's mean."""

    @property
    def values(self) -> Floats:
        """One's own mean beside the other's. Under controls, it depends on who the other is."""

    @property
    def z(self) -> Floats:
        """One's own mean less the other's, in standard errors."""

    @property
    def p_values(self) -> Floats:
        """Two-sided and unadjusted. NaN where there is no test."""

    def contrasts(self, favourable: bool, level: float) -> Contrasts:
        """How far one is behind the other, if people want a high mean or else a low one."""


def contrast(values: Floats, low: Floats, high: Floats, correlation: Any = 0.0) -> Contrasts:
    """The other's mean less one's own, and one's own over the other's, from each mean's interval.

    This is the method of variance estimates recovery: Newcombe's for the gap, and Donner and
    Zou's for the ratio. Where the means' intervals are symmetric, it gives Wald's and Fieller's.
    """
    below, above = values - low, high - values

    def reach(first: Floats, second: Floats) -> Floats:
        return np.sqrt((first**2 + second**2 - 2 * correlation * first * second).clip(0))

    gap = values.T - values
    least = gap - reach(below.T, above)

    # The lowest ratio is that at which the interval for `own - ratio * other` reaches zero.
    below = np.minimum(below, values)
    product = values * values.T - correlation * below * above.T
    own, other = values**2 - below**2, (values**2 - above**2).T
    with np.errstate(divide="ignore", invalid="ignore"):
        # This form of the quadratic's root needs no special case where `other` is zero.
        root = own / (product + np.sqrt((product**2 - own * other).clip(0)))
        lowest = np.where((own == 0) & ~np.isnan(product), 0.0, root)
        ratios = np.array([divide(values, values.T), lowest, 1 / lowest.T])
    negative = np.minimum(values, values.T) < 0
    return {"gap": np.array([gap, least, -least.T]), "ratio": np.where(negative, np.nan, ratios)}


def widened(contrasts: Contrasts, others: Contrasts) -> Contrasts:
    """The same estimates, with intervals that cover the others' too."""
    return {
        name: np.array([estimate, np.fmin(low, others[name][1]), np.fmax(high, others[name][2])])
        for name, (estimate, low, high) in contrasts.items()
    }


def for_each_other(values: Floats) -> Floats:
    """[own, other], for a figure of each group that is the same beside any other."""
    return np.repeat(values[:, None], len(values), axis=1)
