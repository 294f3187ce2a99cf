"""A score that some other model gave, read as a probability."""

from dataclasses import dataclass

import numpy as np

from fairens.scoring.predictor import Floats, Parts, Predictor, check_numbers, require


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
