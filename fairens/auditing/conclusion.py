"""The finding that opens an audit: who is behind, what the limits say, and what to beware of."""

from collections.abc import Iterable, Iterator
from math import isnan

from fairens.auditing.comparison import Case, case_of, gravest
from fairens.auditing.findings import Findings, ModelFindings
from fairens.auditing.gaps import Gaps, is_reliable
from fairens.auditing.sentences import (
    Wording,
    joined,
    limit_words,
    opening,
    widest_case,
    wrong_side,
)
from fairens.document.blocks import Block, Bullets, Paragraph
from fairens.document.wording import figure, group_words, p_words, percent, points, with_article
from fairens.fairness.constraints import FOUR_FIFTHS, SELECTION_RATE, Bound, Rate
from fairens.fairness.judging import POOL, Judgement, overall_verdict
from fairens.fairness.policies import met_as_observed
from fairens.fairness.statistics import LEVEL
from fairens.spelling import option


def conclusion(findings: Findings) -> list[Block]:
    blocks: list[Block] = []
    several = len(findings.models) > 1
    if several:
        blocks.append(Paragraph(_all_models(findings)))
    for found in findings.models:
        words = Wording(found.model, found.gaps, findings.decisions)
        lead = _gate(words, _hidden(found, findings)) if findings.gated else _status(words)
        # With several models, what the limits say of each opens its own part of the report.
        limits = () if several else limit_sentences(words)
        details = [*_evidence(words), *limits, *_cautions(found, words), *_causes(found, words)]
        blocks += [
            Paragraph(f"{found.model.name!r}: {lead}" if several else lead),
            Bullets(details),
        ]
    return [*blocks, *map(Paragraph, _assumptions(findings))]


def _all_models(findings: Findings) -> str:
    count = len(findings.models)
    if findings.gated:
        failed = [repr(each.model.name) for each in findings.models if not each.gaps.passed]
        if failed:
            return f"Failed in {len(failed)} of {count} models: {joined(failed)}."
        return f"Passed in each of the {count} models. Read the reservations, if any, below."
    shown = [
        repr(each.model.name)
        for each in findings.models
        if (case := each.gaps.strongest) and case.behind
    ]
    if shown:
        return f"A group is disadvantaged in {len(shown)} of {count} models: {joined(shown)}."
    scope = _scope(findings.models[0].gaps)
    return f"In none of the {count} models is a group shown to be disadvantaged{scope}."


def _scope(gaps: Gaps) -> str:
    """The rates that a finding is about, unless it is the usual one."""
    return "" if gaps.rates == (SELECTION_RATE,) else f" in {joined(r.words for r in gaps.rates)}"


def _status(words: Wording) -> str:
    case, measure = words.gaps.strongest, joined(rate.words for rate in words.gaps.rates)
    if case and case.behind:
        name, rate = words.group(case.pair.group, case.judgement), case.judgement.constraint.rate
        who = f"{name} are" if case.pair.group == POOL else f"the group {name} is"
        first = f"{who} disadvantaged{'' if rate == SELECTION_RATE else f' in {rate.words}'}"
    elif case:
        first = f"no group is shown to be disadvantaged{_scope(words.gaps)}"
        first += " in the table as a whole" * (words.decisions.parts is not None)
    else:
        first = f"the {measure} cannot be compared"
    rule = _four_fifths(words, subject=name if case and case.behind else None)[1]
    return f"{opening(first)}. {opening(rule)}."


