"""Fairness and accuracy metrics.

Each is written against a `ConfusionCounts` of counts, and is also a plain function of arrays:

    sd(y_true, y_pred, sensitive_features=groups, pos_label="approved")

A rate over no rows is NaN, and so is a gap that needs it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairens.errors import listing
from fairens.fairness.confusion import ConfusionCounts, divide, share
from fairens.fairness.groups import Floats, Groups, Indices, Mask, check_in_step


class Metric(Protocol):
    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, *, sensitive_features: Any, pos_label: Any = ...
    ) -> float: ...


METRICS: dict[str, Callable[[ConfusionCounts], float]] = {}


def metric(compute: Callable[[ConfusionCounts], Any]) -> Metric:
    """Give a function of a counts its column in every table, and its form for arrays."""
    METRICS[compute.__name__] = lambda counts: float(compute(counts))

    def on_arrays(
        y_true: ArrayLike, y_pred: ArrayLike, *, sensitive_features: Any, pos_label: Any = None
    ) -> float:
        return float(compute(_counts_of_arrays(y_true, y_pred, sensitive_features, pos_label)))

    on_arrays.__name__ = on_arrays.__qualname__ = compute.__name__
    on_arrays.__doc__ = compute.__doc__
    return on_arrays


@metric
def sd(counts: ConfusionCounts) -> float:
    """Statistical disparity: the highest group's rate of positive predictions less the lowest's."""
    return _range(counts.selection_rates)


@metric
def eo(counts: ConfusionCounts) -> float:
    """Equal opportunity: the same gap among rows whose true label is positive."""
    return _range(counts.true_positive_rates)


@metric
def sd_signed(counts: ConfusionCounts) -> float:
    """The high group's selection rate less the low group's. Two groups only."""
    return _signed(counts.selection_rates, counts.high)


@metric
def eo_signed(counts: ConfusionCounts) -> float:
    """The high group's true-positive rate less the low group's. Two groups only."""
    return _signed(counts.true_positive_rates, counts.high)


@metric
def equalized_odds(counts: ConfusionCounts) -> float:
    """The larger of the gaps in true-positive and false-positive rate."""
    return np.maximum(_range(counts.true_positive_rates), _range(counts.false_positive_rates))


@metric
def impact_ratio(counts: ConfusionCounts) -> float:
    """The lowest group's rate of the favourable outcome over the highest's."""
    rates = counts.selection_rates if counts.favourable else 1 - counts.selection_rates
    return divide(rates.max() - _range(rates), rates.max())


@metric
def underestimation(counts: ConfusionCounts) -> float:
    """The low groups' predicted positive rate over their true one."""
    low = counts.by_group[~counts.high].sum(axis=0)
    return divide(low[:, 1].sum(), low[1].sum())


@metric
def accuracy(counts: ConfusionCounts) -> float:
    return divide(counts.overall.trace(), counts.overall.sum())


@metric
def error(counts: ConfusionCounts) -> float:
    return 1 - METRICS["accuracy"](counts)


@metric
def balanced_accuracy(counts: ConfusionCounts) -> float:
    false_positive_rate, true_positive_rate = share(counts.overall)
    return (true_positive_rate + 1 - false_positive_rate) / 2


@metric
def selection_rate(counts: ConfusionCounts) -> float:
    return float(share(counts.overall.sum(axis=0)))


@metric
def noise_floor(counts: ConfusionCounts) -> float:
    """The mean `sd` that a perfectly fair rule would show on groups of these sizes."""
    return _noise_floor(counts.unweighted.sum(axis=1))


@metric
def eo_noise_floor(counts: ConfusionCounts) -> float:
    """The same for `eo`."""
    return _noise_floor(counts.unweighted[:, 1])


def measure(counts: ConfusionCounts) -> dict[str, float]:
    return {name: compute(counts) for name, compute in METRICS.items()}


def _noise_floor(decisions: Indices) -> float:
    sizes, rate = np.sort(decisions.sum(axis=1)), share(decisions.sum(axis=0))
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


def _counts_of_arrays(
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
