"""Against real Dask processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

import fairens
import support
from fairens.experiment.run import cluster
from support import FAIRENS, command, tables_in, wait_for

distributed = pytest.importorskip("distributed")
STUDY = """
dataset: {path: loans.csv, label: decision, positive: approved, group: sex}
splits: {count: 6}
methods: [gated, label_flipping, {method: parity_knn, grid: {max_gap: [0, 0.1]}}]
"""
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path, loans):
    (tmp_path / "study.yaml").write_text(STUDY)
    (tmp_path / "elsewhere").mkdir()  # the workers' own folder, which has no data
    site = support.install_methods(tmp_path / "site", support.GATED, gated="trial_plugin:Gated")
    variables, processes = {"PYTHONPATH": str(site), "GATE": str(tmp_path)}, []

    def start(*words, **more):
        line, quiet = [sys.executable, "-m", "dask", *words, *LOCAL], subprocess.DEVNULL
        options = {"cwd": tmp_path / "elsewhere", "env": os.environ | variables | more}
        processes.append(subprocess.Popen(line, stderr=quiet, **options))

    def add_workers(*names, **more):
        for name in names:
            start("worker", address, "--name", name, "--nthreads", "1", "--no-nanny", **more)
        with distributed.Client(address) as client:
            client.wait_for_workers(len(processes) - 1, timeout=60)

    note = tmp_path / "scheduler.json"
    try:
        start("scheduler", "--port", "0", "--scheduler-file", str(note))
        wait_for(lambda: note.exists() and note.read_text().strip().endswith("}"))
        address = json.loads(note.read_text())["address"]
        yield SimpleNamespace(
            address=address, add_workers=add_workers, variables=variables, scheduler=processes[0]
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_tables_are_the_same_on_a_cluster_even_if_a_worker_is_killed(dask, tmp_path):
    dask.add_workers("first", "second")
    remote = ["run", "study.yaml", "--scheduler", dask.address, "--out", "killed"]
    run = subprocess.Popen([*FAIRENS, *remote], cwd=tmp_path, env=os.environ | dask.variables)
    wait_for(lambda: len(list(tmp_path.glob("started/*"))) >= 3)
    latest = max(tmp_path.glob("started/*"), key=lambda path: path.stat().st_mtime_ns)
    psutil.Process(int(latest.name.partition("-")[0])).kill()
    (tmp_path / "open").touch()
    assert run.wait(120) == 0

    command("run", "study.yaml", "--jobs", 1, cwd=tmp_path, **dask.variables)
    assert tables_in(tmp_path / "killed/study") == tables_in(tmp_path / "results/study")


def test_a_plugin_file_travels_to_the_workers_and_a_lost_scheduler_is_named(dask, tmp_path):
    dask.add_workers("only")
    (tmp_path / "helper.py").write_text("def strength(): return 1e-9")
    (tmp_path / "mine.py").write_text(
        "import helper\nfrom sklearn.linear_model import LogisticRegression\n"
        "def mine(): return LogisticRegression(alpha=1 / helper.strength())"
    )
    (tmp_path / "own.yaml").write_text("dataset: crime\nsplits: {count: 1}\nmethod: mine")
    remote = [*FAIRENS, "run", "own.yaml", "study.yaml", "--plugin", "mine.py"]
    options = {"cwd": tmp_path, "env": os.environ | dask.variables, "stderr": subprocess.PIPE}
    run = subprocess.Popen([*remote, "--scheduler", dask.address], text=True, **options)
    wait_for(lambda: len(list(tmp_path.glob("started/*"))) >= 3)
    assert "constant in 1 of 1" in (tmp_path / "results/own/summary.md").read_text("utf-8")
    dask.scheduler.kill()
    errors = run.communicate(timeout=60)[1]
    assert (run.returncode, "memory" in errors, "Traceback" in errors) == (2, False, False), errors
    assert f"lost the Dask scheduler at {dask.address}" in errors


def test_a_worker_with_another_version_is_refused_by_name(dask, tmp_path):
    older = tmp_path / "older" / "fairens"
    shutil.copytree(fairens.__path__[0], older)
    with (older / "__init__.py").open("a") as file:
        file.write("__version__ = '0.0.1'\n")
    dask.add_workers("laggard", PYTHONPATH=str(older.parent))
    result = command("run", "crime", "--scheduler", dask.address, cwd=tmp_path)
    assert result.returncode == 2
    assert all(word in result.stderr for word in ("laggard", "fairens 0.0.1", fairens.__version__))


def test_an_unreachable_scheduler_gives_one_message(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = cli("run crime --scheduler", address)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert f"cannot reach a Dask scheduler at {address}" in result.err
