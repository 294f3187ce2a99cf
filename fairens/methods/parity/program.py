"""The bounds as linear inequalities on a vector of rates: `matrix @ rates <= limits`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.proportions import rate_interval
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.rule import Cells, Rule


@dataclass(frozen=True, eq=False)
class RateBlock:
    """The rates at which each of some cells gets one class."""

    cells: Cells | None  # None for the whole table
    target: int
    members: Groups
    span: slice  # its part of the vector of rates
    shares: Floats  # each row's share of the weight
    to_rates: Floats  # [cell, cell]: turns the cells' totals into their rates
    loadings: Floats  # [cell, estimate]: `loadings @ estimates` is P(cell | x) / P(cell)
    estimates: Floats
    sizes: Floats
    known: bool

    def rates(self, decisions: Indices) -> Floats:
        chosen = decisions == self.target
        if self._unweighted:  # counting is several times as fast as summing weights
            return self.to_rates @ self.members.totals(chosen) * self.shares[0]
        return self.to_rates @ self.members.totals(self.shares * chosen)

    @cached_property
    def _unweighted(self) -> bool:
        return not np.ptp(self.shares)

    def pulls(self, weights: Floats, rows: Indices | slice = slice(None)) -> Floats:
        """How much each of these rows adds to a weighted sum of the rates, by getting the class."""
        return self.shares[rows] * self.members[rows].for_rows(weights @ self.to_rates)


@dataclass(frozen=True, eq=False)
class Program:
    """Has a line for each ordered pair of groups under each bound, and two for a selection rate.

    The last `kept` lines each keep one group that is behind from losing.
    """

    blocks: list[RateBlock]
    matrix: Floats
    limits: Floats
    shares: Floats  # each row's share of the weight
    favourable: int | None
    kept: int = 0

    @classmethod
    def of(cls, data: HeldOut, goal: Goal) -> Program:
        requirements, selection_rate = data.targets.requirements(goal), goal.selection_rate
        keys: list[tuple[Cells | None, int]] = [(own.cells, own.target) for own in requirements]
        if selection_rate is not None:
            keys.append((None, 1))
        blocks: dict[tuple[Cells | None, int], RateBlock] = {}
        width = 0
        for key in dict.fromkeys(keys):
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
        wanted = data.targets.favourable if data.targets.class_count == 2 else None
        matrix, shares = np.vstack(lines), data.targets.shares
        return cls([*blocks.values()], matrix, np.concatenate(limits), shares, wanted)

    def keeping(self, plain: Indices) -> Program:
        """Add a line for each group whose selection rate under `plain` is behind the overall."""
        rates, sign = self.rates(plain), 1 if self.favourable else -1
        behind = np.zeros(len(rates), bool)
        for block in self.blocks:
            if block.cells and block.cells.labels is None and self.favourable is not None:
                overall = np.average(rates[block.span], weights=block.members.totals(self.shares))
                behind[block.span] = sign * (overall - rates[block.span]) > 1e-12
        lines = -sign * np.eye(len(rates))[behind]
        matrix, limits = np.vstack([self.matrix, lines]), np.append(self.limits, lines @ rates)
        return replace(self, matrix=matrix, limits=limits, kept=len(lines))

    def raised(self, amounts: Floats) -> Program:
        """Ask this much more of each kept rate."""
        return replace(
            self, limits=self.limits - np.pad(amounts, (len(self.limits) - self.kept, 0))
        )

    def tightened(self, asked: Program, decisions: Indices, level: float) -> Program:
        """Pull in each bound by the reach of its interval, but no further than to equal rates."""
        rates = self.rates(decisions)
        low, high = rate_interval(rates.clip(0, 1), self.sizes, level)
        reach = np.where(self.matrix > 0, high - rates, rates - low) * self.matrix
        margins = np.minimum(np.linalg.norm(reach, axis=1) + 2 * self.resolution, asked.room(rates))
        return replace(self, limits=np.where(self.keeps, self.limits, asked.limits - margins))

    def shifted(self, bias: Floats | float) -> Program:
        """The same for decisions whose true rates are higher than they seem, by `bias`."""
        return replace(self, limits=self.limits - (self.matrix * bias).sum(axis=1))

    def by_block(self, values: Floats) -> dict[tuple[Cells | None, int], Floats]:
        return {(block.cells, block.target): values[block.span] for block in self.blocks}

    def excess(self, decisions: Indices) -> Floats:
        return self.matrix @ self.rates(decisions) - self.limits

    @property
    def keeps(self) -> Mask:
        return np.arange(len(self.limits)) >= len(self.limits) - self.kept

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


def _block(data: HeldOut, cells: Cells | None, target: int, start: int) -> RateBlock:
    targets, rows = data.targets, len(data.targets.labels)
    if cells is None:
        members = Groups(np.zeros(rows, np.intp), ("all",))
        loadings, estimates = np.ones((1, 1)), np.ones((1, rows))
    else:
        members, loadings = targets.members(cells), data.loadings(cells)
        estimates = data.scores.within(cells) * data.scores.memberships[cells]
    to_rates = np.linalg.pinv(members.gram(targets.shares), hermitian=True)
    return RateBlock(
        cells,
        target,
        members,
        slice(start, start + members.count),
        targets.shares,
        to_rates,
        to_rates @ loadings,
        estimates,
        targets.sizes(members),
        known=cells is None or cells in data.known,
    )
