import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import plain
from fairens import FairRetClassifier
from fairens.methods import fairret
from support import gridded


def test_the_swarm_finds_a_known_pareto_set():
    # The two costs trade along the first axis, and both are least where the second is 0.3.
    def costs(point):
        return np.array([point[0], 1 - point[0]]) + 10 * (point[1] - 0.3) ** 2

    random = np.random.default_rng(0)
    points, found = fairret.pareto_swarm(costs, random.random((12, 2)), 15, random)
    assert np.median(abs(points[:, 1] - 0.3)) < 0.02
    assert not any((one < other).all() for one in found for other in found)


@pytest.mark.parametrize("seed", range(3))
def test_judges_and_chooses_weights_as_the_plain_version_does(seed, monkeypatch):
    X, y, group = gridded(seed, rows=140)
    tried = np.array([[1.0, 1.0], [1.0, 0.0], [0.0, 1.0], [0.25, 1.0]])
    judged = []

    def swarm(costs, *rest):
        judged.extend(map(costs, tried))
        return tried, np.array(judged)

    monkeypatch.setattr(fairret, "pareto_swarm", swarm)
    model = FairRetClassifier(3, random_state=seed).fit(X, y, group)

    queries, cases = np.split(np.random.default_rng(seed).permutation(140), [40])
    low = ~plain.in_high_group(y, group)[queries]
    expected = []
    for stretch in np.sqrt(tried):
        near = plain.neighbors(X[cases] * stretch, X[queries] * stretch, 3)
        decided = plain.vote(y[cases], np.ones(100), near)
        under = decided[low].sum() / y[queries][low].sum()
        expected.append([abs(1 - under), 1 - balanced_accuracy_score(y[queries], decided)])
    assert np.array(judged) == pytest.approx(np.array(expected))

    stretch = np.sqrt(tried[np.argmin(np.array(expected)[:, 0])])
    near = plain.neighbors(X * stretch, X * stretch, 3)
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
