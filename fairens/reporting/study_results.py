"""The results on several datasets, as one set of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairens.experiment.plan import Study
from fairens.fairness.statistics import holm, paired_test
from fairens.reporting.equal_gap import Entrant, common_gap, entrants, read_at
from fairens.reporting.experiment_results import COMPARED, ExperimentResults
from fairens.reporting.ranking import Ranking, rank
from fairens.reporting.results import Results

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
