"""Seeded splits. Split i depends on the seed and i alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairens.datasets.dataset import Dataset
from fairens.fairness.groups import Indices


class Split(NamedTuple):
    """Row numbers, in shuffled order: that order breaks ties between neighbours."""

    train: Indices
    validation: Indices
    test: Indices


@dataclass(frozen=True)
class Protocol:
    """How rows are split and encoded, which is the same for every method of an experiment."""

    seed: int = 0
    test: float = 0.2
    validation: float = 0.0
    stratify: bool = True
    onehot: bool = True
    standardise: bool = True

    def split(self, dataset: Dataset, index: int) -> Split:
        cells = 2 * dataset.all_groups.codes + dataset.positive
        strata = pd.factorize(cells)[0] if self.stratify else np.zeros_like(cells)
        return draw_split(strata, self.seed, index, test=self.test, validation=self.validation)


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
