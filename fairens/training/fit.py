"""Fitting one method on a user's table: first beside the plain model on a hold-out, then on all."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from math import inf
from pathlib import Path
from typing import Any, Self

import numpy as np

from fairens.datasets.dataset import Dataset
from fairens.datasets.user_table import load_table
from fairens.document.blocks import Block, Document, Grid, Heading, Paragraph
from fairens.errors import FairnessWarning, InputError, counted
from fairens.experiment.method_spec import LEARNER, MethodSpec
from fairens.experiment.report.summary import ENCODINGS
from fairens.experiment.run.fitting import Fitted, SplitFitter
from fairens.experiment.run.trial import run_split
from fairens.experiment.splits import SplitSettings
from fairens.fairness.goal import DEFAULT_GAP, Bounds, Goal
from fairens.fairness.judging import Judgement
from fairens.fairness.policies import unrefuted
from fairens.files import MODEL, checksum, refuse_other_kind, refuse_overwriting
from fairens.methods.traits import bound_met
from fairens.parameters import takes
from fairens.predictors.export import check_savable, export
from fairens.serving.description import Description, library_versions
from fairens.serving.model import Model
from fairens.serving.model_file import save
from fairens.serving.unusual import extent
from fairens.spelling import option
from fairens.tables.column import Column, column_table
from fairens.tables.options import TableSource
from fairens.training import report as words
from fairens.training.assessment import Assessment

HOLD_OUT = SplitSettings(test=0.2)
SAMPLE_ROWS = 2_000  # on which the saved form is checked, and from which reasons are measured
UNREACHED = {inf: "none is enough", -inf: "any"}  # cut-offs beyond every score


@dataclass(frozen=True)
class FitResult:
    document: Document
    notices: list[str]
    passed: bool


def fit_table(
    source: TableSource,
    method: str | None,
    params: Mapping[str, Any],
    goal: Goal,
    out: Path,
    progress: Callable[[str], None] = lambda step: None,
) -> FitResult:
    """Save a model in `out`, even one that misses its bound."""
    refuse_overwriting([out], [source.path])
    refuse_other_kind(out, MODEL)
    spec = _spec(method or ("retrained" if source.monotone else "parity"), params, goal, source)
    takes_bound = takes(spec.factory, "max_gap")
    stated = goal.max_gap is not None or goal.min_ratio is not None
    goal = Goal.of(spec.params) if takes_bound else goal.with_default_gap(DEFAULT_GAP)

    dataset, columns = load_table(source, separately=goal.separately)
    if not dataset.all_groups.certain:
        spec.check_for_inferred_groups()
    _check_both_outcomes(dataset)
    progress(f"Training on {1 - HOLD_OUT.test:.0%} of the rows, to test on the others")
    plain, ours = _hold_out(dataset, spec, goal)
    progress(f"Training on all {len(dataset.labels):,} rows")
    everything = replace(HOLD_OUT, test=0.0)
    fitter = SplitFitter(dataset, everything, everything.split(dataset, 0))
    with warnings.catch_warnings(record=True, action="always", category=FairnessWarning) as caught:
        fitted = fitter.train(spec)

    refit = Refit.of(fitted.estimator, out, dataset, binding=takes_bound or stated)
    description = describe_training(source, spec, dataset, ours.records[0]["counts"])
    if refit.bound_met is not None:
        bounds = [str(judgement.constraint) for judgement in ours.judgements]
        description = replace(description, bounds=bounds, bound_met=refit.bound_met)
    model = saved_form(fitted, fitter, columns, description)
    save(model, out)
    said = (
        warning
        for warning in caught
        if warning.category is not FairnessWarning or refit.bound_met is not False
    )
    notices = [
        *dataset.notices,
        *dict.fromkeys(f"On all rows, {warning.message}." for warning in said),
    ]
    if len(model.case_lines):
        notices.append(
            f"{out} contains the {len(model.case_lines):,} training rows: their features, labels "
            "and line numbers, and weights that can reveal their groups. Guard it as you would "
            "the table."
        )
    document = fit_report(source.path.name, columns, plain, ours, refit)
    return FitResult(document, notices, refit.passed(ours))


def _spec(method: str, params: Mapping[str, Any], goal: Goal, source: TableSource) -> MethodSpec:
    try:
        bare = MethodSpec(method)
        if source.score and takes(bare.factory, "max_gap") and takes(bare.factory, LEARNER):
            params = {LEARNER: "score", **params}
        if takes(bare.factory, "max_gap"):
            MethodSpec(method, params).build()  # a slip in a parameter is named as such
            aims = Goal.of(asdict(goal) | dict(params)).with_default_gap(DEFAULT_GAP)
            params = {**params, **aims.stated()}
        # Any method can be judged against a bound, but only some can be trained to these.
        for name in goal.stated().keys() - {field.name for field in fields(Bounds)}:
            if not takes(bare.factory, name):
                raise InputError(
                    f"{option(name)} is not for {method}; parity and retrained take it"
                )
        spec = MethodSpec(method, params)
        if source.score and spec.learner().method != "score":
            raise InputError(
                f"{option('score')} corrects a model without training another, which {method} "
                f"would do; use {option('method', 'parity')} with no other estimator"
            )
        check_savable(spec.build(), method)
        if source.monotone:
            spec.check_for_monotone()
    except ValueError as error:
        raise InputError(str(error)) from None
    return spec


def _check_both_outcomes(dataset: Dataset) -> None:
    trained_on = dataset.positive[HOLD_OUT.split(dataset, 0).train]
    if trained_on.all() or not trained_on.any():
        rare = not trained_on[0]
        raise InputError(
            f"{dataset.outcomes[rare]!r} is the label of only "
            f"{counted(int((dataset.positive == rare).sum()), 'row')}, too few both to train a "
            "model and to test it; add rows with that outcome"
        )


def _hold_out(dataset: Dataset, spec: MethodSpec, goal: Goal) -> tuple[Assessment, Assessment]:
    """The same kind of model with nothing done for fairness, and the method itself."""
    plain = spec.learner()
    cut = "best single cut-off" if dataset.cutoff is None else "present cut-off"
    name = cut if dataset.score else f"plain {plain.method}"
    if goal.unbounded() and dataset.cutoff is None:
        others = {key: value for key, value in spec.params.items() if not hasattr(Goal, key)}
        plain, name = MethodSpec(spec.method, others | goal.unbounded()), "uncorrected"
    trials = {spec.method: spec} if plain is spec else {name: plain, spec.method: spec}
    results = run_split(dataset, HOLD_OUT, 0, [*trials.values()])
    assessments = []
    for name, trial in zip(trials, results, strict=True):
        if trial.record is None:
            raise InputError(f"{name} could not be fitted on this table: {trial.failure}")
        assessments.append(Assessment(name, [trial.record], dataset, goal, HOLD_OUT.test))
    return assessments[0], assessments[-1]


def saved_form(
    fitted: Fitted, fitter: SplitFitter, columns: Sequence[Column], description: Description
) -> Model:
    features = fitter.dataset.features
    X = fitted.encoder.transform(features.iloc[:: 1 + len(features) // SAMPLE_ROWS])
    predictor = export(fitted.estimator, X)
    cases = fitter.split.train if predictor.holds_rows else np.arange(0)
    lines = features.index.to_numpy(np.intp)[cases]
    outcomes = fitter.dataset.outcomes
    columns = tuple(
        replace(x, extent=extent(features[x.name].to_numpy(float))) if x.kind == "number" else x
        for x in columns
    )
    return Model(columns, fitted.encoder, predictor, outcomes, description, X.mean(axis=0), lines)


def describe_training(
    source: TableSource, spec: MethodSpec, dataset: Dataset, counts: Mapping[str, Any]
) -> Description:
    """`counts` are the hold-out's, as a trial records them."""
    groups = dataset.all_groups
    return Description(
        spec.method,
        spec.params,
        source.label,
        source.group or source.group_probability,
        hold_out={
            grouping.attribute: dict(
                zip(grouping.names, counts[grouping.attribute][1:], strict=True)
            )
            for grouping in (*groups.attributes, groups)
        },
        training_file=source.path.name,
        training_sha256=checksum(source.path),
        training_rows=len(dataset.labels),
        versions=library_versions(),
    )


