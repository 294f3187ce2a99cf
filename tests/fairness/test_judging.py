"""The judge against SciPy and fairlearn, and by simulation against a known truth."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from scipy import stats

from fairens.fairness.constraints import RATES, SELECTION_RATE, Constraint, MaxGap, MinRatio
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Groups
from fairens.fairness.judging import POOL, judge_estimates, largest_violation, overall_verdict
from fairens.fairness.proportions import p_values, rate_interval
from fairens.fairness.rates import Sample, rates_over_splits

SIZES = {
    "two tiny": [5, 5],
    "two large": [10_000, 10_000],
    "unequal": [10_000, 5],
    "mixed": [10_000, 1000, 200, 30, 12, 5],
    "twenty small": [5, 10, 20, 30] * 5,
    "twenty": [10_000, 3000, 1000, 300, 100] * 4,
}


def judge(constraints, sample, min_group=0):
    measured = [(each, sample.rates(each.rate, each.groups)) for each in constraints]
    return judge_estimates(measured, min_group)


def totals(hits, sizes, names=None):
    """A table of totals: two rows for each group."""
    hits, sizes = np.asarray(hits), np.asarray(sizes)
    names = names or [f"g{at:02}" for at in range(len(sizes))]
    groups = Groups(np.tile(np.arange(len(sizes)), 2), tuple(names))
    decisions = np.repeat([True, False], len(sizes))
    return groups, Sample(decisions, counts=np.concatenate([hits, sizes - hits]))


def judged(hits, sizes, bound=MaxGap(0.02), min_group=30, favourable=True):  # noqa: B008
    groups, sample = totals(hits, sizes)
    return judge([Constraint(SELECTION_RATE, groups, bound, favourable)], sample, min_group)[0]


def test_tests_and_intervals_agree_with_scipy():
    random = np.random.default_rng(0)
    for _ in range(150):
        sizes = random.choice([1, 5, 30, 200, 3000, 40_000], 2)
        hits = random.binomial(sizes, random.choice([0.01, 0.3, 0.9]) * random.uniform(0.8, 1, 2))
        table = np.column_stack([hits, sizes - hits])
        if stats.contingency.expected_freq(table).min() < 100:
            expected = stats.fisher_exact(table).pvalue
        else:
            expected = stats.chi2_contingency(table).pvalue
        assert p_values(hits / sizes, sizes * 1.0)[0, 1] == pytest.approx(expected, rel=1e-6)
        exact = stats.binomtest(int(hits[0]), int(sizes[0])).proportion_ci()
        assert np.array(rate_interval(hits / sizes, sizes))[:, 0] == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_and_ratios_equal_fairlearns(weighted):
    random = np.random.default_rng(1)
    labels, decisions = random.random((2, 900)) < 0.4
    frame = pd.DataFrame({"a": random.choice(list("xy"), 900), "b": random.integers(0, 3, 900)})
    weights = random.integers(1, 9, 900) * 1.0 if weighted else None
    sample, groups = Sample(decisions, labels, weights), Groups.of(frame)
    metrics = selection_rate, true_positive_rate, false_positive_rate
    for rate, metric in zip(RATES, metrics, strict=True):
        theirs = MetricFrame(
            metrics=metric,
            y_true=labels,
            y_pred=decisions,
            sensitive_features=frame,
            sample_params={"sample_weight": weights},
        )
        gap, ratio = judge([Constraint(rate, groups, b) for b in (MaxGap(0), MinRatio(1))], sample)
        assert gap.estimates.rates == pytest.approx(theirs.by_group.to_numpy())
        assert (gap.observed, ratio.observed) == pytest.approx(
            (theirs.difference(), theirs.ratio())
        )


@pytest.mark.parametrize("rate", [0.02, 0.15, 0.5])
@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
def test_equal_rates_raise_few_alarms_and_are_covered(sizes, rate):
    random, alarms, covered = np.random.default_rng(2), [], []
    # Two large groups sit at the nominal 5%, and it takes many draws to tell that from 6%.
    for _ in range(2000 if min(sizes) > 1000 else 100):
        found = judged(random.binomial(sizes, rate), sizes, MaxGap(0))
        alarms.append(found.verdict == "exceeds" or found.p_value < 0.05)
        low, high = found.estimates.interval()
        covered.append(((low <= rate) & (rate <= high)).mean())
    assert np.mean(alarms) <= 0.06
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("bound", [MaxGap(0.06), MinRatio(0.8)], ids=str)
@pytest.mark.parametrize("sizes", [(5, 10_000), (40, 40), (10_000, 10_000)])
def test_a_truth_on_the_bound_is_seldom_put_on_either_side(sizes, bound):
    random, decided, covered = np.random.default_rng(3), [], []
    for _ in range(400):
        found = judged(random.binomial(sizes, [0.24, 0.3]), sizes, bound)
        pair = found.pair(0, 1)
        decided.append(found.verdict != "undecided")
        (low, high), (least, most) = pair.gap_interval, pair.ratio_interval
        covered.append([low <= 0.06 <= high, least <= 0.8 <= most])
    assert np.mean(decided) <= 0.06
    assert np.mean(covered, axis=0).min() >= 0.93


@pytest.mark.parametrize("small", [[], [30, 30], [5, 10, 30] * 6])
def test_small_groups_hide_no_large_gap(small):
    random, sizes = np.random.default_rng(4), [1000, 1000, *small]
    rates = [0.35, 0.5, *[0.45] * len(small)]
    pairs = [judged(random.binomial(sizes, rates), sizes).pair(0, 1) for _ in range(100)]
    assert np.mean([pair.disadvantaged for pair in pairs]) >= 0.95


def test_rows_of_one_person_count_once():
    random, alarms = np.random.default_rng(5), []
    people = np.repeat(np.arange(300), 5)
    constraints = Goal(max_gap=0).constraints(Groups.of(people % 3))
    for _ in range(300):
        decisions = (random.random(300) < 0.3)[people]
        both = [judge(constraints, Sample(decisions, ids=ids))[0] for ids in (people, None)]
        alarms.append([each.p_value < 0.05 or each.verdict == "exceeds" for each in both])
    with_ids, without = np.mean(alarms, axis=0)
    assert with_ids <= 0.06 < 0.3 < without


def test_uneven_survey_weights_raise_few_alarms():
    random, alarms = np.random.default_rng(6), []
    constraints = Goal(max_gap=0).constraints(Groups.of(np.arange(900) % 3))
    for _ in range(300):
        sample = Sample(random.random(900) < 0.2, weights=random.lognormal(6, 1, 900).round())
        alarms.append(judge(constraints, sample)[0].p_value < 0.05)
    assert np.mean(alarms) <= 0.06


def test_a_table_of_totals_equals_the_table_written_out():
    groups, sample = totals([30, 4, 0], [60, 25, 9])
    rows = np.repeat(np.arange(6), sample.counts)
    short = judge(Goal().constraints(groups), sample, 30)[0]
    long = judge(Goal().constraints(groups[rows]), Sample(sample.outcomes[rows]), 30)[0]
    for at in permutations(range(3), 2):
        np.testing.assert_equal(vars(short.pair(*at)), vars(long.pair(*at)))


def test_a_small_group_that_is_shut_out_exceeds_the_bound():
    found = judged([100, 100, 0], [200, 200, 29])
    assert (found.observed, found.observed_within, found.verdict) == (0, True, "exceeds")
    assert found.worst.group == "g02"
    assert "exceeds" not in (found.pair(0, 1).verdict, found.pair(0, 2).verdict)


def test_small_groups_are_also_tested_together():
    found = judged([500, 500, *[0] * 8], [1000, 1000, *[4] * 8])
    assert (found.worst.group, found.verdict) == (POOL, "exceeds")
    assert found.pair(5, 0).verdict == "undecided"


def test_an_adverse_outcome_turns_the_pair_and_the_ratio():
    found = judged([200, 600], [1000, 1000], MinRatio(0.8), favourable=False)
    assert (found.worst.group, found.observed) == ("g01", pytest.approx(0.4 / 0.8))


def test_large_equal_groups_are_within():
    assert judged([30_000, 30_100], [100_000] * 2).verdict == "within"


def test_an_undefined_rate_is_never_within():
    groups = Groups.of(list("aabb"))
    sample = Sample(np.array([1, 0, 0, 1], bool), np.array([1, 0, 0, 0], bool))
    constraints = Goal("eo", max_gap=1).constraints(groups)
    [found] = judge(constraints, sample)
    assert (found.verdict, found.observed_within, found.worst) == ("undecided", False, None)
    assert largest_violation(constraints, sample) == np.inf


def test_groups_are_crossed_or_taken_separately():
    frame = pd.DataFrame({"sex": list("ffmm"), "age": list("yoyo")}).loc[np.arange(40_000) % 4]
    sample, groups = Sample(np.tile([True, False, False, True], 10_000)), Groups.of(frame)
    crossed, apart = (Goal(max_gap=0.05, separately=each) for each in (False, True))
    assert overall_verdict(judge(crossed.constraints(groups), sample)) == "exceeds"
    assert overall_verdict(judge(apart.constraints(groups), sample)) == "within"
    assert largest_violation(crossed.constraints(groups), sample) == 0.95


def test_splits_widen_an_interval_as_nadeau_and_bengio_do():
    gaps = np.array([0.0, 0.1, 0.2, 0.05, 0.15])
    counts = [[[[1 - r, r], [0, 0]] for r in (0.3, 0.3 + gap)] for gap in gaps]
    groups = Groups.of(np.arange(100_000) % 2)
    rates = rates_over_splits(SELECTION_RATE, groups, counts, 0.67 * groups.sizes, 0.25)
    [found] = judge_estimates([(Constraint(SELECTION_RATE, groups, MaxGap(0.02)), rates)])
    error = gaps.std(ddof=1) * np.sqrt(1 / 5 + 0.25)
    assert found.widest.gap_interval == pytest.approx(stats.t.interval(0.95, 4, 0.1, error))
    assert found.verdict == "undecided"


def test_a_ratio_alone_replaces_the_default_gap():
    def bounds(**options):
        goal = Goal(**options).with_default_gap(0.02)
        return [f"{each.name} {each.bound}" for each in goal.constraints(Groups.of(["a", "b"]))]

    assert bounds() == ["selection-rate gap at most 2 points"]
    assert bounds(min_ratio=0.8) == ["impact ratio at least 0.8"]
    assert bounds(min_ratio=0.8, criterion=["eo", "equalized_odds"]) == [
        "true-positive-rate gap at most 2 points",
        "false-positive-rate gap at most 2 points",
        "impact ratio at least 0.8",
    ]


def test_unknowns_enter_no_correction():
    unknown = ["Unknown", "N/A", "DECLINED", "Prefer not to say", "Race Not Available", "?"]
    unknown += ["I do not wish to answer", "decline_to_state", "Not specified"]
    known = ["NA", "None", "Not Hispanic or Latino", "Other", "No", "Not disabled"]
    groups = Groups.of(pd.DataFrame({"race": unknown + known, "sex": "f"}))
    assert groups.attributes[0].unknown == set(unknown)
    assert groups.for_correction().names == tuple(f"{name} & f" for name in sorted(known))


def test_a_blank_row_still_counts_in_its_other_attribute():
    frame = pd.DataFrame({"sex": ["f", "m", "m"], "race": ["a", None, "b"]})
    groups = Groups.of(frame, allow_blank=True)
    assert groups.codes.tolist() == [0, -1, 1]
    assert groups.attributes[0].sizes.tolist() == [1, 2]


@pytest.mark.parametrize("splits", [2, 3, 10])
def test_an_interval_over_few_splits_covers_the_truth(splits):
    random, covered = np.random.default_rng(7), []
    team = np.arange(1000) % 2
    groups, sizes = Groups.of(team), np.full(2, 500 * (1 - 0.8**splits))
    constraint = Constraint(SELECTION_RATE, groups, MaxGap(0.02))
    for _ in range(400):
        draws, counts = random.random(1000), []
        for _ in range(splits):
            # Each refit moves the gap, by about as much as a fair method's does.
            decisions = draws < 0.3 + team * random.normal(0.1, 0.03)
            rows = random.permutation(1000)[:200]
            cells = np.bincount(4 * team[rows] + decisions[rows], minlength=8)
            counts.append(cells.reshape(2, 2, 2))
        rates = rates_over_splits(SELECTION_RATE, groups, counts, sizes, 0.25)
        low, high = judge_estimates([(constraint, rates)])[0].pair(0, 1).gap_interval
        covered.append(low <= 0.1 <= high)
    assert np.mean(covered) >= 0.93
