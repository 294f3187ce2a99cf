"""The correction around any probabilistic classifier."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from fairens.fairness.copies import Units
from fairens.fairness.goal import MIN_ORDER
from fairens.fairness.groups import Floats
from fairens.methods.base import Learner
from fairens.methods.parity import learners
from fairens.methods.parity.base import BaseParity
from fairens.methods.parity.boosted_trees import fold_count
from fairens.methods.parity.bounded import Criterion
from fairens.methods.parity.cross_fitting import FOLDS, Splitter
from fairens.methods.parity.cutoffs import most_accurate_cutoff
from fairens.methods.parity.held_out import ByFolds, HeldOut, Targets
from fairens.methods.parity.lookup import GroupLookup
from fairens.methods.parity.rule import Cells, Scores
from fairens.methods.parity.score import AT_CUTOFF, ExistingScore, ScoreClassifier
from fairens.methods.parity.score_models import Training
from fairens.parameters import Confidence, Cost, Cutoff, Fraction, Ratio, Share
from fairens.predictors.corrected import Correction
from fairens.spelling import option

OTHER = "(other)"  # the groups that enter no bound: small, unknown or blank


class ParityClassifier(BaseParity):
    """Any probabilistic classifier, corrected by the least that keeps the groups' rates together.

    Predictions need no group and involve no chance. Where the features include the group, the
    correction is a cut-off for each group.

    Parameters
    ----------
    estimator : classifier, optional
        Gives the label's probabilities; boosted trees by default. A `FrozenEstimator` or a
        `ScoreClassifier` is a model that exists already, and is not trained again.
    criterion : {"sd", "eo", "fpr", "equalized_odds"} or a list of them, default="sd"
        The rates to hold together: selection, true-positive, false-positive, or the last two.
    max_gap : float, optional
        The gap allowed between any two groups' rates. It is 0 unless only `min_ratio` is given.
    random_state : int or None, default=0
        Seeds the folds, and any learner whose own seed is open.
    selection_rate : float, optional
        The share of rows to select. By default, the share that costs least.
    pos_label : label, optional
        The positive one of two labels. By default, the greater.
    min_ratio : float, optional
        The lowest impact ratio allowed: one group's rate of the favourable label over another's.
    separately : bool, default=False
        Bound each column of `sensitive_features` by itself, instead of their crossing.
    confidence : float, optional
        Tighten the bounds until the true rates keep them with this probability.
    false_negative_cost : float, default=1
        The cost of a false negative, against a false positive's 1.
    favourable : label, optional
        The label that people want. By default, `pos_label`.
    min_order : float, default=0.75
        The lowest `order_` allowed. It comes before the bounds; 0 lifts it.
    cutoff : float or "tuned", optional
        The probability of `pos_label` from which the uncorrected model says yes. By default it is
        the threshold of a wrapper such as `FixedThresholdClassifier`, or else one half. "tuned"
        takes the most accurate one on held-out rows, if it beats one half by more than chance.
    group_estimator : classifier, optional
        Gives the group's probabilities. By default it is `estimator` without its settings for
        the label, or small boosted trees where no `estimator` is to be trained.
    cv : int or splitter, optional
        The folds. A splitter must test every row exactly once. By default there are three, or two
        for the default learner on 20,000 rows or more.

    Attributes
    ----------
    gap_ : float
        The widest gap that remains: on training rows that the scores never saw, unless the
        fitted model's own decisions contradict that.
    gap_interval_ : (float, float)
        A 95% interval for the true gap between those two groups.
    impact_ratio_ : float
        The lowest impact ratio on the same rows.
    order_ : float
        Take one approved and one declined row of a group. This is how often the approved one has
        the higher uncorrected probability, in the group where that is least so.
    verdict_ : {"within", "undecided", "exceeds"}
        How the intervals of those gaps stand to the bounds.
    bound_met_ : bool
        False where the verdict is "exceeds", or where the floors, the rule against levelling down
        or `min_order` stopped the correction. `gap_` can be over a bound that is met, by chance.
    shortfall_ : str
        Why it is not met, and what would. Empty where the goal was reached.
    cutoffs_ : dict or None
        With the group among the features, the lowest score or probability that is a yes in each.
        "(other)" stands for the groups that enter no bound.
    cutoff_ : float or None
        The same for everyone, where no correction was needed or possible.
    classes_ : ndarray

    References
    ----------
    Menon and Williamson, "The Cost of Fairness in Binary Classification".

    Xian and Zhao, "A Unified Post-Processing Framework for Group Fairness".

    Examples
    --------
    >>> import fairens
    >>> from sklearn.linear_model import LogisticRegression
    >>> data = fairens.load_dataset("crime")
    >>> model = fairens.ParityClassifier(LogisticRegression(), max_gap=0.1)
    >>> model = model.fit(data.features, data.labels, sensitive_features=data.groups)
    >>> round(model.gap_, 2), model.bound_met_
    (0.1, True)
    """

    feature_encoding = "learner"
    base_learner = "boosted_trees"
    _takes_any_columns = True

    def __init__(
        self,
        estimator: Learner | None = None,
        criterion: Criterion = "sd",
        max_gap: Share | None = None,
        random_state: int | None = 0,
        selection_rate: Fraction | None = None,
        pos_label: Any = None,
        *,
        min_ratio: Ratio | None = None,
        separately: bool = False,
        confidence: Confidence | None = None,
        false_negative_cost: Cost = 1.0,
        favourable: Any = None,
        min_order: Share = MIN_ORDER,
        cutoff: Cutoff | Literal["tuned"] | None = None,
        group_estimator: Learner | None = None,
        cv: Splitter | None = None,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.max_gap = max_gap
        self.random_state = random_state
        self.selection_rate = selection_rate
        self.pos_label = pos_label
        self.min_ratio = min_ratio
        self.separately = separately
        self.confidence = confidence
        self.false_negative_cost = false_negative_cost
        self.favourable = favourable
        self.min_order = min_order
        self.cutoff = cutoff
        self.group_estimator = group_estimator
        self.cv = cv

    def to_predictor(self) -> Correction:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        width = self.n_features_in_
        rule, label = self._solution.rule, self.label_model_.to_predictor(width)
        memberships = {key[0]: self.group_models_[key[0]].to_predictor(width) for key in rule.terms}
        saved = rule.to_predictor(label, memberships)
        return replace(saved, plain_offset=self._solution.plain_offset)

    def _hold_out(
        self, X: Any, targets: Targets, cells: Sequence[Cells], units: Units, search: Any
    ) -> HeldOut:
        for learner in (self.estimator, self.group_estimator):
            if learner is not None and not hasattr(learner, "predict_proba"):
                raise ValueError(
                    f"{type(learner).__name__} has no predict_proba; wrap it in "
                    "CalibratedClassifierCV"
                )
        # Filling a fixed number of places takes three folds: see `quota.carry_over`.
        own_trees = self.estimator is None and self.selection_rate is None
        cv = self.cv or (fold_count(len(targets.labels)) if own_trees else FOLDS)
        rows = Training(X, self._class_order, targets, units.together, cv, self.random_state)
        learner = self.estimator
        if isinstance(learner, ScoreClassifier) and self.cutoff is not None:
            learner = clone(learner).set_params(
                cutoff=None if self.cutoff == "tuned" else self.cutoff
            )
        self.label_model_ = rows.label_model(learner)
        self.group_models_ = rows.group_models(self.group_estimator, self._label_learner, cells)

        by_label = self.label_model_.by_folds(X)
        by_cells = {cells: model.by_folds(X) for cells, model in self.group_models_.items()}

        def scores(pick: Callable[[ByFolds[Floats]], Floats]) -> Scores:
            return Scores(pick(by_label), {cells: pick(own) for cells, own in by_cells.items()})

        turns = range(max(len(own.seen) for own in (by_label, *by_cells.values())))
        seen = [scores(lambda own: own.seen[turn % len(own.seen)]) for turn in turns]  # noqa: B023
        folds = ByFolds(scores(lambda own: own.unseen), seen, scores(lambda own: own.mean))
        # Rows that many others look like get the saved model's score, and so move together. One
        # row among so many barely shows in it.
        shared = scores(lambda own: np.where(units.common, own.mean, own.unseen))
        known = (k for k, model in self.group_models_.items() if isinstance(model, GroupLookup))
        return HeldOut(targets, shared, frozenset(known), self._threshold(shared, targets), folds)

    @property
    def _label_learner(self) -> Any:
        """What the group's learner is derived from, unless one is stated."""
        return self.estimator

    def _threshold(self, scores: Scores, targets: Targets) -> float:
        """The probability above which the uncorrected model says yes."""
        if self._score:
            return self._score.score.threshold_
        if self.cutoff is None:
            fitted = getattr(self.label_model_, "models", [None])  # a tuned one varies by fold
            return float(np.mean([learners.threshold_of(x, self._class_order) for x in fitted]))
        if len(self.classes_) > 2 or not (self.cutoff == "tuned" or 0 < self.cutoff < 1):
            raise ValueError(f"{option('cutoff')} takes a probability, and two labels")
        if self.cutoff == "tuned":
            return most_accurate_cutoff(scores.probabilities[1], targets)
        return self.cutoff - AT_CUTOFF

    def _scores(self, X: Any, cells: Iterable[Cells]) -> Scores:
        memberships = {key: self.group_models_[key].probabilities(X) for key in cells}
        return Scores(self.label_model_.probabilities(X), memberships)

    @property
    def cutoffs_(self) -> dict[str, float] | None:
        """Each group's cut-off, where the features state the group and there are two classes."""
        data = self.held_out_
        if len(self.classes_) > 2 or data.known != data.scores.memberships.keys():
            return None
        attributes = data.targets.groups.compared(separately=True)
        cells, rows = np.unique([a.codes for a in attributes], axis=1, return_index=True)
        names = (
            " & ".join((*a.names, OTHER)[code] for a, code in zip(attributes, cell, strict=True))
            for cell in cells.T
        )
        return dict(sorted(zip(names, self._cutoffs[rows].tolist(), strict=True)))

    @property
    def cutoff_(self) -> float | None:
        """The one cut-off for everyone, where nothing was corrected and there are two classes."""
        if len(self.classes_) > 2 or self._solution.rule.terms:
            return None
        return float(self._cutoffs[0])

    @property
    def _cutoffs(self) -> Floats:
        """For each training row, the probability or score at which its margin reaches zero."""
        cutoffs = self._solution.rule.thresholds(self.held_out_.scores)
        return self._score.score._scores_at(cutoffs) if self._score else cutoffs

    @property
    def _score(self) -> ExistingScore | None:
        return self.label_model_ if isinstance(self.label_model_, ExistingScore) else None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = None if self.estimator is None else get_tags(self.estimator).input_tags
        tags.input_tags.allow_nan = inputs is None or inputs.allow_nan
        tags.input_tags.sparse = inputs is not None and inputs.sparse
        return tags