@dataclass(frozen=True)
class Refit:
    """What the model that was trained on all rows says of itself.

    Attributes
    ----------
    binding : bool
        Whether a bound was asked of it, by the user or by the method's default.
    bound_met : bool or None
        None for a method that takes no bound.
    cutoffs : dict
        For each group, the least score that gets a yes; empty where no such rule holds.
    judgements, order
        A correction's own, from the training rows.
    """

    path: Path
    binding: bool
    bound_met: bool | None
    shortfall: str
    cutoffs: Mapping[str, float]
    judgements: Sequence[Judgement]
    order: float

    @classmethod
    def of(cls, estimator: Any, path: Path, dataset: Dataset, *, binding: bool) -> Self:
        cutoffs = getattr(estimator, "cutoffs_", None) or {}
        if dataset.score and not cutoffs and estimator.cutoff_ is not None:
            cutoffs = {"everyone": estimator.cutoff_}
        return cls(
            path,
            binding,
            bound_met(estimator),
            getattr(estimator, "shortfall_", ""),
            cutoffs,
            getattr(estimator, "judgements_", ()),
            getattr(estimator, "order_", np.nan),
        )

    def passed(self, hold_out: Assessment) -> bool:
        held = not self.binding or all(map(unrefuted, hold_out.judgements))
        return held and self.bound_met is not False


