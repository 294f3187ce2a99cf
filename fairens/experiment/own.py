"""The user's own methods, datasets and metrics, which no package has installed."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import Parameter, Signature
from typing import Any

from sklearn.base import clone

from fairens.parameters import quote_unresolved_annotations


@dataclass(frozen=True)
class OwnMethod:
    """`code` has the digests that make a stored trial stale. With none, no trial is reused."""

    factory: Callable[..., Any]
    code: Mapping[str, str] | None = None
    module: str = ""  # its plugin file's

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        quote_unresolved_annotations(self.module)  # a worker has just imported it anew


@dataclass
class Own:
    """What a config may name besides what is installed."""

    methods: dict[str, OwnMethod] = field(default_factory=dict)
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
