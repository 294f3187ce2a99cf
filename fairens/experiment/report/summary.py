"""What a run found, in words and tables."""

from collections.abc import Sequence

import numpy as np

from fairens.datasets.dataset import Dataset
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
from fairens.document.wording import fraction, p_words, percent, points
from fairens.errors import counted
from fairens.experiment.config.rows import SummaryRow
from fairens.experiment.plan import Plan
from fairens.experiment.ranking import Ranking
from fairens.experiment.results import COMPARED, Results
from fairens.fairness.statistics import LEVEL
from fairens.tables.column import Column, column_table

USES_GROUP = "uses the group to predict"
SPREAD = "Figures are means ± standard deviations over splits, on test rows."
LEGEND = (
    "SD is the highest group's rate of positive predictions less the lowest's, and EO the same "
    f"among truly positive rows. {SPREAD} "
    "The noise floor is the SD that a perfectly fair rule would show by chance. Constant always "
    "predicts the commoner label."
)
GAP_NAMES = {
    "sd": "selection-rate gap (SD)",
    "eo": "true-positive-rate gap (EO)",
    "fpr": "false-positive-rate gap",
    "equalized_odds": "equalized-odds gap",
}
ENCODINGS = {
    True: "The encoding is one-hot: each category has an indicator, but tree learners read codes.",
    False: "The encoding is ordinal: a column's categories are numbered, and read as numbers.",
}
INFERRED = (
    "The groups are inferred, so their figures come from a regression on their probabilities. That "
    "is right if the probabilities are, and if what they were inferred from, such as the address, "
    "bears on the decisions only through the group."
)


def run_report(results: Results, pictures: Sequence[Picture]) -> Document:
    plan = results.plan
    sizes = f"{len(plan.dataset.labels):,} rows, {counted(plan.splits, 'split')}"
    return Document(
        title=f"{plan.name}: {sizes}",
        finding=[*_finding(results), *map(Paragraph, assumed(plan.dataset))],
        pictures=pictures,
        body=summary_tables(results),
        details=[
            *([Paragraph(plan.config.description)] if plan.config.description else []),
            Paragraph(LEGEND),
            *_intervals(results),
            *_tests(results),
            *section("Failed trials", results.failures),
            *data_account(plan.dataset, plan.columns, plan.splitting.onehot),
        ],
    )


def assumed(dataset: Dataset) -> list[str]:
    """What the figures rest on, where the groups are inferred."""
    return [] if dataset.all_groups.certain else [INFERRED]


def summary_tables(results: Results) -> list[Block]:
    """The main table, with the config's own methods apart from the others."""
    own = list(results.plan.metrics)
    header = ["method", "SD", "EO", "accuracy", *own, "noise floor", "notes"]
    blocks: list[Block] = []
    for ours, heading in ((False, "Results"), (True, "Our methods")):
        lines = [
            [
                row.name,
                *(Number(line[f"{name}_mean"], line[f"{name}_std"]) for name in (*COMPARED, *own)),
                Number(line["noise_floor_mean"]),
                "; ".join([*marks(results, row), *cautions(results, row)]),
            ]
            for row, line in results.summaries.items()
            if row.ours == ours
        ]
        grid = Grid(header, lines, range(1, len(header) - 1), notes=True, legend=LEGEND)
        blocks += [Heading(heading), grid] if lines else []
    return blocks


def marks(results: Results, row: SummaryRow) -> list[str]:
    """What ran under this row's name."""
    line = results.summaries[row]
    words = [line["variant"]] if line["variant"] else []
    if line["uses_group"]:
        words.append(USES_GROUP)
    if any(record["ignores_weights"] for record in results.records[row].values()):
        words.append("fitted without the weights")
    return words


def marks_of(results: Results, rows: Sequence[SummaryRow]) -> str:
    """The marks of these rows on any dataset."""
    notes = [
        mark
        for one in results.experiments
        for row in rows
        if row in one.by_row
        for mark in marks(one, row)
    ]
    return "; ".join(dict.fromkeys([*(["ours"] if rows[0].ours else []), *notes]))


def ranking_words(ranking: Ranking) -> str:
    if np.isnan(ranking.p_value):
        return ""
    test = f"Friedman's test across datasets: {p_words(ranking.p_value)}"
    if ranking.p_value >= LEVEL:
        return f"{test}, so these ranks could be chance."
    return f"{test}. Mean ranks more than {ranking.critical_difference:.1f} apart differ (Nemenyi)."


def cautions(results: Results, row: SummaryRow) -> list[str]:
    """What a reader must know before trusting this row's figures."""
    trials, line, remarks = results.by_row[row], results.summaries[row], []
    of_all = f"of {counted(len(trials), 'split')}"
    if not row.is_reference:
        if constant := trials["selection_rate"].isin([0, 1]).sum():
            remarks.append(f"constant in {constant} {of_all}")
        if not _beats_constant(results, row):
            remarks.append("no more accurate than the constant")
        if line["balanced_accuracy_mean"] < 0.53:
            remarks.append(f"little skill (balanced accuracy {line['balanced_accuracy_mean']:.2f})")
    if unmet := (trials["bound_met"] == 0).sum():
        remarks.append(f"bound not met in {unmet} {of_all}")
    if line["flips_count"]:
        remarks.append(f"{line['flips_mean']:.0f} flips")
    for name, lacking in (("sd", "test rows"), ("eo", "positive test rows")):
        if undefined := trials[name].isna().sum():
            remarks.append(
                f"{name.upper()} undefined in {undefined} {of_all}: a group had no {lacking}"
            )
    if failed := results.plan.splits - len(trials):
        remarks.append(f"{counted(failed, 'split')} failed")
    return remarks


