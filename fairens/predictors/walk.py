"""The compiled loops that take rows down trees.

A block of rows goes down one tree a level at a time, with no branch that depends on a row. The
processor then overlaps the rows' steps, where a single row would stall at every split.
"""

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.neighbors.compiled import compiled

NO_CODE = 2**32 - 1
ONE = np.uint64(1)  # unsigned indexes spare numba its test for a negative one


@compiled()
def add_values(
    X: Floats,
    links: np.ndarray,
    bits: np.ndarray,
    trees: Indices,
    block: int,
    values: Floats,
    totals: Floats,
) -> None:
    """Add `values[leaf]` to `totals[row]`. `trees` are (root, usual depth, first output)."""
    cells = np.empty((min(len(X), block), 2 * X.shape[1]))
    codes = np.empty((len(cells), X.shape[1] if len(bits) else 0), np.uint32)
    places, moving = np.empty(len(cells), np.uint32), np.empty(len(cells), np.uint32)
    for start in range(0, len(X), block):
        size = _fill(cells, codes, X[start : start + block])
        for root, depth, output in trees:
            places[:size] = root
            for _ in range(depth):
                for row in range(size):
                    places[row] = _child(links[places[row]], bits, cells, codes, np.uint64(row))
            count = np.uint64(0)
            for row in range(size):
                moving[count] = row
                count += np.uint64(links[places[row]].left != places[row])
            while count:
                before, count = count, np.uint64(0)
                for at in range(before):
                    own = moving[at]
                    places[own] = place = _child(links[places[own]], bits, cells, codes, own)
                    moving[count] = own
                    count += np.uint64(links[place].left != place)
            for column in range(values.shape[1]):
                sums = totals[start : start + size, output + column]
                for row in range(size):
                    sums[row] += values[places[row], column]


@compiled()
def add_parts(
    X: Floats,
    links: np.ndarray,
    bits: np.ndarray,
    trees: Indices,
    block: int,
    expected: Floats,
    scales: Floats,
    parts: Floats,
) -> None:
    """Credit each split's feature with the change in `expected`, times `scales[row, output]`."""
    cells = np.empty((min(len(X), block), 2 * X.shape[1]))
    codes = np.empty((len(cells), X.shape[1] if len(bits) else 0), np.uint32)
    for start in range(0, len(X), block):
        size = _fill(cells, codes, X[start : start + block])
        for root, _, output in trees:
            for row in range(size):
                place, scale = np.uint64(root), scales[start + row, output]
                while links[place].left != place:
                    child = _child(links[place], bits, cells, codes, np.uint64(row))
                    change = expected[child] - expected[place]
                    parts[start + row, links[place].cell >> 1] += scale * change
                    place = child


@compiled()
def _fill(cells: Floats, codes: np.ndarray, rows: Floats) -> int:
    """Each feature as it is, so that NaN goes right; with NaN below everything; and as a code."""
    for row in range(len(rows)):
        for feature, value in enumerate(rows[row]):
            cells[row, 2 * feature] = value
            cells[row, 2 * feature + 1] = -np.inf if np.isnan(value) else value
            if codes.size:
                codes[row, feature] = value if 0 <= value < NO_CODE else NO_CODE
    return len(rows)


@compiled(inline="always")
def _child(
    link: np.record, bits: np.ndarray, cells: Floats, codes: np.ndarray, row: np.uint64
) -> np.uint64:
    goes_left = np.uint64(cells[row, link.cell] <= link.threshold)
    if len(bits):
        # A set's last bit is never on, and stands for every code beyond it.
        bit = link.first_bit + min(codes[row, link.cell >> ONE], link.span)
        goes_left |= bits[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & ONE
    return link.left + (goes_left ^ ONE)
