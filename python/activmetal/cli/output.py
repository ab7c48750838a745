"""Printing results, as tables for people and as JSON for programs."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

from activmetal.text import plain

if TYPE_CHECKING:
    import pandas as pd


def print_table(frame: pd.DataFrame) -> None:
    """Print a frame with its index: names to the left, never cut short, numbers to the right."""
    frame = frame.reset_index()
    columns = []
    for label, column in frame.items():
        cells = [plain(label), *map(_cell, column)]
        align = str.rjust if column.dtype.kind in "iuf" else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def print_json(value: object) -> None:
    """Print strict JSON. A frame becomes a list of records, and NaN becomes null."""
    print(json.dumps(_jsonable(value), indent=2, allow_nan=False, default=str))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.6g}"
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
