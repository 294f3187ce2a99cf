"""The sections on scores, and on what an audit looks into on request."""

from collections.abc import Iterator
from math import isnan

import numpy as np
import pandas as pd

from fairens.auditing.drift import MIN_PEOPLE
from fairens.auditing.findings import Drivers, OutcomeFindings
from fairens.auditing.group_tables import NONE, badge, p_cell
from fairens.auditing.outcomes import AuditedOutcome
from fairens.auditing.phrases import gap_words, measure_words, outcome_words, pair_words
from fairens.auditing.scores import ScoreFindings
from fairens.document.blocks import Block, Grid, Paragraph
from fairens.document.wording import UNDEFINED, estimate, figure, p_words, percent
from fairens.errors import counted
from fairens.fairness.constraints import FOUR_FIFTHS
from fairens.fairness.statistics import LEVEL
lazy from fairens.auditing.proxies import Proxies, Proxy
lazy from fairens.auditing.subgroups import Subgroups

MAX_ROWS_SHOWN = 20
MAX_COLUMNS_SHOWN = 10
MAX_PARTS_SHOWN = 24
CUTOFFS_SHOWN = 9


def within_section(found: OutcomeFindings, column: str, *, whole: bool) -> Iterator[Block]:
    cases = found.gravest_by_part
    ranked = sorted(cases, key=lambda part: getattr(cases[part], "gravity", []), reverse=True)
    shown = set(ranked[: None if whole else MAX_PARTS_SHOWN])
    rest = f" The {len(shown)} gravest of {len(cases):,} are shown." * (len(shown) < len(cases))
    yield Paragraph(
        f"{_drift(found)} Each row gives the gravest pair there. Intervals and p-values are "
        f"adjusted for all the values together.{rest}"
    )
    lines = []
    for part in filter(shown.__contains__, cases):
        cells = [NONE] * 4
        if worst := cases[part]:
            question, pair = worst.question, worst.pair
            measure = f", in {question.measure.words}" * (question.measure != found.agenda.main)
            cells = [pair_words(pair) + measure, gap_words(pair.gap, question)]
            cells += [estimate(pair, FOUR_FIFTHS), p_cell(pair.p_value)]
        people = found.plain(part=part)[0].sample.people.sum()
        lines.append([part, cells[0], f"{people:,.0f}", *cells[1:], badge(worst)])
    header = [column, "pair", "count", "behind by", "ratio (interval)", "p-value", "standing"]
    yield Grid(header, lines, range(2, 6), spare=(5, 2, 3))


def _drift(found: OutcomeFindings) -> str:
    if not (drift := found.drift):
        return (
            "Whether the gap differs cannot be tested: that needs two values with at least "
            f"{MIN_PEOPLE} people in each of two groups."
        )
    if drift.p_value >= LEVEL:
        return f"The gap is not shown to differ between the values ({p_words(drift.p_value)})."
    question, pair = drift.comparison.question, drift.comparison.pair
    least, *_, most = sorted(drift.gaps, key=drift.gaps.__getitem__)
    worst, best = (
        f"{gap_words(abs(gap), question)} {'behind' if gap >= 0 else 'ahead of'}"
        for gap in (drift.gaps[most], drift.gaps[least])
    )
    return (
        f"The gap differs between the values ({p_words(drift.p_value)}). In "
        f"{measure_words(question)}, {pair.group!r} is {worst} {pair.other!r} in {most!r}, and "
        f"{best} it in {least!r}."
    )


def subgroups_section(subgroups: Subgroups, outcome: AuditedOutcome) -> Iterator[Block]:
    yield Paragraph(
        "These rules were found on half of the people. The figures and tests are from the other "
        "half, and the counts from both."
    )
    lines = [
        [
            found.rule,
            f"{found.count:,}",
            outcome_words(found.value, outcome),
            outcome_words(found.against_value, outcome),
            p_cell(found.p_value),
        ]
        for found in subgroups.found
    ]
    measure = subgroups.measure.replace("_", " ").replace(
        "calibration", "truly positive, at the same score"
    )
    yield Grid(["rule", "count", measure, "the rest's", "p-value"], lines, range(1, 5))


def cutoffs_section(scores: ScoreFindings, unit: str) -> Iterator[Block]:
    ratios = scores.cutoffs.pivot(index="cutoff", columns="attribute", values="impact_ratio")
    attributes = list(scores.cutoffs["attribute"].unique())
    overall = scores.cutoffs.drop_duplicates("cutoff")
    steps = np.linspace(0, 1, CUTOFFS_SHOWN + 2)[1:-1]
    nearest = abs(overall["selection_rate"].to_numpy() - steps[:, None]).argmin(axis=1)
    shown = overall[np.isin(np.arange(len(overall)), nearest) | overall["present"]]
    labelled = bool(len(scores.ranking))
    lines = [
        [
            f"{100 * row.cutoff:.10g}%" if unit == "%" else f"{row.cutoff:.10g}",
            percent(row.selection_rate),
            *(figure(ratios.loc[row.cutoff, name], FOUR_FIFTHS) for name in attributes),
            *([percent(row.accuracy)] if labelled else []),
            "the decisions audited" if row.present else "",
        ]
        for row in shown.itertuples()
    ]
    header = ["cut-off", "at or above it", *(f"impact ratio by {name}" for name in attributes)]
    header += ["accuracy"] * labelled
    yield Paragraph(
        "The lowest impact ratio among the counted groups, had the cut-off been another. These are "
        "observed figures: a cut-off that is chosen from them should be audited on new rows."
    )
    yield Grid([*header, "notes"], lines, range(len(header)), notes=True)


