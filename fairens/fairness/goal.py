"""What a user asks of a model."""

from dataclasses import asdict, dataclass
from typing import Any

from fairens.errors import InputError, unknown

CRITERIA = {"sd": "selection rate", "eo": "true-positive rate"}
FLOORS = {"sd": "noise_floor", "eo": "eo_noise_floor"}


@dataclass(frozen=True)
class Goal:
    criterion: str = "sd"
    max_gap: float = 0.02
    selection_rate: float | None = None

    def __post_init__(self) -> None:
        if self.criterion not in CRITERIA:
            raise InputError(unknown("--criterion", self.criterion, CRITERIA))
        if not 0 <= self.max_gap <= 1:
            raise InputError(f"--max-gap takes a fraction from 0 to 1, not {self.max_gap:g}")
        if self.selection_rate is not None and not 0 < self.selection_rate < 1:
            rate = f"{self.selection_rate:g}"
            raise InputError(f"--selection-rate takes a fraction between 0 and 1, not {rate}")

    def stated(self) -> dict[str, Any]:
        """The parts that differ from the defaults."""
        return {name: value for name, value in asdict(self).items() if value != getattr(Goal, name)}
