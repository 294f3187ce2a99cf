"""A user's own table as a Dataset."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from fairens.datasets.dataset import Dataset
from fairens.datasets.inferred_from import explain_barred, places_and_names, revealing_columns
from fairens.errors import InputError, counted, listing, sized
from fairens.fairness.groups import Groups
from fairens.fairness.inferred import InferredGroups
from fairens.spelling import option
from fairens.tables import sensitive
from fairens.tables.column import Column
from fairens.tables.cutoff import read_cutoff
from fairens.tables.features import assumed_of_numbers, infer_features, read_features
from fairens.tables.formats.reading import read_table
from fairens.tables.leaks import find_leaks
from fairens.tables.options import SIGNS, TableSource
from fairens.tables.people import copied_rows, person_key
from fairens.tables.roles import (
    check_direction,
    check_groups,
    check_one_role,
    complete_rows,
    favourable_outcome,
    read_groups,
    read_ids,
    read_inferred_groups,
    read_outcome,
    read_scores,
    read_weights,
)
from fairens.tables.table import Table, name_lines

MIN_ROWS = 10


def load_table(
    source: TableSource,
    table: Table | None = None,
    *,
    test: Table | None = None,
    separately: bool = False,
) -> tuple[Dataset, tuple[Column, ...]]:
    """The rows that have a label, and how each feature was read.

    `table` stands in for the file. The rows of `test` are added, and marked as held out.
    `separately` makes the notices speak of each group column, not of their crossing.
    """
    table = read_table(source.path, source) if table is None else table
    if test is not None:
        table = _appended(table, test)
    _check_roles(table, source)
    assumed = assumed_of_numbers(table, source)
    outcome = read_outcome(
        table, source.label, source.positive, negative=source.negative, bands=source.bands
    )
    groups = read_groups(table, source.group, source.bands, source.types)
    scores = read_scores(table, source.score) if source.score else None
    weights = read_weights(table, source.weight) if source.weight else None
    needed = {str(x.name): x for x in (outcome.values, scores, weights) if x is not None}
    complete, on_roles = complete_rows(table, needed)
    if scores is not None:
        check_direction(scores, outcome)
    cutoff = None
    if source.score and source.cutoff is not None:
        cutoff, on_cutoff = read_cutoff(table.cells(source.score), source.cutoff)
        on_roles += on_cutoff
    table = table if complete.all() else table.rows(complete)
    labels = outcome.values.loc[table.frame.index].astype(bool)
    if labels.nunique() < 2:
        raise InputError(
            f"column {outcome.column!r} is {outcome.words[int(labels.iloc[0])]!r} in every usable "
            "row; a model needs examples of both outcomes"
        )
    min_group, inferred = source.min_group_rows(len(table)), None
    if source.group_probability:
        groups, inferred, on_groups = _from_probabilities(table, source, min_group)
    else:
        groups, on_groups = groups[complete], _blank_groups(groups[complete])
    groups = groups.apply(lambda column: column.cat.remove_unused_categories())
    if inferred is None:
        for compared in Groups.of(groups, allow_blank=True).compared(separately):
            check_groups(compared)
            on_groups += _set_aside(compared, min_group)
    if len(table) < MIN_ROWS:
        raise InputError(
            f"{source.path} has {len(table)} usable rows; training and testing a model "
            f"takes at least {MIN_ROWS}"
        )

    columns, key, on_columns = _choose_features(table, source, groups, inferred)
    features, blanks = read_features(table, columns)
    ids, on_copies = (read_ids(table, key), []) if key else _copies(features, groups, labels)
    held_out = None if test is None else table.frame.index.to_series().isin(test.frame.index)
    judged = np.full(len(table), True) if held_out is None else ~held_out.to_numpy()
    if ids is not None:
        judged &= ~ids.duplicated().to_numpy()
    hidden_groups = groups[[] if source.keep_group or inferred else groups.columns]
    asked = {*map(table.find, source.use), *(x.name for x in columns if x.group or x.required)}
    if leaks := find_leaks(features[judged], labels[judged], hidden_groups[judged], asked):
        columns = tuple(column for column in columns if column.name not in leaks)
        on_columns += leaks.values()
        _check_some(columns, source, on_columns)
        features, blanks = read_features(table, columns)
    favourable, wanted = favourable_outcome(source.favourable, outcome)
    notices = [*table.notices, *assumed, *on_roles, *on_groups, *on_columns, *on_copies, *blanks]
    dataset = Dataset(
        features,
        labels,
        replace(inferred, screened=True) if inferred else groups,
        outcome.words,
        favourable,
        min_group=0 if inferred else min_group,
        notices=(*dict.fromkeys(notices), wanted),
        weights=None if weights is None else weights[complete],
        ids=ids,
        score=table.find(source.score) if source.score else None,
        cutoff=cutoff,
        held_out=held_out,
        monotone=_monotone(table, source, columns),
    )
    return dataset, columns


def read_test_table(path: Path, source: TableSource) -> Table:
    """A file of test rows. Messages call its lines by its name, as in 'line 2 of test.csv'."""
    table = read_table(path, source)
    frame = table.frame.rename(index=lambda line: f"{line} of {path.name}")
    return replace(table, frame=frame, notices=tuple(f"{path.name}: {n}" for n in table.notices))


def _appended(table: Table, test: Table) -> Table:
    try:
        rows = test.frame[[test.find(name) for name in table.frame.columns]]
    except InputError as error:
        raise InputError(f"the test file must have the training file's columns: {error}") from None
    frame = pd.concat([table.frame, rows.set_axis(table.frame.columns, axis="columns")])
    notices, faults = (*table.notices, *test.notices), {**test.faults, **table.faults}
    return replace(table, frame=frame, notices=notices, faults=faults)


def _check_roles(table: Table, source: TableSource) -> None:
    roles = ("label", "group", "group_probability", "score", "weight", "id", "use")
    check_one_role(table, source, roles)
    if source.score and source.use:
        raise InputError(f"{option('score')} makes the score the one feature; drop {option('use')}")
    if both := set(map(table.find, source.use)) & set(map(table.find, source.drop)):
        raise InputError(
            f"column {min(both)!r} cannot be both {option('use')} and {option('drop')}"
        )


def _from_probabilities(
    table: Table, source: TableSource, min_group: int
) -> tuple[pd.DataFrame, InferredGroups | None, list[str]]:
    """A column of each row's likeliest group; the inferred groups, unless that is sure; notices."""
    shares = pd.DataFrame({table.find(x): read_scores(table, x) for x in source.group_probability})
    groups, notices = read_inferred_groups(table, source.group_probability), _blank_groups(shares)
    inferred = groups if isinstance(groups, InferredGroups) else None
    if inferred:
        if len(constant := shares.columns[shares.dropna().nunique() < 2]):
            raise InputError(
                f"the probability in column {constant[0]!r} never varies, so it cannot tell that "
                "group's rate from the others'"
            )
        sizes = dict(zip(groups.names, groups.sizes, strict=True))
        if small := [name for name in sizes if sizes[name] < min_group]:
            notices.append(
                f"No inferred group is set aside, but the probabilities of {listing(small)} add "
                f"up to fewer than {min_group:,} rows, so those figures are unreliable."
            )
        groups = inferred.likeliest()
    column = pd.Categorical.from_codes(groups.codes, pd.Index(groups.names))
    return pd.DataFrame({groups.attribute: column}, table.frame.index), inferred, notices


