"""One split's trials, which is what a worker runs."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fairens.datasets.dataset import Dataset
from fairens.errors import FairnessWarning
from fairens.experiment.bench import Bench
from fairens.experiment.setting import Setting
from fairens.experiment.splits import Protocol
from fairens.fairness.groups import Indices, Mask
from fairens.metrics import ConfusionCounts, measure

Record = dict[str, Any]


@dataclass
class Outcome:
    """A trial's record, or why there is none."""

    record: Record | None = None
    failure: str = ""
    warnings: list[str] = field(default_factory=list)


def run_split(
    dataset: Dataset, protocol: Protocol, index: int, settings: Sequence[Setting]
) -> list[Outcome]:
    trials = _Trials(dataset, protocol, index, settings)
    outcomes = []
    for setting in settings:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", FairnessWarning)  # the record holds what these say
            try:
                outcome = Outcome(trials.run(setting))
            except Exception as error:
                outcome = Outcome(failure=f"{type(error).__name__}: {_first_line(error)}")
        outcome.warnings = sorted({_first_line(each.message) for each in caught})
        outcomes.append(outcome)
    return outcomes


class _Trials:
    def __init__(
        self, dataset: Dataset, protocol: Protocol, index: int, settings: Sequence[Setting]
    ) -> None:
        self.dataset, self.split = dataset, protocol.split(dataset, index)
        candidates = [candidate for setting in settings for candidate in setting.candidates()]
        self.bench = Bench(dataset, protocol, self.split, index, candidates)

    def run(self, setting: Setting) -> Record:
        chosen = min(setting.candidates(), key=self._validation_rank) if setting.tune else setting
        model = self.bench.fit(chosen)
        predictions = self.bench.predict(model, "test")
        rates = self.dataset.all_groups[self.split.test].rates(predictions)
        return {
            "metrics": self._measure(predictions, self.split.test),
            "tuned": {name: chosen.params[name] for name in setting.tune},
            "rates": rates.tolist(),
            "flips": getattr(model, "n_flips_", None),
            "bound_met": getattr(model, "bound_met_", None),
        }

    def _validation_rank(self, candidate: Setting) -> tuple[float, float]:
        predictions = self.bench.predict(self.bench.fit(candidate), "validation")
        scores = self._measure(predictions, self.split.validation)
        return round(np.nan_to_num(scores["sd"], nan=np.inf), 12), -scores["accuracy"]

    def _measure(self, predictions: Mask, rows: Indices) -> dict[str, float]:
        labels, groups = self.dataset.positive[rows], self.dataset.counted_groups[rows]
        return measure(
            ConfusionCounts.of(labels, predictions, groups, self._high, self.dataset.favourable)
        )

    @cached_property
    def _high(self) -> Mask:
        """Fixed for the whole dataset, so that signs agree across splits. No method sees it."""
        return self.dataset.counted_groups.high(self.dataset.positive)


def _first_line(message: object) -> str:
    return (str(message).strip().splitlines() or [""])[0]
