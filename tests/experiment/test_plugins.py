import subprocess
import sys

import pandas as pd

import support
from support import ROOT, command

FAULTY = """
from sklearn.dummy import DummyClassifier

class Vandal(DummyClassifier):
    def fit(self, X, y):
        X[:] = 0
        return super().fit(X, y)
"""


def test_the_example_package_adds_a_dataset_a_method_and_a_metric(tmp_path):
    install = [
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
    ]
    subprocess.run(
        [sys.executable, *install, tmp_path / "site", ROOT / "examples/plugin"], check=True
    )
    config = ROOT / "examples/plugin/hiring.yaml"
    result = command(
        "run", config, "--splits", 2, "--jobs", 1, cwd=tmp_path, PYTHONPATH=tmp_path / "site"
    )
    assert result.returncode == 0, result.stderr
    summary = pd.read_csv(tmp_path / "results/hiring/summary.csv", index_col="method")
    gaps, missed = summary["sd_mean"], summary["missed_mean"]
    assert 0 < missed["svm"] < summary.loc["svm", "error_mean"]
    assert gaps[["exponentiated_gradient", "parity"]].max() < 0.1 < 0.2 < gaps["logistic"]


def test_a_faulty_plugin_is_named_and_harms_nothing_else(tmp_path):
    methods = {"broken": "absent:Model", "vandal": "trial_plugin:Vandal", "knn": "absent:Model"}
    site = support.install_methods(tmp_path / "site", FAULTY, **methods)
    listed = command("list", cwd=tmp_path, PYTHONPATH=site)
    assert (listed.returncode, "plugin 'broken'" in listed.stdout) == (0, True)
    assert all(word in listed.stdout for word in ("census_lam", "max_gap=", "exemplar"))

    for name, rows in [("beside", "vandal, knn"), ("broken", "broken")]:
        (tmp_path / f"{name}.yaml").write_text(f"dataset: crime\nmethods: [{rows}]")
    refused = command("run", "broken.yaml", cwd=tmp_path, PYTHONPATH=site)
    assert (refused.returncode, "'broken' (absent:Model) is broken" in refused.stderr) == (2, True)
    words = ["run", "beside.yaml", "--splits", 2, "--jobs", 1]
    result = command(*words, cwd=tmp_path, PYTHONPATH=site)
    assert (result.returncode, "Traceback" in result.stderr) == (0, False)
    summary = pd.read_csv(tmp_path / "results/beside/summary.csv", index_col="method")
    assert summary.loc["knn", "balanced_accuracy_mean"] > 0.65


MORTAL = """
import os, pathlib
from sklearn.dummy import DummyClassifier

def tries(name):
    with open(name, "a") as notes:
        notes.write("x")
    return len(pathlib.Path(name).read_text())

class Always(DummyClassifier):
    def fit(self, X, y):
        tries("always")
        os._exit(1)

class Once(DummyClassifier):
    def fit(self, X, y):
        return os._exit(1) if tries("once") == 1 else super().fit(X, y)
"""


def test_a_worker_that_dies_costs_only_the_trial_that_kills_it_twice(tmp_path):
    (tmp_path / "mortal.py").write_text(MORTAL)
    (tmp_path / "study.yaml").write_text("dataset: german\nmethods: [Once, Always, logistic]")
    words = ["run", "study.yaml", "--plugin", "mortal.py", "--splits", 2, "--jobs", 2]
    result = command(*words, cwd=tmp_path)
    assert "Always failed on split 0, 1: its worker stopped" in result.stderr
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    trials = pd.read_csv(tmp_path / "results/study/trials.csv")
    assert trials["method"].value_counts().to_dict() == {"Constant": 2, "Once": 2, "logistic": 2}
    assert len((tmp_path / "always").read_text()) <= 4
