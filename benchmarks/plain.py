"""Each method as a capable user would write it on scikit-learn: vectorised, sharing nothing.

Each takes X, y and the high group's flags, and returns a function that predicts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, rel_entr
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from fairens.methods.case_based.fairret import pareto_swarm

Predict = Callable[[Any], Any]


def logistic(X: Any, y: Any, high: Any) -> Predict:
    return LogisticRegression(max_iter=1000).fit(X, y).predict


def gradient_boosting(X: Any, y: Any, high: Any) -> Predict:
    return HistGradientBoostingClassifier(random_state=0).fit(X, y).predict


def bagging(X: Any, y: Any, high: Any) -> Predict:
    return (
        BaggingClassifier(LogisticRegression(max_iter=1000), 50, random_state=0).fit(X, y).predict
    )


def adaboost(X: Any, y: Any, high: Any) -> Predict:
    return AdaBoostClassifier(LogisticRegression(max_iter=1000), random_state=0).fit(X, y).predict


def knn(X: Any, y: Any, high: Any) -> Predict:
    return KNeighborsClassifier().fit(X, y).predict


def label_flipping(X: Any, y: Any, high: Any) -> Predict:
    search, near = _search(X, 5)
    labels, share = y.copy(), _signed_share(high)
    ayes = labels[near].sum(axis=1)
    for _ in range(len(y) // 50):
        gap = share @ (ayes > 2)
        losing, gaining = (
            np.bincount(near[ayes == count].ravel(), share[ayes == count].repeat(5), len(y))
            for count in (3, 2)
        )
        after = abs(gap + np.where(labels, -losing, gaining))
        case = after.argmin()
        if after[case] >= abs(gap) - 1e-13:
            break
        labels[case] ^= True
        ayes[np.flatnonzero(near.ravel() == case) // 5] += 1 if labels[case] else -1
    return _voter(search, np.where(labels, 1.0, -1.0))


def case_weighting(X: Any, y: Any, high: Any) -> Predict:
    search, near = _search(X, 5)
    decided = y[near].sum(axis=1) > 2
    weights = np.where(decided == y, 1, np.where(decided != high, 0.1, 0))
    return _voter(search, (weights + 1e-9) * np.where(y, 1, -1))


def weighted_adaptation(X: Any, y: Any, high: Any) -> Predict:
    search, near = _search(X, 5)
    decided = y[near].sum(axis=1) > 2
    own = np.where(high, decided[high].mean(), decided[~high].mean())
    return _voter(search, np.where(y, decided.mean() / own, (decided.mean() - 1) / (1 - own)))


def fairret(X: Any, y: Any, high: Any) -> Predict:
    random = np.random.default_rng(0)
    sample = random.permutation(len(X))[:7000]
    queries, cases = np.split(sample, [len(sample) * 2 // 7])

    def costs(weights: Any) -> Any:
        decided = knn(X[cases] * weights**0.5, y[cases], None)(X[queries] * weights**0.5)
        under = decided[~high[queries]].sum() / y[queries][~high[queries]].sum()
        return np.array([abs(1 - under), 1 - balanced_accuracy_score(y[queries], decided)])

    points, found = pareto_swarm(costs, random.random((12, X.shape[1])), 15, random)
    stretch = points[found[:, 0].argmin()] ** 0.5
    predict = knn(X * stretch, y, None)
    return lambda new: predict(new * stretch)


def situation_boost(X: Any, y: Any, high: Any, near: Any = None) -> Predict:
    """50 steered rounds, each fitted from scratch, keeping the best prefix."""
    near = _search(X, 11)[1] if near is None else near
    share, sides = _signed_share(high), [(side, side[near]) for side in (high, ~high)]
    signed, step, last, votes, rounds, gaps = np.where(y, 1.0, -1.0), 0.25, 0, 0.0, [], []
    for _ in range(50):
        model = LogisticRegression(max_iter=1000)
        decided = model.fit(X, signed > 0, abs(signed) / abs(signed).mean()).predict(X)
        rates = [
            np.where(
                own.any(1), (decided[near] & own).sum(1) / own.sum(1).clip(1), decided[side].mean()
            )
            for side, own in sides
        ]
        unfair = abs(rates[0] - rates[1]) > 0.1 + 1e-9
        alpha = max(-logit(max(abs(share @ decided), abs(share).max() / 2)), 1e-6)
        votes = votes + alpha * (2.0 * decided - 1)
        rounds.append((alpha, model))
        gaps.append(abs(share @ (votes > 0)))
        direction = 1 if share @ decided > 0 else -1
        step, last = step / 2 if direction == -last else step, direction
        signed -= step * direction * (1 + unfair) * share / abs(share).max()
    kept = rounds[: np.argmin(gaps) + 1]
    return lambda new: sum(alpha * (2.0 * model.predict(new) - 1) for alpha, model in kept) > 0


def prejudice_remover(X: Any, y: Any, high: Any) -> Predict:
    def objective(point: Any) -> tuple[float, Any]:
        log_odds = X @ point[:-1] + point[-1]
        p = expit(log_odds)
        own, overall = np.where(high, p[high].mean(), p[~high].mean()), p.mean()
        index = rel_entr(own, overall) + rel_entr(1 - own, 1 - overall)
        loss = (np.logaddexp(0, log_odds) - y * log_odds + 30 * index).sum()
        slope = p - y + 30 * (logit(own) - logit(overall)) * p * (1 - p)
        return loss + point[:-1] @ point[:-1] / 2, np.append(slope @ X + point[:-1], slope.sum())

    best = minimize(objective, np.zeros(X.shape[1] + 1), jac=True, method="L-BFGS-B").x
    return lambda new: new @ best[:-1] + best[-1] > 0


def parity(X: Any, y: Any, high: Any) -> Predict:
    held_out, models = np.zeros((2, len(y))), []
    for train, test in KFold(3, shuffle=True, random_state=0).split(X):
        learners = (HistGradientBoostingClassifier(random_state=0) for _ in range(2))
        models.append([m.fit(X[train], t[train]) for m, t in zip(learners, (y, high), strict=True)])
        held_out[:, test] = [model.predict_proba(X[test])[:, 1] for model in models[-1]]
    rule = _corrected(held_out, high)
    return lambda new: rule(
        np.mean([[m.predict_proba(new)[:, 1] for m in pair] for pair in models], 0)
    )


def parity_knn(X: Any, y: Any, high: Any) -> Predict:
    search, near = _search(X, 50)
    ranks, targets = np.arange(50, 0, -1) / 1275, np.array([y, high])
    rule = _corrected(targets[:, near] @ ranks, high)
    return lambda new: rule(targets[:, search.kneighbors(new, return_distance=False)] @ ranks)


def fairlearn(X: Any, y: Any, high: Any) -> Predict:
    learner = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    return (
        ExponentiatedGradient(learner, DemographicParity())
        .fit(X, y, sensitive_features=high)
        .predict
    )


def _search(X: Any, k: int) -> tuple[Any, Any]:
    search = NearestNeighbors(n_neighbors=k).fit(X)
    return search, search.kneighbors(return_distance=False)


def _voter(search: Any, values: Any) -> Predict:
    return lambda new: values[search.kneighbors(new, return_distance=False)].sum(axis=1) > 0


def _signed_share(high: Any) -> Any:
    return np.where(high, 1 / high.sum(), -1 / (~high).sum())


def _corrected(chances: Any, high: Any) -> Predict:
    def rule(scores: Any, lam: float) -> Any:
        return 2 * scores[0] - 1 > lam * (scores[1] - high.mean()) / high.var()

    lam = brentq(lambda lam: _signed_share(high) @ rule(chances, lam), -20, 20, xtol=1e-6)
    return lambda scores: rule(scores, lam)
