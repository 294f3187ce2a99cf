import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from fairens.fairness.copies import find_units

RANDOM = np.random.default_rng(0)
X, OUTCOMES = RANDOM.normal(size=(1000, 3)), RANDOM.integers(0, 4, 1000)


def as_text(X):
    return pd.DataFrame({"note": [f"row {value}" for value in X[:, 0]], "number": X[:, 1]})


@pytest.mark.parametrize("form", [np.asarray, csr_array, as_text])
@pytest.mark.parametrize("times", [2, 20])
def test_copies_are_one_person(form, times):
    source = np.tile(np.arange(1000), times)
    units = find_units(form(X[source]), OUTCOMES[source])
    assert (units.together == source).all()
    assert (units.people == source).all()


def test_distinct_rows_are_distinct_people():
    units = find_units(X, OUTCOMES)
    assert (len(set(units.together)), units.people) == (1000, None)


def test_a_common_pattern_is_not_a_copy():
    postcodes = RANDOM.integers(0, 200, (8000, 1))
    units = find_units(postcodes, RANDOM.integers(0, 4, 8000))
    assert (len(set(units.together)), units.people) == (8000, None)
    # Here the pattern settles the outcome, and no fold could do without it.
    assert len(set(find_units(OUTCOMES[:, None], OUTCOMES).together)) == 1000


def test_rows_that_look_alike_stay_together_but_count_apart():
    units = find_units(np.vstack([X, X]), RANDOM.integers(0, 4, 2000))
    assert (len(set(units.together)), units.people) == (1000, None)


def test_ids_and_copies_join_through_each_other_and_a_blank_id_joins_nothing():
    rows = np.array([[1.0], [2], [2], [3], [4], [5]])
    units = find_units(rows, np.zeros(6, int), ["a", "a", "b", "b", None, None])
    assert units.together.tolist() == [0, 0, 0, 0, 1, 2]
