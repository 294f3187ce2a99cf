"""An audit as a document: for the terminal, or with figures as a page that can be signed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from types import ModuleType

from fairens import __version__
from fairens.auditing import group_tables, sections
from fairens.auditing.conclusion import conclusion, limit_sentences
from fairens.auditing.decisions import people
from fairens.auditing.findings import Findings, ModelFindings
from fairens.auditing.group_tables import MEASURES, badge, measure
from fairens.auditing.sentences import Wording, opening
from fairens.document.blocks import Block, Document, Facts, Form, Grid, Heading, Paragraph, section
from fairens.document.wording import p_words
from fairens.fairness.constraints import SELECTION_RATE
from fairens.spelling import option
lazy from fairens.auditing import charts

KEY = [
    "Impact ratio: a group's rate of the wanted outcome over another's. The four-fifths rule "
    "takes a ratio under 0.80 as a sign of adverse impact. A gap is the difference of two rates.",
    "Exceeds limit: the disparity is worse than the limit allows, over its whole interval. Within "
    "limit: the whole interval keeps to the limit. Undecided: the interval includes the limit.",
    "p-value: how often chance alone would put a group this far behind or ahead. A group is called "
    "disadvantaged where it is behind and this is under 0.05, or where it exceeds the limit. A gap "
    "can be real and still be within the limit.",
    "Intervals are at 95%. Those of gaps and ratios, like the p-values, are widened for the number "
    "of pairs compared, so that having many groups raises no more false alarms.",
    "Counted groups: all but the small ones and the unknowns. They set the observed gap and ratio. "
    "The others are tested too, and can exceed a limit.",
    "A gap does not show its cause. This report gives figures and evidence. It does not declare "
    "that any law is met or broken.",
]
SIGNATORIES = ("Prepared by", "Reviewed by", "Approved by")


@dataclass(frozen=True)
class Provenance:
    """What was audited, and when."""

    name: str
    checksum: str
    time: datetime


def terminal_report(findings: Findings, name: str) -> Document:
    return Document(f"Audit of {name}", conclusion(findings), [], list(_body(findings, None)))


def page_report(findings: Findings, source: Provenance, *, signed: bool = True) -> Document:

    details = [
        *section("What was left out or assumed", findings.notices),
        *section("How to read this report", KEY),
        Heading("What was audited"),
        Facts(["", ""], list(_facts(findings, source))),
    ]
    if signed:
        lines = [[role, "", "", ""] for role in SIGNATORIES]
        details += [Heading("Sign-off"), Form(["", "name and role", "signature", "date"], lines)]
    body = list(_body(findings, charts))
    return Document(f"Audit of {source.name}", conclusion(findings), [], body, details)


def _body(findings: Findings, figures: ModuleType | None) -> Iterator[Block]:
    several = len(findings.models) > 1
    if several:
        yield from _side_by_side(findings)
    for found in findings.models:
        words = Wording(found.model, found.gaps, findings.decisions)
        limits = section("Against the limits", list(limit_sentences(words)) if several else [])
        for block in chain(limits, _groups(words, figures), _inquiries(found, words, figures)):
            named = several and isinstance(block, Heading)
            yield Heading(f"{found.model.name}: {block.text}") if named else block  # type: ignore[union-attr]
    for proxies in findings.proxies:
        yield Heading(f"Columns that reveal {proxies.attribute}")
        yield from sections.proxies_section(proxies)


def _side_by_side(findings: Findings) -> Iterator[Block]:
    models = [Wording(each.model, each.gaps, findings.decisions) for each in findings.models]
    labelled = models[0].gaps.sample.labels is not None
    lines = [
        [title, *(measure(name, each) for each in models)]
        for name, (title, _) in list(MEASURES.items())[: None if labelled else 2]
    ]
    lines.append(["smallest p-value", *(p_words(each.gaps.p_value) for each in models)])
    lines.append(["worst verdict", *(badge(each.gaps.verdict) for each in models)])
    if findings.gated:
        lines.append(["stated test", *("passed" if m.gaps.passed else "failed" for m in models)])
    yield Heading("The models side by side")
    yield Paragraph(
        f"On the same rows. Gaps and ratios are among the counted groups by "
        f"{findings.decisions.groups.attribute}."
    )
    yield Grid(["", *(each.model.name for each in models)], lines, range(1, len(models) + 1))


def _groups(words: Wording, figures: ModuleType | None) -> Iterator[Block]:
    gaps = words.gaps
    labelled = gaps.sample.labels is not None
    rates = dict.fromkeys([*(gaps.rates if labelled else ()), SELECTION_RATE])
    if gaps.groups.attributes:
        yield from (Heading("At a glance"), group_tables.overview(words))
    for comparison in gaps.comparisons(*rates):
        # Under an adverse label the table counts the other outcome, which these names do not fit.
        rate = comparison.rate.words if words.decisions.favourable else f"who gets {words.wanted}"
        among = "" if words.decisions.favourable else words.among(comparison.rate)
        yield Heading(opening(f"{among}{rate} by {comparison.groups.attribute}"))
        yield group_tables.introduction(comparison, words)
        if figures:
            yield from (figures.verdicts_figure(comparison, each) for each in comparison.limits)
        yield group_tables.standings_table(comparison, words)
    if labelled:
        yield Heading("How often the decisions are right")
        (no, yes), given = words.decisions.label_words, words.model.outcomes[1]
        yield Paragraph(
            f"The true-positive rate is the share that gets {given} among those whose true label "
            f"is {yes}; the others are missed. The false-positive rate is that share where it is "
            f"{no}. Precision is the share that is truly {yes} among those who get {given}."
        )
        yield from (group_tables.errors_table(groups, words) for groups in gaps.groupings)
    [crossed] = gaps.comparisons(SELECTION_RATE, among=[gaps.groups])
    yield Heading(f"Observed by {gaps.groups.attribute}{group_tables.aside(crossed)}")
    yield from group_tables.measures(words)


def _inquiries(found: ModelFindings, words: Wording, figures: ModuleType | None) -> Iterator[Block]:
    if scores := found.scores:
        yield Heading("Other cut-offs")
        yield from sections.cutoffs_section(scores, words)
        if figures:
            yield figures.cutoffs_figure(scores.cutoffs)
        if len(scores.ranking):
            yield Heading("How well the score ranks and fits each group")
            yield from sections.ranking_section(scores, words)
        if figures and len(scores.ranking):
            attributes = words.gaps.groups.compared(separately=True)
            for each in words.gaps.comparisons(SELECTION_RATE, among=attributes):
                yield figures.calibration_figure(scores.calibration, each)
    if within := found.within:
        yield Heading(f"The gap inside each value of {within.column}")
        yield from sections.within_section(within, words)
        if figures and within.drift:
            yield figures.drift_figure(within.drift, within.column)
    if found.drivers:
        yield Heading("Columns that account for the gap")
        yield Paragraph(
            "A column accounts for part of a gap where the groups differ in it, and the decisions "
            "follow it. That does not make its use lawful or fair. What no column accounts for "
            "comes from the group itself, from something that the table lacks, or from chance."
        )
    for drivers in found.drivers:
        yield from sections.drivers_section(drivers, words)
        if figures:
            yield figures.drivers_figure(sections.shown_parts(drivers))
    if found.situation is not None:
        yield Heading("Situation test")
        yield from sections.situation_section(found.situation, words)


def _facts(findings: Findings, source: Provenance) -> Iterator[tuple[str, str]]:
    options, decisions = findings.options, findings.decisions
    sample, read = decisions.models[0].sample, len(decisions.everyone)
    audited = len(sample.decisions)
    yield "Table", source.name
    yield "SHA-256", source.checksum
    yield "Date", f"{source.time:%Y-%m-%d %H:%M %Z}, with fairens {__version__}"
    yield "Rows", f"{read:,} read, {read - audited:,} left out, {audited:,} audited"
    if options.count:
        yield "People", f"{people(sample).sum():,.0f}, from the totals in {options.count!r}"
    elif options.id:
        yield "People", f"{len(set(sample.ids)):,}, told apart by {options.id!r}"
    else:
        yield "People", "each row is taken as a different person"
    for model in decisions.models:
        median = f" (the median is {model.cutoff:.10g})" if options.cutoff is None else ""
        yes = model.outcomes[1] + ("" if model.scores is None else median)
        yield "Decisions", f"column {model.name!r}; selected means {yes}"
    wanted = decisions.models[0].outcomes[decisions.favourable]
    yield "Wanted outcome", f"{wanted}, {'assumed' if options.favourable is None else 'as stated'}"
    yield "Smallest counted group", f"{decisions.min_group:,} rows"
    stated = options.options() | findings.bounds.stated()
    yield "Settings", "  ".join(option(name, value) for name, value in stated.items())
