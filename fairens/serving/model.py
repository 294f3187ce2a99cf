"""A fitted predictor with all that it needs to read a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairens.datasets.encoding import Encoder
from fairens.errors import InputError, listing
from fairens.scoring.cases import Cases
from fairens.scoring.predictor import (
    Floats,
    Indices,
    Predictor,
    check_array,
    check_numbers,
    require,
)
from fairens.serving.description import Description
from fairens.serving.explanations import cited_neighbors, explanations
from fairens.tables.features import Column

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A saved model."""

    columns: tuple[Column, ...]
    encoder: Encoder
    predictor: Predictor
    outcomes: tuple[str, str]
    description: Description
    average: Floats
    case_lines: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    known_groups: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [column.name for column in self.columns]
        require(names == [each.name for each in self.encoder.features], "each column is encoded")
        require(set(self.known_groups) <= set(names), "each kept group is a column")
        require([type(word) for word in self.outcomes] == [str, str], "two words are the outcomes")
        check_numbers(self.average, self.encoder.width)
        self.predictor.check(self.encoder.width)
        require(self.predictor.class_count == 2, "the model decides between two classes")
        if isinstance(self.predictor, Cases):
            check_array(self.case_lines, np.intp, len(self.predictor.cases))

    def predict(self, rows: Any) -> NDArray[Any]:
        return self.decide(rows)["prediction"].to_numpy()

    def decide(self, rows: Any, *, explain: bool = False) -> pd.DataFrame:
        from fairens.tables import Table, read_features

        features, _ = read_features(Table.from_frame(rows), self.columns)
        return self.decide_features(features, explain=explain).set_axis(rows.index)

    def decide_features(self, features: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        """`decide` for a table that `read_features` has read, and which is indexed by line."""
        import pandas as pd

        self._refuse_unseen_groups(features)
        decided = self.decide_matrix(self.encoder.transform(features), explain=explain)
        return pd.DataFrame(decided, index=features.index)

    def decide_matrix(self, X: Floats, *, explain: bool = False) -> dict[str, Any]:
        """The columns of `decide`, for rows that are encoded already."""
        margins = self.predictor.margin(X)
        columns: dict[str, Any] = {
            "prediction": np.take(self.outcomes, margins > 0),
            "score": ((1 + margins.clip(-1, 1)) / 2).round(6),
        }
        if explain:
            widths = {feature.name: feature.width for feature in self.encoder.features}
            found = explanations(self.predictor, X, margins, widths, self.average)
            if "score_before_correction" in found:
                columns["score_before_correction"] = found["score_before_correction"]
            if isinstance(self.predictor, Cases):
                cited = cited_neighbors(self.predictor, X, self.case_lines, self.outcomes)
                columns["neighbors"] = np.array(cited, object)
            columns |= found
        return columns

    def _refuse_unseen_groups(self, features: pd.DataFrame) -> None:
        """The bound says nothing of such a group, and no other's treatment is right for it."""
        for name, known in self.known_groups.items():
            column = features[name].dropna()
            if len(unseen := column[~column.isin(known)]):
                raise InputError(
                    f"column {name!r}, line {unseen.index[0]}: the model decides by group, and "
                    f"has never seen {unseen.iloc[0]!r}; it knows {listing(known)}"
                )
