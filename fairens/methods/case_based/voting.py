"""The case base that Mitra et al.'s interventions change."""

from dataclasses import dataclass

from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.neighbors.voting import votes


@dataclass(frozen=True)
class CaseBase:
    labels: Mask
    weights: Floats
    groups: Groups
    neighbors: Indices  # each case's own, itself left out
    flips: int = 0

    def leave_one_out(self) -> Mask:
        return votes(self.labels, self.weights, self.neighbors) > 0
