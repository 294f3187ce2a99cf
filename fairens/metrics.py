"""Fairness and accuracy metrics.

Each is written once against `ConfusionCounts`, which makes it a column of every experiment's
tables and a function of arrays. A rate over no rows is NaN, and so is a gap that needs it.

Examples
--------
>>> sd([1, 0, 1, 0], [1, 1, 1, 0], sensitive_features=["a", "a", "b", "b"])
0.5
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype
lazy from sklearn import config_context
lazy from sklearn.metrics import make_scorer

from fairens.errors import listing
from fairens.fairness.confusion import ConfusionCounts, divide, noise_floor_of, share
from fairens.fairness.copies import rarely_repeats
from fairens.fairness.groups import Floats, Groups, Mask, check_in_step

MAX_FRACTIONAL_GROUPS = 20
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")

Compute = Callable[[ConfusionCounts], Any]
METRICS: dict[str, Callable[[ConfusionCounts], float]] = {}

# For more than two classes: the metric, from each class's counts against the rest.
_OVER_CLASSES: dict[str, Callable[[list[ConfusionCounts]], Any]] = {
    "sd": lambda classes: np.max([METRICS["sd"](counts) for counts in classes]),
    "accuracy": lambda classes: sum(
        counts.overall[1, 1] / counts.overall.sum() for counts in classes
    ),
}

_SECTIONS = """

Parameters
----------
y_true, y_pred : array-like of shape (n_samples,)
    The true labels and the predictions.
sensitive_features : array-like or DataFrame
    Each row's group. Several columns are crossed. Cut a continuous one into bands first.
pos_label : optional
    The positive label, which is taken as the favourable one. By default, the greater.
sample_weight : array-like of shape (n_samples,), optional
    Each row's weight.

Returns
-------
float
    NaN where a rate that it needs has no rows.

Examples
--------
>>> from fairens import metrics
>>> y_true, y_pred = [1, 1, 1, 0, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0, 0, 0]
>>> round(metrics.{name}(y_true, y_pred, sensitive_features=list("aaaabbbb")), 2)
{example}
"""


class Metric(Protocol):
    def __call__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sensitive_features: Any,
        pos_label: Any = ...,
        sample_weight: ArrayLike | None = ...,
    ) -> float: ...


def _metric(example: float) -> Callable[[Compute], Metric]:
    """Give a function of confusion counts its column in every table, and its form for arrays.

    `example` is its value on the eight rows of the docstring's example.
    """

    def register(compute: Compute) -> Metric:
        name, function = compute.__name__, _on_arrays(compute)
        METRICS[name] = lambda counts: float(compute(counts))
        function.__doc__ = f"{compute.__doc__}{_SECTIONS.format(name=name, example=example)}"
        return function

    return register


def _on_arrays(compute: Compute) -> Metric:
    """Make a function of confusion counts into one of labels, predictions and groups."""
    name = compute.__name__

    def function(
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sensitive_features: Any,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        classes = _count_arrays(y_true, y_pred, sensitive_features, pos_label, sample_weight)
        if len(classes) == 1:
            return float(compute(classes[0]))
        if name not in _OVER_CLASSES:
            raise ValueError(f"{name} takes two labels, not {len(classes)}")
        return float(_OVER_CLASSES[name](classes))

    function.__name__ = function.__qualname__ = name
    return function


@_metric(example=0.75)
def sd(counts: ConfusionCounts) -> float:
    """The highest group's selection rate less the lowest's; with more classes, the widest gap."""
    return _range(counts.selection_rates)


@_metric(example=0.5)
def eo(counts: ConfusionCounts) -> float:
    """The gap in true-positive rate, which equal opportunity asks to be zero."""
    return _range(counts.true_positive_rates)


@_metric(example=1.0)
def fpr(counts: ConfusionCounts) -> float:
    """The gap in false-positive rate."""
    return _range(counts.false_positive_rates)


@_metric(example=0.75)
def sd_signed(counts: ConfusionCounts) -> float:
    """The high group's selection rate less the low group's. Two groups only."""
    return _signed(counts.selection_rates, counts.high)


@_metric(example=0.5)
def eo_signed(counts: ConfusionCounts) -> float:
    """The high group's true-positive rate less the low group's. Two groups only."""
    return _signed(counts.true_positive_rates, counts.high)


@_metric(example=1.0)
def equalized_odds(counts: ConfusionCounts) -> float:
    """The larger of the gaps in true-positive and false-positive rate."""
    return np.maximum(_range(counts.true_positive_rates), _range(counts.false_positive_rates))


@_metric(example=0.25)
def impact_ratio(counts: ConfusionCounts) -> float:
    """The lowest group's rate of the favourable outcome over the highest's."""
    rates = counts.selection_rates if counts.favourable else 1 - counts.selection_rates
    return divide(rates.max() - _range(rates), rates.max())


@_metric(example=0.5)
def underestimation(counts: ConfusionCounts) -> float:
    """The low groups' predicted positive rate over their true one."""
    low = counts.by_group[~counts.high].sum(axis=0)
    return divide(low[:, 1].sum(), low[1].sum())


@_metric(example=0.75)
def accuracy(counts: ConfusionCounts) -> float:
    """The share of predictions that equal the label, for any number of classes."""
    return divide(counts.overall.trace(), counts.overall.sum())


@_metric(example=0.25)
def error(counts: ConfusionCounts) -> float:
    """The share of predictions that differ from the label."""
    return 1 - METRICS["accuracy"](counts)


@_metric(example=0.73)
def balanced_accuracy(counts: ConfusionCounts) -> float:
    """The mean of the two labels' accuracies."""
    false_positive_rate, true_positive_rate = share(counts.overall)
    return (true_positive_rate + 1 - false_positive_rate) / 2


