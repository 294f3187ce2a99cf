from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fairens import SituationBoostClassifier
from fairens.fairness.groups import Groups
from fairens.reproduction import choices, ensemble_trials, explanations, studies
from fairens.reproduction.conclusions import count_readings
from fairens.reproduction.preparation import Part, prepare
from fairens.reproduction.trial_tables import ManyReadings, TrialTables
from support import ROOT, biased

REFERENCE = ROOT / "results" / "reference"
MEASURES = ["sd", "eo", "error"]


def assert_ours_is_the_main_run(experiment, table, methods):
    grid = ManyReadings(experiment, table, pd.DataFrame(choices.readings(experiment)))
    main = pd.read_csv(REFERENCE / experiment / "trials.csv").query("split == 0")
    for method in methods.split():
        found = [grid.values(method, metric)[0, 0] for metric in MEASURES]
        assert found == pytest.approx(main.set_index("method").loc[method, MEASURES], abs=2e-6)


def test_our_reading_of_the_case_based_paper_is_the_main_run_and_is_stored(cli, monkeypatch):
    assert cli("readings compas_readings --splits 1 --jobs 1").code == 0
    path = Path("results/compas_readings/trials.csv")
    assert_ours_is_the_main_run("compas", pd.read_csv(path), "Base FairRet LF CW WA")

    first = path.read_bytes()
    monkeypatch.setattr(studies, "_run_split", None)
    assert cli("readings compas_readings --splits 1 --jobs 1").code == 0
    assert path.read_bytes() == first
    assert cli("readings compass").code == 2


def test_our_reading_of_the_ensemble_paper_is_the_main_run(monkeypatch):
    ours = next(choices.readings("crime"))
    monkeypatch.setitem(choices.CHOICES, "crime", {c: {o: choices.OURS} for c, o in ours.items()})
    table = pd.DataFrame(ensemble_trials.reading_trials("crime", 0)).assign(split=0)
    assert_ours_is_the_main_run("crime", table, "LR FairLR Bagging AdaBoost SituationBoost")


def test_scores_are_measured_by_their_means_and_squared_error():
    part = Part(None, np.array([True, False, True, False]), Groups.of(list("aabb")))
    found = part.measure(np.array([0.5, 0.3, 0.1, 0.1]))
    assert found == pytest.approx({"sd": 0.3, "eo": 0.4, "error": (0.25 + 0.09 + 0.81 + 0.01) / 4})


def test_a_settled_fit_stands_for_one_of_all_fifty_rounds():
    X, y, group = biased(400)
    short, full = (
        SituationBoostClassifier(n_estimators=m, update="literal").fit(X, y, group)
        for m in (10, 50)
    )
    assert abs(short.alphas_[-1]) < 1e-9
    by_hand = sum(a * f.predict(X) for a, f in zip(full.alphas_, full.estimators_, strict=True))
    found = ensemble_trials.equation_8(short, X, 50)
    assert found["unrounded"] == pytest.approx(by_hand / 50, abs=1e-8)
    assert (found["decisions"] == full.predict(X)).all()


def test_each_preparation_changes_what_it_names():
    ours = next(choices.readings("compas"))
    changes = [{}, {"features": "with event"}, {"features": "with group"}, {"encoding": "one-hot"}]
    assert [prepare("compas", ours | each, 0).train.X.shape[1] for each in changes] == [7, 8, 8, 13]
    scaled = prepare("compas", ours | {"scaling": "0 to 1"}, 0).train.X
    assert (scaled.min(axis=0) == 0).all() and scaled.max(axis=0) == pytest.approx(1)
    assert prepare("compas", ours | {"scaling": "unscaled"}, 0).train.X[:, 0].min() >= 18  # age


@pytest.fixture
def planted(monkeypatch, tmp_path):
    """Four readings of compas's Base, which depends on the features alone or on both choices."""
    features = {"all": choices.OURS, "with event": "a source"}
    scaling = {"standardised": choices.OURS, "unscaled": choices.GUESS}
    monkeypatch.setitem(choices.CHOICES, "compas", {"features": features, "scaling": scaling})
    lines = [
        {"features": "all", "scaling": None, "sd": 0.3, "eo": 0.3, "error": 0.3},
        {"features": "with event", "scaling": "standardised", "sd": 0.1, "eo": 0.2, "error": 0.3},
        {"features": "with event", "scaling": "unscaled", "sd": 0.1, "eo": 0.1, "error": 0.2},
    ]
    table = pd.DataFrame(
        line | {"method": "Base", "split": at} for at in range(5) for line in lines
    )
    (tmp_path / "compas_readings").mkdir()
    table.to_csv(tmp_path / "compas_readings" / "trials.csv", index=False)
    cells = pd.DataFrame({"metric": MEASURES, "value": "0.10", "ours": 0.3, "tolerance": 0.02})
    cells = cells.assign(table="2", experiment="compas", method="Base", verdict="differs")
    monkeypatch.setattr(explanations, "CHOICES", {"compas": choices.CHOICES["compas"]})
    monkeypatch.setattr(explanations, "SCOPES", {"Table 2": "table == '2'"})
    return cells, TrialTables(tmp_path)


def test_each_cell_gets_its_account_and_range(planted):
    found = explanations.explain_cells(*planted).set_index("metric")
    assert found["account"].tolist() == ["accounted for", "reached only by a guess", "out of reach"]
    assert found.loc["sd", ["reading", "misses"]].tolist() == ["features: with event", "eo, error"]
    assert found.loc["error", ["low", "high", "nearest"]].tolist() == pytest.approx([0.2, 0.3, 0.2])


def test_the_best_single_reading_of_a_table(planted):
    [found] = explanations.explain_tables(*planted).itertuples()
    assert (found.cells, found.ours, found.grounded, found.any) == (3, 0, 1, 2)
    assert found.any_reading == "features: with event; scaling: unscaled"


def test_a_cell_that_only_just_differs_is_not_reached_by_noise():
    cell = pd.Series({"value": "0.100", "ours": 0.121, "tolerance": 0.02, "verdict": "differs"})
    assert explanations.reaches(cell, np.array([0.118, 0.106])).tolist() == [False, True]


def test_the_share_of_readings_counts_each_one_that_a_trial_stands_for(tmp_path):
    # LF depends on the scaling, among others, and here stops early under one scaling of three.
    table = pd.read_csv(REFERENCE / "uci_cc_readings" / "trials.csv")
    table["flips"] = np.where(table["scaling"] == "unscaled", 10, 400) + table["split"]
    (tmp_path / "uci_cc_readings").mkdir()
    table.to_csv(tmp_path / "uci_cc_readings" / "trials.csv", index=False)
    shares = count_readings(TrialTables(tmp_path)).set_index(["experiment", "conclusion"])
    line = shares.loc["uci_cc", "LF stops well inside its budget"]
    assert line.tolist() == [216, 72, 72, "this run"]
    assert set(shares.loc["census", "source"]) == {"recorded"}
