"""Digests of the code and libraries that a result depends on."""

import json
import sys
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

import fairens
from fairens.plugins import METHODS

PACKAGE = Path(fairens.__file__).parent
LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")
# These cannot change a trial. What the table reader does shows in the data's checksum.
NOT_IN_TRIALS = ("auditing", "cli", "reporting", "tables", "reproduction", "workflows")


def digest(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


def environment(methods: Iterable[str] = ()) -> dict[str, str]:
    """Everything but data and settings that decides the results of these methods."""
    found = {"fairens": fairens.__version__, "fairens code": source_digest(PACKAGE, NOT_IN_TRIALS)}
    found |= {library: _version(library) for library in LIBRARIES}
    for method in sorted(methods):
        found |= _plugin(method)
    return found


@cache
def source_digest(root: Path, leaving_out: tuple[str, ...] = ()) -> str:
    """The same for the same source, wherever it is installed and whatever its line ends."""
    if root.is_file():
        return sha256(root.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    sources = {path.relative_to(root).as_posix(): path for path in root.rglob("*.py")}
    kept = (name for name in sources if name.split("/")[0] not in leaving_out)
    return digest({name: source_digest(sources[name]) for name in kept})


@cache
def _plugin(method: str) -> dict[str, str]:
    """An outsider's source, which may be edited under one version, and what it requires."""
    METHODS.load(method)
    entry = METHODS.entries[method]
    top = sys.modules[entry.module.partition(".")[0]]
    if top is fairens:
        return {}
    roots = getattr(top, "__path__", [top.__file__])
    found = {f"{method} code": digest(entry.value, [source_digest(Path(root)) for root in roots])}
    if entry.dist:
        required = [Requirement(line).name for line in entry.dist.requires or ()]
        found |= {name: _version(name) for name in [entry.dist.name, *required]}
    return found


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return "not installed"
