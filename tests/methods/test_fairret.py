import numpy as np
import pytest

import plain
from fairens import FairRetClassifier
from fairens.methods.case_based import fairret
from support import gridded


def test_the_swarm_finds_a_known_pareto_set():
    # The two costs trade along the first axis, and both are least where the second is 0.3.
    def costs(point):
        return np.array([point[0], 1 - point[0]]) + 10 * (point[1] - 0.3) ** 2

    random = np.random.default_rng(0)
    points, found = fairret.pareto_swarm(costs, random.random((12, 2)), 15, random)
    assert np.median(abs(points[:, 1] - 0.3)) < 0.02
    assert not any((one < other).all() for one in found for other in found)


@pytest.fixture
def judge(monkeypatch):
    """Fit with a swarm that tries only the given weights. Returns the model and their costs."""

    def fit(tried, k, *data):
        costs = []

        def swarm(cost, *rest):
            costs.extend(map(cost, np.array(tried, float)))
            return np.array(tried, float), np.array(costs)

        monkeypatch.setattr(fairret, "pareto_swarm", swarm)
        return FairRetClassifier(k).fit(*data), np.array(costs)

    return fit


def test_the_two_costs_by_hand_and_the_choice_between_them(judge):
    # A tenth of the low group is positive, and nine tenths of the high group. By the group alone,
    # the low group gets no positives, and nine in ten of each label are right, in any fair sample.
    group = np.arange(7000) % 2
    y = group ^ (np.arange(7000) // 2 % 10 == 0)
    model, costs = judge([[0, 1], [1, 0]], 101, np.column_stack([y, group]), y, group)
    assert costs[0] == pytest.approx([1, 0.1], abs=0.02)
    assert costs[1].tolist() == [0, 0]
    assert model.feature_weights_.tolist() == [1, 0]


def test_weights_are_judged_on_rows_that_are_not_cases(judge):
    # The labels are coin flips, so only a row that finds itself can beat a half.
    random = np.random.default_rng(0)
    X, (y, group) = random.normal(size=(3000, 2)), random.integers(2, size=(2, 3000))
    _, [[_, balanced_error]] = judge([[1, 1]], 1, X, y, group)
    assert balanced_error == pytest.approx(0.5, abs=0.05)


def test_every_case_votes_in_the_end_at_the_weighted_distance(judge):
    X, y, group = gridded(0, rows=140)
    model, _ = judge([[0.25, 1]], 3, X, y, group)
    near = plain.neighbors(X * [0.5, 1], X * [0.5, 1], 3)
    assert (model.predict(X) == plain.vote(y, np.ones(140), near)).all()


def test_by_hand_it_mutes_a_feature_that_hides_the_low_groups_positives():
    # The first column is the label. The others are loud noise, under which the rare positives
    # of the low group are outvoted.
    random = np.random.default_rng(0)
    group = np.arange(1500) % 2
    y = (random.random(1500) < np.where(group, 0.4, 0.15)).astype(int)
    X = np.column_stack([y, random.normal(0, 40, (1500, 2))])
    model = FairRetClassifier().fit(X[:1000], y[:1000], group[:1000])
    low = group[1000:] == 0
    assert model.predict(X[1000:])[low].sum() / y[1000:][low].sum() == pytest.approx(1, abs=0.1)
    assert 0 <= model.feature_weights_.min() <= model.feature_weights_.max() <= 1


def test_searches_under_changing_weights_equal_plain_ones(monkeypatch):
    monkeypatch.setattr(fairret, "REMEMBERED", 3)
    random = np.random.default_rng(0)
    cases, queries = np.split(random.integers(0, 4, (400, 4)) * 1.0, [300])
    searches = fairret._Searches(cases, queries, 5)
    for weights in [*random.normal(0.3, 0.5, (10, 4)).clip(0, 1), np.zeros(4)]:
        expected = plain.neighbors(cases * np.sqrt(weights), queries * np.sqrt(weights), 5)
        assert (searches.under(weights) == expected).all()
