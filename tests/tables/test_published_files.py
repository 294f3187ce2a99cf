"""Files as their makers publish them, and what lies around the table."""

import bz2
import csv
import io
import lzma
import random
import zipfile
from contextlib import suppress

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from fairens.errors import InputError
from fairens.tables.features import infer_features
from fairens.tables.formats import delimited, source
from fairens.tables.formats.reading import read_table
from fairens.tables.options import FileOptions

pytestmark = pytest.mark.usefixtures("command_words")

STAFF = pd.DataFrame({"years": [3, 5, 8, 2], "team": list("aabb"), "hired": ["yes", "no"] * 2})
TEXT = STAFF.to_csv(index=False, lineterminator="\n")
BODY = TEXT.partition("\n")[2]
ARFF = (
    "% é\n@relation r\n@attribute years real\n@attribute 'team' string\n@attribute hired {yes,no}\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", columns=None, **options):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, FileOptions(**options), columns=columns)

    return read


def cells(table):
    return [list(table.cells(name).categories()) for name in table.frame]


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def sheet(rows, merge=None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    return book.save


def labelled(write):
    coded = STAFF.assign(team=[1, 1, 2, 2])
    return lambda path: write(coded, path, variable_value_labels={"team": {1: "a", 2: "b"}})


PUBLISHED = {
    "spaces.data": TEXT.replace(",", "   ").replace("\n", " \n "),
    "comment.csv": "# staff, all teams, 2024, final\n# by HR\n" + TEXT,
    "one.zip": zipped({"data/in.csv": TEXT, "__MACOSX/._in.csv": "", "README.txt": "Staff"}),
    "dotted.zip": zipped({"./": "", "./in.csv": TEXT, "./.DS_Store": ""}),
    "licences.zip": zipped({"licences.csv": TEXT, "LICENSE": "MIT"}),
    "index.zip": zipped({"index": TEXT}),
    "t.csv.bz2": bz2.compress(TEXT.encode()),
    "t.csv.xz": lzma.compress(TEXT.encode()),
    "t.parquet.xz": lzma.compress(STAFF.to_parquet()),
    "t.arff": f"{ARFF}@data\n{BODY}",
    "t.ods": lambda path: STAFF.to_excel(path, index=False, engine="odf"),
    "t.dta": labelled(pyreadstat.write_dta),
    "t.sav": labelled(pyreadstat.write_sav),
    "t.xpt": lambda path: pyreadstat.write_xport(STAFF, path),
    "t.xlsx": sheet([list(STAFF), *STAFF.to_numpy().tolist(), [], ["Source: the staff list"]]),
}
CLEAN = STAFF.astype(str).to_numpy().T.tolist()


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_file_gives_the_clean_table(read, name):
    table = read(PUBLISHED[name], name)
    assert (list(table.frame), cells(table)) == (list(STAFF), CLEAN)


def test_one_of_several_files_in_an_archive_is_chosen_by_name(read):
    archive = zipped({"a.data": TEXT, "a.test": "x,y\n1,2\n"})
    with pytest.raises(InputError, match=r"'a\.data', 'a\.test'; choose one with --sheet"):
        read(archive, "t.zip")
    assert cells(read(archive, "t.zip", sheet="a.data")) == CLEAN


@pytest.mark.parametrize("wanted", ["README.txt", "data/readme.txt", "./data/README.txt"])
def test_any_file_in_an_archive_can_be_named(read, wanted):
    archive = zipped({"./data/README.txt": TEXT, "other.csv": "x,y\n1,2\n"})
    assert cells(read(archive, "t.zip", sheet=wanted)) == CLEAN
    with pytest.raises(InputError, match="--sheet is for spreadsheets"):
        read(archive, "t.zip", sheet="absent.csv")


@pytest.mark.parametrize("text", [BODY, BODY.replace(",", ", "), BODY.replace(",", " ")])
def test_data_is_never_taken_for_a_header(read, text):
    with pytest.raises(InputError, match="line 1 looks like data, not a header; use --no-header"):
        read(text)
    table = read(text, no_header=True)
    assert (list(table.frame), cells(table), table.frame.index[0]) == (["1", "2", "3"], CLEAN, 1)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_second_header_is_named_in_the_refusal_and_can_be_chosen(read, name):
    rows = [["", "X1", "Y"], list(STAFF), *STAFF.to_numpy().tolist()]
    content = sheet(rows) if name == "t.xlsx" else ",X1,Y\n" + TEXT
    with pytest.raises(InputError, match=r"line 2 holds that name.*use --header-row 2$"):
        read(content, name).find("Hired")
    with pytest.raises(InputError, match="unknown column 'yes'; "):
        read(content, name).find("yes")
    table = read(content, name, header_row=2)
    assert (list(table.frame), cells(table), table.frame.index[0]) == (list(STAFF), CLEAN, 3)


def test_nothing_above_a_stated_header_is_parsed(read):
    table = read('a "stray; quote; and; semicolons\n' * 300 + TEXT, header_row=301)
    assert (cells(table), table.frame.index[0], table.notices) == (CLEAN, 302, ())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("comment.csv", {"header_row": 10**12}, "nothing on line"),
        ("t.xlsx", {"header_row": 6}, "nothing on line 6"),
        ("t.xlsx", {"header_row": 0}, "from 1"),
        ("t.xlsx", {"header_row": 1, "no_header": True}, "not both"),
        ("t.dta", {"header_row": 2}, "leave out --header-row"),
    ],
)
def test_a_header_row_that_cannot_be_one_is_refused(read, name, options, message):
    with pytest.raises(InputError, match=message):
        read(PUBLISHED[name], name, **options)


