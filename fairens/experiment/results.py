"""A run's trials as tables. Every statistic is drawn from `trials`, as it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from fairens.experiment.config.rows import Row, as_text
from fairens.experiment.leaderboard import Entrant, Ranking, common_gap, entrants, rank, read_at
from fairens.experiment.plan import Plan, Study
from fairens.experiment.run.runner import Trials
from fairens.experiment.run.trial import Record, kept_predictions
from fairens.fairness.statistics import holm, interval, paired_test
from fairens.metrics import METRICS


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


FIGURES = ["gap", "accuracy", "constant_share", "behind", "p_holm"]  # of the leaderboard


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults(Results):
    """The usual tables with a `dataset` column, and those that compare across datasets."""

    study: Study
    experiments: Sequence[ExperimentResults]

    def __getitem__(self, dataset: str) -> ExperimentResults:
        return {each.plan.name: each for each in self.experiments}[dataset]

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self._stacked("trials")

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._stacked("summary")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self._stacked("comparisons")

    @cached_property
    def timings(self) -> pd.DataFrame:
        return self._stacked("timings")

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        return self._stacked("predictions") if self.study.config.keep_predictions else None

    @property
    def failures(self) -> list[str]:
        return [f"{each.plan.name}: {line}" for each in self.experiments for line in each.failures]

    @property
    def parameters(self) -> list[str]:
        return self.experiments[0].parameters

    def figures(self, column: str) -> pd.DataFrame:
        """One column of the summary, as rows of the config by datasets."""
        by_dataset = {
            each.plan.name: {row: line[column] for row, line in each.summaries.items()}
            for each in self.experiments
        }
        table = pd.DataFrame(by_dataset, index=self.study.plans[0].rows, dtype=float)
        return table[[any(row in each for each in by_dataset.values()) for row in table.index]]

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """The yardsticks take no place."""
        found = {}
        for metric in COMPARED:
            means = self.figures(f"{metric}_mean")
            ranked = means.loc[[row for row in means.index if not row.is_reference]]
            found[metric] = rank(ranked, lower_is_better=metric != "accuracy")
        return found

    @cached_property
    def ranks(self) -> pd.DataFrame:
        lines = [
            (row.name, metric, mean_rank, ranking.p_value, ranking.critical_difference)
            for metric, ranking in self.rankings.items()
            for row, mean_rank in ranking.mean_ranks.items()
        ]
        columns = ["method", "metric", "mean_rank", "p_friedman", "critical_difference"]
        return pd.DataFrame(lines, columns=columns)

    @cached_property
    def families(self) -> dict[str, list[Entrant]]:
        """The config's entries by base learner."""
        families: dict[str, list[Entrant]] = {}
        for each in entrants(self.study.plans[0].rows):
            families.setdefault(each.learner, []).append(each)
        return families

    @cached_property
    def leaderboard(self) -> pd.DataFrame | None:
        if not self.study.config.leaderboard:
            return None
        lines = [
            line
            for family in self.families.values()
            for results in self.experiments
            for line in self._standings(results, family)
        ]
        table = pd.DataFrame(lines, columns=["learner", "method", "dataset", "best", *FIGURES])
        return table.astype(dict.fromkeys(FIGURES, float))

    def _standings(
        self, results: ExperimentResults, family: list[Entrant]
    ) -> Iterator[tuple[object, ...]]:
        """Each entrant's accuracy on one dataset, tested against the best one's."""
        board = self.study.config.leaderboard
        assert board
        gap = common_gap(results, board.criterion, board.max_gap)
        partners = [row for row in results.plan.rows if row.is_baseline]
        partners += [row for each in family if each.is_plain for row in each.rows]
        readings = {
            each: reading
            for each in family
            if (reading := read_at(results, each.rows, partners, board.criterion, gap))
        }
        if not readings:
            return
        best = max(readings, key=lambda each: readings[each].accuracies.mean())
        behind = {e: readings[best].accuracies - r.accuracies for e, r in readings.items()}
        tests = [np.nan if e is best else paired_test(behind[e], results.overlap) for e in readings]
        for (each, reading), p in zip(readings.items(), holm(tests), strict=True):
            where = each.learner, each.label, results.plan.name, best.label
            found = reading.accuracies.mean(), reading.constant_share
            yield *where, gap, *found, behind[each].mean(), p

    def _stacked(self, name: str) -> pd.DataFrame:
        tables = {each.plan.name: getattr(each, name) for each in self.experiments}
        present = {key: table for key, table in tables.items() if table is not None}
        if not present:
            return pd.DataFrame(columns=["dataset"])
        return pd.concat(present, names=["dataset"]).reset_index("dataset").reset_index(drop=True)
