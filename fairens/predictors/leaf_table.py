"""Finding a row's leaf in hundreds of trees at once, without walking any.

Each leaf is one bit. A feature's value rules some leaves out, and which ones depends only on the
thresholds that it lies between. So a table holds, for each feature and each such bin, the leaves
that remain. The AND of a row's entries leaves one bit in each tree. NumPy does that at the speed of
compiled code, with nothing to compile when a process starts.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.nodes import LEAF, Nodes

WORDS_AT_ONCE = 2**14  # so that a batch's arrays stay in the processor's cache
ROWS_BINNED_AT_ONCE = 2**13
FEW_EDGES = 64
FEW_ROWS = 8  # up to which NumPy's cost for each call outweighs its cost for each number


class LeafTable:
    """For the trees at `roots`, whose `outputs` rise. A large tree takes several words."""

    def __init__(self, nodes: Nodes, roots: Indices, outputs: Indices) -> None:
        levels = nodes.levels(roots)
        sizes = nodes.leaf_counts(roots)
        self._bits = bits = 16 if sizes[roots].max() <= 16 else 32
        words = -(-sizes[roots] // bits)
        first = np.zeros(len(sizes), np.intp)  # the bit of each node's leftmost leaf
        first[roots] = (words.cumsum() - words) * bits
        for level in levels:
            first[nodes.left[level]] = first[level]
            first[nodes.right[level]] = first[level] + sizes[nodes.left[level]]
        self._first, self._sizes = first, sizes

        self._word_outputs = outputs.repeat(words)
        self._outputs, self._output_starts = np.unique(self._word_outputs, return_index=True)
        self._all_leaves = self._masks(roots)[2]
        splits = np.concatenate([np.empty(0, np.intp), *levels])
        self._build_table(nodes, splits)

        # A word has one slot more than it has bits, for when the row's leaf is in another word.
        reached = np.concatenate([roots, nodes.left[splits], nodes.right[splits]])
        leaves = reached[nodes.feature[reached] == LEAF]
        self._slot_starts = np.arange(words.sum()) * (bits + 1)
        self._slot_nodes = np.full(words.sum() * (bits + 1), -1)
        self._slot_nodes[first[leaves] + first[leaves] // bits] = leaves
        self._slot_values = np.append(nodes.value, 0)[self._slot_nodes]

    def add_values(self, X: Floats, totals: Floats) -> None:
        """Add each tree's value for each row to `totals[row, output]`."""
        for rows, slots in self._slots(X):
            values = self._slot_values.take(slots)
            totals[rows, self._outputs] += np.add.reduceat(values, self._output_starts, axis=1)

    def add_vectors(self, X: Floats, vectors: Floats, scales: Floats, totals: Floats) -> None:
        """Add `vectors[leaf]` times `scales[row, output]`, for each tree, to `totals[row]`."""
        by_slot = vectors[self._slot_nodes] * (self._slot_nodes >= 0)[:, None]
        spans = list(pairwise([*self._output_starts, None]))
        for rows, slots in self._slots(X):
            for output, span in zip(self._outputs, spans, strict=True):
                summed = by_slot.take(slots.T[slice(*span)], axis=0).sum(axis=0)
                totals[rows] += summed * scales[rows, output, None]

    def _slots(self, X: Floats) -> Iterator[tuple[slice, Indices]]:
        """Batches of rows, with the slot of each [row, word]."""
        step = max(1, WORDS_AT_ONCE // len(self._all_leaves))
        for start in range(0, len(X), ROWS_BINNED_AT_ONCE):
            entries = self._entries(X[start : start + ROWS_BINNED_AT_ONCE])
            for at in range(0, entries.shape[1], step):
                allowed = self._table.take(entries[:, at : at + step], axis=0)
                left = np.bitwise_and.reduce(allowed, axis=0) & self._all_leaves
                rows = slice(start + at, start + at + len(left))
                yield rows, np.bitwise_count(left - 1) + self._slot_starts

    def _entries(self, X: Floats) -> Indices:
        """[feature, row]: the table's line for each value."""
        values = X.T[self._features]
        if len(X) <= FEW_ROWS:
            above = values[self._edge_features] > self._edges[:, None]
            bins = np.add.reduceat(above, self._edge_starts[:-1], dtype=np.intp)
        else:
            bins = np.empty(values.shape, np.intp)
            for place, span in enumerate(pairwise(self._edge_starts)):
                bins[place] = _count_below(self._edges[slice(*span)], values[place])
        return np.where(np.isnan(values), self._missing_lines, bins + self._first_lines)

    def _build_table(self, nodes: Nodes, splits: Indices) -> None:
        """A feature with n thresholds has n + 1 lines for its bins, and then one for NaN."""
        self._features, positions = np.unique(nodes.feature[splits], return_inverse=True)
        thresholds, ranks = np.unique(nodes.threshold[splits], return_inverse=True)
        keys, edges = np.unique(positions * len(thresholds) + ranks, return_inverse=True)
        self._edge_features, ranks = np.divmod(keys, len(thresholds) or 1)
        self._edges = thresholds[ranks]
        counted = np.arange(len(self._features) + 1)
        self._edge_starts = self._edge_features.searchsorted(counted)
        starts = self._edge_starts + 2 * counted
        self._first_lines, self._missing_lines = starts[:-1, None], starts[1:, None] - 1

        # A split rules out its left leaves from the bin above its threshold upward, and its right
        # leaves from the bin at its threshold downward.
        upward, downward = np.zeros((2, starts[-1], len(self._all_leaves)), self._all_leaves.dtype)
        missing = np.zeros_like(upward)
        lines, goes_left = edges + 2 * positions, nodes.missing_left[splits]
        for marks, children, own_lines, loses_nan in (
            (upward, nodes.left, lines + 1, ~goes_left),
            (downward, nodes.right, lines, goes_left),
        ):
            split, word, mask = self._masks(children[splits])
            np.bitwise_or.at(marks, (own_lines[split], word), mask)
            np.bitwise_or.at(
                missing, (starts[positions[split] + 1] - 1, word), mask * loses_nan[split]
            )
        for start, stop in pairwise(starts):
            for marks in (upward[start : stop - 1], downward[start : stop - 1][::-1]):
                np.bitwise_or.accumulate(marks, axis=0, out=marks)
        self._table = ~(upward | downward | missing)

    def _masks(self, tops: Indices) -> tuple[Indices, Indices, np.ndarray]:
        """The leaves under these nodes: (place in `tops`, word, bits) for each word touched."""
        bits, start = self._bits, self._first[tops]
        stop = start + self._sizes[tops]
        spans = (stop - 1) // bits - start // bits + 1
        top = np.arange(len(tops)).repeat(spans)
        word = start[top] // bits + np.arange(len(top)) - (spans.cumsum() - spans)[top]
        low, high = ((edge[top] - word * bits).clip(0, bits) for edge in (start, stop))
        return top, word, ((1 << high) - (1 << low)).astype(f"uint{bits}")


def _count_below(edges: Floats, values: Floats) -> Indices:
    """A binary search stalls on every step, so a few edges are quicker compared one by one."""
    if len(edges) > FEW_EDGES:
        return edges.searchsorted(values)
    return (values > edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
