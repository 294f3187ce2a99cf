"""Data to time on: the papers' splits, and generated tables that no method was tuned to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fairens.experiment.job import load_study
from fairens.tables.encoding import Encoder

SIZES = (2_000, 50_000, 500_000)
WIDTHS = {"narrow": 8, "wide": 60}


class Sample(NamedTuple):
    X: Any
    y: Any
    high: Any  # True for the group with the higher positive rate
    X_test: Any
    y_test: Any
    high_test: Any


def paper_splits(name: str, count: int) -> Iterator[Sample]:
    plan = load_study(name).plans[0]
    dataset = plan.dataset
    high = dataset.all_groups.pooled(dataset.positive).codes == 1
    for index in range(count):
        train, _, test = plan.splitting.split(dataset, index)
        X = Encoder.fit(dataset.features.iloc[train], onehot=False).transform(dataset.features)
        yield Sample(
            *(column[rows] for rows in (train, test) for column in (X, dataset.positive, high))
        )


def generated(rows: int, width: int, seed: int = 2) -> Sample:
    """Columns that mix six hidden traits with noise of their own; a fifth of the rows are tests."""
    random = np.random.default_rng(seed)
    mixing = random.normal(size=(6, width))
    high = random.random(rows) < 0.6
    traits = random.normal(size=(rows, 6)) + np.outer(high, [0.8, 0, 1.5, 0, 0, 0])
    X = traits @ mixing + random.normal(size=(rows, width))
    X /= X.std(axis=0)
    y = traits[:, 0] + np.sin(2 * traits[:, 1]) + traits[:, 3] + random.normal(0, 0.5, rows) > 1
    cut = rows * 4 // 5
    return Sample(X[:cut], y[:cut], high[:cut], X[cut:], y[cut:], high[cut:])


def mostly_binary(rows: int, width: int) -> Sample:
    """The same, with all but ten columns cut into indicators that 2% to 50% of the rows have."""
    sample = generated(rows, width)
    cuts = -ndtri(np.geomspace(0.02, 0.5, width - 10))
    for X in (sample.X, sample.X_test):
        X[:, 10:] = X[:, 10:] > cuts
    return sample


def generated_table(rows: int, width: int) -> pd.DataFrame:
    """The same as a user's table, with a quarter of its columns as words."""
    sample = generated(rows * 5 // 4, width)
    table = pd.DataFrame(sample.X.round(3)).add_prefix("x")
    for name in table.columns[::4]:
        table[name] = pd.qcut(table[name], 5, ["lowest", "low", "middle", "high", "highest"])
    return table.assign(
        sex=np.where(sample.high, "m", "f"), income=np.where(sample.y, ">50K", "less")
    )
