"""Scores for a rival to choose its rule on, held out as `ParityClassifier`'s are."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV

from fairens.fairness.folds import deal
from fairens.fairness.groups import Floats, Indices
from fairens.methods.baselines import or_logistic
from fairens.methods.parity.cross_fitting import FOLDS, CrossFitted
from fairens.methods.parity.learners import trainer


def folds_of(y: Any, groups: Any, ids: Any, seed: int | None) -> Indices:
    """Each row's fold. A person's rows share one."""
    strata = 2 * np.unique(groups, return_inverse=True)[1] + np.unique(y, return_inverse=True)[1]
    people = np.arange(len(strata)) if ids is None else np.asarray(ids)
    return deal(strata, people, FOLDS, np.random.default_rng(seed))


def cross_fit(
    learner: Any, X: Any, target: Any, folds: Indices, seed: int | None
) -> tuple[CrossFitted, Floats]:
    """The folds' models, and [class, row] probabilities by the one that did not see the row."""
    learner = or_logistic(learner)
    if not hasattr(learner, "predict_proba"):
        learner = CalibratedClassifierCV(learner)
    classes, codes = np.unique(target, return_inverse=True)
    train = trainer(learner, X, codes, None, seed)
    models = CrossFitted.fit(train, codes, np.arange(len(classes)), folds)
    return models, models.by_folds(X).unseen
