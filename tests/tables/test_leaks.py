"""Leaks are told from honest predictors, by simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.metrics import roc_curve

from fairens.datasets.dataset import load_dataset
from fairens.tables.leaks import balanced_errors, find_leaks


@pytest.mark.parametrize(("rows", "rate"), [(600, 0.5), (3_000, 0.1), (20_000, 0.02)])
def test_a_noisy_copy_is_left_out_and_an_honest_column_stays(rows, rate):
    found = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        y = pd.Series(random.random(rows) < rate, name="y")
        noise = random.normal(size=(2, rows))
        features = {
            "copy": pd.Categorical(y ^ (random.random(rows) < 0.01)),
            "honest": noise[0] + 2**0.5 * ndtri(0.95) * y,
            "rounded": (noise[1] + 2**0.5 * ndtri(0.95) * y).round(2),
            "postcode": pd.Categorical(random.integers(rows // 2, size=rows)),
        }
        found += find_leaks(pd.DataFrame(features), y, pd.DataFrame(index=y.index), ())
    assert set(found) == {"copy"}
    assert len(found) >= 39


def test_a_threshold_errs_as_the_best_point_of_the_roc_curve():
    random = np.random.default_rng(0)
    y = np.arange(1_000) < 300
    x = random.normal(size=1_000) - y
    false, true, _ = roc_curve(y, -x)
    error = balanced_errors(pd.DataFrame({"x": x}), y, ~y)["x"]
    assert error == pytest.approx((1 - true + false).min() / 2, abs=0.001)


def test_an_ordinary_proxy_stays():
    census = load_dataset("census")
    assert "relationship" in census.features
    assert not find_leaks(census.features, census.labels, pd.DataFrame(census.groups), ())