def _set_aside(groups: Groups, min_group: int) -> list[str]:
    """Say what becomes of the small groups and the unknown ones."""
    kept, notices = groups.reliable(min_group), []
    limit = f"{min_group:,} rows ({option('min_group')})"
    if (groups.sizes[kept] < min_group).any():
        notices.append(
            f"Fewer than two groups have at least {limit}, so every "
            "group counts, however small, and the result is unreliable."
        )
    unknown = ~groups.known
    for left_out, why in [
        (~kept & ~unknown, f"with fewer than {limit}"),
        (~kept & unknown, "that stand for no answer"),
    ]:
        if sizes := {groups.names[code]: groups.sizes[code] for code in np.flatnonzero(left_out)}:
            notices.append(
                f"Groups {why} enter no correction, and stay out of the observed gap: "
                f"{sized(sizes)}."
            )
    return notices


def _blank_groups(groups: pd.DataFrame) -> list[str]:
    return [
        f"Column {name!r} is blank in {counted(len(lines), 'row')} ({name_lines(lines)}). "
        "Such rows train the model, but enter no gap by that column."
        for name, column in groups.items()
        if len(lines := groups.index[column.isna()])
    ]


def _choose_features(
    table: Table, source: TableSource, groups: pd.DataFrame, inferred: InferredGroups | None
) -> tuple[tuple[Column, ...], str | None, list[str]]:
    """The features, the column that says whose row it is, and notices."""
    types = table.by_column(source.types)
    roles = [source.label, source.weight, source.id, source.score]
    grouping = set(map(table.find, source.group or source.group_probability))
    taken = {*map(table.find, filter(None, [*roles, *source.use])), *grouping}
    free = [name for name in table.frame.columns if name not in {*taken, *table.faults}]
    dropped, notices = set(map(table.find, source.drop)), []

    key = source.id
    candidates = [name for name in free if name not in types]
    if not key and (key := person_key(table, candidates, Groups.of(groups, allow_blank=True))):
        notices.append(
            f"Column {key!r} is taken to say whose row it is: it is no feature, and rows that "
            f"share a value stay on one side of every split. If that is wrong, use "
            f"{option('use', key)} or {option('id', 'COL')}."
        )
    excluded = {*map(table.find, filter(None, [source.label, source.weight, key])), *dropped}
    excluded |= set() if source.keep_group else grouping
    score = source.score and table.find(source.score)
    if score:
        excluded = (excluded | set(free)) - {score}
        types[score] = "number"
    protected, on_protected = sensitive.protected(
        table, [name for name in free if name not in excluded]
    )
    excluded |= set(protected)
    infer = partial(
        infer_features,
        table,
        types=types | dict.fromkeys(grouping, "category"),
        bands={
            name: cuts
            for name, cuts in table.by_column(source.bands).items()
            if not score or name in grouping
        },
        use=source.use,
        dates=False,
    )
    barred: dict[str, str] = {}
    if inferred:
        barred = places_and_names([name for name in table.frame.columns if name not in excluded])
        barred |= revealing_columns(table, infer(exclude=[*excluded, *barred])[0], inferred)
    columns, unused = infer(exclude=[*excluded, *barred])
    notices += [*on_protected, *explain_barred(barred, table, source), *unused]
    names = [column.name for column in columns]
    if score and score not in names:
        raise InputError(f"{option('score')} needs a column whose scores vary. {' '.join(unused)}")
    _check_some(columns, source, notices)
    notices += sensitive.protected_in_places([name for name in names if name in free])
    marked = (
        replace(column, group=column.name in grouping, required=column.name == score)
        for column in columns
    )
    return tuple(marked), key, notices


def _monotone(table: Table, source: TableSource, columns: tuple[Column, ...]) -> dict[str, int]:
    signs = {name: SIGNS[sign] for name, sign in table.by_column(source.monotone).items()}
    kinds = {column.name: column.kind for column in columns}
    for name in signs:
        if kinds.get(name, "category") == "category":
            why = "is read as categories" if name in kinds else "is no feature"
            raise InputError(f"{option('monotone')} is for numbers, and column {name!r} {why}")
    return signs


def _check_some(columns: tuple[Column, ...], source: TableSource, notices: list[str]) -> None:
    if not columns:
        advice = " ".join(notices) or "Add columns besides the label and the group."
        raise InputError(f"{source.path} has no column that a model can learn from. {advice}")


def _copies(
    features: pd.DataFrame, groups: pd.DataFrame, labels: pd.Series
) -> tuple[pd.Series | None, list[str]]:
    outcomes = 2 * Groups.of(groups, allow_blank=True).codes + labels.to_numpy()
    sets, repeats = copied_rows(features, outcomes)
    notice = f"Identical rows stay on one side of every split: {repeats}."
    return sets, [] if sets is None else [notice]
