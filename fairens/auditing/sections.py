"""The sections on scores, and on what an audit looks into on request."""

from collections.abc import Iterator
from math import isnan

import numpy as np
import pandas as pd

from fairens.auditing.drivers import Drivers
from fairens.auditing.group_tables import NONE, badge, p_cell
from fairens.auditing.proxies import Proxies, Proxy
from fairens.auditing.scores import ScoreFindings
from fairens.auditing.sentences import Wording
from fairens.auditing.within import MIN_PEOPLE, Within
from fairens.document.blocks import Block, Grid, Paragraph
from fairens.document.wording import (
    UNDEFINED,
    estimate,
    figure,
    group_words,
    p_words,
    percent,
    points,
)
from fairens.errors import counted
from fairens.fairness.constraints import FOUR_FIFTHS, MaxGap
from fairens.fairness.statistics import LEVEL
from fairens.spelling import option

MAX_ROWS_SHOWN = 20
MAX_COLUMNS_SHOWN = 10
CUTOFFS_SHOWN = 9


def within_section(within: Within, words: Wording) -> Iterator[Block]:
    if not (drift := within.drift):
        yield Paragraph(
            "Whether the gap differs cannot be tested: that needs two values with at least "
            f"{MIN_PEOPLE} people in each of two groups."
        )
    elif drift.p_value >= LEVEL:
        yield Paragraph(
            f"The gap is not shown to differ between the values ({p_words(drift.p_value)})."
        )
    else:
        least, *_, most = sorted(drift.gaps, key=drift.gaps.__getitem__)
        yield Paragraph(
            f"The gap differs between the values ({p_words(drift.p_value)}). In "
            f"{drift.rate.words}, {drift.group!r} is {_lag(drift.gaps[most])} {drift.other!r} in "
            f"{most!r}, and {_lag(drift.gaps[least])} it in {least!r}."
        )
    yield Paragraph(
        "Each row gives the pair of groups with the strongest evidence there. Intervals and "
        "p-values are adjusted for all the values together."
    )
    lines = []
    for value, part in within.parts.items():
        cells, notes = [NONE] * 4, "no two groups to compare"
        if case := part.strongest:
            rate, pair = case.judgement.constraint.rate, case.pair
            bounds = MaxGap(part.bounds.max_gap or 0), FOUR_FIFTHS
            cells = [words.pair(case) if pair.gap else "no gap"]
            cells += [*(estimate(pair, bound) for bound in bounds), p_cell(pair.p_value)]
            notes = f"{group_words(pair.group)} is disadvantaged in {rate.words}" * case.behind
            if part.worst and part.verdict == "exceeds" != pair.verdict:
                notes += f"; the limit is exceeded for {words.pair(part.worst)}"
        lines.append([value, badge(part.verdict), cells[0], f"{part.rows:,}", *cells[1:], notes])
    pair_title = f"pair, in {' or '.join(rate.words for rate in within.whole.rates)}"
    header = [within.column, "verdict", pair_title, "count", "points behind (interval)"]
    yield Grid([*header, "ratio (interval)", "p-value", "notes"], lines, range(3, 7), notes=True)


def cutoffs_section(scores: ScoreFindings, words: Wording) -> Iterator[Block]:
    ratios = scores.cutoffs.pivot(index="cutoff", columns="attribute", values="impact_ratio")
    attributes = list(scores.cutoffs["attribute"].unique())
    overall = scores.cutoffs.drop_duplicates("cutoff")
    steps = np.linspace(0, 1, CUTOFFS_SHOWN + 2)[1:-1]
    nearest = abs(overall["selection_rate"].to_numpy() - steps[:, None]).argmin(axis=1)
    shown = overall[np.isin(np.arange(len(overall)), nearest) | overall["present"]]
    labelled = words.gaps.sample.labels is not None
    lines = [
        [
            f"{row.cutoff:.10g}",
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


def ranking_section(scores: ScoreFindings, words: Wording) -> Iterator[Block]:
    positive = words.decisions.label_words[1]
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
                f"{row.mean_score:.4g}",
                percent(row.label_rate),
                *(cells.get((row.group, start), NONE) for start, _ in bands),
            ]
            for row in ranking.itertuples()
        ]
        header = [str(attribute), "AUC (interval)", "mean score", f"truly {positive}"]
        header += [f"{low:.4g}" + f" to {high:.4g}" * (high > low) for low, high in bands]
        yield Grid(header, lines, range(1, len(header)))


def drivers_section(drivers: Drivers, words: Wording) -> Iterator[Block]:
    case, gap = drivers.case, drivers.case.pair.gap
    explained = gap - drivers.remainder
    chance = "" if case.behind else " Chance alone could give this gap, so its parts say little."
    yield Paragraph(
        f"The {case.judgement.constraint.rate.gap_words} for {words.pair(case)} is {points(gap)}. "
        f"The columns account for about {100 * explained:z.1f} of them, and none accounts for the "
        f"other {100 * drivers.remainder:z.1f}.{chance}"
    )
    lines = [
        [name, f"{100 * part:+z.1f}", f"{part / gap:z.0%}" if case.behind else NONE]
        for name, part in [*shown_parts(drivers), ("the whole gap", gap)]
    ]
    yield Grid(["column", "points", "share of the gap"], lines, range(1, 3))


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
    yield Paragraph(
        f"How well each column tells one group by {proxies.attribute} from the rest, on rows held "
        "out from the guess. An AUC of 0.5 is guessing, and 1 gives the group away. A model can "
        "treat groups differently through such columns without seeing the group."
        + f" Another {counted(rest, 'column')} reveal less."
        * (rest > 0)
    )
    lines = [line("all columns together", proxies.together), *(line(*each) for each in shown)]
    yield Grid(["column", "AUC (interval)", "group best revealed"], lines, range(1, 2))


def situation_section(unlike: pd.DataFrame, words: Wording) -> Iterator[Block]:
    shown = unlike.head(MAX_ROWS_SHOWN)
    text = (
        f"{counted(len(unlike), 'row')} got another decision than most similar rows from the other "
        "group. Each is a case to read, not a finding."
    )
    if len(unlike) > len(shown):
        text += f" The clearest {len(shown)} follow; {option('out')} writes them all to a file."
    yield Paragraph(text)
    outcome = words.model.outcomes[1]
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
    if lines:
        yield Grid(header, lines, range(3, 5))


def _area(area: float, low: float, high: float) -> str:
    return UNDEFINED if isnan(area) else f"{area:.2f} ({low:.2f} to {high:.2f})"


def _lag(gap: float) -> str:
    return f"{100 * abs(gap):.1f} points {'behind' if gap >= 0 else 'ahead of'}"
