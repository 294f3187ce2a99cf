"""The solver against linear programmes written out by hand, with a variable for each row."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit, softmax

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Groups
from fairens.methods.parity.held_out import HeldOut, Targets, denoise
from fairens.methods.parity.policy import correct
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Rule, Scores
from fairens.methods.parity.solver import solve


def with_known_groups(probabilities, labels, groups, goal, weights=None, favourable=1):
    targets = Targets(
        labels, len(probabilities), Groups.of(groups), goal.separately, favourable, weights
    )
    cells = dict.fromkeys(each.cells for each in targets.requirements(goal))
    return HeldOut(targets, Scores(probabilities, cells)).with_groups_known


def best_gain(gains, weights, bounds, places=None):
    """`bounds` are (rows of one group, rows of another, slope, slack, of the negative outcome)."""
    lines, limits = [], []
    for own, other, slope, slack, negative in bounds:
        line = slope * weights * other / (weights @ other) - weights * own / (weights @ own)
        lines.append(-line if negative else line)
        limits.append(slack + negative * (1 - slope))
    fixed = {} if places is None else {"A_eq": [weights], "b_eq": [places]}
    return -linprog(-gains * weights, lines, limits, bounds=(0, 1), **fixed).fun, lines, limits


def population(rows, seed, groups):
    random = np.random.default_rng(seed)
    first = random.choice(groups, rows, p=random.dirichlet(np.full(groups, 8)))
    table = pd.DataFrame({"first": first, "second": random.random(rows) < 0.3 + 0.3 * (first == 0)})
    eta = expit(random.normal(np.linspace(-1.2, 0.6, groups)[first] + 0.6 * table["second"], 1.5))
    return eta, (random.random(rows) < eta).astype(np.intp), table


def test_by_hand():
    # The rates are 4/5 and 1/5. The cheapest three changes are those at 0.1, −0.2 and −0.3.
    eta = (1 + np.array([0.9, 0.8, 0.7, 0.1, -0.9, 0.9, -0.2, -0.3, -0.8, -0.9])) / 2
    given = np.array([1 - eta, eta]), (eta > 0.5) * 1, list("aaaaabbbbb"), Goal(max_gap=0)
    solution = correct(with_known_groups(*given), Goal(max_gap=0))
    assert (solution.evidence.decisions.tolist(), solution.met) == ([1, 1, 1, 0, 0] * 2, True)
    assert not correct(with_known_groups(*given), Goal(max_gap=0.65)).rule.terms


@pytest.mark.parametrize("groups", [2, 5])
@pytest.mark.parametrize(
    ("goal", "options"),
    [
        (Goal(max_gap=0), {}),
        (Goal(max_gap=0.1), {}),
        (Goal(max_gap=0.05), {"weighted": True}),
        (Goal("eo", 0.02), {}),
        (Goal("fpr", 0.02), {}),
        (Goal("equalized_odds", 0.05), {}),
        (Goal(("sd", "eo"), 0.1), {}),
        (Goal(min_ratio=0.8), {}),
        (Goal(min_ratio=0.9), {"favourable": 0}),
        (Goal(max_gap=0.15, min_ratio=0.8), {}),
        (Goal(max_gap=0.03, separately=True), {}),
        (Goal(max_gap=0.02, selection_rate=0.2), {}),
        (Goal(min_ratio=0.8, selection_rate=0.2), {"weighted": True}),
        (Goal(max_gap=0.02, false_negative_cost=3), {}),
    ],
    ids=lambda each: str(each.stated() if isinstance(each, Goal) else each),
)
def test_the_solver_reaches_the_linear_programmes_optimum(goal, options, groups):
    eta, _, table = population(3000, groups, groups)
    table = table if goal.separately else table[["first"]]
    weights = np.random.default_rng(0).uniform(0.5, 2, 3000) ** options.get("weighted", 0)
    weights, favourable = weights / weights.sum(), options.get("favourable", 1)
    # With known cells, a rate among the positives is over each row's probability of being one.
    over = {None: np.ones(3000), True: eta, False: 1 - eta}
    bounds = []
    for _, column in table.items():
        for a, b in permutations(column.unique(), 2):
            for rate in goal.rates if goal.max_gap is not None else ():
                own, other = (over[rate.label] * (column == each).to_numpy() for each in (a, b))
                bounds.append((own, other, 1, goal.max_gap, False))
            if goal.min_ratio:
                own, other = ((column == each).to_numpy() for each in (a, b))
                bounds.append((own, other, goal.min_ratio, 0, not favourable))
    threshold = 1 / (1 + goal.false_negative_cost)
    gains = 2 * (eta - threshold)
    optimum, lines, limits = best_gain(gains, weights, bounds, goal.selection_rate)

    # Each row appears once with each label, weighted by that label's probability.
    both, twice = np.repeat([1, 0], 3000), np.tile(eta, 2)
    split = np.tile(weights, 2) * np.where(both, twice, 1 - twice)
    data = with_known_groups(
        np.array([1 - twice, twice]), both, pd.concat([table] * 2), goal, split, favourable
    )
    decisions = correct(data, goal).evidence.decisions[:3000]
    assert (gains * weights) @ decisions == pytest.approx(optimum, abs=1e-3)
    assert (np.array(lines) @ decisions - limits).max() < 0.005
    if goal.selection_rate:
        assert weights @ decisions == pytest.approx(goal.selection_rate, abs=0.001)


def test_with_three_classes_it_reaches_the_linear_programmes_optimum():
    random, rows, goal = np.random.default_rng(0), 1500, Goal(max_gap=0.03)
    group = random.integers(0, 2, rows)
    probabilities = softmax(random.normal(np.outer([1, 0, -0.5], group), 1.2), axis=0)
    contrast = (group == 1) / (group == 1).sum() - (group == 0) / (group == 0).sum()
    lines = np.kron(np.vstack([np.eye(3), -np.eye(3)]), contrast)
    one_class_each = np.tile(np.eye(rows), 3), np.ones(rows)
    optimum = -linprog(-probabilities.ravel(), lines, [0.03] * 6, *one_class_each).fun / rows

    data = with_known_groups(probabilities, probabilities.argmax(axis=0), group, goal)
    program = Program.of(data, goal)
    decisions = program.rule(solve(program, probabilities), Rule()).decide(data.scores)
    assert probabilities[decisions, np.arange(rows)].mean() == pytest.approx(optimum, abs=1e-3)
    assert max(abs(contrast @ (decisions == each)) for each in range(3)) < 0.032


def test_with_few_distinct_scores_it_finds_the_best_pair_of_cutoffs():
    eta, labels, table = population(6000, 1, 2)
    eta, group, goal = eta.round(1), table["first"].to_numpy(), Goal(max_gap=0.02)
    solution = correct(with_known_groups(np.array([1 - eta, eta]), labels, group, goal), goal)
    levels = np.arange(-0.05, 1.1, 0.1)
    rules = [eta > np.where(group, a, b) for a in levels for b in levels]
    fair = [d for d in rules if abs(d[group == 1].mean() - d[group == 0].mean()) <= 0.02]
    assert solution.met
    gains = (2 * eta - 1) / 6000
    assert gains @ solution.evidence.decisions == pytest.approx(max(gains @ d for d in fair))


def test_only_the_directions_that_the_features_show_are_steered():
    random = np.random.default_rng(0)
    group = random.integers(0, 12, 12_000)
    hint = np.outer(np.linspace(-1, 1, 12), random.normal(group / 11 - 0.5)) / 2
    targets = Targets(group % 2, 2, Groups.of(group))
    for signal, rank in ((0, 1), (1, 2)):  # the shares themselves are one direction
        estimates = softmax(signal * hint + random.normal(0, 0.1, hint.shape), axis=0)
        loadings = denoise(estimates, targets.groups, targets)
        assert np.linalg.matrix_rank(loadings, rtol=1e-9) == rank
        assert (loadings @ estimates).mean(axis=1) == pytest.approx(targets.groups.shares)
