import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fairens
import support
from support import LOANS, ROOT

# Some rows here are chosen for their decision, which makes a batch unlike the training rows.
pytestmark = pytest.mark.filterwarnings("ignore::fairens.errors.InputWarning")

METHODS = [
    "parity",
    "logistic",
    "gradient_boosting",
    "situation_boost --param n_estimators=5",
    "adaboost --param n_estimators=5",
    "weighted_adaptation",
    "parity_knn --param n_neighbors=15",
]


@pytest.mark.parametrize("method", METHODS)
def test_a_planted_cause_of_a_refusal_comes_first_and_the_parts_add_up(cli, method):
    # With the table's own seed, the record would be drawn as sex was, and be a copy of it.
    random, table = np.random.default_rng(1), support.loans(900)
    table["past record"] = random.choice(
        ["clean", "paid late", "defaulted"], 900, p=[0.6, 0.2, 0.2]
    )
    table.loc[table["past record"] == "defaulted", "decision"] = "denied"
    table.to_csv("loans.csv", index=False)
    assert cli(f"fit {LOANS} --out m.fairens --method {method}").code == 0

    model = fairens.load("m.fairens")
    why = model.decide(table, explain=True)
    plain_score = why.get("score_before_correction", why["score"])
    sound = table[(plain_score > 0.5) & (table["income"] > 44_000) & (table["savings"] > 0)]
    for column, planted in {"past record": "defaulted", "savings": -4, "income": 15_000}.items():
        harmed = model.decide(sound.assign(**{column: planted}), explain=True)
        refused = harmed[harmed["prediction"] == "denied"]
        assert len(refused) > 10
        assert refused["reasons"].str.startswith(column).all()

    margins = why.filter(regex="^margin_(baseline|from_|vote)").sum(axis=1)
    assert ((1 + margins.clip(-1, 1)) / 2).tolist() == pytest.approx(list(why["score"]), abs=1e-6)
    assert ("margin_correction" in why) == method.startswith("parity")


def test_a_column_that_the_model_ignores_gets_no_part_and_is_no_reason(cli, loans):
    loans["shoe size"] = np.random.default_rng(0).integers(36, 47, len(loans))
    loans.to_csv("loans.csv", index=False)
    stumps = "--method gradient_boosting --param max_iter=10 --param max_depth=1"
    cli(f"fit {LOANS} --out m.fairens {stumps}")
    model = fairens.load("m.fairens")
    why = model.decide(loans, explain=True)
    assert model.decide(loans.assign(**{"shoe size": 36}))["score"].equals(why["score"])
    assert not why["margin_from_shoe size"].any()
    assert set(why["reasons"].str.split("; ").explode()) <= {"income", "savings", ""}


def applicants(rows, seed):
    """Income and debt drive the label. Income differs by team, and hobby only hints at the team."""
    random = np.random.default_rng(seed)
    side = random.choice([-0.5, 0.5], rows)
    income, debt, hobby = random.normal(size=(3, rows)) + np.outer([0.8, 0, 2], side)
    yes = random.random(rows) < expit(1.5 * income - debt)
    table = pd.DataFrame({"income": income, "debt": debt, "hobby": hobby}).round(3)
    return table.assign(team=np.where(side > 0, "g1", "g0"), y=np.where(yes, "yes", "no"))


def test_a_refusal_seldom_names_a_column_that_helped(cli):
    table = applicants(20_000, seed=3)
    table.to_csv("all.csv", index=False)
    table[:3000].to_csv("some.csv", index=False)
    cli("fit all.csv --label y --positive yes --group team --out m.fairens")
    assert cli("predict m.fairens some.csv --explain --out why.csv").code == 0
    model, refused = fairens.load("m.fairens"), pd.read_csv("why.csv").query("prediction == 'no'")
    for column in ("income", "debt", "hobby"):
        named = refused[refused["reasons"].str.contains(column, na=False)]
        others = table[column].sort_values().iloc[250::500]
        swapped = [model.decide(named.assign(**{column: value}))["score"] for value in others]
        assert len(named) > 300
        assert (named["score"] > np.mean(swapped, axis=0)).mean() <= 0.05


@pytest.mark.filterwarnings("ignore::fairens.InputWarning")  # the rows have blanks
def test_a_model_saved_in_an_earlier_format_puts_its_correction_down_to_columns():
    folder = ROOT / "tests" / "saved_models" / "format_2"
    model, rows = fairens.load(folder / "parity_score.fairens"), pd.read_csv(folder / "rows.csv")
    women, men = (model.decide(rows.assign(sex=sex), explain=True) for sex in ("female", "male"))
    assert (women["margin"] > men["margin"]).any()
    assert (women["margin_from_sex"] >= 0).all()
    assert (men["margin_from_sex"] < 0).all()


def test_where_a_kept_group_overturns_a_decision_its_column_is_a_reason(cli, loans):
    cli(f"fit {LOANS} --out m.fairens --keep-group --param estimator=logistic")
    why = fairens.load("m.fairens").decide(loans, explain=True)
    overturned = (why["score"] > 0.5) != (why["score_before_correction"] > 0.5)
    assert overturned.sum() > 20
    assert why["reasons"][overturned].str.contains("sex").all()
    assert set(why["reasons"].str.split("; ").explode()) <= {*loans, ""}
    unclipped = why[why["score"].between(0.001, 0.999)]
    moved = 2 * (unclipped["score"] - unclipped["score_before_correction"])
    assert unclipped["margin_correction"].tolist() == pytest.approx(list(moved), abs=3e-6)


@pytest.mark.parametrize("method", ["parity", "parity_knn"])
def test_a_refusal_for_want_of_places_is_not_put_down_to_fairness(cli, loans, method):
    cli(f"fit {LOANS} --out m.fairens --method {method} --selection-rate 0.1 --max-gap 1")
    why = fairens.load("m.fairens").decide(loans, explain=True)
    crowded_out = (why["score_before_correction"] > 0.5) & (why["prediction"] == "denied")
    assert crowded_out.sum() > 100
    plain = why["margin"] - why["margin_correction"]
    assert (plain[crowded_out] > 0).mean() < 0.1
