"""From held-out scores and a goal to the rule that is deployed.

Without the group, the most accurate fair rule may be one that nobody could use. So three rules
come before the bound:

1. Floors: no hopeless case is approved, and no sure one declined.
2. No levelling down: the groups behind keep their uncorrected rate of the wanted outcome.
3. Order: within each group, those approved are still mostly the stronger cases.

Where the bound needs more, the answer is the best rule at the tightest bound that keeps them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats
from fairens.methods.parity import quota
from fairens.methods.parity.deployment import contradicts, deployed_rates
from fairens.methods.parity.evidence import Evidence, confidence_level
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.optimum import best_rule
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Rule
from fairens.methods.parity.solver import solve

FLOOR = 0.1  # of the probability at which the uncorrected model starts to give a class
FEW_ROWS = 5  # so few cannot lower a floor for everyone
RETRIES = 3  # of aiming further in, each of which closes most of what is left
HALVINGS = 8  # of the range of bounds, which finds the tightest safe one to 0.4% of the plain gap
POINT = 0.01
TIE = 0.002  # gaps that differ by less are reported alike

# What stopped a correction. Each follows "going further would".
FLOORS = "approve hopeless cases, or decline sure ones"
LEVELLING_DOWN = "take approvals from the groups that are behind"
DISORDER = "put too many weaker cases ahead of stronger ones in the same group"
ONE_CUTOFF = "only move the one score's cut-off for everyone"


@dataclass(frozen=True, eq=False)
class Solution:
    """A rule, with what it does on new rows as far as the held-out ones show.

    Attributes
    ----------
    rule : Rule
    evidence : Evidence
    plain_offset : float
        The uncorrected rule's.
    breaks, stopped_by : str
        The rule above that it breaks, and the one that kept it from its bound.
    """

    rule: Rule
    evidence: Evidence
    plain_offset: float
    breaks: str = ""
    stopped_by: str = ""

    @property
    def met(self) -> bool:
        return self.evidence.kept and not self.stopped_by


def correct(data: HeldOut, goal: Goal) -> Solution:
    """The most useful safe rule within the goal's bounds, or the nearest to them."""
    if data.one_score and not data.knows_groups(goal):
        return _stopped(_attempt(data, _loosened(goal, 1), goal), ONE_CUTOFF)

    @cache
    def solved(aim: Goal) -> Solution:
        return _attempt(data, aim, goal)

    def at(slack: float) -> Solution:
        return solved(_loosened(goal, slack))

    asked, tightest = at(0), 0.0
    if asked.evidence.reached and not asked.breaks:
        return asked
    if asked.breaks:
        tightest = _tightest_safe(at, at(1).evidence.slack)
    # Ties and noise make the gap jump about as the bound moves. Trying each whole point keeps a
    # tighter bound from ending with a wider gap than a looser one.
    nearest = at(1) if at(tightest).breaks else at(tightest)
    points = np.arange(tightest // POINT + 1, nearest.evidence.slack / POINT) * POINT
    safe = [solution for solution in (nearest, *map(at, points.round(2))) if not solution.breaks]
    best = _nearest(safe)
    return _stopped(best, asked.breaks or _obstacle(data, goal, best))


def _nearest(solutions: list[Solution]) -> Solution:
    """The first that is about as near its bounds as any, among those that keep them if any does.

    Whether one keeps them takes tests, so that is asked of as few as can be.
    """
    ranked = sorted((solution.evidence for solution in solutions), key=lambda own: own.distance)
    least = next((own for own in ranked if own.kept), ranked[0])
    near = (own for own in solutions if own.evidence.distance <= least.distance + TIE)
    return next(solution for solution in near if solution.evidence.kept == least.kept)


def _loosened(goal: Goal, slack: float) -> Goal:
    """The goal with no bound on a gap under `slack`, and none on a ratio over 1 less that."""
    gap = goal.max_gap if goal.max_gap is None else max(goal.max_gap, slack)
    ratio = goal.min_ratio and min(goal.min_ratio, max(round(1 - slack, 12), 1e-9))
    return replace(
        goal, max_gap=gap, min_ratio=ratio, confidence=None if slack == 1 else goal.confidence
    )


def _tightest_safe(at: Callable[[float], Solution], plain_slack: float) -> float:
    """The search does not depend on the bound asked for, so all unsafe bounds end alike."""
    low, high = 0.0, plain_slack
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if at(middle).breaks else (low, middle)
    return high


def _stopped(solution: Solution, rule: str) -> Solution:
    return solution if solution.evidence.reached else replace(solution, stopped_by=rule)


def _obstacle(data: HeldOut, goal: Goal, best: Solution) -> str:
    """Which of the first two rules, if lifted, would bring the bound within reach."""
    for rule in (LEVELLING_DOWN, FLOORS) if best.evidence.excess > TIE else ():
        freed = _attempt(data, goal, goal, lifted=rule).evidence
        nearer = not best.evidence.kept and freed.excess < best.evidence.excess - POINT
        if freed.reached or nearer:
            return rule
    return ""


def _attempt(data: HeldOut, aim: Goal, goal: Goal, lifted: str = "") -> Solution:
    """The best rule for `aim`, judged against `goal`. The deployed rule has the last word."""
    program = Program.of(data, goal)

    def judged(scores: HeldOut, bias: Floats | float, *, checking: bool) -> tuple[Solution, Floats]:
        rule, plain, loses = _optimum(scores, aim, bias, lifted)
        saved, decisions = quota.carry_over(rule, scores, aim), rule.decide(data.scores)
        shift = deployed_rates(program, data, rule, saved) - program.rates(decisions)
        agrees = checking and not contradicts(program, decisions, shift)
        evidence = Evidence(data, goal, decisions, {} if agrees else program.by_block(shift))
        breaks = ""
        if loses:
            breaks = LEVELLING_DOWN
        elif evidence.order < goal.min_order:
            breaks = DISORDER
        return Solution(saved, evidence, float(plain.offset), breaks), shift

    first, shift = judged(data, 0.0, checking=True)
    if not first.evidence.shifts:
        return first
    # The folds' models did what their mean does not, such as splitting a block of ties. Either
    # allow for that, or solve on the mean's own scores and allow for its having seen the rows.
    true, deployed = program.rates(first.evidence.decisions) + shift, data.as_deployed
    seen = program.rates(first.rule.decide(deployed.scores))
    again = (judged(*x, checking=False)[0] for x in [(data, shift), (deployed, true - seen)])
    return min(
        (first, *again),
        key=lambda x: (
            bool(x.breaks),
            replace(x.evidence, goal=aim).distance // TIE,
            -x.evidence.accuracy,
        ),
    )


def _optimum(
    data: HeldOut, goal: Goal, bias: Floats | float, lifted: str
) -> tuple[Rule, Rule, bool]:
    """The best rule, the uncorrected one, and whether the groups behind lose by the first."""
    plain = plain_rule(data, goal)
    before = plain.decide(data.scores)
    program = Program.of(data, goal).shifted(bias)
    program = program if lifted == LEVELLING_DOWN else program.keeping(before)
    floors = floors_of(plain, data.targets.class_count)
    if lifted != FLOORS and not data.knows_groups(goal):
        plain = replace(plain, floors=floors)
    rule = best_rule(data, goal, program, plain)
    held = replace(rule, floors=None).decide(data.scores) != rule.decide(data.scores)
    if held.sum() > FEW_ROWS and not np.array_equal(eased := _eased(data, goal, plain), floors):
        plain = replace(plain, floors=eased)
        rule = best_rule(data, goal, program, plain)

    # An interval's width depends on the rates, and the solver stops short of a noisy line.
    aim = program
    for retry in range(RETRIES + 1):
        decisions, losses = rule.decide(data.scores), _losses(program, data, plain, rule)
        unsure = goal.confidence is not None and not Evidence(data, goal, decisions).kept
        if retry == RETRIES or not (unsure or losses.any()):
            break
        aim = aim.raised(2 * losses)  # twice, so as to end above the line
        if unsure:
            aim = aim.tightened(program, decisions, confidence_level(data.targets, goal))
        rule = best_rule(data, goal, aim, plain)
    return rule, plain, bool(losses.any())


def _losses(program: Program, data: HeldOut, plain: Rule, rule: Rule) -> Floats:
    """What each group behind loses, if they lose together or one does by more than chance."""
    lines, plain = program.matrix[program.keeps], Rule(plain.offset)
    before, after = plain.decide(data.scores), rule.decide(data.scores)
    held_out = program.rates(after) - program.rates(before)
    new, old = (deployed_rates(program, data, own, own) for own in (rule, plain))
    sizes = abs(lines) @ program.sizes
    lost = np.maximum(lines @ held_out, lines @ (new - old)) - (1 + 1e-9) / sizes  # beyond one row
    changed = abs(lines) @ program.rates((after != before).astype(np.intp))
    real = lost @ sizes > 0 or (lost > 2 * np.sqrt(changed.clip(0) / sizes)).any()
    return real * (lost + 1 / sizes).clip(0)


def plain_rule(data: HeldOut, goal: Goal) -> Rule:
    threshold = data.threshold
    if goal.selection_rate is not None:
        eta = data.scores.probabilities[1]
        threshold = quota.cut(eta, data.targets.shares, goal.selection_rate)
    elif goal.false_negative_cost != 1:
        threshold = 1 / (1 + goal.false_negative_cost)
    return Rule(2 * threshold - 1)


def floors_of(plain: Rule, class_count: int) -> Floats:
    """For each class, the probability under which no row may get it."""
    if class_count == 2:
        return FLOOR * np.array([1 - plain.offset, 1 + plain.offset]) / 2
    return np.full(class_count, FLOOR / class_count)


def _eased(data: HeldOut, goal: Goal, plain: Rule) -> Floats:
    """Where even a cut-off for each group passes a floor, set the floor from that cut-off.

    Those cut-offs are for equal rates, or a loose bound would get stricter floors than a tight one.
    """
    goal = replace(goal, max_gap=goal.max_gap and 0.0, min_ratio=goal.min_ratio and 1.0)
    floors, ideal, free = np.array(plain.floors), data.with_groups_known, Rule(plain.offset)
    program = Program.of(ideal, goal)
    multipliers = solve(program, free.utilities(ideal.scores))
    by_cutoffs = program.rule(multipliers, free).decide(ideal.scores)
    for target, probabilities in enumerate(data.scores.probabilities):
        passing = probabilities[(by_cutoffs == target) & (probabilities < floors[target])]
        if len(passing) > FEW_ROWS:
            floors[target] = FLOOR * np.sort(passing)[FEW_ROWS]
    return floors
