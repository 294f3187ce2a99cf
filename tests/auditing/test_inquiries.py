"""Drivers, proxies and the worst subgroup, by simulation against a known truth."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from fairens.auditing.drivers import find_drivers
from fairens.auditing.feature_models import BoostedTrees
from fairens.auditing.proxies import Proxies, Proxy, find_proxies
from fairens.auditing.sections import proxies_section
from fairens.auditing.subgroups import find_subgroups
from fairens.fairness.groups import Groups
from fairens.fairness.rates import Sample


def applicants(seed, direct=0.0, rows=3000):
    """`cause` differs by group and counts. `proxy` only differs, and `merit` only counts."""
    random = np.random.default_rng(seed)
    ahead = random.random(rows) < 0.6
    frame = pd.DataFrame(
        random.normal(size=(rows, 4)), columns=["noise", "proxy", "merit", "cause"]
    )
    frame[["proxy", "cause"]] += np.outer(ahead, [2.5, 0.8])
    frame["code"] = pd.Categorical(random.integers(0, 90, rows))
    margin = frame["cause"] + 2 * frame["merit"] + direct * ahead + random.normal(0, 0.5, rows)
    return frame, ahead, margin.to_numpy()


def redlined(seed, rows=50_000, postcodes=3000):
    """Decisions depend on the postcode alone, which reveals the group with an AUC of 0.92."""
    random = np.random.default_rng(seed)
    ahead = random.random(rows) < 0.5
    place = (random.normal(0.35 + 0.3 * ahead, 0.15) * postcodes).clip(0, postcodes - 1).astype(int)
    columns = {"zip": random.permutation(postcodes)[place], "noise": random.permutation(place)}
    approved = random.random(rows) < np.where(place > postcodes / 2, 0.8, 0.2)
    return pd.DataFrame(columns).astype("category"), ahead, approved


def parts_of(frame, ahead, outcomes, **design):
    parts = pd.Series(find_drivers(Sample(outcomes, **design), ~ahead, ahead, frame))
    parts["none"] = outcomes[ahead].mean() - outcomes[~ahead].mean() - parts.sum()
    return parts


def proxies_of(frame, groups, **design):
    found = find_proxies(Groups.of(groups), Sample(np.zeros(len(frame), bool), **design), frame)
    return {"all": found.together} | found.columns


def revealing(proxies):
    return [name for name, proxy in proxies.items() if proxy.reveals]


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_cause_is_ranked_first(seed):
    frame, ahead, margin = applicants(seed)
    parts = parts_of(frame, ahead, margin > 0.5)
    assert parts.index[0] == "cause"
    truth = stats.norm.cdf(0.3 / np.sqrt(5.25)) - stats.norm.cdf(-0.5 / np.sqrt(5.25))
    assert parts["cause"] == pytest.approx(truth, abs=0.03)
    assert parts[["noise", "proxy", "code", "none"]].abs().max() < 0.03


def test_the_parts_of_an_amount_are_in_its_units():
    frame, ahead, margin = applicants(0, direct=1.5)
    parts = parts_of(frame, ahead, 40_000 + 1000 * margin)
    assert parts[["cause", "none", "proxy"]].tolist() == pytest.approx([800, 1500, 0], abs=120)


def test_what_the_group_itself_causes_is_credited_to_no_column():
    frame, ahead, margin = applicants(0, direct=1.5)
    parts = parts_of(frame, ahead, margin > 0.5)
    assert parts["none"] > 0.15
    assert abs(parts["proxy"]) < 0.05


def test_a_cause_is_found_in_totals_and_under_weights():
    frame = pd.DataFrame({"dept": pd.Categorical([*"xxyyxxyy"])})
    ahead, chosen = np.arange(8) < 4, np.arange(8) % 2 == 0
    counts = np.array([640.0, 160, 40, 160, 160, 40, 160, 640])
    assert parts_of(frame, ahead, chosen, counts=counts)["dept"] == pytest.approx(0.36, abs=0.02)
    rows = np.arange(8).repeat(100)
    parts = parts_of(frame.iloc[rows], ahead[rows], chosen[rows], weights=counts[rows])
    assert parts["dept"] == pytest.approx(0.36, abs=0.03)


def test_drivers_need_thirty_people_on_each_side():
    frame, _, margin = applicants(0, rows=300)
    sample, rows = Sample(margin > 0), np.arange(300)
    assert find_drivers(sample, rows < 30, rows >= 30, frame)
    assert find_drivers(sample, rows < 29, rows >= 29, frame) is None
    assert find_drivers(replace(sample, ids=rows // 5), rows < 100, rows >= 100, frame) is None


@pytest.mark.parametrize("outcome", [True, False, 5.0])
def test_an_outcome_that_never_varies_has_no_drivers(outcome):
    frame, ahead, _ = applicants(0, rows=300)
    assert (parts_of(frame, ahead, np.full(300, outcome)) == 0).all()


def test_a_plain_rule_among_many_columns_gets_its_credit_in_few_predictions(monkeypatch):
    random, ahead = np.random.default_rng(0), np.arange(1500) % 2 == 0
    frame = pd.DataFrame(random.normal(size=(1500, 120)))
    frame["rule"] = random.normal(ahead)
    calls, expected = [], BoostedTrees.expected
    monkeypatch.setattr(BoostedTrees, "expected", lambda *x: calls.append(1) or expected(*x))
    parts = parts_of(frame, ahead, frame["rule"].to_numpy() > 0.5)
    assert parts["rule"] > 0.3
    assert parts.drop("rule").abs().sum() < 0.02
    assert len(calls) < 100


def test_columns_that_change_as_a_block_each_get_a_part():
    random, ahead = np.random.default_rng(0), np.arange(3000) % 2 == 0
    frame = pd.DataFrame(random.random((3000, 45)) < 0.45 + 0.1 * ahead[:, None], dtype=float)
    parts = parts_of(frame, ahead, frame.sum(axis=1).to_numpy())
    assert (parts.drop("none") > 0).all()


def test_thousands_of_postcodes_drive_the_gap_and_reveal_the_group():
    frame, ahead, approved = redlined(0)
    parts = parts_of(frame, ahead, approved)
    assert parts["zip"] >= 0.3
    assert abs(parts["noise"]) < 0.005
    proxies = proxies_of(frame, ahead)
    assert revealing(proxies) == ["all", "zip"]
    assert [proxies["all"].auc, proxies["zip"].auc] == pytest.approx([0.9, 0.9], abs=0.025)


def test_a_postcode_gets_no_credit_for_what_the_group_causes():
    frame, ahead, _ = redlined(0, rows=10_000, postcodes=500)
    parts = parts_of(frame, ahead, np.random.default_rng(1).random(10_000) < 0.3 + 0.4 * ahead)
    assert abs(parts["zip"]) < 0.03


def test_postcodes_reveal_one_of_several_groups():
    random = np.random.default_rng(0)
    place = random.integers(0, 400, 6000)
    groups = np.where(place % 3 == 0, "c", random.choice(["a", "b"], 6000))
    for proxy in proxies_of(pd.DataFrame({"zip": pd.Categorical(place)}), groups).values():
        assert (proxy.group, proxy.auc) == ("c", pytest.approx(1, abs=0.01))


def test_a_proxy_is_ranked_first_and_noise_reveals_nothing():
    proxies = proxies_of(*applicants(0)[:2])
    assert revealing(proxies) == ["all", "proxy", "cause"]
    truth = stats.norm.cdf(np.array([np.hypot(2.5, 0.8), 2.5, 0.8]) / np.sqrt(2))
    assert [proxy.auc for proxy in proxies.values()][:3] == pytest.approx(truth, abs=0.025)


@pytest.mark.parametrize(
    ("count", "ending"),
    [(10, "the group."), (11, "1 column reveals less."), (12, "2 columns reveal less.")],
)
def test_the_proxies_that_are_not_shown_are_counted(count, ending):
    proxy = Proxy("a", 0.5, (0.4, 0.6))
    text, _ = proxies_section(Proxies("g", proxy, dict.fromkeys(map(str, range(count)), proxy)))
    assert text.text.endswith(ending)


def test_a_persons_own_rows_do_not_reveal_their_group():
    frame, ahead, _ = applicants(1, rows=300)
    who = np.arange(300).repeat(5)
    rows = frame[["noise", "merit", "code"]].iloc[who]
    assert not revealing(proxies_of(rows, ahead[who], ids=who))
    assert revealing(proxies_of(rows, ahead[who]))


MEASURES = ["selection_rate", "mean", "error_rate", "calibration"]
DESIGNS = ["plain", "weighted", "three rows each"]
PLANTED = ["age > 70 and region == 'north'", "age > 55 and region == 'north' and debt > 0.4"]


def residents(rows, random):
    frame = pd.DataFrame(random.normal(size=(rows, 5)), columns=["merit", "debt", *"xyz"])
    return frame.assign(
        age=random.integers(18, 79, rows).astype(float),
        income=np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows)),
        region=pd.Categorical(random.choice(["north", "south", "east", "west"], rows)),
        plan=pd.Categorical(random.choice(["a", "b", None], rows)),
        branch=pd.Categorical(random.integers(0, 200, rows)),
    )


def search(frame, harmed, measure, design, random):
    """The score is miscalibrated for everyone, and follows a column."""
    chance, labels, scores = random.random(len(frame)), None, None
    if measure == "selection_rate":
        outcomes = chance < np.where(harmed, 0.15, 0.5)
    elif measure == "mean":
        outcomes = random.lognormal(10 - 0.6 * harmed, 0.6)
    elif measure == "error_rate":
        labels = random.integers(0, 2, len(frame)).astype(float)
        outcomes = (labels == 1) ^ (chance < np.where(harmed, 0.45, 0.15))
    else:
        scores = expit(frame["merit"].to_numpy() + random.normal(0, 0.5, len(frame)))
        outcomes, labels = scores > 0.5, (chance < 0.6 * scores**2 + 0.35 * harmed).astype(float)
    who = np.arange(len(frame)).repeat(3 if design == "three rows each" else 1)
    sample = replace(
        Sample(outcomes, labels)[who],
        weights=random.lognormal(5, 0.5, len(who)) if design == "weighted" else None,
        ids=who if design == "three rows each" else None,
    )
    return find_subgroups(sample, frame.iloc[who], True, None if scores is None else scores[who])


def meeting(frame, rule):
    rule = re.sub(r"is '(\d+)'", r"== \1", rule.replace(" is blank", ".isna()"))
    return frame.eval(rule.replace(" is ", " == ")).to_numpy()


def likeness(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("measure", MEASURES)
def test_a_planted_subgroup_is_found(measure, design):
    random, matches = np.random.default_rng(0), []
    for rule in PLANTED * 2:
        frame = residents(20_000, random)
        harmed = meeting(frame, rule)
        result = search(frame, harmed, measure, design, random)
        assert result.measure == measure
        for subgroup in result.found:
            assert subgroup.count == meeting(frame, subgroup.rule).sum()
        matches.append(any(likeness(meeting(frame, x.rule), harmed) > 0.7 for x in result.found))
    assert sum(matches) >= 3


@pytest.mark.parametrize("design", DESIGNS)
def test_a_subgroup_is_seldom_reported_where_there_is_none(design, monkeypatch):
    # The promise rests on the test half. A small search is quicker, and overfits its own half too.
    monkeypatch.setattr("fairens.auditing.subgroups.BEAM_WIDTH", 2)
    random, alarms = np.random.default_rng(1), []
    for measure in MEASURES * 25:
        frame = residents(1000, random)[["merit", "age", "income", "region", "plan", "branch"]]
        alarms.append(bool(search(frame, np.zeros(1000, bool), measure, design, random).found))
    assert np.mean(alarms) <= 0.06


def test_two_subgroups_are_both_found_once_and_read_plainly():
    random = np.random.default_rng(2)
    frame = residents(20_000, random)
    harmed = meeting(frame, "(age > 55 and region == 'north') or (income.isna() and plan.isna())")
    refused = random.random(20_000) < np.where(harmed, 0.95, 0.2)
    found = find_subgroups(Sample(refused), frame, favourable=False).found
    rules = ["age > 55 and region is 'north'", "income is blank and plan is blank"]
    assert [subgroup.rule for subgroup in found] == rules
    assert [subgroup.value for subgroup in found] == pytest.approx([0.95, 0.95], abs=0.03)
    assert found[0].against_value == pytest.approx(0.2 + 0.75 / 30, abs=0.015)


@pytest.mark.parametrize("shift", [-0.25, 0.25])
def test_calibration_is_judged_in_either_direction_on_the_labelled_rows(shift):
    random = np.random.default_rng(3)
    frame, scores = residents(20_000, random), random.uniform(0.3, 0.7, 20_000)
    labels = random.random(20_000) < scores + shift * meeting(frame, "region == 'east'")
    sample = Sample(scores > 0.5, np.where(frame["x"] > 0, np.nan, labels))
    [found] = find_subgroups(sample, frame, True, scores).found
    assert (found.rule, found.count) == ("region is 'east'", (frame["region"] == "east").sum())
    assert [found.value, found.against_value] == pytest.approx([0.5 + shift, 0.5], abs=0.04)


def test_the_people_of_a_row_of_totals_are_split_between_the_halves():
    random = np.random.default_rng(4)
    dept, grade, chosen = np.indices((6, 5, 2)).reshape(3, -1)
    frame = pd.DataFrame({"dept": pd.Categorical(dept), "grade": grade.astype(float)})

    def found(rates):
        hits = random.binomial(500, rates[::2])
        counts = np.column_stack([500 - hits, hits]).ravel().astype(float)
        return find_subgroups(Sample(chosen == 1, counts=counts), frame, True).found

    [worst] = found(np.where((dept == 2) & (grade == 4), 0.2, 0.5))
    assert (worst.rule, worst.count) == ("dept is '2' and grade > 3", 500)
    assert np.mean([bool(found(np.full(60, 0.5))) for _ in range(100)]) <= 0.06


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [0, 5, 400])
def test_a_table_that_says_nothing_has_no_subgroup(rows):
    random = np.random.default_rng(5)
    frame, varied = residents(rows, random), random.random(rows) < 0.5
    empty = pd.DataFrame({"blank": np.nan, "same": 1.0, "name": pd.Categorical(range(rows))})
    for sample, features in [
        (Sample(np.ones(rows, bool)), frame),
        (Sample(np.full(rows, 0.1)), frame),
        (Sample(varied, np.full(rows, np.nan)), frame),
        (Sample(varied), empty),
        (Sample(varied), empty[["name"]]),
        (Sample(varied), frame[[]]),
    ]:
        assert find_subgroups(sample, features, True).found == []
