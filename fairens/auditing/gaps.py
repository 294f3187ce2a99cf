"""All the gaps in one set of decisions, and the gate that stated bounds make of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fairens.auditing.comparison import Case, Comparison, gravest, strongest
from fairens.auditing.decisions import mass, people
from fairens.fairness.confusion import ConfusionCounts
from fairens.fairness.constraints import FOUR_FIFTHS, SELECTION_RATE, Constraint, Rate
from fairens.fairness.goal import Bounds
from fairens.fairness.groups import Groups
from fairens.fairness.judging import Judgement, Verdict, judge_rates, overall_verdict
from fairens.fairness.policies import met_as_observed
from fairens.fairness.rates import Sample
from fairens.metrics import METRICS

NEED_NO_LABELS = ("sd", "impact_ratio", "selection_rate", "noise_floor")
NEED_LABELS = ("eo", "fpr", "equalized_odds", "accuracy")

Plan = dict[tuple[Groups, Rate], list[Constraint]]


@dataclass(frozen=True)
class Rules:
    """What decisions are judged by. `references` maps an attribute to its stated reference."""

    bounds: Bounds
    favourable: bool = True
    min_group: int = 30
    references: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Gaps:
    """One model's decisions on some rows, judged by each attribute and by their crossing."""

    sample: Sample
    groups: Groups
    bounds: Bounds
    min_group: int
    by_grouping: Mapping[tuple[Groups, Rate], Comparison]

    @property
    def groupings(self) -> tuple[Groups, ...]:
        return *self.groups.attributes, self.groups

    def comparisons(self, *rates: Rate, among: Sequence[Groups] = ()) -> list[Comparison]:
        """Those of the criterion's rates in every grouping, unless others are named."""
        return [
            self.by_grouping[groups, rate]
            for rate in rates or self.rates
            for groups in among or self.groupings
        ]

    @property
    def rates(self) -> tuple[Rate, ...]:
        """The rates that the criterion or a bound names."""
        bounded = () if self.bounds.min_ratio is None else (SELECTION_RATE,)
        return tuple(dict.fromkeys([*self.bounds.rates, *bounded]))

    @property
    def strongest(self) -> Case | None:
        return strongest(each.strongest for each in self.comparisons())

    @property
    def worst(self) -> Case | None:
        return gravest(each.worst for each in self.comparisons())

    @property
    def p_value(self) -> float:
        return np.fmin.reduce([each.limits[0].p_value for each in self.comparisons()])

    @property
    def verdict(self) -> Verdict:
        return overall_verdict(limit for each in self.comparisons() for limit in each.limits)

    @property
    def stated(self) -> list[Judgement]:
        """The stated bounds, in every grouping."""
        judgements = (each for found in self.comparisons() for each in found.judgements)
        return [each for each in judgements if each.constraint.stated]

    @property
    def gate(self) -> list[Judgement]:
        """The stated bounds, in the groupings that they were stated for."""
        named = self.groups.compared(self.bounds.separately)
        return [each for each in self.stated if each.constraint.groups in named]

    @property
    def passed(self) -> bool:
        return all(map(met_as_observed, self.gate))

    @property
    def rows(self) -> int:
        """How many people have a group in every attribute."""
        return int(people(self.sample)[self.groups.counted].sum())

    @property
    def reliable(self) -> bool:
        return is_reliable(self.by_grouping[self.groups, SELECTION_RATE], self.min_group)

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Among the crossing's counted groups. Those that need labels are NaN without them."""
        judged = self.by_grouping[self.groups, SELECTION_RATE].limits[0]
        rows = self.groups.counted
        groups, sample = self.groups.keeping(judged.counted[: self.groups.count]), self.sample[rows]
        labels = sample.decisions if sample.labels is None else sample.labels
        high, favourable = np.zeros(groups.count, bool), judged.constraint.favourable
        weighted, plain = (
            ConfusionCounts.of(labels, sample.decisions, groups[rows], high, favourable, weights)
            for weights in (mass(sample), people(sample))
        )
        counts = replace(weighted, unweighted=plain.by_group.astype(int))
        known = NEED_NO_LABELS + (() if sample.labels is None else NEED_LABELS)
        return {
            name: METRICS[name](counts) if name in known and groups.count else np.nan
            for name in NEED_NO_LABELS + NEED_LABELS
        }


def is_reliable(comparison: Comparison, min_group: int) -> bool:
    """Whether the observed figure rests on groups that are large enough."""
    judged = comparison.limits[0]
    return bool((judged.rates.members[judged.counted] >= min_group).all())


def judge_gaps(samples: Sequence[tuple[Sample, Groups]], rules: Rules) -> list[Gaps]:
    """Judge one or several sets of rows, with one adjustment for all their pairs."""
    planned = [_constraints(groups, rules.bounds, rules.favourable) for _, groups in samples]
    measured = [
        (each, rates)
        for (sample, _), plan in zip(samples, planned, strict=True)
        for (groups, rate), constraints in plan.items()
        for rates in [sample.rates(rate, groups)]
        for each in constraints
    ]
    judged = {each.constraint: each for each in judge_rates(measured, rules.min_group)}

    def gaps(sample: Sample, groups: Groups, plan: Plan) -> Gaps:
        unweighted = replace(sample, weights=None, ids=None)
        by_grouping = {
            (grouping, rate): Comparison(
                [judged[each] for each in constraints],
                unweighted.rates(rate, grouping),
                rules.references.get(grouping.attribute),
            )
            for (grouping, rate), constraints in plan.items()
        }
        return Gaps(sample, groups, rules.bounds, rules.min_group, by_grouping)

    return [gaps(*sample, plan) for sample, plan in zip(samples, planned, strict=True)]


def _constraints(groups: Groups, bounds: Bounds, favourable: bool) -> Plan:
    """The bounds in every grouping, and the four-fifths rule whatever else was asked."""
    plan: Plan = {}
    for grouping in (*groups.attributes, groups):
        for each in replace(bounds, separately=False).constraints(grouping, favourable):
            plan.setdefault((grouping, each.rate), []).append(each)
        selection = plan.setdefault((grouping, SELECTION_RATE), [])
        if all(each.bound != FOUR_FIFTHS for each in selection):
            selection.append(Constraint(SELECTION_RATE, grouping, FOUR_FIFTHS, favourable, False))
    return plan
