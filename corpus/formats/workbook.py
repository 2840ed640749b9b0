"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...common.errors import InputError
from .cells import as_text
from .headers import find_header, n_filled, settle_table
from .layout import Layout, Request
from .limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from .rows import Rows

_BLOCK_ROWS = 1000
_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def settle_workbook(stream: BinaryIO, request: Request) -> Layout:
    """Take the sheet asked for, else the only one with rows, else the only one with a known header."""
    with _opened(stream, request.source) as book:
        if request.sheet is not None and request.sheet not in book.sheet_names:
            raise InputError(f"{request.source}: no sheet is called {request.sheet!r}; it has {book.sheet_names}.")
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        names = visible if request.sheet is None else [request.sheet]
        samples = {name: list(islice(_sheet_rows(book, name), _BLOCK_ROWS)) for name in names}
    filled = [name for name, rows in samples.items() if any(map(n_filled, rows))]
    if not filled:
        return Layout("xlsx", request.want, ())
    tables = filled
    if len(filled) > 1:
        tables = [name for name in filled if find_header(samples[name], request) is not None]
    if len(tables) != 1:
        raise InputError(
            f"{request.source}: the sheets {tables or filled} could each hold the rows. "
            f"Choose one by writing the input as '{request.source}#{(tables or filled)[0]}'."
        )
    return replace(settle_table("xlsx", samples[tables[0]], request), sheet=tables[0])


def parse_workbook(stream: BinaryIO, layout: Layout, source: str) -> Iterator[Rows]:
    keeps_blanks = layout.want == "texts" and sum(map(bool, layout.columns)) == 1
    padding = [""] * len(layout.columns)
    with _opened(stream, source) as book:
        numbered = islice(enumerate(_sheet_rows(book, layout.sheet), 1), layout.skipped_lines, None)
        wanted = ((number, row + padding) for number, row in numbered if keeps_blanks or n_filled(row))
        while block := list(islice(wanted, _BLOCK_ROWS)):
            cells = {at: [row[at] for _, row in block] for at in layout.used}
            yield Rows([number for number, _ in block], cells)


def _sheet_rows(book: Any, name: str) -> Iterator[list[str]]:
    """Yield every row from the sheet's first, starting at the first column that is in use."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is not None:
        for row in sheet.iter_rows():
            yield list(map(as_text, row))


@contextmanager
def _opened(stream: BinaryIO, source: str) -> Iterator[Any]:
    if zipfile.is_zipfile(stream):
        _check_size(stream, source)
    stream.seek(0)
    try:
        with CalamineWorkbook.from_filelike(stream) as book:
            yield book
    except CalamineError as error:
        raise InputError(f"{source}: cannot be read as a workbook ({error}). Save it again as .xlsx.") from None


def _check_size(stream: BinaryIO, source: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{source}: unpacks past the limit of {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        for part in parts:
            with archive.open(part) as xml:
                last = _LAST_CELL.search(xml.read(4096))
            if last is None:
                continue
            width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(last[1][::-1]))
            if width * int(last[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{source}: a sheet reaches to cell {(last[1] + last[2]).decode()}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete the unused rows and columns, or save it as CSV."
                )
