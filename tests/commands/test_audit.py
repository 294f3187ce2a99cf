import hashlib
import json
import re
from pathlib import Path

import fairlearn.metrics as theirs
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy import stats

BASE = "audit t.csv --prediction p --positive 1 --group g"


@pytest.fixture
def audit(cli):
    """Audit a table given as space-separated lines or a frame; return the run, with its JSON."""

    def run(table, options="", base=BASE):
        text = table.replace(" ", "\n") if isinstance(table, str) else table.to_csv(index=False)
        Path("t.csv").write_text(text, encoding="utf-8")
        result = cli(f"{base} {options}")
        if result.code != 2:
            result.data = json.loads(cli(f"{base} {options} --json").out)
        return result

    return run


def blocks(header, *counted):
    return pd.DataFrame(
        [row for count, *row in counted for _ in range(count)], columns=header.split()
    )


def hired(**groups):
    """For each group, how many were selected and how many there are."""
    rows = [[(yes, name, 1), (size - yes, name, 0)] for name, (yes, size) in groups.items()]
    return blocks("g p", *(row for both in rows for row in both))


def by_name(result, attribute=0):
    return {each["group"]: each for each in result.data["attributes"][attribute]["groups"]}


@pytest.mark.parametrize("groups", range(2, 11))
def test_rates_equal_fairlearns(audit, groups):
    random = np.random.default_rng(groups)
    table = pd.DataFrame(random.integers(0, [groups, 2, 2], (800, 3)), columns=["g", "y", "p"])
    data = audit(table, "--label y").data
    rates = {"selection_rate": theirs.selection_rate, "count": theirs.count}
    rates |= {"tpr": theirs.true_positive_rate, "fpr": theirs.false_positive_rate}
    frame = theirs.MetricFrame(
        metrics=rates, y_true=table.y, y_pred=table.p, sensitive_features=table.g
    )
    assert pd.DataFrame(data["groups"])[list(rates)].to_numpy() == pytest.approx(
        frame.by_group.to_numpy()
    )
    assert [data["sd"], data["eo"]] == pytest.approx(
        frame.difference()[["selection_rate", "tpr"]].tolist()
    )


def test_intervals_and_chance_equal_scipys(audit):
    result = audit(blocks("g p", (30, "a", 1), (20, "a", 0), (19, "b", 1), (31, "b", 0)))
    exact = stats.binomtest(30, 50).proportion_ci()
    assert result.data["groups"][0]["selection_rate_interval"] == pytest.approx(tuple(exact))
    assert result.data["p_value"] == pytest.approx(stats.fisher_exact([[30, 20], [19, 31]]).pvalue)
    assert "'b' is disadvantaged" in result.out


def test_a_blank_group_is_left_out_with_its_line(audit):
    result = audit("g,p a,1 a,0 b,1 b,1 ,0")
    assert (result.data["sd"], result.data["rows"], result.data["reliable"]) == (0.5, 4, False)
    assert "1 of 5 rows" in result.err
    assert "line 6" in result.err
    assert "unreliable" in result.out


def test_without_labels_the_rest_is_left_out(audit):
    result = audit("g,p a,1 a,0 NA,1 NA,1")
    assert (result.data["eo"], result.data["accuracy"], result.data["groups"][0]["tpr"]) == (
        None,
    ) * 3
    assert {group["group"] for group in result.data["groups"]} == {"a", "NA"}
    assert "true-positive" not in result.out


def test_an_undefined_gap_is_explained_and_fails_the_gate(audit):
    table = "g,y,p a,1,1 a,0,0 b,0,0 b,0,1"
    result = audit(table, "--label y --max-gap 0.1")
    assert (result.code, result.data["sd"], result.data["eo"]) == (0, 0, None)
    assert "no positive row in 'b'" in result.out
    assert audit(table, "--label y --max-gap 0.1 --criterion eo").code == 1


def test_the_gate_passes_at_the_bound_and_fails_above_it(audit):
    table = blocks("g p", (40, "a", 1), (60, "a", 0), (30, "b", 1), (70, "b", 0))
    assert [audit(table, f"--max-gap {bound}").code for bound in (0.1, 0.099, 10)] == [0, 1, 2]


def test_crossed_groups(audit):
    table = "g,age,p f,young,1 f,old,0 m,young,0 m,old,1"
    assert (audit(table).data["sd"], audit(table, "--group age").data["sd"]) == (0, 1)


