"""Tables in xlsx workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.utils import coordinate_to_tuple

from activmetal.errors import InputError
from activmetal.history import check_size
from activmetal.readers.cells import decimal_mark
from activmetal.readers.header import GLANCE, SAMPLE_ROWS, body_rows, find_header
from activmetal.readers.table import Options, Table, headed, matches
from activmetal.text import nearest

_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
_FORMULA = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v>(0?)</v>)?</c>'
)


def read_workbook(path: Path, options: Options) -> Table:
    """Read the sheet that the options name, or else the only one with a table."""
    with path.open("rb") as stream:
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheet = _chosen(book.worksheets, options.sheet)
            rows = list(_rows(sheet))
            # Reading row by row, which keeps memory low, openpyxl tells of no formula or merge.
            xml = sheet._get_source().read()
            stale = re.search(rb'fullCalcOnLoad="(1|true)"', book._archive.read("xl/workbook.xml"))
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
            raise InputError(f"it is not a sound workbook ({error}); save it again") from None
    grid = np.array(list(zip_longest(*rows, fillvalue="")), dtype=object, ndmin=2).T
    for cell, zero in _FORMULA.findall(xml):
        # Some programs store 0 as each result, and leave the computing to whoever opens the file.
        if stale or not zero:
            row, column = coordinate_to_tuple(cell.decode())
            grid[row - 1 : row, column - 1 : column] = "an uncomputed formula"
    for cell, bottom in _MERGED.findall(xml):
        row, column = coordinate_to_tuple(cell.decode())
        merged = grid[row - 1 : int(bottom), column - 1 : column]
        merged[1:] = merged[:1]
    rows = grid.tolist()
    headings, above, header_rows = find_header(rows[:SAMPLE_ROWS], options)
    kept = dict(body_rows(rows[above:], headings, above, options))
    body = pd.DataFrame(list(kept.values()), columns=range(len(headings)), dtype=object)
    cells = headed(body.mask(body == "").infer_objects(), headings, list(kept))
    decimal = options.decimal or decimal_mark(grid[above:SAMPLE_ROWS, :GLANCE].flat)
    return Table(cells, decimal, header_rows)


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
    wide = (row for row in _rows(sheet) if len(row) - row.count("") > 1)
    return bool(next(wide, None) and next(wide, None))


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Stripped rows, down to the last filled one: formatting can reach far beyond it."""
    sheet.reset_dimensions()  # Many programs state them wrongly, which would cut the table short.
    last = width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        row = ["" if v is None else v.strip() if isinstance(v, str) else v for v in values]
        while row and row[-1] == "":
            row.pop()
        if row:
            check_size(number, width := max(width, len(row)))
            yield from [[]] * (number - last - 1) + [row]
            last = number
