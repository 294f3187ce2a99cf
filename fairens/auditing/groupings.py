"""An audit's groups, their references, and the parts that it looks inside."""

from calendar import month_abbr, month_name
from contextlib import suppress

import numpy as np
import pandas as pd

from fairens.auditing.audit_options import AuditOptions
from fairens.errors import InputError, listing
from fairens.fairness.groups import Groups
from fairens.spelling import option
from fairens.tables.roles import read_groups
from fairens.tables.table import Table, name_lines
from fairens.tables.values.cells import category_key

BLANK = "(blank)"
MAX_PERIODS = 36
MONTHS = {
    name.casefold(): at for names in (month_name, month_abbr) for at, name in enumerate(names)
}


def present(groups: Groups) -> Groups:
    """Without the groups that have no row, in a crossing and in each of its attributes."""
    # Where every row is blank, one empty group stays, so that its rates come out as undefined.
    kept = groups.keeping(groups.sizes > 0 if groups.counted.any() else np.arange(groups.count) < 1)
    attributes = tuple(map(present, groups.attributes))
    return Groups(kept.codes, kept.names, groups.attribute, attributes, groups.unknown)


def blank_groups(groups: Groups, lines: pd.Index) -> list[str]:
    """Say which rows are in no group."""
    return [
        f"Left {len(blank):,} of {len(lines):,} rows out of the groups by {each.attribute!r}, "
        f"because it is blank ({name_lines(blank)})."
        for each in groups.compared(separately=True)
        if len(blank := lines[~each.counted])
    ]


def read_parts(table: Table, options: AuditOptions) -> Groups | None:
    if not options.within:
        return None
    column = _periods(table, options)
    if column is None:
        [(_, column)] = read_groups(table, [options.within], options.bands, options.types).items()
    values = list(column.cat.categories)
    # Drift is tested and drawn in this order, so dates and months must not sort as words.
    if all(value.casefold() in MONTHS for value in values):
        values.sort(key=lambda value: MONTHS[value.casefold()])
    elif (cells := table.cells(options.within)).kind == "date":
        with suppress(InputError):
            days = pd.Series(cells.days().values, column.index)
            values = list(days.groupby(column, observed=True).min().sort_values().index)
    named = column.cat.set_categories(dict.fromkeys([*values, BLANK]))
    return Groups.of(named.fillna(BLANK))


def _periods(table: Table, options: AuditOptions) -> pd.Series | None:
    """A column of many dates as months, or else years: one day has too few people to judge."""
    cells = table.cells(str(options.within))
    if cells.kind != "date" or len(cells.categories().categories) <= MAX_PERIODS:
        return None
    stated = table.by_column(options.types).get(cells.name)
    if stated == "category":
        return None
    days = cells.days(stated if stated != "date" else None).values
    dates = pd.Series(np.floor(days).astype("datetime64[D]"), table.frame.index, name=cells.name)
    spellings = (dates.dt.strftime(form).astype("category") for form in ("%Y-%m-%d", "%Y-%m"))
    few = (each for each in spellings if each.nunique() <= MAX_PERIODS)
    return next(few, dates.dt.strftime("%Y").astype("category"))


def find_references(groups: Groups, stated: tuple[str, ...]) -> dict[str, str]:
    """Each attribute's stated reference, and the crossing's where they make one of its groups."""
    attributes, chosen = groups.compared(separately=True), dict[str, str]()
    for value in stated:
        matches = [
            (each, name)
            for each in attributes
            for name in each.names
            if category_key(value) in map(category_key, (name, f"{each.attribute}={name}"))
        ]
        if not matches:
            names = listing(name for each in attributes for name in each.names)
            raise InputError(f"{option('reference', value)} is no group; choose from {names}")
        for each, name in matches:
            if name in each.unknown:
                raise InputError(f"{name!r} stands for no answer, so it cannot be the reference")
            if chosen.setdefault(each.attribute, name) != name:
                raise InputError(
                    f"{each.attribute!r} can have one reference, not {chosen[each.attribute]!r} "
                    f"and {name!r}; name the column too, as in "
                    f"{option('reference', f'{each.attribute}={name}')}"
                )
    crossed = " & ".join(chosen.get(each.attribute, "") for each in attributes)
    return chosen | ({groups.attribute: crossed} if crossed in groups.names else {})
