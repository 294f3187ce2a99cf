"""Fairness and accuracy metrics.

Each is written against a `ConfusionCounts` of counts, and is also a plain function of arrays:

    sd(y_true, y_pred, sensitive_features=groups, pos_label="approved")

A rate over no rows is NaN, and so is a gap that needs it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairens.errors import listing
from fairens.fairness.groups import Floats, Groups, Indices, Mask, check_in_step


@dataclass(frozen=True)
class ConfusionCounts:
    """Decisions counted by group, true label and prediction."""

    counts: Indices  # [group, label, prediction]
    overall: Indices  # [label, prediction], with the rows of uncounted groups too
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
    ) -> ConfusionCounts:
        cells = 4 * (groups.codes + 1) + 2 * labels + predictions
        counts = np.bincount(cells, minlength=4 * groups.count + 4).reshape(-1, 2, 2)
        high = groups.high(labels) if high is None else high
        return cls(counts[1:], counts.sum(axis=0), high, favourable)

    @property
    def decisions(self) -> Indices:
        """[group, prediction]"""
        return self.counts.sum(axis=1)

    @property
    def selection_rates(self) -> Floats:
        return _share(self.decisions)

    @property
    def true_positive_rates(self) -> Floats:
        return _share(self.counts[:, 1])

    @property
    def false_positive_rates(self) -> Floats:
        return _share(self.counts[:, 0])


class Metric(Protocol):
    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, *, sensitive_features: Any, pos_label: Any = ...
    ) -> float: ...


METRICS: dict[str, Callable[[ConfusionCounts], float]] = {}


def metric(compute: Callable[[ConfusionCounts], Any]) -> Metric:
    """Give a function of a tally its column in every table, and its form for arrays."""
    METRICS[compute.__name__] = lambda tally: float(compute(tally))

    def on_arrays(
        y_true: ArrayLike, y_pred: ArrayLike, *, sensitive_features: Any, pos_label: Any = None
    ) -> float:
        return float(compute(_tally_of_arrays(y_true, y_pred, sensitive_features, pos_label)))

    on_arrays.__name__ = on_arrays.__qualname__ = compute.__name__
    on_arrays.__doc__ = compute.__doc__
    return on_arrays


@metric
def sd(tally: ConfusionCounts) -> float:
    """Statistical disparity: the highest group's rate of positive predictions less the lowest's."""
    return _range(tally.selection_rates)


@metric
def eo(tally: ConfusionCounts) -> float:
    """Equal opportunity: the same gap among rows whose true label is positive."""
    return _range(tally.true_positive_rates)


@metric
def sd_signed(tally: ConfusionCounts) -> float:
    """The high group's selection rate less the low group's. Two groups only."""
    return _signed(tally.selection_rates, tally.high)


@metric
def eo_signed(tally: ConfusionCounts) -> float:
    """The high group's true-positive rate less the low group's. Two groups only."""
    return _signed(tally.true_positive_rates, tally.high)


@metric
def equalized_odds(tally: ConfusionCounts) -> float:
    """The larger of the gaps in true-positive and false-positive rate."""
    return np.maximum(_range(tally.true_positive_rates), _range(tally.false_positive_rates))


@metric
def impact_ratio(tally: ConfusionCounts) -> float:
    """The lowest group's rate of the favourable outcome over the highest's."""
    rates = tally.selection_rates if tally.favourable else 1 - tally.selection_rates
    return _ratio(rates.max() - _range(rates), rates.max())


@metric
def underestimation(tally: ConfusionCounts) -> float:
    """The low groups' predicted positive rate over their true one."""
    low = tally.counts[~tally.high].sum(axis=0)
    return _ratio(low[:, 1].sum(), low[1].sum())


@metric
def accuracy(tally: ConfusionCounts) -> float:
    return _ratio(tally.overall.trace(), tally.overall.sum())


@metric
def error(tally: ConfusionCounts) -> float:
    return 1 - METRICS["accuracy"](tally)


@metric
def balanced_accuracy(tally: ConfusionCounts) -> float:
    false_positive_rate, true_positive_rate = _share(tally.overall)
    return (true_positive_rate + 1 - false_positive_rate) / 2


@metric
def selection_rate(tally: ConfusionCounts) -> float:
    return float(_share(tally.overall.sum(axis=0)))


@metric
def noise_floor(tally: ConfusionCounts) -> float:
    """The mean `sd` that a perfectly fair rule would show on groups of these sizes."""
    return _mean_chance_gap(tally.decisions)


@metric
def eo_noise_floor(tally: ConfusionCounts) -> float:
    """The same for `eo`."""
    return _mean_chance_gap(tally.counts[:, 1])


def measure(tally: ConfusionCounts) -> dict[str, float]:
    return {name: compute(tally) for name, compute in METRICS.items()}


def _mean_chance_gap(decisions: Indices) -> float:
    sizes, rate = np.sort(decisions.sum(axis=1)), _share(decisions.sum(axis=0))
    if len(sizes) < 2 or not sizes.all():
        return np.nan
    if len(sizes) == 2:
        return np.sqrt(2 / np.pi * rate * (1 - rate) * (1 / sizes).sum())
    draws = np.random.default_rng(0).binomial(sizes, rate, (2000, len(sizes)))
    return np.ptp(draws / sizes, axis=1).mean()


def _range(rates: Floats) -> float:
    return np.ptp(rates) if len(rates) > 1 else np.nan


def _signed(rates: Floats, high: Mask) -> float:
    return (rates[high] - rates[~high]).item() if len(rates) == 2 else np.nan


def _share(pairs: Indices) -> Floats:
    return _ratio(pairs[..., 1], pairs.sum(axis=-1))


def _ratio(part: Any, whole: Any) -> Any:
    return part / np.where(whole > 0, whole, np.nan)


def _tally_of_arrays(
    y_true: Any, y_pred: Any, sensitive_features: Any, pos_label: Any
) -> ConfusionCounts:
    check_in_step(y_true=y_true, y_pred=y_pred, sensitive_features=sensitive_features)
    labels, predictions = np.ravel(y_true), np.ravel(y_pred)
    values = {*pd.unique(labels).tolist(), *pd.unique(predictions).tolist()}
    if pd.isna(list(values)).any():
        raise ValueError("y_true or y_pred has blank values; leave those rows out")
    if len(values) > 2 or len({isinstance(value, str) for value in values}) > 1:
        raise ValueError(f"y_true and y_pred must share two labels, not {listing(values)}")
    if values <= {0, 1}:  # a rule may select nobody, and 1 is still the positive label
        values = {0, 1}
    pos_label = max(values) if pos_label is None else pos_label
    if pos_label not in values:
        raise ValueError(f"pos_label {pos_label!r} is not among {listing(sorted(values))}")
    groups = Groups.of(sensitive_features)
    if groups.count < 2:
        raise ValueError("sensitive_features must hold at least two groups")
    return ConfusionCounts.of(labels == pos_label, predictions == pos_label, groups)
