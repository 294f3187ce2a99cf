import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

import support
from fairens.workflows import compare
from support import LOANS

QUICK = f"compare {LOANS} --splits 2 --jobs 1"


def test_recommends_by_its_stated_rule_and_hands_over_a_command_and_a_config(cli, loans):
    loans.assign(**{"loan id": np.arange(600), "age": np.arange(600) % 60 + 20.0}).to_csv(
        "loans.csv", index=False
    )
    result = cli(f"{QUICK} --max-gap 0.05 --bands age=30,50 --drop", "loan id")
    assert result.code == 0

    summary = pd.read_csv("results/compare/loans/summary.csv").iloc[1:]
    allowed = summary[summary["sd_mean"] <= 0.05 + summary["noise_floor_mean"]]
    best = allowed.loc[allowed["accuracy_mean"].idxmax()]
    assert f"Recommended: {best['method']}" in result.out
    assert f"right {best['accuracy_mean']:.1%} of the time" in result.out
    assert re.search(r"\nfemale .* gains .*\nmale .* loses", result.out)

    [line] = re.findall(r"fairens (fit .*)", result.out)
    fitted = cli("", *shlex.split(line))
    assert (fitted.code, "category (3 bands)" in fitted.out) == (0, True)
    assert Path("loans.fairens").exists()

    assert cli("run results/compare/loans/loans.yaml --jobs 1").code == 0
    rerun, first = (Path(f"results{at}/loans/trials.csv").read_bytes() for at in ("", "/compare"))
    assert rerun == first


def test_says_when_no_method_beats_the_constant_and_can_select_a_share_instead(cli):
    table = support.loans(1000)
    rare = np.random.default_rng(0).random(1000) < 0.02
    table.assign(decision=np.where(rare, "approved", "denied")).to_csv("loans.csv", index=False)
    result = cli(QUICK)
    assert (result.code, "No method beats the constant" in result.out) == (0, True)
    assert "constant in 2 of 2 splits" in result.out
    assert "fairens fit" not in result.out
    assert re.search(
        r"fairens fit .*--selection-rate 0.2", cli(f"{QUICK} --selection-rate 0.2").out
    )


def test_leaves_out_methods_that_would_take_hours(cli, loans, monkeypatch):
    monkeypatch.setattr(compare, "MAX_SEARCH_WORK", 1e6)
    result = cli(f"{QUICK} --criterion eo")
    assert "Left out situation_boost" in result.err
    assert ("Parity k-NN" in result.out, "true-positive rates" in result.out) == (False, True)


def test_tiny_groups_blanks_and_a_leak_are_noted_and_stop_nothing(cli, loans):
    loans.loc[:1, "sex"], loans.loc[2:4, "income"] = "other", np.nan
    loans.assign(outcome=loans["decision"].str[0]).to_csv("loans.csv", index=False)
    result = cli(f"{QUICK} --keep-group")
    assert result.code == 0
    for words in ("'other' (2 rows)", "3 blank cells", "'outcome' gives the label"):
        assert words in result.err
    assert not re.search(
        r"\bnan\b", result.out + Path("results/compare/loans/summary.md").read_text("utf-8")
    )
