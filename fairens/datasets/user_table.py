"""A user's own table as a Dataset."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairens.datasets.dataset import Dataset
from fairens.errors import InputError
from fairens.tables import (
    Column,
    check_groups,
    complete_rows,
    infer_features,
    options,
    read_features,
    read_groups,
    read_outcome,
    read_table,
)
from fairens.tables.cells import as_option
from fairens.tables.roles import favourable_outcome

MIN_ROWS = 10


class TableSource(options.TableSource):
    """The same, with its first options by position."""

    def __init__(self, path: Path, *first: Any, **stated: Any) -> None:
        super().__init__(
            path, **dict(zip(("label", "positive", "group"), first, strict=False)), **stated
        )


def load_table(source: options.TableSource) -> tuple[Dataset, tuple[Column, ...]]:
    """The rows that have a label and a group, and how each feature was read."""
    table = read_table(source.path, source)
    outcome = read_outcome(
        table, source.label, source.positive, negative=source.negative, bands=source.bands
    )
    groups = read_groups(table, source.group, source.bands, source.types)
    if outcome.column in groups:
        raise InputError(f"column {outcome.column!r} cannot be both --label and --group")

    complete, left_out = complete_rows(table, {outcome.column: outcome.values, **groups})
    table, labels = table.rows(complete), outcome.values[complete].astype(bool)
    groups = groups[complete].apply(lambda column: column.cat.remove_unused_categories())
    if labels.nunique() < 2:
        raise InputError(
            f"column {outcome.column!r} is {outcome.words[int(labels.iloc[0])]!r} in every usable "
            "row; a model needs examples of both outcomes"
        )
    min_group = source.min_group_rows(len(table))
    small_groups = check_groups(groups, min_group)
    if len(table) < MIN_ROWS:
        raise InputError(
            f"{source.path} has {len(table)} usable rows; training and testing a model "
            f"takes at least {MIN_ROWS}"
        )

    hidden_groups = groups[[] if source.keep_group else groups.columns]
    columns, unused = infer_features(
        table,
        exclude=[outcome.column, *source.drop, *hidden_groups],
        types={**table.by_column(source.types), **dict.fromkeys(groups, "category")},
        bands=source.bands,
    )
    if not columns:
        advice = " ".join(unused) or "Add columns besides the label and the group."
        raise InputError(f"{source.path} has no column that a model can learn from. {advice}")
    features, blanks = read_features(table, columns)

    favourable, wanted = favourable_outcome(source.favourable, outcome)
    leaks = _leaks(features, labels, hidden_groups)
    notices = (*table.notices, *left_out, *small_groups, *unused, *blanks, *leaks, wanted)
    return Dataset(features, labels, groups, outcome.words, favourable, min_group, notices), columns


def _leaks(features: pd.DataFrame, labels: pd.Series, groups: pd.DataFrame) -> Iterator[str]:
    for name, feature in features.items():
        drop = f"--drop {as_option(name)}"
        if _gives_away(feature, labels) or _gives_away(feature.isna(), labels):
            yield (
                f"Column {name!r} gives the label {labels.name!r} away, so a model will look "
                f"better than it is. Unless it is known beforehand, use {drop}."
            )
        for group, members in groups.items():
            if _gives_away(feature, members):
                yield (
                    f"Column {name!r} gives the group {group!r} away, so a model can still tell "
                    f"who is in which group. To prevent that, use {drop}."
                )


def _gives_away(feature: pd.Series, secret: pd.Series) -> bool:
    """Whether the feature settles the secret, by few values or by thresholds on a number."""
    known = feature.notna()
    codes, secrets = pd.factorize(secret[known])
    places, values = pd.factorize(feature[known], sort=True)
    by_value = np.zeros(len(values), dtype=np.intp)
    by_value[places] = codes
    if len(secrets) < 2 or known.mean() < 0.5 or (by_value[places] != codes).any():
        return False
    # Values that never repeat settle anything, and prove nothing.
    few_values = len(values) <= max(len(secrets), len(codes) / 10)
    thresholds = int(np.count_nonzero(np.diff(by_value)))
    return few_values or (feature.dtype.kind == "f" and thresholds < len(secrets))
