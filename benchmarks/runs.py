"""Whole runs of the bundled configs.

Wall time of fairens run, readings and verify, as the Makefile calls them, into an empty folder
and then again into the same one.
"""

import shutil
from pathlib import Path

from benchmarks.harness import FAIRENS, run_process, seconds
from fairens.document.blocks import Block, Grid, Paragraph
from fairens.experiment.config.schema import FOLDER, bundled_configs

SCRATCH = Path(__file__).parents[1] / "results" / "bench"
TARGETS = {"make reproduce": FOLDER.name, "make studies": "sweeps"}


def measure() -> list[Block]:
    lines = []
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir(parents=True)
    for target, folder in TARGETS.items():
        names = [name for name, path in bundled_configs().items() if path.parent.name == folder]
        steps = [[*FAIRENS, "run", "--skip-unavailable", *names], [*FAIRENS, "verify"]]
        if folder == "sweeps":
            steps.insert(1, [*FAIRENS, "readings"])
        first, second = ([run_process(step, SCRATCH) for step in steps] for _ in range(2))
        totals = [seconds(sum(cost.seconds for cost in each)) for each in (first, second)]
        lines.append([target, *totals, f"{first[0].megabytes:.0f} MB"])
    census = [*FAIRENS, "run", "census", "--out"]
    one, two = (run_process([*census, SCRATCH / n, "--jobs", n]).seconds for n in "12")
    return [
        Grid(["work", "from nothing", "again", "peak memory"], lines, range(1, 4)),
        Paragraph(
            f"census takes {seconds(one)} with --jobs 1 and {seconds(two)} with --jobs 2: "
            f"{one / two:.2f} times as fast."
        ),
    ]
