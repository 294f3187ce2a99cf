"""Against release 0.2.0.

Wall time from start-up to exit, with all cores on both sides, after a warm-up that fills numba's
cache. The release is commit a54d292, installed aside and run with today's libraries.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import fairens
from benchmarks.harness import FAIRENS, ROOT, released, run_process, seconds, times
from benchmarks.training import COMPARE, FIT, ROLES
from fairens.document.blocks import Block, Grid

EXPERIMENTS = ["crime", "credit", "compas", "uci_cc", "census", "exemplar"]
WARM_UP = [["run", "compas", "crime", "--splits", "1", "--out", "warm"]]
WORK = {
    "fit on census": [FIT],
    "compare on census": [COMPARE],
    "audit of census as .xlsx": [["audit", "table.xlsx", *ROLES[1:], "--prediction", "income"]],
    "make reproduce": [["run", "--skip-unavailable", *EXPERIMENTS], ["verify"]],
}


def measure() -> list[Block]:
    table = fairens.load_dataset("census").to_frame()
    with TemporaryDirectory() as scratch, released() as site:
        old, new = (Path(scratch, name) for name in ("old", "new"))
        for folder in (old, new):
            folder.mkdir()
            table.to_csv(folder / "table.csv", index=False)
            table.to_excel(folder / "table.xlsx", index=False)

        def both(steps: list[list[str]]) -> list[float]:
            return [
                sum(
                    run_process([*FAIRENS, *step], folder, one_thread=False, path=path).seconds
                    for step in steps
                )
                for folder, path in ((old, site), (new, ROOT))
            ]

        both(WARM_UP)
        timed = {name: both(steps) for name, steps in WORK.items()}
    lines = [[name, *map(seconds, pair), times(*pair)] for name, pair in timed.items()]
    return [Grid(["work", "0.2.0", "now", "ratio"], lines, range(1, 4))]
