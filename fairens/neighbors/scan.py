"""The search itself. Single precision proposes candidates; double precision decides."""

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.neighbors.compiled import (
    LANES,
    RUN,
    box_distances,
    compiled,
    insert,
    lanes_within,
    lowest_bit,
)
from fairens.neighbors.leaves import Leaves, Singles

BATCH = 64  # nearby queries that visit a leaf together, while it is in the processor's cache
ROUNDING = float(np.finfo(np.float32).eps)
SUMMED, LEAST = -2, -1  # the last two rows of a batch's bounds

Exact = tuple[Floats, Indices, Indices]  # points, first copies, next copies


def nearest(leaves: Leaves, queries: Floats, rough: Singles, radii: Floats, k: int) -> Indices:
    """The k nearest cases of up to `BATCH` queries.

    `rough` is them as the leaves hold points. On that scale each has k cases within its radius.
    """
    boxes, indicators = (leaves.lows, leaves.highs, leaves.box_origins), leaves.indicators
    bounds = _leaf_bounds(*boxes, rough, indicators)
    visits = bounds[SUMMED, : len(leaves.rough)].argsort()
    exact = leaves.points, leaves.first_copy, leaves.next_copy
    return _scan(
        leaves.rough, leaves.origins, indicators, exact, visits, bounds, queries, rough, radii, k
    )


@compiled()
def furthest(cases: Floats, queries: Floats, chosen: Indices) -> Floats:
    """Each query's distance to the furthest of its chosen cases."""
    squares = np.zeros(len(queries))
    for query in range(len(queries)):
        for square in _measure(cases, chosen[query], queries[query]):
            squares[query] = max(squares[query], square)
    return np.sqrt(squares)


@compiled()
def _measure(values: Floats, points: Indices, query: Floats) -> Floats:
    """Exact squared distances, side by side so that no addition waits for the one before."""
    squares = np.zeros(len(points))
    for column, value in enumerate(query):
        for place, point in enumerate(points):
            squares[place] += (values[np.uintp(point), column] - value) ** 2
    return squares


@compiled()
def _columns(rough: Singles, indicators: Mask) -> tuple[Indices, Indices, int]:
    """The columns that each query reads, where its list ends, and how many at first are dense."""
    columns, ends = np.empty(rough.shape, np.intp), np.empty(len(rough), np.intp)
    dense = 0
    for column in range(len(indicators)):
        if not indicators[column]:
            columns[:, dense] = column
            dense += 1
    for query in range(len(rough)):
        end = dense
        for column in range(len(indicators)):
            if indicators[column]:
                columns[query, end] = column
                end += rough[query, column] != 0
        ends[query] = end
    return columns, ends, dense


@compiled()
def _leaf_bounds(
    lows: Singles, highs: Singles, origins: Singles, rough: Singles, indicators: Mask
) -> Singles:
    """Each query's distance to each leaf's box, then their sum and least over the queries."""
    columns, ends, dense = _columns(rough, indicators)
    bounds = np.empty((len(rough) + 2, len(lows) * LANES), np.float32)
    for block in range(len(lows)):
        for query in range(len(rough)):
            asked = rough[query], columns[query, : ends[query]], dense
            out = bounds[query, block * LANES :]
            box_distances(lows[block], highs[block], origins[block], asked, out)
    summed, least = bounds[SUMMED], bounds[LEAST]
    summed[:], least[:] = 0, np.inf
    for query in range(len(rough)):
        for leaf in range(len(summed)):
            summed[leaf] += bounds[query, leaf]
            least[leaf] = min(least[leaf], bounds[query, leaf])
    return bounds


