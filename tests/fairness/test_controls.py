import numpy as np
import pytest
from scipy.interpolate import BSpline

from fairens.fairness.controls import Control, _cubic_splines


@pytest.mark.parametrize("count", [2, 3, 12])
def test_the_splines_are_scipys(count):
    rng = np.random.default_rng(count)
    knots = np.sort(rng.normal(size=count))
    points = np.append(rng.normal(scale=2, size=200), knots)
    theirs = BSpline(np.pad(knots, 3, mode="edge"), np.eye(count + 2), 3)
    expected = theirs(points.clip(knots[0], knots[-1]))
    np.testing.assert_allclose(_cubic_splines(points, knots), expected, atol=1e-12)


def test_a_number_is_coded_in_order_with_its_blanks_last():
    values = np.random.default_rng(0).normal(size=5_000)
    values[:500], values[500:600] = 0, np.nan
    control = Control.of(values)
    assert (np.diff(control.codes[np.argsort(values)]) >= 0).all()
    means = np.bincount(control.codes, values) / np.bincount(control.codes)
    np.testing.assert_allclose(control.points, means)
    np.testing.assert_array_equal(control.points[control.atoms], [0, np.nan])
