"""Whether a gap differs between the parts of a table, such as its months."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtrc, ndtri

from fairens.auditing.comparisons import Comparison, Question
from fairens.fairness.groups import Floats
from fairens.fairness.statistics import LEVEL, holm

# A part with fewer people in either group would add a degree of freedom, and nothing else.
MIN_PEOPLE = 10
MAX_GROUPS = 20
STEPS = 50


@dataclass(frozen=True)
class Drift:
    """How far one group is behind another in each part, and the p-value that this never varies.

    `gaps` holds only the parts in which both groups are large enough to test.
    """

    comparison: Comparison
    gaps: dict[str, float]
    p_value: float


def find_drift(wholes: Sequence[Question], parts: Mapping[str, Sequence[Question]]) -> Drift | None:
    """The pair whose gap differs most surely, adjusted for all that could be tested.

    Each part has the same questions as the whole, in the same order.
    """
    found = [
        drift
        for at, whole in enumerate(wholes if parts else ())
        for drift in _drifts(whole, {name: asked[at] for name, asked in parts.items()})
    ]
    if not found:
        return None
    p_values = [drift.p_value for drift in found]
    return replace(found[np.argmin(p_values)], p_value=float(holm(p_values).min()))


def _drifts(whole: Question, parts: Mapping[str, Question]) -> Iterator[Drift]:
    counted, favourable = np.flatnonzero(whole.first.counted), whole.first.constraint.favourable
    largest = counted[np.argsort(-whole.measured.members[counted], kind="stable")][:MAX_GROUPS]
    measured, names = [part.measured for part in parts.values()], np.array(list(parts), object)
    gaps = np.array([estimates.contrasts(favourable, LEVEL)["gap"] for estimates in measured])
    large = np.array([estimates.sizes for estimates in measured]) >= MIN_PEOPLE
    for pair in combinations(largest.tolist(), 2):
        own, other = pair if Comparison(whole, *pair).pair.gap >= 0 else pair[::-1]
        tested = large[:, own] & large[:, other] & np.isfinite(gaps[..., own, other]).all(axis=1)
        if tested.sum() > 1:
            gap, low, high = gaps[tested, :, own, other].T
            by_part = dict(zip(names[tested], gap.tolist(), strict=True))
            yield Drift(Comparison(whole, own, other), by_part, homogeneity(gap, low, high))


def homogeneity(gaps: Floats, low: Floats, high: Floats) -> float:
    """The p-value for one gap that all parts share.

    Cochran's Q finds any difference, and its linear term finds a steady drift in the parts' order
    far sooner. Each gets half of the chance of a false alarm.

    Each part's standard error comes from its 95% interval, on the side of the common gap. The
    usual one would be too small at rates near 0 or 1.
    """
    below, above = (reach / ndtri(1 - LEVEL / 2) for reach in (gaps - low, high - gaps))
    common = gaps.mean()
    for _ in range(STEPS):
        weights = np.where(common < gaps, below, above).clip(1e-9) ** -2.0
        common, before = weights @ gaps / weights.sum(), common
        if common == before:
            break
    places = np.arange(len(gaps))
    order = places - weights @ places / weights.sum()
    spread, trend = weights @ (gaps - common) ** 2, (weights @ (order * gaps)) ** 2
    p_values = [chdtrc(len(gaps) - 1, spread), chdtrc(1, trend / (weights @ order**2))]
    return float(holm(p_values[: len(gaps) - 1]).min())  # for two parts they are one test
