"""The commands on a CSV file.

Wall time from start-up to exit, and peak memory over all processes, with all cores on both sides.
The ratio is against a script that does the same with pandas and fairlearn; its fit skips the
hold-out that ours reports. The last column is fairens.load and predict on a DataFrame, in Python.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import fairens
from benchmarks.data import SIZES, WIDTHS, generated_table
from benchmarks.harness import FAIRENS, best_time, run_process, seconds, times
from fairens.reporting.document import Block, Grid, Paragraph

ROLES = ["table.csv", "--label", "income", "--positive", ">50K", "--group", "sex"]
COMMANDS = {
    "audit": [*ROLES, "--prediction", "income"],
    "fit": [*ROLES, "--out", "model.fairens"],
    "predict": ["model.fairens", "table.csv", "--out", "decided.csv"],
    "compare": ROLES,
}
MAX_CELLS_FOR_SLOW_WORK = 3_000_000  # beyond it, compare and fairlearn's fit take many minutes


def measure() -> list[Block]:
    lines = [_line("census", fairens.load_dataset("census").to_frame())]
    lines += [
        _line(shape, generated_table(n, width)) for shape, width in WIDTHS.items() for n in SIZES
    ]
    start_up = min(run_process([*FAIRENS, "--help"]).seconds for _ in range(3))
    return [
        Grid(["table", "rows", *COMMANDS, "predict in Python"], lines, range(1, 7)),
        Paragraph(f"fairens --help takes {seconds(start_up)}."),
    ]


def _line(name: str, table: pd.DataFrame) -> list[str]:
    line = [name, f"{len(table):,}"]
    affordable = len(table) * (table.shape[1] - 2) <= MAX_CELLS_FOR_SLOW_WORK
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        for command, words in COMMANDS.items():
            if command == "compare" and not affordable:
                line.append("not run")
                continue
            ours = run_process([*FAIRENS, command, *words], folder, one_thread=False)
            line.append(f"{seconds(ours.seconds)}, {ours.megabytes:.0f} MB")
            if command == "audit" or (affordable and command != "compare"):
                script = [sys.executable, "-m", "benchmarks.plain_commands", command, "table.csv"]
                theirs = run_process(script, folder, one_thread=False)
                line[-1] += f", {times(theirs.seconds, ours.seconds)}"
        in_python = best_time(lambda: fairens.load(Path(folder, "model.fairens")).predict(table))
    return [*line, seconds(in_python)]
