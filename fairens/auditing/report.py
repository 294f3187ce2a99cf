"""An audit as a document: short for the terminal, or as a page that can be published and signed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from fairens import __version__
from fairens.auditing import group_tables, sections
from fairens.auditing.comparisons import Question
from fairens.auditing.conclusion import conclusion
from fairens.auditing.findings import Findings, OutcomeFindings
from fairens.auditing.phrases import amount, joined, limit_words, opening
from fairens.auditing.records import unknown_people
from fairens.document.blocks import (
    Block,
    Chapter,
    Document,
    Facts,
    Form,
    Heading,
    Paragraph,
    section,
)
from fairens.fairness.constraints import MEAN, SELECTION_RATE
lazy from fairens.auditing import charts

KEY = [
    "Impact ratio: a group's rate of the wanted outcome over another's. The four-fifths rule "
    "takes a ratio under 0.80 as a sign of adverse impact. A gap is the difference of two rates.",
    "Over the limit: the whole interval breaks the limit. Behind: the gap is more than chance, and "
    "its interval either keeps to the limit or may be over it. Over, within chance: the observed "
    "figure breaks the limit, but chance alone could give that. Not shown behind: none of these, "
    "which does not prove that the group is treated alike.",
    "p-value: how often chance alone would put a group this far behind or ahead. A group is called "
    "disadvantaged where it is behind and this is under 0.05, or where it is over the limit.",
    "Intervals are at 95%. Those of gaps and ratios, like the p-values, are widened for the number "
    "of pairs in that attribute, so that having many groups raises no more false alarms.",
    "Small groups, and those that gave no answer, stay out of the observed gap and ratio. They are "
    "tested too, and can break a limit.",
]
DISCLAIMER = (
    "This report gives figures and evidence. A gap does not show its cause, and the report does "
    "not declare that any law is met or broken."
)
TO_FILL_IN = ("Tool audited", "Its distribution date", "Source of the data", "Auditor")
SIGNATORIES = ("Prepared by", "Reviewed by", "Approved by")


@dataclass(frozen=True)
class Provenance:
    """What was audited, and when."""

    name: str
    checksum: str
    time: datetime


def terminal_report(findings: Findings, name: str) -> Document:
    return Document(
        f"Audit of {name}", conclusion(findings), [], list(_body(findings, on_page=False))
    )


def page_report(findings: Findings, source: Provenance, *, signed: bool = True) -> Document:
    """The summary comes first and stands alone, so that its sheets can be published."""
    facts = [getattr(notice, "fact", notice) for notice in findings.notices]
    details = [
        *section("What was left out or assumed", facts),
        *section("How to read this report", KEY),
        Heading("What was audited"),
        Facts(["", ""], list(_facts(findings, source))),
    ]
    summary: list[Block] = []
    if signed:
        details += sign_off()
        summary = [*_summary(findings, source), Chapter("The evidence in full")]
    body = [*summary, *_body(findings, on_page=True)]
    return Document(f"Audit of {source.name}", conclusion(findings), [], body, details)


def sign_off() -> list[Block]:
    lines = [[role, "", "", ""] for role in SIGNATORIES]
    return [Heading("Sign-off"), Form(["", "name and role", "signature", "date"], lines)]


def _summary(findings: Findings, source: Provenance) -> Iterator[Block]:
    first = findings.outcomes[0]
    unknown = (f"{unknown_people(x):,} by {x.groups.attribute}" for x in first.plain())
    people = first.outcome.sample.people.sum()
    facts = [
        *((name, "") for name in TO_FILL_IN),
        ("Date of the audit", f"{source.time:%Y-%m-%d}"),
        ("Assessed", f"{people:,.0f} records, from {source.name}"),
        ("Of unknown group", ", ".join(unknown)),
        (
            "Small groups",
            f"under {first.agenda.min_group:,} records; listed, but never the reference by default",
        ),
    ]
    yield from (Heading("Summary"), Facts(["", ""], facts))
    for found in findings.outcomes:
        yield Paragraph(_introduction(found, found.plain(), len(findings.outcomes) > 1))
        yield from map(group_tables.summary_table, found.plain())
    yield Paragraph(DISCLAIMER)


def _introduction(found: OutcomeFindings, asked: list[Question], named: bool = False) -> str:
    outcome, question = found.outcome, asked[0]
    if question.measure == MEAN:
        text = f"Each group's mean {outcome.name!r}."
    else:
        label = question.measure.label
        among = (
            ""
            if label is None
            else f" among those who are truly {found.agenda.audited.label_phrases[label]}"
        )
        text = (
            f"How often each group gets {outcome.wanted}{f' in {outcome.name!r}' * named}{among}."
        )
    if outcome.at_median and question.measure != MEAN:
        text += f" The median is {amount(outcome.cutoff, outcome)}."
    stated = [question.first.constraint.reference is not None for question in asked]
    yardsticks = ["the stated reference"] * any(stated)
    yardsticks += ["the counted group that fares best"] * (not all(stated))
    text += f" Ratios are to {', or else to '.join(yardsticks)}."
    if question.limited:
        limits = joined(limit_words(judgement.constraint) for judgement in question.judgements)
        text += f" Standings are against {limits}."
    if not all(stated) and any(len(question.names) > 2 for question in asked):
        text += " A starred standing is against another group."
    return text


def _body(findings: Findings, on_page: bool) -> Iterator[Block]:
    several = len(findings.outcomes) > 1
    for found in findings.outcomes:
        for block in (*_groups(found, on_page), *_inquiries(found, on_page)):
            if several and isinstance(block, Heading):
                block = Heading(f"{found.outcome.name}: {block.text}")
            yield block
    for proxies in findings.proxies:
        yield Heading(f"Columns that reveal {proxies.attribute}")
        yield from sections.proxies_section(proxies)


def _groups(found: OutcomeFindings, on_page: bool) -> Iterator[Block]:
    outcome = found.outcome
    scored = [MEAN] if on_page and outcome.scores is not None else []
    for measure in dict.fromkeys([*found.agenda.bounded, found.agenda.main, *scored]):
        plain, judged = found.plain(measure), found.judged(measure)
        # Under an adverse label the table counts the other outcome, which these names do not fit.
        title = f"mean {outcome.name}" if measure == MEAN else measure.words
        fitting = outcome.favourable or measure == MEAN
        yield Heading(opening(title if fitting else f"who gets {outcome.wanted}"))
        yield Paragraph(_introduction(found, judged))
        for raw, question in zip(plain, judged, strict=True):
            yield group_tables.standings_table(raw, question)
            if on_page and question.limited and question.gravest and not question.constant:
                yield from (charts.standings_figure(question, x) for x in question.judgements)
    if outcome.sample.labels is not None:
        yield Heading("How often the decisions are right")
        (no, yes), given = found.agenda.audited.label_phrases, outcome.phrases[1]
        mains = found.plain(SELECTION_RATE)
        if on_page:
            yield Paragraph(
                f"The true-positive rate is the share that gets {given} among those who are truly "
                f"{yes}; the others are missed. The false-positive rate is that share among those "
                f"who are truly {no}. Precision is the share that is truly {yes} among those who "
                f"get {given}."
            )
        yield group_tables.errors_table([x for x in mains if on_page or not x.groups.attributes])


def _inquiries(found: OutcomeFindings, on_page: bool) -> Iterator[Block]:
    if scores := found.scores:
        yield Heading("Other cut-offs")
        yield from sections.cutoffs_section(scores, found.outcome.unit)
        if on_page:
            yield charts.cutoffs_figure(scores.cutoffs)
        if len(scores.ranking):
            yield Heading("How well the score ranks and fits each group")
            yield from sections.ranking_section(scores, found.agenda.audited.label_phrases[1])
            for question in found.plain():
                if on_page and question.groups in found.outcome.attributes:
                    yield charts.calibration_figure(scores.calibration, question)
    if parts := found.agenda.audited.parts:
        yield Heading(f"The gap inside each value of {parts.groups.attribute}")
        yield from sections.within_section(found, parts.groups.attribute, whole=on_page)
        for at, question in enumerate(found.plain()):
            if on_page and not question.groups.attributes:
                inside = {part: found.plain(part=part)[at] for part in found.parts}
                yield charts.parts_figure(question, inside, parts)
    if found.subgroups and found.subgroups.found:
        yield Heading("Subgroups that fare worst")
        yield from sections.subgroups_section(found.subgroups, found.outcome)
    if found.drivers:
        yield Heading("Columns that account for the gap")
        yield Paragraph(
            "A column accounts for part of a gap where the groups differ in it, and the outcome "
            "follows it. That does not make its use lawful or fair. What no column accounts for "
            "comes from the group itself, from something that the table lacks, or from chance."
        )
    for drivers in found.drivers or ():
        yield from sections.drivers_section(drivers)
        if on_page:
            yield charts.drivers_figure(sections.shown_parts(drivers), drivers.comparison.question)
    if found.situation is not None:
        yield Heading("Situation test")
        yield from sections.situation_section(found.situation, found.outcome)


def _facts(findings: Findings, source: Provenance) -> Iterator[tuple[str, str]]:
    options, first = findings.options, findings.outcomes[0].outcome
    read, audited = len(findings.audited.table), len(np.unique(first.rows))
    yield "Table", source.name
    yield "SHA-256", source.checksum
    yield "Date", f"{source.time:%Y-%m-%d %H:%M %Z}, with fairens {__version__}"
    yield "Rows", f"{read:,} read, {read - audited:,} left out, {audited:,} audited"
    if options.count:
        yield "People", f"{first.sample.people.sum():,.0f}, from the totals in {options.count!r}"
    elif first.sample.ids is not None:
        yield "People", f"{len(set(first.sample.ids)):,}, whose rows count once"
    else:
        yield "People", "each row is taken as a different person"
    for name, value in (options.options() | findings.bounds.stated()).items():
        yield opening(name.replace("_", " ")), _setting(value)


def _setting(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_setting(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_setting, value))
    return "yes" if value is True else str(value)
