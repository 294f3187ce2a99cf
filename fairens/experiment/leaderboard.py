"""Comparing methods across datasets: their ranks, and their accuracy at an equal gap.

Methods stop at different gaps, and a smaller gap costs accuracy. Choosing at random between two
models reaches any point on the line that joins them, so each method is read off such lines at one
gap. Its own rows are joined to each other, to its plain learner and to the constant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import studentized_range

from fairens.experiment.config.rows import Row, as_text
from fairens.experiment.method_spec import LEARNER, Prototype, Setting
from fairens.fairness.statistics import LEVEL
from fairens.parameters import parameters_of

SHUFFLES = 20_000


class Ranking(NamedTuple):
    ranks: pd.DataFrame  # methods by datasets; 1 is best, and equals share their places
    mean_ranks: pd.Series
    p_value: float  # Friedman's test that no method tends to rank above another
    critical_difference: float  # Nemenyi's: two mean ranks differ if they lie further apart


def rank(figures: pd.DataFrame, *, lower_is_better: bool = False) -> Ranking:
    """Rank a table of methods by datasets. A method that has no figure comes last."""
    ranks = figures.round(6).rank(ascending=lower_is_better, na_option="bottom")
    methods, datasets = ranks.shape
    if methods < 2 or datasets < 2:
        return Ranking(ranks, ranks.mean(axis=1), np.nan, np.nan)
    quantile = studentized_range.ppf(1 - LEVEL, methods, np.inf)
    critical = quantile * np.sqrt(methods * (methods + 1) / (12 * datasets))
    return Ranking(ranks, ranks.mean(axis=1), _friedman(ranks.to_numpy()), critical)


def _friedman(ranks: np.ndarray) -> float:
    """By shuffling each dataset's ranks: the chi-squared formula is poor for a few datasets."""
    random, observed = np.random.default_rng(0), (ranks.sum(axis=1) ** 2).sum()
    as_large = 0
    for _ in range(SHUFFLES // 500):
        sums = random.permuted(np.tile(ranks, (500, 1, 1)), axis=1).sum(axis=2)
        as_large += ((sums**2).sum(axis=1) >= observed).sum()
    return (1 + as_large) / (1 + SHUFFLES)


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


def common_gap(results: Any, criterion: str, max_gap: float) -> float:
    """The bound plus a noise floor, since even a fair rule shows a gap on a test set.

    The floor is the first method's, so that adding a method moves no other's figure.
    """
    floors = (results.summaries[row][f"{NOISE_FLOORS[criterion]}_mean"] for row in results.methods)
    return max_gap + next(floors, np.nan)


def read_at(
    results: Any,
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