def test_a_tiny_group_is_listed_but_enters_no_gap(audit):
    table = blocks("g p", (20, "a", 1), (20, "a", 0), (10, "b", 1), (30, "b", 0), (1, "c", 1))
    result = audit(table)
    assert (result.data["sd"], len(result.data["groups"])) == (0.25, 3)
    assert "'c' (1 row)" in result.err
    assert audit(table, "--min-group 1").data["sd"] == 0.75


def test_an_adverse_outcome_turns_who_is_disadvantaged(audit):
    table = blocks("g p", (20, "a", 1), (20, "a", 0), (10, "b", 1), (30, "b", 0))
    plain, adverse = audit(table), audit(table, "--favourable 0")
    assert (plain.data["impact_ratio"], adverse.data["impact_ratio"]) == pytest.approx(
        (1 / 2, 2 / 3)
    )
    assert "'a' is disadvantaged" in adverse.out
    assert "--favourable" in plain.err


def test_predictions_may_be_coded_unlike_the_labels_or_select_nobody(audit):
    table = "g,y,p a,yes,1 a,no,1 b,yes,0 b,no,0 b,yes,1"
    assert "--label-positive" in audit(table, "--label y").err
    assert audit(table, "--label y --label-positive yes").data["eo"] == 0.5
    nobody = audit("g,y,p a,1,0 a,0,0 b,1,0 b,0,0", "--label y")
    assert (nobody.data["sd"], nobody.data["impact_ratio"]) == (0, None)
    assert "constant" in nobody.out


def test_within_shows_simpsons_paradox(audit):
    table = blocks(
        "dept g p",
        *[(80, "easy", "m", 1), (20, "easy", "m", 0), (32, "easy", "f", 1), (8, "easy", "f", 0)],
        *[(8, "hard", "m", 1), (32, "hard", "m", 0), (20, "hard", "f", 1), (80, "hard", "f", 0)],
        (1, None, "f", 0),
    )
    data = audit(table, "--within dept").data
    assert data["sd"] > 0.25
    parts = {part["value"]: part["sd"] for part in data["within"]}
    assert parts == {"easy": 0, "hard": 0, "(blank)": None}


def test_small_groups_do_not_mask_a_gap_between_large_ones(audit):
    result = audit(hired(a=(750, 1500), b=(380, 1000), c=(15, 32), d=(16, 30)))
    b = by_name(result)["b"]
    assert max(result.data["p_value"], b["p_value"]) < 0.001
    assert (b["against"], b["impact_ratio"]) == ("a", pytest.approx(0.38 / (16 / 30)))
    assert "'b' is disadvantaged" in result.out


def test_a_tiny_group_sets_neither_a_large_ones_verdict_nor_its_p_value(audit):
    result = audit(hired(a=(9000, 10_000), b=(8500, 10_000), c=(5, 5)), "--max-gap 0.1")
    b = by_name(result)["b"]
    assert (b["verdict"], b["against"], b["p_value"] < 0.001) == ("within", "a", True)


def test_a_small_group_that_is_shut_out_fails_the_gate(audit):
    result = audit(hired(a=(150, 300), b=(99, 200), c=(0, 29)), "--max-gap 0.02")
    assert (result.code, result.data["passed"], result.data["sd"] < 0.02) == (1, False, True)
    assert "Failed: the selection-rate gap for 'c' against 'a'" in result.out
    assert "0 of 29" in result.out


def test_a_pass_names_a_failed_four_fifths_rule(audit):
    table = hired(a=(60, 2000), b=(24, 2000))
    for bound in ("--max-gap 0.02", "--min-ratio 0.3"):
        result = audit(table, bound)
        [line] = [line for line in result.out.splitlines() if line.startswith("Passed")]
        assert (result.code, "0.40, below the four-fifths rule" in line) == (0, True)
    assert (audit(table).code, audit(table, "--min-ratio 0.8").code) == (0, 1)


def test_a_failure_of_the_observed_gap_alone_is_called_within_chance(audit):
    result = audit(hired(a=(20, 40), b=(17, 40)), "--max-gap 0.02")
    assert result.code == 1
    assert "over the limit of 2 points, but within chance" in result.out


def test_a_ratio_just_under_the_rule_is_not_printed_as_on_it(audit):
    result = audit(hired(a=(500, 1000), b=(399, 1000)))
    assert "is 0.798, below" in result.out
    assert "0.80, below" not in result.out


def test_the_parts_and_the_finding_follow_the_same_criterion(audit):
    rows = [(80, "a", 1, 1), (80, "a", 1, 0), (40, "a", 0, 0)]
    rows += [(36, "b", 1, 1), (4, "b", 1, 0), (160, "b", 0, 0)]
    table = blocks("g y p", *rows).assign(part="all")
    result = audit(table, "--label y --criterion eo --within part")
    assert "The group 'a' is disadvantaged in true-positive rate" in result.out
    assert "'a' against 'b', in true-positive rate" in result.out


