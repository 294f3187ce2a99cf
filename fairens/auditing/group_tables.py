"""The tables that describe and judge each group."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from fairens.auditing.comparisons import Comparison, Question
from fairens.auditing.phrases import as_wanted, mean_words, standing_words
from fairens.auditing.records import described
from fairens.document.blocks import Badge, Grid
from fairens.document.wording import UNDEFINED, estimate, figure, group_words, p_words, percent
from fairens.fairness.constraints import FOUR_FIFTHS, MEAN, SELECTION_RATE, Bound
from fairens.fairness.judging import POOL

ERROR_RATES = {
    "tpr": "true-positive rate",
    "fpr": "false-positive rate",
    "precision": "precision",
    "accuracy": "accuracy",
}
NONE = "–"


def p_cell(p_value: float) -> str:
    return p_words(p_value).removeprefix("p ").removeprefix("= ")


def badge(comparison: Comparison | None, *, marked: bool = False) -> str:
    """With `marked`, a standing against another group than the reference gets a star."""
    if comparison is None:
        return UNDEFINED
    star = "*" * bool(marked and comparison.standing and not comparison.beside_reference)
    return Badge(standing_words(comparison) + star, comparison.standing.name.lower())


def summary_table(plain: Question) -> Grid:
    """The figures that are published: how many, how many selected, the rate and the ratio."""
    columns = _observed(plain) | {"standing": [_standing(plain, at) for at in _shown(plain)]}
    del columns["interval"]
    return _grid(plain, columns, [])


def standings_table(plain: Question, judged: Question) -> Grid:
    """`judged` is the same question under any controls."""
    columns, shown, reference = _observed(plain), _shown(plain), plain.reference
    ratio = _ratio_title(plain)
    spare = ["interval", "selected", "favoured", "p-value", "with a like", ratio]
    bounds = {x.constraint.bound.measure: x.constraint.bound for x in judged.judgements}
    titles = {"gap": "points behind", "ratio": ratio}
    if judged is not plain:
        titles = {"gap": "like-for-like points behind", "ratio": "like-for-like ratio"}
        if judged.alike is not None and reference is not None:
            alike = judged.alike[:, reference]
            columns["with a like"] = [
                f"{alike[at]:,.0f}" if at != reference and at < len(alike) else NONE for at in shown
            ]
    elif "ratio" in bounds:
        del columns[ratio]  # it comes again with its interval
    for measure, bound in bounds.items():
        title = f"{titles[measure]} (interval)"
        columns[title] = [_against(judged, at, reference, bound) for at in shown]
    if len(bounds) > 1:
        spare.append(list(columns)[-2])
    cases = [judged.of_group(at) if at < len(judged.names) else None for at in shown]
    columns["p-value"] = [p_cell(x.pair.p_value) if x and x.pair.gap > 0 else NONE for x in cases]
    columns["standing"] = [_standing(judged, at) for at in shown]
    notes = [
        f"against {group_words(x.pair.other)}" if x and x.standing and x.other != reference else ""
        for x in cases
    ]
    return _grid(plain, columns | ({"notes": notes} if any(notes) else {}), ["notes", *spare])


def errors_table(mains: Sequence[Question]) -> Grid:
    """Each group's error rates, for each of these groupings."""
    lines = []
    for main in mains:
        figures = described(main)
        lines += [
            [_name(main, at), *(_with_interval(*figures[key][:, at]) for key in ERROR_RATES)]
            for at in _shown(main)
            if at < main.groups.count
        ]
    return Grid(["group", *ERROR_RATES.values()], lines, range(1, 5), spare=(4, 3))


def _shown(question: Question) -> list[int]:
    return np.flatnonzero(question.first.estimates.members).tolist()


def _name(question: Question, at: int) -> str:
    name = question.names[at]
    if question.first.counted[at] or name == POOL:
        return name
    return f"{name} ({'no answer' if name in question.groups.unknown else 'small'})"


def _ratio_title(question: Question) -> str:
    return "impact ratio" if question.measure == SELECTION_RATE else "ratio"


def _observed(question: Question) -> dict[str, list[str]]:
    """The columns that need no judgement, by their titles."""
    shown, estimates, outcome = _shown(question), question.first.estimates, question.outcome
    totals = question.counts.totals[0]
    columns = {"count": [f"{totals[at]:,.0f}" for at in shown]}
    if question.measure != MEAN:
        wanted = [question.positives(at) for at in shown]
        wanted = wanted if outcome.favourable else list(totals[shown].round() - wanted)
        columns["selected" if outcome.favourable else "favoured"] = [f"{x:,.0f}" for x in wanted]
    means = as_wanted(estimates.values.diagonal(), question)
    ends = np.sort(as_wanted(np.array(estimates.interval()), question), axis=0)  # type: ignore[attr-defined]
    title = "weighted " * (question.sample.weights is not None)
    title += "mean" if question.measure == MEAN else "rate"
    columns[title] = [mean_words(means[at], question) for at in shown]
    columns["interval"] = [
        NONE if isnan(ends[0, at]) else " to ".join(mean_words(x, question) for x in ends[:, at])
        for at in shown
    ]
    ratios = question.first.contrasts["ratio"][0]
    columns[_ratio_title(question)] = [
        figure(
            np.nan if question.reference is None else ratios[at, question.reference], FOUR_FIFTHS
        )
        for at in shown
    ]
    return columns


def _against(question: Question, at: int, reference: int | None, bound: Bound) -> str:
    if at == reference:
        return "reference"
    if reference is None or at >= len(question.names):
        return NONE
    return estimate(question.first.pair(at, reference), bound)


def _standing(question: Question, at: int) -> str:
    if at >= len(question.names):
        return NONE
    if ahead := next((x for x in question.small_ahead if x.other == at), None):
        return Badge("ahead", ahead.standing.name.lower())
    if question.names[at] == question.first.constraint.reference:
        return NONE
    return UNDEFINED if question.constant else badge(question.of_group(at), marked=True)


def _with_interval(rate: float, low: float, high: float) -> str:
    if isnan(low + high + rate):
        return percent(rate)
    return f"{percent(rate)} ({100 * low:.1f} to {100 * high:.1f})"


def _grid(question: Question, columns: dict[str, list[str]], spare: Sequence[str]) -> Grid:
    header = [question.groups.attribute, *columns]
    names = [_name(question, at) for at in _shown(question)]
    return Grid(
        header,
        list(zip(names, *columns.values(), strict=True)),
        range(1, 1 + list(columns).index("standing")),
        notes="notes" in columns,
        spare=tuple(1 + list(columns).index(title) for title in spare if title in columns),
    )
