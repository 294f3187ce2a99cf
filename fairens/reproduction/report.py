"""The one report on both papers: the verdicts, laid out as the papers' own tables and figures."""

from typing import Any

import pandas as pd

from fairens.document.blocks import Block, Document, Grid, Heading, Paragraph, section
from fairens.experiment.report.summary import ENCODINGS
from fairens.reproduction import figures
from fairens.reproduction.claims import EXPERIMENTS, MAIN_CLAIMS
from fairens.reproduction.curves import SETTINGS
from fairens.reproduction.published import BASELINES, FACTS, PLAIN, PROPOSED, subject
from fairens.reproduction.readings_report import (
    MARKS,
    in_digits_of,
    marked,
    pivot,
    readings_sections,
    scoring_section,
)
from fairens.reproduction.verification import Verification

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
WORDS = (
    "SD is the gap between the two groups' rates of positive predictions. EO is that gap among "
    "rows whose label is positive. SituationBoost is our name for the ensemble paper's own method."
)
MARKS_KEY = (
    "Ours is a mean ± a standard deviation over 50 splits. It "
    "matches (≈) within twice that deviation, or within 0.015 (for flips, a tenth). Otherwise it "
    "differs (≠). † marks a match that is not informative: our plain model (LR or Base) would "
    "make it too, or the tolerance is as large as the published value."
)


def verification_report(verification: Verification) -> Document:
    body: list[Block] = [
        Paragraph(f"{WORDS} {MARKS_KEY}"),
        Paragraph(ENCODINGS[False]),
        _counts(verification),
    ]
    for paper, citation in PAPERS.items():
        body += [Heading(citation)]
        for title, grid in _tables(verification, paper).items():
            body += [Paragraph(title), grid]
        body.append(_constants(verification, paper))
        body += _conclusions(verification, paper)
    if any("recorded" in set(table.get("source", ())) for table in verification.by_name.values()):
        words = "What is marked recorded is from the reference results; make studies recomputes it."
        body.append(Paragraph(words))

    evidence = verification.conclusions[["conclusion", "experiment", "verdict", "evidence"]]
    return Document(
        title="The two papers, rerun",
        finding=[*_finding(verification), *section("Recorded matches lost", verification.lost)],
        pictures=[figures.agreement(verification.cells)],
        body=body,
        details=[
            *scoring_section(verification),
            Heading(marked("The ensemble paper's figures", verification.curves)),
            Paragraph("We lack the values behind the papers' curves, so only ours are drawn."),
            *figures.ensemble_figures(verification.curves),
            Heading(marked("The case-based paper's sweeps", verification.curves)),
            *figures.case_based_figures(verification.curves),
            *readings_sections(verification),
            Heading("The tests behind the conclusions"),
            Paragraph(
                "Corrected paired tests at 5%, with Holm's adjustment within each conclusion. A "
                "positive difference favours the paper. A claimed effect that is exactly zero in "
                "every split fails."
            ),
            Grid(list(evidence), evidence.to_numpy().tolist()),
        ],
    )


def paper_tables(verification: Verification) -> Document:
    """Both papers' tables and nothing else, for LaTeX."""
    body = [
        block
        for paper, citation in PAPERS.items()
        for title, grid in _tables(verification, paper).items()
        for block in (Heading(f"{citation.partition(',')[0]} et al., {title}"), grid)
    ]
    return Document("Reproduction", [], [], body)


def _finding(verification: Verification) -> list[Block]:
    cells, tests = verification.cells, verification.conclusions["verdict"].value_counts()
    count, subjects = cells["verdict"].value_counts(), cells["method"].map(subject)
    matched = subjects[cells["verdict"] == "match"].value_counts()
    gaps = (subjects == PROPOSED) & cells["metric"].isin(["sd", "eo"])
    qualified = len(verification.conclusions.query("verdict == 'holds' and note != ''"))
    absent = cells.loc[cells["verdict"] == "missing", "experiment"].unique()
    words = [
        f"Of {len(cells)} published numbers, {count.get('match', 0)} match ours, "
        f"{count.get('differs', 0)} differ and {count.get('missing', 0)} are missing. Of the "
        f"{gaps.sum()} gaps published for the papers' own methods, "
        f"{verification.informative[gaps].sum()} have an informative match.",
        f"The matches are {matched.get(FACTS, 0)} facts about the data, "
        f"{matched.get(BASELINES, 0)} results of baselines and {matched.get(PROPOSED, 0)} of the "
        f"papers' own methods. Judged once on each dataset, the papers' conclusions hold "
        f"{tests.get('holds', 0)} times, fail {tests.get('fails', 0)} times and are inconclusive "
        f"{tests.get('inconclusive', 0)} times. Of those that hold, {qualified} rest on a baseline "
        "of ours that does nothing or is no better than a constant.",
        " ".join(_main_claim(verification, paper) for paper in PAPERS),
        "Neither paper states every choice that a rerun needs, and the authors have not been "
        "consulted. A number that differs shows that our reading gives another result, not that "
        "the authors' was wrong.",
    ]
    if len(absent):
        words.append(f"Left out, for want of results over 50 splits: {', '.join(absent)}.")
    return list(map(Paragraph, words))


