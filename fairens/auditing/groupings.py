"""An audit's groups, their references, and the parts that it looks inside."""

from calendar import month_abbr, month_name
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairens.auditing.audit_options import AuditOptions
from fairens.errors import InputError, listing
from fairens.fairness.groups import Groups, Mask
from fairens.spelling import option
from fairens.tables.roles import read_groups, read_inferred_groups
from fairens.tables.table import Table
from fairens.tables.values.cells import category_key

BLANK = "(blank)"
MAX_PERIODS = 36
MONTHS = {
    name.casefold(): at for names in (month_name, month_abbr) for at, name in enumerate(names)
}


class Partition(NamedTuple):
    """`ordered` parts, such as months, follow one another."""

    groups: Groups
    ordered: bool


def read_groupings(table: Table, options: AuditOptions) -> tuple[Groups, ...]:
    """Any inferred groups, each column of groups, and last the crossing of those columns."""
    groupings = []
    if options.group_probability:
        groupings.append(read_inferred_groups(table, options.group_probability))
    if options.group:
        columns = read_groups(table, options.group, options.bands, options.types)
        groups = Groups.of(columns, allow_blank=True)
        groupings += [*groups.attributes, groups]
    return tuple(groupings)


def present(groups: Groups) -> Groups:
    """Without the groups that have no row."""
    if not groups.certain or groups.sizes.all():
        return groups
    # Where every row is blank, one empty group stays, so that its rates come out as undefined.
    return groups.keeping(groups.sizes > 0 if groups.counted.any() else np.arange(groups.count) < 1)


def read_parts(table: Table, options: AuditOptions, used: Mask) -> Partition | None:
    """The crossing of the columns to look inside, as far as the `used` rows have its values."""
    if not options.within:
        return None
    columns = {name: _part_column(table, name, options) for name in map(table.find, options.within)}
    groups = present(Groups.of(pd.DataFrame(columns)).among(used))
    values = [name for name in groups.names if name != BLANK]
    ordered = all(value[0].isdigit() or value.casefold() in MONTHS for value in values)
    return Partition(replace(groups, attributes=()), ordered and len(columns) == 1)


def _part_column(table: Table, name: str, options: AuditOptions) -> pd.Series:
    column = _periods(table, name, options)
    if column is None:
        column = read_groups(table, [name], options.bands, options.types)[name]
    values = list(column.cat.categories)
    # Drift is tested and drawn in this order, so dates and months must not sort as words.
    if all(value.casefold() in MONTHS for value in values):
        values.sort(key=lambda value: MONTHS[value.casefold()])
    elif (cells := table.cells(name)).kind == "date":
        with suppress(InputError):
            days = pd.Series(cells.days().values, column.index)
            values = list(days.groupby(column, observed=True).min().sort_values().index)
    return column.cat.set_categories(dict.fromkeys([*values, BLANK])).fillna(BLANK)


def _periods(table: Table, name: str, options: AuditOptions) -> pd.Series | None:
    """A column of many dates as months, or else years: one day has too few people to judge."""
    cells = table.cells(name)
    stated = table.by_column(options.types).get(cells.name)
    serials = stated == "date" and cells.kind == "number"
    many = cells.kind == "date" and len(cells.categories().categories) > MAX_PERIODS
    if stated == "category" or not (many or serials):
        return None
    days = cells.days(stated if stated != "date" else None, local=True).values
    dates = pd.Series(np.floor(days).astype("datetime64[D]"), table.frame.index, name=cells.name)
    spellings = (dates.dt.strftime(form).astype("category") for form in ("%Y-%m-%d", "%Y-%m"))
    few = (spelling for spelling in spellings if spelling.nunique() <= MAX_PERIODS)
    return next(few, dates.dt.strftime("%Y").astype("category"))


def find_references(groupings: Sequence[Groups], stated: tuple[str, ...]) -> dict[str, str]:
    """Each attribute's stated reference, and the crossing's where they make one of its groups."""
    attributes, chosen = [groups for groups in groupings if not groups.attributes], dict[str, str]()
    for value in stated:
        matches = [
            (groups, name)
            for groups in attributes
            for name in groups.names
            if category_key(value) in map(category_key, (name, f"{groups.attribute}={name}"))
        ]
        if not matches:
            names = listing(name for groups in attributes for name in groups.names)
            raise InputError(f"{option('reference', value)} is no group; choose from {names}")
        for groups, name in matches:
            if name in groups.unknown:
                raise InputError(f"{name!r} stands for no answer, so it cannot be the reference")
            if chosen.setdefault(groups.attribute, name) != name:
                raise InputError(
                    f"{groups.attribute!r} can have one reference, not "
                    f"{chosen[groups.attribute]!r} and {name!r}; name the column too, as in "
                    f"{option('reference', f'{groups.attribute}={name}')}"
                )
    crossing = groupings[-1]
    crossed = " & ".join(chosen.get(groups.attribute, "") for groups in crossing.attributes)
    return chosen | ({crossing.attribute: crossed} if crossed in crossing.names else {})
