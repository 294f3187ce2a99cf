"""Which modules a plugin's code can reach, read from its source without running it."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distribution, packages_distributions
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

INSTALLED = {"site-packages", "dist-packages"}  # the folders that installers write to


class Reach(NamedTuple):
    files: dict[str, Path]  # the user's own modules, by name
    libraries: set[str]  # the distributions that those import


def reach_of(module: str) -> Reach:
    """Follow every import, those inside functions too, as far as the released libraries."""
    reach, seen, waiting = Reach({}, set()), set(), [module]
    own_package = module.partition(".")[0]
    while waiting:
        # Importing a.b.c runs a and a.b first.
        for name in accumulate(waiting.pop().split("."), lambda a, b: f"{a}.{b}"):
            top = name.partition(".")[0]
            if name in seen or top in ("fairens", "__main__") or top in sys.stdlib_module_names:
                continue
            seen.add(name)
            if top != own_package and (libraries := _libraries(top)):
                reach.libraries.update(libraries)
            elif (spec := _find(name)) and spec.has_location:
                reach.files[name] = Path(str(spec.origin))
                waiting += [*_written_imports(spec), *_loaded_imports(name)]
    return reach


def _libraries(top: str) -> list[str]:
    """The releases that provide a package. One installed from a folder or a URL is the user's."""
    spec = _find(top)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    if not any(INSTALLED.intersection(Path(place).parts) for place in places):
        return []
    names = _distributions().get(top, [])
    return [name for name in names if not distribution(name).read_text("direct_url.json")]


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(packages_distributions())


def _find(name: str) -> ModuleSpec | None:
    """Unlike `find_spec`, this does not import a submodule's package."""
    package = name.rpartition(".")[0]
    with suppress(ImportError, ValueError, KeyError):
        if not package:
            return find_spec(name)
        if (parent := _find(package)) and parent.submodule_search_locations:
            # Under its last name alone, a folder without __init__.py needs no imported parent.
            found = PathFinder.find_spec(name.rpartition(".")[2], parent.submodule_search_locations)
            if found:
                found.name = name
            return found
    return None


def _written_imports(spec: ModuleSpec) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError):  # compiled code is digested, but not followed
        for node in ast.walk(ast.parse(Path(str(spec.origin)).read_bytes())):
            match node:
                case ast.Import(names):
                    yield from (each.name for each in names)
                case ast.ImportFrom(module, names, level):
                    with suppress(ImportError):
                        base = resolve_name("." * level + (module or ""), spec.parent)
                        yield from (f"{base}.{each.name}" for each in names)
                case ast.Call(function, [ast.Constant(str(name)), *_]):
                    if ast.unparse(function).endswith(("import_module", "__import__")):
                        yield name


def _loaded_imports(name: str) -> Iterator[str]:
    """What a loaded module holds, which shows imports whose names were computed."""
    for value in list(getattr(sys.modules.get(name), "__dict__", {}).values()):
        if isinstance(value, ModuleType):
            # A package holds each submodule that anyone has imported.
            if value.__name__.rpartition(".")[0] != name:
                yield value.__name__
        elif isinstance(home := getattr(value, "__module__", None), str):
            yield home
