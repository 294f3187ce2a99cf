"""From features to a matrix."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import TargetEncoder

from fairens.datasets import encoding
from fairens.datasets.encoding import MAX_INDICATORS, Encoder

NEW = pd.DataFrame({"n": [np.nan, 4, 2], "c": ["a", "unseen", None]})


def test_a_blank_that_training_never_had_is_filled_in():
    train = pd.DataFrame({"n": [1.0, 3, 2, 2], "c": ["b", "a", "b", "b"]})
    onehot = Encoder.fit(train, onehot=True).transform(NEW)
    assert onehot == pytest.approx(np.array([[0, 1, 0], [2 / 0.5**0.5, 0, 0], [0, 0, 1]]))
    ordinal = Encoder.fit(train, onehot=False, unscaled=["n", "c"]).transform(NEW)
    assert ordinal.tolist() == [[2, 0], [4, 1], [2, 1]]


def test_a_blank_that_training_had_is_a_value_of_its_own():
    train = pd.DataFrame({"n": [1.0, 3, np.nan, 2], "c": ["b", "a", "b", None]})
    encoder = Encoder.fit(train, onehot=True, standardise=False)
    assert encoder.transform(NEW).tolist() == [[2, 1, 0, 1, 0], [4, 0, 0, 0, 0], [2, 0, 1, 0, 0]]
    assert encoder.position("c") == 2


def test_without_labels_only_the_commonest_categories_get_indicators():
    table = pd.DataFrame({"same": [0.1] * 300, "code": [f"c{n % 100}" for n in range(300)]})
    encoded = Encoder.fit(table, onehot=True).transform(table)
    assert encoded.shape == (300, 1 + MAX_INDICATORS)
    assert abs(encoded[:, 0]).max() < 1e-12


def postcodes(rows, seed=0):
    random = np.random.default_rng(seed)
    codes = random.integers(0, 300, rows)
    labels = random.random(rows) < np.where(np.sin(codes**2) > 0, 0.85, 0.15)
    return pd.DataFrame({"code": codes.astype(str)}), labels


def test_rates_are_scikit_learns_target_encoding():
    (table, labels), (new, _) = postcodes(500), postcodes(500, seed=1)
    ours = Encoder.fit(table, onehot=False, standardise=False, labels=labels).transform(new)
    theirs = TargetEncoder(smooth=encoding.PRIOR_ROWS).fit(table, labels).transform(new)
    assert ours == pytest.approx(theirs)


def test_hundreds_of_categories_stay_useful():
    (table, labels), (new, truth) = postcodes(4000), postcodes(4000, seed=1)
    encoder = Encoder.fit(table, onehot=True, labels=labels)
    model = LogisticRegression().fit(encoder.transform_training(table, labels), labels)
    assert model.score(encoder.transform(new), truth) > 0.82  # the best possible is 0.85


@pytest.mark.parametrize("copies", [1, 3])
def test_no_training_row_sees_its_own_label_or_that_of_its_copy(copies):
    table, _ = postcodes(1500)
    labels = np.random.default_rng(1).random(1500) < 0.5
    ids = np.arange(1500).repeat(copies)
    table, labels = table.iloc[ids], labels[ids]
    encoder = Encoder.fit(table, onehot=True, labels=labels)
    assert np.corrcoef(encoder.transform(table)[:, 0], labels)[0, 1] > 0.35
    assert (
        abs(np.corrcoef(encoder.transform_training(table, labels, ids)[:, 0], labels)[0, 1]) < 0.1
    )


def test_a_wide_table_keeps_indicators_for_its_narrow_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame({n: random.integers(0, 3 if n < 10 else 40, 600) for n in range(50)})
    encoder = Encoder.fit(table.astype(str), onehot=True, labels=random.random(600) < 0.5)
    assert encoder.width == 10 * 3 + 40
