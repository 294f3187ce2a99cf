"""The judge of gaps, for audits, comparisons, hold-outs and the estimators.

The range of the groups' rates is set by the smallest group, and so says nothing about the large
ones. Each pair of groups is therefore judged by its own interval and test.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fairens.fairness.constraints import Constraint
from fairens.fairness.estimates import Contrasts, Estimates
from fairens.fairness.groups import Floats, Indices, Mask
from fairens.fairness.rates import GroupRates, Sample
from fairens.fairness.statistics import LEVEL, holm

Verdict = Literal["within", "undecided", "exceeds"]
VERDICTS: tuple[Verdict, ...] = ("within", "undecided", "exceeds")  # from best to worst
WITHIN, UNDECIDED, EXCEEDS = range(3)  # their places
POOL = "small groups together"
ROUNDING = 1e-12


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
    """What the evidence says about one constraint. Each matrix is indexed [own, other].

    Attributes
    ----------
    constraint : Constraint
    estimates : Estimates
        Of the positive outcome. Where several groups are small, they come last once more, pooled.
    counted : ndarray of bool
        The groups that are known and large enough for the `observed` figure. All are tested.
    judged : matrix of bool
        Where it is asked whether one is behind the other. Nobody is measured against an unknown,
        nor against any group but a stated reference.
    raw_p_values, p_values : matrix
        Before and after the adjustment, and NaN for the pairs that were not tested.
    level : float
        The chance that one pair's interval misses the truth.
    """

    constraint: Constraint
    estimates: Estimates
    counted: Mask
    judged: Mask
    raw_p_values: Floats
    p_values: Floats
    level: float

    @cached_property
    def contrasts(self) -> Contrasts:
        return self.estimates.contrasts(self.constraint.favourable, self.level)

    @cached_property
    def excess(self) -> Floats:
        """How far the estimate, and each end of its interval, lies beyond the bound."""
        bound = self.constraint.bound
        return bound.excess(self.contrasts[bound.measure])

    @cached_property
    def verdicts(self) -> Indices:
        """A place in `VERDICTS`, for whether one is too far behind the other.

        Inferred groups are never `within`: their interval rests on an assumption.
        """
        ends = self.excess[1:]
        within = (ends <= ROUNDING).all(axis=0) & self.constraint.groups.certain
        return np.select([within, (ends > ROUNDING).all(axis=0)], [WITHIN, EXCEEDS], UNDECIDED)

    @property
    def observed(self) -> float:
        """The widest gap, or the lowest ratio, among the counted groups. NaN if undefined."""
        return getattr(self.widest, self.constraint.bound.measure) if self._complete else np.nan

    @property
    def observed_within(self) -> bool:
        """Whether the observed figure keeps to the bound. An undefined one does not."""
        return bool(self.constraint.bound.excess(self.observed) <= ROUNDING)

    @property
    def verdict(self) -> Verdict:
        """The worst pair's. A counted group whose figure is undefined leaves it undecided."""
        least = WITHIN if self._complete else UNDECIDED
        return VERDICTS[self.verdicts[self._tested].max(initial=least)]

    @property
    def p_value(self) -> float:
        return np.fmin.reduce(self.p_values, axis=None, initial=np.nan)

    @cached_property
    def widest(self) -> Pair | None:
        """Among the counted groups, the pair that is furthest apart."""
        keys = [self.contrasts["gap"][0], np.nan_to_num(self.excess[0], nan=-np.inf)]
        return self._last(self._among_counted & self._tested, keys)

    @cached_property
    def surest(self) -> Pair | None:
        """The pair whose interval reaches least far back inside the bound.

        A tiny group can have the widest gap by chance, but not this one.
        """
        return self._last(self._tested, self._sureness)

    @cached_property
    def worst(self) -> Pair | None:
        """The surest of the pairs that set the verdict."""
        return self._last(self._tested, [*self._sureness, self.verdicts])

    @property
    def quoted(self) -> Pair | None:
        """The pair that reports give: the surest, unless it is a set-aside group's chance gap."""
        pair, names = self.surest, self.estimates.names
        if pair is None or pair.disadvantaged:
            return pair
        counted = all(self.counted[names.index(name)] for name in (pair.group, pair.other))
        return pair if counted else self.widest or pair

    def breaks(self, pair: Pair) -> bool:
        """Whether the pair's observed figure is beyond the bound, be it by chance."""
        bound = self.constraint.bound
        return bool(bound.excess(getattr(pair, bound.measure)) > ROUNDING)

    def pair(self, own: int, other: int) -> Pair:
        gap, ratio = (self.contrasts[name][:, own, other].tolist() for name in ("gap", "ratio"))
        return Pair(
            self.estimates.names[own],
            self.estimates.names[other],
            gap[0],
            (gap[1], gap[2]),
            ratio[0],
            (ratio[1], ratio[2]),
            float(self.p_values[own, other]),
            VERDICTS[self.verdicts[own, other]],
        )

    def _last(self, among: Mask, keys: Sequence[Any]) -> Pair | None:
        position = last_by(among, keys)
        return self.pair(*position) if position else None

    @cached_property
    def _tested(self) -> Mask:
        return self.judged & ~np.isnan(self.contrasts["gap"][0])

    @cached_property
    def _among_counted(self) -> Mask:
        others = self.counted | (self.constraint.reference is not None)
        return self.judged & self.counted[:, None] & others

    @property
    def _complete(self) -> bool:
        return self.widest is not None and bool(self._tested[self._among_counted].all())

    @cached_property
    def _sureness(self) -> list[Any]:
        return [np.nan_to_num(self.excess[1:].min(axis=0)), self.contrasts["gap"][0] >= 0]


