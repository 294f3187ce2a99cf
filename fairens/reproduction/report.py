"""The verdicts, laid out as the papers' own tables."""

from typing import Any

import pandas as pd

from fairens.reporting.canvas import COLOURS, GREY, canvas, to_svg
from fairens.reporting.document import (
    Block,
    Document,
    Grid,
    Heading,
    Paragraph,
    Picture,
    section,
)
from fairens.reproduction.explanations import best_attempt

PAPERS = {
    "ensemble": 'Bhaskaruni, Hu and Lan, "Improving Prediction Fairness via Model Ensemble"',
    "cbr": 'Mitra, Mathew, Deepak P and Chakraborti, "Group Fairness in Case-Based Reasoning"',
}
# Each table's title, and what stands down its side and across its top.
TABLES = {
    "I": ("Table I: crime", "method", "metric"),
    "II": ("Table II: credit", "method", "metric"),
    "1": ("Table 1: the datasets", "experiment", "metric"),
    "2": ("Table 2: SD", "experiment", "method"),
    "3": ("Table 3: accuracy", "experiment", "method"),
    "4": ("Table 4: flips", "experiment", "metric"),
}
MARKS = {"match": "≈", "differs": "≠"}
RULE = (
    "Each cell gives the published value, then ours: ≈ is a match, and ≠ differs. A cell matches "
    "where our mean over 50 splits is within twice our standard deviation of it, or within 0.015 "
    "(for flips, a tenth). † marks a match that our plain model (LR or Base) would make too, and "
    "which so shows nothing about the method."
)


def verification_report(
    cells: pd.DataFrame,
    idle: set[int],
    attempts: pd.DataFrame,
    conclusions: pd.DataFrame,
    lost: list[str],
) -> Document:
    body: list[Block] = [Paragraph(RULE)]
    for paper, citation in PAPERS.items():
        body.append(Heading(citation))
        for table, own in cells[cells["paper"] == paper].groupby("table", sort=False):
            title, down, across = TABLES[table]
            texts = [_cell_text(cell, cell.Index in idle) for cell in own.itertuples()]
            body += [Paragraph(title), _pivot(own.assign(text=texts), down, across)]
        own = conclusions[conclusions["paper"] == paper]
        marked = own["verdict"] + own["source"].map({"recorded": " (recorded)"}).fillna("")
        body += [
            Paragraph("Conclusions"),
            _pivot(own.assign(text=marked), "conclusion", "experiment"),
        ]
    if "recorded" in {*conclusions["source"], *attempts["source"]}:
        words = "What is marked recorded is from the reference results; make studies recomputes it."
        body.append(Paragraph(words))

    evidence = conclusions[["conclusion", "experiment", "verdict", "evidence"]]
    return Document(
        title="The two papers, rerun",
        finding=[*_finding(cells, idle, conclusions), *section("Recorded matches lost", lost)],
        pictures=[_figure(cells)],
        body=body,
        details=[
            *_accounts(cells, attempts),
            Heading("The tests behind the conclusions"),
            Paragraph(
                "Corrected paired tests at 5%, with Holm's adjustment within each conclusion. A "
                "positive difference favours the paper."
            ),
            Grid(list(evidence), evidence.to_numpy().tolist()),
        ],
    )


def _finding(cells: pd.DataFrame, idle: set[int], conclusions: pd.DataFrame) -> list[Block]:
    count, tests = cells["verdict"].value_counts(), conclusions["verdict"].value_counts()
    absent = cells.loc[cells["verdict"] == "missing", "experiment"].unique()
    words = [
        f"Of {len(cells)} published numbers, {count.get('match', 0)} match ours, "
        f"{count.get('differs', 0)} differ and {count.get('missing', 0)} are missing.",
        f"Of the matches, {len(idle)} would match with no fairness method at all. Judged on each "
        f"dataset, the papers' conclusions hold {tests.get('holds', 0)} times, fail "
        f"{tests.get('fails', 0)} times and are inconclusive {tests.get('inconclusive', 0)} times. "
        "Neither paper states every choice that a rerun needs, so a number that differs shows "
        "that our reading gives another result, not that the authors' was wrong.",
    ]
    if len(absent):
        words.append(f"Left out, for want of results over 50 splits: {', '.join(absent)}.")
    return list(map(Paragraph, words))


