"""The values of parameters and features, with the types that a table has lost."""

import ast
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from activmetal.readers.cells import CellError, has_deviation, is_missing, is_number, number
from activmetal.readers.vocabulary import COUNT

_WORDS: dict[str, Any] = {
    "True": True,
    "False": False,
    "None": None,
    "nan": math.nan,
    "inf": math.inf,
}
_WORDS |= {"true": True, "false": False, "TRUE": True, "FALSE": False, "null": None}
_WORDS |= {"np.True_": True, "np.False_": False, "-inf": -math.inf, "none": "none"}
_WHOLE = r"-?(0|[1-9]\d{0,17})"
_PLAIN = rf"({_WHOLE}|-?0?\.\d+|{_WHOLE}\.\d*)([eE][-+]?\d+)?"
_SCALAR = re.compile(r"(np|numpy)\.(float|u?int|str|bool)\w*")
_OBJECT = re.compile(r"""('[^']*'|"[^"]*")|<[^<>]*(?:<[^<>]*>[^<>]*)*>""")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_PAIR = re.compile(r"(?:^|[,;]\s*|\s+)([A-Za-z_][\w.]*)\s*=(?![^(]*\))")


def column_values(
    column: "pd.Series[Any]", decimal: str | None, exact: bool = False
) -> tuple[npt.NDArray[np.intp], list[Any]]:
    """A code for each cell, and the values that they stand for; NaN where a cell is empty.

    Args:
        column: Text, or objects. Its name is the heading.
        decimal: The file's decimal mark.
        exact: Whether the cells come from dictionaries, which kept their types.
    """
    if column.dtype == object:  # To pandas, 1, 1.0 and True are one value.
        cells = column.tolist()
        codes = pd.factorize(np.array([*map(repr, cells)], object))[0]
        found = [cells[i] for i in np.unique(codes, return_index=True)[1]]
    else:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        found = distinct.tolist()
    if exact:
        return codes, found
    if all(isinstance(cell, str) or cell is None for cell in found) or column.dtype != object:
        # MLflow has None for a parameter that was not logged, and "None" for one that is None.
        found = [math.nan if cell is None or cell is pd.NA else cell for cell in found]
    return codes, _restore_counts(_parsed(found, decimal), column.name)


def dictionary(cell: Any) -> Mapping[Any, Any] | None:
    """A dictionary, or the text of one: JSON, Python, or `C=1, kernel=rbf`. Else None."""
    if isinstance(cell, str) and _PAIR.match(cell := cell.strip()):
        parts = _PAIR.split(cell)[1:]
        return {key: _value(text, None) for key, text in zip(parts[::2], parts[1::2], strict=True)}
    found = _literal(cell) if isinstance(cell, str) and cell.startswith("{") else cell
    return found if isinstance(found, Mapping) else None


def _parsed(cells: list[Any], decimal: str | None) -> list[Any]:
    """Arrow converts the plain numbers at once, and the rest is read cell by cell."""
    if str not in set(map(type, cells)):
        return [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]
    texts = pa.array([cell if isinstance(cell, str) else "" for cell in cells], pa.string())
    whole = pc.match_substring_regex(texts, f"^{_WHOLE}$")
    plain = pc.match_substring_regex(texts, f"^{_PLAIN}$") if decimal != "," else whole
    values, rest = np.empty(len(cells), object), np.flatnonzero(pc.invert(plain))
    for mask, kind in ((plain, pa.float64()), (whole, pa.int64())):
        values[np.flatnonzero(mask)] = texts.filter(mask).cast(kind).to_numpy()
    for i in rest.tolist():
        values[i] = _value(cells[i], decimal) if isinstance(cells[i], str) else cells[i]
    return list(values.tolist())


def _value(text: str, decimal: str | None) -> Any:
    if (text := text.strip()) in _WORDS:
        return _WORDS[text]
    text = normalize("NFKC", text) if is_number(normalize("NFKC", text)) else text
    if is_missing(text):
        return math.nan
    if text[0] in "([{" or _SCALAR.match(text):
        return _literal(text)
    # 007 is a code, and unless commas mark fractions, 64,32 is a pair of sizes.
    listed = decimal != "," and not re.fullmatch(r"[^,]*|\d{1,3}(,\d00)+(\.\d*)?|.*\.\d+", text)
    if is_number(text) and not (listed or has_deviation(text) or re.match(r"0\d|[*_]", text)):
        with suppress(CellError):
            value = number(text, decimal or ".")
            fraction = re.search(rf"[eE%{decimal or '.'}]", text) or not value.is_integer()
            return value if fraction else int(value)
    return _ADDRESS.sub("", text)


def _literal(text: str) -> Any:
    """JSON, or a Python repr. Nothing is run: an object inside, such as an estimator, is text."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    # <function f at 0x7f> is no Python, and its address differs from run to run.
    source = _OBJECT.sub(lambda found: found[1] or repr(_ADDRESS.sub("", found[0])), text)
    try:
        return _evaluated(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return text


def _evaluated(node: Any) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as size)):
            return -size
        case ast.Tuple(items):
            return tuple(map(_evaluated, items))
        case ast.List(items):
            return list(map(_evaluated, items))
        case ast.Dict(keys, values) if None not in keys:
            return dict(zip(map(_evaluated, keys), map(_evaluated, values), strict=True))
        case ast.Call(ast.Attribute(ast.Name(module), name), [inner]):
            if _SCALAR.fullmatch(f"{module}.{name}"):
                return _evaluated(inner)
    return _WORDS.get(source := ast.unparse(node), source)


def _restore_counts(values: list[Any], heading: Any) -> list[Any]:
    """Whole numbers that a table has turned into floats, to make room for holes or fractions."""
    floats = np.array([value for value in values if type(value) is float])
    known = floats[~np.isnan(floats)]
    whole = (known == np.floor(known)) & (np.abs(known) < 2**53)
    if heading in COUNT:
        # A share of samples or features is at most 1, so a larger number can only count them.
        restore = whole[known > 1].all() and (known > 1).any()
        least = -math.inf if whole.all() else 2
    else:
        holes = len(known) < len(floats) and {int, float}.issuperset(map(type, values))
        restore, least = holes and whole.all(), -math.inf
    if not restore:
        return values
    return [int(value) if type(value) is float and value >= least else value for value in values]
