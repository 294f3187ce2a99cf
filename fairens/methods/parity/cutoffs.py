"""A cut-off for each group, where the multipliers alone leave a bound unmet.

The linear programme may want to draw lots: among rows with one score, or across a whole group to
reach equalized odds. A row must get the same answer every time, so the best cut-offs are then
found by search, from the multipliers' and from the largest group's.
"""

import numpy as np

from fairens.fairness.groups import Floats, Indices, Mask
from fairens.methods.parity.held_out import HeldOut, Targets
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Cells, Rule

CANDIDATES = 300
# A point of gap beyond the bound is worth this many points of the smaller group's accuracy. With
# no such limit, the best rule could be to approve nobody.
PRICE = 4.0
CLEARLY = 2.5  # standard errors, which allows for the best cut-off being chosen among many
PROHIBITIVE = 1e6  # the price of taking from a group that is behind


def best_cutoffs(data: HeldOut, program: Program, plain: Rule, decisions: Indices) -> Rule:
    """For one grouping, which the features state, and two classes."""
    groups, eta = data.targets.members(Cells(0)), data.scores.probabilities[1]
    gains = data.targets.shares * (2 * eta - 1 - plain.offset)
    cutoffs, utilities, start = [], [], []
    rates = np.zeros((len(program.sizes), CANDIDATES + 2))
    owners = np.array([groups.names.index(n) for b in program.blocks for n in b.members.names])
    for group in range(groups.count):
        rows = np.flatnonzero(groups.codes == group)
        rows = rows[np.argsort(-eta[rows], kind="stable")]
        taken, cuts = _candidates(eta[rows], decisions[rows].sum())
        cutoffs.append(cuts)
        utilities.append(np.append(0, gains[rows].cumsum())[taken])
        start.append(len(taken) - 1)
        for block in program.blocks:
            own = block.span.start + np.flatnonzero(owners[block.span] == group)
            pulls = block.pulls(np.ones(block.members.count), rows)
            rates[own] = np.append(0, pulls.cumsum())[taken]

    search = _Search(
        program, owners, rates, np.array(utilities), groups.totals(data.targets.shares)
    )
    starts = np.array(start), search.around(int(groups.sizes.argmax()))
    chosen = max(map(search.improved, starts), key=search.merit)
    charges = 2 * np.array(cutoffs)[np.arange(groups.count), chosen] - 1 - plain.offset
    return Rule(plain.offset, {(Cells(0), 1): charges})


def most_accurate_cutoff(eta: Floats, targets: Targets) -> float:
    """One for everyone. It is one half unless a learner's probabilities are clearly off there."""
    gains = targets.shares * (2 * targets.labels - 1)
    order = np.argsort(-eta, kind="stable")
    taken, cuts = _candidates(eta[order], int((eta > 0.5).sum()))
    best = float(cuts[np.append(0, gains[order].cumsum())[taken].argmax()])
    changes = gains * ((eta > best).astype(float) - (eta > 0.5))
    if targets.people is not None:
        changes = np.bincount(targets.people, changes)
    return best if changes.sum() > CLEARLY * np.linalg.norm(changes) else 0.5


def _candidates(descending: Floats, present: int) -> tuple[Indices, Floats]:
    """Numbers of rows to take, which split no tie, and the cut-offs that take them."""
    edges = np.concatenate([[descending[0] + 2e-9], descending, [descending[-1] - 2e-9]])
    possible = np.flatnonzero(edges[:-1] - edges[1:] > 1e-9)
    # Where few rows are positive, the true-positive rate moves fastest among the first rows.
    mass = np.append(0, (descending / descending.sum().clip(1e-12) + 1 / len(descending)).cumsum())
    wanted = np.append(mass.searchsorted(np.linspace(0, mass[-1], CANDIDATES + 1)), present)
    taken = possible[possible.searchsorted(wanted).clip(max=len(possible) - 1)]
    return taken, (edges[taken] + edges[taken + 1]) / 2


class _Search:
    """Trades utility against the price of each pair's excess. A choice is a candidate a group."""

    def __init__(
        self, program: Program, owners: Indices, rates: Floats, utilities: Floats, shares: Floats
    ) -> None:
        self.owners, self.utilities = owners, utilities  # [rate] and [group, candidate]
        self.rates, self.ends, self.limits = rates, program.ends, program.limits
        self.coefficients = np.take_along_axis(program.matrix, self.ends, axis=1)
        self.groups = owners[self.ends]  # [inequality, 2]
        self.prices = np.where(program.keeps, PROHIBITIVE, PRICE * shares[self.groups].min(axis=1))

    def merit(self, choice: Indices) -> float:
        rates = self.rates[self.ends, choice[self.groups]]
        excess = ((self.coefficients * rates).sum(axis=1) - self.limits).clip(0)
        return self.utilities[np.arange(len(choice)), choice].sum() - self.prices @ excess

    def around(self, anchor: int) -> Indices:
        """The best choice in which every group answers the anchor's cut-off alone."""
        choices = np.tile(np.arange(self.rates.shape[1]), (len(self.utilities), 1))
        with_anchor = (self.groups == anchor).any(axis=1, keepdims=True)
        for group in set(range(len(choices))) - {anchor}:
            merits = self._merits(group, with_anchor & (self.groups == group), choices)
            choices[group] = merits.argmax(axis=1)
        return max(choices.T, key=self.merit)

    def improved(self, choice: Indices) -> Indices:
        """Move one group at a time to its best cut-off, until none moves."""
        choice, moved = choice.copy(), True
        while moved:
            moved = False
            for group in range(len(choice)):
                (merits,) = self._merits(group, self.groups == group, choice[:, None])
                if merits.max() > merits[choice[group]] + 1e-9:
                    choice[group], moved = merits.argmax(), True
        return choice

    def _merits(self, group: int, own_ends: Mask, choices: Indices) -> Floats:
        """[choice, candidate]: the group's utility, less the price of some of its inequalities."""
        lines, side = np.nonzero(own_ends)
        own, other = (lines, side), (lines, 1 - side)
        theirs = self.rates[self.ends[other][:, None], choices[self.groups[other]]]
        fixed = self.coefficients[other][:, None] * theirs - self.limits[lines, None]
        varying = self.coefficients[own][:, None] * self.rates[self.ends[own]]
        excess = (fixed[:, :, None] + varying[:, None, :]).clip(0)
        return self.utilities[group] - np.tensordot(self.prices[lines], excess, 1)
