"""A table's decisions, with their groups and any true labels."""

from calendar import month_abbr, month_name
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairens.auditing.options import AuditOptions
from fairens.errors import InputError, listing
from fairens.fairness.groups import Floats, Groups, Mask
from fairens.fairness.rates import Sample
from fairens.options import option
from fairens.tables import (
    Outcome,
    Table,
    complete_rows,
    read_counts,
    read_groups,
    read_ids,
    read_outcome,
    read_scores,
    read_table,
    read_weights,
)
from fairens.tables.cells import category_key
from fairens.tables.column import counted
from fairens.tables.roles import ValueNotFoundError, favourable_outcome
from fairens.tables.table import name_lines

BLANK = "(blank)"
MONTHS = {
    name.casefold(): at for names in (month_name, month_abbr) for at, name in enumerate(names)
}
# What a user may call a score's two sides, to say which of them people want.
SCORE_SIDES = (("low", "no", "0"), ("high", "yes", "1"))


@dataclass(frozen=True, eq=False)
class Model:
    """One column of decisions, or of scores with the cut-off that makes decisions of them.

    `words` are the values for negative and positive, and `outcomes` the same for a sentence.
    """

    name: str
    sample: Sample
    words: tuple[str, str]
    outcomes: tuple[str, str]
    scores: Floats | None = None
    cutoff: float = np.nan


@dataclass(frozen=True, eq=False)
class Decisions:
    """The rows that can be audited. `everyone` and `left_out` cover the others too."""

    table: Table
    models: list[Model]
    groups: Groups
    parts: Groups | None
    label_words: tuple[str, str]
    favourable: bool
    min_group: int
    references: dict[str, str]
    everyone: Groups
    left_out: Sample
    notices: list[str]


def read_decisions(data: Path | pd.DataFrame, options: AuditOptions) -> Decisions:
    table = read_table(data, options, columns=options.columns)
    truth = _outcome(table, options.label, options, "label") if options.label else None
    columns = dict.fromkeys(map(table.find, options.prediction))
    decided = [_outcome(table, column, options, "prediction", truth) for column in columns]
    outcomes = [*decided, *filter(None, [truth])]
    attributes = read_groups(table, options.group, options.bands, options.types)
    scores, weights, counts, ids = (
        read(table, column) if column else None
        for read, column in [
            (read_scores, options.score),
            (read_weights, options.weight),
            (read_counts, options.count),
            (read_ids, options.id),
        ]
    )
    needed = {each.column: each.values for each in outcomes}
    if shared := next((name for name in needed if name in attributes), None):
        raise InputError(f"column {shared!r} cannot be both an outcome and {option('group')}")
    needed |= {each.name: each for each in (scores, weights, counts) if each is not None}

    complete, notices = complete_rows(table, needed)
    everyone = Groups.of(attributes, allow_blank=True)
    left_out = Sample(~complete, ids=ids, counts=None if counts is None else counts.fillna(0))
    kept = complete & (counts is None or counts.to_numpy() > 0)
    if weights is not None and (weightless := kept & (weights.to_numpy() == 0)).any():
        kept &= ~weightless
        notices.append(f"Left out {counted(weightless.sum(), 'row')} with a weight of 0.")
    groups = present(everyone[kept])
    notices += _blank_groups(groups, table.frame.index[kept])

    def sample(decisions: Any) -> Sample:
        labels = _mask(truth) if truth else None
        return Sample(decisions, labels, weights, ids, counts)[kept]

    models = [Model(each.column, sample(_mask(each)), each.words, _words(each)) for each in decided]
    if scores is not None:
        models.append(_scored(scores[kept], sample(complete), options.cutoff))
        outcomes.append(Outcome(str(scores.name), scores, SCORE_SIDES))
    favourable, _ = favourable_outcome(options.favourable, *outcomes)
    return Decisions(
        table.rows(kept),
        models,
        groups,
        _parts(table.rows(kept), options),
        _words(truth) if truth else ("negative", "positive"),
        favourable,
        options.min_group_rows(people(models[0].sample).sum()),
        _references(groups, options.reference),
        everyone,
        left_out,
        [*table.notices, *notices],
    )


def people(sample: Sample) -> Floats:
    """How many people each row stands for."""
    return np.ones(len(sample.decisions)) if sample.counts is None else np.asarray(sample.counts)


def mass(sample: Sample) -> Floats:
    """How much each row counts in a rate."""
    return people(sample) * (1 if sample.weights is None else sample.weights)


def present(groups: Groups) -> Groups:
    """Without the groups that have no row, in a crossing and in each of its attributes."""
    kept = groups.keeping(groups.sizes > 0)
    attributes = tuple(map(present, groups.attributes))
    return Groups(kept.codes, kept.names, groups.attribute, attributes, groups.unknown)


def _outcome(
    table: Table, column: str, options: AuditOptions, role: str, like: Outcome | None = None
) -> Outcome:
    positive = getattr(options, f"{role}_positive") or options.positive
    try:
        return read_outcome(
            table, column, positive, like, negative=options.negative, bands=options.bands
        )
    except ValueNotFoundError as error:
        if not (options.label and options.prediction):
            raise
        raise InputError(
            f"{error}; if it is coded unlike the other column, "
            f"use {option(f'{role}_positive', 'VALUE')}"
        ) from None


def _mask(outcome: Outcome) -> Mask:
    return outcome.values.to_numpy(bool, na_value=False)


def _words(outcome: Outcome) -> tuple[str, str]:
    no, yes = (" or ".join(map(repr, members)) for members in outcome.members)
    return no or f"anything but {yes}", yes


def _scored(scores: pd.Series, sample: Sample, cutoff: float | None) -> Model:
    """Without a cut-off, a yes is a score above the whole sample's median."""
    values = scores.to_numpy()
    if cutoff is None:
        below, above = (
            sign * np.quantile(sign * values, 0.5, weights=mass(sample), method="inverted_cdf")
            for sign in (1, -1)
        )
        cutoff, decisions = (below + above) / 2, values > below
        sides = "at or below the median", "above the median"
    else:
        decisions, sides = values >= cutoff, (f"under {cutoff:.10g}", f"of {cutoff:.10g} or more")
    decided = Sample(decisions, sample.labels, sample.weights, sample.ids, sample.counts)
    outcomes = f"a score {sides[0]}", f"a score {sides[1]}"
    return Model(str(scores.name), decided, ("low", "high"), outcomes, values, cutoff)


def _blank_groups(groups: Groups, lines: pd.Index) -> list[str]:
    """Refuse a single group, and say which rows are in none."""
    if groups.count < 2:
        found = f"only one group ({listing(groups.names)})" if groups.count else "no group"
        raise InputError(
            f"there is {found} in {groups.attribute!r}; "
            f"a gap needs at least two, so choose another {option('group')}"
        )
    return [
        f"Left {len(blank):,} of {len(lines):,} rows out of the groups by {each.attribute!r}, "
        f"because it is blank ({name_lines(blank)})."
        for each in groups.compared(separately=True)
        if len(blank := lines[~each.counted])
    ]


def _parts(table: Table, options: AuditOptions) -> Groups | None:
    if not options.within:
        return None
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


def _references(groups: Groups, stated: tuple[str, ...]) -> dict[str, str]:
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
