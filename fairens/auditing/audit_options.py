"""What an audit takes, declared once for the command and for Python."""

from dataclasses import dataclass
from typing import Annotated

from fairens.errors import InputError
from fairens.spelling import option
from fairens.tables.options import ColumnOptions, Texts


@dataclass(frozen=True, kw_only=True)
class AuditOptions(ColumnOptions):
    """Which columns hold the decisions, and what to look into besides their gaps."""

    prediction: Annotated[Texts, "COL", "A column of decisions. Repeat it to compare models."] = ()
    label: Annotated[str | None, "COL", "The true labels, if any."] = None
    label_positive: Annotated[Texts, "VALUE", "Yes in the labels, if coded otherwise."] = ()
    prediction_positive: Annotated[Texts, "VALUE", "Yes in the decisions, if coded otherwise."] = ()
    count: Annotated[str | None, "COL", "How many people a row stands for."] = None
    reference: Annotated[Texts, "VALUE", "The group to compare the others with. Repeats."] = ()
    within: Annotated[str | None, "COL", "Also give the gap inside each of its values."] = None
    drivers: Annotated[bool, "Find the columns that account for the gap."] = False
    proxies: Annotated[bool, "Find the columns that reveal the group."] = False
    situation: Annotated[bool, "List rows treated unlike their neighbours."] = False
    neighbors: Annotated[int, "K", "Neighbours for the situation test."] = 11
    threshold: Annotated[float, "R", "The local gap for the situation test."] = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        # From Python, a value or a column's name may come as a number.
        for name in ("favourable", "label", "score", "weight", "count", "id", "within"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        if not (self.prediction or self.score):
            raise InputError(f"say what to audit, with {option('prediction')} or {option('score')}")
        for name in ("id", "situation"):
            if self.count and getattr(self, name):
                raise InputError(
                    f"{option(name)} is for rows of single people, and {option('count')} for "
                    "a table of totals; use one of them"
                )
        if self.situation and (self.neighbors < 1 or not 0 <= self.threshold <= 1):
            raise InputError(
                f"{option('neighbors')} takes a number from 1 up, "
                f"and {option('threshold')} one from 0 to 1"
            )

    @property
    def roles(self) -> list[str]:
        """The columns that are no feature, because they play another part."""
        single = (self.label, self.score, self.weight, self.count, self.id)
        return [*self.prediction, *self.group, *filter(None, single)]

    @property
    def needs_features(self) -> bool:
        return self.drivers or self.proxies or self.situation

    @property
    def columns(self) -> list[str] | None:
        """The columns to read, or None for all."""
        named = [*self.roles, *filter(None, [self.within]), *self.bands, *self.types]
        return None if self.needs_features else named
