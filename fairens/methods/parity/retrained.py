"""A plain copy of the user's learner, retrained to keep the bounds."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, get_tags

from fairens.fairness.copies import Units
from fairens.fairness.folds import deal
from fairens.fairness.goal import MIN_ORDER
from fairens.fairness.groups import Floats
from fairens.methods.base import Learner, warn
from fairens.methods.baselines import gradient_boosting
from fairens.methods.parity.boosted_trees import fold_count
from fairens.methods.parity.bounded import BoundedClassifier, Criterion
from fairens.methods.parity.classifier import ParityClassifier
from fairens.methods.parity.cross_fitting import CrossFitted, Splitter
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.learners import weight_argument
from fairens.methods.parity.policy import Solution, correct, plain_rule
from fairens.methods.parity.retraining import Retraining
from fairens.methods.parity.shortfall import explain
from fairens.parameters import Confidence, Cost, Cutoff, Fraction, Ratio, Share
from fairens.predictors.corrected import Correction, OddsCorrection
from fairens.predictors.thresholds import odds_margin

PARTS = 4  # one is set aside, to set the cut-off and to judge the copy
OUT_OF_REACH = "take a model that this learner, with its settings, cannot be"


class RetrainedClassifier(BoundedClassifier):
    """One ordinary model of your own kind, with one cut-off, that keeps the groups' rates together.

    It fits a copy of `estimator` to soft labels that carry `ParityClassifier`'s correction. The
    copy keeps the learner's settings, such as monotone constraints, and holds no model of the
    group. A quarter of the rows train nothing: they set the cut-off, and give every figure below.

    Parameters
    ----------
    estimator : classifier, optional
        Any that has `predict_proba` and takes `sample_weight`. By default, scikit-learn's
        histogram gradient boosting.
    criterion : {"sd", "eo", "fpr", "equalized_odds"} or a list of them, default="sd"
        The rates to hold together: selection, true-positive, false-positive, or the last two.
    max_gap : float, optional
        The gap allowed between any two groups' rates. It is 0 unless only `min_ratio` is given.
    min_ratio : float, optional
        The lowest impact ratio allowed.
    selection_rate : float, optional
        The share of rows that get `pos_label`. By default, the share that the plain model gives it.
    cutoff : float or "tuned", optional
        The plain model's, as for `ParityClassifier`; one half by default.
    false_negative_cost : float, default=1
        The cost of a false negative, against a false positive's 1. It sets that probability.
    pos_label : label, optional
        The positive one of the two labels. By default, the greater.
    favourable : label, optional
        The label that people want. By default, `pos_label`.
    separately : bool, default=False
        Bound each column of `sensitive_features` by itself, instead of their crossing.
    confidence : float, optional
        Tighten the bounds until the true rates keep them with this probability.
    min_order : float, default=0.75
        The lowest `order_` allowed. It comes before the bounds; 0 lifts it.
    group_estimator : classifier, optional
        Gives the group's probabilities, in training only. By default, small boosted trees.
    cv : int or splitter, optional
        The folds that give the soft labels. By default three, or two from 20,000 rows.
    random_state : int or None, default=0
        Seeds the parts, the folds, and any learner whose own seed is open.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy. It needs nothing from fairens.
    cutoff_ : float
        A row gets `pos_label` where the copy's probability of it is above this.
    strength_ : float
        How far its labels were moved: 0 for the true labels, and 1 for the correction's own move.
    gap_, impact_ratio_, order_ : float
        As for `ParityClassifier`.
    gap_interval_ : (float, float)
        A 95% interval for the true gap between the two groups that set `gap_`.
    verdict_ : {"within", "undecided", "exceeds"}
        How the intervals of the gaps stand to the bounds.
    bound_met_ : bool
        False where the verdict is "exceeds", or where the bound is out of the learner's reach or
        the correction's. The copy is then the nearest that was found.
    shortfall_ : str
        Why it is not met. Empty where the goal was reached.
    classes_ : ndarray

    Examples
    --------
    >>> import fairens
    >>> from sklearn.linear_model import LogisticRegression
    >>> data = fairens.load_dataset("crime")
    >>> model = fairens.RetrainedClassifier(LogisticRegression(), max_gap=0.3)
    >>> model.fit(data.features, data.labels, sensitive_features=data.groups).estimator_
    LogisticRegression(random_state=0)
    """

    feature_encoding = "learner"
    base_learner = "gradient_boosting"
    _takes_any_columns = True

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        max_gap: Share | None = None,
        *,
        min_ratio: Ratio | None = None,
        selection_rate: Fraction | None = None,
        cutoff: Cutoff | Literal["tuned"] | None = None,
        false_negative_cost: Cost = 1.0,
        pos_label: Any = None,
        favourable: Any = None,
        separately: bool = False,
        confidence: Confidence | None = None,
        min_order: Share = MIN_ORDER,
        group_estimator: Learner | None = None,
        cv: Splitter | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.max_gap = max_gap
        self.min_ratio = min_ratio
        self.selection_rate = selection_rate
        self.cutoff = cutoff
        self.false_negative_cost = false_negative_cost
        self.pos_label = pos_label
        self.favourable = favourable
        self.separately = separately
        self.confidence = confidence
        self.min_order = min_order
        self.group_estimator = group_estimator
        self.cv = cv
        self.random_state = random_state

    def to_predictor(self) -> Correction:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        label = CrossFitted([self.estimator_], self._class_order).to_predictor(self.n_features_in_)
        return OddsCorrection.at_threshold(label, self.cutoff_)

    @property
    def plain_learner(self) -> Any:
        """The learner whose copy makes every decision."""
        return gradient_boosting() if self.estimator is None else self.estimator

    def _fit_to(self, X: Any, targets: Targets, units: Units, search: Any) -> None:
        learner = self.plain_learner
        if isinstance(learner, FrozenEstimator) or not weight_argument(learner):
            raise ValueError(
                f"{type(learner).__name__} cannot be retrained: its fit must take "
                "sample_weight. ParityClassifier corrects a model as it is"
            )
        retraining = self._retraining(X, targets, units)
        copy, correction = retraining.best_copy(), retraining.correction
        self.estimator_, self.cutoff_, self.strength_ = copy.model, copy.cutoff, copy.strength
        short = retraining.falls_short(copy) and not copy.evidence.reached
        stopped_by = OUT_OF_REACH if short else correction.stopped_by
        self._solution = Solution(correction.rule, copy.evidence, 0.0, stopped_by=stopped_by)
        self.gap_, self.bound_met_ = copy.evidence.gap, self._solution.met
        self.shortfall_ = explain(None, self._solution)
        self._warn_if_constant(copy.evidence.decisions == 1)
        if self.shortfall_:
            warn(self.shortfall_.removesuffix("."))

    def _retraining(self, X: Any, targets: Targets, units: Units) -> Retraining:
        strata = 2 * targets.groups.codes + targets.labels
        part = deal(strata, units.together, PARTS, np.random.default_rng(self.random_state))
        rows, aside = np.flatnonzero(part), np.flatnonzero(part == 0)
        X_taught, X_unseen = _safe_indexing(X, rows), _safe_indexing(X, aside)
        own = {"estimator": self.plain_learner, "cv": self.cv or fold_count(len(part))}
        teacher = _Teacher(**self.get_params(deep=False) | own)
        teacher.classes_, teacher.positive_index_ = self.classes_, self.positive_index_
        teacher._fit_to(X_taught, targets[rows], units.of(rows), None)
        unseen = HeldOut(targets[aside], teacher._scores(X_unseen, ()))
        return Retraining(
            self.plain_learner,
            self.random_state,
            self._class_order,
            teacher._solution,
            X_taught,
            teacher.held_out_,
            X_unseen,
            unseen,
        )

    def _margin(self, X: Any) -> Floats:
        probabilities = self.estimator_.predict_proba(X)[:, self.positive_index_].astype(float)
        return odds_margin(2 * (probabilities - self.cutoff_), 2.0, probabilities, None)

    def __sklearn_tags__(self) -> Any:
        tags, inputs = super().__sklearn_tags__(), get_tags(self.plain_learner).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = inputs.allow_nan, inputs.sparse
        return tags


class _Teacher(ParityClassifier):
    """The correction at the plain model's volume. It is never deployed, so it warns of nothing."""

    @property
    def _label_learner(self) -> Any:
        """Frozen, so that the groups get small trees, which are far quicker than most learners."""
        return FrozenEstimator(getattr(self.label_model_, "models", [None])[0])

    def _solve(self) -> None:
        data, goal = replace(self.held_out_, folds=None), self._goal
        volume = float(data.targets.shares @ plain_rule(data, goal).decide(data.scores))
        one_row = 1 / len(data.targets.labels)
        volume = goal.selection_rate or float(np.clip(volume, one_row, 1 - one_row))
        self._solution = correct(data, replace(goal, selection_rate=volume))

    def _warn_of_shortfall(self) -> None:
        pass
