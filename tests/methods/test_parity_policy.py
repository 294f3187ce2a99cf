"""What is reported is true of the saved rule, and the rules that come before the bound hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

import fairens
from fairens import FairnessWarning, ParityClassifier, ParityNeighborsClassifier, ScoreClassifier
from fairens.tables.encoding import Encoder
from support import FORMS, applicants, biased, covers, gap, rates


def coverage(form, groups, kept, seeds, rows=3000, **options):
    X, _, group = applicants(20_000 * int(groups**0.5), 99, form, groups, kept)
    fits = (
        ParityClassifier(**{"max_gap": 0.02} | options).fit(
            *applicants(rows, s, form, groups, kept)
        )
        for s in seeds
    )
    return [covers(model, X, group) for model in fits]


def test_the_interval_covers_the_saved_models_true_gap():
    designs = [(form, 2, kept) for form in FORMS for kept in (False, True)]
    designs += [("banded", 5, False), ("tick-boxes", 20, True), ("smooth", 20, False)]
    assert np.mean([coverage(*design, range(3)) for design in designs]) >= 0.9


@pytest.mark.parametrize("kept", [False, True])
def test_on_a_banded_form_the_report_is_the_saved_models_and_the_gap_closes(kept):
    new, gaps = applicants(20_000, 99, "banded", kept=kept), []
    for seed in range(6):
        X, y, group = applicants(4000, seed, "banded", kept=kept)
        model = ParityClassifier(max_gap=0.02).fit(X, y, group)
        assert abs(gap(model.predict(X), group)) == pytest.approx(model.gap_, abs=0.016)
        gaps.append(abs(gap(model.predict(new[0]), new[2])))
    assert np.mean(gaps) < 0.05


def test_a_forest_that_knows_its_rows_by_heart_is_judged_on_others():
    forest = RandomForestClassifier(20, random_state=0)
    assert np.mean(coverage("smooth", 2, False, range(4), 1500, estimator=forest)) >= 0.75


def test_confidence_holds_on_a_banded_form():
    X, _, group = applicants(50_000, 99, "banded")
    model = ParityClassifier(max_gap=0.08, confidence=0.9)
    fits = [clone(model).fit(*applicants(6000, seed, "banded")) for seed in range(8)]
    kept = [abs(gap(fit.predict(X), group)) <= 0.08 for fit in fits if fit.bound_met_]
    assert (len(kept) >= 6, np.mean(kept) >= 0.85) == (True, True)


def hinted(rows, seed):
    """The lowest scores belong to group 0, and little else shows the group."""
    random = np.random.default_rng(seed)
    group = (random.random(rows) < 0.65).astype(int)
    score = expit(random.normal(np.where(group, -1.2, -4), 2))
    return np.column_stack([score, random.normal(size=rows)]), random.random(rows) < score, group


def test_order_is_the_auc_of_the_plain_score_for_the_decision():
    X, y, group = biased(6000)
    existing = FrozenEstimator(LogisticRegression().fit(X, y))
    model = ParityClassifier(
        existing, group_estimator=FrozenEstimator(LogisticRegression().fit(X, group))
    )
    decisions, eta = model.fit(X, y, group).predict(X), existing.predict_proba(X)[:, 1]
    areas = [roc_auc_score(decisions[group == g], eta[group == g]) for g in (0, 1)]
    assert (model.order_, model.at(1).order_) == pytest.approx((min(areas), 1))
    assert min(areas) < 0.99


def test_the_order_stops_a_correction_at_the_tightest_safe_bound():
    X, y, group = biased(6000, shift=1.5)
    free = ParityClassifier(LogisticRegression(), min_order=0).fit(X, y, group)
    strict = (1 + free.order_) / 2
    with pytest.warns(FairnessWarning, match="weaker cases ahead.*min_order.*keep_group"):
        model = ParityClassifier(LogisticRegression(), min_order=strict).fit(X, y, group)
    assert (free.bound_met_, model.bound_met_) == (True, False)
    assert model.order_ == pytest.approx(strict + 0.002, abs=0.002)
    assert free.gap_ < model.gap_ == model.at(0.01).gap_ < 0.7 * model.at(1).gap_


@pytest.mark.parametrize("favourable", [True, False])
def test_the_groups_behind_lose_no_approvals(favourable):
    (new, _, new_group), gains = hinted(40_000, 99), []
    for seed in range(3):
        X, y, group = hinted(8000, 3 * favourable + seed)
        model = ParityClassifier(max_gap=0.02, favourable=favourable).fit(X, y == favourable, group)
        old, now = (rates(m.predict(new) == favourable, new_group) for m in (model.at(1), model))
        gains.append(now[0] - old[0])
        assert (now[1] < old[1] - 0.1, model.order_ >= 0.75) == (True, True)
    # The line holds on the training rows. On new ones it holds on average, within their noise.
    assert np.mean(gains) > -0.002


@pytest.mark.parametrize(
    "table",
    [applicants(3000, 0, "banded"), applicants(3000, 0, "smooth", 4), hinted(4000, 0)],
    ids=["banded", "four groups", "large gap"],
)
def test_a_tighter_bound_gives_no_wider_gap(table):
    curve = ParityClassifier(max_gap=1).fit(*table).tradeoff_curve([0, 0.02, 0.03, 0.05, 0.1, 0.2])
    assert (curve["gap"] - curve["gap"][::-1].cummin() <= 0.004).all()
    assert not (curve["bound_met"] & (curve["verdict"] == "exceeds")).any()


@pytest.mark.parametrize("bound", [{"max_gap": 0.02}, {"min_ratio": 0.95}], ids=["gap", "ratio"])
def test_a_tiny_groups_luck_does_not_weaken_the_correction_between_large_ones(bound):
    def table(rows, seed):
        random = np.random.default_rng(seed)
        behind = random.random(rows) < 0.4
        X = random.normal(size=(rows, 6)) + np.outer(behind, [-0.45, 0, 0, 1, 0, 0])
        return X, X[:, :3] @ [1.5, 1, 0.5] + random.logistic(size=rows) > 0, behind.astype(int)

    (fresh, _, behind), widenings = table(20_000, 99), []
    for seed in range(20):
        X, y, two = table(2000, seed)
        three = two.copy()
        three[np.flatnonzero(two == 0)[:32]] = 2
        model = ParityClassifier(LogisticRegression(), **bound)
        gaps = [gap(model.fit(X, y, own).predict(fresh), behind) for own in (two, three)]
        widenings.append(np.diff(np.abs(gaps)))
    assert np.mean(widenings) < 0.002


def test_a_large_gap_by_age_is_nearly_closed_on_the_census():
    data = fairens.load_dataset("census")
    young, features = data.features["age"].to_numpy() < 30, data.features.drop(columns="age")
    test = np.random.default_rng(0).random(len(young)) < 0.3
    X = Encoder.fit(features[~test], onehot=False).transform(features)
    model = ParityClassifier(max_gap=0.02).fit(X[~test], data.positive[~test], young[~test])
    assert abs(gap(model.predict(X[test]), young[test])) <= 0.04
    assert model.score(X[test], data.positive[test]) >= 0.765


@pytest.mark.parametrize("pos_label", [0, 1])
def test_an_existing_model_keeps_its_cutoff(pos_label):
    X, y, group = biased(3000)
    plain = LogisticRegression().fit(X, y)
    fixed = FixedThresholdClassifier(FrozenEstimator(plain), threshold=0.15, pos_label=0).fit(X, y)
    tuned = TunedThresholdClassifierCV(plain, scoring="f1", cv=2).fit(X, y)
    for existing in (fixed, tuned):
        model = ParityClassifier(FrozenEstimator(existing), max_gap=1, pos_label=pos_label)
        assert (model.fit(X, y, group).predict(X) == existing.predict(X)).all()
        assert (existing.predict(X) != plain.predict(X)).any()
    stated = ParityClassifier(FrozenEstimator(plain), max_gap=1, pos_label=pos_label, cutoff=0.15)
    wanted = plain.predict_proba(X)[:, pos_label] >= 0.15
    assert ((stated.fit(X, y, group).predict(X) == pos_label) == wanted).all()
    scored = ParityClassifier(ScoreClassifier(), max_gap=1, cutoff=1.5).fit(X, y, group)
    assert (scored.predict(X) == (X[:, 0] >= 1.5)).all()
    with pytest.raises(ValueError, match="cutoff takes a probability"):
        stated.set_params(cutoff=620).fit(X, y, group)


def inferred(rows, seed):
    random = np.random.default_rng(seed)
    address = random.normal(0, 1.5, rows)
    chance = expit(address + random.normal(-1, 1.5, rows))
    truth = random.random(rows) < chance
    X = pd.DataFrame(random.normal(size=(rows, 3)) + np.outer(truth, [-0.8, 0, 1.5]))
    y = random.random(rows) < expit(1.5 * X[0] - X[1])
    return X.add_prefix("x"), y, pd.DataFrame({"minority": chance}), truth, address


@pytest.mark.parametrize("make", [ParityClassifier, ParityNeighborsClassifier])
def test_groups_known_as_probabilities(make):
    (X, y, chances, _, address), (new, _, _, truth, _) = inferred(12_000, 0), inferred(30_000, 1)
    model = make(max_gap=0.02).fit(X, y, group_probability=chances)
    assert abs(gap(model.predict(new), truth)) == pytest.approx(model.gap_, abs=0.03)
    assert model.gap_ <= 0.021 < 0.2 < model.at(1).gap_
    assert (model.bound_met_, model.verdict_) == (True, "undecided")
    with pytest.raises(ValueError, match="gone into group_probability: 'address'"):
        make().fit(X.assign(address=address), y, group_probability=chances)


def test_probabilities_of_0_and_1_are_plain_groups():
    X, y, group = biased(2000)
    plain = ParityClassifier(LogisticRegression()).fit(X, y, group)
    same = ParityClassifier(LogisticRegression()).fit(X, y, group_probability=group[:, None])
    assert (plain.predict(X) == same.predict(X)).all()


class Oversampler(BaseEstimator):
    """Like SMOTE, it needs six rows of each class."""

    def fit_resample(self, X, y):
        classes = [np.flatnonzero(y == label) for label in np.unique(y)]
        if min(map(len, classes)) < 6:
            raise ValueError("too few neighbours")
        rows = np.concatenate([np.resize(own, max(map(len, classes))) for own in classes])
        return X[rows], y[rows]


class Resampling(Pipeline):
    """Like imbalanced-learn's pipeline, whose samplers act only in `fit`."""

    def fit(self, X, y):
        for _, sampler in self.steps[:-1]:
            X, y = sampler.fit_resample(X, y)
        self[-1].fit(X, y)
        return self

    def predict_proba(self, X):
        return self[-1].predict_proba(X)


