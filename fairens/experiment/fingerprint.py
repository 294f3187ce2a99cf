"""Digests of the code and libraries that a result depends on."""

import json
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import Any
from uuid import uuid4

from packaging.requirements import Requirement

import fairens
from fairens.experiment.imports import reach_of
from fairens.plugins import METHODS

PACKAGE = Path(fairens.__file__).parent
LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")
# These cannot change a trial. What a file's reader does shows in the data's checksum.
NOT_IN_TRIALS = (
    *("auditing", "cli", "document", "experiment/report", "reproduction", "serving"),
    *("tables/formats", "training"),
)


def digest(*parts: Any) -> str:
    """The same for the same plain data. Any other object may have changed, so it never repeats."""
    text = json.dumps(parts, sort_keys=True, default=lambda _: uuid4().hex)
    return sha256(text.encode()).hexdigest()


def environment(methods: Iterable[str] = ()) -> dict[str, str]:
    """Everything but data and settings that decides the results of these installed methods."""
    found = {"fairens": fairens.__version__, "fairens code": source_digest(PACKAGE, NOT_IN_TRIALS)}
    found |= {library: _version(library) for library in LIBRARIES}
    for method in sorted(methods):
        found |= _installed(method)
    return found


def code_of(module: str) -> dict[str, str]:
    """A digest of each of the user's modules that this one can import, and libraries' versions."""
    files, libraries = reach_of(module)
    found = {f"{name} code": _file_digest(files[name]) for name in sorted(files)}
    return found | _versions(libraries)


@cache
def source_digest(root: Path, leaving_out: tuple[str, ...] = ()) -> str:
    """The same for the same source, wherever it is installed."""
    sources = {path.relative_to(root).as_posix(): path for path in root.rglob("*.py")}
    kept = (name for name in sources if not name.startswith(leaving_out))
    return digest({name: _file_digest(sources[name]) for name in kept})


def _file_digest(path: Path) -> str:
    return sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


@cache  # as long as this process lives, it runs the code that it first imported
def _installed(method: str) -> dict[str, str]:
    """An installed method's source, which may be edited under one version, and its libraries."""
    factory, entry = METHODS.load(method), METHODS.entries[method]
    found = _versions(getattr(factory, "requires", ()))
    if entry.module.startswith("fairens."):
        if (package := entry.module.split(".")[1]) in NOT_IN_TRIALS:
            found[f"fairens.{package} code"] = source_digest(PACKAGE / package)
    else:
        found |= {f"{method} entry": entry.value} | code_of(entry.module)
        found |= _versions([entry.dist.name] if entry.dist else [])
    return found


def _versions(libraries: Iterable[str]) -> dict[str, str]:
    """These libraries' versions, and those of what they always require."""
    names = set(libraries)
    for library in [name for name in names if _version(name) != "not installed"]:
        needs = map(Requirement, requires(library) or ())
        names |= {need.name for need in needs if not need.marker}
    return {name: _version(name) for name in sorted(names)}


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return "not installed"
