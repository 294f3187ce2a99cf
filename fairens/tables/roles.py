"""The columns with a role: labels, decisions, groups, scores, weights and ids."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairens.errors import InputError, Notice, listing
from fairens.fairness.confusion import auc
from fairens.fairness.copies import rarely_repeats
from fairens.fairness.groups import Groups, Mask
from fairens.spelling import option
from fairens.tables.column import plain_number
from fairens.tables.options import ColumnOptions, Texts, as_texts
from fairens.tables.table import Table, name_lines
from fairens.tables.values.cells import category_key
from fairens.tables.values.quantities import Quantities
lazy from fairens.fairness.inferred import SLACK, infer_groups

MAX_NUMBERED_GROUPS = 20
MAX_ADVISED = 12  # as many as a message lists
MAX_REVERSED_AUC = 0.45  # nearer a half, a score is useless rather than reversed


class ValueNotFoundError(InputError):
    """A value given as an option is not in its column."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """A yes-or-no column. `members` are its own values that mean no, and those that mean yes."""

    column: str
    values: pd.Series
    members: tuple[Texts, Texts]

    @property
    def words(self) -> tuple[str, str]:
        """What to call no and yes; "" for one that never occurs."""
        return " or ".join(self.members[0]), " or ".join(self.members[1])

    def knows(self, value: str) -> bool:
        return bool(_among([*self.members[0], *self.members[1], *self.words], [value]))

    def is_positive(self, value: str) -> bool:
        if not self.knows(value):
            raise _not_found(value, self.column, [*self.members[0], *self.members[1]])
        return bool(_among([*self.members[1], self.words[1]], [value]))


def check_one_role(table: Table, options: ColumnOptions, roles: Sequence[str]) -> None:
    """Refuse a column that two of these options name."""
    taken: dict[str, str] = {}
    for role in roles:
        for name in map(table.find, as_texts(getattr(options, role) or ())):
            if taken.setdefault(name, role) != role:
                as_feature = (taken[name], role) == ("group", "use")
                advice = f"; use {option('keep_group', True)}" if as_feature else ""
                both = f"{option(taken[name])} and {option(role)}"
                raise InputError(f"column {name!r} cannot be both {both}{advice}")


def read_outcome(
    table: Table,
    column: str,
    positive: str | Sequence[str],
    like: Outcome | None = None,
    *,
    negative: str | Sequence[str] = (),
    bands: Mapping[str, Sequence[float]] = {},
) -> Outcome:
    """Read labels or predictions: True where positive, NA where blank.

    A model may select nobody. The labels, as `like`, then show that `positive` is no slip.
    """
    column, positive, negative = table.find(column), as_texts(positive), as_texts(negative)
    cells, cuts = table.cells(column), table.by_column(bands).get(column)
    categories = cells.banded(cells.numbers().values, cuts) if cuts else cells.names()
    words = list(categories.categories)
    if not positive:
        raise InputError(
            f"say with {option('positive')} what counts as yes in column {column!r}, "
            f"which holds {listing(words)}"
        )
    if both := _among(positive, negative):
        raise InputError(
            f"{both[0]!r} cannot be both {option('positive')} and {option('negative')}"
        )

    yes = _among(words, positive)
    no = [word for word in words if word not in yes]
    vouched = _among(like.members[1], positive) if like and all(map(like.knows, words)) else []
    unnamed = [word for word in no if word not in _among(no, negative)] if len(no) > 1 else []
    if unnamed and cells.kind == "number" and not cuts and len(words) > MAX_NUMBERED_GROUPS:
        cut = np.nanquantile(cells.numbers().values, 0.5, method="higher")
        raise InputError(
            f"column {column!r} holds {len(words):,} different numbers, not a yes or no; cut it, "
            f"as with {option('bands', {column: [float(cut)]})} "
            f"{option('positive', f'{plain_number(cut)} and over')}"
        )
    for value in positive:
        if not _among([*words, *vouched], [value]):
            raise _not_found(value, column, words)
    if unnamed:
        counts = categories.value_counts()[unnamed]
        rarest = counts.idxmin()
        # Unless another value is named as no, the commonest of these is taken to be.
        spare = [word for word in unnamed if unnamed != no or word != counts.idxmax()]
        as_blanks = option("blank", [f"{column}={word}" for word in spare[:MAX_ADVISED]])
        raise InputError(
            f"column {column!r} must hold two values, but has {len(words):,}: {listing(words)} "
            f"({rarest!r} is on {name_lines(table.frame.index[categories == rarest], most=3)}); "
            f"name each of {listing(unnamed)} with {option('positive')} or {option('negative')}, "
            f"or leave rows out, as with {as_blanks}"
        )
    chosen = np.isin(categories.codes, categories.categories.get_indexer(yes), kind="sort")
    flags = pd.arrays.BooleanArray(chosen, categories.isna())
    values = pd.Series(flags, table.frame.index, name=column)
    return Outcome(column, values, (tuple(no), tuple(yes or vouched)))


def favourable_outcome(stated: str | None, *outcomes: Outcome) -> tuple[bool, str]:
    """Whether people want the positive outcome, and a notice. Any column's words may state it."""
    favourable, advice = True, f"; if it is not, use {option('favourable', 'VALUE')}."
    if stated is not None:
        knowing = (outcome for outcome in outcomes if outcome.knows(stated))
        favourable, advice = next(knowing, outcomes[0]).is_positive(stated), ""
    wanted = outcomes[0].words[favourable] or stated
    return favourable, Notice(
        f"The outcome {wanted!r} is taken as the one that people want.", advice
    )


