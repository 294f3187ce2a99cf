"""A column of codes that have labels: the labels as categories, and the codes as numbers."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from fairens.errors import Notice, listing
from fairens.fairness.groups import Groups
from fairens.spelling import option
from fairens.tables.values.cells import CellError
from fairens.tables.values.quantities import Parsed, Quantities


class LabelledCells(Quantities):
    """`labels` gives the code of each label."""

    def __init__(self, labels: Mapping[str, Any], *reading: Any) -> None:
        super().__init__(*reading)
        self.labels = {text.strip(): code for text, code in labels.items()}
        self._reading = reading[1:]

    @cached_property
    def kind(self) -> str:
        """A number where most values have no label, however many rows have one."""
        unlabelled = (self.stored_as_number & self.filled).sum()
        return "number" if 2 * unlabelled > self.filled.sum() else super().kind

    def numbers(self, known_mark: str | None = None, known_unit: str | None = None) -> Parsed:
        try:
            return super().numbers(known_mark, known_unit)
        except CellError as error:
            # The code of "Don't know" is no amount, so that label stays to be refused.
            no_answer = Groups.of(pd.Series(error.words, dtype="str")).unknown
            coded = [word for word in error.words if word in self.labels and word not in no_answer]
            if not coded:
                raise
        codes = {word: self.labels[word] for word in coded}
        column = self.column.astype(object).map(lambda cell: codes.get(str(cell).strip(), cell))
        reading = Quantities(column, *self._reading).numbers(known_mark, known_unit)
        notice = Notice(
            f"In column {self.name!r}, labels are read as their numbers: {listing(coded)}.",
            f"If one means a blank, use {option('blank', f'{self.name}=LABEL')}."
            * self.takes_options,
        )
        return reading._replace(notices=[*reading.notices, notice])
