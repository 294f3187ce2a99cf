"""Decision trees as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.predictors.base import check_array, check_indexes, check_numbers, require

LEAF = -1


@dataclass(frozen=True, eq=False)
class Nodes:
    """One entry for each node. A row goes left where its feature is at most the threshold."""

    feature: Indices  # `LEAF` at a leaf
    threshold: Floats
    missing_left: Mask  # where NaN goes
    left: Indices
    right: Indices
    value: Floats  # at a leaf, what it adds to the logit
    count: Floats  # at a leaf, the training rows that reached it

    @classmethod
    def joined(cls, several: Sequence[Nodes]) -> tuple[Nodes, Indices]:
        """All of them in one numbering, and where each begins."""
        sizes = [len(nodes.feature) for nodes in several]
        firsts = np.cumsum([0, *sizes[:-1]], dtype=np.intp)
        arrays = {
            field.name: np.concatenate([getattr(nodes, field.name) for nodes in several])
            for field in fields(cls)
        }
        for side in ("left", "right"):
            arrays[side] = np.where(
                arrays["feature"] == LEAF, 0, arrays[side] + firsts.repeat(sizes)
            )
        return cls(**arrays), firsts

    def check(self, width: int, roots: Indices) -> None:
        size = len(self.feature)
        check_indexes(self.feature - LEAF, width - LEAF, size)
        check_array(self.threshold, np.float64, size)
        check_array(self.missing_left, np.bool_, size)
        for children in (self.left, self.right):
            check_indexes(children, size, size)
        for numbers in (self.value, self.count):
            check_numbers(numbers, size)
        splits = self.feature != LEAF
        require(not np.isnan(self.threshold[splits]).any(), "every split has a threshold")
        require((self.count >= 0).all(), "no count is negative")
        # With one way into each node, no path from a root can come back on itself.
        ways_in = np.concatenate([roots, self.left[splits], self.right[splits]])
        require((np.bincount(ways_in, minlength=size) == 1).all(), "the nodes form trees")

    def levels(self, roots: Indices) -> list[Indices]:
        """The splits of these trees at each depth, from the top."""
        levels, level = [], roots
        while len(splits := level[self.feature[level] != LEAF]):
            levels.append(splits)
            level = np.concatenate([self.left[splits], self.right[splits]])
        return levels

    def leaf_counts(self, roots: Indices) -> Indices:
        """For each node, how many leaves are below it."""
        return self._summed(np.ones(len(self.feature), np.intp), roots)

    def expected_values(self, roots: Indices) -> Floats:
        """For each node, the mean value of the training rows that passed through it."""
        counts = self.count.clip(min=1e-9)  # an empty leaf keeps its own value
        return self._summed(self.value * counts, roots) / self._summed(counts, roots)

    def _summed(self, at_leaves: np.ndarray, roots: Indices) -> np.ndarray:
        """For each node of these trees, the sum over the leaves below it."""
        totals = at_leaves.copy()
        for splits in reversed(self.levels(roots)):
            totals[splits] = totals[self.left[splits]] + totals[self.right[splits]]
        return totals
