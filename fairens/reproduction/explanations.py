"""What each config in configs/explain does to the published rows that it concerns."""

from collections.abc import Iterator

import pandas as pd

from fairens.experiment.config import Config
from fairens.experiment.config_files import bundled_configs
from fairens.experiment.plan import show
from fairens.experiment.setting import points
from fairens.reproduction.cells import judge, published
from fairens.reproduction.evidence import Evidence, MissingError, bundled, recorded

ATTEMPT = ["config", "change", "kind", "variant"]
COLUMNS = ["experiment", "method", *ATTEMPT, "metric", "value", "ours", "verdict", "source"]


def try_explanations(evidence: Evidence) -> pd.DataFrame:
    """Every attempt at every cell. A config that was not run here has its recorded figures."""
    tables = []
    for name, path in bundled_configs().items():
        if path.parent.name == "explain":
            try:
                lines = list(_attempts(name, bundled(name), evidence))
                tables.append(pd.DataFrame(lines, columns=COLUMNS))
            except MissingError:
                earlier = recorded("explanations").astype({"ours": float})
                tables.append(earlier[earlier["config"] == name].assign(source="recorded"))
    return pd.concat(tables, ignore_index=True)


def _attempts(name: str, config: Config, evidence: Evidence) -> Iterator[tuple[object, ...]]:
    assert config.explains
    experiment, kind = config.explains.experiment, "guess" if config.explains.guess else "known"
    cells = published()[published()["experiment"] == experiment]
    for entry in config.methods:
        for point in points(entry.grid):
            variant = ", ".join(f"{key}={show(value)}" for key, value in point.items())
            for cell in cells[cells["method"] == entry.label].itertuples():
                result = judge(cell, evidence.values(name, cell.method, cell.metric, **point))
                attempt = name, config.explains.change, kind, variant
                outcome = cell.metric, cell.value, result.ours, result.verdict, "this run"
                yield experiment, cell.method, *attempt, *outcome


def best_attempt(attempts: pd.DataFrame, cells: pd.DataFrame) -> tuple[pd.DataFrame, set[str]]:
    """Of the attempts at one row's cells, the best, and the differing cells that it accounts for.

    It accounts for a cell by closing two thirds of the distance to the published value. A match
    would not do, since an unstable method matches anything within its wide spread.
    """
    differing = cells[cells["verdict"] == "differs"].set_index("metric")
    allowed = _distances(differing) / 3

    def accounted(attempt: pd.DataFrame) -> set[str]:
        left = _distances(attempt.set_index("metric"))[allowed.index]
        return set(allowed.index[left <= allowed])

    def rank(attempt: pd.DataFrame) -> tuple[object, ...]:
        count, guess = len(accounted(attempt)), attempt["kind"].iloc[0] == "guess"
        return -count, count and guess, _distances(attempt[attempt["metric"] != "flips"]).sum()

    best = min((attempt for _, attempt in attempts.groupby(ATTEMPT, sort=False)), key=rank)
    return best, accounted(best)


def _distances(cells: pd.DataFrame) -> pd.Series:
    return (cells["ours"] - cells["value"].astype(float)).abs()
