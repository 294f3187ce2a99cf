"""Files as people save them, and as we write them."""

import gzip
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from fairens.errors import InputError
from fairens.tables.features import infer_features, read_features
from fairens.tables.formats import source
from fairens.tables.formats.formulas import spreadsheet_safe
from fairens.tables.formats.reading import read_table
from fairens.tables.formats.writing import table_bytes
from fairens.tables.options import FileOptions
from fairens.tables.table import Table

pytestmark = pytest.mark.usefixtures("command_words")

CLEAN = "city,pay,y\nZürich,1.5,yes\nKöln,20,no\nZürich,-3,no\n"
FORMATS = ["t.csv", "t.tsv", "t.csv.gz", "t.xlsx", "t.parquet"]
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def saved(folder, content, name="t.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def typed(table):
    columns, _ = infer_features(table, exclude=[])
    return read_features(table, columns)[0].to_dict("list")


EXPECTED = {"city": ["zürich", "köln", "zürich"], "pay": [1.5, 20, -3], "y": ["yes", "no", "no"]}
SAVINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", ", "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Loans, by city\n\n" + CLEAN.replace(",", ";"),
    "padded title": "Loans,,\nExported,2024-01-01,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("s\n", "s,\n").replace("o\n", "o,\n"),
    "totals and notes": CLEAN + "Total,18.5,\nSource: the ledger\n",
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving_gives_the_clean_result(tmp_path, saving):
    assert typed(read_table(saved(tmp_path, SAVINGS[saving]))) == EXPECTED


@pytest.mark.parametrize("name", [*FORMATS, "T.CSV"])
def test_every_format_gives_the_clean_result(tmp_path, name):
    frame = pd.DataFrame(EXPECTED)
    table = read_table(saved(tmp_path, table_bytes(frame, Path(name)), name))
    assert typed(table) == EXPECTED
    assert list(table.frame.index) == [2, 3, 4]


def test_semicolons_inside_values_do_not_become_the_separator(tmp_path):
    table = read_table(saved(tmp_path, "tags,y\na;b,1\nc;d,0\ne;f,1\n"))
    assert list(table.frame["tags"]) == ["a;b", "c;d", "e;f"]


def test_lines_are_counted_past_titles_empty_rows_and_long_cells(tmp_path):
    table = read_table(saved(tmp_path, 'Title\n\n A ,b\n"two\nlines",007\n\nNA,2\n'))
    assert table.frame.to_dict("index") == {
        4: {" A ": "two\nlines", "b": "007"},
        7: {" A ": "NA", "b": "2"},
    }
    assert table.notices == ("Skipped the text above the header (line 1).",)


def test_an_unnamed_index_does_not_hide_the_header(tmp_path):
    table = read_table(saved(tmp_path, ",g,p\n0,a,1\n1,b,0\n"))
    assert list(table.frame.columns) == ["column 1", "g", "p"]


def test_columns_are_found_whatever_their_case_and_spaces():
    table = Table.from_frame(pd.DataFrame(columns=[" Sex ", "income", "Age", "AGE"]))
    assert table.find("sex") == " Sex "
    with pytest.raises(InputError, match="did you mean 'income'"):
        table.find("incme")
    with pytest.raises(InputError, match="'Age' or 'AGE'"):
        table.find("age")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "a,b,c\n1,2,3\n1,2,3,4\n1,2,3\n", "line 3 has 4 cells"),
        ("t.csv", "a,b,c\n1,2,3,4\n", "line 2 has 4 cells"),
        ("t.csv", "a,b,c\n1,2,3\n1,2,5,\n1,2,3\n", "line 3 has 4 cells"),
        ("t.csv", "a;b;c\n1;2;3\n1;2\n1;2;3\n", "line 3 has 2 cells"),
        ("t.csv", 'a,b\n1,"2\n3,4\n', "line 2.*quotation mark"),
        ("t.csv", bytes(range(256)), "save it as UTF-8"),
        ("t.csv.gz", CLEAN, "cannot read"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot read"),
        ("t.xlsx", CLEAN, "not an Excel file"),
        ("t.parquet", CLEAN, "not a Parquet file"),
        ("t.json", CLEAN, "save it as"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, content, name))


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_table(path)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits_apply_to_what_a_file_unpacks_to(tmp_path, monkeypatch, name, limit):
    frame = pd.DataFrame({column: [f"{'x' * 900}{row}" for row in range(40)] for column in "abc"})
    path = saved(tmp_path, table_bytes(frame, Path(name)), name)
    monkeypatch.setattr(source, limit, 50_000 if limit == "MAX_BYTES" else 2)
    with pytest.raises(InputError, match="past the limit of"):
        read_table(path)


