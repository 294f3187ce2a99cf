"""`fairens.save`: the file against the library that fitted the model."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier, early_stopping
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import fairens
import support
from fairens import ParityClassifier
from fairens.predictors import export_trees
from fairens.serving.format_3 import model_bytes

pytestmark = pytest.mark.filterwarnings("ignore::fairens.InputWarning", "ignore::UserWarning")

NUMBERS, CATEGORIES = ["net income", "debts", "owner"], ["trade", "term"]


def applicants(rows, seed):
    """Blanks, zeros, truth values, 32-bit numbers and categories that all bear on the label."""
    X, _, group = support.biased(rows, seed)
    random = np.random.default_rng(seed)
    trade = random.choice(np.array(["Care", "office", "élevage", "01", None]), rows)
    trade[X[:, 2] > 3] = "building"
    table = pd.DataFrame(
        {
            "net income": np.where(random.random(rows) < 0.1, np.nan, X[:, 0].round(1)),
            "trade": pd.Categorical(trade),
            "debts": X[:, 1].clip(min=-0.5).round(1).astype(np.float32),
            "term": pd.Categorical(random.choice([12, 36, 60], rows)),
            "owner": X[:, 2] > 1,
        }
    )
    merit = table["net income"].fillna(-1) + table["debts"] + 2 * (table["debts"] == 0)
    merit += 1.5 * table["trade"].isin(["Care", "01"]) - table["trade"].isna()
    merit += 1.5 * (table["term"] == 36) + table["owner"] + random.normal(size=rows)
    return table, (merit > 2).to_numpy(int), group


TABLE, Y, GROUP = applicants(600, 0)
NEW = applicants(300, 1)[0]
UNSEEN = NEW.assign(
    trade=NEW["trade"].cat.rename_categories({"office": "mining"}),
    term=NEW["term"].cat.rename_categories({12: 24}),
)
ARRAY = TABLE[NUMBERS].to_numpy(float)


def xgboost(**options):
    return XGBClassifier(**{"n_estimators": 8, "max_depth": 4, "n_jobs": 1} | options)


def lightgbm(**options):
    small = {"n_estimators": 8, "min_data_per_group": 5, "cat_smooth": 1, "max_cat_to_onehot": 3}
    return LGBMClassifier(**small | options, n_jobs=1, verbose=-1)


def forest(kind=RandomForestClassifier, **options):
    return kind(5, random_state=0, **options)


def piped(for_numbers, for_categories, learner, **options):
    branches = (make_pipeline(*for_numbers), NUMBERS), (make_pipeline(*for_categories), CATEGORIES)
    return make_pipeline(make_column_transformer(*branches, **options), learner)


def scorecard(**options):
    numbers = SimpleImputer(add_indicator=True), StandardScaler()
    return piped(numbers, [OneHotEncoder(**options)], LogisticRegression())


@pytest.fixture
def saved(tmp_path):
    def save(estimator, *X, **options):
        model = fairens.save(estimator, tmp_path / "m.fairens", *X, **options)
        loaded = fairens.load(tmp_path / "m.fairens")
        assert model_bytes(loaded) == model_bytes(model)
        return loaded

    return save


def assert_same(model, estimator, rows, like=None, yes=1):
    """Scores have six decimals. `like` is what the estimator gets in place of `rows`."""
    decided, like = model.decide(rows, explain=True), rows if like is None else like
    assert abs(decided["score"] - estimator.predict_proba(like)[:, yes]).max() < 2e-6
    assert decided["prediction"].tolist() == list(map(str, estimator.predict(like)))
    parts = decided.filter(regex="^margin_(baseline|from_|vote)").to_numpy().sum(axis=1)
    assert abs(parts - decided["margin"].to_numpy()).max() < 1e-8


BY_TYPE = {"categorical_features": "from_dtype"}
IGNORING = {"handle_unknown": "ignore"}
CODES = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
LEARNERS = {
    "xgboost": xgboost(),
    "xgboost, one category at a time": xgboost(max_cat_to_onehot=10, base_score=0.2),
    "xgboost, dart": xgboost(rate_drop=0.5, one_drop=True),
    "xgboost, zero as missing": xgboost(missing=0),
    "xgboost's forest": xgboost(n_estimators=2, num_parallel_tree=3, subsample=0.6),
    "lightgbm": lightgbm(),
    "lightgbm, dart": lightgbm(boosting_type="dart", drop_rate=0.5, skip_drop=0, sigmoid=0.7),
    "lightgbm, zero as missing": lightgbm(zero_as_missing=True),
    "lightgbm, nothing missing": lightgbm(use_missing=False),
    "lightgbm's forest": lightgbm(boosting_type="rf", subsample=0.5, subsample_freq=1),
    "histograms": HistGradientBoostingClassifier(max_iter=8),
    "forest": forest(**BY_TYPE),
    "extra trees": forest(ExtraTreesClassifier, **BY_TYPE),
    "tree": DecisionTreeClassifier(random_state=0, **BY_TYPE),
    "scorecard": scorecard(**IGNORING),
    "rare categories": scorecard(drop="first", max_categories=3, handle_unknown="warn"),
    "sparse into xgboost": piped(
        [MaxAbsScaler()], [OneHotEncoder(**IGNORING)], xgboost(), sparse_threshold=1
    ),
    "codes into histograms": piped(
        [RobustScaler(), MinMaxScaler()],
        [SimpleImputer(strategy="most_frequent"), CODES],
        HistGradientBoostingClassifier(max_iter=8, categorical_features=[3, 4]),
    ),
    "search": GridSearchCV(lightgbm(), {"num_leaves": [4]}, cv=2),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_scores_as_in_its_library(saved, name):
    learner = clone(LEARNERS[name]).fit(TABLE, Y)
    if name in ("sparse into xgboost", "codes into histograms"):
        with pytest.raises(fairens.InputError, match="trees behind a scaler"):
            saved(learner)
        model = saved(learner, TABLE)
    else:
        model = saved(learner)
    assert_same(model, learner, NEW)
    # XGBoost refuses an unseen category, so its users make that a blank.
    as_blank = NEW.assign(
        trade=NEW["trade"].mask(NEW["trade"] == "office"), term=NEW["term"].mask(NEW["term"] == 12)
    )
    assert_same(model, learner, UNSEEN, as_blank if name.startswith("xgboost") else UNSEEN)


@pytest.mark.parametrize(
    "learner",
    [
        xgboost(),
        xgboost(tree_method="exact", gamma=3),
        lightgbm(),
        lightgbm(min_child_samples=999),
        forest(),
    ],
)
def test_a_learner_that_was_fitted_on_an_array_reads_columns_by_position(saved, learner):
    model = saved(learner.fit(ARRAY, Y), ARRAY)
    assert [column.name for column in model.columns] == ["1", "2", "3"]
    assert_same(model, learner, NEW[NUMBERS].to_numpy(float))


@pytest.mark.parametrize("name", ["scorecard", "forest"])
def test_columns_of_objects_whose_blank_is_none(saved, name):
    def as_objects(table):
        return table.assign(**table[CATEGORIES].astype(object).replace({np.nan: None}))

    learner = clone(LEARNERS[name])
    if name == "forest":
        learner.set_params(categorical_features=CATEGORIES)
    assert_same(saved(learner.fit(as_objects(TABLE), Y)), learner, as_objects(UNSEEN))


def test_example_rows_show_that_trees_were_fitted_on_numbers_scaled_in_32_bits(saved):
    rows = ARRAY.astype(np.float32)
    with pytest.raises(fairens.InputError, match="fit it on float64"):
        saved(make_pipeline(StandardScaler(), xgboost()).fit(rows, Y), rows)


def test_early_stopping_keeps_the_best_round(saved):
    held_out = TABLE[400:], Y[400:]
    first = xgboost(n_estimators=60, learning_rate=1, early_stopping_rounds=5)
    first.fit(TABLE[:400], Y[:400], eval_set=[held_out], verbose=False)
    assert first.best_iteration + 1 < first.get_booster().num_boosted_rounds()
    second, stop = lightgbm(n_estimators=60, learning_rate=1), early_stopping(5, verbose=False)
    second.fit(TABLE[:400], Y[:400], eval_X=held_out[0], eval_y=held_out[1], callbacks=[stop])
    assert second.best_iteration_ < 60
    for learner in (first, second):
        assert_same(saved(learner), learner, NEW)


def test_lightgbms_ordered_categories_and_whole_number_codes_need_example_rows(saved):
    def typed(table):
        return table.assign(trade=table["trade"].cat.as_ordered())

    learner = lightgbm().fit(typed(TABLE), Y)
    with pytest.raises(
        fairens.InputError, match="which columns are its 2 pandas categories; give X"
    ):
        saved(learner)
    assert_same(saved(learner, typed(TABLE)), learner, typed(NEW))

    coded = TABLE.astype({"term": int})
    learner = lightgbm().fit(coded, Y, categorical_feature=CATEGORIES)
    assert_same(saved(learner, coded), learner, UNSEEN.astype({"term": int}))


CORRECTED = {
    "default": ParityClassifier(max_gap=0.02),
    "xgboost": ParityClassifier(xgboost(), max_gap=0.02),
    "lightgbm": ParityClassifier(lightgbm(), "equalized_odds", max_gap=0.02),
    "forest": ParityClassifier(forest(min_samples_leaf=9, **BY_TYPE), max_gap=0.02),
    "scorecard": ParityClassifier(scorecard(**IGNORING), max_gap=0.02),
}


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("name", CORRECTED)
def test_a_correction_scores_as_in_python(saved, name, frozen):
    estimator = clone(CORRECTED[name])
    if frozen:
        learner = LEARNERS["histograms"] if name == "default" else estimator.estimator
        estimator.set_params(estimator=FrozenEstimator(clone(learner).fit(TABLE, Y)))
    model = saved(estimator.fit(TABLE, Y, GROUP), TABLE)
    assert model.predictor.terms
    assert model.description.bounds
    assert_same(model, estimator, pd.concat([TABLE, NEW], ignore_index=True))


def test_a_correction_whose_yes_is_the_first_label_over_three_groups(saved):
    words, groups = np.array(["approved", "denied"])[Y], GROUP + (ARRAY[:, 1] > 0)
    estimator = ParityClassifier(lightgbm(), max_gap=0.05, pos_label="approved")
    model = saved(estimator.fit(ARRAY, words, groups))
    assert model.outcomes == ("denied", "approved")
    assert_same(model, estimator, ARRAY, yes=0)


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("learner", [xgboost(max_depth=2), lightgbm()])
def test_a_retrained_model_decides_as_in_python(saved, learner, pos_label):
    estimator = fairens.RetrainedClassifier(
        learner, max_gap=0.05, selection_rate=0.4, pos_label=pos_label
    )
    model = saved(estimator.fit(TABLE, Y, GROUP))
    assert_same(model, estimator, pd.concat([TABLE, NEW], ignore_index=True), yes=pos_label)


def test_a_correction_looks_up_a_group_in_words_and_needs_only_the_columns_that_it_reads(saved):
    table = TABLE.assign(sex=np.array(["F", "M"])[GROUP])
    estimator = ParityClassifier(fairens.ScoreClassifier(0.2, "debts"), max_gap=0.02)
    model = saved(estimator.fit(table, Y * (GROUP | (ARRAY[:, 1] > 1)), table["sex"]))
    table.loc[:9, "sex"] = ["X", None] * 5
    assert_same(model, estimator, table[["sex", "debts"]], table)


def test_a_case_based_model_in_a_pipeline_cites_its_neighbours(saved):
    estimator = make_pipeline(SimpleImputer(), StandardScaler(), fairens.CaseBasedClassifier(1))
    rows = pd.DataFrame({"x": [0.0, 10, 20], "z": [1, np.nan, 3]})
    model = saved(estimator.fit(rows, ["no", "yes", "no"]))
    assert model.decide({"x": 11, "z": None}, explain=True)["neighbors"][0].startswith(
        "line 3: yes"
    )


def test_the_cutoff_itself_is_a_yes_for_either_label(saved):
    for learner in (xgboost(n_estimators=30).fit(ARRAY, Y), forest().fit(ARRAY, Y)):
        probabilities = learner.predict_proba(ARRAY)
        for label in (0, 1):
            for cutoff in np.quantile(probabilities[:, label], [0.45, 0.55], method="nearest"):
                model = saved(learner, cutoff=cutoff, pos_label=label, outcomes=("no", "yes"))
                assert (
                    (model.predict(ARRAY) == "yes") == (probabilities[:, label] >= cutoff)
                ).all()


def test_a_tie_and_a_wrappers_threshold_decide_as_in_python(saved):
    even = RandomForestClassifier(2, random_state=0).fit(ARRAY, Y)
    wrapped = FixedThresholdClassifier(lightgbm(), threshold=0.3).fit(ARRAY, Y)
    assert (even.predict_proba(ARRAY) == 0.5).any()
    for estimator in (even, wrapped):
        for label in (0, 1):
            predicted = saved(estimator, pos_label=label).predict(ARRAY)
            assert (predicted.astype(int) == estimator.predict(ARRAY)).all()


def test_records_polars_and_files_are_read_as_the_frame_is(saved, cli):
    learner = lightgbm().fit(TABLE, Y)
    model, wanted = saved(learner), learner.predict_proba(NEW)[:, 1]
    records = NEW.astype(object).where(NEW.notna(), None).to_dict("records")
    named = [{name.replace(" ", "_"): cell for name, cell in row.items()} for row in records]
    for rows in (records, named, pl.DataFrame(records)):
        assert abs(model.decide(rows)["score"] - wanted).max() < 1e-6
    NEW.to_csv("new.csv", index=False)
    assert cli("predict m.fairens new.csv --explain --out decided.csv").code == 0
    assert abs(pd.read_csv("decided.csv")["score"] - wanted).max() < 1e-6
    assert "LGBMClassifier" in cli("describe m.fairens").out


def test_unseen_categories_get_a_notice_and_what_python_refuses_is_refused(saved):
    row = {"net income": 1, "trade": "care", "debts": 0, "term": 36, "owner": True}
    model = saved(xgboost().fit(TABLE, Y))
    assert model.input.encode(row | {"net income": None, "trade": None})[1] == []
    [first, second] = model.input.encode(row | {"trade": "mining", "term": 24})[1]
    assert ("'mining'" in first, "'24'" in second) == (True, True)

    whole = TABLE.dropna()
    estimator = piped([StandardScaler()], [OneHotEncoder()], LogisticRegression())
    strict = saved(estimator.fit(whole, Y[whole.index]))
    for change, message in [
        ({"debts": None}, "'debts', line 2: the model takes no blank"),
        ({"trade": "mining"}, "never saw 'mining'"),
        ({"term": 24}, "never saw '24'; write one of '12', '36', '60'"),
    ]:
        with pytest.raises(fairens.InputError, match=message):
            strict.predict(row | change)


def test_example_rows_give_the_reasons_their_averages_and_the_columns_their_extent(saved):
    estimator = scorecard(**IGNORING).fit(TABLE, Y)
    model = saved(estimator, TABLE)
    mean_logit = estimator.decision_function(TABLE).mean()
    baseline = model.decide(NEW, explain=True)["margin_baseline"][0]
    assert baseline == pytest.approx(np.tanh(mean_logit / 2), abs=1e-6)
    with pytest.warns(fairens.InputWarning, match="'debts' lies far outside"):
        model.predict(NEW.assign(debts=1e4))


def cased(table):
    return table.assign(trade=table["trade"].cat.rename_categories({"office": "CARE"}))


FILLED = np.nan_to_num(ARRAY)


@pytest.mark.parametrize(
    ("estimator", "X", "y", "named"),
    [
        (GaussianNB(), FILLED, Y, "a GaussianNB"),
        (make_pipeline(PolynomialFeatures(), forest()), FILLED, Y, "a PolynomialFeatures"),
        (make_pipeline(FunctionTransformer(abs), forest()), FILLED, Y, "a FunctionTransformer"),
        (make_pipeline(MinMaxScaler(clip=True), forest()), FILLED, Y, "MinMaxScaler with clip"),
        (XGBClassifier(booster="gblinear", n_estimators=2), FILLED, Y, "'gblinear'"),
        (xgboost(objective="binary:hinge"), FILLED, Y, "'binary:hinge'"),
        (lightgbm(linear_tree=True), FILLED, Y, "linear_tree"),
        (lightgbm(), cased(TABLE), Y, "'trade', a saved model cannot tell 'CARE' from 'Care'"),
        (make_pipeline(OneHotEncoder(), forest()), [[np.nan], [None]], [0, 1], "None and NaN"),
        (forest(), FILLED, Y + GROUP, "two labels, and it has 3"),
        (forest(), None, None, "not fitted"),
    ],
)
def test_what_cannot_be_saved_is_refused_by_name(saved, tmp_path, estimator, X, y, named):
    with pytest.raises(fairens.InputError, match=f"cannot be saved: .*{named}"):
        saved(estimator if X is None else estimator.fit(X, y))
    assert not list(tmp_path.iterdir())


def test_bad_arguments_are_refused(saved, tmp_path):
    learner = forest().fit(TABLE[NUMBERS], Y)
    for options, message in [
        ({"cutoff": 15}, "between 0 and 1"),
        ({"pos_label": "yes"}, "not among '0', '1'"),
        ({"outcomes": ("no", "no")}, "two different words"),
        ({"X": TABLE}, "fitted on 3 columns, and X has 5"),
        ({"X": TABLE[NUMBERS[::-1]]}, "not its own"),
    ]:
        with pytest.raises(fairens.InputError, match=message):
            saved(learner, **options)
    with pytest.raises(fairens.InputError, match="its own cut-off"):
        saved(fairens.ScoreClassifier().fit(FILLED, Y), cutoff=0.3)
    (tmp_path / "m.fairens").write_text("notes")
    with pytest.raises(fairens.InputError, match="is not a fairens model"):
        saved(learner)


def test_the_made_up_rows_catch_a_threshold_that_is_off_by_its_last_bits(saved, monkeypatch):
    monkeypatch.setattr(export_trees, "_widened", lambda thresholds: thresholds.astype(float))
    for learner in (xgboost(), forest()):
        with pytest.raises(fairens.InputError, match="the same scores"):
            saved(learner.fit(ARRAY, Y))


def test_the_file_explains_without_the_libraries(saved, tmp_path):
    saved(ParityClassifier(xgboost(), group_estimator=lightgbm()).fit(TABLE, Y, GROUP))
    code = """
import sys, fairens
model = fairens.load("m.fairens")
model.decide(dict.fromkeys(column.name for column in model.columns), explain=True)
assert not {"sklearn", "xgboost", "lightgbm"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("method", ["xgboost", "lightgbm", "random_forest"])
def test_fit_saves_each_learner_alone_and_corrected(cli, loans, method):
    small = "params: {n_estimators: 5}"
    for options in (
        ["--method", method, "--param", "n_estimators=5"],
        ["--max-gap", "0.1", "--param", f"estimator={{method: {method}, {small}}}"],
    ):
        result = cli(f"fit {support.LOANS} --out m.fairens", *options)
        assert result.code == 0, result.err
        assert cli("predict m.fairens loans.csv --explain --out decided.csv").code == 0
        decided = pd.read_csv("decided.csv")
        assert (decided["prediction"] == decided["decision"]).mean() > 0.7
