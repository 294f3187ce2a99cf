"""Group membership as integer codes, and the per-group rates that everything else builds on.

`--help` and a saved model import this module, so its libraries load lazily.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, ClassVar

lazy import numpy as np
lazy import pandas as pd
lazy from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.intp]

UNCOUNTED = -1
LOW, HIGH = 0, 1
FEW_GROUPS = 8  # up to here, counting each group in turn is quicker than one bincount


# Ways of not answering. A bare "NA" or "None" may be a real answer: North America, no religion.
_UNKNOWN = re.compile(
    r"""\?+|\#?n/a|missing|withheld|no[ ](answer|response|reply|data|information)|non\W?response
    |opt(ed)?\W?out|refus(ed?|al)([ ]to\W.*)?
    |(.*\W)?(unknown|undisclosed|unspecified|unreported|undeclared|unstated
        |unidentified|unanswered)(\W.*)?
    |(.*\W)?declined?([ ]to\W.*)?
    |(.*\W)?(prefers?|rather|choose|chose|wish)[ ]not(\W.*)?
    |(.*\W)?(not|don['’]t)[ ](wish|want)\W.*
    |(.*\W)?(not|(do|did)n['’]t)[ ](know|known|available|applicable|provided|specified|stated
        |disclosed?|reported|given|recorded|answer|answered|declared|collected|respond|responded
        |reply|self\W?identify|(self\W?)?identified)(\W.*)?""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group, as a place in `names`.

    Attributes
    ----------
    codes : ndarray of int
        Rows coded `UNCOUNTED` enter no gap and no constraint.
    names : tuple of str
    attribute : str
        The column that the groups come from, or the columns that were crossed.
    attributes : tuple of Groups
        For a crossing, each of its columns by itself.
    unknown : frozenset of str
        The names that stand for no answer, such as "Prefer not to say".
    """

    codes: Indices
    names: tuple[str, ...]
    attribute: str = "group"
    attributes: tuple[Groups, ...] = ()
    unknown: frozenset[str] = frozenset()
    certain: ClassVar[bool] = True  # each row is in one group

    @classmethod
    def of(cls, values: Any, *, allow_blank: bool = False) -> Groups:
        """Encode one column of group values, or cross several. A blank row is uncounted."""
        if isinstance(values, Groups):
            return values
        if not isinstance(values, pd.DataFrame | pd.Series):
            values = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
        columns = [cls._of_column(column) for _, column in pd.DataFrame(values).items()]
        if not allow_blank and not all(column.counted.all() for column in columns):
            raise ValueError("sensitive_features has blank values; leave those rows out")
        if len(columns) == 1:
            return columns[0]
        names = [column.attribute for column in columns]
        if len(set(names)) < len(names):
            columns = [replace(c, attribute=f"{c.attribute} {n}") for n, c in enumerate(columns, 1)]
        return replace(reduce(cls._cross, columns), attributes=tuple(columns))

    @classmethod
    def _of_column(cls, column: pd.Series) -> Groups:
        codes, values = pd.factorize(column, sort=True)
        names = tuple(map(str, values))
        words = {name: " ".join(name.replace("_", " ").split()) for name in names}
        unknown = frozenset(name for name in names if _UNKNOWN.fullmatch(words[name]))
        attribute = column.name if isinstance(column.name, str) else cls.attribute
        return cls(codes, names, attribute, unknown=unknown)

    def _cross(self, other: Groups) -> Groups:
        both, codes = self.counted & other.counted, np.full(len(self), UNCOUNTED)
        codes[both], cells = pd.factorize((self.codes * other.count + other.codes)[both], sort=True)
        parts = [(self.names[at // other.count], other.names[at % other.count]) for at in cells]
        unknown = (f"{a} & {b}" for a, b in parts if a in self.unknown or b in other.unknown)
        names, attribute = map(" & ".join, parts), f"{self.attribute} & {other.attribute}"
        return Groups(codes, tuple(names), attribute, unknown=frozenset(unknown))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Groups:
        attributes = tuple(attribute[rows] for attribute in self.attributes)
        return replace(self, codes=self.codes[rows], attributes=attributes)

    def compared(self, separately: bool) -> tuple[Groups, ...]:
        """The groupings that a bound applies to: each attribute by itself, or their crossing."""
        return self.attributes if separately and self.attributes else (self,)

    @property
    def count(self) -> int:
        return len(self.names)

    @cached_property
    def counted(self) -> Mask:
        return self.codes != UNCOUNTED

    @property
    def known(self) -> Mask:
        """Which groups stand for an answer."""
        return np.array([name not in self.unknown for name in self.names], dtype=bool)

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes + 1, minlength=self.count + 1)[1:]

    @property
    def shares(self) -> Floats:
        return self.sizes / len(self)

    def totals(self, values: NDArray[Any]) -> Floats:
        if np.asarray(values).dtype == bool and self.count <= FEW_GROUPS:
            members = (self.codes == code for code in range(self.count))
            return np.array([np.count_nonzero(rows & values) for rows in members], float)
        return np.bincount(self.codes + 1, values, self.count + 1)[1:].astype(float)

    def for_rows(self, values: Floats) -> Floats:
        """Each row's value, from one for each group; 0 for a row in none."""
        return np.append(values, 0)[self.codes]

    def gram(self, weights: Floats) -> Floats:
        """[group, group]: the weight that both hold. Solving it for `totals` gives the means."""
        return np.diag(self.totals(weights))

    def rows(self) -> list[Indices]:
        """Each group's rows."""
        order = np.argsort(self.codes, kind="stable")[len(self) - self.sizes.sum() :]
        return np.split(order, self.sizes.cumsum()[:-1])

    def rates(self, values: NDArray[Any]) -> Floats:
        """Each group's mean of `values`; NaN for a group with no rows."""
        with np.errstate(invalid="ignore"):
            return self.totals(values) / self.sizes

    def keeping(self, kept: Mask) -> Groups:
        """The same rows with only the `kept` groups counted."""
        return self._renumbered(np.flatnonzero(kept))

    def reliable(self, min_group: float, sizes: Floats | None = None) -> Mask:
        """Which groups are known and large enough. The rule eases until two are left to compare."""
        rows: Any = self.sizes if sizes is None else sizes
        known = (rows > 0) & self.known
        choices = (known & (rows >= min_group), known)
        return next((choice for choice in choices if choice.sum() >= 2), rows > 0)

    def for_correction(self, min_group: float = 0) -> Groups:
        """Leave out small and unknown groups, in the crossing and in each attribute."""
        attributes = tuple(attribute.for_correction(min_group) for attribute in self.attributes)
        return replace(self.keeping(self.reliable(min_group)), attributes=attributes)

    def among(self, rows: Mask) -> Groups:
        """The same groups with only these rows counted."""
        attributes = tuple(attribute.among(rows) for attribute in self.attributes)
        return replace(self, codes=np.where(rows, self.codes, UNCOUNTED), attributes=attributes)

    def by_first_row(self) -> Groups:
        """Renumber the groups present by their first rows, so that their names decide nothing."""
        attributes = tuple(attribute.by_first_row() for attribute in self.attributes)
        return replace(self._renumbered(pd.unique(self.codes[self.counted])), attributes=attributes)

    def _renumbered(self, order: Indices) -> Groups:
        new_codes = np.full(self.count + 1, UNCOUNTED)
        new_codes[order] = np.arange(len(order))
        names = tuple(self.names[code] for code in order)
        return replace(self, codes=new_codes[self.codes], names=names)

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
            indexed = all(isinstance(value, pd.Series | pd.DataFrame) for value in (array, other))
            if indexed and not array.index.equals(other.index):
                raise ValueError(f"{both} have different indexes; align them or pass arrays")


def _rows(array: Any) -> int | None:
    if getattr(array, "shape", ()):
        return array.shape[0]
    return len(array) if isinstance(array, list | tuple | Groups) else None
