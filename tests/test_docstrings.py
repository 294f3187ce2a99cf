"""Every public name has numpydoc that matches its signature, and an example."""

import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

import fairens


def public():
    """Each public name, and the methods that fairens itself wrote for it."""
    named = {name: getattr(fairens, name) for name in fairens.__all__ if name != "metrics"}
    named |= {f"metrics.{name}": getattr(fairens.metrics, name) for name in fairens.metrics.__all__}
    methods = {
        method.__qualname__: method
        for owner in filter(inspect.isclass, named.values())
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_") and method.__module__.startswith("fairens")
    }
    return named, methods


NAMES, METHODS = public()


@pytest.mark.parametrize("name", [*NAMES, *METHODS])
def test_parameters_and_results_are_described(name):
    value = (NAMES | METHODS)[name]
    sections = NumpyDocString(inspect.cleandoc(value.__doc__ or ""))
    assert any(sections["Summary"])
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    described = {
        each.strip("* ")
        for line in (*sections["Parameters"], *sections["Attributes"])
        for each in line.name.split(",")
    }
    signature = inspect.signature(value)
    taken = {each for each in signature.parameters if not each.startswith("_")}
    assert taken - {"self", "cls"} <= described
    if inspect.isfunction(value) and signature.return_annotation not in (None, "None"):
        assert sections["Returns"] or sections["Yields"]


@pytest.mark.parametrize("name", NAMES)
def test_there_is_an_example_that_runs(name):
    lines = NumpyDocString(inspect.cleandoc(NAMES[name].__doc__))["Examples"]
    assert any(line.startswith(">>>") for line in lines)
    assert not any("+SKIP" in line for line in lines)
