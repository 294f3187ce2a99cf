"""The corrected margin keeps the rule's decisions, and still ranks."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fairens import ParityClassifier, ParityNeighborsClassifier, load_dataset
from fairens.methods.parity.rule import Cells, Rule, Scores
from fairens.predictors.export import export
from support import biased

pytestmark = pytest.mark.filterwarnings("ignore::fairens.FairnessWarning")

LABELS = {"sd": [None], "eo": [(1,)], "fpr": [(0,)], "equalized_odds": [(0,), (1,)]}
FLOORS = [None, np.array([0.06, 0.04])]


def random_rule(criterion, floors, size, eta):
    random = np.random.default_rng(0)
    shares = {Cells(0, key): random.dirichlet([0.3] * 3, len(eta)).T for key in LABELS[criterion]}
    terms = {(cells, 1): size * np.array([-1, 0.2, 1]) for cells in shares}
    return Rule(-0.2, terms, floors), Scores(np.array([1 - eta, eta]), shares)


@pytest.mark.parametrize("size", [0.5, 5])  # at 5, thresholds leave 0..1 and some leads fall in η
@pytest.mark.parametrize("floors", FLOORS)
@pytest.mark.parametrize("criterion", LABELS)
def test_the_margin_decides_as_the_rule_does(criterion, floors, size):
    eta = np.repeat([0, 1e-12, *np.linspace(0.005, 0.995, 100), 1 - 1e-12, 1], 50)
    rule, scores = random_rule(criterion, floors, size, eta)
    margin = rule.margin(scores)
    assert (abs(margin) <= 1).all()
    assert np.array_equal(((1 + margin) / 2).round(6) > 0.5, rule.decide(scores))
    assert np.array_equal(margin > 0, rule.decide(scores))


@pytest.mark.parametrize("floors", FLOORS)
@pytest.mark.parametrize("criterion", LABELS)
def test_the_margin_is_the_log_odds_past_the_point_where_the_decision_turns(criterion, floors):
    def decisions(eta):
        rule, scores = random_rule(criterion, floors, 0.75, np.full(12, eta))
        return rule.decide(scores) - 0.5

    turns = [brentq(lambda eta, row: decisions(eta)[row], 0, 1, (row,)) for row in range(12)]
    eta = np.linspace(0.01, 0.99, 12)
    rule, scores = random_rule(criterion, floors, 0.75, eta)
    assert logit((1 + rule.margin(scores)) / 2) == pytest.approx(logit(eta) - logit(turns))


def test_a_rule_with_no_terms_keeps_the_plain_margin():
    eta = np.linspace(0, 1, 9)
    assert np.array_equal(Rule(0.25).margin(Scores(np.array([1 - eta, eta]))), 2 * eta - 1.25)


@pytest.mark.parametrize("criterion", LABELS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "model", [ParityClassifier(LogisticRegression()), ParityNeighborsClassifier(9)], ids=type
)
def test_the_saved_form_gives_the_estimators_margin(model, weighted, criterion):
    X, y, group = biased(600)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y)) if weighted else None
    model.set_params(criterion=criterion).fit(X, y, group, weights)
    new = 2 * biased(600, seed=1)[0]
    assert abs(model.margin(new) - model.uncorrected_margin(new)).max() > 0.01
    assert export(model, X).margin(new) == pytest.approx(model.margin(new), abs=1e-9)


def test_a_large_correction_leaves_a_score_that_ranks():
    data = load_dataset("crime")
    X, y = data.features, data.labels
    model = ParityClassifier().fit(X[::2], y[::2], data.groups[::2])
    assert roc_auc_score(y[1::2], model.margin(X[1::2])) > 0.75
