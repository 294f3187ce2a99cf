"""All that `verify` works out from a folder of results."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd

from fairens.reproduction.conclusions import count_readings, judge_conclusions, judge_scorings
from fairens.reproduction.curves import trace_curves
from fairens.reproduction.explanations import explain_cells, explain_tables
from fairens.reproduction.published import KEY, is_informative, judge_cells
from fairens.reproduction.trial_tables import TrialTables, recorded


@dataclass(frozen=True)
class Verification:
    # Written as files, and recorded in the package. The first holds the cells.
    TABLES: ClassVar = (
        *("reproduction", "conclusions", "explanations"),
        *("tables", "shares", "scorings", "curves"),
    )

    cells: pd.DataFrame
    informative: pd.Series  # for each cell: it matches, and the match says something
    conclusions: pd.DataFrame
    explanations: pd.DataFrame
    tables: pd.DataFrame
    shares: pd.DataFrame
    scorings: pd.DataFrame
    curves: pd.DataFrame

    @classmethod
    def of(cls, folder: Path) -> Verification:
        evidence = TrialTables(folder)
        cells = judge_cells(evidence)
        return cls(
            cells=cells,
            informative=pd.Series([is_informative(cell, evidence) for cell in cells.itertuples()]),
            conclusions=judge_conclusions(evidence),
            explanations=explain_cells(cells, evidence),
            tables=explain_tables(cells, evidence),
            shares=count_readings(evidence),
            scorings=judge_scorings(evidence),
            curves=trace_curves(evidence),
        )

    @property
    def by_name(self) -> dict[str, pd.DataFrame]:
        first, *others = self.TABLES
        return {first: self.cells} | {name: getattr(self, name) for name in others}

    @property
    def lost(self) -> list[str]:
        """The recorded matches that now differ."""
        matched = recorded("reproduction").query("verdict == 'match'")[KEY]
        return [
            f"{cell.experiment} {cell.method} {cell.metric} is {cell.ours:.4f}, not {cell.value}"
            for cell in self.cells.query("verdict == 'differs'").merge(matched).itertuples()
        ]
