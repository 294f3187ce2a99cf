"""How a table is read, declared once for the commands, the config and Python.

A field's annotation ends in its help, after a placeholder for its value. This module imports no
numerical library, because `--help` reads it.
"""

import codecs
import json
import math
import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from numbers import Integral, Number
from pathlib import Path
from typing import Annotated, Any

from fairens.errors import InputError, unknown
from fairens.spelling import option

SIGNS = {"+": 1, "-": -1}
DATE_ORDERS = ("day-first", "month-first")
TYPES = ("number", "category", "date", *DATE_ORDERS)

Texts = tuple[str, ...]
TableFile = Annotated[Path, "DATA", "A table: CSV, Excel, Parquet, Stata, SPSS, SAS or ARFF."]
Positive = Annotated[Texts, "VALUE", "A value that counts as yes. Repeats."]


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How a file becomes cells. An option that repeats also takes a single value."""

    sheet: Annotated[str | None, "NAME", "The sheet, or the file in a .zip, to read."] = None
    decimal: Annotated[str | None, "MARK", "The decimal mark, '.' or ','."] = None
    encoding: Annotated[str | None, "NAME", "The text's encoding, such as cp1250."] = None
    no_header: Annotated[bool, "The first line is data; columns are named 1, 2, ..."] = False
    header_row: Annotated[int | None, "N", "The header's line; all above it is skipped."] = None
    blank: Annotated[
        Texts, "[COL=]WORD", "A word that means blank, in COL or in all. Repeats."
    ] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "blank", as_pairs(self.blank))
        for option_field in fields(self):
            if getattr(option_field.type, "__origin__", None) == Texts:
                object.__setattr__(
                    self, option_field.name, as_texts(getattr(self, option_field.name))
                )
        if self.header_row is not None:
            if not (isinstance(self.header_row, Integral) and self.header_row >= 1):
                raise InputError(
                    f"{option('header_row')} takes a line's number, from 1, not {self.header_row!r}"
                )
            if self.no_header:
                raise InputError(f"use {option('header_row')} or {option('no_header')}, not both")
            object.__setattr__(self, "header_row", int(self.header_row))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')} takes '.' or ',', not {self.decimal!r}")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"{option('encoding')} takes a name such as cp1250 or shift_jis, "
                f"not {self.encoding!r}"
            ) from None

    def options(self) -> dict[str, Any]:
        """The keyword options that differ from their defaults, as plain lists and mappings."""
        stated = {}
        for option_field in fields(self):
            value = getattr(self, option_field.name)
            default = (
                option_field.default
                if option_field.default_factory is MISSING
                else option_field.default_factory()
            )
            if option_field.kw_only and value != default:
                stated[option_field.name] = (
                    value[0] if isinstance(value, tuple) and len(value) == 1 else value
                )
        return json.loads(json.dumps(stated))


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(FileOptions):
    """What the columns mean, as far as an audit and a model agree."""

    group: Annotated[Texts, "COL", "The group's column. Repeat it to cross."] = ()
    group_probability: Annotated[Texts, "COL", "The probability of one group. Repeats."] = ()
    positive: Positive = ()
    negative: Annotated[Texts, "VALUE", "A value that counts as no. Repeats."] = ()
    favourable: Annotated[str | None, "VALUE", "The outcome that people want; else yes."] = None
    drop: Annotated[Texts, "COL", "Leave a column out. Repeats."] = ()
    types: Annotated[
        Mapping[str, str], "COL=TYPE", "number, category, date, day-first or month-first. Repeats."
    ] = field(default_factory=dict)
    bands: Annotated[
        Mapping[str, tuple[float, ...]], "COL=25,45,65", "Cut numbers into bands. Repeats."
    ] = field(default_factory=dict)
    min_group: Annotated[int | str, "N", "Smaller groups enter no gap: rows, or 2%."] = 30
    weight: Annotated[str | None, "COL", "Survey weights."] = None
    id: Annotated[str | None, "COL", "Rows that share this column's value are one person."] = None
    score: Annotated[str | None, "COL", "An existing model's score."] = None
    cutoff: Annotated[float | str | None, "X", "A score of X or more is a yes: 0.5, 12%."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "min_group", _rows_or_share(self.min_group))
        bands = {name: tuple(map(float, as_texts(cuts))) for name, cuts in self.bands.items()}
        object.__setattr__(self, "bands", bands)
        for kind in self.types.values():
            if kind not in TYPES:
                raise InputError(unknown("type", kind, TYPES))
        if isinstance(self.cutoff, Number):
            object.__setattr__(self, "cutoff", float(self.cutoff))
        if self.cutoff is not None and not self.score:
            raise InputError(f"{option('cutoff')} takes a number, and needs {option('score')}")

    @property
    def numeric_columns(self) -> list[str]:
        """The columns that an option has read as numbers."""
        return [*filter(None, [self.score, self.weight]), *self.group_probability, *self.bands]

    def min_group_rows(self, total: float) -> int:
        """`min_group` as a number of rows, in a table of `total` rows."""
        if isinstance(self.min_group, int):
            return self.min_group
        return math.ceil(round(float(self.min_group[:-1]) * total / 100, 9))


@dataclass(frozen=True, kw_only=True)
class TableSource(ColumnOptions):
    """A file to train on, and how to read it."""

    path: TableFile = field(kw_only=False)
    label: Annotated[str, "COL", "The column to predict."]
    positive: Positive = field()  # required here
    keep_group: Annotated[bool, "Make the group a feature too."] = False
    use: Annotated[Texts, "COL", "Make a feature of a column that is left out. Repeats."] = ()
    monotone: Annotated[
        Mapping[str, str], "COL=+|-", "The score may only rise, or only fall, with it. Repeats."
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, sign in self.monotone.items():
            if sign not in SIGNS:
                rises, falls = (option("monotone", {name: sign}) for sign in SIGNS)
                raise InputError(f"write {rises} or {falls}, not {sign!r}")
        either = f"{option('group')} or {option('group_probability')}"
        if not (self.group or self.group_probability):
            raise InputError(f"say whom to compare, with {either}")
        if self.group and self.group_probability:
            raise InputError(f"a model is trained with {either}, not both")
        if self.keep_group and self.group_probability:
            raise InputError(
                f"{option('keep_group')} needs a {option('group')}: a model that read the "
                "probabilities could close the estimated gap, and leave the true one"
            )


def as_texts(values: Any) -> Texts:
    """One value or several, as the texts that a user would type."""
    several = hasattr(values, "__iter__") and not isinstance(values, str)
    return tuple(map(str, values if several else [values]))


def as_pairs(stated: Any) -> Any:
    """A mapping to one value or several as NAME=VALUE texts, and anything else as it is."""
    if not isinstance(stated, Mapping):
        return stated
    return [f"{name}={value}" for name, values in stated.items() for value in as_texts(values)]


def _rows_or_share(stated: int | str) -> int | str:
    text = str(stated).replace(" ", "")
    if text.isdecimal():
        return int(text)
    if re.fullmatch(r"\d{0,2}\.\d+%|\d\d?%", text):
        return text
    raise InputError(
        f"{option('min_group')} takes a number of rows, or a share such as 2%, not {stated!r}"
    )
