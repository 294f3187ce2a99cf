"""How boosting weighs each round's model, and what it asks of the next.

An update is a generator. It calls `train(targets, weights)`, which returns that model's decisions
on the training rows, and yields a `Round`. It returns when boosting should stop.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairens.fairness.groups import HIGH, LOW, Floats, Groups, Indices, Mask
from fairens.methods.boosting.situation_test import SituationTest, exceeds

FIRST_STEP = 0.25
# The λ at which one more point of gap costs a quarter of a point of accuracy. Per-group
# thresholds never need more.
BASE_MULTIPLIER = 0.5


@dataclass(frozen=True)
class Problem:
    train: Callable[[Mask, Floats], Mask]
    labels: Mask
    sides: Groups
    test: SituationTest
    threshold: float  # r


class Round(NamedTuple):
    epsilon: float
    alpha: float
    best: bool = True  # the ensemble is at its best so far with this round in it
    alone: bool = False  # this round's model decides by itself


def literal(problem: Problem) -> Iterator[Round]:
    """Algorithm 1 as printed."""
    weights = np.ones(len(problem.labels))
    while True:
        decisions = problem.train(problem.labels, weights)  # (9)
        unfair = exceeds(problem.test.gaps(decisions), problem.threshold)  # (14), (15)
        epsilon = np.average(unfair, weights=weights)  # (12)
        alpha = _log_odds_against(epsilon)  # (11)
        yield Round(epsilon, alpha)
        weights = weights * np.exp(alpha * unfair)  # (13)
        weights /= weights.mean()


def published(problem: Problem) -> Iterator[Round]:
    """Algorithm 1 with AdaBoost's stopping rules, since a negative α would invert a model."""
    for place, this in enumerate(literal(problem)):
        too_unfair = this.epsilon >= 0.5 - 1e-9
        if this.epsilon == 0 or (too_unfair and place == 0):
            yield Round(this.epsilon, 1.0, alone=True)
            return
        if too_unfair:
            return
        yield this


def misclassified(problem: Problem) -> Iterator[Round]:
    """The update in the first author's script: half of α, applied by error as AdaBoost does."""
    weights = np.ones(len(problem.labels))
    while True:
        decisions = problem.train(problem.labels, weights)
        unfair = exceeds(abs(problem.test.gaps(decisions)), problem.threshold)
        epsilon = np.average(unfair, weights=weights)
        alpha = _log_odds_against(epsilon) / 2
        yield Round(epsilon, alpha)
        weights = weights * np.exp(np.where(decisions == problem.labels, -alpha, alpha))
        weights /= weights.mean()


def steered(problem: Problem) -> Iterator[Round]:
    """Ours: each round moves the rows' weights against the last model's gap.

    A weight carries its label's sign, and one pushed through zero asks for the other label.
    Reweighting alone cannot do that, and pays for it in accuracy.
    """
    sides, smaller = problem.sides, problem.sides.sizes.min()
    # One row moves its side's rate by 1 / size, so each row of the smaller side is pushed harder.
    push = np.append(np.array([1, -1]) * smaller / sides.sizes, 0)[sides.codes]
    signed_weights = np.where(problem.labels, 1.0, -1.0)
    votes, half_a_row = np.zeros(len(push)), 0.5 / smaller
    step, direction, travelled, best_gap = FIRST_STEP, 0.0, 0.0, np.inf

    while signed_weights.min() <= 0 < signed_weights.max():
        decisions = problem.train(signed_weights > 0, abs(signed_weights))
        own_rates = sides.rates(decisions)
        epsilon = max(np.ptp(own_rates), half_a_row)  # the fairer a model, the more say it has
        alpha = max(_log_odds_against(epsilon), 1e-6)
        votes += np.where(decisions, alpha, -alpha)
        rates = sides.rates(votes > 0)
        gap = np.ptp(rates)
        yield Round(epsilon, alpha, best=bool(gap < best_gap))

        if not direction:
            furthest = _max_multiplier(rates, sides.sizes) / sides.shares.min()
        costly = not direction or abs(travelled) > furthest
        if gap <= half_a_row or (costly and gap <= _chance_gap(rates, sides.sizes)):
            return
        best_gap = min(gap, best_gap)
        previous, direction = direction, 1.0 if own_rates[HIGH] > own_rates[LOW] else -1.0
        if direction == -previous:  # overshot: close in, as bisection does
            step /= 2
        travelled += direction * step
        unfair = exceeds(abs(problem.test.gaps(decisions, fill=True)), problem.threshold)
        signed_weights += direction * step * push * (1 + unfair)  # flagged rows move twice as far


UPDATES = {rule.__name__: rule for rule in (steered, published, literal, misclassified)}


def _log_odds_against(epsilon: float) -> float:
    epsilon = min(max(epsilon, 1e-12), 1 - 1e-12)  # α is infinite at both ends
    return float(np.log((1 - epsilon) / epsilon))


def _chance_gap(rates: Floats, sizes: Indices) -> float:
    """Two standard errors of the gap between two groups, were their true rates equal."""
    rate = np.average(rates, weights=sizes)
    return float(2 * np.sqrt(rate * (1 - rate) * (1 / sizes).sum()))


def _max_multiplier(uncorrected_rates: Floats, sizes: Indices) -> float:
    gap, chance = np.ptp(uncorrected_rates), _chance_gap(uncorrected_rates, sizes)
    return BASE_MULTIPLIER * (gap / chance if gap > chance else 1)
