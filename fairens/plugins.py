"""Finding datasets, methods and metrics through entry points, built-in and outsiders' alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from fairens.errors import InputError, unknown
from fairens.parameters import quote_unresolved_annotations


@dataclass
class Registry:
    kind: str

    @cached_property
    def entries(self) -> dict[str, EntryPoint]:
        entries = sorted(entry_points(group=f"fairens.{self.kind}s"), key=_precedence)
        return dict(sorted({entry.name: entry for entry in entries}.items()))

    def find(self, name: str, own: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
        """What a config means by a name: one of the user's own, or an installed one."""
        if name in own and name in self.entries:
            raise InputError(f"your {name!r} has the name of an installed {self.kind}; rename it")
        if name not in own and name not in self.entries:
            raise InputError(unknown(self.kind, name, [*own, *self.entries]))
        return own[name] if name in own else self.load(name)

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
        if not entry.module.startswith("fairens."):
            quote_unresolved_annotations(entry.module)
        for library in getattr(plugin, "requires", ()):
            if not find_spec(library):
                raise InputError(f"the {self.kind} {name!r} needs {library}: pip install {library}")
        return plugin


def _precedence(entry: EntryPoint) -> int:
    """No plugin can replace a published method or dataset, but it may have its own `mlp`."""
    if entry.module.startswith("fairens.methods.rivals"):
        return 0
    return 2 if entry.module.startswith("fairens.") else 1


DATASETS = Registry("dataset")
METHODS = Registry("method")
METRICS = Registry("metric")
