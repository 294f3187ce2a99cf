"""Predictors that are lines: logistic regression, and an existing score read as a probability."""

from dataclasses import dataclass

import numpy as np

from fairens.fairness.groups import Floats
from fairens.predictors.base import Parts, Predictor, check_numbers, require, sigmoid, softmax
from fairens.predictors.chords import chord, softmax_chords


@dataclass(frozen=True, eq=False)
class Linear(Predictor):
    """One output for two classes, or else one for each class."""

    weights: Floats  # [output, feature]
    intercepts: Floats  # [output]
    one_vs_rest: bool = False  # each class was fitted against all the others

    def check(self, width: int) -> None:
        check_numbers(self.intercepts, None)
        check_numbers(self.weights, len(self.intercepts), width)
        require(len(self.intercepts) > 1 or not self.one_vs_rest, "there is a rest")

    def probabilities(self, X: Floats) -> Floats:
        logits = X @ self.weights.T + self.intercepts
        if not self.one_vs_rest:
            return softmax(logits)
        separate = sigmoid(logits).clip(min=1e-300)
        return separate / separate.sum(axis=1, keepdims=True)

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        start, end = (rows @ self.weights.T + self.intercepts for rows in (average, X))
        if self.one_vs_rest:
            slopes = softmax_chords(_log_sigmoid(start), _log_sigmoid(end), values)
            slopes *= chord(_log_sigmoid, start, end)
        else:
            slopes = softmax_chords(start, end, values)
        baseline = self.probabilities(average[None])[0] @ values
        return Parts(baseline, (X - average) * (slopes @ self.weights))

    @property
    def class_count(self) -> int:
        return max(2, len(self.intercepts))


@dataclass(frozen=True, eq=False)
class Score(Predictor):
    """The probability of yes rises with one feature, along straight lines between the knots."""

    feature: int
    knots: Floats
    values: Floats

    def check(self, width: int) -> None:
        require(type(self.feature) is int and 0 <= self.feature < width, "the score is a feature")
        check_numbers(self.knots, None)
        check_numbers(self.values, len(self.knots))
        require((np.diff([self.knots, self.values]) >= 0).all(), "probability rises with the score")

    def probabilities(self, X: Floats) -> Floats:
        positive = np.interp(X[:, self.feature], self.knots, self.values)
        return np.column_stack([1 - positive, positive])

    def parts(self, X: Floats, average: Floats) -> Parts:
        baseline, features = self.margin(average[None]).item(), np.zeros(X.shape)
        features[:, self.feature] = self.margin(X) - baseline
        return Parts(baseline, features)


def _log_sigmoid(logits: Floats) -> Floats:
    return -np.logaddexp(0, -logits)
