"""Labels, predictions and groups, and a user's table as a Dataset."""

import numpy as np
import pandas as pd
import pytest

from fairens.datasets.user_table import load_table
from fairens.errors import InputError
from fairens.fairness.groups import Groups
from fairens.tables.options import TableSource
from fairens.tables.roles import (
    complete_rows,
    read_counts,
    read_groups,
    read_ids,
    read_outcome,
    read_weights,
)
from fairens.tables.table import Table

pytestmark = pytest.mark.usefixtures("command_words")


def table(**columns):
    return Table.from_frame(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("cells", "positive", "words"),
    [
        (["approved", "approved", "denied"], "Approved", ("denied", "approved")),
        (["3", "3.0", "7"], "3", ("7", "3")),
        ([1.0, 1.0, 0.0], "1", ("0", "1")),
        ([1, 1, 0], "1.0", ("0", "1")),
        ([True, True, False], "TRUE", ("False", "True")),
        (["=1+1", "=1+1", "NA"], "=1+1", ("NA", "=1+1")),
    ],
)
def test_labels_keep_their_own_words(cells, positive, words):
    outcome = read_outcome(table(y=cells), "Y", positive)
    assert list(outcome.values) == [True, True, False]
    assert outcome.words == words
    assert [outcome.is_positive(word) for word in words] == [False, True]
    with pytest.raises(InputError, match="never occurs"):
        outcome.is_positive("maybe")


def test_case_and_spaces_make_one_value_in_its_commonest_spelling():
    outcome = read_outcome(table(y=["YES", "yes ", "Yes", " Yes", "no", ""]), "y", "yes")
    assert outcome.words == ("no", "Yes")
    assert outcome.values.tolist() == [True, True, True, True, False, pd.NA]


def test_a_model_may_select_everyone():
    assert read_outcome(table(p=["1", "1", "NA"]), "p", "1").words == ("", "1")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["yes", "no"], "'1' never occurs in column 'y', which holds 'no', 'yes'"),
        (
            ["1", "mid", "high"],
            "must hold two values.*each of 'high', 'mid' with --positive or --neg",
        ),
        (["", ""], "is empty"),
    ],
)
def test_unusable_labels_are_refused_with_their_values(cells, message):
    with pytest.raises(InputError, match=message):
        read_outcome(table(y=cells), "y", "1")


def test_a_row_with_a_blank_group_is_left_out_with_its_line():
    source = table(g=["NA", "NA", "None", "None", " "], p=[1, 0, 1, 1, 0])
    groups = read_groups(source, ["g"])
    complete, notices = complete_rows(source, dict(groups))
    assert notices == ["Left out 1 of 5 rows because 'g' is blank (line 6)."]
    kept = Groups.of(groups[complete])
    assert kept.names == ("NA", "None")
    assert list(kept.rates(source.rows(complete).frame["p"])) == [0.5, 1]


def test_a_numeric_group_is_refused_until_it_is_cut():
    source = table(age=np.arange(20, 80))
    with pytest.raises(InputError, match="--bands age=35,50,65"):
        read_groups(source, ["age"])
    ages = read_groups(source, ["age"], {"AGE": [25, 45, 65]})["age"]
    assert ages.cat.ordered
    sizes = {"under 25": 5, "25 to under 45": 20, "45 to under 65": 20, "65 and over": 15}
    assert ages.value_counts().to_dict() == sizes
    with pytest.raises(InputError, match="rising"):
        read_groups(source, ["age"], {"age": [45, 25]})


def test_numbered_groups_come_in_order_and_may_be_many_if_typed():
    groups = read_groups(table(g=list(range(30)) * 2), ["g"], types={"g": "category"})
    assert Groups.of(groups).names == tuple(map(str, range(30)))


def test_an_identifier_is_no_group():
    with pytest.raises(InputError, match="identifier"):
        read_groups(table(name=list("abcdefghij")), ["name"])


def test_groups_cross():
    source = table(sex=list("ffmm"), age=["young", "old"] * 2)
    assert Groups.of(read_groups(source, ["sex", "age"])).count == 4


