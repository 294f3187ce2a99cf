"""Any learner, as itself, and models that exist already."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import csr_array
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from fairens import FairnessWarning, ParityClassifier, ParityNeighborsClassifier, ScoreClassifier
from fairens.methods.parity.boosted_trees import BoostedTreesClassifier
from fairens.predictors.export import export
from support import biased, gap, loans

(X, Y, GROUP), (NEW, _, NEW_GROUP) = biased(4000), biased(10_000, 1)


class Counting(LogisticRegression):
    fits = 0

    def fit(self, X, y, sample_weight=None):
        Counting.fits += 1
        return super().fit(X, y, sample_weight)


def test_a_frozen_model_is_corrected_and_not_trained_again():
    words = np.array(["yes", "no"])  # the positive label sorts last, and is the model's class 1
    existing = Counting().fit(NEW, words[1 - biased(10_000, 1)[1]])
    Counting.fits = 0
    model = ParityClassifier(FrozenEstimator(existing)).fit(X, words[1 - Y], GROUP)
    assert Counting.fits == 0
    assert model.uncorrected_margin(NEW) == pytest.approx(2 * existing.predict_proba(NEW)[:, 1] - 1)
    assert abs(gap(model.predict(NEW) == "yes", NEW_GROUP)) < 0.04
    with pytest.raises(ValueError, match="frozen model's labels are 'no', 'yes', but y has '0'"):
        model.fit(X, Y, GROUP)


def test_a_frozen_group_model_is_matched_by_its_names():
    names = np.array(["women", "men"])
    groups = FrozenEstimator(LogisticRegression().fit(NEW, names[NEW_GROUP]))
    model = ParityClassifier(LogisticRegression(), group_estimator=groups).fit(X, Y, names[GROUP])
    assert abs(gap(model.predict(NEW), NEW_GROUP)) < 0.04
    with pytest.raises(ValueError, match="knows nothing of"):
        model.fit(X, Y, GROUP)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_pipeline_gets_the_table_with_its_text_and_names(frozen):
    table = loans(3000)
    X, y, group = table[["savings", "trade"]], table["decision"], table["sex"]
    encode = make_column_transformer((OneHotEncoder(), ["trade"]), remainder="passthrough")
    learner = make_pipeline(encode, LogisticRegression())
    learner = FrozenEstimator(learner.fit(X, y)) if frozen else learner
    model = ParityClassifier(learner, pos_label="approved").fit(X, y, group)
    assert abs(gap(model.predict(X) == "approved", group == "male")) < 0.02


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("form", [list, pd.Series])
def test_a_pipeline_gets_raw_documents(form, frozen):
    def documents(X):
        return form([f"a{int(a * 2 + 20)} b{int(b * 2 + 20)} c{int(c * 2 + 20)}" for a, b, c in X])

    learner = make_pipeline(CountVectorizer(), LogisticRegression())
    learner = FrozenEstimator(learner.fit(documents(X), Y)) if frozen else learner
    model = ParityClassifier(learner).fit(documents(X), Y, GROUP, sample_weight=np.ones(4000))
    assert abs(gap(model.predict(documents(NEW)), NEW_GROUP)) < 0.04


@pytest.mark.parametrize("sparse_input", [False, True])
def test_a_frozen_model_may_read_sparse_rows_with_blanks(sparse_input):
    rows = pd.DataFrame(X, columns=["a", "b", "c"]).assign(branch=np.arange(4000) % 40)
    rows.loc[::9, "b"] = np.nan
    if sparse_input:
        rows, learner = csr_array(rows), make_pipeline(SimpleImputer(), LogisticRegression())
    else:
        encode = make_column_transformer((OneHotEncoder(), ["branch"]), remainder="passthrough")
        learner = make_pipeline(encode, XGBClassifier(n_estimators=5, n_jobs=1))
    model = ParityClassifier(FrozenEstimator(learner.fit(rows, Y))).fit(rows, Y, GROUP)
    assert abs(gap(model.predict(rows), GROUP)) < 0.03 < 0.2 < gap(learner.predict(rows), GROUP)


def test_the_learner_sees_the_users_labels_and_folds():
    learner, folds = LogisticRegression(class_weight={0: 5, 1: 1}), KFold(4)
    model = ParityClassifier(learner, max_gap=1, pos_label=0, cv=folds).fit(X, Y, GROUP)
    expected = cross_val_predict(learner, X, Y, cv=folds)
    assert model.tradeoff_curve([1])["accuracy"].item() == pytest.approx((expected == Y).mean())
    assert (model.predict(X) == learner.fit(X, Y).predict(X)).mean() > 0.99


def test_settings_for_the_label_do_not_reach_the_group_model():
    # The last column says most about the group, and the constraint runs against it for one coding.
    for sign in (1, -1):
        learner = HistGradientBoostingClassifier(max_iter=20, monotonic_cst=[1, 1, sign])
        model = ParityClassifier(make_pipeline(learner)).fit(X, Y, GROUP)
        assert model.tradeoff_curve([0])["accuracy"].item() > 0.76
        assert model.bound_met_


def test_a_splitter_is_given_the_ids_and_must_test_every_row():
    ids = np.arange(4000) // 4
    assert ParityClassifier(Counting(), cv=GroupKFold(2)).fit(X, Y, GROUP, ids=ids).bound_met_
    with pytest.raises(ValueError, match="every row exactly once"):
        ParityClassifier(Counting(), cv=ShuffleSplit(3)).fit(X, Y, GROUP)
    with pytest.raises(ValueError, match="only one fold"):
        ParityClassifier(Counting()).fit(X, Y, GROUP, ids=np.zeros(4000))


def test_weights_and_ids_are_routed_and_a_learner_without_weights_is_said():
    with sklearn.config_context(enable_metadata_routing=True):
        model = ParityClassifier(make_pipeline(Counting()), max_gap=1)
        pipeline = make_pipeline(model.set_fit_request(sample_weight=True))
        pipeline.fit(X, Y, sensitive_features=GROUP, sample_weight=1 + 9 * Y, ids=np.arange(4000))
    assert pipeline.predict(X).mean() > Y.mean() + 0.15
    with pytest.warns(FairnessWarning, match="KNeighborsClassifier takes no sample_weight"):
        ParityClassifier(KNeighborsClassifier()).fit(X, Y, GROUP, sample_weight=1 + Y)
    with pytest.raises(ValueError, match="none negative"):
        model.fit(X, Y, GROUP, sample_weight=Y - 0.5)


def scored(X, group):
    return pd.DataFrame({"group": group, "points": (600 + 50 * (X[:, 0] + X[:, 1])).round()})


@pytest.mark.parametrize("cutoff", [300, 650, 900])
def test_a_score_alone_is_its_cutoff_inclusive(cutoff):
    alone = ScoreClassifier(cutoff, "points")
    points = pd.DataFrame({"group": 0, "points": [-1e6, cutoff - 1e-4, cutoff, 1e6]})
    assert alone.fit(scored(X, GROUP), Y).predict(points).tolist() == [0, 0, 1, 1]
    loose = ParityClassifier(alone, max_gap=1).fit(scored(X, GROUP), Y, GROUP)
    assert loose.predict(points).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("criterion", ["sd", "eo", "equalized_odds"])
def test_with_the_group_a_score_gets_a_cutoff_for_each(criterion):
    model = ParityClassifier(ScoreClassifier(650, 1), criterion, 0.02)
    model.fit(scored(X, GROUP), Y, np.array(["low", "high"])[GROUP])
    new = scored(NEW, NEW_GROUP)
    cutoffs = np.where(NEW_GROUP, model.cutoffs_["high"], model.cutoffs_["low"])
    assert (model.predict(new) == (new["points"] >= cutoffs)).all()
    assert model.cutoffs_["low"] < model.cutoffs_["high"]
    assert ParityClassifier(ScoreClassifier(0)).fit(X, Y, GROUP).cutoffs_ is None


@pytest.mark.parametrize("kept", [False, True], ids=["blind", "group kept"])
@pytest.mark.parametrize(
    "model",
    [
        ParityClassifier(),
        ParityClassifier(LogisticRegression(), "equalized_odds", min_ratio=0.6),
        ParityClassifier(ScoreClassifier(0.7), max_gap=0.1, selection_rate=0.2),
        ParityNeighborsClassifier(20, "eo"),
        ScoreClassifier(0.7),
        BoostedTreesClassifier(),
    ],
    ids=repr,
)
def test_the_saved_form_decides_alike(model, kept):
    three, weights = GROUP + (X[:, 2] > 2.5), np.arange(4000) % 3
    features = np.column_stack([X, three]) if kept else X
    groups = {"sensitive_features": three} if model.needs_groups else {}
    model.fit(features, Y, sample_weight=weights, **groups)
    assert ((export(model, features).margin(features) > 0) == model.predict(features)).all()


def test_the_default_learner_gives_the_same_scores_on_any_number_of_threads():
    margins = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            margins.append(ParityClassifier().fit(X[:1500], Y[:1500], GROUP[:1500]).margin(NEW))
    assert margins[0] == pytest.approx(margins[1], abs=1e-9)


def test_the_estimator_imports_no_numba():
    code = "import sys; from fairens import ParityClassifier; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("make", [ParityClassifier, ParityNeighborsClassifier])
def test_the_saved_form_tells_a_moved_threshold_from_the_correction(make):
    saved = make(false_negative_cost=3).fit(X[:800], Y[:800], GROUP[:800]).to_predictor()
    assert saved.plain_offset == 2 * 0.25 - 1


def test_a_learner_for_two_classes_is_not_asked_for_three_groups():
    three = GROUP + (X[:, 2] > 2.5)
    model = ParityClassifier(BoostedTreesClassifier(), max_gap=0.1).fit(X, Y, three)
    assert model.gap_ < 0.12 < model.at(1).gap_
