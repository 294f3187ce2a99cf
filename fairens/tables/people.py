"""Which rows of a table are one person's: those that share a key, or else copies of a row.

An audit reads few columns, so it looks at a few telling ones. It reads the rest only to confirm
copies that those suggest.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairens.errors import InputError, Notice, counted
from fairens.fairness.copies import NEGLIGIBLE_SHARE, find_units
from fairens.fairness.groups import Groups, Indices
from fairens.spelling import option
from fairens.tables.formats.reading import read_table
from fairens.tables.names import KEY, NUMBERED, PERSONAL, is_place, name_words
from fairens.tables.options import FileOptions
from fairens.tables.roles import read_ids
from fairens.tables.table import SAMPLE_ROWS, Table, name_lines
from fairens.tables.values.cells import factorized

MIN_PEOPLE = 25
MAX_MEAN_ROWS = 10  # of one person, unless the groups confirm the key
VARIED_COLUMNS = 3


def person_key(table: Table, candidates: Collection[str], groups: Groups) -> str | None:
    """The column whose many values each stand on a few rows, as one person's do.

    Its name may show that. So may the groups, since all of a person's rows lie in one.
    """
    keys = []
    for name in (name for name in candidates if not is_place(name)):
        words, cells = name_words(name), table.cells(name)
        numbered, personal = NUMBERED.fullmatch(words), PERSONAL.fullmatch(words)
        named = KEY.fullmatch(words) or (personal and (numbered or cells.kind == "category"))
        if not (named or numbered or personal or cells.kind == "category"):
            continue
        codes = cells.categories(blank_words=True).codes.astype(np.intp)
        known = (codes >= 0) & groups.counted
        people, rows = np.count_nonzero(np.bincount(codes[known])), known.sum()
        if people < MIN_PEOPLE or people == rows:
            continue
        confirmed = _keep_to_groups(codes, groups)
        if (named and confirmed) or ((named or confirmed) and rows <= MAX_MEAN_ROWS * people):
            keys.append((confirmed, bool(named), people, name))
    return max(keys)[-1] if keys else None


def copied_rows(features: pd.DataFrame, outcomes: Indices) -> tuple[pd.Series | None, str]:
    """Each row's set of copies, or None if too few have any, and words for the repeats.

    `outcomes` numbers each row's group and outcome, in which a copy agrees too.
    """
    if (sets := find_units(features, outcomes).people) is None:
        return None, ""
    lines = features.index[pd.Index(sets).duplicated()]
    repeats = f"{counted(len(lines), 'row')} repeated an earlier one ({name_lines(lines)})"
    return pd.Series(sets, features.index), repeats


def read_audited_table(
    data: Path | pd.DataFrame, options: FileOptions, columns: Collection[str] | None
) -> Table:
    """Read at least `columns`, or all for None, and those that `find_people` looks at."""
    return read_table(data, options, columns=columns, further=lambda head: _others(head, columns))


def find_people(
    table: Table, candidates: Collection[str], groups: Groups, outcomes: Indices
) -> tuple[pd.Series | None, list[str]]:
    """Each row's person, numbered from 0, or None if each row is one; and notices for an audit.

    `candidates` are the table's columns that play no other part. `outcomes` numbers each row's
    decisions and label.
    """
    usable = _usable(table, candidates)
    keys, varied = _telling(table.frame.iloc[:SAMPLE_ROWS][usable])
    if key := person_key(
        table, [name for name in keys if _may_be_key(table, name, groups)], groups
    ):
        ids = read_ids(table, key)
        fact = (
            f"Column {key!r} is taken to say whose row it is, so rows that share a value count "
            f"once in intervals and tests: {len(ids):,} rows are {ids.max() + 1:,} people."
        )
        advice = f"If that is wrong, use {option('drop', key)} or {option('id', 'COL')}."
        return ids, [Notice(fact, advice)]

    if (patterns := _patterns(table.frame, varied)) is None:
        return None, []
    with_groups = np.asarray(outcomes, np.intp) * (groups.count + 1) + groups.codes + 1
    outcomes = pd.factorize(with_groups)[0]
    if not _suggest_copies(patterns, outcomes):
        return None, []
    patterns = _patterns(*_features(table, usable))
    # Where one group is nearly everyone, strangers who look alike agree by chance.
    if patterns is None or not _keep_to_groups(patterns, groups):
        return None, []
    sets, repeats = copied_rows(pd.DataFrame(patterns, table.frame.index), outcomes)
    fact = f"Identical rows count once in intervals and tests: {repeats}."
    advice = f"If they are different people, name a column that says so with {option('id', 'COL')}."
    return sets, [] if sets is None else [Notice(fact, advice)]


def _keep_to_groups(codes: Indices, groups: Groups) -> bool:
    """Whether the rows that share a code lie in one group, far more often than chance gives."""
    known = (codes >= 0) & groups.counted
    sizes = np.bincount(codes[known])
    pairs = pd.unique(codes[known] * groups.count + groups.codes[known])
    strays = len(pairs) - np.count_nonzero(sizes)
    mixing = 1 - ((groups.sizes / groups.sizes.sum()) ** 2).sum()
    expected = mixing * (sizes > 1).sum()
    return bool(expected >= 5 and strays <= 0.05 * expected)


def _usable(table: Table, names: Collection[str]) -> list[str]:
    unusable = {*table.faults, *table.extras}
    return [name for name in table.frame.columns.tolist() if name in names and name not in unusable]


def _others(head: pd.DataFrame, named: Collection[str] | None) -> list[str]:
    """The telling columns of a file, from its first rows."""
    free = [bool(name.strip()) and name not in (named or ()) for name in head.columns]
    keys, varied = _telling(head.loc[:, free])
    return [*keys, *varied]


def _telling(head: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns that may be a key, and the most varied of those that describe a person."""
    cells = dict(zip(head.columns.tolist(), head.to_numpy(object).T, strict=True))
    variety = {name: _variety(name, values) for name, values in cells.items()}
    ranked = sorted(filter(variety.get, cells), key=variety.__getitem__, reverse=True)
    worded = (
        name
        for name in ranked
        if variety[name] * MAX_MEAN_ROWS >= len(head) and _worded(cells[name])
    )
    keys = [*filter(_named_like_key, cells), *islice(worded, 1)]
    return list(dict.fromkeys(keys)), ranked[:VARIED_COLUMNS]