def test_a_sheet_is_chosen_by_name_and_keeps_its_row_numbers(tmp_path):
    book = Workbook()
    book.active.append(["note"]), book.active.append(["see the next sheet"])
    sheet = book.create_sheet("Cases")
    for row in (["Cases"], [], [None, "x", "day"], [None, 1.234, datetime(1970, 1, 3)]):
        sheet.append(row)
    sheet.append([None, "2,5", "1970-01-05"])
    book.save(path := tmp_path / "t.xlsx")

    with pytest.raises(InputError, match="--sheet chooses"):
        read_table(path).find("day")
    table = read_table(path, FileOptions(sheet="cases"))
    assert list(table.frame.index) == [4, 5]
    assert typed(table) == {"x": [1.234, 2.5], "day": [2, 4]}
    with pytest.raises(InputError, match="did you mean 'Cases'"):
        read_table(path, FileOptions(sheet="Case"))


RISKY = ["=1+1", "@x", "+a", "-a", "-1+1", "'=1", "\t=1", "a\r=1"]
HARMLESS = ["-3", "-1,5", "+4%", "-1e-05", "'tis", "<script>", "[bold]", "a|b"]


def test_formulas_are_guarded_and_numbers_are_not():
    safe = spreadsheet_safe(pd.DataFrame({"=h": RISKY[:-1] + HARMLESS}))
    assert list(safe["'=h"]) == [f"'{text}" for text in RISKY[:-1]] + HARMLESS


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet"])
def test_text_that_looks_like_code_reads_back_unchanged(tmp_path, name):
    cells = {"=h": RISKY + HARMLESS, "b": HARMLESS + RISKY}
    path = saved(tmp_path, table_bytes(pd.DataFrame(cells), Path(name)), name)
    assert read_table(path).frame.to_dict("list") == cells


def test_excel_gets_real_text_cells(tmp_path):
    frame = pd.DataFrame({"=h": ["=1+1", "#N/A"], "n": [-3, None]})
    sheet = load_workbook(saved(tmp_path, table_bytes(frame, Path("t.xlsx")), "t.xlsx")).active
    assert list(sheet.values) == [("=h", "n"), ("=1+1", -3), ("#N/A", None)]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


@pytest.mark.parametrize("name", FORMATS)
def test_cells_of_mixed_types_can_be_written(tmp_path, name):
    frame = pd.DataFrame(
        {"x": [1, "a", None, datetime(2024, 1, 2)], "y": [True, 2.5, None, 1], "z": 0}
    )
    assert len(read_table(saved(tmp_path, table_bytes(frame, Path(name)), name))) == 4


def test_an_unknown_output_format_is_refused():
    with pytest.raises(InputError, match=r"\.csv, \.tsv"):
        table_bytes(pd.DataFrame({"a": [1]}), Path("out.json"))


def test_reading_imports_no_heavy_library():
    heavy = "{'sklearn', 'scipy', 'matplotlib', 'openpyxl'}"
    code = f"import sys, fairens.serving.predict; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@seeded
@given(st.text("ab12.,;\t|\"' \n\r\0é-%", max_size=40).map(str.encode) | st.binary(max_size=40))
def test_any_bytes_give_a_table_or_a_refusal(tmp_path_factory, content):
    with suppress(InputError):
        typed(read_table(saved(tmp_path_factory.getbasetemp(), content)))


@seeded
@given(st.lists(st.text("a1=+-@',;\"\n\r\t", max_size=5), min_size=1, max_size=5))
def test_any_text_survives_writing_and_reading(tmp_path_factory, texts):
    cells = {"a": ["x"] * len(texts), "b": texts}
    path = saved(tmp_path_factory.getbasetemp(), table_bytes(pd.DataFrame(cells), Path("t.csv")))
    assert read_table(path).frame.to_dict("list") == cells
