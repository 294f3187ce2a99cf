"""Scorers that let a scikit-learn search choose by fairness."""

from typing import Any

from sklearn import config_context
from sklearn.metrics import make_scorer

from fairens import metrics


def sd_scorer() -> Any:
    """Minus the statistical disparity, so that greater is fairer. Needs metadata routing."""
    return _scorer(metrics.sd)


def eo_scorer(pos_label: Any = None) -> Any:
    """Minus the gap in true-positive rates. `pos_label` is the greater label by default."""
    return _scorer(metrics.eo, **({} if pos_label is None else {"pos_label": pos_label}))


def _scorer(gap: metrics.Metric, **options: Any) -> Any:
    # Stating a request needs routing to be on; the user's own setting is left as it was.
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(gap, greater_is_better=False, **options)
        return scorer.set_score_request(sensitive_features=True)
