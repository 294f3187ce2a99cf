"""The search itself. Single precision proposes candidates; double precision decides."""

from typing import Any

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.neighbors.compiled import LANES, box_distances, compiled, lanes_within, lowest_bit
from fairens.neighbors.leaves import Leaves, Singles

BATCH = 64  # nearby queries that visit a leaf together, while it is in the processor's cache
ROUNDING = float(np.finfo(np.float32).eps)


def nearest(leaves: Leaves, queries: Floats, rough: Singles, k: int) -> Indices:
    """The k nearest cases of up to `BATCH` queries. `rough` is them as the leaves hold points."""
    bounds, summed = _leaf_bounds(leaves.lows, leaves.highs, rough)
    visits = np.argsort(summed[: len(leaves.rough)])
    exact = leaves.points, leaves.first_copy, leaves.next_copy
    return _scan(leaves.rough, exact, visits, bounds, queries, rough, k)


@compiled()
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


@compiled()
def _scan(
    leaves: Singles,
    exact: tuple[Floats, Indices, Indices],
    visits: Indices,
    bounds: Singles,
    queries: Floats,
    rough: Singles,
    k: int,
) -> Indices:
    count, width = rough.shape
    smallest = np.full((count, k), np.inf, np.float32)  # each query's k best rough distances
    limits = np.full(count, np.inf, np.float32)  # beyond which no point can be among its k
    room = 8 * k + 2 * LANES
    waiting = np.zeros(count, np.intp)  # candidates not yet measured exactly
    points, roughly = np.empty((count, room), np.intp), np.empty((count, room), np.float32)
    distances, cases = np.full((count, k), np.inf), np.full((count, k), len(exact[2]))
    lanes = np.empty(LANES, np.float32)

    # Rounding moves a distance by a share of itself and a share of the query's length. Both the
    # k-th distance and a candidate's may be off, and these allow for more than twice that.
    stretch, slack = 1 + 2 * (width + 8) * ROUNDING, np.zeros(count)
    for query in range(count):
        for column in range(width):
            slack[query] += np.float64(rough[query, column]) ** 2
        slack[query] = 8 * ROUNDING * np.sqrt(slack[query]) + 1e-17

    for leaf in visits:
        wanting = np.uint64(0)
        for query in range(count):
            wanting |= np.uint64(not bounds[query, leaf] > limits[query]) << np.uint64(query)
        while wanting:
            query = lowest_bit(wanting)
            wanting &= wanting - np.uint64(1)
            near = lanes_within(leaves[leaf], rough[query], limits[query], lanes)
            if not near:
                continue
            while near:
                lane = lowest_bit(near)
                near &= near - np.uint64(1)
                distance, place = lanes[lane], waiting[query]
                points[query, place], roughly[query, place] = leaf * LANES + lane, distance
                waiting[query] += 1
                _insert(smallest[query], distance)
            limits[query] = (np.sqrt(smallest[query, -1]) * stretch + slack[query]) ** 2
            if waiting[query] > room - LANES:
                listed = points[query, : waiting[query]], roughly[query]
                _decide(
                    exact, queries[query], listed, limits[query], distances[query], cases[query]
                )
                waiting[query] = 0

    for query in range(count):
        listed = points[query, : waiting[query]], roughly[query]
        _decide(exact, queries[query], listed, limits[query], distances[query], cases[query])
    return cases


@compiled(fastmath={"nnan", "nsz"})
def _insert(ascending: Singles, value: Any) -> None:
    """Put a value in its place and drop the greatest, with no branch to mispredict."""
    before = np.float32(0)
    for rank in range(len(ascending)):
        held = ascending[rank]
        ascending[rank] = min(held, max(before, value))
        before = held


@compiled()
def _decide(
    exact: tuple[Floats, Indices, Indices],
    query: Floats,
    candidates: tuple[Indices, Singles],
    limit: float,
    distances: Floats,
    cases: Indices,
) -> None:
    """Merge the candidates still within the limit into a query's sorted distances and cases."""
    (values, first_copy, next_copy), (points, roughly) = exact, candidates
    kept = 0
    for place, point in enumerate(points):
        points[kept] = point
        kept += roughly[place] <= limit
    for point in points[:kept]:
        distance = 0.0
        for column in range(len(query)):
            distance += (values[point, column] - query[column]) ** 2
        case = first_copy[point]
        while case >= 0 and (distance, case) < (distances[-1], cases[-1]):
            rank = len(cases) - 1
            while rank and (distance, case) < (distances[rank - 1], cases[rank - 1]):
                distances[rank], cases[rank] = distances[rank - 1], cases[rank - 1]
                rank -= 1
            distances[rank], cases[rank] = distance, case
            case = next_copy[case]
