"""The judge of gaps, for audits, comparisons, hold-outs and the estimators.

The range of the groups' rates is set by the smallest group, and so says nothing about the large
ones. Each pair of groups is therefore judged by its own interval and test.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any, Literal

import numpy as np

from fairens.fairness.confusion import divide
from fairens.fairness.constraints import Constraint
from fairens.fairness.groups import Floats, Indices, Mask
from fairens.fairness.proportions import gap_intervals, p_values, ratio_intervals
from fairens.fairness.rates import GroupRates, Sample
from fairens.fairness.statistics import LEVEL, holm, margin_of_error

Verdict = Literal["within", "undecided", "exceeds"]
VERDICTS: tuple[Verdict, ...] = ("within", "undecided", "exceeds")  # from best to worst
POOL = "small groups together"
ROUNDING = 1e-12
# Student's t on fewer degrees of freedom guards against splits that agree by luck, and would make
# two splits say far less than one. The exact interval guards against that already.
MIN_DEGREES = 4


@dataclass(frozen=True)
class Pair:
    """How far `group` is behind `other` in the wanted outcome. A negative gap means it is ahead.

    The intervals and the p-value are adjusted for all the pairs that were judged together.
    """

    group: str
    other: str
    gap: float
    gap_interval: tuple[float, float]
    ratio: float
    ratio_interval: tuple[float, float]
    p_value: float
    verdict: Verdict

    @property
    def disadvantaged(self) -> bool:
        """Whether `group` is behind by more than chance."""
        return self.gap > 0 and self.p_value < LEVEL


@dataclass(frozen=True, eq=False)
class Judgement:
    """What the evidence says about one constraint.

    Attributes
    ----------
    constraint : Constraint
    rates : GroupRates
        Of the positive outcome. Where several groups are small, they come last once more, pooled.
    counted : ndarray of bool
        The groups that are known and large enough for the `observed` figure. All are tested.
    p_values : ndarray of shape (groups, groups)
        Adjusted, and NaN for the pairs that could not be tested.
    level : float
        The chance that one pair's interval misses the truth.
    """

    constraint: Constraint
    rates: GroupRates
    counted: Mask
    p_values: Floats
    level: float

    @property
    def observed(self) -> float:
        """The widest gap, or the lowest ratio, among the counted groups. NaN if undefined."""
        return getattr(self.widest, self.constraint.bound.measure, np.nan)

    @property
    def observed_within(self) -> bool:
        """Whether the observed figure keeps to the bound. An undefined one does not."""
        return bool(self.constraint.bound.excess(self.observed) <= ROUNDING)

    @property
    def verdict(self) -> Verdict:
        """The worst pair's. A counted group whose rate is undefined leaves it undecided."""
        worst = int(self._verdicts[self._tested].max(initial=0))
        return VERDICTS[max(worst, self.widest is None)]

    @property
    def p_value(self) -> float:
        return np.fmin.reduce(self.p_values, axis=None, initial=np.nan)

    @cached_property
    def widest(self) -> Pair | None:
        """The counted groups with the lowest and the highest rate, unless a rate is undefined."""
        counted = np.flatnonzero(self.counted)
        rates = self._wanted.rates[counted]
        if len(counted) < 2 or np.isnan(rates).any():
            return None
        return self._pair(*counted[np.argsort(rates, kind="stable")[[0, -1]]])

    @cached_property
    def strongest(self) -> Pair | None:
        """The pair with the strongest evidence of a gap."""
        return self._first(self._tested, self._evidence)

    @cached_property
    def worst(self) -> Pair | None:
        """The pair that sets the verdict."""
        return self._first(self._tested, [*self._evidence, self._verdicts])

    @cached_property
    def surest(self) -> Pair | None:
        """The pair whose interval reaches least far back inside the bound.

        A tiny group can have the widest gap by chance, but not this one.
        """
        bound, rates = self.constraint.bound, self._wanted.rates
        at_least = np.nan_to_num(bound.excess(self._intervals[bound.measure]).min(axis=0))
        return self._first(self._tested & (rates >= rates[:, None]), [at_least])

    @property
    def quoted(self) -> Pair | None:
        """The pair that reports give: the surest, unless it is a set-aside group's chance gap."""
        pair, names = self.surest, self.rates.names
        if pair is None or pair.disadvantaged:
            return pair
        counted = all(self.counted[names.index(name)] for name in (pair.group, pair.other))
        return pair if counted else self.widest or pair

    def of_group(self, group: str, against: str | None = None) -> Pair | None:
        """The strongest case that this group is behind: `against` one group, or any other."""
        own, names = self.rates.names.index(group), np.array(self.rates.names, dtype=object)
        others = np.flatnonzero(self._tested[own] & (against is None or names == against))
        keys = [key[own, others] for key in (*self._evidence, self._verdicts)]
        return self._pair(own, others[np.lexsort(keys)[-1]]) if len(others) else None

    def _first(self, among: Mask, keys: Sequence[Any]) -> Pair | None:
        positions = np.argwhere(among)
        order = np.lexsort([key[among] for key in keys])
        return self._pair(*positions[order[-1]]) if len(positions) else None

    def _pair(self, own: int, other: int) -> Pair:
        def ends(intervals: Floats) -> tuple[float, float]:
            return float(intervals[0, own, other]), float(intervals[1, own, other])

        rates, names = self._wanted.rates, self.rates.names
        return Pair(
            names[own],
            names[other],
            float(rates[other] - rates[own]),
            ends(self._intervals["gap"]),
            float(divide(rates[own], rates[other])),
            ends(self._intervals["ratio"]),
            float(self.p_values[own, other]),
            VERDICTS[self._verdicts[own, other]],
        )

    @cached_property
    def _wanted(self) -> GroupRates:
        return self.rates.of_outcome(self.constraint.favourable)

    @cached_property
    def _tested(self) -> Mask:
        return ~np.isnan(self.p_values)

    @cached_property
    def _evidence(self) -> list[Any]:
        """[own, other] keys, the weightiest last, that rise with the evidence of being behind."""
        rates, (low, _) = self._wanted.rates, self._intervals["gap"]
        gaps = rates - rates[:, None]
        # Adjusted p-values tie at 0 and at 1, where the gap that is surely there decides.
        return [low, np.sign(gaps) * -np.log(self.p_values.clip(1e-300)), gaps > 0]

    @cached_property
    def _verdicts(self) -> Indices:
        """[own, other]: a place in `VERDICTS`, for whether `own` is too far behind."""
        bound = self.constraint.bound
        beyond = bound.excess(self._intervals[bound.measure])
        return np.select([(beyond <= ROUNDING).all(0), (beyond > ROUNDING).all(0)], [0, 2], 1)

    @cached_property
    def _intervals(self) -> dict[str, Floats]:
        """[end, own, other], for the gap and for the ratio."""
        wanted = self._wanted
        rates, limits = wanted.rates, wanted.interval(self.level)
        gaps, ratios = gap_intervals(rates, *limits), ratio_intervals(rates, *limits)
        if len(wanted.by_split) > 1:
            # Splits also show how much refitting moves a gap. Their spread cannot stand alone:
            # a tiny group whose few rows always get the same answer has none.
            def margin(values: Floats) -> Floats:
                differences = values[:, None] - values[..., None]
                return margin_of_error(differences, wanted.overlap, self.level, MIN_DEGREES)

            gap, reach = rates - rates[:, None], margin(wanted.by_split)
            gaps = np.fmin(gaps[0], gap - reach).clip(-1), np.fmax(gaps[1], gap + reach).clip(max=1)
            ratio = divide(rates[:, None], rates)
            factor = np.exp(margin(divide(wanted.by_split, rates)).clip(max=100))
            ratios = np.fmin(ratios[0], ratio / factor), np.fmax(ratios[1], ratio * factor)
        return {"gap": np.array(gaps), "ratio": np.array(ratios)}


