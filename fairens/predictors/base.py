"""What every kind of scoring shares."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fairens.fairness.groups import Floats


class Parts(NamedTuple):
    """A margin, split into what every row starts from and what each feature adds."""

    baseline: float
    features: Floats  # [row, feature]


class Predictor:
    """A fitted model that reads a matrix of encoded features. Of two classes, the second is yes.

    A kind is a frozen dataclass of numbers, arrays and other predictors. It writes `check`, and
    one of `probabilities` and `margin`.
    """

    # What a cost, a cut-off or a selection rate would take from every margin with no fairness.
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


def sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2  # which, unlike exp, cannot overflow


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis. A single logit is that of the second of two classes."""
    if logits.shape[-1] == 1:
        return sigmoid(np.concatenate([-logits, logits], axis=-1))
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def margin_parts(baseline: float, features: Floats) -> Parts:
    """Turn the parts of a logit into parts of its margin, in the same proportions."""
    moved = features.sum(axis=1)
    start, end = np.tanh(baseline / 2), np.tanh((baseline + moved) / 2)
    slope = (1 - start * end) / 2  # of the chord between them, as they meet
    np.divide(end - start, moved, out=slope, where=abs(moved) > 1e-5)
    return Parts(float(start), features * slope[:, None])
