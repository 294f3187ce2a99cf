"""What `tune` optimises on the validation rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, isnan

# Which way each metric is better, and so whether a limit on it is a floor or a ceiling.
HIGHER_IS_BETTER = ("accuracy", "balanced_accuracy", "impact_ratio")
LOWER_IS_BETTER = ("error", "sd", "eo", "fpr", "equalized_odds")


@dataclass(frozen=True)
class Selection:
    metric: str = "accuracy"
    limits: Mapping[str, float] = field(default_factory=dict)

    def rank(self, metrics: Mapping[str, float]) -> tuple[float, float]:
        """Lower is better: first how far the limits are exceeded, and then the metric."""
        excesses = (_loss(name, metrics[name] - limit) for name, limit in self.limits.items())
        excess = sum(max(amount, 0.0) for amount in excesses)
        return round(excess, 12), _loss(self.metric, metrics[self.metric])


def _loss(metric: str, value: float) -> float:
    """An undefined figure is the worst."""
    return inf if isnan(value) else -value if metric in HIGHER_IS_BETTER else value
