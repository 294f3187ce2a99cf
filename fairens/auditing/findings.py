"""All that an audit finds, and the gate that stated bounds make of it."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from threadpoolctl import threadpool_limits

from fairens.auditing.audit_options import AuditOptions
from fairens.auditing.comparisons import POOLED, Comparison, Question, gravest
from fairens.auditing.drift import Drift, find_drift
from fairens.auditing.outcomes import AuditedOutcome, AuditedTable
from fairens.auditing.questions import Agenda, estimate
from fairens.auditing.scores import ScoreFindings, examine_scores
from fairens.errors import InputError, Notice, counted, listing, sized
from fairens.fairness.constraints import FOUR_FIFTHS, SELECTION_RATE, Constraint, Rate
from fairens.fairness.estimates import Estimates
from fairens.fairness.goal import Bounds
from fairens.fairness.groups import Groups
from fairens.fairness.judging import Judgement, judge_estimates
from fairens.fairness.rates import Sample
from fairens.spelling import option
from fairens.tables.features import infer_features, read_features
lazy from fairens.auditing.drivers import find_drivers
lazy from fairens.auditing.proxies import Proxies, find_proxies
lazy from fairens.auditing.situation import unlike_rows
lazy from fairens.auditing.subgroups import Subgroups, find_subgroups


class Drivers(NamedTuple):
    """Each column's part of a gap, largest first. With `remainder` they add up to it."""

    comparison: Comparison
    parts: dict[str, float]

    @property
    def remainder(self) -> float:
        return self.comparison.pair.gap - sum(self.parts.values())


@dataclass(eq=False)
class OutcomeFindings:
    """The answers about one outcome. The last three are there if they were asked for."""

    agenda: Agenda
    questions: list[Question]
    drivers: list[Drivers] | None = None
    situation: pd.DataFrame | None = None
    subgroups: Subgroups | None = None

    @property
    def outcome(self) -> AuditedOutcome:
        return self.agenda.outcome

    def plain(self, *measures: Rate, part: str | None = None) -> list[Question]:
        """The questions without controls, of the main measure unless others are named."""
        asked = self._by_scope.get((part, False), ())
        return [
            x for measure in measures or [self.agenda.main] for x in asked if x.measure == measure
        ]

    def judged(self, *measures: Rate, part: str | None = None) -> list[Question]:
        """Those that verdicts rest on: under any controls, by default of the bounded measures."""
        controlled = self._by_scope.get((part, True), ())
        return [
            question
            for measure in measures or self.agenda.bounded
            for question in [x for x in controlled if x.measure == measure]
            or self.plain(measure, part=part)
        ]

    @property
    def parts(self) -> list[str]:
        return list(dict.fromkeys(x for x, _ in self._by_scope if x is not None and x != POOLED))

    @cached_property
    def gravest_by_part(self) -> dict[str, Comparison | None]:
        return {part: gravest(x.gravest for x in self.judged(part=part)) for part in self.parts}

    @cached_property
    def gate(self) -> list[Question]:
        """The stated bounds, in the groupings that they were stated for: overall, and pooled."""
        last = self.outcome.groupings[-1]
        named = {groups.attribute for groups in last.compared(self.agenda.bounds.separately)}
        named |= {self.outcome.groupings[0].attribute} - {x.attribute for x in last.attributes}
        asked = [*self.judged(), *self.judged(part=POOLED)]
        return [x for x in asked if x.stated and x.groups.attribute in named]

    @property
    def passed(self) -> bool:
        return not any(question.failures for question in self.gate)

    @cached_property
    def drift(self) -> Drift | None:
        return find_drift(self.judged(), {part: self.judged(part=part) for part in self.parts})

    @cached_property
    def scores(self) -> ScoreFindings | None:
        selections = [question for question in self.plain() if question.groups.certain]
        scored = self.outcome.scores is not None and selections
        return examine_scores(self.outcome, selections) if scored else None

    @cached_property
    def blank_behind(self) -> list[Judgement]:
        """Where the rows with a blank group do worse than the rest. No bound sees those rows."""
        outcome, measured = self.outcome, []
        for groups in outcome.groupings:
            if not (groups.attributes or groups.counted.all()):
                sides = Groups(groups.counted.astype(np.intp), ("blank", "rest"), groups.attribute)
                measured += [
                    _measured(outcome.sample, measure, sides, outcome.favourable)
                    for measure in self.agenda.bounded
                ]
        judgements = judge_estimates(measured) if measured else []
        return [judgement for judgement in judgements if judgement.pair(0, 1).disadvantaged]

    @cached_property
    def left_out_unevenly(self) -> Judgement | None:
        """Where one group lost more of its rows to blanks than chance explains."""
        left_out, audited = self.outcome.left_out, self.agenda.audited
        if not (left_out == 1).any():
            return None
        everyone, rows = audited.everyone, ~np.isnan(left_out)
        counts = None if everyone.counts is None else np.nan_to_num(everyone.counts)
        sample = Sample(left_out == 1, ids=everyone.ids, counts=counts)[rows]
        measured = [
            _measured(sample, SELECTION_RATE, groups[rows], favourable=False)
            for groups in audited.groupings
            if not groups.attributes
        ]
        uneven = [x for x in judge_estimates(measured) if x.quoted and x.quoted.disadvantaged]
        return min(uneven, key=lambda judgement: judgement.p_value, default=None)

    @cached_property
    def _by_scope(self) -> dict[tuple[str | None, bool], list[Question]]:
        found: dict[tuple[str | None, bool], list[Question]] = {}
        for question in self.questions:
            found.setdefault((question.part, bool(question.controls)), []).append(question)
        return found


