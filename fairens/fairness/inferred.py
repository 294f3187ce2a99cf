"""Groups that are known only as probabilities, such as race from surname and address.

Regressing the outcome on the probabilities is right where the outcome depends on the group alone.
Weighting by them is right where it depends only on what they were inferred from. Where both push
the same way, the truth lies between the two (Chen and others; Elzayn and others).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from fairens.fairness.confusion import divide, regress
from fairens.fairness.constraints import Rate
from fairens.fairness.controls import Basis, Control, Regression, cross, unshrinking
from fairens.fairness.estimates import Contrasts, for_each_other, widened
from fairens.fairness.groups import UNCOUNTED, Floats, Groups
from fairens.fairness.means import GroupMeans
from fairens.fairness.overlap import MIN_OVERLAP
from fairens.fairness.rates import GroupRates, Sample

REST = "other"
ATTRIBUTE = "inferred group"
MAX_EXPLAINED = 1 / 3  # of the probabilities' variance, by a column that a correction may use
SLACK = 0.02  # probabilities that were rounded for publication add up to 1 only this nearly
FIGURES = ("values", "own_variances", "pooled_variances", "degrees", "deviations", "correlation")


@dataclass(frozen=True, eq=False)
class InferredGroups(Groups):
    """Each row counts in every group, by its probability. `codes` is 0, or `UNCOUNTED`."""

    probabilities: Floats = field(kw_only=True)  # [row, group]
    # What `revealing` found in the whole table is left out. A part of it is not asked again, or a
    # column near the limit would pass in some splits and fail in others.
    screened: bool = field(default=False, kw_only=True)
    certain = False

    def __getitem__(self, rows: Any) -> InferredGroups:
        return replace(self, codes=self.codes[rows], probabilities=self.probabilities[rows])

    def totals(self, values: NDArray[Any]) -> Floats:
        return np.where(self.counted, values, 0) @ self.probabilities

    def for_rows(self, values: Floats) -> Floats:
        return self.counted * (self.probabilities @ values)

    def gram(self, weights: Floats) -> Floats:
        return (self.probabilities.T * (self.counted * weights)) @ self.probabilities

    @cached_property
    def sizes(self) -> Any:
        return self.totals(self.counted)

    def rates(self, values: NDArray[Any]) -> Floats:
        return regress(values, self, np.ones(len(self)))

    def for_correction(self, min_group: float = 0) -> Groups:
        return self

    def by_first_row(self) -> Groups:
        return self

    def likeliest(self) -> Groups:
        """Each row's most probable group, which is the same for all of a person's rows."""
        codes = np.where(self.counted, self.probabilities.argmax(axis=1), UNCOUNTED)
        return Groups(codes, self.names, self.attribute)

    def drawn(self, seed: int | None) -> Groups:
        """One group for each row, drawn by its probabilities, which any classifier can learn."""
        lots = np.random.default_rng(seed).random(len(self))
        codes = (self.probabilities.cumsum(axis=1)[:, :-1] < lots[:, None]).sum(axis=1)
        return Groups(np.where(self.counted, codes, UNCOUNTED), self.names, self.attribute)


def infer_groups(probabilities: Floats, names: Sequence[str]) -> Groups:
    """What the columns leave of 1 is one more group. A row with a blank is in none.

    Probabilities that are all 0 or 1 give plain groups.
    """
    known = ~np.isnan(probabilities).any(axis=1)
    shares = np.where(known[:, None], probabilities, 0.0)
    rest = known * (1 - shares.sum(axis=1)).clip(0)
    if rest.max() > SLACK:
        shares = np.column_stack([shares, rest])
        names = [*names, REST if REST not in names else f"{REST} (not listed)"]
    shares[known] /= shares[known].sum(axis=1, keepdims=True)
    if np.isin(shares, (0, 1)).all():
        return Groups(np.where(known, shares.argmax(axis=1), UNCOUNTED), tuple(names), ATTRIBUTE)
    codes = np.where(known, 0, UNCOUNTED)
    return InferredGroups(codes, tuple(names), ATTRIBUTE, probabilities=shares)


def revealing(features: pd.DataFrame, groups: InferredGroups) -> list[str]:
    """The columns that explain so much of some group's probability that it may rest on them."""
    if groups.screened:
        return []
    shares, found = groups.probabilities[groups.counted], []
    spread = shares.var(axis=0)
    for name, column in features[groups.counted].infer_objects().items():
        codes = Control.of(column.astype(float) if is_numeric_dtype(column) else column).codes
        sizes = np.bincount(codes)
        sums = np.column_stack([np.bincount(codes, share) for share in shares.T])
        squares = ((shares - sums[codes] / sizes[codes, None]) ** 2).sum(axis=0)
        # Dividing by the degrees of freedom takes off what many values explain by chance.
        left = divide(squares, len(codes) - np.count_nonzero(sizes))
        if (left < (1 - MAX_EXPLAINED) * spread).any():
            found.append(str(name))
    return found


