import json
import subprocess
import sys
from pathlib import Path

import fairlearn.metrics as theirs
import numpy as np
import pandas as pd
import pytest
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
    wilson = stats.binomtest(30, 50).proportion_ci(method="wilson")
    assert result.data["groups"][0]["selection_rate_interval"] == pytest.approx(tuple(wilson))
    exact = stats.fisher_exact([[30, 20], [19, 31]]).pvalue
    assert result.data["p_value"] == pytest.approx(exact, abs=0.006)
    assert "'b' is disadvantaged" in result.out


def test_a_blank_group_is_left_out_with_its_line(audit):
    result = audit("g,p a,1 a,0 b,1 b,1 ,0")
    assert (result.data["sd"], result.data["rows"], result.data["reliable"]) == (0.5, 4, False)
    assert "1 of 5 rows" in result.err
    assert "line 6" in result.err
    assert "unreliable" in result.out


def test_without_labels_the_rest_is_unavailable(audit):
    result = audit("g,p a,1 a,0 NA,1 NA,1")
    assert (result.data["eo"], result.data["accuracy"], result.data["groups"][0]["tpr"]) == (
        None,
    ) * 3
    assert {group["group"] for group in result.data["groups"]} == {"a", "NA"}
    assert "unavailable without --label" in result.out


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


def test_markup_and_control_characters_stay_text_in_the_terminal(audit):
    result = audit("g,p [bold]a[/bold],1 [bold]a[/bold],0 \x1b[2Jb,1")
    assert "[bold]a[/bold]" in result.out
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", "numpy pandas rich"), (BASE, "sklearn scipy numba matplotlib")],
)
def test_quick_commands_import_nothing_slow(audit, line, unwanted):
    audit("g,p a,1 b,0")
    words = [sys.executable, "-X", "importtime", "-m", "fairens", *line.split()]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & set(unwanted.split())