def _main_claim(verification: Verification, paper: str) -> str:
    text, table = MAIN_CLAIMS[paper].text, verification.conclusions
    own = table[table["conclusion"] == text]
    verbs = {"holds": "holds", "fails": "fails"}
    outcomes = [
        f"{verbs.get(verdict, f'is {verdict}')} on {' and '.join(experiments)}"
        for verdict, experiments in own.groupby("verdict")["experiment"]
    ]
    name = "case-based" if paper == "cbr" else paper
    return f"The {name} paper's main claim, “{text}”, {', and '.join(outcomes)}."


def _counts(verification: Verification) -> Grid:
    verdicts, lines = verification.cells["verdict"], []
    for name in (FACTS, BASELINES, PROPOSED):
        own = verification.cells["method"].map(subject) == name
        kinds = [own, verdicts == "match", verification.informative, verdicts == "differs"]
        lines.append([name, *(str((own & kind).sum()) for kind in kinds)])
    return Grid(["published numbers", "all", "match", "informative", "differ"], lines, range(1, 5))


def _tables(verification: Verification, paper: str) -> dict[str, Grid]:
    """Each of the paper's rows, with ours beneath it."""
    grids = {}
    for table, own in verification.cells.query("paper == @paper").groupby("table", sort=False):
        title, down, across = TABLES[table]
        theirs = own["value"] + own["spread"].map(lambda spread: spread and f" ± {spread}")
        ours = [_our_text(cell, verification.informative[cell.Index]) for cell in own.itertuples()]
        above, below = (pivot(own.assign(text=texts), down, across) for texts in (theirs, ours))
        lines = [
            line
            for (name, *upper), (_, *lower) in zip(above.rows, below.rows, strict=True)
            for line in ([name, "paper", *upper], ["", "ours", *lower])
        ]
        header = [down, "from", *above.header[1:]]
        grids[title] = Grid(header, lines, range(2, len(header)), legend=MARKS_KEY)
    return grids


def _constants(verification: Verification, paper: str) -> Paragraph:
    """What a rule with no skill and no gap scores, and which rows do no better."""
    errors = verification.curves[verification.curves["parameter"] == SETTINGS]
    errors = errors.set_index(["experiment", "series"])["error"]
    cells = verification.cells[verification.cells["metric"].isin(["error", "accuracy"])]
    words = ["Always giving the commoner label has no gap at all."]
    for name in EXPERIMENTS[paper]:
        constant, own = errors[name, "Constant"], cells[cells["experiment"] == name]
        theirs = abs((own["metric"] == "accuracy") - own["value"].astype(float))
        rows = ", ".join(own["method"][theirs > constant])
        worse = [f"the paper's {rows}"] if rows else []
        worse += [f"our {PLAIN[paper]}"] * bool(errors[name, PLAIN[paper]] > constant)
        beaten = f", which beats {' and '.join(worse)}" if worse else ""
        words.append(f"On {name} its error is {constant:.3f}{beaten}.")
    return Paragraph(" ".join(words))


def _our_text(cell: Any, informative: bool) -> str:
    if cell.verdict == "missing":
        return "missing"
    spread = "" if pd.isna(cell.ours_std) else f" ± {in_digits_of(cell.value, cell.ours_std)}"
    mark = MARKS[cell.verdict] + "†" * (cell.verdict == "match" and not informative)
    return f"{in_digits_of(cell.value, cell.ours)}{spread} {mark}"


def _conclusions(verification: Verification, paper: str) -> list[Block]:
    own = verification.conclusions[verification.conclusions["paper"] == paper]
    texts = own["verdict"] + own["source"].map({"recorded": " (recorded)"}).fillna("")
    noted = own[own["note"] != ""].groupby(["conclusion", "note"], sort=False)["experiment"]
    return [
        Paragraph("Conclusions"),
        pivot(own.assign(text=texts), "conclusion", "experiment"),
        *(
            Paragraph(f"“{conclusion}”, on {' and '.join(experiments)}: {note}")
            for (conclusion, note), experiments in noted
        ),
    ]
