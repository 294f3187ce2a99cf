import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairens
from fairens.experiment.config.schema import bundled_configs, read_config, read_config_file
from fairens.experiment.job import Changes, load_study
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.results import Results
from fairens.experiment.run.fitting import SplitFitter
from fairens.experiment.run.runner import PlanRun
from fairens.experiment.run.trial import run_split
from fairens.experiment.splits import SplitSettings, draw_split
from fairens.metrics import METRICS
from support import biased, tables_in

STUDY = """
dataset: {path: loans.csv, label: decision, positive: approved, group: sex}
splits: {count: 3, test: 0.2, validation: 0.1}
methods:
  - labels
  - {method: bagging, params: {n_estimators: 3}}
  - {method: fairret, params: {n_particles: 2, n_steps: 1}}
  - label_flipping
  - {method: case_weighting, tune: {lam: [0, 0.5]}}
  - {method: situation_boost, grid: {n_estimators: [2, 8]}}
  - {method: parity, grid: {max_gap: [0, 0.1]}}
"""


def synthetic(rows=400):
    X, y, group = biased(rows)
    return fairens.Dataset(pd.DataFrame(X), pd.Series(y == 1), pd.Series(group))


def test_the_tables_are_the_same_bytes_for_any_number_of_jobs(cli, loans):
    Path("study.yaml").write_text(STUDY)
    assert [cli(f"run study.yaml --jobs {n} --out out{n}").code for n in (1, 2)] == [0, 0]
    assert tables_in(Path("out1/study")) == tables_in(Path("out2/study"))

    trials, summary = (pd.read_csv(f"out1/study/{name}.csv") for name in ("trials", "summary"))
    assert list(trials)[:5] == ["method", "lam", "n_estimators", "max_gap", "split"]
    assert trials.groupby("method")["flips"].count().idxmax() == "label_flipping"
    by_hand = trials.query("method == 'parity' and max_gap == 0.1")["sd"]
    line = summary.query("method == 'parity' and max_gap == 0.1").squeeze()
    assert (line["sd_mean"], line["sd_std"]) == pytest.approx(
        (by_hand.mean(), by_hand.std()), abs=1e-6
    )
    assert summary.set_index("method").loc["labels", "accuracy_mean"] == 1
    manifest = json.loads(Path("out1/study/manifest.json").read_text())
    assert manifest["versions"]["numpy"] == np.__version__
    figures = {path.stem for path in Path("out1/study").glob("*.svg")}
    assert figures == {"tradeoff", "spread", "sweep-max_gap", "sweep-n_estimators"}


def test_adding_methods_grid_points_or_splits_changes_no_other_number(cli, loans, undrawn):
    Path("study.yaml").write_text(STUDY)
    wider = STUDY.replace("- labels", "- parity_knn\n  - labels").replace("[2, 8]", "[2, 8, 20]")
    Path("wider.yaml").write_text(wider.replace("[0, 0.1]", "[0.3, 0, 0.1]"))
    assert (
        cli("run study.yaml --jobs 1 --splits 2").code == cli("run wider.yaml --jobs 1").code == 0
    )
    before, after = (Path(f"results/{name}/trials.csv").read_text() for name in ("study", "wider"))
    assert cli("run wider.yaml --jobs 1 --out fresh").code == 0
    assert after == Path("fresh/wider/trials.csv").read_text()
    assert set(before.splitlines()) < set(after.splitlines())


def test_a_trial_equals_the_same_steps_in_scikit_learn():
    config = {"dataset": "crime", "method": "logistic", "splits": {"count": 1, "validation": 0.3}}
    results = fairens.run(config)
    dataset = results.plan.dataset
    train, _, test = results.plan.splitting.split(dataset, 0)
    model = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky"))
    model.fit(dataset.features.iloc[train], dataset.labels.iloc[train])
    selected = pd.Series(model.predict(dataset.features.iloc[test]), test)
    trial = results.trials.iloc[1]
    assert trial["accuracy"] == pytest.approx((selected == dataset.labels[test]).mean(), abs=1e-6)
    assert trial["sd"] == pytest.approx(np.ptp(selected.groupby(dataset.groups).mean()), abs=1e-6)


