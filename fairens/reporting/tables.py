"""What every run gives, on one dataset or several: its tables, and those as files."""

from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd

from fairens.tables import spreadsheet_safe


class Tables:
    """The tables of a run. Only `timings` holds a time, so the rest are the same on a rerun.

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
    failures : list of str
        One line for each way in which a row failed.
    """

    trials: Any
    summary: Any
    comparisons: Any
    timings: Any
    predictions: Any
    failures: Any
    parameters: Any  # the columns that hold grid and tuned values

    def files(self) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {
            f"{name}.csv": to_csv(table, self.parameters) for name, table in self._tables().items()
        }
        if self.predictions is not None:
            # A parameter may be a number in one row and a word in the next.
            mixed = self.predictions.select_dtypes(exclude=["number", "str"])
            table = self.predictions.astype(dict.fromkeys(mixed, "str"))
            files["predictions.parquet"] = table.to_parquet(index=False)
        return files

    def _tables(self) -> dict[str, pd.DataFrame]:
        names = ("trials", "summary", "comparisons", "timings")
        return {name: getattr(self, name) for name in names}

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


def to_csv(table: pd.DataFrame, as_written: Sequence[str] = ()) -> str:
    """Fractions to six places, empty where undefined. Columns in `as_written` are not rounded."""
    exact = {name: table[name].map(_as_written) for name in as_written if name in table}
    table = table.assign(**exact)
    return spreadsheet_safe(table).to_csv(
        index=False, float_format=lambda value: f"{value:z.6f}", lineterminator="\n"
    )


def _as_written(value: Any) -> str:
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:.12g}"
