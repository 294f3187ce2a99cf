"""Finding datasets, methods and metrics through entry points, built-in and outsiders' alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from fairens.errors import InputError, unknown


@dataclass
class Registry:
    kind: str

    @cached_property
    def entries(self) -> dict[str, EntryPoint]:
        # Ours come last, so that no plugin can replace a published method or dataset.
        found = sorted(entry_points(group=f"fairens.{self.kind}s"), key=_is_built_in)
        return dict(sorted({entry.name: entry for entry in found}.items()))

    def load(self, name: str) -> Callable[..., Any]:
        """Import one plugin, and only that one: a broken neighbour stops nothing."""
        if name not in self.entries:
            raise InputError(unknown(self.kind, name, self.entries))
        entry = self.entries[name]
        try:
            plugin = entry.load()
        except Exception as error:
            raise InputError(
                f"the {self.kind} plugin {name!r} ({entry.value}) is broken: {error}"
            ) from error
        for library in getattr(plugin, "requires", ()):
            if not find_spec(library):
                raise InputError(f"the {self.kind} {name!r} needs {library}: pip install {library}")
        return plugin


def _is_built_in(entry: EntryPoint) -> bool:
    return entry.module.startswith("fairens.")


DATASETS = Registry("dataset")
METHODS = Registry("method")
METRICS = Registry("metric")
