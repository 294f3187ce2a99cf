"""The parts of the report that rest on other readings than ours."""

from typing import Any

import pandas as pd

from fairens.document.blocks import Block, Bullets, Grid, Heading, Number, Paragraph
from fairens.reproduction.choices import CHOICES, OURS, readings
from fairens.reproduction.claims import EXPERIMENTS
from fairens.reproduction.curves import SETTINGS
from fairens.reproduction.explanations import ACCOUNTED, GUESSED, MATCHES, UNREACHED
from fairens.reproduction.published import KEY, judge_mean, published
from fairens.reproduction.trial_tables import READING_SPLITS
from fairens.reproduction.verification import Verification

MARKS = {"match": "≈", "differs": "≠"}
SCRIPTS = (
    "The first author's scripts are in the repository github.com/bvskd/Fair-Ensemble-Learning: "
    "Fair AdaBoost.py at commit 0cf62f1, experiments/FairADABOOST_crime.py at commit 8965818, and "
    "experiments/RandomBagging_crime.py at commit 7429169. Whether any of them made the paper's "
    "tables is not known, and the authors have not been consulted."
)


def scoring_section(verification: Verification) -> list[Block]:
    lines, settings = [], verification.curves[verification.curves["parameter"] == SETTINGS]
    for experiment in EXPERIMENTS["ensemble"]:
        row = published().query("experiment == @experiment and method == 'SituationBoost'")
        lines.append([experiment, "the paper's method", *(row["value"] + " ± " + row["spread"])])
        own = settings[settings["experiment"] == experiment]
        lines += [
            ["", line["series"], *(_beside(cell, line) for cell in row.itertuples())]
            for _, line in own.iterrows()
        ]
    scorings = verification.scorings.assign(
        column=verification.scorings["experiment"] + ", " + verification.scorings["scoring"],
        text=verification.scorings["verdict"],
    )
    return [
        Heading(
            marked("The ensemble paper's Equation 8, with no threshold", verification.scorings)
        ),
        Paragraph(
            "Equation 8 defines the ensemble as a weighted sum, and does not say how the sum "
            "becomes a yes or a no. A later script by the first author divides it by the number "
            "of rounds and does not round it. Its SD is then a gap in mean score, and its error "
            "a mean squared error. The first script, Fair AdaBoost.py, does threshold its sum. "
            "Here the same fits of Algorithm 1 are scored both ways."
        ),
        Grid(["experiment", "row", "SD", "EO", "error"], lines),
        pivot(scorings, "conclusion", "column"),
        Paragraph(
            "After a few rounds ε settles at ½, and each further model gets a weight of 0. The sum "
            "stops growing while its divisor grows, so every score shrinks toward zero, and the "
            "gap between scores with it. The decisions do not become fairer. In the first "
            "rounds the scores exceed 1, so the error falls before it rises. We chose the start "
            "at m = 5 after seeing that."
        ),
        Paragraph(
            "This is a way in which such numbers can arise, and no proof that they did. That "
            "script flags rows by another test, and stops as soon as the test gap repeats or is "
            "under 0.2. Its EO counts scores of exactly 1, where ours compares mean scores. "
            + SCRIPTS
        ),
    ]


def _beside(cell: Any, line: pd.Series) -> str:
    """A mean and its spread, marked by whether it would match the published cell."""
    mean, spread = line[cell.metric], line[f"{cell.metric}_std"]
    return f"{Number(mean, spread)} {MARKS[judge_mean(cell, mean, spread).verdict]}"


def readings_sections(verification: Verification) -> list[Block]:
    return [
        *_choices(),
        *_cells(verification),
        *_whole_tables(verification.tables),
        *_shares(verification.shares),
    ]


def _choices() -> list[Block]:
    where: dict[tuple[str, str, str], list[str]] = {}
    for experiment, choices in CHOICES.items():
        for choice, options in choices.items():
            for option, ground in options.items():
                if ground != OURS:
                    where.setdefault((choice, option, ground), []).append(experiment)
    lines = [[f"{c}: {o}", ground, ", ".join(names)] for (c, o, ground), names in where.items()]
    sizes = ", ".join(f"{len(list(readings(name)))} on {name}" for name in CHOICES)
    return [
        Heading("What the papers leave open"),
        Paragraph(
            "A reading takes one option of each open choice. Every combination ran on the first "
            f"{READING_SPLITS} splits: {sizes}. These are the options besides ours. A guess is one "
            "that neither the paper nor its sources point to. docs/reproduction.md defines each."
        ),
        Grid(["option", "what points to it", "tried on"], sorted(lines)),
    ]


