import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import fairens
from fairens import metrics
from fairens.experiment.method_spec import MethodSpec
from fairens.fairness.groups import Groups
from fairens.methods.rivals.linear_post import LinearPost, prices
from fairens.methods.rivals.peers import OxonFair, Reduction, Thresholds
from fairens.methods.rivals.reweighing import Reweighing, independence_weights
from fairens.plugins import METHODS
from support import biased, gap

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Stochastic Optimizer")


def test_reweighing_gives_the_weights_worked_by_hand():
    # Men: 4 of 5 positive. Women: 2 of 5. The last row's group is not counted.
    labels = np.array([1, 1, 1, 1, 0, 1, 1, 0, 0, 0, 1], dtype=bool)
    groups = Groups(np.array([0] * 5 + [1] * 5 + [-1]), ("men", "women"))
    expected = [0.75] * 4 + [2] + [1.5] * 2 + [2 / 3] * 3 + [1]
    assert independence_weights(labels, groups, np.ones(11)) == pytest.approx(expected)


def test_reweighing_counts_a_weight_as_that_many_rows():
    X, y, group = biased(300)
    times = np.random.default_rng(0).integers(1, 4, 300)
    weighted = Reweighing().fit(X, y, group, sample_weight=times)
    repeated = Reweighing().fit(*(np.repeat(each, times, axis=0) for each in (X, y, group)))
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X), abs=1e-5)


def test_each_rival_narrows_the_gap_and_is_marked_if_it_needs_the_group():
    pytest.importorskip("oxonfair")
    X, y, group = biased(2500)
    dataset = fairens.Dataset(pd.DataFrame(X), pd.Series(y == 1), pd.Series(group))
    rivals = ["reweighing", "exponentiated_gradient", "threshold_optimizer", "oxonfair"]
    rivals.append("linear_post")
    results = fairens.run({"dataset": dataset, "methods": ["logistic", *rivals]}, splits=1, jobs=1)
    summary = results.summary.set_index("method")
    gaps = summary["sd_mean"]
    assert gaps[rivals[1:]].max() < 0.07 < gaps["reweighing"] < gaps["logistic"]
    assert (summary.loc[rivals, "accuracy_mean"] > 0.7).all()
    assert summary.index[summary["uses_group"]].tolist() == ["threshold_optimizer"]


def test_the_reduction_is_fairlearns_own():
    reductions = pytest.importorskip("fairlearn.reductions")
    X, y, group = biased(400)
    moment = reductions.TruePositiveRateParity(difference_bound=0.03)
    theirs = reductions.ExponentiatedGradient(LogisticRegression(), moment)
    ours = Reduction(LogisticRegression(), "eo", 0.03, random_state=5).fit(X, y, group)
    theirs.fit(X, y, sensitive_features=group)
    assert (ours.predict(X) == theirs.predict(X, random_state=5)).all()


def test_oxonfairs_curve_from_one_fit_equals_separate_fits():
    pytest.importorskip("oxonfair")
    X, y, group = biased(1500)
    loose = OxonFair(max_gap=0.3).fit(X, y, group)
    tight, alone = loose.at(0.02), OxonFair(max_gap=0.02).fit(X, y, group)
    assert (tight.predict(X) == alone.predict(X)).all()
    assert abs(gap(tight.predict(X), group)) < 0.1 < gap(loose.predict(X), group)


@pytest.mark.parametrize("clue", [0, 1, 100])
def test_oxonfair_runs_however_well_the_features_show_the_group(clue):
    pytest.importorskip("oxonfair")
    X, y, group = biased(1500, share=0.85, shift=0.3)
    X[:, 2] = np.random.default_rng(1).normal(size=1500) + clue * group
    assert OxonFair(max_gap=0.2).fit(X, y, group).score(X, y) > 0.8


@pytest.mark.parametrize("name", ["random_forest", "mlp", "lightgbm", "xgboost"])
def test_each_learner_learns_and_repeats(name):
    for library in getattr(METHODS.entries[name].load(), "requires", ()):
        pytest.importorskip(library)
    X, y, _ = biased(400)
    setting = MethodSpec(name, {"max_iter": 40} if name == "mlp" else {"n_estimators": 10})
    first, second = (setting.build().fit(X[:300], y[:300]) for _ in range(2))
    assert first.score(X[300:], y[300:]) > 0.7
    assert (first.predict_proba(X) == second.predict_proba(X)).all()


def test_a_missing_library_is_named_before_anything_runs(monkeypatch):
    monkeypatch.setattr("fairens.plugins.find_spec", lambda name: None)
    with pytest.raises(fairens.InputError, match="'oxonfair' needs oxonfair: pip install oxonfair"):
        fairens.run({"dataset": "crime", "methods": ["oxonfair"]})


