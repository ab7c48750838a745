"""Tables in xlsx workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import coordinate_to_tuple

from activmetal.errors import InputError
from activmetal.history import check_size
from activmetal.readers.header import SAMPLE_ROWS, find_header
from activmetal.readers.table import Options, Table, matches, tidy, usual_decimal
from activmetal.text import nearest

_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
_UNCOMPUTED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(path: Path, options: Options) -> Table:
    with _opened(path) as book:
        sheet = _chosen(book.worksheets, options.sheet)
        rows, width = {}, 0
        for number, row in _rows(sheet):
            rows[number], width = row, max(width, len(row))
            check_size(len(rows), width)
        for row in rows.values():
            row += [""] * (width - len(row))
        # Reading row by row, which keeps memory low, openpyxl tells of neither.
        with sheet._get_source() as source:
            _mark_formulas_and_merges(rows, source.read())
    grid = list(rows.values())
    header = find_header(grid[:SAMPLE_ROWS], options.header)
    body = pd.DataFrame(grid[header.body :], columns=range(width), dtype=object)
    return tidy(body.mask(body == "").infer_objects(), header, usual_decimal(body, options))


def sheet_names(path: Path) -> list[str]:
    with _opened(path) as book:
        return list(book.sheetnames)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as stream:
        try:
            yield openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
            raise InputError(f"it is not a sound workbook ({error}); save it again") from None


def _chosen(sheets: list[Any], name: str | None) -> Any:
    if name is not None:
        titles = [sheet.title for sheet in sheets]
        if not (found := matches(name, titles)):
            raise InputError(f"there is no sheet {name!r}; {nearest(name, titles)}")
        return sheets[found[0]]
    tables = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _holds_table(sheet)]
    if len(tables) > 1:
        listed = ", ".join(repr(sheet.title) for sheet in tables)
        raise InputError(f"the sheets {listed} all hold tables; choose with sheet= (--sheet)")
    return (tables or sheets)[0]


def _holds_table(sheet: Any) -> bool:
    wide = (row for _, row in _rows(sheet) if len(row) - row.count("") > 1)
    return bool(next(wide, None) and next(wide, None))


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """Numbered, stripped rows. Formatting can make a gap endless, so each counts as one row."""
    sheet.reset_dimensions()  # Many programs state them wrongly, which would cut the table short.
    gap = False
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        row = ["" if v is None else v.strip() if isinstance(v, str) else v for v in values]
        while row and row[-1] == "":
            row.pop()
        if row or not gap:
            yield number, row
        gap = not row


def _mark_formulas_and_merges(rows: dict[int, list[Any]], xml: bytes) -> None:
    """Neither a formula that was never computed nor the rest of a merged cell is an empty cell."""
    for cell in _UNCOMPUTED.findall(xml):
        top, column = coordinate_to_tuple(cell.decode())
        if column <= len(rows.get(top, ())):
            rows[top][column - 1] = "a formula without a value"
    for cell, bottom in _MERGED.findall(xml):
        top, column = coordinate_to_tuple(cell.decode())
        for below in range(top + 1, int(bottom) + 1):
            if any(rows.get(below, ())) and column <= len(rows.get(top, ())):
                rows[below][column - 1] = rows[top][column - 1]
