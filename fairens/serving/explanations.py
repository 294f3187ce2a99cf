"""What lies behind each decision, in the table's own words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairens.scoring.cases import Cases
from fairens.scoring.predictor import Floats, Indices, Mask, Predictor

MAX_REASONS = 4  # a notice of refusal that gives more is no more help to its reader
SMALLEST_REASON = 5e-7  # anything less is written as zero
CORRECTION = "(fairness correction)"


def explanations(
    predictor: Predictor,
    X: Floats,
    margins: Floats,
    widths: dict[str, int],
    average: Floats,
) -> dict[str, Any]:
    """The main reasons and all the parts of each margin, by the name of their output column.

    `widths` says how many features each of the table's columns became.
    """
    parts = predictor.parts(X, average)
    owners = np.arange(len(widths)).repeat(list(widths.values()))
    by_column = np.zeros((len(widths), len(X)))
    np.add.at(by_column, owners, parts.features.T)
    reasons = dict(zip(widths, by_column, strict=True))
    numbers = {f"margin_from_{name}": part for name, part in reasons.items()}

    plain = predictor.uncorrected or predictor
    before = margins if plain is predictor else plain.margin(X)
    if plain.votes:
        numbers["margin_vote"] = before - parts.baseline - by_column.sum(axis=0)
    if plain is not predictor:
        numbers["margin_correction"] = reasons[CORRECTION] = margins - before
    numbers |= {"margin_baseline": np.full(len(X), parts.baseline), "margin": margins}

    columns: dict[str, Any] = {"reasons": _main_reasons(reasons, margins > 0)}
    if plain is not predictor:
        columns = {"score_before_correction": ((1 + before) / 2).round(6), **columns}
    return columns | {name: values.round(9) + 0.0 for name, values in numbers.items()}


def _main_reasons(parts: dict[str, Floats], selected: Mask) -> list[str]:
    """The parts that push a row furthest toward the decision that it got."""
    pushes = np.column_stack(list(parts.values())) * np.where(selected, 1, -1)[:, None]
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :MAX_REASONS]
    order[np.take_along_axis(pushes, order, axis=1) < SMALLEST_REASON] = -1
    names = list(parts)
    return ["; ".join([names[at] for at in row if at >= 0]) for row in order.tolist()]


def cited_neighbors(
    cases: Cases, X: Floats, lines: Indices, outcomes: tuple[str, str]
) -> Sequence[str]:
    """For each row: its neighbours' lines in the training file, their labels and weights."""
    neighbors = cases.neighbors(X)
    words = {
        case: f"line {lines[case]}: {outcomes[int(cases.labels[case])]}"
        + cases.remark(case, outcomes)
        for case in np.unique(neighbors).tolist()
    }
    pairs = zip(neighbors.tolist(), cases.vote_weights(neighbors).tolist(), strict=True)
    return [
        "; ".join(f"{words[case]}, weight {weight:.3g}" for case, weight in zip(*pair, strict=True))
        for pair in pairs
    ]
