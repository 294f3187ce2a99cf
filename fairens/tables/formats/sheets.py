"""Reading a spreadsheet: Excel old and new, and OpenDocument."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from html import unescape
from io import BytesIO
from typing import Any
from zipfile import ZipFile, is_zipfile
lazy from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fairens.errors import InputError, Notice, listing, unknown
from fairens.spelling import option
from fairens.tables.column import fold
from fairens.tables.formats.layout import Layout
from fairens.tables.formats.source import Source
from fairens.tables.options import FileOptions
from fairens.tables.table import Table, Wanted, name_lines

# A sheet is laid out as a whole rectangle. Past this size, its cells must not be nearly all empty.
MAX_SPARSE_CELLS = 2_000_000
MAX_CELLS_PER_BYTE = 4
_SERIALS = range(10_000, 100_000)  # 1927 to 2173; a smaller number may be a year or a code

_ODS_NOTICES = {
    rb'number-rows-spanned="(?!1")': "has merged cells, of which all but the first are blank",
    rb'<table:table-row [^>]*visibility="[cf]': "has hidden rows, which are read like the others",
}
_HIDDEN = re.compile(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"')
_CELL = rb'<c r="([A-Z]+)(\d+)"'
_ERROR = re.compile(_CELL + rb'[^>]* t="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]*)')
_UNSAVED = re.compile(
    _CELL + rb'(?![^>]* t="str")[^>]*><f[^>]*>([^<]*)(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_FORMULA = re.compile(_CELL + rb"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)<v>([^<]*)")


def read_sheet(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    """The wanted sheet, or the first visible one that holds anything."""
    content, source = source.whole(), source.unstreamed
    archive = ZipFile(BytesIO(content.getvalue())) if is_zipfile(content) else None
    size = sum(part.file_size for part in archive.infolist()) if archive else content.seek(0, 2)
    source.check(size=size)
    ods, settings = _part(archive, "content.xml"), _part(archive, "xl/workbook.xml")
    _check_extent(source, size, *_ods_extent(ods))
    content.seek(0)
    book = CalamineWorkbook.from_filelike(content)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    if options.sheet is None:
        chosen = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    elif not (chosen := [title for title in titles if fold(title) == fold(options.sheet)]):
        raise InputError(f"{source}: {unknown('sheet', options.sheet, titles)}")
    for title in chosen:
        xml = _sheet_xml(archive, title)
        _check_extent(source, size, *_extent(xml))
        sheet = book.get_sheet_by_name(title, load_merged_cells=source.suffix != ".ods")
        _check_extent(source, size, *(last + 1 for last in sheet.end or (0, 0)))
        if rows := sheet.to_python(skip_empty_area=False):
            advice = f"; {option('sheet')} chooses among {listing(titles)}."
            notices: list[str] = [Notice(f"Read sheet {title!r}.", advice)] * (len(chosen) > 1)
            notices += [
                f"{source} {x}." for sign, x in _ODS_NOTICES.items() if re.search(sign, ods)
            ]
            yield _table(source, sheet, rows, xml, settings, options, notices)
            return
    raise InputError(f"{source} is empty")


def _table(
    source: Source,
    sheet: Any,
    rows: list[list],
    xml: bytes,
    settings: bytes,
    options: FileOptions,
    notices: list[str],
) -> Table:
    # calamine gives an error, and a formula with no saved value, as an empty cell.
    unsaved = list(_found(_UNSAVED, xml)) if b"<f" in xml else []
    errors = list(_found(_ERROR, xml)) if b't="e"' in xml else []
    cells = np.array(rows, dtype=object)
    for row, place, text in [*errors, *((row, place, f"={text}") for row, place, text in unsaved)]:
        if row >= len(cells) or place >= cells.shape[1]:
            more = (0, max(row + 1 - len(cells), 0)), (0, max(place + 1 - cells.shape[1], 0))
            cells = np.pad(cells, more, constant_values="")
        cells[row, place] = text
    left = int((cells != "").any(axis=0).argmax())
    grid = pd.DataFrame(cells[:, left:], range(1, len(cells) + 1), dtype=object)
    widths = np.full(len(grid), grid.shape[1])
    head = grid.iloc[: (options.header_row or sheet.start[0]) + 1000].map(_whole)
    layout = Layout.find(source, head, widths[: len(head)], options)
    grid, footer = layout.records(grid, widths, last=True)

    lines, faults = set(grid.index), dict[int, str]()
    merged = source.suffix != ".ods" and sheet.merged_cell_ranges
    for (top, first), (bottom, last) in merged or ():
        if top + 1 in lines or bottom + 1 in lines:
            fault = f"line {top + 1} has merged cells; unmerge them, and give each its value"
            faults |= dict.fromkeys(range(first - left, last - left + 1), fault)
        elif last > first and bottom + 2 == layout.start and "" in layout.names:
            notices.append(
                f"The header has merged cells (line {top + 1}), so it names too few columns."
            )
    stale = re.search(rb'fullCalcOnLoad="(1|true)"', settings) and b"</f><v>0<" in xml
    for row, place, _ in reversed([*unsaved, *(_placeholders(xml, lines) if stale else ())]):
        if row + 1 in lines:
            faults[place - left] = (
                f"line {row + 1} holds a formula with no saved value; "
                "recalculate the file in a spreadsheet program, and save it"
            )
    found = _HIDDEN.findall(xml) if b"hidden" in xml else []
    if hidden := [line for line in map(int, found) if line in lines]:
        notices.append(f"Hidden rows are read like the others ({name_lines(hidden)}).")
    from_1904 = re.search(rb'date1904="(1|true)"', settings)
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
    typed = {place: _typed(column, epoch if settings else None) for place, column in grid.items()}
    frame = pd.DataFrame(typed, grid.index)
    table = Table(
        frame.set_axis(layout.names, axis=1),
        (*notices, *layout.notices, *footer),
        other_headers=layout.other_headers,
    )
    names = table.named().frame.columns
    return replace(table, faults={names[at]: faults[at] for at in faults if 0 <= at < len(names)})


def _placeholders(xml: bytes, lines: set[int]) -> list[tuple[int, int, str]]:
    """A program that cannot calculate saves 0 for each formula, and asks for a calculation."""
    formulas = [cell for cell in _found(_FORMULA, xml) if cell[0] + 1 in lines]
    calculated = {place for _, place, value in formulas if value != "0"}
    return [cell for cell in formulas if cell[1] not in calculated]


def _typed(column: pd.Series, epoch: datetime | None) -> pd.Series:
    """The column in the one type of its cells, if they have one. A sheet has only floats."""
    column = column.mask(column == "", None)
    kinds = set(map(type, column.dropna()))
    if kinds and kinds <= {float, int}:
        numbers = column.astype(float)
        whole = (numbers.dropna() % 1 == 0) & (numbers.dropna().abs() < 2**53)
        return numbers.astype("Int64") if whole.all() else numbers
    if epoch and float in kinds and kinds - {float} <= {date, datetime}:
        # A date that has lost its format shows as its serial.
        serials = column.map(lambda cell: type(cell) is float and int(cell) in _SERIALS)
        if 0 < 2 * serials.sum() < column.count():
            dates = [epoch + timedelta(seconds=round(86_400 * day)) for day in column[serials]]
            column[serials] = dates
            return _typed(column, None)
    if kinds == {date, datetime}:
        return pd.to_datetime(column)
    if kinds <= {str}:
        return column.astype("str")
    return pd.Series([_whole(cell) for cell in column], column.index, dtype=object)


def _whole(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def _part(archive: ZipFile | None, name: str) -> bytes:
    return archive.read(name) if archive and name in archive.namelist() else b""


def _sheet_xml(archive: ZipFile | None, title: str) -> bytes:
    """The sheet's own part of an .xlsx file; nothing for another format."""
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return b""
    book, links = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    sheet = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == title)
    key = next(value for name, value in sheet.items() if name.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _check_extent(source: Source, size: int, rows: int, columns: int) -> None:
    source.check(rows=rows, columns=columns)
    if rows * columns > max(MAX_SPARSE_CELLS, MAX_CELLS_PER_BYTE * size):
        raise InputError(
            f"{source} reaches to row {rows:,} and column {columns:,}, but is nearly empty; "
            "delete the stray cells beyond the table, or save it as .csv"
        )


def _ods_extent(xml: bytes) -> tuple[int, int]:
    """The longest runs of rows and of cells that OpenDocument repeats on the way to a value."""

    def longest(unit: bytes, end: bytes) -> int:
        runs = re.finditer(rb'number-%b-repeated="(\d{2,})"' % unit, xml)
        return max(
            (
                int(run[1])
                for run in runs
                if xml.find(b"value-type=", run.end(), xml.find(end, run.end())) >= 0
            ),
            default=1,
        )

    rows = longest(b"rows", b"</table:table>")
    return rows, longest(b"columns", b"</table:table-row>") if rows > 1 else 1


def _extent(xml: bytes) -> tuple[int, int]:
    """An .xlsx sheet's last row and column, before calamine lays it out."""
    letters = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
    last = re.search(rb' r="[A-Z]*(\d+)"', xml[max(xml.rfind(b"<c ", 0, xml.rfind(b"</c>")), 0) :])
    return int(last[1]) if last else 0, max(map(_place, letters), default=0) + 1


def _found(pattern: re.Pattern[bytes], xml: bytes) -> Iterator[tuple[int, int, str]]:
    for letters, line, text in pattern.findall(xml):
        yield int(line) - 1, _place(letters), unescape(text.decode())


def _place(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
