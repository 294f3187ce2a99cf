"""The recommendation, for made-up methods whose true rates and accuracy are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairens import Dataset
from fairens.experiment.method_spec import MethodSpec
from fairens.fairness.confusion import counts_by_attribute
from fairens.fairness.goal import Goal, Objective
from fairens.training.assessment import Assessment
from fairens.training.recommendation import Candidate, objections, recommend

GOAL = Goal(max_gap=0.02)


class World:
    """A table in which half of every group is truly positive."""

    def __init__(self, seed, sizes):
        self.random, self.team = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
        self.labels = self.random.random(len(self.team)) < 0.5
        self.dataset = Dataset(
            pd.DataFrame({"x": self.team}),
            pd.Series(self.labels),
            pd.Series(self.team),
            min_group=30,
        )
        self.tests = [self.random.permutation(len(self.team))[::5] for _ in range(10)]

    def method(self, skill, gap=0.0, met=None):
        """Its accuracy is 0.5 + skill, and the first group's rate is ahead by `gap`."""
        chance = 0.5 + skill * (2 * self.labels - 1) + gap * ((self.team == 0) - 0.5)
        decisions, groups = self.random.random(len(chance)) < chance, self.dataset.all_groups
        records = [
            {
                "counts": counts_by_attribute(self.labels[rows], decisions[rows], groups[rows]),
                "bound_met": met,
            }
            for rows in self.tests
        ]
        name = f"{skill} {gap} {self.random.random()}"
        assessment = Assessment(name, records, self.dataset, GOAL, 0.2)
        return Candidate(assessment, name, MethodSpec(name), fitted_to_bound=met is not None)


@pytest.mark.parametrize("small", [[], [3], [32], [5, 10, 30] * 4])
def test_a_fair_method_is_chosen_over_a_sharper_unfair_one(small):
    chosen = []
    for seed in range(25):
        world = World(seed, [1000, 1000, *small])
        plain, fair = world.method(0.35, gap=0.1), world.method(0.25, met=True)
        choice = recommend([plain, fair])
        assert choice is not plain
        chosen.append(choice is fair)
    assert np.mean(chosen) >= 0.9


def test_the_best_of_many_useless_methods_is_seldom_chosen():
    worlds = (World(seed, [300, 300]) for seed in range(60))
    chosen = [recommend([world.method(0, met=True) for _ in range(6)]) for world in worlds]
    assert np.mean([each is not None for each in chosen]) <= 0.06


def test_a_fitted_method_is_not_taken_at_its_word():
    world = World(0, [20_000, 20_000])
    boasting, modest = world.method(0.3, gap=0.1, met=True), world.method(0.3, met=False)
    assert list(objections([boasting, modest]).values()) == [
        "exceeds the bound",
        "bound not met in 10 of 10 splits",
    ]


def test_a_plain_model_is_chosen_where_a_large_table_shows_it_fair():
    world = World(0, [60_000, 60_000])
    plain = world.method(0.35)
    assert recommend([plain, world.method(0.25, met=True)]) is plain


@pytest.mark.parametrize(
    ("goal", "value", "baseline"),
    [
        (Goal(), 0.75, 0.7),
        (Goal(false_negative_cost=4), 0.1 + 4 * 0.15, 0.7),
        (Goal(false_negative_cost=2), 0.1 + 2 * 0.15, 0.6),
        (Goal(selection_rate=0.25), 0.6, 0.3),
    ],
)
def test_each_objective_worked_by_hand(goal, value, baseline):
    shares, objective = np.array([[0.6, 0.1], [0.15, 0.15]]), Objective(goal)
    assert objective.value(shares) == pytest.approx(value)
    assert objective.value(objective.baseline(shares)) == pytest.approx(baseline)
    assert (shares * objective.gains(shares)).sum() == pytest.approx(abs(value - baseline))


def test_a_chance_gap_of_a_tiny_group_is_never_the_one_quoted():
    for seed in range(40):
        world = World(seed, [60, 60, 4, 6])
        records = world.method(0.3).assessment.records[:1]
        [judgement] = Assessment("", records, world.dataset, GOAL, 0.2).judgements
        pair = judgement.quoted
        assert pair.disadvantaged or {pair.group, pair.other} == {"0", "1"}


def test_a_cut_off_is_not_given_up_for_accuracy():
    world = World(0, [2000, 2000])
    world.dataset = replace(world.dataset, score="x", cutoff=0.5)
    sharp, stated = (
        replace(world.method(skill, met=True), spec=MethodSpec("parity", {"max_gap": gap}))
        for skill, gap in [(0.3, 0), (0.2, 0.02)]
    )
    assert recommend([sharp, stated]) is stated
