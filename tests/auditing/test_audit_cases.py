"""Tables on which a plain comparison of selection rates says the wrong thing."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fairens

COLUMNS = """outcome measure attribute group against part controlled value against_value gap gap_low
gap_high ratio ratio_low ratio_high z smd shortfall p_raw p_value verdict""".split()  # noqa: SIM905


def totals(header, *rows):
    """Each row ends in how many were selected, and how many there are."""
    both = [(*key, p, n) for *key, yes, size in rows for p, n in [(1, yes), (0, size - yes)]]
    return pd.DataFrame(both, columns=[*header.split(), "p", "n"])


def audited(table, **options):
    return fairens.audit(table, **{"prediction": "p", "positive": 1, "count": "n"} | options)


def row(found, **wanted):
    rows = found.comparisons
    [only] = rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)].itertuples()
    return only


def test_a_row_of_the_table_worked_by_hand():
    found = audited(totals("g", ("a", 480, 1500), ("b", 300, 1200)), group="g")
    assert list(found.comparisons) == COLUMNS
    b = row(found, group="b", against="a", measure="selection_rate", outcome="p")
    z = -0.07 / np.sqrt(780 / 2700 * 1920 / 2700 * (1 / 1500 + 1 / 1200))
    figures = b.value, b.against_value, b.gap, b.ratio, b.shortfall, b.z
    assert figures == pytest.approx((0.25, 0.32, -0.07, 0.25 / 0.32, 84, z))
    assert b.gap_low < b.gap < b.gap_high < 0
    assert (b.verdict, b.controlled, pd.isna(b.part)) == ("undecided", False, True)
    assert found.to_dict()["comparisons"][0]["ratio"] == b.ratio


def test_a_gap_in_every_job_fails_though_the_totals_hide_it():
    easy, hard = [("m", 12, 20), ("f", 24, 60)], [("m", 18, 60), ("f", 4, 20)]
    table = totals("job g", *((job, *x) for job in range(20) for x in (easy, hard)[job % 2]))
    assert audited(table, group="g", min_ratio=0.8).passed
    found = audited(table, group="g", within="job", min_ratio=0.8)
    assert (found.passed, row(found, controlled=True).ratio) == (False, pytest.approx(2 / 3))
    assert found.finding.startswith("Failed: the pooled impact ratio for 'f' against 'm'")


def test_groups_that_share_no_part_fail_no_pooled_bound_but_cannot_pass_a_controlled_one():
    table = totals("site g", ("x", "a", 500, 1000), ("y", "b", 500, 1000))
    assert audited(table, group="g", within="site", min_ratio=0.8).passed
    found = audited(table, group="g", control="site", min_ratio=0.8)
    assert (found.passed, row(found, controlled=True).verdict) == (False, "undecided")
    assert "the controls all but state the group" in found.finding


def test_a_control_takes_the_bound_and_the_raw_gap_stands_beside_it():
    cells = [("x", "a", 640, 800), ("x", "b", 160, 200), ("y", "a", 40, 200), ("y", "b", 160, 800)]
    table = totals("dept g", *cells, ("z", "b", 10, 50))
    found = audited(table, group="g", control="dept", min_ratio=0.8)
    assert (found.passed, row(found, controlled=True).ratio) == (True, pytest.approx(1))
    for words in ("would fail without the controls", "itself carry discrimination", "have a like"):
        assert words in found.finding
    assert "1,000 of the 1,050" in found.finding


def test_each_attributes_line_has_its_own_raw_figures():
    cells = [
        (d, g, h, 40 + 20 * (g == "a") + 10 * (h == "u"), 100)
        for d in "xy"
        for g in "ab"
        for h in "uv"
    ]
    finding = audited(totals("dept g h", *cells), group=["g", "h"], control="dept").finding
    [line] = [line for line in finding.splitlines() if line.startswith("- By h,")]
    assert "Without controls it is 50.0% against 60.0%" in line


def test_within_crosses_its_columns():
    table = totals("h k g", *((h, k, g, 20, 50) for h in "xy" for k in "uv" for g in "ab"))
    found = audited(table, group="g", within=["h", "k"])
    assert found.within["value"].tolist() == ["x & u", "x & v", "y & u", "y & v"]


def test_missed_positives_are_in_the_finding():
    rows = [("w", 1, 160, 200), ("w", 0, 140, 800), ("b", 1, 80, 200), ("b", 0, 220, 800)]
    found = audited(totals("g y", *rows), group="g", label="y")
    headline, first, *_ = found.finding.splitlines()
    assert headline == "The group 'b' is disadvantaged in true-positive rate."
    assert "40.0% of 'b' get '1', against 80.0% of 'w'" in first
    assert (found.passed, row(found, measure="selection_rate").gap) == (True, 0)


def test_a_score_that_underrates_a_group_is_found_by_calibration():
    random = np.random.default_rng(0)
    low, score = random.random(6000) < 0.3, random.random(6000)
    repaid = random.random(6000) < 0.1 + 0.6 * score + 0.2 * low
    table = pd.DataFrame({"g": np.where(low, "b", "a"), "s": score, "y": repaid})
    found = fairens.audit(table, score="s", label="y", positive=True, group="g")
    assert row(found, measure="calibration", group="b").gap == pytest.approx(0.2, abs=0.03)
    assert "Calibration by g: 'b' is disadvantaged" in found.finding


def test_an_attribute_does_not_depend_on_the_others_or_on_the_parts():
    races = [("w", 120), ("b", 80), ("h", 80), ("a", 60)]
    table = totals(
        "g h",
        *(
            (g, h, round(n * r), n)
            for h, n in races
            for g, r in ["m5", "f4"]
            for r in [int(r) / 10]
        ),
    )
    alone = row(audited(table, group="g"), attribute="g")
    for options in ({"group": ["g", "h"]}, {"group": "g", "within": "h"}):
        rows = audited(table, **options).comparisons.query("part.isna() and not controlled")
        own = rows[rows["attribute"] == "g"].iloc[0]
        assert (own.p_value, own.ratio_low) == (alone.p_value, alone.ratio_low)
    assert audited(table, group=["g", "h"]).to_dict()["p_value"] == pytest.approx(3 * alone.p_value)


FUNNEL = pd.DataFrame(
    [
        *[("m", 1, 1, 200), ("m", 1, 0, 200), ("m", 0, None, 100)],
        *[("f", 1, 1, 100), ("f", 1, 0, 100), ("f", 0, None, 300)],
    ],
    columns=["g", "screen", "interview", "n"],
)


@pytest.mark.parametrize("filled", [False, True])
def test_each_stage_is_judged_among_those_who_reached_it(filled):
    table = FUNNEL.fillna(0) if filled else FUNNEL
    found = audited(table, prediction=None, stage=["screen", "interview"], group="g", min_ratio=0.8)
    ratios = found.comparisons.set_index("outcome")["ratio"].to_dict()
    assert (found.passed, ratios) == (False, {"screen": 0.5, "interview": 1, "all stages": 0.5})


def test_a_blank_in_one_outcome_or_in_the_label_removes_nobody_from_another():
    both = audited(FUNNEL, prediction=["screen", "interview"], group="g", min_ratio=0.8)
    assert (both.passed, both.comparisons["ratio"].tolist()) == (False, [0.5, 1])
    labelled = audited(FUNNEL, prediction="screen", label="interview", group="g")
    assert labelled.groups[["count", "precision"]].to_numpy().tolist() == [[500, 0.5]] * 2


def test_a_stage_that_shuts_a_group_out_or_that_nobody_reaches():
    options = {"prediction": None, "stage": ["screen", "interview"], "group": "g", "min_ratio": 0.8}
    for passing in (FUNNEL["g"] == "m", FUNNEL["n"] == 100):
        table = FUNNEL.assign(screen=FUNNEL["screen"] * passing)
        assert not audited(table, **options).passed
    nobody = audited(
        FUNNEL.assign(screen=0), **options | {"positive": 0, "favourable": 1, "label": "interview"}
    )
    assert (nobody.passed, "Nobody reached the stage 'interview'." in nobody.notices) == (
        False,
        True,
    )


def test_a_reference_takes_the_bound_and_a_pair_that_it_leaves_out_comes_last():
    table = totals("g", ("w", 3500, 5000), ("b", 1220, 2000), ("a", 850, 1000))
    found = audited(table, group="g", reference="w", min_ratio=0.8)
    assert found.comparisons["against"].tolist() == ["w", "w"]
    assert found.comparisons["ratio"].tolist() == pytest.approx([0.85 / 0.7, 0.61 / 0.7])
    assert (found.passed, audited(table, group="g", min_ratio=0.8).passed) == (True, False)
    assert found.finding.splitlines()[-2].startswith("- The reference leaves out 'b' against 'a'")


@pytest.mark.parametrize("unknown", ["Unknown", "Opt Out", "Not Identified", "Did not respond"])
def test_an_unknown_is_tested_only_as_the_one_behind(unknown):
    def found(selected):
        table = totals("g", ("m", 500, 1000), ("f", 500, 1000), (unknown, selected, 200))
        return audited(table, group="g", min_ratio=0.8)

    ahead = found(180)
    assert (ahead.passed, ahead.groups["disadvantaged"].any()) == (True, False)
    assert (ahead.to_dict()["p_value"], unknown in [*ahead.comparisons["against"]]) == (1, False)
    assert not found(40).passed


def test_a_small_group_that_is_ahead_gets_one_line_and_still_fails_a_bound():
    found = audited(
        totals("g", ("a", 200, 400), ("b", 200, 400), ("8888", 26, 26)), group="g", min_ratio=0.8
    )
    assert found.finding.count("'8888', with 26 rows, is ahead") == 1
    assert (found.passed, found.groups["disadvantaged"].any()) == (False, False)
    assert row(found, group="8888", against="a").verdict == "exceeds"
    two = audited(totals("g", ("w", 24, 28), ("b", 24, 120)), group="g", min_ratio=0.8)
    assert (two.passed, "'b' is disadvantaged" in two.finding) == (False, True)


def test_a_price_above_the_median_is_found_by_its_mean():
    prices = np.tile([5.0, 5.25, 5.5, 6.0, 6.0], 400)
    dear = np.arange(2000) >= 1500
    table = pd.DataFrame({"g": np.where(dear, "b", "w"), "apr": prices + 2 * dear * (prices == 6)})
    for role in ("score", "amount"):
        found = fairens.audit(table, group="g", favourable="low", **{role: "apr"})
        mean = row(found, measure="mean", group="b")
        assert (mean.gap, mean.ratio) == pytest.approx((0.8, 5.55 / 6.35))
        assert "0.80 higher" in found.finding.splitlines()[1]
    within = table.groupby("g")["apr"].var() @ [499, 1499] / 1998
    assert mean.smd == pytest.approx(0.8 / np.sqrt(within))
    bounded = (
        fairens.audit(table, group="g", amount="apr", favourable="low", min_ratio=x)
        for x in (0.8, 0.95)
    )
    assert [found.passed for found in bounded] == [True, False]


def test_where_nobody_is_selected_no_bound_is_kept():
    table = pd.DataFrame({"g": ["f", "m"] * 200, "rating": [5, 5, 2, 5, 5, 5, 1, 4] * 50})
    found = fairens.audit(table, score="rating", group="g", max_gap=0.05)
    assert (found.passed, row(found, measure="selection_rate").verdict) == (False, "undecided")
    assert "Their mean is 3.25, against 4.75" in found.finding


def test_a_published_table_of_totals():
    table = pd.DataFrame({"g": ["f", "m", "x"], "n": [1200, 1500, 0], "hired": [300, 480, 0]})
    found = fairens.audit(table, count="n", selected="hired", group="g")
    long = audited(totals("g", ("f", 300, 1200), ("m", 480, 1500)), group="g")
    pd.testing.assert_frame_equal(found.comparisons.iloc[:, 1:], long.comparisons.iloc[:, 1:])
    with pytest.raises(fairens.InputError, match="line 2: 1300 is not a whole number from 0 to"):
        fairens.audit(table.assign(hired=[1300, 4, 0]), count="n", selected="hired", group="g")


def test_a_persons_rows_count_once_without_being_asked():
    random = np.random.default_rng(0)
    people = pd.DataFrame({"g": random.choice(["a", "b"], 300), "p": random.integers(0, 2, 300)})
    people["income"] = random.normal(size=300)
    once = audited(people, group="g", count=None).comparisons
    rows = people.loc[people.index.repeat(5)]
    for table in (rows, rows.drop(columns="income").reset_index(names="applicant_id")):
        found = audited(table, group="g", count=None).comparisons
        assert found["gap_low"][0] == pytest.approx(once["gap_low"][0])


def test_inferred_groups_with_a_control_an_amount_and_parts():
    random = np.random.default_rng(0)
    chance, years = random.beta(0.3, 0.7, 8000), random.random(8000)
    pay = 100 + 20 * years - 10 * (random.random(8000) < chance) + random.normal(0, 5, 8000)
    table = pd.DataFrame({"black": chance, "years": years, "pay": pay, "half": np.arange(8000) % 2})
    options = {"amount": "pay", "group_probability": "black", "min_ratio": 0.5}
    found = fairens.audit(table, **options, control="years", within="half")
    assert found.comparisons["gap"].to_numpy() == pytest.approx(-10, abs=1)
    assert (found.passed, set(found.comparisons["verdict"])) == (True, {"undecided"})
    assert "inferred groups cannot confirm the pass" in found.finding
    assert found.groups["group"].tolist() == ["black", "other"]
    assert "SHA-256" in found.to_html()
    with pytest.raises(fairens.InputError, match="is not a probability"):
        fairens.audit(table.assign(black=100 * chance), **options)


def test_a_subgroup_is_in_the_finding():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"g": ["a", "b"] * 2000, "age": random.integers(20, 70, 4000)})
    table["p"] = (random.random(4000) < np.where(table["age"] > 60, 0.1, 0.6)).astype(int)
    found = audited(table, count=None, group="g", subgroups=True)
    assert found.subgroups["rule"].tolist() == ["age > 60"]
    assert "people where age > 60" in found.finding


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--group g", "say what to audit"),
        ("--prediction p", "--group or --group-probability"),
        ("--selected s --group g", "--selected needs --count"),
        ("--amount a --group g --max-gap 0.1", "--max-gap bounds rates"),
        ("--amount a --group g --label y", "--label needs --prediction"),
        ("--prediction p --group g --criterion eo", "--criterion eo needs --label"),
        ("--prediction p --group-probability q --proxies", "--proxies needs --group"),
        ("--prediction p --group g --count n --id i", "use one of them"),
    ],
)
def test_options_that_cannot_be_combined_are_refused_before_the_file_is_read(cli, options, words):
    result = cli(f"audit nowhere.csv {options}")
    assert (result.code, result.err.count("\n"), words in result.err) == (2, 1, True)


@pytest.mark.parametrize("control", ["g", "p"])
def test_neither_the_group_nor_the_outcome_is_a_control(control):
    with pytest.raises(fairens.InputError, match="cannot be both"):
        audited(totals("g", ("a", 5, 10), ("b", 5, 10)), group="g", control=control)


def two_attributes():
    rates = {"Asian": 0.5, "Black": 0.35, "Hispanic": 0.42, "White": 0.5, "Two or more": 0.45}
    cells = [
        (g, h, round(400 * r * f), 400)
        for h, r in rates.items()
        for g, f in [("Male", 1), ("Female", 0.9)]
    ]
    totals("sex race", *cells).to_csv("t.csv", index=False)
    return "audit t.csv --prediction p --positive 1 --count n --group sex --group race"


def test_two_attributes_and_their_crossing_fit_a_small_terminal(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli(two_attributes()).out.splitlines()
    assert (len(lines) <= 60, max(map(len, lines)) <= 80) == (True, True)
    assert sum(line.startswith("- By ") for line in lines) == 3


def test_the_page_opens_with_a_summary_to_publish_and_gives_no_advice(cli):
    cli(f"{two_attributes()} --min-group 15% --out o")
    page = BeautifulSoup(Path("o/audit/t/report.html").read_text("utf-8"), "html.parser")
    summary = page.select_one(".chapter").find_all_previous(["table", "dd"])
    assert [x.name for x in summary].count("table") == 3
    assert len(page.select("dd[contenteditable]")) == 4
    page.style.decompose()
    assert ("--" in page.main.text, "unavailable" in page.text) == (False, False)
    written = pd.read_csv("o/audit/t/comparisons.csv")
    assert len(written) == len(json.loads(Path("o/audit/t/audit.json").read_text())["comparisons"])
