"""A searchable set of cases, and one that remembers its answers for several methods to share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import csr_array

from fairens.fairness.groups import Floats, Indices
lazy from fairens.neighbors.leaves import Singles, build_leaves, link_copies, spatial_order
lazy from fairens.neighbors.scan import BATCH, furthest, nearest

# Skipping the indicators that are zero costs precision, which is not worth it for only a few.
MIN_INDICATORS = 16


class NeighborSearch:
    """Finds row numbers of `cases`, nearest first."""

    def __init__(self, cases: Floats) -> None:
        self.cases = _as_matrix(cases)
        sample = np.sort(self.cases[:: 1 + len(self.cases) // 100], axis=0)
        self._centre = sample[len(sample) // 2]  # so an indicator's commoner value becomes zero
        indicators = ((sample == sample[0]) | (sample == sample[-1])).all(axis=0)
        indicators &= indicators.sum() >= MIN_INDICATORS
        self._scale = 1 / max(1.0, self.cases.max(), -self.cases.min())
        self._leaves = build_leaves(self.cases, self._rough(self.cases), indicators)

    def query(self, rows: Floats, k: int, likely: Indices | None = None) -> Indices:
        """`likely` may give k different cases for each row. If they are near, they save time."""
        rows = _as_matrix(rows)
        if rows.shape[1] != self.cases.shape[1] or not 0 < k <= len(self.cases):
            raise ValueError(f"cannot find {k} neighbours of {rows.shape} in {self.cases.shape}")
        distinct, _, place = link_copies(rows)
        rough = self._rough(rows.take(distinct, axis=0))
        order = spatial_order(rough, BATCH)
        asked = distinct[order]
        queries, rough = rows.take(asked, axis=0), rough.take(order, axis=0)
        radii = np.full(len(asked), np.inf)
        if likely is not None:
            radii = furthest(self.cases, queries, likely[asked]) * self._scale
        neighbors = np.empty((len(distinct), k), np.intp)
        for start in range(0, len(order), BATCH):
            batch = slice(start, start + BATCH)
            found = nearest(self._leaves, queries[batch], rough[batch], radii[batch], k)
            neighbors[order[batch]] = found
        return neighbors.take(place, axis=0)

    def among_cases(self, k: int) -> Indices:
        """Each case's neighbours: never itself, though its duplicates count."""
        neighbors = self.query(self.cases, k + 1)
        past_itself = np.logical_or.accumulate(
            neighbors == np.arange(len(neighbors))[:, None], axis=1
        )
        return np.where(past_itself[:, :k], neighbors[:, 1:], neighbors[:, :k])

    def _rough(self, rows: Floats) -> Singles:
        # Clipping keeps a far query finite. It only shortens distances, so no candidate is lost.
        shifted = rows - self._centre
        shifted *= self._scale
        return shifted.clip(-1e15, 1e15, out=np.empty(rows.shape, np.float32))

    # Only the cases are pickled: the leaves must be laid out anew on cache lines.
    def __getstate__(self) -> dict[str, Any]:
        return {"cases": self.cases}

    def __setstate__(self, state: dict[str, Any]) -> None:
        NeighborSearch.__init__(self, state["cases"])


class SharedSearch(NeighborSearch):
    """Searches each set of rows once, for `reach` neighbours, and serves every smaller k."""

    def __init__(self, cases: Floats, reach: int) -> None:
        super().__init__(cases)
        self._reach = min(reach + 1, len(cases))  # one more, for leaving a case itself out
        self._answers: list[tuple[Floats, Indices]] = []

    def query(self, rows: Floats, k: int, likely: Indices | None = None) -> Indices:
        for asked, neighbors in self._answers:
            if k <= neighbors.shape[1] and np.array_equal(asked, rows):
                return neighbors[:, :k]
        neighbors = super().query(rows, max(k, self._reach))
        self._answers.append((rows, neighbors))
        return neighbors[:, :k]


def _as_matrix(rows: Floats) -> Floats:
    # One memory layout, so that numba compiles each loop once.
    rows = np.require(rows, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])
    if rows.ndim != 2 or not np.isfinite(rows).all():
        raise ValueError("neighbours are found among rows of finite numbers")
    return rows


def neighbor_graph(
    neighbors: Indices, weights: ArrayLike = 1.0, cases: int | None = None
) -> csr_array:
    """Row i has the weights at the columns of i's neighbours. Square, unless `cases` is given."""
    rows, k = neighbors.shape
    entries = np.broadcast_to(weights, neighbors.shape).ravel()
    return csr_array((entries, neighbors.ravel(), np.arange(rows + 1) * k), (rows, cases or rows))
