"""The situation test: do the groups fare differently among a row's own neighbours?"""

import numpy as np

from fairens.fairness.groups import HIGH, LOW, Floats, Groups, Indices, Mask
from fairens.neighbors.search import neighbor_graph


class SituationTest:
    """Equations 14 and 15 of Bhaskaruni, Hu and Lan, for fixed neighbours and two sides."""

    def __init__(self, neighbors: Indices, sides: Groups) -> None:
        self._sides = sides
        self._members = [sides.codes == LOW, sides.codes == HIGH]
        self._graph = neighbor_graph(neighbors)
        self._sizes = [self._graph @ members for members in self._members]

    def rates(self, decisions: Mask) -> Floats:
        """[side, row]: the positive rate among a row's neighbours; NaN where a side has none."""
        positives = [self._graph @ (members & decisions) for members in self._members]
        with np.errstate(invalid="ignore"):
            return np.divide(positives, self._sizes)

    def gaps(self, decisions: Mask, *, fill: bool = False) -> Floats:
        """Equation 14. With `fill`, a side that is missing takes its rate over all rows."""
        rates = self.rates(decisions)
        if fill:
            rates = np.where(np.isnan(rates), self._sides.rates(decisions)[:, None], rates)
        return rates[HIGH] - rates[LOW]


def exceeds(gaps: Floats, threshold: float) -> Mask:
    """Equation 15. In floating point 0.4 − 0.3 exceeds 0.1, hence the allowance."""
    return gaps > threshold + 1e-9
