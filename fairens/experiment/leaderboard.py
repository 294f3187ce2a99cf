"""Comparing methods across datasets: their ranks, and their accuracy at an equal gap.

Methods stop at different gaps, and a smaller gap costs accuracy. Choosing at random between two
models reaches any point on the line that joins them, so each method is read off such lines at one
gap. Its own rows are joined to each other, to its plain learner and to the constant.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.stats import studentized_range

from fairens.experiment.config.rows import SummaryRow, as_text
from fairens.experiment.config.schema import Leaderboard
from fairens.experiment.method_spec import LEARNER, MethodSpec, Prototype
from fairens.experiment.plan import Plan
from fairens.fairness.statistics import LEVEL, holm, paired_test
from fairens.parameters import parameters_of

SHUFFLES = 20_000
NOISE_FLOORS = {"sd": "noise_floor", "eo": "eo_noise_floor"}
FIGURES = ["gap", "accuracy", "constant_share", "behind", "p_holm"]
type ByRow = Mapping[SummaryRow, pd.DataFrame]  # each row's trials on one dataset, indexed by split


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


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry of the config with one base learner: the rows of its trade-off curve."""

    label: str
    learner: str
    rows: list[SummaryRow]

    @property
    def is_plain(self) -> bool:
        return all(_name(row.spec) == self.learner for row in self.rows)

    @property
    def ours(self) -> bool:
        return self.rows[0].ours


@dataclass(frozen=True)
class Mixture:
    accuracies: pd.Series  # by split
    constant_share: float  # how much of it is the constant


def families(rows: Sequence[SummaryRow]) -> dict[str, list[Curve]]:
    """The config's curves, by base learner."""
    by_learner: dict[str, dict[str, list[SummaryRow]]] = {}
    for row in rows:
        if not row.is_reference:
            learner = row.spec if LEARNER in row.spec.tune else row.spec.learner()
            by_learner.setdefault(_name(learner), {}).setdefault(row.label, []).append(row)
    return {
        learner: [Curve(label, learner, points) for label, points in curves.items()]
        for learner, curves in by_learner.items()
    }


def standings(trials: Mapping[Plan, ByRow], board: Leaderboard) -> pd.DataFrame:
    """Each curve's accuracy on each dataset, tested against the best of its family."""
    lines = [
        line
        for family in families(next(iter(trials)).rows).values()
        for plan, by_row in trials.items()
        for line in _contest(family, plan, by_row, board)
    ]
    table = pd.DataFrame(lines, columns=["learner", "method", "dataset", "best", *FIGURES])
    return table.astype(dict.fromkeys(FIGURES, float))


def common_gap(by_row: ByRow, board: Leaderboard) -> float:
    """The bound plus a noise floor, since even a fair rule shows a gap on a test set.

    The floor is the first method's, so that adding a method moves no other's figure.
    """
    methods = (trials for row, trials in by_row.items() if not row.is_reference)
    floors = (trials[NOISE_FLOORS[board.criterion]].mean() for trials in methods)
    return board.max_gap + next(floors, np.nan)


def best_mixture(
    by_row: ByRow,
    rows: Sequence[SummaryRow],
    partners: Sequence[SummaryRow],
    criterion: str,
    gap: float,
) -> Mixture | None:
    """The most accurate of the rows within the gap, and of their mixtures that lie on it."""
    means = {row: by_row[row].mean() for row in (*rows, *partners) if row in by_row}
    rows = [row for row in rows if row in means]
    mixtures = [{row: 1.0} for row in rows if means[row][criterion] <= gap]
    for row, other in product(rows, means):
        here, there = means[row][criterion], means[other][criterion]
        if (here - gap) * (there - gap) < 0:
            share = (there - gap) / (there - here)
            mixtures.append({row: share, other: 1 - share})
    if not mixtures:
        return None
    best = max(mixtures, key=lambda mix: sum(mix[row] * means[row]["accuracy"] for row in mix))
    parts = [share * by_row[row]["accuracy"] for row, share in best.items()]
    constant_share = sum(share for row, share in best.items() if row.is_baseline)
    return Mixture(pd.concat(parts, axis=1).sum(axis=1), constant_share)


def _contest(
    family: list[Curve], plan: Plan, by_row: ByRow, board: Leaderboard
) -> Iterator[tuple[object, ...]]:
    gap = common_gap(by_row, board)
    complete = {row: trials for row, trials in by_row.items() if len(trials) == plan.splits}
    partners = [row for row in plan.rows if row.is_baseline]
    partners += [row for curve in family if curve.is_plain for row in curve.rows]
    mixtures = {
        curve: mixture
        for curve in family
        if (mixture := best_mixture(complete, curve.rows, partners, board.criterion, gap))
    }
    if not mixtures:
        return
    best = max(mixtures, key=lambda curve: mixtures[curve].accuracies.mean())
    behind = {c: mixtures[best].accuracies - mixtures[c].accuracies for c in mixtures}
    tests = [np.nan if c is best else paired_test(behind[c], plan.overlap) for c in mixtures]
    for (curve, mixture), p in zip(mixtures.items(), holm(tests), strict=True):
        where = curve.learner, curve.label, plan.name, best.label
        figures = mixture.accuracies.mean(), mixture.constant_share, behind[curve].mean()
        yield *where, gap, *figures, p


def _name(spec: MethodSpec) -> str:
    """A method with those of its parameters that are not the defaults."""
    known = parameters_of(spec.factory)
    stated = ", ".join(
        f"{name}={as_text(value)}"
        for name, value in sorted(spec.params.items())
        if value != known[name].default
    )
    method = str(spec.factory) if isinstance(spec.factory, Prototype) else spec.method
    return f"{method} ({stated})" if stated else method
