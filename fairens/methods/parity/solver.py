"""The multipliers of the most useful rule that keeps the bounds.

Let a_j(x) be the probability that a row is in cell j, over that cell's share. The best rule is

    argmax_k  utility_k(x) − Σ_{j that count class k} λ_j · a_j(x)

(Menon and Williamson; Xian and Zhao). The λ are the dual variables of a linear programme, and are
found by damped Newton steps on that dual, each with an exact line search. The curvature comes
from the estimated cells, which make the decisions. The gradient comes from the true cells, on
which the bounds must hold.

The damping is what keeps the solver from following noise. It is each rate's sampling variance,
and the number of steps is fixed. A gap that the data are sure of closes within a few steps. One
that chance could explain moves only a little in all of them, unless it is cheap to close.
"""

import numpy as np
from scipy.optimize import nnls

from fairens.fairness.groups import Floats, Indices
from fairens.methods.parity.program import Program, RateBlock
from fairens.methods.parity.rule import best_class

STEPS = 10  # Newton's method settles in fewer; the rest are for gaps that the damping slows
# All the steps together raise a multiplier by at most its excess / (CAUTION · its variance). So a
# gap that is z standard errors over its bound is worth about z² / CAUTION of utility: half a point
# of accuracy for what chance usually gives, and 4.5 points for three standard errors.
CAUTION = 100.0
# Where the features state the group, a threshold that follows noise costs next to nothing.
CAUTION_WHEN_KNOWN = 1.0
# These only bound the time. The curvature just scales a step, and a line that one step leaves out
# is taken up by the next.
CURVATURE_ROWS, MAX_LINES_AT_ONCE, MAX_BATCHES = 5_000, 1_000, 4


def solve(program: Program, utilities: Floats) -> Floats:
    """One multiplier for each rate. `utilities` is [class, row]."""
    return attempts(program, utilities)[0]


def attempts(program: Program, utilities: Floats) -> list[Floats]:
    """The multipliers after each step, the best first."""
    matrix, resolution = program.matrix, program.resolution
    current = utilities
    plain = decisions = best_class(utilities)
    rates = program.rates(decisions)
    variances = program.variances(rates)
    damping = STEPS * np.concatenate([*map(_caution, program.blocks)]) * variances
    noise = matrix**2 @ variances
    # Damped steps come near their aim from outside, so aim a little inside each bound: a tenth of
    # a standard error, or one row. Equal rates can only be come near.
    room = program.room(rates)
    inset = np.minimum(np.maximum(resolution, np.sqrt(noise) / 10), room / 10)
    aims, tolerance = program.limits - inset, np.where(room > 1e-12, inset + 1e-12, resolution)

    duals = np.zeros(len(aims))  # one for each inequality; the multipliers are `duals @ matrix`
    tried: list[tuple[float, float, Floats]] = []
    for step in range(STEPS + 1):
        excess = matrix @ rates - aims
        broken = ((excess - tolerance).clip(0) ** 2 / noise).sum()
        rows = np.flatnonzero(decisions != plain)
        losses = utilities[plain[rows], rows] - utilities[decisions[rows], rows]
        lost = float(program.shares[rows] @ losses)
        tried.append((round(broken, 9), round(lost, 12), duals))
        # At the optimum every bound holds, and only those that bind have a multiplier.
        settled = (excess <= tolerance).all() and duals @ (excess + inset + resolution) >= 0
        if settled or step == STEPS:
            break

        curvature = _curvature(program, current, decisions) + np.diag(damping)
        change = _newton_duals(program, excess, duals @ matrix, curvature) - duals
        direction = change @ matrix
        charges = program.charges(direction, len(current))
        slope, decline = float(change @ excess), float(damping @ direction**2)
        length = _line_search(program, current, decisions, charges, direction, slope, decline)
        if length == 0:
            break
        duals, current = duals + length * change, current - length * charges
        decisions = best_class(current)
        rates = program.rates(decisions)

    # Rows that score alike move as a block, which can step over the optimum and back. So the
    # answer is the step that breaks the bounds least, and of those the one that costs least.
    return [duals @ matrix for *_, duals in sorted(tried, key=lambda attempt: attempt[:2])]


