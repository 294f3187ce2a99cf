"""Comparing methods by their accuracy at an equal gap.

Methods stop at different gaps, and a smaller gap costs accuracy. Choosing at random between two
models reaches any point on the line that joins them, so each method is read off the lines between
its own rows. Nothing else is mixed in: a method is credited only with what it achieved.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import inf, isnan, nan
from typing import Any

import numpy as np
import pandas as pd

from fairens.experiment.config.rows import SummaryRow, as_text
from fairens.experiment.method_spec import LEARNER, MethodSpec, Prototype
from fairens.experiment.plan import Plan
from fairens.fairness.confusion import ConfusionCounts
from fairens.fairness.constraints import CRITERIA
from fairens.fairness.statistics import holm, margin_of_error, paired_test
from fairens.parameters import parameters_of

LOTTERIES = 4_000
REACHED, MISSED, NO_SKILL, FAILED = "reached", "missed", "no skill", "failed"
COLUMNS = [
    *("criterion", "learner", "dataset", "method", "rank", "standing", "gap", "gap_reached"),
    *("accuracy", "accuracy_error", "best", "behind", "p_holm"),
    *("against", "margin", "margin_error", "p_margin"),
]
type ByRow = Mapping[SummaryRow, pd.DataFrame]  # each row's trials on one dataset, indexed by split


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry of the config with one base learner: the rows of its trade-off curve."""

    label: str
    learner: str
    rows: list[SummaryRow]

    @property
    def ours(self) -> bool:
        return self.rows[0].ours


@dataclass(frozen=True)
class Reading:
    """What a curve achieved at one gap."""

    standing: str
    gap: float  # its own
    accuracies: pd.Series  # by split

    @property
    def merit(self) -> tuple[int, float]:
        """Lower is better: those within the gap by accuracy, then the others by their gap."""
        if self.standing == REACHED:
            return 0, -round(self.accuracies.mean(), 6)
        if self.standing == MISSED:
            return 1, inf if isnan(self.gap) else round(self.gap, 6)
        return 2, 0.0

    def lead_over(self, other: Reading | None) -> pd.Series:
        """By split. It is empty unless both are within the gap, where alone accuracies compare."""
        if other and self.standing == other.standing == REACHED:
            return self.accuracies - other.accuracies
        return pd.Series(dtype=float)


def families(plan: Plan, criterion: str) -> dict[str, list[Curve]]:
    """One criterion's curves, by base learner, in an order that is not the config's.

    A row that aims at another of the leaderboard's criteria competes there alone.
    """
    board = plan.config.leaderboard
    others = [name for name in (board.criterion if board else ()) if name != criterion]
    by_learner: dict[str, dict[str, list[SummaryRow]]] = {}
    for row in sorted(plan.rows, key=lambda row: row.label):
        if not row.is_reference and row.spec.params.get("criterion") not in others:
            tuned = any(name.partition("__")[0] == LEARNER for name in row.spec.tune)
            learner = _name(row.spec if tuned else row.spec.learner())
            by_learner.setdefault(learner, {}).setdefault(row.label, []).append(row)
    return {
        learner: [Curve(label, learner, rows) for label, rows in curves.items()]
        for learner, curves in sorted(by_learner.items())
    }


def common_gap(plan: Plan, criterion: str) -> float:
    """The bound plus a noise floor, since even a fair rule shows a gap on a test set.

    The floor is that of a lottery at the labels' own rate, so no method moves it.
    """
    assert plan.config.leaderboard
    labels, random, floors = plan.dataset.positive, np.random.default_rng(0), []
    for rows in plan.test_rows:
        counts = ConfusionCounts.of(labels[rows], labels[rows], plan.dataset.counted_groups[rows])
        by_label = counts.unweighted.sum(axis=2).round().astype(int)
        sizes = np.array(
            [
                by_label.sum(axis=1) if rate.label is None else by_label[:, int(rate.label)]
                for rate in CRITERIA[criterion]
            ]
        )
        if sizes.min() > 0:  # otherwise this split has no gap, for any method
            rates = random.binomial(sizes, labels.mean(), (LOTTERIES, *sizes.shape)) / sizes
            floors.append(np.ptp(rates, axis=2).max(axis=1).mean())
    return plan.config.leaderboard.max_gap + float(np.mean(floors or [0]))


