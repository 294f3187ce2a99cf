"""An additive model, which stands in for a model that has no parts of its own."""

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import lsqr

from fairens.fairness.groups import Floats
from fairens.predictors.base import Parts

MAX_PIECES = 10  # a curve bends at the deciles, at most


class Curves:
    """A broken line for each feature, whose sum fits `values` by least squares.

    Each piece spans about `span` rows or more.
    """

    def __init__(self, X: Floats, values: Floats, weights: Floats, span: int) -> None:
        levels = np.linspace(0, 1, min(len(X) // span, MAX_PIECES) + 1)
        self._knots = list(map(np.unique, np.quantile(X, levels, axis=0, method="nearest").T))
        self._mean = np.average(values, weights=weights)
        bases = [
            sparse.csr_array(np.transpose([np.interp(x, knots, hat) for hat in np.eye(len(knots))]))
            for x, knots in zip(X.T, self._knots, strict=True)
        ]
        roots = np.sqrt(weights / weights.mean())
        design = sparse.diags_array(roots) @ sparse.hstack(bases)
        # A ridge of one row's weight makes features that say the same share the credit.
        solved = lsqr(design, roots * (values - self._mean), damp=1)[0]
        curves = np.split(solved, np.cumsum(list(map(len, self._knots)))[:-1])
        self._heights = [
            curve - np.average(basis @ curve, weights=weights)
            for basis, curve in zip(bases, curves, strict=True)
        ]

    def parts(self, X: Floats) -> Parts:
        features = map(np.interp, X.T, self._knots, self._heights, strict=True)
        return Parts(self._mean, np.column_stack(list(features)))
