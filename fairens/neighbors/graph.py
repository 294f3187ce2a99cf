"""Neighbours as a sparse matrix, for sums over neighbourhoods."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from fairens.fairness.groups import Indices


def neighbor_graph(
    neighbors: Indices, weights: ArrayLike = 1.0, cases: int | None = None
) -> csr_array:
    """Row i has the weights at the columns of i's neighbours. Square, unless `cases` is given."""
    rows, k = neighbors.shape
    entries = np.broadcast_to(weights, neighbors.shape).ravel()
    return csr_array((entries, neighbors.ravel(), np.arange(rows + 1) * k), (rows, cases or rows))
