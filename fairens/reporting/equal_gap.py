"""Accuracy at an equal gap, among methods that correct the same base learner.

Methods stop at different gaps, and a smaller gap costs accuracy. Choosing at random between two
models reaches any point on the line that joins them, so each method is read off such lines at one
gap. Its own rows are joined to each other, to its plain learner and to the constant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from fairens.experiment.own import Prototype
from fairens.experiment.rows import Row, as_text
from fairens.experiment.setting import LEARNER, Setting
from fairens.parameters import parameters_of
from fairens.reporting.experiment_results import ExperimentResults

NOISE_FLOORS = {"sd": "noise_floor", "eo": "eo_noise_floor"}


@dataclass(frozen=True, eq=False)
class Entrant:
    """One entry of the config with one base learner: the rows of its trade-off curve."""

    label: str
    learner: str
    rows: list[Row]

    @property
    def is_plain(self) -> bool:
        return all(_name(row.setting) == self.learner for row in self.rows)

    @property
    def ours(self) -> bool:
        return self.rows[0].ours


@dataclass(frozen=True)
class Reading:
    accuracies: pd.Series  # by split
    constant_share: float  # how much of the mixture is the constant


def entrants(rows: Sequence[Row]) -> list[Entrant]:
    curves: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if not row.is_reference:
            learner = row.setting if LEARNER in row.setting.tune else row.setting.learner()
            curves.setdefault((row.label, _name(learner)), []).append(row)
    return [Entrant(label, learner, own) for (label, learner), own in curves.items()]


def common_gap(results: ExperimentResults, criterion: str, max_gap: float) -> float:
    """The bound plus a noise floor, since even a fair rule shows a gap on a test set.

    The floor is the first method's, so that adding a method moves no other's figure.
    """
    floors = (results.summaries[row][f"{NOISE_FLOORS[criterion]}_mean"] for row in results.methods)
    return max_gap + next(floors, np.nan)


def read_at(
    results: ExperimentResults,
    rows: Sequence[Row],
    partners: Sequence[Row],
    criterion: str,
    gap: float,
) -> Reading | None:
    """The most accurate of the rows within the gap, and of their mixtures that lie on it."""

    def mean(row: Row, metric: str) -> float:
        return results.summaries[row][f"{metric}_mean"]

    def whole(row: Row) -> bool:
        return len(results.by_row.get(row, ())) == results.plan.splits

    own = list(filter(whole, rows))
    mixtures = [{row: 1.0} for row in own if mean(row, criterion) <= gap]
    for row, other in product(own, [*own, *filter(whole, partners)]):
        here, there = mean(row, criterion), mean(other, criterion)
        if (here - gap) * (there - gap) < 0:
            share = (there - gap) / (there - here)
            mixtures.append({row: share, other: 1 - share})
    if not mixtures:
        return None
    best = mixtures[
        np.argmax([sum(w * mean(r, "accuracy") for r, w in m.items()) for m in mixtures])
    ]
    parts = [share * results.by_row[row]["accuracy"] for row, share in best.items()]
    constant_share = sum(share for row, share in best.items() if row.is_baseline)
    return Reading(pd.concat(parts, axis=1).sum(axis=1), constant_share)


def _name(setting: Setting) -> str:
    """A method with those of its parameters that are not the defaults."""
    known = parameters_of(setting.factory)
    stated = ", ".join(
        f"{name}={as_text(value)}"
        for name, value in sorted(setting.params.items())
        if value != known[name].default
    )
    method = str(setting.factory) if isinstance(setting.factory, Prototype) else setting.method
    return f"{method} ({stated})" if stated else method
