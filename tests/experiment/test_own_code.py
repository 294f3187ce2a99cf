"""Plugin files, and objects given from Python."""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairens
import support
from fairens.experiment.fingerprint import modules_in
from support import ROOT, command

MINE = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
from fairens import Dataset

def mine(scale=1):
    from parts.penalty import strength
    return LogisticRegression(alpha=scale / strength())

def applicants(rows=600):
    table = pd.read_csv("loans.csv").head(rows)
    return Dataset(table[["income", "savings"]], table["decision"] == "approved", table["sex"])

def score():
    "A helper that shares a built-in's name does no harm."
"""
STUDY = "dataset: {name: applicants, rows: 500}\nsplits: {count: 2}\nmethods: [logistic, mine]"


@pytest.fixture
def rerun(cli, loans, undrawn):
    """Run the study; give the number of trials computed, and the summary."""
    Path("parts").mkdir()
    Path("parts/penalty.py").write_text("from . import value\nstrength = lambda: value.C")
    Path("parts/value.py").write_text("C = 1e-0")
    Path("mine.py").write_text(MINE)
    Path("study.yaml").write_text(STUDY)

    def run(options="--jobs 1"):
        result = cli(f"run study.yaml --plugin mine.py {options}")
        assert result.code == 0, result.err
        summary = pd.read_csv("results/study/summary.csv", index_col="method")
        return int(re.search(r"(\d+) trials computed", result.err)[1]), summary

    return run


def test_editing_a_module_that_a_plugin_imports_reruns_its_rows_alone(rerun):
    computed, summary = rerun()
    assert computed == 6
    assert summary.loc["mine", "accuracy_mean"] == summary.loc["logistic", "accuracy_mean"]
    Path("unrelated.txt").write_text("edited = True")
    assert rerun()[0] == 0
    Path("parts/value.py").write_text("C = 1e-9")  # the same size, within the same second
    computed, summary = rerun()
    assert computed == 2
    assert summary.loc["mine", "accuracy_mean"] == summary.loc["Constant", "accuracy_mean"]
    assert "mine" not in sys.modules


def test_a_plugin_file_gives_the_same_tables_in_worker_processes(rerun):
    here = rerun()[1]
    shutil.rmtree("results")
    assert rerun("--jobs 2")[1].equals(here)


def test_an_installed_plugin_is_stale_once_a_module_beside_it_changes(tmp_path):
    (tmp_path / "study.yaml").write_text("dataset: compas\nmethod: mlp\nsplits: {count: 1}")
    source = (
        "import helper, sklearn.linear_model as m\nf = lambda: m.LogisticRegression(alpha=helper.C)"
    )
    site = support.install_methods(tmp_path / "site", source, mlp="trial_plugin:f")
    for penalty in (1, 0.001):
        (site / "helper.py").write_text(f"C = {penalty}")
        result = command("run", "study.yaml", cwd=tmp_path, PYTHONPATH=site)
    assert "1 trials computed, 1 reused" in result.stderr


def test_a_file_of_metrics_that_a_method_imports_makes_it_stale(rerun):
    Path("parts/value.py").write_text("from costs import C")
    for C in (1, 2):
        Path("costs.py").write_text(f"C = {C}\ndef slips(y_true, y_pred): return 0")
        computed, _ = rerun("--jobs 1 --plugin costs.py")
    assert computed == 2


def test_only_what_python_could_import_is_watched(tmp_path):
    names = ["a.py", "pack/deep/b.py", ".venv/c.py", "env/lib/python3.15/d.py", "pack/data.csv"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert sorted(modules_in(tmp_path)) == [tmp_path / name for name in names[:2]]


MODERN = """
from typing import TYPE_CHECKING
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
lazy import numpy as np
lazy from absent import Booster
lazy from helper import borrowed
if TYPE_CHECKING:
    from numpy.typing import ArrayLike

class Mine(BaseEstimator):
    def __init__(self, alpha: float = 1, start: ArrayLike | None = None, rest: list[Booster] = ()):
        self.alpha, self.start, self.rest = alpha, start, rest
    def fit(self, X: ArrayLike, y: np.ndarray) -> Mine:
        self.model_ = LogisticRegression(alpha=self.alpha).fit(np.asarray(X), y)
        return self
    def predict(self, X: ArrayLike) -> ArrayLike:
        return self.model_.predict(X)

piped = make_pipeline(Mine())