def _cell_text(cell: Any, idle: bool) -> str:
    if cell.verdict == "missing":
        return f"{cell.value}, missing"
    return f"{cell.value} {MARKS[cell.verdict]} {_like(cell.value, cell.ours)}{' †' * idle}"


def _like(published: str, ours: float) -> str:
    return f"{ours:.{len(published.partition('.')[2])}f}"


def _pivot(table: pd.DataFrame, down: str, across: str) -> Grid:
    texts = table.set_index([down, across])["text"].to_dict()
    sides, tops = table[down].unique(), table[across].unique()
    return Grid([down, *tops], [[s, *(texts.get((s, t), "") for t in tops)] for s in sides])


def _accounts(cells: pd.DataFrame, attempts: pd.DataFrame) -> list[Block]:
    lines = []
    for (experiment, method), own in cells.groupby(["experiment", "method"], sort=False):
        tried = attempts[(attempts["experiment"] == experiment) & (attempts["method"] == method)]
        if differing := own.loc[own["verdict"] == "differs", "metric"].tolist():
            row = f"{experiment} {method}".strip()
            lines.append([row, ", ".join(differing), *_account(tried, own, differing)])
    return [
        Heading("Why cells differ"),
        Paragraph(
            "Each config in configs/explain makes one change. It accounts for a cell if it closes "
            "two thirds of the distance from our value to the published one. A guess is a change "
            "that neither the paper nor its authors' files point to; many were tried, so one that "
            "comes near is a lead and no more. explanations.csv has every attempt."
        ),
        Grid(["row", "differs in", "account", "closest attempt", "tried"], lines),
    ]


def _account(tried: pd.DataFrame, cells: pd.DataFrame, differing: list[str]) -> list[str]:
    if tried.empty:
        return ["unexplained", "", "counting the source file's rows"]
    best, accounted = best_attempt(tried, cells)
    first, which = best.iloc[0], ", ".join(each for each in differing if each in accounted)
    if not accounted:
        account = "unexplained"
    elif first["kind"] == "guess":
        account = f"unexplained; a guess comes near in {which}"
    else:
        account = "accounted for" if len(accounted) == len(differing) else f"in part: {which}"
    spoiled = [m for m in best.loc[best["verdict"] == "differs", "metric"] if m not in differing]
    if accounted and spoiled:
        account += f", but then {', '.join(spoiled)} differs"
    figures = ", ".join(f"{cell.metric} {_cell_text(cell, False)}" for cell in best.itertuples())
    notes = [first["config"], first["variant"], "recorded" * (first["source"] == "recorded")]
    closest = f"{first['change']} ({', '.join(filter(None, notes))}): {figures}"
    return [account, closest, ", ".join(tried["config"].unique())]


def _figure(cells: pd.DataFrame) -> Picture:
    panels = {"gaps (SD and EO)": ("sd", "eo"), "error": ("error", "accuracy")}
    with canvas(8, 3.9) as figure:
        for axes, (title, metrics) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            own = cells[cells["metric"].isin(metrics)]
            values = own[["value", "ours"]].astype(float)
            values[own["metric"] == "accuracy"] = 1 - values
            for verdict, look in (("match", (COLOURS[0], "o")), ("differs", (COLOURS[1], "x"))):
                shown = values[own["verdict"] == verdict]
                axes.scatter(*shown.T.to_numpy(), 22, look[0], marker=look[1], label=verdict)
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
            reach = (0, values.max(axis=None) * 1.06)
            axes.set(title=title, xlabel="published", ylabel="ours", xlim=reach, ylim=reach)
        axes.legend()
        words = "Each published rate against ours. On the line, the two agree."
        return Picture("reproduction.svg", words, to_svg(figure))
