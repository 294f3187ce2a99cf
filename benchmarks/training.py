"""The commands that train, on a CSV file.

Wall time from start-up to exit, and peak memory over all processes, with all cores on both sides.
The script reads the file with pandas, fits fairlearn's ExponentiatedGradient and pickles it. It
skips the hold-out that fit reports.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import fairens
from benchmarks.data import SIZES, WIDTHS, generated_table
from benchmarks.harness import FAIRENS, Cost, run_process, seconds, times
from fairens.document.blocks import Block, Grid, Paragraph

ROLES = ["table.csv", "--label", "income", "--positive", ">50K", "--group", "sex"]
FIT, COMPARE = ["fit", *ROLES, "--out", "model.fairens"], ["compare", *ROLES]
SCRIPT = [sys.executable, "-m", "benchmarks.plain_commands", "fit", "table.csv"]
MAX_ROWS_FOR_SLOW_WORK = 50_000  # beyond it, compare and fairlearn's fit take many minutes


def measure() -> list[Block]:
    lines = [_line("census", fairens.load_dataset("census").to_frame())]
    lines += [
        _line(shape, generated_table(n, width)) for shape, width in WIDTHS.items() for n in SIZES
    ]
    start_up = min(run_process([*FAIRENS, "--help"]).seconds for _ in range(3))
    return [
        Grid(["table", "rows", "fit", "against the script", "compare"], lines, range(1, 5)),
        Paragraph(f"fairens --help takes {seconds(start_up)}."),
    ]


def _line(name: str, table: pd.DataFrame) -> list[str]:
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        fit = run_process([*FAIRENS, *FIT], folder, one_thread=False)
        slow = ["not run"] * 2
        if len(table) <= MAX_ROWS_FOR_SLOW_WORK:
            script = run_process(SCRIPT, folder, one_thread=False)
            compare = run_process([*FAIRENS, *COMPARE], folder, one_thread=False)
            slow = [times(script.seconds, fit.seconds), _cost(compare)]
    return [name, f"{len(table):,}", _cost(fit), *slow]


def _cost(cost: Cost) -> str:
    return f"{seconds(cost.seconds)}, {cost.megabytes:,.0f} MB"