@pytest.mark.parametrize("method", ["logistic", "parity", "parity_knn", "situation_boost"])
def test_nothing_fitted_sees_test_or_validation_rows(method):
    dataset, splitting = synthetic(), SplitSettings(validation=0.1, stratify=False)
    dataset.features.iloc[::7, 0] = np.nan
    split = splitting.split(dataset, 0)
    unseen = pd.Series(~np.isin(np.arange(400), split.train))
    spoiled = replace(
        dataset,
        features=dataset.features.mask(unseen, 1e3, axis=0),
        labels=dataset.labels ^ unseen,
        groups=dataset.groups.mask(unseen, 0),
    )
    scores = []
    for each in (dataset, spoiled):
        fitted = SplitFitter(each, splitting, split).train(MethodSpec(method))
        scores.append(fitted.estimator.predict_proba(fitted.encoder.transform(dataset.features)))
    assert (scores[0] == scores[1]).all()


def test_tune_takes_the_lowest_validation_gap_and_the_earlier_of_equals():
    dataset, splitting = synthetic(3000), SplitSettings(validation=0.2)
    learner = {"estimator": "logistic"}
    settings = [
        MethodSpec("parity", learner, {"max_gap": each}) for each in ([1, 0, 0.2], [0.9, 0.8])
    ]
    places = [each.record["tuned"] for each in run_split(dataset, splitting, 0, settings)]
    assert places == [{"max_gap": 1}, {"max_gap": 0}]


@pytest.mark.parametrize(
    ("select", "bound"),
    [
        ({}, 1),
        ({"minimise": "sd"}, 0),
        ({"maximise": "accuracy", "subject_to": {"sd": 0.22}}, 0.15),
        ({"minimise": "sd", "subject_to": {"accuracy": 1}}, 1),  # none keeps it; 1 is nearest
    ],
)
def test_select_states_what_tune_optimises(select, bound):
    entry = {"method": "parity", "params": {"estimator": "logistic"}, "select": select}
    entry["tune"] = {"max_gap": [0, 0.15, 1]}
    config = {"dataset": synthetic(4000), "splits": {"validation": 0.4}, **entry}
    assert fairens.run(config, splits=1, jobs=1).trials["max_gap"].iloc[1] == bound


def test_tune_does_not_make_a_plain_model_a_constant():
    config = {"dataset": "crime", "splits": {"validation": 0.2}, "method": "logistic"}
    results = fairens.run(config | {"tune": {"C": [1e-9, 1]}}, splits=1, jobs=1)
    assert results.trials["C"].iloc[1] == 1


def test_tune_never_predicts_test_rows_before_it_has_chosen(monkeypatch):
    parts, predict = [], SplitFitter.predict
    monkeypatch.setattr(
        SplitFitter, "predict", lambda *given: parts.append(given[2]) or predict(*given)
    )
    run_split(
        synthetic(), SplitSettings(validation=0.2), 0, [MethodSpec("knn", {}, {"lam": [0, 1]})]
    )
    assert parts == ["validation", "validation", "test"]


def test_a_grid_over_the_bound_costs_one_fit_and_equals_separate_ones(monkeypatch):
    settings = [
        MethodSpec("parity", {"estimator": "logistic", "max_gap": b}) for b in (0, 0.1, 0.05)
    ]
    alone = [
        run_split(synthetic(), SplitSettings(), 0, [each])[0].record["counts"] for each in settings
    ]
    fits, fit = [], fairens.ParityClassifier._hold_out
    monkeypatch.setattr(fairens.ParityClassifier, "_hold_out", lambda *a: fits.append(1) or fit(*a))
    together = run_split(synthetic(), SplitSettings(), 0, settings)
    assert [each.record["counts"] for each in together] == alone
    assert len(fits) == 1


