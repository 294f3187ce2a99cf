"""A verdict on each published number, by a rule that was fixed before any result."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairens.datasets.catalogue import load_dataset
from fairens.errors import DataUnavailableError
from fairens.reproduction.evidence import Evidence, MissingError, read_texts

KEY = ["experiment", "method", "metric"]


class Judgement(NamedTuple):
    ours: float = np.nan
    ours_std: float = np.nan
    tolerance: float = np.nan
    verdict: str = "missing"


@cache
def published() -> pd.DataFrame:
    return read_texts(Path(__file__).parent / "published.csv")


def judge_cells(evidence: Evidence) -> pd.DataFrame:
    sizes = cache(lambda name: load_dataset(name).all_groups.sizes)
    verdicts = [_judge_cell(cell, evidence, sizes) for cell in published().itertuples()]
    return pd.concat([published(), pd.DataFrame(verdicts)], axis=1)


def judge(cell: Any, values: pd.Series) -> Judgement:
    """Within twice our spread over splits, or 0.015 (for flips, a tenth) if that is more."""
    least = 0.1 * float(cell.value) if cell.metric == "flips" else 0.015
    return _within(cell, values.mean(), values.std(), max(least, 2 * values.std()))


def _judge_cell(cell: Any, evidence: Evidence, sizes: Callable[[str], Any]) -> Judgement:
    try:
        if cell.method:
            return judge(cell, evidence.values(cell.experiment, cell.method, cell.metric))
        groups = sizes(cell.experiment)
    except (MissingError, DataUnavailableError):
        return Judgement()
    if cell.metric == "records":
        return _within(cell, groups.sum(), np.nan, 0.0)
    return _within(cell, groups.min() / groups.sum(), np.nan, 0.001)


def _within(cell: Any, ours: float, spread: float, tolerance: float) -> Judgement:
    matches = abs(ours - float(cell.value)) <= tolerance + 1e-12
    return Judgement(ours, spread, tolerance, "match" if matches else "differs")


def idle_matches(cells: pd.DataFrame, evidence: Evidence) -> set[int]:
    """Fairness methods' matching SD cells that our plain model would match too."""
    idle = set()
    for cell in cells.query("verdict == 'match' and metric == 'sd'").itertuples():
        if cell.method in ("FairLR", "SituationBoost", "FairRet", "LF", "CW", "WA"):
            plain = "LR" if cell.paper == "ensemble" else "Base"
            with suppress(MissingError):
                if judge(cell, evidence.values(cell.experiment, plain, "sd")).verdict == "match":
                    idle.add(cell.Index)
    return idle
