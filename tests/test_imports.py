"""Data flows from config to report, and imports run the other way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fairens

PACKAGE = Path(fairens.__file__).parent
BASICS = {"errors", "fairness", "metrics", "options", "outputs", "parameters", "plugins", "text"}
MAY_IMPORT = {
    "neighbors": set(),
    "tables": set(),
    "scoring": {"neighbors"},
    "methods": {"neighbors", "scoring"},
    "serving": {"datasets", "methods", "scoring", "tables"},
    "datasets": {"tables"},
    "experiment": {"datasets", "methods", "neighbors", "tables"},
    "reporting": {"experiment", "datasets", "tables"},
    "auditing": {"reporting", "datasets", "methods", "neighbors", "tables"},
    "reproduction": {"reporting", "experiment", "datasets", "methods", "neighbors"},
    "workflows": {
        "serving",
        "auditing",
        "reproduction",
        "reporting",
        "experiment",
        "datasets",
        "methods",
        "tables",
    },
    "cli": {"workflows", "serving", "auditing", "reporting", "experiment", "datasets", "tables"},
}


def imports():
    """Each module's imports from within the package, those inside functions too."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        found[name] = {
            each.removeprefix("fairens.") for each in modules if each.startswith("fairens.")
        }
    return {name: own for name, own in found.items() if not name.startswith("__")}


def test_imports_run_one_way():
    for module, imported in imports().items():
        layer = module.partition(".")[0]
        allowed = BASICS | {layer} | MAY_IMPORT.get(layer, set())
        assert {each.partition(".")[0] for each in imported} <= allowed, module
    order = list(TopologicalSorter(imports()).static_order())  # raises on a cycle
    assert order.index("methods.base") < order.index("workflows.run")


def test_methods_know_nothing_of_files():
    used = set().union(*(own for name, own in imports().items() if name.startswith("methods")))
    assert not used & {"outputs", "text", "plugins"}


def test_every_public_name_loads_and_the_types_ship():
    assert all(getattr(fairens, name) for name in fairens.__all__)
    assert (PACKAGE / "py.typed").exists()
