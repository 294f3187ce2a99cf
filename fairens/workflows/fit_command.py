"""The `fairens fit` line that makes a chosen model."""

import os
import shlex
from subprocess import list2cmdline
from typing import Any

from fairens.datasets.user_table import TableSource
from fairens.experiment.setting import Setting
from fairens.fairness.goal import Goal
from fairens.outputs import table_name

OPTION_NAMES = {"types": "type"}


def fit_command(source: TableSource, goal: Goal, setting: Setting) -> str:
    aims = {name: value for name, value in setting.params.items() if hasattr(Goal, name)}
    params = {name: value for name, value in setting.params.items() if name not in aims}
    options = source.options() | {"method": setting.method} | goal.stated() | aims
    options |= {"param": params, "out": f"{table_name(source.path)}.fairens"}

    words = ["fairens", "fit", str(source.path)]
    for name, value in options.items():
        option = "--" + OPTION_NAMES.get(name, name).replace("_", "-")
        words += [option] if value is True else [w for v in _values(value) for w in (option, v)]
    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _values(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={','.join(_values(each))}" for name, each in value.items()]
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
