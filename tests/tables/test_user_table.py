"""Which columns of a user's table become features, and which rows belong together."""

import numpy as np
import pandas as pd
import pytest

import support
from fairens.datasets.user_table import load_table, read_test_table
from fairens.errors import InputError
from fairens.tables.options import TableSource

pytestmark = pytest.mark.usefixtures("command_words")
LOANS, FEATURES = support.loans(), ["income", "savings", "trade"]
RANDOM = np.random.default_rng(0)


@pytest.fixture
def load(tmp_path):
    def load(frame, test=None, **options):
        frame.to_csv(path := tmp_path / "loans.csv", index=False)
        source = TableSource(path, label="decision", positive="approved", group="sex", **options)
        dataset, columns = load_table(source, test=test and read_test_table(test, source))
        return dataset, {column.name: column for column in columns}, " ".join(dataset.notices)

    return load


def test_other_protected_attributes_stay_out_unless_asked_for(load):
    names = ["Race", "applicant_ethnicity", "NativeCountry", "age", "sussex", "embrace"]
    table = LOANS.assign(**{name: RANDOM.choice(["p", "q"], 600) for name in names})
    _, columns, notices = load(table)
    assert list(columns) == [*FEATURES, *names[3:]]
    assert "'Race', 'applicant_ethnicity', 'NativeCountry'" in notices
    assert "some laws: 'age'." in notices
    assert "Race" in load(table, use="race")[1]


def test_a_protected_attribute_is_known_by_its_values_too(load):
    table = LOANS.assign(
        x9=RANDOM.choice(["White", "Black", "Asian-Pac-Islander"], 600),
        paint=RANDOM.choice(["white", "black", "red"], 600),
    )
    assert list(load(table)[1]) == [*FEATURES, "paint"]


@pytest.mark.parametrize("name", ["StaffNumber", "client_nbr", "customerid", "Acct #", "ref"])
def test_an_identifier_is_left_out_under_any_usual_name(load, name):
    table = LOANS.assign(**{name: RANDOM.choice(10**7, 600, replace=False)})
    assert list(load(table)[1]) == FEATURES
    assert name in load(table, use=name)[1]


def test_codes_are_categories_and_counts_are_not(load):
    few, many = RANDOM.integers(0, 12, 600), RANDOM.integers(1000, 1250, 600)
    table = LOANS.assign(branch_id=few, children_no=few, zip=many, area=[f"{n:05}" for n in many])
    dataset, columns, _ = load(table.assign(loan=many * 7 + few))
    kinds = [columns[name].kind for name in ("branch_id", "zip", "area", "children_no", "loan")]
    assert (kinds, dataset.ids) == (["category"] * 3 + ["number"] * 2, None)


@pytest.mark.parametrize(("name", "prefix"), [("applicant_id", ""), ("who", "P")])
def test_a_value_on_a_few_rows_each_is_the_persons_key(load, name, prefix):
    people = np.arange(120).repeat(5)
    table = LOANS.iloc[people].assign(savings=LOANS["savings"].to_numpy())
    dataset, columns, notices = load(table.assign(**{name: [f"{prefix}{n}" for n in people]}))
    assert (list(columns), dataset.ids.tolist()) == (FEATURES, people.tolist())
    assert f"{name!r} is taken to say whose row it is" in notices


def test_copies_stay_together_but_common_patterns_do_not(load):
    dataset, _, notices = load(pd.concat([LOANS, LOANS]))
    assert dataset.ids.iloc[:600].tolist() == dataset.ids.iloc[600:].tolist()
    assert "Identical rows stay on one side" in notices
    assert (
        load(LOANS.assign(income=LOANS["income"] > 4e4, savings=LOANS["savings"] > 0))[0].ids
        is None
    )


def test_a_row_that_lacks_only_its_group_still_trains(load):
    dataset, _, notices = load(LOANS.assign(sex=LOANS["sex"].mask(LOANS.index < 2)))
    assert (len(dataset.labels), dataset.counted_groups.counted.sum()) == (600, 598)
    assert "'sex' is blank in 2 rows (lines 2, 3)" in notices


