"""Loading methods, datasets and metrics from local Python files."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from inspect import isclass
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

import psutil

from fairens.errors import InputError
from fairens.experiment.fingerprint import (
    files_digest,
    installed_versions,
    modules_in,
    user_modules,
)
from fairens.experiment.method_spec import UserCode, UserMethod, as_factory, is_estimator
from fairens.parameters import parameters_of, quote_unresolved_annotations


@contextmanager
def plugin_files(paths: Sequence[str | Path]) -> Iterator[UserCode]:
    """What the files define. Inside the block, they and the modules beside them can be imported."""
    user_code, files = UserCode(), list(dict.fromkeys(map(Path, paths)))
    if not files:
        yield user_code
        return
    with _importable([path.absolute().parent for path in files]):
        modules = {path: _import(path) for path in files}
        for path, module in modules.items():
            _register(module, path, user_code)
        if user_code.methods:
            code = _code(modules, {method.module for method in user_code.methods.values()})
            user_code.methods = {
                name: replace(method, code=code) for name, method in user_code.methods.items()
            }
        yield user_code


def _code(modules: dict[Path, ModuleType], with_methods: set[str]) -> dict[str, str]:
    """All that the files' methods could depend on: the user's own source, and every library."""
    folders = [path.absolute().parent for path in modules]
    files = {*modules_in(folder) for folder in folders}
    loaded = set(user_modules().values()) - files
    # A file of metrics alone can be edited freely, unless another file may import it.
    for path in (path.absolute() for path in modules if path.stem not in with_methods):
        name = re.compile(rb"\b%b\b" % re.escape(path.stem.encode()))
        if not any(name.search(other.read_bytes()) for other in files - {path} if other.is_file()):
            files.discard(path)
    return {"plugin code": files_digest(files | loaded, folders[0])} | installed_versions()


@contextmanager
def _importable(folders: list[Path]) -> Iterator[None]:
    """Run these folders' source as it is now, and not as a notebook imported it some time ago."""

    def in_folders() -> dict[str, Path]:
        return {n: f for n, f in user_modules().items() if any(map(f.is_relative_to, folders))}

    started, loaded = psutil.Process().create_time(), user_modules()
    if edited := {n: f for n, f in loaded.items() if f.exists() and f.stat().st_mtime > started}:
        _forget(edited | in_folders())
    before, no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path[:0] = map(str, folders)  # as for a script; worker processes inherit it
    sys.dont_write_bytecode = True  # Python trusts a compiled copy of the same size and second
    invalidate_caches()
    try:
        yield
    finally:
        for folder in folders:
            sys.path.remove(str(folder))
        sys.dont_write_bytecode = no_bytecode
        _forget({name: file for name, file in in_folders().items() if name not in before})


def _import(path: Path) -> ModuleType:
    if not path.is_file() or path.suffix != ".py" or "." in path.stem:
        raise InputError(f"a plugin is a file named like mine.py, and {path} is not one")
    location = find_spec(path.stem)
    if not (location and location.has_location and path.samefile(str(location.origin))):
        raise InputError(f"Python already has a module named {path.stem!r}; rename {path}")
    try:
        module = import_module(path.stem)
        # A lazy import becomes a plain one, so that its name can be a method, and can be pickled.
        for name in list(vars(module)):
            with suppress(ImportError):  # it may be of a library that only another method needs
                getattr(module, name)
        quote_unresolved_annotations(path.stem)
        return module
    except (Exception, SystemExit) as error:
        frames = [f for f in extract_tb(error.__traceback__) if Path(f.filename).name == path.name]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise InputError(f"{path}{line}: {type(error).__name__}: {error}") from error


def _forget(files: dict[str, Path]) -> None:
    """Whole packages go, since each holds its modules. Compiled code cannot be imported twice."""
    packages = {name.partition(".")[0] for name in files}
    packages -= {name.partition(".")[0] for name, path in files.items() if path.suffix != ".py"}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def _register(module: ModuleType, path: Path, user_code: UserCode) -> None:
    """A function is a metric if it starts with `y_true`. Otherwise the config says what it is."""
    written = user_modules()
    for name, value in vars(module).items():
        home = getattr(value, "__module__", None)
        # A function or class counts if the user wrote it, here or in a module of their own.
        if name.startswith("_") or not (
            is_estimator(value) or (callable(value) and home in written)
        ):
            continue
        if isclass(value) and not hasattr(value, "fit"):
            continue
        factory = as_factory(value)
        earlier = user_code.datasets.get(name) or user_code.metrics.get(name)
        if earlier not in (None, factory):
            raise InputError(f"{path} and another plugin file both define {name!r}; rename one")
        if list(parameters_of(factory))[:1] == ["y_true"]:
            user_code.metrics[name] = factory
        else:
            user_code.methods[name] = UserMethod(factory, module=path.stem)
            user_code.datasets[name] = factory
