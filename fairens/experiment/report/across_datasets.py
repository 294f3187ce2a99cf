"""The report on several datasets: a table for each metric, mean ranks, and the leaderboard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Any

import pandas as pd

from fairens.document.blocks import (
    Block,
    Bullets,
    Document,
    Grid,
    Heading,
    Number,
    Paragraph,
    Picture,
    section,
)
from fairens.document.wording import fraction, p_words, points
from fairens.experiment.config.rows import SummaryRow
from fairens.experiment.leaderboard import Curve, Ranking, families, rank
from fairens.experiment.report.summary import LEGEND, SPREAD, USES_GROUP, assumed, cautions, marks
from fairens.experiment.results import Results, by_dataset
from fairens.fairness.constraints import CRITERIA
from fairens.fairness.statistics import LEVEL

TITLES = {
    "accuracy": "Accuracy",
    "sd": "Selection-rate gap (SD)",
    "eo": "True-positive-rate gap (EO)",
}


def study_report(results: Results, pictures: Sequence[Picture]) -> Document:
    config, experiments = results.study.config, results.experiments
    titles = TITLES | {name: name for name in experiments[0].plan.metrics}
    tables = [block for pair in titles.items() for block in _metric_table(results, *pair)]
    sizes = [
        [one.plan.name, f"{len(one.plan.dataset.labels):,}", f"{one.plan.splits:,}"]
        for one in experiments
    ]
    remarks = [
        f"{one.plan.name}: {row.name}: {'; '.join(found)}"
        for one in experiments
        for row in one.by_row
        if (found := cautions(one, row))
    ]
    notices = [
        f"{one.plan.name}: {notice}"
        for one in experiments
        for notice in (*one.plan.dataset.notices, *assumed(one.plan.dataset))
    ]
    document = Document(
        title=results.study.name,
        finding=_finding(results),
        pictures=pictures,
        body=tables,
        details=[
            Heading("The data"),
            *([Paragraph(config.description)] if config.description else []),
            Grid(["dataset", "rows", "splits"], sizes, range(1, 3)),
            Paragraph(LEGEND),
            *section("Failed trials", results.failures),
            *section("Before you trust a row", remarks),
            *section("What was left out or assumed", [*results.study.left_out, *notices]),
        ],
    )
    if not config.leaderboard:
        return document
    finding, body = leaderboard(results)
    return replace(document, finding=finding, body=body, details=[*tables, *document.details])


def _metric_table(results: Results, metric: str, title: str) -> list[Block]:
    means, spreads = by_dataset(results, f"{metric}_mean"), by_dataset(results, f"{metric}_std")
    ranking = results.rankings.get(metric)  # nothing says which way the user's metrics point
    ranks = ranking.ranks if ranking else means.iloc[:0]
    best = (ranks == ranks.min()).reindex(means.index, fill_value=False)
    lines = []
    for row in means.index:
        cells = [Number(means.at[row, n], spreads.at[row, n], best=best.at[row, n]) for n in means]
        mean_rank = f"{ranks.loc[row].mean():.1f}" if row in ranks.index else ""
        lines.append([row.name, *cells, *[mean_rank] * bool(ranking), marks_of(results, [row])])
    header = ["method", *means, *(["mean rank"] if ranking else []), "notes"]
    words = ranking_words(ranking) if ranking else ""
    grid = Grid(header, lines, range(1, len(header) - 1), True, f"{SPREAD} {words}")
    return [Heading(title), grid, *([Paragraph(words)] if words else [])]


def _finding(results: Results) -> list[Block]:
    words = []
    for metric, aim in (("accuracy", "accuracy"), ("sd", "a small selection-rate gap")):
        ranks = results.rankings[metric].mean_ranks
        if len(ranks):
            first = " and ".join(row.name for row in ranks.index[ranks == ranks.min()])
            words.append(f"Best mean rank for {aim}: {first} ({ranks.min():.1f}).")
    return [Paragraph(" ".join(words) or "No method gave a result.")]


DILUTED = 0.1  # a mixture is marked where more of it than this is the constant
NO_CONTEST = 0.01  # of accuracy
KEY = (
    "Each cell is an accuracy and its rank. A method's rows are joined to each other, to its plain "
    "learner and to the constant, and read at the gap shown. † marks a method that gets there only "
    f"by giving the constant's answer for over {DILUTED:.0%} of the rows."
)


def leaderboard(results: Results) -> tuple[list[Block], list[Block]]:
    """The finding, and a table for each base learner."""
    board, by_learner = results.study.config.leaderboard, families(results.plan.rows)
    assert board
    contests = {
        f"Base learner: {name}": curves for name, curves in by_learner.items() if len(curves) > 1
    }
    if len(by_learner) > 1 or not contests:
        contests["Any base learner"] = [curve for family in by_learner.values() for curve in family]
    body = [block for contest in contests.items() for block in _table(results, *contest)]
    gap = CRITERIA[board.criterion][0].gap_words
    words = f"Accuracy at an equal {gap}: {board.max_gap:g}, plus each dataset's noise floor."
    lines = [
        line
        for curves in by_learner.values()
        if len(curves) > 1
        for line in _record(results, curves)
    ]
    best = results.leaderboard.groupby("dataset")["accuracy"].max()  # type: ignore[union-attr]
    for one in results.experiments:
        if (lead := best.get(one.plan.name, nan) - one.constant_accuracy) < NO_CONTEST:
            lines.append(
                f"On {one.plan.name}, the best method's lead over the constant is "
                f"{points(lead)}, so the ranks there say little."
            )
    return [Paragraph(words), *([Bullets(lines)] if lines else [])], [*body, Paragraph(KEY)]


def marks_of(results: Results, rows: Sequence[SummaryRow]) -> str:
    notes = [
        mark
        for one in results.experiments
        for row in rows
        if row in one.by_row
        for mark in marks(one, row)
    ]
    return "; ".join(dict.fromkeys([*(["ours"] if rows[0].ours else []), *notes]))


def ranking_words(ranking: Ranking) -> str:
    if isnan(ranking.p_value):
        return ""
    test = f"Friedman's test across datasets: {p_words(ranking.p_value)}"
    if ranking.p_value >= LEVEL:
        return f"{test}, so these ranks could be chance."
    return f"{test}. Mean ranks more than {ranking.critical_difference:.1f} apart differ (Nemenyi)."


def _lines(results: Results, curve: Curve) -> pd.DataFrame:
    """One entrant's lines of the leaderboard, by dataset."""
    table: Any = results.leaderboard
    own = table[(table["learner"] == curve.learner) & (table["method"] == curve.label)]
    return own.set_index("dataset").reindex([one.plan.name for one in results.experiments])


