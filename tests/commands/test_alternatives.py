"""The search finds a real alternative, claims none where there is no gap, and can be filed."""

from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from xgboost import XGBClassifier

import fairens
from fairens import Dataset, InputError
from fairens.training.alternatives import of_estimator
from fairens.training.alternatives.performance import Performance


def book(rows, seed, behind=0.6):
    """`area` stands in for a merit that `tested` measures, and it marks the group too."""
    random = np.random.default_rng(seed)
    b, merit = random.random(rows) < 0.3, random.normal(size=rows)
    income = random.normal(size=rows)
    X = pd.DataFrame({"income": income, "tested": merit - behind * b})
    X["area"] = random.normal(size=rows) - 4 * behind * b
    repaid = random.random(rows) < expit(1.5 * income + 0.6 * X["tested"] + 1 - behind * b / 2)
    return X, np.where(repaid, "repaid", "defaulted"), np.where(b, "b", "a")


def ratio(approved, group):
    rates = pd.Series(approved).groupby(group).mean()
    return rates.min() / rates.max()


def search(X, y, group, learner=None, **options):
    learner = LogisticRegression() if learner is None else learner
    return fairens.alternatives(learner, X, y, sensitive_features=group, jobs=1, **options)


def test_the_gain_of_an_alternative_holds_on_fresh_rows():
    new, new_y, new_group = book(40_000, 99)
    for seed in range(2):
        X, y, group = book(6_000, seed)
        found = search(X, y, group, pos_label="defaulted", favourable="repaid", cutoff=0.3)
        today = LogisticRegression().fit(X, y).predict_proba(new)[:, 0]
        risks = found.best.predict_proba(new[found.columns])[:, 0]
        approved = risks <= found.cutoff
        assert type(found.best) is LogisticRegression
        assert ratio(approved, new_group) > ratio(today < 0.3, new_group) + 0.08
        assert approved.mean() == pytest.approx((today < 0.3).mean(), abs=0.04)
        defaulted = new_y == "defaulted"
        assert roc_auc_score(defaulted, risks) > roc_auc_score(defaulted, today) - 0.015


def test_with_no_gap_none_is_reported(monkeypatch):
    monkeypatch.setattr(of_estimator, "search_report", lambda *_: None)  # nothing here reads it
    found = []
    for seed in range(10):
        X, y, group = book(1_200, seed, behind=0)
        X["area"] += 2 * (group == "b")  # so retraining could move the groups apart
        found.append(search(X, y, group).best is not None)
    assert sum(found) <= 1


def test_figures_match_scikit_learns_and_paired_intervals_cover_the_truth():
    def changes(rows, seed):
        X, y, group = book(rows, seed)
        weights = pd.Series(1 + 3.0 * (X["income"] > 0))
        twice = np.arange(rows).repeat(2)
        data = Dataset(
            X,
            pd.Series(y == "repaid"),
            pd.Series(group),
            weights=weights,
            ids=pd.Series(range(rows)),
        )
        data = data._rows(twice)
        scores = [data.features @ np.array(slopes) for slopes in ([1.5, 0.6, 0.2], [1.5, 0.3, 0])]
        groups, folds = data.counted_groups, [np.arange(2 * rows)]
        old, new = (Performance(data, groups, x.to_numpy(), folds, 0.6) for x in scores)
        expected = roc_auc_score(data.labels, scores[0], sample_weight=data.weights)
        assert old.auc.value == pytest.approx(expected)
        return [getattr(new, x) - getattr(old, x) for x in ("auc", "bad_rate", "lowest_ratio")]

    truth = [change.value for change in changes(200_000, 999)]
    ends = np.array([[change.interval for change in changes(1_500, seed)] for seed in range(100)])
    assert ((ends[..., 0] < truth) & (truth < ends[..., 1])).mean(axis=0).min() >= 0.9


