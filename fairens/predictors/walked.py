"""Trees that are too deep for a `LeafTable`, or that split on sets of categories."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Parts, Predictor, check_indexes, check_numbers
from fairens.predictors.nodes import LEAF, Nodes
from fairens.predictors.trees import Trees
lazy from fairens.predictors.walk import add_parts, add_values

ROWS_AT_ONCE = 256, 16_384  # the least and the most
# A split's right child follows its left. A leaf is its own left child, and sends every row there.
LINK = np.dtype(
    [("threshold", "f8"), ("cell", "u4"), ("left", "u4"), ("first_bit", "u4"), ("span", "u4")]
)


class Walker:
    """The trees at `roots`, laid out for the compiled loops. `values` are [node, output]."""

    def __init__(self, nodes: Nodes, roots: Indices, outputs: Indices, values: Floats) -> None:
        levels = nodes.levels(roots)
        trees, depths = np.zeros((2, len(nodes.feature)), np.intp)
        trees[roots] = np.arange(len(roots))
        pairs = [np.column_stack([nodes.left[level], nodes.right[level]]) for level in levels]
        for level, children in zip(levels, pairs, strict=True):
            trees[children], depths[children] = trees[level, None], depths[level, None] + 1
        order = np.concatenate([roots, *(children.ravel() for children in pairs)])
        self._order = order = order[np.argsort(trees[order], kind="stable")]
        places = np.zeros(len(trees), np.intp)
        places[order] = np.arange(len(order))

        leaves, spans = nodes.feature == LEAF, nodes.spans()
        links = np.zeros(len(trees), LINK)
        links["threshold"] = np.select([leaves, spans > 0], [np.inf, -np.inf], nodes.threshold)
        links["cell"] = np.where(leaves, 1, 2 * nodes.feature + nodes.missing_left)
        links["left"] = np.where(leaves, places, places[nodes.left])
        bits = np.zeros(0, np.uint8)
        if nodes.listed is not None:
            ends = (spans + (spans > 0)).cumsum()  # bit 0 serves the nodes that list nothing
            links["first_bit"], links["span"] = (ends - spans) * (spans > 0), spans
            bits = np.zeros(ends[-1] // 8 + 1, np.uint8)
            byte, bit = np.divmod(links["first_bit"][nodes.listed[:, 0]] + nodes.listed[:, 1], 8)
            np.bitwise_or.at(bits, byte, (1 << bit).astype(np.uint8))

        # Down to the depth that most rows reach, it is quicker not to ask which have arrived.
        weights = nodes.count.clip(min=1e-9) * leaves
        usual = np.bincount(trees, depths * weights) / np.bincount(trees, weights)
        starts = np.column_stack([places[roots], usual.round().astype(np.intp), outputs])
        # A block takes each tree into the cache once, so a large tree wants a large block.
        block = int(np.clip(len(order) // len(roots), *ROWS_AT_ONCE))
        self._layout = links[order], bits, starts, block
        self._values, self._width = values[order], nodes.feature.max(initial=0) + 1

    def add_values(self, X: Floats, totals: Floats) -> None:
        """Add each tree's values for each row to `totals[row]`, from the tree's output on."""
        add_values(self._rows(X), *self._layout, self._values, totals)

    def parts(self, X: Floats, expected: Floats, scales: Floats) -> Floats:
        """[row, feature]: the changes in `expected[node]`, times `scales[row, output]`."""
        parts, scales = np.zeros(X.shape), np.ascontiguousarray(scales)
        add_parts(self._rows(X), *self._layout, expected[self._order], scales, parts)
        return parts

    def _rows(self, X: Floats) -> Floats:
        if X.shape[1] < self._width:  # the loops check no index
            raise ValueError(f"the trees read {self._width} features, not {X.shape[1]}")
        return np.ascontiguousarray(X, float)


@dataclass(frozen=True, eq=False)
class WalkedTrees(Trees):
    """Boosted trees of any size, whose splits may list categories."""

    single_precision: bool = False  # the library summed them in 32 bits; it changes no score

    def _check_splits(self) -> None:
        """Any will do."""

    def _add_values(self, X: Floats, logits: Floats) -> None:
        self._walker.add_values(X, logits)

    def _path_parts(self, X: Floats, expected: Floats, slopes: Floats) -> Floats:
        return self._walker.parts(X, expected, slopes)

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.nodes, self.roots, self.outputs, self.nodes.value[:, None])


@dataclass(frozen=True, eq=False)
class Forest(Predictor):
    """The mean, over the trees, of the classes' shares in a row's leaf."""

    nodes: Nodes
    roots: Indices  # [tree]: its first node
    shares: Floats  # [node, class]

    def check(self, width: int) -> None:
        check_indexes(self.roots, len(self.nodes.feature), None)
        self.nodes.check(width, self.roots)
        check_numbers(self.shares, len(self.nodes.feature), None)

    def probabilities(self, X: Floats) -> Floats:
        totals = np.zeros((len(X), self.class_count))
        self._walker.add_values(X, totals)
        return totals / len(self.roots)

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        """Each split on a row's path changes the tree's expected value; its feature is credited."""
        expected = self._expected_shares @ values
        scales = np.full((len(X), 1), 1 / len(self.roots))
        return Parts(float(expected[self.roots].mean()), self._walker.parts(X, expected, scales))

    @property
    def class_count(self) -> int:
        return self.shares.shape[1]

    @cached_property
    def _expected_shares(self) -> Floats:
        return np.column_stack([self.nodes.expected(own, self.roots) for own in self.shares.T])

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.nodes, self.roots, np.zeros_like(self.roots), self.shares)