def check_direction(scores: pd.Series, outcome: Outcome, counts: pd.Series | None = None) -> None:
    """Refuse a score that clearly falls as yes grows likelier: every finding would be reversed."""
    rows = pd.DataFrame({"yes": outcome.values, "score": scores}).dropna()
    people = np.ones(len(rows)) if counts is None else counts.loc[rows.index].fillna(0).to_numpy()
    positive = rows["yes"].to_numpy(bool)
    if not (pairs := people[positive].sum() * people[~positive].sum()):
        return
    area = auc(rows["score"].to_numpy(), positive, people)
    error = np.sqrt((people.sum() + 1) / (12 * pairs))  # of a score that says nothing
    if area < min(MAX_REVERSED_AUC, 0.5 - 3 * error):
        raise InputError(
            f"a high {scores.name!r} goes with {outcome.words[0]!r} in column {outcome.column!r}, "
            f"but is taken to mean {outcome.words[1]!r} (its AUC is {area:.2f}); use "
            f"{option('positive', list(outcome.members[0]))}, and name the outcome that people "
            f"want with {option('favourable')}"
        )


def _among(words: Sequence[str], values: Sequence[str]) -> list[str]:
    keys = {category_key(str(value)) for value in values}
    return [word for word in words if keys and word and category_key(word) in keys]


def _not_found(value: str, column: str, words: Sequence[str]) -> ValueNotFoundError:
    contents = f"holds {listing(words)}" if words else "is empty"
    return ValueNotFoundError(f"{value!r} never occurs in column {column!r}, which {contents}")


def read_groups(
    table: Table,
    columns: Sequence[str],
    bands: Mapping[str, Sequence[float]] = {},
    types: Mapping[str, str] = {},
) -> pd.DataFrame:
    """Read each column as categories. One typed as a category may hold any number of them."""
    bands, types = table.by_column(bands), table.by_column(types)
    groups = {}
    for name in map(table.find, columns):
        cells = table.cells(name)
        if name in bands:
            banded = cells.banded(cells.numbers().values, bands[name])
            groups[name] = banded.remove_unused_categories()
            continue
        if types.get(name) != "category":
            _refuse_too_many_groups(cells)
        groups[name] = cells.names()
    groups = {name: _with_unknowns(table, name, column) for name, column in groups.items()}
    return pd.DataFrame(groups, index=table.frame.index)


def _with_unknowns(table: Table, name: str, groups: pd.Categorical) -> pd.Categorical:
    """Make a group of each value that the file declares missing, named so that it is unknown."""
    cells, declared = table.cells(name), table.unknowns.get(name, ())
    stated = Counter(table.blank_in(name)) - Counter(declared)  # by the user, so they stay blank
    for word in (word for word in declared if not _among([word], list(stated))):
        shown = word if Groups.of([word]).unknown else f"{word} (unknown)"
        if (rows := cells.among([word])[cells.codes]).any() and shown not in groups.categories:
            groups = groups.add_categories(shown)
            groups[rows] = shown
    return groups


