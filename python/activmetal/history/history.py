"""Past scores, with their labels and direction."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.text import nearest

Direction = Literal["maximize", "minimize"]

MAX_CELLS = 100_000_000


class History:
    """Past scores: a row per dataset, a column per algorithm, NaN where a pair has no score.

    A history is checked once and holds its own copy of the data. Its methods return new ones.

    Args:
        scores: A DataFrame, or an array, whose rows and columns are then labelled 0, 1, ...
        direction: "maximize" if larger scores are better, "minimize" if smaller ones are.
        seconds: How long each run took. A DataFrame is matched to the scores by name; an array
            has no names, so it must have their shape.
    """

    def __init__(
        self,
        scores: pd.DataFrame | npt.ArrayLike,
        direction: Direction | None = None,
        seconds: pd.DataFrame | npt.ArrayLike | None = None,
    ) -> None:
        self.direction = check_direction(direction)
        self.scores = _checked(scores, "score")
        self.seconds = None if seconds is None else _matched(seconds, self.scores)

    @property
    def sign(self) -> int:
        """What to multiply a score by, so that larger is better."""
        return 1 if self.direction == "maximize" else -1

    def without(self, datasets: Iterable[Hashable] | Hashable) -> History:
        """The history with the named rows left out."""
        index = self.scores.index
        keep = np.ones(len(index), dtype=bool)
        several = isinstance(datasets, Iterable) and not isinstance(datasets, str)
        names: Any = datasets if several else [datasets]
        for name in names:
            if name not in index:
                raise InputError(f"unknown dataset {name!r}; {nearest(name, index)}")
            keep[index.get_loc(name)] = False
        rest, rows = copy.copy(self), np.flatnonzero(keep)
        rest.scores = self.scores.take(rows)
        rest.seconds = None if self.seconds is None else self.seconds.take(rows)
        return rest

    def with_row(
        self,
        name: Hashable,
        scores: Mapping[Any, float | None],
        seconds: Mapping[Any, float | None] | None = None,
    ) -> History:
        """The history with one more dataset. Algorithms that it lacks become new columns.

        `scores` and `seconds` map algorithms to values; None or NaN stands for no value.
        """
        if name in self.scores.index:
            raise InputError(
                f"the history already has a dataset {name!r}; "
                "choose another name, or leave the old row out first"
            )
        scores, seconds = dict(scores), {} if seconds is None else dict(seconds)
        rows = labels([*self.scores.index, name])
        columns = labels(dict.fromkeys([*self.scores.columns, *scores, *seconds]))

        def extended(old: pd.DataFrame | None, new: Mapping[Any, Any], what: str) -> pd.DataFrame:
            row = pd.DataFrame(
                [[new.get(column) for column in columns]], rows[-1:], columns, object
            )
            values = np.full((len(rows), len(columns)), np.nan)
            values[-1:] = _floats(row, what)
            if old is not None:
                values[:-1, : old.shape[1]] = old
            return pd.DataFrame(values, rows, columns, copy=False)

        check_size(len(rows), len(columns))
        timed = self.seconds is not None or any(value is not None for value in seconds.values())
        return History(
            extended(self.scores, scores, "score"),
            self.direction,
            extended(self.seconds, seconds, "time") if timed else None,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write scores, seconds and direction to one file, which `read_history` reads back.

        The name ends in .csv, .tsv, either with .gz, or .parquet. Whatever happens, the file is
        either the old one or the whole new one.
        """
        from activmetal.readers import saved  # The readers import this module.

        saved.write(self, path)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return (
            self.direction == other.direction
            and _same(self.scores, other.scores)
            and _same(self.seconds, other.seconds)
        )

    def __repr__(self) -> str:
        rows, columns = self.scores.shape
        timed = "" if self.seconds is None else ", with seconds"
        return f"<History of {rows} datasets × {columns} algorithms, {self.direction}{timed}>"


def check_direction(direction: object) -> Direction:
    if direction is None:
        raise InputError(
            "the direction is missing: say direction='maximize' (--maximize) if larger scores "
            "are better, or direction='minimize' (--minimize) if smaller ones are"
        )
    if not isinstance(direction, str) or direction not in ("maximize", "minimize"):
        raise InputError(f"direction must be 'maximize' or 'minimize', not {direction!r}")
    return "maximize" if direction == "maximize" else "minimize"


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} × {columns:,} cells are past the limit of {MAX_CELLS:,}; "
            "keep fewer datasets or algorithms"
        )


def check_unique(names: pd.Index[Any], kind: str) -> None:
    if not names.is_unique:
        name = names[names.duplicated()].tolist()[0]
        raise InputError(
            f"the {kind} {name!r} appears more than once; rename or remove a duplicate"
        )


def _checked(table: Any, what: str) -> pd.DataFrame:
    """A float copy of a table with distinct names and finite or missing values."""
    frame = _as_frame(table, what)
    rows, columns = _names(frame.index, "dataset"), _names(frame.columns, "algorithm")
    values = _floats(frame, what)
    _refuse(frame, np.isinf(values), what, "give a finite number, or leave the cell empty")
    if what == "time":
        _refuse(frame, values < 0, what, "a time cannot be negative; correct it or leave it empty")
    return pd.DataFrame(values, rows, columns, copy=False)


def _as_frame(table: Any, what: str) -> pd.DataFrame:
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


def _names(index: pd.Index[Any], kind: str) -> pd.Index[Any]:
    if isinstance(index, pd.MultiIndex | pd.CategoricalIndex):
        index = labels(index)
    if index.hasnans:
        raise InputError(f"{kind} number {index.isna().argmax() + 1} has no name; give it one")
    check_unique(index, kind)
    return index.rename(None)


def _floats(frame: pd.DataFrame, what: str) -> npt.NDArray[np.float64]:
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame.to_numpy(float, copy=True, na_value=np.nan)
    cells = frame.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = np.nan
    try:
        return cells.astype(float)
    except (TypeError, ValueError, OverflowError):
        wrong = ~np.vectorize(_is_number)(cells)
        _refuse(frame, wrong, what, "give a number, or leave the cell empty")
        raise


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _refuse(frame: pd.DataFrame, wrong: npt.NDArray[np.bool_], what: str, way_out: str) -> None:
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), wrong.shape[1])
        raise InputError(
            f"the {what} of {frame.columns.tolist()[column]!r} on {frame.index.tolist()[row]!r} "
            f"is {frame.iloc[:, column].tolist()[row]!r:.60}; {way_out}"
        )


def _matched(table: Any, scores: pd.DataFrame) -> pd.DataFrame:
    """The times, in the order of the scores."""
    seconds = _as_frame(table, "time")
    if isinstance(table, np.ndarray | list | tuple) and all(
        isinstance(axis, pd.RangeIndex) for axis in seconds.axes
    ):
        if seconds.shape != scores.shape:
            raise InputError(f"the seconds have shape {seconds.shape}, the scores {scores.shape}")
        seconds = seconds.set_axis(scores.index).set_axis(scores.columns, axis=1)
    seconds = _checked(seconds, "time")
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


def _same(one: pd.DataFrame | None, other: pd.DataFrame | None) -> bool:
    if one is None or other is None:
        return one is other
    names_match = [list(axis) for axis in one.axes] == [list(axis) for axis in other.axes]
    return names_match and np.array_equal(one, other, equal_nan=True)
