import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import plain
from fairens import SituationBoostClassifier
from fairens.fairness.groups import Groups
from fairens.methods.boosting.situation_test import SituationTest, exceeds
from support import biased, gap, gridded

EXACT = LogisticRegression(solver="newton-cholesky", tol=1e-12)


class Fixed(ClassifierMixin, BaseEstimator):
    """Selects the rows whose first feature is listed, and remembers what it was asked to learn."""

    def __init__(self, selected=()):
        self.selected = selected

    def fit(self, X, y, sample_weight):
        self.asked_ = np.where(y, sample_weight, -sample_weight)
        return self

    def predict(self, X):
        return np.isin(X[:, 0], self.selected)


# Three far-apart triples. With k = 2, a row's neighbours are the other two of its triple.
TRIPLES = np.array([[0.0], [1], [2], [10], [11], [12], [20], [21], [22]])
GROUP = np.array([1, 0, 0, 1, 1, 1, 0, 0, 0])


def test_the_papers_figure_1():
    sides = Groups(np.array([1, 1, 1, 0, 0]), ("low", "high"))
    gaps = SituationTest(np.tile(np.arange(5), (5, 1)), sides).gaps(np.array([1, 1, 0, 1, 0], bool))
    assert gaps[0] == pytest.approx(2 / 3 - 1 / 2)
    assert exceeds(np.array([gaps[0], 0.4 - 0.3, np.nan]), 0.1).tolist() == [True, False, False]


def test_the_published_update_by_hand():
    # Rows 1 and 2 see a selected high row beside a rejected low one: ε = 2/9, α = ln 3.5.
    model = SituationBoostClassifier(Fixed([0]), 2, 2, update="literal").fit(TRIPLES, GROUP, GROUP)
    assert model.epsilons_ == pytest.approx([2 / 9, 1 / 2])
    assert model.alphas_ == pytest.approx([np.log(3.5), 0])
    weights = np.array([1, 3.5, 3.5, 1, 1, 1, 1, 1, 1])
    assert abs(model.estimators_[1].asked_) == pytest.approx(weights * 9 / 14)
    assert len(model.set_params(update="published").fit(TRIPLES, GROUP, GROUP).estimators_) == 1
    model.set_params(weight_scale="sum").fit(TRIPLES, GROUP, GROUP)
    assert abs(model.estimators_[0].asked_) == pytest.approx(np.full(9, 1 / 9))


def test_the_misclassified_update_by_hand():
    # Again ε = 2/9, but α is halved, and it is the wrongly rejected rows 3 to 5 that gain weight.
    model = SituationBoostClassifier(Fixed([0]), 2, 2, update="misclassified")
    model.fit(TRIPLES, GROUP, GROUP)
    assert model.alphas_[0] == pytest.approx(np.log(3.5) / 2)
    weights = np.array([1, 1, 1, 3.5, 3.5, 3.5, 1, 1, 1])
    assert abs(model.estimators_[1].asked_) == pytest.approx(weights / weights.mean())


def test_the_steered_update_by_hand():
    # Every high row is selected, so all rows are flagged and move 2 × 0.25, the low ones × 4/5.
    model = SituationBoostClassifier(Fixed([0, 10, 11, 12]), 2, 2).fit(TRIPLES, GROUP, GROUP)
    expected = np.where(GROUP, 0.5, -0.6)
    assert model.estimators_[1].asked_ == pytest.approx(expected / abs(expected).mean())


@pytest.mark.parametrize("update", ["published", "literal"])
@pytest.mark.parametrize(("seed", "groups"), [(0, 2), (1, 2), (2, 3), (3, 4)])
def test_equals_the_plain_algorithm_1(update, seed, groups):
    X, y, group = gridded(seed, rows=150, groups=groups)
    X = X + np.random.default_rng(seed).integers(0, 3, X.shape) / 3
    model = SituationBoostClassifier(EXACT, 6, 9, update=update).fit(X, y, group)
    ensemble = plain.boost(EXACT, X, y, group, 6, 9, 0.1, stopping=update == "published")
    deciding = model.alphas_[slice(*model.voters_[-1])]
    assert deciding == pytest.approx([alpha for alpha, _ in ensemble], abs=1e-9)
    assert (model.predict(X) == plain.ensemble_vote(ensemble, X)).all()


