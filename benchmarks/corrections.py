"""What the correction promises, measured.

Parity has its defaults but for the goal, and the group is no feature. The census figures are means
over ten splits, and a gap is the widest between two groups' mean rates. For confidence, each of 100
generated tables has 20,000 rows, and the true gap is measured on 200,000 fresh ones.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

import fairens
from benchmarks.recommendations import applicants
from fairens.document.blocks import Block, Grid, Paragraph
from fairens.document.wording import fraction
from fairens.experiment.splits import SplitSettings
from fairens.tables.encoding import Encoder

SPLITS, FITS, BOUND = 10, 100, 0.05
GOALS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "race, gap 0": (["race"], {}),
    "race, gap .02": (["race"], {"max_gap": 0.02}),
    "sex and race separately, gap .02": (["sex", "race"], {"max_gap": 0.02, "separately": True}),
}


def measure() -> list[Block]:
    header = ["census by", "accuracy", "gaps", "approvals under .05", "splits reported as met"]
    with warnings.catch_warnings(action="ignore", category=fairens.FairnessWarning):
        lines = [[name, *_census(*goal)] for name, goal in GOALS.items()]
        return [Grid(header, lines, range(1, 5)), Paragraph(_confidence())]


def _census(columns: list[str], goal: dict[str, Any]) -> list[str]:
    data = fairens.load_dataset("census", group=columns)
    groups, accuracies, rates, hopeless, met = pd.DataFrame(data.groups), [], [], 0, 0
    for index in range(SPLITS):
        train, _, test = SplitSettings().split(data, index)
        X = Encoder.fit(data.features.iloc[train], onehot=False).transform(data.features)
        model = fairens.ParityClassifier(**goal)
        decisions = model.fit(X[train], data.positive[train], groups.iloc[train]).predict(X[test])
        accuracies.append((decisions == data.positive[test]).mean())
        by = {name: groups[name].to_numpy()[test] for name in columns}
        rates.append(pd.concat({n: pd.Series(decisions).groupby(g).mean() for n, g in by.items()}))
        hopeless += (decisions & (model.uncorrected_margin(X[test]) < 2 * 0.05 - 1)).sum()
        met += model.bound_met_
    gaps = pd.DataFrame(rates).mean().groupby(level=0).agg(np.ptp)
    words = ", ".join(f"{name} {fraction(gaps[name])}" for name in columns)
    return [f"{np.mean(accuracies):.4f}", words, str(hopeless), f"{met} of {SPLITS}"]


def _confidence() -> str:
    def parts(rows: int, seed: int) -> tuple[Any, Any, Any]:
        table = applicants(rows, seed)
        return table.filter(regex="^x").to_numpy(), table["hired"] == "yes", table["team"] == "b"

    (X, y, behind), found = parts(200_000, FITS), []
    for seed in range(FITS):
        for confidence in (None, 0.9):
            model = fairens.ParityClassifier(max_gap=BOUND, confidence=confidence)
            decisions = model.fit(*parts(20_000, seed)).predict(X)
            gap = abs(decisions[~behind].mean() - decisions[behind].mean())
            found.append((gap <= BOUND, (decisions == y).mean()))
    ordinary, sure = np.reshape(found, (FITS, 2, 2)).mean(axis=0)
    return (
        f"With confidence=0.9 the true gap is within {BOUND} in {sure[0]:.0%} of the fits, at an "
        f"accuracy of {sure[1]:.4f}. Without it: {ordinary[0]:.0%}, at {ordinary[1]:.4f}."
    )
