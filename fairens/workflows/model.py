"""A fitted estimator with all that it needs to read a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairens.datasets.encoding import Encoder
from fairens.fairness.groups import Floats, Indices
from fairens.methods.neighbor_base import NeighborClassifier
from fairens.methods.parity_base import BaseParity
from fairens.methods.parity_neighbors import ParityNeighborsClassifier
from fairens.tables import Column, Table, read_features

BATCH = 50_000  # rows encoded at once, which bounds memory


@dataclass(frozen=True, eq=False)
class Model:
    """Predicts from a DataFrame that has the training table's features, in any order."""

    columns: tuple[Column, ...]
    encoder: Encoder
    estimator: Any
    outcomes: tuple[str, str]  # the label's words for negative and positive
    case_lines: Indices  # for a case-based model, each case's line in the training file

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Each row's prediction, in the label's own words."""
        return self.decide(frame)["prediction"].to_numpy()

    def decide(self, frame: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        """`prediction` and `score` for each row, and with `explain` what lies behind them."""
        features, _ = read_features(Table.from_frame(frame), self.columns)
        return self.decide_features(features, explain=explain).set_axis(frame.index)

    def decide_features(self, features: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        if features.empty:
            return pd.DataFrame(columns=["prediction", "score"])
        batches = (features.iloc[at : at + BATCH] for at in range(0, len(features), BATCH))
        decided = [self._decide(self.encoder.transform(batch), explain) for batch in batches]
        return pd.concat(decided).set_axis(features.index)

    def scores(self, X: Floats) -> Floats:
        """Above one half where the prediction is positive."""
        return self.estimator.predict_proba(X)[:, 1]

    def _decide(self, X: Floats, explain: bool) -> pd.DataFrame:
        scores = self.scores(X)
        columns: dict[str, Any] = {
            "prediction": np.take(self.outcomes, scores > 0.5),
            "score": scores.round(6),
        }
        if explain and isinstance(self.estimator, BaseParity):
            columns["score_before_correction"] = (
                (1 + self.estimator.uncorrected_margin(X)) / 2
            ).round(6)
        if explain and isinstance(self.estimator, NeighborClassifier):
            columns["neighbors"] = self._describe_neighbors(X)
        return pd.DataFrame(columns)

    def _describe_neighbors(self, X: Floats) -> list[str]:
        neighbors = self.estimator.kneighbors(X)
        cases = {case: self._describe_case(case) for case in np.unique(neighbors).tolist()}
        pairs = zip(
            neighbors.tolist(), self.estimator.vote_weights(neighbors).tolist(), strict=True
        )
        return [
            "; ".join(
                f"{cases[case]}, weight {weight:.3g}" for case, weight in zip(*pair, strict=True)
            )
            for pair in pairs
        ]

    def _describe_case(self, case: int) -> str:
        model = self.estimator
        label, original = int(model.labels_[case]), int(model.original_labels_[case])
        words = f"line {self.case_lines[case]}: {self.outcomes[label]}"
        if label != original:
            words += f" (flipped from {self.outcomes[original]})"
        if isinstance(model, ParityNeighborsClassifier):
            words += f", value {model.case_values_[case]:+.3f}"
        return words
