"""Numbers as people type them."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "?", ".", "<na>", "#n/a", "\\n", "n.a."}
    | {"n/a", "na", "nan", "-nan", "none", "null"}
)
"""The marks for a missing number, in lower case."""

_SD = r"(?: nan | [\d.,]+ (?:e[-+]?\d+)? )"
_MEAN = re.compile(
    rf"""
    [*_$€£¥\s]* (?P<sign>[-+−–]?) [$€£¥]?
    (?P<digits> nan | [.,]?\d (?:[\d.] | ,(?=\d) | ['\u2019\ \xa0\u202f](?=\d\d\d(?!\d)))* )
    (?P<exponent> e[-+]?\d{{1,4}} )? (?: [*_\s]* % )?
    (?P<deviation> [*_\s]* (?: (?:±|\+/?-|\+|\$?\\pm\$?) \s* {_SD} | \(±? \s* {_SD} \s* %? \) ) )?
    (?: \s* % )? [*_†‡$€£¥\s]*
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""A number, with any emphasis, currency, percent sign and deviation around it."""
_SHAPE = str.maketrans("23456789", "1" * 8)
_PLAIN = re.compile(r"\d*[.,]?\d*")
_GROUPED = re.compile(r"([1-9]\d{0,2}(\D)\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


class CellError(ValueError):
    """A cell that holds no number. The message is the way out."""


def is_missing(cell: Any) -> bool:
    """Whether the cell is empty, or holds a mark such as NA."""
    return cell.strip().lower() in MISSING if isinstance(cell, str) else pd.isna(cell) is True


def is_number(cell: Any) -> bool:
    """Whether the cell holds a number."""
    if isinstance(cell, str):
        digits = match["digits"] if (match := _MEAN.fullmatch(cell)) else "nan"
        return bool(_PLAIN.fullmatch(digits) or _GROUPED.fullmatch(digits))
    return isinstance(cell, Real | pd.Timedelta) and not is_missing(cell)


def is_text(cell: Any) -> bool:
    """Whether the cell holds something other than a number."""
    return not (is_missing(cell) or is_number(cell) or str(cell).startswith(("nan+", "nan ±")))


def has_deviation(cell: Any) -> bool:
    """Whether the cell is like 3+4, which is a mean and a deviation only among results."""
    return bool((match := _MEAN.fullmatch(str(cell))) and match["deviation"])


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The mark that these cells use, if those that can be read only one way agree on it."""
    marks = set()
    for shape in {cell.translate(_SHAPE) for cell in cells if isinstance(cell, str)}:
        if (match := _MEAN.fullmatch(shape)) and not _AMBIGUOUS.fullmatch(
            digits := match["digits"]
        ):
            marks |= {mark for mark in digits.rstrip("0123456789")[-1:] if digits.count(mark) == 1}
    marks &= {".", ","}
    return marks.pop() if len(marks) == 1 else None


def number(cell: Any, decimal: str | None) -> float:
    """The value of one cell. `decimal` settles what 1,234 and 1.234 mean."""
    if isinstance(cell, pd.Timedelta):
        return cell.total_seconds()
    if isinstance(cell, Real):
        return float(cell)
    match = _MEAN.fullmatch(str(cell))
    if is_missing(cell) or (match and match["digits"].lower() == "nan"):
        return math.nan
    if match is None or not is_number(str(cell)):
        raise CellError("give a number, or leave the cell empty")
    digits = match["digits"]
    ambiguous = _AMBIGUOUS.fullmatch(digits)
    if ambiguous and ambiguous[1] == "," and decimal is None:
        raise CellError("say whether decimal=',' or decimal='.' (--decimal) marks fractions")
    if (grouped := _GROUPED.fullmatch(digits)) and not (ambiguous and (decimal or ".") in digits):
        digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    # Moving the exponent, unlike dividing, makes 91.2% exactly 0.912.
    exponent = int((match["exponent"] or "e0")[1:]) - (2 if re.search(r"%(?!\))", match[0]) else 0)
    return float(f"{'' if match['sign'] in '+' else '-'}{digits.replace(',', '.')}e{exponent}")


def duration(cell: Any, decimal: str | None) -> float:
    """The seconds in one cell, which may have a unit, as in 1.5min or 0 days 00:01:30."""
    if isinstance(cell, str) and is_text(cell):
        with suppress(ValueError):
            return pd.Timedelta(
                re.sub(r"d$", "D", cell.replace(decimal or ".", "."))
            ).total_seconds()
    return number(cell, decimal)


def numbers(
    cells: pd.DataFrame,
    decimal: str | None,
    place: Callable[[int, int], str],
    read: Callable[[Any, str | None], float] = number,
) -> npt.NDArray[np.float64]:
    """The values of a block of cells. `place` names a row and a column for a message."""
    typed = np.array([dtype.kind in "biuf" for dtype in cells.dtypes.tolist()], dtype=bool)
    if typed.all():
        return cells.to_numpy(float, na_value=np.nan)
    values = np.empty(cells.shape, order="F")
    values[:, typed] = cells.iloc[:, typed].to_numpy(float, na_value=np.nan)
    percents = np.zeros(cells.shape, dtype=bool, order="F")
    for column in np.flatnonzero(~typed).tolist():
        codes, distinct = distinct_cells(cells.iloc[:, column])
        found = np.full(len(distinct) + 1, np.nan)  # The last is for code -1, an empty cell.
        for code, cell in enumerate(distinct):
            try:
                found[code] = read(cell, decimal)
            except CellError as error:
                row = int(np.argmax(codes == code))
                raise InputError(f"{place(row, column)} is {cell!r:.60}; {error}") from None
        values[:, column] = found[codes]
        percents[:, column] = np.array([*("%" in str(cell) for cell in distinct), False])[codes]
    # Beside 91.2%, a bare 88.1 is either 0.881 or 8,810%.
    bare = ~percents & (np.abs(values) > 1)
    if percents.any() and bare.any() and not (np.abs(values[percents]) > 1).any():
        row, column = divmod(int(bare.argmax()), bare.shape[1])
        raise InputError(
            f"{place(row, column)} is {values[row, column]:g}, but other cells are percentages; "
            "write % in all of them or in none"
        )
    return values


def distinct_cells(column: "pd.Series[Any]") -> tuple[npt.NDArray[np.intp], list[Any]]:
    """A code for each cell, -1 for an empty one, and the values in order of appearance."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # Dictionaries, as in the `params` of `cv_results_`.
        codes, distinct = pd.factorize(column.map(str, na_action="ignore"))
    return codes, list(distinct.tolist())
