"""Accuracy at an equal gap: who is credited with what, and who is tested against whom."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairens
from fairens.document.latex import to_latex
from fairens.document.markdown import to_markdown
from fairens.experiment.job import Changes, load_study
from fairens.experiment.leaderboard import common_gap
from fairens.experiment.report.across_datasets import study_report
from fairens.experiment.report.standings import leaderboard
from fairens.experiment.report.summary import run_report
from fairens.experiment.results import Results
from fairens.experiment.run.runner import PlanRun
from fairens.metrics import METRICS
from support import biased

WOBBLE = np.array([-0.01, 0, 0.01])


class Lottery:
    base_learner = "logistic"

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.random.default_rng(0).integers(0, 2, len(X))


class ByGroup(Lottery):
    def predict(self, X, sensitive_features):
        return sensitive_features


def synthetic(seed=0):
    X, y, group = biased(3000, seed, shift=2)
    return fairens.Dataset(pd.DataFrame(X), pd.Series(y == 1), pd.Series(group))


def planted(curves, aware=(), **config):
    """Results in which each label's rows have these (gap, accuracy) points. The constant has .6."""
    methods = [
        {
            "method": "prejudice_remover",
            "label": label,
            "ours": label == "ours",
            "grid": {"eta": list(range(len(points)))},
        }
        for label, points in curves.items()
    ]
    study = load_study({"dataset": "german", "methods": methods, **config}, Changes(splits=3))
    points = [(0, 0.6), *(point for points in curves.values() for point in points)]
    facts = {"tuned": {}, "flips": None, "bound_met": None, "variant": "", "ignores_weights": False}
    records = {}
    for row, (gap, accuracy) in zip(study.plans[0].rows, points, strict=True):
        for split, wobble in enumerate(WOBBLE * (row.label == "ours")):
            metrics = dict.fromkeys(METRICS, 0.5) | {"sd": gap, "accuracy": accuracy + wobble}
            records[row, split] = facts | {"metrics": metrics, "uses_group": row.label in aware}
    return Results(study, [PlanRun(records)])


@pytest.fixture
def at_a_tenth(monkeypatch):
    monkeypatch.setattr("fairens.experiment.leaderboard.common_gap", lambda *_: 0.1)


def test_a_method_is_credited_only_with_what_its_own_skilled_rows_reach(at_a_tenth):
    curves = {
        "ours": [(0.05, 0.82), (0.2, 0.88)],
        "stops short": [(0, 0.7)],
        "near miss": [(0.11, 0.8), (0.3, 0.95)],
        "collapses": [(0, 0.6), (0.12, 0.99)],
        "lottery": [(0, 0.5)],
        "constant": [(0, 0.6)],
    }
    board = planted(curves, leaderboard={}).leaderboard
    assert board["method"].tolist() == [*list(curves)[:4], "constant", "lottery"]
    assert board["rank"].tolist() == [1, 2, 3, 4, 5.5, 5.5]
    assert board["standing"].tolist() == ["reached"] * 2 + ["missed"] * 2 + ["no skill"] * 2
    assert board["accuracy"][:3].tolist() == pytest.approx([0.84, 0.7, 0.8])
    assert board["gap_reached"][:4].tolist() == pytest.approx([0.1, 0, 0.11, 0.12])
    # Nadeau and Bengio's interval, for a spread of .01 and one test row to four training rows.
    error = stats.t.ppf(0.975, 2) * 0.01 * np.sqrt(1 / 3 + 1 / 4)
    assert board.loc[0, ["accuracy_error", "margin_error"]].tolist() == pytest.approx([error] * 2)


@pytest.mark.parametrize(
    ("accuracy", "words"), [(0.78, "ahead on german (+2.00"), (0.83, "behind on german (-3.00")]
)
def test_wins_and_losses_have_margins_against_a_rival_that_needs_no_group(
    at_a_tenth, accuracy, words
):
    curves = {"ours": [(0, 0.8)], "blind": [(0, accuracy)], "aware": [(0, 0.9)], "far": [(0.3, 1)]}
    report = to_markdown(study_report(planted(curves, ["aware"], leaderboard={}), []))
    assert f"{words} points against blind)" in report
    assert "aware, which needs the group to predict, leads it on german by 10.00 points" in report
    assert "gap 0.300 (4)" in report


