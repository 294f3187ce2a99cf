"""How an option and its value are typed in a shell."""

import os
import shlex
from collections.abc import Mapping
from subprocess import list2cmdline
from typing import Any

_SINGULAR = {"types": "type", "params": "param"}


def spell(name: str, value: Any = None) -> str:
    """Spell an argument as an option, which repeats for each item of a list or a mapping.

    Examples
    --------
    >>> spell("bands", {"age": [25.0, 45.0]})
    '--bands age=25,45'
    """
    flag = "--" + _SINGULAR.get(name, name).replace("_", "-")
    if value is None or value is True:
        return flag
    return " ".join(f"{flag} {quote(text)}" for text in _texts(value))


def quote(text: str) -> str:
    """One word of a command, safe to paste into this system's shell."""
    return list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={','.join(_texts(each))}" for name, each in value.items()]
    if isinstance(value, list | tuple):
        return [text for each in value for text in _texts(each)]
    return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]
