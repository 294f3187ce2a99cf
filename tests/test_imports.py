"""Data flows from config to report, and imports run the other way."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import fairens
from support import LOANS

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


def test_no_two_files_or_classes_share_a_name_unless_they_share_a_job():
    files = Counter(path.stem for path in SOURCES.values())
    texts = "".join(path.read_text("utf-8") for path in SOURCES.values())
    classes = Counter(re.findall(r"^class (\w+)", texts, re.MULTILINE))
    shared = {name for name, times in (files + classes).items() if times > 1}
    assert shared == {"__init__", "base", "classifier", "report"}


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", "numpy pandas rich"),
        (
            "audit loans.csv --prediction decision --positive approved --group sex",
            "sklearn scipy.stats numba matplotlib jinja2",
        ),
        (f"fit {LOANS} --out m", "numba matplotlib"),
        ("predict m loans.csv --out d.csv", "sklearn scipy numba"),
    ],
)
def test_a_command_loads_no_slow_library_that_it_can_do_without(cli, loans, line, unwanted):
    cli(f"fit {LOANS} --out m")
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import fairens.__main__"
    )
    result = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True)
    imported = set(result.stdout.decode().splitlines()[-1].split())
    assert (result.returncode, "typer" in imported) == (0, True)
    assert not imported & set(unwanted.split())


def test_methods_know_nothing_of_files():
    used = set().union(*(own for name, own in IMPORTS.items() if name.startswith("methods")))
    assert not used & {"files", "plugins"}


def test_the_runner_knows_methods_only_by_their_traits():
    used = set().union(*(own for name, own in IMPORTS.items() if name.startswith("experiment")))
    assert {each for each in used if each.startswith("methods")} == {
        "methods.traits",
        "methods.monotone",
    }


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
