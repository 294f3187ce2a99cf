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
from fairens.methods.base import FairClassifier, Learner
from fairens.methods.baselines import or_logistic, seeded
from fairens.methods.boosting.situation_test import SituationTest
from fairens.methods.boosting.updates import UPDATES, Problem
from fairens.neighbors.search import NeighborSearch
from fairens.parameters import Count, Share
from fairens.predictors.base import Predictor
from fairens.predictors.ensembles import Vote, weighted_vote
from fairens.predictors.export import to_predictor


class SituationBoostClassifier(FairClassifier):
    """Boosting that attends to the rows whose neighbourhoods are treated unequally.

    Parameters
    ----------
    estimator : classifier, optional
        Any classifier or Pipeline that takes sample weights. It is fitted on your own labels.
        Logistic regression if None.
    n_estimators : int, default=50
        The most rounds to run, the paper's m.
    n_neighbors : int, default=11
        How many rows form a neighbourhood in the situation test, the paper's k.
    threshold : float, default=0.1
        The gap within a neighbourhood above which its row is flagged, the paper's r.
    update : {"steered", "published", "literal", "misclassified"}, default="steered"
        How rows are weighed anew after each round. "steered" is ours, and closes the gap. The
        others are readings of the paper's Algorithm 1.
    weight_scale : {"mean", "sum"}, default="mean"
        Whether the rows' weights have a mean of 1 or, as in Algorithm 1, a sum of 1.
    pos_label : label, optional
        The positive label; the greater of the two if None.

    Attributes
    ----------
    estimators_ : list of classifiers
        The model of every round that ran.
    alphas_ : ndarray of shape (n_rounds,)
        Each round's weight in the vote.
    epsilons_ : ndarray of shape (n_rounds,)
        How unfair each round's model was found to be.
    voters_ : ndarray of shape (n_rounds, 2)
        The range of rounds that decides after each round.

    References
    ----------
    Bhaskaruni, Hu and Lan, "Improving Prediction Fairness via Model Ensemble".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> model = SituationBoostClassifier().fit(X, y, sensitive_features=list("abcabc"))
    >>> model.predict([[1], [8]]).tolist()
    ['no', 'yes']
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
        """The model that a fit with fewer rounds would have given, without training again.

        Parameters
        ----------
        n_estimators : int
            From 1 to the number that this model was fitted with.

        Returns
        -------
        SituationBoostClassifier
            A fitted copy.

        Examples
        --------
        >>> model = SituationBoostClassifier().fit([[0], [1], [8], [9]], [0, 0, 1, 1], list("abab"))
        >>> model.at(1).n_estimators
        1
        """
        check_is_fitted(self)
        if not 1 <= n_estimators <= self.n_estimators:
            raise ValueError(f"n_estimators must be from 1 to the {self.n_estimators} fitted")
        shorter = copy(self).set_params(n_estimators=n_estimators)
        for name in ("estimators_", "alphas_", "epsilons_", "voters_"):
            setattr(shorter, name, getattr(self, name)[:n_estimators])
        return shorter

    def staged_predict(self, X: ArrayLike) -> Iterator[NDArray[Any]]:
        """The predictions after each round that ran.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to predict.

        Yields
        ------
        ndarray of shape (n_samples,)
            One round's predicted labels.

        Examples
        --------
        >>> model = SituationBoostClassifier().fit([[0], [1], [8], [9]], [0, 0, 1, 1], list("abab"))
        >>> [stage.tolist() for stage in model.staged_predict([[0], [9]])]
        [[0, 1]]
        """
        check_is_fitted(self)
        for rounds in range(1, len(self.estimators_) + 1):
            yield self.at(rounds).predict(X)

    def to_predictor(self) -> Predictor:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        voters = slice(*self.voters_[-1])
        weights = self.alphas_[voters] * (1 if self.positive_index_ else -1)
        return Vote(tuple(map(to_predictor, self.estimators_[voters])), weights)

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        labels = self._name(np.array([False, True]))
        trainer = Trainer(or_logistic(self.estimator), self._named(X), labels, self.weight_scale)
        sides = groups.pooled(y)
        neighbors = (search or NeighborSearch(X)).among_cases(min(self.n_neighbors, len(X) - 1))
        problem = Problem(trainer.train, y, sides, SituationTest(neighbors, sides), self.threshold)
        rounds = list(islice(UPDATES[self.update](problem), self.n_estimators))

        self.estimators_ = trainer.models[: len(rounds)]
        self.alphas_ = np.array([step.alpha for step in rounds])
        self.epsilons_ = np.array([step.epsilon for step in rounds])
        self.voters_ = np.zeros((len(rounds), 2), int)
        for place, step in enumerate(rounds):
            if step.best:
                self.voters_[place:] = place if step.alone else 0, place + 1
        voters = slice(*self.voters_[-1])
        self._warn_if_constant(weighted_vote(self.alphas_[voters], trainer.decisions[voters]) > 0)

    def _margin(self, X: Floats) -> Floats:
        voters, rows = slice(*self.voters_[-1]), self._named(X)
        positive = self.classes_[self.positive_index_]
        decisions = (says(model, rows, positive) for model in self.estimators_[voters])
        return weighted_vote(self.alphas_[voters], decisions)  # Equation 8

    def _check_features(self, X: Any, reset: bool) -> Any:
        try:
            return super()._check_features(X, reset)
        except ValueError as error:
            if "could not convert string" not in str(error):
                raise
            raise ValueError(
                "X holds text, but boosting needs numbers whatever its base learner can read: its "
                "situation test measures distances between rows. Put the steps that turn text into "
                "dense numbers before it in a Pipeline, or use ParityClassifier"
            ) from error

    def _named(self, X: Floats) -> Any:
        """A Pipeline may pick its columns by name."""
        named = isinstance(self.estimator, Pipeline) and hasattr(self, "feature_names_in_")
        return pd.DataFrame(X, columns=self.feature_names_in_) if named else X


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
