"""Like-for-like means, by the overlap weights of Li, Morgan and Zaslavsky.

For a pair of groups, the propensity is the probability of being in the first, given the controls.
Each row is weighed by its probability of being in the other group, which gives both groups the
same controls on average. With categories alone, these are Mantel and Haenszel's weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from fairens.fairness.confusion import divide
from fairens.fairness.constraints import Rate
from fairens.fairness.controls import Basis, Control, Regression, cross, mixed, unshrinking
from fairens.fairness.estimates import Contrasts, contrast
from fairens.fairness.groups import Floats, Groups, Mask
from fairens.fairness.means import GroupMeans
from fairens.fairness.proportions import effective_sizes, rate_interval
from fairens.fairness.rates import Sample

MIN_OVERLAP = 0.05  # of what groups with the same controls would have
MAX_STEPS = 50
MAX_LENGTH = 8  # of a step, in Newton's own
TOLERANCE = 1e-5  # of the deviance for each person


@dataclass(frozen=True, eq=False)
class MatchedRates:
    """Like-for-like rates. Each matrix is indexed [own, other].

    Attributes
    ----------
    names, members, sizes, values
        As in `Estimates`.
    pair_sizes : ndarray
        The effective number of people behind `values`.
    errors : ndarray
        The gap's standard error, if there is no true gap.
    steps : ndarray
        How far one person moves the gap.
    """

    names: tuple[str, ...]
    members: Floats
    sizes: Floats
    values: Floats
    pair_sizes: Floats
    errors: Floats
    steps: Floats

    @property
    def z(self) -> Floats:
        return (self.values - self.values.T) / self.errors

    @property
    def p_values(self) -> Floats:
        """Corrected for continuity, without which rare outcomes raise too many false alarms."""
        return 2 * ndtr(-(abs(self.z) - self.steps / 2 / self.errors).clip(0))

    def contrasts(self, favourable: bool, level: float) -> Contrasts:
        values = self.values if favourable else 1 - self.values
        found = contrast(values, *rate_interval(values, self.pair_sizes, level))
        # The end that faces "no gap" is moved to agree with the test.
        chance = ndtri(1 - level / 2) * self.errors + self.steps / 2
        (gap, least, _), (ratio, _, highest) = found["gap"], found["ratio"]
        least = np.where(gap >= 0, _agreeing(gap, least, chance), least)
        moved = 1 - _agreeing(1 - ratio, 1 - highest, divide(chance, values.T))
        highest = np.where(ratio <= 1, moved, highest)
        with np.errstate(divide="ignore"):
            ratios = np.array([ratio, 1 / highest.T, highest])
        return {"gap": np.array([gap, least, -least.T]), "ratio": ratios}


class Matched(NamedTuple):
    """Estimates, and [own, other] how many of one's own people have a like in the other group."""

    estimates: MatchedRates | GroupMeans
    alike: Floats


class _Sides(NamedTuple):
    """Each figure for the two groups of a pair; or, once gathered, for all [own, other]."""

    alike: Floats
    values: Floats
    own_variances: Floats
    pooled_variances: Floats
    kish_sizes: Floats
    effective_sizes: Floats
    errors: Floats
    steps: Floats


def like_for_like(
    sample: Sample, rate: Rate, groups: Groups, controls: Sequence[Control]
) -> Matched:
    """Every pair of groups, among the rows that `rate` is over. NaN where they hardly overlap."""
    cells = groups.among(sample.among(rate))
    members = cells.rows()
    found = np.full((len(_Sides._fields), groups.count, groups.count), np.nan)
    for pair in combinations(np.flatnonzero(cells.sizes), 2):
        rows = np.concatenate([members[code] for code in pair])
        second = cells.codes[rows] == pair[1]
        if sides := _compare(sample[rows], second, [control[rows] for control in controls]):
            found[:, pair, pair[::-1]] = sides
    pairs, are_rates = _Sides(*found), sample.outcomes.dtype == bool
    plain = sample.rates(rate, groups) if are_rates else GroupMeans.of(sample, groups)
    np.fill_diagonal(pairs.values, plain.values.diagonal())  # beside itself, a group is as it is
    if isinstance(plain, GroupMeans):
        variances = {name: getattr(pairs, name) for name in ("own_variances", "pooled_variances")}
        means = replace(plain, values=pairs.values, degrees=pairs.kish_sizes - 1, **variances)
        return Matched(means, np.nan_to_num(pairs.alike))
    figures = pairs.values.clip(0, 1), pairs.effective_sizes, pairs.errors, pairs.steps
    rates = MatchedRates(plain.names, plain.members, plain.sizes, *figures)
    return Matched(rates, np.nan_to_num(pairs.alike))


