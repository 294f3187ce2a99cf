import numpy as np
import pytest

import fairens
from fairens import CaseBasedClassifier
from fairens.reproduction.case_readings import knn_reading
from support import biased, gap, gridded

PAIRS = np.array([[0.0], [1], [10], [11], [20], [21], [30], [31]])


@pytest.mark.parametrize(
    ("short", "name"), [("cw", "case_weighting"), ("wa", "weighted_adaptation")]
)
def test_the_printed_reading_is_the_method(short, name):
    X, y, group = gridded(0, rows=200)
    reading = knn_reading(short).fit(X, y, group)
    assert (reading.weights_ == CaseBasedClassifier(5, [name]).fit(X, y, group).weights_).all()


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("cw_swapped", [1, 1, 0, 0.1, 0.1, 0, 1, 1]),
        ("cw_by_label", [0.1, 0.1, 0.1, 1, 1, 0.1, 0.1, 0.1]),
        ("wa_times_prior", [1 / 3, 1 / 3, 1 / 3, 1, 1, 1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_other_readings_by_hand(weights, expected):
    model = knn_reading(weights, n_neighbors=1)
    model.fit(PAIRS, [1, 1, 1, 0, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0])
    assert model.weights_ == pytest.approx(expected)


def test_the_query_group_reading_favours_the_low_group_at_the_same_point():
    X, y, group = biased(shift=2)
    model = knn_reading("wa_query_group").fit(X, y, group)
    twice, as_group = np.vstack([X, X]), np.repeat([0, 1], len(X))
    assert gap(model.predict(twice, as_group), as_group) < -0.05


@pytest.mark.parametrize(("vote", "expected"), [("larger", 1), ("half", 0)])
def test_a_lone_light_yes_wins_the_larger_vote_but_is_short_of_half(vote, expected):
    model = knn_reading("cw_by_label", vote, n_neighbors=1)
    model.fit(PAIRS, [1, 1, 1, 0, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0])
    assert model.predict(PAIRS[:1]) == [expected]  # its nearest case is a yes that weighs 0.1


def test_only_the_reading_that_uses_the_group_is_marked_so():
    grid = {"weights": ["wa", "wa_query_group"]}
    config = {"dataset": "compas", "method": "knn_reading", "grid": grid}
    trials = fairens.run(config, splits=1, jobs=1).trials.query("method == 'knn_reading'")
    assert trials["uses_group"].tolist() == [False, True]
