"""The estimators against statsmodels, against plain dense algebra, and worked by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import linalg, stats
from scipy.special import softmax
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.meta_analysis import combine_effects
from worlds import EVERY_MEASURE, HARD, survey

import fairens
from fairens.datasets.dataset import Dataset
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.run.trial import run_split
from fairens.experiment.splits import SplitSettings
from fairens.fairness.constraints import MEAN, SELECTION_RATE
from fairens.fairness.controls import Basis, Control, Regression, cross
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Groups
from fairens.fairness.inferred import infer_groups, inferred_means
from fairens.fairness.overlap import like_for_like
from fairens.fairness.rates import Sample
from fairens.training.assessment import Assessment

# [department, women or men, admitted or refused], from Bickel, Hammel and O'Connell.
BERKELEY = np.array(
    [
        [[89, 19], [512, 313]],
        [[17, 8], [353, 207]],
        [[202, 391], [120, 205]],
        [[131, 244], [138, 279]],
        [[94, 299], [53, 138]],
        [[24, 317], [22, 351]],
    ]
)


def two(codes):
    return Groups(np.asarray(codes, np.intp), ("a", "b"))


def by_strata(tables):
    stratum, group, refused = np.indices(tables.shape).reshape(3, -1).repeat(tables.ravel(), axis=1)
    return like_for_like(Sample(refused == 0), SELECTION_RATE, two(group), [Control.of(stratum)])[0]


@pytest.mark.parametrize(
    "tables",
    [BERKELEY, *np.random.default_rng(0).integers(1, [[9, 30], [60, 40]], (3, 12, 2, 2))],
    ids=["Berkeley", *"abc"],
)
def test_categories_give_mantel_and_haenszels_estimates(tables):
    found, theirs = by_strata(tables), StratifiedTable(list(tables))
    first, second = found.values[0, 1], found.values[1, 0]
    assert first / second == pytest.approx(theirs.riskratio_pooled)
    assert found.z[0, 1] ** 2 == pytest.approx(theirs.test_null_odds().statistic)
    assert found.p_values[0, 1] == pytest.approx(theirs.test_null_odds(correction=True).pvalue)
    # Their risk difference is the mean of the strata's, each weighed as if its variance were this.
    sizes = tables.sum(axis=2)
    gaps = tables[..., 0] / sizes @ [1, -1]
    assert first - second == pytest.approx(
        combine_effects(gaps, (1 / sizes).sum(axis=1)).mean_effect_fe
    )


def test_berkeley_favours_women_slightly_once_departments_are_alike():
    department, sex, refused = np.indices(BERKELEY.shape).reshape(3, -1)
    columns = {"department": np.array(list("ABCDEF"))[department], "admitted": 1 - refused}
    totals = pd.DataFrame(columns).assign(sex=np.where(sex, "men", "women"), n=BERKELEY.ravel())
    options = {"count": "n", "control": "department", "reference": "men"}
    found = fairens.audit(totals, prediction="admitted", positive=1, group="sex", **options)
    rows = found.comparisons.set_index("controlled")
    assert rows.loc[False, "gap"] == pytest.approx(557 / 1835 - 1198 / 2691)
    assert rows.loc[True, ["gap", "ratio"]].tolist() == pytest.approx([0.018, 1.058], abs=5e-4)
    assert rows.loc[True, "z"] == pytest.approx(by_strata(BERKELEY).z[0, 1])


def people(rows=800, weighted=False):
    """Two groups, their pay, and controls of every kind: blanks, an atom, and categories."""
    random = np.random.default_rng(1)
    second = random.random(rows) < 0.4
    merit, age = random.normal(size=(2, rows)) - 0.5 * second
    savings = np.where(random.random(rows) < 0.2, 0, np.exp(merit))
    age[random.random(rows) < 0.1] = np.nan
    site, job = random.integers(0, [[4], [3]], (2, rows))
    pay = 10 + merit + site * job / 3 - second * (1 + merit / 2) + random.normal(size=rows)
    weights = random.uniform(1, 5, rows) if weighted else None
    return Sample(pay, weights=weights), second, [*map(Control.of, (savings, age, site, job))]


def dense(basis):
    """A row for each person, with orthonormal columns that span the basis."""
    blocks = [np.eye(basis.cells.max() + 1)[basis.cells]]
    blocks += [columns[codes] for codes, columns in basis.terms]
    return linalg.orth(np.hstack(blocks)[basis.patterns])


@pytest.mark.parametrize("added", [[], [3], [0], [0, 1, 3]], ids=str)
def test_fitted_values_and_leverages_are_those_of_dense_least_squares(added):
    sample, _, controls = people(weighted=True)
    basis = Basis.of(controls[2].codes, [controls[at] for at in added], sample.people, 300)
    regression, root = Regression(basis, basis.totals(sample.mass)), np.sqrt(sample.mass)
    design = dense(basis) * root[:, None]
    hat = design @ np.linalg.pinv(design)
    fitted = regression.fitted(basis.totals(sample.mass * sample.outcomes))[basis.patterns]
    assert fitted == pytest.approx(hat @ (root * sample.outcomes) / root, rel=1e-4)
    leverages = sample.mass * regression.leverages[basis.patterns]
    assert leverages == pytest.approx(hat.diagonal(), abs=1e-4)


def test_a_numbers_basis_holds_every_cubic_and_its_blanks():
    values = np.append(np.linspace(-1, 2, 200), [np.nan] * 5)
    basis = Basis.of(np.zeros(205, int), [Control.of(values)], np.ones(205), 100)
    curve = np.nan_to_num(values**3 - values, nan=7)
    fitted = Regression(basis, basis.totals(np.ones(205))).fitted(basis.totals(curve))
    assert fitted[basis.patterns] == pytest.approx(curve, abs=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("amount", [False, True])
def test_like_for_like_means_are_weighted_by_a_dense_logistic_fit(amount, weighted):
    sample, second, controls = people(weighted=weighted)
    sample = sample if amount else replace(sample, outcomes=sample.outcomes > 10)
    cells, added = cross(controls, sample.mass * ~second, sample.mass * second)
    design = dense(Basis.of(cells, added, sample.people, second.sum()))
    fit = sm.GLM(second * 1.0, design, sm.families.Binomial(), var_weights=sample.mass).fit()
    overlap = sample.mass * abs(second - fit.fittedvalues)
    expected = [np.average(sample.outcomes, weights=overlap * side) for side in (~second, second)]
    found, _ = like_for_like(sample, MEAN if amount else SELECTION_RATE, two(second), controls)
    assert [found.values[0, 1], found.values[1, 0]] == pytest.approx(expected, rel=1e-3)


def test_like_for_like_z_is_the_dense_score_test():
    sample, second, controls = people()
    selected = sample.outcomes > 10
    design = dense(Basis.of(*cross(controls, ~second, second), sample.people, second.sum()))
    e = sm.GLM(second * 1.0, design, sm.families.Binomial()).fit().fittedvalues
    root = np.sqrt(e * (1 - e))
    fit = sm.OLS(root * selected, root[:, None] * design).fit()
    variance = (fit.resid**2 / (1 - fit.get_influence().hat_matrix_diag)).sum()
    found, _ = like_for_like(Sample(selected), SELECTION_RATE, two(second), controls)
    assert found.z[1, 0] == pytest.approx((second - e) @ selected / np.sqrt(variance), rel=0.02)


@pytest.mark.parametrize("favourable", [True, False])
def test_like_for_like_intervals_leave_out_no_gap_just_where_the_test_does(favourable):
    random, rejected = np.random.default_rng(2), []
    worlds = [world for name, world in (EVERY_MEASURE | HARD).items() if "control" in name]
    for world in worlds * 2:
        found = world(random, 0.4).judged().estimates
        p = found.p_values[0, 1]
        # The levels on either side of the p-value are where a disagreement would show.
        for level in [x for x in (0.05, 0.99 * p, 1.01 * p) if 1e-9 < x < 0.5]:
            contrasts = found.contrasts(favourable, level)
            rejected.append(p < level)
            for name, none in (("gap", 0), ("ratio", 1)):
                for at in ((0, 1), (1, 0)):
                    estimate, low, high = contrasts[name][:, *at]
                    assert low <= estimate <= high
                    assert (not low <= none <= high) == (p < level)
    assert 0.2 < np.mean(rejected) < 0.8


def probabilities(rows=2000):
    random = np.random.default_rng(3)
    grade = random.integers(0, 3, rows)
    shares = softmax(random.normal(0, 1.5, (rows, 3)) + np.outer(grade, [0.5, 0, 0]), axis=1)
    pay = 10 + shares @ [1, 0, -1] + grade + random.normal(size=rows) * (1 + shares[:, 0])
    return shares, grade, pay, random.uniform(1, 4, rows)


@pytest.mark.parametrize("weighted", [False, True])
def test_inferred_means_are_the_regression_on_the_probabilities(weighted):
    shares, _, pay, weights = probabilities()
    sample = Sample(pay, weights=weights if weighted else None)
    found = inferred_means(sample, MEAN, infer_groups(shares[:, :2], ["a", "b"]))
    theirs = sm.WLS(pay, shares, sample.mass).fit(cov_type="HC0")
    assert found.names == ("a", "b", "other")
    assert found.values.diagonal() == pytest.approx(theirs.params)
    assert np.sqrt(found.own_variances.diagonal()) == pytest.approx(theirs.bse, rel=1e-3)
    assert found.z[0, 1] == pytest.approx(theirs.t_test([1, -1, 0]).tvalue.item(), rel=0.03)
    by_weighting = (sample.mass * pay) @ shares / (sample.mass @ shares)
    assert found.weighted.values.diagonal() == pytest.approx(by_weighting)


def test_a_control_enters_the_regression_on_the_probabilities():
    shares, grade, pay, _ = probabilities()
    groups = infer_groups(shares, list("abc"))
    means = inferred_means(Sample(pay), MEAN, groups, [Control.of(grade)]).values.diagonal()
    theirs = sm.OLS(pay, np.column_stack([shares, grade == 1, grade == 2])).fit().params[:3]
    assert np.diff(means) == pytest.approx(np.diff(theirs))


@pytest.mark.parametrize("control", [(), "savings"])
def test_probabilities_of_0_and_1_give_the_plain_result(control):
    random = np.random.default_rng(4)
    team = np.where(random.random(6000) < 0.4, "a", "other")
    columns = {"p": random.integers(0, 2, 6000), "savings": random.lognormal(size=6000)}
    frame = pd.DataFrame(columns).assign(team=team, a=(team == "a") * 1.0)
    frame["pay"] = random.lognormal(10, 0.3, 6000)
    options = {"prediction": "p", "positive": 1, "amount": "pay", "min_ratio": 0.8}
    plain, inferred = (
        fairens.audit(frame, control=control, **groups, **options).comparisons.drop(
            columns="attribute"
        )
        for groups in ({"group": "team"}, {"group_probability": "a"})
    )
    pd.testing.assert_frame_equal(plain, inferred)
    assert set(inferred["verdict"]) == {"within"}


def size_of(outcomes, **design):
    sample = Sample(np.array(outcomes, bool), **design)
    return sample.rates(SELECTION_RATE, Groups(np.zeros(len(outcomes), int), ("",))).sizes[0]


def test_korn_and_graubards_size_by_hand():
    # One yes of weight 4 and twelve noes of weight 1: p = 1/4, and Kish's size is 256/28 = 9.1.
    # The variance is (3² + 12/4²) / 16² = 39/1024, so the size is (3/16) / (39/1024) = 64/13.
    assert size_of([1] + [0] * 12, weights=np.array([4.0] + [1] * 12)) == pytest.approx(64 / 13)
    # Two people with three rows that agree, and two with one row: p = 1/2.
    # The variance is (2 · 1.5² + 2 · 0.5²) / 8² = 5/64, so the size is (1/4) / (5/64) = 3.2.
    assert size_of([1, 1, 1, 0, 0, 0, 1, 0], ids=list("aaabbbcd")) == pytest.approx(3.2)


def test_a_size_above_kishs_is_discounted_by_students_t():
    # A hundred yeses of weight 1 and a hundred noes of weight 4: p = 1/5, and Kish's size is 147.
    # Every weighted residual is ±0.8. So the variance is 200 · 0.8² / 500², on 200 degrees.
    weights = np.repeat([1.0, 4, 1e-9], [100, 100, 400])  # the light rows lift the cap on the size
    found = size_of([1] * 100 + [0] * 500, weights=weights)
    discount = (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 200)) ** 2
    assert found == pytest.approx(0.16 / (200 * 0.8**2 / 500**2) * discount)


def test_a_size_is_at_most_the_people_and_is_kishs_where_nobody_is_selected():
    weights = np.repeat([1.0, 4], 100)
    assert size_of([1] * 100 + [0] * 100, weights=weights) == 200
    assert size_of([0] * 200, weights=weights) == pytest.approx(500**2 / 1700)


@pytest.mark.parametrize("controlled", [False, True])
def test_a_surveys_totals_equal_its_rows(controlled):
    totals = survey(np.random.default_rng(5), 1, controlled)
    rows = np.arange(len(totals.groups)).repeat(totals.sample.counts)
    sample, controls = replace(totals.sample[rows], counts=None), [x[rows] for x in totals.controls]
    written = replace(totals, sample=sample, groups=totals.groups[rows], controls=controls)
    for name, contrasts in written.judged().contrasts.items():
        assert totals.judged().contrasts[name][:, 0, 1] == pytest.approx(contrasts[:, 0, 1])


@pytest.mark.parametrize("splits", [1, 4])
def test_a_models_assessment_has_the_sizes_of_the_survey_design(splits):
    """The model selects a lightly sampled stratum. Its labels say nothing of that."""
    random = np.random.default_rng(6)
    light, team = random.random(20_000) < 0.02, np.arange(20_000) % 2
    labels = np.where(light, random.random(20_000) < 0.95, random.random(20_000) < 0.3)
    weights = np.where(light, 10.0, 1.0)
    features = pd.DataFrame({"light": light * 1.0})
    dataset = Dataset(features, pd.Series(labels), pd.Series(team), weights=pd.Series(weights))
    records = [
        run_split(dataset, SplitSettings(test=0.5), index, [MethodSpec("logistic")])[0].record
        for index in range(splits)
    ]
    [found] = Assessment("", records, dataset, Goal(max_gap=0.02), 0.5).judgements

    own, selected = weights.reshape(-1, 2), light.reshape(-1, 2)  # a column for each team
    rates, tested = np.average(selected, axis=0, weights=own), 1 - 0.5**splits
    variances = ((own * (selected - rates)) ** 2).sum(axis=0) / own.sum(axis=0) ** 2
    assert found.estimates.sizes == pytest.approx(tested * rates * (1 - rates) / variances, rel=0.1)
    kish = own.sum(axis=0) ** 2 / (own**2).sum(axis=0)
    assert (found.estimates.sizes < 0.5 * tested * kish).all()
