"""When a gap is not worth closing.

Where the features say little about the group, a gap that chance made can be closed only by
following noise, at a great cost in accuracy. So the last part of a gap, which chance could
explain, is closed only up to a certain multiplier λ. The surer the gap was to begin with, the
higher that is.
"""

import numpy as np

from fairens.fairness.groups import Floats, Indices

# The λ at which one more point of gap costs a quarter of a point of accuracy. Per-group
# thresholds never need more.
BASE_MULTIPLIER = 0.5


def chance_gap(rates: Floats, sizes: Indices) -> float:
    """Two standard errors of the gap between two groups, were their true rates equal."""
    rate = np.average(rates, weights=sizes)
    return float(2 * np.sqrt(rate * (1 - rate) * (1 / sizes).sum()))


def max_multiplier(uncorrected_rates: Floats, sizes: Indices) -> float:
    gap, chance = np.ptp(uncorrected_rates), chance_gap(uncorrected_rates, sizes)
    return BASE_MULTIPLIER * (gap / chance if gap > chance else 1)
