"""Each group's rate, with the number of independent people that it rests on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairens.fairness.confusion import divide
from fairens.fairness.constraints import Rate
from fairens.fairness.estimates import Contrasts, contrast, for_each_other, widened
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.proportions import effective_sizes, p_values, rate_interval
from fairens.fairness.statistics import LEVEL, margin_of_error

# Student's t on fewer degrees of freedom guards against splits that agree by luck, and would make
# two splits say far less than one. The exact interval guards against that already.
MIN_DEGREES = 4


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate in every group, measured on one sample or on each of several splits.

    Attributes
    ----------
    names : tuple of str
    hits, totals : ndarray of shape (splits, groups)
        The weight of the rows predicted positive, and of all rows that the rate is over.
    sizes : ndarray of shape (groups,)
        The effective number of people behind each rate.
    members : ndarray of shape (groups,)
        Each group's number of rows, whatever their label.
    overlap : float
        Test rows over training rows, where there are several splits.
    pooled : ndarray of bool, optional
        The groups that come once more at the end, together.
    """

    names: tuple[str, ...]
    hits: Floats
    totals: Floats
    sizes: Floats
    members: Floats
    overlap: float = 0.0
    pooled: Mask | None = None

    @cached_property
    def by_split(self) -> Floats:
        return divide(self.hits, self.totals).clip(0, 1)

    @cached_property
    def rates(self) -> Floats:
        """The mean over the splits where it is defined; NaN for a group with no such rows."""
        return divide(np.nansum(self.by_split, axis=0), (self.totals > 0).sum(axis=0))

    def interval(self, level: float = LEVEL) -> tuple[Floats, Floats]:
        return rate_interval(self.rates, self.sizes, level)

    @cached_property
    def values(self) -> Floats:
        return for_each_other(self.rates)

    @cached_property
    def z(self) -> Floats:
        sizes, hits = for_each_other(self.sizes), for_each_other(self.rates * self.sizes)
        pooled = divide(hits + hits.T, sizes + sizes.T)
        variance = divide(pooled * (1 - pooled) * (sizes + sizes.T), sizes * sizes.T)
        return divide(self.values - self.values.T, np.sqrt(variance.clip(0)))

    @cached_property
    def p_values(self) -> Floats:
        return p_values(self.rates, self.sizes)

    def contrasts(self, favourable: bool, level: float) -> Contrasts:
        wanted = self.of_outcome(favourable)
        found = contrast(wanted.values, *map(for_each_other, wanted.interval(level)))
        if len(self.by_split) == 1:
            return found

        # Splits also show how much refitting moves a gap. Their spread cannot stand alone: a tiny
        # group whose few rows always get the same answer has none.
        def margin(values: Floats) -> Floats:
            differences = values[:, None] - values[..., None]
            return margin_of_error(differences, self.overlap, level, MIN_DEGREES)

        signs = np.array([0, -1, 1])[:, None, None]
        gaps = found["gap"][0] + signs * margin(wanted.by_split)
        factors = np.exp(signs * margin(divide(wanted.by_split, wanted.rates)).clip(max=100))
        return widened(found, {"gap": gaps.clip(-1, 1), "ratio": found["ratio"][0] * factors})

    def shifted(self, shifts: Floats) -> GroupRates:
        return replace(self, hits=(self.hits + shifts * self.totals).clip(0, self.totals))

    def of_outcome(self, positive: bool) -> GroupRates:
        """These rates, or those of the negative outcome."""
        return self if positive else replace(self, hits=self.totals - self.hits)

    def with_pool(self, pooled: Mask, name: str) -> GroupRates:
        """Add one more group, made of the `pooled` ones."""

        def extended(values: Floats) -> Floats:
            return np.concatenate([values, values[..., pooled].sum(-1, keepdims=True)], axis=-1)

        weights = self.totals.sum(axis=0)[pooled]
        size = divide(weights.sum() ** 2, np.nansum(divide(weights**2, self.sizes[pooled])))
        sizes = np.append(self.sizes, np.nan_to_num(size))
        hits, totals, members = map(extended, (self.hits, self.totals, self.members))
        return GroupRates((*self.names, name), hits, totals, sizes, members, self.overlap, pooled)