def _four_fifths(words: Wording, subject: str | None = None) -> tuple[bool, str]:
    """Whether the selection rates give cause for concern under the rule, and a clause on it."""
    judgements = [each.four_fifths for each in words.gaps.comparisons(SELECTION_RATE)]
    widest, verdict = widest_case(judgements), overall_verdict(judgements)
    worst = gravest(case_of(each, each.worst) for each in judgements)
    shown = widest if widest and widest.pair.verdict == verdict else worst
    if verdict != "exceeds":
        shown = widest if widest and not widest.judgement.observed_within else None
    if shown:
        group = words.group(shown.pair.group, shown.judgement)
        below = (
            f"{'its impact ratio' if group == subject else f'the impact ratio of {group}'} is "
            f"{figure(shown.pair.ratio, FOUR_FIFTHS)}, below the four-fifths rule's 0.80"
        )
        return True, below + ("" if verdict == "exceeds" else " but within chance of it")
    if uncounted := words.uncounted_beyond(judgements):
        return True, (
            f"the counted groups meet the four-fifths rule, but {joined(uncounted)} may not"
        )
    if verdict == "within":
        return False, "the four-fifths rule is met"
    if not widest:
        return False, "the four-fifths rule cannot be applied"
    return False, "the impact ratios meet the four-fifths rule, but are too uncertain to confirm it"


def _gate(words: Wording, hidden: Iterable[str]) -> str:
    gaps = words.gaps
    if failed := [each for each in gaps.gate if not met_as_observed(each)]:
        first = max(failed, key=lambda each: (each.verdict == "exceeds", not isnan(each.observed)))
        constraint = first.constraint
        beyond = f"is {wrong_side(constraint)} {limit_words(constraint)}"
        if first.verdict == "exceeds" and first.worst:
            pair = words.pair(Case(first, first.worst))
            return f"Failed: the {constraint.name} for {pair} {beyond}."
        if isnan(first.observed):
            return f"Failed: the {constraint.name} is {words.why_undefined(first)}."
        observed = figure(first.observed, constraint.bound)
        return f"Failed: the {constraint.name}, {observed}, {beyond}, but within chance of it."

    tested = joined(
        with_article(f"{each.constraint.name} of {each.constraint.bound}") for each in gaps.gate
    )
    groupings = joined(f"by {each.constraint.groups.attribute}" for each in gaps.gate)
    concern, rule = _four_fifths(words)
    reservations = [rule] if concern else []
    if broken := [each for each in gaps.stated if not met_as_observed(each)]:
        where = joined(f"by {each.constraint.groups.attribute}" for each in broken)
        reservations.append(f"the same test would fail {where}")
    reservations += hidden
    if overall_verdict(gaps.gate) != "within":
        reservations.append("there are too few rows to confirm the pass")
    said = f" But {'; and '.join(reservations)}." if reservations else ""
    return f"Passed the test for {tested}, {groupings}.{said}"


def _hidden(found: ModelFindings, findings: Findings) -> Iterator[str]:
    """Disparities that the test does not look at."""
    if found.blank_behind or findings.left_out_unevenly:
        yield "rows with blank cells could hide a gap"
    if found.within and any(part.verdict == "exceeds" for part in found.within.parts.values()):
        yield f"the limit is exceeded inside some values of {found.within.column!r}"


def _evidence(words: Wording) -> Iterator[str]:
    """The pair with the strongest evidence, and every other group that is shown to be behind."""
    if not (case := words.gaps.strongest):
        return
    pair, p = case.pair, p_words(case.pair.p_value)
    if pair.gap == 0:
        yield f"{words.rates(case)}There is no gap."
    elif case.behind:
        yield (
            f"{words.rates(case)}That gap of {points(pair.gap)} is more than chance would give "
            f"({p if pair.disadvantaged else 'by its interval, though ' + p})."
        )
    else:
        yield (
            f"{words.rates(case)}Chance alone could give that gap of {points(pair.gap)} ({p}), and "
            "no other is clearer. This does not prove that the groups are treated alike."
        )
    for compared in words.gaps.comparisons():
        others = [
            group_words(each.group)
            for each in compared.standings
            if each.shown_behind
            and not (compared is words.comparison(case.judgement) and each.group == pair.group)
        ]
        if others:
            rate = "" if words.gaps.rates == (SELECTION_RATE,) else f" in {compared.rate.words}"
            yield f"Also disadvantaged{rate}, by {compared.groups.attribute}: {joined(others)}."


