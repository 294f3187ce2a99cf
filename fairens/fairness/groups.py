"""Group membership as integer codes, and the per-group rates that everything else builds on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

UNCOUNTED = -1
LOW, HIGH = 0, 1


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's place in `names`; `UNCOUNTED` rows enter no gap and no constraint."""

    codes: Indices
    names: tuple[str, ...]

    @classmethod
    def of(cls, values: Any) -> Groups:
        """Encode one column of group values, or cross several."""
        if isinstance(values, Groups):
            return values
        if not isinstance(values, pd.DataFrame | pd.Series):
            values = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
        columns = [column for _, column in pd.DataFrame(values).items()]
        codes, names = np.zeros(len(values), dtype=np.intp), [""]
        for place, column in enumerate(columns):
            own_codes, own_values = pd.factorize(column, sort=True)
            if (own_codes < 0).any():
                raise ValueError("sensitive_features has blank values; leave those rows out")
            width, joint = len(own_values), " & " if place else ""
            codes, pairs = pd.factorize(codes * width + own_codes, sort=True)
            names = [f"{names[pair // width]}{joint}{own_values[pair % width]}" for pair in pairs]
        return cls(codes, tuple(names))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Groups:
        return Groups(self.codes[rows], self.names)

    @property
    def count(self) -> int:
        return len(self.names)

    @cached_property
    def counted(self) -> Mask:
        return self.codes != UNCOUNTED

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes + 1, minlength=self.count + 1)[1:]

    @property
    def shares(self) -> Floats:
        return self.sizes / len(self)

    def totals(self, values: NDArray[Any]) -> Floats:
        return np.bincount(self.codes + 1, values, self.count + 1)[1:].astype(float)

    def rates(self, values: NDArray[Any]) -> Floats:
        """Each group's mean of `values`; NaN for a group with no rows."""
        with np.errstate(invalid="ignore"):
            return self.totals(values) / self.sizes

    def keeping(self, kept: Mask) -> Groups:
        """The same rows with only the `kept` groups counted."""
        new_codes = np.append(np.where(kept, np.cumsum(kept) - 1, UNCOUNTED), UNCOUNTED)
        names = tuple(name for name, keep in zip(self.names, kept, strict=True) if keep)
        return Groups(new_codes[self.codes], names)

    def at_least(self, rows: int) -> Groups:
        """Leave out smaller groups, unless fewer than two would remain."""
        large = self.sizes >= rows
        return self.keeping(large) if large.sum() >= 2 else self

    def among(self, rows: Mask) -> Groups:
        """The same groups with only these rows counted."""
        return Groups(np.where(rows, self.codes, UNCOUNTED), self.names)

    def by_first_row(self) -> Groups:
        """Renumber the groups present by their first rows, so that their names decide nothing."""
        present = pd.unique(self.codes[self.counted])
        new_codes = np.full(self.count + 1, UNCOUNTED)
        new_codes[present] = np.arange(len(present))
        return Groups(new_codes[self.codes], tuple(self.names[code] for code in present))

    def high(self, labels: Mask) -> Mask:
        """Which groups have a positive rate above the overall one; the first row's if none has."""
        above = self.rates(labels) > labels[self.counted].mean()
        return above if above.any() else np.arange(self.count) == self.codes[self.counted][0]

    def pooled(self, labels: Mask) -> Groups:
        """Two groups, `LOW` and `HIGH`."""
        sides = np.append(np.where(self.high(labels), HIGH, LOW), UNCOUNTED)
        return Groups(sides[self.codes], ("low", "high"))


def check_in_step(**arrays: Any) -> None:
    """Raise, naming both, where two inputs differ in length or in their pandas index."""
    rows = {name: _rows(array) for name, array in arrays.items()}
    sized = [(name, array) for name, array in arrays.items() if rows[name] is not None]
    for place, (name, array) in enumerate(sized):
        for other_name, other in sized[:place]:
            both = f"{other_name} and {name}"
            if rows[name] != rows[other_name]:
                raise ValueError(
                    f"{both} differ in length: {rows[other_name]} and {rows[name]} rows"
                )
            indexed = all(isinstance(each, pd.Series | pd.DataFrame) for each in (array, other))
            if indexed and not array.index.equals(other.index):
                raise ValueError(f"{both} have different indexes; align them or pass arrays")


def _rows(array: Any) -> int | None:
    if getattr(array, "shape", ()):
        return array.shape[0]
    return len(array) if isinstance(array, list | tuple | Groups) else None
