"""Trying candidates on the same folds, choosing one, and confirming it on rows set aside."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from fairens.auditing.drivers import find_drivers
from fairens.datasets.dataset import Dataset
from fairens.errors import InputError, listing
from fairens.experiment.config.rows import SummaryRow
from fairens.experiment.config.schema import Config
from fairens.experiment.method_spec import MethodSpec, combinations
from fairens.experiment.plan import Plan
from fairens.experiment.run.fitting import Fitted, SplitFitter
from fairens.experiment.run.runner import Progress, run_plan
from fairens.experiment.run.store import Store
from fairens.experiment.run.trial import kept_predictions
from fairens.experiment.run.workers import Workers
from fairens.experiment.splits import SplitSettings
from fairens.fairness.inferred import InferredGroups
from fairens.fairness.statistics import LEVEL
from fairens.methods.parity.retrained import RetrainedClassifier
from fairens.spelling import option
from fairens.training.alternatives.performance import GroupKey, Performance
from fairens.training.alternatives.search_options import SearchTerms

SET_ASIDE = SplitSettings(test=0.25)
FOLD_COUNT = 3
FOLDS = SplitSettings(folds=FOLD_COUNT)
MAX_DRIVERS = 3
STRENGTHS = 3  # of retraining
AIM = 0.8  # of the AUC that may be lost, so that chance seldom takes a candidate over it
MIN_OF_EACH_LABEL = 40  # leaves ten to confirm on
TODAY = "Today's model"


@dataclass(frozen=True, eq=False)
class Alternative:
    """One way to train the learner: on fewer columns, with other settings, or toward a ratio."""

    name: str
    dropped: tuple[Any, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    goal: Mapping[str, Any] = field(default_factory=dict)  # `RetrainedClassifier`'s parameters


# The method that trains an alternative, since Python and the command name a learner differently.
type Specifier = Callable[[Alternative], MethodSpec]
type Tried = dict[Alternative, Performance | str]


@dataclass(frozen=True, eq=False)
class Trained:
    """An alternative that was fitted to all the searched rows, and judged on those set aside."""

    fitter: SplitFitter
    fitted: Fitted
    performance: Performance


@dataclass(frozen=True, eq=False)
class Search:
    """All that a search found.

    Attributes
    ----------
    tried : dict
        Each alternative's performance on the folds, today's model first, or why it has none.
    behind : list
        The groups that today's model approves less than everyone, beyond chance.
    chosen : Alternative or None
    confirmation : tuple of Trained
        Today's model and the chosen one; empty if none was chosen.
    """

    dataset: Dataset
    terms: SearchTerms
    tried: Tried
    today: Performance
    behind: list[GroupKey]
    chosen: Alternative | None = None
    confirmation: tuple[Trained, ...] = ()

    def objection(self, performance: Performance) -> str:
        """Why an alternative does not qualify on the folds; empty if it does."""
        if self.today.auc.value - performance.auc.value > self.terms.max_loss:
            return "loses too much AUC"
        if not performance.lowest_ratio.value > self.today.lowest_ratio.value:
            return "has no better ratio"
        return self._objection_by_groups(performance, self.today)

    @property
    def refutation(self) -> str:
        """Why the rows set aside do not bear the choice out; empty if they do."""
        today, chosen = (trained.performance for trained in self.confirmation)
        change = chosen.auc - today.auc
        if replace(change, value=change.value + self.terms.max_loss).below_zero(LEVEL):
            return "loses too much AUC"
        return self._objection_by_groups(chosen, today)

    @property
    def winner(self) -> Trained | None:
        return self.confirmation[1] if self.confirmation and not self.refutation else None

    def _objection_by_groups(self, own: Performance, today: Performance) -> str:
        gains = {key: own.lead(key) - today.lead(key) for key in self.behind if key in own.rates}
        level = LEVEL / max(len(gains), 1)
        if harmed := [group for (_, group), gain in gains.items() if gain.below_zero(level)]:
            return f"leaves {listing(harmed)} worse off"
        gained = any(
            gain.above_zero(level) and today.lead(key).value < 0 for key, gain in gains.items()
        )
        return "" if gained else "gains no more than chance"


@dataclass(frozen=True, eq=False)
class Searcher:
    """Runs the alternatives as experiments, with the runner's workers, store and progress."""

    specify: Specifier
    workers: Workers
    store: Store
    progress: Progress | None = None

    def search(self, dataset: Dataset, terms: SearchTerms, grid: Mapping[str, list[Any]]) -> Search:
        if (rarer := np.bincount(dataset.positive).min()) < MIN_OF_EACH_LABEL:
            raise InputError(
                f"a search needs {MIN_OF_EACH_LABEL} rows of each label, and one has {rarer}"
            )
        searched = np.sort(SET_ASIDE.split(dataset, 0).train)
        rows, groups = dataset._rows(searched), dataset.counted_groups[searched]
        folds = [FOLDS.split(rows, index).test for index in range(FOLD_COUNT)]
        as_it_is = Alternative(TODAY)
        [scores] = self._scores(rows, [as_it_is])
        if isinstance(scores, str):
            raise InputError(f"today's model could not be fitted: {scores}")
        today = Performance(rows, groups, scores, folds, _volume(rows, scores, terms))

        tried = {as_it_is: today, **self._tried(today, list(_without_drivers(today)))}
        tried |= self._retrained(today, terms.max_loss) | self._tried(today, list(_on_grid(grid)))
        two_sided = LEVEL / 2 / len(today.rates)  # any group could have been behind, or ahead
        behind = [key for key in today.rates if today.lead(key).below_zero(two_sided)]
        search = Search(dataset, terms, tried, today, behind)

        ratios = {
            other: own.lowest_ratio.value
            for other, own in tried.items()
            if isinstance(own, Performance) and not search.objection(own)
        }
        if not ratios:
            return search
        chosen = max(ratios, key=ratios.__getitem__)
        trained = (self._trained(dataset, each, today.volume) for each in (as_it_is, chosen))
        return replace(search, chosen=chosen, confirmation=tuple(trained))

    def _retrained(self, today: Performance, max_loss: float) -> Tried:
        """Half-way to equal rates, and then toward the ratios that the loss allowed should buy."""
        tried: Tried = {}
        lowest, share, ratios = max(today.lowest_ratio.value, 0), 0.5, set()
        for _ in range(STRENGTHS):
            ratio = round(lowest + share * (1 - lowest), 2)
            while ratio in ratios and ratio > lowest + 0.01:
                share *= 0.75
                ratio = round(lowest + share * (1 - lowest), 2)
            if ratio in ratios or not ratio > lowest:
                break
            ratios.add(ratio)
            goal = {"min_ratio": float(ratio), "selection_rate": today.volume, "separately": True}
            other = Alternative(f"Retrained toward {ratio:.2f}", goal=goal)
            tried |= self._tried(today, [other])
            if isinstance(own := tried[other], str):
                break
            # The loss grows at least as fast as the gain, and about as its square at most.
            room = AIM * max_loss / max(today.auc.value - own.auc.value, 1e-9)
            share = min(share * min(room, room**0.5), 1.0)
        return dict(sorted(tried.items(), key=lambda pair: pair[0].name))

    def _tried(self, today: Performance, alternatives: Sequence[Alternative]) -> Tried:
        found = self._scores(today.dataset, alternatives)
        return {
            other: scores if isinstance(scores, str) else replace(today, scores=scores)
            for other, scores in zip(alternatives, found, strict=True)
        }

    def _scores(self, dataset: Dataset, alternatives: Sequence[Alternative]) -> Iterator[Any]:
        """For each, every row's score by the fold that held it out, or else why a fit failed."""
        config = Config.model_construct(keep_predictions=True)
        everyone = np.arange(len(dataset.labels))
        for dropped, same_columns in groupby(alternatives, lambda other: other.dropped):
            rows = [SummaryRow(other.name, {}, self.specify(other)) for other in same_columns]
            name, data = rows[0].label if len(rows) == 1 else "The grid", _without(dataset, dropped)
            plan = Plan(name, config, data, (), FOLDS, FOLD_COUNT, rows, [], everyone)
            run = run_plan(plan, self.workers, self.store, self.progress)
            for row in rows:
                failures = [why for (failed, _), why in run.failures.items() if failed is row]
                scores = np.empty(len(everyone))
                for fold, tested in enumerate(() if failures else plan.test_rows):
                    scores[tested] = kept_predictions(run.records[row, fold])[1]
                yield failures[0] if failures else scores

    def _trained(self, dataset: Dataset, alternative: Alternative, volume: float) -> Trained:
        dataset = _without(dataset, alternative.dropped)
        split = SET_ASIDE.split(dataset, 0)
        fitter = SplitFitter(dataset, SET_ASIDE, split)
        fitted = fitter.train(self.specify(alternative))
        if isinstance(fitted.estimator, RetrainedClassifier):  # its plain copy is the whole model
            fitted = replace(fitted, estimator=fitted.estimator.estimator_)
        scores = fitter.scores(fitted, "test").astype(float)
        rows, groups = dataset._rows(split.test), dataset.counted_groups[split.test]
        performance = Performance(rows, groups, scores, [np.arange(len(scores))], volume)
        return Trained(fitter, fitted, performance)


