import fairlearn.metrics as theirs
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fairens import metrics
from fairens.fairness.groups import Groups
from fairens.fairness.statistics import holm, interval, paired_test
from fairens.metrics import METRICS, ConfusionCounts, measure


def test_a_case_worked_by_hand():
    labels = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool)
    predictions = np.array([1, 1, 0, 1, 1, 0, 0, 0, 0, 0], bool)
    found = measure(ConfusionCounts.of(labels, predictions, Groups.of(list("aaaabbbbbb"))))
    assert found == pytest.approx(
        {
            "sd": 3 / 4 - 1 / 6,
            "sd_signed": 3 / 4 - 1 / 6,
            "eo": 2 / 3 - 1 / 2,
            "eo_signed": 2 / 3 - 1 / 2,
            "fpr": 1,
            "equalized_odds": 1,
            "impact_ratio": 2 / 9,
            "underestimation": 1 / 2,
            "accuracy": 0.7,
            "error": 0.3,
            "balanced_accuracy": 0.7,
            "selection_rate": 0.4,
            "noise_floor": (2 / np.pi * 0.24 * (1 / 4 + 1 / 6)) ** 0.5,
            "eo_noise_floor": (2 / np.pi * 0.24 * (1 / 3 + 1 / 2)) ** 0.5,
        }
    )


@given(seed=st.integers(0, 999), groups=st.integers(2, 10))
def test_agree_with_fairlearn_and_scikit_learn(seed, groups):
    random = np.random.default_rng(seed)
    (y, p), s = random.integers(0, 2, (2, 400)), random.integers(0, groups, 400)
    for ours, other in [
        (metrics.sd, theirs.demographic_parity_difference),
        (metrics.eo, theirs.true_positive_rate_difference),
        (metrics.equalized_odds, theirs.equalized_odds_difference),
        (metrics.impact_ratio, theirs.demographic_parity_ratio),
    ]:
        assert ours(y, p, sensitive_features=s) == pytest.approx(other(y, p, sensitive_features=s))
    balanced = sklearn.metrics.balanced_accuracy_score(y, p)
    assert metrics.balanced_accuracy(y, p, sensitive_features=s) == pytest.approx(balanced)


@pytest.mark.parametrize("name", METRICS)
@given(seed=st.integers(0, 999), groups=st.integers(2, 4))
def test_row_order_and_names_change_nothing(name, seed, groups):
    random = np.random.default_rng(seed)
    y, p = random.integers(0, 2, (2, 101))
    s, order = random.integers(0, groups, 101), random.permutation(101)
    words, function = np.array(["yes", "no"]), getattr(metrics, name)
    renamed = function(
        words[y][order], words[p][order], sensitive_features=-s[order], pos_label="no"
    )
    assert renamed == pytest.approx(function(y, p, sensitive_features=s), nan_ok=True)


def test_an_undefined_rate_is_never_zero():
    def on(metric):
        return metric([1, 0, 0, 0], [1, 0, 0, 1], sensitive_features=list("aabb"))

    assert on(metrics.sd) == 0
    assert np.isnan([on(metrics.eo), on(metrics.equalized_odds), on(metrics.eo_signed)]).all()


def test_crossed_groups_show_what_neither_column_does():
    groups, p = pd.DataFrame({"sex": list("ffmm"), "age": list("yoyo")}), [1, 0, 0, 1]
    gaps = [metrics.sd(p, p, sensitive_features=groups[c]) for c in ("sex", "age", ["sex", "age"])]
    assert gaps == [0, 0, 1]


def test_an_adverse_label_turns_the_impact_ratio():
    decided = np.array([1, 1, 0, 0, 1, 0, 0, 0], bool)
    tally = ConfusionCounts.of(decided, decided, Groups.of(list("aaaabbbb")), favourable=False)
    assert METRICS["impact_ratio"](tally) == pytest.approx(2 / 3)


@pytest.mark.parametrize("groups", [2, 5])
def test_the_noise_floor_is_what_a_coin_shows(groups):
    random = np.random.default_rng(0)
    s = random.integers(0, groups, 600)
    tosses = [(random.random(600) < 0.3) for _ in range(400)]
    shown = np.mean([metrics.sd(p, p, sensitive_features=s) for p in tosses])
    even = np.arange(600) % 10 < 3
    assert metrics.noise_floor(even, even, sensitive_features=s) == pytest.approx(shown, rel=0.1)


