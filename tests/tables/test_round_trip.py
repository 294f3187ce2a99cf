"""What `predict` is given comes back cell for cell, in any format and in any number of batches."""

import csv
import gzip
import io
import os
import stat
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from pyarrow import parquet
from python_calamine import CalamineWorkbook

import fairens
import support
from fairens.errors import InputError
from fairens.files import write_files
from fairens.serving.predict import predict_table
from fairens.tables.formats import delimited, workbook
from fairens.tables.formats import parquet as parquet_reader
from fairens.tables.formats.writing import table_bytes
from fairens.tables.options import FileOptions

FORMATS = ["csv", "tsv", "csv.gz", "xlsx", "parquet"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a model whose one feature is `savings`."""
    folder = tmp_path_factory.mktemp("round_trip")
    support.loans()[["savings", "sex", "decision"]].to_csv(folder / "loans.csv", index=False)
    support.command("fit", *support.LOANS.split(), "--method", "logistic", "--out", "m", cwd=folder)
    return folder


def decide(folder, given, wanted, **options):
    out = folder / f"out.{wanted}"
    return out, predict_table(folder / "m", folder / f"in.{given}", out, FileOptions(**options))[1]


def save(path, columns):
    """Write with other libraries than the project's."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    if path.suffix == ".parquet":
        parquet.write_table(pa.table(columns), path)
    elif path.suffix == ".xlsx":
        book = Workbook()
        for row in rows:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
        book.save(path)
    else:
        csv.writer(text := io.StringIO(), delimiter="\t" if "tsv" in path.name else ",").writerows(
            rows
        )
        pack = gzip.compress if path.suffix == ".gz" else bytes
        path.write_bytes(pack(text.getvalue().encode()))


def opened(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pydict()
    if path.suffix == ".xlsx":
        rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
    else:
        text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
        rows = csv.reader(
            io.StringIO(text, newline=""), delimiter="\t" if "tsv" in path.name else ","
        )
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def same(before, after):
    """Equal in value. Text may gain the formula guard, and a format may hold a value as text."""
    if before in (None, "") or after in (None, ""):
        return before in (None, "") and after in (None, "")
    if isinstance(before, str) and isinstance(after, str):
        return after in (before, f"'{before}")
    if isinstance(before, bool | date | time):
        return str(before) in (
            str(after),
            f"{after} 00:00:00",
            str(after).removesuffix(" 00:00:00"),
        )
    return Decimal(str(before)) == Decimal(str(after))


PIECES = [*'a1=+-@,;"\n\t|é≥ .0', "<r><t>", "</t></r>", "007", "1.50", "NA", "1" * 19]
CELLS = [
    st.lists(st.sampled_from(PIECES), max_size=4).map("".join),
    st.sampled_from(["7", "1.50", "-0.1", "0.30000000000000004", "1.234", "", "NA", "1" * 17]),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(-1e300, 1e300),
    st.booleans(),
    st.dates(),
    st.datetimes(datetime(1901, 1, 1), datetime(2200, 1, 1)).map(
        lambda t: t.replace(microsecond=0)
    ),
]
COLUMNS = st.one_of([st.lists(cell | st.none(), min_size=3, max_size=3) for cell in CELLS])


@settings(max_examples=60)
@given(st.lists(COLUMNS, min_size=1, max_size=3), *[st.sampled_from(FORMATS)] * 2)
def test_any_table_comes_back_cell_for_cell(folder, others, given, wanted):
    columns = {"savings": [1, -2, 3]} | {f"c{n}": cells for n, cells in enumerate(others)}
    save(source := folder / f"in.{given}", columns)
    before, after = opened(source), opened(decide(folder, given, wanted)[0])
    assert list(after) == [*before, "prediction", "score"]
    assert after["prediction"] == ["approved", "denied", "approved"]
    for name, cells in before.items():
        assert all(map(same, cells, after[name], strict=True)), (cells, after[name])


def test_excel_gets_numbers_as_numbers_and_long_ones_whole(folder):
    (folder / "in.csv").write_text(
        "savings;account;zip;rate\n1;1234567890123456789;02134;1,50\n-2;7;10001;n/a\n"
    )
    sheet = load_workbook(decide(folder, "csv", "xlsx")[0]).active
    assert [row[:4] for row in sheet.values][1:] == [
        (1, "1234567890123456789", "02134", 1.5),
        (-2, "7", "10001", "n/a"),
    ]
    assert sheet["D2"].number_format == "0.00"


@pytest.mark.parametrize("index", [pd.RangeIndex(1001, 1003, name="id"), pd.Index(["x", "y"])])
def test_parquet_keeps_its_types_and_its_index(folder, index):
    frame = pd.DataFrame(
        {
            "savings": np.array([0.1, -2], "float32"),
            "account": pd.array([2**62 + 1, None], "Int64"),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "seen": pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo"),
            "tier": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
            "fee": [Decimal("1.10"), None],
            "tags": [["a"], []],
        },
        index,
    )
    frame.to_parquet(folder / "in.parquet")
    expected = pd.read_parquet(folder / "in.parquet").reset_index()
    after = pd.read_parquet(decide(folder, "parquet", "parquet")[0])
    pd.testing.assert_frame_equal(after[expected.columns], expected)
    for wanted in ("csv", "xlsx"):
        after = opened(decide(folder, "parquet", wanted)[0])
        assert (after["month"], after["account"][0]) == (["2024-01", "2024-02"], str(2**62 + 1))
        assert all(
            map(
                same,
                [0.1, -2, *index],
                after["savings"] + after[index.name or "index"],
                strict=True,
            )
        )


def test_a_header_comes_back_as_it_was_written(folder):
    (folder / "in.csv").write_text(",savings,n,n,score\n0,1,2,3,4\n")
    header = decide(folder, "csv", "csv")[0].read_text().splitlines()[0]
    assert header == ",savings,n,n,score,prediction,model_score"


@pytest.mark.parametrize(
    ("text", "wanted", "reason"),
    [
        (f"savings,note\n1,{'x' * 40_000}\n", "xlsx", "'note', line 2 is past Excel's 32,767"),
        ("savings\n1\n2\n3\n", "xlsx", "holds 2 rows"),
        ("savings,n,n\n1,2,3\n", "parquet", "two columns named 'n'"),
    ],
    ids=["long", "rows", "names"],
)
def test_what_a_format_cannot_hold_is_refused(folder, monkeypatch, text, wanted, reason):
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    (folder / "in.csv").write_text(text)
    out = folder / f"out.{wanted}"
    out.write_bytes(earlier := table_bytes(pd.DataFrame({"a": [1]}), out))
    with pytest.raises(InputError, match=reason):
        decide(folder, "csv", wanted)
    assert out.read_bytes() == earlier
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(("given", "wanted"), [("csv", "parquet"), ("parquet", "csv.gz")])
def test_batches_give_what_the_whole_table_gives(folder, monkeypatch, given, wanted):
    frame = support.loans(2500)[["savings", "trade"]]
    frame.loc[[5, 2400], "savings"] = None
    frame.loc[:1200, "trade"] = None
    frame = frame.assign(n=range(2500))
    save(folder / f"in.{given}", frame.astype(object).where(frame.notna(), None).to_dict("list"))
    out, notices = decide(folder, given, wanted)
    whole = opened(out)
    monkeypatch.setattr(delimited, "BLOCK", 9000)
    monkeypatch.setattr(delimited, "TAIL", 100)
    monkeypatch.setattr(parquet_reader, "BATCH_CELLS", 1)
    assert (decide(folder, given, wanted)[1], opened(out)) == (notices, whole)
    assert "In 2 rows, column 'savings' is blank (lines 7, 2402)" in notices[0]
    with pytest.warns(fairens.InputWarning) as warned:
        assert list(fairens.load(folder / "m").predict(frame)) == whole["prediction"]
    assert [str(each.message) for each in warned] == notices


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_replaced_file_keeps_its_permissions_and_a_private_one_has_only_its_owners(tmp_path):
    def mode(before, **options):
        path = tmp_path / "file"
        path.unlink(missing_ok=True)
        if before:
            path.touch(), path.chmod(before)
        write_files({path: "new"}, **options)
        return stat.S_IMODE(path.stat().st_mode)

    assert [mode(0o600), mode(0o664)] == [0o600, 0o664]
    assert [mode(None, private=True), mode(0o644, private=True)] == [0o600, 0o600]
