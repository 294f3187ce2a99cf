"""Intervals and tests for rates, which stay valid in tiny groups and at rates near 0 or 1."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, gammaln, ndtr, ndtri, stdtrit

from fairens.fairness.confusion import divide
from fairens.fairness.groups import Floats
from fairens.fairness.statistics import LEVEL

# With this many expected in every cell, the corrected normal test agrees with the exact one.
MIN_EXPECTED_FOR_NORMAL = 100
MAX_TERMS_AT_ONCE = 2_000_000


def rate_interval(rates: Floats, sizes: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval. A size may be an effective one, and so not whole."""
    hits, misses = rates * sizes, (1 - rates) * sizes
    low = np.where(hits == 0, 0.0, betaincinv(hits, misses + 1, level / 2))
    high = np.where(misses == 0, 1.0, betaincinv(hits + 1, misses, 1 - level / 2))
    return low, high


def auc_interval(area: Any, positives: Any, negatives: Any, level: float = LEVEL) -> Any:
    """The exact interval for a rate among as many people as have the rarer label.

    An AUC varies no more than such a rate, however the scores are spread. Narrower intervals that
    assume a shape cover too seldom where one label's scores spread more than the other's.
    """
    return rate_interval(area, np.minimum(positives, negatives), level)


def effective_sizes(rates: Floats, kish: Floats, variances: Floats, degrees: Floats) -> Floats:
    """Korn and Graubard's: how many independent people would give each rate its variance.

    A variance that rests on a few people may be small by luck. So a size above Kish's, which
    ignores the outcome, is discounted as Student's t discounts those `degrees` of freedom.
    """
    sizes = divide(rates * (1 - rates), variances)
    discount = (ndtri(1 - LEVEL / 2) / stdtrit(degrees, 1 - LEVEL / 2)) ** 2
    return np.where(sizes > 0, np.fmin(sizes, np.fmax(kish, sizes * discount)), kish)


def p_values(rates: Floats, sizes: Floats) -> Floats:
    """[group, group]: the two-sided p-value for equal rates. NaN where either is undefined."""
    defined = np.flatnonzero(np.isfinite(rates))
    whole = sizes[defined].round().clip(1)
    # Many small groups share the same counts, and each distinct pair is tested once.
    kinds, kind_of = np.unique(
        np.column_stack([(rates[defined] * whole).round(), whole]), axis=0, return_inverse=True
    )
    first, second = np.triu_indices(len(kinds), 1)
    tested = np.ones((len(kinds), len(kinds)))
    tested[first, second] = tested[second, first] = _test(*kinds[first].T, *kinds[second].T)
    result = np.full((len(rates), len(rates)), np.nan)
    result[np.ix_(defined, defined)] = tested[np.ix_(kind_of.ravel(), kind_of.ravel())]
    return result


def _test(hits: Floats, size: Floats, other_hits: Floats, other_size: Floats) -> Floats:
    """Fisher's exact test where counts are small, and else chi-square with Yates's correction."""
    total, all_hits = size + other_size, hits + other_hits
    # Turn each table so that its first cell is the one with the fewest expected.
    cell, row = np.where(size <= other_size, hits, other_hits), np.minimum(size, other_size)
    cell, column = np.where(2 * all_hits <= total, [cell, all_hits], [row - cell, total - all_hits])
    expected = row * column / total

    variance = expected * (1 - row / total) * (1 - column / total)
    p = 2 * ndtr(-(abs(cell - expected) - 0.5).clip(0) / np.sqrt(variance.clip(1e-12)))
    small = np.flatnonzero(expected < MIN_EXPECTED_FOR_NORMAL)
    # Counts further than this above the expected one are too unlikely to add anything.
    reach = int(min(np.minimum(row, column)[small].max(initial=0), 10 * MIN_EXPECTED_FOR_NORMAL))
    for part in np.array_split(small, 1 + len(small) * reach // MAX_TERMS_AT_ONCE):
        margins = row[part, None], column[part, None], total[part, None]
        observed = _hypergeometric(cell[part, None], *margins)
        terms = _hypergeometric(np.arange(reach + 1), *margins)
        p[part] = terms.sum(axis=1, where=terms <= observed * (1 + 1e-7))
    return p.clip(max=1)


def _hypergeometric(cell: Any, row: Floats, column: Floats, total: Floats) -> Floats:
    def log_choose(n: Floats, k: Any) -> Floats:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    ways = log_choose(column, cell) + log_choose(total - column, row - cell)
    return np.exp(ways - log_choose(total, row))