def limit_sentences(words: Wording) -> Iterator[str]:
    """How the figures stand to the stated bounds, and to the four-fifths rule."""
    gaps = words.gaps
    for same in _by_bound(gaps.gate):
        yield words.against_limit(same)
    for same in _by_bound(
        each for each in gaps.stated if each not in gaps.gate and not met_as_observed(each)
    ):
        other = "without" if gaps.bounds.separately else "with"
        yield f"Outside the test, which covers it only {other} {option('separately')}: " + (
            words.against_limit(same)
        )
    unstated = (
        judgement
        for each in gaps.comparisons(*dict.fromkeys([*gaps.rates, SELECTION_RATE]))
        for judgement in each.judgements
        if not judgement.constraint.stated
    )
    for same in _by_bound(unstated):
        yield words.against_limit(same)


def _by_bound(judgements: Iterable[Judgement]) -> Iterable[list[Judgement]]:
    found: dict[tuple[Rate, Bound], list[Judgement]] = {}
    for each in judgements:
        found.setdefault((each.constraint.rate, each.constraint.bound), []).append(each)
    return found.values()


def _cautions(found: ModelFindings, words: Wording) -> Iterator[str]:
    gaps, decisions = found.gaps, found.model.sample.decisions
    if decisions.all() or not decisions.any():
        outcome = found.model.outcomes[int(decisions[0])]
        yield f"The decisions are constant: everyone gets {outcome}."
    selections = gaps.comparisons(SELECTION_RATE)
    if vague := [
        each.groups.attribute for each in selections if not is_reliable(each, gaps.min_group)
    ]:
        yield (
            f"The observed figures by {joined(vague)} are unreliable: they rest on groups of under "
            f"{gaps.min_group:,} rows."
        )
    for judgement, pair in found.blank_behind:
        blank, rest = judgement.rates.of_outcome(judgement.constraint.favourable).rates
        yield opening(
            f"{words.among(judgement.constraint.rate)}{percent(blank)} of those with a blank in "
            f"{judgement.constraint.groups.attribute!r} get {words.wanted}, against "
            f"{percent(rest)} of the rest ({p_words(pair.p_value)}). They are in no group, so no "
            "limit covers them."
        )
    if within := found.within:
        if parts := [
            repr(name) for name, part in within.parts.items() if part.verdict == "exceeds"
        ]:
            yield f"Inside {within.column!r}, a disparity exceeds the limit in {joined(parts)}."
        behind = [
            repr(name)
            for name, part in within.parts.items()
            if part.verdict != "exceeds" and part.strongest and part.strongest.behind
        ]
        if behind:
            also = "also " * bool(parts)
            yield f"Inside {within.column!r}, a group is {also}disadvantaged in {joined(behind)}."
        if within.drift and within.drift.p_value < LEVEL:
            p = p_words(within.drift.p_value)
            yield f"The gap differs between the values of {within.column!r} ({p})."


def _causes(found: ModelFindings, words: Wording) -> Iterator[str]:
    for drivers in found.drivers:
        if drivers.case.behind:
            name, part = next(iter(drivers.parts.items()))
            yield (
                f"Of the gap of {points(drivers.case.pair.gap)} for {words.pair(drivers.case)}, "
                f"the columns account for {100 * sum(drivers.parts.values()):z.1f}. The largest "
                f"part, {100 * part:z.1f}, is that of {name!r}."
            )


def _assumptions(findings: Findings) -> Iterator[str]:
    decisions = findings.decisions
    if lost := int(decisions.left_out.decisions.sum()):
        text = f"A blank cell kept {lost:,} of {len(decisions.everyone):,} rows out of this audit."
        if case := findings.left_out_unevenly:
            rates, pair = case.judgement.rates, case.pair
            own, other = (rates.rates[rates.names.index(name)] for name in (pair.group, pair.other))
            text += (
                f" They are {percent(own)} of {group_words(pair.group)} but {percent(other)} of "
                f"{group_words(pair.other)} ({p_words(pair.p_value)}), and so could hide a gap."
            )
        yield text
    if decisions.references:
        yield "The tables compare each group with its reference. This finding covers every pair."
    if findings.options.favourable is None:
        model = decisions.models[0]
        yield (
            f"This assumes that people want {model.outcomes[1]}. If they do not, the finding does "
            f"not hold: audit again with {option('favourable', model.words[0] or 'VALUE')}."
        )
