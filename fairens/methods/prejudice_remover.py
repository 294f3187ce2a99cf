"""Kamishima, Akaho and Sakuma, "Fairness-aware Learning through Regularization Approach"."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, rel_entr

from fairens.fairness.groups import Floats, Groups, Mask
from fairens.methods.base import FairClassifier
from fairens.parameters import Strength
from fairens.predictors.base import Predictor
from fairens.predictors.linear import Linear


class PrejudiceRemoverClassifier(FairClassifier):
    """Logistic regression, penalised for what its predictions say about the group.

    The original has a weight vector for each group. This has one, so it predicts without groups.

    Parameters
    ----------
    eta : float, default=30.0
        The weight of the prejudice index.
    lam : float, default=1.0
        The weight of the L2 penalty, which leaves the intercept alone.
    pos_label : label, optional
        The positive label; the greater of the two if None.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Each feature's weight in the log-odds of the positive label.
    intercept_ : float
        Those log-odds where every feature is zero.

    References
    ----------
    Kamishima, Akaho and Sakuma, "Fairness-aware Learning through Regularization Approach".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> model = PrejudiceRemoverClassifier()
    >>> model.fit(X, y, sensitive_features=list("abcabc")).predict([[1], [8]]).tolist()
    ['no', 'yes']
    """

    base_learner = "logistic"

    def __init__(self, eta: Strength = 30.0, lam: Strength = 1.0, pos_label: Any = None) -> None:
        self.eta = eta
        self.lam = lam
        self.pos_label = pos_label

    def to_predictor(self) -> Predictor:
        """The fitted model as the plain data that a model file holds.

        Returns
        -------
        Predictor
            It gives the same margins.
        """
        return Linear(self.coef_[None], np.array([self.intercept_]))

    def _fit(self, X: Floats, y: Mask, groups: Groups, search: Any) -> None:
        centre = X.mean(axis=0)
        centred = X - centre
        unmix = _whitening(centred, self.lam)

        def objective(point: Floats) -> tuple[float, Floats]:
            weights = point[:-1] @ unmix
            log_odds = centred @ weights + point[-1]
            p = expit(log_odds)
            log_loss = np.maximum(log_odds, 0) + np.log1p(np.exp(-abs(log_odds))) - y * log_odds
            index, index_slope = prejudice_index(p, groups)
            loss = log_loss.sum() + self.eta * index + self.lam / 2 * weights @ weights
            slope = p - y + self.eta * index_slope * p * (1 - p)
            gradient = np.append(unmix @ (slope @ centred + self.lam * weights), slope.sum())
            return loss / len(X), gradient / len(X)

        options = {"maxiter": 5000, "ftol": 1e-12, "gtol": 1e-5}
        start = np.zeros(X.shape[1] + 1)
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        self.coef_ = best[:-1] @ unmix
        self.intercept_ = float(best[-1] - centre @ self.coef_)
        self._warn_if_constant(self._margin(X) > 0)

    def _margin(self, X: Floats) -> Floats:
        return self.to_predictor().margin(X)


def prejudice_index(p: Floats, groups: Groups) -> tuple[float, Floats]:
    """Σᵢ Σ_y p(y|xᵢ) ln(p̂(y|sᵢ) / p̂(y)), and its slope in each pᵢ."""
    by_group = groups.rates(p).clip(1e-12, 1 - 1e-12)
    overall = np.average(by_group, weights=groups.sizes)
    index = groups.sizes @ (rel_entr(by_group, overall) + rel_entr(1 - by_group, 1 - overall))
    # The terms from differentiating the two means cancel. Uncounted rows take the appended zero.
    return index, np.append(logit(by_group) - logit(overall), 0)[groups.codes]


def _whitening(centred: Floats, lam: float) -> Floats:
    """A change of variables under which units and correlations cannot slow the descent."""
    curvature = centred.T @ centred / 4
    diagonal = curvature.diagonal()
    curvature += np.diag(lam + np.where(diagonal, 1e-9 * diagonal, 1))  # even if columns repeat
    return np.linalg.inv(np.linalg.cholesky(curvature / len(centred)))
