"""A table of data to learn from."""

import re
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from activmetal.errors import InputError
from activmetal.history import check_unique
from activmetal.readers.cells import distinct_cells, has_deviation, is_missing, is_text, numbers
from activmetal.readers.files import load, reading
from activmetal.readers.table import Options

# Fewer than among numbers: "None" and "-" are common categories.
_NO_CATEGORY = {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
_CODE = re.compile(r"0\d+|0[xX].*")
_TYPES = pa.int64(), pa.timestamp("s"), pa.timestamp("ns", "UTC"), pa.timestamp("ns"), pa.float64()
_TRUTH = {"true": True, "false": False}


def read_table(
    path: str | PathLike[str],
    *,
    ignore: Iterable[str] = (),
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    as_text: bool = False,
) -> pd.DataFrame:
    """Read any file that `read_history` can into columns of numbers, truth values, dates or text.

    Missing cells are NaN. A first column without a heading holds row names, and is left out.
    The file's decimal mark, or None if nothing tells it, is in `attrs["decimal"]`.

    Args:
        path: The file.
        ignore: Columns to leave out.
        sheet: The sheet of a workbook, if several hold tables.
        header: Whether the first row holds names, if that cannot be told.
        decimal: "." or ",", if that cannot be told.
        encoding: That of a text file that is not Unicode, such as "cp1252".
        as_text: Convert nothing. The cells of a text file are strings as written, and "" if
            empty; those of JSON, a workbook or Parquet keep their types. Row names are the index.
    """
    options = Options(sheet=sheet, header=header, decimal=decimal, encoding=encoding, as_text=True)
    with reading(path):
        table = load(path, options)
        cells = table.cells.rename(columns=str).reset_index(drop=True)
        if cells.empty:
            raise InputError("it has no rows; give a header and a row per example")
        if cells.columns[0] in ("", "Unnamed: 0"):
            names, cells = pd.Index(cells.iloc[:, 0], name=""), cells.iloc[:, 1:]
            cells = cells.set_axis(names) if as_text else cells
        if "" in cells.columns:
            column = table.headings.index("", 1) + 1
            raise InputError(f"column {column} has values but no heading; name it")
        check_unique(cells.columns, "column")
        cells = cells.drop(columns=[str(table.headings[table.find(name)]) for name in ignore])
        if not as_text:
            typed = {name: _typed(column, table.decimal) for name, column in cells.items()}
            cells = pd.DataFrame(typed, index=cells.index)
    cells.attrs["decimal"] = table.decimal
    return cells


def _typed(column: "pd.Series[Any]", decimal: str | None) -> Any:
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    codes, distinct = distinct_cells(column)
    words = [str(cell).strip() for cell in distinct]
    if not any(_CODE.fullmatch(word) or has_deviation(word) for word in words[:1000]):
        # Arrow converts a plain column at once; any other is read cell by cell.
        plain = pa.array([None if is_missing(word) else word for word in [*words, ""]], pa.string())
        for kind in _TYPES[:-1] if decimal == "," else _TYPES:
            with suppress(pa.ArrowInvalid):
                return plain.cast(kind).take(codes % len(plain)).to_pandas().array
        if not any(map(is_text, words)):
            cells = column.to_frame()
            return numbers(cells, decimal, lambda row, _: f"{column.name!r} in row {row + 1}")[:, 0]
    countries = all(re.fullmatch("[A-Z]{2}|", word) for word in words)  # NA is then Namibia.
    missing = _NO_CATEGORY - {"NA"} if countries else _NO_CATEGORY
    values: list[Any] = [np.nan if word in missing else word for word in words]
    if all(word.lower() in _TRUTH or is_missing(word) for word in words):
        values = [_TRUTH.get(word.lower(), np.nan) for word in words]
    return pd.Series(np.array([*values, np.nan], dtype=object)[codes]).infer_objects().array