def _compare(sample: Sample, second: Mask, controls: Sequence[Control]) -> _Sides | None:
    weights = sample.mass_in_people
    by_side = weights * ~second, weights * second
    full_overlap = by_side[0].sum() * by_side[1].sum() / weights.sum()
    cells, added = cross(controls, *by_side)
    if not (kept := mixed(cells, *by_side)).all():
        if not kept.any():
            return None
        sample, second, weights, cells = sample[kept], second[kept], weights[kept], cells[kept]
        added = [control[kept] for control in added]
    sides = Groups(second.astype(np.intp), ("first", "second"))
    basis = Basis.of(cells, added, sample.people, sides.totals(sample.people).min())
    log_odds, regression = _propensities(basis, weights, second)
    propensities = expit(log_odds)[basis.patterns]
    tilts = propensities * (1 - propensities)
    if weights @ tilts < MIN_OVERLAP * full_overlap:
        return None

    # Taking off what the controls predict leaves the weighted means as they are, since the weights
    # balance every term. But it cancels what an unfinished fit of the propensities would leave.
    outcomes = sample.outcomes - (centre := float(sample.outcomes[0]))
    fitted = regression.fitted(basis.totals(weights * tilts * outcomes))[basis.patterns]
    residuals, signed = outcomes - fitted, second - propensities
    overlap = abs(signed)
    totals = sides.totals(sample.mass * overlap)
    shifts = sides.totals(sample.mass * overlap * residuals) / totals
    values = centre + np.average(fitted, weights=weights * overlap) + shifts

    leverages = weights / sample.people * tilts * regression.leverages[basis.patterns]
    if sample.ids is not None:  # a person's rows in one cell pull its intercept together
        own = pd.factorize(sample.persons * (cells.max() + 1) + cells)[0]
        leverages = np.bincount(own, leverages)[own]
    scale = unshrinking(leverages)
    within = (residuals - (shifts[1] - shifts[0]) * signed) * scale
    squares, fourths = sample.sums_of_powers(overlap * within, sides, 2, 4)
    [design] = sample.sums_of_powers(overlap, sides, 2)
    kish_sizes, variances = totals**2 / design, squares / totals**2

    def pooled(errors: Floats) -> Floats:
        """Each side's variance, if both had the spread of all the rows where they overlap."""
        spread, whole = (
            sample.sums_of_powers(np.sqrt(tilts) * x, sides, 2)[0].sum() for x in (errors, 1)
        )
        return spread / whole / kish_sizes

    null_variance = pooled(residuals * scale).sum()
    if not sample.independent:  # either may differ by group
        [robust] = sample.sums_of_powers(overlap * residuals * scale, sides, 2)
        null_variance = max(null_variance, (robust / totals**2).sum())
    step = sample.mass.sum() / sample.people.sum() / totals.mean()
    return _Sides(
        _alike(log_odds[basis.patterns], sides, sample.people),
        values,
        variances,
        pooled(within),
        kish_sizes,
        effective_sizes(values.clip(0, 1), kish_sizes, variances, divide(squares**2, fourths)),
        np.full(2, np.sqrt(null_variance) + 1e-12),
        np.full(2, step),
    )


def _propensities(basis: Basis, weights: Floats, second: Mask) -> tuple[Floats, Regression]:
    """Each pattern's log-odds, by Newton's method; and the regression of its last step."""
    sizes, hits = basis.totals(weights), basis.totals(weights * second)
    log_odds = logit(np.bincount(basis.cells, hits) / np.bincount(basis.cells, sizes))[basis.cells]

    tolerance = max(TOLERANCE * sizes.sum(), 0.01)
    for remaining in reversed(range(MAX_STEPS)):
        propensities = expit(log_odds)
        regression = Regression(basis, sizes * propensities * (1 - propensities))
        step = regression.fitted(errors := hits - sizes * propensities)
        if step @ errors < tolerance or not remaining:
            break
        log_odds = log_odds + _best_length(log_odds, step, sizes, hits) * step
    return log_odds, regression


def _best_length(log_odds: Floats, step: Floats, sizes: Floats, hits: Floats) -> float:
    """Where the likelihood peaks along a step. Trying a length costs far less than a new step."""

    def slope(length: float) -> float:
        return step @ hits - (sizes * step) @ expit(log_odds + length * step)

    low, high, rising = 0.0, 1.0, slope(0)
    while (falling := slope(high)) > 0.01 * rising and high < MAX_LENGTH:
        low, high = high, 2 * high
    while falling < -0.05 * rising:
        middle = (low + high) / 2
        if (found := slope(middle)) > 0.05 * rising:
            low = middle
        else:
            high, falling = middle, found
    return high


def _alike(log_odds: Floats, sides: Groups, people: Floats) -> Floats:
    """On each side, the people whose propensity lies within the range of the other side's."""
    first, second = (log_odds[sides.codes == code] for code in (0, 1))
    low, high = max(first.min(), second.min()), min(first.max(), second.max())
    return sides.totals(people * ((low <= log_odds) & (log_odds <= high)))


def _agreeing(estimate: Floats, end: Floats, chance: Floats) -> Floats:
    """An interval's lower end, moved so that it is above 0 just where `estimate` beats `chance`.

    A truth of 0 allows an error of `chance`, and a truth at the estimate allows the interval's own
    reach. In between, the allowance is taken to change evenly.
    """
    reach, excess = estimate - end, estimate - chance
    return np.where(excess > 0, divide(estimate * excess, excess + reach), np.fmin(end, excess))
