"""The report on several datasets: a table for each metric, with mean ranks."""

from collections.abc import Sequence
from dataclasses import replace

from fairens.document.blocks import (
    Block,
    Document,
    Grid,
    Heading,
    Number,
    Paragraph,
    Picture,
    section,
)
from fairens.experiment.plan import Plan
from fairens.experiment.report.standings import leaderboard
from fairens.experiment.report.summary import (
    ENCODINGS,
    LEGEND,
    SPREAD,
    assumed,
    cautions,
    marks_of,
    ranking_words,
)
from fairens.experiment.results import Results, by_dataset
from fairens.tables.column import column_table

TITLES = {
    "accuracy": "Accuracy",
    "sd": "Selection-rate gap (SD)",
    "eo": "True-positive-rate gap (EO)",
}


def study_report(results: Results, pictures: Sequence[Picture]) -> Document:
    config, experiments = results.study.config, results.experiments
    titles = TITLES | {name: name for name in experiments[0].plan.metrics}
    if config.leaderboard and "equalized_odds" in config.leaderboard.criterion:
        titles["equalized_odds"] = "Equalized-odds gap"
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
            Paragraph(ENCODINGS[results.plan.splitting.onehot]),
            Paragraph(LEGEND),
            *(block for one in experiments for block in _columns(one.plan)),
            *section("Failed trials", results.failures),
            *section("Before you trust a row", remarks),
            *section("What was left out or assumed", [*results.study.left_out, *notices]),
        ],
    )
    if not config.leaderboard:
        return document
    finding, body = leaderboard(results)
    return replace(document, finding=finding, body=body, details=[*tables, *document.details])


def _columns(plan: Plan) -> list[Block]:
    title = Heading(f"The columns of {plan.name}")
    return [title, column_table(plan.columns)] if plan.columns else []


def _metric_table(results: Results, metric: str, title: str) -> list[Block]:
    means, spreads = by_dataset(results, f"{metric}_mean"), by_dataset(results, f"{metric}_std")
    ranking = results.rankings.get(metric)  # nothing says which way the user's metrics point
    ranks = ranking.ranks if ranking else means.iloc[:0]
    best = (ranks == ranks.min()).reindex(means.index, fill_value=False)
    lines = []
    for row in means.index:
        cells = [Number(means.at[row, n], spreads.at[row, n], best=best.at[row, n]) for n in means]
        mean_rank = f"{ranks.loc[row].mean():.1f}" if row in ranks.index else ""
        lines.append(
            [row.name, *cells, *([mean_rank] if ranking else []), marks_of(results, [row])]
        )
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
