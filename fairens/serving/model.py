"""A fitted predictor with all that it needs to read a table."""

import warnings
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from fairens.errors import InputWarning
from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Predictor, check_array, check_numbers, require
from fairens.predictors.cases import Cases
from fairens.predictors.transformed import Transformed
from fairens.serving.description import Description
from fairens.serving.new_rows import ModelInput
from fairens.serving.reasons import cited_neighbors, reasons
from fairens.serving.unusual import unusual_share
from fairens.tables.column import Column
from fairens.tables.encoding import Encoder

CELLS_AT_ONCE = 4_000_000  # of the encoded matrix, which bounds memory


@dataclass(frozen=True, eq=False)
class Model:
    """A saved model, as `fairens.load` returns it. It never changes, so threads may share it.

    Attributes
    ----------
    columns : tuple of Column
        The columns that it needs, each with its `name` and `kind`.
    encoder : Encoder
        How those columns become features.
    predictor : Predictor
        How features become a margin.
    outcomes : tuple of str
        The label's words for no and for yes.
    description : Description
        Its method, bounds, hold-out figures and training file.
    average : ndarray
        Each feature's mean in training, from which a linear model's reasons count.
    case_lines : ndarray
        For a case-based model, each case's line in the training file.

    Examples
    --------
    >>> import fairens
    >>> model = fairens.load("loans.fairens")
    >>> model.outcomes
    ('denied', 'approved')
    """

    columns: tuple[Column, ...]
    encoder: Encoder
    predictor: Predictor
    outcomes: tuple[str, str]
    description: Description
    average: Floats
    case_lines: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    def __post_init__(self) -> None:
        require([type(word) for word in self.outcomes] == [str, str], "two words are the outcomes")
        check_numbers(self.average, self.encoder.width)
        self.predictor.check(self.encoder.width)
        require(self.predictor.class_count == 2, "the model decides between two classes")
        if cases := cases_in(self.predictor):
            check_array(self.case_lines, np.intp, len(cases.cases))

    def __repr__(self) -> str:
        names = [column.name for column in self.columns]
        return f"<Model: {self.description.method} on {names}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the fields, and builds its own reader."""
        return Model, tuple(getattr(self, field.name) for field in fields(self))

    def predict(self, frame: Any) -> NDArray[Any]:
        """Each row's prediction, in the label's own words.

        Parameters
        ----------
        frame : dict, list of dicts, Series or DataFrame
            One row or many, with the model's columns in any order. A frame may be pandas or polars.
            A model whose columns have no names takes an array too.

        Returns
        -------
        ndarray of shape (n_rows,)
            One word for each row, also where there is one row.

        Warns
        -----
        InputWarning
            For each notice that `fairens predict` would print, such as an unseen category.

        Examples
        --------
        >>> import fairens
        >>> model = fairens.load("loans.fairens")
        >>> model.predict({"income": 52000, "savings": 1.5, "trade": "care"})
        array(['approved'], dtype=object)
        """
        return self._decide(frame, False)["prediction"]

    def decide(self, frame: Any, *, explain: bool = False) -> pd.DataFrame:
        """Each row's prediction and score: the columns that `fairens predict` adds.

        Parameters
        ----------
        frame : dict, list of dicts, Series or DataFrame
            As for `predict`.
        explain : bool, default=False
            Add each row's main `reasons`, and the parts that add up to its `margin`.

        Returns
        -------
        pandas.DataFrame
            With the index of a pandas input. A `score` is above 0.5 for yes.

        Warns
        -----
        InputWarning
            As `predict` does.

        Examples
        --------
        >>> import fairens
        >>> model = fairens.load("loans.fairens")
        >>> row = {"income": 21000, "savings": 1.5, "trade": "care"}
        >>> model.decide(row, explain=True)["reasons"].item().split("; ")[0]
        'income'
        """
        decided = self._decide(frame, explain)
        index = frame.index if isinstance(frame, pd.DataFrame) else None
        if isinstance(frame, pd.Series) and frame.name is not None:
            index = [frame.name]
        return pd.DataFrame(decided, index)

    @cached_property
    def input(self) -> ModelInput:
        """The reader that turns rows into what `decide_matrix` takes."""
        return ModelInput(self.columns, self.encoder)

    def decide_matrix(self, X: Floats, *, explain: bool = False) -> dict[str, Any]:
        """`decide` for rows that are encoded already, as the command has them.

        Parameters
        ----------
        X : ndarray of shape (n_rows, n_features)
            What `input.encode` gave.
        explain : bool, default=False
            As for `decide`.

        Returns
        -------
        dict of ndarray
            The columns of `decide`, by name.
        """
        margins = self.predictor.margin(X)
        decided: dict[str, Any] = {
            "prediction": np.array(self.outcomes, object).take(margins > 0),
            "score": ((1 + margins.clip(-1, 1)) / 2).round(6),
        }
        if not explain:
            return decided
        plain = self.predictor.uncorrected
        before = plain.margin(X) if plain else margins
        if plain:
            decided["score_before_correction"] = ((1 + before) / 2).round(6)
        if cases := cases_in(self.predictor):
            rows = self.predictor.features(X) if isinstance(self.predictor, Transformed) else X
            decided["neighbors"] = cited_neighbors(cases, rows, self.case_lines, self.outcomes)
        return decided | reasons(self.predictor, X, self.average, self.encoder, before, margins)

    def _decide(self, frame: Any, explain: bool) -> dict[str, Any]:
        numbers, notices = self.input.numbers(frame)
        step = max(1, CELLS_AT_ONCE // len(self.average))
        batches = [
            self.decide_matrix(self.encoder.expand(numbers[:, at : at + step]), explain=explain)
            for at in range(0, numbers.shape[1] or 1, step)
        ]
        decided = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
        yes = decided["prediction"] == self.outcomes[1]
        notices += unusual_share(int(yes.sum()), len(yes), self.description, self.outcomes[1])
        for notice in notices:
            warnings.warn(notice, InputWarning, stacklevel=3)
        return decided


def cases_in(predictor: Predictor) -> Cases | None:
    """The case-based model whose neighbours decide, if it is one."""
    own = predictor.member if isinstance(predictor, Transformed) else predictor
    return own if isinstance(own, Cases) else None
