import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import support
from fairens.cli import main
from fairens.datasets import bundled

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and so do the commands they start
threadpool_limits(1)
os.environ["PYTHONWARNINGS"] = "error::FutureWarning"  # the deprecations that a command would print


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder. Words after the first are kept whole."""
    monkeypatch.chdir(tmp_path)

    def run(line, *words):
        monkeypatch.setattr(sys, "argv", ["fairens", *line.split(), *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code, out=out, err=err)

    return run


@pytest.fixture
def loans(tmp_path):
    table = support.loans()
    table.to_csv(tmp_path / "loans.csv", index=False)
    return table


@pytest.fixture
def no_download(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("tests download nothing")

    monkeypatch.setattr(bundled.pooch, "HTTPDownloader", lambda **options: refuse)
