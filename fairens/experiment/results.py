"""A run's trials as tables. Every statistic is drawn from `trials`, as it is written."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from fairens.experiment.config.rows import SummaryRow, as_text
from fairens.experiment.leaderboard import REACHED, Reading, read_at, standings
from fairens.experiment.plan import Plan, Study
from fairens.experiment.ranking import Ranking, rank
from fairens.experiment.run.runner import PlanRun
from fairens.experiment.run.trial import Record, kept_predictions
from fairens.fairness.statistics import holm, interval, paired_test
from fairens.metrics import METRICS

WITH_INTERVALS = ("sd_signed", "eo_signed", "accuracy")  # on an absolute gap, none covers zero
COMPARED = ("sd", "eo", "accuracy")
AT_EQUAL_GAP = "accuracy_at_equal_gap"
FACTS = ("flips", "bound_met", "variant", "uses_group")  # what a trial records besides metrics


def _stacking[T](build: Callable[[Results], T]) -> cached_property[T]:
    """Make one dataset's table into that of several too, with a `dataset` column."""

    @wraps(build)
    def table(self: Results) -> Any:
        if not self.study.across_datasets:
            return build(self)
        parts = {one.plan.name: getattr(one, build.__name__) for one in self.experiments}
        if all(part is None for part in parts.values()):
            return None
        return pd.concat(parts, names=["dataset"]).reset_index("dataset").reset_index(drop=True)

    return cached_property(table)


