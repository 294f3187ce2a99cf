import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairens
import support
from fairens.training import compare
from support import LOANS

QUICK = f"compare {LOANS} --splits 2 --jobs 1"


@pytest.fixture
def parity_alone(monkeypatch):
    """The papers' methods are most of the time, and most of these tests do not concern them."""
    monkeypatch.setattr(compare, "UNBOUNDED", {})


def fit_recommended(cli, result):
    [line] = re.findall(r"fairens (fit .*)", result.out)
    return cli("", *shlex.split(line))


def test_hands_over_a_command_and_a_config_that_work(cli, loans):
    loans.assign(**{"loan id": np.arange(600), "age": np.arange(600) % 60 + 20.0}).to_csv(
        "loans.csv", index=False
    )
    result = cli(f"{QUICK} --max-gap 0.05 --bands age=30,50 --drop", "loan id")
    assert (result.code, "Recommended: Parity" in result.out) == (0, True)
    assert "too small, or the splits too few, to confirm the bound" in result.out

    # The headline gap is the one in the table of groups.
    [headline] = re.findall(r"Recommended: .* gap of ([\d.]+) points", result.out)
    after = re.findall(r"\n(?:fe)?male +\d+ +\S+% +(\S+)% +(?:gains|loses)", result.out)
    assert float(headline) == pytest.approx(np.ptp(np.array(after, float)), abs=0.11)

    fitted = fit_recommended(cli, result)
    assert (fitted.code, "category (3 bands)" in fitted.out) == (0, True)
    assert cli("run results/compare/loans/loans.yaml --jobs 1").code == 0
    rerun, first = (Path(f"results{at}/loans/trials.csv").read_bytes() for at in ("", "/compare"))
    assert rerun == first


def test_a_tiny_group_does_not_excuse_the_plain_model(cli, parity_alone, undrawn):
    table = support.loans(2000)
    table.loc[:31, "sex"] = "other"
    table.to_csv("loans.csv", index=False)
    result = cli(f"compare {LOANS} --splits 4 --jobs 1")
    assert "Recommended: Parity" in result.out
    assert fit_recommended(cli, result).code in (0, 1)
    new = support.loans(20_000, seed=1)
    approved = fairens.load("loans.fairens").predict(new) == "approved"
    assert abs(support.gap(approved, new["sex"] == "male")) < 0.07


def test_says_when_no_method_beats_the_constant(cli, parity_alone, undrawn):
    table = support.loans(1000)
    rare = np.random.default_rng(0).random(1000) < 0.02
    table.assign(decision=np.where(rare, "approved", "denied")).to_csv("loans.csv", index=False)
    result = cli(QUICK)
    assert (result.code, "No method beats the constant" in result.out) == (0, True)
    assert "constant in 2 of 2 splits" in result.out
    assert ("None qualifies" in result.out, "fairens fit" in result.out) == (True, False)


def test_ranks_fixed_places_by_precision(cli, loans, undrawn):
    result = cli(f"{QUICK} --selection-rate 0.2")
    assert "the most precise" in result.out
    assert re.search(r"fairens fit .*--selection-rate 0.2", result.out)


def test_ranks_unequal_costs_by_cost(cli, parity_alone, undrawn):
    support.loans(2000).to_csv("loans.csv", index=False)
    result = cli(f"{QUICK} --false-negative-cost 2 --max-gap 0.1")
    assert "the least costly" in result.out
    assert "always answering 'approved'" in result.out
    assert re.search(r"fairens fit .*--false-negative-cost 2", result.out)


def test_shows_a_score_beside_its_present_cut_off(cli, undrawn):
    table = support.loans(3000)
    table = table.assign(points=(table["income"] / 80 + 100 * table["savings"]).round())
    table.to_csv("loans.csv", index=False)
    result = cli(f"{QUICK} --score points --cutoff 580 --keep-group")
    [right] = re.findall(r"Present cut-off is right ([\d.]+)%", result.out)
    by_hand = ((table["points"] >= 580) == (table["decision"] == "approved")).mean()
    assert float(right) == pytest.approx(100 * by_hand, abs=3)

    fitted = fit_recommended(cli, result)
    cutoffs = dict(re.findall(r"\n(female|male) +([\d.]+) *(?=\n)", fitted.out))
    decided = fairens.load("loans.fairens").predict(table[["points", "sex"]]) == "approved"
    assert (decided == (table["points"] >= table["sex"].map(cutoffs).astype(float))).all()


