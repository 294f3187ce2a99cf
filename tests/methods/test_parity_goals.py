"""Each kind of goal and each safeguard, judged on fresh rows from a known truth."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from fairens import FairnessWarning, ParityClassifier, ParityNeighborsClassifier, ScoreClassifier
from support import biased, gap

ESTIMATORS = {
    "logistic": lambda **goal: ParityClassifier(LogisticRegression(), **goal),
    "neighbors": ParityNeighborsClassifier,
}
each_estimator = pytest.mark.parametrize("make", ESTIMATORS.values(), ids=ESTIMATORS)
logistic = ESTIMATORS["logistic"]


def ladder(rows, seed, groups=2):
    """Merit falls from the first group to the last. One more column hints at the group."""
    random = np.random.default_rng(seed)
    group = random.integers(0, groups, rows)
    X = random.normal(size=(rows, 6)) + np.outer(group / (groups - 1), [-0.8, 0, 1, 0, 0, 0])
    return X, (random.random(rows) < expit(1.5 * X[:, 0] + X[:, 1])).astype(int), group


def spread(decisions, group, weights=None):
    weights = np.ones(len(group)) if weights is None else weights
    return np.ptp(np.bincount(group, decisions * weights) / np.bincount(group, weights))


TRAIN, (NEW, TRUTH, GROUP) = biased(12_000), biased(40_000, 1)


@each_estimator
@pytest.mark.parametrize("criterion", ["fpr", "equalized_odds", ["eo", "fpr"]], ids=str)
def test_error_rates_are_held_together(make, criterion):
    model = make(criterion=criterion, max_gap=0.02).fit(*TRAIN)
    before, after = model.uncorrected_margin(NEW) > 0, model.predict(NEW)
    for label in [0] if criterion == "fpr" else [0, 1]:
        rows = label == TRUTH
        assert gap(after[rows], GROUP[rows]) < 0.045 < 0.07 < gap(before[rows], GROUP[rows])
    assert model.bound_met_


@each_estimator
@pytest.mark.parametrize("favourable", [1, 0])
def test_the_ratio_is_of_the_favourable_label(make, favourable):
    model = make(min_ratio=0.8, favourable=favourable).fit(*TRAIN)
    rates = np.bincount(GROUP, model.predict(NEW) == favourable) / np.bincount(GROUP)
    assert rates.min() / rates.max() == pytest.approx(0.8, abs=0.04)
    assert model.impact_ratio_ == pytest.approx(0.8, abs=0.003)
    curve = model.tradeoff_curve(min_ratios=[0.7, 0.9])
    assert curve["impact_ratio"].tolist() == pytest.approx([0.7, 0.9], abs=0.003)


@each_estimator
def test_separately_bounds_each_attribute_and_not_their_crossing(make):
    def table(rows, seed):
        random = np.random.default_rng(seed)
        groups = random.integers(0, 2, (rows, 2))
        X = random.normal(size=(rows, 3))
        X[:, 0] += groups.prod(axis=1) * 1.5
        X[:, 1:] += 3 * groups
        return X, (random.random(rows) < expit(2 * X[:, 0] - 1)).astype(int), groups

    new, _, groups = table(20_000, 1)
    decisions = make(max_gap=0.02, separately=True).fit(*table(8000, 0)).predict(new)
    assert max(spread(decisions, column) for column in groups.T) < 0.05
    assert spread(decisions, groups @ [2, 1]) > 0.15


@each_estimator
def test_the_bound_holds_for_the_weighted_rates(make):
    def weights(X, group):
        return np.where((group == 1) & (X[:, 1] > 0), 4.0, 1.0)

    X, y, group = TRAIN
    decisions = make().fit(X, y, group, sample_weight=weights(X, group)).predict(NEW)
    assert spread(decisions, GROUP, weights(NEW, GROUP)) < 0.03 < 0.08 < spread(decisions, GROUP)


def test_a_cost_moves_the_threshold_and_is_kept_low():
    def cost(model):
        decisions = model.predict(NEW)
        return (4 * (decisions < TRUTH) + (decisions > TRUTH)).mean()

    costly = logistic(false_negative_cost=4, max_gap=0.02).fit(*TRAIN)
    assert (costly.at(1).predict(NEW) == (costly.uncorrected_margin(NEW) > 2 * 0.2 - 1)).all()
    assert cost(costly) < 0.8 * cost(logistic(max_gap=0.02).fit(*TRAIN))
    assert gap(costly.predict(NEW), GROUP) < 0.04


@each_estimator
@pytest.mark.parametrize("criterion", ["sd", "eo"])
def test_with_three_classes_every_class_is_bounded(make, criterion):
    def table(rows, seed):
        X, _, group = biased(rows, seed)
        truth = softmax(np.array([-2 * X[:, 0] + 1, X[:, 1] + 0.5, 2 * X[:, 0] - 1]), axis=0)
        drawn = (np.random.default_rng(seed + 9).random(rows) > truth.cumsum(axis=0)).sum(axis=0)
        return X, np.array(["low", "middle", "high"])[drawn], group

    model, (X, y, group) = make(criterion=criterion, max_gap=0.02), table(30_000, 1)
    decisions = model.fit(*table(12_000, 0)).predict(X)
    before = model.classes_[model.uncorrected_margin(X).argmax(axis=1)]

    def widest(decisions):
        over = {name: (y == name) | (criterion == "sd") for name in model.classes_}
        return max(spread(decisions[rows] == name, group[rows]) for name, rows in over.items())

    assert widest(decisions) < 0.06 < 0.15 < widest(before)
    assert (decisions == y).mean() > (before == y).mean() - 0.09
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == decisions).all()
    with pytest.raises(ValueError, match="selection_rate is for two classes"):
        make(selection_rate=0.2).fit(X, y, group)


def test_twenty_groups_do_not_wreck_the_accuracy():
    model = ParityClassifier(max_gap=0.02).fit(*ladder(20_000, 0, 20))
    X, y, group = ladder(40_000, 1, 20)
    decisions = model.predict(X)
    assert (decisions == y).mean() > 0.7
    assert spread(decisions, group // 5) < 0.035 < 0.2 < spread(y * 1.3, group // 5)
    assert model.bound_met_


def test_a_tiny_group_does_not_steer_the_large_ones():
    new, truth, new_group = ladder(20_000, 99)
    losses, gaps = [], []
    for seed in range(4):
        X, y, group = ladder(3000, seed)
        split = group.copy()
        split[np.flatnonzero(group == 0)[:30]] = 2
        both = [ParityClassifier(max_gap=0.02).fit(X, y, each) for each in (group, split)]
        losses.append(both[0].score(new, truth) - both[1].score(new, truth))
        gaps.append(spread(both[1].predict(new), new_group))
        assert both[1].bound_met_
    assert np.mean(losses) < 0.01
    assert np.mean(gaps) < 0.04


@pytest.mark.parametrize("make", [ParityClassifier, ParityNeighborsClassifier])
@pytest.mark.parametrize("by_id", [False, True], ids=["copies", "ids"])
def test_repeated_rows_are_not_new_evidence(make, by_id):
    X, y, group = ladder(1500, 0)
    once, people = make(max_gap=0.02).fit(X, y, group), np.tile(np.arange(1500), 4)
    jitter = np.random.default_rng(0).normal(0, 0.001, (6000, 6)) * by_id
    model = make(max_gap=0.02)
    model.fit(X[people] + jitter, y[people], group[people], ids=people if by_id else None)
    assert np.ptp(model.gap_interval_) == pytest.approx(np.ptp(once.gap_interval_), rel=0.1)
    new, truth, _ = ladder(10_000, 1)
    promised = model.tradeoff_curve([1])["accuracy"].item()
    assert promised == pytest.approx(model.at(1).score(new, truth), abs=0.03)


def test_few_places_are_filled_on_new_rows():
    new = ladder(20_000, 99)[0]
    fits = (
        ParityClassifier(max_gap=0.02, selection_rate=0.02).fit(*ladder(2000, s)) for s in range(8)
    )
    assert np.mean([model.predict(new).mean() for model in fits]) == pytest.approx(0.02, rel=0.15)


def test_places_that_ties_rule_out_are_said():
    X, y, group = biased(500)
    with pytest.warns(FairnessWarning, match="selection_rate=0.1 was not met"):
        ParityClassifier(ScoreClassifier(), max_gap=1, selection_rate=0.1).fit(X > 0, y, group)


def test_the_interval_covers_the_true_gap_and_confidence_keeps_the_bound():
    covered, kept, kept_without = [], [], []
    for seed in range(30):
        ordinary = logistic(max_gap=0.05).fit(*biased(8000, 10 + seed))
        sure = copy(ordinary).set_params(confidence=0.9).at()  # with the same learners
        true, true_when_sure = (gap(each.predict(NEW), GROUP) for each in (ordinary, sure))
        covered.append(ordinary.gap_interval_[0] <= true <= ordinary.gap_interval_[1])
        kept_without.append(true <= 0.05)
        kept.append(sure.bound_met_ and abs(true_when_sure) <= 0.05)
    assert np.mean(covered) >= 0.85
    assert np.mean(kept) >= 0.85 > 0.75 > np.mean(kept_without)


def test_a_table_too_small_for_the_confidence_is_said():
    with pytest.warns(FairnessWarning, match="too small for confidence=0.9"):
        assert not logistic(max_gap=0.02, confidence=0.9).fit(*biased(1000)).bound_met_


def one_score(rows, seed):
    """A calibrated score, whose lowest values belong mostly to group 0."""
    random = np.random.default_rng(seed)
    group = (random.random(rows) < 0.65).astype(int)
    score = expit(random.normal(np.where(group, -1.2, -4), 2))
    return score[:, None], (random.random(rows) < score).astype(int), group


@pytest.mark.parametrize("estimator", [None, ScoreClassifier(0.5)], ids=["trees", "score"])
@pytest.mark.parametrize("goal", [{"max_gap": 0.02}, {"min_ratio": 0.8}], ids=str)
def test_with_one_score_and_no_group_the_cutoff_stays(estimator, goal):
    X, y, group = one_score(8000, 0)
    with pytest.warns(FairnessWarning, match=r"not met.*keep_group.*would reach 0\.(0[12]|8)"):
        model = ParityClassifier(estimator, **goal).fit(X, y, group)
    plain = X[:, 0] >= 0.5 if estimator else model.uncorrected_margin(X) > 0
    assert (model.predict(X) == plain).all()
    assert not model.bound_met_


@each_estimator
def test_no_hopeless_case_is_approved_and_no_sure_one_declined(make):
    X, y, group = biased(6000)
    model = make().fit(X, y, group)
    new = NEW + np.outer(np.random.default_rng(0).normal(0, 2, len(NEW)), [0, 0, 1])
    eta, decisions = (1 + model.uncorrected_margin(new)) / 2, model.predict(new)
    assert decisions[eta < 0.15].any()
    assert not decisions[eta > 0.6].all()
    assert not decisions[eta < 0.05].any()
    assert decisions[eta > 0.95].all()


def test_the_floor_gives_way_where_cutoffs_would_pass_it_too():
    X, y, group = biased(6000, shift=4)
    model = logistic().fit(X, y, group)
    eta = (1 + model.uncorrected_margin(X)) / 2
    assert model.bound_met_
    assert model.predict(X)[eta < 0.05].any()


def test_rows_of_an_unknown_group_teach_the_label_and_enter_no_bound():
    X, y, group = biased(4000)
    names = np.where(np.arange(4000) < 1000, "Prefer not to say", np.array(["a", "b"])[group])
    X[:1000, 1] += 20  # only those rows show that a very high value means no
    y[:1000] = 0
    model = ParityClassifier(max_gap=0.02).fit(X, y, pd.Series(names))
    assert model.gap_ <= 0.021
    assert model.predict(X[:1000]).mean() < 0.02 < 0.3 < model.predict(X[1000:]).mean()


def test_a_ratio_is_not_met_by_approving_nobody():
    X, y, group = biased(300)
    with pytest.warns(FairnessWarning, match="constant|is 0/0"):
        assert not ParityClassifier(ScoreClassifier(99), min_ratio=0.8).fit(X, y, group).bound_met_


@pytest.mark.parametrize("seed", range(12))
def test_tiny_tables_with_any_goal_end_in_a_verdict(seed):
    random = np.random.default_rng(seed)
    X, y, group = ladder(60, seed, 3)
    goal = {"criterion": ["sd", "equalized_odds"], "max_gap": 0.05, "min_ratio": 0.8}
    goal |= {"confidence": [None, 0.9][seed % 2], "selection_rate": [None, 0.05, 0.99][seed % 3]}
    X = np.column_stack([X.round(), group * (seed > 5)])
    model = logistic(**goal).fit(X, y, group, random.integers(1, 4, 60), random.integers(0, 40, 60))
    assert np.isfinite(model.margin(X)).all()
    assert model.bound_met_ or model.shortfall_
    assert not (model.bound_met_ and goal["confidence"])


def test_keeping_the_group_is_not_advised_where_it_would_not_help():
    group = np.arange(2000) % 2
    passed = (np.arange(2000) // 2 % 10 < 4 + 2 * group) * 1  # two scores, so nothing lies between
    with pytest.warns(FairnessWarning, match="not met.*would do no better"):
        ParityClassifier(ScoreClassifier(1), max_gap=0.05).fit(passed[:, None], passed, group)
    X = np.column_stack([passed, group])
    kept = ParityClassifier(ScoreClassifier(1), max_gap=0.05).fit(X, passed, group)
    assert (kept.predict(X) == passed).all()  # and not nobody, which would close the gap
