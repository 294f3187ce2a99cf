"""An experiment's trials as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairens.experiment.plan import Plan, Row, show
from fairens.experiment.runner import Trials
from fairens.metrics import METRICS
from fairens.reporting.statistics import holm, interval, paired_test
from fairens.tables import spreadsheet_safe

MEASURES = [*METRICS, "flips"]
WITH_INTERVALS = ("sd_signed", "eo_signed", "accuracy")  # on an absolute gap, none covers zero
COMPARED = ("sd", "eo", "accuracy")


@dataclass(frozen=True, eq=False)
class Results:
    """The tables of a run. None holds a time or a date, so a rerun gives the same bytes."""

    plan: Plan
    outcome: Trials

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A line for each row of the summary and each split."""
        lines = [
            self._identity(row, record["tuned"])
            | {"split": split, **record["metrics"]}
            | {name: record[name] for name in ("flips", "bound_met")}
            for (row, split), record in self.outcome.records.items()
        ]
        columns = ["method", *self._parameters(tuned=True), "split", *MEASURES, "bound_met"]
        table = pd.DataFrame(lines, columns=columns).astype(dict.fromkeys(MEASURES, float))
        return table.round(dict.fromkeys(METRICS, 6)).astype(
            {"flips": "Int64", "bound_met": "boolean"}
        )

    @cached_property
    def by_row(self) -> dict[Row, pd.DataFrame]:
        """Each row's trials, indexed by split. A row whose every trial failed is absent."""
        places: dict[Row, list[int]] = {}
        for place, (row, _) in enumerate(self.outcome.records):
            places.setdefault(row, []).append(place)
        measures = self.trials.set_index("split")[[*MEASURES, "bound_met"]].astype(float)
        return {row: measures.iloc[lines] for row, lines in places.items()}

    @cached_property
    def summaries(self) -> dict[Row, dict[str, float]]:
        """Each row's means and spreads, over the splits where each is defined."""
        return {row: self._summarise(trials) for row, trials in self.by_row.items()}

    @cached_property
    def summary(self) -> pd.DataFrame:
        lines = [self._identity(row, {}) | line for row, line in self.summaries.items()]
        first = ["method", *self._parameters(tuned=False)]
        return pd.DataFrame(lines, columns=list(dict.fromkeys([*first, *(lines or [{}])[0]])))

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired tests of every other method against the first, with Holm's adjustment."""
        rows = self.methods
        lines = []
        for metric in COMPARED:
            changes = [self.by_row[row][metric] - self.by_row[rows[0]][metric] for row in rows[1:]]
            p_values = holm([paired_test(change, self.overlap) for change in changes])
            lines += [
                (row.name, rows[0].name, metric, each.mean(), *interval(each, self.overlap), p)
                for row, each, p in zip(rows[1:], changes, p_values, strict=True)
            ]
        columns = ["method", "against", "metric", "difference", "low", "high", "p_holm"]
        return pd.DataFrame(lines, columns=columns)

    @property
    def failures(self) -> list[str]:
        """One line for each way in which a row failed."""
        splits: dict[tuple[Row, str], list[str]] = {}
        for (row, split), failure in self.outcome.failures.items():
            splits.setdefault((row, failure), []).append(str(split))
        return [
            f"{row.name} failed on split {', '.join(numbers)}: {failure}"
            for (row, failure), numbers in splits.items()
        ]

    @property
    def methods(self) -> list[Row]:
        return [row for row in self.by_row if not row.is_reference]

    @property
    def constant_accuracy(self) -> float:
        constants = (row for row in self.by_row if row.setting.method == "constant")
        return next((self.summaries[row]["accuracy_mean"] for row in constants), np.nan)

    @property
    def overlap(self) -> float:
        return self.plan.config.splits.overlap

    def beats_constant(self, row: Row) -> bool:
        return self.summaries[row]["accuracy_mean"] > self.constant_accuracy

    def constant_splits(self, row: Row) -> int:
        """In how many splits the row gave every test case the same answer."""
        return int(self.by_row[row]["selection_rate"].isin([0, 1]).sum())

    def group_rates(self, row: Row) -> pd.Series:
        """Each group's mean rate of positive predictions."""
        rates = [each["rates"] for (own, _), each in self.outcome.records.items() if own is row]
        return pd.DataFrame(rates, columns=self.plan.dataset.all_groups.names).mean()

    def _summarise(self, trials: pd.DataFrame) -> dict[str, float]:
        means, spreads, counts = trials.mean(), trials.std(), trials.count()
        line: dict[str, float] = {"splits": len(trials)}
        for name in MEASURES:
            line |= {f"{name}_mean": means[name], f"{name}_std": spreads[name]}
        for name in WITH_INTERVALS:
            line[f"{name}_low"], line[f"{name}_high"] = interval(trials[name], self.overlap)
        return line | {f"{name}_count": int(counts[name]) for name in MEASURES}

    def _parameters(self, *, tuned: bool) -> list[str]:
        names = (
            name
            for row in self.plan.rows
            for name in (*row.point, *(row.setting.tune if tuned else ()))
        )
        return list(map(_column, dict.fromkeys(names)))

    def _identity(self, row: Row, tuned: dict[str, Any]) -> dict[str, Any]:
        return {"method": row.label} | {
            _column(name): value if type(value) in (int, float) else show(value)
            for name, value in (row.point | tuned).items()
        }

    def csv_files(self) -> dict[str, str]:
        tables = {"trials": self.trials, "summary": self.summary, "comparisons": self.comparisons}
        parameters = self._parameters(tuned=True)
        return {f"{name}.csv": to_csv(table, parameters) for name, table in tables.items()}


def to_csv(table: pd.DataFrame, as_written: Sequence[str] = ()) -> str:
    """Fractions to six places, empty where undefined. Columns in `as_written` are not rounded."""
    exact = {name: table[name].map(_as_written) for name in as_written if name in table}
    table = table.assign(**exact)
    return spreadsheet_safe(table).to_csv(
        index=False, float_format=lambda value: f"{value:z.6f}", lineterminator="\n"
    )


def _as_written(value: Any) -> str:
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:.12g}"


def _column(parameter: str) -> str:
    taken = parameter in (*MEASURES, "method", "split", "splits", "bound_met")
    return f"param_{parameter}" if taken else parameter
