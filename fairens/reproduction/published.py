"""A verdict on each published number, by a rule that was fixed before any result."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairens.datasets.dataset import load_dataset
from fairens.errors import DataUnavailableError
from fairens.fairness.groups import Floats
from fairens.reproduction.trial_tables import MissingError, TrialTables, read_table

KEY = ["experiment", "method", "metric"]
PLAIN = {"ensemble": "LR", "cbr": "Base"}  # each paper's model with no fairness method
FACTS, BASELINES, PROPOSED = "facts about the data", "baselines", "the papers' own methods"


class CellVerdict(NamedTuple):
    ours: float = np.nan
    ours_std: float = np.nan
    tolerance: float = np.nan
    verdict: str = "missing"


@cache
def published() -> pd.DataFrame:
    return read_table(Path(__file__).parent / "published.csv")


def judge_cells(evidence: TrialTables) -> pd.DataFrame:
    sizes = cache(lambda name: load_dataset(name).all_groups.sizes)
    verdicts = [_judge_cell(cell, evidence, sizes) for cell in published().itertuples()]
    return pd.concat([published(), pd.DataFrame(verdicts)], axis=1)


def judge(cell: Any, values: Floats) -> CellVerdict:
    return judge_mean(cell, float(np.nanmean(values)), float(np.nanstd(values, ddof=1)))


def judge_mean(cell: Any, mean: float, spread: float) -> CellVerdict:
    """Within twice our spread over splits, or 0.015 (for flips, a tenth) if that is more."""
    least = 0.1 * float(cell.value) if cell.metric == "flips" else 0.015
    return _within(cell, mean, spread, max(least, 2 * spread))


def subject(method: str) -> str:
    """What a cell is about. Matches are counted apart for each."""
    if method in ("", "Label"):
        return FACTS
    return PROPOSED if method in ("SituationBoost", "LF", "CW", "WA") else BASELINES


def is_informative(cell: Any, evidence: TrialTables) -> bool:
    """Whether a match says something: a zero would not make it too, nor would the plain model."""
    if cell.verdict != "match" or cell.tolerance >= float(cell.value):
        return False
    plain = PLAIN[cell.paper]
    if subject(cell.method) == FACTS or cell.method == plain or cell.metric == "flips":
        return True
    try:
        values = evidence.ours(cell.experiment).values(plain, cell.metric)
    except MissingError:
        return False
    return judge(cell, values).verdict == "differs"


def _judge_cell(cell: Any, evidence: TrialTables, sizes: Callable[[str], Any]) -> CellVerdict:
    try:
        if cell.method:
            return judge(cell, evidence.ours(cell.experiment).values(cell.method, cell.metric))
        groups = sizes(cell.experiment)
    except MissingError, DataUnavailableError:
        return CellVerdict()
    if cell.metric == "records":
        return _within(cell, groups.sum(), np.nan, 0.0)
    return _within(cell, groups.min() / groups.sum(), np.nan, 0.001)


def _within(cell: Any, ours: float, spread: float, tolerance: float) -> CellVerdict:
    matches = abs(ours - float(cell.value)) <= tolerance + 1e-12
    return CellVerdict(ours, spread, tolerance, "match" if matches else "differs")
