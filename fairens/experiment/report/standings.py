"""The leaderboard in words and tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairens.document.blocks import Block, Bullets, Grid, Heading, Number, Paragraph
from fairens.document.wording import fraction, p_words, points
from fairens.errors import counted
from fairens.experiment.leaderboard import MISSED, REACHED, Curve, families
from fairens.experiment.ranking import rank
from fairens.experiment.report.summary import GAP_NAMES, marks_of, ranking_words
from fairens.experiment.results import Results
from fairens.fairness.statistics import LEVEL

NO_CONTEST = 0.01  # of accuracy
KEY = (
    "Each cell is an accuracy at the gap shown, half its 95% interval, and its rank. A method that "
    "missed the gap shows the one that it reached, and ranks below all that got there. One with no "
    "skill is no more accurate than the constant, and ranks last."
)
MARGINS = (
    "A margin is the method's accuracy less the other's at the same gap, in points, with half its "
    "95% interval. The paired tests have Holm's adjustment among the pairs on one dataset."
)


def leaderboard(results: Results) -> tuple[list[Block], list[Block]]:
    """The finding, and for each criterion and base learner the ranks and the margins."""
    board, table = results.study.config.leaderboard, results.leaderboard
    assert board and table is not None
    finding: list[Block] = []
    body: list[Block] = []
    for criterion in board.criterion:
        name, bullets = GAP_NAMES[criterion], list[str]()
        lines = table[table["criterion"] == criterion]
        for learner, family in families(results.plan, criterion).items():
            own = lines[lines["learner"] == learner]
            where = f"at an equal {name}, over {learner}"
            body += [Heading(f"Ranks {where}"), *_ranks(results, family, own)]
            if margins := _margins(results, family, own):
                body += [Heading(f"Margins {where}"), *margins]
            bullets += _records(results, family, own) if len(family) > 1 else []
        bullets += _without_contest(results, lines)
        words = f"Accuracy at an equal {name}: {board.max_gap:g}, plus each dataset's noise floor."
        finding += [Paragraph(words), *([Bullets(bullets)] if bullets else [])]
    return finding, [*body, Paragraph(f"{KEY} {MARGINS}")]


def _ranks(results: Results, family: list[Curve], lines: pd.DataFrame) -> list[Block]:
    datasets = [one.plan.name for one in results.experiments]
    ranking = rank(_places(lines), lower_is_better=True)
    curves, by_cell = {c.label: c for c in family}, lines.set_index(["method", "dataset"])
    rows = [
        [
            label,
            *(_cell(by_cell.loc[label, name], ranking.ranks[name].min()) for name in datasets),
            f"{mean_rank:.1f}",
            marks_of(results, curves[label].rows),
        ]
        for label, mean_rank in ranking.mean_ranks.sort_values(kind="stable").items()
    ]
    rows.append(["Constant", *(Number(e.constant_accuracy) for e in results.experiments), "", ""])
    gaps = lines.groupby("dataset")["gap"].first()[datasets]
    rows.append(["read at a gap of", *map(fraction, gaps), "", ""])
    header, words = ["method", *datasets, "mean rank", "notes"], ranking_words(ranking)
    grid = Grid(header, rows, range(1, len(header) - 1), True, f"{KEY} {words}")
    return [grid, *([Paragraph(words)] if words else [])]


def _cell(line: Any, first: float) -> str:
    place = f"({line['rank']:g})"
    if line["standing"] == REACHED:
        best = line["rank"] == first
        return Number(line["accuracy"], line["accuracy_error"], mark=place, best=best)
    missed = line["standing"] == MISSED
    return f"{f'gap {fraction(line["gap_reached"])}' if missed else line['standing']} {place}"


def _places(lines: pd.DataFrame) -> pd.DataFrame:
    return lines.pivot(index="method", columns="dataset", values="rank")


def _featured(family: list[Curve], lines: pd.DataFrame) -> list[str]:
    """The config's own methods, or else the one that ranks best."""
    return [c.label for c in family if c.ours] or [_places(lines).mean(axis=1).idxmin()]


def _margins(results: Results, family: list[Curve], lines: pd.DataFrame) -> list[Block]:
    if not results.study.config.reference:
        lines = lines[lines["method"].isin(_featured(family, lines))]
    rows = [
        [line.method, line.dataset, line.against, _margin(line), p_words(line.p_margin)]
        for line in lines.dropna(subset="margin").sort_values("method", kind="stable").itertuples()
    ]
    header = ["method", "dataset", "against", "margin", "test"]
    return [Grid(header, rows, range(3, 5), legend=MARGINS)] if rows else []


def _margin(line: Any) -> str:
    error = "" if pd.isna(line.margin_error) else f" ± {100 * line.margin_error:.2f}"
    return f"{100 * line.margin:+z.2f}{error}"


def _records(results: Results, family: list[Curve], lines: pd.DataFrame) -> Iterator[str]:
    """Wins and losses, each with its margin."""
    learner = family[0].learner.partition("(")[0].strip()
    for label in _featured(family, lines):
        own = lines[lines["method"] == label]
        mean_rank = f"{own['rank'].mean():.1f} of {len(family)}"
        words = [f"Over {learner}, {label} has a mean rank of {mean_rank}."]
        outcomes = {
            "It is ahead on": own[own["margin"] > 1e-6],
            "It is level on": own[own["margin"].abs() <= 1e-6],
            "It is behind on": own[own["margin"] < -1e-6],
        }
        for opening, found in outcomes.items():
            margins = [
                f"{line.dataset} ({100 * line.margin:+z.2f} points against {line.against}"
                f"{f', {p_words(line.p_margin)}' if line.p_margin < LEVEL else ''})"
                for line in found.itertuples()
            ]
            words += [f"{opening} {', '.join(margins)}."] if margins else []
        if tested := own["p_margin"].count():
            clear = (own["p_margin"] < LEVEL).sum()
            words.append(f"Of {counted(tested, 'margin')}, {tested - clear} could be chance.")
        reached = own["standing"] == REACHED
        others = {
            "It reaches the gap where the method that it is set against does not": (
                reached & own["margin"].isna() & (own["against"] != "")
            ),
            "It misses the gap": own["standing"] == MISSED,
            "It has no skill, or no result": ~reached & (own["standing"] != MISSED),
        }
        words += [f"{s}: {', '.join(own['dataset'][at])}." for s, at in others.items() if at.any()]
        beaten = own[(own["behind"] > 1e-6) & (own["best"] != own["against"])]
        for best, found in beaten.groupby("best"):
            leads = (f"{x.dataset} by {100 * x.behind:.2f} points" for x in found.itertuples())
            aware = any(row.label == best for e in results.experiments for row in e.group_aware)
            name = f"{best}, which needs the group to predict," if aware else best
            words.append(f"{name} leads it on {', '.join(leads)}.")
        yield " ".join(words)


def _without_contest(results: Results, lines: pd.DataFrame) -> Iterator[str]:
    best = lines[lines["standing"] == REACHED].groupby("dataset")["accuracy"].max()
    for one in results.experiments:
        if one.plan.name not in best:
            yield f"On {one.plan.name}, no method reaches the gap and beats the constant."
        elif (lead := best[one.plan.name] - one.constant_accuracy) < NO_CONTEST:
            yield (
                f"On {one.plan.name}, the best method's lead over the constant is "
                f"{points(lead)}, so the ranks there say little."
            )
