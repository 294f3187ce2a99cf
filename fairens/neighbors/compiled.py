"""How this project's loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, free of the GIL, and cached on disk wherever there is a place to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # `cache=True` raises this in a read-only install
            dispatcher.enable_caching()
        return dispatcher

    return decorate
