"""An audit against pandas, fairlearn, statsmodels and release 0.2.0.

The first table times `fairens.audit` on two attributes and their crossing, with intervals and
tests, against release 0.2.0 and against one MetricFrame of the crossing's selection rate with 100
bootstrap draws. The second times the command on a CSV file, from start-up to exit, against that
release and a script that prints a MetricFrame without intervals. The third adds ten controls on
500,000 rows, against a script that fits a logit and prints its marginal effects. Each figure is the
quickest of several runs, with all cores on both sides.
"""

import sys
from compileall import compile_dir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, selection_rate

import fairens
from benchmarks.data import SIZES, WIDTHS, generated, generated_table
from benchmarks.harness import FAIRENS, ROOT, Cost, best_time, released, run_process, seconds, times
from fairens.document.blocks import Block, Grid

DRAWS, CONTROLS, RUNS = 100, 10, 5
AUDIT = [*FAIRENS, "audit", "table.csv", "--prediction", "income", "--positive", ">50K"]
AUDIT += ["--group", "sex"]
SCRIPT = [sys.executable, "-m", "benchmarks.plain_commands"]
IN_PYTHON = """
import timeit, pandas, fairens
table = pandas.read_csv("table.csv")
audit = lambda: fairens.audit(table, prediction="income", positive=">50K", group=["sex", "race"])
print(min(timeit.repeat(lambda: audit().groups, number=1, repeat=30)))
"""


def measure() -> list[Block]:
    compile_dir(Path(fairens.__file__).parent, quiet=1)  # as installing does, and did for theirs
    with released() as release:
        in_python = [_in_python(rows, release) for rows in SIZES[:2]]
        commands = [_command("census", fairens.load_dataset("census").to_frame(), release)]
        commands += [
            _command(shape, generated_table(rows, width), release)
            for shape, width in WIDTHS.items()
            for rows in SIZES
        ]
    ours = ["fairens", "0.2.0", "ratio"]
    return [
        Grid(["rows", *ours, "MetricFrame", "ratio"], in_python, range(6)),
        Grid(["table", "rows", *ours, "script", "ratio"], commands, range(1, 7)),
        Grid(["controls", "fairens", "its memory", "script", "ratio"], _controlled(), range(1, 5)),
    ]


def _run(table: pd.DataFrame, *commands: tuple[list[str], Path], runs: int = RUNS) -> list[Cost]:
    """Each command's quickest run. They take turns, so that a slow spell hits all alike."""
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        turns = [
            [run_process(words, folder, one_thread=False, path=path) for words, path in commands]
            for _ in range(runs)
        ]
    return [min(costs) for costs in zip(*turns, strict=True)]


def _against(ours: float, *others: float) -> list[str]:
    return [seconds(ours), *(cell for x in others for cell in (seconds(x), times(x, ours)))]


def _in_python(rows: int, release: Path) -> list[str]:
    table = generated_table(rows, WIDTHS["narrow"])
    table["race"] = np.random.default_rng(0).choice(list("abcde"), rows, p=[0.6, *[0.1] * 4])
    words, chosen = [sys.executable, "-c", IN_PYTHON], table["income"] == ">50K"
    ours, old = (
        float(cost.output) for cost in _run(table, (words, ROOT), (words, release), runs=1)
    )
    theirs = best_time(
        lambda: MetricFrame(
            metrics=selection_rate,
            y_true=chosen,
            y_pred=chosen,
            sensitive_features=table[["sex", "race"]],
            n_boot=DRAWS,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
    )
    return [f"{rows:,}", *_against(ours, old, theirs)]


def _command(name: str, table: pd.DataFrame, release: Path) -> list[str]:
    audit, script = [*AUDIT, "--label", "income"], [*SCRIPT, "audit", "table.csv"]
    costs = _run(table, (audit, ROOT), (audit, release)) + _run(table, (script, ROOT), runs=2)
    return [name, f"{len(table):,}", *_against(*(cost.seconds for cost in costs))]


def _controlled() -> list[list[str]]:
    mixed = generated_table(SIZES[-1], CONTROLS)
    numbers = pd.DataFrame(generated(SIZES[-1] * 5 // 4, CONTROLS).X.round(3)).add_prefix("x")
    audit = [*AUDIT, *(word for name in numbers for word in ("--control", name))]
    tables = {
        "7 numbers, 3 categories": mixed,
        "10 numbers": numbers.join(mixed[["sex", "income"]]),
    }
    lines = []
    for name, table in tables.items():
        ours, theirs = _run(table, (audit, ROOT), ([*SCRIPT, "logit", "table.csv"], ROOT), runs=3)
        own, *others = _against(ours.seconds, theirs.seconds)
        lines.append([name, own, f"{ours.megabytes:,.0f} MB", *others])
    return lines