def last_by(among: Mask, keys: Sequence[Any]) -> tuple[int, int] | None:
    """The position that sorts last, by keys of which the last weighs most."""
    positions = np.argwhere(among)
    if not len(positions):
        return None
    own, other = positions[np.lexsort([key[among] for key in keys])[-1]].tolist()
    return own, other


def judge_estimates(
    measured: Sequence[tuple[Constraint, Estimates]], min_group: float = 0
) -> list[Judgement]:
    """Judge each constraint by its estimates, with one adjustment for all their pairs.

    Groups under `min_group` stay out of the observed figure, but are tested, singly and pooled.
    """
    # Two bounds on the same means ask nothing more of chance than one does.
    keys = [(constraint.rate, constraint.groups) for constraint, _ in measured]
    tests = {
        key: _tests(*x, min_group) for key, x in dict(zip(keys, measured, strict=True)).items()
    }
    raw = [p[np.triu_indices(len(p), 1)] for *_, p in tests.values()]
    adjusted = holm(np.concatenate(raw))
    level, p_values = LEVEL / max(np.isfinite(adjusted).sum(), 1), {}
    for key, own in zip(tests, np.split(adjusted, np.cumsum(list(map(len, raw)))), strict=False):
        p_values[key] = p = tests[key][-1].copy()
        upper = np.triu_indices(len(p), 1)
        p[upper] = p.T[upper] = own
    return [
        Judgement(constraint, *tests[key], p_values[key], level)
        for (constraint, _), key in zip(measured, keys, strict=True)
    ]


def overall_verdict(judgements: Iterable[Judgement]) -> Verdict:
    """The worst of their verdicts."""
    return max((judgement.verdict for judgement in judgements), key=VERDICTS.index)


def largest_violation(constraints: Iterable[Constraint], sample: Sample) -> float:
    """How far the worst pair lies beyond its bound: 0 if none does, infinite if it is undefined."""
    violations = [0.0]
    for constraint in constraints:
        measured = sample.rates(constraint.rate, constraint.groups)
        rates = measured.of_outcome(constraint.favourable).rates
        if len(rates) < 2:
            return np.inf
        violations.append(constraint.bound.violation(rates.min(), rates.max()))
    return np.inf if np.isnan(violations).any() else round(float(max(violations)), 12)


def _tests(
    constraint: Constraint, estimates: Estimates, min_group: float
) -> tuple[Estimates, Mask, Mask, Floats]:
    """Who is compared with whom: a `Judgement`'s fields, up to its raw p-values."""
    groups, present = constraint.groups, estimates.members > 0
    counted = groups.reliable(min_group, estimates.members)
    others, small = counted | groups.known, ~counted & groups.known & present
    if constraint.reference is not None:
        others = np.array([name == constraint.reference for name in groups.names])
        small &= ~others
    judged = np.outer(present, present & others) & ~np.eye(groups.count, dtype=bool)
    if isinstance(estimates, GroupRates) and small.sum() > 1:
        estimates, counted = estimates.with_pool(small, POOL), np.append(counted, False)
        judged = np.pad(judged, (0, 1))
        judged[-1, :-1] = present & others & ~small  # it is not independent of its own members
        judged[:-1, -1] = present & ~small & (constraint.reference is None)
    p = np.where(judged | judged.T, estimates.p_values, np.nan)
    # An unknown is tested only as the one behind.
    lead = (estimates.values - estimates.values.T) * (1 if constraint.favourable else -1)
    ahead = (lead > 0) & np.pad(~groups.known, (0, len(p) - groups.count))[:, None] & ~judged.T
    return estimates, counted, judged, np.where((ahead | ahead.T) & ~np.isnan(p), 1.0, p)
