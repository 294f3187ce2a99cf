"""One rate, compared between the groups of one attribute."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairens.fairness.confusion import divide
from fairens.fairness.constraints import FOUR_FIFTHS, Rate
from fairens.fairness.groups import Groups
from fairens.fairness.judging import VERDICTS, Judgement, Pair, Verdict
from fairens.fairness.rates import GroupRates


class Case(NamedTuple):
    """A pair of groups, with the judgement that it comes from."""

    judgement: Judgement
    pair: Pair

    @property
    def behind(self) -> bool:
        """Whether its test or its interval shows that the pair's first group is behind."""
        return self.pair.disadvantaged or self.pair.verdict == "exceeds"

    @property
    def evidence(self) -> tuple[float, ...]:
        """A key that rises with the evidence that the pair's first group is behind."""
        return self.behind, self.pair.gap > 0, -self.pair.p_value, self.pair.gap_interval[0]

    @property
    def severity(self) -> tuple[float, ...]:
        return VERDICTS.index(self.pair.verdict), *self.evidence


def gravest(cases: Iterable[Case | None]) -> Case | None:
    """The case with the worst verdict, and among those the strongest evidence."""
    return max(filter(None, cases), key=lambda case: case.severity, default=None)


def strongest(cases: Iterable[Case | None]) -> Case | None:
    return max(filter(None, cases), key=lambda case: case.evidence, default=None)


def case_of(judgement: Judgement, pair: Pair | None) -> Case | None:
    return Case(judgement, pair) if pair else None


@dataclass(frozen=True)
class Standing:
    """Where one group stands. `wanted` and `rate` are of the outcome that people want.

    `evidence` sets its p-value, and `rulings`, one for each limit, set its verdict. They are
    against any group, unless a reference was stated. `shown_behind` is its gravest case against
    any group, if the evidence shows one.
    """

    group: str
    count: int
    wanted: int
    rate: float
    interval: tuple[float, float]
    counted: bool
    ratio: float
    against_reference: Pair | None
    shown_behind: Case | None
    evidence: Case | None
    rulings: list[Case]

    @property
    def verdict(self) -> Verdict:
        ruling = gravest(self.rulings)
        return ruling.pair.verdict if ruling else "undecided"


@dataclass(frozen=True, eq=False)
class Comparison:
    """The judgements of one rate in one grouping.

    Attributes
    ----------
    judgements : list of Judgement
        One for each stated bound, and one for the four-fifths rule where it applies.
    people : GroupRates
        The same rate without survey weights.
    stated_reference : str, optional
    """

    judgements: list[Judgement]
    people: GroupRates
    stated_reference: str | None = None

    @property
    def groups(self) -> Groups:
        return self.judgements[0].constraint.groups

    @property
    def rate(self) -> Rate:
        return self.judgements[0].constraint.rate

    @property
    def limits(self) -> list[Judgement]:
        """What verdicts are against: the stated bounds, or else the four-fifths rule."""
        return [each for each in self.judgements if each.constraint.stated] or self.judgements

    @property
    def four_fifths(self) -> Judgement:
        return next(each for each in self.judgements if each.constraint.bound == FOUR_FIFTHS)

    @property
    def strongest(self) -> Case | None:
        return strongest([case_of(self.limits[0], self.limits[0].strongest), self.worst])

    @property
    def worst(self) -> Case | None:
        return gravest(case_of(each, each.worst) for each in self.limits)

    @cached_property
    def wanted(self) -> GroupRates:
        return self.limits[0].rates.of_outcome(self.limits[0].constraint.favourable)

    @cached_property
    def reference(self) -> str | None:
        """The stated group, or else the known and counted one with the highest rate."""
        names, counted = self.groups.names, self.limits[0].counted
        if self.stated_reference in names:
            return self.stated_reference
        rates = self.wanted.rates
        ranked = [
            (counted[at], rates[at], self.people.members[at], name)
            for at, name in enumerate(names)
            if name not in self.groups.unknown and not np.isnan(rates[at])
        ]
        return max(ranked)[-1] if ranked else None

    @cached_property
    def small(self) -> list[str]:
        """The known groups that are too small for the observed figure."""
        counted = zip(self.groups.names, self.limits[0].counted, strict=False)
        return [name for name, large in counted if not (large or name in self.groups.unknown)]

    @cached_property
    def standings(self) -> list[Standing]:
        """Each group's, and last that of the small groups together, where there are several."""
        first, names, rates = self.limits[0], self.wanted.names, self.wanted.rates
        people = self.people.of_outcome(first.constraint.favourable)
        if len(names) > self.groups.count:
            people = people.with_pool(np.isin(self.groups.names, self.small), names[-1])
        low, high = self.wanted.interval()
        ratios = divide(rates, rates[names.index(self.reference)] if self.reference else np.nan)
        return [
            Standing(
                name,
                int(people.totals[0, at]),
                int(people.hits[0, at]),
                float(rates[at]),
                (float(low[at]), float(high[at])),
                bool(first.counted[at]),
                float(ratios[at]),
                first.of_group(name, self.reference) if self.reference else None,
                *self._cases(at),
            )
            for at, name in enumerate(names)
        ]

    def standing(self, group: str) -> Standing:
        return self.standings[self.wanted.names.index(group)]

    def _cases(self, at: int) -> tuple[Case | None, Case | None, list[Case]]:
        names, rates, first = self.wanted.names, self.wanted.rates, self.limits[0]

        def against(other: str | None) -> list[Case]:
            pairs = ((each, each.of_group(names[at], other)) for each in self.limits)
            return [Case(each, pair) for each, pair in pairs if pair]

        # The pair with the worst verdict may be a vague one, beside another that is sure.
        surest = np.where(rates > rates[at], first.p_values[at], np.nan)
        rulings = against(None)
        cases = [*rulings, *against(names[np.nan_to_num(surest, nan=2).argmin()])]
        to_reference = against(self.reference) if self.reference else []
        if to_reference and self.reference == self.stated_reference:
            return gravest(c for c in cases if c.behind), strongest(to_reference), to_reference
        if [c.pair.verdict for c in to_reference] == [c.pair.verdict for c in rulings]:
            rulings = to_reference
        return gravest(c for c in cases if c.behind), strongest(cases), rulings
