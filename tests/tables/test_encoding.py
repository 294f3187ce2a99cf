"""From features to a matrix."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairens
from fairens import ParityClassifier
from fairens.tables.encoding import MAX_INDICATORS, Encoder
from support import gap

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


def test_hundreds_of_categories_stay_useful():
    (table, labels), (new, truth) = postcodes(4000), postcodes(4000, seed=1)
    encoder = Encoder.fit(table, onehot=True, labels=labels)
    model = LogisticRegression().fit(encoder.transform(table), labels)
    assert model.score(encoder.transform(new), truth) > 0.82  # the best possible is 0.85


@pytest.mark.parametrize("copies", [1, 3])
def test_categories_that_say_nothing_do_not_show_a_row_its_own_label(copies):
    table, _ = postcodes(2000)
    labels = np.random.default_rng(1).random(2000) < 0.5
    ids = np.arange(2000).repeat(copies)
    table, labels = table.iloc[ids], labels[ids]
    assert (
        pd.Series(labels)
        .groupby(table["code"].to_numpy())
        .transform("mean")
        .corr(pd.Series(labels))
        > 0.3
    )
    assert np.ptp(Encoder.fit(table, onehot=True, labels=labels, ids=ids).transform(table)) == 0


def test_the_bound_holds_on_new_rows_where_postal_codes_are_segregated():
    def people(rows):
        code = random.integers(0, 300, rows)
        group = random.random(rows) < shares[code]
        x = random.normal(size=rows) + group / 2
        labels = random.logistic(size=rows) < x + effects[code] + 0.7 * group - 0.6
        return pd.DataFrame({"x": x, "code": code.astype(str)}), labels, group

    gaps = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        shares, effects = random.beta(0.3, 0.3, 300), random.normal(0, 1.5, 300)
        (table, labels, group), (new, _, new_group) = people(4000), people(20_000)
        encoder = Encoder.fit(table, onehot=False, labels=labels)
        model = ParityClassifier(max_gap=0.02).fit(
            encoder.transform(table), labels, sensitive_features=group
        )
        gaps.append(abs(gap(model.predict(encoder.transform(new)), new_group)))
    assert np.mean(gaps) < 0.035


@pytest.mark.parametrize(("criterion", "by_rate"), [("sd", True), ("eo", False)])
def test_labels_shape_no_encoding_under_a_bound_on_error_rates(cli, criterion, by_rate):
    table, labels = postcodes(1500)
    table.assign(y=labels, g=np.arange(1500) % 2).to_csv("t.csv", index=False)
    cli(f"fit t.csv --label y --positive true --group g --criterion {criterion} --out m")
    assert (fairens.load("m").encoder.features[0].rates is not None) == by_rate


def test_a_wide_table_keeps_indicators_for_its_narrow_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame({n: random.integers(0, 3 if n < 10 else 40, 600) for n in range(50)})
    encoder = Encoder.fit(table.astype(str), onehot=True, labels=random.random(600) < 0.5)
    assert encoder.width == 10 * 3 + 40
    assert Encoder.fit(table.astype(str), onehot=True).width <= 1000
