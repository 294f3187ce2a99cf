"""Each algorithm as its paper states it: slow, and sharing no code with fairens."""

from fractions import Fraction
from math import exp, log

import numpy as np
from sklearn.base import clone


def neighbors(cases, queries, k, leave_out=False):
    found = []
    for place, query in enumerate(queries):
        distances = np.zeros(len(cases))
        for column in range(cases.shape[1]):
            distances += (cases[:, column] - query[column]) ** 2
        order = np.argsort(distances, kind="stable")
        found.append(order[order != place][:k] if leave_out else order[:k])
    return np.array(found)


def vote(labels, weights, near):
    """Equations 6 and 8, with ties to the plain majority and then the nearest case."""
    signs = 2 * np.asarray(labels)[near] - 1
    weighted, plain = (signs * np.asarray(weights)[near]).sum(axis=1).round(9), signs.sum(axis=1)
    return (np.where(weighted, weighted, np.where(plain, plain, signs[:, 0])) > 0).astype(int)


def disparity(decisions, group):
    rates = [
        Fraction(int(decisions[group == g].sum()), int((group == g).sum())) for g in set(group)
    ]
    return max(rates) - min(rates)


def in_high_group(y, group):
    high = [g for g in set(group) if y[group == g].mean() > y.mean()]
    return np.isin(group, high or group[:1])


def flip_labels(labels, weights, near, group, most):
    """Algorithm 1, recounting everything for every candidate."""
    labels = labels.copy()
    for flips in range(most):
        flipped = labels ^ np.eye(len(labels), dtype=int)
        gaps = [disparity(vote(each, weights, near), group) for each in flipped]
        if min(gaps) >= disparity(vote(labels, weights, near), group):
            return labels, flips
        labels = flipped[gaps.index(min(gaps))]
    return labels, most


def case_weights(labels, decisions, high, lam):
    """Equation 5, by (s, leave-one-out decision, label)."""
    table = {(0, 1, 0): lam, (0, 0, 1): 0, (1, 1, 0): 0, (1, 0, 1): lam}
    return np.array([table.get(key, 1) for key in zip(high, decisions, labels, strict=True)])


def adaptation_weights(labels, decisions, group):
    """Equation 7."""

    def weight(label, own):
        given = max((decisions[group == own] == label).sum(), 0.5) / (group == own).sum()
        return (decisions == label).mean() / given or 1

    return np.array([weight(label, own) for label, own in zip(labels, group, strict=True)])


def case_base(X, y, group, k, interventions, budget, lam):
    near = neighbors(X, X, k, leave_out=True)
    labels, weights, flips = y, np.ones(len(y)), 0
    for intervention in interventions:
        decisions = vote(labels, weights, near)
        if intervention == "label_flipping":
            labels, flips = flip_labels(labels, weights, near, group, int(budget * len(y)))
        elif intervention == "case_weighting":
            weights = weights * case_weights(labels, decisions, in_high_group(y, group), lam)
        else:
            weights = weights * adaptation_weights(labels, decisions, group)
    return labels, weights, flips


def local_gaps(decisions, near, high, fill=False):
    """Equation 14; None where a side is missing."""

    def rate(rows, side):
        own = rows[high[rows] == side]
        own = np.flatnonzero(high == side) if fill and not len(own) else own
        return Fraction(int(decisions[own].sum()), len(own)) if len(own) else None

    rates = [(rate(rows, True), rate(rows, False)) for rows in near]
    return [None if None in pair else pair[0] - pair[1] for pair in rates]


def boost(learner, X, y, group, m, k, r, stopping):
    """Algorithm 1 of the ensemble paper: a list of (α, model)."""
    near, high = neighbors(X, X, k, leave_out=True), in_high_group(y, group)
    weights, ensemble = np.ones(len(y)), []
    for _ in range(m):
        model = clone(learner).fit(X, y, sample_weight=weights / weights.mean())
        gaps = local_gaps(model.predict(X), near, high)
        unfair = np.array([gap is not None and gap > Fraction(str(r)) for gap in gaps])
        epsilon = weights[unfair].sum() / weights.sum()
        if stopping and epsilon == 0:
            return [(1, model)]
        if stopping and epsilon >= 0.5 - 1e-9:
            return ensemble or [(1, model)]
        alpha = log((1 - max(epsilon, 1e-12)) / max(epsilon, 1e-12))
        ensemble.append((alpha, model))
        weights = np.array([w * exp(alpha * d) for w, d in zip(weights, unfair, strict=True)])
    return ensemble


def steer(learner, X, y, group, rounds, k, r):
    """The steered update as docs/methods.md gives it, without its stopping rules."""
    near, high = neighbors(X, X, k, leave_out=True), in_high_group(y, group)
    sizes = {True: high.sum(), False: (~high).sum()}
    signed, step, last, ensemble = 2.0 * y - 1, 0.25, 0, []
    for _ in range(rounds):
        model = clone(learner).fit(X, signed > 0, sample_weight=abs(signed) / abs(signed).mean())
        decisions = model.predict(X)
        unfair = [abs(gap) > Fraction(str(r)) for gap in local_gaps(decisions, near, high, True)]
        epsilon = max(disparity(decisions, high), 0.5 / min(sizes.values()))
        ensemble.append((max(log((1 - epsilon) / epsilon), 1e-6), model))
        direction = 1 if decisions[high].mean() > decisions[~high].mean() else -1
        step, last = step / 2 if direction == -last else step, direction
        for row, side in enumerate(high):
            move = step * direction * (1 + unfair[row]) * min(sizes.values()) / sizes[side]
            signed[row] += -move if side else move
    return ensemble


def ensemble_vote(ensemble, X):
    return (sum(alpha * (2.0 * model.predict(X) - 1) for alpha, model in ensemble) > 0).astype(int)


def prejudice_objective(point, X, y, group, eta, lam):
    positive = 1 / (1 + np.exp(-(X @ point[:-1] + point[-1])))
    total = lam / 2 * (point[:-1] ** 2).sum() - np.log(np.where(y, positive, 1 - positive)).sum()
    for p in (positive, 1 - positive):
        within = np.array([p[group == own].mean() for own in group])
        total += eta * (p * np.log(within / p.mean())).sum()
    return total
