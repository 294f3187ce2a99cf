"""The smallest correction to a score that brings the groups' rates within a bound.

Menon and Williamson show that the best such rule predicts positive where

    2η(x) − 1 − Σ_g λ_g · leverage_g(x) > 0,   with leverage_g(x) = P(g|x) / p_g.

The λ sum to zero, which absorbs the "− 1" in their bracket. They are the dual variables of a
linear programme, and are found as an SVM's are: move the pair of groups that is furthest from
its optimum, with an exact line search, and repeat. Two groups need one step.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.chance import chance_gap, highest_price

# Scores must tell two groups apart by this many standard errors to steer them at all.
EVIDENCE = 3.0
STEPS_PER_GROUP = 40


class Correction(NamedTuple):
    multipliers: Floats  # λ
    offset: float  # nonzero only for a fixed selection rate
    gap: float  # on the calibration rows
    met: bool


@dataclass(frozen=True)
class Calibration:
    """Scores of rows that the scoring models never saw, with those rows' true groups."""

    margins: Floats  # 2η − 1
    leverage: Floats  # [row, group]
    groups: Groups  # rows outside the criterion are uncounted
    labels: Mask

    def scores(self, multipliers: Floats, offset: float) -> Floats:
        return self.margins - self.leverage @ multipliers - offset


def solve(data: Calibration, max_gap: float, selection_rate: float | None = None) -> Correction:
    sizes = data.groups.sizes
    one_row = 1 / np.minimum.outer(sizes, sizes)
    steerable = _told_apart(data)
    multipliers = np.zeros(len(sizes))
    tried: list[Correction] = []

    for _ in range(STEPS_PER_GROUP * len(sizes)):
        scores = data.scores(multipliers, 0.0)
        offset = 0.0 if selection_rate is None else _cut(scores, selection_rate)
        scores -= offset
        rates = data.groups.rates(scores > 0)
        if not tried:
            uncorrected = rates
        gaps = np.subtract.outer(rates, rates)
        met = bool((gaps <= max_gap + one_row + 1e-12).all())
        tried.append(Correction(multipliers.copy(), offset, float(gaps.max()), met))

        # At the optimum, groups with λ > 0 sit at the top of a window of width max_gap, groups
        # with λ < 0 at its bottom, and the others inside it.
        sides = np.add.outer(np.where(multipliers >= 0, 1, -1), np.where(multipliers <= 0, 1, -1))
        targets = sides * max_gap / 2
        excess = np.where(steerable, gaps - targets - one_row, 0)
        high, low = divmod(int(excess.argmax()), len(sizes))
        if excess[high, low] <= 1e-12:
            break

        price = highest_price(uncorrected[[high, low]], sizes[[high, low]])
        affordable = price - max(multipliers[high], -multipliers[low])
        window = targets[high, low], -max_gap - one_row[high, low]
        step = _line_search(data, scores, rates, (high, low), window, affordable)
        steerable[high, low] = step > 0
        # A multiplier that reaches zero changes its group's target, so the step ends there.
        step = min([step, *(m for m in (-multipliers[high], multipliers[low]) if m > 0)])
        multipliers[high] += step
        multipliers[low] -= step

    # Rows that score alike move as a block, which can step over the optimum and back.
    return min(reversed(tried), key=lambda correction: 0 if correction.met else correction.gap)


def _line_search(
    data: Calibration,
    scores: Floats,
    rates: Floats,
    pair: tuple[int, int],
    window: tuple[float, float],
    affordable: float,
) -> float:
    """How far to raise λ_high and lower λ_low, for their gap to fall just inside the window."""
    (high, low), (target, floor) = pair, window
    codes, sizes = data.groups.codes, data.groups.sizes
    slope = data.leverage[:, high] - data.leverage[:, low]
    moving = np.where(scores > 0, slope > 0, slope < 0) & ((codes == high) | (codes == low))
    if not moving.any():
        return 0.0

    # Each row changes its decision at one step. Equal rows change together, rounding aside.
    weight = np.where(codes[moving] == high, 1 / sizes[high], -1 / sizes[low])
    crossings = scores[moving] / slope[moving]
    order = np.argsort(crossings)
    crossings, closed = crossings[order], np.cumsum((np.sign(slope[moving]) * weight)[order])
    following = np.append(crossings[1:], crossings[-1] * 1.01 + 1e-6)
    apart = following - crossings > 1e-9
    steps = np.append(0, (crossings + following)[apart] / 2)
    excess = rates[high] - rates[low] - target - np.append(0, closed[apart])

    noise = chance_gap(rates[[high, low]], sizes[[high, low]])
    crossed = excess <= 0
    end = int(crossed.argmax()) if crossed.any() else len(excess) - 1
    not_worth_it = (excess <= noise) & (np.append(steps[1:], np.inf) > affordable)
    end = min(end, int(not_worth_it.argmax())) if not_worth_it.any() else end
    if target > 0 and floor <= target + excess[end] <= target:
        return float(steps[end])
    return float(steps[np.abs(excess[: end + 1]).argmin()])


def _told_apart(data: Calibration) -> Mask:
    """For each pair of groups: does their leverage differ between them by more than chance?"""
    sizes = data.groups.sizes
    means, variances = np.zeros((2, len(sizes), len(sizes)))
    for group in range(len(sizes)):
        rows = data.leverage[data.groups.codes == group]
        slopes = rows[:, [group]] - rows
        means[group], variances[group] = slopes.mean(axis=0), slopes.var(axis=0) / len(rows)
    return means + means.T > EVIDENCE * np.sqrt(variances + variances.T) + 1e-9


def _cut(scores: Floats, selection_rate: float) -> float:
    """The threshold between distinct scores that selects nearest to this share of the rows."""
    values, counts = np.unique(scores.round(9), return_counts=True)
    cuts = np.concatenate([[values[0] - 1], (values[:-1] + values[1:]) / 2, [values[-1] + 1]])
    selected = 1 - np.append(0, counts.cumsum()) / len(scores)
    return float(cuts[np.abs(selected - selection_rate).argmin()])
