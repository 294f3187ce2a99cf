"""Reading tables.

Reading is timed in Python, beside pandas on the same file: with openpyxl for the workbook, and
with all columns for the CSV file. The fit is the whole command, whose target is 15 s and 1 GB.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import fairens
from benchmarks.harness import FAIRENS, best_time, run_process, seconds, times
from fairens.document.blocks import Block, Grid, Paragraph
from fairens.tables.formats.reading import read_table
from fairens.tables.formats.writing import table_bytes


def measure() -> list[Block]:
    random = np.random.default_rng(0)
    census = fairens.load_dataset("census").to_frame().sample(50_000, replace=True, random_state=0)
    wide = pd.DataFrame(random.normal(size=(500_000, 60)).round(3)).add_prefix("x")
    categories = "v" + pd.DataFrame(random.integers(0, 50, (3_000, 200))).add_prefix("c").astype(
        str
    )
    categories[["group", "label"]] = random.integers(0, 2, (3_000, 2))
    with TemporaryDirectory() as folder:
        book, text, training = (Path(folder, name) for name in ("t.xlsx", "t.csv", "fit.csv"))
        for frame, path in [(census, book), (wide, text), (categories, training)]:
            path.write_bytes(table_bytes(frame, path))
        pairs = {
            "50,000 census rows, .xlsx": (
                lambda: read_table(book),
                lambda: pd.read_excel(book, engine="openpyxl"),
            ),
            "3 of 60 columns, 500,000 rows, .csv": (
                lambda: read_table(text, columns=["x0", "x30", "x59"]),
                lambda: pd.read_csv(text),
            ),
        }
        timed = {name: tuple(map(best_time, pair)) for name, pair in pairs.items()}
        roles = ["--label", "label", "--positive", "1", "--group", "group"]
        fit = run_process(
            [*FAIRENS, "fit", training, *roles, "--method", "logistic", "--out", "m"], folder
        )
    lines = [
        [name, seconds(ours), seconds(theirs), times(theirs, ours)]
        for name, (ours, theirs) in timed.items()
    ]
    return [
        Grid(["reading", "fairens", "pandas", "ratio"], lines, range(1, 4)),
        Paragraph(
            "Fitting logistic on 3,000 rows of 200 columns, each of 50 categories, takes "
            f"{seconds(fit.seconds)} and {fit.megabytes:.0f} MB."
        ),
    ]
