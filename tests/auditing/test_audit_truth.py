"""What an audit promises, by simulation against a known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairens
from fairens.auditing.gaps import Rules, judge_gaps
from fairens.auditing.scores import auc_interval
from fairens.auditing.within import homogeneity, judge_within
from fairens.fairness.confusion import auc
from fairens.fairness.constraints import FALSE_POSITIVE_RATE, TRUE_POSITIVE_RATE
from fairens.fairness.goal import Bounds
from fairens.fairness.groups import Groups
from fairens.fairness.rates import Sample

DESIGNS = ["plain", "five rows each", "weighted"]


def drawn(design, decisions, random, labels=None):
    """A sample of these people, and the person behind each of its rows."""
    who = np.repeat(np.arange(len(decisions)), 5 if design == "five rows each" else 1)
    sample = Sample(decisions, labels)[who]
    if design == "weighted":
        return replace(sample, weights=random.lognormal(5, 0.8, len(who)).round()), who
    return replace(sample, ids=who if design == "five rows each" else None), who


def judged(sample, groups, **bounds):
    return judge_gaps([(sample, groups)], Rules(Bounds(**bounds)))[0]


@pytest.mark.parametrize("design", DESIGNS)
def test_equal_rates_raise_few_alarms_over_all_attributes_and_rates(design):
    random, alarms = np.random.default_rng(0), []
    columns = {"sex": np.arange(1500) % 2, "race": np.repeat(range(5), [900, 400, 165, 30, 5])}
    groups = Groups.of(pd.DataFrame(columns))
    for rate in [0.02, 0.15, 0.5] * 25:
        sample, who = drawn(design, random.random(1500) < rate, random, random.random(1500) < 0.5)
        gaps = judged(sample, groups[who], criterion=("sd", "eo"), max_gap=0)
        alarms.append(gaps.p_value < 0.05 or gaps.verdict == "exceeds")
    assert np.mean(alarms) <= 0.06


@pytest.mark.parametrize("design", DESIGNS)
def test_the_gate_fails_real_gaps_and_passes_fair_tables(design):
    random, sizes = np.random.default_rng(1), [1000, 1000, 25, 10, 5]
    groups = Groups.of(np.repeat(range(5), sizes))

    min_group = 150 if design == "five rows each" else 30  # rows, and so 30 people

    def failures(rates):
        failed = []
        for _ in range(50):
            sample, who = drawn(design, random.random(sum(sizes)) < np.repeat(rates, sizes), random)
            rules = Rules(Bounds(max_gap=0.08), min_group=min_group)
            failed.append(not judge_gaps([(sample, groups[who])], rules)[0].passed)
        return np.mean(failed)

    assert failures([0.5] * 5) <= 0.06
    assert failures([0.5, 0.35, 0.5, 0.5, 0.5]) >= 0.95
    assert failures([0.7, 0.7, 0, 0.7, 0.7]) >= 0.95


def drift_found(design, rates, people, runs):
    """How often a gap is said to differ, and how often any part is said to exceed a gap of 0."""
    random, found = np.random.default_rng(2), []
    part, group = np.indices(np.shape(rates)).reshape(2, -1).repeat(np.ravel(people), axis=1)
    groups, parts, rules = Groups.of(group), Groups.of(part), Rules(Bounds(max_gap=0))
    for _ in range(runs):
        sample, who = drawn(design, random.random(len(part)) < np.array(rates)[part, group], random)
        within = judge_within(judge_gaps([(sample, groups[who])], rules)[0], parts[who], rules)
        exceeded = any(each.verdict == "exceeds" for each in within.parts.values())
        found.append([within.drift.p_value < 0.05, exceeded])
    return np.mean(found, axis=0)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_steady_gap_is_seldom_called_drift_and_a_growing_one_is(design):
    people = [[1000, 300], [40, 200], [300, 300], [500, 20]]
    levels = np.array([[0.02], [0.1], [0.3], [0.5]])
    assert drift_found(design, levels.repeat(2, axis=1), people, 70).max() <= 0.06
    assert drift_found(design, np.add(levels, [0.15, 0]), people, 70)[0] <= 0.06
    growing = np.column_stack([np.full(6, 0.5), np.linspace(0.5, 0.2, 6)])
    assert drift_found(design, growing, np.full((6, 2), 500), 20)[0] >= 0.9


def test_homogeneity_is_cochrans_q_where_intervals_are_symmetric():
    gaps, errors = np.array([0.1, -0.1, 0.1]), np.array([0.04, 0.05, 0.04])
    common = np.average(gaps, weights=errors**-2)
    expected = stats.chi2.sf((((gaps - common) / errors) ** 2).sum(), 2)
    low, high = stats.norm.interval(0.95, gaps, errors)
    assert homogeneity(gaps, low, high) == pytest.approx(2 * expected)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("sizes", [(5, 5), (10, 490), (300, 300)])
def test_intervals_for_the_auc_cover_the_truth(design, sizes):
    random, labels = np.random.default_rng(3), np.repeat([True, False], sizes)
    for shift, spread in [(0, 1), (1, 3), (2.5, 1)]:
        truth, covered = stats.norm.cdf(shift / np.hypot(1, spread)), []
        for _ in range(150):
            sample, who = drawn(design, labels, random, labels)
            scores = random.normal(shift * labels, np.where(labels, spread, 1))[who]
            weights = np.ones(len(who)) if sample.weights is None else sample.weights
            everyone = Groups(np.zeros(len(who), int), ("all",))
            rates = TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE
            effective = [sample.rates(rate, everyone).sizes[0] for rate in rates]
            low, high = auc_interval(auc(scores, sample.labels, weights), *effective)
            covered.append(low <= truth <= high)
        assert np.mean(covered) >= 0.93


def applicants(seed, direct=0.0, rows=3000):
    """`cause` differs by group and counts. `proxy` only differs, and `merit` only counts."""
    random = np.random.default_rng(seed)
    ahead = random.random(rows) < 0.6
    frame = pd.DataFrame(
        random.normal(size=(rows, 4)), columns=["noise", "proxy", "merit", "cause"]
    )
    frame[["proxy", "cause"]] += np.outer(ahead, [2.5, 0.8])
    frame["code"] = np.char.add("c", random.integers(0, 90, rows).astype(str))
    margin = frame["cause"] + 2 * frame["merit"] + direct * ahead + random.normal(0, 0.5, rows)
    return frame.assign(g=np.where(ahead, "a", "b"), p=(margin > 0.5).astype(int))


def audited(frame, **options):
    return fairens.audit(frame, prediction="p", positive=1, group="g", **options)


def parts_of(frame, **options):
    drivers = audited(frame, drivers=True, **options).drivers
    assert drivers["part"].sum() == pytest.approx(drivers["gap"][0])
    return drivers.fillna({"column": "none"}).set_index("column")["part"]


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_cause_is_ranked_first(seed):
    parts = parts_of(applicants(seed))
    assert parts.index[0] == "cause"
    truth = stats.norm.cdf(0.3 / np.sqrt(5.25)) - stats.norm.cdf(-0.5 / np.sqrt(5.25))
    assert parts["cause"] == pytest.approx(truth, abs=0.03)
    assert parts[["noise", "proxy", "code", "none"]].abs().max() < 0.03


def test_what_the_group_itself_causes_is_credited_to_no_column():
    parts = parts_of(applicants(0, direct=1.5))
    assert parts["none"] > 0.15
    assert abs(parts["proxy"]) < 0.05


def test_a_cause_is_found_in_totals_and_under_weights():
    cells = [("a", "x", 80, 800), ("a", "y", 20, 200), ("b", "x", 80, 200), ("b", "y", 20, 800)]
    rows = [(g, d, p, n * (r if p else 100 - r) // 100) for g, d, r, n in cells for p in (0, 1)]
    totals = pd.DataFrame(rows, columns=["g", "dept", "p", "n"])
    assert parts_of(totals, count="n")["dept"] == pytest.approx(0.36, abs=0.02)
    even = totals.loc[totals.index.repeat(100)]
    assert parts_of(even, weight="n")["dept"] == pytest.approx(0.36, abs=0.03)


def test_a_proxy_is_ranked_first_and_noise_reveals_nothing():
    proxies = audited(applicants(0), proxies=True).proxies.fillna({"column": "all"})
    found = proxies.set_index("column")
    assert list(found.index[found["reveals"]]) == ["all", "proxy", "cause"]
    truth = stats.norm.cdf(np.array([np.hypot(2.5, 0.8), 2.5, 0.8]) / np.sqrt(2))
    assert found["auc"][:3].tolist() == pytest.approx(truth, abs=0.025)


def test_a_persons_own_rows_do_not_reveal_their_group():
    people = applicants(1, rows=300)[["g", "p", "noise", "merit", "code"]]
    rows = people.loc[people.index.repeat(5)].reset_index(names="person")
    assert not audited(rows, proxies=True, id="person").proxies["reveals"].any()
    assert audited(rows, proxies=True, drop="person").proxies["reveals"].any()
