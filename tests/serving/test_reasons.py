import numpy as np
import pytest

import fairens
import support
from support import LOANS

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
    random, table = np.random.default_rng(0), support.loans(900)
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
        named = refused["reasons"].str.removeprefix("(fairness correction); ")
        assert named.str.startswith(column).all()

    margins = why.filter(like="margin_").sum(axis=1)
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


def test_where_the_correction_overturns_a_decision_it_is_the_first_reason_and_elsewhere_none(
    cli, loans
):
    cli(f"fit {LOANS} --out m.fairens --keep-group --param estimator=logistic")
    why = fairens.load("m.fairens").decide(loans, explain=True)
    overturned = (why["score"] > 0.5) != (why["score_before_correction"] > 0.5)
    assert overturned.sum() > 20
    assert why["reasons"][overturned].str.startswith("(fairness correction)").all()
    assert not why["reasons"][~overturned].str.contains("correction").any()
    unclipped = why[why["score"].between(0.001, 0.999)]
    moved = 2 * (unclipped["score"] - unclipped["score_before_correction"])
    assert unclipped["margin_correction"].tolist() == pytest.approx(list(moved), abs=3e-6)


@pytest.mark.parametrize("method", ["parity", "parity_knn"])
def test_a_refusal_for_want_of_places_is_not_put_down_to_fairness(cli, loans, method):
    cli(f"fit {LOANS} --out m.fairens --method {method} --selection-rate 0.1 --max-gap 1")
    why = fairens.load("m.fairens").decide(loans, explain=True)
    crowded_out = (why["score_before_correction"] > 0.5) & (why["prediction"] == "denied")
    assert crowded_out.sum() > 100
    assert why["reasons"][crowded_out].str.contains("correction").mean() < 0.1
