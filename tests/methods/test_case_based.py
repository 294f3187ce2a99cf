from itertools import permutations

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import plain
from fairens import CaseBasedClassifier
from support import biased, gridded

INTERVENTIONS = ["label_flipping", "case_weighting", "weighted_adaptation"]

# Four far-apart pairs, so with k = 1 each case is decided by its partner's label.
PAIRS = np.array([[0.0], [1], [10], [11], [20], [21], [30], [31]])


def on_pairs(intervention, labels, group, **options):
    return CaseBasedClassifier(1, [intervention], **options).fit(PAIRS, labels, group)


def test_label_flipping_by_hand():
    # The rates are 1 and 0. Each flip closes a quarter, and the first row wins each tie.
    labels = group = [1, 1, 1, 1, 0, 0, 0, 0]
    model = on_pairs("label_flipping", labels, group, budget=0.3)
    assert (model.labels_.tolist(), model.n_flips_) == ([0, 0, 1, 1, 0, 0, 0, 0], 2)
    assert model.original_labels_.tolist() == labels
    assert on_pairs("label_flipping", labels, group, budget=1).n_flips_ == 4


def test_case_weighting_by_hand():
    model = on_pairs("case_weighting", [1, 1, 1, 0, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0], lam=0.3)
    assert model.weights_.tolist() == [1, 1, 0.3, 0, 0, 0.3, 1, 1]


def test_weighted_adaptation_by_hand():
    # Leave-one-out selects 1/2 overall, 3/4 of one group and 1/4 of the other.
    model = on_pairs("weighted_adaptation", [1, 1, 1, 0, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0])
    assert model.weights_ == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2, 2, 2 / 3, 2 / 3, 2 / 3])


def test_a_label_that_a_group_never_gets_has_a_finite_weight():
    model = on_pairs("weighted_adaptation", [1, 1, 1, 1, 0, 0, 0, 1], [1, 1, 1, 1, 0, 0, 1, 0])
    assert model.weights_[7] == pytest.approx((5 / 8) / (0.5 / 3))


@pytest.mark.parametrize(
    "order", [order for size in range(4) for order in permutations(INTERVENTIONS, size)]
)
@pytest.mark.parametrize(("seed", "groups", "k"), [(0, 2, 5), (1, 2, 4), (2, 3, 3), (3, 4, 6)])
def test_equals_the_plain_version_with_ties_and_duplicates(order, seed, groups, k):
    X, y, group = gridded(seed, groups=groups)
    model = CaseBasedClassifier(k, order, budget=0.1, lam=0.5).fit(X, y, group)
    labels, weights, flips = plain.case_base(X, y, group, k, order, budget=0.1, lam=0.5)
    assert (model.labels_.tolist(), model.n_flips_ or 0) == (labels.tolist(), flips)
    assert model.weights_ == pytest.approx(weights)
    queries = gridded(seed + 100)[0]
    expected = plain.vote(labels, weights, plain.neighbors(X, queries, k))
    assert (model.predict(queries) == expected).all()


def test_label_flipping_equals_a_full_recount_past_one_block():
    X, y, group = gridded(0, rows=600)
    X = X + np.random.default_rng(0).integers(0, 5, X.shape) / 5
    model = CaseBasedClassifier(3, ["label_flipping"], budget=0.02).fit(X, y, group)
    assert (model.labels_ == plain.case_base(X, y, group, 3, ["label_flipping"], 0.02, 0)[0]).all()


def test_without_interventions_it_is_scikit_learns_and_needs_no_groups():
    (X, y, _), queries = biased(500), biased(200, seed=1)[0]
    theirs = KNeighborsClassifier().fit(X, y).predict_proba(queries)
    assert CaseBasedClassifier().fit(X, y).predict_proba(queries) == pytest.approx(theirs)
