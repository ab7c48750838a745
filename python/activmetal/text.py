"""Users' text in our messages and tables."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

P_VALUES = ("p", "p_holm")


def plain(value: object) -> str:
    """One line that a terminal shows as it is: control characters are spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def nearest(name: object, known: Iterable[object]) -> str:
    """The end of a message about an unknown name: the closest known one, or the first few."""
    names = [str(label) for label in known]
    by_folded = {label.casefold(): label for label in names}
    if close := get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5):
        return f"did you mean {by_folded[close[0]]!r}?"
    more = ", ..." if len(names) > 8 else ""
    return f"choose from {', '.join(map(repr, names[:8]))}{more}" if names else "there are none"


def table_cells(frame: pd.DataFrame, decimals: int | None) -> list[tuple[list[str], bool]]:
    """For each column, its heading and cells as people read them, and whether they are numbers."""
    columns = []
    for label, column in frame.items():
        form = ".6g" if decimals is None else ".2g" if label in P_VALUES else f".{decimals}f"
        cells = [plain(label), *(_cell(value, form) for value in column)]
        columns.append((cells, column.dtype.kind in "iuf"))
    return columns


def inert_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which a spreadsheet reads no heading or text as a formula."""
    frame = frame.rename(columns=_inert)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "iuf":
            column = frame.iloc[:, position]
            safe = {name: _inert(name) for name in column.dropna().unique()}
            frame.isetitem(position, column.map(safe.get).array)
    return frame


def _cell(value: object, form: str) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else format(value, form)
    return "-" if value is None else plain(value)


def _inert(name: object) -> str:
    text = plain(name)
    if re.fullmatch(r"-\d+(\.\d+)?", text):
        return text
    # Where semicolons separate cells, a formula could also start after one.
    return re.sub(r"(^|;)(?=\W*[-=+@])", r"\1'", text)
