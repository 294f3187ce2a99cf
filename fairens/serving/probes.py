"""Made-up rows on which an estimator and its saved form must agree."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairens.fairness.groups import Floats
from fairens.predictors.export import probabilities_of
from fairens.serving.tracing import Usage

ROWS = 2_000
ODD_SHARE = 0.1  # of a column's cells are blank, and as many unseen
# LightGBM reads less than this as zero, and more than its inverse may not fit in 32 bits.
TINY = 1e-30


@dataclass(frozen=True)
class Probes:
    """`labels` name the columns as the estimator knows them."""

    estimator: Any
    labels: Sequence[Any]
    usages: Sequence[Usage]

    def taking_blanks(self) -> Collection[int]:
        """The columns in which the estimator accepts a blank."""
        return self._accepted("blank", range(len(self.usages)))

    def taking_unseen(self) -> Collection[int]:
        """The columns in which it accepts a category that it never saw."""
        return self._accepted("unseen", [at for at, x in enumerate(self.usages) if x.categories])

    def rows(
        self, count: int = ROWS, blank: Collection[int] = (), unseen: Collection[int] = ()
    ) -> pd.DataFrame:
        """Numbers on either side of the model's own thresholds, and each of its categories."""
        random = np.random.default_rng(0)
        columns = [
            _column(usage, count, at in blank, at in unseen, random)
            for at, usage in enumerate(self.usages)
        ]
        return pd.DataFrame(dict(zip(self.labels, columns, strict=True)))

    def scores(self, rows: Any) -> Floats:
        with warnings.catch_warnings(action="ignore"):  # of the unseen categories, for one
            return probabilities_of(self.estimator, rows)

    def _accepted(self, oddity: str, columns: Sequence[int]) -> set[int]:
        """Tries them all at once, and halves any that fail."""
        try:
            self.scores(self.rows(2, **{oddity: columns}))
        except TypeError, ValueError:
            halves = columns[: len(columns) // 2], columns[len(columns) // 2 :]
            return {*self._accepted(oddity, half) for half in halves if len(columns) > 1}
        return set(columns)


def _column(
    usage: Usage, count: int, blank: bool, unseen: bool, random: np.random.Generator
) -> Any:
    """The first row has the unseen category, and the second the blank."""
    values: Any = list(usage.categories) or _around(np.concatenate([[0.0], *usage.landmarks]))
    places, chances = random.integers(len(values), size=count), random.random(count)
    chances[:2] = 0, 1
    kind = usage.dtype.categories.dtype if isinstance(usage.dtype, pd.CategoricalDtype) else None
    if unseen and (kind is None or kind.kind != "b"):
        places[chances < ODD_SHARE] = len(values)
        values.append(max(map(str, values)) + " unseen" if usage.is_text else max(values) + 1)
    if blank:
        places[chances > 1 - ODD_SHARE] = -1
    if kind is not None:
        return pd.Categorical.from_codes(places, pd.Index(values).astype(kind))
    kind = object if usage.is_text or usage.dtype is object else float
    return pd.Series(np.fromiter([*values, usage.blank], kind)[places], dtype=kind)


def _around(landmarks: Floats) -> Floats:
    landmarks = np.unique(landmarks[abs(landmarks) < 1 / TINY])
    near = np.concatenate([landmarks, np.nextafter(landmarks, np.inf), landmarks[-1:] + 1])
    return np.append(near * (abs(near) > TINY), landmarks[0] - 1)
