"""What `compare` recommends, and who gains and loses by it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fairens.experiment.plan import Row
from fairens.experiment.setting import Setting
from fairens.fairness.goal import CRITERIA, FLOORS, Goal
from fairens.reporting.document import (
    Block,
    Command,
    Document,
    Grid,
    Heading,
    Paragraph,
    Picture,
    percent,
    points,
)
from fairens.reporting.results import Results
from fairens.reporting.run_report import run_report


def comparison_report(
    results: Results, pictures: Sequence[Picture], goal: Goal, command: Callable[[Setting], str]
) -> Document:
    document, choice = run_report(results, pictures), recommend(results, goal)
    bound = f"{points(goal.max_gap)}, plus what chance alone gives"
    gap = f"gap between the groups' {CRITERIA[goal.criterion]}s"
    constant = f"always giving the commoner answer ({percent(results.constant_accuracy)} right)"
    if choice is None or not (results.beats_constant(choice) or goal.selection_rate):
        words = [
            "No method beats the constant within the bound, so none is recommended.",
            f"Of those that keep the {gap} within {bound}, none does better than {constant}. Try "
            "a wider --max-gap, or --selection-rate if a fixed share must be selected.",
        ]
        return replace(document, finding=list(map(Paragraph, words)))

    plain = max(results.methods[:2], key=lambda row: results.summaries[row]["accuracy_mean"])
    ours, theirs = results.summaries[choice], results.summaries[plain]
    words = [
        f"Recommended: {choice.name}. It is right {percent(ours['accuracy_mean'])} of the time, "
        f"with a {gap} of {points(ours[f'{goal.criterion}_mean'])}.",
        f"It is the most accurate method whose gap is within {bound} "
        f"({points(ours[f'{FLOORS[goal.criterion]}_mean'])}). These same figures chose it, so they "
        "may flatter it a little.",
    ]
    if choice is not plain:
        words.append(
            f"With nothing done for fairness, {plain.name} is right "
            f"{percent(theirs['accuracy_mean'])} of the time, with a gap of "
            f"{points(theirs[f'{goal.criterion}_mean'])}."
        )
    [other] = CRITERIA.keys() - {goal.criterion}
    before, after = theirs[f"{other}_mean"], ours[f"{other}_mean"]
    if after - before > ours[f"{FLOORS[other]}_mean"]:
        words.append(
            f"Closing this gap widens another: the gap in {CRITERIA[other]} goes from "
            f"{points(before)} to {points(after)}. To close that one, use --criterion {other}."
        )
    if not results.beats_constant(choice):
        words.append(f"At this selection rate it is less accurate than {constant}.")
    finding: list[Block] = [
        *map(Paragraph, words),
        Paragraph("To fit it:"),
        Command(command(choice.setting)),
    ]
    body = [*document.body, *_who_gains(results, plain, choice)]
    return replace(document, finding=finding, body=body)


def recommend(results: Results, goal: Goal) -> Row | None:
    """The most accurate row that is never constant and whose gap is within the bound."""

    def qualifies(row: Row) -> bool:
        line = results.summaries[row]
        allowed = goal.max_gap + line[f"{FLOORS[goal.criterion]}_mean"]
        return (
            line[f"{goal.criterion}_mean"] <= allowed
            and line["splits"] == results.plan.splits
            and not results.constant_splits(row)
            and row.setting.params.get("selection_rate") == goal.selection_rate
        )

    rows = filter(qualifies, results.methods)
    return max(rows, key=lambda row: results.summaries[row]["accuracy_mean"], default=None)


def _who_gains(results: Results, plain: Row, choice: Row) -> list[Block]:
    dataset = results.plan.dataset
    labels = dataset.all_groups.rates(dataset.positive)
    before, after = results.group_rates(plain), results.group_rates(choice)
    lines = []
    for name, labelled, old, new in zip(before.index, labels, before, after, strict=True):
        effect = "gains" if (new > old) == dataset.favourable else "loses"
        change = f"{effect} {points(abs(new - old))}" if abs(new - old) >= 0.0005 else "no change"
        lines.append([name, percent(labelled), percent(old), percent(new), change])
    header = ["group", "in the table", f"before: {plain.name}", f"after: {choice.name}", "effect"]
    return [
        Heading(f"Who gains and who loses: the share that gets {dataset.outcomes[1]!r}"),
        Grid(header, lines, range(1, 4)),
    ]
