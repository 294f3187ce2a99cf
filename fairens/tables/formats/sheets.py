"""Reading a spreadsheet: Excel old and new, and OpenDocument."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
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
from fairens.tables.table import Table, Wanted

_SPANNED = re.compile(rb'number-rows-spanned="(?!1")')
_CELL = rb'<c r="([A-Z]+)(\d+)"'
_ERROR = re.compile(_CELL + rb'[^>]* t="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]*)')
_UNSAVED = re.compile(
    _CELL + rb'(?![^>]* t="str")[^>]*><f[^>]*>([^<]*)(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def read_sheet(source: Source, options: FileOptions, columns: Wanted) -> Iterator[Table]:
    """The wanted sheet, or the first visible one that holds anything."""
    content, source = source.whole(), source.unstreamed
    archive = ZipFile(BytesIO(content.getvalue())) if is_zipfile(content) else None
    source.check(size=sum(part.file_size for part in archive.infolist()) if archive else 0)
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
        _check_extent(source, xml)
        sheet = book.get_sheet_by_name(title, load_merged_cells=source.suffix != ".ods")
        source.check(rows=sheet.height, columns=sheet.width)
        if rows := sheet.to_python(skip_empty_area=False):
            advice = f"; {option('sheet')} chooses among {listing(titles)}."
            notices: list[str] = [Notice(f"Read sheet {title!r}.", advice)] * (len(chosen) > 1)
            if (
                archive
                and "content.xml" in archive.namelist()
                and _SPANNED.search(archive.read("content.xml"))
            ):
                notices.append(f"{source} has merged cells, of which all but the first are blank.")
            yield _table(source, sheet, rows, xml, options, notices)
            return
    raise InputError(f"{source} is empty")


def _table(
    source: Source,
    sheet: Any,
    rows: list[list],
    xml: bytes,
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
    for row, place, _ in reversed(unsaved):
        if row + 1 in lines:
            faults[place - left] = (
                f"line {row + 1} holds a formula with no saved value; "
                "open the file in a spreadsheet program, and save it"
            )
    frame = pd.DataFrame({place: _typed(column) for place, column in grid.items()}, grid.index)
    table = Table(
        frame.set_axis(layout.names, axis=1),
        (*notices, *layout.notices, *footer),
        other_headers=layout.other_headers,
    )
    names = table.named().frame.columns
    return replace(table, faults={names[at]: faults[at] for at in faults if 0 <= at < len(names)})


def _typed(column: pd.Series) -> pd.Series:
    """The column in the one type of its cells, if they have one. A sheet has only floats."""
    column = column.mask(column == "", None)
    kinds = set(map(type, column.dropna()))
    if kinds and kinds <= {float, int}:
        numbers = column.astype(float)
        whole = (numbers.dropna() % 1 == 0) & (numbers.dropna().abs() < 2**53)
        return numbers.astype("Int64") if whole.all() else numbers
    if kinds == {date, datetime}:
        return pd.to_datetime(column)
    if kinds <= {str}:
        return column.astype("str")
    return pd.Series([_whole(cell) for cell in column], column.index, dtype=object)


def _whole(cell: Any) -> Any:
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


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


def _check_extent(source: Source, xml: bytes) -> None:
    """calamine lays out the whole rectangle, so one far cell would exhaust memory."""
    letters = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
    last = re.search(rb' r="[A-Z]*(\d+)"', xml[max(xml.rfind(b"<c ", 0, xml.rfind(b"</c>")), 0) :])
    source.check(rows=int(last[1]) if last else 0, columns=max(map(_place, letters), default=0) + 1)


def _found(pattern: re.Pattern[bytes], xml: bytes) -> Iterator[tuple[int, int, str]]:
    for letters, line, text in pattern.findall(xml):
        yield int(line) - 1, _place(letters), unescape(text.decode())


def _place(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
