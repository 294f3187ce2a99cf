"""What fairness asks for: a rate, the groups whose rates are compared, and a bound."""

from dataclasses import dataclass
from typing import Any, ClassVar

from fairens.fairness.groups import Groups, Mask


@dataclass(frozen=True)
class Rate:
    """The mean of an outcome, among the rows with one true `label` or among all.

    The outcome is the decision, but for `MEAN`, where it is an amount or a score, and for
    `CALIBRATION`, where it is the label among rows with the same score.
    """

    key: str
    words: str
    label: bool | None = None
    complement: str = ""  # what the share that is predicted negative is called

    @property
    def gap_words(self) -> str:
        return f"{self.words.replace(' ', '-')} gap"


SELECTION_RATE = Rate("selection_rate", "selection rate")
TRUE_POSITIVE_RATE = Rate("tpr", "true-positive rate", True, "false-negative rate")
FALSE_POSITIVE_RATE = Rate("fpr", "false-positive rate", False, "true-negative rate")
RATES = (SELECTION_RATE, TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE)
MEAN = Rate("mean", "mean")
CALIBRATION = Rate("calibration", "calibration")

# Each criterion, with the rates that it holds equal.
CRITERIA = {
    "sd": (SELECTION_RATE,),
    "eo": (TRUE_POSITIVE_RATE,),
    "fpr": (FALSE_POSITIVE_RATE,),
    "equalized_odds": (TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE),
}


@dataclass(frozen=True)
class Bound:
    """How far one group's rate of the wanted outcome may fall behind another's.

    Every kind is one linear inequality, for each ordered pair of groups:
    ``slope * other - own <= slack``.
    """

    value: float
    measure: ClassVar[str]  # the figure of a pair that the bound limits

    @property
    def slope(self) -> float:
        return 1.0

    @property
    def slack(self) -> float:
        return 0.0

    @property
    def amount(self) -> str:
        """The value in words."""
        return f"{self.value:g}"

    def excess(self, measured: Any) -> Any:
        """How far a gap or ratio lies beyond the bound; zero or less where it is inside."""
        raise NotImplementedError

    def violation(self, own: Any, other: Any) -> Any:
        """The same for two rates, in units of rate."""
        return self.slope * other - own - self.slack


class MaxGap(Bound):
    """The other group's rate less one's own is at most `value`."""

    measure = "gap"

    @property
    def slack(self) -> float:
        return self.value

    def excess(self, measured: Any) -> Any:
        return measured - self.value

    @property
    def amount(self) -> str:
        return f"{100 * self.value:g} point{'' if self.value == 0.01 else 's'}"

    def __str__(self) -> str:
        return f"at most {self.amount}"


class MinRatio(Bound):
    """One's own rate over the other group's is at least `value`."""

    measure = "ratio"

    @property
    def slope(self) -> float:
        return self.value

    def excess(self, measured: Any) -> Any:
        return self.value - measured

    def __str__(self) -> str:
        return f"at least {self.amount}"


FOUR_FIFTHS = MinRatio(0.8)


@dataclass(frozen=True, eq=False)
class Constraint:
    """A bound on one rate, between every two of the groups.

    Attributes
    ----------
    rate : Rate
    groups : Groups
    bound : MaxGap or MinRatio
    favourable : bool
        Whether people want the positive outcome. A ratio is of the wanted outcome's rates.
    stated : bool
        False for the four-fifths rule, where it only stands in for a bound that nobody gave.
    reference : str, optional
        The one group that the others must not fall behind.
    """

    rate: Rate
    groups: Groups
    bound: Bound
    favourable: bool = True
    stated: bool = True
    reference: str | None = None

    def cells(self, labels: Mask) -> Groups:
        """The groups, with only the rows that the rate is over counted."""
        if self.rate.label is None:
            return self.groups
        return self.groups.among(labels == self.rate.label)

    @property
    def name(self) -> str:
        """What is bounded, such as 'selection-rate gap' or 'impact ratio'."""
        if self.bound.measure == "gap":
            return self.rate.gap_words
        if self.rate == MEAN:
            return "ratio of means"
        wanted = self.rate.words if self.favourable else self.rate.complement
        return "impact ratio" if self.rate.label is None else f"ratio of {wanted}s"

    def __str__(self) -> str:
        return f"{self.name} of {self.bound} by {self.groups.attribute}"
