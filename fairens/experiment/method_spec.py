"""A method with its parameters, and the estimator that it stands for."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import Parameter, Signature
from itertools import product
from typing import Any
from zlib import crc32

import numpy as np
from sklearn.base import clone

from fairens.errors import InputError, unknown
from fairens.experiment.selection import Selection
from fairens.methods.traits import Traits
from fairens.parameters import check_argument, parameters_of, quote_unresolved_annotations, takes
from fairens.plugins import METHODS
from fairens.spelling import option
lazy from fairens.methods.monotone import can_obey


@dataclass(frozen=True)
class UserMethod:
    """`code` has the digests that make a stored trial stale. With none, no trial is reused."""

    factory: Callable[..., Any]
    code: Mapping[str, str] | None = None
    module: str = ""  # its plugin file's

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        quote_unresolved_annotations(self.module)  # a worker has just imported it anew


@dataclass
class UserCode:
    """What a config may name besides what is installed."""

    methods: dict[str, UserMethod] = field(default_factory=dict)
    datasets: dict[str, Callable[..., Any]] = field(default_factory=dict)
    metrics: dict[str, Callable[..., Any]] = field(default_factory=dict)


class Prototype:
    """An estimator object as a method: each call gives an unfitted copy, with any changes."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        names = estimator.get_params() if hasattr(estimator, "get_params") else {}
        keywords = [Parameter(n, Parameter.KEYWORD_ONLY) for n in names if n.isidentifier()]
        self.__signature__ = Signature(keywords)

    def __str__(self) -> str:
        """The estimator's class and stated parameters, apart from its seed."""
        return re.sub(r"(, )?random_state=\d+", "", " ".join(repr(self.estimator).split()))

    def __call__(self, **params: Any) -> Any:
        copy = clone(self.estimator, safe=False)
        return copy.set_params(**params) if params else copy


def is_estimator(value: Any) -> bool:
    return hasattr(type(value), "fit") and hasattr(type(value), "predict")


def as_factory(value: Any) -> Callable[..., Any]:
    return Prototype(value) if is_estimator(value) else value


LEARNER = "estimator"  # the parameter whose value is written as a method entry
LEARNERS = (LEARNER, "group_estimator")


