"""An audit against pandas and fairlearn.

The first table times `fairens.audit` on two attributes and their crossing, with intervals and
tests, against one MetricFrame of the crossing's selection rate with 1,000 bootstrap draws. The
second times the command on a CSV file, from start-up to exit, against a script that prints a
MetricFrame without intervals. It takes the quickest of up to three runs, with all cores on both
sides.
"""

import sys
from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, selection_rate

import fairens
from benchmarks.data import SIZES, WIDTHS, generated_table
from benchmarks.harness import FAIRENS, best_time, run_process, seconds, times
from fairens.document.blocks import Block, Grid

ROWS, DRAWS = 50_000, 1_000
ROLES = ["--prediction", "income", "--label", "income", "--positive", ">50K", "--group", "sex"]
OURS = [*FAIRENS, "audit", "table.csv", *ROLES]
THEIRS = [sys.executable, "-m", "benchmarks.plain_commands", "audit", "table.csv"]


def measure() -> list[Block]:
    compile_dir(Path(fairens.__file__).parent, quiet=1)  # as installing does, and did for theirs
    lines = [_command("census", fairens.load_dataset("census").to_frame())]
    lines += [
        _command(shape, generated_table(rows, width))
        for shape, width in WIDTHS.items()
        for rows in SIZES
    ]
    return [
        Grid(["rows", "fairens", "MetricFrame", "ratio"], [_intervals()], range(4)),
        Grid(["table", "rows", "fairens", "script", "ratio"], lines, range(1, 5)),
    ]


def _intervals() -> list[str]:
    table = generated_table(ROWS, WIDTHS["narrow"])
    table["race"] = np.random.default_rng(0).choice(list("abcde"), ROWS, p=[0.6, *[0.1] * 4])
    groups, chosen = ["sex", "race"], table["income"] == ">50K"
    ours = best_time(
        lambda: fairens.audit(table, prediction="income", positive=">50K", group=groups).groups
    )
    theirs = best_time(
        lambda: MetricFrame(
            metrics=selection_rate,
            y_true=chosen,
            y_pred=chosen,
            sensitive_features=table[groups],
            n_boot=DRAWS,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
    )
    return [f"{ROWS:,}", seconds(ours), seconds(theirs), times(theirs, ours)]


def _command(name: str, table: pd.DataFrame) -> list[str]:
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        ours, theirs = np.min(
            [
                [run_process(words, folder, one_thread=False).seconds for words in (OURS, THEIRS)]
                for _ in range(1 if len(table) > ROWS else 3)
            ],
            axis=0,
        )
    return [name, f"{len(table):,}", seconds(ours), seconds(theirs), times(theirs, ours)]
