"""What a saved model says of itself, as plain data and as a document."""

from dataclasses import asdict
from math import nan
from typing import Any

from fairens.document.blocks import Block, Document, Grid, Heading, Paragraph
from fairens.document.wording import percent
from fairens.serving.description import Counts
from fairens.serving.model import Model

RATES = {
    "selection_rate": "selected",
    "true_positive_rate": "true-positive rate",
    "false_positive_rate": "false-positive rate",
    "accuracy": "accuracy",
}
IN_TRAINING = {
    True: "no bound was exceeded by more than chance",
    False: "a bound was not met",
    None: "",
}
UNKNOWN = "not recorded"


def facts_of(model: Model) -> dict[str, Any]:
    """What is not recorded, or is undefined, is None."""
    hold_out = [
        {"attribute": attribute, "group": group, **_figures(counts)}
        for attribute, groups in model.description.hold_out.items()
        for group, counts in groups.items()
    ]
    return asdict(model.description) | {
        "hold_out": hold_out,
        "outcomes": dict(zip(("negative", "positive"), model.outcomes, strict=True)),
        "columns": [
            {"name": column.name, "read_as": column.describe()} for column in model.columns
        ],
        "holds_training_rows": model.predictor.holds_rows,
    }


def as_document(name: str, facts: dict[str, Any]) -> Document:
    parameters = ", ".join(f"{key}={value}" for key, value in facts["parameters"].items())
    lines = {
        "method": facts["method"],
        "parameters": parameters,
        "label": facts["label"] or UNKNOWN,
        "outcomes": "{positive!r} for yes, {negative!r} for no".format(**facts["outcomes"]),
        "groups": ", ".join(facts["groups"]) or UNKNOWN,
        "bounds": "; ".join(facts["bounds"]) or "none",
        "in training": IN_TRAINING[facts["bound_met"]],
        "training file": facts["training_file"] or UNKNOWN,
        "its SHA-256": facts["training_sha256"],
        "rows used": facts["training_rows"] and f"{facts['training_rows']:,}",
        "fitted with": ", ".join(map(" ".join, facts["versions"].items())),
    }
    body: list[Block] = [
        Grid(["model", ""], [[key, value] for key, value in lines.items() if value]),
        Grid(["column", "read as"], [list(column.values()) for column in facts["columns"]]),
    ]
    if rows := list(map(_hold_out_row, facts["hold_out"])):
        body += [
            Heading("On the hold-out, before the refit on all rows"),
            Grid(["attribute", "group", "count", *RATES.values()], rows, range(2, 7)),
        ]
    private = [Paragraph("This file contains its training rows. Guard it as you would the table.")]
    return Document(name, private if facts["holds_training_rows"] else [], [], body)


def _figures(counts: Counts) -> dict[str, float | None]:
    (true_no, false_yes), (false_no, true_yes) = counts
    total = true_no + false_yes + false_no + true_yes
    quotients = [
        (false_yes + true_yes, total),
        (true_yes, false_no + true_yes),
        (false_yes, true_no + false_yes),
        (true_no + true_yes, total),
    ]
    rates = (part / whole if whole else None for part, whole in quotients)
    return {"count": total, **dict(zip(RATES, rates, strict=True))}


def _hold_out_row(row: dict[str, Any]) -> list[str]:
    rates = (percent(nan if row[rate] is None else row[rate]) for rate in RATES)
    return [row["attribute"], row["group"], f"{row['count']:,.0f}", *rates]
