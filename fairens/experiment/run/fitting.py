"""Fitting on one split, with the work that its methods can share done once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter
from typing import Any, Literal
from zlib import crc32

import numpy as np
from sklearn import config_context

from fairens.datasets.dataset import Dataset
from fairens.experiment.method_spec import MethodSpec, hands_on_groups, parameters_within
from fairens.experiment.splits import Split, SplitSettings
from fairens.fairness.constraints import CRITERIA, SELECTION_RATE
from fairens.fairness.groups import Floats, Mask
from fairens.neighbors.search import SharedSearch
from fairens.parameters import takes
from fairens.tables.encoding import Encoder
from fairens.tables.options import as_texts
lazy from fairens.methods.monotone import constrain

Part = Literal["train", "validation", "test"]
# Whether categories are indicators, the score is unscaled, and labels may shape the encoding.
View = tuple[bool, bool, bool]

_BY_LABEL = {name for name, rates in CRITERIA.items() if rates != (SELECTION_RATE,)}


@dataclass(frozen=True)
class Fitted:
    """A trained estimator, with the encoding that it reads and the seconds that it took."""

    spec: MethodSpec
    estimator: Any
    encoder: Encoder
    view: View
    seconds: float


class SplitFitter:
    """Holds one split's encodings, its neighbour searches, and fits that serve a whole grid.

    `planned` are the settings that will be fitted; without any, nothing is shared.
    """

    def __init__(
        self,
        dataset: Dataset,
        splitting: SplitSettings,
        split: Split,
        index: int = 0,
        planned: Sequence[MethodSpec] = (),
    ) -> None:
        self.dataset, self.splitting, self.split, self.index = dataset, splitting, split, index
        self._encoders: dict[View, Encoder] = {}
        self._matrices: dict[tuple[View, Part], Floats] = {}
        self._searches: dict[View, SharedSearch] = {}
        self._most_neighbors = 0
        self._grids: dict[str, list[Any]] = defaultdict(list)
        self._shared_fit: dict[str, Fitted] = {}
        for spec in planned:
            with suppress(Exception):  # a method that cannot be built fails in its own trial
                self._most_neighbors = max(self._most_neighbors, spec.traits.shared_neighbors)
                if (value := _shared_value(spec)) is not None:
                    self._grids[_grid_of(spec)].append(value)

    def train(self, spec: MethodSpec) -> Fitted:
        wanted, grid = _shared_value(spec), _grid_of(spec)
        if wanted is None or len(self._grids[grid]) < 2:
            return self._fit(spec)
        if grid not in self._shared_fit:
            largest = {str(spec.traits.shared_parameter): max(self._grids[grid])}
            self._shared_fit = {grid: self._fit(spec, **largest)}
        shared, start = self._shared_fit[grid], perf_counter()
        estimator = shared.estimator.at(wanted)
        seconds = shared.seconds + perf_counter() - start
        return replace(shared, spec=spec, estimator=estimator, seconds=seconds)

    def predict(self, fitted: Fitted, part: Part) -> Mask:
        rows = getattr(self.split, part)
        if fitted.spec.traits.oracle:
            return self.dataset.positive[rows]
        predictions = self._ask(fitted.estimator.predict, fitted, part)
        if predictions.shape != rows.shape or not np.isin(predictions, (0, 1)).all():
            raise ValueError("predict must return 0 or 1 for each row")
        return predictions.astype(bool)

    def scores(self, fitted: Fitted, part: Part) -> Floats:
        """The positive label's probability, or else the decision function, or else NaN."""
        if hasattr(fitted.estimator, "predict_proba"):
            return self._ask(fitted.estimator.predict_proba, fitted, part)[:, -1]
        if hasattr(fitted.estimator, "decision_function"):
            return self._ask(fitted.estimator.decision_function, fitted, part)
        return np.full(len(getattr(self.split, part)), np.nan)

    def _fit(self, spec: MethodSpec, **changes: Any) -> Fitted:
        estimator = replace(spec, params={**spec.params, **changes}).build(
            self.splitting.seed, self.index
        )
        view = self._tell_of_dataset(estimator, spec)
        X, rows = self._matrix(spec, view, "train"), self.split.train
        offered = {
            "sensitive_features": self._groups(spec, "train"),
            "sample_weight": self._training("weights"),
            "ids": self._training("ids"),
        }
        start = perf_counter()
        if self._most_neighbors and spec.traits.shared_neighbors and isinstance(X, np.ndarray):
            if view not in self._searches:
                shared = self._matrices[view, "train"]
                self._searches[view] = SharedSearch(shared, self._most_neighbors)
            offered["search"] = self._searches[view]
        _fit_with(estimator, X, self.dataset.positive[rows].astype(int), offered)
        return Fitted(spec, estimator, self._encoder(view), view, perf_counter() - start)

    def _tell_of_dataset(self, estimator: Any, spec: MethodSpec) -> View:
        """Fill the parameters that are the dataset's to state, in the estimator or its parts."""
        dataset, paths = self.dataset, parameters_within(estimator)
        reads_score = any(path.endswith("score_column") for path in paths) and bool(dataset.score)
        # A row's label shows faintly in its category's rate, which would skew a rate among labels.
        by_label = set(as_texts(spec.params.get("criterion", ()))) & _BY_LABEL
        onehot = self.splitting.onehot and spec.feature_encoding not in ("ordinal", "frame")
        view = onehot, reads_score, not by_label
        facts: dict[str, Any] = {"favourable": int(dataset.favourable)}
        if reads_score:
            framed = spec.feature_encoding == "frame"
            position = list(dataset.features).index if framed else self._encoder(view).position
            facts["score_column"] = position(str(dataset.score))
            facts |= {} if dataset.cutoff is None else {"cutoff": dataset.cutoff}
        for path in paths:
            name = path.rpartition("__")[2]
            if name in facts and not spec.states(path):
                estimator.set_params(**{path: facts[name]})
        if dataset.monotone and not spec.traits.yardstick:
            encoder = self._encoder(view)
            signs = {encoder.position(name): sign for name, sign in dataset.monotone.items()}
            constrain(estimator, [signs.get(place, 0) for place in range(encoder.width)])
        return view

    def _ask(self, method: Callable[..., Any], fitted: Fitted, part: Part) -> Any:
        groups = self._groups(fitted.spec, part)
        seed = crc32(b"%d %d" % (self.splitting.seed, self.index))
        extras = _named(method, {"sensitive_features": groups, "random_state": seed})
        return np.asarray(method(self._matrix(fitted.spec, fitted.view, part), **extras))

    def _training(self, column: Literal["weights", "ids"]) -> Any:
        values = getattr(self.dataset, column)
        if values is None:
            return None
        values = np.asarray(values)[self.split.train]
        # Survey weights run to thousands, and at that size they would swamp a learner's penalty.
        return values / values.mean() if column == "weights" else values

    def _groups(self, spec: MethodSpec, part: Part) -> Any:
        """Outsiders' estimators get plain codes, in which the uncounted rows form one group."""
        groups = self.dataset.counted_groups[getattr(self.split, part)]
        return groups if spec.traits.native else groups.codes

    def _encoder(self, view: View) -> Encoder:
        if view not in self._encoders:
            onehot, reads_score, with_labels = view
            # The papers' protocols, which give categories as codes, keep every value.
            names = self.dataset.features.columns if self.splitting.onehot else ()
            groups = {groups.attribute for groups in self.dataset.all_groups.attributes}
            self._encoders[view] = Encoder.fit(
                self.dataset.features.iloc[self.split.train],
                onehot=onehot,
                standardise=self.splitting.standardise,
                unscaled=[str(self.dataset.score)] if reads_score else (),
                labels=self.dataset.positive[self.split.train] if with_labels else None,
                ids=self._training("ids"),
                private=set(names) - groups,
            )
        return self._encoders[view]

    @cached_property
    def _frame(self) -> Any:
        """Every part has the same categories, so that a code means one thing in all."""
        features = self.dataset.features
        words = features.select_dtypes(exclude=["number", "bool"])
        return features.astype(dict.fromkeys(words, "category"))

    def _matrix(self, spec: MethodSpec, view: View, part: Part) -> Any:
        if spec.feature_encoding == "frame":
            return self._frame.iloc[getattr(self.split, part)].reset_index(drop=True)
        if (view, part) not in self._matrices:
            table = self.dataset.features.iloc[getattr(self.split, part)]
            self._matrices[view, part] = self._encoder(view).transform(table)
        # An outsider's estimator might change its input, and with it every later trial.
        shared = self._matrices[view, part]
        return shared if spec.traits.native else shared.copy()


def _fit_with(estimator: Any, X: Floats, y: Any, offered: dict[str, Any]) -> None:
    """Pass what `fit` names, and the groups to one that only hands them on."""
    named, (routes, reduces) = _named(estimator.fit, offered), hands_on_groups(estimator)
    if routes or reduces:
        named["sensitive_features"] = offered["sensitive_features"]
    with config_context(enable_metadata_routing=routes):
        estimator.fit(X, y, **named)


def _named(method: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in offered.items() if value is not None and takes(method, name)
    }


def _shared_value(spec: MethodSpec) -> Any:
    name = spec.traits.shared_parameter
    return getattr(spec.build(), name) if name else None


def _grid_of(spec: MethodSpec) -> str:
    """The same for the settings that differ only in the shared parameter."""
    shared = spec.traits.shared_parameter
    return repr((spec.method, [pair for pair in spec.params.items() if pair[0] != shared]))
