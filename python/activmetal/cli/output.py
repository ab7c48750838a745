"""Results, as tables for people and as JSON or CSV for programs."""

from __future__ import annotations

import json
import math
import re
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from activmetal.atomic import replacing
from activmetal.text import plain

if TYPE_CHECKING:
    import pandas as pd


def print_table(frame: pd.DataFrame, decimals: int | None = None) -> None:
    """Print a frame with its index: names to the left, never cut short, numbers to the right."""
    frame = frame.reset_index()
    columns = []
    for label, column in frame.items():
        cells = [plain(label), *(_cell(value, decimals) for value in column)]
        align = str.rjust if column.dtype.kind in "iuf" else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def print_json(value: object) -> None:
    """Print strict JSON. A frame becomes a list of records, and NaN becomes null."""
    print(json.dumps(_jsonable(value), indent=2, allow_nan=False, default=str))


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Write a table in which a spreadsheet reads no text as a formula."""
    frame = frame.copy()
    for label in frame.select_dtypes(exclude="number"):
        frame[label] = frame[label].map(
            {name: _inert(name) for name in frame[label].dropna().unique()}.get
        )
    with replacing(target) if isinstance(target, Path) else nullcontext(target) as stream:
        frame.rename(columns=_inert).to_csv(stream, index=False, lineterminator="\n")


def _inert(name: object) -> str:
    text = plain(name)
    if re.fullmatch(r"-\d+(\.\d+)?", text):
        return text
    # Where semicolons separate cells, a formula could also start after one.
    return re.sub(r"(^|;)(?=\W*[-=+@])", r"\1'", text)


def _cell(value: object, decimals: int | None) -> str:
    if isinstance(value, float):
        form = ".6g" if decimals is None else f".{decimals}f"
        return "-" if math.isnan(value) else format(value, form)
    return "-" if value is None else plain(value)


def _jsonable(value: Any) -> Any:
    if hasattr(value, "columns"):
        return _jsonable(value.reset_index().to_dict("records"))
    if hasattr(value, "tolist"):
        return _jsonable(value.tolist())
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
