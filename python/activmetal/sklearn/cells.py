"""The cells of a column as text or as numbers, whichever type the column was given."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from activmetal.readers.cells import MISSING, CellError, distinct_cells, is_missing, number

Floats = npt.NDArray[np.float64]
Codes = npt.NDArray[np.intp]

_MEASURE = re.compile(
    r"""
    (?P<bound> [<>≤≥~≈]=? )? \s*
    (?P<open> \( )? (?P<number> [-+−–]? [$€£¥]? \s? [-−]? [.,]?\d (?:[\d.,'\u2019\s]*\d)? \.?
                                (?:[eE][-+]?\d+)? (?:\s?[%$€£¥])? )
    (?(open) \) | (?P<after> [-+] )? )
    (?: \s*±\s*[\d.,]+ )?
    (?P<unit> \s* (?: [^\W\d]|° ) [^\s\d]{0,11} [23]? )?
    """,
    re.VERBOSE,
)
_BLANKS = pa.array(sorted(MISSING), pa.large_string())
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
"""From the full-width digits and signs of East Asian keyboards."""


class Measure(NamedTuple):
    """What a cell such as "<0.1 mg" says: 0.1, "mg" and "<"."""

    value: float
    unit: str = ""
    bound: str = ""


def distinct_texts(column: pd.Series[Any]) -> tuple[Codes, pd.Series[str]]:
    """A code for each cell, and the text for each code: trimmed, "" for a hole, "1" for 1.0."""
    if infer_dtype(column) == "string":
        codes, cells = pd.factorize(column)
        written = pd.Series(cells, dtype="string[pyarrow]")
        texts = written.str.strip()
        if (codes >= 0).all() and texts.equals(written):
            return codes, texts
    else:
        codes, values = distinct_cells(column)
        texts = pd.Series([_text(value) for value in values], dtype="string[pyarrow]")
    if (codes < 0).any():
        texts = pd.concat([texts, pd.Series([""], dtype=texts.dtype)])
    again, texts_once = pd.factorize(texts)
    return again[codes], pd.Series(texts_once)


def as_text(column: pd.Series[Any]) -> npt.NDArray[np.object_]:
    """Each cell as `distinct_texts` writes it."""
    codes, texts = distinct_texts(column)
    return texts.to_numpy(object)[codes]


def fold_case(text: str) -> str:
    """One spelling of a word. A short code keeps its case: "Aa" and "aa" are two genotypes."""
    text = unicodedata.normalize("NFKC", text)
    folded = text.casefold()
    return folded if len(text) > 2 or folded == "no" else text


def fold_cases(texts: pd.Series[str]) -> pd.Series[str]:
    """`fold_case` of each text, the fast way."""
    lower = texts.str.lower()
    folded = lower.where((texts.str.len() > 2) | (lower == "no"), texts)
    foreign = texts.str.contains(r"[^\x00-\x7f]").to_numpy(bool)
    folded[foreign] = np.array([fold_case(text) for text in texts[foreign].tolist()], object)
    return folded


def are_blank(texts: Iterable[str]) -> npt.NDArray[np.bool_]:
    """Whether each text is empty, or a mark such as "?" or "n/a"."""
    return np.fromiter(map(is_missing, texts), bool)


def measure(text: str, decimal: str) -> Measure | None:
    """The number in a cell such as "$1,200", "12%", "(20.5)", "<0.1" or "5.1 kg", if it has one."""
    if not (match := _MEASURE.fullmatch(text.translate(_NARROW))):
        return None
    try:
        value = number(re.sub(r"^([$€£¥])\s?([-−]?)", r"\2\1", match["number"]), decimal)
    except CellError:
        return None
    # As accountants write it. Before a word, a dash is a hyphen.
    negative = match["open"] or (match["after"] == "-" and not match["unit"])
    bound = match["bound"] or ("+" if match["after"] == "+" else "")
    unit = fold_case((match["unit"] or "").strip())
    return Measure(-value if negative else value, unit, bound) if math.isfinite(value) else None


def typed_numbers(column: pd.Series[Any], decimal: str) -> pd.Series[Any]:
    """A column of strings as floats, if it has only plain numbers and blanks; or else as it is.

    Most columns of most files are such, and Arrow converts them in one step. Codes such as "01"
    stay strings.
    """
    if infer_dtype(column) != "string":
        return column
    try:
        for part in (column.iloc[:20], column):  # Failing on a whole column is slow.
            cells = pa.array(part, pa.large_string(), from_pandas=True)
            if pc.any(pc.match_substring_regex(cells, r"^0\d" + r"|\." * (decimal == ","))).as_py():
                return column
            cells = pc.if_else(pc.is_in(pc.ascii_lower(cells), _BLANKS), None, cells)
            values = pc.replace_substring(cells, decimal, ".").cast(pa.float64())
    except pa.ArrowInvalid:
        return column
    return pd.Series(values.to_numpy(zero_copy_only=False), column.index, name=column.name)


def plain_numbers(texts: pd.Series[str], decimal: str) -> Floats:
    """The texts that are digits with at most a sign, a decimal mark and an exponent; others NaN.

    This is the fast way through a long column that has other cells too.
    `measure` gives the same for these.
    """
    mark = re.escape(decimal)
    plain = texts.str.fullmatch(rf"-?[0-9]+({mark}[0-9]*)?([eE][-+]?[0-9]{{1,2}})?").to_numpy(bool)
    values = np.full(len(texts), np.nan)
    values[plain] = texts[plain].str.replace(decimal, ".").astype("double[pyarrow]").to_numpy(float)
    return np.where(np.isfinite(values), values, np.nan)


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):  # Readers of files make midnight of a day.
        return str(value).removesuffix(" 00:00:00")
    return str(value).strip()