def test_weights_ids_and_a_score_fill_the_dataset_and_its_checksum(load):
    table = LOANS.assign(w=RANDOM.uniform(1, 3, 600), v=1.0, family=np.arange(600) // 2)
    table.loc[0, "w"] = None
    dataset, columns, _ = load(table, weight="w", id="family")
    assert (list(columns), dataset.ids.nunique()) == (FEATURES, 300)
    assert dataset.weights.tolist() == table["w"][1:].tolist()
    dataset, columns, _ = load(table, score="SAVINGS", cutoff=0.5, keep_group=True)
    assert (dataset.score, dataset.cutoff) == ("savings", 0.5)
    assert {name: column.group for name, column in columns.items()} == {
        "savings": False,
        "sex": True,
    }

    changes = [{}, {"weight": "v"}, {"id": "family"}, {"cutoff": 0}, {"cutoff": 1}]
    checksums = {load(table, score="savings", **each)[0].checksum for each in changes}
    assert len(checksums) == len(changes)


def test_a_test_file_is_added_and_marked(load, tmp_path):
    support.loans(50, seed=1).iloc[:, ::-1].to_csv(test := tmp_path / "test.csv", index=False)
    dataset, _, _ = load(LOANS, test=test)
    assert dataset.held_out.tolist() == [False] * 600 + [True] * 50
    assert dataset.features["savings"][600:].tolist() == support.loans(50, 1)["savings"].tolist()
    support.loans(3).assign(income=["1", "2", "x"]).to_csv(test, index=False)
    with pytest.raises(InputError, match=r"'income', line 4 of test\.csv: 'x' is not a number"):
        load(LOANS, test=test)


def test_columns_that_state_the_label_or_the_group_are_left_out(load):
    approved = LOANS["decision"] == "approved"
    leaks = {
        "copy": LOANS["decision"],
        "step": np.where(approved, RANDOM.choice([1, 5], 600), RANDOM.choice([3, 7], 600)),
        "risk": RANDOM.normal(size=600) + 100 * approved,
        "rate": pd.Series(RANDOM.random(600)).where(approved),
        "title": LOANS["sex"].map({"female": "Ms", "male": "Mr"}),
        "likely": RANDOM.random(600) / 2 + (LOANS["sex"] == "male") / 2,
    }
    table = LOANS.assign(**leaks)
    _, columns, notices = load(table)
    assert list(columns) == FEATURES
    assert "'rate' was left out: it all but states the label 'decision'" in notices
    assert ("blank cell" in notices, "states the group 'sex' (--use title" in notices) == (0, 1)
    assert list(load(table, use=("rate", "title"))[1]) == [*FEATURES, "rate", "title"]
    assert {"title", "likely"} < set(load(table, keep_group=True)[1])
    assert list(load(table, score="risk")[1]) == ["risk"]


def test_a_label_that_is_a_rule_on_one_column_is_refused_until_that_column_is_asked_for(load):
    table = LOANS.assign(points=(points := RANDOM.normal(size=600)))
    table["decision"] = np.where(points > 0.3, "approved", "denied")
    with pytest.raises(InputError, match="--use points"):
        load(table)
    assert "points" in load(table, use="points")[1]


def test_a_date_is_no_feature_unless_it_is_asked_for(load):
    table = LOANS.assign(applied=pd.Timestamp("2024") + pd.to_timedelta(np.arange(600) // 3, "D"))
    _, columns, notices = load(table)
    assert (list(columns), "--use applied" in notices) == (FEATURES, True)
    assert load(table, use="applied")[1]["applied"].kind == "date"


def test_one_refusal_names_every_troubled_column_and_its_options_settle_them(load):
    table = LOANS.astype(str)
    table.loc[4, ["income", "savings"]] = "Waived"
    with pytest.raises(
        InputError, match=r"'income', line 6.*'savings', line 6.*--blank income=Waived"
    ):
        load(table)
    assert load(table, blank="waived")[0].features.isna().sum().tolist() == [1, 1, 0]


def test_a_blank_that_means_no_is_not_taken_for_yes(cli):
    defaulted = RANDOM.random(600) < 0.3
    table = LOANS.assign(
        defaulted=np.where(defaulted, "yes", ""), arrears=np.where(defaulted, 50, np.nan)
    )
    table["decision"] = np.where(defaulted, "denied", "approved")
    for column in ("defaulted", "arrears"):
        table[[column, "savings", "sex", "decision"]].to_csv("loans.csv", index=False)
        cli(f"fit {support.LOANS} --method logistic --use {column} --out m")
        cli("predict m loans.csv --out d.csv")
        assert pd.read_csv("d.csv")["prediction"].tolist() == table["decision"].tolist()


def test_protected_columns_and_identifiers_are_known_by_their_makers_names(load):
    coded = ["RAC1P", "HISP", "minority", "derived_race", "co-applicant_sex", "RACEV2X"]
    table = LOANS.assign(
        **{name: RANDOM.integers(1, 4, 600) for name in coded},
        idcode=RANDOM.permutation(3000)[:600],
        DUPERSID=RANDOM.integers(10**7, 10**8, 600),
        genre=RANDOM.choice(["M", "F"], 600),
        grade=RANDOM.choice(["A", "F", "M"], 600),
        tract_population=RANDOM.integers(1000, 9000, 600),
        census_tract=RANDOM.integers(1000, 1020, 600),
    )
    columns = load(table)[1]
    assert list(columns) == [*FEATURES, "grade", "tract_population", "census_tract"]
    assert [columns[name].kind for name in list(columns)[-2:]] == ["number", "category"]
