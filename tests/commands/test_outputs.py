"""What an output may replace, and what a stopped command leaves."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import LOANS

FIT = f"fit {LOANS} --method logistic"


def test_an_output_replaces_only_its_own_kind(cli, loans):
    writers = {"m": FIT} | dict.fromkeys(
        ["d.csv", "d.csv.gz", "d.xlsx", "d.parquet"], "predict m loans.csv"
    )
    for name, line in writers.items():
        Path(name).touch()  # as mktemp leaves it
        assert [cli(f"{line} --out {name}").code for _ in range(2)] == [0, 0]
    contents = {name: Path(name).read_bytes() for name in writers}
    for name, line in [*writers.items(), ("d.csv", "export compas")]:
        for other in (content for own, content in contents.items() if own != name):
            Path(name).write_bytes(other)
            result = cli(f"{line} --out {name}")
            assert (result.code, f"{name} exists and is not a" in result.err) == (2, True)
            assert Path(name).read_bytes() == other
        Path(name).write_bytes(contents[name])


# Signals itself in the midst of writing, with both the draft and the rows' folder on disk.
STOPPED = """
import signal, sys
from fairens.cli import main
from fairens.tables.formats import workbook
stop, cells = signal.Signals[sys.argv.pop()], workbook._cells
signal.signal(stop, getattr(signal, sys.argv.pop()))
workbook._cells = lambda *given: signal.raise_signal(stop) or cells(*given)
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the signals are POSIX's")
@pytest.mark.parametrize(
    ("stop", "action"), [("SIGTERM", "SIG_DFL"), ("SIGHUP", "SIG_DFL"), ("SIGHUP", "SIG_IGN")]
)
def test_a_signal_leaves_no_draft_and_nohup_still_works(cli, loans, stop, action):
    cli(f"{FIT} --out m")
    words = ["predict", "m", "loans.csv", "--out", "d.xlsx", action, stop]
    code = subprocess.run([sys.executable, "-c", STOPPED, *words]).returncode
    left = {path.name for path in Path().iterdir()} - {"loans.csv", "m"}
    assert (code, left) == (
        (0, {"d.xlsx"}) if action == "SIG_IGN" else (-signal.Signals[stop], set())
    )
