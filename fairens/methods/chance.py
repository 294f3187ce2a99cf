"""When a gap is not worth closing.

Where the features say little about the group, a gap that chance made can be closed only by
following noise, at a great cost in accuracy. So the part of a gap that chance could explain is
closed only while that is cheap.
"""

import numpy as np

from fairens.groups import Floats, Indices

# The λ at which one more point of gap costs a quarter of a point of accuracy. Per-group
# thresholds never need more.
HIGHEST_PRICE = 0.5


def chance_gap(rates: Floats, sizes: Indices) -> float:
    """Two standard errors of the gap between two groups, were their true rates equal."""
    rate = np.average(rates, weights=sizes)
    return float(2 * np.sqrt(rate * (1 - rate) * (1 / sizes).sum()))
