"""An audit's findings in words and tables."""

from collections.abc import Sequence
from math import isnan

import pandas as pd

from fairens.auditing.findings import RATES, Findings
from fairens.auditing.gaps import Gaps, rate_with_interval
from fairens.errors import listing
from fairens.fairness.goal import CRITERIA
from fairens.reporting.document import (
    UNDEFINED,
    Block,
    Document,
    Grid,
    Heading,
    Paragraph,
    Picture,
    fraction,
    p_value,
    percent,
    points,
    section,
)
from fairens.tables.table import counted

MAX_ROWS_SHOWN = 20
MEASURES = {
    "sd": ("SD", "highest less lowest selection rate"),
    "eo": ("EO", "the same among rows whose true label is positive"),
    "equalized_odds": ("equalized odds", "the larger gap, in true or in false positive rate"),
    "impact_ratio": ("impact ratio", "lowest over highest rate of the wanted outcome"),
    "accuracy": ("accuracy", "share of decisions that equal the label"),
    "noise_floor": ("noise floor", "the SD that a fair rule would show by chance"),
}


def audit_report(findings: Findings, pictures: Sequence[Picture] = ()) -> Document:
    return Document(
        title=f"Audit of {findings.name}: {counted(len(findings.gaps.groups), 'row')}",
        finding=list(map(Paragraph, _finding(findings))),
        pictures=pictures,
        body=[
            *_groups(findings),
            *_measures(findings.gaps),
            *_within(findings),
            *_unlike(findings),
        ],
        details=section("What was left out or assumed", findings.notices),
    )


def _finding(findings: Findings) -> list[str]:
    gaps, criterion = findings.gaps, findings.criterion
    gap, chance = gaps.metrics[criterion], gaps.chance(criterion)
    if isnan(gap):
        words = [f"The gap in {CRITERIA[criterion]} is {_why_undefined(gaps, criterion)}."]
    else:
        words = [
            _who_is_behind(findings),
            f"That is more than chance would give with groups of these sizes ({p_value(chance)}). "
            "A gap does not show its cause: look next at what else differs between the groups."
            if chance < 0.05
            else f"Chance alone could give a gap this large with groups of these sizes "
            f"({p_value(chance)}), so the table does not show a real one.",
        ]
    if gaps.metrics["impact_ratio"] < 0.8:
        ratio = f"{gaps.metrics['impact_ratio']:.2f}"
        words.append(f"The impact ratio is {ratio}, below the four-fifths rule's 0.80.")
    if gaps.metrics["selection_rate"] in (0, 1):
        words.append("The decisions are constant: every row got the same one.")
    if not gaps.reliable:
        words.append(f"This is unreliable: it rests on groups of under {gaps.min_group} rows.")
    if findings.max_gap is not None:
        verdict = "Passed: the gap is" if findings.passed else "Failed: the gap is not"
        words.append(f"{verdict} within --max-gap {findings.max_gap:g}.")
    return words


def _who_is_behind(findings: Findings) -> str:
    gaps, among_positives = findings.gaps, findings.criterion == "eo"
    rates = gaps.counted.true_positive_rates if among_positives else gaps.counted.selection_rates
    outcome, names = findings.words[1], gaps.counted_groups.names
    opening = "Among truly positive rows, the" if among_positives else "The"
    if rates.min() == rates.max():
        return f"{opening} groups all get {outcome!r} {percent(rates[0])} of the time: no gap."
    behind, ahead = [rates.argmin(), rates.argmax()][:: 1 if gaps.favourable else -1]
    return (
        f"{opening} group {names[behind]!r} is disadvantaged: it gets {outcome!r} "
        f"{percent(rates[behind])} of the time, against {percent(rates[ahead])} for "
        f"{names[ahead]!r}, a gap of {points(gaps.metrics[findings.criterion])}."
    )


