"""What a loader returns."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd

from fairens.fairness.groups import Groups, Mask, check_in_step

_BY_ROW = ("weights", "ids", "held_out")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with features, a yes-or-no label and a group.

    features: numeric columns are numbers and all others categories; NaN is a blank.
    labels: True where the label is the positive one. Its name is the label column's.
    groups: one column, or several to cross. A row with a blank enters no gap.
    outcomes: the label's own words for negative and positive.
    favourable: whether the positive label is the outcome that people want.
    min_group: groups with fewer rows are left out of gaps and constraints.
    notices: what the loader left out or filled in, as sentences for the report.
    weights: each row's survey weight.
    ids: rows that share a value are one person, or copies, and stay on one side of every split.
    score, cutoff: the feature that is an existing model's score, and the least score for a yes.
    held_out: True for the rows of a fixed test set.
    """

    features: pd.DataFrame
    labels: pd.Series
    groups: pd.DataFrame | pd.Series
    outcomes: tuple[str, str] = ("0", "1")
    favourable: bool = True
    min_group: int = 0
    notices: tuple[str, ...] = ()
    weights: pd.Series | None = None
    ids: pd.Series | None = None
    score: str | None = None
    cutoff: float | None = None
    held_out: pd.Series | None = None

    def __post_init__(self) -> None:
        check_in_step(
            **{name: getattr(self, name) for name in ("features", "labels", "groups", *_BY_ROW)}
        )
        if set(np.unique(self.labels)) != {False, True}:
            raise ValueError("a Dataset's labels must hold both True and False, and nothing else")

    @cached_property
    def positive(self) -> Mask:
        return np.asarray(self.labels, dtype=bool)

    @cached_property
    def all_groups(self) -> Groups:
        return Groups.of(self.groups, allow_blank=True)

    @cached_property
    def counted_groups(self) -> Groups:
        return self.all_groups.for_correction(self.min_group)

    @cached_property
    def checksum(self) -> str:
        """A digest of everything that a trial's result can depend on."""
        kinds = [(str(name), dtype.kind) for name, dtype in self.features.dtypes.items()]
        settings = (kinds, self.all_groups.names, self.counted_groups.names, self.favourable)
        digest = sha256(repr((*settings, self.min_group, self.score, self.cutoff)).encode())
        for name in _BY_ROW:
            if (values := getattr(self, name)) is not None:
                digest.update(name.encode() + pd.util.hash_array(np.asarray(values)).tobytes())
        rows = pd.util.hash_pandas_object(self.features, index=False).to_numpy()
        groups = (each.codes for each in (self.all_groups, *self.all_groups.attributes))
        for column in (rows, self.positive, *groups):
            digest.update(column.tobytes())
        return digest.hexdigest()

    def to_frame(self) -> pd.DataFrame:
        """One table, with the label in its own words."""
        groups = pd.DataFrame(self.groups)
        words = self.labels.map(dict(zip((False, True), self.outcomes, strict=True)))
        features = self.features.drop(columns=groups.columns, errors="ignore")
        return pd.concat([features, groups, words], axis=1)