def test_a_header_of_numbers_gets_a_notice_unless_it_counts_the_columns(read):
    assert "--no-header" in read("1.5,2\n3,4\n").notices[0]
    assert read("0,1,y\n3,4,a\n").notices == ()


def test_a_repeated_name_matters_only_where_it_is_named_and_in_doubt(read):
    table = read("n,same,n,same\n1,5,2,5\n3,6,7,6\n")
    columns, notices = infer_features(table, exclude=[])
    assert [column.name for column in columns] == ["n.0", "same", "n.1"]
    assert "copy of the first column named 'same'" in notices[0]
    with pytest.raises(InputError, match=r"2 columns are named 'n'; choose from 'n\.0', 'n\.1'"):
        table.find("n")


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("Sum,4,b\n", 4),
        ("Total,4,b\n", 4),
        ("Di,,\n", 4),
        ("Sum,10,\n", 3),
        ("Total,10,all\n", 3),
        ("Source: staff list,,\n", 3),
        ("\nPrinted 3 May, 2024\nPage 1\n", 3),
    ],
)
def test_a_last_row_is_a_record_unless_it_is_unlike_one(read, ending, rows):
    assert len(read("name,n,team\nAl,2,a\nBo,3,b\nCy,5,a\n" + ending)) == rows


def test_merged_cells_and_unsaved_formulas_are_named_where_they_matter(read):
    rows = [["team", "pay", "code"], ["a", "=1+1", "#N/A"], [None, 3, "x"], ["b", 4, "y"]]
    table = read(sheet(rows, merge="A2:A3"), "t.xlsx")
    assert table.frame["code"].tolist() == ["#N/A", "x", "y"]
    with pytest.raises(
        InputError, match=r"'team', line 2 has merged.*'pay', line 2 holds a formula"
    ):
        infer_features(table, exclude=[])


def test_one_far_cell_does_not_exhaust_memory(read):
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "b"
    with pytest.raises(InputError, match="past the limit"):
        read(book.save, "t.xlsx")


WORDS = ["≥52k", "₹900", "−3°", "Zürich", "Łódź", "İzmir", "Ελλάδα", "Москва", "Երևան", "თბილისი"]
WORDS += ["ירושלים", "القاهرة", "दिल्ली", "ঢাকা", "சென்னை", "กรุงเทพ", "አዲስ", "東京", "とうきょう"]
WORDS += ["서울", "Việt", "🎨"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("rows", [5, 5000])
def test_text_in_any_script_is_read_as_written(read, encoding, rows):
    for word in WORDS:
        column = ["plain"] * (rows - 1) + [word]
        table = read("\n".join(["city,n", *(f"{each},1" for each in column)]).encode(encoding))
        assert (table.frame["city"].tolist(), table.notices) == (column, ())


@pytest.mark.parametrize(("word", "encoding"), [("Łódź", "cp1250"), ("東京", "shift_jis")])
def test_text_that_is_not_unicode_gets_a_notice_and_an_option(read, word, encoding):
    content = f"city,n\n{word},1\n".encode(encoding)
    table = read(content)
    assert f"{table.frame['city'].item()!r}. If that is garbled" in table.notices[0]
    assert "--encoding" in table.notices[0]
    assert read(content, encoding=encoding).frame["city"].item() == word


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_encoding_is_found_wherever_its_sample_ends(read, monkeypatch, encoding):
    column = ["plain"] * 9 + ["éé€é"] * 9
    for size in range(40, 48):
        monkeypatch.setattr(source, "SAMPLE_BYTES", size)
        content = "\n".join(["city,n", *(f"{each},1" for each in column)]).encode(encoding)
        assert read(content).frame["city"].tolist() == column


ROWS = st.lists(st.lists(st.text('ab ,"\n\r', max_size=3), min_size=3, max_size=3), max_size=25)


@settings(max_examples=30)
@given(ROWS, st.integers(1, 40), st.sampled_from([None, ["z"]]))
def test_blocks_of_any_size_give_the_csv_modules_records_and_lines(
    tmp_path_factory, rows, size, columns
):
    opening = [["x", "y", "z"], *[["1", "2", "3"]] * 9]
    csv.writer(text := io.StringIO()).writerows([*opening, *rows, opening[1]])
    reader, expected, line = csv.reader(io.StringIO(text.getvalue(), newline="")), {}, 1
    for row in reader:
        if line > 1 and "".join(row).strip():
            expected[line] = row[2:] if columns else row
        line = reader.line_num + 1
    (path := tmp_path_factory.getbasetemp() / "blocks.csv").write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", 60 + size), patch.setattr(delimited, "TAIL", size)
        frame = read_table(path, columns=columns).frame
    assert dict(zip(frame.index, frame.to_numpy().tolist(), strict=True)) == expected


@pytest.mark.parametrize("name", ["one.zip", "t.arff", "t.dta", "t.sav", "t.xlsx"])
def test_a_damaged_file_gives_a_table_or_a_refusal(read, tmp_path, name):
    read(PUBLISHED[name], name)
    whole, dice = (tmp_path / name).read_bytes(), random.Random(0)
    with pytest.raises(InputError):
        read(whole[:40], name)
    for _ in range(2 if name == "t.sav" else 15):
        damaged = bytearray(whole)
        damaged[dice.randrange(len(whole))] = dice.randrange(256)
        with suppress(InputError):
            infer_features(read(bytes(damaged), name), exclude=[])
