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
        rows = _count(labels, predictions, groups, None)
        counts = rows if weights is None else _count(labels, predictions, groups, weights)
        high = groups.high(labels) if high is None else high
        return cls(counts[1:], rows[1:], counts.sum(axis=0), high, favourable)

    @property
    def decisions(self) -> Any:
        """[group, prediction]"""
        return self.by_group.sum(axis=1)

    @property
    def selection_rates(self) -> Floats:
        return share(self.decisions)

    @property
    def true_positive_rates(self) -> Floats:
        return share(self.by_group[:, 1])

    @property
    def false_positive_rates(self) -> Floats:
        return share(self.by_group[:, 0])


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
    cells = 4 * (groups.codes + 1) + 2 * labels + predictions
    return np.bincount(cells, weights, 4 * groups.count + 4).reshape(-1, 2, 2)
