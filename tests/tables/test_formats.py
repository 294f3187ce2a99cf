"""Each format as its specification defines it."""

from contextlib import contextmanager
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet

import fairens
from fairens.errors import InputError
from fairens.tables.formats.reading import read_table
from fairens.tables.options import FileOptions
from fairens.tables.roles import read_groups, read_ids
from support import LOANS

pytestmark = pytest.mark.usefixtures("command_words")


def arff(folder, rows):
    head = "@RELATION r\n@ATTRIBUTE 'the score' INTEGER % a note\n@attribute g{m,'f, x'}\n@data\n"
    (path := folder / "t.arff").write_text(head + rows)
    return read_table(path)


def test_arff_values_are_read_as_written(tmp_path):
    rows = "0.9,m\n% a comment\n1.234 , 'f, x' % another\n?,'?'\n{1 'it\\'s'}\n{0 7}\n"
    table = arff(tmp_path, rows)
    assert table.frame["g"].to_dict() == {5: "m", 7: "f, x", 8: "?", 9: "it's", 10: "m"}
    numbers = table.cells("the score").numbers().values
    assert numbers == pytest.approx([0.9, 1.234, float("nan"), 0, 7], nan_ok=True)
    assert arff(tmp_path, f"{10**17 + 1},m\n?,m\n").frame.iloc[0, 0] == 10**17 + 1


def test_a_slip_in_an_arff_row_is_named(tmp_path):
    with pytest.raises(InputError, match="line 6 has 3 values"):
        arff(tmp_path, "1,m\n1,5,m\n")
    with pytest.raises(InputError, match="line 6: '1O' is not a number"):
        arff(tmp_path, "1,m\n1O,m\n").cells("the score").numbers()


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_a_labelled_code_is_a_word_among_categories_and_a_number_among_numbers(tmp_path, suffix):
    columns = {
        "sat": [1, 1, 1, 5, 5, 2, 3, 4],
        "job": [1, 2, 3, 1] * 2,
        "age": [*range(30, 37), 98],
    }
    labels = {
        "sat": {1: "Low", 5: "High"},
        "job": {1: "care", 2: "Other", 3: "Other"},
        "age": {98: "Don't know"},
    }
    write, path = getattr(pyreadstat, f"write_{suffix}"), tmp_path / f"t.{suffix}"
    write(pd.DataFrame(columns), path, variable_value_labels=labels)
    table = read_table(path)
    sat, job = table.cells("sat"), table.cells("job")
    assert (sat.kind, sat.numbers().values.tolist()) == ("number", columns["sat"])
    assert list(sat.categories())[2:6] == ["low", "high", "high", "2"]
    assert (job.kind, list(job.names())[:3]) == ("category", ["care", "Other", "Other"])
    with pytest.raises(InputError, match='"Don\'t know" is not a number; use --blank'):
        table.cells("age").numbers()


def test_user_missing_values_are_unknown_groups_and_blank_numbers(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 1, 2, 8, 9] * 40, "pay": [-1, 20, 30, 40, 50, 60] * 40})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "t.sav",
        variable_value_labels={"sex": {1: "m", 2: "f", 8: "Refused"}},
        missing_ranges={"sex": [{"lo": 8, "hi": 9}], "pay": [-1]},
    )
    groups = fairens.audit(path, score="pay", group="sex").groups.set_index("group")
    assert groups["count"].to_dict() == {"f": 80, "m": 40, "Refused": 40, "9 (unknown)": 40}
    assert groups["unknown"].iloc[0] == 80
    table = read_table(path, FileOptions(blank="sex=refused"))
    assert read_groups(table, ["sex"])["sex"].isna().sum() == 40


def test_a_sas_table_goes_to_its_own_reader(tmp_path):
    (path := tmp_path / "t.sas7bdat").write_bytes(bytes(2000))
    with pytest.raises(InputError, match=r"not a SAS file .*Invalid file"):
        read_table(path)


def test_long_ids_stay_apart_beside_a_blank(tmp_path):
    ids = [None, *range(10**18, 10**18 + 99)]
    parquet.write_table(pa.table({"id": ids}), path := tmp_path / "t.parquet")
    assert read_ids(read_table(path), "id").nunique() == 100
    frame = pd.DataFrame({"id": pd.array(ids, "Int64")})
    assert read_ids(read_table(frame), "id").nunique() == 100


@pytest.mark.parametrize("kind", ["string_view", "binary", "large_binary", "binary_view"])
def test_text_of_any_parquet_type_is_decided_on_and_written(cli, loans, kind):
    cli(f"fit {LOANS} --method logistic --out m")
    cli("predict m loans.csv --out plain.csv")
    trades = pa.array(loans["trade"].tolist()).cast(getattr(pa, kind)())
    parquet.write_table(pa.table(loans).set_column(2, "trade", trades), "t.parquet")
    for name in ("d.csv", "d.xlsx", "d.parquet"):
        assert cli(f"predict m t.parquet --out {name}").err == ""
    for written in (pd.read_csv("d.csv"), pd.read_excel("d.xlsx", engine="openpyxl")):
        pd.testing.assert_frame_equal(written, pd.read_csv("plain.csv"), check_dtype=False)
    assert parquet.read_table("d.parquet")["trade"].combine_chunks() == trades


