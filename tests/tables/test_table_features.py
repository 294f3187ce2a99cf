"""How features are typed in training, and read again at prediction."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fairens.errors import InputError
from fairens.tables.column import Column
from fairens.tables.features import infer_features, read_features
from fairens.tables.options import ColumnOptions
from fairens.tables.roles import read_groups, read_outcome
from fairens.tables.table import Table

pytestmark = pytest.mark.usefixtures("command_words")


def table(cells, **settings):
    return replace(Table.from_frame(pd.DataFrame({"x": cells})), **settings)


def trained(source, **options):
    columns, notices = infer_features(source, exclude=[], **options)
    features, more = read_features(source, columns)
    return features, " ".join(notices + more)


def read(source, column):
    return list(read_features(source, [column])[0]["x"])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234,5", "1.000", "2,5"], [1234.5, 1000, 2.5]),
        (["1,234.5", "1,000", "1.234"], [1234.5, 1000, 1.234]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["12%", "7.5 %", "0"], [0.12, 0.075, 0]),
        (["$40", "-$1,200.50", "($3)", "7"], [40, -1200.5, -3, 7]),
        (["40 €", "1.200,50 €"], [40, 1200.5]),
        (["−3", "(4)", "5-", "+6", "１２", "2E-2", ".5"], [-3, -4, -5, 6, 12, 0.02, 0.5]),
        (["0.125", "1.250"], [0.125, 1.25]),
        ([1.234, 5.678], [1.234, 5.678]),
        ([Decimal("1.234"), 2, "3,5"], [1.234, 2, 3.5]),
        (pd.array([1, None, 3], "Int64"), [1, np.nan, 3]),
        (np.array([0.1, 0.2], "float32"), [0.1, 0.2]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    assert_array_equal(trained(table(cells))[0]["x"], numbers)


def test_blank_words_are_blanks_among_numbers_and_are_counted():
    features, notices = trained(table(["1", "2", "", "NA", "N/A", "NaN", "null", "?"]))
    assert_array_equal(features["x"], [1, 2, *[np.nan] * 6])
    assert "'x' has 6 blank cells" in notices


def test_blank_words_are_values_among_categories():
    features, _ = trained(table(["NA", "None", "EU ", "eu", " "]))
    assert list(features["x"].astype(object).fillna("-")) == ["na", "none", "eu", "eu", "-"]


@pytest.mark.parametrize("slip", ["1O", "about 5", "inf", "1e999", "1,2,3", "--5"])
def test_text_among_numbers_is_refused_with_its_line(slip):
    with pytest.raises(InputError, match=rf"column 'x', line 4: '{slip}' .* --type x=category"):
        trained(table(["12", "15", slip, "17"]))


def test_a_stated_type_wins():
    features, _ = trained(table(["1", "2", "3+"]), types={"X": "category"})
    assert list(features["x"]) == ["1", "2", "3+"]
    with pytest.raises(InputError, match="did you mean 'number'"):
        ColumnOptions(types={"x": "numbr"})


@pytest.mark.parametrize("cells", [["$4", "$5", "€6"], ["4%", "5%", "6"]])
def test_mixed_units_are_refused(cells):
    with pytest.raises(InputError, match=r"line 4.*one unit"):
        trained(table(cells))


def test_an_ambiguous_number_is_never_guessed_silently():
    cells = ["1.234", "5"]
    for source in (table(cells), table(cells, separator=";"), table([*cells, "1,5", "2.5"])):
        with pytest.raises(InputError, match=r"line 2: '1.234' can be read in two ways.*--decimal"):
            trained(source)
    assert list(trained(table(cells, decimal=","))[0]["x"]) == [1234, 5]
    assert list(trained(table(cells, decimal="."))[0]["x"]) == [1.234, 5]
    features, notices = trained(table(cells, separator=","))
    assert list(features["x"]) == [1.234, 5]
    assert "--decimal" in notices


def test_a_number_against_the_stated_mark_is_refused():
    with pytest.raises(InputError, match="not a number with --decimal"):
        trained(table(["1,234.5", "2,345.5"], decimal=","))


def test_prediction_uses_the_training_mark_unless_the_file_contradicts_it():
    column = Column("x", "number", ",")
    assert read(table(["1.234"], separator=";"), column) == [1234]
    assert read(table(["2.5"], separator=","), column) == [2.5]
    assert read(table(["1.234"], decimal="."), column) == [1.234]
    assert read(table(["146.125", "262.0"]), column) == [146.125, 262]
    with pytest.raises(InputError, match="two ways"):
        read(table(["1.234"], separator=","), column)


@pytest.mark.parametrize(
    "cells",
    [
        ["1970-01-02", "1970-01-31"],
        ["1970/01/02", "1970/1/31"],
        ["1970-01-02T01:00:00+01:00", "1970-01-31T00:00:00Z"],
        ["02/01/1970", "31/01/1970"],
        ["1/2/1970 12:00 AM", "1/31/1970 0:00"],
        ["02.01.1970", "31.01.1970"],
        ["2 Jan 1970", "31-JAN-1970"],
        ["January 2, 1970", "Jan. 31, 1970"],
        pd.to_datetime(["1970-01-02", "1970-01-31"]),
    ],
)
def test_dates_become_days(cells):
    features, notices = trained(table(cells))
    assert list(features["x"]) == [1, 30]
    assert "time line" in notices


def test_doubtful_dates_are_left_out_until_their_order_is_stated():
    source = table(["01/02/1970", "01/03/1970"])
    features, notices = trained(source)
    assert features.shape == (2, 0)
    assert "--type x=day-first" in notices
    assert list(trained(source, types={"x": "day-first"})[0]["x"]) == [31, 59]
    assert list(trained(source, types={"x": "month-first"})[0]["x"]) == [1, 2]
    dotted = table(["01.02.1970", "01.03.1970"])
    assert list(trained(dotted)[0]["x"]) == [31, 59]
    assert list(trained(dotted, types={"x": "month-first"})[0]["x"]) == [1, 2]
    assert "not a full date" in trained(table(["31/01/1955", "30/02/1956"]))[1]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", [f"case {row}" for row in range(20)], "identifier"),
        ("x", range(1, 21), "row counter"),
        ("x", np.random.default_rng(0).permutation(200), "row counter"),
        ("CustomerID", np.arange(20) ** 3, "identifier"),
        ("x", [""] * 20, "is empty"),
        ("x", ["same"] * 20, "never varies"),
    ],
)
def test_useless_columns_are_left_out_with_a_notice(name, cells, reason):
    features, notices = trained(Table.from_frame(pd.DataFrame({name: cells})))
    assert features.columns.empty
    assert reason in notices


def test_distinct_amounts_are_not_an_identifier():
    assert list(trained(table(np.arange(20) ** 3))[0]) == ["x"]


@pytest.mark.parametrize(
    ("spellings", "text"),
    [
        ([3, 3.0, "3", "3.0", " 03"], "3"),
        ([True, "TRUE", np.True_], "true"),
        ([2.5, "2,50"], "2.5"),
    ],
)
def test_a_category_is_the_same_in_every_format(spellings, text):
    for cell in spellings:
        assert read(table([cell]), Column("x", "category")) == [text]


def test_new_rows_read_the_same_alone_and_in_any_column_order():
    frame = pd.DataFrame({"pay": ["1.234", "2,5", "7"], "job": ["A", "b", "a"], "age": [9, 30, 50]})
    source = Table.from_frame(frame)
    columns, _ = infer_features(source, exclude=[], bands={"age": [18]})
    stored = [Column(**json.loads(json.dumps(asdict(column)))) for column in columns]
    assert tuple(stored) == columns
    descriptions = ["number (decimal comma)", "category (2 values)", "category (2 bands)"]
    assert [column.describe() for column in stored] == descriptions

    alone = Table.from_frame(frame.iloc[:1, ::-1].assign(extra="?").rename(columns=str.upper))
    assert read_features(alone, stored)[0].to_numpy().tolist() == [[1234, "a", "under 18"]]
    with pytest.raises(InputError, match="the model needs column 'job'"):
        read_features(Table.from_frame(frame.drop(columns="job")), stored)


ANY_CELL = st.one_of(
    st.text("019.,-+()%$e /:", max_size=8),
    st.text(max_size=3),
    st.floats(),
    st.integers(),
    st.booleans(),
    st.none(),
    st.dates(),
    st.lists(st.integers(), max_size=1),
)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(st.lists(ANY_CELL, max_size=4), st.sampled_from(["number", "category", "date"]))
def test_any_cells_give_a_result_or_a_refusal(cells, kind):
    source = table(cells)
    for attempt in (
        lambda: trained(source),
        lambda: read(source, Column("x", kind)),
        lambda: read_groups(source, ["x"]),
        lambda: read_outcome(source, "x", "1"),
    ):
        with suppress(InputError):
            attempt()


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (["12 kg", "7.5kg", "3"], [12, 7.5, 3], "kg"),
        (["1 month", "36 Months"], [1, 36], "month"),
        (["USD 1,200.50", "USD 3"], [1200.5, 3], "usd"),
        (["₩40", "₩5"], [40, 5], "₩"),
    ],
)
def test_numbers_with_units_are_numbers_that_keep_their_unit(cells, numbers, unit):
    [column], _ = infer_features(table(cells), exclude=[])
    assert (read(table(cells), column), column.unit) == (numbers, unit)


def test_a_slip_among_units_is_refused_but_ranges_are_categories():
    with pytest.raises(InputError, match="'3 lb' is not in kg"):
        trained(table([f"{n} kg" for n in range(20)] + ["3 lb"]))
    features, _ = trained(table(["1 year", "2 years", "3 years", "10+ years"] * 2))
    assert features["x"].dtype == "category"


def test_short_years_are_dates_with_a_notice_on_the_century():
    features, notices = trained(table(["01/31/70", "03/11/21"]))
    assert list(features["x"]) == [30, 18_697]
    assert "'01/31/70' was read as 1970-01-31: two-digit years" in notices


@pytest.mark.parametrize("error", ["#NAME?", "#NULL!", "#SPILL!", "#DIV/0!", "#WERT!", "Err:502"])
def test_every_spreadsheet_error_is_a_blank_among_numbers(error):
    assert_array_equal(trained(table(["1", error, "2"]))[0]["x"], [1, np.nan, 2])


@given(
    st.lists(st.from_regex(r"[-+]?\d{0,4}\.?\d{0,4}(e\d)?", fullmatch=True), min_size=1, max_size=3)
)
def test_plain_numbers_read_the_same_by_the_quick_cast_as_by_the_parser(cells):
    def attempt(**settings):
        with suppress(InputError):
            values, mark, notices, _ = table(cells, separator=",", **settings).cells("x").numbers()
            return np.nan_to_num(values, nan=-7).tolist(), notices, mark

    assert attempt() == attempt(blank=("a word that turns the cast off",))


@pytest.mark.parametrize("kind", ["Int64", "UInt64", "int64[pyarrow]"])
def test_long_integers_stay_apart_beside_a_blank(kind):
    table = Table.from_frame(pd.DataFrame({"x": pd.array([2**60, 2**60 + 1, None], kind)}))
    assert list(table.cells("x").categories().categories) == [str(2**60), str(2**60 + 1)]