def wrong(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    return np.mean(y_true != y_pred)
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_plugin_may_import_lazily_or_for_type_checkers_alone(cli, undrawn, jobs):
    Path("modern.py").write_text(MODERN)
    Path("helper.py").write_text(
        "lazy import sklearn.linear_model as m\nborrowed = lambda: m.LogisticRegression()"
    )

    def run(params):
        methods = f"[borrowed, piped, {{method: Mine, params: {params}}}]"
        Path("study.yaml").write_text(f"dataset: compas\nmethods: {methods}")
        return cli(f"run study.yaml --plugin modern.py --splits 2 --jobs {jobs}")

    result = run("{start: [1], rest: [1]}")
    assert result.code == 0, result.err
    summary = pd.read_csv("results/study/summary.csv", index_col="method")
    assert summary.loc["Mine", "wrong_mean"] == pytest.approx(summary.loc["borrowed", "error_mean"])
    assert "alpha cannot be 'big'" in run("{alpha: big}").err


def test_editing_a_metric_refits_nothing(rerun):
    for sign in "><":
        Path("costs.py").write_text(
            f"def slips(y_true, y_pred): return (y_true {sign} y_pred).mean()"
        )
        computed, summary = rerun("--jobs 1 --plugin costs.py")
        if sign == ">":
            missed = summary["slips_mean"]
    assert computed == 0
    assert (missed + summary["slips_mean"]).tolist() == pytest.approx(
        summary["error_mean"], abs=2e-6
    )


def test_the_example_file_joins_a_leaderboard_with_no_change_to_the_config(cli):
    example = ROOT / "examples/projection.py"
    assert len(example.read_text().splitlines()) <= 15
    Path("board.yaml").write_text("dataset: crime\nleaderboard: {}\nmethod: logistic")
    result = cli("run board.yaml --splits 2 --jobs 1 --method Projection --plugin", example)
    assert result.code == 0, result.err
    board = pd.read_csv("results/board/leaderboard.csv", index_col="method")
    assert board.loc["Projection", "learner"] == "logistic"
    assert board.loc["Projection", "rank"] < board.loc["logistic", "rank"]


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("mine.py", "x = 1\n1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("mine.py", "def f(:", "mine.py: SyntaxError"),
        ("mine.py", "def logistic(): ...", "'logistic' has the name of an installed method"),
        ("mine.py", "def accuracy(y_true, y_pred): ...", "already have a column 'accuracy'"),
        ("json.py", "", "already has a module named 'json'"),
        ("mine.txt", "", "named like mine.py"),
    ],
)
def test_a_faulty_plugin_file_gets_one_error(cli, name, source, words):
    Path(name).write_text(source)
    Path("study.yaml").write_text("dataset: crime\nmethod: logistic")
    result = cli("run study.yaml --plugin", name)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert words in result.err


def test_objects_give_what_their_names_do_and_are_left_unfitted():
    learner = LogisticRegression(solver="newton-cholesky")
    named, given = (
        fairens.run({"dataset": data, "methods": methods}, splits=2, jobs=1).trials
        for data, methods in (
            ("crime", ["logistic", {"method": "reweighing", "params": {"estimator": "logistic"}}]),
            (
                fairens.load_dataset("crime"),
                [learner, {"method": "reweighing", "params": {"estimator": learner}}],
            ),
        )
    )
    assert given.drop(columns="method").equals(named.drop(columns="method"))
    assert not hasattr(learner, "coef_")


def test_a_fair_estimator_as_an_object_is_known_by_its_own_learner_and_works_in_a_pipeline():
    corrected = fairens.ParityClassifier(LogisticRegression(alpha=2))
    methods = [LogisticRegression(alpha=2), corrected, make_pipeline(StandardScaler(), corrected)]
    results = fairens.run({"dataset": "crime", "methods": methods, "leaderboard": {}}, splits=1)
    assert (results.leaderboard["learner"] == "LogisticRegression(alpha=2)").sum() == 2
    gaps = results.summary.set_index("method")["sd_mean"]
    assert gaps[["ParityClassifier", "Pipeline"]].max() < 0.2 < gaps["LogisticRegression"]


def test_fairlearns_own_objects_get_their_groups_and_a_seed():
    reductions = pytest.importorskip("fairlearn.reductions")
    method = reductions.ExponentiatedGradient(LogisticRegression(), reductions.DemographicParity())
    X, y, group = support.biased(1000)
    dataset = fairens.Dataset(pd.DataFrame(X), pd.Series(y == 1), pd.Series(group))
    first, second = (fairens.run({"dataset": dataset, "method": method}, splits=1) for _ in "ab")
    assert first.trials.equals(second.trials)
    assert first.trials["sd"][1] < 0.15


def test_objects_take_grids_and_seeds_and_are_never_served_from_the_store(loans, tmp_path):
    table = {"path": loans, "label": "decision", "positive": "approved", "group": "sex"}
    entry = {"method": RandomForestClassifier(5), "grid": {"max_depth": range(1, 3)}}
    config = {"dataset": table, "methods": [entry], "splits": {"count": 1}}
    first, second = (fairens.run(config, out=tmp_path, jobs=1) for _ in range(2))
    assert first.trials.equals(second.trials)
    assert first.trials["max_depth"].dropna().tolist() == [1, 2]
    assert (first.run.computed, second.run.computed) == (3, 2)


def test_kept_predictions_and_own_metrics_agree_with_scikit_learn(loans, tmp_path):
    loans.loc[[3, 10], "decision"] = None  # left out, which must not shift `row`
    table = {"path": loans, "label": "decision", "positive": "approved", "group": "sex"}
    config = {"dataset": table, "method": "logistic", "metrics": [f1_score, roc_auc_score]}
    results = fairens.run(config | {"keep_predictions": True}, splits=1, out=tmp_path)
    kept = pd.read_parquet(tmp_path / "experiment/predictions.parquet")
    assert list(kept) == ["method", "split", "row", "prediction", "score"]
    kept, trial = kept.query("method == 'logistic'"), results.trials.iloc[1]
    truth = loans["decision"].iloc[kept["row"]] == "approved"
    expected = f1_score(truth, kept["prediction"]), roc_auc_score(truth, kept["score"])
    assert tuple(trial[["f1_score", "roc_auc_score"]]) == pytest.approx(expected, abs=1e-6)
    assert trial["roc_auc_score"] > 0.85

    fairens.run(config, splits=1, out=tmp_path)
    assert not (tmp_path / "experiment/predictions.parquet").exists()


def test_results_show_as_a_table_in_a_notebook():
    entry = {"method": "situation_boost", "label": "<b>", "params": {"n_estimators": 2}}
    results = fairens.run({"dataset": "crime", "methods": [entry]}, splits=1)
    page = results._repr_html_()
    assert all(words in page for words in ("<table", "&lt;b&gt;", "steered", "accuracy_mean"))
    assert "Constant" in repr(results)