def test_a_model_that_learned_printed_bytes_still_knows_them(cli, loans):
    binary = loans.assign(trade=loans["trade"].str.encode("utf-8"))
    binary.assign(trade=binary["trade"].map(str)).to_csv("loans.csv", index=False)
    cli(f"fit {LOANS} --method logistic --out m")
    model = fairens.load("m")
    assert model.decide(binary).equals(model.decide(pd.read_csv("loans.csv")))


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Kolkata"])
def test_a_time_lies_in_the_month_of_its_own_zone(tmp_path, zone):
    when = pd.date_range("2024-01-01 01:00", "2024-02-29 23:00", freq="2h", tz=zone)
    frame = pd.DataFrame({"when": when, "g": list("aabb") * 180, "y": [0, 1] * 360})
    frame.to_parquet(tmp_path / "t.parquet"), frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.parquet", tmp_path / "t.csv"):
        within = fairens.audit(data, prediction="y", positive=1, group="g", within="when").within
        assert within.set_index("value")["rows"].to_dict() == {"2024-01": 372, "2024-02": 348}
    # A model's feature is the moment itself, as saved models learned it.
    days = read_table(frame).cells("when").days().values
    assert days[0] == pytest.approx(when[0].timestamp() / 86_400, abs=1e-6)


@contextmanager
def workbook(path, **settings):
    with xlsxwriter.Workbook(path, settings | {"default_date_format": "d mmm yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b", "c"])
        sheet.write_column(1, 2, [1, 2, 3])
        yield sheet


def test_formulas_that_were_never_calculated_are_refused(tmp_path):
    with workbook(path := tmp_path / "t.xlsx") as sheet:
        for row in (1, 2, 3):
            sheet.write_formula(row, 0, f"=C{row + 1}*2")
            sheet.write_formula(row, 1, f"=C{row + 1}-1", value=row - 1)
    table = read_table(path)
    assert table.cells("b").numbers().values.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="'a', line 2 holds a formula with no saved value"):
        table.cells("a")


@pytest.mark.parametrize(("from_1904", "serial"), [(False, 45003.5), (True, 43541.5)])
def test_a_serial_among_dates_is_a_date(tmp_path, from_1904, serial):
    first, last = pd.Timestamp("2023-03-17"), pd.Timestamp("2023-03-19")
    with workbook(path := tmp_path / "t.xlsx", date_1904=from_1904) as sheet:
        sheet.write_column(1, 0, [first, serial, last])
        sheet.write_column(1, 1, [45_000, first, 52_000])
    table = read_table(path)
    assert table.cells("a").days().values.tolist() == [19_433, 19_434.5, 19_435]
    assert table.cells("b").kind == "number"


def test_hidden_rows_are_read_with_a_notice(tmp_path):
    with workbook(path := tmp_path / "t.xlsx") as sheet:
        sheet.write_column(1, 0, "xyz"), sheet.write_column(1, 1, "xyz")
        sheet.set_row(2, options={"hidden": True}), sheet.set_row(9, options={"hidden": True})
    table = read_table(path)
    assert (len(table), table.notices) == (3, ("Hidden rows are read like the others (line 3).",))


def test_a_stray_cell_is_refused_before_the_sheet_is_laid_out(tmp_path):
    with workbook(path := tmp_path / "t.xlsx") as sheet:
        sheet.write("CP100000", 1)
    with pytest.raises(InputError, match="row 100,000 and column 94, but is nearly empty"):
        read_table(path)


def test_an_opendocument_sheet_is_as_large_as_its_values_reach(tmp_path):
    def ending_in(rows):
        pd.DataFrame({"a": [1, 2]}).to_excel(
            plain := tmp_path / "plain.ods", index=False, engine="odf"
        )
        with ZipFile(plain) as parts, ZipFile(path := tmp_path / "t.ods", "w") as edited:
            for name in parts.namelist():
                end = b"</table:table>"
                edited.writestr(name, parts.read(name).replace(end, rows.encode() + end))
        return read_table(path)

    gap = '<table:table-cell table:number-columns-repeated="90"/>'
    empty = f'<table:table-row table:number-rows-repeated="100000">{gap}</table:table-row>'
    value = '<table:table-cell office:value-type="float" office:value="3"/>'
    hidden = ending_in(
        f'<table:table-row table:visibility="filter">{value}</table:table-row>{empty}'
    )
    assert (len(hidden), "hidden rows" in hidden.notices[0]) == (3, True)
    with pytest.raises(InputError, match="row 100,000 and column 90, but is nearly empty"):
        ending_in(f"{empty}<table:table-row>{gap}{value}</table:table-row>")


def test_a_column_of_serials_is_read_as_dates_once_it_is_said_to_hold_them():
    frame = pd.DataFrame({"day": range(45_292, 45_352), "g": list("aabb") * 15, "y": [0, 1] * 30})
    roles = {"prediction": "y", "positive": 1, "group": "g", "within": "day"}
    within = fairens.audit(frame, types={"day": "date"}, **roles).within
    assert within.set_index("value")["rows"].to_dict() == {"2024-01": 31, "2024-02": 29}
    assert "serial for 2024-01-01" in read_table(frame).cells("day").days().notices[0]
    with pytest.raises(InputError, match="'2024' is not a full date"):
        read_table(pd.DataFrame({"year": [2024, 2025]})).cells("year").days()
