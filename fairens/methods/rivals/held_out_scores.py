"""Scores for a rival to choose its rule on, held out as `ParityClassifier`'s are."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils import get_tags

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


def for_probabilities(learner: Any, classes: int) -> Any:
    """The learner, wrapped where it cannot give the probabilities of this many classes."""
    learner = or_logistic(learner)
    binary = not getattr(get_tags(learner).classifier_tags, "multi_class", True)
    if not hasattr(learner, "predict_proba"):
        learner = CalibratedClassifierCV(learner)
    return OneVsRestClassifier(learner) if binary and classes > 2 else learner


def cross_fit(
    learner: Any, X: Any, target: Any, folds: Indices, seed: int | None
) -> tuple[CrossFitted, Floats]:
    """The folds' models, and [class, row] probabilities by the one that did not see the row."""
    classes, codes = np.unique(target, return_inverse=True)
    train = trainer(for_probabilities(learner, len(classes)), X, codes, None, seed)
    models = CrossFitted.fit(train, codes, np.arange(len(classes)), folds)
    return models, models.by_folds(X).unseen
