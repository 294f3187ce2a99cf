"""Which questions an audit asks of an outcome, and which of them are adjusted together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from fairens.auditing.comparisons import POOLED, Question
from fairens.auditing.outcomes import AuditedOutcome, AuditedTable
from fairens.fairness import constraints as c
from fairens.fairness.controls import Control
from fairens.fairness.estimates import Estimates
from fairens.fairness.goal import Bounds
from fairens.fairness.groups import Floats, Groups, Indices
from fairens.fairness.inferred import InferredGroups, inferred_means
from fairens.fairness.judging import judge_estimates
from fairens.fairness.means import GroupMeans
from fairens.fairness.overlap import like_for_like
from fairens.fairness.rates import Sample


def estimate(
    sample: Sample, measure: c.Rate, groups: Groups, controls: Sequence[Control] = ()
) -> tuple[Estimates, Floats | None]:
    """Each group's mean; and under controls, how many have a like in each other group."""
    if isinstance(groups, InferredGroups):
        return inferred_means(sample, measure, groups, controls), None
    if controls:
        return like_for_like(sample, measure, groups, controls)
    if sample.outcomes.dtype == bool:
        return sample.rates(measure, groups), None
    return GroupMeans.of(sample, groups), None


class _Scope(NamedTuple):
    """Some of an outcome's rows, and the columns in which those compared must be alike."""

    part: str | None
    rows: Indices | slice
    controls: Mapping[str, Control]


@dataclass(frozen=True, eq=False)
class Agenda:
    """What is asked of one outcome."""

    outcome: AuditedOutcome
    audited: AuditedTable
    bounds: Bounds
    min_group: int

    @property
    def main(self) -> c.Rate:
        return c.MEAN if self.outcome.is_amount else c.SELECTION_RATE

    @property
    def bounded(self) -> tuple[c.Rate, ...]:
        """The measures that the criterion or a bound names."""
        if self.outcome.is_amount:
            return (c.MEAN,)
        by_ratio = () if self.bounds.min_ratio is None else (c.SELECTION_RATE,)
        return tuple(dict.fromkeys([*self.bounds.rates, *by_ratio]))

    @property
    def measures(self) -> tuple[c.Rate, ...]:
        labelled, scored = self.outcome.sample.labels is not None, self.outcome.scores is not None
        measures = [self.main]
        if labelled:
            measures += [c.TRUE_POSITIVE_RATE, c.FALSE_POSITIVE_RATE]
        if scored:
            measures += [c.MEAN, c.CALIBRATION] if labelled else [c.MEAN]
        return tuple(measures)

    @cached_property
    def controls(self) -> dict[str, Control]:
        return {name: x[self.outcome.rows] for name, x in self.audited.controls.items()}

    def questions(self) -> list[Question]:
        """An attribute's answers depend on no other attribute, and its overall ones on no part."""
        return [
            question
            for scopes, measures in self._layers()
            for groups in self.outcome.groupings
            for family in (measures[:1], measures[1:])
            if family
            for question in self._ask(groups, family, scopes)
        ]

    def _layers(self) -> Iterator[tuple[list[_Scope], tuple[c.Rate, ...]]]:
        everyone, parts = slice(None), self.audited.parts
        # Calibration has the score for its control, and takes no others.
        uncalibrated = tuple(measure for measure in self.measures if measure != c.CALIBRATION)
        yield [_Scope(None, everyone, {})], self.measures
        if self.controls:
            yield [_Scope(None, everyone, self.controls)], uncalibrated
        if parts:
            groups = parts.groups[self.outcome.rows]
            pooled = self.controls | {groups.attribute: Control(groups.codes)}
            yield [_Scope(POOLED, everyone, pooled)], uncalibrated
            filled = [x for x in zip(groups.names, groups.rows(), strict=True) if len(x[1])]
            for controls in [{}, self.controls] if self.controls else [{}]:
                scopes = [_Scope(name, rows, controls) for name, rows in filled]
                yield scopes, tuple(dict.fromkeys([self.main, *self.bounded]))

    def _ask(
        self, groups: Groups, family: Sequence[c.Rate], scopes: Sequence[_Scope]
    ) -> Iterator[Question]:
        unjudged, measured = [], []
        for part, rows, controls in scopes:
            own = groups if isinstance(rows, slice) else groups[rows]
            sample, alike_in = self.outcome.sample[rows], [x[rows] for x in controls.values()]
            for measure in family:
                found, alike = self._estimate(sample, rows, measure, own, alike_in)
                limits = self._limits(measure, own)
                measured += [(limit, found) for limit in limits]
                about = self.min_group, tuple(controls), alike, part
                unjudged.append((Question(self.outcome, sample, found, [], *about), len(limits)))
        judgements = iter(judge_estimates(measured, self.min_group))
        for question, count in unjudged:
            yield replace(question, judgements=list(islice(judgements, count)))

    def _estimate(
        self,
        sample: Sample,
        rows: Indices | slice,
        measure: c.Rate,
        groups: Groups,
        controls: Sequence[Control],
    ) -> tuple[Estimates, Floats | None]:
        scores = self.outcome.scores
        if measure == c.MEAN and scores is not None:
            sample = replace(sample, outcomes=scores[rows])
        if measure == c.CALIBRATION:
            known = np.where(np.isnan(sample.labels), np.nan, 1)
            labels = replace(sample, outcomes=sample.labels == 1, labels=known)
            return estimate(labels, c.TRUE_POSITIVE_RATE, groups, [self._score])
        return estimate(sample, measure, groups, controls)

    @cached_property
    def _score(self) -> Control:
        return Control.of(self.outcome.scores)

    def _limits(self, measure: c.Rate, groups: Groups) -> list[c.Constraint]:
        bounds, stated = self.bounds, list[c.Bound]()
        if bounds.max_gap is not None and measure in bounds.rates:
            stated.append(c.MaxGap(bounds.max_gap))
        if bounds.min_ratio is not None and measure == self.main:
            stated.append(c.MinRatio(bounds.min_ratio))
        # A score wrongs the group that has the wanted label more often than others who score alike.
        favourable = self.outcome.favourable != (measure == c.CALIBRATION)
        reference = self.audited.references.get(groups.attribute)
        return [
            c.Constraint(measure, groups, bound, favourable, bool(stated), reference)
            for bound in stated or [c.FOUR_FIFTHS]
        ]
