"""Fitting one method on a user's table: first beside the plain model on a hold-out, then on all."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import fairens
from fairens.datasets.dataset import Dataset
from fairens.datasets.user_table import load_table
from fairens.errors import FairnessWarning, InputError
from fairens.experiment.bench import Bench, Fitted
from fairens.experiment.setting import LEARNER, Setting
from fairens.experiment.splits import Protocol
from fairens.experiment.trial import run_split
from fairens.fairness.goal import DEFAULT_GAP, Bounds, Goal
from fairens.fairness.groups import Floats, Mask
from fairens.methods.export import check_savable, export
from fairens.options import option
from fairens.outputs import refuse_overwriting
from fairens.parameters import parameters_of
from fairens.reporting.assessment import Assessment
from fairens.reporting.document import Document
from fairens.reporting.fit_report import Refit, fit_report
from fairens.serving.description import Description, checksum
from fairens.serving.model import Model
from fairens.serving.model_file import save
from fairens.tables.column import counted
from fairens.tables.options import TableSource

HOLD_OUT = Protocol(test=0.2)
HALVINGS = 52  # to the last bit of a float
SAMPLE_ROWS = 2_000  # on which the saved form is checked, and from which reasons are measured


@dataclass(frozen=True)
class FitResult:
    document: Document
    notices: list[str]
    passed: bool


def fit(
    source: TableSource,
    method: str,
    params: Mapping[str, Any],
    goal: Goal,
    out: Path,
    progress: Callable[[str], None] = lambda step: None,
) -> FitResult:
    """Save a model in `out`, even one that misses its bound."""
    refuse_overwriting([out], [source.path])
    setting = _setting(method, params, goal, source)
    takes_bound = _takes(setting, "max_gap")
    stated = goal.max_gap is not None or goal.min_ratio is not None
    goal = Goal.of(setting.params) if takes_bound else goal.with_default_gap(DEFAULT_GAP)

    dataset, columns = load_table(source, separately=goal.separately)
    _check_both_outcomes(dataset)
    progress(f"Training on {1 - HOLD_OUT.test:.0%} of the rows, to test on the others")
    plain, ours = _hold_out(dataset, setting, goal)
    progress(f"Training on all {len(dataset.labels):,} rows")
    everything = replace(HOLD_OUT, test=0.0)
    bench = Bench(dataset, everything, everything.split(dataset, 0))
    with warnings.catch_warnings(record=True, action="always", category=FairnessWarning) as caught:
        fitted = bench.train(setting)

    refit = Refit.of(
        fitted.estimator, out, _cutoffs(fitted, dataset), binding=takes_bound or stated
    )
    model = _model(fitted, bench, columns, _description(source, setting, ours, refit))
    save(model, out)
    said = (
        each
        for each in caught
        if each.category is not FairnessWarning or refit.bound_met is not False
    )
    notices = [*dataset.notices, *dict.fromkeys(f"On all rows, {each.message}." for each in said)]
    if len(model.case_lines):
        notices.append(
            f"{out} contains the {len(model.case_lines):,} training rows: their features, labels "
            "and line numbers, and weights that can reveal their groups. Guard it as you would "
            "the table."
        )
    document = fit_report(source.path.name, columns, plain, ours, refit)
    return FitResult(document, notices, refit.passed(ours))


def _setting(method: str, params: Mapping[str, Any], goal: Goal, source: TableSource) -> Setting:
    try:
        bare = Setting(method)
        if source.score and _takes(bare, "max_gap") and _takes(bare, LEARNER):
            params = {LEARNER: "score", **params}
        if _takes(bare, "max_gap"):
            Setting(method, params).build()  # a slip in a parameter is named as such
            aims = Goal.of(asdict(goal) | dict(params)).with_default_gap(DEFAULT_GAP)
            params = {**params, **aims.stated()}
        # Any method can be judged against a bound, but only some can be trained to these.
        for name in goal.stated().keys() - {each.name for each in fields(Bounds)}:
            if not _takes(bare, name):
                raise InputError(f"{option(name)} is for parity and parity_knn, not {method}")
        setting = Setting(method, params)
        if source.score and setting.learner().method != "score":
            raise InputError(
                f"{option('score')} corrects a model without training another, which {method} "
                f"would do; use {option('method', 'parity')} with no other estimator"
            )
        check_savable(setting.build(), method)
    except ValueError as error:
        raise InputError(str(error)) from None
    return setting


def _takes(setting: Setting, parameter: str) -> bool:
    return parameter in parameters_of(setting.factory)


def _check_both_outcomes(dataset: Dataset) -> None:
    trained_on = dataset.positive[HOLD_OUT.split(dataset, 0).train]
    if trained_on.all() or not trained_on.any():
        rare = not trained_on[0]
        raise InputError(
            f"{dataset.outcomes[rare]!r} is the label of only "
            f"{counted(int((dataset.positive == rare).sum()), 'row')}, too few both to train a "
            "model and to test it; add rows with that outcome"
        )


def _hold_out(dataset: Dataset, setting: Setting, goal: Goal) -> tuple[Assessment, Assessment]:
    """The same kind of model with nothing done for fairness, and the method itself."""
    plain = setting.learner()
    cut = "best single cut-off" if dataset.cutoff is None else "present cut-off"
    name = cut if dataset.score else f"plain {plain.method}"
    if goal.unbounded() and dataset.cutoff is None:
        others = {key: value for key, value in setting.params.items() if not hasattr(Goal, key)}
        plain, name = Setting(setting.method, others | goal.unbounded()), "uncorrected"
    trials = (
        {setting.method: setting} if plain is setting else {name: plain, setting.method: setting}
    )
    assessments = []
    for name, trial in zip(
        trials, run_split(dataset, HOLD_OUT, 0, [*trials.values()]), strict=True
    ):
        if trial.record is None:
            raise InputError(f"{name} could not be fitted on this table: {trial.failure}")
        assessments.append(Assessment(name, [trial.record], dataset, goal, HOLD_OUT.test))
    return assessments[0], assessments[-1]


def _cutoffs(fitted: Fitted, dataset: Dataset) -> dict[str, float]:
    """The least of an existing score that gets a yes, in every group that the model tells apart.

    Found by halving, so that it covers the small, unknown and blank groups too.
    """
    if not (score := dataset.score):
        return {}
    scores, groups = dataset.features[score], dataset.features.drop(columns=score)
    rows = dataset.features[~groups.duplicated()] if groups.size else dataset.features[:1]

    def accepted(at: Floats) -> Mask:
        return fitted.estimator.predict(fitted.encoder.transform(rows.assign(**{score: at}))) == 1

    ends = scores.min() - np.ptp(scores), scores.max() + np.ptp(scores)
    low, high = (np.full(len(rows), end, float) for end in ends)
    always, never = accepted(low), ~accepted(high)
    for _ in range(HALVINGS):
        yes = accepted(middle := (low + high) / 2)
        low, high = np.where(yes, low, middle), np.where(yes, middle, high)
    cells = (
        dataset.groups.loc[rows.index, groups.columns].astype(object).fillna("(blank)").to_numpy()
    )
    names = (" & ".join(row) or "everyone" for row in cells)
    found = np.select([always, never], [-np.inf, np.inf], high)
    return dict(sorted(zip(names, found.tolist(), strict=True)))


def _model(fitted: Fitted, bench: Bench, columns: Any, description: Description) -> Model:
    features = bench.dataset.features
    X = fitted.encoder.transform(features.iloc[:: 1 + len(features) // SAMPLE_ROWS])
    predictor = export(fitted.estimator, X)
    lines = features.index.to_numpy(np.intp)[
        bench.split.train[: None if predictor.holds_rows else 0]
    ]
    outcomes = bench.dataset.outcomes
    return Model(columns, fitted.encoder, predictor, outcomes, description, X.mean(axis=0), lines)


def _description(
    source: TableSource, setting: Setting, ours: Assessment, refit: Refit
) -> Description:
    groups, [record] = ours.dataset.all_groups, ours.records
    bounds = [str(each.constraint) for each in ours.judgements]
    return Description(
        setting.method,
        setting.params,
        source.label,
        source.group,
        bounds=[] if refit.bound_met is None else bounds,
        bound_met=refit.bound_met,
        hold_out={
            each.attribute: dict(zip(each.names, record["counts"][each.attribute][1:], strict=True))
            for each in (*groups.attributes, groups)
        },
        training_file=source.path.name,
        training_sha256=checksum(source.path),
        training_rows=len(ours.dataset.labels),
        versions={"fairens": fairens.__version__, "scikit-learn": version("scikit-learn")},
    )
