"""The tables that describe and judge each group."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

import numpy as np

from fairens.auditing.comparison import Comparison, Standing
from fairens.auditing.decisions import mass, people
from fairens.auditing.records import error_rates, unknown_people
from fairens.auditing.sentences import Wording, joined, limit_words, opening
from fairens.document.blocks import Badge, Block, Grid, Paragraph
from fairens.document.wording import (
    UNDEFINED,
    VERDICT_WORDS,
    estimate,
    figure,
    group_words,
    p_words,
    percent,
)
from fairens.fairness.constraints import (
    CRITERIA,
    FOUR_FIFTHS,
    SELECTION_RATE,
    Bound,
    MaxGap,
    MinRatio,
)
from fairens.fairness.groups import Groups
from fairens.fairness.judging import POOL, ROUNDING, overall_verdict

MEASURES = {
    "sd": ("selection-rate gap", "highest less lowest selection rate"),
    "impact_ratio": ("impact ratio", "lowest over highest rate of the wanted outcome"),
    "eo": ("true-positive-rate gap", "the same gap among rows whose true label is positive"),
    "fpr": ("false-positive-rate gap", "the same gap among rows whose true label is negative"),
    "accuracy": ("accuracy", "share of decisions that equal the label"),
}
ERROR_RATES = {
    "tpr": "true-positive rate",
    "fpr": "false-positive rate",
    "precision": "precision",
    "accuracy": "accuracy",
}
NONE = "–"


def with_interval(rate: float, low: float, high: float) -> str:
    return UNDEFINED if isnan(rate) else f"{percent(rate)} ({100 * low:.1f} to {100 * high:.1f})"


def p_cell(p_value: float) -> str:
    return p_words(p_value).removeprefix("p ").removeprefix("= ")


def badge(verdict: str) -> str:
    return Badge(VERDICT_WORDS[verdict], verdict)


def aside(comparison: Comparison) -> str:
    return "" if comparison.limits[0].counted.all() else ", small and unknown groups aside"


def introduction(comparison: Comparison, words: Wording) -> Paragraph:
    groups, reference = comparison.groups, comparison.reference
    limits = joined(
        f"{limit_words(each.constraint)} for the {each.constraint.name}"
        for each in comparison.limits
    )
    text = [opening(f"{words.among(comparison.rate)}how often each group gets {words.wanted}.")]
    if reference:
        stated = reference == comparison.stated_reference
        why = "as stated" if stated else "which has the highest rate" + aside(comparison)
        text.append(f"The reference is {reference!r}, {why}.")
    text.append(f"Verdicts are against {limits}.")
    if comparison.rate == SELECTION_RATE:
        sample, blank = words.gaps.sample, ~groups.counted
        text.append(f"Unknown or blank: {unknown_people(sample, groups):,}.")
        if blank.any():
            wanted = sample.decisions == words.decisions.favourable
            rate = percent(np.average(wanted[blank], weights=mass(sample)[blank]))
            text.append(f"The rate among the {people(sample)[blank].sum():,.0f} blank is {rate}.")
    return Paragraph(" ".join(text))


def standings_table(comparison: Comparison, words: Wording) -> Grid:
    bounds = {each.constraint.bound.measure: each.constraint.bound for each in comparison.limits}
    bounds = {"ratio": FOUR_FIFTHS} | bounds
    titles = {
        "ratio": "impact ratio" if comparison.rate == SELECTION_RATE else "ratio",
        "gap": "points behind",
    }
    weighted = words.gaps.sample.weights is not None
    header = [
        *("group", "verdict", "count", "selected" if words.decisions.favourable else "favoured"),
        f"{'weighted ' if weighted else ''}rate (interval)",
        *(f"{titles[measure]} (interval)" for measure in bounds),
        *("p-value", "notes"),
    ]
    lines = [
        [
            *(each.group, badge(each.verdict), f"{each.count:,}", f"{each.wanted:,}"),
            with_interval(each.rate, *each.interval),
            *(_against_reference(each, comparison, bound) for bound in bounds.values()),
            _p_value(each),
            "; ".join(filter(None, _notes(each, comparison))),
        ]
        for each in comparison.standings
    ]
    if not any(line[-1] for line in lines):
        return Grid(header[:-1], [line[:-1] for line in lines], range(2, len(header) - 1))
    return Grid(header, lines, range(2, len(header) - 1), notes=True)


def overview(words: Wording) -> Grid:
    """A line for each attribute and for their crossing."""
    lines = []
    for selection in words.gaps.comparisons(SELECTION_RATE):
        judged, widest = (
            words.gaps.comparisons(among=[selection.groups]),
            selection.four_fifths.widest,
        )
        verdict = overall_verdict(limit for each in judged for limit in each.limits)
        least = np.fmin.reduce([each.limits[0].p_value for each in judged])
        lowest = widest.group if widest and widest.gap else NONE
        ratio = estimate(widest, FOUR_FIFTHS)
        lines.append([selection.groups.attribute, badge(verdict), lowest, ratio, p_cell(least)])
    header = [
        "by",
        "worst verdict",
        "least favoured counted group",
        "its ratio to the most favoured",
    ]
    return Grid([*header, "smallest p-value"], lines, range(3, 5))


def errors_table(groups: Groups, words: Wording) -> Grid:
    rates = error_rates(words.gaps.sample, groups)
    columns = [
        map(with_interval, rates[key].rates, *rates[key].interval(), strict=True)
        for key in ERROR_RATES
    ]
    lines = list(zip(groups.names, *columns, strict=True))
    return Grid([groups.attribute, *ERROR_RATES.values()], lines, range(1, 5))


def measures(words: Wording) -> list[Block]:
    gaps, lines = words.gaps, []
    for name, (title, meaning) in MEASURES.items():
        value = gaps.metrics[name]
        lines.append(
            [title, NONE, _why(name, words)]
            if isnan(value)
            else [title, measure(name, words), meaning]
        )
    return [Grid(["measure", "value", "meaning"], lines, range(1, 2))]


def measure(name: str, words: Wording) -> str:
    """One of `MEASURES`, to as many digits as its limit needs."""
    value, bounds = words.gaps.metrics[name], words.gaps.bounds
    if name == "accuracy":
        return percent(value)
    if name == "impact_ratio":
        return figure(value, MinRatio(bounds.min_ratio or FOUR_FIFTHS.value))
    return figure(value, MaxGap(bounds.max_gap or 0))


def _why(name: str, words: Wording) -> str:
    gaps = words.gaps
    rate = CRITERIA.get(name, CRITERIA["eo" if name == "accuracy" else "sd"])[0]
    judged = gaps.by_grouping[gaps.groups, SELECTION_RATE].limits[0]
    rates = gaps.sample.rates(rate, gaps.groups)
    counted = judged.counted[: gaps.groups.count]
    constraint = replace(judged.constraint, rate=rate)
    return words.why_undefined(replace(judged, constraint=constraint, rates=rates, counted=counted))


def _against_reference(own: Standing, comparison: Comparison, bound: Bound) -> str:
    if own.group == comparison.reference:
        return "reference"
    if own.against_reference or bound.measure == "gap":
        return estimate(own.against_reference, bound)
    return figure(own.ratio, bound)


def _p_value(own: Standing) -> str:
    if not own.evidence or own.evidence.pair.gap <= 0:
        return NONE
    return p_cell(own.evidence.pair.p_value)


def _notes(own: Standing, comparison: Comparison) -> Iterator[str]:
    reference, evidence, behind = comparison.reference, own.evidence, own.shown_behind
    if evidence and evidence.behind:
        yield f"disadvantaged against {group_words(evidence.pair.other)}"
    elif evidence and evidence.pair.gap > 0 and evidence.pair.p_value < 1:
        yield f"p-value against {group_words(evidence.pair.other)}" * (
            evidence.pair.other != reference
        )
    # Against a stated reference, a group's row can look better than the finding on it.
    if behind and behind.pair.verdict == "exceeds" and own.verdict != "exceeds":
        yield f"exceeds the limit against {group_words(behind.pair.other)}"
    elif behind and not (evidence and evidence.behind):
        yield f"disadvantaged against {group_words(behind.pair.other)}"
    if comparison.rate == SELECTION_RATE and FOUR_FIFTHS.excess(own.ratio) > ROUNDING:
        yield "observed ratio below 0.80"
    for judgement, pair in own.rulings:
        bound = judgement.constraint.bound
        if pair.other != reference and pair.verdict != "within" and pair.gap > 0:
            figures = f"{bound.measure} {estimate(pair, bound)}"
            yield f"verdict against {group_words(pair.other)}, {figures}"
    if own.group in comparison.groups.unknown:
        yield "no answer given"
    elif not own.counted and own.group != POOL:
        yield "small group"
