"""What a loader returns, and loading one by its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from fairens.errors import InputError
from fairens.fairness.groups import Groups, Indices, Mask, check_in_step
from fairens.fairness.inferred import InferredGroups
from fairens.plugins import DATASETS

_BY_ROW = ("weights", "ids", "held_out")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with features, a yes-or-no label and a group.

    Parameters
    ----------
    features : pandas.DataFrame
        Numeric columns are numbers, and all others categories. NaN is a blank.
    labels : pandas.Series
        True where the label is the positive one. Its name is the label column's.
    groups : pandas.DataFrame or pandas.Series
        One column, or several to cross. A row with a blank enters no gap.
    outcomes : tuple of str, default=("0", "1")
        The label's own words for negative and positive.
    favourable : bool, default=True
        Whether the positive label is the outcome that people want.
    min_group : int, default=0
        Groups with fewer rows are left out of gaps and constraints.
    notices : tuple of str, default=()
        What the loader left out or assumed, as sentences for the report.
    weights : pandas.Series, optional
        Each row's survey weight.
    ids : pandas.Series, optional
        Rows that share a value are one person, and stay on one side of every split.
    score : str, optional
        The feature that is an existing model's score.
    cutoff : float, optional
        The least score for a yes.
    held_out : pandas.Series, optional
        True for the rows of a fixed test set.
    monotone : mapping, optional
        1 for a feature with which a model's score may only rise, and -1 where it may only fall.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"years": [3, 8], "team": ["a", "b"], "hired": [False, True]})
    >>> Dataset(table[["years"]], table["hired"], table["team"]).all_groups.names
    ('a', 'b')
    """

    features: pd.DataFrame
    labels: pd.Series
    groups: pd.DataFrame | pd.Series | InferredGroups
    outcomes: tuple[str, str] = ("0", "1")
    favourable: bool = True
    min_group: int = 0
    notices: tuple[str, ...] = ()
    weights: pd.Series | None = None
    ids: pd.Series | None = None
    score: str | None = None
    cutoff: float | None = None
    held_out: pd.Series | None = None
    monotone: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_in_step(**self._by_row())
        if set(np.unique(self.labels)) != {False, True}:
            raise ValueError("a Dataset's labels must hold both True and False, and nothing else")

    def _by_row(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("features", "labels", "groups", *_BY_ROW)}
        return {name: part for name, part in parts.items() if part is not None}

    def _rows(self, rows: Indices) -> Dataset:
        parts = self._by_row().items()
        return replace(self, **{name: getattr(x, "iloc", x)[rows] for name, x in parts})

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
        digest.update(repr(sorted(self.monotone.items())).encode())
        for name in _BY_ROW:
            if (values := getattr(self, name)) is not None:
                digest.update(name.encode() + pd.util.hash_array(np.asarray(values)).tobytes())
        rows = pd.util.hash_pandas_object(self.features, index=False).to_numpy()
        groups = (grouping.codes for grouping in (self.all_groups, *self.all_groups.attributes))
        for column in (rows, self.positive, *groups):
            digest.update(column.tobytes())
        if isinstance(self.groups, InferredGroups):
            digest.update(self.groups.probabilities.tobytes())
        return digest.hexdigest()

    def to_frame(self) -> pd.DataFrame:
        """Join the features, the groups and the label.

        Returns
        -------
        pandas.DataFrame
            With the label in its own words.

        Examples
        --------
        >>> from fairens import load_dataset
        >>> load_dataset("census").to_frame()["income"].iloc[0]
        '<=50K'
        """
        if isinstance(self.groups, InferredGroups):
            shares = np.where(self.groups.counted[:, None], self.groups.probabilities, np.nan)
            groups = pd.DataFrame(shares, self.features.index, list(self.groups.names))
        else:
            groups = pd.DataFrame(self.groups)
        words = self.labels.map(dict(zip((False, True), self.outcomes, strict=True)))
        features = self.features.drop(columns=groups.columns, errors="ignore")
        return pd.concat([features, groups, words], axis=1)


def load_dataset(name: str, **options: Any) -> Dataset:
    """Load a bundled dataset, or one that an installed plugin adds.

    Parameters
    ----------
    name : str
        One of the names that `fairens list` shows.
    **options
        The loader's own options, which `fairens list` also shows.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> load_dataset("compas").all_groups.names
    ('Female', 'Male')
    """
    return call_loader(DATASETS.load(name), name, options)


def call_loader(loader: Callable[..., Any], name: str, options: Mapping[str, Any]) -> Dataset:
    try:
        dataset = loader(**options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the dataset {name!r} failed to load: {error!r}") from error
    if not isinstance(dataset, Dataset):
        raise InputError(f"the dataset plugin {name!r} must return a fairens.Dataset")
    return dataset
