"""Fitting on one split, with the work that its methods can share done once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.validation import has_fit_parameter

from fairens.datasets.dataset import Dataset
from fairens.datasets.encoding import Encoder
from fairens.experiment.setting import Setting
from fairens.experiment.splits import Protocol, Split
from fairens.fairness.groups import Floats, Mask
from fairens.methods.base import FairClassifier
from fairens.methods.baselines import TrueLabels
from fairens.methods.parity import ParityClassifier
from fairens.neighbors import SharedSearch
from fairens.parameters import parameters_of

Part = Literal["train", "validation", "test"]


class Bench:
    """Holds one split's encodings, its neighbour search, and fits that serve a whole grid.

    `planned` are the settings that will be fitted; without any, nothing is shared.
    """

    def __init__(
        self,
        dataset: Dataset,
        protocol: Protocol,
        split: Split,
        index: int = 0,
        planned: Sequence[Setting] = (),
    ) -> None:
        self.dataset, self.protocol, self.split, self.index = dataset, protocol, split, index
        self._encoders: dict[bool, Encoder] = {}
        self._matrices: dict[tuple[bool, Part], Floats] = {}
        self._search: SharedSearch | None = None
        self._reach = 0
        self._grids: dict[str, list[Any]] = defaultdict(list)
        self._shared_fit: tuple[str, Any] = ("", None)
        for setting in planned:
            with suppress(Exception):  # a method that cannot be built fails in its own trial
                model = self._build(setting)
                self._reach = max(self._reach, getattr(model, "shared_neighbors", 0))
                if name := getattr(model, "shared_parameter", None):
                    self._grids[_without(setting, name)].append(getattr(model, name))

    def fit(self, setting: Setting) -> Any:
        model = self._build(setting)
        name = getattr(model, "shared_parameter", None)
        if not name or len(self._grids[key := _without(setting, name)]) < 2:
            return self._train(model)
        wanted = getattr(model, name)
        if self._shared_fit[0] != key:
            self._shared_fit = key, self._train(model.set_params(**{name: max(self._grids[key])}))
        return self._shared_fit[1].at(wanted)

    def predict(self, model: Any, part: Part) -> Mask:
        rows = getattr(self.split, part)
        if isinstance(model, TrueLabels):
            return self.dataset.positive[rows]
        asks = "sensitive_features" in parameters_of(type(model).predict)
        extras = {"sensitive_features": self._groups(model, rows)} if asks else {}
        predictions = np.asarray(model.predict(self._matrix(model, part), **extras))
        if predictions.shape != rows.shape or not np.isin(predictions, (0, 1)).all():
            raise ValueError("predict must return 0 or 1 for each row")
        return predictions.astype(bool)

    def encoder(self, model: Any) -> Encoder:
        onehot = self._onehot(model)
        if onehot not in self._encoders:
            train, standardise = self.split.train, self.protocol.standardise
            self._encoders[onehot] = Encoder.fit(
                self.dataset.features.iloc[train], onehot=onehot, standardise=standardise
            )
        return self._encoders[onehot]

    def _build(self, setting: Setting) -> Any:
        return setting.build(self.protocol.seed, self.index)

    def _train(self, model: Any) -> Any:
        X, extras = self._matrix(model, "train"), {}
        if has_fit_parameter(model, "sensitive_features"):
            extras["sensitive_features"] = self._groups(model, self.split.train)
        if self._reach and getattr(model, "shared_neighbors", 0):
            self._search = extras["search"] = self._search or SharedSearch(X, self._reach)
        model.fit(X, self.dataset.positive[self.split.train].astype(int), **extras)
        return model

    def _groups(self, model: Any, rows: Any) -> Any:
        """Outsiders' estimators get plain codes, in which the uncounted rows form one group."""
        groups = self.dataset.counted_groups[rows]
        return groups if isinstance(model, FairClassifier) else groups.codes

    def _matrix(self, model: Any, part: Part) -> Floats:
        key = self._onehot(model), part
        if key not in self._matrices:
            table = self.dataset.features.iloc[getattr(self.split, part)]
            self._matrices[key] = self.encoder(model).transform(table)
        # An outsider's estimator might change its input, and with it every later trial.
        shared = self._matrices[key]
        return shared if isinstance(model, FairClassifier) else shared.copy()

    def _onehot(self, model: Any) -> bool:
        """Boosted trees single out a category from its code, and a constant reads nothing."""
        if isinstance(model, ParityClassifier):
            model = model.estimator
        codes = model is None or isinstance(model, HistGradientBoostingClassifier | DummyClassifier)
        return self.protocol.onehot and not codes


def _without(setting: Setting, name: str) -> str:
    return repr((setting.method, [pair for pair in setting.params.items() if pair[0] != name]))