@compiled()
def _scan(
    leaves: Singles,
    origins: Singles,
    indicators: Mask,
    exact: Exact,
    visits: Indices,
    bounds: Singles,
    queries: Floats,
    rough: Singles,
    radii: Floats,
    k: int,
) -> Indices:
    columns, ends, dense = _columns(rough, indicators)
    count, width = rough.shape
    # Each query's k best rough distances, and the limit beyond which no point can be among them.
    smallest = np.empty((count, k + -k % RUN), np.float32)
    limits = np.empty(count, np.float32)
    room = 8 * k + 2 * LANES
    waiting = np.zeros(count, np.intp)  # candidates not yet measured exactly
    points, roughly = np.empty((count, room), np.intp), np.empty((count, room), np.float32)
    distances, cases = np.full((count, k), np.inf), np.full((count, k), len(exact[2]))
    lanes = np.empty(LANES, np.float32)

    # Rounding moves a distance by a share of itself and a share of the query's length. Where
    # indicators amend the origin, it also blurs the square by a share of the query's `own` part.
    # Both the k-th distance and a candidate's may be off, and these allow for twice that.
    slack, own = np.zeros(count), np.zeros(count)
    for query in range(count):
        for place, column in enumerate(columns[query, : ends[query]]):
            square = np.float64(rough[query, column]) ** 2
            slack[query] += square
            own[query] += square if place >= dense else 0
        slack[query] = 8 * ROUNDING * np.sqrt(slack[query]) + 1e-17
    share = 4 * (width + 8) * ROUNDING

    def limit(query: int) -> float:
        blur = 2 * share * own[query]
        reach = np.sqrt(smallest[query, k - 1] + blur) * (1 + share) + slack[query]
        return reach**2 + blur

    for query in range(count):
        smallest[query] = radii[query] ** 2
        limits[query] = limit(query)

    widest = np.inf  # no limit is greater
    for leaf in visits:
        if bounds[LEAST, leaf] > widest:
            continue
        wanting, widest = np.uint64(0), 0.0
        for query in range(count):
            widest = max(widest, limits[query])
            wanting |= np.uint64(not bounds[query, leaf] > limits[query]) << np.uint64(query)
        while wanting:
            query = lowest_bit(wanting)
            wanting &= wanting - np.uint64(1)
            asked = rough[query], columns[query, : ends[query]], dense
            near = lanes_within(
                leaves[leaf], origins[leaf], asked, own[query], limits[query], lanes
            )
            if not near:
                continue
            held = waiting[query]
            while near:
                lane = lowest_bit(near)
                near &= near - np.uint64(1)
                points[query, held], roughly[query, held] = leaf * LANES + lane, lanes[lane]
                held += 1
                insert(smallest[query], lanes[lane])
            limits[query] = limit(query)
            if held > room - LANES:
                listed = points[query, :held], roughly[query]
                _decide(
                    exact, queries[query], listed, limits[query], distances[query], cases[query]
                )
                held = 0
            waiting[query] = held

    for query in range(count):
        listed = points[query, : waiting[query]], roughly[query]
        _decide(exact, queries[query], listed, limits[query], distances[query], cases[query])
    return cases


@compiled()
def _decide(
    exact: Exact,
    query: Floats,
    candidates: tuple[Indices, Singles],
    limit: float,
    distances: Floats,
    cases: Indices,
) -> None:
    """Merge the candidates still within the limit into a query's sorted distances and cases."""
    (values, first_copy, next_copy), (points, roughly) = exact, candidates
    kept, filled = 0, 0
    for place, point in enumerate(points):
        points[kept] = point
        kept += roughly[place] <= limit
    for case in cases:
        filled += case < len(next_copy)
    for place, distance in enumerate(_measure(values, points[:kept], query)):
        case = first_copy[points[place]]
        while case >= 0 and (distance, case) < (distances[-1], cases[-1]):
            rank = min(filled, len(cases) - 1)
            while rank and (distance, case) < (distances[rank - 1], cases[rank - 1]):
                distances[rank], cases[rank] = distances[rank - 1], cases[rank - 1]
                rank -= 1
            distances[rank], cases[rank] = distance, case
            case, filled = next_copy[case], filled + 1
