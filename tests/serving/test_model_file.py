import io
import json
import pickle
import random
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import fairens
from fairens.serving import archive
from fairens.serving.archive import MANIFEST
from fairens.serving.describe import as_document, facts_of
from fairens.serving.format_2 import sealed
from fairens.serving.format_3 import FORMAT, model_bytes
from support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::fairens.InputWarning")  # the rows have blanks

OLD = ROOT / "tests" / "saved_models" / "format_1" / "scikit-learn-1.8"
NEWEST = OLD.parents[1] / f"format_{FORMAT}"
FROM_PYTHON = ("lightgbm", "forest_pipeline")
ROWS = pd.read_csv(OLD / "rows.csv")
ODD_VALUES = [None, True, -1, 0, 10**30, 0.5, float("nan"), "", "=1", [], [[]], {}, {"kind": "os"}]


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def current(name):
    return model_bytes(fairens.load(OLD / f"{name}.fairens"))


def members_of(content):
    with ZipFile(io.BytesIO(content)) as members:
        return {name: members.read(name) for name in members.namelist()}


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def from_bytes(content):
        Path("m.fairens").write_bytes(content)
        return fairens.load("m.fairens")

    return from_bytes


@pytest.mark.parametrize("path", sorted(OLD.glob("*.fairens")), ids=lambda path: path.stem)
def test_saving_loses_nothing_and_names_no_class(load, path):
    content = current(path.stem)
    again = load(content)
    assert again.decide(ROWS, explain=True).equals(fairens.load(path).decide(ROWS, explain=True))
    assert model_bytes(again) == content
    manifest = members_of(content)[MANIFEST]
    assert not [word for word in (b"Classifier", b"sklearn", b"fairens.") if word in manifest]


def test_a_change_to_any_byte_is_refused_and_so_is_any_cut(load):
    whole = current("logistic")
    for place in range(0, len(whole), 7):
        changed = bytearray(whole)
        changed[place] ^= 1 << place % 8
        for content in (changed, whole[:place]):
            with pytest.raises(fairens.InputError, match=r"^m\.fairens is [^\n]*$"):
                load(content)


def test_an_edit_with_a_zip_tool_is_refused(load):
    whole, buffer = current("logistic"), io.BytesIO()
    with ZipFile(buffer, "w") as edited:
        edited.comment = whole[-64:]
        for name, content in members_of(whole).items():
            edited.writestr(name, content.replace(b'"denied"', b'"waived"'))
    with pytest.raises(fairens.InputError, match="altered"):
        load(buffer.getvalue())


def test_the_commands_refuse_a_foreign_file_in_one_line_and_run_none_of_it(cli, loans):
    members = members_of(current("logistic"))
    hidden = sealed(members | {"arrays/0.npy": as_npy(np.array([Payload()]))})
    for content in (b"", pickle.dumps(Payload()), sealed({MANIFEST: b"[" * 10**5}), hidden):
        Path("bad.fairens").write_bytes(content)
        for line in ("predict bad.fairens loans.csv --out decided.csv", "describe bad.fairens"):
            result = cli(line)
            assert (result.code, len(result.err.splitlines())) == (2, 1)
            assert "is not a fairens model" in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["bad.fairens", "loans.csv"]


def test_a_format_1_file_that_names_another_class_or_was_edited_is_refused(load):
    members = members_of((OLD / "logistic.fairens").read_bytes())
    load(sealed(members))
    schema = members["schema.json"].replace(b"sklearn.linear_model._logistic", b"pathlib")
    [weights] = [name for name, npy in members.items() if b"'shape': (1, " in npy]
    doubled = as_npy(2 * np.load(io.BytesIO(members[weights])))
    for change in ({"schema.json": schema}, {weights: doubled}):
        with pytest.raises(fairens.InputError, match="damaged"):
            load(sealed(members | change))


def test_a_later_format_names_the_release_to_install(load):
    manifest = json.dumps({"format": FORMAT + 1, "fairens": "9.0"}).encode()
    with pytest.raises(fairens.InputError, match=r"install fairens '9\.0'"):
        load(sealed({MANIFEST: manifest}))


def test_a_file_that_unpacks_to_too_much_is_refused(load, monkeypatch):
    content = current("knn")
    monkeypatch.setattr(archive, "MAX_BYTES", len(content))
    with pytest.raises(fairens.InputError, match="too large"):
        load(content)


def places(tree):
    """Every (container, key) in some JSON."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def mutated(members, chance):
    """One value or one array changed."""
    name = chance.choice([MANIFEST, chance.choice(list(members))])
    if name.endswith(".json"):
        tree = json.loads(members[name])
        everywhere = list(places(tree))
        (container, key), (other, other_key) = chance.sample(everywhere, 2)
        container[key] = json.loads(
            json.dumps(chance.choice([*ODD_VALUES, *[other[other_key]] * 6]))
        )
        return members | {name: json.dumps(tree).encode()}
    array = np.load(io.BytesIO(members[name]))
    bent = array.copy()
    if array.size and array.dtype.kind in "if":
        bent.flat[chance.randrange(array.size)] = chance.choice([-2, -1, 0, 1, 7, 2**30])
    shapes = [np.atleast_1d(array)[1:], array[None], array.T, np.zeros(array.shape, "u1")]
    return members | {name: as_npy(chance.choice([bent, bent, *shapes]))}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        *((name, current) for name in ("parity", "parity_kept", "parity_knn", "label_flipping")),
        ("adaboost_of_trees", current),
        *((name, lambda name: (NEWEST / f"{name}.fairens").read_bytes()) for name in FROM_PYTHON),
        ("gradient_boosting", lambda name: (OLD / f"{name}.fairens").read_bytes()),
        ("label_flipping", lambda name: (OLD / f"{name}.fairens").read_bytes()),
    ],
)
def test_a_forged_file_is_refused_or_works(load, name, write, trials=60):
    """With a fresh checksum, only the checks of its content stand between it and the scoring."""
    members, chance, opened = members_of(write(name)), random.Random(0), 0
    rows = pd.read_csv(NEWEST / "rows.csv") if name in FROM_PYTHON else ROWS
    for _ in range(trials):
        with suppress(fairens.InputError):
            model = load(sealed(mutated(members, chance)))
            as_document("m", facts_of(model))
            assert model.decide(rows, explain=True)["score"].between(0, 1).all()
            opened += 1
    assert 0 < opened < trials
