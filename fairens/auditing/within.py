"""The gap inside each value of a column, and whether it differs between them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, ndtri

from fairens.auditing.comparison import Comparison
from fairens.auditing.gaps import Gaps, Rules, judge_gaps
from fairens.auditing.groupings import present
from fairens.fairness.constraints import Rate
from fairens.fairness.groups import Floats, Groups
from fairens.fairness.proportions import gap_intervals
from fairens.fairness.statistics import LEVEL, holm

# A part with fewer people in either group would add a degree of freedom, and nothing else.
MIN_PEOPLE = 10
MAX_GROUPS = 20
STEPS = 50


@dataclass(frozen=True)
class Drift:
    """How far `group` is behind `other` in each part, and the p-value that this never varies.

    `gaps` and `intervals` hold only the parts in which both groups are large enough to test.
    """

    attribute: str
    rate: Rate
    group: str
    other: str
    gaps: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    p_value: float


@dataclass(frozen=True, eq=False)
class Within:
    column: str
    parts: dict[str, Gaps]
    whole: Gaps

    @cached_property
    def drift(self) -> Drift | None:
        """The pair whose gap differs most surely, adjusted for all that could be tested."""
        found = [each for whole in self.whole.comparisons() for each in self._drifts(whole)]
        if not found:
            return None
        p_values = [each.p_value for each in found]
        first = found[np.argmin(p_values)]
        return replace(first, p_value=float(holm(p_values).min()))

    def _drifts(self, whole: Comparison) -> list[Drift]:
        counted = [each for each in whole.standings if each.counted and each.count]
        largest = sorted(counted, key=lambda each: -each.count)[:MAX_GROUPS]
        names = [each.group for each in sorted(largest, key=lambda each: each.rate)]
        place = self.whole.groupings.index(whole.groups)

        estimates = np.full((3, len(self.parts), len(names)), np.nan)  # rate, low and high
        for at, part in enumerate(self.parts.values()):
            wanted = part.by_grouping[part.groupings[place], whole.rate].wanted
            figures = np.array([wanted.rates, *wanted.interval()])
            for code, name in enumerate(wanted.names):
                if name in names and wanted.sizes[code] >= MIN_PEOPLE:
                    estimates[:, at, names.index(name)] = figures[:, code]
        gaps = estimates[0][:, None] - estimates[0][..., None]
        low, high = np.stack([gap_intervals(*each) for each in estimates.swapaxes(0, 1)], axis=1)

        drifts, values = [], np.array(list(self.parts), dtype=object)
        for own, other in zip(*np.triu_indices(len(names), 1), strict=True):
            tested = ~np.isnan(gaps[:, own, other])
            if tested.sum() > 1:
                gap, below, above = (each[tested, own, other] for each in (gaps, low, high))
                drifts.append(
                    Drift(
                        whole.groups.attribute,
                        whole.rate,
                        names[own],
                        names[other],
                        dict(zip(values[tested], gap.tolist(), strict=True)),
                        dict(zip(values[tested], zip(below, above, strict=True), strict=True)),
                        homogeneity(gap, below, above),
                    )
                )
        return drifts


def judge_within(whole: Gaps, parts: Groups, rules: Rules) -> Within:
    """Judge every part, with one adjustment for them all."""
    order = np.argsort(parts.codes, kind="stable")
    samples = [
        (whole.sample[rows], present(whole.groups[rows]))
        for rows in np.split(order, parts.sizes.cumsum()[:-1])
    ]
    judged = judge_gaps(samples, rules)
    return Within(parts.attribute, dict(zip(parts.names, judged, strict=True)), whole)


def homogeneity(gaps: Floats, low: Floats, high: Floats) -> float:
    """The p-value for one gap that all parts share.

    Cochran's Q finds any difference, and its linear term finds a steady drift in the parts' order
    far sooner. Each gets half of the chance of a false alarm.

    Each part's standard error comes from its 95% interval, on the side of the common gap. The
    usual one would be too small at rates near 0 or 1.
    """
    below, above = (each / ndtri(1 - LEVEL / 2) for each in (gaps - low, high - gaps))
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
