"""Every estimator behaves as a scikit-learn classifier."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fairens
from support import biased

ALL_THREE = ("label_flipping", "case_weighting", "weighted_adaptation")
ESTIMATORS = [
    fairens.CaseBasedClassifier(interventions=ALL_THREE),
    fairens.FairRetClassifier(n_particles=3, n_steps=1),
    fairens.ParityClassifier(LogisticRegression()),
    fairens.ParityNeighborsClassifier(9),
    fairens.PrejudiceRemoverClassifier(),
    fairens.SituationBoostClassifier(n_estimators=5),
    fairens.RetrainedClassifier(LogisticRegression()),
]
each_estimator = pytest.mark.parametrize("model", ESTIMATORS, ids=lambda each: type(each).__name__)


class AlternatingGroups:
    """scikit-learn's checks pass no groups, so this supplies some."""

    def fit(self, X, y):
        rows = 0 if y is None else len(np.asarray(y))
        return super().fit(X, y, None if y is None else np.arange(rows) % 2)


def with_groups(model):
    name = f"Grouped{type(model).__name__}"
    bases = AlternatingGroups, type(model)
    globals().setdefault(name, type(name, bases, {"__module__": __name__}))
    params = model.get_params(deep=False)
    if "max_gap" in params:  # the checks' tables are tiny, and the search for a gap of 0 is long
        params["max_gap"] = 0.1
    return globals()[name](**params)


@parametrize_with_checks(
    [*map(with_groups, [*ESTIMATORS, fairens.ParityClassifier(cv=2)]), fairens.ScoreClassifier()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@each_estimator
def test_names_of_labels_and_groups_change_nothing(model):
    X, y, group = biased(400)
    group = group + (X[:, 1] > 1)
    expected = clone(model).fit(X, y, group).predict(X)
    table, words = pd.DataFrame(X, columns=list("abc")), np.array(["rejected", "accepted"])
    renamed = clone(model).set_params(pos_label="accepted")
    renamed.fit(table, pd.Series(words[y]), pd.Series(np.array(list("zax"))[group]))
    assert (renamed.predict(table) == words[expected]).all()
    assert (renamed.classes_[renamed.predict_proba(table).argmax(axis=1)] == words[expected]).all()


@pytest.mark.parametrize("model", [ESTIMATORS[at] for at in (3, 4, 5)], ids=repr)
def test_row_order_changes_nothing_where_there_are_no_ties_or_draws(model):
    X, y, group = biased(400)
    order = np.random.default_rng(0).permutation(400)
    shuffled = clone(model).fit(X[order], y[order], group[order])
    assert (shuffled.predict(X) == clone(model).fit(X, y, group).predict(X)).all()


@each_estimator
def test_inputs_are_left_as_they_were(model):
    given = biased(200)
    clone(model).fit(*given).predict(given[0])
    assert all((now == before).all() for now, before in zip(given, biased(200), strict=True))


@each_estimator
def test_groups_are_routed_through_pipelines_and_cross_validation(model):
    X, y, group = biased(300)
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_validate(
            make_pipeline(StandardScaler(), model),
            X,
            y,
            cv=2,
            params={"sensitive_features": group},
            scoring={"sd": fairens.sd_scorer(), "eo": fairens.eo_scorer(), "right": "accuracy"},
            error_score="raise",
        )
    assert (scores["test_right"] > 0.6).all()
    assert (scores["test_sd"] <= 0).all()


def test_a_search_can_choose_by_fairness():
    X, y, group = biased(2000)
    search = GridSearchCV(ESTIMATORS[2], {"max_gap": [1, 0, 0.2]}, scoring=fairens.sd_scorer())
    assert not sklearn.get_config()["enable_metadata_routing"]
    with sklearn.config_context(enable_metadata_routing=True):
        assert search.fit(X, y, sensitive_features=group).best_params_ == {"max_gap": 0}


@each_estimator
@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (None, r"fit\(X, y, sensitive_features=s\).*enable_metadata_routing"),
        (["a"] * 40, "2 to 200 groups, not 1"),
        (["a", None] * 20, "blank"),
        (["a", "b"] * 19, "X and sensitive_features .* 40 and 38"),
        (pd.Series(["a", "b"] * 20, range(1, 41)), "y and sensitive_features have different"),
    ],
)
def test_bad_groups_are_refused(model, groups, message):
    X, y, _ = biased(40)
    with pytest.raises(ValueError, match=message):
        clone(model).fit(X, pd.Series(y), groups)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (fairens.ParityClassifier(criterion="dp"), "criterion cannot be 'dp'.*'sd', 'eo'"),
        (fairens.ParityClassifier(max_gap=-1), "max_gap cannot be -1"),
        (fairens.ParityClassifier(pos_label=7), "pos_label 7 is not among"),
        (fairens.CaseBasedClassifier(2.5), "n_neighbors cannot be 2.5"),
        (fairens.CaseBasedClassifier(interventions=["flipping"]), "mean 'label_flipping'"),
        (fairens.PrejudiceRemoverClassifier(np.nan), "eta cannot be nan"),
    ],
)
def test_bad_parameters_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*biased(40))
