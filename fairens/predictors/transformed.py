"""A model behind the steps that scale, fill and encode its features.

Each feature that a step gives comes from just one that it took, so reasons can be traced back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import (
    Parts,
    Predictor,
    check_array,
    check_indexes,
    check_numbers,
    require,
)

CELLS_AT_ONCE = 4_000_000
MAX_INDICATORS = 2**20  # so that a small file cannot ask for rows of any width


class Step:
    def sources(self, width: int) -> Indices:
        """The feature that each output comes from. ValueError unless it takes `width` features."""
        raise NotImplementedError

    def apply(self, X: Floats) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Scale(Step):
    """In the order of scikit-learn's own arithmetic, since a tree may split at the last bit."""

    centre: Floats
    spread: Floats
    factor: Floats
    shift: Floats

    def sources(self, width: int) -> Indices:
        for numbers in (self.centre, self.spread, self.factor, self.shift):
            check_numbers(numbers, width)
        require(self.spread.all() and self.factor.all(), "no scale is zero")
        return np.arange(width)

    def apply(self, X: Floats) -> Floats:
        return (X - self.centre) / self.spread * self.factor + self.shift


@dataclass(frozen=True, eq=False)
class Swap(Step):
    """Puts `new` in the place of `old`, for each feature. Either may be NaN."""

    old: Floats
    new: Floats

    def sources(self, width: int) -> Indices:
        for numbers in (self.old, self.new):
            check_array(numbers, np.float64, width)
        return np.arange(width)

    def apply(self, X: Floats) -> Floats:
        return np.where((self.old == X) | (np.isnan(X) & np.isnan(self.old)), self.new, X)


@dataclass(frozen=True, eq=False)
class Recode(Step):
    """Gives one feature's categories their codes, or an indicator for each code."""

    keys: Floats  # text, until `serving.tracing` has numbered it
    codes: Floats  # one for each key, then for any other value, then for NaN
    indicators: int | None = None

    def sources(self, width: int) -> Indices:
        require(width == 1, "one feature is recoded")
        check_array(self.keys, np.float64, len(self.keys))
        check_array(self.codes, np.float64, len(self.keys) + 2)
        require(len(np.unique(self.keys)) == len(self.keys), "the categories differ")
        count = 1 if self.indicators is None else self.indicators
        require(type(count) is int and 0 <= count <= MAX_INDICATORS, "the indicators are counted")
        return np.zeros(count, np.intp)

    def apply(self, X: Floats) -> Floats:
        keys, codes = self._sorted
        places = keys.searchsorted(X).clip(max=len(keys) - 1)
        coded = np.where((keys[places] == X) | np.isnan(X), codes[places], self.codes[-2])
        if self.indicators is None:
            return coded
        return (coded == np.arange(self.indicators)).astype(float)

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats]:
        """NumPy sorts NaN last."""
        order = np.argsort(self.keys)
        return np.append(self.keys[order], np.nan), np.append(self.codes[order], self.codes[-1])


@dataclass(frozen=True, eq=False)
class Branches(Step):
    """Each branch takes some features through its own steps. The results lie side by side."""

    features: tuple[Indices, ...]
    steps: tuple[tuple[Step, ...], ...]

    @classmethod
    def of(cls, branches: Sequence[tuple[Sequence[int] | Indices, Sequence[Step]]]) -> Branches:
        features = tuple(np.array(own, np.intp) for own, _ in branches)
        return cls(features, tuple(tuple(steps) for _, steps in branches))

    def sources(self, width: int) -> Indices:
        for features in self.features:
            check_indexes(features, width, None)
        branches = zip(self.features, self.steps, strict=True)
        return np.concatenate([own[sources_of(steps, len(own))] for own, steps in branches])

    def apply(self, X: Floats) -> Floats:
        branches = zip(self.features, self.steps, strict=True)
        return np.hstack([applied(steps, X[:, own]) for own, steps in branches])


@dataclass(frozen=True, eq=False)
class Transformed(Predictor):
    """A member that reads the features after some steps."""

    steps: tuple[Step, ...]
    member: Predictor
    average: Floats | None = None  # of the features that the member reads; zeros if unknown

    @classmethod
    def of(cls, steps: Sequence[Step], member: Predictor) -> Predictor:
        """The member itself, where there are no steps."""
        if isinstance(member, Transformed):
            return replace(member, steps=(*steps, *member.steps))
        return cls(tuple(steps), member) if steps else member

    def check(self, width: int) -> None:
        inner = len(sources_of(self.steps, width))
        require(inner, "the steps leave some feature")
        self.member.check(inner)
        if self.average is not None:
            check_numbers(self.average, inner)

    def features(self, X: Floats) -> Floats:
        """What the member reads."""
        return applied(self.steps, X)

    def probabilities(self, X: Floats) -> Floats:
        return np.concatenate(list(map(self.member.probabilities, self._batches(X))))

    def margin(self, X: Floats) -> Floats:
        return np.concatenate(list(map(self.member.margin, self._batches(X))))

    def value_parts(self, X: Floats, average: Floats, values: Floats) -> Parts:
        sources, batches = sources_of(self.steps, X.shape[1]), []
        centre = np.zeros(len(sources)) if self.average is None else self.average
        for rows in self._batches(X):
            baseline, own = self.member.value_parts(rows, centre, values)
            batches.append(np.zeros((len(rows), X.shape[1])))
            np.add.at(batches[-1].T, sources, own.T)
        return Parts(baseline, np.concatenate(batches))

    def plain_margin(self, eta: Floats) -> Floats:
        return self.member.plain_margin(eta)

    @property
    def class_count(self) -> int:
        return self.member.class_count

    @property
    def children(self) -> tuple[Predictor, ...]:
        return (self.member,)

    @cached_property
    def uncorrected(self) -> Predictor | None:
        plain = self.member.uncorrected
        return plain and replace(self, member=plain)

    def _batches(self, X: Floats) -> Iterator[Floats]:
        """The member's rows, a few at a time, since indicators can make them very wide."""
        step = len(X) if len(X) < 2 else max(1, CELLS_AT_ONCE // self.features(X[:1]).size)
        return (self.features(X[at : at + step]) for at in range(0, len(X) or 1, step or 1))


def sources_of(steps: Sequence[Step], width: int) -> Indices:
    sources = np.arange(width)
    for step in steps:
        sources = sources[step.sources(len(sources))]
    return sources


def applied(steps: Sequence[Step], X: Floats) -> Floats:
    for step in steps:
        X = step.apply(X)
    return X
