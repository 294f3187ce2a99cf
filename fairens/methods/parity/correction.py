"""From held-out scores and a goal to the rule that is deployed."""

from dataclasses import dataclass, replace

import numpy as np

from fairens.fairness.goal import Goal
from fairens.methods.parity import quota, safeguards
from fairens.methods.parity.cutoffs import best_cutoffs
from fairens.methods.parity.evidence import Evidence, confidence_level
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Cells, Rule
from fairens.methods.parity.solver import solve

RETREATS = np.linspace(0.9, 0, 10)  # the shares of a correction to try, where all of it is unsafe
TIGHTENINGS = 3


@dataclass(frozen=True, eq=False)
class Solution:
    """A rule, with what it does on the held-out rows."""

    rule: Rule
    evidence: Evidence
    objection: str = ""  # what going further would do
    plain_offset: float = 0.0  # the uncorrected rule's

    @property
    def met(self) -> bool:
        if self.evidence.goal.confidence is None and self.evidence.observed_within:
            return True
        held_back = self.objection and not self.evidence.observed_within
        return not (held_back or self.evidence.failures)


def correct(data: HeldOut, goal: Goal) -> Solution:
    """The most useful safe rule within the goal's bounds, or the nearest to them."""
    plain = _plain_rule(data, goal)
    solution = _safe_optimum(data, goal, plain)
    if plain.floors is not None and (not solution.met or _floors_bind(solution, data)):
        ideal = data.with_groups_known
        program = Program.of(ideal, data.targets.requirements(goal), goal.selection_rate)
        unlimited = replace(plain, floors=None)
        by_cutoffs = program.rule(solve(program, unlimited.utilities(ideal.scores)), unlimited)
        eased = safeguards.eased(plain.floors, data.scores, by_cutoffs.decide(ideal.scores))
        if (eased < plain.floors).any():
            solution = _safe_optimum(data, goal, replace(plain, floors=eased))
    if goal.selection_rate is None:
        return solution
    return replace(solution, rule=quota.carry_over(solution.rule, data, goal.selection_rate))


def _plain_rule(data: HeldOut, goal: Goal) -> Rule:
    threshold, eta = data.threshold, data.scores.probabilities[1]
    if goal.selection_rate is not None:
        threshold = quota.cut(eta, data.targets.shares, goal.selection_rate)
    elif goal.false_negative_cost != 1:
        threshold = 1 / (1 + goal.false_negative_cost)
    if data.knows_groups(goal):
        return Rule(2 * threshold - 1)
    return Rule(2 * threshold - 1, floors=safeguards.floors(threshold, data.targets.class_count))


def _floors_bind(solution: Solution, data: HeldOut) -> bool:
    free = replace(solution.rule, floors=None).decide(data.scores)
    return bool(np.count_nonzero(free != solution.evidence.decisions) > safeguards.FEW_ROWS)


def _safe_optimum(data: HeldOut, goal: Goal, plain: Rule) -> Solution:
    def solution_of(rule: Rule, objection: str = "") -> Solution:
        evidence = Evidence(data.targets, goal, rule.decide(data.scores))
        return Solution(rule, evidence, objection, float(plain.offset))

    if data.one_score and not data.knows_groups(goal):
        return solution_of(plain, safeguards.ONE_CUTOFF)
    program = Program.of(data, data.targets.requirements(goal), goal.selection_rate)
    before = plain.decide(data.scores)
    solution = solution_of(_optimum(data, goal, program, plain))
    # An interval's width depends on the rates, which depend on how far the bound is pulled in.
    for _ in range(TIGHTENINGS if goal.confidence is not None else 0):
        if solution.met:
            break
        rates = program.rates(solution.evidence.decisions)
        tightened = program.tightened(rates, confidence_level(data.targets, goal))
        solution = solution_of(_optimum(data, goal, tightened, plain))

    def objection_to(tried: Solution, partial: bool) -> str:
        decisions = tried.evidence.decisions
        if data.targets.class_count > 2 or (decisions == before).all():
            return ""
        # A cut-off for each group keeps the order within it by itself.
        by_cutoffs = plain.floors is None and _rises(tried.rule, data)
        if not by_cutoffs and safeguards.is_disordered(data, decisions, before):
            return safeguards.DISORDER
        down = safeguards.levels_down(data, program, decisions, before, partial)
        return safeguards.LEVELLING_DOWN if down else ""

    if not (objection := objection_to(solution, partial=False)):
        return solution
    for share in RETREATS:
        safer = solution_of(_filled(solution.rule.scaled(share, plain), data, goal), objection)
        if not objection_to(safer, partial=True):
            break
    return solution_of(plain, objection) if (safer.evidence.decisions == before).all() else safer


def _optimum(data: HeldOut, goal: Goal, program: Program, plain: Rule) -> Rule:
    rule = program.rule(solve(program, plain.utilities(data.scores)), plain)
    one_grouping = len(data.targets.groups.compared(goal.separately)) == 1
    has_cutoffs = one_grouping and Cells(0) in data.known and data.targets.class_count == 2
    if has_cutoffs and goal.selection_rate is None:
        decisions = rule.decide(data.scores)
        excess = program.matrix @ program.rates(decisions) - program.limits
        if (excess > program.resolution).any() or not _rises(rule, data):
            return best_cutoffs(data, program, plain, decisions)
    return _filled(rule, data, goal)


def _rises(rule: Rule, data: HeldOut) -> bool:
    """Whether each row's margin would rise with its probability."""
    low, high = rule.margin_ends(data.scores)
    return bool((high > low).all())


def _filled(rule: Rule, data: HeldOut, goal: Goal) -> Rule:
    return rule if goal.selection_rate is None else quota.fill(rule, data, goal.selection_rate)
