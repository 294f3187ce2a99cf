"""Bhaskaruni, Hu and Lan, "Improving Prediction Fairness via Model Ensemble"."""

from collections.abc import Iterator
from copy import copy, deepcopy
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.base import Count, FairClassifier, Learner, Share
from fairens.methods.baselines import or_logistic, seeded
from fairens.methods.boosting.rules import RULES, Task
from fairens.methods.boosting.situation import SituationTest
from fairens.methods.export import to_predictor
from fairens.neighbors import NeighborSearch
from fairens.scoring.ensembles import Vote, weighted_vote
from fairens.scoring.predictor import Predictor


class SituationBoostClassifier(FairClassifier):
    """Boosting that attends to the rows whose neighbourhoods are treated unequally.

    estimator: any classifier or Pipeline that takes sample weights; logistic regression if None.
    n_estimators: the most rounds, m.
    n_neighbors, threshold: k and r of the situation test.
    update: "steered" closes the gap. The others are readings of the paper; see `rules.py`.
    weight_scale: whether the weights have a "mean" of 1 or, as in Algorithm 1, a "sum" of 1.

    `estimators_`, `alphas_` and `epsilons_` hold every round that ran, and `voters_[t]` the
    range of rounds that decides after round t.
    """

    base_learner = "logistic"
    shared_parameter = "n_estimators"

    def __init__(
        self,
        estimator: Learner | None = None,
        n_estimators: Count = 50,
        n_neighbors: Count = 11,
        threshold: Share = 0.1,
        update: Literal["steered", "published", "literal", "misclassified"] = "steered",
        weight_scale: Literal["mean", "sum"] = "mean",
        pos_label: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.n_neighbors = n_neighbors
        self.threshold = threshold
        self.update = update
        self.weight_scale = weight_scale
        self.pos_label = pos_label

    @property
    def shared_neighbors(self) -> int:
        return self.n_neighbors

    @property
    def variant(self) -> str:
        return f"{'our ' if self.update == 'steered' else ''}{self.update} update"

    def at(self, n_estimators: int) -> Self:
        """The model that a fit with fewer rounds would have given."""
        check_is_fitted(self)
        if not 1 <= n_estimators <= self.n_estimators:
            raise ValueError(f"n_estimators must be from 1 to the {self.n_estimators} fitted")
        shorter = copy(self).set_params(n_estimators=n_estimators)
        for name in ("estimators_", "alphas_", "epsilons_", "voters_"):
            setattr(shorter, name, getattr(self, name)[:n_estimators])
        return shorter

    def staged_predict(self, X: ArrayLike) -> Iterator[NDArray[Any]]:
        """The predictions after each round that ran."""
        check_is_fitted(self)
        for rounds in range(1, len(self.estimators_) + 1):
            yield self.at(rounds).predict(X)

    def to_predictor(self) -> Predictor:
        """The fitted model as the plain data that a model file holds."""
        voters = slice(*self.voters_[-1])
        return Vote(tuple(map(to_predictor, self.estimators_[voters])), self.alphas_[voters])

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        trainer = _Trainer(or_logistic(self.estimator), self._named(X), self.weight_scale)
        sides = groups.pooled(y)
        neighbors = (search or NeighborSearch(X)).among_cases(min(self.n_neighbors, len(X) - 1))
        task = Task(trainer.train, y, sides, SituationTest(neighbors, sides), self.threshold)
        rounds = list(islice(RULES[self.update](task), self.n_estimators))

        self.estimators_ = trainer.models[: len(rounds)]
        self.alphas_ = np.array([each.alpha for each in rounds])
        self.epsilons_ = np.array([each.epsilon for each in rounds])
        self.voters_ = np.zeros((len(rounds), 2), int)
        for place, each in enumerate(rounds):
            if each.best:
                self.voters_[place:] = place if each.alone else 0, place + 1
        voters = slice(*self.voters_[-1])
        self._warn_if_constant(weighted_vote(self.alphas_[voters], trainer.decisions[voters]) > 0)

    def _margin(self, X: Floats) -> Floats:
        voters, rows = slice(*self.voters_[-1]), self._named(X)
        decisions = (_decide(each, rows) for each in self.estimators_[voters])
        return weighted_vote(self.alphas_[voters], decisions)  # Equation 8

    def _named(self, X: Floats) -> Any:
        """A Pipeline may pick its columns by name."""
        named = isinstance(self.estimator, Pipeline) and hasattr(self, "feature_names_in_")
        return pd.DataFrame(X, columns=self.feature_names_in_) if named else X


def _decide(model: Any, X: Any) -> Mask:
    if type(model) is LogisticRegression:  # its own predict would check the rows again each round
        return X @ model.coef_[0] + model.intercept_[0] > 0
    return np.asarray(model.predict(X), dtype=bool)


class _Trainer:
    """Fits the base learner round after round, and keeps the models."""

    def __init__(self, learner: Any, X: Any, weight_scale: str) -> None:
        self.learner, self.X, self.weight_scale = seeded(learner, 0), X, weight_scale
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
            model.fit(self.X, targets, **{self.weight_argument: weights})
            self.decisions.append(_decide(model, self.X))
        self.models.append(model)
        return self.decisions[-1]
