"""An existing score with its cut-off, as a classifier."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.optimize import isotonic_regression
from sklearn.utils import _safe_indexing, check_array

from fairens.errors import unknown
from fairens.fairness.groups import Floats, check_in_step
from fairens.methods.base import FairClassifier
from fairens.methods.parity.held_out import ByFolds, unfolded
from fairens.parameters import Cutoff
from fairens.predictors.base import Predictor
from fairens.predictors.corrected import Correction
from fairens.predictors.linear import Score

# Added across the whole range, so that a higher score always has a higher probability.
RISE = 0.01
AT_CUTOFF = 1e-13  # a threshold lies this far under its cut-off, since the cut-off itself is a yes


class ScoreClassifier(FairClassifier):
    """Says yes where one column of the features is at or above a cut-off.

    Alone, it is the decision that is made today. As the `estimator` of `ParityClassifier`, it is
    the model that is corrected. `fit` only learns what each score means, as a rising probability.

    Parameters
    ----------
    cutoff : float, optional
        A score of this or more is a yes. By default, the score whose probability is one half.
    score_column : int or str, default=0
        The score's place among the features, or its name in a DataFrame. It is read as it is.
    pos_label : label, optional
        The label that a high score stands for. By default, the greater.

    Attributes
    ----------
    threshold_ : float
        The probability that the cut-off stands for.
    cutoff_ : float
        The least score that is a yes.

    Examples
    --------
    >>> from fairens import ScoreClassifier
    >>> model = ScoreClassifier(cutoff=620).fit([[500], [640], [600], [700]], [0, 0, 1, 1])
    >>> model.predict([[619], [620]])
    array([0, 1])
    """

    feature_encoding = "ordinal"
    needs_groups = False
    _takes_any_columns = True

    def __init__(
        self,
        cutoff: Cutoff | None = None,
        score_column: Annotated[int, Field(ge=0)] | str = 0,
        pos_label: Any = None,
    ) -> None:
        self.cutoff = cutoff
        self.score_column = score_column
        self.pos_label = pos_label

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """Learn the probability of the positive label at each score.

        Parameters
        ----------
        X : array-like of shape (rows, features)
        y : array-like of shape (rows,)
        sample_weight : array-like of shape (rows,), optional

        Returns
        -------
        self

        Examples
        --------
        >>> from fairens import ScoreClassifier
        >>> round(ScoreClassifier(2).fit([[1], [2], [3]], [0, 1, 1]).threshold_, 1)
        0.7
        """
        self._check_parameters()
        check_in_step(X=X, y=y, sample_weight=sample_weight)
        scores = self._read(self._check_features(X, reset=True))
        labels = self._check_labels(y)
        weights = self._check_weights(sample_weight)
        weights = np.ones(len(labels)) if weights is None else weights
        kept = weights > 0
        self.knots_, self.values_ = _rising(scores[kept], labels[kept], weights[kept], self.cutoff)
        self.threshold_ = 0.5
        if self.cutoff is not None:
            self.threshold_ = float(np.interp(self.cutoff, self.knots_, self.values_)) - AT_CUTOFF
        return self

    def to_predictor(self) -> Correction:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        label = Score(self._column, self.knots_, self.values_)
        return Correction.at_threshold(label, self.threshold_)

    @property
    def _column(self) -> int:
        if not isinstance(self.score_column, str):
            return self.score_column
        names = list(getattr(self, "feature_names_in_", ()))
        if self.score_column not in names:
            raise ValueError(unknown("score_column", self.score_column, names))
        return names.index(self.score_column)

    @property
    def cutoff_(self) -> float:
        """The least score that is a yes."""
        return float(self._scores_at(self.threshold_))

    def _probabilities(self, X: Any) -> Floats:
        return Score(0, self.knots_, self.values_).probabilities(self._read(X)[:, None])

    def _scores_at(self, probabilities: Any) -> Any:
        """The scores that have these probabilities; infinite where none has."""
        return np.interp(probabilities, self.values_, self.knots_, -np.inf, np.inf)

    def _margin(self, X: Any) -> Floats:
        return 2 * (self._probabilities(X)[:, 1] - self.threshold_)

    def _read(self, X: Any) -> Floats:
        column = _safe_indexing(X, [self._column], axis=1)
        return check_array(column, dtype=float, input_name="the score")[:, 0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it reads one column, in one direction
        return tags


@dataclass(frozen=True)
class ExistingScore:
    """A fitted `ScoreClassifier` in the place of the label's model."""

    score: ScoreClassifier

    def probabilities(self, X: Any) -> Floats:
        return self.score._probabilities(X).T

    def by_folds(self, X: Any) -> ByFolds[Floats]:
        return unfolded(self.probabilities(X))

    def to_predictor(self, width: int) -> Predictor:
        return self.score.to_predictor().label


def _rising(
    scores: Floats, labels: NDArray[Any], weights: Floats, cutoff: float | None
) -> tuple[Floats, Floats]:
    """Isotonic regression, with straight lines between the middles of its steps."""
    distinct, positions = np.unique(scores, return_inverse=True)
    totals = np.bincount(positions, weights)
    steps = isotonic_regression(np.bincount(positions, weights * labels) / totals, weights=totals)
    middles = np.add.reduceat(distinct * totals, steps.blocks[:-1]) / steps.weights

    # The outer knots lie well beyond every score, so that new extremes stay in order too.
    seen = np.append(distinct[[0, -1]], [] if cutoff is None else cutoff)
    reach = np.ptp(seen) or 1.0
    knots = np.unique([*middles, seen.min() - reach, seen.max() + reach])
    values = np.interp(knots, middles, steps.x[steps.blocks[:-1]])
    return knots, (1 - RISE) * values + RISE * np.linspace(0, 1, len(knots))
