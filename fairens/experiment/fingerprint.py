"""Digests of the code and libraries that a result depends on."""

import json
import os
import platform
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from importlib.metadata import (
    PackageNotFoundError,
    distributions,
    packages_distributions,
    requires,
    version,
)
from pathlib import Path
from typing import Any
from uuid import uuid4

from packaging.requirements import Requirement

import fairens
from fairens.plugins import METHODS

PACKAGE = Path(fairens.__file__).parent
LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")
INSTALLED = {"site-packages", "dist-packages"}  # the folders that installers write to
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
    versions = {
        "fairens": fairens.__version__,
        "python": platform.python_version(),
        "fairens code": source_digest(PACKAGE, NOT_IN_TRIALS),
    }
    versions |= {library: _version(library) for library in LIBRARIES}
    for method in sorted(methods):
        versions |= _installed(method)
    return versions


@cache
def installed_versions() -> dict[str, str]:
    """Every library's, since a plugin may import any."""
    return dict(sorted((library.name, library.version) for library in distributions()))


def user_modules() -> dict[str, Path]:
    """The files of the loaded modules that neither Python, an installer nor fairens provides."""
    provided = (PACKAGE, Path(sysconfig.get_path("stdlib")))
    files = {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__")) and "__main__" not in name
    }
    return {
        name: path
        for name, path in files.items()
        if not (INSTALLED.intersection(path.parts) or any(map(path.is_relative_to, provided)))
    }


def modules_in(folder: Path) -> Iterator[Path]:
    """The source files that could be imported from this folder."""
    for parent, folders, files in folder.walk():
        folders[:] = filter(str.isidentifier, folders)
        yield from (parent / name for name in files if name.endswith(".py"))


def files_digest(files: Iterable[Path], root: Path) -> str:
    """The same for the same source, wherever it lies."""
    return digest(
        {Path(os.path.relpath(path, root)).as_posix(): _digest_of(path) for path in files}
    )


@cache
def source_digest(root: Path, leaving_out: tuple[str, ...] = ()) -> str:
    """Of a package that this process has loaded."""
    paths = {path.relative_to(root).as_posix(): path for path in modules_in(root)}
    return files_digest((paths[name] for name in paths if not name.startswith(leaving_out)), root)


def _digest_of(path: Path) -> str:
    try:
        return sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    except OSError:
        return ""  # what cannot be read cannot be imported


@cache  # as long as this process lives, it runs the code that it first imported
def _installed(method: str) -> dict[str, str]:
    """An installed method's source, which may be edited under one version, and its libraries."""
    factory, entry = METHODS.load(method), METHODS.entries[method]
    versions = _versions({*_providers(name) for name in getattr(factory, "requires", ())})
    if entry.module.startswith("fairens."):
        if (package := entry.module.split(".")[1]) in NOT_IN_TRIALS:
            versions[f"fairens.{package} code"] = source_digest(PACKAGE / package)
    else:
        package = entry.module.partition(".")[0]
        file = Path(str(sys.modules[package].__file__ or sys.modules[entry.module].__file__))
        alone = file.parent.name in INSTALLED  # the modules beside it are other libraries
        code = files_digest([file] if alone else modules_in(file.parent), file.parent)
        versions |= {f"{method} entry": entry.value, f"{package} code": code}
        versions |= _versions([entry.dist.name] if entry.dist else [])
    return versions


@cache
def _providers(module: str) -> list[str]:
    """The names that a library is installed under, such as xgboost-cpu for xgboost."""
    if _version(module) != "not installed":
        return [module]  # which spares a slow search
    return packages_distributions().get(module, [module])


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
