"""Decisions counted by group, true label and prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairens.fairness.groups import Floats, Groups, Indices, Mask


@dataclass(frozen=True)
class ConfusionCounts:
    """A confusion matrix for each group, from which every metric follows."""

    by_group: Floats  # [group, label, prediction], by weight
    unweighted: Indices  # the same in rows, which sets the size of sampling noise
    overall: Floats  # [label, prediction], with the rows of uncounted groups too
    high: Mask  # [group]: its labels are positive more often than the rest's
    favourable: bool = True  # the positive outcome is the one that people want

    @classmethod
    def of(
        cls,
        labels: Mask,
        predictions: Mask,
        groups: Groups,
        high: Mask | None = None,
        favourable: bool = True,
        weights: Floats | None = None,
    ) -> ConfusionCounts:
        high = groups.high(labels) if high is None else high
        if not groups.certain:
            return _Regressed.estimate(labels, predictions, groups, high, favourable, weights)
        rows = _count(labels, predictions, groups, None)
        counts = rows if weights is None else _count(labels, predictions, groups, weights)
        return cls(counts[1:], rows[1:], counts.sum(axis=0), high, favourable)

    @property
    def selection_rates(self) -> Floats:
        return share(self.by_group.sum(axis=1))

    @property
    def true_positive_rates(self) -> Floats:
        return share(self.by_group[:, 1])

    @property
    def false_positive_rates(self) -> Floats:
        return share(self.by_group[:, 0])


@dataclass(frozen=True, kw_only=True)
class _Regressed(ConfusionCounts):
    """For inferred groups. Each rate has its own regression, as in an audit."""

    rates: Floats  # [negative rows, positive rows or all rows; group]

    @classmethod
    def estimate(
        cls,
        labels: Mask,
        predictions: Mask,
        groups: Groups,
        high: Mask,
        favourable: bool,
        weights: Floats | None,
    ) -> ConfusionCounts:
        counts = _count(labels, predictions, groups, weights)
        mass, parts = np.ones(len(labels)) if weights is None else weights, (~labels, labels)
        rates = np.array([regress(predictions, groups, mass * rows) for rows in (*parts, True)])
        by_label = [
            np.outer(_worth(groups, rows), np.bincount(predictions[rows], minlength=2))
            / (rows.sum() or 1)
            for rows in parts
        ]
        effective = np.stack(by_label, axis=1).round().astype(np.intp)
        return cls(counts[1:], effective, counts.sum(axis=0), high, favourable, rates=rates)

    @property
    def selection_rates(self) -> Floats:
        return self.rates[2]

    @property
    def true_positive_rates(self) -> Floats:
        return self.rates[1]

    @property
    def false_positive_rates(self) -> Floats:
        return self.rates[0]


def regress(values: Mask, groups: Groups, weights: Floats) -> Floats:
    """Each group's rate, by least squares on the rows' memberships; NaN for one with no rows."""
    rates = np.linalg.pinv(groups.gram(weights)) @ groups.totals(weights * values)
    return np.where(groups.totals(weights) > 0, rates.clip(0, 1), np.nan)


def counts_by_attribute(
    labels: Mask, predictions: Mask, groups: Groups, weights: Floats | None = None
) -> dict[str, list[Any]]:
    """[group, label, prediction] for a crossing and each of its attributes, as plain lists.

    The rows that have no group come first, so that each list adds up to all rows.
    """
    return {
        grouping.attribute: _count(labels, predictions, grouping, weights).tolist()
        for grouping in (groups, *groups.attributes)
    }


def auc(scores: Floats, labels: Mask, weights: Floats) -> float:
    """The chance that a positive row outscores a negative one, with a tie counted as half."""
    positions = np.unique(scores, return_inverse=True)[1]
    negative, positive = (np.bincount(positions, weights * (labels == label)) for label in (0, 1))
    beaten = negative.cumsum() - negative / 2
    return float(np.clip(divide(positive @ beaten, positive.sum() * negative.sum()), 0, 1))


def noise_floor_of(decisions: Indices) -> float:
    """The mean range of the rates, if all groups had one. `decisions` is [group, prediction]."""
    sizes, rate = np.sort(decisions.sum(axis=1)), share(decisions.sum(axis=0))
    if len(sizes) < 2 or not sizes.all():
        return np.nan
    if len(sizes) == 2:
        return np.sqrt(2 / np.pi * rate * (1 - rate) * (1 / sizes).sum()).item()
    draws = np.random.default_rng(0).binomial(sizes, rate, (2000, len(sizes)))
    return np.ptp(draws / sizes, axis=1).mean()


def share(pairs: Any) -> Floats:
    """The second count's share of each pair, along the last axis."""
    return divide(pairs[..., 1], pairs.sum(axis=-1))


def divide(part: Any, whole: Any) -> Any:
    """A quotient that is NaN, with no warning, where there is nothing to divide by."""
    return part / np.where(whole > 0, whole, np.nan)


def _count(labels: Mask, predictions: Mask, groups: Groups, weights: Floats | None) -> Any:
    """The uncounted rows come first, as a group of their own."""
    if not groups.certain:
        return _estimate_counts(labels, predictions, groups, weights)
    cells = 4 * (groups.codes + 1) + 2 * labels + predictions
    return np.bincount(cells, weights, 4 * groups.count + 4).reshape(-1, 2, 2)


def _estimate_counts(
    labels: Mask, predictions: Mask, groups: Groups, weights: Floats | None
) -> Floats:
    """Counts that give the regression's selection rates. First comes what they leave of all."""
    weights = np.ones(len(labels)) if weights is None else weights
    sides = (~predictions, predictions)
    decided = np.column_stack([regress(side, groups, weights) for side in sides])
    positive = np.column_stack([regress(side & labels, groups, weights) for side in sides])
    positive = np.minimum(positive, decided)
    shares = np.nan_to_num(np.stack([decided - positive, positive], axis=1))
    counts = shares * groups.totals(weights)[:, None, None]
    overall = np.bincount(2 * labels + predictions, weights, 4).reshape(2, 2)
    return np.concatenate([[overall - counts.sum(axis=0)], counts])


def _worth(groups: Groups, rows: Mask) -> Floats:
    """The sizes of known groups whose gaps would be as noisy as the regression's on these rows."""
    covariance = np.linalg.pinv(groups.gram(rows.astype(float)))
    with_others = (covariance.sum(axis=1) - covariance.diagonal()) / (groups.count - 1)
    return np.nan_to_num(divide(1, covariance.diagonal() - with_others))
