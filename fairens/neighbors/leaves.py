"""Laying cases out for the search: duplicates merged, near ones together in boxed leaves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.neighbors.compiled import LANES, compiled

Singles = NDArray[np.float32]


class Leaves(NamedTuple):
    points: Floats  # the distinct cases, leaf by leaf
    first_copy: Indices  # [point]: the earliest case with these values
    next_copy: Indices  # [case]: the next one with the same values, or −1
    rough: Singles  # [leaf, column, lane]: the points in single precision
    lows: Singles  # [block, column, lane]: each leaf's box, LANES leaves to a block
    highs: Singles
    indicators: Mask  # [column]
    origins: Singles  # [leaf, lane]: each point's squared distance from zero, over the indicators
    box_origins: Singles  # [block, lane]: the same for each box


def build_leaves(cases: Floats, rough: Singles, indicators: Mask) -> Leaves:
    distinct, next_copy, _ = link_copies(cases)
    first_copy = distinct[spatial_order(rough.take(distinct, axis=0), LANES)]
    leaves = _in_lanes(rough.take(first_copy, axis=0))
    lows, highs = (_in_lanes(extreme.reduce(leaves, axis=2)) for extreme in (np.fmin, np.fmax))
    origins, box_origins = (
        np.square(nearest.compress(indicators, axis=1), dtype=float).sum(1).astype(np.float32)
        for nearest in (leaves, np.clip(0, lows, highs))
    )
    points = cases.take(first_copy, axis=0)
    return Leaves(
        points, first_copy, next_copy, leaves, lows, highs, indicators, origins, box_origins
    )


def _in_lanes(rows: Singles) -> Singles:
    """Regroup as [block, column, lane]. Spare lanes hold NaN, which is within no limit."""
    padded = np.full((len(rows) + -len(rows) % LANES, rows.shape[1]), np.nan, np.float32)
    padded[: len(rows)] = rows
    blocks = padded.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1)
    # Start on a 64-byte cache line, or each wide load would straddle two.
    spare = np.empty(blocks.size + 16, np.float32)
    aligned = spare[-spare.ctypes.data % 64 // 4 :][: blocks.size].reshape(blocks.shape)
    aligned[:] = blocks
    return aligned


@compiled()
def link_copies(rows: Floats) -> tuple[Indices, Indices, Indices]:
    """Return the distinct rows, each row's next copy, and each row's place among the distinct."""
    bits = rows.view(np.uint64)
    size, width = rows.shape
    slots = 2 ** int(np.log2(size + 1) + 2)
    latest = np.full(slots, -1)  # a hash table of the latest row with each set of values
    distinct, next_copy, place = np.empty(size, np.intp), np.full(size, -1), np.empty(size, np.intp)
    count = 0
    for row in range(size):
        key = np.uint64(0)
        for column in range(width):
            key = (key ^ bits[row, column]) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(32)
        slot = np.intp(key) & (slots - 1)
        while latest[slot] >= 0 and not _same(bits[latest[slot]], bits[row]):
            slot = (slot + 1) & (slots - 1)
        if latest[slot] < 0:
            distinct[count], place[row] = row, count
            count += 1
        else:
            next_copy[latest[slot]], place[row] = row, place[latest[slot]]
        latest[slot] = row
    return distinct[:count], next_copy, place


@compiled()
def _same(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> bool:
    column = 0
    while column < len(one) and one[column] == other[column]:
        column += 1
    return column == len(one)


@compiled()
def spatial_order(rows: Singles, run: int) -> Indices:
    """The order of a k-d tree's leaves, each holding `run` rows."""
    order = np.arange(len(rows))
    pending = [(0, len(rows))]
    while pending:
        start, stop = pending.pop()
        if stop - start > run:
            part = order[start:stop]
            half = (len(part) + run) // (2 * run) * run
            _partition(_widest_column(rows, part), part, half)
            pending.append((start, start + half))
            pending.append((start + half, stop))
    return order


@compiled()
def _partition(values: Singles, items: Indices, rank: int) -> None:
    """Move the items with the `rank` least values to the front, by quickselect.

    numba's own `argpartition` is several times slower, and takes seconds to compile.
    """
    start, stop = 0, len(values)
    while start < rank < stop:
        # A scattered place, since the middle of a sorted or mirrored column can be a bad pivot.
        pivot = values[start + (7919 * start + 104729 * stop) % 1000003 % (stop - start)]
        below = _move_to_front(values, items, start, stop, pivot, False)
        if rank <= below:
            stop = below
        else:  # setting aside all that equal the pivot keeps a column of ties quick
            start = _move_to_front(values, items, below, stop, pivot, True)


@compiled()
def _move_to_front(
    values: Singles, items: Indices, start: int, stop: int, pivot: float, ties: bool
) -> int:
    """Those under the pivot, and any `ties`, with no branch to mispredict. Return their end."""
    end = start
    for place in range(start, stop):
        value, item = values[place], items[place]
        values[place], items[place] = values[end], items[end]
        values[end], items[end] = value, item
        end += (value < pivot) | (ties & (value == pivot))
    return end


@compiled()
def _widest_column(rows: Singles, part: Indices) -> Singles:
    """The values of the column that varies most over a sample of these rows."""
    width = rows.shape[1]
    total, squares = np.zeros(width), np.zeros(width)
    sample = part[:: 1 + len(part) // 64]
    for row in sample:
        for column in range(width):
            step = rows[row, column] - rows[part[0], column]
            total[column] += step
            squares[column] += step * step
    widest, most = 0, 0.0
    for column in range(width):
        spread = squares[column] - total[column] * total[column] / len(sample)
        if spread > most:
            widest, most = column, spread
    values = np.empty(len(part), np.float32)
    for place, row in enumerate(part):
        values[place] = rows[row, widest]
    return values
