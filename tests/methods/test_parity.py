import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import plain
from fairens import (
    FairnessWarning,
    ParityClassifier,
    ParityNeighborsClassifier,
    ScoreClassifier,
    SituationBoostClassifier,
    metrics,
)
from fairens.fairness.groups import Groups
from support import biased, gap, gridded

MODELS = {
    "logistic": lambda **options: ParityClassifier(LogisticRegression(), **options),
    "boosting": ParityClassifier,
    "neighbors": ParityNeighborsClassifier,
}


def test_parity_neighbors_is_the_mean_of_its_cases_values_with_ties():
    X, y, group = gridded(0, rows=400)
    X = X + np.random.default_rng(0).integers(0, 8, X.shape) / 8
    model = ParityNeighborsClassifier(10, max_gap=0.1).fit(X, y, group)
    assert len(set(model.case_values_.round(9))) == 4  # one for each label and group

    def decide(near):
        ranks = np.arange(10, 0, -1) / 55
        vote, mean = y[near] @ ranks, model.case_values_[near] @ ranks
        return (vote > 0.95) | ((vote >= 0.05) & (mean > 0))

    assert (model.predict(X) == decide(plain.neighbors(X, X, 10))).all()
    left_out = decide(plain.neighbors(X, X, 10, leave_out=True))
    assert abs(gap(left_out, group)) == pytest.approx(model.gap_)
    assert model.gap_ < 0.6 * model.at(1).gap_


def known_world(rows, seed, share, shift):
    """Rows whose true P(y|x) and P(group|x) are known, and so the best fair rule is too."""
    random = np.random.default_rng(seed)
    group = (random.random(rows) < share).astype(int)
    centre = np.array([shift, 0, 1.5])
    X = random.normal(size=(rows, 3)) + np.outer(group, centre)
    eta = expit(2 * X[:, 0] + 1.5 * X[:, 1] - 1.5)
    member = expit(X @ centre - centre @ centre / 2 + np.log(share / (1 - share)))
    slope = member / share - (1 - member) / (1 - share)
    rules = (2 * eta - 1 - lam * slope > 0 for lam in np.linspace(0, 0.6, 301))
    best = min(rules, key=lambda rule: abs(gap(rule, group)))
    return X, (random.random(rows) < eta).astype(int), group, eta, best


@pytest.mark.parametrize("share", [0.7, 0.2], ids=["favoured larger", "favoured smaller"])
@pytest.mark.parametrize(
    ("model", "shortfall"),
    [
        (MODELS["logistic"](), 0.005),
        (ParityClassifier(), 0.015),
        (ParityNeighborsClassifier(), 0.015),
        (SituationBoostClassifier(), 0.03),
    ],
    ids=repr,
)
def test_comes_near_a_known_best_fair_rule(model, shortfall, share):
    model.fit(*known_world(20_000, 1, share, shift=1)[:3])
    X, _, group, eta, best = known_world(40_000, 2, share, shift=1)
    decisions = model.predict(X)
    assert abs(gap(decisions, group)) < 0.02 < 0.25 < gap(eta > 0.5, group)
    assert ((2 * eta - 1) * (best - decisions)).mean() < shortfall


@pytest.mark.parametrize("revealing", [True, False], ids=["group shows", "group hidden"])
@pytest.mark.parametrize("name", [*MODELS, "steered"])
def test_with_no_gap_to_close_it_costs_almost_nothing(name, revealing):
    columns, costs = slice(3 if revealing else 2), []
    new, _, _, eta, _ = known_world(10_000, 99, 0.3, shift=0)
    for seed in range(4):
        X, y, group, *_ = known_world(3000, seed, 0.3, shift=0)
        model = MODELS.get(name, SituationBoostClassifier)().fit(X[:, columns], y, group)
        fair, free = (each.predict(new[:, columns]) for each in (model, model.at(1)))
        costs.append(((2 * eta - 1) * (free - fair)).mean())
    assert np.mean(costs) < 0.002