def test_several_models_are_all_audited_and_all_gated(audit):
    table = "g,p,q a,1,1 a,1,0 a,1,1 a,0,0 b,1,1 b,0,0 b,0,1 b,0,0"
    result = audit(table, "--prediction q")
    assert [(m["prediction"], m["sd"]) for m in result.data["models"]] == [("p", 0.5), ("q", 0)]
    base = "audit t.csv --prediction q --prediction p --positive 1 --group g"
    gated = audit(table, "--max-gap 0.1", base)
    assert (gated.code, gated.data["passed"], gated.data["sd"]) == (1, False, 0)
    assert [model["passed"] for model in gated.data["models"]] == [True, False]


def test_several_values_count_as_yes(audit):
    table = "g,p a,1 a,2 a,1 a,0 b,2 b,0 b,0 b,0"
    assert audit(table, "--positive 2").data["sd"] == 0.5


def test_a_score_is_audited_at_its_cutoff_or_above_its_median(audit):
    table, base = "g,s a,.9 a,.7 a,.6 a,.2 b,.8 b,.5 b,.3 b,.1", "audit t.csv --score s --group g"
    at_cutoff, at_median = audit(table, "--cutoff 0.6", base), audit(table, "", base)
    assert (at_cutoff.data["sd"], at_median.data["sd"]) == (0.5, 0.5)
    assert at_median.data["cutoff"] == pytest.approx(0.55)
    odd = audit("g,s a,1 a,2 b,2 b,3 b,2", "", base)
    assert [group["selected"] for group in odd.data["groups"]] == [0, 1]
    risk = audit(table, "--cutoff 0.6 --favourable low", base)
    assert by_name(risk)["a"]["impact_ratio"] == pytest.approx(1 / 3)


def test_a_table_of_totals(audit):
    result = audit("g,p,n a,1,3 a,0,3 b,1,1 b,0,3 c,1,0", "--count n")
    assert [(g["selected"], g["count"]) for g in result.data["groups"]] == [(3, 6), (1, 4)]


def test_unknowns_are_counted_and_gated_but_never_the_reference(audit):
    table = pd.concat([hired(a=(50, 100), b=(50, 100), Declined=(10, 100)), hired(x=(2, 4))])
    result = audit(table.replace({"x": None}), "--max-gap 0.1")
    [attribute] = result.data["attributes"]
    assert (attribute["unknown"], attribute["reference"] in "ab") == (104, True)
    assert (result.data["sd"], result.code) == (0, 1)
    assert "cannot be the reference" in audit(table, "--reference declined").err


def test_a_stated_reference_sets_ratios_and_verdicts_but_hides_no_pair(audit):
    table = hired(a=(900, 1000), b=(500, 1000), c=(500, 1000))
    result = audit(table, "--reference B --min-ratio 0.8")
    groups = by_name(result)
    assert (groups["a"]["impact_ratio"], groups["c"]["verdict"]) == (1.8, "within")
    assert (result.code, "The reference leaves out 'c' against 'a'" in result.out) == (0, True)


def test_the_least_group_may_be_a_share(audit):
    table = hired(a=(1000, 2000), b=(1000, 2000), c=(20, 60))
    assert audit(table).data["sd"] > audit(table, "--min-group 2%").data["sd"] == 0


def test_a_pass_names_what_the_test_did_not_cover(audit):
    cells = [("f", "old", 100), ("f", "young", 400), ("m", "old", 400), ("m", "young", 100)]
    rows = [row for g, age, yes in cells for row in [(yes, g, age, 1), (500 - yes, g, age, 0)]]
    table = blocks("g age p", *rows)
    apart = audit(table, "--group age --max-gap 0.1 --separately")
    assert [each["attribute"] for each in apart.data["attributes"]] == ["g", "age", "g & age"]
    assert (apart.code, "would fail by g & age" in apart.out) == (0, True)
    assert audit(table, "--group age --max-gap 0.1").code == 1
    inside = audit(table, "--within age --max-gap 0.1")
    assert (inside.code, "exceeded inside some values of 'age'" in inside.out) == (0, True)


def test_a_pass_says_where_blank_cells_could_hide_a_gap(audit):
    even, warning = hired(a=(100, 200), b=(100, 200)), "blank cells could hide a gap"
    assert warning not in audit(even, "--max-gap 0.02").out
    for extra in ((100, None, 0), (100, "b", None)):
        result = audit(pd.concat([even, blocks("g p", extra)]), "--max-gap 0.02")
        assert (result.code, warning in result.out) == (0, True)


