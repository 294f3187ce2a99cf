"""A table's decisions, with their groups and any true labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from fairens.errors import InputError
from fairens.fairness.groups import Groups, Mask
from fairens.tables import (
    Outcome,
    Table,
    check_groups,
    complete_rows,
    read_groups,
    read_outcome,
    read_table,
)
from fairens.tables.roles import ValueNotFoundError, favourable_outcome


@dataclass(frozen=True)
class AuditSource:
    """A file and the options that say how to read it, named as on the command line."""

    path: Path
    prediction: str
    positive: str
    group: Sequence[str]
    label: str | None = None
    label_positive: str | None = None
    prediction_positive: str | None = None
    within: str | None = None
    favourable: str | None = None
    drop: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    bands: Mapping[str, Sequence[float]] = field(default_factory=dict)
    min_group: int = 30
    sheet: str | None = None
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Decisions:
    table: Table
    predictions: Mask
    labels: Mask | None
    groups: Groups
    parts: Groups | None  # of --within
    words: tuple[str, str]  # for negative and positive
    favourable: bool
    notices: list[str]


def read_decisions(source: AuditSource) -> Decisions:
    table = read_table(source.path, sheet=source.sheet, decimal=source.decimal)
    truth = None
    if source.label:
        truth = _outcome(table, source.label, source.label_positive or source.positive, "label")
    positive = source.prediction_positive or source.positive
    decided = _outcome(table, source.prediction, positive, "prediction", truth)
    groups = read_groups(table, source.group, source.bands, source.types)
    outcomes = [each for each in (decided, truth) if each]
    if shared := next((each.column for each in outcomes if each.column in groups), None):
        raise InputError(f"column {shared!r} cannot be both an outcome and --group")

    needed = {each.column: each.values for each in outcomes} | dict(groups.items())
    complete, left_out = complete_rows(table, needed)
    table, groups = table.rows(complete), groups[complete]
    small_groups = check_groups(groups, source.min_group)
    favourable, wanted = favourable_outcome(source.favourable, *outcomes)

    parts = None
    if source.within:
        [(_, column)] = read_groups(table, [source.within], source.bands, source.types).items()
        named = column.cat.set_categories(dict.fromkeys([*column.cat.categories, "(blank)"]))
        parts = Groups.of(named.fillna("(blank)"))
    return Decisions(
        table,
        _flags(decided.values[complete]),
        _flags(truth.values[complete]) if truth else None,
        Groups.of(groups),
        parts,
        decided.words,
        favourable,
        [*table.notices, *left_out, *small_groups, wanted],
    )


def _outcome(
    table: Table, column: str, positive: str, role: str, like: Outcome | None = None
) -> Outcome:
    try:
        return read_outcome(table, column, positive, like)
    except ValueNotFoundError as error:
        coded_apart = f"; if it is coded unlike the other column, use --{role}-positive VALUE"
        raise InputError(f"{error}{coded_apart if like or role == 'label' else ''}") from None


def _flags(values: pd.Series) -> Mask:
    return values.to_numpy(dtype=bool)
