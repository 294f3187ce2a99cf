"""Boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Parts, Predictor, check_indexes, check_numbers, require, softmax
from fairens.predictors.chords import softmax_chords
from fairens.predictors.leaf_table import LeafTable
from fairens.predictors.nodes import Nodes

LEAVES_PER_TABLE = 2**14  # a table's memory grows with the square of this


@dataclass(frozen=True, eq=False)
class Trees(Predictor):
    """The mean probabilities of one or more boosters, each of which sums its trees into logits.

    A booster has one output for two classes, or else one for each class.
    """

    nodes: Nodes
    roots: Indices  # [tree]: its first node
    outputs: Indices  # [tree]: the place in `intercepts.ravel()` that it adds to
    intercepts: Floats  # [booster, output]

    @classmethod
    def of(cls, trees: Sequence[Nodes], outputs: Sequence[int], intercepts: Floats) -> Self:
        """One booster, from trees that each number their own nodes from zero."""
        nodes, roots = Nodes.joined(trees)
        return cls(nodes, roots, np.array(outputs, np.intp), np.reshape(intercepts, (1, -1)))

    @classmethod
    def mean_of(cls, boosters: Sequence[Trees]) -> Trees:
        """Several with the same classes as one, so that a row is binned once for them all."""
        nodes, firsts = Nodes.joined([booster.nodes for booster in boosters])
        before = np.cumsum([0, *(booster.intercepts.size for booster in boosters)])
        return cls(
            nodes,
            np.concatenate([booster.roots + firsts[at] for at, booster in enumerate(boosters)]),
            np.concatenate([booster.outputs + before[at] for at, booster in enumerate(boosters)]),
            np.concatenate([booster.intercepts for booster in boosters]),
        )

    def check(self, width: int) -> None:
        check_numbers(self.intercepts, None, None)
        check_indexes(self.outputs, self.intercepts.size, None)
        check_indexes(self.roots, len(self.nodes.feature), len(self.outputs))
        self.nodes.check(width, self.roots)
        self._check_splits()

    def probabilities(self, X: Floats) -> Floats:
        return softmax(self._logits(X)).sum(axis=1) / len(self.intercepts)

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        """Each split on a row's path changes the tree's expected value; its feature is credited."""
        expected = self.nodes.expected(self.nodes.value, self.roots)
        at_roots = np.bincount(self.outputs, expected[self.roots], self.intercepts.size)
        starts = self.intercepts + at_roots.reshape(self.intercepts.shape)
        slopes = softmax_chords(starts, self._logits(X), values) / len(starts)
        features = self._path_parts(X, expected, slopes.reshape(len(X), starts.size))
        return Parts(float(softmax(starts).mean(axis=0) @ values), features)

    @property
    def class_count(self) -> int:
        return max(2, self.intercepts.shape[1])

    @cached_property
    def _tables(self) -> list[LeafTable]:
        order = np.argsort(self.outputs, kind="stable")
        filled = self._leaf_counts()[order].clip(min=32).cumsum()  # a small tree takes a whole word
        blocks = np.split(order, np.flatnonzero(np.diff(filled // LEAVES_PER_TABLE)) + 1)
        return [LeafTable(self.nodes, self.roots[block], self.outputs[block]) for block in blocks]

    def _logits(self, X: Floats) -> Floats:
        """[row, booster, output]."""
        logits = np.tile(self.intercepts.ravel(), (len(X), 1))
        self._add_values(X, logits)
        return logits.reshape(len(X), *self.intercepts.shape)

    def _check_splits(self) -> None:
        require(self._leaf_counts().max() <= LEAVES_PER_TABLE, "each tree fits in a table")
        require(self.nodes.listed is None, "its trees split on numbers alone")

    def _add_values(self, X: Floats, logits: Floats) -> None:
        for table in self._tables:
            table.add_values(X, logits)

    def _path_parts(self, X: Floats, expected: Floats, slopes: Floats) -> Floats:
        paths, features = np.zeros((len(expected), X.shape[1])), np.zeros(X.shape)
        for splits in self.nodes.levels(self.roots):
            for children in (self.nodes.left[splits], self.nodes.right[splits]):
                paths[children] = paths[splits]
                paths[children, self.nodes.feature[splits]] += expected[children] - expected[splits]
        for table in self._tables:
            table.add_vectors(X, paths, slopes, features)
        return features

    def _leaf_counts(self) -> Indices:
        return self.nodes.leaf_counts(self.roots)[self.roots]
