"""Logistic regression."""

from dataclasses import dataclass

from fairens.scoring.logits import margin_parts, sigmoid, softmax
from fairens.scoring.predictor import Floats, Parts, Predictor, check_numbers, require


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
        each = sigmoid(logits).clip(min=1e-300)
        return each / each.sum(axis=1, keepdims=True)

    def parts(self, X: Floats, average: Floats) -> Parts:
        weights = self.weights[0]
        return margin_parts(self.intercepts[0] + weights @ average, (X - average) * weights)

    @property
    def class_count(self) -> int:
        return max(2, len(self.intercepts))
