"""What lies behind each decision, in the table's own words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Predictor
from fairens.predictors.cases import Cases
from fairens.tables.encoding import Encoder

MAX_REASONS = 4  # a notice of refusal that gives more is no more help to its reader
MIN_REASON = 1e-6  # anything less does not show in a score
MIN_SHARE = 0.1  # of the strongest reason. A slighter part may owe its sign to how parts are split


def reasons(
    predictor: Predictor,
    X: Floats,
    average: Floats,
    encoder: Encoder,
    before: Floats,
    margins: Floats,
) -> dict[str, Any]:
    """The main reasons and every part of the margins, by the name of their output column.

    `before` are the margins before any correction.
    """
    baseline, by_feature = predictor.parts(X, average)
    names = [feature.name for feature in encoder.features]
    by_column = np.zeros((len(X), len(names)))
    stops = np.cumsum([feature.width for feature in encoder.features])
    for place, block in enumerate(np.split(by_feature, stops[:-1], axis=1)):
        by_column[:, place] = block.sum(axis=1)

    numbers = {"margin": margins, "margin_baseline": np.full(len(X), baseline)}
    numbers |= {f"margin_from_{name}": part for name, part in zip(names, by_column.T, strict=True)}
    if predictor.votes:
        numbers["margin_vote"] = margins - baseline - by_column.sum(axis=1)
    if predictor.uncorrected:
        numbers["margin_correction"] = margins - predictor.plain_margin((1 + before) / 2)

    main = _largest(by_column * np.where(margins > 0, 1, -1)[:, None], names)
    return {"reasons": main} | {name: values.round(9) + 0.0 for name, values in numbers.items()}


def _largest(pushes: Floats, names: list[str]) -> NDArray[Any]:
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :MAX_REASONS]
    largest = np.take_along_axis(pushes, order, axis=1)
    order[largest < np.maximum(MIN_SHARE * largest[:, :1], MIN_REASON)] = -1
    texts = ["; ".join([names[at] for at in row if at >= 0]) for row in order.tolist()]
    return np.array(texts, object)


def cited_neighbors(
    cases: Cases, X: Floats, lines: Indices, outcomes: tuple[str, str]
) -> NDArray[Any]:
    """For each row: its neighbours' lines in the training file, their labels and weights."""
    neighbors = cases.neighbors(X)
    words = {
        case: f"line {lines[case]}: {outcomes[int(cases.labels[case])]}"
        + cases.remark(case, outcomes)
        for case in np.unique(neighbors).tolist()
    }
    pairs = zip(neighbors.tolist(), cases.vote_weights(neighbors).tolist(), strict=True)
    texts = [
        "; ".join(f"{words[case]}, weight {weight:.3g}" for case, weight in zip(*pair, strict=True))
        for pair in pairs
    ]
    return np.array(texts, object)
