"""Decision trees as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.predictors.base import check_array, check_indexes, check_numbers, require

LEAF = -1
MAX_SPAN = 2**31  # of all the sets of categories together, as bits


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
    # (node, category) pairs. Such a node sends left just the categories that are listed for it.
    listed: Indices | None = None

    @classmethod
    def joined(cls, several: Sequence[Nodes]) -> tuple[Nodes, Indices]:
        """All of them in one numbering, and where each begins."""
        sizes = [len(nodes.feature) for nodes in several]
        firsts = np.cumsum([0, *sizes[:-1]], dtype=np.intp)
        arrays = {
            field.name: np.concatenate([getattr(nodes, field.name) for nodes in several])
            for field in fields(cls)
            if field.name != "listed"
        }
        pairs = zip(several, firsts, strict=True)
        listed = [own.listed + np.array([at, 0]) for own, at in pairs if own.listed is not None]
        if listed:
            arrays["listed"] = np.concatenate(listed)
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
        if self.listed is not None:
            check_indexes(self.listed, MAX_SPAN, None, 2)
            check_indexes(self.listed[:, 0], size, None)
            require(splits[self.listed[:, 0]].all(), "only splits list categories")
            require(self.spans().sum() <= MAX_SPAN, "the sets of categories fit in memory")

    def reached(self) -> Nodes:
        """One tree from node 0, without the nodes that pruning cut off."""
        splits = np.concatenate([np.empty(0, np.intp), *self.levels(np.zeros(1, np.intp))])
        kept = np.unique([0, *self.left[splits], *self.right[splits]])
        names = (field.name for field in fields(self) if field.name != "listed")
        arrays = {name: getattr(self, name)[kept] for name in names}
        arrays |= {side: kept.searchsorted(arrays[side]) for side in ("left", "right")}
        if self.listed is not None:
            nodes, categories = self.listed[np.isin(self.listed[:, 0], kept)].T
            arrays["listed"] = np.column_stack([kept.searchsorted(nodes), categories])
        return replace(self, **arrays)

    def spans(self) -> Indices:
        """For each node, one more than the greatest category that it lists; 0 if it lists none."""
        spans = np.zeros(len(self.feature), np.intp)
        if self.listed is not None:
            np.maximum.at(spans, self.listed[:, 0], self.listed[:, 1] + 1)
        return spans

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

    def expected(self, values: Floats, roots: Indices) -> Floats:
        """For each node, the mean of the leaves' `values` over the training rows that passed."""
        counts = self.count.clip(min=1e-9)  # an empty leaf keeps its own value
        return self._summed(values * counts, roots) / self._summed(counts, roots)

    def _summed(self, at_leaves: np.ndarray, roots: Indices) -> np.ndarray:
        """For each node of these trees, the sum over the leaves below it."""
        totals = at_leaves.copy()
        for splits in reversed(self.levels(roots)):
            totals[splits] = totals[self.left[splits]] + totals[self.right[splits]]
        return totals
