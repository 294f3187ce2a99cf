"""What a user asks of a table of decisions, or of a model.

The command line takes its options from these classes, so NumPy loads lazily.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Any, Self

lazy import numpy as np

from fairens.errors import InputError, unknown
from fairens.fairness import constraints as c
from fairens.fairness.groups import Floats, Groups
from fairens.parameters import Confidence, Cost, Fraction, Ratio, Share, check_fields
from fairens.spelling import option
lazy from fairens.fairness.confusion import divide

DEFAULT_GAP = 0.02  # of the commands that train
MIN_ORDER = 0.75


@dataclass(frozen=True)
class Bounds:
    """What must hold between the groups. A field's annotation ends in its help."""

    criterion: Annotated[
        tuple[str, ...],
        "|".join(c.CRITERIA),
        "The gap to bound: in selection rate, true- or false-positive rate, or both. Repeats.",
    ] = ("sd",)
    max_gap: Annotated[Share | None, "GAP", "The widest gap allowed, as a fraction."] = None
    min_ratio: Annotated[Ratio | None, "R", "The lowest impact ratio allowed, such as 0.8."] = None
    separately: Annotated[bool, "Bound each group column by itself, not their crossing."] = False

    def __post_init__(self) -> None:
        named = [self.criterion] if isinstance(self.criterion, str) else self.criterion
        object.__setattr__(self, "criterion", tuple(dict.fromkeys(named)) or Bounds.criterion)
        for name in self.criterion:
            if name not in c.CRITERIA:
                raise InputError(unknown(option("criterion"), name, c.CRITERIA))
        check_fields(self)

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Self:
        """The goal among a method's parameters."""
        return cls(
            **{field.name: params[field.name] for field in fields(cls) if field.name in params}
        )

    @property
    def rates(self) -> tuple[c.Rate, ...]:
        return tuple(dict.fromkeys(rate for name in self.criterion for rate in c.CRITERIA[name]))

    def with_default_gap(self, max_gap: float) -> Self:
        """Bound the gap by this, unless it is bounded already or only a ratio was asked for."""
        only_ratio = self.min_ratio is not None and self.rates == (c.SELECTION_RATE,)
        return self if only_ratio or self.max_gap is not None else replace(self, max_gap=max_gap)

    def constraints(self, groups: Groups, favourable: bool = True) -> list[c.Constraint]:
        """One for each rate, bound and grouping. An unbounded rate gets the four-fifths rule."""
        bounds: list[tuple[c.Rate, c.Bound, bool]] = []
        if self.max_gap is not None:
            bounds += [(rate, c.MaxGap(self.max_gap), True) for rate in self.rates]
        if self.min_ratio is not None:
            bounds.append((c.SELECTION_RATE, c.MinRatio(self.min_ratio), True))
        bounded = {rate for rate, _, _ in bounds}
        bounds += [(rate, c.FOUR_FIFTHS, False) for rate in self.rates if rate not in bounded]
        return [
            c.Constraint(rate, compared, bound, favourable, stated)
            for compared in groups.compared(self.separately)
            for rate, bound, stated in bounds
        ]

    def stated(self) -> dict[str, Any]:
        """The parts that differ from the defaults, as a config would hold them."""
        stated = {name: x for name, x in asdict(self).items() if x != getattr(type(self), name)}
        if "criterion" in stated:
            several = len(self.criterion) > 1
            stated["criterion"] = list(self.criterion) if several else self.criterion[0]
        return stated


@dataclass(frozen=True)
class Goal(Bounds):
    """The bounds, and what a model should make the most of within them."""

    selection_rate: Annotated[Fraction | None, "SHARE", "Select this share of the rows."] = None
    confidence: Annotated[
        Confidence | None, "P", "Keep the true gap within the bound with this probability."
    ] = None
    false_negative_cost: Annotated[
        Cost, "C", "The cost of a false negative, against a false positive's 1."
    ] = 1.0
    min_order: Annotated[
        Share, "X", "The order of merit to keep: 1 for plain cut-offs, 0.5 for a lottery."
    ] = MIN_ORDER

    def unbounded(self) -> dict[str, Any]:
        """The parameters of a model with the same selection rate and costs, but no bound.

        They are empty where neither is stated, since a plain model is then that model.
        """
        aims = Goal(
            selection_rate=self.selection_rate, false_negative_cost=self.false_negative_cost
        ).stated()
        return aims and aims | {"max_gap": 1.0}


@dataclass(frozen=True)
class Objective:
    """Accuracy; or the cost of errors where they cost unequally; or precision at a fixed rate.

    Every method takes `shares`, the share of the rows in each [label, prediction] cell.
    """

    goal: Goal

    @property
    def name(self) -> str:
        if self.goal.selection_rate is not None:
            return "precision"
        return "accuracy" if self.goal.false_negative_cost == 1 else "cost"

    def value(self, shares: Floats) -> float:
        """The figure to report."""
        if self.name == "precision":
            return float(divide(shares[1, 1], shares[:, 1].sum()))
        cost = float((shares * self._costs).sum())
        return 1 - cost if self.name == "accuracy" else cost

    def baseline(self, shares: Floats) -> Floats:
        """The shares of the best rule that reads nothing: a constant, or selection by lot."""
        labels, selected = shares.sum(axis=1), self.goal.selection_rate
        if selected is None:
            selected = float((labels @ self._costs).argmin())
        return np.outer(labels, [1 - selected, selected])

    def gains(self, shares: Floats) -> Floats:
        """[label, prediction]: what such a row gains over the baseline. More is better."""
        baseline = self.baseline(shares)
        if self.name == "precision":
            surplus = np.array([0, 1]) - baseline[1].sum()
            return np.nan_to_num(divide(np.outer(surplus, [0, 1]), shares[:, 1].sum()))
        return self._costs[:, [baseline.sum(axis=0).argmax()]] - self._costs

    @property
    def _costs(self) -> Floats:
        return np.array([[0, 1], [self.goal.false_negative_cost, 0]])