def test_all_are_tested_against_the_reference_at_an_equal_gap(at_a_tenth):
    curves = {"a": [(0.1, 0.8)], "b": [(0.01, 0.7)], "ours": [(0.05, 0.82), (0.2, 0.88)]}
    board = planted(curves, leaderboard={}, reference="a").leaderboard.set_index("method")
    assert board["against"].to_dict() == {"ours": "a", "a": "ours", "b": "a"}
    assert board["margin"][["ours", "a", "b"]].tolist() == pytest.approx([0.04, -0.04, -0.1])
    # Of the two tests, b's has no spread and so comes first. The other is then adjusted no further.
    t = 0.04 / (WOBBLE.std(ddof=1) * np.sqrt(1 / 3 + 0.25))
    assert board["p_margin"][["ours", "a"]].tolist() == pytest.approx([2 * stats.t.sf(t, 2)] * 2)

    results = planted(curves, reference="ours")
    table = results.comparisons.set_index(["metric", "method"])
    assert table.loc["accuracy", "against"].tolist() == ["ours (eta=0)"] * 2
    differences = table.loc["accuracy_at_equal_gap", "difference"].tolist()
    assert differences == pytest.approx([-0.04, np.nan], nan_ok=True)
    assert "Differences from ours" in to_markdown(run_report(results, []))


@pytest.mark.parametrize("criterion", ["sd", "eo", "equalized_odds"])
def test_the_common_gap_is_the_bound_plus_what_a_lottery_shows(criterion):
    config = {"dataset": "german", "method": "logistic", "leaderboard": {"max_gap": 0.03}}
    plan = load_study(config, Changes(splits=1)).plans[0]
    [rows] = plan.test_rows
    labels, group = plan.dataset.positive[rows], plan.dataset.all_groups.codes[rows]
    draws = np.random.default_rng(0).random((4000, len(rows))) < 0.7
    among = {"sd": [labels | ~labels], "eo": [labels], "equalized_odds": [labels, ~labels]}
    gaps = [
        np.ptp([draws[:, own & (group == code)].mean(axis=1) for code in (0, 1)], axis=0)
        for own in among[criterion]
    ]
    assert common_gap(plan, criterion) == pytest.approx(
        0.03 + np.max(gaps, axis=0).mean(), rel=0.05
    )


@pytest.fixture(scope="module")
def contests():
    """One study, with its methods in two orders."""
    grid = {"criterion": ["sd", "equalized_odds"], "max_gap": [0, 0.2]}
    methods = [
        ByGroup,
        Lottery,
        "logistic",
        {"method": "logistic", "label": "twin"},
        {"method": "linear_post", "grid": grid},
    ]
    config = {
        "datasets": {"one": synthetic(0), "two": synthetic(1)},
        "leaderboard": {"criterion": ["sd", "equalized_odds"], "max_gap": 0.05},
    }
    orders = (methods, [methods[at] for at in (4, 3, 1, 2, 0)])
    return [fairens.run(config | {"methods": order}, splits=2, jobs=1) for order in orders]


def test_neither_a_lottery_nor_the_group_alone_outranks_a_method_with_skill(contests):
    board = contests[0].leaderboard.set_index("method")
    assert set(board.loc["linear_post", "standing"]) == {"reached"}
    assert set(board.loc["ByGroup", "standing"]) == {"missed"}  # though it beats the constant
    assert board.loc["Lottery", "rank"].tolist() == [5] * 4
    assert board.loc["ByGroup", "rank"].tolist() == [4] * 4


def test_the_order_of_the_methods_changes_nothing(contests):
    first, second = contests
    pd.testing.assert_frame_equal(first.leaderboard, second.leaderboard, check_exact=True)
    assert leaderboard(first) == leaderboard(second)


def test_latex_has_the_means_and_spreads_beside_the_leaderboard(contests):
    labels = re.findall(r"\\label\{tab:experiment-(.*?)\}", to_latex(study_report(contests[0], [])))
    assert {"accuracy", "ranks-at-an-equal-equalized-odds-gap-over-logistic"} < set(labels)
    assert len(set(labels)) == len(labels)
