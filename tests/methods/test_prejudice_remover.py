import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

import plain
from fairens import PrejudiceRemoverClassifier
from fairens.fairness.groups import Groups
from fairens.methods.prejudice_remover import prejudice_index
from support import biased, gap, gridded


def test_the_index_by_hand():
    # The groups' means are 0.8 and 0.2, around 0.5: each row adds 0.8 ln 1.6 + 0.2 ln 0.4.
    index, slope = prejudice_index(np.array([0.9, 0.7, 0.3, 0.1]), Groups.of(list("aabb")))
    assert index == pytest.approx(4 * 0.192745, abs=1e-5)
    assert slope == pytest.approx(np.log([4, 4, 1 / 4, 1 / 4]))


@pytest.mark.parametrize(("seed", "groups"), [(0, 2), (1, 3)])
def test_reaches_the_minimum_of_the_plain_objective(seed, groups):
    X, y, group = gridded(seed, rows=80, groups=groups)
    model = PrejudiceRemoverClassifier(eta=5).fit(X, y, group)
    best = minimize(plain.prejudice_objective, np.zeros(3), (X, y, group, 5, 1)).x
    assert np.append(model.coef_, model.intercept_) == pytest.approx(best, abs=2e-3)


def test_without_its_penalty_it_is_logistic_regression_and_with_it_fairer():
    X, y, group = biased(1000)
    X = X * [1, 100, 0.1] + 5
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, y)
    free = PrejudiceRemoverClassifier(eta=0).fit(X, y, group)
    assert free.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-3)
    penalised = PrejudiceRemoverClassifier().fit(X, y, group)
    assert abs(gap(penalised.predict(X), group)) < gap(free.predict(X), group) / 2
