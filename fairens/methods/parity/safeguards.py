"""Keeping the order of merit.

Without the group, the most accurate fair rule may approve hopeless cases because they are likely
to be in the low group, and decline good ones. It may also close a gap by approving almost nobody.
The rule's floors stop the worst of that. The checks here stop the rest.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import ndtri

from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.program import Program, RateBlock
from fairens.methods.parity.rule import Scores

FLOOR = 0.1  # of the probability at which the uncorrected model starts to give a class
FEW_ROWS = 5  # so few cannot lower a floor for everyone
MIN_KEPT = 0.5  # of the approvals of the groups behind
BANDS = 6
LEVEL = 0.001

# Why a correction went no further. Each follows "it would".
DISORDER = "approve weaker cases ahead of stronger ones in the same group"
LEVELLING_DOWN = "close the gap only by approving fewer people in every group"
ONE_CUTOFF = "only move the one score's cut-off for everyone"


def floors(threshold: float, class_count: int) -> Floats:
    """For each class, the probability under which no row may get it."""
    if class_count == 2:
        return FLOOR * np.array([1 - threshold, threshold])
    return np.full(class_count, FLOOR / class_count)


def eased(floors: Floats, scores: Scores, by_cutoffs: Indices) -> Floats:
    """Where even a cut-off for each group passes a floor, set the floor from that cut-off."""
    lowered = floors.copy()
    for target, probabilities in enumerate(scores.probabilities):
        passing = probabilities[(by_cutoffs == target) & (probabilities < floors[target])]
        if len(passing) > FEW_ROWS:
            lowered[target] = FLOOR * np.sort(passing)[FEW_ROWS]
    return lowered


def is_one_score(X: Any, scores: Scores) -> bool:
    """Whether the features are a single number, with which the probability rises or falls."""
    if X.shape[1:] != (1,) or issparse(X) or len(scores.probabilities) > 2:
        return False
    pairs = pd.DataFrame({"x": np.asarray(X)[:, 0], "eta": scores.probabilities[1]})
    return abs(pairs.corr("spearman", numeric_only=True).get("x", {}).get("eta", 0)) > 0.8


def is_disordered(data: HeldOut, decisions: Indices, plain: Indices) -> bool:
    """Whether weaker cases are approved more often than stronger ones, in any group."""
    groupings = data.targets.groups.compared(data.targets.separately)
    return any(
        _disordered(data, groups, decisions == 1, decisions != plain) for groups in groupings
    )


def levels_down(
    data: HeldOut, program: Program, decisions: Indices, plain: Indices, partial: bool
) -> bool:
    """Whether a gap in selection rates narrows only because every group loses.

    A `partial` correction misses its bound anyway, so it must cost the groups behind nothing.
    """
    before, after = (decided == data.targets.favourable for decided in (plain, decisions))
    selection = (b for b in program.blocks if b.cells is not None and b.cells.labels is None)
    kept = 1.0 if partial else MIN_KEPT
    return any(_levels_down(data, block, before, after, kept) for block in selection)


def _disordered(data: HeldOut, groups: Groups, approved: Mask, changed: Mask) -> bool:
    """Whether, in some group, the share approved falls from one band of probability to a higher."""
    eta = data.scores.probabilities[1]
    low, high = eta[changed].min(), eta[changed].max()
    # Outside that range the decisions are the plain ones, which are in order.
    rows = np.flatnonzero((eta >= low) & (eta <= high) & groups.counted)
    bands = ((eta[rows] - low) / (high - low + 1e-9) * BANDS).astype(np.intp)
    cells = Groups(groups.codes[rows] * BANDS + bands, ("",) * (groups.count * BANDS))
    measured = data.targets.rates(approved, cells, rows)
    rates, sizes = (values.reshape(-1, BANDS) for values in (measured.rates, measured.sizes))

    lower, higher = np.triu_indices(BANDS, 1)
    hits = np.nan_to_num(rates) * sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = (hits[:, lower] + hits[:, higher]) / (sizes[:, lower] + sizes[:, higher])
        error = np.sqrt(pooled * (1 - pooled) * (1 / sizes[:, lower] + 1 / sizes[:, higher]))
    fall = rates[:, lower] - rates[:, higher]
    return bool((fall > -ndtri(LEVEL / fall.size) * error + 1e-9).any())


def _levels_down(data: HeldOut, block: RateBlock, before: Mask, after: Mask, kept: float) -> bool:
    """Whether the groups behind lose approvals, and with them their ratio or all but `kept`."""
    true = [block.members.totals(block.row_shares * decided) for decided in (before, after)]
    # The group model's view of the same rates is free of the luck of a few rows.
    expected = [
        block.loadings @ (block.estimates @ (data.targets.shares * d)) for d in (before, after)
    ]
    # Pooling the groups on each side keeps a tiny one from deciding.
    lead = block.sizes * (true[0] - np.average(true[0], weights=block.sizes))
    sides = np.array([(-lead).clip(0), lead.clip(0)])
    for old, new in (true, expected):
        (behind, ahead), (behind_now, ahead_now) = sides @ old, sides @ new
        no_better = behind_now * ahead <= behind * ahead_now and ahead_now < ahead
        if no_better or behind_now < kept * behind:
            return True
    return False
