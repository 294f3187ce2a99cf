"""Scorers that let a scikit-learn search choose by fairness."""

from typing import Any

from sklearn import config_context
from sklearn.metrics import make_scorer

from fairens import metrics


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
    return _scorer(metrics.sd)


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
    return _scorer(metrics.eo, **({} if pos_label is None else {"pos_label": pos_label}))


def _scorer(gap: metrics.Metric, **options: Any) -> Any:
    # Stating a request needs routing to be on; the user's own setting is left as it was.
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(gap, greater_is_better=False, **options)
        return scorer.set_score_request(sensitive_features=True)
