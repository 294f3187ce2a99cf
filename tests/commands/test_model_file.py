import io
import json
import pickle
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.preprocessing import FunctionTransformer

import fairens
from fairens.workflows.model_file import ABOUT, FORMAT
from fairens.workflows.trusted import ESTIMATORS, type_name
from support import LOANS, ROOT

SAVED = ROOT / "tests" / "saved_models"
FIXTURES = sorted(SAVED.glob("*/*.fairens"))


@pytest.fixture
def rewrite(cli, loans):
    """Fit a model; give a function that changes its members and returns the refusal, if any."""
    cli(f"fit {LOANS} --method gradient_boosting --param max_iter=2 --out m.fairens")

    def change(members=None, **about):
        with ZipFile("m.fairens") as old, ZipFile("changed.fairens", "w") as new:
            kept = {name: old.read(name) for name in old.namelist()}
            kept[ABOUT] = json.dumps(json.loads(kept[ABOUT]) | about)
            for name, content in (kept | (members or {})).items():
                new.writestr(name, content)
        result = cli("predict changed.fairens loans.csv --out decided.csv")
        assert result.code == (0 if Path("decided.csv").exists() else 2)
        return result.err

    return change


def members_of(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.saved_models
@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_released_model_still_loads_and_predicts_the_same(path):
    expected = pd.read_csv(path.with_name("predictions.csv")).query("model == @path.stem")
    decided = fairens.load(path).decide(pd.read_csv(path.with_name("rows.csv")))
    assert decided["prediction"].tolist() == expected["prediction"].tolist()
    assert decided["score"].tolist() == pytest.approx(expected["score"].tolist(), abs=2e-6)


@pytest.mark.saved_models
def test_every_savable_estimator_has_a_fixture_in_the_current_format():
    current = SAVED.glob(f"format_{FORMAT}/*.fairens")
    assert {type_name(fairens.load(path).estimator) for path in current} == set(ESTIMATORS)


def test_truncated_and_foreign_files_are_refused(rewrite, cli):
    class Payload:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    whole = Path("m.fairens").read_bytes()
    for content in (b"", whole[:-200], pickle.dumps(Payload()), skops.io.dumps([1])):
        Path("bad.fairens").write_bytes(content)
        result = cli("predict bad.fairens loans.csv --out decided.csv")
        assert (result.code, "is not a fairens model" in result.err) == (2, True)
    assert not Path("ran").exists()


def test_types_outside_the_list_are_refused(rewrite):
    stranger = skops.io.dumps({"estimator": FunctionTransformer(print), "case_lines": []})
    assert "does not trust ('builtins.print')" in rewrite(members_of(stranger))


def test_a_tree_that_points_outside_itself_is_refused(rewrite):
    estimator = fairens.load("m.fairens").estimator
    estimator._predictors[0][0].nodes["left"][0] = 10**9
    bent = skops.io.dumps({"estimator": estimator, "case_lines": np.array([])})
    assert "is damaged" in rewrite(members_of(bent))


def test_under_another_scikit_learn_it_predicts_the_same_or_names_the_version(rewrite):
    moved = {"rows": [[0.0] * 3], "scores": [0.123]}
    assert "is damaged" in rewrite(probes=moved)
    refusal = rewrite(probes=moved, **{"scikit-learn": "0.1.2"})
    assert "install scikit-learn==0.1.2" in refusal
    assert sklearn.__version__ in refusal
    assert "install fairens 9.0" in rewrite(format=FORMAT + 1, fairens="9.0")
    assert "error" not in rewrite(**{"scikit-learn": "0.1.2"})
