"""Seeded splits. Split i depends on the seed and i alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairens.datasets.dataset import Dataset
from fairens.fairness.folds import line_up
from fairens.fairness.groups import Indices


class Split(NamedTuple):
    """Row numbers, in shuffled order: that order breaks ties between neighbours."""

    train: Indices
    validation: Indices
    test: Indices


@dataclass(frozen=True)
class SplitSettings:
    """How rows are split and encoded.

    With `folds`, every run of that many splits tests each row once. A dataset's `held_out` rows
    are the test rows of every split. Either one overrides `test`.
    """

    seed: int = 0
    test: float = 0.2
    validation: float = 0.0
    stratify: bool = True
    onehot: bool = True
    standardise: bool = True
    folds: int | None = None

    def split(self, dataset: Dataset, index: int) -> Split:
        cells = 2 * dataset.all_groups.codes + dataset.positive
        strata = pd.factorize(cells)[0] if self.stratify else np.zeros_like(cells)
        ids = np.arange(len(cells)) if dataset.ids is None else np.asarray(dataset.ids)
        ids = pd.factorize(ids, use_na_sentinel=False)[0]
        if dataset.held_out is not None:
            tested = np.flatnonzero(dataset.held_out)
            rest = np.flatnonzero(~np.isin(ids, ids[tested]))
            own = draw_split(strata[rest], self.seed, index, ids[rest], 0.0, self.validation)
            return Split(rest[own.train], rest[own.validation], tested)
        if self.folds:
            return draw_fold(strata, self.seed, index, ids, self.folds, self.validation)
        return draw_split(strata, self.seed, index, ids, self.test, self.validation)


def draw_split(
    strata: Indices, seed: int, index: int, ids: Indices, test: float, validation: float
) -> Split:
    """Give each part its share of every stratum; one stratum makes a plain random split."""
    rows = len(strata)
    shuffled, positions = line_up(strata, ids, np.random.default_rng([seed, index]))
    return _cut(shuffled, positions, round(rows * validation), round(rows * test))


def draw_fold(
    strata: Indices, seed: int, index: int, ids: Indices, folds: int, validation: float
) -> Split:
    """One fold of a cross-validation, which is shuffled afresh after every `folds` splits."""
    rows, (repeat, fold) = len(strata), divmod(index, folds)
    shuffled, positions = line_up(strata, ids, np.random.default_rng([seed, repeat]))
    start, end = rows * fold // folds, rows * (fold + 1) // folds
    return _cut(shuffled, (positions - end) % rows, round(rows * validation), end - start)


def _cut(shuffled: Indices, positions: Indices, validated: int, tested: int) -> Split:
    first_tested = len(shuffled) - tested
    part = np.searchsorted([first_tested - validated, first_tested], positions, side="right")
    return Split(*(shuffled[part == number] for number in range(3)))
