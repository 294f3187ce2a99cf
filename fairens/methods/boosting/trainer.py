"""Fitting the base learner, round after round."""

from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairens.fairness.groups import Floats, Mask
from fairens.methods.baselines import seeded


class Trainer:
    """Keeps each round's model. `labels` are the user's own for no and for yes."""

    def __init__(self, learner: Any, X: Any, labels: NDArray[Any], weight_scale: str) -> None:
        self.learner, self.X, self.labels = seeded(learner, 0), X, labels
        self.weight_scale = weight_scale
        self.models: list[Any] = []
        self.decisions: list[Mask] = []

        last_step, path = self.learner, ""
        while isinstance(last_step, Pipeline):
            name, last_step = last_step.steps[-1]
            path += f"{name}__"
        if not has_fit_parameter(last_step, "sample_weight"):
            raise ValueError(f"{type(last_step).__name__} takes no sample_weight, so cannot boost")
        self.weight_argument = f"{path}sample_weight"
        # A convex loss has one optimum, so the last round's solution is only a head start.
        self.resumes = isinstance(last_step, LogisticRegression)
        if self.resumes:
            last_step.set_params(warm_start=True)

    def train(self, targets: Mask, weights: Floats) -> Mask:
        model = deepcopy(self.models[-1] if self.resumes and self.models else self.learner)
        weights = weights / (weights.mean() if self.weight_scale == "mean" else weights.sum())
        # With routing off, a Pipeline passes weights by step name whatever the user has enabled.
        with config_context(enable_metadata_routing=False, assume_finite=True):
            model.fit(self.X, self.labels.take(targets), **{self.weight_argument: weights})
            self.decisions.append(says(model, self.X, self.labels[1]))
        self.models.append(model)
        return self.decisions[-1]


def says(model: Any, X: Any, label: Any) -> Mask:
    """Where the model predicts this label."""
    if type(model) is LogisticRegression:  # its own predict would check the rows again each round
        return (X @ model.coef_[0] + model.intercept_[0] > 0) == (model.classes_[1] == label)
    return np.asarray(model.predict(X)) == label
