"""Too much, too little, and nowhere to write."""

import errno
import gzip
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from fairens import files
from support import FAIRENS, LOANS, command, tables_in

THOUSAND = list(range(1, 1001))
ALIASES = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
AUDIT = ["--prediction", "p", "--positive", "1", "--group", "g"]
TOO_MUCH = {
    "grid.yaml": (
        f"dataset: crime\nmethod: fairret\ngrid: {{n_steps: {THOUSAND}, n_neighbors: {THOUSAND}}}",
        "at most 10,000 grid",
    ),
    "aliases.yaml": (ALIASES, "at most 50,000 values"),
    "loop.yaml": ("a: &a [*a]", "20 levels"),
    "deep.yaml": ("[" * 100_000, "at most 20 levels"),
    "long.yaml": ("#" * 2_000_000, "at most 1,000,000 characters"),
    "wide.csv": ("g,p" + ",x" * 6000 + "\n", "5,000 columns"),
    "packed.csv.gz": ("a,1\n" * 250_000, "500 MB"),
}


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_within_caps_on_memory_and_time(tmp_path, name):
    text, limit = TOO_MUCH[name]
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) * 3000 if name.endswith("gz") else text.encode())
    words = ["run", path] if name.endswith("yaml") else ["audit", path, *AUDIT]
    result = subprocess.run([*FAIRENS, *words], capture_output=True, text=True, preexec_fn=cap)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert limit in result.stderr


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_full_disk_or_locked_folder_leaves_earlier_results_whole(cli, monkeypatch, code):
    Path("study.yaml").write_text("dataset: compas\nmethod: logistic")
    cli("run study.yaml --splits 1")
    before, names = tables_in(Path("results/study")), sorted(Path("results/study").rglob("*"))
    replacing = files.replacing

    @contextmanager
    def failing(path, **options):
        with replacing(path, **options) as file:
            if path.suffix == ".html":
                file.write(b"<!DOCTYPE")
                raise OSError(code, "no way")
            yield file

    monkeypatch.setattr(files, "replacing", failing)
    result = cli("run study.yaml --splits 2 --jobs 1")
    assert (result.code, "cannot write" in result.err) == (2, True)
    assert (tables_in(Path("results/study")), sorted(Path("results/study").rglob("*"))) == (
        before,
        names,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", ["d.xlsx", "d.parquet", "d.csv.gz"])
def test_a_disk_that_fills_under_predict_gives_one_error_and_leaves_nothing(cli, loans, name):
    def small_disk():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    cli(f"fit {LOANS} --method logistic --out m")
    words = [*FAIRENS, "predict", "m", "loans.csv", "--out", name]
    result = subprocess.run(words, capture_output=True, text=True, preexec_fn=small_disk)
    assert (result.returncode, result.stderr) == (
        2,
        f"error: cannot write {name}: File too large\n",
    )
    assert sorted(path.name for path in Path().iterdir()) == ["loans.csv", "m"]


@pytest.mark.skipif(sys.platform != "linux", reason="the locale is Linux's")
def test_a_file_name_need_not_fit_the_locale(loans, tmp_path):
    (tmp_path / "loans.csv").rename(tmp_path / "prêts.csv")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    roles = LOANS.replace("loans", "prêts")
    for line in (
        f"audit {roles} --prediction decision --out é",
        f"fit {roles} --method logistic --out é.m",
        "predict é.m prêts.csv --out é.xlsx",
    ):
        result = command(*line.split(), cwd=tmp_path, **ascii_only)
        assert result.returncode == 0, result.stderr


def test_a_folder_that_cannot_be_made_is_refused_before_any_work(cli):
    Path("taken").touch()
    result = cli("run crime --out taken/results")
    assert (result.code, result.err.startswith("error: cannot write")) == (2, True)


CELLS = [
    "0",
    "1",
    "2.5",
    "-1e100",
    "1e308",
    "1e-300",
    "",
    "NA",
    "yes",
    "a",
    "=1",
    "1,5",
    "2024-01-31",
    "é",
]
METHODS = ["parity", "parity_knn", "situation_boost", "prejudice_remover", "label_flipping"]


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    max_examples=40,
    phases=[Phase.generate],
)
@given(
    seed=st.integers(0, 99),
    rows=st.integers(1, 60),
    cells=st.lists(st.sampled_from(CELLS), min_size=2, max_size=4),
    rarity=st.floats(0.02, 0.5),
    method=st.sampled_from(METHODS),
)
def test_any_small_table_gives_a_result_or_one_clear_error(cli, seed, rows, cells, rarity, method):
    random = np.random.default_rng(seed)
    table = {
        "x": random.choice(cells, rows),
        "z": random.integers(0, 4, rows),
        "sex": random.choice(["a", "b", "c", ""], rows, p=[0.95 - rarity, rarity, 0.03, 0.02]),
        "decision": np.where(random.random(rows) < rarity, "approved", "denied"),
    }
    pd.DataFrame(table).to_csv("loans.csv", index=False)
    audit = f"audit {LOANS} --prediction decision --situation --within z"
    for line in (
        audit,
        f"fit {LOANS} --method {method} --out m",
        "predict m loans.csv --out d.csv",
    ):
        result = cli(line)
        assert result.code in (0, 1) or re.fullmatch("error: .*\n", result.err)
        assert not re.search(r"\b(nan|inf)\b|Error|Warning", result.out + result.err)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("redirection", "error"),
    [
        (">&-", ""),
        ("| head -0", ""),
        (">/dev/full", "error: cannot write the output: No space left on device\n"),
    ],
)
@pytest.mark.parametrize("form", ["", "--json"])
def test_a_closed_or_full_stdout_gives_no_traceback(tmp_path, form, redirection, error):
    (tmp_path / "t.csv").write_text("g,p\n" + "a,1\na,0\nb,1\nb,0\n" * 20)
    line = f"{shlex.join([*FAIRENS, 'audit', 't.csv', *AUDIT])} --favourable 1 {form} {redirection}"
    result = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    said = re.sub("The outcome .*\n", "", result.stderr)
    assert (result.returncode, said) == (2 if error else 0, error)