@pytest.mark.parametrize("criterion", ["sd", "eo"])
@pytest.mark.parametrize("name", MODELS)
def test_the_gap_follows_the_bound_and_one_fit_gives_the_curve(name, criterion):
    (X, y, group), (new, truth, new_group) = biased(8000, shift=1.5), biased(30_000, 1, shift=1.5)
    model = MODELS[name](criterion=criterion, max_gap=0.1).fit(X, y, group)
    signed = getattr(metrics, f"{criterion}_signed")
    for bound in (0, 0.05, 0.1):
        found = signed(truth, model.at(bound).predict(new), sensitive_features=new_group)
        assert found == pytest.approx(bound, abs=0.035)
    alone = MODELS[name](criterion=criterion, max_gap=0.05).fit(X, y, group)
    assert (alone.margin(new[:500]) == model.at(0.05).margin(new[:500])).all()
    assert (model.at(0.9).margin(X) == model.uncorrected_margin(X)).all()
    curve = model.tradeoff_curve()
    assert (curve["gap"] <= curve["max_gap"] + 0.005).all()
    assert curve["accuracy"].iloc[0] < curve["accuracy"].iloc[-1]


def test_with_crossed_groups_among_the_features_it_is_a_threshold_for_each():
    X, y, first = biased(6000)
    groups = pd.DataFrame({"first": first, "second": np.digitize(X[:, 1] + X[:, 2], [0, 2])})
    X = np.column_stack([X, groups])
    model = MODELS["logistic"]().fit(X, y, groups)
    shifts = pd.Series(np.arctanh(model.margin(X)) - np.arctanh(model.uncorrected_margin(X)))
    assert (shifts.groupby(Groups.of(groups).codes).std() < 1e-6).all()
    assert metrics.sd(y, model.predict(X), sensitive_features=groups) < 0.04
    assert model.bound_met_


@pytest.mark.parametrize("name", MODELS)
def test_a_fixed_share_is_selected(name):
    (X, y, group), (new, _, new_group) = biased(6000), biased(20_000, seed=1)
    decisions = MODELS[name](selection_rate=0.15).fit(X, y, group).predict(new)
    assert decisions.mean() == pytest.approx(0.15, abs=0.025)
    assert abs(gap(decisions, new_group)) < 0.03


def test_scores_that_saw_their_own_row_are_not_trusted():
    X, y, group = biased(6000)
    model = ParityClassifier(DecisionTreeClassifier(min_samples_leaf=5)).fit(X, y, group)
    assert model.tradeoff_curve([1])["accuracy"].item() < model.at(1).score(X, y) - 0.05


def test_a_bound_that_cannot_be_met_and_a_constant_model_are_said():
    X, y, _ = biased(400)
    model = MODELS["logistic"]().fit(X, y, np.random.default_rng(4).integers(0, 2, 400))
    assert (model.gap_ > 0, model.verdict_, model.bound_met_) == (True, "undecided", True)
    assert (model.margin(X) == model.uncorrected_margin(X)).all()
    with pytest.warns(FairnessWarning, match="max_gap=0.0 was not met"):
        model = ParityClassifier(ScoreClassifier(0.5)).fit(X[:, :1], y, X[:, 0] > 0)
    assert (model.verdict_, model.bound_met_) == ("exceeds", False)
    with pytest.warns(FairnessWarning, match="constant"):
        MODELS["logistic"]().fit(X * 0, np.arange(400) % 10 == 0, y)
    with warnings.catch_warnings(action="error"):
        MODELS["logistic"]().fit(*biased(400))


def test_a_group_of_one_row_does_no_harm():
    X, y, group = biased(1000)
    group[0] = 2
    assert abs(gap(ParityClassifier().fit(X, y, group).predict(X), group)) < 0.06


def test_a_learner_without_probabilities_is_refused():
    with pytest.raises(ValueError, match="LinearSVC has no predict_proba"):
        ParityClassifier(LinearSVC()).fit(*biased(100))
