import json
import os
import pickle
import re
import shutil
import stat
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairens
from fairens.serving.describe import facts_of
from fairens.serving.description import Description
from support import LOANS, ROOT

OLD = ROOT / "tests" / "saved_models" / "format_1" / "scikit-learn-1.7"
ROWS = pd.read_csv(OLD / "rows.csv").dropna().query("trade != 'fishing'")
ROWS["opened"] = pd.to_datetime(ROWS["opened"], dayfirst=True).astype(str)


def python(code, **environment):
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(
        [sys.executable, "-c", code], env=variables, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.mark.filterwarnings("error")
def test_every_form_of_rows_gets_the_same_answer(monkeypatch):
    polars = pytest.importorskip("polars")
    model = fairens.load(OLD / "parity.fairens")
    whole, records = model.decide(ROWS, explain=True), ROWS.to_dict("records")
    assert whole.index.equals(ROWS.index)
    monkeypatch.setattr("fairens.serving.model.CELLS_AT_ONCE", 30)  # the rest go in several batches
    numbered = whole.reset_index(drop=True)
    for many in (records, polars.DataFrame(records)):
        assert model.decide(many, explain=True).equals(numbered)
        assert model.predict(many).tolist() == whole["prediction"].tolist()
    assert model.decide(records[0], explain=True).equals(numbered[:1])
    assert model.decide(ROWS.iloc[3], explain=True).equals(whole.iloc[[3]])


@pytest.mark.parametrize("name", ["parity", "parity_knn", "situation_boost", "label_flipping"])
def test_no_rows_give_the_same_columns(name):
    model = fairens.load(OLD / f"{name}.fairens")
    for nothing in ([], ROWS[:0]):
        empty = model.decide(nothing, explain=True)
        assert (len(empty), list(empty)) == (0, list(model.decide(ROWS, explain=True)))


def test_python_gives_the_commands_decisions_and_warns_of_its_notices(cli):
    rows = pd.read_csv(OLD / "rows.csv")
    rows.loc[0] = np.nan
    rows.assign(id="x").to_csv("rows.csv", index=False)
    result = cli("predict", OLD / "parity.fairens", "rows.csv", "--out", "decided.csv")
    with pytest.warns(fairens.InputWarning) as caught:
        decided = fairens.load(OLD / "parity.fairens").decide(pd.read_csv("rows.csv"))
    assert decided.equals(pd.read_csv("decided.csv")[["prediction", "score"]])
    notices = [str(each.message) for each in caught]
    assert {each.filename for each in caught} == {__file__}
    assert [word for word in ("fishing", "debt", "every feature") if word not in str(notices)] == []
    assert notices == result.err.splitlines()


def test_a_kept_group_that_training_never_saw_is_refused_but_a_small_one_is_not(cli, loans):
    loans.loc[:4, "sex"] = "non-binary"
    loans.to_csv("loans.csv", index=False)
    cli(f"fit {LOANS} --keep-group --param estimator=logistic --out m.fairens")
    with warnings.catch_warnings(action="error"):
        assert len(fairens.load("m.fairens").predict(loans[:5])) == 5
    for path, rows in (("m.fairens", loans), (OLD / "parity_kept.fairens", ROWS)):
        with pytest.raises(fairens.InputError, match=r"'sex'.*never saw 'f'"):
            fairens.load(path).predict(rows.assign(sex="F"))


@pytest.mark.parametrize("name", ["parity", "parity_knn"])
def test_threads_and_processes_may_share_a_model_from_its_first_use(name):
    records = ROWS.to_dict("records") * 4
    expected = fairens.load(OLD / f"{name}.fairens").decide(records, explain=True)
    model, interval = fairens.load(OLD / f"{name}.fairens"), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda row: model.decide(row, explain=True), records))
    finally:
        sys.setswitchinterval(interval)
    assert pd.concat(found, ignore_index=True).equals(expected)
    assert pickle.loads(pickle.dumps(model)).decide(records, explain=True).equals(expected)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_model_that_holds_training_rows_is_private_to_its_owner(cli, loans):
    def readers(options):
        assert cli(f"fit {LOANS} --out m.fairens --method {options}").code == 0
        return stat.S_IMODE(Path("m.fairens").stat().st_mode) & 0o044

    Path("m.fairens").touch()
    Path("m.fairens").chmod(0o644)
    assert readers("logistic")
    assert not readers("bagging --param estimator=knn --param n_estimators=2")
    Path("m.fairens").unlink()
    assert not readers("knn")


