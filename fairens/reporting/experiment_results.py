"""An experiment's trials as tables. Every statistic is drawn from `trials`, as it is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairens.experiment.plan import Plan
from fairens.experiment.rows import Row, as_text
from fairens.experiment.runner import Trials
from fairens.experiment.trial import Record, kept_predictions
from fairens.fairness.statistics import holm, interval, paired_test
from fairens.metrics import METRICS
from fairens.reporting.results import Results

WITH_INTERVALS = ("sd_signed", "eo_signed", "accuracy")  # on an absolute gap, none covers zero
COMPARED = ("sd", "eo", "accuracy")
FACTS = ("flips", "bound_met", "variant", "uses_group")  # what a trial records besides metrics


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentResults(Results):
    """The results on one dataset."""

    plan: Plan
    outcome: Trials

    @cached_property
    def trials(self) -> pd.DataFrame:
        lines = [
            self._identity(row, record)
            | {"split": split, **record["metrics"]}
            | {name: record[name] for name in FACTS}
            for (row, split), record in self.outcome.records.items()
        ]
        columns = ["method", *self.parameters, "split", *self.metrics, *FACTS]
        table = pd.DataFrame(lines, columns=columns).astype(dict.fromkeys(self.metrics, float))
        types = {"flips": "Int64", "bound_met": "boolean", "uses_group": "boolean"}
        return table.round(dict.fromkeys(self.metrics, 6)).astype(types)

    @cached_property
    def summary(self) -> pd.DataFrame:
        lines = [
            self._identity(row) | line | {"variant": self.variant(row)}
            for row, line in self.summaries.items()
        ]
        swept = {self._column(name) for row in self.plan.rows for name in row.point}
        first = ["method", *(name for name in self.parameters if name in swept)]
        table = pd.DataFrame(lines, columns=list(dict.fromkeys([*first, *(lines or [{}])[0]])))
        return table.assign(uses_group=[self.uses_group(row) for row in self.summaries])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        rows = self.methods
        lines = []
        for metric in (*COMPARED, *self.plan.metrics):
            changes = [self.by_row[row][metric] - self.by_row[rows[0]][metric] for row in rows[1:]]
            p_values = holm([paired_test(change, self.overlap) for change in changes])
            lines += [
                (row.name, rows[0].name, metric, each.mean(), *interval(each, self.overlap), p)
                for row, each, p in zip(rows[1:], changes, p_values, strict=True)
            ]
        columns = ["method", "against", "metric", "difference", "low", "high", "p_holm"]
        return pd.DataFrame(lines, columns=columns)

    @cached_property
    def timings(self) -> pd.DataFrame:
        seconds = [record["seconds"] for record in self.outcome.records.values()]
        table = pd.DataFrame(seconds, columns=["fit", "predict"]).add_suffix("_seconds")
        return self.trials[["method", *self.parameters, "split"]].join(table)

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        if not self.plan.config.keep_predictions or not self.outcome.records:
            return None
        kept = map(kept_predictions, self.outcome.records.values())
        predictions, scores = map(np.concatenate, zip(*kept, strict=True))
        rows = [self.plan.positions[self.plan.test_rows[at]] for _, at in self.outcome.records]
        trials = self.trials[["method", *self.parameters, "split"]]
        table = trials.loc[trials.index.repeat(list(map(len, rows)))].reset_index(drop=True)
        return table.assign(
            row=np.concatenate(rows), prediction=predictions.astype(np.int8), score=scores
        )

    @property
    def failures(self) -> list[str]:
        splits: dict[tuple[Row, str], list[str]] = {}
        for (row, split), failure in self.outcome.failures.items():
            splits.setdefault((row, failure), []).append(str(split))
        return [
            f"{row.name} failed on split {', '.join(numbers)}: {failure}"
            for (row, failure), numbers in splits.items()
        ]

    @cached_property
    def parameters(self) -> list[str]:
        names = (name for row in self.plan.rows for name in (*row.point, *row.setting.tune))
        return list(map(self._column, dict.fromkeys(names)))

    @property
    def metrics(self) -> list[str]:
        return [*METRICS, *self.plan.metrics]

    @property
    def experiments(self) -> Sequence[ExperimentResults]:
        return [self]

    @cached_property
    def records(self) -> dict[Row, dict[int, Record]]:
        """What each trial recorded, by row and split. A row whose every trial failed is absent."""
        records: dict[Row, dict[int, Record]] = {}
        for (row, split), record in self.outcome.records.items():
            records.setdefault(row, {})[split] = record
        return records

    @cached_property
    def by_row(self) -> dict[Row, pd.DataFrame]:
        """Each row's trials, indexed by split."""
        places: dict[Row, list[int]] = {}
        for place, (row, _) in enumerate(self.outcome.records):
            places.setdefault(row, []).append(place)
        numbers = self.trials.set_index("split")[[*self.metrics, "flips", "bound_met"]]
        numbers = numbers.astype(float)
        return {row: numbers.iloc[lines] for row, lines in places.items()}

    @cached_property
    def summaries(self) -> dict[Row, dict[str, float]]:
        """Each row's means and spreads, over the splits where each is defined."""
        return {row: self._summarise(trials) for row, trials in self.by_row.items()}

    @property
    def methods(self) -> list[Row]:
        return [row for row in self.by_row if not row.is_reference]

    @property
    def constant_accuracy(self) -> float:
        constants = (row for row in self.by_row if row.is_baseline)
        return next((self.summaries[row]["accuracy_mean"] for row in constants), np.nan)

    @property
    def overlap(self) -> float:
        return self.plan.overlap

    def beats_constant(self, row: Row) -> bool:
        return self.summaries[row]["accuracy_mean"] > self.constant_accuracy

    def constant_splits(self, row: Row) -> int:
        """In how many splits the row gave every test case the same answer."""
        return int(self.by_row[row]["selection_rate"].isin([0, 1]).sum())

    def variant(self, row: Row) -> str:
        variants = dict.fromkeys(each["variant"] for each in self.records[row].values())
        return " or ".join(filter(None, variants))

    def uses_group(self, row: Row) -> bool:
        return any(each["uses_group"] for each in self.records[row].values())

    def _summarise(self, trials: pd.DataFrame) -> dict[str, float]:
        means, spreads, counts = trials.mean(), trials.std(), trials.count()
        line: dict[str, float] = {"splits": len(trials)}
        for name in (measures := [*self.metrics, "flips"]):
            line |= {f"{name}_mean": means[name], f"{name}_std": spreads[name]}
        for name in WITH_INTERVALS:
            line[f"{name}_low"], line[f"{name}_high"] = interval(trials[name], self.overlap)
        return line | {f"{name}_count": int(counts[name]) for name in measures}

    def _identity(self, row: Row, record: Record | None = None) -> dict[str, Any]:
        chosen = record["tuned"] if record else {}
        tuned = {name: row.setting.tune[name][place] for name, place in chosen.items()}
        return {"method": row.label} | {
            self._column(name): value if type(value) in (int, float) else as_text(value)
            for name, value in (row.point | tuned).items()
        }

    def _column(self, parameter: str) -> str:
        others = ("dataset", "method", "split", "splits", "row", "prediction", "score")
        return f"param_{parameter}" if parameter in (*self.metrics, *FACTS, *others) else parameter
