"""Every method from Python, on generated data.

Each cell is fairens's time to fit on four fifths of the rows and predict the rest, its process's
peak memory, and how many times as fast it is as the plain version. One thread on each side, each
in its own process. Work that its growth so far puts above 45 seconds is not run. The two accuracies
are not at an equal gap: the suite peer_accuracy compares those.
"""

import json
import sys
import warnings
from functools import partial
from math import log
from typing import Any

from benchmarks.data import SIZES, WIDTHS, generated, mostly_binary
from benchmarks.harness import best_time, run_process, seconds, times
from fairens.document.blocks import Block, Grid, Heading
from fairens.plugins import METHODS

PAIRS = [
    *[(name, name) for name in ("logistic", "gradient_boosting", "bagging", "adaboost")],
    *[(name, name) for name in ("prejudice_remover", "situation_boost", "knn", "label_flipping")],
    *[(name, name) for name in ("case_weighting", "weighted_adaptation", "fairret", "parity_knn")],
    ("parity", "parity"),
    ("parity", "fairlearn"),
]
MAX_SECONDS = 45
TABLES = {make.__name__: make for make in (generated, mostly_binary)}


def measure() -> list[Block]:
    blocks: list[Block] = []
    for shape, width in WIDTHS.items():
        ours = {name: _series("fairens", name, width) for name in dict(PAIRS)}
        lines = []
        for name, rival in PAIRS:
            mine, theirs = ours[name], _series("plain", rival, width)
            one_row = f"{seconds(mine[0]['row'])}, {times(theirs[0]['row'], mine[0]['row'])}"
            accuracy = f"{mine[1]['accuracy']:.3f} / {theirs[1]['accuracy']:.3f}"
            title = name if name == rival else f"{name} against {rival}"
            lines.append([title, one_row, *map(_cell, mine, theirs, strict=True), accuracy])
        header = ["method", "one row", *(f"{rows:,} rows" for rows in SIZES), "accuracy at 50,000"]
        blocks += [Heading(f"{shape.title()}: {width} columns"), Grid(header, lines, range(1, 6))]
    pair = (
        _run(side, "label_flipping", 9_000, 145, "mostly_binary") for side in ("fairens", "plain")
    )
    binary = Grid(["method", "9,000 rows"], [["label_flipping", _cell(*pair)]], range(1, 2))
    return [*blocks, Heading("Mostly binary: 145 columns"), binary]


def _series(side: str, name: str, width: int) -> list[Any]:
    found: list[Any] = []
    for rows in SIZES:
        if len(found) == 2:
            growth = log(found[1]["all"] / found[0]["all"]) / log(SIZES[1] / SIZES[0])
            if found[1]["all"] * (rows / SIZES[1]) ** max(growth, 1) > MAX_SECONDS:
                return [*found, None]
        found.append(_run(side, name, rows, width, "generated"))
    return found


def _run(*case: Any) -> Any:
    cost = run_process([sys.executable, "-m", "benchmarks.methods", *case])
    return json.loads(cost.output) | {"megabytes": cost.megabytes}


def _cell(mine: Any, theirs: Any) -> str:
    if not mine:
        return "not run"
    ratio = times(theirs["all"], mine["all"]) if theirs else "plain not run"
    return f"{seconds(mine['all'])}, {mine['megabytes']:.0f} MB, {ratio}"


def _fit_ours(name: str, X: Any, y: Any, high: Any) -> Any:
    model = METHODS.load(name)()
    return (model.fit(X, y, high) if hasattr(model, "margin") else model.fit(X, y)).predict


def _time_one(side: str, name: str, rows: int, width: int, table: str) -> dict[str, float]:
    if side == "plain":
        from benchmarks import plain

        fit = getattr(plain, name)
    else:
        fit = partial(_fit_ours, name)
        fit(*generated(200, width)[:3])  # numba loads its compiled code
    data, last = TABLES[table](rows, width), {}

    def work() -> None:
        last["predict"] = fit(*data[:3])
        last["accuracy"] = (last["predict"](data.X_test) == data.y_test).mean()

    whole, row = best_time(work, 1), best_time(lambda: last["predict"](data.X_test[:1]), 0.2)
    return {"all": whole, "row": row, "accuracy": last["accuracy"]}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    side, name, rows, width, table = sys.argv[1:]
    print(json.dumps(_time_one(side, name, int(rows), int(width), table)))
