import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain
from fairens.neighbors.leaves import spatial_order
from fairens.neighbors.search import NeighborSearch, SharedSearch

SHAPES = {
    "smooth": lambda random, shape: random.normal(size=shape),
    "ties": lambda random, shape: random.integers(0, 3, shape) / 10,
    "identical": lambda random, shape: np.ones(shape),
    "far from zero": lambda random, shape: 1e9 + random.integers(0, 50, shape),
    "near ties": lambda random, shape: random.integers(0, 2, shape) + 1e-9 * random.random(shape),
    "wild scales": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-40, 40, shape)
    ),
    "tiny": lambda random, shape: random.normal(size=shape) * 1e-165,
}


def test_ties_go_to_the_earlier_case_and_duplicates_are_neighbours():
    search = NeighborSearch(np.array([[1.0], [3.0], [1.0], [2.0], [1.0]]))
    assert search.query(np.array([[2.0]]), 4).tolist() == [[3, 0, 1, 2]]
    assert search.among_cases(1).tolist() == [[2], [3], [0], [0], [0]]


@pytest.mark.parametrize("shape", SHAPES)
@given(
    seed=st.integers(0, 999),
    rows=st.integers(2, 500),
    width=st.integers(1, 9),
    k=st.integers(1, 60),
)
def test_equals_a_full_sort(shape, seed, rows, width, k):
    cases, queries = np.split(
        SHAPES[shape](np.random.default_rng(seed), (rows + 20, width)), [rows]
    )
    search, k = NeighborSearch(cases), min(k, rows - 1)
    assert (search.query(queries, k) == plain.neighbors(cases, queries, k)).all()
    assert (search.among_cases(k) == plain.neighbors(cases, cases, k, leave_out=True)).all()


@pytest.mark.parametrize("width", [3, 40])
def test_is_exact_past_one_block_of_leaves_and_for_far_queries(width):
    random = np.random.default_rng(0)
    cases = random.normal(size=(9000, width)).round(1)
    queries = (
        random.normal(size=(100, width)).round(1)
        * np.logspace(0, 60, 100)[:, None] ** (np.arange(100) % 2)[:, None]
    )
    assert (NeighborSearch(cases).query(queries, 7) == plain.neighbors(cases, queries, 7)).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("unit", [1.0, 0.1, 1e6, 1e-30])
def test_is_exact_beside_many_indicators(shape, unit):
    random = np.random.default_rng(0)
    kinds = (random.random((12, 40)) < 0.3) * unit * random.uniform(0.5, 2, 40)
    indicators = kinds[random.integers(12, size=700)]
    indicators[::7] = random.permuted(indicators[::7], axis=0)
    indicators[-20:] += random.normal(size=(20, 40))  # a query may hold any value there
    rows = np.column_stack([indicators, SHAPES[shape](random, (700, 2)) / 1000])
    cases, queries = np.split(rows, [600])
    search = NeighborSearch(cases)
    assert search._leaves.indicators[:40].all()
    assert (search.query(queries, 9) == plain.neighbors(cases, queries, 9)).all()
    assert (search.among_cases(5) == plain.neighbors(cases, cases, 5, leave_out=True)).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [3, 30])
def test_likely_cases_do_not_change_the_answer(shape, width):
    random = np.random.default_rng(0)
    cases, queries = np.split(SHAPES[shape](random, (500, width)), [400])
    search, expected = NeighborSearch(cases), plain.neighbors(cases, queries, 6)
    for likely in (expected, expected[::-1]):
        assert (search.query(queries, 6, likely) == expected).all()


def test_a_shared_search_runs_once_for_every_smaller_k(monkeypatch):
    cases = SHAPES["ties"](np.random.default_rng(0), (200, 3))
    alone = {k: NeighborSearch(cases).among_cases(k) for k in (3, 9, 5)}
    searches, query = [], NeighborSearch.query
    monkeypatch.setattr(NeighborSearch, "query", lambda *a: searches.append(a[2]) or query(*a))
    shared = SharedSearch(cases, reach=9)
    assert all((shared.among_cases(k) == expected).all() for k, expected in alone.items())
    assert searches == [10]


def test_survives_pickling_and_refuses_impossible_queries():
    search = pickle.loads(pickle.dumps(NeighborSearch(np.eye(3))))
    assert search.query(np.eye(3), 1).ravel().tolist() == [0, 1, 2]
    for rows, k in [(np.eye(3), 4), (np.eye(2), 1)]:
        with pytest.raises(ValueError, match="cannot find"):
            search.query(rows, k)


@pytest.mark.parametrize("column", ["sorted", "mirrored", "tied", "constant"])
def test_the_layout_splits_any_column_at_its_median(column):
    steps = np.arange(1000)
    values = {
        "sorted": steps,
        "mirrored": abs(steps - 500),
        "tied": steps % 3,
        "constant": 0 * steps,
    }
    order = spatial_order(values[column][:, None].astype(np.float32), 64)
    assert sorted(order) == list(steps)
    leaves = np.split(values[column][order], range(64, 1000, 64))
    assert np.concatenate(list(map(np.sort, leaves))).tolist() == sorted(values[column])