def test_describe_says_what_the_file_is(cli, loans):
    cli(f"fit {LOANS} --param estimator=logistic --max-gap 0.05 --out m.fairens")
    facts = json.loads(cli("describe m.fairens --json").out)
    checksum = sha256(Path("loans.csv").read_bytes()).hexdigest()
    assert (facts["method"], facts["training_sha256"]) == ("parity", checksum)
    assert [column["name"] for column in facts["columns"]] == ["income", "savings", "trade"]
    [bound] = facts["bounds"]
    assert re.search("selection-rate gap.*5.* by sex", bound)
    assert [row["group"] for row in facts["hold_out"]] == ["female", "male"]
    assert sum(row["count"] for row in facts["hold_out"]) == len(loans) / 5
    shown = cli("describe m.fairens").out
    assert [word for word in (checksum, bound, "female") if word not in shown] == []
    assert facts["bound_met"]
    assert re.search("in training +no bound was exceeded by more than chance", shown)

    old = cli("describe", OLD / "parity_knn.fairens").out
    assert [w for w in ("not recorded", "scikit-learn 1.7", "training rows") if w not in old] == []


def test_hold_out_figures_by_hand():
    counts = {"sex": {"f": ((6, 2), (1, 3)), "m": ((4, 0), (0, 0))}}
    model = replace(
        fairens.load(OLD / "constant.fairens"), description=Description("", hold_out=counts)
    )
    women, men = ([*row.values()][2:] for row in facts_of(model)["hold_out"])
    assert (women, men) == ([12, 5 / 12, 3 / 4, 2 / 8, 9 / 12], [4, 0, None, 0, 1])


def test_loading_and_predicting_from_a_dict_import_numpy_alone():
    record = ROWS.to_dict("records")[0]
    code = (
        f"import fairens, sys; fairens.load({str(OLD / 'parity.fairens')!r}).predict({record});"
        "print({'numba', 'pandas', 'pyarrow', 'scipy', 'sklearn', 'skops'} & set(sys.modules))"
    )
    assert python(code) == "set()"


def test_the_command_works_where_scikit_learn_cannot_be_imported(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    code = f"""
import sys
sys.modules["sklearn"] = sys.modules["skops"] = None
from fairens.cli import app
for model in {[str(OLD / f"{name}.fairens") for name in ("parity", "parity_knn")]}:
    files = {str(tmp_path / "rows.csv")!r}, "--out", {str(tmp_path / "out.csv")!r}
    app(["predict", model, *files, "--explain"], standalone_mode=False)
    app(["describe", model], standalone_mode=False)
"""
    assert python(code).count(f"Wrote {len(ROWS)} rows") == 2


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path, monkeypatch):
    """A plain file stands where each folder would go, which stops even the superuser."""
    skipped = shutil.ignore_patterns("__pycache__", "files")
    shutil.copytree(ROOT / "fairens", tmp_path / "fairens", ignore=skipped)
    for module in [*tmp_path.rglob("__init__.py")]:
        module.with_name("__pycache__").touch()
    (nowhere := tmp_path / "home").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    code = (
        "import numpy as np, fairens.methods.case_based.flipping, fairens.neighbors.voting as v;"
        "print(v.vote(np.ones(2, bool), np.ones(2), np.arange(2)), v.vote.stats.cache_path)"
    )
    assert python(code, HOME=nowhere, XDG_CACHE_HOME=nowhere) == "1.0 None"
