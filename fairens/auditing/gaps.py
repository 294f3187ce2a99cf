"""The gaps in a set of decisions, and whether chance could have made them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.metrics import ConfusionCounts, measure

SHUFFLES = 10_000
NEED_NO_LABELS = ("sd", "impact_ratio", "selection_rate", "noise_floor")


@dataclass(frozen=True, eq=False)
class Gaps:
    predictions: Mask
    labels: Mask | None
    groups: Groups
    min_group: int
    favourable: bool

    @cached_property
    def listed(self) -> ConfusionCounts:
        """Every group, however small."""
        return self._tally(self.groups)

    @cached_property
    def counted_groups(self) -> Groups:
        return self.groups.at_least(self.min_group)

    @cached_property
    def counted(self) -> ConfusionCounts:
        return self._tally(self.counted_groups)

    @cached_property
    def metrics(self) -> dict[str, float]:
        known = measure(self.counted)
        if self.labels is None:
            return {name: known[name] if name in NEED_NO_LABELS else np.nan for name in known}
        return known

    @property
    def reliable(self) -> bool:
        return bool(self.counted_groups.sizes.min() >= self.min_group)

    def counts(self, rate: str, tally: ConfusionCounts) -> Indices:
        """[group, prediction] over the rows that a rate concerns; none where labels are lacking."""
        if rate == "selection_rate":
            return tally.decisions
        return tally.counts[:, int(rate == "tpr")] * (self.labels is not None)

    def chance(self, criterion: str) -> float:
        """How often dealing the same decisions out at random would give a gap as large."""
        counts = self.counts("selection_rate" if criterion == "sd" else "tpr", self.counted)
        sizes, gap = np.sort(counts.sum(axis=1)), self.metrics[criterion]
        if np.isnan(gap):
            return np.nan
        random = np.random.default_rng(0)
        dealt = random.multivariate_hypergeometric(sizes, counts[:, 1].sum(), SHUFFLES)
        return (1 + (np.ptp(dealt / sizes, axis=1) >= gap - 1e-12).sum()) / (1 + SHUFFLES)

    def among(self, rows: Mask) -> "Gaps":
        groups = self.groups[rows]
        labels = None if self.labels is None else self.labels[rows]
        present = groups.keeping(groups.sizes > 0)
        return Gaps(self.predictions[rows], labels, present, self.min_group, self.favourable)

    def _tally(self, groups: Groups) -> ConfusionCounts:
        labels = self.predictions if self.labels is None else self.labels
        return ConfusionCounts.of(labels, self.predictions, groups, favourable=self.favourable)


def rate_with_interval(counts: Indices) -> tuple[Floats, Floats, Floats]:
    """Each group's rate and Wilson's 95% interval, which stays sound near 0 and 1."""
    z = 1.959964
    size: Any = np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)
    rate = counts[:, 1] / size
    centre = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    reach = z * np.sqrt(rate * (1 - rate) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return rate, (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)
