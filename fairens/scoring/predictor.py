"""What every kind of scoring shares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Parts(NamedTuple):
    """A margin, split into what every row starts from and what each feature adds."""

    baseline: float
    features: Floats  # [row, feature]


class Predictor:
    """A fitted model that reads a matrix of encoded features. Of two classes, the second is yes.

    A kind is a frozen dataclass of numbers, arrays and other predictors. It writes `check`, and
    one of `probabilities` and `margin`.
    """

    # What a cost, a cut-off or a number of places would take from every margin with no fairness.
    plain_offset: float = 0.0

    def check(self, width: int) -> None:
        """Raise ValueError unless the data are consistent, and fit rows of `width` features."""
        raise NotImplementedError

    def probabilities(self, X: Floats) -> Floats:
        """[row, class]."""
        positive = (1 + self.margin(X).clip(-1, 1)) / 2
        return np.column_stack([1 - positive, positive])

    def margin(self, X: Floats) -> Floats:
        """2·P(yes) − 1, or a corrected score on that scale: above zero for yes."""
        return 2 * self.probabilities(X)[:, 1] - 1

    def parts(self, X: Floats, average: Floats) -> Parts:
        """How each feature moves the uncorrected margin. `average` is the mean training row.

        The parts add up to that margin, unless the model `votes`.
        """
        raise NotImplementedError

    @property
    def class_count(self) -> int:
        return 2

    @property
    def children(self) -> tuple[Predictor, ...]:
        """The predictors that this one is made of."""
        return ()

    @property
    def uncorrected(self) -> Predictor | None:
        """The model that this one corrects for fairness, if it corrects one."""
        return None

    @property
    def votes(self) -> bool:
        """Whether it counts yeses and noes, whose steps no sum over features can follow."""
        return any(child.votes for child in self.children)

    @property
    def holds_rows(self) -> bool:
        """Whether it contains training rows."""
        return any(child.holds_rows for child in self.children)


@dataclass(frozen=True, eq=False)
class Constant(Predictor):
    """The same probabilities for every row."""

    shares: Floats  # [class]

    def check(self, width: int) -> None:
        check_numbers(self.shares, None)

    def probabilities(self, X: Floats) -> Floats:
        return np.tile(self.shares, (len(X), 1))

    def parts(self, X: Floats, average: Floats) -> Parts:
        return Parts(2 * self.shares[1] - 1, np.zeros(X.shape))

    @property
    def class_count(self) -> int:
        return len(self.shares)


def require(condition: Any, claim: str) -> None:
    if not condition:
        raise ValueError(f"it is not true that {claim}")


def check_array(array: Any, dtype: type, *shape: int | None) -> None:
    """A length of None is any but zero."""
    require(isinstance(array, np.ndarray) and array.dtype == dtype, f"an array holds {dtype}")
    lengths = zip(array.shape, shape, strict=True)
    fitting = (length > 0 if wanted is None else length == wanted for length, wanted in lengths)
    require(array.ndim == len(shape) and all(fitting), f"an array has the shape {shape}")


def check_numbers(array: Any, *shape: int | None) -> None:
    check_array(array, np.float64, *shape)
    require(np.isfinite(array).all(), "every number is finite")


def check_indexes(array: Any, stop: int, *shape: int | None) -> None:
    check_array(array, np.intp, *shape)
    require(((array >= 0) & (array < stop)).all(), f"every index is below {stop}")
