"""The numbers behind the papers' figures, as one table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairens.reproduction.choices import CHOICES
from fairens.reproduction.claims import EXPERIMENTS
from fairens.reproduction.trial_tables import MEASURES, Trials, TrialTables, found_or_recorded

DECISIONS, UNROUNDED = "literal update, decisions", "literal update, unrounded"
SETTINGS, SPLIT = "none", "split"  # in place of a parameter: one line, or a line for each split
COLUMNS = [
    *("experiment", "series", "parameter", "at"),
    *(f"{metric}{part}" for metric in MEASURES for part in ("", "_std")),
]
BOOSTING = (SETTINGS, "n_estimators", "n_neighbors", "threshold")


def trace_curves(evidence: TrialTables) -> pd.DataFrame:
    def trace(experiment: str) -> pd.DataFrame:
        lines = [
            (experiment, series, parameter, *point)
            for series, trials, reading, method, parameters in _series(evidence, experiment)
            for parameter in parameters
            for point in _points(trials, reading, method, parameter)
        ]
        return pd.DataFrame(lines, columns=COLUMNS)

    return found_or_recorded("curves", "experiment", CHOICES, trace)


def _series(evidence: TrialTables, experiment: str) -> list[tuple[str, Trials, int, str, Any]]:
    """Each series' name, its trials and reading, its method, and what it is drawn against."""
    ours = evidence.ours(experiment)
    if experiment in EXPERIMENTS["cbr"]:
        swept = {method: ["n_neighbors"] for method in ("Base", "LF", "CW", "WA")}
        swept["CW"].append("lam")
        swept["Base"].append(SETTINGS)
        swept["Constant"] = [SETTINGS]
        return [(method, ours, 0, method, parameters) for method, parameters in swept.items()]
    scores, spread = evidence.scores(experiment), [SPLIT] * (experiment == "crime")
    return [
        ("Constant", ours, 0, "Constant", [SETTINGS]),
        ("LR", ours, 0, "LR", [SETTINGS]),
        ("Bagging", ours, 0, "Bagging", spread),
        ("SituationBoost", ours, 0, "SituationBoost", [*BOOSTING, *spread]),
        (DECISIONS, scores, 0, "SituationBoost", BOOSTING),
        (UNROUNDED, scores, 1, "SituationBoost", [*BOOSTING, *spread]),
    ]


def _points(trials: Trials, reading: int, method: str, parameter: str) -> Iterator[list[float]]:
    def measured(**point: Any) -> Any:
        """[metric, split]"""
        return np.array([trials.values(method, name, **point)[reading] for name in MEASURES])

    if parameter == SPLIT:
        for split, values in enumerate(measured().T):
            yield [split, *np.column_stack([values, values * np.nan]).ravel()]
        return
    for at in [np.nan] if parameter == SETTINGS else trials.swept(method, parameter):
        values = measured() if parameter == SETTINGS else measured(**{parameter: at})
        summary = [np.nanmean(values, axis=1), np.nanstd(values, axis=1, ddof=1)]
        yield [at, *np.column_stack(summary).ravel()]