@pytest.mark.parametrize(
    ("y", "s", "options", "message"),
    [
        ([0, 1], ["a", None], {}, "blank"),
        ([0, np.nan], ["a", "b"], {}, "blank"),
        ([0, 1], ["a", "a"], {}, "two groups"),
        ([0, 1], list("ab"), {"sample_weight": [1, -1]}, "none of them negative"),
        (["no", "yes"], list("ab"), {"pos_label": 1}, "not among 'no', 'yes'"),
        ([0, 1], list("abb"), {}, "y_true and sensitive_features"),
        (pd.Series([0, 1]), pd.Series(list("ab"), [1, 0]), {}, "different indexes"),
    ],
)
def test_bad_input_is_refused(y, s, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.sd(y, y, sensitive_features=s, **options)


def test_the_corrected_test_is_students_with_a_wider_variance():
    values = np.random.default_rng(0).normal(0.3, 1, 50)
    assert paired_test(values, 0) == pytest.approx(stats.ttest_1samp(values, 0).pvalue)
    # Mean 2 and variance 1: the error is √(1/3 + 1/4), and t(2) has its 97.5% point at 4.3027.
    assert interval([1, 2, 3, np.nan], 0.25) == pytest.approx((2 - 3.2862, 2 + 3.2862), abs=1e-4)
    assert (paired_test([0, 0], 0.25), paired_test([1, 1], 0.25)) == (1, 0)
    assert np.isnan(paired_test([1], 0.25))


def test_holm_by_hand():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.9])
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


def test_more_than_two_classes():
    truth, decided, groups = list("abcabcab"), list("aacabbcb"), list("xxxxyyyy")
    # Class a gets 3/4 in x and none in y.
    assert metrics.sd(truth, decided, sensitive_features=groups) == 0.75
    assert metrics.accuracy(truth, decided, sensitive_features=groups) == 5 / 8
    with pytest.raises(ValueError, match="eo takes two labels, not 3"):
        metrics.eo(truth, decided, sensitive_features=groups)


def test_a_weight_counts_as_that_many_rows():
    random = np.random.default_rng(0)
    truth, decided, groups = random.integers(0, 2, (3, 60))
    weights = random.integers(1, 5, 60)
    rows = np.repeat(np.arange(60), weights)
    for metric in (metrics.sd, metrics.eo, metrics.fpr, metrics.impact_ratio, metrics.accuracy):
        weighted = metric(truth, decided, sensitive_features=groups, sample_weight=weights)
        assert weighted == metric(truth[rows], decided[rows], sensitive_features=groups[rows])


ROWS = np.arange(1000)
YES = ROWS % 3 == 0


@pytest.mark.parametrize(
    ("groups", "advice"),
    [
        (np.sin(ROWS), "pandas.cut"),
        (np.sin(ROWS).round(2).tolist(), "pandas.cut"),
        (ROWS * 37, "pandas.cut"),
        (pd.Series(ROWS // 10 / 7, dtype="Float64"), "pandas.cut"),
        (pd.DataFrame({"sex": ROWS % 2, "pay": np.sin(ROWS)}), "column 'pay'.*pandas.cut"),
        (pd.Series([[row % 2] for row in ROWS]), "lists.*one group"),
        ([["a"] * (row % 2 + 1) for row in ROWS], "lists.*one group"),
        (pd.Series([["a"]] * 1000, dtype=pd.ArrowDtype(pa.list_(pa.string()))), "lists"),
    ],
)
def test_amounts_and_lists_are_no_groups(groups, advice):
    with pytest.raises(ValueError, match=advice):
        metrics.sd(YES, YES, sensitive_features=groups)


@pytest.mark.parametrize(
    "groups", [ROWS % 50, ROWS % 50 * 1.0, ROWS % 2 + 0.5, (ROWS % 50 / 7).astype(str)]
)
def test_numbers_may_be_the_codes_of_groups(groups):
    rates = pd.Series(YES).groupby(np.asarray(groups)).mean()
    assert metrics.sd(YES, YES, sensitive_features=groups) == pytest.approx(np.ptp(rates))
