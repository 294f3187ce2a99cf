"""Seeded splits. Split i depends on the seed and i alone."""

from typing import NamedTuple

import numpy as np

from fairens.groups import Indices


class Split(NamedTuple):
    """Row numbers, in shuffled order: that order breaks ties between neighbours."""

    train: Indices
    validation: Indices
    test: Indices


def draw_split(
    strata: Indices, seed: int, index: int, *, test: float, validation: float = 0.0
) -> Split:
    """Give each part its share of every stratum; one stratum makes a plain random split."""
    random = np.random.default_rng([seed, index])
    shuffled = random.permutation(len(strata))
    _, strata, sizes = np.unique(strata[shuffled], return_inverse=True, return_counts=True)

    # Spread each stratum's rows evenly over [0, 1), so any stretch of it is a fair sample.
    # Unlike scikit-learn's stratified split, this accepts a stratum of one row.
    rank = np.argsort(np.argsort(strata, kind="stable")) - (np.cumsum(sizes) - sizes)[strata]
    position = (rank + random.random(len(sizes))[strata]) / sizes[strata]

    cuts = np.cumsum(part_sizes(len(strata), test, validation)[:2])
    return Split(*(shuffled[np.sort(part)] for part in np.split(np.argsort(position), cuts)))


def part_sizes(rows: int, test: float, validation: float) -> tuple[int, int, int]:
    tested, validated = round(rows * test), round(rows * validation)
    return rows - tested - validated, validated, tested