def test_a_failed_trial_is_named_and_the_rest_are_kept(cli, loans, undrawn, monkeypatch):
    Path("study.yaml").write_text(STUDY.split("methods")[0] + "methods: [logistic, knn]")
    fit = SplitFitter.train

    def failing(fitter, spec):
        if (spec.method, fitter.index) == ("knn", 1):
            raise RuntimeError("out of luck")
        return fit(fitter, spec)

    with monkeypatch.context() as patch:
        patch.setattr(SplitFitter, "train", failing)
        result = cli("run study.yaml --jobs 1")
    assert result.code == 1
    assert "knn failed on split 1: RuntimeError: out of luck" in result.err
    assert len(pd.read_csv("results/study/trials.csv")) == 8
    assert "1 trials computed, 8 reused" in cli("run study.yaml --jobs 1").err


def test_splits_partition_the_rows_and_stratify_rare_labels():
    strata = np.array([0] * 979 + [1] * 20 + [2])
    splits = [draw_split(strata, 0, index, np.arange(len(strata)), 0.2, 0.1) for index in range(20)]
    for split in splits:
        assert sorted(np.concatenate(split)) == list(range(1000))
        assert list(map(len, split)) == [700, 100, 200]
        assert (strata[split.test] == 1).sum() == 4
    assert len({tuple(split.test) for split in splits}) == 20


def test_users_splits_are_stratified_and_the_papers_plain(cli, loans, undrawn):
    Path("study.yaml").write_text(STUDY)
    assert (
        load_study("study.yaml").plans[0].splitting.stratify,
        load_study("crime").plans[0].splitting.stratify,
    ) == (
        1,
        0,
    )


def test_gaps_that_cancel_and_gaps_that_are_undefined():
    study = load_study({"dataset": "crime", "method": "knn"}, Changes(splits=2))
    base = {"tuned": {}, "flips": None, "bound_met": None, "variant": "", "uses_group": False}
    scores = [{"sd": 0.2, "sd_signed": 0.2, "eo": 0.3}, {"sd": 0.2, "sd_signed": -0.2}]
    records = {
        (study.plans[0].rows[1], split): base | {"metrics": dict.fromkeys(METRICS, np.nan) | own}
        for split, own in enumerate(scores)
    }
    line = Results(study, [PlanRun(records)]).summary.squeeze()
    assert line[["sd_mean", "sd_signed_mean", "eo_mean", "eo_count"]].tolist() == [0.2, 0, 0.3, 1]


def test_a_grid_reaches_into_a_base_learner_and_into_a_pipeline():
    def scaled():
        return make_pipeline(StandardScaler(), LogisticRegression())

    learners = [{"method": "logistic", "params": {"C": C}} for C in (1e-4, 1)]
    methods = [
        {"method": "reweighing", "label": "whole", "grid": {"estimator": learners}},
        {
            "method": "reweighing",
            "params": {"estimator": "logistic"},
            "grid": {"estimator__C": [1e-4, 1]},
        },
        {"method": scaled, "grid": {"logisticregression__alpha": [1e4, 1]}},
    ]
    results = fairens.run({"dataset": synthetic(), "methods": methods}, splits=1, jobs=1)
    accuracy = results.summary.groupby("method")["accuracy_mean"].agg(list)
    assert accuracy["reweighing"] == accuracy["whole"]
    assert all(weak + 0.1 < strong for weak, strong in accuracy[["reweighing", "scaled"]])


@pytest.mark.parametrize(
    ("stated", "encoding"), [("", "one-hot"), ("encoding: ordinal", "ordinal")]
)
@pytest.mark.parametrize("key", ["dataset: german", "datasets: [german]"])
def test_a_run_names_its_encoding_in_one_line_and_in_its_report(
    cli, undrawn, key, stated, encoding
):
    Path("study.yaml").write_text(f"{key}\nmethod: labels\n{stated}")
    result = cli("run study.yaml --splits 1 --jobs 1")
    assert f"19 features, 6 numeric and 13 categorical; {encoding} encoding" in result.err
    assert f"The encoding is {encoding}" in Path("results/study/summary.md").read_text("utf-8")


def test_the_papers_protocols_keep_their_codes():
    papers = [path for path in bundled_configs().values() if path.parent.name != "ours"]
    assert {read_config(read_config_file(path)).encoding for path in papers} == {"ordinal"}
