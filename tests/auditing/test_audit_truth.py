"""What an audit promises, by simulation against a known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import fairens
from fairens.auditing.audit_options import AuditOptions
from fairens.auditing.comparisons import POOLED
from fairens.auditing.drift import homogeneity
from fairens.auditing.findings import examine
from fairens.auditing.outcomes import read_audited
from fairens.auditing.records import outcome_record
from fairens.fairness.confusion import auc
from fairens.fairness.constraints import FALSE_POSITIVE_RATE, TRUE_POSITIVE_RATE
from fairens.fairness.goal import Bounds
from fairens.fairness.groups import Groups
from fairens.fairness.proportions import auc_interval
from fairens.fairness.rates import Sample

DESIGNS = ["plain", "five rows each", "weighted"]


def drawn(design, decisions, random, labels=None):
    """A sample of these people, and the person behind each of its rows."""
    who = np.repeat(np.arange(len(decisions)), 5 if design == "five rows each" else 1)
    sample = Sample(decisions, labels)[who]
    if design == "weighted":
        return replace(sample, weights=random.lognormal(5, 0.8, len(who)).round()), who
    return replace(sample, ids=who if design == "five rows each" else None), who


def redrawn(design, people, **options):
    """Read a table of these people once. Returns what examines it with other outcomes.

    Reading takes most of an audit's time, and is tested elsewhere.
    """
    sample, who = drawn(design, np.arange(len(people)) % 2 == 0, np.random.default_rng(0))
    frame = people.iloc[who].assign(p=sample.outcomes * 1, person=who)
    if sample.ids is not None:
        options["id"] = "person"
    stated = AuditOptions(prediction="p", positive="1", **options)
    table = read_audited(frame.reset_index(drop=True), stated)

    def examined(decisions, random, labels=None, **bounds):
        outcome = replace(table.outcomes[0], sample=drawn(design, decisions, random, labels)[0])
        return examine(replace(table, outcomes=[outcome]), stated, Bounds(**bounds)).outcomes[0]

    return examined


def alarmed(questions):
    return any(x.first.p_value < 0.05 or x.verdict == "exceeds" for x in questions)


@pytest.mark.parametrize("design", DESIGNS)
def test_equal_rates_raise_few_alarms_in_each_family_and_over_all_attributes(design):
    random, alarms, overall = np.random.default_rng(0), [], []
    columns = {"sex": np.arange(1500) % 2, "race": np.repeat(range(5), [900, 400, 165, 30, 5])}
    examined = redrawn(design, pd.DataFrame(columns).map("g{}".format), group=["sex", "race"])
    for rate in [0.02, 0.15, 0.5] * 20:
        decisions, labels = random.random((2, 1500)) < [[rate], [0.5]]
        found = examined(decisions, random, labels, criterion=("sd", "eo"), max_gap=0)
        errors = found.plain(TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE)
        alarms += [
            alarmed(x for x in family if x.groups is groups)
            for family in (found.plain(), errors)
            for groups in found.outcome.groupings
        ]
        overall.append(outcome_record(found)["p_value"] < 0.05)
    assert np.mean(alarms) <= 0.06
    assert np.mean(overall) <= 0.06


def fair_table(random, rows=600):
    """Three teams that differ in nothing, with all that an audit can be asked about."""
    merit = random.normal(size=rows)
    return pd.DataFrame(
        {
            "team": random.choice(list("abc"), rows, p=[0.6, 0.3, 0.1]),
            "site": random.choice(["north", "south"], rows),
            "savings": np.exp(merit),
            "score": expit(merit + random.normal(size=rows)),
            "y": (merit + random.logistic(size=rows) > 0) * 1,
            "pay": np.exp(0.3 * merit + random.normal(10, 0.3, rows)),
        }
    )


def family_alarms(draws, random):
    """[draw, family]: whether any adjusted p-value is under 5%."""
    columns = {"score": "score", "amount": "pay", "control": "savings", "within": "site"}
    found = []
    for _ in range(draws):
        audit = fairens.audit(fair_table(random), group="team", label="y", positive=1, **columns)
        rows = audit.comparisons.assign(
            main=lambda x: (x["measure"] == "selection_rate") | (x["outcome"] == "pay"),
            in_parts=lambda x: x["part"].isin(["north", "south"]),
            pooled=lambda x: x["part"] == POOLED,
        )
        families = rows.groupby(["outcome", "main", "controlled", "in_parts", "pooled"])
        found.append(families["p_value"].min() < 0.05)
    return pd.DataFrame(found)


def test_a_whole_audit_of_a_fair_table_raises_few_alarms_in_its_families():
    alarms = family_alarms(12, np.random.default_rng(4))
    assert alarms.shape[1] == 13
    assert alarms.mean(axis=None) <= 0.07


@pytest.mark.parametrize("design", DESIGNS)
def test_the_gate_fails_real_gaps_and_passes_fair_tables(design):
    random, sizes = np.random.default_rng(1), [1000, 1000, 25, 10, 5]
    min_group = 150 if design == "five rows each" else 30  # rows, and so 30 people
    people = pd.DataFrame({"g": np.repeat(list("abcde"), sizes)})
    examined = redrawn(design, people, group="g", min_group=min_group)

    def failures(rates):
        tables = random.random((50, sum(sizes))) < np.repeat(rates, sizes)
        return np.mean([not examined(x, random, max_gap=0.08).passed for x in tables])

    assert failures([0.5] * 5) <= 0.06
    assert failures([0.5, 0.35, 0.5, 0.5, 0.5]) >= 0.95
    assert failures([0.7, 0.7, 0, 0.7, 0.7]) >= 0.95


def drift_found(design, rates, people, runs):
    """How often a gap is said to differ, and how often any part is said to exceed a gap of 0."""
    random, found = np.random.default_rng(2), []
    part, group = np.indices(np.shape(rates)).reshape(2, -1).repeat(np.ravel(people), axis=1)
    columns = pd.DataFrame({"g": group, "part": part}).map("x{}".format)
    examined = redrawn(design, columns, group="g", within="part")
    for _ in range(runs):
        each = examined(random.random(len(part)) < np.array(rates)[part, group], random, max_gap=0)
        verdicts = [x.verdict for name in each.parts for x in each.judged(part=name)]
        found.append([each.drift.p_value < 0.05, "exceeds" in verdicts])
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
