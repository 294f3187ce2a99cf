"""All that an audit measured, and its form as JSON."""

from dataclasses import dataclass
from math import isnan
from typing import Any

import pandas as pd

from fairens.auditing.gaps import Gaps, rate_with_interval

RATES = ("selection_rate", "tpr", "fpr")
REPORTED = ("sd", "eo", "accuracy", "equalized_odds", "impact_ratio", "noise_floor")


@dataclass(frozen=True, eq=False)
class Findings:
    name: str
    words: tuple[str, str]
    gaps: Gaps
    criterion: str
    max_gap: float | None
    within: dict[str, Gaps]
    unlike: pd.DataFrame | None
    notices: list[str]

    @property
    def passed(self) -> bool:
        """An undefined gap fails a bound."""
        return self.max_gap is None or self.gaps.metrics[self.criterion] <= self.max_gap + 1e-12

    def to_json(self) -> dict[str, Any]:
        data = _as_json(self.gaps, self.criterion)
        if self.max_gap is not None:
            data |= {"max_gap": self.max_gap, "passed": bool(self.passed)}
        if self.within:
            data["within"] = [
                {"value": value, **_as_json(gaps, self.criterion)}
                for value, gaps in self.within.items()
            ]
        if self.unlike is not None:
            data["situation"] = self.unlike.to_dict("records")
        return data | {"notices": self.notices}


def _as_json(gaps: Gaps, criterion: str) -> dict[str, Any]:
    groups: list[dict[str, Any]] = [
        {"group": name, "count": int(size), "counted": name in gaps.counted_groups.names}
        for name, size in zip(gaps.groups.names, gaps.groups.sizes, strict=True)
    ]
    for name in RATES:
        estimates = rate_with_interval(gaps.counts(name, gaps.listed))
        for group, rate, low, high in zip(groups, *estimates, strict=True):
            group[name] = _number(rate)
            group[f"{name}_interval"] = None if isnan(rate) else [float(low), float(high)]
    return {
        **{name: _number(gaps.metrics[name]) for name in REPORTED},
        "p_value": _number(gaps.chance(criterion)),
        "reliable": gaps.reliable,
        "rows": len(gaps.groups),
        "groups": groups,
    }


def _number(value: float) -> float | None:
    return None if isnan(value) else float(value)
