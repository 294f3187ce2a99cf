"""Naming an option in a message, in the words of whichever interface the user is in."""

import json
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from subprocess import list2cmdline
from typing import Any

Speller = Callable[[str, Any], str]


def _as_argument(name: str, value: Any) -> str:
    return name if value is None else f"{name}={value!r}"


_SPELLER: ContextVar[Speller] = ContextVar("speller", default=_as_argument)


def option(name: str, value: Any = None) -> str:
    """Spell an option, with its value if one is given, as the user would type it.

    Examples
    --------
    >>> option("max_gap", 0.02)
    'max_gap=0.02'
    """
    return _SPELLER.get()(name, value)


def current_speller() -> Speller:
    """For handing to another process, which cannot know the interface."""
    return _SPELLER.get()


@contextmanager
def spelled_by(speller: Speller) -> Iterator[None]:
    """Have `option` speak another interface's words inside this block."""
    token = _SPELLER.set(speller)
    try:
        yield
    finally:
        _SPELLER.reset(token)


_SINGULAR = {"types": "type", "params": "param"}


def as_flag(name: str, value: Any = None) -> str:
    """Spell an argument as an option, which repeats for each item of a list or a mapping.

    Examples
    --------
    >>> as_flag("bands", {"age": [25.0, 45.0]})
    '--bands age=25,45'
    """
    flag = "--" + _SINGULAR.get(name, name).replace("_", "-")
    if value is None or value is True:
        return flag
    return " ".join(f"{flag} {quote(text)}" for text in _texts(value))


def as_key(name: str, value: Any = None) -> str:
    """Spell an argument as a config's key. JSON is YAML too.

    Examples
    --------
    >>> as_key("blank", ["action=4"])
    '`blank: ["action=4"]`'
    """
    return f"`{name}`" if value is None else f"`{name}: {json.dumps(value, ensure_ascii=False)}`"


def quote(text: str) -> str:
    """One word of a command, safe to paste into this system's shell."""
    return list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={','.join(_texts(item))}" for name, item in value.items()]
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts(item)]
    return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]
