"""Each group's mean of an amount, such as pay, judged by Student's t."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from fairens.fairness.confusion import divide
from fairens.fairness.estimates import Contrasts, contrast, for_each_other
from fairens.fairness.groups import Floats, Groups
from fairens.fairness.rates import Sample
from fairens.fairness.statistics import LEVEL

ROUNDING = 1e-9  # of a mean: a smaller difference is the arithmetic's


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """Means with their variances. Each matrix is indexed [own, other].

    Attributes
    ----------
    names, members, sizes, values
        As in `Estimates`.
    own_variances : ndarray
        Of `values`, from the spread in that group alone.
    pooled_variances : ndarray
        The same, from the spread in both groups.
    degrees : ndarray
        The degrees of freedom of one's own variance.
    deviations : ndarray
        The pooled standard deviation of the amounts themselves.
    """

    names: tuple[str, ...]
    members: Floats
    sizes: Floats
    values: Floats
    own_variances: Floats
    pooled_variances: Floats
    degrees: Floats
    deviations: Floats
    correlation: Floats | float = 0.0

    @classmethod
    def of(cls, sample: Sample, groups: Groups) -> GroupMeans:
        totals, sizes = groups.totals(sample.mass), sample.kish_sizes(groups)
        means = divide(groups.totals(sample.mass * sample.outcomes), totals)
        residuals = sample.outcomes - means[groups.codes]
        [squares] = sample.sums_of_powers(residuals, groups, 2)
        variances = np.nan_to_num(divide(squares * sizes, totals**2 * (sizes - 1)))
        spread = divide(groups.totals(sample.mass * residuals**2) * sizes, totals)
        pooled = divide(spread + spread[:, None], sizes + sizes[:, None] - 2)
        return cls(
            groups.names,
            groups.totals(sample.people),
            sizes,
            for_each_other(means),
            for_each_other(variances),
            divide(pooled, sizes[:, None]),
            for_each_other(sizes - 1),
            np.sqrt(pooled),
        )

    @property
    def z(self) -> Floats:
        return divide(self.values - self.values.T, np.sqrt(self._of_gap(self._variances)))

    @property
    def p_values(self) -> Floats:
        return 2 * stdtr(self._degrees, -abs(self.z))

    def contrasts(self, favourable: bool, level: float) -> Contrasts:
        reach = stdtrit(self._degrees, 1 - level / 2) * np.sqrt(self._variances)
        found = contrast(self.values, self.values - reach, self.values + reach, self.correlation)
        return found if favourable else {name: x.swapaxes(1, 2) for name, x in found.items()}

    def interval(self) -> tuple[Floats, Floats]:
        """For each group's mean by itself."""
        means, degrees = self.values.diagonal(), self.degrees.diagonal()
        reach = stdtrit(degrees, 1 - LEVEL / 2) * np.sqrt(self.own_variances.diagonal())
        return means - reach, means + reach

    def shifted(self, shifts: Floats) -> Self:
        return replace(self, values=self.values + shifts[:, None])

    def of_outcome(self, positive: bool) -> GroupMeans:
        """Where the means are rates: these, or those of the negative outcome."""
        return self if positive else replace(self, values=1 - self.values)

    @cached_property
    def _variances(self) -> Floats:
        """Welch's or Student's, whichever gives the wider interval.

        Amounts are skewed, so a small group whose mean is low by chance shows too little spread.
        """
        own, pooled = self.own_variances, self.pooled_variances
        wider = np.where(self._of_gap(own) > self._of_gap(pooled), own, pooled)
        return wider + (ROUNDING * self.values) ** 2

    @cached_property
    def _degrees(self) -> Floats:
        """Satterthwaite's, for the gap."""
        terms = self._variances**2 / self.degrees.clip(1)
        return divide((self._variances + self._variances.T) ** 2, terms + terms.T)

    def _of_gap(self, variances: Floats) -> Floats:
        covariance = self.correlation * np.sqrt(variances * variances.T)
        return (variances + variances.T - 2 * covariance).clip(0)