def test_small_groups_get_a_notice_and_one_group_a_refusal():
    rows = table(g=list("aaaaabbbbbc"), x=range(11), y=[0, 1] * 5 + [0])

    def notices(min_group, rows=rows):
        options = {"label": "y", "positive": 1, "group": "g", "use": "x", "min_group": min_group}
        return " ".join(load_table(TableSource("t.csv", **options), rows)[0].notices)

    assert "fewer than" not in notices(1).lower()
    assert "stay out of the observed gap: 'c' (1 row)." in notices(3)
    assert "unreliable" in notices(30)
    with pytest.raises(InputError, match="only one group"):
        notices(1, rows.rows(rows.frame["g"] == "a"))


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": range(100),
            "sex": random.choice(["F", "M"], 100),
            "age": random.integers(18, 80, 100),
            "pay": random.normal(50, 10, 100).round(2),
            "y": random.choice(["defaulted", "repaid"], 100),
        }
    )


@pytest.fixture
def load(tmp_path):
    def load(frame, group=("sex",), **options):
        frame.to_csv(path := tmp_path / "loans.csv", index=False)
        return load_table(
            TableSource(path, label="y", positive="defaulted", group=group, **options)
        )

    return load


def test_a_table_becomes_a_dataset(load, loans):
    loans.loc[1, "y"] = loans.loc[2, "pay"] = None
    dataset, columns = load(loans)
    assert [column.name for column in columns] == list(dataset.features) == ["age", "pay"]
    assert list(dataset.labels.index[:3]) == [2, 4, 5]
    assert dataset.labels.dtype == bool
    assert list(dataset.labels) == list(loans["y"].dropna() == "defaulted")
    assert (dataset.outcomes, dataset.favourable) == (("repaid", "defaulted"), True)
    expected = [
        "(line 3)",
        "'id' was left out",
        "some laws: 'age'",
        "1 blank cell",
        "'defaulted' is taken as",
    ]
    assert all(part in notice for part, notice in zip(expected, dataset.notices, strict=True))


def test_an_adverse_label(load, loans):
    dataset, _ = load(loans, favourable="Repaid")
    assert not dataset.favourable
    assert "'repaid' is taken as" in dataset.notices[-1]


def test_a_kept_group_is_a_feature_in_its_bands(load, loans):
    dataset, columns = load(loans, ("age",), bands={"age": (40,)}, keep_group=True, drop=("SEX",))
    assert [column.describe() for column in columns] == ["category (2 bands)", "number"]
    assert list(dataset.features["age"]) == list(dataset.groups["age"])


def test_tables_that_cannot_train_a_model_are_refused(load, loans):
    for frame, message in [
        (loans.assign(y="defaulted"), "both outcomes"),
        (loans[["id", "sex", "y"]], "no column that a model can learn from"),
        (loans[:9], "at least 10"),
    ]:
        with pytest.raises(InputError, match=message):
            load(frame)
    with pytest.raises(InputError, match="both --label and --group"):
        load(loans, ("y",))


def test_several_values_count_as_yes_or_as_no():
    source = table(y=["gold", "Silver", "tin", "lead"])
    outcome = read_outcome(source, "y", ["gold", "silver"], negative=["tin", "lead"])
    assert outcome.values.tolist() == [True, True, False, False]
    assert outcome.words == ("lead or tin", "gold or Silver")
    assert (outcome.is_positive("silver"), outcome.is_positive("tin")) == (True, False)
    for positive, negative, message in [
        ("gold", ["tin", "lead"], "name each of 'Silver'"),
        (["gold", "silvr"], [], "'silvr' never occurs"),
        ("gold", "Gold", "cannot be both"),
    ]:
        with pytest.raises(InputError, match=message):
            read_outcome(source, "y", positive, negative=negative)


def test_a_numeric_label_is_refused_until_it_is_cut():
    source = table(y=range(100))
    with pytest.raises(InputError, match="--bands y=50 --positive '50 and over'"):
        read_outcome(source, "y", "1")
    assert read_outcome(source, "y", "70 and over", bands={"y": [70]}).values.sum() == 30


def test_weights_counts_and_ids():
    source = table(w=["1.5", "", "0", "2"], n=[1, 2, -1, 3], who=["A", "", "a ", ""])
    np.testing.assert_array_equal(read_weights(source, "W"), [1.5, np.nan, 0, 2])
    assert read_ids(source, "who").tolist() == [0, 1, 0, 2]
    with pytest.raises(InputError, match=r"line 2: 1\.5 is not a whole"):
        read_counts(source, "w")
    with pytest.raises(InputError, match="line 4: -1 is negative"):
        read_weights(source, "n")
