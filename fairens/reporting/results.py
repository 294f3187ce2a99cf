"""What every run gives, on one dataset or several."""

from html import escape
from typing import Any

import pandas as pd


class Results:
    """The tables that `run` returns. In a notebook, it shows as the summary's main columns.

    With several datasets, each table has a `dataset` column, and ``results[name]`` gives one
    dataset's results alone.

    Attributes
    ----------
    trials : DataFrame
        A line for each row of the summary and each split.
    summary : DataFrame
        A line for each row, with each metric's mean and standard deviation over splits.
    comparisons : DataFrame
        Paired tests of every other method against the first, with Holm's adjustment.
    timings : DataFrame
        The seconds that each trial took to fit, its tuning included, and to predict.
    predictions : DataFrame or None
        Each test row's prediction and score, where the config has `keep_predictions`.
    ranks : DataFrame or None
        Each row's mean rank and Friedman's test, where the config has `datasets`.
    leaderboard : DataFrame or None
        Accuracy at an equal gap, where the config has `leaderboard`.
    failures : list of str
        One line for each way in which a row failed.
    parameters : list of str
        The columns that hold grid and tuned values.

    Examples
    --------
    >>> import fairens
    >>> results = fairens.run({"dataset": "crime", "method": "logistic"}, splits=3, jobs=1)
    >>> results.trials.groupby("method")["split"].count().to_dict()
    {'Constant': 3, 'logistic': 3}
    """

    trials: Any
    summary: Any
    comparisons: Any
    timings: Any
    predictions: Any
    ranks: Any = None
    leaderboard: Any = None
    failures: Any
    parameters: Any
    experiments: Any  # the results on each dataset

    def _overview(self) -> pd.DataFrame:
        summary = self.summary
        figures = [
            f"{name}_{part}" for name in ("sd", "eo", "accuracy") for part in ("mean", "std")
        ]
        marks = [name for name in ("variant", "uses_group") if any(summary.get(name, ()))]
        table = summary.filter(["dataset", "method", *self.parameters, *figures, *marks])
        return table.round(dict.fromkeys(figures, 3)).astype(object).fillna("")

    def __repr__(self) -> str:
        return "\n".join([self._overview().to_string(index=False), *self.failures])

    def _repr_html_(self) -> str:
        failures = "".join(f"<p>{escape(line)}</p>" for line in self.failures)
        # MathJax would otherwise take the text between two dollar signs for a formula.
        return self._overview().to_html(index=False, classes="tex2jax_ignore") + failures
