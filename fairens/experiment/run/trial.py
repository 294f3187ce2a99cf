"""One split's trials, which is what a worker runs."""

import warnings
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np

from fairens.datasets.dataset import Dataset
from fairens.errors import FairnessWarning
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.run.fitting import Fitted, SplitFitter
from fairens.experiment.selection import Selection
from fairens.experiment.splits import SplitSettings
from fairens.fairness.confusion import ConfusionCounts, counts_by_attribute
from fairens.fairness.constraints import RATES
from fairens.fairness.goal import Bounds, Goal
from fairens.fairness.groups import Floats, Indices, Mask
from fairens.fairness.inferred import InferredGroups, RegressedSample, inferred_means
from fairens.fairness.judging import largest_violation
from fairens.fairness.rates import Sample
from fairens.methods.traits import bound_met
from fairens.metrics import measure
from fairens.parameters import takes
from fairens.spelling import Speller, current_speller

Record = dict[str, Any]  # what one trial found, as JSON


@dataclass(frozen=True, eq=False)
class Task:
    """The trials still to do on one split."""

    dataset: Dataset
    splitting: SplitSettings
    index: int
    specs: Sequence[MethodSpec]
    keep_predictions: bool = False
    speller: Speller = field(default_factory=current_speller)


@dataclass
class TrialResult:
    """A trial's record, or why there is none."""

    record: Record | None = None
    failure: str = ""
    warnings: list[str] = field(default_factory=list)
    died: bool = False  # its worker did, perhaps through another trial of the same task


def run_split(
    dataset: Dataset,
    splitting: SplitSettings,
    index: int,
    specs: Sequence[MethodSpec],
    keep_predictions: bool = False,
) -> list[TrialResult]:
    trials = _Trials(dataset, splitting, index, specs)
    results = []
    for spec in specs:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore", FairnessWarning)  # the record holds what these say
            try:
                result = TrialResult(trials.run(spec, keep_predictions))
            except Exception as error:
                result = TrialResult(failure=describe(error))
        result.warnings = sorted({_first_line(warning.message) for warning in caught})
        results.append(result)
    return results


def kept_predictions(record: Record) -> tuple[Mask, Floats]:
    """A trial's predictions and scores, in the order of its split's test rows."""
    predictions = np.frombuffer(b64decode(record["predictions"]), bool)
    return predictions, np.frombuffer(b64decode(record["scores"]), "<f8")


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {_first_line(error)}"


