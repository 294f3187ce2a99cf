"""Folds, fixed test sets, and what a dataset's ids, weights and score do to a trial."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, confusion_matrix

import fairens
import support
from fairens.experiment.method_spec import MethodSpec, UserMethod
from fairens.experiment.report.summary import marks
from fairens.experiment.run.fitting import SplitFitter
from fairens.experiment.splits import SplitSettings
from fairens.spelling import as_flag, spelled_by


def synthetic(rows=400, **more):
    X, y, group = support.biased(rows)
    features = pd.DataFrame(X, columns=list("abc"))
    return fairens.Dataset(features, pd.Series(y == 1), pd.Series(group, name="sex"), **more)


class Spy(BaseEstimator):
    def __init__(self, favourable=None, score_column=None, cutoff=None):
        self.favourable, self.score_column, self.cutoff = favourable, score_column, cutoff

    def fit(self, X, y, sample_weight=None, ids=None):
        self.X, self.weights, self.ids = X, sample_weight, ids


@given(st.integers(2, 7), st.integers(20, 200), st.booleans(), st.integers(0, 2))
def test_folds_test_every_row_once_and_part_no_person(folds, people, stratify, repeat):
    ids = np.random.default_rng(people).integers(0, people, 200)
    dataset = synthetic(200, ids=pd.Series(ids))
    splitting = SplitSettings(folds=folds, validation=0.1, stratify=stratify)
    splits = [splitting.split(dataset, repeat * folds + fold) for fold in range(folds)]
    assert sorted(np.concatenate([each.test for each in splits])) == list(range(200))
    for split in [*splits, replace(splitting, folds=None).split(dataset, repeat)]:
        assert sorted(np.concatenate(split)) == list(range(200))
        assert sum(len(set(ids[part])) for part in split) == len(set(ids))
    assert all(abs(len(each.test) - 200 / folds) <= np.bincount(ids).max() for each in splits)


def test_stratified_folds_share_out_a_rare_label_and_repeats_are_shuffled_afresh():
    dataset = replace(
        synthetic(500), labels=pd.Series(np.arange(500) < 10), groups=pd.Series([0] * 500)
    )
    splits = [SplitSettings(folds=5).split(dataset, index) for index in range(10)]
    assert [dataset.positive[each.test].sum() for each in splits] == [2] * 10
    assert len({frozenset(each.test) for each in splits}) == 10


def test_folds_set_the_number_of_splits():
    results = fairens.run(
        {"dataset": synthetic(), "method": "logistic", "splits": {"folds": 3}}, jobs=1
    )
    assert results.summary["splits"].tolist() == [3, 3]
    assert results.plan.overlap == pytest.approx(0.5)


def test_a_test_file_is_the_test_set_and_gets_no_interval_over_splits(cli, loans):
    test = support.loans(150, seed=1)
    test.iloc[:, ::-1].to_csv("test.csv", index=False)
    table = "{path: loans.csv, test: test.csv, label: decision, positive: approved, group: sex}"
    Path("study.yaml").write_text(f"dataset: {table}\nmethod: logistic\nkeep_predictions: true")
    assert fairens.run("study.yaml").summary["splits"].tolist() == [1, 1]
    results = fairens.run("study.yaml", splits=3, jobs=1)
    kept = results.predictions.query("method == 'logistic' and split == 2")
    assert kept["row"].tolist() == list(range(150))
    right = accuracy_score(test["decision"] == "approved", kept["prediction"])
    assert results.trials["accuracy"].iloc[-1] == pytest.approx(right, abs=1e-6)
    assert results.summary["accuracy_low"].isna().all()


def test_nobody_in_a_fixed_test_set_is_trained_on():
    dataset = synthetic(
        ids=pd.Series(np.arange(400) % 350), held_out=pd.Series(np.arange(400) >= 300)
    )
    train, _, test = SplitSettings().split(dataset, 0)
    assert (sorted(train), list(test)) == (list(range(50, 300)), list(range(300, 400)))


def test_weights_reach_the_fit_and_the_metrics_and_a_method_without_them_is_marked():
    weights = np.random.default_rng(0).exponential(1000, 400)
    dataset = synthetic(weights=pd.Series(weights))
    blind = type(
        "Blind", (LogisticRegression,), {"fit": lambda s, X, y: LogisticRegression.fit(s, X, y)}
    )
    config = {"dataset": dataset, "methods": ["logistic", blind()], "standardise": False}
    results = fairens.run(config, splits=1)
    (train, _, test), X, y = (
        results.plan.splitting.split(dataset, 0),
        dataset.features,
        dataset.positive,
    )
    model = LogisticRegression(solver="newton-cholesky")
    model.fit(X.iloc[train], y[train], weights[train] / weights[train].mean())
    matrix = confusion_matrix(y[test], model.predict(X.iloc[test]), sample_weight=weights[test])
    weighted, unweighted = results.methods
    assert np.sum(results.records[weighted][0]["counts"]["sex"], axis=0) == pytest.approx(matrix)
    assert results.trials["accuracy"][1] == pytest.approx(matrix.trace() / matrix.sum(), abs=1e-6)
    assert (marks(results, weighted), marks(results, unweighted)) == (
        [],
        ["fitted without the weights"],
    )


def test_a_method_is_told_the_datasets_facts_unless_the_config_states_them():
    dataset = synthetic(ids=pd.Series(np.arange(400) // 2), score="b", cutoff=0.4, favourable=False)
    split, own = SplitSettings().split(dataset, 0), {"spy": UserMethod(Spy)}
    fitter = SplitFitter(dataset, SplitSettings(), split)
    spy = fitter.train(MethodSpec("spy", user_methods=own)).estimator
    assert (spy.favourable, spy.score_column, spy.cutoff, spy.weights) == (0, 1, 0.4, None)
    assert (spy.X[:, 1] == dataset.features["b"].iloc[split.train]).all()
    assert spy.X[:, 0].std() == pytest.approx(1)
    assert (spy.ids == split.train // 2).all()
    assert fitter.train(MethodSpec("spy", {"cutoff": 9}, user_methods=own)).estimator.cutoff == 9


def test_a_stored_shortfall_names_options_in_the_words_of_whoever_reads_it(loans, tmp_path):
    table = {"path": loans, "label": "decision", "positive": "approved", "group": "sex"}
    config = {"dataset": table | {"score": "income", "cutoff": 45_000}, "method": "parity"}

    def run():
        results = fairens.run(config | {"params": {"estimator": "score"}}, splits=1, out=tmp_path)
        return results.run.computed, results.records[results.methods[0]][0]["shortfall"]

    with spelled_by(as_flag):
        assert run()[1].startswith("--max-gap 0 ")
    computed, shortfall = run()
    assert (computed, shortfall.split()[0]) == (1, "max_gap=0.0")
    assert run()[0] == 0


def test_a_group_among_the_features_marks_every_method():
    dataset = {"name": "census", "keep_group": True}
    summary = fairens.run({"dataset": dataset, "method": "logistic"}, splits=1).summary
    assert summary["uses_group"].tolist() == [False, True]


def test_tuning_closes_the_gap_that_the_method_is_asked_to():
    class Rule(BaseEstimator):
        """Selects nobody, or exactly the positive rows, which has no gap in true-positive rate."""

        def __init__(self, criterion="sd", sharp=False):
            self.criterion, self.sharp = criterion, sharp

        def fit(self, X, y):
            return self

        def predict(self, X):
            return (X[:, 0] > 0) & self.sharp

    dataset = synthetic()
    dataset = replace(dataset, features=dataset.labels.astype(float).to_frame("label"))
    entry = {"method": Rule, "grid": {"criterion": ["sd", "eo"]}, "tune": {"sharp": [False, True]}}
    results = fairens.run({"dataset": dataset, **entry, "splits": {"validation": 0.3}}, splits=1)
    assert results.trials["sharp"].dropna().tolist() == ["False", "True"]


def test_a_plugin_can_ask_for_a_dataframe_alone_or_as_a_base_learner():
    class ByName(ClassifierMixin, BaseEstimator):
        feature_encoding = "frame"

        def fit(self, X, y, sample_weight=None):
            assert (X["checking_account"].dtype, X["amount"].min() >= 250) == ("category", True)
            self.classes_ = np.unique(y)
            self.rates_ = pd.Series(y).groupby(X["checking_account"].to_numpy()).mean()
            X["amount"] = 0  # which no other trial may see
            return self

        def predict_proba(self, X):
            rates = X["checking_account"].map(self.rates_).to_numpy(float)
            return np.column_stack([1 - rates, rates])

        def predict(self, X):
            return (self.predict_proba(X)[:, 1] > 0.65).astype(int)

    over = [{"method": name, "params": {"estimator": ByName}} for name in ("reweighing", "parity")]
    results = fairens.run({"dataset": "german", "methods": [ByName, *over]}, splits=2, jobs=1)
    assert results.failures == []
    assert results.summary["balanced_accuracy_mean"][1] > 0.65