@dataclass(frozen=True, eq=False)
class Findings:
    options: AuditOptions
    bounds: Bounds
    audited: AuditedTable
    outcomes: list[OutcomeFindings]
    notices: list[str]
    proxies: list[Proxies] = field(default_factory=list)

    @property
    def questions(self) -> list[Question]:
        return [question for found in self.outcomes for question in found.questions]

    @property
    def gated(self) -> bool:
        return any(found.gate for found in self.outcomes)

    @property
    def passed(self) -> bool:
        return all(found.passed for found in self.outcomes)


def examine(audited: AuditedTable, options: AuditOptions, bounds: Bounds) -> Findings:
    agendas = [
        Agenda(outcome, audited, bounds, options.min_group_rows(outcome.sample.people.sum()))
        for outcome in audited.outcomes
    ]
    # The controls' matrices are small, so further threads would only spin while they wait.
    with threadpool_limits(1, "blas") if audited.controls else nullcontext():
        outcomes = [OutcomeFindings(agenda, agenda.questions()) for agenda in agendas]
    notices = [*audited.notices, *_set_aside(outcomes[0].plain())]
    findings = Findings(options, bounds, audited, outcomes, notices)
    return _with_inquiries(findings) if options.inquiry else findings


def _measured(
    sample: Sample, measure: Rate, groups: Groups, favourable: bool
) -> tuple[Constraint, Estimates]:
    """What the judge needs to test a gap that no bound covers."""
    constraint = Constraint(measure, groups, FOUR_FIFTHS, favourable, stated=False)
    return constraint, estimate(sample, measure, groups)[0]


def _set_aside(questions: Sequence[Question]) -> Iterator[str]:
    """Say what becomes of the small groups and the unknown ones."""
    for question in questions:
        groups, least = question.groups, counted(question.min_group, "row")
        small = np.flatnonzero(groups.known & ~question.first.counted[: groups.count])
        advice = f"{option('min_group')} sets that size."
        if not question.reliable:
            yield Notice(
                f"Fewer than two groups by {groups.attribute!r} have at least {least}, so every "
                "group counts, however small, and the observed gap is unreliable.",
                advice,
            )
        elif len(small):
            sizes = {groups.names[at]: question.measured.members[at] for at in small}
            yield Notice(
                f"Groups with fewer than {least} are tested, but stay out of the observed gap and "
                f"ratio: {sized(sizes)}.",
                advice,
            )
        if not (groups.attributes or groups.known.all()):
            unknown = [name for name in groups.names if name in groups.unknown]
            yield (
                f"In {groups.attribute!r}, these are taken as no answer, and so are tested only "
                f"for being behind: {listing(unknown)}."
            )


def _with_inquiries(findings: Findings) -> Findings:
    """Add what was asked about the other columns. A plain audit loads none of these libraries."""
    options, table = findings.options, findings.audited.table
    columns, unused = infer_features(
        table, exclude=[*options.roles, *options.drop], types=options.types, bands=options.bands
    )
    if not columns:
        inquiry = option(str(options.inquiry))
        raise InputError(f"{inquiry} needs columns besides the decision, label and group")
    features, on_reading = read_features(table, columns)
    notices = [*unused, *on_reading, f"Rows were compared on: {', '.join(features.columns)}."]

    proxies, first = [], findings.outcomes[0].outcome
    for groups in first.attributes if options.proxies else ():
        if revealed := find_proxies(groups, first.sample, features.iloc[first.rows]):
            proxies.append(revealed)
        else:
            notices.append(f"The groups by {groups.attribute!r} are too small to find proxies.")
    for found in findings.outcomes:
        outcome, own = found.outcome, features.iloc[found.outcome.rows]
        if options.drivers:
            asked = [
                x for x in found.plain(*found.agenda.bounded) if x.groups in outcome.attributes
            ]
            drivers = [_drivers(question, own) for question in asked]
            found.drivers = list(filter(None, drivers))
            notices += [
                f"The groups by {question.groups.attribute!r} have too few rows to account for "
                f"their {question.measure.gap_words}."
                for question, explained in zip(asked, drivers, strict=True)
                if not explained
            ]
        if options.subgroups:
            found.subgroups = find_subgroups(
                outcome.sample, own, outcome.favourable, outcome.scores
            )
        if options.situation and not outcome.is_amount:
            settings = found.agenda.min_group, options.neighbors, options.threshold
            found.situation = unlike_rows(outcome, own, *settings)
    return replace(
        findings, proxies=proxies, notices=list(dict.fromkeys([*findings.notices, *notices]))
    )


def _drivers(question: Question, features: pd.DataFrame) -> Drivers | None:
    """For the gravest pair, or else the widest, if its groups are large enough."""
    codes = question.groups.among(question.sample.among(question.measure)).codes
    pairs = filter(None, [getattr(question.gravest, "pair", None), question.first.widest])
    sign = 1 if question.outcome.favourable else -1
    for pair in pairs:
        own, other = map(question.names.index, (pair.group, pair.other))
        if parts := find_drivers(question.sample, codes == own, codes == other, features):
            ranked = sorted(parts, key=lambda name: -sign * parts[name])
            return Drivers(Comparison(question, own, other), {x: sign * parts[x] for x in ranked})
    return None