def ranking_section(scores: ScoreFindings, positive: str) -> Iterator[Block]:
    yield Paragraph(
        f"The AUC is the chance that someone whose true label is {positive} outscores someone "
        "whose label is not: 0.5 is guessing, and 1 is perfect. The later columns give the share "
        f"that is truly {positive} in each band of scores. A score that means the same for every "
        "group gives them the same share in each band."
    )
    for attribute, ranking in scores.ranking.groupby("attribute", sort=False):
        calibration = scores.calibration[scores.calibration["attribute"] == attribute]
        bands = sorted({*zip(calibration["score_from"], calibration["score_to"], strict=True)})
        cells = {
            (row.group, row.score_from): f"{row.label_rate:.0%} of {row.count:,}"
            for row in calibration.itertuples()
        }
        lines = [
            [
                row.group,
                _area(row.auc, row.auc_low, row.auc_high),
                UNDEFINED if isnan(row.mean_score) else f"{row.mean_score:.4g}",
                percent(row.label_rate),
                *(cells.get((row.group, start), NONE) for start, _ in bands),
            ]
            for row in ranking.itertuples()
        ]
        header = [str(attribute), "AUC (interval)", "mean score", f"truly {positive}"]
        header += [f"{low:.4g}" + f" to {high:.4g}" * (high > low) for low, high in bands]
        yield Grid(header, lines, range(1, len(header)))


def drivers_section(drivers: Drivers) -> Iterator[Block]:
    comparison = drivers.comparison
    question, gap = comparison.question, comparison.pair.gap
    chance = "" if comparison.behind else " Chance alone could give it, so its parts say little."
    yield Paragraph(
        f"In {measure_words(question)}, the gap for {pair_words(comparison.pair)} is "
        f"{gap_words(gap, question)}.{chance}"
    )
    lines = [
        [name, gap_words(part, question), f"{part / gap:z.0%}" if comparison.behind else NONE]
        for name, part in shown_parts(drivers)
    ]
    yield Grid(["column", "part", "share of the gap"], lines, range(1, 3))


def shown_parts(drivers: Drivers) -> list[tuple[str, float]]:
    """The parts that matter most either way, the other columns together, and the remainder."""
    largest = sorted(drivers.parts, key=lambda name: -abs(drivers.parts[name]))[:MAX_COLUMNS_SHOWN]
    shown = [(name, part) for name, part in drivers.parts.items() if name in largest]
    if rest := [part for name, part in drivers.parts.items() if name not in largest]:
        shown.append((counted(len(rest), "other column"), sum(rest)))
    return [*shown, ("no column", drivers.remainder)]


def proxies_section(proxies: Proxies) -> Iterator[Block]:
    def line(name: str, proxy: Proxy) -> list[str]:
        group = proxy.group if proxy.reveals else "none beyond chance"
        return [name, _area(proxy.auc, *proxy.interval), group]

    shown = list(proxies.columns.items())[:MAX_COLUMNS_SHOWN]
    rest = len(proxies.columns) - len(shown)
    text = (
        f"How well each column tells one group by {proxies.attribute} from the rest, on rows held "
        "out from the guess. An AUC of 0.5 is guessing, and 1 gives the group away. A model can "
        "treat groups differently through such columns without seeing the group."
    )
    if rest:
        text += f" Another {counted(rest, 'column')} {'reveals' if rest == 1 else 'reveal'} less."
    yield Paragraph(text)
    lines = [line("all columns together", proxies.together), *(line(*column) for column in shown)]
    yield Grid(["column", "AUC (interval)", "group best revealed"], lines, range(1, 2))


def situation_section(unlike: pd.DataFrame, outcome: AuditedOutcome) -> Iterator[Block]:
    shown = unlike.head(MAX_ROWS_SHOWN)
    text = (
        f"{counted(len(unlike), 'row')} got another decision than most similar rows from the other "
        "group. Each is a case to read, not a finding."
    )
    if len(unlike) > len(shown):
        text += f" The clearest {len(shown)} follow, and situation.csv beside the page has all."
    yield Paragraph(text)
    header = ["line", "group", "decision", f"{outcome.phrases[1]} nearby: own group", "other group"]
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
    if lines:
        yield Grid(header, lines, range(3, 5))


def _area(area: float, low: float, high: float) -> str:
    return UNDEFINED if isnan(area) else f"{area:.2f} ({low:.2f} to {high:.2f})"
