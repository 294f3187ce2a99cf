"""Checking an argument against the annotation in a function's or class's signature."""

import sys
from annotationlib import Format, get_annotations
from collections.abc import Callable
from functools import cache
from inspect import Parameter, isclass, isfunction, signature
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from fairens.errors import unknown


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """The named parameters. Their annotations are text if one is only for type checkers."""
    try:
        declared = signature(function, eval_str=True)
    except NameError, ImportError:
        declared = signature(function, annotation_format=Format.STRING)
    gathering = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {name: p for name, p in declared.parameters.items() if p.kind not in gathering}


def takes(function: Callable[..., Any] | None, name: str) -> bool:
    """Whether a function or a bound method names this parameter."""
    return function is not None and name in parameters_of(function)


def quote_unresolved_annotations(module: str) -> None:
    """Let scikit-learn read the signatures of a plugin's classes.

    It evaluates their annotations, and so fails on a type that is only for type checkers.
    """
    classes = filter(isclass, getattr(sys.modules.get(module), "__dict__", {}).values())
    members = [*vars(base).values() for cls in classes for base in cls.__mro__]
    for method in filter(isfunction, members):
        try:
            get_annotations(method)
        except NameError, ImportError:
            method.__annotations__ = get_annotations(method, format=Format.STRING)


def check_argument(function: Callable[..., Any], name: str, value: Any) -> None:
    """Raise ValueError unless `function` takes this value. Nothing is converted."""
    plain = value.item() if isinstance(value, np.generic) else value
    try:
        _rule(function, name).validate_python(plain, strict=True)
    except ValidationError as error:
        raise ValueError(f"{name} cannot be {value!r}: {reason(error.errors()[0])}") from None


def reason(problem: Any) -> str:
    """pydantic's account of one problem, in this project's words."""
    if problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return unknown("value", problem["input"], choices)
    return problem["msg"].replace("Input should", "it should").removeprefix("Value error, ")


@cache
def _rule(function: Callable[..., Any], name: str) -> TypeAdapter[Any]:
    """What the annotation allows: anything, if it names a type that is only for type checkers."""
    if name not in (parameters := parameters_of(function)):
        raise ValueError(unknown("parameter", name, parameters))
    annotation = parameters[name].annotation
    if annotation is Parameter.empty:
        return TypeAdapter(Any)
    rule = TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
    return rule if rule.pydantic_complete else TypeAdapter(Any)
