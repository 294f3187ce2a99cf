"""Naming an option in a message, in the words of whichever interface the user is in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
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


@contextmanager
def spelled_by(speller: Speller) -> Iterator[None]:
    """Have `option` speak another interface's words inside this block."""
    token = _SPELLER.set(speller)
    try:
        yield
    finally:
        _SPELLER.reset(token)
