"""Which columns account for the gap between two groups, and how much of it none does.

This is a Kitagawa-Oaxaca-Blinder decomposition with boosted trees, split by Shapley values. A row
of one group is turned into a row of the other, one column at a time, and each column is credited
with the change that it makes to the predicted outcome.
"""

import numpy as np
import pandas as pd

from fairens.auditing.feature_models import (
    MIN_ROWS,
    BoostedTrees,
    as_matrix,
    draw,
    encoded,
    folds,
    headcount,
    survey_weights,
    written_out,
)
from fairens.fairness.confusion import divide
from fairens.fairness.groups import Floats, Mask
from fairens.fairness.rates import Sample

MAX_ROWS_OF_A_GROUP = 25_000
PAIRS_IN_A_FOLD = 3_000
MAX_STEPS = 30  # columns that are changed one at a time: each costs a prediction


def find_drivers(
    sample: Sample, own: Mask, other: Mask, features: pd.DataFrame
) -> dict[str, float] | None:
    """Each column's part of the mean outcome in `other` less that in `own`, largest first.

    None if either side has too few people.
    """
    if min(headcount(sample, side) for side in (own, other)) < MIN_ROWS:
        return None
    random = np.random.default_rng(0)
    drawn = [written_out(sample, side, MAX_ROWS_OF_A_GROUP, random) for side in (own, other)]
    rows, in_other = np.concatenate(drawn), np.repeat([False, True], [len(x) for x in drawn])
    outcomes, weights = sample.outcomes[rows], survey_weights(sample, rows)
    columns, many_valued = as_matrix(features.iloc[rows])

    found = []
    for train, test in folds(sample, rows):
        sides = [np.flatnonzero(test & (in_other == side)) for side in (False, True)]
        if all(map(len, sides)):
            # The trees see the group. Without it, a column that merely reveals the group would be
            # credited with whatever the outcomes owe to the group itself.
            X = encoded(columns, many_valued, outcomes[:, None], sample, rows, train)
            X = np.column_stack([in_other, X])
            trees = BoostedTrees(X[train], outcomes[train], weights[train])
            start, end = (X[draw(each, weights[each], PAIRS_IN_A_FOLD, random)] for each in sides)
            found.append(_credits(trees, start, end, random))
    if not found:
        return None
    parts = zip(map(str, features.columns), np.mean(found, axis=0).tolist(), strict=True)
    return dict(sorted(parts, key=lambda part: -part[1]))


def _credits(
    trees: BoostedTrees, start: Floats, end: Floats, random: np.random.Generator
) -> Floats:
    """Each column's mean credit, over a random order of the columns for each pair of rows.

    The columns that gain the trees least change as one block, and share its credit by their gains.
    """
    gains = trees.gains()[1:]
    blocks = np.argsort(np.argsort(-gains)).clip(max=MAX_STEPS)
    block_gains = np.bincount(blocks, gains)
    orders = random.permuted(np.tile(np.arange(len(block_gains)), (len(start), 1)), axis=1)
    start[:, 0] = np.arange(len(start)) % 2  # half are judged as members of each group throughout
    credits, before = np.zeros(len(block_gains)), trees.expected(start)
    for changed in orders.T:
        np.copyto(start[:, 1:], end[:, 1:], where=blocks == changed[:, None])
        after = trees.expected(start)
        credits += np.bincount(changed, after - before, len(credits))
        before = after
    return np.nan_to_num(divide(credits, block_gains))[blocks] * gains / len(start)