class _Trials:
    def __init__(
        self, dataset: Dataset, splitting: SplitSettings, index: int, specs: Sequence[MethodSpec]
    ) -> None:
        self.dataset, self.split = dataset, splitting.split(dataset, index)
        self.candidates = {id(spec): spec.candidates() for spec in specs}
        planned = [candidate for candidates in self.candidates.values() for candidate in candidates]
        self.fitter = SplitFitter(dataset, splitting, self.split, index, planned)

    def run(self, spec: MethodSpec, keep_predictions: bool) -> Record:
        start, rows, candidates = perf_counter(), self.split.test, self.candidates[id(spec)]
        chosen = candidates[0]
        if spec.tune:
            chosen = min(candidates, key=partial(self._validation_rank, _aim(spec)))
        tuning_seconds = perf_counter() - start
        fitted = self.fitter.train(chosen)
        start = perf_counter()
        predictions = self.fitter.predict(fitted, "test")
        seconds = {"fit": tuning_seconds + fitted.seconds, "predict": perf_counter() - start}

        labels, groups = self.dataset.positive[rows], self.dataset.all_groups[rows]
        record = {
            "metrics": self._measure(predictions, rows),
            "counts": counts_by_attribute(labels, predictions, groups, self._weights(rows)),
            "tuned": {name: spec.tune[name].index(chosen.params[name]) for name in spec.tune},
            "seconds": seconds,
            **self._account(fitted),
        }
        ids = None if self.dataset.ids is None else np.asarray(self.dataset.ids)[rows]
        sample = Sample(predictions, labels, self._weights(rows), ids)
        if isinstance(groups, InferredGroups):
            record["inferred"] = {
                rate.key: inferred_means(sample, rate, groups).as_lists() for rate in RATES
            }
        elif not sample.independent:
            record["sizes"] = {
                grouping.attribute: {r.key: sample.rates(r, grouping).sizes.tolist() for r in RATES}
                for grouping in (groups, *groups.attributes)
            }
        if keep_predictions:
            scores = self.fitter.scores(fitted, "test").astype("<f8")
            for name, values in (("predictions", predictions), ("scores", scores)):
                record[name] = b64encode(values.tobytes()).decode()
        return record

    def _account(self, fitted: Fitted) -> Record:
        """What the fitted model says of itself, and what it was given."""
        estimator, traits = fitted.estimator, fitted.spec.traits
        flips = getattr(estimator, "n_flips_", None)
        weighted = takes(estimator.fit, "sample_weight") or traits.yardstick
        asks = takes(getattr(estimator, "predict", None), "sensitive_features")
        return {
            "flips": None if flips is None else int(flips),
            "bound_met": bound_met(estimator),
            "order": getattr(estimator, "order_", None),
            "shortfall": str(getattr(estimator, "shortfall_", "")),
            "speller": current_speller().__name__,
            "variant": str(traits.variant),
            "uses_group": not traits.yardstick and (asks or self._group_is_feature),
            "ignores_weights": self.dataset.weights is not None and not weighted,
        }

    def _validation_rank(self, aim: Selection | Goal, candidate: MethodSpec) -> tuple[float, float]:
        rows = self.split.validation
        predictions = self.fitter.predict(self.fitter.train(candidate), "validation")
        metrics = self._measure(predictions, rows)
        if isinstance(aim, Selection):
            return aim.rank(metrics)
        groups, favourable = self.dataset.counted_groups[rows], self.dataset.favourable
        constraints = aim.with_default_gap(0.0).constraints(groups, favourable)
        kind = Sample if groups.certain else RegressedSample
        sample = kind(predictions, self.dataset.positive[rows], self._weights(rows))
        return largest_violation(constraints, sample), -metrics["accuracy"]

    def _measure(self, predictions: Mask, rows: Indices) -> dict[str, float]:
        labels, groups = self.dataset.positive[rows], self.dataset.counted_groups[rows]
        favourable, weights = self.dataset.favourable, self._weights(rows)
        return measure(
            ConfusionCounts.of(labels, predictions, groups, self._high, favourable, weights)
        )

    def _weights(self, rows: Indices) -> Floats | None:
        weights = self.dataset.weights
        return None if weights is None else np.asarray(weights, dtype=float)[rows]

    @cached_property
    def _group_is_feature(self) -> bool:
        groups = self.dataset.all_groups
        names = {grouping.attribute for grouping in (groups, *groups.attributes)}
        return bool(names & set(map(str, self.dataset.features.columns)))

    @cached_property
    def _high(self) -> Mask:
        """Fixed for the whole dataset, so that signs agree across splits. No method sees it."""
        return self.dataset.counted_groups.high(self.dataset.positive)


def _aim(spec: MethodSpec) -> Selection | Goal:
    """What is stated; or else a fairness method's own bound, and a plain model's accuracy."""
    if spec.select:
        return spec.select
    # Only the fixed parameters state the goal: a tuned bound would always meet itself.
    with suppress(TypeError, ValueError):  # a forest's `criterion` is not one of fairness
        if any(field.name in spec.params for field in fields(Bounds)):
            return Goal.of(spec.params)
    fair = any(candidate.reads_groups for candidate in spec.candidates())
    return Goal() if fair else Selection()


def _first_line(message: object) -> str:
    return (str(message).strip().splitlines() or [""])[0]
