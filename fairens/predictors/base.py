"""What every kind of scoring shares."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fairens.fairness.groups import Floats

NO_AND_YES = np.array([-1.0, 1.0])  # the classes' values, whose expectation is the margin


class Parts(NamedTuple):
    """A number, split into what every row starts from and what each feature adds."""

    baseline: float
    features: Floats  # [row, feature]


class Predictor:
    """A fitted model that reads a matrix of encoded features. Of two classes, the second is yes.

    A kind is a frozen dataclass of numbers, arrays and other predictors. It writes `check`, one
    of `probabilities` and `margin`, and one of `parts` and `value_parts`.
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
        """How each feature moves the margin. `average` is the mean training row.

        The parts add up to the margin, unless the model `votes`.
        """
        return self.value_parts(X, average, NO_AND_YES)

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        """The same for Σ values · probabilities, with a value for each class."""
        baseline, features = self.parts(X, average)
        reach = (values[1] - values[0]) / 2
        return Parts(values.mean() + reach * baseline, reach * features)

    def plain_margin(self, eta: Floats) -> Floats:
        """What the margin would be at these uncorrected probabilities, with no fairness."""
        return 2 * eta - 1 - self.plain_offset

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

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        return Parts(float(self.shares @ values), np.zeros(X.shape))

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
        half = np.tanh(logits / 2) / 2
        return np.concatenate([0.5 - half, 0.5 + half], axis=-1)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
