"""Checking an argument against the annotation in a function's or class's signature."""

import sys
from annotationlib import Format, get_annotations
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from inspect import Parameter, isclass, isfunction, signature
from math import inf
from numbers import Real
from typing import Annotated, Any, get_args

lazy import numpy as np
lazy from pydantic import ConfigDict, TypeAdapter, ValidationError
lazy from pydantic_core import core_schema

from fairens.errors import InputError, unknown
from fairens.spelling import option


@dataclass(frozen=True)
class Range:
    """The numbers that an annotation allows, and the words for them."""

    words: str
    allows: Callable[[float], bool]

    @classmethod
    def within(cls, annotation: Any) -> Range | None:
        """The range that an annotation holds at any depth."""
        if isinstance(annotation, cls):
            return annotation
        return next(filter(None, map(cls.within, get_args(annotation))), None)

    def __contains__(self, number: Any) -> bool:
        return self.allows(number)

    def __get_pydantic_core_schema__(self, kind: Any, schema_of: Any) -> Any:
        def check(number: float) -> float:
            if number not in self:
                raise ValueError(f"it should be {self.words}")
            return number

        return core_schema.no_info_after_validator_function(check, schema_of(kind))


# A constructor's annotations are its rules: `fit`, the config reader and `Goal` check against them.
Count = Annotated[int, Range("a whole number from 1 up", lambda x: x >= 1)]
Share = Annotated[float, Range("a fraction from 0 to 1", lambda x: 0 <= x <= 1)]
Fraction = Annotated[float, Range("a fraction between 0 and 1", lambda x: 0 < x < 1)]
Ratio = Annotated[float, Range("a fraction above 0 and up to 1", lambda x: 0 < x <= 1)]
Confidence = Annotated[float, Range("a probability from 0.5 to under 1", lambda x: 0.5 <= x < 1)]
Positive = Annotated[float, Range("a number above 0", lambda x: x > 0)]
Cost = Annotated[float, Range("a number above 0", lambda x: 0 < x < inf)]
Cutoff = Annotated[float, Range("a number", lambda x: -inf < x < inf)]
Strength = Annotated[float, Range("a number from 0 up", lambda x: 0 <= x < inf)]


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


def check_fields(options: Any) -> None:
    """Refuse a dataclass whose number lies outside the range of its field's annotation."""
    for field in fields(options):
        value, allowed = getattr(options, field.name), Range.within(field.type)
        if allowed and value is not None and not (isinstance(value, Real) and value in allowed):
            raise InputError(f"{option(field.name)} takes {allowed.words}, not {value!r}")
