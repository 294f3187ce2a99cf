"""Speed on the papers' data.

One thread on each side, the best of repeated runs, on the first split. Times cover fitting and
predicting the test rows. Agreement is the share of test rows that both sides decide alike.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import plain
from benchmarks.data import Sample, paper_splits
from benchmarks.harness import best_time, seconds, times
from fairens.document.blocks import Block, Grid
from fairens.errors import DataUnavailableError
from fairens.neighbors.search import SharedSearch
from fairens.plugins import METHODS

FOUR = ("knn", "label_flipping", "case_weighting", "weighted_adaptation")
WORK = [
    ("Base, LF, CW and WA", FOUR, {"census": 20, "exemplar": 20, "uci_cc": 8}),
    ("steered boosting", ("situation_boost",), {"crime": 3, "credit": 3}),
    ("FairRet", ("fairret",), dict.fromkeys(("compas", "uci_cc", "census", "exemplar"), 5)),
]


def measure() -> list[Block]:
    header = ["work", "data", "plain", "fairens", "ratio", "target", "agreement"]
    with threadpool_limits(1):
        return [Grid(header, list(_lines()), range(2, 7))]


def _lines() -> Iterator[list[str]]:
    for title, methods, targets in WORK:
        for name, target in targets.items():
            with suppress(DataUnavailableError):
                *figures, agreement = _compare(methods, next(paper_splits(name, 1)))
                yield [title, name, *figures, f"{target}×", agreement]


def _compare(methods: tuple[str, ...], data: Sample) -> list[str]:
    decided: dict[str, Any] = {}

    def theirs() -> None:
        decided["plain"] = [getattr(plain, name)(*data[:3])(data.X_test) for name in methods]

    def ours() -> None:
        shared = {"search": SharedSearch(data.X, 5)} if len(methods) > 1 else {}
        models = [METHODS.load(name)().fit(*data[:3], **shared) for name in methods]
        decided["ours"] = [model.predict(data.X_test) for model in models]

    ours()  # numba loads its compiled code
    slow, quick = best_time(theirs, 6), best_time(ours, 3)
    agreement = np.equal(decided["plain"], decided["ours"]).mean()
    return [seconds(slow), seconds(quick), times(slow, quick), f"{agreement:.1%}"]