def test_thresholds_over_a_forest_are_not_chosen_on_scores_that_it_has_learnt_by_heart():
    postprocessing = pytest.importorskip("fairlearn.postprocessing")
    (X, y, group), (new_X, new_y, new_group) = biased(2000), biased(20_000, seed=1)
    forest = RandomForestClassifier(30, random_state=0)
    ours = Thresholds(forest).fit(X, y, group).predict(new_X, new_group)
    in_sample = postprocessing.ThresholdOptimizer(estimator=forest)
    in_sample.fit(X, y, sensitive_features=group)
    theirs = in_sample.predict(new_X, sensitive_features=new_group, random_state=0)
    assert abs(gap(ours, new_group)) < 0.04
    assert (ours == new_y).mean() > (theirs == new_y).mean()


@pytest.mark.parametrize("rival", [Thresholds, LinearPost, OxonFair])
def test_a_rival_works_over_xgboost_with_uncounted_rows(rival):
    for library in ("xgboost", *getattr(rival, "requires", ())):
        pytest.importorskip(library)
    X, y, group = biased(1500)
    model = rival(MethodSpec("xgboost", {"n_estimators": 10, "max_depth": 3}).build())
    model.fit(X, y, group - 1)
    decisions = model.predict(X, group - 1) if rival is Thresholds else model.predict(X)
    assert abs(gap(decisions, group)) < 0.1 < 0.7 < (decisions == y).mean()


@pytest.mark.parametrize("rival", [Thresholds, LinearPost, OxonFair])
def test_a_curve_from_one_fit_equals_separate_fits_over_a_learner_with_no_probabilities(rival):
    pytest.importorskip("oxonfair")
    X, y, group = biased(1500)
    given = (X, group) if rival is Thresholds else (X,)
    loose, alone = (rival(LinearSVC(), max_gap=bound).fit(X, y, group) for bound in (0.3, 0.02))
    assert (loose.at(0.02).predict(*given) == alone.predict(*given)).all()
    assert abs(gap(alone.predict(*given), group)) < 0.1 < gap(loose.predict(*given), group)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (
            {
                "method": "threshold_optimizer",
                "params": {"criterion": "equalized_odds"},
                "tune": {"max_gap": [0, 0.02]},
            },
            "no max_gap but 0",
        ),
        ({"method": "reweighing", "params": {"estimator": "knn"}}, "sample_weight"),
        ({"method": "exponentiated_gradient", "grid": {"estimator": ["knn"]}}, "sample_weight"),
    ],
)
def test_a_setting_that_a_rival_lacks_is_refused_before_anything_runs(entry, words):
    pytest.importorskip("oxonfair")
    with pytest.raises(fairens.InputError, match=words):
        fairens.run({"dataset": "german", "splits": {"validation": 0.1}, **entry})


def test_linear_posts_prices_give_the_best_pair_of_thresholds_where_groups_are_known():
    random = np.random.default_rng(0)
    group = np.arange(200) % 2
    risks = random.uniform(-1, 1, 200) - 0.5 * group
    memberships = np.eye(2)[group].T
    selected = risks + prices(risks, memberships, np.ones((1, 2), bool), 0.1) @ memberships < 0
    # Every way to take each group's safest rows, at most 10 of 100 apart.
    low, high = (np.append(0, np.sort(risks[group == code]).cumsum()) for code in (0, 1))
    taken = np.arange(101)
    totals = np.where(abs(taken[:, None] - taken) <= 10, low[:, None] + high, np.inf)
    best = np.unravel_index(totals.argmin(), totals.shape)
    assert np.bincount(group, selected) == pytest.approx(best, abs=1)  # a row may lie on the edge


@pytest.mark.parametrize("criterion", ["sd", "eo", "fpr", "equalized_odds"])
def test_linear_post_keeps_its_bound_on_new_rows(criterion):
    (X, y, group), (new_X, new_y, new_group) = biased(6000), biased(40_000, seed=1)
    gaps = [
        getattr(metrics, criterion)(
            new_y,
            LinearPost(None, criterion, bound).fit(X, y, group).predict(new_X),
            sensitive_features=new_group,
        )
        for bound in (0.02, 1)
    ]
    assert gaps[0] < 0.05 < gaps[1]


def test_with_no_bound_linear_posts_scores_rank_as_its_learners_do():
    X, y, group = biased(2000)
    scores = LinearPost(max_gap=1).fit(X, y, group).decision_function(X)
    plain = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    assert scores == pytest.approx(2 * plain - 1, abs=0.03)


@pytest.mark.parametrize("rival", [LinearPost, OxonFair])
def test_a_learner_of_two_classes_serves_for_three_groups(rival):
    pytest.importorskip("oxonfair")
    X, y, group = biased(900)
    model = rival(MethodSpec("boosted_trees").build(), "equalized_odds", 0.2)
    assert model.fit(X, y, group + (X[:, 2] > 2)).score(X, y) > 0.7
