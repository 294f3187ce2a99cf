"""Data flows from config to report, and imports run the other way."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import fairens

PACKAGE = Path(fairens.__file__).parent
SHARED = {"errors", "fairness", "files", "metrics", "parameters", "plugins", "spelling"}
# A package may import those below it.
LAYERS = [
    *("cli", "reproduction", "training", "auditing", "experiment", "serving", "datasets"),
    *("tables", "methods", "predictors", "neighbors", "document"),
]
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or not path.name.startswith("__")
}


def imported_by(source):
    """The package's modules that this code imports, in any form and inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            whole = {f"{node.module}.{alias.name}" for alias in node.names}
            modules = {name for name in whole if name.removeprefix("fairens.") in SOURCES}
            names |= modules if modules == whole else {*modules, node.module}
    return {name.removeprefix("fairens.") for name in names if name.startswith("fairens.")}


IMPORTS = {name: imported_by(path.read_text("utf-8")) for name, path in SOURCES.items()}


@pytest.mark.parametrize(
    "line", ["import fairens.cli as c", "from fairens import cli", "from fairens.cli import app"]
)
def test_every_form_of_import_is_seen(line):
    assert imported_by(f"def f():\n    {line}") == {"cli"}


def test_imports_run_one_way():
    for module, imported in IMPORTS.items():
        layer = module.partition(".")[0]
        below = [] if layer in SHARED else LAYERS[LAYERS.index(layer) :]
        assert {each.partition(".")[0] for each in imported} <= {*SHARED, *below}, module
    order = list(TopologicalSorter(IMPORTS).static_order())  # raises on a cycle
    assert order.index("methods.base") < order.index("experiment.job")


def test_methods_know_nothing_of_files():
    used = set().union(*(own for name, own in IMPORTS.items() if name.startswith("methods")))
    assert not used & {"files", "plugins"}


def test_the_runner_knows_methods_only_by_their_traits():
    used = set().union(*(own for name, own in IMPORTS.items() if name.startswith("experiment")))
    assert {each for each in used if each.startswith("methods")} == {"methods.traits"}


def test_only_the_command_line_spells_an_option():
    for name, path in SOURCES.items():
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = (
            node.value
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant) and node not in docstrings
        )
        spelled = [text for text in texts if re.search(r"(?<![\w-])--[a-z]{2}", str(text))]
        assert name.startswith(("cli", "spelling")) or not spelled, name


def test_every_public_name_loads_and_the_types_ship():
    assert all(getattr(fairens, name) for name in fairens.__all__)
    assert (PACKAGE / "py.typed").exists()
