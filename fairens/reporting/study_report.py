"""What a run on several datasets found: a table for each metric, with mean ranks."""

from collections.abc import Sequence
from dataclasses import replace

from fairens.reporting.document import (
    Block,
    Document,
    Grid,
    Heading,
    Number,
    Paragraph,
    Picture,
    section,
)
from fairens.reporting.leaderboard_report import leaderboard, marks_of, ranking_words
from fairens.reporting.run_report import LEGEND, SPREAD, cautions
from fairens.reporting.study_results import StudyResults

TITLES = {
    "accuracy": "Accuracy",
    "sd": "Selection-rate gap (SD)",
    "eo": "True-positive-rate gap (EO)",
}


def study_report(results: StudyResults, pictures: Sequence[Picture]) -> Document:
    config, experiments = results.study.config, results.experiments
    titles = TITLES | {name: name for name in experiments[0].plan.metrics}
    tables = [block for each in titles.items() for block in _metric_table(results, *each)]
    sizes = [
        [each.plan.name, f"{len(each.plan.dataset.labels):,}", f"{each.plan.splits:,}"]
        for each in experiments
    ]
    remarks = [
        f"{each.plan.name}: {row.name}: {'; '.join(found)}"
        for each in experiments
        for row in each.by_row
        if (found := cautions(each, row))
    ]
    notices = [f"{e.plan.name}: {notice}" for e in experiments for notice in e.plan.dataset.notices]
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


def _metric_table(results: StudyResults, metric: str, title: str) -> list[Block]:
    means, spreads = results.figures(f"{metric}_mean"), results.figures(f"{metric}_std")
    ranking = results.rankings.get(metric)  # nothing says which way the user's metrics point
    places = ranking.ranks if ranking else means.iloc[:0]
    best = (places == places.min()).reindex(means.index, fill_value=False)
    lines = []
    for row in means.index:
        cells = [Number(means.at[row, n], spreads.at[row, n], best=best.at[row, n]) for n in means]
        mean_rank = f"{places.loc[row].mean():.1f}" if row in places.index else ""
        lines.append([row.name, *cells, *[mean_rank] * bool(ranking), marks_of(results, [row])])
    header = ["method", *means, *(["mean rank"] if ranking else []), "notes"]
    words = ranking_words(ranking) if ranking else ""
    grid = Grid(header, lines, range(1, len(header) - 1), True, f"{SPREAD} {words}")
    return [Heading(title), grid, *([Paragraph(words)] if words else [])]


def _finding(results: StudyResults) -> list[Block]:
    words = []
    for metric, aim in (("accuracy", "accuracy"), ("sd", "a small selection-rate gap")):
        ranks = results.rankings[metric].mean_ranks
        if len(ranks):
            first = " and ".join(row.name for row in ranks.index[ranks == ranks.min()])
            words.append(f"Best mean rank for {aim}: {first} ({ranks.min():.1f}).")
    return [Paragraph(" ".join(words) or "No method gave a result.")]