def test_the_learners_constraints_follow_its_columns_and_a_grid_is_tried(tmp_path):
    X, y, group = book(2_000, 0)
    learner = XGBClassifier(n_estimators=10, max_depth=2, n_jobs=1, monotone_constraints=(1, 1, 0))
    attributes = pd.DataFrame({"race": group, "<b>age": np.where(X["income"] > 0, "old", "young")})
    found = search(X, y == "repaid", attributes, learner, grid={"max_depth": [1]}, out=tmp_path)
    table = pd.read_csv(tmp_path / "candidates.csv")
    assert table["auc"].notna().all()
    assert {"Without income", "With max_depth=1"} < set(table["candidate"])
    assert {"ratio[race=b]", "ratio[<b>age=young]_change_low"} < set(table)
    assert table["approval_rate"].std() < 0.02
    assert "<b>age" not in found.to_html() == (tmp_path / "report.html").read_text("utf-8")


def test_the_whole_table_decides_which_groups_are_judged():
    X, y, group = book(3_000, 0)
    rows = np.flatnonzero(group == "a")
    group[rows[:36]], group[rows[36:40]] = "c", "d"  # 27 of the first are searched, and 9 set aside
    found = search(X, y, group)
    assert {"ratio[group=c]", "ratio[group=d]"} & set(found.candidates) == {"ratio[group=c]"}
    page = unescape(found.to_html())
    assert ("approval rate, group: c" in page, "fewer than 30 rows: 'd'" in page) == (True, True)


def test_the_report_names_a_group_with_no_row_set_aside():
    X, y, group = book(3_000, 0)
    group[np.flatnonzero(y == "defaulted")[:2]] = "c"
    page = unescape(search(X, y, group, min_group=0).to_html())
    assert "These figures leave out 'c'" in page


def test_groups_may_be_probabilities():
    X, y, group = book(10_000, 0)
    chances = expit(np.random.default_rng(0).normal(np.where(group == "b", 2, -2), 2) - 0.85)
    found = search(X.to_numpy(), y, None, group_probability=pd.DataFrame({"b": chances}))
    new, _, new_group = book(20_000, 99)
    approved = found.best.predict_proba(new.to_numpy()[:, found.columns])[:, 1] > found.cutoff
    assert ratio(approved, new_group) > found.candidates["lowest_ratio"][0] + 0.03


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"cutoff": 0.3, "selection_rate": 0.5}, "not both"),
        ({"cutoff": 650}, "cutoff takes"),
        ({"cutoff": 1e-9}, "every row the same decision"),
        ({"favourable": "paid"}, "not among"),
        ({"min_group": 200}, "two known groups of 200 rows"),
        ({"min_group": "2%"}, "min_group takes"),
    ],
)
def test_slips_are_refused(options, refusal):
    with pytest.raises(InputError, match=refusal):
        search(*book(400, 0), **options)


def test_the_command_saves_the_winner_and_resumes(cli):
    X, y, group = book(6_000, 0)
    X.round(3).assign(outcome=y, race=group).to_csv("book.csv", index=False)
    line = (
        "alternatives book.csv --label outcome --positive defaulted --favourable repaid "
        "--group race --cutoff 0.3 --monotone income=- --param max_iter=20 --jobs 1 "
        "--grid max_depth=2"
    )
    first = cli(line)
    assert "A less discriminatory alternative was found" in first.out
    folder = Path("results/alternatives/book")
    today = pd.read_csv(folder / "candidates.csv").iloc[0]
    model, (new, _, new_group) = fairens.load(folder / "alternative.fairens"), book(10_000, 99)
    approved = model.predict(new) == "repaid"
    assert approved.mean() == pytest.approx(today["approval_rate"], abs=0.04)
    assert ratio(approved, new_group) > today["lowest_ratio"] + 0.05
    assert (model.predict(new.assign(income=new["income"] + 0.2))[approved] == "repaid").all()
    assert cli(line).out == first.out
    assert "is not" in cli(line.partition("--monotone")[0] + "--method parity").err
