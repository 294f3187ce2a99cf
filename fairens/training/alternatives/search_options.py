"""What a search is asked. The command line takes its options from these classes."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from fairens.errors import InputError
from fairens.parameters import Fraction, Share, check_fields
from fairens.spelling import option
from fairens.tables.options import TableSource


@dataclass(frozen=True, kw_only=True)
class SearchSource(TableSource):
    """A table to search on. Every candidate is trained, and none may read the group."""

    score: ClassVar = None  # type: ignore[misc]
    cutoff: ClassVar = None  # type: ignore[misc]
    keep_group: ClassVar = False  # type: ignore[misc]


@dataclass(frozen=True)
class SearchTerms:
    """Today's volume, and what an alternative may cost."""

    cutoff: Annotated[
        Fraction | None, "P", "Today, this probability or more is a yes; 0.5 by default."
    ] = None
    selection_rate: Annotated[Fraction | None, "SHARE", "Today, this share is a yes."] = None
    max_loss: Annotated[Share, "X", "How much AUC an alternative may give up."] = 0.01

    def __post_init__(self) -> None:
        check_fields(self)
        if self.cutoff is not None and self.selection_rate is not None:
            raise InputError(f"state {option('cutoff')} or {option('selection_rate')}, not both")