def test_leaves_out_methods_that_would_take_hours(cli, loans, monkeypatch, undrawn):
    monkeypatch.setattr(compare, "MAX_SEARCH_WORK", 1e6)
    result = cli(f"{QUICK} --criterion eo --criterion fpr --max-gap 0 --min-ratio 0.5")
    assert "Left out parity_knn, situation_boost" in result.err
    assert "Parity k-NN" not in result.out
    for bounded in ("true-positive-rate gap", "false-positive-rate gap", "impact ratio"):
        assert bounded in result.out


def test_tiny_groups_blanks_and_a_leak_are_noted_and_stop_nothing(cli, loans):
    loans.loc[:1, "sex"], loans.loc[2:4, "income"], loans.loc[5:9, "sex"] = "other", np.nan, None
    loans.assign(outcome=loans["decision"].str[0]).to_csv("loans.csv", index=False)
    result = cli(f"{QUICK} --keep-group")
    assert result.code == 0
    for words in ("'other' (2 rows)", "3 blank cells", "'outcome' was left out"):
        assert words in result.err
    summary = Path("results/compare/loans/summary.md").read_text("utf-8")
    assert not re.search(r"\bnan\b", result.out + summary)
    assert len(pd.read_csv("results/compare/loans/summary.csv")) == 13


def scored(rows):
    """Four in five repay, so that a prudent cut-off is less accurate than approving everyone."""
    random = np.random.default_rng(0)
    sex = random.choice(["female", "male", "Unknown", None], rows, p=[0.46, 0.48, 0.03, 0.03])
    points = random.normal(650 + 20 * (sex == "male"), 50).round()
    repaid = random.random(rows) < 1 / (1 + np.exp((590 - points) / 45))
    table = pd.DataFrame({"sex": sex, "points": points})
    table.assign(decision=np.where(repaid, "approved", "denied")).to_csv("loans.csv", index=False)
    return table


def test_a_prudent_cut_off_is_corrected_and_every_group_gets_its_cut_off(cli, undrawn):
    table = scored(3000)
    result = cli(f"compare {LOANS} --splits 5 --jobs 1 --score points --cutoff 650 --keep-group")
    assert "Recommended: Corrected score (max_gap=0.02)" in result.out
    assert "\nResults\n" in result.out
    fitted = fit_recommended(cli, result)
    assert "no better than" not in fitted.out
    cutoffs = dict(re.findall(r"\n(\S+) +([\d.]+) *(?=\n)", fitted.out))
    own = table["sex"].map(cutoffs).fillna(cutoffs["(other)"])
    by_hand = table["points"] >= own.astype(float)
    assert (by_hand == (fairens.load("loans.fairens").predict(table) == "approved")).all()


def test_no_cut_off_is_called_present_unless_one_was_given(cli, undrawn):
    scored(600)
    for line in (QUICK, f"fit {LOANS} --out m"):
        said = cli(f"{line} --score points").out.lower()
        assert ("best single cut-off" in said, "present" in said) == (True, False)
    assert re.search(r"\neveryone +\d", said)


def test_costs_work_with_more_than_two_groups(cli, loans, parity_alone):
    result = cli(f"{QUICK} --group trade --separately --false-negative-cost 2 --min-group 150")
    assert (result.code, "Plain boosting" in result.out) == (0, True)
    assert "male & " not in result.err


def test_a_label_that_two_columns_give_away_together_is_pointed_out(cli, loans):
    noise = np.random.default_rng(0).normal(size=len(loans))
    loans.assign(asked=noise, paid=noise + (loans["decision"] == "approved")).to_csv("leaky.csv")
    line = f"fit {LOANS} --method logistic --out m"
    assert "all but perfect" in cli(line.replace("loans.csv", "leaky.csv")).out
    assert "all but perfect" not in cli(line).out
