"""New rows: the same matrix, notices and refusals from a record, a frame or a file in batches."""

import json
import subprocess
import sys
from dataclasses import asdict, replace
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fairens.errors import InputError
from fairens.serving.new_rows import Batches, ModelInput
from fairens.tables.column import Column
from fairens.tables.encoding import Encoder, Feature
from fairens.tables.features import infer_features, read_features
from fairens.tables.formats.reading import read_table
from fairens.tables.options import FileOptions
from fairens.tables.table import Table


def trained(cells, bands=None, groups=(), **options):
    """A reader for these columns, after a trip through JSON as in a model file."""
    table = read_table(pd.DataFrame(cells), FileOptions(**options))
    columns, _ = infer_features(table, exclude=[], bands=bands or {})
    encoder = Encoder.fit(read_features(table, columns)[0], onehot=False, standardise=False)
    stored = json.loads(
        json.dumps([list(map(asdict, each)) for each in (columns, encoder.features)])
    )
    columns = [Column(**each | {"group": each["name"] in groups}) for each in stored[0]]
    return ModelInput(columns, Encoder([Feature(**each) for each in stored[1]]))


def as_table(records):
    return replace(Table.from_frame(records), takes_options=False)


def values(reader, cells):
    return reader.encode([{"x": cell} for cell in cells])[0][:, 0].tolist()


def outcome(reader, data):
    try:
        matrix, notices = reader.encode(data)
    except InputError as error:
        return str(error)
    return matrix.tolist(), notices


KINDS = {
    "number": trained({"x": [1, 20, 3]}),
    "number with blanks": trained({"x": ["1,5", "", "-9", "3"]}, blank=["-9"]),
    "percent": trained({"x": ["5%", "7%"]}),
    "band": trained({"x": [1, 20, 30]}, bands={"x": [3, 25, 90]}),
    "date": trained({"x": ["31/01/2020", "01/02/2020"]}),
    "category": trained({"x": ["a", "3", "None", "true", "b c", "a"]}),
    "category with blanks": trained({"x": ["a", "", "b", "zz"]}, blank=["zz"]),
    "group": trained({"x": ["a", "b"]}, groups=["x"]),
}
PLAIN = [None, "", np.nan, 3, -1, -9, 3.0, 0.5, 95, True, "3", "03", "3.50", "1.234", "7%", 1e200]
PLAIN += ["a", " A", "B  c", "zz", "É", "NA", "2020-02-29", "2021-02-29", date(2020, 1, 2), " "]


@pytest.mark.parametrize("kind", KINDS)
def test_a_record_gives_exactly_what_the_table_reader_gives(kind):
    for cell in PLAIN:
        records = [{"x": cell}]
        assert outcome(KINDS[kind], records[0]) == outcome(KINDS[kind], as_table(records))


@settings(max_examples=60)
@given(st.sampled_from(list(KINDS)), st.lists(st.sampled_from(PLAIN), min_size=2, max_size=3))
def test_so_do_several_records(kind, cells):
    records = [{"x": cell} for cell in cells]
    assert outcome(KINDS[kind], records) == outcome(KINDS[kind], as_table(records))


def test_a_record_is_read_without_pandas_even_with_notices():
    code = """
import sys
from fairens.serving.new_rows import Column, Encoder, Feature, ModelInput
columns = [Column("n", "number"), Column("c", "category")]
reader = ModelInput(columns, Encoder([Feature("n", 7.0), Feature("c", 0.0, ["a", "b"])]))
matrix, notices = reader.encode({"n": None, "c": "new"})
assert (matrix.tolist(), len(notices), "pandas" in sys.modules) == ([[7, 0]], 2, False)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_kind_of_frame_gives_the_same_notices():
    reader = trained({"n": [1, 2, 9], "c": ["a", "b", "b"]})
    cells = {"c": ["A", "new", None], "n": [1, 5, None]}
    notices = [
        "In 1 row, column 'n' is blank (line 4). The model learned no blank there, and took it for "
        "the training rows' median.",
        "In 1 row, column 'c' is blank (line 4). The model learned no blank there, and took it for "
        "'b'.",
        "In 1 row, column 'c' has a value that the model did not learn: 'new'.",
        "In 1 row, every feature is blank (line 4), so the decision rests on nothing.",
    ]
    frame = pd.DataFrame(cells)
    for data in (frame, frame.set_index("c"), pl.DataFrame(cells), frame.to_dict("records")):
        assert outcome(reader, data) == ([[1, 0], [5, 1], [2, 1]], notices)
    assert outcome(reader, frame.iloc[0]) == ([[1, 0]], [])


def test_a_recoded_group_is_refused():
    assert "line 2: the model decides by group, and never saw 'f'" in outcome(
        KINDS["group"], {"x": "F"}
    )


@pytest.mark.parametrize(
    ("training", "given", "unit"),
    [
        (["12%", "5%"], ["12"], "%"),
        (["12%", "5%"], [1], "%"),
        (["12", "5"], ["12%"], "%"),
        (["$12", "$5"], ["€12"], r"\$"),
        (["12 kg", "5 kg"], ["12 lb"], "kg"),
    ],
)
def test_another_unit_than_trainings_is_refused_by_name(training, given, unit):
    with pytest.raises(InputError, match=f"line 2.* in {unit}"):
        values(trained({"x": training}), given)


def test_the_same_amount_in_another_spelling_is_read():
    assert values(trained({"x": ["12%", "5%"]}), ["7 %", 0.12, 0]) == [0.07, 0.12, 0]
    assert values(trained({"x": [0.12, 0.05]}), ["7%"]) == [0.07]
    assert values(trained({"x": ["12 kg", "5 kg"]}), ["7KG", 3]) == [7, 3]
    assert values(trained({"x": ["1,5", "2,5"]}), ["146.125", "262.0"]) == [146.125, 262]


def test_trainings_words_for_a_blank_still_mean_one():
    reader = trained({"x": ["1", "3", "Waived"]}, blank="waived")
    assert outcome(reader, {"x": "WAIVED"})[0] == [[2, 1]]


def test_a_category_that_pandas_turns_into_a_blank_is_read_as_in_its_file():
    reader = trained({"x": ["a", "a", "None"]})
    assert values(reader, [np.nan]) == values(reader, ["None"]) != values(reader, ["a"])
    _, notices = trained({"x": ["a", "", "None"]}).encode(pd.DataFrame({"x": ["a", None]}))
    assert "keep_default_na=False" in notices[0]


def test_pandas_numbers_unnamed_columns_from_0_and_we_from_1():
    reader = trained({"1": [1, 2], "2": [3, 4]})
    reader = ModelInput([Column(name, "number", by_position=True) for name in "12"], reader.encoder)
    assert reader.encode(pd.DataFrame([[5, 6, 7]]))[0].tolist() == [[5, 6]]


def test_batches_share_their_evidence_on_a_decimal_mark():
    def read(*parts):
        batches = Batches(trained({"x": ["1,5", "2,5"]}))
        return [batches.numbers(Table.from_frame([{"x": cell}])).item() for cell in parts]

    assert_array_equal(read("2.5", "1.234"), [2.5, 1.234])
    with pytest.raises(InputError, match="later rows contradict"):
        read("1.234", "2.5")
