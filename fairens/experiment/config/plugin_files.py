"""Loading methods, datasets and metrics from local Python files."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source, find_spec
from inspect import isclass
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

import psutil

from fairens.errors import InputError
from fairens.experiment.fingerprint import code_of
from fairens.experiment.imports import reach_of
from fairens.experiment.method_spec import Own, OwnMethod, as_factory, is_estimator
from fairens.parameters import parameters_of, quote_unresolved_annotations


@contextmanager
def plugin_files(paths: Sequence[str | Path]) -> Iterator[Own]:
    """What the files define. Inside the block, they and the modules beside them can be imported."""
    own = Own()
    with ExitStack() as stack:
        for path in dict.fromkeys(map(Path, paths)):
            _register(stack.enter_context(_imported(path)), path, own)
        yield own


@contextmanager
def _imported(path: Path) -> Iterator[ModuleType]:
    if not path.is_file() or path.suffix != ".py" or "." in path.stem:
        raise InputError(f"a plugin is a file named like mine.py, and {path} is not one")
    folder, before = str(path.absolute().parent), set(sys.modules)
    sys.path.insert(0, folder)  # as for a script; worker processes inherit it
    invalidate_caches()
    files: dict[str, Path] = {}
    try:
        spec = find_spec(path.stem)
        if not (spec and spec.has_location and path.samefile(str(spec.origin))):
            raise InputError(f"Python already has a module named {path.stem!r}; rename {path}")
        files = reach_of(path.stem).files
        _forget_if_edited(files)
        yield _import(path)
    finally:
        sys.path.remove(folder)
        _forget({n: files[n] for n in files.keys() - before if files[n].is_relative_to(folder)})


def _import(path: Path) -> ModuleType:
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


def _forget_if_edited(files: dict[str, Path]) -> None:
    """Run the source as it is now, and not as a notebook imported it some time ago."""
    for path in files.values():
        with suppress(OSError):  # Python trusts a compiled copy of the same size and second
            Path(cache_from_source(str(path))).unlink()
    started = psutil.Process().create_time()
    if any(path.stat().st_mtime > started for path in files.values()):
        _forget(files)


def _forget(files: dict[str, Path]) -> None:
    """Whole packages go, since each holds its modules. Compiled code cannot be imported twice."""
    packages = {name.partition(".")[0] for name in files}
    packages -= {name.partition(".")[0] for name, path in files.items() if path.suffix != ".py"}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def _register(module: ModuleType, path: Path, own: Own) -> None:
    """A function is a metric if it starts with `y_true`. Otherwise the config says what it is."""
    code = code_of(module.__name__)
    for name, value in vars(module).items():
        home = getattr(value, "__module__", None)
        # A function or class counts if the user wrote it, here or in a module of their own.
        if name.startswith("_") or not (
            is_estimator(value) or (callable(value) and f"{home} code" in code)
        ):
            continue
        if isclass(value) and not hasattr(value, "fit"):
            continue
        factory, earlier = as_factory(value), own.datasets.get(name) or own.metrics.get(name)
        if earlier not in (None, factory):
            raise InputError(f"{path} and another plugin file both define {name!r}; rename one")
        if list(parameters_of(factory))[:1] == ["y_true"]:
            own.metrics[name] = factory
        else:
            own.methods[name], own.datasets[name] = OwnMethod(factory, code, path.stem), factory