def _table(results: Results, title: str, curves: list[Curve]) -> list[Block]:
    own = {curve: _lines(results, curve) for curve in curves}
    ranking = rank(pd.DataFrame({curve: lines["accuracy"] for curve, lines in own.items()}).T)
    labels = [curve.label for curve in curves]
    rows = []
    for curve in ranking.mean_ranks.sort_values(kind="stable").index:
        cells = []
        for line in own[curve].itertuples():
            place, first = ranking.ranks.at[curve, line.Index], ranking.ranks[line.Index].min()
            mark = f"({place:g})" + "†" * (line.constant_share > DILUTED)
            cells.append(Number(line.accuracy, mark=mark, best=place == first))
        name = f"{curve.label}, {curve.learner}" if labels.count(curve.label) > 1 else curve.label
        rows.append(
            [name, *cells, f"{ranking.mean_ranks[curve]:.1f}", marks_of(results, curve.rows)]
        )
    gaps = pd.DataFrame({curve: lines["gap"] for curve, lines in own.items()}).max(axis=1)
    rows.append(["Constant", *(Number(e.constant_accuracy) for e in results.experiments), "", ""])
    rows.append(["read at a gap of", *map(fraction, gaps), "", ""])
    header, words = ["method", *gaps.index, "mean rank", "notes"], ranking_words(ranking)
    grid = Grid(header, rows, range(1, len(header) - 1), True, f"{KEY} {words}")
    return [Heading(title), grid, *([Paragraph(words)] if words else [])]


def _record(results: Results, family: list[Curve]) -> Iterator[str]:
    """The wins and losses of the config's own methods, or else of the one that ranks best."""
    own = {curve: _lines(results, curve) for curve in family}
    ranks = rank(pd.DataFrame({curve: lines["accuracy"] for curve, lines in own.items()}).T)
    first = ranks.mean_ranks.sort_values(kind="stable").index[:1]
    aware = {curve.label for curve in family if _uses_group(results, curve)}
    for curve in [curve for curve in family if curve.ours] or first:
        lines = own[curve].dropna(subset="accuracy")
        wins = lines.index[lines["behind"] < 1e-6]
        losses = [
            f"{name} to {line['best']} by {100 * line['behind']:.2f} points "
            f"({p_words(line['p_holm'])})"
            for name, line in lines.drop(wins).iterrows()
        ]
        learner = curve.learner.partition("(")[0].strip()
        words = f"Over {learner}, {curve.label} is first on {len(wins)} of {len(lines)}"
        words += f": {', '.join(wins)}." if len(wins) else "."
        words += f" It loses on {'; on '.join(losses)}." if losses else ""
        if winners := sorted(aware & set(lines["best"]) - {curve.label}):
            words += f" The group is needed to predict with {' and '.join(winners)}."
        yield words


def _uses_group(results: Results, curve: Curve) -> bool:
    return USES_GROUP in marks_of(results, curve.rows)
