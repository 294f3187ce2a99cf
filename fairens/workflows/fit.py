"""Fitting one method on a user's table: first beside the plain model on a hold-out, then on all."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from fairens.datasets.user_table import TableSource, load_table
from fairens.errors import InputError
from fairens.experiment.bench import Bench
from fairens.experiment.setting import LEARNER, Setting
from fairens.experiment.splits import Protocol
from fairens.experiment.trial import run_split
from fairens.fairness.goal import CRITERIA, FLOORS, Goal
from fairens.methods.case_based.base import NeighborClassifier
from fairens.methods.export import check_savable, export
from fairens.outputs import refuse_overwriting
from fairens.parameters import parameters_of
from fairens.plugins import METHODS
from fairens.reporting.document import (
    Block,
    Document,
    Grid,
    Heading,
    Paragraph,
    fraction,
    percent,
    points,
)
from fairens.reporting.run_report import column_table
from fairens.serving.description import Description, checksum
from fairens.serving.model import Model
from fairens.serving.model_file import save

HOLD_OUT = Protocol(test=0.2)


def fit(
    source: TableSource, method: str, params: Mapping[str, Any], goal: Goal, out: Path
) -> tuple[Document, list[str]]:
    """Save a model in `out`; return the account of it, and notices."""
    refuse_overwriting([out], [source.path])
    setting = _setting(method, params, goal)
    goal = replace(goal, **{name: params[name] for name in asdict(goal) if name in params})
    dataset, columns = load_table(source)
    plain = _plain(setting)
    trials = {"constant": Setting("constant"), f"plain {plain.method}": plain, method: setting}

    scores, notices = {}, list(dataset.notices)
    for name, outcome in zip(
        trials, run_split(dataset, HOLD_OUT, 0, [*trials.values()]), strict=True
    ):
        if outcome.record is None:
            raise InputError(f"{name} could not be fitted on this table: {outcome.failure}")
        scores[name] = outcome.record["metrics"]

    everything = replace(HOLD_OUT, test=0.0)
    bench = Bench(dataset, everything, everything.split(dataset, 0))
    with warnings.catch_warnings(record=True, action="always") as caught:
        estimator = bench.fit(setting)
    notices += dict.fromkeys(f"On all rows, {warning.message}." for warning in caught)

    encoder = bench.encoder(estimator)
    X = encoder.transform(dataset.features.iloc[:: 1 + len(dataset.labels) // 2000])
    predictor = export(estimator, X)
    lines = np.array([], np.intp)
    if predictor.holds_rows:
        lines = dataset.features.index.to_numpy()[bench.split.train]
        notices.append(
            f"{out} contains the {len(lines):,} training rows: their features, labels and line "
            "numbers, and weights that can reveal their groups. Guard it as you would the table."
        )
    description = Description(
        method,
        setting.params,
        source.label,
        source.group,
        training_file=source.path.name,
        training_sha256=checksum(source.path),
        training_rows=len(dataset.labels),
    )
    save(Model(columns, encoder, predictor, dataset.outcomes, description, X.mean(0), lines), out)

    body: list[Block] = [column_table(columns), Heading("On a 20% hold-out"), _table(scores)]
    finding = _finding(scores, method, f"plain {plain.method}", goal)
    finding.append(Paragraph(f"Refitted on all {len(dataset.labels):,} rows and saved as {out}."))
    return Document(f"{method} on {source.path.name}", finding, [], body), notices


def _setting(method: str, params: Mapping[str, Any], goal: Goal) -> Setting:
    accepted = parameters_of(METHODS.load(method))
    if goal.selection_rate is not None and "selection_rate" not in accepted:
        raise InputError(f"--selection-rate is for parity and parity_knn, not {method}")
    aims = {name: value for name, value in asdict(goal).items() if name in accepted}
    setting = Setting(method, {**aims, **params})
    try:
        check_savable(setting.build(), method)
    except ValueError as error:
        raise InputError(str(error)) from None
    return setting


def _plain(setting: Setting) -> Setting:
    """The same kind of model, with nothing done for fairness."""
    if setting.params.get(LEARNER):
        return Setting.of_learner(setting.params[LEARNER])
    estimator = setting.build()
    if isinstance(estimator, NeighborClassifier):
        return Setting("knn", {"n_neighbors": estimator.n_neighbors})
    boosted = setting.method in ("parity", "gradient_boosting")
    return Setting("gradient_boosting" if boosted else "logistic")


def _table(scores: dict[str, dict[str, float]]) -> Grid:
    shown = {"sd": "SD", "eo": "EO", "accuracy": "accuracy", "selection_rate": "selected"}
    shown["noise_floor"] = "noise floor"
    lines = [[name, *(fraction(own[metric]) for metric in shown)] for name, own in scores.items()]
    return Grid(["model", *shown.values()], lines, range(1, 6))


def _finding(
    scores: dict[str, dict[str, float]], method: str, plain: str, goal: Goal
) -> list[Block]:
    ours, theirs, gap = scores[method], scores[plain], goal.criterion
    words = [
        f"On the hold-out, {method} is right {percent(ours['accuracy'])} of the time, with a gap "
        f"in {CRITERIA[gap]} of {points(ours[gap])}. The {plain} model has "
        f"{percent(theirs['accuracy'])} and {points(theirs[gap])}."
    ]
    if ours["selection_rate"] in (0, 1):
        words.append("It is constant: it gave every hold-out row the same prediction.")
    elif ours["accuracy"] <= scores["constant"]["accuracy"]:
        words.append("It is no more accurate than always giving the commoner answer.")
    if ours[gap] > goal.max_gap + ours[FLOORS[gap]]:
        words.append(f"That gap is above --max-gap {goal.max_gap:g} plus the noise floor.")
    return [Paragraph(" ".join(words))]
