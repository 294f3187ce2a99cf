"""What an audit takes, declared once for the command and for Python."""

from dataclasses import dataclass
from typing import Annotated

from fairens.errors import InputError
from fairens.fairness.goal import Bounds
from fairens.spelling import option
from fairens.tables.options import ColumnOptions, Texts
lazy from fairens.tables.names import is_logarithm

DECISIONS = ("prediction", "stage", "selected", "score")
INQUIRIES = ("drivers", "proxies", "situation", "subgroups")
# Each of the first options needs one of the second.
NEEDS = {
    ("selected",): ("count",),
    ("drivers", "proxies", "situation"): ("group",),
    ("label", "situation"): DECISIONS,
}


@dataclass(frozen=True, kw_only=True)
class AuditOptions(ColumnOptions):
    """Which columns hold the outcomes, and what to look into besides their gaps."""

    prediction: Annotated[Texts, "COL", "A column of decisions. Repeat it to compare models."] = ()
    stage: Annotated[Texts, "COL", "A funnel's decisions. Repeat it for each stage, in order."] = ()
    amount: Annotated[Texts, "COL", "Pay, a price or another amount. Repeats."] = ()
    label: Annotated[str | None, "COL", "The true labels, if any."] = None
    label_positive: Annotated[Texts, "VALUE", "Yes in the labels, if coded otherwise."] = ()
    prediction_positive: Annotated[Texts, "VALUE", "Yes in the decisions, if coded otherwise."] = ()
    count: Annotated[str | None, "COL", "How many people a row stands for."] = None
    selected: Annotated[Texts, "COL", "How many of a row's people were selected."] = ()
    reference: Annotated[Texts, "VALUE", "The group to compare the others with. Repeats."] = ()
    control: Annotated[Texts, "COL", "Compare people who are alike in this. Repeats."] = ()
    within: Annotated[Texts, "COL", "Also give the gap inside each of its values. Repeats."] = ()
    subgroups: Annotated[bool, "Search the other columns for who fares worst."] = False
    drivers: Annotated[bool, "Find the columns that account for the gap."] = False
    proxies: Annotated[bool, "Find the columns that reveal the group."] = False
    situation: Annotated[bool, "List rows treated unlike their neighbours."] = False
    neighbors: Annotated[int, "K", "Neighbours for the situation test."] = 11
    threshold: Annotated[float, "R", "The local gap for the situation test."] = 0.1

    def __post_init__(self) -> None:
        # From Python, a value or a column's name may come as a number.
        for name in ("favourable", "label", "score", "weight", "count", "id"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        super().__post_init__()
        if not self._given(*DECISIONS, "amount"):
            raise InputError(f"say what to audit, with {_either(*DECISIONS, 'amount')}")
        for names, needed in NEEDS.items():
            if (given := self._given(*names)) and not self._given(*needed):
                raise InputError(f"{option(given)} needs {_either(*needed)}")
        if self.count and (given := self._given("id", "situation")):
            raise InputError(
                f"{option(given)} is for rows of single people, and {option('count')} for "
                "a table of totals; use one of them"
            )
        if self.situation and (self.neighbors < 1 or not 0 <= self.threshold <= 1):
            raise InputError(
                f"{option('neighbors')} takes a number from 1 up, "
                f"and {option('threshold')} one from 0 to 1"
            )
        if not self._given("group", "group_probability"):
            raise InputError(f"say whom to compare, with {_either('group', 'group_probability')}")

    def check_bounds(self, bounds: Bounds) -> None:
        """Refuse a bound that nothing here could be judged by."""
        if not self.label and any(rate.label is not None for rate in bounds.rates):
            raise InputError(
                f"{option('criterion', bounds.stated()['criterion'])} needs {option('label')}"
            )
        if bounds.max_gap is not None and not self._given(*DECISIONS):
            raise InputError(
                f"{option('max_gap')} bounds rates; bound an {option('amount')} by the ratio of "
                f"its means, as in {option('min_ratio', 0.95)}"
            )
        if bounds.min_ratio is not None and (logged := list(filter(is_logarithm, self.amount))):
            raise InputError(
                f"by its name, {logged[0]!r} is a logarithm, whose ratio of means would hide "
                f"nearly any gap from {option('min_ratio')}; audit the amount itself, or rename "
                "the column if it is no logarithm"
            )

    @property
    def roles(self) -> list[str]:
        """The columns that are no feature, because they play another part."""
        single = (self.label, self.score, self.weight, self.count, self.id)
        outcomes = (*self.prediction, *self.stage, *self.selected, *self.amount)
        return [*outcomes, *self.group, *self.group_probability, *filter(None, single)]

    @property
    def numeric_columns(self) -> list[str]:
        return [*super().numeric_columns, *self.amount, *self.selected, *filter(None, [self.count])]

    @property
    def inquiry(self) -> str | None:
        """The first option given that looks into the other columns."""
        return self._given(*INQUIRIES)

    @property
    def columns(self) -> list[str] | None:
        """The columns to read, or None for all."""
        named = [*self.roles, *self.control, *self.within, *self.bands, *self.types]
        return None if self.inquiry else named

    def _given(self, *names: str) -> str | None:
        return next((name for name in names if getattr(self, name)), None)


def _either(*names: str) -> str:
    *others, last = map(option, names)
    return f"{', '.join(others)} or {last}" if others else last
