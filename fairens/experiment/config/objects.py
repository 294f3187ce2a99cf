"""A config given in Python, where objects may stand in for names."""

from collections.abc import Container, Mapping
from itertools import count
from pathlib import PurePath
from typing import Any

import numpy as np

from fairens.datasets.dataset import Dataset
from fairens.experiment.method_spec import LEARNERS, UserCode, UserMethod, as_factory, is_estimator
from fairens.plugins import DATASETS, METHODS

METHOD_KEYS = ("methods", "method", *LEARNERS)


def with_names(value: Any, user_code: UserCode, key: str = "") -> Any:
    """The value as a file would hold it, with each object named, and entered in `user_code`."""
    if isinstance(value, Mapping):
        return {str(name): with_names(item, user_code, name) for name, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [with_names(item, user_code, key) for item in value]
    if isinstance(value, PurePath):
        return str(value)
    title = getattr(value, "__name__", type(value).__name__)
    if isinstance(value, Dataset):
        name = _unused("dataset", {*user_code.datasets, *DATASETS.entries})
        user_code.datasets[name] = lambda: value
        return name
    if key in METHOD_KEYS and (is_estimator(value) or callable(value)):
        for name, method in user_code.methods.items():
            if getattr(method.factory, "estimator", method.factory) is value:
                return name
        name = _unused(title, {*user_code.methods, *METHODS.entries})
        user_code.methods[name] = UserMethod(as_factory(value))
        return name
    if key == "metrics" and callable(value):
        name = _unused(title.strip("<>"), user_code.metrics)
        user_code.metrics[name] = value
        return name
    return value


def _unused(name: str, taken: Container[str]) -> str:
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)