def _cells(verification: Verification) -> list[Block]:
    table = verification.explanations
    differing = table[table["account"] != MATCHES].merge(verification.cells[[*KEY, "ours"]])
    count = differing["account"].value_counts()
    whole_rows = len(differing[(differing["account"] == ACCOUNTED) & (differing["misses"] == "")])
    proofs = table[table["proof"] != ""].drop_duplicates(["experiment", "method", "proof"])
    header = ["cell", "paper", "ours", "readings' range", "account", "best reading"]
    return [
        Heading(marked("Why cells differ", table)),
        Paragraph(
            f"Of {len(differing)} cells that differ, {count.get(ACCOUNTED, 0)} are accounted for "
            f"by a reading with no guess in it, {count.get(GUESSED, 0)} are reached only by a "
            f"guess, and {count.get(UNREACHED, 0)} are out of reach of every reading. For "
            f"{whole_rows} of the first kind, the reading gives the rest of the method's row too."
        ),
        Paragraph(
            "A reading reaches a cell if it is within the cell's tolerance, and three times as "
            "near as we are. One that gives a constant model is left out. Among hundreds of "
            "readings one may reach a cell by chance, so each line also says what else in that "
            "method's row the reading misses. The range is over fewer splits than ours, so it "
            "need not hold our value."
        ),
        Grid(header, [_cell_line(cell) for cell in differing.itertuples()], range(1, 4)),
        Paragraph("Where there is a proof:"),
        Bullets([f"{_name(cell, not cell.method)}. {cell.proof}" for cell in proofs.itertuples()]),
    ]


def _name(cell: Any, metric: bool = True) -> str:
    return " ".join(filter(None, [cell.experiment, cell.method, cell.metric * metric]))


def _cell_line(cell: Any) -> list[str]:
    ours, low, high, nearest = (
        "" if pd.isna(value) else in_digits_of(cell.value, value)
        for value in (cell.ours, cell.low, cell.high, cell.nearest)
    )
    best = f"{nearest} ({cell.reading})" + (cell.misses and f". Misses {cell.misses}")
    reach = [f"{low} to {high}", cell.account, best] if low else ["", cell.account, "see below"]
    return [_name(cell), cell.value, ours, *reach]


def _whole_tables(tables: pd.DataFrame) -> list[Block]:
    whole = tables.loc[tables["any"] == tables["cells"], "scope"]
    lines = [
        [line.scope, *map(str, (line.cells, line.ours, line.grounded, line.any)), line.any_reading]
        for line in tables.itertuples()
    ]
    header = ["table", "cells", "ours", "best with no guess", "best of all", "that reading"]
    return [
        Heading(marked("Whether one reading gives a whole table", tables)),
        Paragraph(
            (f"One does for {', '.join(whole)}." if len(whole) else "None does.")
            + f" These are the most cells that a single reading reaches on {READING_SPLITS} "
            "splits, leaving out facts about the data. Each dataset may have its own features "
            "and encoding."
        ),
        Grid(header, lines, range(1, 5)),
    ]


def _shares(shares: pd.DataFrame) -> list[Block]:
    texts = [
        f"{line.hold / line.readings:.0%} ({line.lean / line.readings:.0%})"
        for line in shares.itertuples()
    ]
    table = shares.assign(text=texts)
    return [
        Heading(marked("The share of readings under which each conclusion holds", shares)),
        Paragraph(
            f"First by the same test as above, which on {READING_SPLITS} splits can confirm only "
            "large effects. (“Do not improve” holds unless refuted, so few splits favour it.) "
            "Then, in brackets, by the means alone, where chance can help. Each reading counts "
            "once, however unlikely it is."
        ),
        *(
            pivot(table[table["experiment"].isin(own)], "conclusion", "experiment")
            for own in EXPERIMENTS.values()
        ),
    ]


def pivot(table: pd.DataFrame, down: str, across: str) -> Grid:
    """The column `text`, spread out in the order of first appearance."""
    texts = table.set_index([down, across])["text"].to_dict()
    sides, tops = table[down].unique(), table[across].unique()
    return Grid([down, *tops], [[s, *(texts.get((s, t), "") for t in tops)] for s in sides])


def in_digits_of(published: str, ours: float) -> str:
    return f"{ours:.{len(published.partition('.')[2])}f}"


def marked(heading: str, table: pd.DataFrame) -> str:
    """A heading that says whether the table beneath it is from the reference results."""
    recorded = table["source"] == "recorded"
    return heading + (
        " (recorded)" if recorded.all() else " (part recorded)" * bool(recorded.any())
    )
