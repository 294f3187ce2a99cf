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
# Tests run side by side, so each has one core. A command starts workers only if it states --jobs.
os.environ["OMP_NUM_THREADS"] = os.environ["LOKY_MAX_CPU_COUNT"] = "1"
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
def undrawn(monkeypatch):
    """Drawing is most of a small run's time, so a test that reads only the tables leaves it out."""
    monkeypatch.setattr("fairens.experiment.job.stored_figures", lambda *_: [])


@pytest.fixture
def no_download(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("tests download nothing")

    monkeypatch.setattr(bundled.pooch, "HTTPDownloader", lambda **options: refuse)
