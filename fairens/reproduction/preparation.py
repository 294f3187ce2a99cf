"""One split of an experiment, as the matrices that a reading gives its methods."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import MinMaxScaler

from fairens.datasets.dataset import Dataset, load_dataset
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.splits import SplitSettings
from fairens.fairness.groups import Floats, Groups, Mask
from fairens.neighbors.search import SharedSearch
from fairens.reproduction.choices import Reading
from fairens.reproduction.trial_tables import bundled
from fairens.tables.encoding import Encoder

Line = dict[str, Any]  # of a table of trials

MAX_NEIGHBORS = 25
# Columns with few values. Rows then repeat, and one flipped label decides many of them.
COARSE = {
    "uci_cc": ["PAY_0", "PAY_2", "PAY_3", "PAY_4", "PAY_5", "PAY_6"],
    "census": ["education", "marital-status", "occupation"],
    "exemplar": ["Location", "NewHome", "FTB", "EmpSector", "Occ", "HouseComp", "Education"],
}


class Part(NamedTuple):
    X: Floats
    y: Mask
    groups: Groups

    def measure(self, predictions: Floats | Mask) -> dict[str, float]:
        """Gaps in the mean prediction, and its mean squared error.

        For decisions these are the usual SD, EO and error. They are also defined for scores.
        """
        values = predictions.astype(float)
        return {
            "sd": np.ptp(self.groups.rates(values)),
            "eo": np.ptp(self.groups.among(self.y).rates(values)),
            "error": np.mean((values - self.y) ** 2),
        }


@dataclass(frozen=True)
class Prepared:
    """The main config's split `index`, with its seeds. All methods share one neighbour search."""

    index: int
    train: Part
    validation: Part
    test: Part

    @cached_property
    def search(self) -> SharedSearch:
        return SharedSearch(self.train.X, MAX_NEIGHBORS)

    def build(self, method: str, **params: Any) -> Any:
        return MethodSpec(method, params).build(0, self.index)

    def fit(self, method: str, **params: Any) -> Any:
        """A method that learns from the groups."""
        return self.build(method, **params).fit(*self.train, search=self.search)


def prepare(experiment: str, reading: Reading, index: int) -> Prepared:
    dataset = _dataset(experiment, reading["features"], reading.get("group"))
    shares = bundled(experiment).splits
    splitting = SplitSettings(test=shares.test, validation=shares.validation, stratify=False)
    split = splitting.split(dataset, index)

    encoder = Encoder.fit(
        dataset.features.iloc[split.train],
        onehot=reading.get("encoding") == "one-hot",
        standardise=reading["scaling"] == "standardised",
    )
    X = encoder.transform(dataset.features)
    if reading["scaling"] == "0 to 1":
        X = MinMaxScaler().fit(X[split.train]).transform(X)
    parts = (split.train, split.validation, split.test)
    return Prepared(index, *(Part(X[r], dataset.positive[r], dataset.all_groups[r]) for r in parts))


@cache
def _dataset(experiment: str, features: str, group: str | None) -> Dataset:
    options: dict[str, Any] = {"group": group} if group else {}
    if features in ("with event", "with group and target"):
        options["leak"] = True
    dataset = load_dataset(experiment, **options)
    table = dataset.features
    if features == "coarse":
        table = table[COARSE[experiment]]
    if features.startswith("with group"):
        table = table.assign(group=pd.Series(dataset.all_groups.codes, table.index))
    return replace(dataset, features=table)