def data_account(dataset: Dataset, columns: Sequence[Column], onehot: bool = True) -> list[Block]:
    """The groups, how each column was read, and what was left out."""
    groups = dataset.all_groups
    rates = groups.rates(dataset.positive)
    lines = [
        [name, f"{size:,.0f}", percent(rate)]
        for name, size, rate in zip(groups.names, groups.sizes, rates, strict=True)
    ]
    header = ["group", "rows", f"labelled {dataset.outcomes[1]!r}"]
    blocks: list[Block] = [Heading("The data"), Grid(header, lines, range(1, 3))]
    if columns:
        blocks.append(column_table(columns))
    blocks.append(Paragraph(ENCODINGS[onehot]))
    return [*blocks, *section("What was left out or assumed", dataset.notices)]


def columns_line(plan: Plan) -> str:
    """How a dataset's columns are read, in one line. The report lists them all."""
    features, encoding = plan.dataset.features, "one-hot" if plan.splitting.onehot else "ordinal"
    numbers = features.select_dtypes(["number", "bool"]).shape[1]
    kinds = f"{numbers:,} numeric and {features.shape[1] - numbers:,} categorical"
    return f"{plan.name}: {counted(features.shape[1], 'feature')}, {kinds}; {encoding} encoding."


def _beats_constant(results: Results, row: SummaryRow) -> bool:
    return results.summaries[row]["accuracy_mean"] > results.constant_accuracy


def _finding(results: Results) -> list[Block]:
    def describe(row: SummaryRow) -> str:
        line = results.summaries[row]
        return (
            f"{row.name}, which is right {percent(line['accuracy_mean'])} of the time with a gap "
            f"of {points(line['sd_mean'])} (chance alone gives {points(line['noise_floor_mean'])})"
        )

    constant = f"always giving the commoner answer ({percent(results.constant_accuracy)} right)"
    useful = {
        row: results.summaries[row] for row in results.methods if _beats_constant(results, row)
    }
    if not useful:
        return [Paragraph(f"No method here is more accurate than {constant}.")]
    fairest = min(useful, key=lambda row: np.nan_to_num(useful[row]["sd_mean"], nan=2))
    sharpest = max(useful, key=lambda row: useful[row]["accuracy_mean"])
    words = [
        f"The smallest gap between the groups' selection rates comes from {describe(fairest)}.",
        f"The most accurate is {'the same' if sharpest is fairest else describe(sharpest)}. "
        f"Only methods that beat {constant} are considered.",
    ]
    return list(map(Paragraph, words))


def _intervals(results: Results) -> list[Block]:
    def estimate(line: dict[str, float], name: str) -> str:
        mean, low, high = (line[f"{name}_{part}"] for part in ("mean", "low", "high"))
        ends = [fraction(value, signed=name != "accuracy") for value in (mean, low, high)]
        return ends[0] if np.isnan(low) else "{} ({} to {})".format(*ends)

    two_groups = results.plan.dataset.counted_groups.count == 2
    shown = {"sd_signed": "signed SD", "eo_signed": "signed EO"} if two_groups else {}
    shown["accuracy"] = "accuracy"
    lines = [
        [
            row.name,
            *(estimate(line, name) for name in shown),
            fraction(line["balanced_accuracy_mean"]),
        ]
        for row, line in results.summaries.items()
    ]
    header = ["method", *shown.values(), "balanced accuracy"]
    words = "95% intervals, corrected for the overlap between splits."
    if results.plan.fixed_test:
        words = "Every split tests the same rows, so their spread gives no interval and no test."
    if two_groups:
        dataset = results.plan.dataset
        high = dataset.counted_groups.names[dataset.counted_groups.high(dataset.positive).argmax()]
        words += f" A signed gap is the rate of the group {high!r} less the other's."
    return [Heading("Intervals"), Paragraph(words), Grid(header, lines, range(1, len(header)))]


def _tests(results: Results) -> list[Block]:
    table = results.comparisons
    if table["p_holm"].isna().all():
        return []
    cells = [
        f"{fraction(change, signed=True)} ({p_words(p)})"
        for change, p in zip(table["difference"], table["p_holm"], strict=True)
    ]
    count, label = table["method"].nunique(), results.plan.config.reference
    header = ["method", "SD", "EO", "accuracy", *results.plan.metrics]
    lines = [[name, *cells[place::count]] for place, name in enumerate(table["method"][:count])]
    words = "Corrected paired tests, with Holm's adjustment within each column."
    if label:
        header.append("accuracy at an equal gap")
        words += (
            f" Each row is set against the row of {label} that is nearest in its gap. The last "
            f"column reads {label} at the row's own gap, and is undefined if it never gets there."
        )
    return [
        Heading(f"Differences from {label or results.methods[0].name}"),
        Paragraph(words),
        Grid(header, lines, range(1, len(header))),
    ]
