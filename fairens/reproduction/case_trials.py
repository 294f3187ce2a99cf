"""The case-based paper's five methods on one split, under every reading."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairens.fairness.groups import Floats
from fairens.methods.case_based.base import CaseBase
from fairens.reproduction.case_readings import margins, weigh
from fairens.reproduction.choices import CHOICES, PREPARATION, readings
from fairens.reproduction.preparation import MAX_NEIGHBORS, Line, Prepared, prepare

K = 5
POINTS: list[dict[str, int]] = [{}, {"n_neighbors": 3}, {"n_neighbors": MAX_NEIGHBORS}]
LAMBDAS = [tenths / 10 for tenths in range(11)]


def reading_trials(experiment: str, index: int) -> Iterator[Line]:
    """A line names only the choices that its method depends on."""
    for preparation in readings(experiment, PREPARATION):
        split = prepare(experiment, preparation, index)
        for point in POINTS:
            yield from (preparation | line for line in _interventions(experiment, split, point))
        # FairRet gives each column one weight, so it takes codes under either encoding.
        if preparation.pop("encoding", "codes") == "codes":
            decisions = split.build("fairret").fit(*split.train).predict(split.test.X)
            yield preparation | {"method": "FairRet"} | split.test.measure(decisions)


def _interventions(experiment: str, split: Prepared, point: dict[str, Any]) -> Iterator[Line]:
    """At a `point` of the k sweep, λ is 0.1. Otherwise it is tuned, and each λ also has a line."""
    k, (_, y, groups), test = point.get("n_neighbors", K), split.train, split.test
    for method, name in (("Base", "knn"), ("LF", "label_flipping")):
        model = split.fit(name, n_neighbors=k)
        line = {"method": method, **point, "flips": model.n_flips_}
        yield line | test.measure(model.predict(test.X))

    cases = CaseBase(y, np.ones(len(y)), groups, split.search.among_cases(k))
    parts = {"test": test} if point else {"test": test, "validation": split.validation}
    neighbors = {name: split.search.query(part.X, k) for name, part in parts.items()}

    def measure(weights: Floats, vote: str, on: str = "test") -> dict[str, float]:
        part = parts[on]
        return part.measure(margins(y, weights, vote, neighbors[on], part.groups.codes) > 0)

    def validation_rank(weights: Floats, vote: str) -> tuple[float, float]:
        scores = measure(weights, vote, "validation")
        return round(scores["sd"], 12), scores["error"]

    choices = CHOICES[experiment]
    for reading in choices["cw"]:
        by_lam = {lam: weigh(cases, reading, lam) for lam in ([0.1] if point else LAMBDAS)}
        for vote in choices["vote"]:
            line = {"method": "CW", "cw": reading, "vote": vote, **point}
            tested = {lam: measure(weights, vote) for lam, weights in by_lam.items()}
            if point:
                yield line | tested[0.1]
                continue
            yield line | tested[min(by_lam, key=lambda lam: validation_rank(by_lam[lam], vote))]
            yield from (line | {"lam": lam} | scores for lam, scores in tested.items())
    for reading in choices["wa"]:
        weights = weigh(cases, reading)
        for vote in choices["vote"]:
            line = {"method": "WA", "wa": reading, "vote": vote, **point}
            yield line | measure(weights, vote) | {"weight_ratio": weights.max() / weights.min()}
