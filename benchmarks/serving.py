"""Serving a saved model.

The default model of `fairens fit`, beside a pickled scikit-learn gradient booster that has no
correction. Both are trained on the same table, whose rows are repeated to make the larger files.
The command is timed from start-up to exit, with all cores on both sides, against a script that
reads with pandas, predicts and writes. One row from a dict is timed on one thread, and the booster
gets it as a NumPy row, which is its quickest way.
"""

import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import fairens
from benchmarks.data import WIDTHS, generated_table
from benchmarks.harness import FAIRENS, best_time, run_process, seconds, times
from fairens.document.blocks import Block, Grid, Heading, Paragraph

TRAINING_ROWS = 50_000
REPEATS = {1: 3, 50_000: 2, 500_000: 1}  # for each number of rows; the quickest run counts
STREAMED_ROWS = 5_000_000
FIT = ["fit", "train.csv", "--label", "income", "--positive", ">50K", "--group", "sex"]
PREDICT = [*FAIRENS, "predict", "model.fairens", "rows.csv", "--out", "decided.csv"]
PICKLE_SCRIPT = """
import pickle, pandas as pd
booster, names, codes = pickle.load(open("booster.pickle", "rb"))
table = pd.read_csv("rows.csv")
X = table[names].assign(**{name: table[name].map(own) for name, own in codes.items()})
score = booster.predict_proba(X.to_numpy(float))[:, 1].round(6)
table.assign(prediction=booster.classes_[1 * (score > 0.5)], score=score).to_csv("o", index=False)
"""
COLD_LOAD = """
import time; start = time.perf_counter()
import fairens; fairens.load("model.fairens"); print(time.perf_counter() - start)
"""


def measure() -> list[Block]:
    tables = {"census": fairens.load_dataset("census").to_frame().dropna()}
    tables |= {name: generated_table(TRAINING_ROWS, width) for name, width in WIDTHS.items()}
    commands, in_python = [], []
    for name, table in tables.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            table.to_csv(folder / "train.csv", index=False)
            run_process([*FAIRENS, *FIT, "--out", "model.fairens"], folder)
            _pickle_booster(folder)
            in_python.append([name, *_in_python(folder)])
            commands += [[name, f"{rows:,}", *_command(folder, rows)] for rows in REPEATS]
            if name == "narrow":
                _write_rows(folder, STREAMED_ROWS)
                streamed = run_process(PREDICT, folder, one_thread=False)
    return [
        Heading("The predict command"),
        Grid(["table", "rows", "fairens", "pickle script", "speed-up"], commands, range(1, 5)),
        Paragraph(
            f"{STREAMED_ROWS:,} narrow rows take {seconds(streamed.seconds)} and "
            f"{streamed.megabytes:.0f} MB."
        ),
        Heading("In Python"),
        Grid(
            ["table", "import and load", "one dict", "booster", "speed-up"], in_python, range(1, 5)
        ),
    ]


def _pickle_booster(folder: Path) -> None:
    """On the columns that the model uses, with each category as its code."""
    table = pd.read_csv(folder / "train.csv")
    X = table[[column.name for column in fairens.load(folder / "model.fairens").columns]]
    words = X.select_dtypes(exclude="number")
    codes = {
        name: {word: at for at, word in enumerate(own.unique())} for name, own in words.items()
    }
    X = X.assign(**{name: X[name].map(own) for name, own in codes.items()})
    booster = HistGradientBoostingClassifier(random_state=0).fit(X.to_numpy(float), table["income"])
    (folder / "booster.pickle").write_bytes(pickle.dumps((booster, list(X), codes)))


def _write_rows(folder: Path, count: int) -> None:
    header, *lines = (folder / "train.csv").read_text().splitlines(keepends=True)
    with (folder / "rows.csv").open("w") as file:
        file.write(header)
        for start in range(0, count, len(lines)):
            file.writelines(lines[: count - start])


def _command(folder: Path, rows: int) -> list[str]:
    _write_rows(folder, rows)
    ours, theirs = (
        min(run_process(words, folder, one_thread=False).seconds for _ in range(REPEATS[rows]))
        for words in (PREDICT, [sys.executable, "-c", PICKLE_SCRIPT])
    )
    return [seconds(ours), seconds(theirs), times(theirs, ours)]


def _in_python(folder: Path) -> list[str]:
    model = fairens.load(folder / "model.fairens")
    booster, names, codes = pickle.loads((folder / "booster.pickle").read_bytes())
    [row] = pd.read_csv(folder / "train.csv", nrows=1).to_dict("records")

    def plain() -> np.ndarray:
        values = [codes[name][row[name]] if name in codes else row[name] for name in names]
        return booster.predict(np.array([values], float))

    with threadpool_limits(1):
        ours, theirs = best_time(lambda: model.predict(row)), best_time(plain)
    loads = (run_process([sys.executable, "-c", COLD_LOAD], folder).output for _ in range(3))
    return [seconds(min(map(float, loads))), seconds(ours), seconds(theirs), times(theirs, ours)]
