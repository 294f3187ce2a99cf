"""A method with its parameters, and the estimator that it stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any
from zlib import crc32

import numpy as np

from fairens.errors import unknown
from fairens.parameters import check_argument, parameters_of
from fairens.plugins import METHODS

LEARNER = "estimator"  # the parameter whose value is written as a method entry


@dataclass(frozen=True)
class Setting:
    method: str
    params: Mapping[str, Any] = field(default_factory=dict)
    tune: Mapping[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of_learner(cls, entry: Any) -> "Setting":
        entry = entry if isinstance(entry, dict) else {"method": entry}
        if strays := sorted(entry.keys() - {"method", "params"}):
            raise ValueError(unknown("key of a base learner", strays[0], ["method", "params"]))
        method, params = entry.get("method"), entry.get("params", {})
        if not isinstance(method, str) or not isinstance(params, dict):
            raise ValueError("a base learner is a method's name, or {method: ..., params: {...}}")
        return cls(method, params)

    def build(self, seed: int = 0, split: int = 0) -> Any:
        """A new estimator. Its randomness comes from the seed, the split and the method's name."""
        factory = METHODS.load(self.method)
        arguments = {name: self.argument(name, seed, split) for name in self.params}
        if "random_state" in parameters_of(factory):
            entropy = np.random.SeedSequence([seed, split, crc32(self.method.encode())])
            arguments.setdefault("random_state", int(entropy.generate_state(1)[0] >> 1))
        return factory(**arguments)

    def argument(self, name: str, seed: int = 0, split: int = 0) -> Any:
        """One parameter as the method takes it; ValueError if it cannot."""
        value = self.params[name]
        if name == "pos_label":
            raise ValueError("the positive label is the dataset's to state, not a method's")
        if name == LEARNER and value is not None:
            value = Setting.of_learner(value).build(seed, split)
            if not hasattr(value, "predict") or getattr(value, "needs_groups", False):
                raise ValueError("a base learner must be a classifier that needs no groups")
        check_argument(METHODS.load(self.method), name, value)
        return value

    def candidates(self) -> list["Setting"]:
        """One setting for each combination under `tune`, in the order written."""
        return [Setting(self.method, {**self.params, **point}) for point in points(self.tune)]

    def method_names(self) -> set[str]:
        """This method and its base learners."""
        learners = [self.params.get(LEARNER), *self.tune.get(LEARNER, [])]
        nested = (Setting.of_learner(each).method_names() for each in learners if each is not None)
        return {self.method}.union(*nested)


def points(choices: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
