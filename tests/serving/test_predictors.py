"""Plain-data predictors against the scikit-learn estimators that they were made from."""

from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import fairens
import support
from fairens.predictors import transformed, trees
from fairens.predictors.corrected import Correction, Lookup, Term
from fairens.predictors.export import check_savable, export, to_predictor
from fairens.predictors.linear import Linear, Score
from fairens.predictors.nodes import LEAF, Nodes
from fairens.predictors.trees import Trees
from fairens.predictors.walked import Forest, WalkedTrees


def boosted(**options):
    return HistGradientBoostingClassifier(**{"max_iter": 6, "random_state": 0, **options})


LEARNERS = {
    "majority": DummyClassifier(strategy="most_frequent"),
    "prior": DummyClassifier(),
    "logistic": LogisticRegression(),
    "trees": boosted(),
    "small trees": boosted(max_leaf_nodes=16),
    "large trees": boosted(max_leaf_nodes=150, min_samples_leaf=1),
    "trees with no split": boosted(min_samples_leaf=1000),
    "bagging": BaggingClassifier(LogisticRegression(), 3, random_state=0),
    "bagged trees": BaggingClassifier(boosted(max_iter=2), 3, random_state=0),
    "bagged features": BaggingClassifier(
        boosted(max_iter=2), 3, bootstrap_features=True, random_state=0
    ),
    "bagged decision trees": BaggingClassifier(DecisionTreeClassifier(), 3, random_state=0),
    "forest": RandomForestClassifier(4, random_state=0),
    "lightgbm": LGBMClassifier(n_estimators=4, n_jobs=1, verbose=-1),
    "scaled": make_pipeline(StandardScaler(), LogisticRegression()),
    "adaboost": AdaBoostClassifier(LogisticRegression(), n_estimators=4, random_state=0),
}


def rows_of(classes, rows=500, seed=0):
    X, y, _ = support.biased(rows, seed)
    X = np.column_stack([X, X[:, 0].round(), np.ones(rows)])
    return X, y + (classes > 2) * (X[:, 2] > 2)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_gives_the_same_probabilities_as_plain_data(name, classes):
    X, y = rows_of(classes)
    learner = LEARNERS[name].fit(X, y)
    predictor = to_predictor(learner)
    predictor.check(X.shape[1])
    new = np.vstack([X, 3 * rows_of(classes, seed=1)[0]])
    for rows in (new, new[:1], new[:8]):
        assert abs(predictor.probabilities(rows) - learner.predict_proba(rows)).max() < 1e-12
    assert predictor.probabilities(new[:0]).shape == (0, classes)


def test_trees_agree_at_their_thresholds_at_blanks_and_over_several_tables(monkeypatch):
    monkeypatch.setattr(trees, "LEAVES_PER_TABLE", 160)
    random = np.random.default_rng(0)
    X, y = rows_of(3)
    X[(y == 1) & (random.random(len(y)) < 0.5), 1] = np.nan
    learner = boosted().fit(X, y)
    predictor = to_predictor(learner)
    nodes = predictor.nodes
    new = np.column_stack(
        [
            random.choice([*nodes.threshold[nodes.feature == feature], np.nan, -1e300], 9000)
            for feature in range(X.shape[1])
        ]
    )
    new[np.isinf(new)] = 1e300
    assert len(predictor._tables) == 4
    together = predictor.probabilities(new)
    assert abs(together - learner.predict_proba(new)).max() < 1e-12
    alone = np.vstack([predictor.probabilities(row[None]) for row in new[:50]])
    assert np.array_equal(alone, together[:50])


def two_splits():
    """x0 ≤ 0 gives −1 (50 rows); otherwise x1 ≤ 0 gives 0 (25 rows) or else 4 (25 rows)."""
    return Nodes(
        feature=np.array([0, LEAF, 1, LEAF, LEAF]),
        threshold=np.zeros(5),
        missing_left=np.zeros(5, bool),
        left=np.array([1, 0, 3, 0, 0]),
        right=np.array([2, 0, 4, 0, 0]),
        value=np.array([0.0, -1, 0, 0, 4]),
        count=np.array([0.0, 50, 0, 25, 25]),
    )


@pytest.mark.parametrize("kind", [Trees, WalkedTrees])
def test_a_trees_parts_by_hand(kind):
    # The root expects 0.5 and its right child 2, so the row (1, 1) gets 1.5 and then 2.
    baseline, features = kind.of([two_splits()], [0], np.zeros(1)).parts(np.ones((1, 3)), None)
    assert baseline == pytest.approx(np.tanh(0.25))
    moved = np.tanh(2) - np.tanh(0.25)
    assert features[0] == pytest.approx([moved * 1.5 / 3.5, moved * 2 / 3.5, 0])