def judge(
    constraints: Sequence[Constraint], sample: Sample, min_group: float = 0
) -> list[Judgement]:
    """Judge each constraint on one sample, with one adjustment for all their pairs.

    Parameters
    ----------
    constraints : list of Constraint
    sample : Sample
    min_group : float
        Smaller groups stay out of the observed figure. They are tested, one by one and pooled.

    Returns
    -------
    list of Judgement
    """
    return judge_rates(
        [
            (constraint, sample.rates(constraint.rate, constraint.groups))
            for constraint in constraints
        ],
        min_group,
    )


def judge_rates(
    measured: Sequence[tuple[Constraint, GroupRates]], min_group: float = 0
) -> list[Judgement]:
    """The same for rates that are measured already, on one sample or over splits."""
    # Two bounds on the same rates ask nothing more of chance than one does.
    distinct = {
        (constraint.rate, constraint.groups): (constraint, rates) for constraint, rates in measured
    }
    tests = {key: _test_pairs(*value, min_group) for key, value in distinct.items()}
    halves = [raw[np.triu_indices(len(raw), 1)] for _, _, raw in tests.values()]
    adjusted = holm(np.concatenate(halves))
    level = LEVEL / max(np.isfinite(adjusted).sum(), 1)
    start = 0
    for _, _, p in tests.values():
        upper, pairs = np.triu_indices(len(p), 1), comb(len(p), 2)
        p[upper] = p.T[upper] = adjusted[start : start + pairs]
        start += pairs
    return [
        Judgement(constraint, *tests[constraint.rate, constraint.groups], level)
        for constraint, _ in measured
    ]


def overall_verdict(judgements: Iterable[Judgement]) -> Verdict:
    """The worst of their verdicts."""
    return max((judgement.verdict for judgement in judgements), key=VERDICTS.index)


def largest_violation(constraints: Iterable[Constraint], sample: Sample) -> float:
    """How far the worst pair lies beyond its bound: 0 if none does, infinite if it is undefined."""
    violations = [0.0]
    for constraint in constraints:
        rates = (
            sample.rates(constraint.rate, constraint.groups).of_outcome(constraint.favourable).rates
        )
        violations.append(
            constraint.bound.violation(rates.min(), rates.max()) if len(rates) > 1 else np.nan
        )
    return np.inf if np.isnan(violations).any() else round(float(max(violations)), 12)


def _test_pairs(
    constraint: Constraint, rates: GroupRates, min_group: float
) -> tuple[GroupRates, Mask, Floats]:
    groups = constraint.groups
    counted = groups.reliable(min_group, rates.members)
    small = ~counted & (rates.members > 0) & [name not in groups.unknown for name in groups.names]
    if small.sum() > 1:
        rates, counted = rates.with_pool(small, POOL), np.append(counted, False)
    p = p_values(rates.rates, rates.sizes)
    np.fill_diagonal(p, np.nan)
    if small.sum() > 1:  # the pool is not independent of its own members
        p[-1, :-1][small] = p[:-1, -1][small] = np.nan
    return rates, counted, p