def test_a_pipeline_that_resamples_works_with_a_tiny_group():
    X, y, group = biased(3000)
    group[:5] = 2
    learner = Resampling([("sample", Oversampler()), ("learn", LogisticRegression())])
    decisions = ParityClassifier(learner, max_gap=0.02).fit(X, y, group).predict(X)
    assert abs(gap(decisions, group)) < 0.04


def test_a_tuned_cut_off_moves_only_where_the_probabilities_are_off():
    def tuned(learner, seed):
        model = ParityClassifier(learner, max_gap=1, cutoff="tuned")
        return model.fit(*applicants(3000, seed)).cutoff_

    # Four times the weight on yes puts a true probability of one half at 0.8.
    assert tuned(LogisticRegression(class_weight={0: 1, 1: 4}), 0) == pytest.approx(0.8, abs=0.06)
    assert sum(tuned(LogisticRegression(), seed) != 0.5 for seed in range(20)) <= 2


def test_a_looser_bound_is_met_wherever_a_tighter_one_is():
    data = fairens.load_dataset("crime")  # where most of one group are sure cases
    model = ParityClassifier(LogisticRegression()).fit(data.features, data.labels, data.groups)
    curve = model.tradeoff_curve(np.arange(0, 0.05, 0.005))
    assert curve["bound_met"].all()
    assert curve["accuracy"].diff().min() > -0.002
