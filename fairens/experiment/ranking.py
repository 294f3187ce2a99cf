"""Methods' ranks across datasets, and whether they differ by more than chance."""

from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.stats import studentized_range

from fairens.fairness.statistics import LEVEL

SHUFFLES = 20_000


class Ranking(NamedTuple):
    ranks: pd.DataFrame  # methods by datasets; 1 is best, and equals share their places
    mean_ranks: pd.Series
    p_value: float  # Friedman's test that no method tends to rank above another
    critical_difference: float  # Nemenyi's: two mean ranks differ if they lie further apart


def rank(figures: pd.DataFrame, *, lower_is_better: bool = False, test: bool = True) -> Ranking:
    """Rank a table of methods by datasets. A method that has no figure comes last."""
    ranks = figures.round(6).rank(ascending=lower_is_better, na_option="bottom")
    methods, datasets = ranks.shape
    if not test or methods < 2 or datasets < 2:
        return Ranking(ranks, ranks.mean(axis=1), np.nan, np.nan)
    quantile = studentized_range.ppf(1 - LEVEL, methods, np.inf)
    critical = quantile * np.sqrt(methods * (methods + 1) / (12 * datasets))
    return Ranking(ranks, ranks.mean(axis=1), _friedman(ranks.to_numpy()), critical)


def _friedman(ranks: np.ndarray) -> float:
    """By shuffling each dataset's ranks: the chi-squared formula is poor for a few datasets."""
    random, observed = np.random.default_rng(0), (ranks.sum(axis=1) ** 2).sum()
    ranks, as_large = np.sort(ranks, axis=0), 0  # so that the methods' order changes nothing
    for _ in range(SHUFFLES // 500):
        sums = random.permuted(np.tile(ranks, (500, 1, 1)), axis=1).sum(axis=2)
        as_large += ((sums**2).sum(axis=1) >= observed).sum()
    return (1 + as_large) / (1 + SHUFFLES)