def read_inferred_groups(table: Table, columns: Sequence[str]) -> Groups:
    """Groups from a column of probabilities for each."""
    shares = pd.concat(
        [read_scores(table, x) for x in dict.fromkeys(map(table.find, columns))], axis=1
    )
    for _, column in shares.items():
        refuse(column, (column < 0) | (column > 1), "is not a probability, such as 0.35 or 35%")
    if (over := shares.sum(axis=1) > 1 + SLACK).any():
        raise InputError(
            f"the probabilities in {listing(shares.columns)} add up to more than 1 on "
            f"{name_lines(table.frame.index[over])}; name the columns of one attribute"
        )
    return infer_groups(shares.to_numpy(), list(shares.columns))


def _refuse_too_many_groups(cells: Quantities) -> None:
    categories = cells.categories()
    count, identifier = len(categories.categories), rarely_repeats(categories)
    if cells.kind == "number" and (identifier or count > MAX_NUMBERED_GROUPS):
        numbers = cells.numbers().values
        above_lowest = numbers[numbers > np.nanmin(numbers)]
        quartiles = np.nanquantile(numbers, [0.25, 0.5, 0.75], method="higher")
        cuts = np.unique(quartiles.clip(min=min(above_lowest, default=0)))
        raise InputError(
            f"column {cells.name!r} holds {count:,} different numbers, too many to compare as "
            f"groups; cut it with {option('bands', {cells.name: cuts.tolist()})} "
            f"(or, if they are codes, use {option('types', {cells.name: 'category'})})"
        )
    if identifier:
        raise InputError(
            f"column {cells.name!r} has {count:,} different values in {len(categories):,} rows, "
            "like an identifier; choose a column that sorts the rows into a few groups"
        )


def complete_rows(table: Table, columns: Mapping[str, pd.Series]) -> tuple[Mask, list[str]]:
    """The rows with no blank in any of the columns, and notices about the others."""
    complete = np.ones(len(table), dtype=bool)
    notices = []
    for name, values in columns.items():
        lost = complete & np.asarray(values.isna())
        complete &= ~lost
        if not complete.any():
            raise InputError(f"no row is left once those with a blank in {name!r} are left out")
        if lost.any():
            lines = table.frame.index[lost]
            notices.append(
                f"Left out {len(lines):,} of {len(table):,} rows because {name!r} is blank "
                f"({name_lines(lines)})."
            )
    return complete, notices


def check_groups(groups: Groups) -> None:
    """Refuse a single group."""
    if groups.count < 2:
        one = f"only one group ({listing(groups.names)})"
        raise InputError(
            f"there is {one if groups.counted.any() else 'no group'} in {groups.attribute!r}; "
            f"a gap needs at least two, so choose another {option('group')}"
        )


def read_scores(table: Table, column: str) -> pd.Series:
    """A column of numbers, with NaN for a blank."""
    name = table.find(column)
    return pd.Series(table.cells(name).numbers().values, table.frame.index, name=name)


def read_weights(table: Table, column: str) -> pd.Series:
    """Survey weights: none is negative, and some are above 0."""
    weights = read_scores(table, column)
    refuse(weights, weights < 0, "is negative, so it cannot say how much a row counts")
    if not (weights > 0).any():
        raise InputError(f"column {weights.name!r} has no number above 0, so no row would count")
    return weights


def read_counts(table: Table, column: str) -> pd.Series:
    """How many people each row stands for."""
    counts = read_weights(table, column)
    refuse(counts, counts % 1 > 0, "is not a whole number of people")
    return counts


def read_ids(table: Table, column: str) -> pd.Series:
    """Each row's person, numbered from 0. A row with a blank is a person of its own."""
    name = table.find(column)
    codes = table.cells(name).categories(blank_words=True).codes.astype(np.intp)
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    return pd.Series(pd.factorize(codes)[0], table.frame.index, name=name)


def refuse(numbers: pd.Series, faulty: pd.Series, complaint: str) -> None:
    if faulty.any():
        line = faulty.idxmax()
        raise InputError(f"column {numbers.name!r}, line {line}: {numbers[line]:g} {complaint}")
