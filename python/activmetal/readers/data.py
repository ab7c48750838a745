"""A table of data to learn from."""

import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import check_unique
from activmetal.readers.cells import distinct_cells, is_missing, is_number, is_text, numbers
from activmetal.readers.files import load, reading
from activmetal.readers.table import Options

# Fewer than among numbers: "None" and "-" are common categories.
_NO_CATEGORY = {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
_ACCOUNTING = re.compile(r"^\s*(?:\(([$\d.,]+)\)|([\d.,]+)-)\s*$")
"""A negative number, as in (20.5) or 20.5-."""
_TRUTH = {"true": True, "false": False}


def read_table(
    path: str | PathLike[str],
    *,
    ignore: Iterable[str] = (),
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read any file that `read_history` can into columns of numbers, truth values or text.

    Missing cells are NaN. A first column without a heading holds row names, and is left out,
    as are the columns in `ignore`.
    """
    options = Options(sheet=sheet, header=header, decimal=decimal, encoding=encoding)
    with reading(path):
        table = load(path, options, lambda position, heading: False)
        cells = table.cells.rename(columns=str).reset_index(drop=True)
        if cells.empty:
            raise InputError("it has no rows; give a header and a row per example")
        if cells.columns[0] in ("", "Unnamed: 0"):
            cells = cells.iloc[:, 1:]
        if "" in cells.columns:
            raise InputError(
                f"column {table.headings.index('', 1) + 1} has values but no heading; name it"
            )
        check_unique(cells.columns, "column")
        cells = cells.drop(columns=[str(table.headings[table.find(name)]) for name in ignore])
        typed = {name: _typed(column, table.decimal) for name, column in cells.items()}
        return pd.DataFrame(typed, index=cells.index)


def _typed(column: "pd.Series[Any]", decimal: str | None) -> Any:
    if column.dtype.kind in "biufmM" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    codes, distinct = distinct_cells(column)
    if any(map(is_number, distinct[:1000])) and any(map(_ACCOUNTING.fullmatch, map(str, distinct))):
        signed = column.str.replace(_ACCOUNTING, r"-\1\2", regex=True).fillna(column)
        if not any(map(is_text, distinct_cells(signed)[1])):
            return _typed(signed, decimal)
    texts = [cell for cell in distinct[:1000] if is_text(cell) or isinstance(cell, bool)]
    found = [cell for cell in distinct[:1000] if is_number(cell)]
    # Text in one or two spellings among many numbers is a slip, and `numbers` names its cell.
    slip = len(texts) <= 2 and (len(found) >= 20 or sum("." in str(cell) for cell in found) >= 3)
    if slip or (not texts and (found or len(distinct) < 2)):
        return numbers(
            column.to_frame(), decimal, lambda row, _: f"{column.name!r} in row {row + 1}"
        )[:, 0]
    words = [str(cell).strip() for cell in distinct]
    codes_only = all(re.fullmatch("[A-Z]{2}|", word) for word in words)  # NA is then Namibia.
    missing = _NO_CATEGORY - {"NA"} if codes_only else _NO_CATEGORY
    values: list[Any] = [np.nan if word in missing else word for word in words]
    if all(word.lower() in _TRUTH or is_missing(word) for word in words):
        values = [_TRUTH.get(word.lower(), np.nan) for word in words]
    return pd.Series(np.array([*values, np.nan], dtype=object)[codes]).infer_objects().array