@dataclass(frozen=True, eq=False)
class InferredMeans(GroupMeans):
    """The regression's estimates and tests, with intervals that cover the weighted ones too."""

    weighted: GroupMeans = field(kw_only=True)
    are_rates: bool = field(kw_only=True)
    by_split: Sequence[GroupRates] = field(default=(), kw_only=True)  # whose spread is covered too

    def contrasts(self, favourable: bool, level: float) -> Contrasts:
        regressed, weighted = (
            GroupMeans.contrasts(means.of_outcome(favourable), True, level)
            if self.are_rates
            else GroupMeans.contrasts(means, favourable, level)
            for means in (self, self.weighted)
        )
        spreads = (rates.contrasts(favourable, level) for rates in self.by_split)
        found = reduce(widened, [weighted, *spreads], regressed)
        return found | {"gap": found["gap"].clip(-1, 1)} if self.are_rates else found

    def as_lists(self) -> list[Any]:
        """[estimate, figure, own, other], for `inferred_over_splits`."""
        return [
            [np.broadcast_to(getattr(means, name), self.values.shape).tolist() for name in FIGURES]
            for means in (self, self.weighted)
        ]

    def interval(self) -> tuple[Floats, Floats]:
        ends = np.array([*super().interval(), *self.weighted.interval()])
        ends = ends.clip(0, 1) if self.are_rates else ends
        return ends.min(axis=0), ends.max(axis=0)


def inferred_means(
    sample: Sample, rate: Rate, groups: InferredGroups, controls: Sequence[Control] = ()
) -> InferredMeans:
    """Both estimates, from what the controls leave of the outcome and of the probabilities."""
    members, rows = groups.totals(sample.people), groups.counted & sample.among(rate)
    sample, groups, count = sample[rows], groups[rows], groups.count
    are_rates, undefined = sample.outcomes.dtype == bool, np.full((count, count), np.nan)
    sizes, shares = groups.totals(sample.people), groups.probabilities
    unknown = GroupMeans(groups.names, members, sizes, *[undefined] * 5)
    if len(shares) <= count:
        return InferredMeans(**vars(unknown), weighted=unknown, are_rates=are_rates)

    weights = sample.mass / sample.mass.sum()
    columns, scale = _residuals(sample, [sample.outcomes, *shares.T], [c[rows] for c in controls])
    outcomes, left = columns[0], columns[1:].T
    mean, overall = weights @ sample.outcomes, weights @ shares
    inferred = (left.T * weights) @ left
    # The groups themselves vary by this much more than their probabilities do.
    hidden = np.diag(overall) - (shares.T * weights) @ shares

    def estimate(doubt: float) -> GroupMeans:
        inverse = np.linalg.pinv(inferred + doubt * hidden, 1e-9, hermitian=True)
        centred = inverse - overall @ inverse  # the means must add up to the overall mean
        effects = centred @ ((weights * outcomes) @ left)
        errors = (outcomes - left @ effects) * scale
        slack = doubt * shares * (effects - (shares @ effects)[:, None])
        reach = left @ centred.T + 1
        pulls = sample.by_person(reach * errors[:, None] - slack @ centred.T)
        design = sample.by_person(reach)
        own, pooled = pulls.T @ pulls, (weights @ errors**2) * design.T @ design
        variances = [for_each_other(x.diagonal() / sample.mass.sum() ** 2) for x in (own, pooled)]
        spread = np.sqrt(pooled.diagonal())
        values = (mean + effects).clip(0, 1) if are_rates else mean + effects
        return replace(
            unknown,
            values=for_each_other(values),
            own_variances=variances[0],
            pooled_variances=variances[1],
            degrees=for_each_other(sizes - 1),
            deviations=np.full((count, count), np.sqrt(weights @ (sample.outcomes - mean) ** 2)),
            correlation=np.nan_to_num(divide(pooled, np.outer(spread, spread))),
        )

    regressed, varying = estimate(0), weights @ (shares - overall) ** 2
    told = (varying > 1e-12) & (inferred.diagonal() >= MIN_OVERLAP * varying)
    regressed = replace(regressed, values=np.where(told[:, None], regressed.values, np.nan))
    return InferredMeans(**vars(regressed), weighted=estimate(1), are_rates=are_rates)


