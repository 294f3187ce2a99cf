"""A retrained model is a plain copy of the learner, and what it reports holds on fresh rows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairens
from fairens import FairnessWarning, RetrainedClassifier
from support import applicants, covers, gap

LEARNERS = {
    "logistic": LogisticRegression(),
    "boosted": LGBMClassifier(n_estimators=30, num_leaves=8, verbose=-1, n_jobs=1),
    "forest": RandomForestClassifier(10),  # which memorises its rows
}
NEW, NEW_Y, NEW_GROUP = applicants(30_000, 99)


def test_the_gap_closes_at_the_plain_volume_and_the_interval_covers_it():
    covered, gaps, volumes = [], [], []
    designs = [*product(LEARNERS.values(), ["smooth", "banded, with noise"])] * 4
    for seed, (learner, form) in enumerate(designs):
        model = RetrainedClassifier(learner, max_gap=0.05).fit(*applicants(4_000, seed, form))
        X, _, group = applicants(30_000, 100 + seed, form)
        covered.append(covers(model, X, group))
        gaps.append(gap(decided := model.predict(X), group))
        volumes.append(decided.mean())
    assert np.mean(covered) >= 0.85
    assert np.median(gaps) == pytest.approx(0.05, abs=0.015)  # a plain model's is about .3
    assert np.mean(volumes) == pytest.approx(0.5, abs=0.02)


def test_the_copy_and_its_cut_off_are_the_whole_model():
    X, y, group = applicants(4_000, 0)
    words = np.where(y, "repaid", "defaulted")
    options = {"pos_label": "defaulted", "favourable": "repaid", "selection_rate": 0.3}
    model = RetrainedClassifier(LogisticRegression(alpha=2), min_ratio=0.9, **options)
    copy = model.fit(X, words, group).estimator_
    assert (type(copy), copy.alpha) == (LogisticRegression, 2)
    defaults = copy.predict_proba(NEW)[:, 0] > model.cutoff_
    assert (defaults == (model.predict(NEW) == "defaulted")).all()
    assert defaults.mean() == pytest.approx(0.3, abs=0.03)
    assert fairens.metrics.impact_ratio(
        NEW_Y, ~defaults, sensitive_features=NEW_GROUP
    ) == pytest.approx(0.91, abs=0.04)


def test_a_bound_that_holds_already_leaves_the_true_labels():
    assert (
        RetrainedClassifier(LogisticRegression(), max_gap=0.9).fit(*applicants(999, 0)).strength_
        == 0
    )


def test_true_positive_rates_are_held_together_too():
    model = RetrainedClassifier(LogisticRegression(), "eo", 0.02).fit(*applicants(8_000, 0))
    assert gap(model.predict(NEW)[NEW_Y], NEW_GROUP[NEW_Y]) < 0.05


def test_weights_decide_whose_gap_is_closed():
    X, y, group = applicants(8_000, 0)
    weights = np.where((X[:, 1] > 0) == group, 4.0, 1.0)
    model = RetrainedClassifier(LogisticRegression()).fit(X, y, group, weights)
    weights = np.where((NEW[:, 1] > 0) == NEW_GROUP, 4.0, 1.0)
    rates = np.bincount(NEW_GROUP, weights * model.predict(NEW)) / np.bincount(NEW_GROUP, weights)
    assert np.ptp(rates) < 0.04 < gap(model.predict(NEW), NEW_GROUP)


def test_constraints_that_put_the_bound_out_of_reach_are_kept_and_named():
    X, y, group = applicants(6_000, 0)
    rising = LGBMClassifier(
        n_estimators=30, monotone_constraints=[1, -1, 1, 0], verbose=-1, n_jobs=1
    )
    with pytest.warns(FairnessWarning, match="this learner, with its settings"):
        model = RetrainedClassifier(rising, min_order=0.9).fit(X, y, group)
    assert not model.bound_met_
    assert gap(model.predict(NEW), NEW_GROUP) < 0.2  # a plain model's is about .3
    assert (model.margin(NEW + np.array([0, 0, 1, 0])) >= model.margin(NEW)).all()


def test_a_pipeline_reads_its_own_columns_and_groups_may_be_probabilities():
    X, y, group = applicants(8_000, 0)
    table, new = (pd.DataFrame(x).add_prefix("x").astype({"x3": bool}) for x in (X, NEW))
    encode = make_column_transformer((OneHotEncoder(), ["x3"]), remainder="passthrough")
    chances = expit(np.random.default_rng(0).normal(4 * group - 2, 2))  # calibrated
    model = RetrainedClassifier(make_pipeline(encode, LogisticRegression()))
    model.fit(table, y, group_probability=pd.DataFrame({"b": chances}))
    assert gap(model.predict(new), NEW_GROUP) < 0.15


def test_a_learner_without_weights_is_refused():
    with pytest.raises(ValueError, match="KNeighborsClassifier cannot be retrained"):
        RetrainedClassifier(KNeighborsClassifier()).fit(*applicants(300, 0))


def test_census_by_sex_with_monotone_constraints():
    data = fairens.load_dataset("census")
    X, new, y, new_y, sex, new_sex = train_test_split(
        data.features, data.labels, data.all_groups.codes, random_state=0
    )
    signs = [int(name in ("capital-gain", "education-num")) for name in X]
    learner = LGBMClassifier(monotone_constraints=signs, verbose=-1, n_jobs=1)
    decided = (model := RetrainedClassifier(learner).fit(X, y, sex)).predict(new)
    assert gap(decided, new_sex) <= 0.025
    assert (decided == new_y).mean() >= 0.835
    assert (
        model.predict(new.assign(**{"capital-gain": new["capital-gain"] + 999})) >= decided
    ).all()