def _groups(findings: Findings) -> list[Block]:
    gaps = findings.gaps
    titles = [f"gets {findings.words[1]!r}", "true-positive rate", "false-positive rate"]
    shown = RATES[: 1 if gaps.labels is None else 3]
    columns = [
        [
            UNDEFINED if isnan(rate) else f"{percent(rate)} ({percent(low)} to {percent(high)})"
            for rate, low, high in zip(
                *rate_with_interval(gaps.counts(name, gaps.listed)), strict=True
            )
        ]
        for name in shown
    ]
    names = [
        name if name in gaps.counted_groups.names else f"{name} (too small to count)"
        for name in gaps.groups.names
    ]
    lines = list(zip(names, (f"{size:,}" for size in gaps.groups.sizes), *columns, strict=True))
    header = ["group", "rows", *titles[: len(shown)]]
    return [Heading("Each group's rates, with 95% intervals"), Grid(header, lines, range(1, 5))]


def _measures(gaps: Gaps) -> list[Block]:
    lines = [
        [title, *(["", _why_undefined(gaps, name)] if isnan(value) else [fraction(value), meaning])]
        for name, (title, meaning) in MEASURES.items()
        for value in [gaps.metrics[name]]
    ]
    return [Heading("Measures"), Grid(["measure", "value", "meaning"], lines, range(1, 2))]


def _why_undefined(gaps: Gaps, metric: str) -> str:
    if gaps.groups.count < 2:
        return "undefined: only one group"
    if metric == "impact_ratio":
        return "undefined: nobody got the wanted outcome"
    if gaps.labels is None:
        return "unavailable without --label"
    by_label = gaps.counted.counts.sum(axis=2)
    label = 0 if by_label[:, 1].all() else 1
    lacking = [
        n for n, own in zip(gaps.counted_groups.names, by_label, strict=True) if not own[label]
    ]
    return f"undefined: no {('negative', 'positive')[label]} row in {listing(lacking)}"


def _within(findings: Findings) -> list[Block]:
    if not findings.within:
        return []
    shown = ["sd"] if findings.gaps.labels is None else ["sd", "eo"]
    lines = [
        [
            value,
            f"{len(gaps.groups):,}",
            *(fraction(gaps.metrics[name]) for name in shown),
            _disadvantaged(gaps),
            _against_chance(gaps, findings.criterion),
        ]
        for value, gaps in findings.within.items()
    ]
    header = ["part", "rows", *map(str.upper, shown), "disadvantaged", "the gap is"]
    return [Heading("The gap inside each part"), Grid(header, lines, range(1, 2 + len(shown)))]


def _disadvantaged(gaps: Gaps) -> str:
    rates = gaps.counted.selection_rates
    behind = rates.argmin() if gaps.favourable else rates.argmax()
    return gaps.counted_groups.names[behind] if gaps.metrics["sd"] > 0 else ""


def _against_chance(gaps: Gaps, criterion: str) -> str:
    chance = gaps.chance(criterion)
    if isnan(chance):
        return _why_undefined(gaps, criterion)
    remark = f"{'more than' if chance < 0.05 else 'could be'} chance ({p_value(chance)})"
    return remark if gaps.reliable else f"{remark}; small groups"


def _unlike(findings: Findings) -> list[Block]:
    if findings.unlike is None:
        return []
    shown: pd.DataFrame = findings.unlike.head(MAX_ROWS_SHOWN)
    words = f"{counted(len(findings.unlike), 'row')} got another decision than most similar rows "
    words += "from the other group."
    if len(findings.unlike) > len(shown):
        words += f" The clearest {len(shown)} follow; --out or --json gives them all."
    outcome = repr(findings.words[1])
    header = ["line", "group", "decision", f"{outcome} nearby: own group", "other group"]
    lines = [
        [
            str(row.line),
            row.group,
            row.decision,
            percent(row.own_side_rate),
            percent(row.other_side_rate),
        ]
        for row in shown.itertuples()
    ]
    grid = [Grid(header, lines, range(3, 5))] if lines else []
    return [Heading("Situation test"), Paragraph(words), *grid]
