"""A cut-off for each group, where the multipliers alone leave a bound unmet.

The linear programme may want to draw lots: among rows with one score, or across a whole group to
reach equalized odds. A row must get the same answer every time, so the best cut-offs are then
found by search, from the multipliers' and from the largest group's.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Cells, Rule

CANDIDATES = 300
# A point of gap beyond the bound is worth this many points of the smaller group's accuracy. With
# no such limit, the best rule could be to approve nobody.
PRICE = 4.0


def best_cutoffs(data: HeldOut, program: Program, plain: Rule, decisions: Indices) -> Rule:
    """For one grouping, which the features state, and two classes."""
    groups, eta = data.truth.members(Cells(0)), data.scores.probabilities[1]
    gains = data.truth.shares * (2 * eta - 1 - plain.offset)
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
            rates[own] = np.append(0, block.row_shares[rows].cumsum())[taken]

    search = _Search(program, owners, rates, np.array(utilities), groups.totals(data.truth.shares))
    starts = np.array(start), search.around(int(groups.sizes.argmax()))
    chosen = max(map(search.improved, starts), key=search.merit)
    charges = 2 * np.array(cutoffs)[np.arange(groups.count), chosen] - 1 - plain.offset
    return Rule(plain.offset, {(Cells(0), 1): charges})


def _candidates(descending: Floats, present: int) -> tuple[Indices, Floats]:
    """Numbers of rows to take, which split no tie, and the cut-offs that take them."""
    edges = np.concatenate([[descending[0] + 2e-9], descending, [descending[-1] - 2e-9]])
    possible = np.flatnonzero(edges[:-1] - edges[1:] > 1e-9)
    # Where few rows are positive, the true-positive rate moves fastest among the first rows.
    mass = np.append(0, (descending / descending.sum().clip(1e-12) + 1 / len(descending)).cumsum())
    wanted = np.append(mass.searchsorted(np.linspace(0, mass[-1], CANDIDATES + 1)), present)
    taken = possible[possible.searchsorted(wanted).clip(max=len(possible) - 1)]
    return taken, (edges[taken] + edges[taken + 1]) / 2


@dataclass(frozen=True)
class _Search:
    """A choice is one candidate for each group."""

    program: Program
    owners: Indices  # each rate's group
    rates: Floats  # [rate, candidate]
    utilities: Floats  # [group, candidate]
    shares: Floats  # [group]

    @cached_property
    def _lines(self) -> tuple[Indices, Floats, Floats]:
        """Each inequality's two rates, their coefficients, and its price."""
        places = np.nonzero(self.program.matrix)[1].reshape(-1, 2)
        coefficients = np.take_along_axis(self.program.matrix, places, axis=1)
        return places, coefficients, PRICE * self.shares[self.owners[places]].min(axis=1)

    def merit(self, choice: Indices) -> float:
        rates = self.rates[np.arange(len(self.owners)), choice[self.owners]]
        excess = (self.program.matrix @ rates - self.program.limits).clip(0)
        return self.utilities[np.arange(len(choice)), choice].sum() - self._lines[2] @ excess

    def around(self, anchor: int) -> Indices:
        """The best choice in which every group answers the anchor's cut-off alone."""
        every, count = np.arange(self.rates.shape[1]), len(self.utilities)
        choices = np.tile(every, (count, 1))
        for group in set(range(count)) - {anchor}:
            costs = self._costs(group, anchor, every[:, None])
            choices[group] = (self.utilities[group] - costs).argmax(axis=1)
        return max(choices.T, key=self.merit)

    def improved(self, choice: Indices) -> Indices:
        """Move one group at a time to its best cut-off, until none moves."""
        choice, moved = choice.copy(), True
        while moved:
            moved = False
            for group, utilities in enumerate(self.utilities):
                others = (each for each in range(len(choice)) if each != group)
                merits = utilities - sum(self._costs(group, each, choice[each]) for each in others)
                if merits.max() > merits[choice[group]] + 1e-12:
                    choice[group], moved = merits.argmax(), True
        return choice

    def _costs(self, group: int, other: int, theirs: Indices) -> Floats:
        """The price of the two groups' excess, for each of the first one's candidates."""
        places, coefficients, prices = self._lines
        total = np.zeros(np.broadcast_shapes(np.shape(theirs), self.rates[0].shape))
        for line in self._between[min(group, other), max(group, other)]:
            sides = (
                coefficient
                * (self.rates[at] if self.owners[at] == group else self.rates[at, theirs])
                for at, coefficient in zip(places[line], coefficients[line], strict=True)
            )
            total += prices[line] * (sum(sides) - self.program.limits[line]).clip(0)
        return total

    @cached_property
    def _between(self) -> dict[tuple[int, int], list[int]]:
        lines = defaultdict(list)
        for line, (low, high) in enumerate(np.sort(self.owners[self._lines[0]]).tolist()):
            lines[low, high].append(line)
        return lines
