"""Each group's rate, with the number of independent people that it rests on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairens.fairness.confusion import divide
from fairens.fairness.constraints import Rate
from fairens.fairness.groups import Floats, Groups, Mask
from fairens.fairness.proportions import rate_interval


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate in every group, measured on one sample or on each of several splits.

    Attributes
    ----------
    names : tuple of str
    hits, totals : ndarray of shape (splits, groups)
        The weight of the rows predicted positive, and of all rows that the rate is over.
    sizes : ndarray of shape (groups,)
        Kish's effective number of people behind each rate.
    members : ndarray of shape (groups,)
        Each group's number of rows, whatever their label.
    overlap : float
        Test rows over training rows, where there are several splits.
    """

    names: tuple[str, ...]
    hits: Floats
    totals: Floats
    sizes: Floats
    members: Floats
    overlap: float = 0.0

    @cached_property
    def by_split(self) -> Floats:
        return divide(self.hits, self.totals).clip(0, 1)

    @cached_property
    def rates(self) -> Floats:
        """The mean over the splits where it is defined; NaN for a group with no such rows."""
        return divide(np.nansum(self.by_split, axis=0), (self.totals > 0).sum(axis=0))

    def interval(self, level: float = 0.05) -> tuple[Floats, Floats]:
        return rate_interval(self.rates, self.sizes, level)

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
        return GroupRates((*self.names, name), hits, totals, sizes, members, self.overlap)


@dataclass(frozen=True, eq=False)
class Sample:
    """Decisions on one set of rows.

    Attributes
    ----------
    decisions : ndarray of bool
        True where the prediction is positive.
    labels : ndarray of bool, optional
        Without them, only the selection rate is defined.
    weights : ndarray, optional
        Survey weights.
    ids : array-like, optional
        Rows that share a value are one person.
    counts : ndarray, optional
        How many people each row stands for, in a table of totals.
    """

    decisions: Mask
    labels: Mask | None = None
    weights: Floats | None = None
    ids: Any = None
    counts: Floats | None = None

    def __getitem__(self, rows: Any) -> Sample:
        columns = (self.decisions, self.labels, self.weights, self.ids, self.counts)
        return Sample(*(None if column is None else np.asarray(column)[rows] for column in columns))  # type: ignore[arg-type]

    def rates(self, rate: Rate, groups: Groups) -> GroupRates:
        counts = np.ones(len(groups)) if self.counts is None else np.asarray(self.counts, float)
        weights = counts if self.weights is None else counts * np.asarray(self.weights)
        if rate.label is not None:
            weights = weights * (self.labels is not None and self.labels == rate.label)
        hits, totals = groups.totals(weights * self.decisions), groups.totals(weights)
        sizes = np.nan_to_num(divide(totals**2, self._squares(weights, counts, groups)))
        return GroupRates(groups.names, hits[None], totals[None], sizes, groups.totals(counts))

    def _squares(self, weights: Floats, counts: Floats, groups: Groups) -> Any:
        """The sum over each group's people of their squared weight."""
        if self.ids is None:
            return groups.totals(weights**2 / np.where(counts > 0, counts, 1))
        # All of a person's rows might agree, so together they count as one heavier row.
        width = groups.count + 1
        positions, people = pd.factorize(self._people * width + groups.codes + 1)
        return np.bincount(people % width, np.bincount(positions, weights) ** 2, width)[1:]

    @cached_property
    def _people(self) -> Any:
        """A number for each person. A row with no id is a person of its own."""
        codes = pd.factorize(np.asarray(self.ids))[0]
        return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def rates_over_splits(
    rate: Rate, groups: Groups, counts: Any, table: Sample, tested: float, overlap: float
) -> GroupRates:
    """Rates from each split's confusion counts, [split, group, label, prediction].

    `table` holds all the rows, and `tested` is the share of them in at least one test set.
    """
    counts = np.asarray(counts, dtype=float)
    decided = counts.sum(axis=2) if rate.label is None else counts[:, :, int(rate.label)]
    whole = table.rates(rate, groups)
    hits, totals = decided[..., 1], decided.sum(axis=-1)
    return replace(whole, hits=hits, totals=totals, sizes=whole.sizes * tested, overlap=overlap)