@dataclass(frozen=True)
class MethodSpec:
    """`user_methods` are those that are not installed: a plugin file's, and objects from Python."""

    method: str
    params: Mapping[str, Any] = field(default_factory=dict)
    tune: Mapping[str, list[Any]] = field(default_factory=dict)
    user_methods: Mapping[str, UserMethod] = field(default_factory=dict, repr=False, compare=False)
    select: Selection | None = None

    @classmethod
    def of_learner(
        cls, entry: Any, user_methods: Mapping[str, UserMethod] | None = None
    ) -> MethodSpec:
        entry = entry if isinstance(entry, dict) else {"method": entry}
        if strays := sorted(entry.keys() - {"method", "params"}):
            raise ValueError(unknown("key of a base learner", strays[0], ["method", "params"]))
        method, params = entry.get("method"), entry.get("params", {})
        if not isinstance(method, str) or not isinstance(params, dict):
            raise ValueError("a base learner is a method's name, or {method: ..., params: {...}}")
        return cls(method, params, user_methods=user_methods or {})

    @property
    def factory(self) -> Callable[..., Any]:
        return METHODS.find(
            self.method, {name: method.factory for name, method in self.user_methods.items()}
        )

    @cached_property
    def traits(self) -> Traits:
        return Traits.of(self.candidates()[0].build(), self.factory)

    @property
    def feature_encoding(self) -> str:
        """Its own trait, or its base learner's where it reads as that does."""
        if self.traits.feature_encoding == "learner" and (learner := self.learner()) is not self:
            return learner.feature_encoding
        return self.traits.feature_encoding

    def learner(self) -> MethodSpec:
        """The plain method that this one corrects; itself if it corrects none."""
        if self.params.get(LEARNER):
            return self._part(LEARNER)
        if not self.traits.base_learner:
            return self
        if is_estimator(held := getattr(self.build(), LEARNER, None)):  # given in Python
            return MethodSpec(LEARNER, user_methods={LEARNER: UserMethod(Prototype(held))})
        # The plain model consults as many neighbours as this one.
        neighbors = self.traits.shared_neighbors
        plain = MethodSpec(self.traits.base_learner)
        consults = neighbors and takes(plain.factory, "n_neighbors")
        return replace(plain, params={"n_neighbors": neighbors}) if consults else plain

    @property
    def needs_known_groups(self) -> bool:
        """Whether it reads the groups, and cannot take them as probabilities."""
        infers = self.traits.native and takes(self.build().fit, "group_probability")
        return self.reads_groups and not infers

    @property
    def reads_groups(self) -> bool:
        estimator = self.build()
        steps = (estimator.fit, getattr(estimator, "predict", None))
        asks = any(takes(step, "sensitive_features") for step in steps)
        return getattr(estimator, "needs_groups", asks) or any(hands_on_groups(estimator))

    def check_for_inferred_groups(self) -> None:
        """Refuse a method or a setting that needs each row's true group."""
        for spec in self.candidates():
            if spec.needs_known_groups:
                raise InputError(
                    f"{self.method} needs each row's group, so it cannot take "
                    f"{option('group_probability')}; parity, parity_knn and retrained can"
                )
            if spec.params.get("confidence") is not None:
                raise InputError(
                    f"{option('confidence')} cannot go with {option('group_probability')}: "
                    "inferred groups confirm no bound"
                )

    def check_for_monotone(self) -> None:
        """Refuse a method whose decisions could break a monotone constraint."""
        if not all(spec.traits.yardstick or can_obey(spec.build()) for spec in self.candidates()):
            raise InputError(
                f"{self.method} cannot obey {option('monotone')}. These can: gradient_boosting, "
                "lightgbm, random_forest, xgboost, and retrained over one of them"
            )

    def build(self, seed: int = 0, split: int = 0) -> Any:
        """A new estimator. Its randomness comes from the seed, the split and the method's name."""
        factory = self.factory
        entropy = np.random.SeedSequence([seed, split, crc32(self.method.encode())])
        state = int(entropy.generate_state(1)[0] >> 1)
        nested = [path for path in self.params if self._is_nested(path)]
        direct = (name for name in self.params if name not in nested)
        arguments = {name: self.argument(name, seed, split) for name in direct}
        if "random_state" in parameters_of(factory) and not isinstance(factory, Prototype):
            arguments.setdefault("random_state", state)
        estimator = factory(**arguments)
        if not hasattr(estimator, "fit"):
            raise ValueError(f"{self.method} must make a classifier, with fit and predict")
        for path in (path for path in nested if not self._learner_of(path)):
            if path.partition("__")[0] in LEARNERS and path not in parameters_within(estimator):
                raise ValueError(f"{path} needs a base learner that has it; name one under params")
            if path not in parameters_within(estimator):
                raise ValueError(unknown("parameter", path, parameters_within(estimator)))
            estimator.set_params(**{path: self.params[path]})
        for name, value in parameters_within(estimator).items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: state})
        return estimator

    def argument(self, name: str, seed: int = 0, split: int = 0) -> Any:
        """One parameter as the method takes it; ValueError if it cannot."""
        value = self.params[name]
        if name == "pos_label":
            raise ValueError("the positive label is the dataset's to state, not a method's")
        if learner := self._learner_of(name):
            return self._part(learner).argument(name.partition("__")[2], seed, split)
        if self._is_nested(name):
            return value  # only the built estimator knows its parts
        if name in LEARNERS and value is not None:
            value = self._part(name).build(seed, split)
            if not hasattr(value, "predict") or getattr(value, "needs_groups", False):
                raise ValueError("a base learner must be a classifier that needs no groups")
        check_argument(self.factory, name, value)
        return value

    def states(self, path: str) -> bool:
        """Whether the config gives this parameter, named as `get_params` does."""
        if learner := self._learner_of(path):
            return self._part(learner).states(path.partition("__")[2])
        return path in self.params

    def _is_nested(self, path: str) -> bool:
        return "__" in path and not takes(self.factory, path)

    def _learner_of(self, path: str) -> str | None:
        """The stated base learner that a name such as `estimator__C` reaches into."""
        name, _, within = path.partition("__")
        return name if within and name in LEARNERS and self.params.get(name) else None

    def _part(self, name: str) -> MethodSpec:
        """A stated base learner, with the parameters that reach into it."""
        part = MethodSpec.of_learner(self.params[name], self.user_methods)
        nested = {
            path.partition("__")[2]: value
            for path, value in self.params.items()
            if self._learner_of(path) == name
        }
        return replace(part, params={**part.params, **nested})

    def candidates(self) -> list[MethodSpec]:
        """One setting for each combination under `tune`, in the order written."""
        return [
            replace(self, params={**self.params, **point}, tune={})
            for point in combinations(self.tune)
        ]

    def method_names(self) -> set[str]:
        """This method and its base learners."""
        learners = [
            entry for n in LEARNERS for entry in (self.params.get(n), *self.tune.get(n, ()))
        ]
        nested = (
            MethodSpec.of_learner(entry).method_names() for entry in learners if entry is not None
        )
        return {self.method}.union(*nested)

    def installed_names(self) -> set[str]:
        return self.method_names() - self.user_methods.keys()

    def trimmed(self) -> MethodSpec:
        """With only those of `user_methods` that it uses, so that no others travel to a worker."""
        return replace(
            self,
            user_methods={
                n: self.user_methods[n] for n in self.method_names() & self.user_methods.keys()
            },
        )


def combinations(choices: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def hands_on_groups(estimator: Any) -> tuple[bool, bool]:
    """Whether it passes the groups to a part that asks, or else to a fairlearn moment."""
    parts = parameters_within(estimator)
    routes = any(getattr(part, "needs_groups", False) for part in parts.values())
    return routes, hasattr(parts.get("constraints"), "load_data")


def parameters_within(estimator: Any) -> dict[str, Any]:
    """An estimator's parameters and those of its parts; none if it does not list them."""
    try:
        return estimator.get_params(deep=True)
    except AttributeError, RuntimeError, TypeError:
        return {}