class RegressedSample(Sample):
    """Its rates are the regression's. They serve to rank models, and give no honest interval."""

    def rates(self, rate: Rate, groups: Groups) -> GroupRates:
        weights = self.mass * self.among(rate)
        totals = groups.totals(weights)
        hits = regress(self.outcomes, groups, weights) * totals
        return GroupRates(
            groups.names, hits[None], totals[None], totals, groups.totals(self.people)
        )


def inferred_over_splits(
    splits: Sequence[Any], rows: float, groups: InferredGroups, overlap: float
) -> InferredMeans:
    """The mean of the splits' estimates of a rate, each from `InferredMeans.as_lists`.

    `rows` is the number of rows that were in any test set, over the number in one.
    """
    estimates, by_split = [], []
    for figures in np.moveaxis(np.array(splits, float), 0, 2):  # [figure, split, own, other]
        means = divide(np.nansum(figures, axis=1), np.isfinite(figures).sum(axis=1))
        values, own, pooled, degrees, deviations, correlation = means
        sizes = np.nan_to_num(degrees.diagonal() + 1) * rows
        variances = own / rows, pooled / rows, for_each_other(sizes - 1)
        who = groups.names, groups.sizes, sizes
        estimates.append(GroupMeans(*who, values, *variances, deviations, correlation))
        if len(splits) > 1:
            rates = figures[0, ..., 0]
            totals = np.isfinite(rates).astype(float)
            by_split.append(GroupRates(groups.names, rates, totals, sizes, groups.sizes, overlap))
    regressed, weighted = estimates
    return InferredMeans(**vars(regressed), weighted=weighted, are_rates=True, by_split=by_split)


def _residuals(
    sample: Sample, columns: Sequence[Any], controls: Sequence[Control]
) -> tuple[Floats, Floats]:
    """[column, row]: what the controls leave. And the factor by which fitting shrank each row's."""
    weights = sample.mass_in_people
    # Any two rows of a cell may differ in their probabilities, as two groups would.
    halves = np.random.default_rng(0).random(len(weights)) < 0.5
    cells, added = cross(controls, weights * halves, weights * ~halves)
    basis = Basis.of(cells, added, sample.people, sample.people.sum())
    regression = Regression(basis, basis.totals(weights))
    fitted = [regression.fitted(basis.totals(weights * x))[basis.patterns] for x in columns]
    leverages = weights / sample.people * regression.leverages[basis.patterns]
    return np.array(columns, float) - fitted, unshrinking(leverages)
