"""The cells of a column as numbers or as text, whichever type the column was given."""

from __future__ import annotations

import unicodedata
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from pandas.api.types import is_numeric_dtype

from activmetal.readers.cells import CellError, distinct_cells, is_missing, number


def as_text(column: pd.Series[Any]) -> pd.Series[str]:
    """Trimmed text or None, so that 1, 1.0 and " 1" are the same."""
    codes, cells = distinct_cells(column)
    whole = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells)
    texts = np.array([*(str(cell).strip() or None for cell in whole), None], dtype=object)
    return pd.Series(texts[codes], index=column.index, dtype=object)


def as_numbers(column: pd.Series[Any], decimal: str = ".") -> npt.NDArray[np.float64]:
    """Finite numbers or NaN. Amounts such as "$1,200" and "12%" count as numbers."""
    if is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, cells = distinct_cells(column)
        values = np.array([*(_number(cell, decimal) for cell in cells), np.nan])[codes]
    return np.where(np.isfinite(values), values, np.nan)


def is_blank(texts: pd.Series[str]) -> npt.NDArray[np.bool_]:
    """Whether each cell is empty, or holds a mark such as "?" or "n/a"."""
    codes, cells = distinct_cells(texts)
    return np.array([*map(is_missing, cells), True])[codes]


def fold_case(text: str) -> str:
    """One spelling of a word. A short code keeps its case: "Aa" and "aa" are two genotypes."""
    text = unicodedata.normalize("NFKC", text)
    folded = text.casefold()
    return folded if len(text) > 2 or folded == "no" else text


def _number(cell: Any, decimal: str) -> float:
    try:
        return number(cell, decimal)
    except CellError:
        return np.nan
