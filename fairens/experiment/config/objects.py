"""A config given in Python, where objects may stand in for names."""

from collections.abc import Container, Mapping
from itertools import count
from pathlib import PurePath
from typing import Any

import numpy as np

from fairens.datasets.dataset import Dataset
from fairens.experiment.method_spec import LEARNERS, Own, OwnMethod, as_factory, is_estimator
from fairens.plugins import DATASETS, METHODS

METHOD_KEYS = ("methods", "method", *LEARNERS)


def with_names(value: Any, own: Own, key: str = "") -> Any:
    """The value as a file would hold it, with each object entered in `own` and named instead."""
    if isinstance(value, Mapping):
        return {str(name): with_names(each, own, name) for name, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [with_names(each, own, key) for each in value]
    if isinstance(value, PurePath):
        return str(value)
    title = getattr(value, "__name__", type(value).__name__)
    if isinstance(value, Dataset):
        name = _unused("dataset", {*own.datasets, *DATASETS.entries})
        own.datasets[name] = lambda: value
        return name
    if key in METHOD_KEYS and (is_estimator(value) or callable(value)):
        for name, method in own.methods.items():
            if getattr(method.factory, "estimator", method.factory) is value:
                return name
        name = _unused(title, {*own.methods, *METHODS.entries})
        own.methods[name] = OwnMethod(as_factory(value))
        return name
    if key == "metrics" and callable(value):
        name = _unused(title.strip("<>"), own.metrics)
        own.metrics[name] = value
        return name
    return value


def _unused(name: str, taken: Container[str]) -> str:
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)
