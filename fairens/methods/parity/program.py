"""The bounds as linear inequalities on a vector of rates: `matrix @ rates <= limits`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairens.fairness.groups import Floats, Groups, Indices
from fairens.fairness.proportions import rate_interval
from fairens.methods.parity.held_out import HeldOut, Requirement
from fairens.methods.parity.rule import Cells, Rule


@dataclass(frozen=True, eq=False)
class RateBlock:
    """The rates at which each of some cells gets one class."""

    cells: Cells | None  # None for the whole table
    target: int
    members: Groups
    span: slice  # its part of the vector of rates
    row_shares: Floats  # each row's part of its cell's weight
    loadings: Floats  # [cell, estimate]: `loadings @ estimates` is P(cell | x) / P(cell)
    estimates: Floats
    sizes: Floats
    known: bool

    def rates(self, decisions: Indices) -> Floats:
        return self.members.totals(self.row_shares * (decisions == self.target))


@dataclass(frozen=True, eq=False)
class Program:
    """Has a line for each ordered pair of groups under each bound, and two for a selection rate."""

    blocks: list[RateBlock]
    matrix: Floats
    limits: Floats
    shares: Floats  # each row's share of the weight

    @classmethod
    def of(
        cls, data: HeldOut, requirements: list[Requirement], selection_rate: float | None = None
    ) -> Program:
        keys: list[tuple[Cells | None, int]] = [
            (requirement.cells, requirement.target) for requirement in requirements
        ]
        blocks: dict[tuple[Cells | None, int], RateBlock] = {}
        width = 0
        for key in dict.fromkeys(keys + [(None, 1)] * (selection_rate is not None)):
            blocks[key] = _block(data, *key, start=width)
            width = blocks[key].span.stop

        lines, limits = [], []
        for constraint, target, cells in requirements:
            unit, bound = np.eye(width)[blocks[cells, target].span], constraint.bound
            own, other = np.nonzero(~np.eye(len(unit), dtype=bool))
            pairs = bound.slope * unit[other] - unit[own]
            # Where people want the negative outcome, the bound is on one minus each rate.
            lines.append(pairs if constraint.favourable else -pairs)
            limit = bound.slack if constraint.favourable else bound.slack + 1 - bound.slope
            limits.append(np.full(len(pairs), float(limit)))
        if selection_rate is not None:
            lines.append(np.outer([1, -1], np.eye(width)[-1]))
            limits.append(np.array([selection_rate, -selection_rate]))
        return cls(
            [*blocks.values()], np.vstack(lines), np.concatenate(limits), data.targets.shares
        )

    def rates(self, decisions: Indices) -> Floats:
        return np.concatenate([block.rates(decisions) for block in self.blocks])

    def pooled(self, rates: Floats) -> Floats:
        """Each rate as it would be, were the groups' rates equal."""
        means = [np.average(rates[block.span], weights=block.sizes) for block in self.blocks]
        return np.repeat(means, [block.members.count for block in self.blocks])

    def room(self, rates: Floats) -> Floats:
        """How far inside each bound between groups their equal rates would lie."""
        between_groups = np.count_nonzero(self.matrix, axis=1) == 2
        return between_groups * (self.limits - self.matrix @ self.pooled(rates)).clip(0)

    def variances(self, rates: Floats) -> Floats:
        """Each rate's sampling variance."""
        pooled = (self.pooled(rates) * self.sizes + 1) / (self.sizes + 2)  # never quite zero
        return pooled * (1 - pooled) / self.sizes

    @cached_property
    def sizes(self) -> Floats:
        return np.concatenate([block.sizes for block in self.blocks])

    @cached_property
    def resolution(self) -> Floats:
        """For each inequality, how far one row of its smaller cell moves it."""
        return (abs(self.matrix) / self.sizes).max(axis=1)

    @cached_property
    def ends(self) -> Indices:
        """[inequality, 2]: the rate that it holds down, and the one that it holds up."""
        return np.column_stack([self.matrix.argmax(axis=1), self.matrix.argmin(axis=1)])

    def charges(self, multipliers: Floats, class_count: int) -> Floats:
        """[class, row]: what these multipliers take from each utility."""
        charges = np.zeros((class_count, len(self.shares)))
        for block in self.blocks:
            charges[block.target] += (multipliers[block.span] @ block.loadings) @ block.estimates
        return charges

    def rule(self, multipliers: Floats, plain: Rule) -> Rule:
        """The plain rule with those charges."""
        offset, terms = plain.offset, {}
        for block in self.blocks:
            coefficients = multipliers[block.span] @ block.loadings
            if block.cells is None:
                offset += coefficients.item()
            elif abs(coefficients).max() > 1e-12:
                terms[block.cells, block.target] = coefficients
        return Rule(offset, terms, plain.floors if terms else None)

    def tightened(self, rates: Floats, level: float) -> Program:
        """Pull in each bound by the reach of its interval, but no further than to equal rates."""
        low, high = rate_interval(rates.clip(0, 1), self.sizes, level)
        reach = np.where(self.matrix > 0, high - rates, rates - low) * self.matrix
        margins = np.linalg.norm(reach, axis=1) + 2 * self.resolution
        return replace(self, limits=self.limits - np.minimum(margins, self.room(rates)))


def _block(data: HeldOut, cells: Cells | None, target: int, start: int) -> RateBlock:
    targets, rows = data.targets, len(data.targets.labels)
    if cells is None:
        members = Groups(np.zeros(rows, np.intp), ("all",))
        loadings, estimates = np.ones((1, 1)), np.ones((1, rows))
    else:
        members, loadings = targets.members(cells), data.loadings(cells)
        estimates = data.scores.within(cells) * data.scores.memberships[cells]
    totals = members.totals(targets.shares)
    return RateBlock(
        cells,
        target,
        members,
        slice(start, start + members.count),
        targets.shares / np.append(totals, np.inf)[members.codes],
        loadings / totals[:, None],
        estimates,
        targets.sizes(members),
        known=cells is None or cells in data.known,
    )