def test_a_forests_parts_by_hand_where_a_split_lists_categories():
    # Categories 1 and 9 of x1 go left. The root expects 0.3 and its right child 0.5.
    nodes = replace(two_splits(), listed=np.array([[2, 1], [2, 9]]))
    yes = np.array([0, 0.1, 0, 0.2, 0.8])
    forest = Forest(nodes, np.array([0]), np.column_stack([1 - yes, yes]))
    rows = np.array([[1, x] for x in (1, 9, 0, -1, 10, 1e30, np.nan)])
    assert forest.probabilities(rows)[:, 1].tolist() == [0.2, 0.2, *[0.8] * 5]
    baseline, features = forest.value_parts(rows[1:3], None, np.array([0, 1]))
    assert baseline == pytest.approx(0.3)
    assert features == pytest.approx(np.array([[0.2, -0.3], [0.2, 0.3]]))


@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_xgboost_gives_the_same_probabilities_of_three_classes(objective):
    X, y = rows_of(3)
    learner = XGBClassifier(n_estimators=4, objective=objective, n_jobs=1).fit(X, y)
    assert abs(to_predictor(learner).probabilities(X) - learner.predict_proba(X)).max() < 1e-6


def test_steps_give_the_same_in_small_batches(monkeypatch):
    X, y = rows_of(2, 50)
    predictor = to_predictor(LEARNERS["scaled"].fit(X, y))
    margin, parts = predictor.margin(X), predictor.parts(X, None).features
    monkeypatch.setattr(transformed, "CELLS_AT_ONCE", 35)
    assert predictor.margin(X) == pytest.approx(margin)
    assert predictor.parts(X, None).features == pytest.approx(parts)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "adaboost"])
def test_parts_add_up_to_the_margin_and_a_constant_feature_gets_none(name):
    X, y = rows_of(2)
    learner = LEARNERS[name].fit(X, y)
    baseline, features = to_predictor(learner).parts(X, X.mean(axis=0))
    assert baseline + features.sum(axis=1) == pytest.approx(2 * learner.predict_proba(X)[:, 1] - 1)
    assert not features[:, -1].any()


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "adaboost"])
def test_parts_add_up_to_the_expected_value_of_three_classes(name):
    X, y = rows_of(3)
    learner, values = LEARNERS[name].fit(X, y), np.array([0.7, -2, 0.1])
    baseline, features = to_predictor(learner).value_parts(X, X.mean(axis=0), values)
    assert baseline + features.sum(axis=1) == pytest.approx(learner.predict_proba(X) @ values)
    assert not features[:, -1].any()


def test_parts_add_up_where_each_class_was_fitted_against_the_rest():
    X, values = rows_of(3)[0], np.array([0.7, -2, 0.1])
    model = Linear(np.random.default_rng(0).normal(size=(3, 5)), np.zeros(3), one_vs_rest=True)
    baseline, features = model.value_parts(X, X.mean(axis=0), values)
    assert baseline + features.sum(axis=1) == pytest.approx(model.probabilities(X) @ values)


def test_a_corrections_parts_by_hand():
    # The margin is 2η − 1 − η·charge. From the mean row, η goes .5 → .9 and the charge .2 → .4.
    eta = Score(0, np.array([0.0, 1]), np.array([0.0, 1]))
    group = Lookup(np.array([1]), np.array([[0.0], [1]]))
    rule = Correction(eta, (Term(group, np.array([0, 0.4]), np.array([0.0, 1])),), 0.0)
    baseline, features = rule.parts(np.array([[0.9, 1]]), np.array([0.5, 0.5]))
    assert baseline == pytest.approx(-0.1)
    assert features[0] == pytest.approx([0.4 * (2 - 0.3), -0.2 * 0.7])


@pytest.mark.parametrize(
    "change",
    [
        {"left": np.array([1, 0, 0, 0, 0])},  # back to the root
        {"left": np.array([1, 0, 2, 0, 0])},  # to itself
        {"right": np.array([2, 0, 5, 0, 0])},
        {"right": np.array([2, 0, -1, 0, 0])},
        {"feature": np.array([0, LEAF, 2, LEAF, LEAF])},
        {"feature": np.array([0, LEAF, -2, LEAF, LEAF])},
        {"value": np.array([0, np.nan, 0, 0, 0])},
        {"threshold": np.zeros(4)},
        {"listed": np.array([[1, 0]])},  # at a leaf
        {"listed": np.array([[5, 0]])},
        {"listed": np.array([[0, -1]])},
    ],
)
def test_nodes_that_are_no_tree_are_refused(change):
    two_splits().check(2, np.array([0]))
    with pytest.raises(ValueError, match="not true"):
        replace(two_splits(), **change).check(2, np.array([0]))


def test_what_has_no_plain_form_is_refused_before_training():
    check_savable(fairens.SituationBoostClassifier(LEARNERS["bagged trees"]), "boost")
    with pytest.raises(fairens.InputError, match=r"boost cannot be saved.*GaussianNB"):
        check_savable(fairens.SituationBoostClassifier(GaussianNB()), "boost")


def test_a_model_whose_plain_form_scores_otherwise_is_not_saved():
    class Contrary(fairens.PrejudiceRemoverClassifier):
        def _margin(self, X):
            return -super()._margin(X)

    X, y, group = support.biased(100)
    with pytest.raises(fairens.InputError, match="the same scores"):
        export(Contrary().fit(X, y, group), X)