@_metric(example=0.62)
def selection_rate(counts: ConfusionCounts) -> float:
    """The share of all rows that is predicted positive."""
    return float(share(counts.overall.sum(axis=0)))


@_metric(example=0.27)
def noise_floor(counts: ConfusionCounts) -> float:
    """The mean `sd` that a perfectly fair rule would show on groups of these sizes."""
    return noise_floor_of(counts.unweighted.sum(axis=1))


@_metric(example=0.29)
def eo_noise_floor(counts: ConfusionCounts) -> float:
    """The mean `eo` that a perfectly fair rule would show on groups of these sizes."""
    return noise_floor_of(counts.unweighted[:, 1])


__all__ = [*METRICS]


def measure(counts: ConfusionCounts) -> dict[str, float]:
    """Every metric, by name."""
    return {name: compute(counts) for name, compute in METRICS.items()}


def _range(rates: Floats) -> float:
    return np.ptp(rates) if len(rates) > 1 else np.nan


def _signed(rates: Floats, high: Mask) -> float:
    return (rates[high] - rates[~high]).item() if len(rates) == 2 else np.nan


def _count_arrays(
    y_true: Any, y_pred: Any, sensitive_features: Any, pos_label: Any, sample_weight: Any
) -> list[ConfusionCounts]:
    """The positive class's counts or, with more than two classes, each one's against the rest."""
    check_in_step(
        y_true=y_true,
        y_pred=y_pred,
        sensitive_features=sensitive_features,
        sample_weight=sample_weight,
    )
    labels, predictions = np.ravel(y_true), np.ravel(y_pred)
    true, predicted = set(pd.unique(labels).tolist()), set(pd.unique(predictions).tolist())
    values = true | predicted
    if pd.isna(list(values)).any():
        raise ValueError("y_true or y_pred has blank values; leave those rows out")
    multiclass = len(true) > 2 and not true.isdisjoint(predicted)
    if (len(values) > 2 and not multiclass) or len({isinstance(x, str) for x in values}) > 1:
        raise ValueError(f"y_true and y_pred must share their labels, not {listing(values)}")
    if values <= {0, 1}:  # a rule may select nobody, and 1 is still the positive label
        values = {0, 1}
    if pos_label is not None and pos_label not in values:
        raise ValueError(f"pos_label {pos_label!r} is not among {listing(sorted(values))}")
    groups = _groups(sensitive_features)
    if groups.count < 2:
        raise ValueError("sensitive_features must hold at least two groups")
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weights is not None and not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold finite numbers, none of them negative")
    positives = sorted(values) if multiclass else [max(values) if pos_label is None else pos_label]
    return [
        ConfusionCounts.of(labels == positive, predictions == positive, groups, weights=weights)
        for positive in positives
    ]


def _groups(values: Any) -> Groups:
    if isinstance(values, Groups):
        return values
    if not isinstance(values, pd.DataFrame | pd.Series):
        values = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    columns = pd.DataFrame(values)
    for name, column in columns.items():
        where = f" (column {name!r})" if columns.shape[1] > 1 else ""
        _check_group_column(column, f"sensitive_features{where}")
    return Groups.of(columns)


def _check_group_column(column: pd.Series, name: str) -> None:
    """Refuse amounts, whose gap would be that of single rows, and lists."""
    kind = infer_dtype(column)
    if kind in ("string", "categorical", "boolean"):
        return
    try:
        distinct = column.unique()
    except TypeError, NotImplementedError:
        raise ValueError(
            f"{name} has cells that hold lists or the like; give each row one group, "
            "or pass several columns to cross them"
        ) from None
    if kind not in _NUMBERS:
        return
    numbers = pd.Series(distinct).dropna().to_numpy(float)
    fractional = (numbers != numbers.round()).sum()
    if fractional > MAX_FRACTIONAL_GROUPS or rarely_repeats(column):
        raise ValueError(
            f"{name} holds {len(numbers):,} different numbers in {len(column):,} rows, so it looks "
            "continuous; cut it into bands, as with pandas.cut, or pass codes as text"
        )


def sd_scorer() -> Any:
    """Make a scorer of minus the selection-rate gap, so that greater is fairer.

    Returns
    -------
    callable
        A scorer that requests `sensitive_features`, and so needs metadata routing.

    Examples
    --------
    >>> import sklearn
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = [[0], [1], [2], [3]], [0, 1, 1, 1]
    >>> model = DecisionTreeClassifier().fit(X, y)
    >>> with sklearn.config_context(enable_metadata_routing=True):
    ...     sd_scorer()(model, X, y, sensitive_features=["a", "a", "b", "b"])
    -0.5
    """
    return _scorer(sd)


def eo_scorer(pos_label: Any = None) -> Any:
    """Make a scorer of minus the true-positive-rate gap, so that greater is fairer.

    Parameters
    ----------
    pos_label : optional
        The positive label. By default, the greater.

    Returns
    -------
    callable
        A scorer that requests `sensitive_features`, and so needs metadata routing.

    Examples
    --------
    >>> import sklearn
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = [[0], [1], [2], [3]]
    >>> model = DecisionTreeClassifier().fit(X, [0, 1, 1, 1])
    >>> with sklearn.config_context(enable_metadata_routing=True):
    ...     eo_scorer()(model, X, [1, 1, 1, 0], sensitive_features=["a", "a", "b", "b"])
    -0.5
    """
    return _scorer(eo, **({} if pos_label is None else {"pos_label": pos_label}))


def _scorer(gap: Metric, **options: Any) -> Any:
    # Stating a request needs routing to be on; the user's own setting is left as it was.
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(gap, greater_is_better=False, **options)
        return scorer.set_score_request(sensitive_features=True)
