"""Which columns account for the gap between two groups, and how much of it none does.

This is a Kitagawa-Oaxaca-Blinder decomposition with boosted trees, split by Shapley values. A row
of one group is turned into a row of the other, one column at a time, and each column is credited
with the change that it makes to the predicted decision.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairens.auditing.comparison import Case, Comparison
from fairens.auditing.feature_models import (
    MIN_ROWS,
    BoostedGuess,
    as_matrix,
    draw,
    folds,
    survey_weights,
    written_out,
)
from fairens.fairness.groups import Floats
from fairens.fairness.rates import Sample

MAX_ROWS_OF_A_GROUP = 25_000
PAIRS_IN_A_FOLD = 3_000


@dataclass(frozen=True, eq=False)
class Drivers:
    """`parts` are in units of rate, largest first. With `remainder` they add up to the gap."""

    case: Case
    parts: dict[str, float]

    @property
    def remainder(self) -> float:
        return self.case.pair.gap - sum(self.parts.values())


def find_drivers(comparison: Comparison, sample: Sample, features: pd.DataFrame) -> Drivers | None:
    """For the pair with the strongest evidence, or else the widest, if its groups are large."""
    judged, random = comparison.limits[0], np.random.default_rng(0)
    cells = judged.constraint.cells(np.asarray(sample.labels))
    sizes = dict(zip(cells.names, comparison.people.totals[0], strict=True))
    for pair in filter(None, (judged.strongest, judged.widest)):
        if min(sizes.get(name, 0) for name in (pair.group, pair.other)) >= MIN_ROWS:
            break
    else:
        return None

    members = [cells.codes == cells.names.index(name) for name in (pair.group, pair.other)]
    rows = np.concatenate([written_out(sample, m, MAX_ROWS_OF_A_GROUP, random) for m in members])
    ahead, weights = members[1][rows], survey_weights(sample, rows)
    wanted = sample.decisions[rows] == judged.constraint.favourable
    X, categorical = as_matrix(features.iloc[rows])
    # The trees see the group. Without it, a column that merely reveals the group would be
    # credited with whatever the decisions owe to the group itself.
    X = np.column_stack([ahead, X])

    found = []
    for train, test in folds(sample, rows):
        sides = [np.flatnonzero(test & (ahead == side)) for side in (False, True)]
        if all(map(len, sides)):
            trees = BoostedGuess(X[train], wanted[train], weights[train], [False, *categorical], 2)
            own, other = (X[draw(each, weights[each], PAIRS_IN_A_FOLD, random)] for each in sides)
            found.append(_credits(trees, own, other, random))
    if not found:
        return None
    parts = zip(map(str, features.columns), np.mean(found, axis=0).tolist(), strict=True)
    return Drivers(Case(judged, pair), dict(sorted(parts, key=lambda part: -part[1])))


def _credits(
    trees: BoostedGuess, own: Floats, other: Floats, random: np.random.Generator
) -> Floats:
    """Each column's mean credit, over a random order of the columns for each pair of rows."""
    pairs, width = np.arange(len(own)), own.shape[1]
    orders = random.permuted(np.tile(np.arange(1, width), (len(own), 1)), axis=1)
    own[:, 0] = pairs % 2  # half are judged as members of each group, from start to end
    credits, before = np.zeros(width), trees.probabilities(own)[:, 1]
    for columns in orders.T:
        own[pairs, columns] = other[pairs, columns]
        after = trees.probabilities(own)[:, 1]
        credits += np.bincount(columns, after - before, width)
        before = after
    return credits[1:] / len(own)
