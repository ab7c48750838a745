"""The checks that every history passes, once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd

from activmetal.arrays import Floats, Mask
from activmetal.errors import InputError
from activmetal.text import nearest

Direction = Literal["maximize", "minimize"]

MAX_CELLS = 100_000_000


def check_direction(direction: object) -> Direction:
    """The direction, which has no default: a wrong guess would recommend the worst algorithm."""
    if direction is None:
        raise InputError(
            "the direction is missing: say direction='maximize' (--maximize) if larger scores "
            "are better, or direction='minimize' (--minimize) if smaller ones are"
        )
    if not isinstance(direction, str) or direction not in ("maximize", "minimize"):
        raise InputError(f"direction must be 'maximize' or 'minimize', not {direction!r}")
    return "maximize" if direction == "maximize" else "minimize"


def check_size(rows: int, columns: int) -> None:
    """Refuse a dense table that is too large, before it is allocated."""
    if int(rows) * int(columns) > MAX_CELLS:
        raise InputError(
            f"{rows:,} × {columns:,} cells are past the limit of {MAX_CELLS:,}; "
            "keep fewer datasets or algorithms"
        )


def check_unique(names: pd.Index[Any], kind: str) -> None:
    """Refuse a name that appears twice."""
    if not names.is_unique:
        name = names[names.duplicated()].tolist()[0]
        raise InputError(
            f"the {kind} {name!r} appears more than once; rename or remove a duplicate"
        )


def checked_matrix(table: Any, what: str) -> pd.DataFrame:
    """A table of floats with distinct names."""
    frame = as_frame(table, what)
    rows, columns = checked_names(frame.index, "dataset"), checked_names(frame.columns, "algorithm")
    values = checked_values(frame, what, lambda row, column: (rows[row], columns[column]))
    return pd.DataFrame(values, rows, columns, copy=False)


def checked_values(frame: pd.DataFrame, what: str, pair: Callable[[int, int], Any]) -> Floats:
    """Finite or missing scores or times. `pair` gives a cell's dataset and algorithm."""

    def refuse(wrong: Mask, way_out: str) -> None:
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), wrong.shape[1])
            dataset, algorithm, cell = map(builtin, (*pair(row, column), frame.iat[row, column]))
            raise InputError(
                f"the {what} of {algorithm!r} on {dataset!r} is {cell!r:.60}; {way_out}"
            )

    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        values = frame.to_numpy(float, na_value=np.nan)
    else:
        cells = frame.to_numpy(object, copy=True)
        cells[pd.isna(cells)] = np.nan
        refuse(~np.vectorize(_is_number, [bool])(cells), "give a number, or leave the cell empty")
        values = cells.astype(float)
    refuse(np.isinf(values), "give a finite number, or leave the cell empty")
    if what == "time":
        refuse(values < 0, "a time cannot be negative; correct it or leave it empty")
    return values


def builtin(name: Any) -> Any:
    """The same value without NumPy's scalar types."""
    if isinstance(name, tuple):
        return tuple(map(builtin, name))
    return name.item() if isinstance(name, np.generic) else name


def as_frame(table: Any, what: str) -> pd.DataFrame:
    """Any kind of table in memory, as a DataFrame."""
    if isinstance(table, str | PathLike):
        raise InputError(f"History takes tables; read the file {str(table)!r} with read_history")
    if hasattr(table, "nnz"):
        raise InputError(
            f"a sparse matrix cannot tell a missing {what} from 0; use NaN in an array"
        )
    if len(shape := getattr(table, "shape", ())) == 2:
        check_size(*shape)
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "to_pandas"):
        return pd.DataFrame(table.to_pandas())
    try:
        if isinstance(table, Mapping) or np.ndim(table) == 2 or len(table) == 0:
            return pd.DataFrame(table)
        if isinstance(table, list) and all(isinstance(row, Mapping) for row in table):
            return pd.DataFrame(table)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the {what}s must be a table: a row per dataset, a column per algorithm")


def labels(names: Iterable[Hashable]) -> pd.Index[Any]:
    """An index that leaves each name as it is: tuples stay whole, and 1 beside 0.5 stays 1."""
    listed = list(names)
    mixed = len(set(map(type, listed))) > 1
    return pd.Index(listed, dtype=object if mixed else None, tupleize_cols=False)


def checked_names(index: pd.Index[Any], kind: str) -> pd.Index[Any]:
    """Names that are all there and all different."""
    if isinstance(index, pd.MultiIndex | pd.CategoricalIndex):
        index = labels(index)
    if index.hasnans:
        raise InputError(f"{kind} number {index.isna().argmax() + 1} has no name; give it one")
    check_unique(index, kind)
    return index.rename(None)


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def matched_seconds(table: Any, scores: pd.DataFrame) -> pd.DataFrame:
    """The times, in the order of the scores."""
    seconds = as_frame(table, "time")
    if isinstance(table, np.ndarray | list | tuple) and all(
        isinstance(axis, pd.RangeIndex) for axis in seconds.axes
    ):
        if seconds.shape != scores.shape:
            raise InputError(f"the seconds have shape {seconds.shape}, the scores {scores.shape}")
        seconds = seconds.set_axis(scores.index).set_axis(scores.columns, axis=1)
    seconds = checked_matrix(seconds, "time")
    for kind, scored, timed in zip(
        ("dataset", "algorithm"), scores.axes, seconds.axes, strict=True
    ):
        # Either table may cover more than the other, but strays on both sides are misspellings.
        untimed = scored[timed.get_indexer(scored) < 0]
        unscored = timed[scored.get_indexer(timed) < 0]
        if len(untimed) and len(unscored):
            name = unscored.tolist()[0]
            raise InputError(
                f"the seconds name the {kind} {name!r}, which the scores lack; "
                f"{nearest(name, untimed)}"
            )
    return seconds.reindex(index=scores.index, columns=scores.columns)
