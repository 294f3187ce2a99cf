"""The finding that opens an audit: a headline, a line for each question, and what to beware of."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairens.auditing.answers import answer, failure, figures, limits, small_group_ahead
from fairens.auditing.comparisons import POOLED, Comparison, Question, Standing, gravest
from fairens.auditing.findings import Findings, OutcomeFindings
from fairens.auditing.phrases import (
    as_wanted,
    breach_words,
    gap_words,
    joined,
    mean_words,
    measure_words,
    opening,
    outcome_words,
    pair_words,
)
from fairens.document.blocks import Block, Bullets, Paragraph
from fairens.document.wording import figure, group_words, p_words, percent, with_article
from fairens.fairness.constraints import (
    CALIBRATION,
    FALSE_POSITIVE_RATE,
    FOUR_FIFTHS,
    MEAN,
    SELECTION_RATE,
    TRUE_POSITIVE_RATE,
)
from fairens.fairness.judging import POOL, ROUNDING
from fairens.fairness.statistics import LEVEL

TOPICS = {
    SELECTION_RATE: "selection",
    TRUE_POSITIVE_RATE: "missed positives",
    FALSE_POSITIVE_RATE: "false positives",
    MEAN: "mean score",
    CALIBRATION: "calibration",
}


class Line(NamedTuple):
    standing: Standing
    text: str
    comparison: Comparison | None = None


def conclusion(findings: Findings) -> list[Block]:
    several = len(findings.outcomes) > 1

    def named(found: OutcomeFindings, text: str) -> str:
        return f"{found.outcome.name!r}, {text}" if several else opening(text)

    lines = [
        line._replace(text=named(found, line.text))
        for found in findings.outcomes
        for line in _lines(found)
    ]
    lines.sort(key=lambda line: -line.standing)
    after = [
        named(x, text)
        for make in (_cautions, _beyond_reference)
        for x in findings.outcomes
        for text in make(x)
    ]
    headline = _gate(findings) if findings.gated else _status(findings, lines)
    return [
        Paragraph(headline),
        Bullets([*(line.text for line in lines), *after]),
        Paragraph(" ".join(_assumptions(findings))),
    ]


def _lines(found: OutcomeFindings) -> Iterator[Line]:
    """One for each attribute in each bounded measure, and one for each other measure."""
    for measure in dict.fromkeys([*found.agenda.bounded, *found.agenda.measures]):
        overall, pooled = found.judged(measure), found.judged(measure, part=POOLED)
        if bounded := measure in found.agenda.bounded:
            yield from (_line(found, [question]) for question in overall)
            yield from _small_groups_ahead(found, overall)
        else:
            yield _line(found, overall)
        if pooled and (bounded or (_any_behind(pooled) and not _any_behind(overall))):
            yield _line(found, pooled)


def _line(found: OutcomeFindings, asked: Sequence[Question]) -> Line:
    """The gravest of these questions, which differ only in their attribute."""
    comparison = gravest(question.gravest for question in asked)
    question = comparison.question if comparison else asked[0]
    [plain] = (x for x in found.plain(question.measure) if x.groups is question.groups)
    beside = plain if question.controls and question.part is None else None
    text = (
        f"{_topic(found, question)}: {answer(question, found.agenda.audited.label_phrases, beside)}"
    )
    if others := [x.groups.attribute for x in asked if x is not question and _any_behind([x])]:
        text += f" There is also a gap {joined(f'by {name}' for name in others)}."
    return Line(comparison.standing if comparison else Standing.NOT_SHOWN, text, comparison)


def _topic(found: OutcomeFindings, question: Question) -> str:
    measure = "" if question.measure == found.agenda.main else f"{TOPICS[question.measure]} "
    scope = ", like for like" if question.controls else ""
    if question.part == POOLED:
        scope = f", pooled over {question.controls[-1]}"
    return f"{measure}by {question.groups.attribute}{scope}"


def _any_behind(asked: Sequence[Question]) -> bool:
    return any(question.gravest and question.gravest.behind for question in asked)


def _small_groups_ahead(found: OutcomeFindings, asked: Sequence[Question]) -> Iterator[Line]:
    for question in asked:
        singles = [x for x in question.small_ahead if x.pair.other != POOL]
        for comparison in singles or question.small_ahead:
            words = small_group_ahead(comparison, found.agenda.audited.label_phrases)
            yield Line(comparison.standing, f"{_topic(found, question)}: {words}")


def _status(findings: Findings, lines: Sequence[Line]) -> str:
    comparison = next((x.comparison for x in lines if x.comparison and x.comparison.behind), None)
    if comparison is None:
        tested = joined(
            "mean score" if measure == MEAN and not found.outcome.is_amount else measure.words
            for found in findings.outcomes
            for measure in found.agenda.measures
            if any(question.gravest for question in found.judged(measure))
        )
        if not tested:
            return "The groups cannot be compared."
        if any(line.standing >= Standing.BEHIND_WITHIN for line in lines):
            return "A small group is ahead by more than chance. No other gap is shown."
        scope = ", like for like" * bool(findings.audited.controls)
        scope += ", in the table as a whole" * bool(findings.audited.parts)
        return (
            f"No group is shown to be behind in {tested}{scope}. That does not prove that all are "
            "treated alike."
        )
    question, group = comparison.question, comparison.pair.group
    who = f"The {POOL} are" if group == POOL else f"The group {group!r} is"
    where = "" if question.measure == SELECTION_RATE else f" in {measure_words(question)}"
    if len(findings.outcomes) > 1 and question.measure != MEAN:
        where += f" in {question.outcome.name!r}"
    return f"{who} disadvantaged{where}{', like for like' * bool(question.controls)}."


def _gate(findings: Findings) -> str:
    gate = [question for found in findings.outcomes for question in found.gate]
    if failed := [question for question in gate if question.failures]:
        first = max(failed, key=lambda question: question.verdict == "exceeds")
        if len(findings.outcomes) == 1:
            return f"Failed: {failure(first)}."
        names = joined(repr(question.outcome.name) for question in failed)
        return f"Failed for {names}. In {first.outcome.name!r}, {failure(first)}."
    kind = "like-for-like " * bool(findings.audited.controls)
    bounds = (judgement.constraint for question in gate for judgement in question.judgements)
    tested = joined(with_article(f"{kind}{bound.name} of {bound.bound}") for bound in bounds)
    groupings = joined(f"by {question.groups.attribute}" for question in gate)
    doubts = dict.fromkeys(text for found in findings.outcomes for text in _reservations(found))
    said = f" But {'; and '.join(doubts)}." if doubts else ""
    return f"Passed the test for {tested}, {groupings}.{said}"


def _reservations(found: OutcomeFindings) -> Iterator[str]:
    """What a pass does not settle."""
    for question in found.judged(SELECTION_RATE):
        rule = question.four_fifths
        pair = rule.worst if rule.verdict == "exceeds" else rule.widest
        gated = question.groups in [x.groups for x in found.gate]
        if gated and pair and pair.ratio < FOUR_FIFTHS.value - ROUNDING:
            yield (
                f"the impact ratio of {group_words(pair.group)} is "
                f"{figure(pair.ratio, FOUR_FIFTHS)}, {breach_words(rule.constraint, pair)}"
            )
    outside = [x for x in found.judged() if x.stated and x not in found.gate and x.failures]
    if outside:
        yield f"the same test would fail {joined(f'by {x.groups.attribute}' for x in outside)}"
    if found.agenda.controls and any(
        x.stated and x.failures for x in found.plain(*found.agenda.bounded)
    ):
        yield "it would fail without the controls"
    unbounded = [
        x for x in found.agenda.measures if x not in (*found.agenda.bounded, SELECTION_RATE)
    ]
    if gaps := [TOPICS[x] for x in unbounded if _any_behind(found.judged(x))]:
        yield f"there is a gap in {joined(gaps)}"
    if any(question.beyond_reference for question in found.gate):
        yield "a pair that the reference leaves out exceeds the limit"
    if found.blank_behind or found.left_out_unevenly:
        yield "rows with blank cells could hide a gap"
    if _parts(found, Standing.OVER) and (parts := found.agenda.audited.parts):
        yield f"the limit is exceeded inside some values of {parts.groups.attribute!r}"
    if unsure := [question for question in found.gate if question.verdict != "within"]:
        certain = all(question.groups.certain for question in unsure)
        cause = "there are too few rows to" if certain else "inferred groups cannot"
        yield f"{cause} confirm the pass"


def _parts(found: OutcomeFindings, *standings: Standing) -> list[str]:
    """The parts whose gravest comparison stands so."""
    cases = found.gravest_by_part.items()
    return [repr(part) for part, worst in cases if worst and worst.standing in standings]


def _cautions(found: OutcomeFindings) -> Iterator[str]:
    if parts := found.agenda.audited.parts:
        column = repr(parts.groups.attribute)
        if over := _parts(found, Standing.OVER):
            yield f"inside {column}, a disparity exceeds the limit in {joined(over)}."
        if behind := _parts(found, Standing.BEHIND, Standing.BEHIND_WITHIN):
            also = "also " * bool(over)
            yield f"inside {column}, a group is {also}disadvantaged in {joined(behind)}."
        if found.drift and found.drift.p_value < LEVEL:
            chance = p_words(found.drift.p_value)
            yield f"the gap differs between the values of {column} ({chance})."
    if found.subgroups:
        yield _subgroup(found)
    for drivers in (drivers for drivers in found.drivers or () if drivers.comparison.behind):
        question, (name, part) = drivers.comparison.question, next(iter(drivers.parts.items()))
        pair, explained = drivers.comparison.pair, sum(drivers.parts.values())
        yield (
            f"of the gap of {gap_words(pair.gap, question)} for {pair_words(pair)}, the "
            f"columns account for {gap_words(explained, question)}. The largest part, "
            f"{gap_words(part, question)}, is that of {name!r}."
        )
    if vague := [question.groups.attribute for question in found.plain() if not question.reliable]:
        yield (
            f"the observed figures by {joined(vague)} are unreliable: they rest on groups of under "
            f"{found.agenda.min_group:,} rows."
        )
    yield from _blanks(found)


def _subgroup(found: OutcomeFindings) -> str:
    assert found.subgroups is not None
    measure = found.subgroups.measure.replace("_", " ")
    if not found.subgroups.found:
        return f"no subgroup was found that fares worse in {measure}."
    first = found.subgroups.found[0]
    own, rest = (outcome_words(x, found.outcome) for x in (first.value, first.against_value))
    return (
        f"the worst subgroup in {measure} is the {first.count:,} people where {first.rule}: {own} "
        f"against {rest} for the rest ({p_words(first.p_value)})."
    )


def _blanks(found: OutcomeFindings) -> Iterator[str]:
    main = found.plain()[0]
    for judgement in found.blank_behind:
        constraint, values = judgement.constraint, judgement.estimates.values.diagonal()
        blank, rest = (mean_words(value, main) for value in as_wanted(values, main))
        measure = "mean" if constraint.rate == MEAN else f"rate of {found.outcome.wanted}"
        among = "" if constraint.rate.label is None else f" in {constraint.rate.words}"
        yield (
            f"rows with a blank in {constraint.groups.attribute!r} are behind{among}: their "
            f"{measure} is {blank}, against {rest} for the rest ({p_words(judgement.p_value)}). "
            "They are in no group, so no limit covers them."
        )
    left_out = found.outcome.left_out
    people = np.nan_to_num(found.agenda.audited.everyone.people)
    if lost := people @ (left_out == 1):
        text = f"a blank cell kept {lost:,.0f} of {people @ (left_out >= 0):,.0f} records out."
        if (uneven := found.left_out_unevenly) and (pair := uneven.quoted):
            shares = dict(
                zip(uneven.estimates.names, uneven.estimates.values.diagonal(), strict=True)
            )
            text += (
                f" They are {percent(shares[pair.group])} of {group_words(pair.group)} but "
                f"{percent(shares[pair.other])} of {group_words(pair.other)} "
                f"({p_words(pair.p_value)}), and so could hide a gap."
            )
        yield text


def _beyond_reference(found: OutcomeFindings) -> Iterator[str]:
    if comparison := gravest(question.beyond_reference for question in found.judged()):
        sentences = figures(comparison, found.agenda.audited.label_phrases), *limits(comparison)
        yield f"the reference leaves out {pair_words(comparison.pair)}. {' '.join(sentences)}"


def _assumptions(findings: Findings) -> Iterator[str]:
    wanted = joined(found.outcome.wanted for found in findings.outcomes)
    assumed = findings.options.favourable is None
    yield (
        f"This assumes that people want {wanted}."
        if assumed
        else f"People want {wanted}, as stated."
    )
    if controls := findings.audited.controls:
        yield (
            f"Like for like means alike in {joined(map(repr, controls))}. A control can itself "
            "carry discrimination, which this comparison then hides."
        )
    if not findings.audited.groupings[0].certain:
        yield (
            "The inferred groups' figures come from a regression on their probabilities. Their "
            "intervals are wide, since they also cover the figures from weighting by them. The "
            "truth lies between the two if the group, and what it was inferred from, push the "
            "outcome the same way. If they do not, or under controls, it can lie outside."
        )
