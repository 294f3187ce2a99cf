"""`fit`, `compare` and `run` where the groups are known only as probabilities."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fairens
from fairens.datasets.inferred_from import places_and_names
from fairens.datasets.user_table import load_table
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.run.trial import kept_predictions, run_split
from fairens.experiment.splits import SplitSettings
from fairens.fairness.constraints import RATES
from fairens.fairness.goal import Goal
from fairens.fairness.inferred import infer_groups, inferred_means, revealing
from fairens.fairness.rates import Sample
from fairens.tables.options import TableSource
from fairens.training.assessment import Assessment

ROLES = "t.csv --label decision --positive approved"
TABLE = f"{ROLES} --group-probability minority"
FIT = f"fit {TABLE} --out m.fairens"
KEYS = {"label": "decision", "positive": "approved", "group_probability": "minority"}
PLACES = np.random.default_rng(0).normal(0, 1.5, 200)


def applicants(rows, seed=0):
    """A table and the true groups. The address is there twice: as `grid` and as `zip`."""
    random = np.random.default_rng(seed)
    place = random.integers(len(PLACES), size=rows)
    chance = expit(PLACES[place] + random.normal(-1, 1.5, rows))
    truth = random.random(rows) < chance
    X = random.normal(size=(rows, 3)) + np.outer(truth, [-0.8, 0, 1.5])
    approved = random.random(rows) < expit(1.5 * X[:, 0] - X[:, 1])
    table = pd.DataFrame(X.round(3), columns=["income", "debt", "spending"]).assign(
        grid=PLACES[place].round(3),
        zip=10_000 + 7 * place,
        minority=chance.round(4),
        decision=np.where(approved, "approved", "denied"),
    )
    return table, truth


def write(table):
    table.to_csv("t.csv", index=False)


def words(text):
    return " ".join(text.split())


def loaded(table, folder, **keys):
    table.to_csv(folder / "t.csv", index=False)
    return load_table(TableSource(folder / "t.csv", **KEYS | keys))[0]


@pytest.mark.parametrize("address", ["grid", "zip"])
def test_the_saved_models_true_gap_is_the_reported_one(cli, address):
    write(applicants(12_000)[0].drop(columns=list({"grid", "zip"} - {address})))
    result = cli(FIT)
    report = words(result.out)
    assert result.code == 0
    assert f"gone into the group probabilities: {address!r}" in words(result.err)
    assert "The groups are inferred" in report and "Inferred groups cannot confirm" in report

    new, truth = applicants(30_000, seed=1)
    new[["income", "debt", "spending"]].to_csv("new.csv", index=False)
    assert cli("predict m.fairens new.csv --out d.csv").code == 0
    approved = pd.read_csv("d.csv")["prediction"] == "approved"
    reported = float(re.search(r"saved model has a selection-rate gap of ([\d.]+)", report)[1])
    true = approved[~truth].mean() - approved[truth].mean()
    assert abs(true) == pytest.approx(reported / 100, abs=0.03)
    assert reported < 3 < 20 < float(re.search(r"nothing done .*? gap of ([\d.]+)", report)[1])

    described = words(cli("describe m.fairens").out)
    for group in ("minority", "other"):
        after = re.search(rf"{group} [\d,]+ [\d.]+% ([\d.]+%)", report)[1]
        assert re.search(rf"inferred group {group} [\d,]+ {after}", described)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--keep-group", "--keep-group needs a --group"),
        ("--group zip", "--group or --group-probability, not both"),
        ("--confidence 0.9", "--confidence cannot go with --group-probability"),
        ("--use zip", "--use zip cannot go with --group-probability: by its name"),
        ("--use grid", "--use grid cannot go with --group-probability: it explains a third"),
        ("--use minority", "cannot be both --group-probability and --use"),
        ("--group-probability flat", "'flat' never varies"),
    ],
)
@pytest.mark.parametrize("command", [FIT, f"compare {TABLE}"])
def test_what_cannot_go_with_probabilities_is_refused(cli, command, options, message):
    write(applicants(600)[0].assign(flat=0.001))
    result = cli(f"{command} {options}")
    assert (result.code, result.out) == (2, "")
    assert message in words(result.err)


@pytest.mark.parametrize("method", ["label_flipping", "prejudice_remover", "reweighing"])
def test_a_method_that_needs_the_groups_is_refused_by_name(cli, method):
    write(applicants(300)[0])
    assert f"{method} needs each row's group" in cli(f"{FIT} --method {method}").err
    with pytest.raises(fairens.InputError, match=f"{method} needs each row's group"):
        fairens.run({"dataset": {"path": "t.csv", **KEYS}, "method": method})


def test_places_and_names_are_told_by_the_columns_name():
    barred = ["ZipCode", "home_address", "address line 2", "county_code", "lat", "LastName"]
    kept = ["years_at_address", "real_estate", "statement", "capacity", "late_payments"]
    assert list(places_and_names([*barred, *kept])) == barred


def test_compare_suggests_a_command_and_writes_a_config_that_work(cli):
    write(applicants(1500)[0])
    result = cli(f"compare {TABLE} --splits 2 --max-gap 0.1")
    assert result.code == 0 and "failed" not in result.out + result.err
    assert "Left out situation_boost, prejudice_remover, label_flipping, weighted" in result.err
    assert "The groups are inferred" in words(result.out)
    assert not re.search(r"\) +within", result.out)
    command = re.search(r"fairens (fit .*)", result.out)[1]
    assert "--group-probability minority" in command and cli(command).code == 0
    rerun = cli("run results/compare/t/t.yaml --splits 1 --jobs 1")
    assert rerun.code == 0 and "The groups are inferred" in words(rerun.out)


def test_probabilities_of_0_and_1_give_the_result_of_a_column_of_groups(cli):
    table, truth = applicants(800)
    table = table.drop(columns="minority")
    write(table.assign(minority=truth.astype(int)))
    inferred = cli(FIT), cli("predict m.fairens t.csv --out a.csv")
    write(table.assign(**{"inferred group": np.where(truth, "minority", "other")}))
    plain = cli(f"fit {ROLES} --out m.fairens --group", "inferred group")
    cli("predict m.fairens t.csv --out b.csv")
    assert (inferred[0].code, inferred[0].out) == (plain.code, plain.out)
    assert "zip" in plain.out
    assert pd.read_csv("a.csv").iloc[:, -2:].equals(pd.read_csv("b.csv").iloc[:, -2:])


def test_a_column_near_the_limit_fails_no_trial(tmp_path):
    table = applicants(600)[0]
    noise = np.random.default_rng(1).normal(size=600)
    groups = infer_groups(table[["minority"]].to_numpy(), ["minority"])
    columns = ((table["minority"] + s * noise).round(1) for s in np.arange(0.2, 1, 0.002))
    near = next(x for x in columns if not revealing(x.to_frame(), groups))
    dataset = loaded(table.assign(near=near), tmp_path)
    spec, splitting = MethodSpec("parity", {"estimator": "logistic"}), SplitSettings()
    trains = [splitting.split(dataset, at).train for at in range(6)]
    assert any(revealing(dataset.features[["near"]].iloc[rows], groups[rows]) for rows in trains)
    assert not any(run_split(dataset, splitting, at, [spec])[0].failure for at in range(6))


def test_a_splits_figures_are_the_regressions_and_its_intervals_the_audits(tmp_path):
    table = applicants(2000)[0]
    table["weight"] = np.random.default_rng(2).uniform(1, 3, 2000)
    table.loc[:50, "minority"] = np.nan
    dataset, splitting = loaded(table, tmp_path, weight="weight"), SplitSettings()
    record = run_split(dataset, splitting, 0, [MethodSpec("logistic")], True)[0].record
    rows, decisions = splitting.split(dataset, 0).test, kept_predictions(record)[0]
    tested = table.iloc[rows].assign(yes=decisions.astype(float))
    known = tested.dropna()
    for metric, own in (("sd", known), ("eo", known[known["decision"] == "approved"])):
        slope = np.polyfit(own["minority"], own["yes"], 1, w=own["weight"] ** 0.5)[0]
        assert record["metrics"][metric] == pytest.approx(abs(slope))

    ours = Assessment("", [json.loads(json.dumps(record))], dataset, Goal(max_gap=1), 0.2)
    right = decisions == dataset.positive[rows]
    assert ours.accuracy == pytest.approx(np.average(right, weights=tested["weight"]))
    assert ours.verdict == "undecided"
    sample = Sample(decisions, dataset.positive[rows], tested["weight"].to_numpy())
    for rate in RATES:
        audits = inferred_means(sample, rate, dataset.all_groups[rows]).contrasts(True, 0.05)
        found = ours.rates(rate, dataset.all_groups).contrasts(True, 0.05)
        assert found["gap"] == pytest.approx(audits["gap"])


def test_the_interval_over_splits_covers_the_true_gap(tmp_path):
    spec, covered = MethodSpec("score", {"cutoff": 0.0}), []
    for seed in range(20):
        dataset = loaded(applicants(1000, seed)[0], tmp_path, score="income")
        records = [run_split(dataset, SplitSettings(), at, [spec])[0].record for at in range(3)]
        [judged] = Assessment("", records, dataset, Goal(max_gap=0.02), 0.2).judgements
        low, high = judged.pair(0, 1).gap_interval
        covered.append(low < 0.2881 < high < low + 0.6)  # Φ(0) − Φ(−0.8)
    assert sum(covered) >= 18


def test_tuning_ranks_by_the_regressions_gap(cli):
    """Weighting would show the looser bound as kept, and choose it for its accuracy."""
    write(applicants(4000)[0])
    entry = {"method": "parity", "params": {"estimator": "logistic", "min_ratio": 0.7}}
    config = {
        "dataset": {"path": "t.csv", **KEYS},
        "splits": {"count": 1, "validation": 0.3},
        "methods": [entry | {"tune": {"min_order": [1.0, 0.5]}}],
    }
    assert fairens.run(config, jobs=1).trials["min_order"].dropna().tolist() == [0.5]


def test_a_group_too_rare_to_estimate_gets_a_notice_and_a_possible_interval(cli):
    table = applicants(1000)[0]
    write(table.assign(rare=(1 - table["minority"]) * np.random.default_rng(3).random(1000) / 100))
    result = cli(f"{FIT} --group-probability rare")
    assert "'rare' add up to fewer than 30 rows" in words(result.err)
    assert "interval -100.0 to 100.0 points" in words(result.out)


def test_other_probabilities_are_other_data(tmp_path):
    table = applicants(300)[0]
    other = table.assign(minority=table["minority"] * 0.9)
    assert loaded(table, tmp_path).checksum != loaded(other, tmp_path).checksum
    assert loaded(table, tmp_path).to_frame()["minority"].tolist() == pytest.approx(
        table["minority"].tolist()
    )
