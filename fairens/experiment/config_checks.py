"""From a config's data to a checked `Config`, or to one error that names the line."""

from typing import Any

from pydantic import BaseModel, ValidationError

from fairens.errors import unknown
from fairens.experiment.config import Config, Entry, UnknownKeyError
from fairens.experiment.located_yaml import Located, Place
from fairens.parameters import reason


def read_config(located: Located, more_methods: tuple[Any, ...] = ()) -> Config:
    """Validate the config, once its short forms are written out."""
    data = located.data
    if not isinstance(data, dict):
        raise located.mistake((), "a config is a mapping with `dataset` and `methods`")
    data = dict(data)
    if isinstance(data.get("dataset"), str):
        data["dataset"] = {"name": data["dataset"]}
    if hasattr(data.get("dataset"), "columns"):
        form = "{'path': frame, 'label': ..., 'positive': ..., 'group': ...}"
        raise located.mistake(["dataset"], f"a DataFrame needs its columns' roles: {form}")
    if isinstance(data.get("splits"), dict) and isinstance(data["splits"].get("test"), str):
        advice = "a test file goes under `dataset`, as `test` beside `path`"
        raise located.mistake(["splits", "test"], f"`test` is a share here; {advice}")
    if "methods" not in data:
        for key in sorted(data.keys() - {*Config.model_fields, *Entry.model_fields}):
            valid = [*Config.model_fields, *Entry.model_fields]
            raise located.mistake([key], unknown("key", key, valid))
        if entry := {key: data.pop(key) for key in Entry.model_fields if key in data}:
            data["methods"] = [entry]
            located.lines |= {("methods", 0, *at): line for at, line in located.lines.items()}
    elif stray := next((key for key in Entry.model_fields if key in data), None):
        raise located.mistake([stray], f"{stray!r} belongs in an entry under `methods`")
    if isinstance(data.get("methods", []), list) and (more_methods or "methods" in data):
        entries = [*data.get("methods", []), *more_methods]
        data["methods"] = [{"method": each} if isinstance(each, str) else each for each in entries]

    config = validated(Config, data, located, ())
    if (config.dataset is None) == (config.datasets is None):
        problem = "'dataset' is missing" if config.dataset is None else "both are given"
        raise located.mistake(["datasets"], f"{problem}; a config takes `dataset` or `datasets`")
    if {"folds", "test"} <= config.splits.model_fields_set and config.splits.folds:
        raise located.mistake(["splits", "test"], "`folds` decides the test share; drop `test`")
    return config


def validated[Model: BaseModel](
    model: type[Model], data: Any, located: Located, within: Place
) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
    place, cause = (*within, *problem["loc"]), problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKeyError):
        raise located.mistake((*place, cause.key), str(cause))
    names = (part for part in reversed(place) if str(part).isidentifier())
    key = next(name for name in names if name not in ("int", "str"))  # those name a union's arms
    if problem["type"] == "missing":
        raise located.mistake(place, f"{key!r} is missing")
    raise located.mistake(place, f"{key}: {reason(problem)}")