def read_at(by_row: ByRow, rows: Sequence[SummaryRow], criterion: str, gap: float) -> Reading:
    """The most accurate of the rows within the gap, and of the lines between two that cross it.

    Only the rows that beat the constant count, and only those that have every split.
    """
    constant = next((trials for row, trials in by_row.items() if row.is_baseline), None)
    whole = [by_row[row] for row in rows if row in by_row]
    if constant is None or not (whole := [t for t in whole if len(t) >= len(constant)]):
        return Reading(FAILED, nan, pd.Series(dtype=float))
    gap = round(gap, 9)
    points = [(round(trials[criterion].mean(), 9), trials["accuracy"]) for trials in whole]
    skilled = [point for point in points if (point[1] - constant["accuracy"]).mean() > 1e-9]
    if not skilled:
        return Reading(NO_SKILL, *max(points, key=lambda point: point[1].mean()))
    within = [point for point in skilled if point[0] <= gap]
    if not within:
        return Reading(MISSED, *min(skilled, key=lambda point: np.nan_to_num(point[0], nan=inf)))
    for (near, tight), (far, loose) in product(list(within), skilled):
        if far > gap:
            within.append((gap, tight + (loose - tight) * (gap - near) / (far - near)))
    return Reading(REACHED, *max(within, key=lambda point: point[1].mean()))


def standings(plan: Plan, by_row: ByRow, group_aware: set[SummaryRow]) -> pd.DataFrame:
    """Each curve's rank in its family on one dataset, for each of the leaderboard's criteria."""
    assert plan.config.leaderboard
    lines: list[dict[str, Any]] = []
    for criterion in plan.config.leaderboard.criterion:
        gap, by_learner = common_gap(plan, criterion), families(plan, criterion)
        readings = {
            curve: read_at(by_row, curve.rows, criterion, gap)
            for family in by_learner.values()
            for curve in family
        }
        where = {"criterion": criterion, "dataset": plan.name, "gap": gap}
        for family in by_learner.values():
            lines += [where | line for line in _contest(family, readings, group_aware, plan)]
    return pd.DataFrame(lines, columns=COLUMNS)


def _contest(
    family: list[Curve], readings: dict[Curve, Reading], group_aware: set[SummaryRow], plan: Plan
) -> Iterator[dict[str, Any]]:
    order = sorted(family, key=lambda curve: readings[curve].merit)
    merits = [readings[curve].merit for curve in order]
    stated = [curve for curve in readings if curve.label == plan.config.reference]

    def opponent(curve: Curve) -> Curve | None:
        """The reference; or the best other curve that needs the group no more than this does."""
        if stated and curve not in stated:
            return next((other for other in stated if other in family), stated[0])
        barred = group_aware if group_aware.isdisjoint(curve.rows) else set()
        return next((c for c in order if c is not curve and barred.isdisjoint(c.rows)), None)

    opponents = list(map(opponent, order))
    behind = [readings[order[0]].lead_over(readings[curve]) for curve in order]
    margins = [
        readings[curve].lead_over(readings[other] if other else None)
        for curve, other in zip(order, opponents, strict=True)
    ]
    p_behind = holm([nan, *(paired_test(lead, plan.overlap) for lead in behind[1:])])
    # Two methods that are set against each other make one test.
    pairs = [frozenset(pair) for pair in zip(order, opponents, strict=True)]
    tests = dict(zip(pairs, (paired_test(lead, plan.overlap) for lead in margins), strict=True))
    p_margins = dict(zip(tests, holm(list(tests.values())), strict=True))
    for at, (curve, other) in enumerate(zip(order, opponents, strict=True)):
        reading = readings[curve]
        yield {
            "learner": curve.learner,
            "method": curve.label,
            "rank": merits.index(reading.merit) + (merits.count(reading.merit) + 1) / 2,
            "standing": reading.standing,
            "gap_reached": reading.gap,
            "accuracy": reading.accuracies.mean(),
            "accuracy_error": float(margin_of_error(reading.accuracies, plan.overlap)),
            "best": order[0].label,
            "behind": behind[at].mean(),
            "p_holm": p_behind[at],
            "against": other.label if other else "",
            "margin": margins[at].mean(),
            "margin_error": float(margin_of_error(margins[at], plan.overlap)),
            "p_margin": p_margins[pairs[at]],
        }


def _name(spec: MethodSpec) -> str:
    """A method with those of its parameters that are not the defaults."""
    known = parameters_of(spec.factory)
    stated = ", ".join(
        f"{name}={as_text(value)}"
        for name, value in sorted(spec.params.items())
        if name not in known or value != known[name].default
    )
    method = str(spec.factory) if isinstance(spec.factory, Prototype) else spec.method
    return f"{method} ({stated})" if stated else method