def _caution(block: RateBlock) -> Floats:
    """Chance gives a z² of 1 in each direction in which the features tell the groups apart."""
    # The groups' shares are one direction of the loadings, which tells no two apart.
    directions = max(int(np.linalg.matrix_rank(block.loadings, rtol=1e-9)) - 1, 1)
    caution = CAUTION_WHEN_KNOWN if block.known else CAUTION * directions
    return np.full(block.members.count, caution)


def _curvature(program: Program, utilities: Floats, decisions: Indices) -> Floats:
    """How fast each rate falls as each multiplier rises, from the rows that are nearly tied."""
    rows = slice(None, None, 1 + len(decisions) // CURVATURE_ROWS)
    utilities, first, shares = utilities[:, rows], decisions[rows], program.shares[rows]
    if len(utilities) == 2:
        second, lead = 1 - first, abs(utilities[1] - utilities[0])
    else:
        second = np.argsort(-utilities, axis=0, kind="stable")[1]
        lead = utilities.max(axis=0) - utilities[second, np.arange(len(second))]
    # The kernel has long tails, so that a small group with no row near a tie still has a scale.
    width = max(0.1 * lead[np.isfinite(lead)].sum() / len(lead), 1e-9)
    density = np.sqrt(shares * (width / 2 / shares.sum())) / (width + lead)
    responses = []
    for block in program.blocks:
        side = (first == block.target) * density - (second == block.target) * density
        responses.append(block.loadings @ (block.estimates[:, rows] * side))
    stacked = np.vstack(responses)
    return stacked @ stacked.T


def _newton_duals(
    program: Program, excess: Floats, multipliers: Floats, curvature: Floats
) -> Floats:
    """The duals at the optimum, were the rates linear in the multipliers.

    That optimum is the nearest point within the bounds to the rates with no correction. Lawson
    and Hanson find such a point by non-negative least squares.
    """
    matrix = program.matrix
    excess = excess + matrix @ (curvature @ multipliers)
    root, duals = np.linalg.cholesky(curvature), np.zeros(len(matrix))
    # Many groups make very many pairs, of which few bind. Those are found a batch at a time.
    few = len(matrix) <= MAX_LINES_AT_ONCE
    for _ in range(1 if few else MAX_BATCHES):
        remaining = excess - matrix @ (curvature @ (duals @ matrix))
        if remaining.max() < 1e-6:
            break
        lines = np.arange(len(matrix)) if few else _working_lines(program, remaining, duals)
        system = np.vstack([(matrix[lines] @ root).T, excess[lines]])
        solution = nnls(system, np.eye(len(system))[-1], maxiter=100 * len(system))[0]
        duals[lines] = solution / max(1 - excess[lines] @ solution, 1e-12)
    return duals


def _working_lines(program: Program, excess: Floats, duals: Floats) -> Indices:
    """Those that bind now, and for each rate the one that it breaks most on either side."""
    order = np.argsort(-excess, kind="stable")
    worst = (order[np.unique(end[order], return_index=True)[1]] for end in program.ends.T)
    return np.unique(np.concatenate([np.flatnonzero(duals), *worst]))


def _line_search(
    program: Program,
    utilities: Floats,
    decisions: Indices,
    charges: Floats,
    direction: Floats,
    slope: float,
    decline: float,
) -> float:
    """How much of the step to take: up to where the dual stops rising.

    Its `slope` falls by `decline` over the whole step, and by a jump wherever a row changes class.
    """
    if slope <= 0:
        return 0.0
    after = best_class(utilities - charges)
    rows = np.flatnonzero(after != decisions)
    old, new = decisions[rows], after[rows]
    lead = utilities[old, rows] - utilities[new, rows]
    crossings = lead / (charges[old, rows] - charges[new, rows])
    jumps = np.zeros(len(rows))
    for block in program.blocks:
        gained = (new == block.target).astype(float) - (old == block.target)
        jumps += gained * block.pulls(direction[block.span], rows)

    # Equal rows change together, rounding aside, so a step ends midway between two crossings.
    order = np.argsort(crossings)
    crossings = crossings[order]
    following = np.append(crossings[1:], 1.0)
    apart = following - crossings > 1e-9
    lengths = np.append((crossings + following)[apart] / 2, 1.0)
    slopes = slope + np.append(np.cumsum(jumps[order])[apart], jumps.sum()) - decline * lengths
    return float(lengths[np.argmax(slopes <= 1e-15)] if slopes.min() <= 1e-15 else 1.0)