@pytest.mark.parametrize("seed", range(3))
def test_steering_equals_its_plain_version_and_keeps_the_best_prefix(seed):
    X, y, group = biased(400, seed)
    X = X.round()
    model = SituationBoostClassifier(EXACT, 15).fit(X, y, group)
    ensemble = plain.steer(EXACT, X, y, group, len(model.estimators_), 11, 0.1)
    assert model.alphas_ == pytest.approx([alpha for alpha, _ in ensemble])
    prefixes = [plain.ensemble_vote(ensemble[: end + 1], X) for end in range(len(ensemble))]
    assert (model.predict(X) == min(prefixes, key=lambda p: plain.disparity(p, group))).all()


@pytest.mark.parametrize("update", ["steered", "published", "literal", "misclassified"])
def test_each_point_of_a_sweep_equals_a_separate_fit(update):
    X, y, group = biased(500)
    longest = SituationBoostClassifier(n_estimators=20, update=update).fit(X, y, group)
    for rounds in (1, 2, 7, 20):
        alone = SituationBoostClassifier(n_estimators=rounds, update=update).fit(X, y, group)
        assert (longest.at(rounds).margin(X) == alone.margin(X)).all()


def test_steering_never_drifts_past_its_best_round():
    X, y, group = biased(2000)
    tree = DecisionTreeClassifier(max_depth=4)
    stages = SituationBoostClassifier(tree, 40).fit(X, y, group).staged_predict(X)
    gaps = [abs(gap(each, group)) for each in stages]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 0.03 < 0.25 < gaps[0]


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_last_step_of_a_pipeline(routing):
    X, y, group = biased(800)
    table = pd.DataFrame(X, columns=list("abc"))
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), list("abc"))), EXACT)
    with sklearn.config_context(enable_metadata_routing=routing):
        piped = SituationBoostClassifier(pipeline).fit(table, y, group).predict(table)
    assert abs(gap(piped, group)) < 0.01


def test_a_learner_without_weights_is_refused():
    with pytest.raises(ValueError, match="KNeighborsClassifier takes no sample_weight"):
        SituationBoostClassifier(KNeighborsClassifier()).fit(*biased(100))


@pytest.mark.parametrize("learner", [EXACT, DecisionTreeClassifier(max_depth=3)])
@pytest.mark.parametrize("positive", ["hired", "rejected"])
def test_the_learner_sees_the_users_own_labels(learner, positive):
    X, y, group = biased(400)
    labels = np.where(y, "hired", "rejected")
    learner = sklearn.clone(learner).set_params(class_weight={"hired": 9}, random_state=0)
    model = SituationBoostClassifier(learner, 1, pos_label=positive).fit(X, labels, group)
    assert (model.predict(X) == learner.fit(X, labels).predict(X)).all()
    assert (model.predict(X) == "hired").mean() > y.mean() + 0.1


def test_the_plain_form_keeps_the_positive_label():
    X, y, group = biased(300)
    model = SituationBoostClassifier(n_estimators=4, pos_label=0).fit(X, y, group)
    assert model.to_predictor().margin(X) == pytest.approx(model.margin(X))


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.DataFrame])
def test_text_is_refused_with_the_reason(wrap):
    pipeline = make_pipeline(CountVectorizer(), EXACT)
    with pytest.raises(ValueError, match="measures distances between rows"):
        SituationBoostClassifier(pipeline).fit(
            wrap(["a cat", "a dog"] * 2), [0, 1] * 2, [0, 0, 1, 1]
        )


def test_text_works_once_it_is_numbers_before_the_booster():
    texts, y = ["good work", "poor work", "good enough", "poor show"] * 5, [1, 0] * 10
    steps = make_pipeline(CountVectorizer(), TruncatedSVD(3), SituationBoostClassifier())
    with sklearn.config_context(enable_metadata_routing=True):
        steps.fit(texts, y, sensitive_features=[0, 0, 1, 1] * 5)
    assert steps.predict(texts).tolist() == y
