"""Checking an argument against the annotation in a function's or class's signature."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import Parameter, signature
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from fairens.errors import unknown


@cache
def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    found = signature(function)
    with suppress(NameError):  # a plugin may import its annotations for type checkers only
        found = signature(function, eval_str=True)
    gathering = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {name: each for name, each in found.parameters.items() if each.kind not in gathering}


def takes(function: Callable[..., Any] | None, name: str) -> bool:
    """Whether a function or a bound method names this parameter."""
    # A cache of bound methods would keep every fitted model alive.
    return function is not None and name in signature(function).parameters


def check_argument(function: Callable[..., Any], name: str, value: Any) -> None:
    """Raise ValueError unless `function` takes this value. Nothing is converted."""
    if name not in parameters_of(function):
        raise ValueError(unknown("parameter", name, parameters_of(function)))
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
    annotation = parameters_of(function)[name].annotation
    if annotation is Parameter.empty or isinstance(annotation, str):
        annotation = Any
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