def test_a_row_blank_in_one_attribute_counts_in_the_other(audit):
    result = audit("g,h,p a,x,1 a,y,0 b,x,1 b,,0 b,y,1", "--group h")
    assert [each["unknown"] for each in result.data["attributes"]] == [0, 1, 1]
    assert (by_name(result)["b"]["count"], result.data["rows"]) == (3, 4)


def test_the_page_holds_what_a_signature_needs(audit):
    audit(pd.concat([hired(a=(30, 50), b=(10, 50)), blocks("g p", (1, "a", None))]), "--out o")
    page = BeautifulSoup(Path("o/audit/t/report.html").read_text("utf-8"), "html.parser")
    finding, text = page.select_one(".finding").text, page.text
    assert "'b' is disadvantaged" in finding
    assert "assumes that people want '1'" in finding
    checksum = hashlib.sha256(Path("t.csv").read_bytes()).hexdigest()
    needed = [checksum, "101 read, 1 left out", "line 102", "Predictionp", "signature"]
    assert [each for each in needed if each not in text] == []
    assert re.search(r"Date\d{4}-\d\d-\d\d", text)


def test_the_situation_test_lists_the_row_treated_unlike_its_neighbours(audit):
    table = pd.DataFrame(
        {"x": np.arange(40) ** 1.1, "g": ["a", "b"] * 20, "p": [0] * 20 + [1] * 20}
    )
    table.loc[31, "p"] = 0
    table.loc[19:20, "x"] += [-0.9, 0.9]
    result = audit(table, "--situation --neighbors 4 --out results")
    assert [(row["line"], row["group"]) for row in result.data["situation"]] == [(33, "b")]
    assert pd.read_csv("results/audit/t/situation.csv")["line"].tolist() == [33]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("g,p a,yes b,no", "'1' never occurs in column 'p', which holds 'no', 'yes'"),
        ("g,p a,1 b,2 b,3", "must hold two values"),
        ("g,p a,1 a,0", "only one group"),
        ("group,p a,1 b,0", "unknown column 'g'"),
        ("g,p " + " ".join(f"{age},{age % 2}" for age in range(20, 80)), "--bands g="),
    ],
)
def test_refusals_are_one_line(audit, table, words):
    result = audit(table)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err


def test_a_narrow_terminal_gets_every_figure_whole(audit, monkeypatch):
    table = hired(**{"a group with a long name": (300, 1000), "b": (500, 1000)})
    wide = audit(table, "--max-gap 0.1").out
    monkeypatch.setattr("fairens.cli.terminal.PIPED_WIDTH", 80)
    narrow = audit(table, "--max-gap 0.1").out
    figures = re.findall(r"[\d.%]+ \([\d.]+ to [\d.]+\)", wide)
    assert (len(figures), [each for each in figures if each not in narrow]) == (1, [])
    assert max(map(len, re.findall("─+", narrow))) <= 80


def test_markup_and_control_characters_stay_text_in_the_terminal(audit):
    result = audit("g,p [bold]a[/bold],1 [bold]a[/bold],0 \x1b[2Jb,1")
    assert "[bold]a[/bold]" in result.out
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("step", "form", "parts"),
    [
        ("3h", "%Y-%m-%d %H:%M", ["2024-01", "2024-02"]),
        ("3h", "%d/%m/%Y", ["2024-01", "2024-02"]),
        ("3D", "%m/%d/%Y", ["2024", "2025", "2026", "2027"]),
    ],
)
def test_many_dates_are_gathered_into_periods(audit, step, form, parts):
    when = [*pd.date_range("2024-01-01", periods=399, freq=step).strftime(form), ""]
    table = pd.DataFrame({"g": list("ab") * 200, "p": [1, 1, 0, 0] * 100, "when": when})
    found = audit(table, "--within when").data["within"]
    assert [each["value"] for each in found] == [*parts, "(blank)"]


@pytest.mark.parametrize(
    ("name", "logged"),
    [("ln_pay", True), ("WageLog", True), ("lwage", True), ("logins", False), ("wage", False)],
)
def test_a_bound_on_the_ratio_of_logarithms_is_refused(audit, name, logged):
    table = pd.DataFrame({"g": list("ab") * 50, name: np.log([40e3, 50e3, 41e3, 51e3] * 25)})
    base = f"audit t.csv --amount {name} --group g"
    assert ("in log points" in audit(table, base=base).err) == logged
    assert audit(table, "--min-ratio 0.95", base).code == 2 * logged
