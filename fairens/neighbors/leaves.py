"""Laying cases out for the search: duplicates merged, near ones together in boxed leaves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairens.fairness.groups import Floats, Indices
from fairens.neighbors.compiled import compiled
from fairens.neighbors.simd import LANES

Singles = NDArray[np.float32]


class Leaves(NamedTuple):
    points: Floats  # the distinct cases, leaf by leaf
    first_copy: Indices  # [point]: the earliest case with these values
    next_copy: Indices  # [case]: the next one with the same values, or −1
    rough: Singles  # [leaf, column, lane]: the points in single precision
    lows: Singles  # [block, column, lane]: each leaf's box, LANES leaves to a block
    highs: Singles


def build_leaves(cases: Floats, rough: Singles) -> Leaves:
    distinct, next_copy, _ = link_copies(cases)
    first_copy = distinct[spatial_order(rough[distinct], LANES)]
    leaves = _in_lanes(rough[first_copy])
    lows, highs = np.fmin.reduce(leaves, axis=2), np.fmax.reduce(leaves, axis=2)
    return Leaves(
        cases[first_copy], first_copy, next_copy, leaves, _in_lanes(lows), _in_lanes(highs)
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


def spatial_order(rows: Singles, run: int) -> Indices:
    """The order of a k-d tree's leaves, each holding `run` rows."""
    order = np.arange(len(rows))
    pending = [(0, len(rows))]
    while pending:
        start, stop = pending.pop()
        if stop - start > run:
            part = order[start:stop]
            half = (len(part) + run) // (2 * run) * run
            part[:] = part[_widest_column(rows, part).argpartition(half)]
            pending += [(start, start + half), (start + half, stop)]
    return order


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