@dataclass(frozen=True, eq=False, repr=False)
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
        Paired tests against the `reference`, or else the first method, with Holm's adjustment.
    timings : DataFrame
        The seconds that each trial took to fit, its tuning included, and to predict.
    predictions : DataFrame or None
        Each test row's prediction and score, where the config has `keep_predictions`.
    ranks : DataFrame or None
        Each row's mean rank, where the config has `datasets`; with no grid, Friedman's test too.
    leaderboard : DataFrame or None
        Accuracy at an equal gap, where the config has `leaderboard`.
    failures : list of str
        One line for each way in which a row failed.
    parameters : list of str
        The columns that hold grid and tuned values.
    study, runs
        The checked config, and each dataset's records, from which the tables are made.

    Examples
    --------
    >>> import fairens
    >>> results = fairens.run({"dataset": "crime", "method": "logistic"}, splits=3, jobs=1)
    >>> results.trials.groupby("method")["split"].count().to_dict()
    {'Constant': 3, 'logistic': 3}
    """

    study: Study
    runs: Sequence[PlanRun]

    def __getitem__(self, dataset: str) -> Results:
        return {results.plan.name: results for results in self.experiments}[dataset]

    @_stacking
    def trials(self) -> pd.DataFrame:
        lines = [
            self._identity(row, record)
            | {"split": split, **record["metrics"]}
            | {name: record[name] for name in FACTS}
            for (row, split), record in self.run.records.items()
        ]
        columns = ["method", *self.parameters, "split", *self.metrics, *FACTS]
        table = pd.DataFrame(lines, columns=columns).astype(dict.fromkeys(self.metrics, float))
        types = {"flips": "Int64", "bound_met": "boolean", "uses_group": "boolean"}
        return table.round(dict.fromkeys(self.metrics, 6)).astype(types)

    @_stacking
    def summary(self) -> pd.DataFrame:
        lines = [self._identity(row) | line for row, line in self.summaries.items()]
        swept = {self._column(name) for row in self.plan.rows for name in row.point}
        first = ["method", *(name for name in self.parameters if name in swept)]
        return pd.DataFrame(lines, columns=list(dict.fromkeys([*first, *(lines or [{}])[0]])))

    @_stacking
    def comparisons(self) -> pd.DataFrame:
        lines = []
        for metric, changes in self._changes().items():
            p_values = holm([paired_test(change, self.plan.overlap) for *_, change in changes])
            lines += [
                (name, against, metric, change.mean(), *interval(change, self.plan.overlap), p)
                for (name, against, change), p in zip(changes, p_values, strict=True)
            ]
        columns = ["method", "against", "metric", "difference", "low", "high", "p_holm"]
        return pd.DataFrame(lines, columns=columns)

    @_stacking
    def timings(self) -> pd.DataFrame:
        seconds = [record["seconds"] for record in self.run.records.values()]
        table = pd.DataFrame(seconds, columns=["fit", "predict"]).add_suffix("_seconds")
        return self.trials[["method", *self.parameters, "split"]].join(table)

    @_stacking
    def predictions(self) -> pd.DataFrame | None:
        if not self.plan.config.keep_predictions or not self.run.records:
            return None
        kept = map(kept_predictions, self.run.records.values())
        predictions, scores = map(np.concatenate, zip(*kept, strict=True))
        rows = [self.plan.positions[self.plan.test_rows[at]] for _, at in self.run.records]
        trials = self.trials[["method", *self.parameters, "split"]]
        table = trials.loc[trials.index.repeat(list(map(len, rows)))].reset_index(drop=True)
        return table.assign(
            row=np.concatenate(rows), prediction=predictions.astype(np.int8), score=scores
        )

    @cached_property
    def ranks(self) -> pd.DataFrame | None:
        if not self.study.across_datasets:
            return None
        lines = [
            (row.name, metric, mean_rank, ranking.p_value, ranking.critical_difference)
            for metric, ranking in self.rankings.items()
            for row, mean_rank in ranking.mean_ranks.items()
        ]
        columns = ["method", "metric", "mean_rank", "p_friedman", "critical_difference"]
        return pd.DataFrame(lines, columns=columns)

    @cached_property
    def leaderboard(self) -> pd.DataFrame | None:
        if not (self.study.across_datasets and self.study.config.leaderboard):
            return None
        tables = [standings(one.plan, one.by_row, one.group_aware) for one in self.experiments]
        table = pd.concat(tables).sort_values(["criterion", "learner"], kind="stable")
        return table.reset_index(drop=True)

    @property
    def failures(self) -> list[str]:
        if self.study.across_datasets:
            return [f"{one.plan.name}: {line}" for one in self.experiments for line in one.failures]
        splits: dict[tuple[SummaryRow, str], list[str]] = {}
        for (row, split), failure in self.run.failures.items():
            splits.setdefault((row, failure), []).append(str(split))
        return [
            f"{row.name} failed on split {', '.join(numbers)}: {failure}"
            for (row, failure), numbers in splits.items()
        ]

    @cached_property
    def parameters(self) -> list[str]:
        names = (name for row in self.plan.rows for name in (*row.point, *row.spec.tune))
        return list(map(self._column, dict.fromkeys(names)))

    @property
    def metrics(self) -> list[str]:
        return [*METRICS, *self.plan.metrics]

    @cached_property
    def experiments(self) -> Sequence[Results]:
        """The results on each dataset."""
        if not self.study.across_datasets:
            return [self]
        return [
            Results(replace(self.study, plans=[plan], across_datasets=False), [run])
            for plan, run in zip(self.study.plans, self.runs, strict=True)
        ]

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """For each metric, the methods' ranks across datasets."""
        # A grid's rows are one method many times over, which a test of ranks would count apart.
        rankings, test = {}, not any(row.point for row in self.plan.rows)
        for metric in COMPARED:
            means = by_dataset(self, f"{metric}_mean")
            ranked = means.loc[[row for row in means.index if not row.is_reference]]
            rankings[metric] = rank(ranked, lower_is_better=metric != "accuracy", test=test)
        return rankings

    @property
    def plan(self) -> Plan:
        """The first dataset's. Like all that follows, it is for the results on one dataset."""
        return self.study.plans[0]

    @property
    def run(self) -> PlanRun:
        return self.runs[0]

    @cached_property
    def records(self) -> dict[SummaryRow, dict[int, Record]]:
        """What each trial recorded, by row and split. A row whose every trial failed is absent."""
        records: dict[SummaryRow, dict[int, Record]] = {}
        for (row, split), record in self.run.records.items():
            records.setdefault(row, {})[split] = record
        return records

    @cached_property
    def by_row(self) -> dict[SummaryRow, pd.DataFrame]:
        """Each row's trials, indexed by split."""
        positions: dict[SummaryRow, list[int]] = {}
        for place, (row, _) in enumerate(self.run.records):
            positions.setdefault(row, []).append(place)
        numbers = self.trials.set_index("split")[[*self.metrics, "flips", "bound_met"]]
        numbers = numbers.astype(float)
        return {row: numbers.iloc[lines] for row, lines in positions.items()}

    @cached_property
    def summaries(self) -> dict[SummaryRow, dict[str, Any]]:
        """Each row's means and spreads, over the splits where each is defined."""
        return {row: self._summarise(row) for row in self.by_row}

    @property
    def methods(self) -> list[SummaryRow]:
        return [row for row in self.by_row if not row.is_reference]

    @property
    def group_aware(self) -> set[SummaryRow]:
        return {row for row, line in self.summaries.items() if line["uses_group"]}

    @property
    def constant_accuracy(self) -> float:
        constants = (row for row in self.by_row if row.is_baseline)
        return next((self.summaries[row]["accuracy_mean"] for row in constants), np.nan)

    def _changes(self) -> dict[str, list[tuple[str, str, pd.Series]]]:
        """For each metric: each row's name, what it is set against, and the differences."""
        label, board = self.plan.config.reference, self.plan.config.leaderboard
        criterion = board.criterion[0] if board else "sd"
        curve = [row for row in self.methods if row.label == label] if label else self.methods[:1]
        gaps = {row: self.by_row[row][criterion].mean() for row in self.methods}
        changes = defaultdict(list)
        for row in (row for row in self.methods if curve and row not in curve):
            nearest = min(curve, key=lambda other: abs(gaps[other] - gaps[row]))
            for metric in (*COMPARED, *self.plan.metrics):
                change = self.by_row[row][metric] - self.by_row[nearest][metric]
                changes[metric].append((row.name, nearest.name, change))
            if label:
                own = Reading(REACHED, gaps[row], self.by_row[row]["accuracy"])
                lead = own.lead_over(read_at(self.by_row, curve, criterion, gaps[row]))
                changes[AT_EQUAL_GAP].append((row.name, label, lead))
        return changes

    def _summarise(self, row: SummaryRow) -> dict[str, Any]:
        trials, records = self.by_row[row], self.records[row].values()
        means, spreads, counts = trials.mean(), trials.std(), trials.count()
        line: dict[str, Any] = {"splits": len(trials)}
        for name in (measures := [*self.metrics, "flips"]):
            line |= {f"{name}_mean": means[name], f"{name}_std": spreads[name]}
        for name in WITH_INTERVALS:
            line[f"{name}_low"], line[f"{name}_high"] = interval(trials[name], self.plan.overlap)
        line |= {f"{name}_count": int(counts[name]) for name in measures}
        variants = dict.fromkeys(record["variant"] for record in records)
        return line | {
            "variant": " or ".join(filter(None, variants)),
            "uses_group": any(record["uses_group"] for record in records),
        }

    def _identity(self, row: SummaryRow, record: Record | None = None) -> dict[str, Any]:
        chosen = record["tuned"] if record else {}
        tuned = {name: row.spec.tune[name][place] for name, place in chosen.items()}
        return {"method": row.label} | {
            self._column(name): value if type(value) in (int, float) else as_text(value)
            for name, value in (row.point | tuned).items()
        }

    def _column(self, parameter: str) -> str:
        others = ("dataset", "method", "split", "splits", "row", "prediction", "score")
        return f"param_{parameter}" if parameter in (*self.metrics, *FACTS, *others) else parameter

    def _overview(self) -> pd.DataFrame:
        summary = self.summary
        figures = [f"{name}_{part}" for name in COMPARED for part in ("mean", "std")]
        marks = [name for name in ("variant", "uses_group") if any(summary.get(name, ()))]
        table = summary.filter(["dataset", "method", *self.parameters, *figures, *marks])
        return table.round(dict.fromkeys(figures, 3)).astype(object).fillna("")

    def __repr__(self) -> str:
        return "\n".join([self._overview().to_string(index=False), *self.failures])

    def _repr_html_(self) -> str:
        failures = "".join(f"<p>{escape(line)}</p>" for line in self.failures)
        # MathJax would otherwise take the text between two dollar signs for a formula.
        return self._overview().to_html(index=False, classes="tex2jax_ignore") + failures


def by_dataset(results: Results, column: str) -> pd.DataFrame:
    """One column of the summary, as rows of the config by datasets."""
    columns = {
        one.plan.name: {row: line[column] for row, line in one.summaries.items()}
        for one in results.experiments
    }
    table = pd.DataFrame(columns, index=results.plan.rows, dtype=float)
    return table[[any(row in rows for rows in columns.values()) for row in table.index]]
