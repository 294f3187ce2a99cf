"""`fairens.audit` against fairlearn, scikit-learn and the command."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn import metrics as theirs
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn import metrics

import fairens
from fairens.auditing.report import terminal_report
from fairens.document.markdown import to_markdown

ROLES = {"prediction": "p", "positive": 1, "label": "y", "group": ["g", "h"]}


def table(rows=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, [3, 2, 2, 2], (rows, 4)), columns=list("ghyp"))
    score = (frame["y"] * frame["g"] / 2 + random.normal(size=rows)).round(1)
    return frame.assign(s=score, w=random.integers(1, 6, rows))


@pytest.mark.parametrize("weight", [None, "w"])
def test_rates_and_ratios_equal_fairlearns(weight):
    frame = table()
    found = fairens.audit(frame, **ROLES, weight=weight)
    rates = {"selection_rate": theirs.selection_rate, "tpr": theirs.true_positive_rate}
    rates |= {"fpr": theirs.false_positive_rate, "precision": metrics.precision_score}
    rates |= {"accuracy": metrics.accuracy_score}
    for columns in (["g"], ["h"], ["g", "h"]):
        expected = theirs.MetricFrame(
            metrics=rates,
            y_true=frame["y"],
            y_pred=frame["p"],
            sensitive_features=frame[columns],
            sample_params={name: {"sample_weight": frame.get(weight)} for name in rates},
        )
        own = found.groups[found.groups["attribute"] == " & ".join(columns)]
        assert own[list(rates)].to_numpy() == pytest.approx(expected.by_group.to_numpy())
        assert own["impact_ratio"].min() == pytest.approx(expected.ratio()["selection_rate"])
    gaps = expected.difference()[["selection_rate", "tpr", "fpr"]]
    assert found.summary.loc[0, ["sd", "eo", "fpr"]].tolist() == pytest.approx(gaps.tolist())


@pytest.mark.parametrize("weight", [None, "w"])
def test_auc_calibration_and_cutoffs_equal_plain_answers(weight):
    frame = table()
    found = fairens.audit(frame, score="s", label="y", positive=1, group="g", weight=weight)
    frame["w"] = frame["w"] if weight else 1

    def mean(rows, values):
        return np.average(values[rows.index], weights=rows["w"])

    groups = [rows for _, rows in frame.groupby("g")]
    areas = [metrics.roc_auc_score(g["y"], g["s"], sample_weight=g["w"]) for g in groups]
    assert found.ranking["auc"].tolist() == pytest.approx(areas)
    for row in found.cutoffs.itertuples():
        chosen = frame["s"] >= row.cutoff
        rates = [mean(rows, chosen) for rows in groups]
        assert row.impact_ratio == pytest.approx(min(rates) / max(rates))
        assert row.accuracy == pytest.approx(mean(frame, chosen == frame["y"]))
    [present] = found.cutoffs.loc[found.cutoffs["present"], "impact_ratio"]
    assert present == pytest.approx(found.summary.loc[0, "impact_ratio"])
    assert found.calibration["count"].sum() == len(frame)
    for row in found.calibration.itertuples():
        rows = groups[int(row.group)].query(f"{row.score_from} <= s <= {row.score_to}")
        assert row.label_rate == pytest.approx(mean(rows, frame["y"]))


def test_totals_give_the_result_of_the_table_written_out():
    frame = table(200)
    options = ROLES | {"score": "s", "within": "part", "min_group": "12%", "max_gap": 0.1}
    frame["part"] = np.arange(200) % 2
    short = fairens.audit(frame, count="w", **options)
    long = fairens.audit(frame.loc[frame.index.repeat(frame["w"])], **options)
    for name in ("summary", "groups", "within", "cutoffs", "ranking", "calibration"):
        pd.testing.assert_frame_equal(getattr(short, name), getattr(long, name))


def test_frames_files_and_the_command_agree(cli):
    frame = table()
    frame.to_csv("t.csv", index=False)
    line = "audit t.csv --prediction p --positive 1 --label y --group g --group h --json"
    printed = json.loads(cli(f"{line} --favourable 0 --min-ratio 0.9 --reference g=1").out)
    for data in (frame, pl.from_pandas(frame), "t.csv"):
        found = fairens.audit(data, **ROLES, favourable=0, min_ratio=0.9, reference="g=1")
        assert found.to_dict() | {"notices": []} == printed | {"notices": []}


def test_python_users_read_their_own_argument_names():
    with pytest.raises(fairens.InputError, match="did you mean 'max_gap'"):
        fairens.audit(table(), **ROLES, maxgap=0.1)
    found = fairens.audit(table(60), **ROLES)
    assert "favourable='0'" in " ".join(found.notices)
    assert "--" not in repr(found) + " ".join(found.notices)


def test_in_a_notebook_it_styles_nothing_else_and_escapes_names():
    frame = table().astype({"g": str}).replace({"g": {"0": "<script>"}})
    html = fairens.audit(frame, prediction="p", positive=1, group="g")._repr_html_()
    [style] = re.findall(r"<style>(.*?)</style>", html, re.DOTALL)
    selectors = re.findall(r"^\s*(\S+).*\{", style, re.MULTILINE)
    assert set(selectors) == {".fairens", "@media"}
    assert ("<script" in html, "<html" in html, "&lt;script&gt;" in html) == (False, False, True)


def test_a_part_without_groups_is_undefined_and_a_column_of_lists_is_no_obstacle():
    frame = table().assign(part=np.arange(600) % 2, tags=[["x"]] * 600)
    frame["h"] = frame["h"].where(frame["part"] == 0)
    found = fairens.audit(frame, **ROLES, within="part", proxies=True, drop="tags")
    assert found.within["sd"].isna().tolist() == [False, True]
    assert "SHA-256" in found.to_html()


def test_parts_come_in_the_order_of_time():
    for values in (["Jan", "Feb", "Apr"], ["31/12/2025", "15/01/2026", "01/02/2026"], [2, 9, 10]):
        frame = table(90).assign(when=values[::-1] * 30)
        found = fairens.audit(frame, **ROLES, within="when")
        assert found.within["value"].tolist() == list(map(str, values))


@example(seed=1047, rows=3, options={"group": "g", "label": "y", "group_probability": "chance"})
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([3, 8, 40, 400]),
    options=st.fixed_dictionaries(
        {"group": st.sampled_from(["g", ["g", "h"]])},
        optional={
            "label": st.just("y"),
            "score": st.just("s"),
            "criterion": st.sampled_from(["eo", "fpr", ["sd", "equalized_odds"]]),
            "max_gap": st.sampled_from([0, 0.1, 1]),
            "min_ratio": st.sampled_from([0.5, 0.8]),
            "separately": st.just(True),
            "favourable": st.just(0),
            "reference": st.just("a"),
            "within": st.just("part"),
            "weight": st.just("w"),
            "control": st.sampled_from(["x", ["x", "part"]]),
            "amount": st.just("pay"),
            "group_probability": st.just("chance"),
        },
    ),
)
def test_the_words_agree_with_the_figures_on_any_table(seed, rows, options):
    random = np.random.default_rng(seed)
    groups = random.choice(5, rows, p=[0.5, 0.3, 0.08, 0.06, 0.06])
    frame = table(rows, seed).assign(
        g=np.array(["a", "b", "c", "Unknown", None])[groups],
        p=(random.random(rows) < random.choice([0, 0.3, 0.4, 1], 5)[groups]).astype(int),
        h=random.integers(0, 2, rows) * (groups == 0),  # each crossed pair costs a regression
        part=random.integers(0, 3, rows),
        x=random.normal(size=rows),
        pay=np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows)),
        chance=random.random(rows),
    )
    try:
        found = fairens.audit(frame, prediction="p", positive=1, **options)
    except fairens.InputError:
        return
    text = to_markdown(terminal_report(found._findings, "t"))
    json.dumps(found.to_dict(), allow_nan=False)
    assert not re.search(r"\b(nan|inf|None)\b", text)
    gated = {"max_gap", "min_ratio"} & {*options}
    assert ("Failed" in found.finding) == (not found.passed)
    assert gated or found.passed
    if found.groups["disadvantaged"].any():
        assert "disadvantaged" in found.finding
    if (found.comparisons.query("measure != 'mean' and part.isna()")["verdict"] == "exceeds").any():
        assert "control" in options or re.search("disadvantaged|ahead", found.finding)