def fit_report(
    table: str, columns: Sequence[Column], plain: Assessment, ours: Assessment, refit: Refit
) -> Document:
    body: list[Block] = [
        column_table(columns),
        Paragraph(ENCODINGS[HOLD_OUT.onehot]),
        Heading(f"On a {ours.test:.0%} hold-out, with 95% intervals"),
        words.methods_table(list(dict.fromkeys([plain, ours]))),
        *(() if plain is ours else words.groups_tables(plain, ours)),
    ]
    if refit.cutoffs:
        lines = [[name, UNREACHED.get(at, f"{at:.12g}")] for name, at in refit.cutoffs.items()]
        score = repr(ours.dataset.score) if ours.dataset.score else "score before correction"
        body += [
            Heading(
                f"The least {score} that gets {ours.dataset.outcomes[1]!r} from the saved model"
            ),
            Grid(["group", "cut-off"], lines, range(1, 2)),
        ]
    finding = list(map(Paragraph, _finding(plain, ours, refit)))
    return Document(f"{ours.name} on {table}", finding, [], body)


def _finding(plain: Assessment, ours: Assessment, refit: Refit) -> Iterator[str]:
    yield f"On the hold-out, {ours.name} {words.performance(ours)}."
    if ours.constant_splits:
        yield "It is constant: it gave every hold-out row the same prediction."
    elif ours.skill <= 0:
        yield f"It does no better than {words.baseline_words(ours)}."
    if refit.bound_met is not False or ours.verdict == "exceeds":
        yield from words.verdict_sentences(ours)
    yield from words.wider_gaps(ours)
    if plain is not ours:
        yield f"With nothing done for fairness, the model {words.performance(plain)}."
    yield from words.side_effects(plain, ours)
    yield from words.too_good(plain)
    yield from words.assumption(ours)
    yield f"Refitted on all {len(ours.dataset.labels):,} rows and saved as {refit.path}."
    if refit.judgements:
        yield f"The saved model has {' and '.join(map(words.own_account, refit.judgements))}."
    yield from words.order_sentence(refit.order)
    if refit.bound_met is False:
        yield f"The saved model does not meet its bound. {refit.shortfall}"
    elif not refit.passed(ours):
        yield "The saved model should not be relied on to meet the bound: the hold-out exceeds it."
