import pytest

from fairens.document.wording import figure, p_words
from fairens.fairness.constraints import MaxGap, MinRatio


@pytest.mark.parametrize(
    ("value", "bound", "words"),
    [
        (0.798, MinRatio(0.8), "0.798"),
        (0.80004, MinRatio(0.8), "0.80004"),
        (0.4 / 0.5, MinRatio(0.8), "0.80"),
        (0.512, MinRatio(0.8), "0.51"),
        (0.02004, MaxGap(0.02), "2.004 points"),
        (0.57 - 0.5, MaxGap(0.07), "7.0 points"),
        (float("nan"), MaxGap(0.02), "undefined"),
    ],
)
def test_a_figure_shows_which_side_of_its_bound_it_is_on(value, bound, words):
    assert figure(value, bound) == words


def test_so_does_a_p_value():
    assert [p_words(p) for p in (0.0499, 0.3, 1e-9)] == ["p = 0.0499", "p = 0.300", "p < 0.001"]