def _variety(name: str, values: Any) -> int:
    """How many values differ; 0 for a column in which even a copy would differ."""
    try:
        distinct = len(pd.unique(values))
    except TypeError, ValueError:  # cells that hold lists or records
        return 0
    counter = str(values[0]) in ("0", "1") and all(
        str(value) == str(number) for number, value in enumerate(values, int(str(values[0])))
    )
    words = name_words(name)
    return 0 if counter or KEY.fullmatch(words) or NUMBERED.fullmatch(words) else distinct


def _worded(values: Any) -> bool:
    """Whether a column opens with words, as one of names or e-mail addresses does."""
    texts = (value for value in values[:10] if isinstance(value, str))
    return sum(bool(re.search(r"[^\W\d]", text)) for text in texts) > 5


def _named_like_key(name: str) -> bool:
    words = name_words(name)
    return any(pattern.fullmatch(words) for pattern in (KEY, NUMBERED, PERSONAL))


def _may_be_key(table: Table, name: str, groups: Groups) -> bool:
    """What the cells show as they are written, which spares reading them."""
    codes, values = factorized(table.frame[name])
    repeats = MIN_PEOPLE <= len(values) < len(table)
    if not (repeats and (_named_like_key(name) or _keep_to_groups(codes, groups))):
        return False
    try:
        return len(table.cells(name).written) > 0
    except UnicodeError:  # a frame may hold text that was decoded wrongly
        return False


def _patterns(frame: pd.DataFrame, names: Sequence[str]) -> Indices | None:
    """Number the rows by their cells in these columns; None once hardly any rows are alike."""
    rows, codes = np.arange(len(frame)), np.zeros(len(frame), np.intp)
    for name in names:
        own, values = factorized(frame[name] if len(rows) == len(frame) else frame[name].iloc[rows])
        codes = codes * len(values) + own
        ordered = np.sort(codes)  # much faster than hashing
        if 2 * (ordered[1:] == ordered[:-1]).sum() <= NEGLIGIBLE_SHARE * len(frame):
            return None
        if ordered[-1] > 2**31:  # the next product could overflow, so renumber the rows still alike
            codes = pd.factorize(codes)[0]
            shared = np.bincount(codes)[codes] > 1
            rows, codes = rows[shared], codes[shared]
    patterns = -1 - np.arange(len(frame))
    patterns[rows] = codes
    return pd.factorize(patterns)[0] if names else None


def _suggest_copies(patterns: Indices, outcomes: Indices) -> bool:
    """Whether rows that are alike in a few columns are copies, or come in equal multiples.

    The second shows a repeated table whose columns are too coarse to tell its rows apart.
    """
    sizes = np.bincount(pd.factorize(patterns * (outcomes.max() + 1) + outcomes)[0])
    return np.gcd.reduce(sizes) > 1 or find_units(patterns, outcomes).people is not None


def _features(table: Table, usable: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """The table with any columns that were not read, and those that describe a person."""
    others = set(table.frame.columns) - set(usable)
    if table.whole is not None:
        with suppress(InputError):  # a fault in a column that the audit does not need
            table = table.whole().rows(table.frame.index)
    head = table.frame.iloc[:SAMPLE_ROWS]
    names = _usable(table, set(head.columns) - others)
    return table.frame, [name for name in names if _variety(name, head[name].to_numpy(object))]
