"""What compare recommends, where the truth is known.

Each generated table has 2,000 rows: two large groups whose labels differ by about 10 points, and
a third group of 32. compare runs with its defaults. The fit command that it prints is then run,
and that model decides 100,000 fresh rows.
"""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from subprocess import SubprocessError
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import fairens
from benchmarks.harness import FAIRENS, run_process
from fairens.document.blocks import Block, Grid, Paragraph
from fairens.document.wording import fraction

TABLES, ROWS, TINY_GROUP = 20, 2_000, 32
COMPARE = ["compare", "table.csv", "--label", "hired", "--positive", "yes", "--group", "team"]


def applicants(rows: int, seed: int) -> pd.DataFrame:
    """Team b is behind in the first of three skills, and one more column hints at the team."""
    random = np.random.default_rng(seed)
    behind = random.random(rows) < 0.4
    X = random.normal(size=(rows, 6)) + np.outer(behind, [-0.45, 0, 0, 1, 0, 0])
    hired = X[:, :3] @ [1.5, 1, 0.5] + random.logistic(size=rows) > 0
    team = np.where(behind, "b", "a")
    team[np.flatnonzero(~behind)[:TINY_GROUP]] = "c"
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    return table.assign(team=team, hired=np.where(hired, "yes", "no"))


def measure() -> list[Block]:
    fresh = applicants(100_000, seed=TABLES)
    found = pd.DataFrame([_recommended(seed, fresh) for seed in range(TABLES)])
    lines = [
        [name, str(len(rows)), *(fraction(rows[column].mean()) for column in ("gap", "accuracy"))]
        for name, rows in [*found.groupby("method"), ("any method", found.dropna())]
    ]
    return [
        Grid(["recommended", "tables", "mean true gap", "mean accuracy"], lines, range(1, 4)),
        Paragraph(f"The gap in the labels is {fraction(_gap(fresh['hired'], fresh))}."),
    ]


def _recommended(seed: int, fresh: pd.DataFrame) -> dict[str, object]:
    with TemporaryDirectory() as folder:
        applicants(ROWS, seed).to_csv(Path(folder, "table.csv"), index=False)
        report = run_process([*FAIRENS, *COMPARE], folder).output
        if not (named := re.search(r"Recommended: (.*?)\. It", report)):
            return {"method": "none", "gap": np.nan, "accuracy": np.nan}
        [line] = re.findall(r"fairens (fit .*)", report)
        with suppress(SubprocessError):  # a model that misses its bound is still saved, and counts
            run_process([*FAIRENS, *shlex.split(line)], folder)
        decisions = fairens.load(Path(folder, "table.fairens")).predict(fresh)
    accuracy = (decisions == fresh["hired"]).mean()
    return {"method": named[1], "gap": _gap(decisions, fresh), "accuracy": accuracy}


def _gap(decisions: object, fresh: pd.DataFrame) -> float:
    rates = (pd.Series(decisions) == "yes").groupby(fresh["team"]).mean()
    return abs(rates["a"] - rates["b"])
