import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairens
from fairens.experiment.method_spec import MethodSpec
from fairens.fairness.groups import Groups
from fairens.methods.rivals.peers import OxonFair, Reduction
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