def _volume(dataset: Dataset, scores: Any, terms: SearchTerms) -> float:
    """The share of the rows that get the positive label today."""
    cutoff = 0.5 if terms.cutoff is None else terms.cutoff
    volume = terms.selection_rate or float(np.average(scores >= cutoff, weights=dataset.weights))
    if not 0 < volume < 1:
        raise InputError(
            f"at a cut-off of {cutoff:g}, today's model gives every row the same decision; state "
            f"today's {option('cutoff')} or {option('selection_rate')}"
        )
    return volume


def _without_drivers(today: Performance) -> Iterator[Alternative]:
    drivers = _drivers(today)
    singly = [(name,) for name in drivers]
    for dropped in [*singly, *(tuple(drivers[:count]) for count in range(2, len(drivers) + 1))]:
        yield Alternative(f"Without {', '.join(map(str, dropped))}", dropped)


def _on_grid(grid: Mapping[str, list[Any]]) -> Iterator[Alternative]:
    for settings in combinations(grid) if grid else ():
        words = ", ".join(f"{name}={value}" for name, value in settings.items())
        yield Alternative(f"With {words}", settings=settings)


def _drivers(today: Performance) -> list[Any]:
    """The columns that account for most of the gap that is surest. One column always stays."""
    features, leads = today.dataset.features, {key: today.lead(key) for key in today.rates}
    behind = min(leads, key=lambda key: leads[key].value / (leads[key].error or 1))
    attributes = today.groups.compared(separately=True)
    groups = next(own for own in attributes if own.attribute == behind[0])
    groups = groups.drawn(0) if isinstance(groups, InferredGroups) else groups
    members = groups.codes == groups.names.index(behind[1])
    sample = replace(today.sample, outcomes=today.approved)
    parts = find_drivers(sample, members, groups.counted & ~members, features) or {}
    by_text = dict(zip(map(str, features), features, strict=True))
    widening = [by_text[name] for name, part in parts.items() if part > 0]
    return widening[: min(MAX_DRIVERS, features.shape[1] - 1)]


def _without(dataset: Dataset, dropped: Sequence[Any]) -> Dataset:
    features: pd.DataFrame = dataset.features.drop(columns=list(dropped))
    monotone = {name: sign for name, sign in dataset.monotone.items() if name not in dropped}
    return replace(dataset, features=features, monotone=monotone)
