"""Dividing the training rows into folds, with each person's rows in one."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, WrapValidator

from fairens.fairness.groups import Indices

FOLDS = 3


def _splitter_or_count(value: Any, check: Any) -> Any:
    return value if hasattr(value, "split") and not isinstance(value, str) else check(value)


Splitter = Annotated[int, Field(ge=2), WrapValidator(_splitter_or_count)]


def assign_folds(
    cv: Any, X: Any, y: Any, strata: Indices, together: Indices, seed: int | None
) -> Indices:
    """Each row's fold. Rows with the same number in `together` go where the first of them goes."""
    first_rows = np.full(together.max() + 1, len(together))
    np.minimum.at(first_rows, together, np.arange(len(together)))
    if isinstance(cv, int | np.integer):
        folds = _deal(strata[first_rows], int(cv), seed)[together]
    else:
        folds = _by_splitter(cv, X, y, together)[first_rows][together]
    if np.ptp(folds) == 0:
        raise ValueError("the rows make only one fold: they are all copies, or share one id")
    return folds


def _deal(strata: Indices, count: int, seed: int | None) -> Indices:
    """Deal out each stratum in turn, in random order."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), np.intp)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return folds


def _by_splitter(splitter: Any, X: Any, y: Any, together: Indices) -> Indices:
    takes_groups = splitter.get_metadata_routing().consumes("split", ["groups"])
    splits = list(splitter.split(X, y, together if takes_groups else None))
    tested = np.concatenate([test for _, test in splits])
    if not np.array_equal(np.sort(tested), np.arange(len(together))):
        raise ValueError("cv must test every row exactly once, as KFold does")
    folds = np.empty(len(together), np.intp)
    folds[tested] = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
    return folds
