"""The search itself. Single precision proposes candidates; double precision decides."""

import numpy as np
from numba import njit

from fairens.groups import Floats, Indices
from fairens.neighbors.leaves import Leaves, Singles
from fairens.neighbors.simd import LANES, box_distances, lanes_within, lowest_bit

BATCH = 32  # nearby queries that visit a leaf together, while it is in the processor's cache
ROUNDING = float(np.finfo(np.float32).eps)


def nearest(leaves: Leaves, queries: Floats, rough: Singles, scale: float, k: int) -> Indices:
    """The k nearest cases of up to `BATCH` queries. `rough` is them as the leaves hold points."""
    bounds, closest = _leaf_bounds(leaves.lows, leaves.highs, rough)
    visits = np.argsort(closest[: len(leaves.rough)])
    return _scan(*leaves[:4], visits, bounds, queries, rough, scale, k)


@njit(cache=True, nogil=True)
def _leaf_bounds(lows: Singles, highs: Singles, rough: Singles) -> tuple[Singles, Singles]:
    """Each query's distance to each leaf's box, and their sum over the queries."""
    bounds = np.empty((len(rough), len(lows) * LANES), np.float32)
    summed = np.zeros(len(lows) * LANES, np.float32)
    for block in range(len(lows)):
        for query in range(len(rough)):
            box_distances(lows[block], highs[block], rough[query], bounds[query, block * LANES :])
    for query in range(len(rough)):
        for leaf in range(len(summed)):
            summed[leaf] += bounds[query, leaf]
    return bounds, summed


@njit(cache=True, nogil=True)
def _scan(
    points: Floats,
    first_copy: Indices,
    next_copy: Indices,
    leaves: Singles,
    visits: Indices,
    bounds: Singles,
    queries: Floats,
    rough: Singles,
    scale: float,
    k: int,
) -> Indices:
    count, width = queries.shape
    distances = np.full((count, k), np.inf)
    cases = np.full((count, k), len(next_copy))
    limits = np.full(count, np.inf, np.float32)

    # How far rounding can move a distance: a share of itself, and a share of the query's length.
    stretch = scale * (1 + (width + 8) * ROUNDING)
    slack = np.zeros(count)
    for query in range(count):
        for column in range(width):
            slack[query] += np.float64(rough[query, column]) ** 2
        slack[query] = 4 * ROUNDING * np.sqrt(slack[query]) + 1e-17

    for leaf in visits:
        wanting = np.uint64(0)
        for query in range(count):
            wanting |= np.uint64(not bounds[query, leaf] > limits[query]) << np.uint64(query)
        while wanting:
            query = lowest_bit(wanting)
            wanting &= wanting - np.uint64(1)
            lanes = lanes_within(leaves[leaf], rough[query], limits[query])
            if not lanes:
                continue
            while lanes:
                point = leaf * LANES + lowest_bit(lanes)
                lanes &= lanes - np.uint64(1)
                distance = 0.0
                for column in range(width):
                    distance += (points[point, column] - queries[query, column]) ** 2
                case = first_copy[point]
                while case >= 0 and (distance, case) < (distances[query, -1], cases[query, -1]):
                    rank = k - 1
                    while rank and (distance, case) < (
                        distances[query, rank - 1],
                        cases[query, rank - 1],
                    ):
                        distances[query, rank] = distances[query, rank - 1]
                        cases[query, rank] = cases[query, rank - 1]
                        rank -= 1
                    distances[query, rank], cases[query, rank] = distance, case
                    case = next_copy[case]
            limits[query] = (np.sqrt(distances[query, -1]) * stretch + slack[query]) ** 2
    return cases
