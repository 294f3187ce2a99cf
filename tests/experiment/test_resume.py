import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import support
from fairens.experiment import fingerprint
from fairens.experiment.run.fitting import SplitFitter
from support import FAIRENS, tables_in, wait_for

STUDY = """
dataset: {path: loans.csv, label: decision, positive: approved, group: sex}
splits: {count: 4, test: 0.2}
methods: [logistic, {method: knn, params: {n_neighbors: 5}}]
"""
STORE = Path("results/.store")


@pytest.fixture
def computed(cli, loans):
    """Run the study once; then give a function that reruns it and counts the trials computed."""

    def run(text=STUDY, options=""):
        Path("study.yaml").write_text(text)
        result = cli(f"run study.yaml --jobs 1 {options}")
        assert result.code == 0
        return int(re.search(r"(\d+) trials computed", result.err)[1])

    assert run() == 12
    return run


def test_only_what_is_new_is_computed(computed):
    before = tables_in(Path("results/study"))
    assert computed() == 0
    assert tables_in(Path("results/study")) == before
    assert computed(options="--splits 5") == 3
    assert computed(STUDY.replace("[logistic", "[label_flipping, logistic")) == 4
    assert computed(STUDY.replace("knn,", "knn, label: Renamed,")) == 0


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("n_neighbors: 5", "n_neighbors: 7", 4),
        ("test: 0.2", "test: 0.3", 12),
        ("methods", "seed: 1\nmethods", 12),
        ("methods", "encoding: ordinal\nmethods", 12),
        ("positive: approved", "positive: denied", 12),
        ("group: sex", "group: sex, favourable: denied", 12),
        ("group: sex", "group: sex, drop: savings", 12),
    ],
)
def test_a_changed_setting_is_never_served_stale(undrawn, computed, old, new, expected):
    assert computed(STUDY.replace(old, new)) == expected


def test_changed_data_code_or_libraries_are_never_served_stale(
    undrawn, computed, loans, monkeypatch
):
    loans.loc[5, "savings"] += 0.01
    loans.to_csv("loans.csv", index=False)
    assert computed() == 12
    monkeypatch.setattr(fingerprint, "_version", lambda name: "99")
    assert computed() == 12
    monkeypatch.setattr(fingerprint.platform, "python_version", lambda: "3.99.0")
    assert computed() == 12
    Path("code").mkdir()
    Path("code/method.py").write_text("edited = True")
    monkeypatch.setattr(fingerprint, "PACKAGE", Path("code").resolve())
    assert computed() == 12


def test_a_library_is_known_under_the_name_that_it_was_installed_by(tmp_path, monkeypatch):
    info = tmp_path / "trees_cpu-7.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: trees-cpu\nVersion: 7.0\n")
    (info / "top_level.txt").write_text("trees\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert fingerprint._versions(fingerprint._providers("trees")) == {"trees-cpu": "7.0"}


@pytest.mark.parametrize("doomed", [STORE, STORE.parent])
def test_the_store_may_be_deleted_in_the_middle_of_a_run(undrawn, computed, monkeypatch, doomed):
    computed(options="--splits 6 --out whole")
    train = SplitFitter.train

    def deleting(fitter, spec):
        if fitter.index == 4:
            shutil.rmtree(doomed, ignore_errors=True)
        return train(fitter, spec)

    monkeypatch.setattr(SplitFitter, "train", deleting)
    assert computed(options="--splits 6") == 6
    assert tables_in(Path("results/study")) == tables_in(Path("whole/study"))


@pytest.mark.parametrize("damage", ["garbage", "truncated", "altered"])
def test_a_damaged_store_is_rebuilt(undrawn, computed, damage):
    before = tables_in(Path("results/study"))
    for file in STORE.glob("[!.]*"):
        content = file.read_bytes()
        torn = b"\n".join(line[:100] for line in content.splitlines())
        spoiled = {"garbage": b"\xff\0" * 500, "altered": content.replace(b"0.", b"0.1")}
        file.write_bytes(spoiled.get(damage, torn))
    assert (computed(), computed()) == (12, 0)
    assert tables_in(Path("results/study")) == before


def test_two_runs_into_one_folder(computed):
    line = [*FAIRENS, "run", "study.yaml", "--jobs", "1", "--splits", "30", "--out", "both"]
    runs = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(2)]
    computed(options="--splits 30")
    assert [run.wait() for run in runs] == [0, 0]
    assert tables_in(Path("both/study")) == tables_in(Path("results/study"))
    assert computed(options="--splits 30 --out both") == 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_same_bytes(
    cli, tmp_path, loans, monkeypatch, how
):
    Path("study.yaml").write_text(STUDY.replace("logistic", "Gated").replace("4,", "6,"))
    Path("gated.py").write_text(support.GATED)
    monkeypatch.setenv("GATE", str(tmp_path))
    line = "run study.yaml --plugin gated.py"
    run = subprocess.Popen(
        [*FAIRENS, *line.split(), "--jobs", "2"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    )

    def stored():
        return sum(file.read_bytes().count(b"\n") for file in (tmp_path / STORE).glob("[!.]*"))

    wait_for(lambda: len(list(tmp_path.glob("started/*"))) >= 3 and stored() >= 3)
    children = psutil.Process(run.pid).children(recursive=True)
    os.killpg(run.pid, signal.SIGINT) if how == "ctrl-c" else run.kill()
    errors = run.communicate(timeout=30)[1]
    assert children
    assert run.returncode == (130 if how == "ctrl-c" else -signal.SIGKILL)
    assert b"Traceback" not in errors
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 30)

    kept = stored()
    (tmp_path / "open").touch()
    # As a command again: a plugin's key covers the user's loaded modules, which here are the tests.
    resumed = support.command(*line.split(), "--jobs", 1, cwd=tmp_path)
    assert f"{18 - kept} trials computed, {kept} reused" in resumed.stderr
    cli(f"{line} --jobs 1 --out fresh")
    assert tables_in(tmp_path / "results/study") == tables_in(tmp_path / "fresh/study")
