"""Selecting a fixed share of the rows."""

from dataclasses import replace

import numpy as np

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.rule import Rule, Scores


def cut(values: Floats, shares: Floats, selected: float) -> float:
    """The threshold between distinct values that has nearest to this share of the weight above."""
    distinct, positions = np.unique(values.clip(-1e3, 1e3).round(12), return_inverse=True)
    inner = (distinct[:-1] + distinct[1:]) / 2
    cuts = np.concatenate([[distinct[0] - 1e-6], inner, [distinct[-1] + 1e-6]])
    above = 1 - np.append(0, np.bincount(positions, shares).cumsum()) / shares.sum()
    return float(cuts[abs(above - selected).argmin()])


def fill(rule: Rule, data: HeldOut, selected: float) -> Rule:
    """Move the rule's offset until it selects this share of the held-out rows."""
    return replace(rule, offset=rule.offset + _cut(rule, [data.scores], data, selected))


def carry_over(rule: Rule, data: HeldOut, goal: Goal) -> Rule:
    """Move the offset from where it suits one fold's model to where it suits the mean of all.

    A mean is less noisy, so fewer of its scores lie far out. No row is new to all K models, so
    that effect is measured among the K − 1 that saw each row, and extended to K.
    """
    if goal.selection_rate is None or data.folds is None or (seen := len(data.folds.seen)) < 2:
        return rule
    versions = data.folds.seen, [Scores.mean(data.folds.seen)]
    single, mean = (_cut(rule, scores, data, goal.selection_rate) for scores in versions)
    # A mean of m models loses 1 − 1/m of their noise.
    shift = (mean - single) * (1 - 1 / (seen + 1)) / (1 - 1 / seen)
    return replace(rule, offset=rule.offset + shift)


def _cut(rule: Rule, scores: list[Scores], data: HeldOut, selected: float) -> float:
    no, yes = np.hstack([rule.utilities(version) for version in scores])
    return cut(yes - no, np.tile(data.targets.shares, len(scores)), selected)