@dataclass(frozen=True, eq=False)
class Sample:
    """An outcome for each row, and how the rows stand for people.

    Attributes
    ----------
    outcomes : ndarray
        Decisions, True where positive; or amounts.
    labels : ndarray, optional
        1 or 0, and NaN where unknown. Without them, only the selection rate is defined.
    weights : ndarray, optional
        Survey weights.
    ids : array-like, optional
        Rows that share a value are one person.
    counts : ndarray, optional
        How many people each row stands for, in a table of totals.
    """

    outcomes: Any
    labels: Any = None
    weights: Floats | None = None
    ids: Any = None
    counts: Floats | None = None

    def __getitem__(self, rows: Any) -> Sample:
        columns = (self.outcomes, self.labels, self.weights, self.ids, self.counts)
        return Sample(*(None if column is None else np.asarray(column)[rows] for column in columns))

    @cached_property
    def people(self) -> Floats:
        """How many people each row stands for."""
        return (
            np.ones(len(self.outcomes)) if self.counts is None else np.asarray(self.counts, float)
        )

    @cached_property
    def mass(self) -> Floats:
        """How much each row counts in a mean."""
        return self.people if self.weights is None else self.people * np.asarray(self.weights)

    @property
    def mass_in_people(self) -> Floats:
        """The same, scaled to add up to the number of people."""
        return self.mass * (self.people.sum() / self.mass.sum())

    @cached_property
    def persons(self) -> Indices:
        """A number for each person. A row with no id is a person of its own."""
        codes = pd.factorize(np.asarray(self.ids))[0]
        return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)

    @property
    def independent(self) -> bool:
        """Whether the rows are plain counts of different people."""
        return self.weights is None and self.ids is None

    def among(self, rate: Rate) -> Mask:
        """The rows that a rate is over."""
        if rate.label is None or self.labels is None:
            return np.full(len(self.outcomes), rate.label is None)
        return self.labels == rate.label

    def rates(self, rate: Rate, groups: Groups) -> GroupRates:
        among = self.among(rate)
        # Masks are far quicker to total than numbers.
        people = np.ones_like(among) if self.counts is None else self.people
        mass = among * (people if self.weights is None else self.mass)
        hits, totals = groups.totals(mass * self.outcomes), groups.totals(mass)
        sizes = totals
        if not self.independent:
            rates = divide(hits, totals)
            residuals = among * (self.outcomes - np.nan_to_num(rates)[groups.codes])
            squares, fourths = self.sums_of_powers(residuals, groups, 2, 4)
            variances, degrees = divide(squares, totals**2), divide(squares**2, fourths)
            sizes = effective_sizes(rates, self.kish_sizes(groups.among(among)), variances, degrees)
            sizes = np.minimum(sizes, groups.totals(people * among))
        return GroupRates(groups.names, hits[None], totals[None], sizes, groups.totals(people))

    def kish_sizes(self, groups: Groups) -> Floats:
        """Each group's effective number of people, if all of a person's rows agreed."""
        [squares] = self.sums_of_powers(1.0, groups, 2)
        return np.nan_to_num(divide(groups.totals(self.mass) ** 2, squares))

    def sums_of_powers(self, values: Any, groups: Groups, *powers: int) -> list[Floats]:
        """In each group, the sum over its people of a power of their weighted total of `values`."""
        terms, repeats = values * divide(self.mass, self.people), self.people
        if self.ids is not None:
            width = groups.count + 1
            places, keys = pd.factorize(self.persons * width + groups.codes + 1)
            terms, repeats = np.bincount(places, terms), np.ones(len(keys))
            groups = Groups(keys % width - 1, groups.names)
        squares = np.nan_to_num(terms) ** 2
        return [groups.totals(repeats * squares ** (power // 2)) for power in powers]

    def by_person(self, values: Floats) -> Floats:
        """[person, column]: weighted totals of `values`, whose cross-products are covariances."""
        terms = values * (self.mass / np.sqrt(self.people))[:, None]
        if self.ids is None:
            return terms
        return np.column_stack([np.bincount(self.persons, column) for column in terms.T])


def rates_over_splits(
    rate: Rate, groups: Groups, counts: Any, sizes: Floats, overlap: float
) -> GroupRates:
    """Rates from each split's confusion counts, [split, group, label, prediction].

    `sizes` are the effective numbers of people who were in at least one test set.
    """
    counts = np.asarray(counts, dtype=float)
    decided = counts.sum(axis=2) if rate.label is None else counts[:, :, int(rate.label)]
    members = groups.sizes.astype(float)
    return GroupRates(groups.names, decided[..., 1], decided.sum(axis=-1), sizes, members, overlap)
