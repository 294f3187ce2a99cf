"""The options that say how a table is read, in Python and on the command line."""

import subprocess
import sys
from pathlib import Path

import pytest
import typer

from fairens.cli.arguments import NoRepeats, expand
from fairens.errors import InputError
from fairens.tables.options import ColumnOptions, TableSource

REQUIRED = "t.csv --label y --positive 1 --group g"


def parsed(line):
    app, seen = typer.Typer(), []

    @app.command(cls=NoRepeats)
    @expand
    def command(source: TableSource, seed: int = 0):
        seen.append(source)

    app(line.split(), standalone_mode=False)
    return seen[0]


def test_the_command_line_and_python_make_the_same_object():
    line = f"{REQUIRED} --group h --type z=category --bands a=1,2 --min-group 2% --no-header"
    stated = {"types": {"z": "category"}, "bands": {"a": [1, 2]}, "min_group": "2%"}
    source = TableSource(
        Path("t.csv"), label="y", positive=1, group=["g", "h"], no_header=True, **stated
    )
    assert parsed(line) == source
    assert TableSource(source.path, **source.options()) == source
    assert parsed(REQUIRED).options() == {"group": "g", "positive": "1", "label": "y"}


@pytest.mark.parametrize("repeated", ["--label z", "--seed 1 --seed=2", "--sheet a --sheet a"])
def test_a_repeated_option_that_takes_one_value_is_refused(repeated):
    with pytest.raises(InputError, match="takes one value, but was given 2 times"):
        parsed(f"{REQUIRED} {repeated}")


@pytest.mark.parametrize(("stated", "rows"), [(30, 30), ("30", 30), ("7%", 21), ("0.5 %", 2)])
def test_the_smallest_group_is_a_count_or_a_share(stated, rows):
    assert ColumnOptions(group="g", min_group=stated).min_group_rows(300) == rows


@pytest.mark.parametrize(
    "slip",
    [{"min_group": -1}, {"min_group": 0.02}, {"decimal": ";"}, {"encoding": "x"}, {"cutoff": 1}],
)
def test_a_bad_value_is_refused_by_its_name(slip):
    with pytest.raises(InputError, match=f"^{next(iter(slip))} takes"):
        ColumnOptions(group="g", **slip)


def test_declaring_the_options_imports_no_numerical_library():
    code = "import sys, fairens.cli.arguments; assert not {'numpy', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
