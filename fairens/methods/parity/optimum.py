"""The best rule for a programme: the solver's, unless ties call for a search."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, Indices
from fairens.methods.parity import quota
from fairens.methods.parity.cutoffs import PRICE, PROHIBITIVE, best_cutoffs
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Cells, Rule
from fairens.methods.parity.solver import attempts

MOVE, MAX_MOVES = 0.02, 40  # of the margin, so the threshold moves a point at a time
# Blocks times moves, and rules in one sweep. These only bound the time.
BUDGET, MAX_SCALES = 50_000, 2_000


def best_rule(data: HeldOut, goal: Goal, program: Program, plain: Rule) -> Rule:
    tried = attempts(program, plain.utilities(data.scores))
    rule = program.rule(tried[0], plain)
    if goal.selection_rate is not None:
        return quota.fill(rule, data, goal.selection_rate)
    if data.targets.class_count > 2:
        return rule
    decisions = rule.decide(data.scores)
    broken = (program.excess(decisions) > program.resolution).any()
    one_grouping = len(data.targets.groups.compared(goal.separately)) == 1
    if one_grouping and Cells(0) in data.known:
        low, high = rule.margin_ends(data.scores)
        rising = (high > low).all()  # else a lower probability could be the better one
        return best_cutoffs(data, program, plain, decisions) if broken or not rising else rule
    return _over_blocks(data, program, plain, rule, tried) if broken else rule


def _over_blocks(
    data: HeldOut, program: Program, plain: Rule, rule: Rule, tried: list[Floats]
) -> Rule:
    """Rows that score alike move as one block, which can carry a gap from one side to the other.

    The multipliers alone then offer only a few rules. Moving the threshold too offers many more,
    and this searches those in the directions that the solver tried.
    """
    blocks, first = _blocks(data)
    if np.bincount(blocks).max() ** 2 <= program.sizes.min():
        return rule  # no block moves a rate as far as chance does
    pulls = (block.pulls(unit) for block in program.blocks for unit in np.eye(block.members.count))
    gains = data.targets.shares * np.diff(plain.corrected(data.scores), axis=0)[0]
    totals = np.array([np.bincount(blocks, values) for values in (*pulls, gains)])
    start = totals @ rule.decide(data.scores)[first]
    merit = _merit(program, start[:-1])

    best, (no, yes) = merit(start[:, None])[0], plain.utilities(data.scores)[:, first]
    # Where there are many blocks, a small move of the threshold is enough.
    reach = int(np.clip(BUDGET // len(first), 2, MAX_MOVES))
    furthest = tried[np.linalg.norm(tried, axis=1).argmax()]
    for multipliers in (own for own in (tried[0], furthest) if own.any()):
        charges = program.charges(multipliers, 2)[1, first]
        for offset in MOVE * np.arange(-reach, reach + 1):
            scales, found = _sweep(yes - no - offset, charges, totals)
            if (merits := merit(found)).max() > best + 1e-9:
                moved = replace(plain, offset=plain.offset + offset)
                best = merits.max()
                rule = program.rule(scales[merits.argmax()] * multipliers, moved)
    return rule


def _merit(program: Program, rates: Floats) -> Callable[[Floats], Floats]:
    """For [rates and last the gain, rule]: the gain, less the price of the worst excess."""
    # Among many pairs, the worst is this far out by chance alone.
    pairs = max((len(program.limits) - program.kept) // 2, 1)
    chance = np.sqrt(2 * np.log(pairs) * program.matrix**2 @ program.variances(rates))
    limits = (program.limits + chance * ~program.keeps)[:, None]
    shares = [block.members.totals(program.shares) for block in program.blocks]
    largest = min(own.max() / own.sum() for own in shares)
    prices = np.where(program.keeps, PROHIBITIVE, PRICE * (1 - largest))[:, None]

    def merit(found: Floats) -> Floats:
        rates, gains = found[:-1], found[-1]
        constant = (rates < 1e-9).all(axis=0) | (rates > 1 - 1e-9).all(axis=0)
        cost = (prices * (program.matrix @ rates - limits - 1e-12).clip(0)).max(axis=0)
        return np.where(constant, -np.inf, gains - cost)

    return merit


def _blocks(data: HeldOut) -> tuple[Indices, Indices]:
    """Each row's block of equal scores, and each block's first row."""
    scores = np.vstack([data.scores.probabilities[1], *data.scores.memberships.values()])
    blocks = pd.factorize(np.random.default_rng(0).random(len(scores)) @ scores.round(9))[0]
    return blocks, np.unique(blocks, return_index=True)[1]


def _sweep(margins: Floats, charges: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """As the charges grow from nothing: a scale between every two changes, and the totals there."""
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = margins / charges
    changing = np.flatnonzero(np.isfinite(crossings) & (crossings > 0))
    changing = changing[np.argsort(crossings[changing])]
    edges = np.concatenate([[0], crossings[changing], [2 * crossings[changing].max(initial=0.5)]])
    changes = totals[:, changing] * -np.sign(margins[changing])
    sums = np.column_stack([totals @ (margins > 0), changes]).cumsum(axis=1)
    apart = np.flatnonzero(np.diff(edges) > 1e-9)[:: 1 + len(changing) // MAX_SCALES]
    return (edges[apart] + edges[apart + 1]) / 2, sums[:, apart]
