import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fairens.reproduction import cells
from fairens.reproduction.conclusions import weigh
from fairens.reproduction.evidence import read_texts, recorded
from fairens.reproduction.explanations import best_attempt
from support import ROOT

REFERENCE = ROOT / "results" / "reference"
NOISE = pd.Series(np.tile([-0.01, 0.01], 25))


@pytest.fixture
def results(cli, no_download):
    """The reference trials of `crime`."""
    shutil.copytree(REFERENCE / "crime", "results/crime")
    return pd.read_csv("results/crime/trials.csv")


def verdicts():
    return pd.read_csv("results/reproduction.csv", index_col=cells.KEY).sort_index()


@pytest.mark.parametrize(
    ("metric", "published", "ours", "verdict"),
    [
        ("sd", "0.100", NOISE * 0 + 0.115, "match"),
        ("sd", "0.100", NOISE * 0 + 0.116, "differs"),
        ("sd", "0.100", NOISE * 2 + 0.140, "match"),
        ("sd", "0.100", NOISE * 2 + 0.141, "differs"),
        ("flips", "40", NOISE * 0 + 44, "match"),
        ("flips", "40", NOISE * 0 + 45, "differs"),
    ],
)
def test_the_rule_at_its_edges(metric, published, ours, verdict):
    assert cells.judge(SimpleNamespace(metric=metric, value=published), ours).verdict == verdict


@pytest.mark.parametrize(
    ("needs", "means", "verdict"),
    [
        ("all", [0.05, 0.05], "holds"),
        ("all", [0.05, 0.005], "inconclusive"),  # significant only without the correction
        ("all", [0.05, -0.05], "fails"),
        ("all", [0.0115], "holds"),
        ("all", [0.0115, 0.0115, 0.0115], "inconclusive"),  # Holm
        ("most", [0.05, 0.05, -0.05], "holds"),
        ("most", [0.05, -0.05, -0.05], "fails"),
        ("none", [0, 0.05], "holds"),
        ("none", [0, -0.05], "fails"),
    ],
)
def test_conclusions_are_weighed_by_the_corrected_test(needs, means, verdict):
    differences = {str(place): NOISE + mean for place, mean in enumerate(means)}
    assert weigh(differences, needs, overlap=0.25)[0] == verdict


def test_judges_what_was_run_and_marks_the_rest_missing(cli, results):
    run = cli("verify")
    assert run.code == 0
    cell = verdicts().loc["crime", "LR", "sd"]
    assert cell["ours"] == pytest.approx(results.query("method == 'LR'")["sd"].mean(), abs=1e-6)
    assert (cell["verdict"], verdicts().loc["credit", "LR", "sd"]["verdict"]) == (
        "differs",
        "missing",
    )
    assert "Left out, for want of results over 50 splits: credit" in run.out
    assert "(recorded)" in run.out
    assert "racePctAsian" in Path("results/reproduction.md").read_text("utf-8")


def test_forty_nine_splits_are_missing(cli, results):
    results.query("split < 49").to_csv("results/crime/trials.csv", index=False)
    assert cli("verify").code == 0
    assert set(verdicts().loc["crime", "verdict"]) == {"missing"}


def test_a_lost_match_fails(cli, results):
    results.assign(error=0.9).to_csv("results/crime/trials.csv", index=False)
    run = cli("verify")
    assert (run.code, "error is 0.9000, not" in run.out) == (1, True)


def test_a_missing_folder_or_damaged_table_is_refused(cli, results):
    Path("results/crime/trials.csv").write_text("method,sd\nLR,high")
    assert (cli("verify nowhere").code, cli("verify").code) == (2, 2)


def test_the_package_carries_the_reference_verdicts():
    for name in ("reproduction", "explanations", "conclusions"):
        assert recorded(name).equals(read_texts(REFERENCE / f"{name}.csv"))
    assert len(recorded("reproduction")) == 86
    assert set(recorded("reproduction")["verdict"]) == {"match", "differs"}
    assert set(recorded("conclusions")["source"]) == {"this run"}


def test_the_regression_check_sees_a_moved_or_absent_mean():
    departures = runpy.run_path(ROOT / "scripts/regression.py")["departures"]
    reference = pd.read_csv(REFERENCE / "crime/summary.csv")
    moved = reference.copy()
    moved.loc[moved["method"] == "LR", ["sd_mean", "eo_mean"]] += [0.0021, 0.0019]
    assert [line.partition(":")[0] for line in departures(moved, reference)] == ["LR sd_mean"]
    assert departures(reference, reference) == []
    assert departures(reference[:-1], reference)


def test_a_match_through_a_wide_spread_accounts_for_nothing():
    row = pd.DataFrame({"metric": ["sd"], "value": "0.02", "ours": 0.5, "verdict": "differs"})
    attempt = {"config": "c", "change": "x", "kind": "known", "metric": "sd", "value": "0.02"}
    wide = attempt | {"variant": "wide", "ours": 0.25, "verdict": "match"}
    near = attempt | {"variant": "near", "ours": 0.06, "verdict": "differs"}
    assert best_attempt(pd.DataFrame([wide]), row)[1] == set()
    best, accounted = best_attempt(pd.DataFrame([wide, near]), row)
    assert (best["variant"].item(), accounted) == ("near", {"sd"})
