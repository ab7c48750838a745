"""Results, as tables for people and as JSON or CSV for programs."""

from __future__ import annotations

import json
import math
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from activmetal.atomic import replacing
from activmetal.text import inert_table, table_cells

if TYPE_CHECKING:
    import pandas as pd


def print_table(frame: pd.DataFrame, decimals: int | None = None) -> None:
    """Print a frame with its index: names to the left, never cut short, numbers to the right."""
    columns = []
    for cells, numeric in table_cells(frame.reset_index(allow_duplicates=True), decimals):
        align = str.rjust if numeric else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def print_json(value: object) -> None:
    """Print strict JSON. A frame becomes a list of records, and NaN becomes null."""
    print(json.dumps(_jsonable(value), indent=2, allow_nan=False, default=str))


def write_csv(frame: pd.DataFrame, target: Path | TextIO) -> None:
    """Write a table in which a spreadsheet reads no text as a formula."""
    with replacing(target) if isinstance(target, Path) else nullcontext(target) as stream:
        inert_table(frame).to_csv(stream, index=False, lineterminator="\n")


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
