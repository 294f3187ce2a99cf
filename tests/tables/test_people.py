"""An audit finds whose rows are whose from a few columns, and finds nobody in ordinary tables."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fairens.fairness.groups import Groups
from fairens.tables.options import FileOptions
from fairens.tables.people import find_people, read_audited_table

pytestmark = pytest.mark.usefixtures("command_words")
NAMED = ["sex", "hired"]


def made(rows=400, amounts=5, bands=0, levels=5, women=0.5, digits=3, seed=0):
    random = np.random.default_rng(seed)
    columns = {f"band{n}": random.choice(list("abcdefghij"[:levels]), rows) for n in range(bands)}
    columns |= {f"x{n}": random.normal(size=rows).round(digits) for n in range(amounts)}
    sex = np.where(random.random(rows) < women, "f", "m")
    return pd.DataFrame({**columns, "sex": sex, "hired": random.integers(2, size=rows)})


def people_in(table):
    candidates = [name for name in table.frame.columns if name not in NAMED]
    hired = table.frame["hired"].astype(int).to_numpy()
    return find_people(table, candidates, Groups.of(table.frame["sex"].astype(str)), hired)


@pytest.fixture(params=["frame", "csv", "parquet"])
def read(request, tmp_path):
    def read(frame):
        if request.param == "frame":
            return read_audited_table(frame, FileOptions(), NAMED)
        getattr(frame, f"to_{request.param}")(path := tmp_path / f"t.{request.param}", index=False)
        return read_audited_table(path, FileOptions(), NAMED)

    return read


@pytest.mark.parametrize(("name", "form"), [("applicant_id", "{}"), ("contact", "p{}@x.example")])
def test_a_key_is_found_by_its_name_or_by_the_groups(read, name, form):
    person, frame = np.arange(400) // 5, made()
    frame = frame.assign(**{name: list(map(form.format, person))}, sex=frame["sex"].values[person])
    ids, (notice,) = people_in(read(frame))
    assert list(ids) == list(person)
    assert notice.fact.endswith("count once in intervals and tests: 400 rows are 80 people.")
    assert f"--drop {name}" in notice


@pytest.mark.parametrize("columns", [{}, {"amounts": 1, "digits": 6}, {"amounts": 0, "bands": 12}])
@pytest.mark.parametrize("person", [np.tile(np.arange(400), 2), np.arange(400).repeat(3)])
def test_copies_are_found_whatever_numbers_the_rows(read, columns, person):
    frame = made(**columns).iloc[person].reset_index(drop=True)
    frame = frame.assign(line=frame.index + 1, record_id=frame.index * 7)
    ids, (notice,) = people_in(read(frame))
    assert ids.nunique() == 400
    assert (ids.groupby(person).nunique() == 1).all()
    assert notice.fact.startswith("Identical rows count once")


def test_some_copies_are_found_among_the_rows_that_are_kept(read):
    table = read(pd.concat([made(), made()[:50]]))
    ids, _ = people_in(table.rows(np.arange(450) >= 10))
    assert list(ids) == [*range(390), *range(390, 400), *range(40)]


def test_rows_that_differ_only_in_an_unread_column_are_no_copies(read):
    assert people_in(read(pd.concat([made().assign(year=n) for n in (1, 2)]))) == (None, [])


@pytest.mark.parametrize("rows", [30, 200, 3000])
@pytest.mark.parametrize("women", [0.5, 0.03])
def test_ordinary_tables_have_no_repeated_people(rows, women):
    for seed, (amounts, bands) in enumerate(
        [(0, 0), (1, 0), (5, 2), *((0, n) for n in range(1, 9))]
    ):
        frame = made(rows, amounts, bands, women=women, seed=seed)
        by_rule = frame.assign(hired=frame.iloc[:, 0] > frame.iloc[0, 0], id=range(rows))
        for each in (frame, by_rule):
            assert people_in(read_audited_table(each, FileOptions(), NAMED)) == (None, [])


def test_few_columns_are_read_and_none_is_parsed(tmp_path):
    made(amounts=20, bands=5).assign(user_id=range(400)).to_csv(path := tmp_path / "t.csv")
    table = read_audited_table(path, FileOptions(), NAMED)
    assert table.frame.shape[1] == len(NAMED) + 4
    path.unlink()
    assert people_in(table) == (None, [])
    assert not table._cells


def test_odd_columns_stop_nothing(read):
    frame = made().assign(
        tags=[[n] for n in range(400)],
        member_id=[[n % 3] for n in range(400)],
        pay=["1O", *map(str, range(399))],
        case_no=None,
        day=pd.date_range("2024-01-01", periods=400, tz="UTC"),
    )
    assert people_in(read(frame)) == (None, [])
    assert people_in(read(pd.concat([frame, frame])))[0].nunique() == 400


def test_the_search_loads_no_sparse_matrices():
    code = (
        "import sys, numpy, pandas; from fairens.tables.people import copied_rows; "
        "assert copied_rows(pandas.DataFrame([1, 1, 2, 2]), numpy.zeros(4))[1]; "
        "assert 'scipy.sparse' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_key_of_broken_text_stops_nothing():
    broken = pd.Series([f"\udcff{n // 2}" for n in range(400)], dtype=object)
    table = read_audited_table(made().assign(user_id=broken), FileOptions(), NAMED)
    assert people_in(table) == (None, [])
