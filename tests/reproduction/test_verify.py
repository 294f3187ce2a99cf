import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from fairens.reproduction.published import KEY
from fairens.reproduction.trial_tables import read_table, recorded
from fairens.reproduction.verification import Verification
from support import ROOT

REFERENCE = ROOT / "results" / "reference"


@pytest.fixture
def results(cli, no_download):
    """The reference trials of `crime`."""
    shutil.copytree(REFERENCE / "crime", "results/crime")
    return pd.read_csv("results/crime/trials.csv")


def test_judges_what_was_run_and_marks_the_rest_missing_or_recorded(cli, results):
    run = cli("verify")
    assert run.code == 0
    cells = pd.read_csv("results/reproduction.csv", index_col=KEY).sort_index()
    cell = cells.loc["crime", "LR", "sd"]
    assert cell["ours"] == pytest.approx(results.query("method == 'LR'")["sd"].mean(), abs=1e-6)
    assert (cell["verdict"], cells.loc["credit", "LR", "sd"]["verdict"]) == ("differs", "missing")
    assert "Left out, for want of results over 50 splits: credit" in run.out

    report = Path("results/reproduction.md").read_text("utf-8")
    for words in ("Why cells differ (recorded)", "racePctAsian", "0.0239 ± 0.0247", "0cf62f1"):
        assert words in report
    latex = Path("results/reproduction.tex").read_text("utf-8")
    assert (latex.count(r"\label{tab:reproduction-"), latex.isascii()) == (6, True)
    assert r"LR & paper & 0.1000 $\pm$ 0.0000" in latex
    assert rf" & ours & {cell['ours']:.4f} $\pm$ {cell['ours_std']:.4f} $\neq$" in latex
    for name in (*(f"figure-{number}" for number in range(2, 7)), "sweep-k", "sweep-lam"):
        assert f"({name}.svg)" in report
        assert Path(f"results/{name}.svg").is_file()


def test_forty_nine_splits_are_missing(results):
    results.query("split < 49").to_csv("results/crime/trials.csv", index=False)
    cells = Verification.of(Path("results")).cells
    assert set(cells.query("experiment == 'crime'")["verdict"]) == {"missing"}


def test_a_lost_match_fails(cli, results):
    results.assign(error=0.9).to_csv("results/crime/trials.csv", index=False)
    run = cli("verify")
    assert (run.code, "error is 0.9000, not" in run.out) == (1, True)


@pytest.mark.parametrize("text", ["method,sd\nLR,high", "method,split,sd,eo,error\nLR,,0,0,0", ""])
def test_a_missing_folder_or_damaged_table_is_refused(cli, results, text):
    Path("results/crime/trials.csv").write_text(text)
    assert (cli("verify nowhere").code, cli("verify").code) == (2, 2)


def test_the_package_carries_the_verdicts_that_the_reference_trials_give(no_download):
    for name, table in Verification.of(REFERENCE).by_name.items():
        assert recorded(name).equals(read_table(REFERENCE / f"{name}.csv"))
        # Table 1 is counted from the Exemplar file, which may not be at hand.
        skipped = table.index[table.isin(["missing", "recorded"]).any(axis=1)]
        assert len(skipped) < len(table) / 5
        found, kept = table.drop(skipped), recorded(name).drop(skipped)
        pd.testing.assert_frame_equal(found, kept, check_dtype=False, atol=1e-6)


def test_every_cell_has_an_account_and_every_conclusion_one_verdict_and_share():
    cells = recorded("reproduction").merge(recorded("explanations"), on=KEY, validate="1:1")
    assert len(cells) == 86
    assert (cells["account"].eq("matches") == cells["verdict"].eq("match")).all()
    assert (cells["account"].eq("matches") | cells["reading"].ne("") | cells["proof"].ne("")).all()
    on = ["conclusion", "experiment"]
    conclusions = recorded("conclusions").merge(recorded("shares"), on=on, validate="1:1")
    assert (len(conclusions), conclusions["readings"].min() > 0) == (53, True)


def test_part_of_the_reference_is_recorded_again_and_the_rest_stays(tmp_path):
    copy_results = runpy.run_path(ROOT / "scripts/record_reference.py")["copy_results"]
    for name in ("new/crime", "new/credit", "old/crime", "old/credit", "old/no_such_config"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "trials.csv").write_text(name)
    with pytest.raises(SystemExit, match="compas"):
        copy_results(tmp_path / "new", tmp_path / "old", ["credit", "compas"])
    copy_results(tmp_path / "new", tmp_path / "old", ["crime"])
    kept = sorted(path.read_text() for path in tmp_path.glob("old/*/trials.csv"))
    assert kept == ["new/crime", "old/credit"]


def test_the_regression_check_sees_a_moved_or_absent_mean():
    departures = runpy.run_path(ROOT / "scripts/regression.py")["departures"]
    reference = pd.read_csv(REFERENCE / "crime/summary.csv")
    moved = reference.copy()
    moved.loc[moved["method"] == "LR", ["sd_mean", "eo_mean"]] += [0.0021, 0.0019]
    assert [line.partition(":")[0] for line in departures(moved, reference)] == ["LR sd_mean"]
    assert departures(reference, reference) == []
    assert departures(reference[:-1], reference)
