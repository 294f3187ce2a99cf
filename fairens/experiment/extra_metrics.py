"""The user's own metrics. They read the kept predictions, so editing one refits nothing."""

from typing import Any

import numpy as np

from fairens.experiment.plan import Plan
from fairens.experiment.trial import Record, describe, kept_predictions
from fairens.parameters import parameters_of, takes


def measure_extra(plan: Plan, split: int, record: Record) -> Record:
    """The record, with a value for each of the plan's own metrics."""
    if not plan.metrics:
        return record
    dataset, rows = plan.dataset, plan.test_rows[split]
    predictions, scores = kept_predictions(record)
    values = {}
    for name, metric in plan.metrics.items():
        offered: dict[str, Any] = {
            "y_pred": predictions.astype(int),
            "y_score": scores.copy(),
            "sensitive_features": dataset.counted_groups.codes[rows],
            "sample_weight": None if dataset.weights is None else np.asarray(dataset.weights)[rows],
        }
        second = "y_score" if list(parameters_of(metric))[1:2] == ["y_score"] else "y_pred"
        if takes(metric, "y_score") and np.isnan(scores).all():
            values[name] = np.nan  # the method gives no scores
            continue
        given = offered.pop(second)
        asked = {key: value for key, value in offered.items() if takes(metric, key)}
        # Groups too small to count enter no gap, here as in the built-in metrics.
        kept = dataset.counted_groups.counted[rows] if "sensitive_features" in asked else ...
        asked = {key: None if value is None else value[kept] for key, value in asked.items()}
        try:
            values[name] = float(
                metric(dataset.positive[rows].astype(int)[kept], given[kept], **asked)
            )
        except Exception as error:
            raise ValueError(f"the metric {name!r} raised {describe(error)}") from error
    return record | {"metrics": record["metrics"] | values}
